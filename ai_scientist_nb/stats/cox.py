"""The fit of a Cox model, with a baseline hazard for each stratum and errors that may allow for clusters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ai_scientist_nb.data.tables import as_levels
from ai_scientist_nb.stats.clusters import TOO_FEW
from ai_scientist_nb.stats.hazards import Lifetimes
from ai_scientist_nb.stats.matrix import ModelMatrix
from ai_scientist_nb.stats.model_frame import CannotTest, Observations, require
from ai_scientist_nb.stats.ratios import converging, refuse_separation
from ai_scientist_nb.stats.risk_sets import score_residuals, trend_in_hazards

# With fewer clusters the sandwich is too small, so each is left out in turn.
FEWEST_FOR_SANDWICH = 50


def lifetimes(seen: Observations) -> Lifetimes:
    """Return the rows' times, and whether each ended in the event."""
    ended = as_levels(seen.frame[str(seen.formula.status)]) == seen.ending
    return Lifetimes(seen.outcome.to_numpy(float), ended.to_numpy(bool))


def hazard_model(lives: Lifetimes, design: np.ndarray, strata: np.ndarray | None = None) -> Any:
    """Return statsmodels' model, not yet fitted."""
    from statsmodels.duration.hazard_regression import PHReg

    require(lives.ended.any(), "no row has the event")
    return PHReg(lives.times, design, status=lives.ended.astype(float), strata=strata, ties="efron")


@dataclass(frozen=True)
class CoxFit:
    """`design` is the matrix's columns, scaled and without the intercept. `beta` and `covariance` are of those."""

    matrix: ModelMatrix
    lives: Lifetimes
    design: np.ndarray
    strata: np.ndarray
    beta: np.ndarray
    covariance: np.ndarray

    @classmethod
    def of(cls, seen: Observations) -> "CoxFit":
        """Fit the model. Raise CannotTest if a coefficient has no estimate."""
        matrix, lives, names = ModelMatrix.of(seen, seen.formula.terms), lifetimes(seen), list(seen.formula.strata)
        for name in seen.formula.predictors if names else ():
            require(seen.varies(name, names), f"{name} does not vary within the strata, so it has no estimate")
        strata = seen.frame.groupby(names).ngroup().to_numpy() if names else np.zeros(len(seen.frame), int)
        design = (matrix.values / matrix.scales)[:, 1:]
        return cls(matrix, lives, design, strata, *_solved(matrix, hazard_model(lives, design, strata)))

    def drift(self) -> float:
        """Return the chi-square of the check of proportional hazards."""
        return trend_in_hazards(self.lives, self.design, self.beta, self.strata)

    def clustered(self, codes: np.ndarray) -> np.ndarray:
        """Return the covariance of `beta` by Lin and Wei's sandwich or, with few clusters, by the jackknife."""
        count = int(codes.max()) + 1
        require(count > len(self.beta), TOO_FEW)
        if count >= FEWEST_FOR_SANDWICH:
            scores = score_residuals(self.lives, self.design, self.beta, self.strata) @ self.covariance
            moves = np.array([np.bincount(codes, column) for column in scores.T])
            return np.asarray(moves @ moves.T)
        try:
            moves = np.array([self._on(codes != left_out) - self.beta for left_out in range(count)]).T
        except CannotTest as error:
            raise CannotTest(f"{TOO_FEW}, since it has no estimate without one of them") from error
        return np.asarray(moves @ moves.T * (count - 1) / count)

    def _on(self, rows: np.ndarray) -> np.ndarray:
        model = hazard_model(self.lives.among(rows), self.design[rows], self.strata[rows])
        return _solved(self.matrix, model, self.beta)[0]


def _solved(matrix: ModelMatrix, model: Any, start: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    with converging():
        fit = model.fit(start_params=start)
        if not np.abs(model.score(fit.params)).max() < 1e-5:  # Newton's method can overshoot a strong effect.
            fit = model.fit(start_params=model.fit(method="bfgs").params)
        covariance = np.asarray(fit.cov_params())
        refuse_separation(matrix, np.diag(covariance), np.abs(model.score(fit.params)).max() < 1e-5)
    return fit.params, covariance
