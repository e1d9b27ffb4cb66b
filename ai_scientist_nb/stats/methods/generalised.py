"""Logistic and Poisson regression."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from ai_scientist_nb.stats import assumptions, count_errors
from ai_scientist_nb.stats.clusters import Clusters
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.evidence import (
    Estimate,
    chi2_size,
)
from ai_scientist_nb.stats.fitted import Fitted, shares_by_group
from ai_scientist_nb.stats.formula import Term, parse_formula
from ai_scientist_nb.stats.matrix import ModelMatrix, contrast_row
from ai_scientist_nb.stats.methods.base import (
    Factors,
    RegressionMethod,
)
from ai_scientist_nb.stats.methods.contingency import ChiSquare
from ai_scientist_nb.stats.methods.examples import MethodExample
from ai_scientist_nb.stats.model_frame import CannotTest, Observations, require
from ai_scientist_nb.stats.power import PowerDesign, Sensitivity, of_t
from ai_scientist_nb.stats.simulated_power import (
    Generator,
    event_totals,
    p_values,
)
from ai_scientist_nb.stats.terms import interacting
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Check, Finding, Group, Power, Result

# On the scale of log odds or log rates, for a predictor's standard deviation. Only a diverging fit comes near it.
DIVERGED = 50
LEAST_EVENTS_PER_COEFFICIENT = 10


def planned_rows(seen: Observations, matrix: ModelMatrix) -> np.ndarray:
    """Return the weights on the coefficients under test, as far as the layout alone gives them."""
    if not seen.term:
        smaller = parse_formula(seen.hypothesis.against).terms if seen.hypothesis.against else ()
        return matrix.rows_of([term for term in seen.formula.terms if set(term) not in map(set, smaller)])
    if seen.weights:
        return contrast_row(seen.weights, seen.coded(seen.focus)[1], matrix.marginal(seen, seen.term))[None]
    return matrix.marginal(seen, seen.term) if len(matrix.places[seen.term]) == 1 else matrix.rows_of([seen.term])


class LikelihoodModel(RegressionMethod):
    """A regression whose power, given data, follows from the standard error that their layout gives."""

    power_needs_model = True
    # What `null_error` assumes, in words that follow "This assumes".
    spread_assumed: tuple[str, ...] = ()

    def sensitivity(self, design: PowerDesign, factors: Factors, found: Power) -> Sensitivity | None:
        seen = factors.seen
        assert seen
        matrix = ModelMatrix.of(seen, seen.formula.terms)
        if len(rows := planned_rows(seen, matrix)) != 1:
            if not len(rows) or self.is_multilevel or found.expected:
                return None
            found.effect = "w"
            return Sensitivity.of(replace(design, analysis=ChiSquare(), tested=len(rows)), seen.totals.sum())
        se, df = self.null_error(seen, matrix, rows[0], design.base_rate)
        slopes = [name for name in seen.term or () if not seen.is_factor(name) and seen.frame[name].nunique() > 2]
        se *= math.prod(seen.frame[name].std() for name in slopes)
        found.assumptions += self.spread_assumed
        if not design.is_ratio:
            found.effect = "beta" if slopes and not found.expected else "d"
            return Sensitivity(lambda d: of_t(d / se, df, design.alpha, design.tails), "d")
        if slopes:
            found.assumptions.append("that a ratio is for a standard deviation of a continuous predictor")
        return Sensitivity(lambda ratio: of_t(math.log(ratio) / se, df, design.alpha, design.tails), design.metric)

    def null_error(self, seen: Observations, matrix: ModelMatrix, row: np.ndarray, rate: float) -> tuple[float, float]:
        """Return the tested estimate's standard error and degrees of freedom, were there no effect."""
        weight = rate if self.outcome == "counts" else rate * (1 - rate)
        return float(np.linalg.norm(np.linalg.solve(matrix.triangle.T, row)) / np.sqrt(weight)), np.inf


class LogOddsModel(LikelihoodModel):
    """A regression of the log odds of an event."""

    outcome, keeps_levels = "events", True
    scale, power_scale, power_is_of_effect = "ratio", "odds_ratio", True
    estimate_scale, table_note = "log odds", "Coefficients are log odds."
    unmet = {"enough events": "The rarer outcome was scarce for a model of this size ({})."}


class GeneralisedModel(LikelihoodModel):
    """A generalised linear model, as statsmodels fits it."""

    power_facts, simulates_totals = ("ratio", "base_rate"), True
    code_tolerance = 1e-5

    def fit(self, seen: Observations, alpha: float) -> Result:
        model = GeneralisedFit.of(seen, alpha)
        require(seen.formula.trials or model.fit.deviance > 1e-8, "the predictors fit the outcome exactly")
        result = model.result(checks=self.checks(model))
        if seen.hypothesis.against and result.df and not (seen.hypothesis.robust or model.clusters):
            result.extra = {"aic_change": 2 * result.df[0] - (result.statistic or 0)}
        return result

    def checks(self, model: "GeneralisedFit") -> list[Check] | None:
        return enough_events(model)

    def simulate(self, design: PowerDesign, effect: float, n: int, random: Generator) -> np.ndarray:
        events, sizes = event_totals(design, effect, n, random)
        is_count = self.outcome == "counts"
        others = np.broadcast_to(sizes, events.shape) if is_count else sizes - events
        variance = (1 / events + (0 if is_count else 1 / others)).sum(axis=1)
        return p_values(design, np.log(events / others) @ [1, -1] / np.sqrt(variance) * np.sign(effect - 1))

    def details(self, hypothesis: Hypothesis, result: Result) -> list[str]:
        if result.symbol != "chi2" or result.robust:
            return []
        ratio = "Type II likelihood ratio" if interacting(hypothesis) else "likelihood ratio"
        return [f"Several coefficients were tested together by the {ratio}."]

    def python(self, code: PythonCode) -> Lines:
        hypothesis, (exposure, trials) = code.seen.hypothesis, (code.seen.formula.exposure, code.seen.formula.trials)
        options = f"family=sm.families.{'Poisson' if self.outcome == 'counts' else 'Binomial'}()"
        options += f", exposure={code.column(exposure)}" if exposure else ", var_weights=trials" if trials else ""

        def fitted(name: str, terms: list[Term] | None = None) -> str:
            formula = f"share_of_trials ~ {code.formula(terms).partition(' ~ ')[2]}" if trials else code.formula(terms)
            return f'{name} = smf.glm("{formula}", rows, {options}).fit(tol=1e-11)'

        if _has_sandwich(code.seen):
            return [fitted("fit"), *code.contrast(), *code.robust_wald()]
        if hypothesis.robust:
            errors = [
                "inflated = fit.resid_response / (1 - fit.get_influence().hat_matrix_diag).clip(1e-8)  # HC3.",
                "scores = fit.model.exog * inflated.to_numpy()[:, None] @ fit.cov_params().to_numpy()",
                "covariance = scores.T @ scores",
            ]
            return [
                fitted("fit"),
                *errors,
                *code.contrast(covariance="covariance"),
                *count_errors.SHORTFALL_IN_PYTHON,
                *code.wald(covariance="covariance"),
            ]
        if code.is_single:
            return [fitted("fit"), *code.contrast(), *code.wald()]
        return [
            *map(fitted, ("larger", "smaller"), code.nested()),
            "statistic = smaller.deviance - larger.deviance  # The likelihood ratio.",
            "p = stats.chi2.sf(statistic, larger.df_model - smaller.df_model)",
        ]

    def r(self, code: RCode) -> Lines:
        hypothesis, exposure = code.seen.hypothesis, code.seen.formula.exposure
        offset = f" + offset(log({code.name(exposure)}))" if exposure else ""
        family = "poisson()" if self.outcome == "counts" else "binomial()"

        def fitted(name: str, terms: list[Term] | None = None) -> str:
            left, _, right = code.formula(terms).partition(" ~ ")
            if trials := code.seen.formula.trials:
                left = f"cbind({left}, {code.name(trials)}{'' if code.seen.formula.counts_failures else f' - {left}'})"
            return f"{name} <- glm({left} ~ {right}{offset}, {family}, rows, epsilon = 1e-13, maxit = 100)"

        if _has_sandwich(code.seen):
            working = [
                "design <- model.matrix(fit) * sqrt(fit$weights)  # At its optimum, the fit is least squares on these.",
                'working <- lm(design %*% coef(fit) + residuals(fit, "pearson") ~ 0 + design)',
            ]
            return [fitted("fit"), *working, *code.contrast(), *code.robust_wald(model="working")]
        if hypothesis.robust:
            errors = 'covariance <- sandwich::vcovHC(fit, type = "HC3")'
            lines = [fitted("fit"), errors, *code.contrast(covariance="covariance"), *count_errors.SHORTFALL_IN_R]
            return [*lines, *code.wald(covariance="covariance")]
        if code.is_single:
            return [fitted("fit"), *code.contrast(), *code.wald()]
        test = 'test <- anova(smaller, larger, test = "LRT")[2, ]'
        fits = map(fitted, ("larger", "smaller"), code.nested())
        return [*fits, test, "statistic <- test$Deviance", 'p <- test[["Pr(>Chi)"]]']


class LogisticRegression(GeneralisedModel, LogOddsModel):
    """The regression of an outcome with two values."""

    name, title, position = "logistic", "logistic regression", 220
    takes = ("contrast", "against", "cluster", "survey", "impute")
    curve = "logit"

    def example(self) -> MethodExample:
        return MethodExample("hit ~ time + x", {"term": "time"}, labels="time")


class PoissonRegression(GeneralisedModel):
    """The regression of counts or, with an offset, of rates."""

    name, title, position = "poisson", "Poisson regression", 230
    outcome = "counts"
    takes = ("contrast", "against", "robust", "cluster", "offset", "survey", "impute")
    scale, power_scale, power_is_of_effect = "ratio", "rate_ratio", True
    robust_must_agree, rests_on_dispersion = False, True
    spread_assumed = ("no overdispersion",)
    curve = "log"
    estimate_scale, table_note = "log rate", "Coefficients are log rates."
    robust_errors = "Standard errors {are} robust to overdispersion (HC3, and no smaller than quasi-Poisson errors)."
    robust_in_case_of = "overdispersion"
    unmet = {assumptions.DISPERSION: "The counts varied more than a Poisson model allows ({})."}

    def checks(self, model: "GeneralisedFit") -> list[Check] | None:
        if model.seen.hypothesis.robust or model.clusters:
            return None
        chi2, df = model.fit.pearson_chi2, model.fit.df_resid
        return assumptions.by_p(assumptions.DISPERSION, "dispersion", chi2 / df, special.chdtrc(df, chi2))

    def example(self) -> MethodExample:
        return MethodExample("events ~ time + x + offset(log(hours))", {"term": "time"}, labels="time")


@dataclass
class OnLogScale(Fitted):
    """A model whose coefficients are logs of ratios, tested by *t* or, with infinite `df`, by *z*."""

    df: float

    def estimate(self, row: np.ndarray) -> Estimate:
        return Estimate(float(row @ self.beta), float(np.linalg.norm(row @ self.root)), self.df)

    def effect(self, row: np.ndarray, estimate: Estimate, is_difference: bool) -> dict[str, Any]:
        if max(map(abs, estimate.interval(0.9999))) > 500:  # Per unit of a predictor whose units are huge.
            return {}
        name = "rate_ratio" if self.seen.method.outcome == "counts" else "odds_ratio"
        return estimate.as_effect(name, np.exp, self.alpha)

    def joint(self, rows: np.ndarray) -> Finding:
        chi2 = self.chi2(rows)
        if np.isfinite(self.df):
            return self.as_f(chi2 / len(rows), (len(rows), self.df))
        size = chi2_size("cohen_w", chi2, len(rows), self.seen.totals.sum(), self.alpha, power=0.5)
        return Finding(symbol="chi2", statistic=chi2, df=[len(rows)], p=special.chdtrc(len(rows), chi2), **size)

    def as_f(self, f: float, df: tuple[float, float]) -> Finding:
        """Return an F test, with Cohen's w as its effect size."""
        size = chi2_size("cohen_w", f * df[0], df[0], self.seen.totals.sum(), self.alpha, power=0.5)
        return Finding(symbol="F", statistic=f, df=list(df), p=special.fdtrc(*df, f), **size)

    def chi2(self, rows: np.ndarray) -> float:
        """Return the statistic that tests several coefficients."""
        return self.wald(rows)

    def groups(self) -> list[Group]:
        return super().groups() if self.seen.method.outcome == "counts" else shares_by_group(self.seen)


@dataclass
class GeneralisedFit(OnLogScale):
    """A logistic or Poisson model, with the fit that statsmodels gave."""

    fit: Any
    clusters: Clusters | None = None

    @classmethod
    def of(cls, seen: Observations, alpha: float) -> "GeneralisedFit":
        """Fit the model. Raise CannotTest if there is separation."""
        matrix = ModelMatrix.of(seen, seen.formula.terms)
        scaled = matrix.values / matrix.scales
        fit = _fit(seen, scaled)
        covariance = np.asarray(fit.cov_params())
        if not fit.converged or not np.diag(covariance).max() < DIVERGED**2 * max(1, _crowding(matrix)):
            name = matrix.names[1 + np.argmax(np.nan_to_num(np.diag(covariance)[1:]))]
            raise CannotTest(f"there is separation: {name} predicts some outcomes perfectly, so it has no estimate")
        clusters = None
        if _has_sandwich(seen):
            cluster, spread = seen.hypothesis.named("cluster"), np.sqrt(fit.family.variance(fit.mu) * seen.totals)
            units = seen.coded(cluster)[0] if cluster else np.arange(len(spread))
            clusters = Clusters(matrix.values * spread[:, None], fit.resid_pearson, units)
        elif seen.hypothesis.robust:
            leverage = np.einsum("ij,ij->i", scaled @ covariance, scaled) * fit.mu
            scores = scaled * (fit.resid_response / np.maximum(1 - leverage, 1e-8))[:, None] @ covariance
            covariance = scores.T @ scores
        root = np.linalg.cholesky(covariance) / matrix.scales[:, None]
        model = cls(seen, alpha, matrix, fit.params / matrix.scales, root, np.inf, fit, clusters)
        if seen.hypothesis.robust and not clusters:
            rows = (model.tested_rows() if seen.formula.terms else np.eye(1)) / matrix.scales
            quasi = np.asarray(fit.cov_params()) * fit.pearson_chi2 / fit.df_resid
            model.root = root * math.sqrt(count_errors.shortfall(rows, covariance, quasi))
        return model

    def estimate(self, row: np.ndarray) -> Estimate:
        return self.clusters.estimate(row, self.beta) if self.clusters else super().estimate(row)

    def joint(self, rows: np.ndarray) -> Finding:
        return self.as_f(*self.clusters.joint(rows, self.beta)) if self.clusters else super().joint(rows)

    def chi2(self, rows: np.ndarray) -> float:
        """Return the likelihood ratio, unless the likelihood is not trusted."""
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


def _has_sandwich(seen: Observations) -> bool:
    """Robust errors for events out of trials take each row as a cluster of its trials."""
    return bool(seen.hypothesis.named("cluster") or (seen.hypothesis.robust and seen.formula.trials))


def _crowding(matrix: ModelMatrix) -> float:
    """The largest variance that collinearity alone would give a scaled coefficient."""
    return float(np.sum(np.linalg.inv(matrix.triangle / matrix.scales) ** 2, axis=1).max())


def _fit(seen: Observations, design: np.ndarray) -> Any:
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    counts, exposure = seen.method.outcome == "counts", seen.formula.exposure
    outcome = seen.coded(seen.formula.outcome)[0] if seen.method.has_levels else seen.outcome.to_numpy(float)
    model = GLM(
        outcome / seen.totals,
        design,
        families.Poisson() if counts else families.Binomial(),
        exposure=seen.frame[exposure].to_numpy(float) if exposure else None,
        var_weights=seen.totals,
    )
    with warnings.catch_warnings(action="ignore"):
        try:
            return model.fit(tol=1e-11, rtol=1e-13)
        except ValueError as error:
            raise CannotTest("the model's fit did not converge") from error


def enough_events(model: Fitted) -> list[Check]:
    """Check that the rarer outcome has ten cases for each coefficient."""
    seen = model.seen
    count = seen.outcome.sum() if seen.formula.trials else seen.coded(seen.formula.outcome)[0].sum()
    events = min(count, seen.totals.sum() - count) / max(1, len(model.beta) - 1)
    return [
        Check(assumption="enough events", method="events", value=events, met=events >= LEAST_EVENTS_PER_COEFFICIENT)
    ]
