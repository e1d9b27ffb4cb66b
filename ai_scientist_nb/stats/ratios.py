"""What the regressions for censored times and for ordered categories share: ratios, and no intercept."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, special

from ai_scientist_nb.stats.evidence import Estimate, chi2_size, possible
from ai_scientist_nb.stats.fitted import Fitted
from ai_scientist_nb.stats.matrix import ModelMatrix
from ai_scientist_nb.stats.model_frame import CannotTest, Observations
from ai_scientist_nb.study.results import Finding, Group

# A standard error for a predictor's standard deviation, beyond what collinearity explains. Only a diverging fit has it.
RUNAWAY = 50
LARGEST_LOG = 500


@contextmanager
def converging() -> Iterator[None]:
    """Silence a library's warnings during a fit, whose convergence the caller checks, and report its failure."""
    with warnings.catch_warnings(action="ignore"):
        try:
            yield
        except (ValueError, np.linalg.LinAlgError) as error:
            raise CannotTest("the model’s fit did not converge, as when a predictor separates the outcomes") from error


def refuse_separation(matrix: ModelMatrix, variances: np.ndarray, converged: bool) -> None:
    """Raise CannotTest if a coefficient ran away. `variances` are of the scaled columns after the intercept."""
    crowding = np.sum(np.linalg.inv(matrix.triangle / matrix.scales) ** 2, axis=1).max()
    if not (converged and variances.min() > 0 and variances.max() < RUNAWAY**2 * max(1, crowding)):
        name = matrix.names[1 + np.argmax(np.nan_to_num(np.abs(variances), nan=np.inf))]
        raise CannotTest(f"there is separation: {name} predicts some outcomes perfectly, so it has no estimate")


def as_ratio(estimate: Estimate, name: str, alpha: float) -> dict[str, Any]:
    """Return the fields of the ratio whose logarithm this is, unless a predictor's huge units make it overflow."""
    return estimate.as_effect(name, np.exp, alpha) if max(map(abs, estimate.interval(0.9999))) < LARGEST_LOG else {}


def chi_square(chi2: float, df: int, seen: Observations, alpha: float) -> Finding:
    """Return a chi-square test, with Cohen's w as its effect size."""
    size = chi2_size("cohen_w", chi2, df, len(seen.frame), alpha, power=0.5)
    return Finding(symbol="chi2", statistic=chi2, df=[df], p=special.chdtrc(df, chi2), **size)


@dataclass
class RatioFit(Fitted):
    """A model with Wald tests of the logs of `ratio`s, in which a baseline or thresholds replace the intercept."""

    ratio: str
    summaries: list[Group]
    df: float = np.inf

    @classmethod
    def of(
        cls,
        seen: Observations,
        alpha: float,
        matrix: ModelMatrix,
        slopes: tuple[np.ndarray, np.ndarray],
        ratio: str,
        summaries: list[Group],
    ) -> "RatioFit":
        """Build it from the coefficients of the scaled columns, and their covariance. No test weights the intercept."""
        beta, root = np.r_[0, slopes[0]], linalg.block_diag(1, np.linalg.cholesky(slopes[1]))
        return cls(seen, alpha, matrix, beta / matrix.scales, root / matrix.scales[:, None], ratio, summaries)

    def estimate(self, row: np.ndarray) -> Estimate:
        return Estimate(float(row @ self.beta), float(np.linalg.norm(row @ self.root)), self.df)

    def effect(self, row: np.ndarray, estimate: Estimate, is_difference: bool) -> dict[str, Any]:
        return as_ratio(estimate, self.ratio, self.alpha)

    def joint(self, rows: np.ndarray) -> Finding:
        found = chi_square(chi2 := self.wald(rows), len(rows), self.seen, self.alpha)
        if np.isinf(self.df):
            return found
        f, df = chi2 / len(rows), [len(rows), self.df]
        return Finding(**(dict(found) | {"symbol": "F", "statistic": f, "df": df, "p": special.fdtrc(*df, f)}))

    def groups(self) -> list[Group]:
        return self.summaries

    def table(self) -> list[Finding] | None:
        def line(place: int) -> Finding:
            found = self.single(self.matrix.coefficient(place), False)
            return found.model_copy(update={"name": self.matrix.names[place], "equivalence_ci": None})

        return possible(line, range(1, len(self.beta)))
