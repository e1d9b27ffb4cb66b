"""Design-based regression for a survey: weighted estimates, with errors by Taylor linearisation."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ai_scientist_nb.stats.codegen.sampling_recipes import survey_means
from ai_scientist_nb.stats.effect_sizes import POWER_SCALES
from ai_scientist_nb.stats.evidence import Estimate, chi2_size, f_test
from ai_scientist_nb.stats.fitted import Fitted
from ai_scientist_nb.stats.matrix import ModelMatrix, triangle_of
from ai_scientist_nb.stats.methods.generalised import enough_events
from ai_scientist_nb.stats.methods.linear import partial_r
from ai_scientist_nb.stats.model_frame import Observations, require
from ai_scientist_nb.stats.power import Sensitivity
from ai_scientist_nb.stats.ratios import as_ratio, converging, refuse_separation
from ai_scientist_nb.stats.sampling_limits import units_in_stratum
from ai_scientist_nb.study.results import Check, Finding, Group, Power, Result

# Below these, the US National Center for Health Statistics does not take an estimate's error as reliable.
FEWEST_DF, FEWEST_EFFECTIVE = 8, 30
# With fewer units than this, Taylor's errors are too small for a predictor that only differs between them.
MANY_UNITS = 50
FAMILIES = {"numbers": "Gaussian", "events": "Binomial", "counts": "Poisson"}


@dataclass(frozen=True)
class Design:
    """The tested rows as a domain of the whole sample. `units` and `strata` number those that have any of its rows."""

    weights: np.ndarray
    strata: np.ndarray
    units: np.ndarray
    # For each row, how many units the whole sample has in its stratum.
    sampled: np.ndarray

    @classmethod
    def of(cls, seen: Observations) -> "Design":
        """Read it from a hypothesis's rows and the table that they came from."""
        survey, frame, table = seen.hypothesis.survey, seen.frame, seen.table
        assert survey and table is not None
        stratum, (strata, units) = survey.named("strata"), _strata_and_units(seen)
        counts = table[survey.sampled] if survey.sampled else units_in_stratum(survey, table)
        sampled = frame[stratum].map(counts.groupby(table[stratum]).first()) if stratum else counts.iloc[0]
        weights = frame[survey.weights].to_numpy(float)
        return cls(weights / weights.mean(), strata, units, np.broadcast_to(np.asarray(sampled, float), len(frame)))

    @property
    def df(self) -> int:
        return int(self.units.max() - self.strata.max())

    def root(self, scores: np.ndarray) -> np.ndarray:
        """Return a root of the covariance of the scores' totals. A unit outside the domain has a total of zero."""
        first = np.unique(self.units, return_index=True)[1]
        strata, totals = self.strata[first], _summed(scores, self.units)
        sampled = self.sampled[np.unique(self.strata, return_index=True)[1]]
        # A stratum's only unit is compared with the mean of all, which is zero.
        means = _summed(totals, strata) * np.where(sampled > 1, 1 / sampled, 0)[:, None]
        factors, absent = sampled / np.maximum(sampled - 1, 1), sampled - np.bincount(strata)
        present = (totals - means[strata]) * np.sqrt(factors[strata])[:, None]
        return triangle_of(np.r_[present, means * np.sqrt(factors * absent)[:, None]]).T

    def means(self, values: np.ndarray, groups: np.ndarray | None = None) -> pd.DataFrame:
        """Return what `survey_means` does."""
        return survey_means(values, groups, self.weights, self.strata, self.units, self.sampled)


def _strata_and_units(seen: Observations) -> tuple[np.ndarray, np.ndarray]:
    survey, frame = seen.hypothesis.survey, seen.frame
    assert survey
    stratum, cluster = survey.named("strata"), survey.named("cluster")
    strata = pd.factorize(frame[stratum])[0] if stratum else np.zeros(len(frame), int)
    return strata, frame.groupby([strata, cluster]).ngroup().to_numpy() if cluster else np.arange(len(frame))


def _summed(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return np.stack([np.bincount(codes, column) for column in values.T], axis=1)


def _outcome(seen: Observations) -> np.ndarray:
    is_named = seen.method.keeps_levels
    return seen.coded(seen.formula.outcome)[0].astype(float) if is_named else seen.outcome.to_numpy(float)


@dataclass
class SurveyFit(Fitted):
    """A weighted model. `plain` is the root that its covariance would have in a simple random sample."""

    design: Design
    plain: np.ndarray

    @classmethod
    def of(cls, seen: Observations, alpha: float) -> "SurveyFit":
        """Fit the model. Raise CannotTest if the design has too few units for it."""
        from statsmodels.genmod import families
        from statsmodels.genmod.generalized_linear_model import GLM

        design, matrix, kind = Design.of(seen), ModelMatrix.of(seen, seen.formula.terms), seen.method.outcome
        x, y, size = matrix.values / matrix.scales, _outcome(seen), len(matrix.names)
        require(
            design.df >= size,
            f"the design has {design.df} degrees of freedom (units less strata), too few for {size} coefficients",
        )
        require(_fewest_units(seen, design) > 1, "a group lies within a single sampling unit, so its error is unknown")
        exposure = seen.frame[name].to_numpy(float) if (name := seen.formula.exposure) else None
        with converging():
            family = getattr(families, FAMILIES[kind])()
            fit = GLM(y, x, family, exposure=exposure, var_weights=design.weights).fit(tol=1e-11, rtol=1e-13)
        variance = family.variance(fit.mu)
        weighted = x * np.sqrt(design.weights * variance)[:, None]
        inverse = np.linalg.inv(triangle_of(weighted))
        if kind != "numbers" and size > 1:
            refuse_separation(matrix, np.sum(inverse**2, axis=1)[1:], fit.converged)
        require(np.std(y - fit.mu) > 1e-10 * np.std(y), "the predictors fit the outcome exactly")
        dispersion = 1 if kind == "events" else design.weights @ ((y - fit.mu) ** 2 / variance) / (len(y) - size)
        scores = x * (design.weights * (y - fit.mu))[:, None]
        if is_between_few_units(seen, design.units):
            scores = _without_leverage(scores, weighted, design.units)
        root = inverse @ inverse.T @ design.root(scores)
        scales = matrix.scales[:, None]
        plain = inverse * np.sqrt(dispersion) / scales
        return cls(seen, alpha, matrix, fit.params / matrix.scales, root / scales, design, plain)

    @property
    def triangle(self) -> np.ndarray:
        return np.linalg.inv(self.plain)

    def estimate(self, row: np.ndarray) -> Estimate:
        error = float(np.linalg.norm(row @ self.root))
        require(error > 1e-8 * np.linalg.norm(row @ self.plain), "it does not vary between the sampling units")
        return Estimate(float(row @ self.beta), error, self.design.df + 1 - len(self.beta))

    def effect(self, row: np.ndarray, estimate: Estimate, is_difference: bool) -> dict[str, Any]:
        if self.seen.method.outcome != "numbers":
            return as_ratio(estimate, "odds_ratio" if self.seen.method.has_levels else "rate_ratio", self.alpha)
        df = len(self.seen.frame) - len(self.beta)
        return partial_r(Estimate(estimate.value, float(np.linalg.norm(row @ self.plain)), df), estimate, self.alpha)

    def joint(self, rows: np.ndarray) -> Finding:
        """Return Korn and Graubard's adjusted Wald test, with the effect's size in the weighted sample."""
        size, n, tested = len(rows), len(self.seen.frame), rows @ self.beta
        df = (size, self.design.df - size + 1)
        f = self.wald(rows) * df[1] / (self.design.df * size)
        plain = np.sum(np.linalg.solve(triangle_of((rows @ self.plain).T).T, tested) ** 2)
        if self.seen.method.outcome == "numbers":
            name = "r_squared" if size == len(self.beta) - 1 else "partial_eta_squared"
            return f_test(f, df, name, self.alpha, error_df=(n - len(self.beta)) * f * size / plain)
        effect = chi2_size("cohen_w", f * size, size, n * f * size / plain, self.alpha, power=0.5)
        return Finding(symbol="F", statistic=f, df=list(df), p=special.fdtrc(*df, f), **effect)

    def overall(self, intercept: Estimate | None = None) -> Finding:
        found = super().overall(intercept)
        mean = found.estimate or 0
        slope = {"events": mean * (1 - mean), "counts": mean}.get(self.seen.method.outcome, 1)
        return found.model_copy(update={"se": slope * self.estimate(np.ones(1)).se})

    def groups(self) -> list[Group]:
        seen, (codes, levels) = self.seen, self.seen.coded(self.seen.focus)
        means = self.design.means(_outcome(seen), codes).set_axis(levels).loc[seen.levels(seen.focus)]
        if seen.method.has_levels:
            return [Group(name=name, n=row["n"], proportion=row["mean"]) for name, row in means.iterrows()]
        return [Group(name=name, n=row["n"], mean=row["mean"], sd=row["sd"]) for name, row in means.iterrows()]


def survey_result(seen: Observations, alpha: float) -> Result:
    """Return the design-based test of a hypothesis that has a `survey`."""
    model = SurveyFit.of(seen, alpha)
    design, rows = model.design, model.tested_rows() if seen.formula.terms else np.eye(1)
    own, plain = (rows @ root @ (rows @ root).T for root in (model.root, model.plain))
    effect = float(np.trace(np.linalg.solve(plain, own)) / len(rows))
    extra = {"design_effect": effect, "strata": design.strata.max() + 1, "sampling_units": design.units.max() + 1}
    if lonely := len(set(design.strata[design.sampled == 1])):
        extra["lonely_strata"] = lonely
    if is_between_few_units(seen, design.units):
        extra["corrected_for_leverage"] = 1
    df, effective = min(design.df, _fewest_units(seen, design) - 1), len(seen.frame) / effect
    checks = [
        Check(assumption="enough sampling units", method="degrees of freedom", value=df, met=df >= FEWEST_DF),
        Check(assumption="enough cases", method="effective *n*", value=effective, met=effective >= FEWEST_EFFECTIVE),
    ]
    checks += enough_events(model) if seen.method.has_levels else []
    return model.result(checks=checks, extra=extra)


def is_between_few_units(seen: Observations, units: np.ndarray | None = None) -> bool:
    """Return whether what is tested differs only between a few sampling units, so that errors need correcting."""
    units = _strata_and_units(seen)[1] if units is None else units
    if not seen.term or not units.max() + 1 < min(MANY_UNITS, len(seen.frame)):
        return False
    return bool(seen.frame[list(seen.term)].groupby(units).nunique().max(axis=None) == 1)


def _without_leverage(scores: np.ndarray, weighted: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Mancl and DeRouen's correction: a unit's scores are as large as if the fit had not been drawn towards it."""
    information, corrected = weighted.T @ weighted, scores.copy()
    for own in (units == unit for unit in range(units.max() + 1)):
        corrected[own] = scores[own] @ np.linalg.pinv(information - weighted[own].T @ weighted[own]) @ information
    return corrected


def _fewest_units(seen: Observations, design: Design) -> int:
    """How many units have rows in the least widespread of the tested groups."""
    names = [name for name in seen.term or () if seen.is_factor(name) or seen.frame[name].nunique() == 2]
    units = pd.Series(design.units)
    return int(units.groupby([seen.coded(name)[0] for name in names]).nunique().min() if names else units.nunique())


def under_design(sensitivity: Sensitivity, seen: Observations, found: Power) -> Sensitivity | None:
    """Return the power of a simple random sample, as the design's weights, clusters and degrees of freedom lower it."""
    design, y = Design.of(seen), _outcome(seen)
    overall = design.means(y).iloc[0]
    if (df := design.df - sum(map(seen.width, seen.formula.terms))) < 1 or not overall["sd"]:
        return None
    effect = max(np.mean(design.weights**2), len(y) * (overall["se"] / overall["sd"]) ** 2)
    tails = np.array([1 - found.alpha / seen.hypothesis.tails, found.power])
    loss = math.sqrt(effect) * special.stdtrit(df, tails).sum() / special.ndtri(tails).sum()
    found.assumptions.append(f"a design effect of {effect:.1f} (that of the weights, or of the overall mean if larger)")
    if POWER_SCALES[sensitivity.metric].is_ratio:
        return Sensitivity(lambda ratio: sensitivity.at(ratio ** (1 / loss)), sensitivity.metric)
    return Sensitivity(lambda size: sensitivity.at(size / loss), sensitivity.metric)
