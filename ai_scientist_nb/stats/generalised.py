"""Logistic and Poisson regression."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from ai_scientist_nb.stats import assumptions
from ai_scientist_nb.stats.clusters import Clusters
from ai_scientist_nb.stats.evidence import Estimate, chi2_size, require
from ai_scientist_nb.stats.fitted import Fitted, shares_by_group
from ai_scientist_nb.stats.matrix import ModelMatrix
from ai_scientist_nb.stats.observations import CannotTest, Observations
from ai_scientist_nb.study.results import Check, Finding, Group, Result

# On the scale of log odds or log rates, for a predictor's standard deviation. Only a diverging fit comes near it.
DIVERGED = 50
LEAST_EVENTS_PER_COEFFICIENT = 10


@dataclass
class OnLogScale(Fitted):
    """A model whose coefficients are logs of ratios, tested by *t* or, with infinite `df`, by *z*."""

    df: float

    def estimate(self, row: np.ndarray) -> Estimate:
        return Estimate(float(row @ self.beta), float(np.linalg.norm(row @ self.root)), self.df)

    def effect(self, row: np.ndarray, estimate: Estimate, is_difference: bool) -> dict[str, Any]:
        if max(map(abs, estimate.interval(0.9999))) > 500:  # Per unit of a predictor whose units are huge.
            return {}
        return estimate.as_effect("rate_ratio" if self.seen.test == "poisson" else "odds_ratio", np.exp, self.alpha)

    def joint(self, rows: np.ndarray) -> Finding:
        chi2 = self.chi2(rows)
        if np.isfinite(self.df):
            return self.as_f(chi2 / len(rows), (len(rows), self.df))
        size = chi2_size("cohen_w", chi2, len(rows), len(self.seen.frame), self.alpha, power=0.5)
        return Finding(symbol="chi2", statistic=chi2, df=[len(rows)], p=special.chdtrc(len(rows), chi2), **size)

    def as_f(self, f: float, df: tuple[float, float]) -> Finding:
        size = chi2_size("cohen_w", f * df[0], df[0], len(self.seen.frame), self.alpha, power=0.5)
        return Finding(symbol="F", statistic=f, df=list(df), p=special.fdtrc(*df, f), **size)

    def chi2(self, rows: np.ndarray) -> float:
        return self.wald(rows)

    def groups(self) -> list[Group]:
        return super().groups() if self.seen.test == "poisson" else shares_by_group(self.seen)


@dataclass
class Generalised(OnLogScale):
    fit: Any
    clusters: Clusters | None = None

    @classmethod
    def of(cls, seen: Observations, alpha: float) -> "Generalised":
        matrix = ModelMatrix.of(seen, seen.formula.terms)
        scaled = matrix.values / matrix.scales
        fit = _fit(seen, scaled)
        covariance = np.asarray(fit.cov_params())
        if not fit.converged or not np.diag(covariance).max() < DIVERGED**2 * max(1, _crowding(matrix)):
            name = matrix.names[1 + np.argmax(np.nan_to_num(np.diag(covariance)[1:]))]
            raise CannotTest(f"there is separation: {name} predicts some outcomes perfectly, so it has no estimate")
        clusters = None
        if cluster := seen.hypothesis.named("cluster"):
            spread = np.sqrt(fit.family.variance(fit.mu))
            clusters = Clusters(matrix.values * spread[:, None], fit.resid_response / spread, seen.coded(cluster)[0])
        elif seen.hypothesis.robust:
            leverage = np.einsum("ij,ij->i", scaled @ covariance, scaled) * fit.mu
            scores = scaled * (fit.resid_response / np.maximum(1 - leverage, 1e-8))[:, None] @ covariance
            covariance = scores.T @ scores
        root = np.linalg.cholesky(covariance) / matrix.scales[:, None]
        return cls(seen, alpha, matrix, fit.params / matrix.scales, root, np.inf, fit, clusters)

    def estimate(self, row: np.ndarray) -> Estimate:
        return self.clusters.estimate(row, self.beta) if self.clusters else super().estimate(row)

    def joint(self, rows: np.ndarray) -> Finding:
        return self.as_f(*self.clusters.joint(rows, self.beta)) if self.clusters else super().joint(rows)

    def chi2(self, rows: np.ndarray) -> float:
        """The likelihood ratio, unless the likelihood is not trusted."""
        if self.seen.hypothesis.robust:
            return self.wald(rows)
        seen, design = self.seen, self.matrix.values / self.matrix.scales
        if seen.term:  # Type II: neither model has the interactions that contain the term.
            larger, tested = self.matrix.without_interactions_of(seen.term), self.matrix.places[seen.term]
        else:
            larger, tested = list(range(len(self.beta))), rows.argmax(axis=1).tolist()
        fit = self.fit if len(larger) == len(self.beta) else _fit(seen, design[:, larger])
        return max(
            0.0, _fit(seen, design[:, [place for place in larger if place not in tested]]).deviance - fit.deviance
        )


def _crowding(matrix: ModelMatrix) -> float:
    """The largest variance that collinearity alone would give a scaled coefficient."""
    return float(np.sum(np.linalg.inv(matrix.triangle / matrix.scales) ** 2, axis=1).max())


def _fit(seen: Observations, design: np.ndarray) -> Any:
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    counts, exposure = seen.test == "poisson", seen.formula.exposure
    model = GLM(
        seen.outcome.to_numpy(float) if counts else seen.coded(seen.formula.outcome)[0].astype(float),
        design,
        families.Poisson() if counts else families.Binomial(),
        exposure=seen.frame[exposure].to_numpy(float) if exposure else None,
    )
    with warnings.catch_warnings(action="ignore"):
        try:
            return model.fit(tol=1e-11, rtol=1e-13)
        except ValueError as error:
            raise CannotTest("the model's fit did not converge") from error


def regression(seen: Observations, alpha: float) -> Result:
    model = Generalised.of(seen, alpha)
    fit = model.fit
    require(fit.deviance > 1e-8, "the predictors fit the outcome exactly")
    result = model.result(checks=_dispersion(fit) if seen.test == "poisson" else enough_events(model))
    is_robust = seen.hypothesis.robust or model.clusters
    if seen.test == "poisson" and is_robust:
        result.checks = None
    if seen.hypothesis.against and result.df and not is_robust:
        result.extra = {"aic_change": 2 * result.df[0] - (result.statistic or 0)}
    return result


def enough_events(model: Fitted) -> list[Check]:
    events = np.bincount(model.seen.coded(model.seen.formula.outcome)[0]).min() / max(1, len(model.beta) - 1)
    return [
        Check(assumption="enough events", method="events", value=events, met=events >= LEAST_EVENTS_PER_COEFFICIENT)
    ]


def _dispersion(fit: Any) -> list[Check]:
    p = special.chdtrc(fit.df_resid, fit.pearson_chi2)
    return assumptions.by_p(assumptions.DISPERSION, "dispersion", fit.pearson_chi2 / fit.df_resid, p)
