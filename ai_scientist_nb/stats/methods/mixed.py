"""Mixed models: linear by restricted maximum likelihood, and logistic by Laplace's approximation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, special, stats

from ai_scientist_nb.stats import assumptions, optimum
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.effect_sizes import EffectSize
from ai_scientist_nb.stats.evidence import (
    Estimate,
    f_test,
)
from ai_scientist_nb.stats.fitted import Fitted
from ai_scientist_nb.stats.laplace import Laplace
from ai_scientist_nb.stats.least_squares import LeastSquares
from ai_scientist_nb.stats.matrix import ModelMatrix
from ai_scientist_nb.stats.methods.base import (
    Method,
)
from ai_scientist_nb.stats.methods.examples import MethodExample
from ai_scientist_nb.stats.methods.generalised import (
    GeneralisedFit,
    LikelihoodModel,
    LogOddsModel,
    OnLogScale,
    enough_events,
)
from ai_scientist_nb.stats.model_frame import Observations, require
from ai_scientist_nb.stats.power import PowerDesign, of_t
from ai_scientist_nb.stats.random_effects import SINGULAR, RandomEffects, Solved
from ai_scientist_nb.stats.simulated_power import (
    Generator,
    normal_samples,
    p_values,
)
from ai_scientist_nb.study.results import Check, Finding, Result, Spread

FEW_LEVELS = 5
# Of a random effect, relative to the residual's. Beyond it, the fit is running away.
MOST_SPREAD = 1e4
SINGULAR_FIT = {
    "estimable random effects": "The fit was singular: a random effect’s variance was estimated at zero, or a "
    "correlation at its limit."
}


@dataclass
class MixedFit:
    """A fitted mixed model, with its checks and the `more` fields of its result."""

    model: Fitted
    effects: RandomEffects
    theta: np.ndarray
    checks: list[Check]
    more: dict[str, Any]


class MixedModel(LikelihoodModel):
    """A model with random effects. A subclass gives `fitted`."""

    design = "multilevel"
    code_tolerance = 1e-3
    # As `fit_mixed` and a script's `mixed_model` name it.
    family: str

    def fitted(self, seen: Observations, alpha: float) -> MixedFit:
        """Fit the model."""
        raise NotImplementedError

    def fit(self, seen: Observations, alpha: float) -> Result:
        found = self.fitted(seen, alpha)
        checks, singular = found.checks, found.effects.smallest_spread(found.theta) < SINGULAR
        if singular:
            checks = [*checks, Check(assumption="estimable random effects", method="singular", value=0, met=False)]
        cautions = list(_cautions(seen, found.effects))
        return found.model.result(checks=checks or None, singular=singular or None, cautions=cautions, **found.more)

    def fit_in_python(self, code: PythonCode) -> str:
        """Return the line that defines `fit`: in a cell by our own code, and in a script by code that stands alone."""
        exposure, family = code.seen.formula.exposure, f'family="{self.family}"'
        if code.standalone:
            family += f", exposure={code.column(exposure)}" if exposure else ""
            return f'fit = mixed_model("{code.formula()}", {code.random()}, rows, {family})'
        offset = f" + offset(log({code.name(exposure)}))" if exposure else ""
        how = "REML" if self.outcome == "numbers" else "Laplace's approximation"
        formula = f"{code.formula()}{offset} + {code.random_terms()}"
        return f'fit = fit_mixed("{formula}", rows, {family})  # As lme4 does, by {how}.'


class _Multilevel(MixedModel):
    spread_assumed = (
        "that random intercepts together vary as much as the residual, and each random slope half as widely",
    )
    power_assumes = ("an effect that varies between subjects by half the residual’s standard deviation",)

    def null_error(self, seen: Observations, matrix: ModelMatrix, row: np.ndarray, rate: float) -> tuple[float, float]:
        """For a linear model, it is in total standard deviations."""
        weight, residual = (rate * (1 - rate), np.pi / np.sqrt(3)) if self.has_levels else (1, 1)
        random, n = RandomEffects(seen), len(seen.frame)
        spreads = [
            np.diag([len(random.groupings) ** -0.5, *[0.5] * (len(g.effects) - 1)])[g.free] for g in random.groupings
        ]
        theta, noise = np.concatenate(spreads) * residual, np.random.default_rng(0).normal(size=n)
        solved = random.solve(theta, random.products(np.c_[matrix.values / matrix.scales, noise], np.full(n, weight)))
        se = np.linalg.norm(np.linalg.solve(solved.rest[random.crossed : -1, random.crossed : -1], row / matrix.scales))
        if self.has_levels:
            return float(se), np.inf
        return float(se / np.sqrt(1 + random.variance(theta))), random.written[0].levels - 1


class LinearMixedModel(_Multilevel):
    """A linear model with random effects, which may be nested or crossed."""

    name, title, position = "mixed", "a linear mixed model", 240
    estimate_is_coefficient = True
    family = "normal"
    scale = "standard deviations"
    effect_sizes = (
        EffectSize(
            "cohen_d_total",
            "*d*~t~",
            "the difference over the root of all the variance components together (*d*~t~)",
            "difference",
        ),
        EffectSize(
            "beta",
            "β",
            "the slope in standard deviations of outcome and predictor (β)",
            "correlation",
            can_pass_one=True,
        ),
    )
    curve = "slope"
    procedure = "The model {is} fitted by restricted maximum likelihood, with Satterthwaite’s degrees of freedom."
    unmet = Method.unmet | SINGULAR_FIT
    power_scale, power_facts = "d", ("correlation", "trials")

    def fitted(self, seen: Observations, alpha: float) -> MixedFit:
        matrix, random = ModelMatrix.of(seen, seen.formula.terms), RandomEffects(seen)
        # What least squares leaves over is fitted, on a unit scale, so that no digits are lost to large effects.
        squares = LeastSquares(matrix, seen.outcome.to_numpy(float)[:, None])
        unit, df, design = np.sqrt(squares.error / squares.df), squares.df, matrix.values / matrix.scales
        products = random.products(np.c_[design, squares.residuals / unit], np.ones(len(design)))
        fixed = slice(random.crossed, -1)

        def deviance(solved: Solved, sigma: float | None = None) -> float:
            error = solved.rest[-1, -1] ** 2
            variance = error / df if sigma is None else sigma**2
            known = solved.log_determinant + 2 * np.log(np.diag(solved.rest)[fixed]).sum()
            return known + error / variance + df * np.log(2 * np.pi * variance)

        def root(parameters: np.ndarray) -> np.ndarray:
            inverse = np.linalg.inv(random.solve(parameters[:-1], products).rest[fixed, fixed]).T
            return inverse * np.exp(parameters[-1]) * unit / matrix.scales[:, None]

        theta = optimum.minimum(lambda theta: deviance(random.solve(theta, products)), random.start)[0]
        require(np.abs(theta).max() < MOST_SPREAD, "the outcome does not vary within the random effects' groups")
        solved = random.solve(theta, products)
        parameters = np.r_[theta, np.log(solved.rest[-1, -1] / np.sqrt(df))]
        hessian = optimum.curvature(lambda at: deviance(random.solve(at[:-1], products), np.exp(at[-1])), parameters)
        (effects, change), sigma = solved.solution(), float(np.exp(parameters[-1]) * unit)
        beta, unexplained = squares.beta[:, 0] + change * unit / matrix.scales, sigma**2 * (1 + random.variance(theta))
        changes = optimum.slopes(lambda at: (r := root(at)) @ r.T, parameters)
        model = _LinearMixedFit(
            seen, alpha, matrix, beta, root(parameters), changes, optimum.covariance_from(hessian), np.sqrt(unexplained)
        )
        explained = np.var(matrix.values @ beta, ddof=1)
        residuals = squares.residuals[:, 0] / unit - design @ change - random.predicted(theta, effects)
        extra = {
            "reml_criterion": deviance(solved) + 2 * np.log(matrix.scales).sum() + 2 * df * np.log(unit),
            "marginal_r_squared": explained / (explained + unexplained),
            "conditional_r_squared": 1 - sigma**2 / (explained + unexplained),
        }
        spreads = [*random.spreads(theta, sigma), Spread(group="Residual", term="", sd=sigma)]
        return MixedFit(model, random, theta, assumptions.normality(residuals), {"random": spreads, "extra": extra})

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        """In a balanced design, the model with a random slope is the paired test of the subjects' means."""
        dz = effect / math.sqrt((1 - design.correlation) * (0.25 + 2 / design.trials))
        return of_t(dz * math.sqrt(n), n - 1, design.alpha, design.tails)

    def example(self) -> MethodExample:
        return MethodExample(
            "y ~ time + x + (time | person) + (1 | item)", {"term": "time"}, labels="time", tolerance=1e-4
        )

    def python(self, code: PythonCode) -> Lines:
        df = "df = fit.df(contrast)  # Satterthwaite's."
        return [self.fit_in_python(code), *code.contrast(), df, *code.wald(df="df")]

    def r(self, code: RCode) -> Lines:
        control = 'lme4::lmerControl("bobyqa", optCtrl = list(rhoend = 1e-9))'
        lines = [f"fit <- lmerTest::lmer({code.formula()} + {code.random_terms()}, rows, control = {control})"]
        lines += code.contrast("lme4::fixef(fit)")
        if code.is_single:
            df = "lmerTest::contest1D(fit, contrast)$df"
            return [*lines, f"df <- {df}", *code.wald("lme4::fixef(fit)", "as.matrix(vcov(fit))", "df")]
        code.differs("lmerTest pools the degrees of freedom of a joint test in a way that depends on the coding.")
        test = "test <- lmerTest::contestMD(fit, contrast)"
        return [*lines, test, 'statistic <- test[["F value"]]', 'p <- test[["Pr(>F)"]]']


class LogisticMixedModel(_Multilevel, LogOddsModel):
    """A logistic model with random effects."""

    name, title, position = "mixed_logistic", "a logistic mixed model", 250
    family = "binomial"
    procedure = (
        "The model {is} fitted by maximum likelihood with Laplace’s approximation, for Wald tests. "
        "An effect between groups, or with a random slope, {is} given degrees of freedom from the number of groups."
    )
    unmet = LogOddsModel.unmet | SINGULAR_FIT
    power_facts = ("correlation", "trials", "base_rate")

    def fitted(self, seen: Observations, alpha: float) -> MixedFit:
        plain, random = GeneralisedFit.of(seen, alpha), RandomEffects(seen)
        laplace = Laplace(random, seen.coded(seen.formula.outcome)[0].astype(float), is_count=False)
        # The coefficients are searched in steps of their ordinary standard errors.
        start, steps = plain.matrix.values @ plain.beta, plain.matrix.values @ plain.root
        theta, moved, covariance = laplace.search(start, steps)
        require(np.abs(theta).max() < 15, "there is separation: the outcome hardly varies within the random groups")
        root, freedom = plain.root @ np.linalg.cholesky(covariance), df_of_groups(seen, plain.matrix)
        model = OnLogScale(seen, alpha, plain.matrix, plain.beta + plain.root @ moved, root, freedom)
        more = {
            "random": random.spreads(theta, 1),
            "extra": {"deviance": laplace.deviance(theta, start + steps @ moved)},
        }
        return MixedFit(model, random, theta, enough_events(model), more)

    def simulate(self, design: PowerDesign, effect: float, n: int, random: Generator) -> np.ndarray:
        """Each sample is tested by its subjects' empirical logits, which is close to the model and far quicker."""
        residual = np.pi / np.sqrt(3)
        level, slope = np.moveaxis(normal_samples(random, n, 2), 2, 0)
        level = special.logit(design.base_rate) + level * residual * np.sqrt(
            design.correlation / (1 - design.correlation)
        )
        slope = math.log(effect) + slope * residual / 2
        hits = random.binomial(design.trials, special.expit([level + slope / 2, level - slope / 2]))
        first, second = np.log((hits + 0.5) / (design.trials - hits + 0.5))
        return p_values(design, stats.ttest_rel(first, second, axis=1).statistic * np.sign(effect - 1), n - 1)

    def example(self) -> MethodExample:
        return MethodExample("hit ~ group + x + (1 | person)", {"term": "group"}, labels="group", tolerance=1e-4)

    def python(self, code: PythonCode) -> Lines:
        return [self.fit_in_python(code), *code.contrast(), *code.wald(df=df_in_code(code.seen))]

    def r(self, code: RCode) -> Lines:
        control = 'lme4::glmerControl("bobyqa", tolPwrss = 1e-11)'
        fit = f"fit <- lme4::glmer({code.formula()} + {code.random_terms()}, rows, binomial(), control = {control})"
        test = code.wald("lme4::fixef(fit)", "as.matrix(vcov(fit))", df_in_code(code.seen))
        return [fit, *code.contrast("lme4::fixef(fit)"), *test]


@dataclass
class _LinearMixedFit(Fitted):
    """`changes` holds the slope of the covariance of `beta` along each variance parameter."""

    changes: np.ndarray
    uncertainty: np.ndarray
    total_sd: float

    def estimate(self, row: np.ndarray) -> Estimate:
        variance, gradient = np.sum((row @ self.root) ** 2), self.changes @ row @ row
        df = min(2 * variance**2 / (gradient @ self.uncertainty @ gradient), len(self.seen.frame) - len(self.beta))
        return Estimate(float(row @ self.beta), np.sqrt(variance), df)

    def effect(self, row: np.ndarray, estimate: Estimate, is_difference: bool) -> dict[str, Any]:
        if is_difference:
            return estimate.as_effect("cohen_d_total", lambda value: value / self.total_sd, self.alpha)
        slopes = [name for name in self.seen.term or () if not self.seen.is_factor(name)]
        scale = np.prod([self.seen.frame[name].std() for name in slopes]) / self.seen.outcome.std()
        return estimate.as_effect("beta", lambda value: value * scale, self.alpha)

    def joint(self, rows: np.ndarray) -> Finding:
        """Fai and Cornelius pool the degrees of freedom of uncorrelated parts, here chosen whatever the coding."""
        by_design = rows @ np.linalg.inv(self.matrix.triangle)
        parts = linalg.eigh(rows @ self.root @ self.root.T @ rows.T, by_design @ by_design.T)[1].T @ rows
        each = np.array([self.estimate(part).df for part in parts])
        pooled = np.sum(each / (each - 2))
        df = 2 * pooled / (pooled - len(rows)) if each.min() > 2 else each.min()
        return f_test(self.wald(rows) / len(rows), (len(rows), df), "partial_eta_squared", self.alpha)


def df_of_groups(seen: Observations, matrix: ModelMatrix) -> float:
    """Return the degrees of freedom that the number of groups allows an effect between or varying among them."""
    found, tested = [np.inf], set(seen.term or seen.formula.predictors)
    for part in seen.formula.random:
        between = {name for name in seen.formula.predictors if not seen.varies(name, list(part.group))}
        if not tested or tested <= between | {name for slope in part.slopes for name in slope}:
            used = 1 + sum(len(places) for term, places in matrix.places.items() if set(term) <= between)
            found.append(max(1, seen.frame.groupby(list(part.group)).ngroups - used))
    return min(found)


def df_in_code(seen: Observations) -> str | None:
    """Return those degrees of freedom as generated code writes them, or None if they are unlimited."""
    freedom = df_of_groups(seen, ModelMatrix.of(seen, seen.formula.terms))
    return f"{freedom:g}" if np.isfinite(freedom) else None


def _cautions(seen: Observations, effects: RandomEffects) -> Iterator[str]:
    for grouping in effects.written:
        if grouping.levels < FEW_LEVELS:
            yield f"{grouping.name} has fewer than five levels, too few to estimate its variance well."
    for group in dict.fromkeys(part.group for part in seen.formula.random):
        varying = {name for name in seen.term or () if name not in group and seen.varies(name, list(group))}
        slopes = [set(slope) for part in seen.formula.random if part.group == group for slope in part.slopes]
        cells = np.prod([len(seen.levels(name)) if seen.is_factor(name) else 2 for name in varying])
        if varying and varying not in slopes and seen.frame.groupby(list(group)).size().median() > cells:
            yield (
                f"The model has no random slope of {' × '.join(sorted(varying))} by {' × '.join(group)}, "
                "so the test is too liberal if that effect differs among them."
            )
