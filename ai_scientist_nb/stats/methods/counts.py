"""Counts that vary more than Poisson regression allows: the negative binomial, and a Poisson mixed model."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special

from ai_scientist_nb.stats import assumptions, count_errors
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.laplace import Laplace
from ai_scientist_nb.stats.matrix import ModelMatrix
from ai_scientist_nb.stats.methods.examples import MethodExample, trials
from ai_scientist_nb.stats.methods.generalised import GeneralisedFit, LikelihoodModel, OnLogScale
from ai_scientist_nb.stats.methods.mixed import SINGULAR_FIT, MixedFit, MixedModel, df_in_code, df_of_groups
from ai_scientist_nb.stats.model_frame import CannotTest, Observations, require
from ai_scientist_nb.stats.planting import Planting
from ai_scientist_nb.stats.power import PowerDesign, of_t, of_z
from ai_scientist_nb.stats.random_effects import RandomEffects
from ai_scientist_nb.stats.ratios import converging, refuse_separation
from ai_scientist_nb.study.results import Result

# The negative binomial's variance is mean + mean² / theta. At the upper limit it is Poisson's.
# With a few huge counts the usual reweighted least squares creeps or runs away, where a trust region does neither.
STEADY: dict[str, Any] = {"method": "minimize", "min_method": "trust-exact", "gtol": 1e-10, "cov_type": "eim"}
THETA_LIMITS = (1e-4, 1e5)
# What a power analysis assumes of the log rate: its spread between groups, and that of a random slope.
GROUP_SPREAD, SLOPE_SPREAD = 0.5, 0.25


class _OfRates(LikelihoodModel):
    outcome, least_predictors = "counts", 1
    code_tolerance = 2e-3
    scale, power_scale, power_is_of_effect = "ratio", "rate_ratio", True
    estimate_scale, table_note = "log rate", "Coefficients are log rates."


class NegativeBinomialRegression(_OfRates):
    """The regression of overdispersed counts or, with an offset, rates."""

    name, title, position = "negative_binomial", "negative binomial regression", 340
    takes = ("contrast", "against", "robust", "offset", "impute")
    rests_on_dispersion = is_planned_robust = True
    robust_errors = "Standard errors {are} robust to extreme counts (HC3, from the observed information)."
    robust_in_case_of = "counts that varied more than the model allows"
    procedure = "The dispersion {is} estimated by maximum likelihood, and tests {are} Wald’s."
    unmet = {assumptions.COUNT_DISPERSION: "The counts varied more than even this model allows ({})."}
    power_facts, power_assumes = ("ratio", "base_rate"), ("a variance of the mean plus its square",)
    spread_assumed = ("the overdispersion of all the counts together",)

    def fit(self, seen: Observations, alpha: float) -> Result:
        from statsmodels.genmod import families
        from statsmodels.genmod.generalized_linear_model import GLM

        matrix, counts, theta = ModelMatrix.of(seen, seen.formula.terms), seen.outcome.to_numpy(float), THETA_LIMITS[1]
        start = None
        for _ in range(100):  # As in R's glm.nb, the coefficients and the dispersion take turns.
            with converging():
                family = families.NegativeBinomial(alpha=1 / theta)
                fit = GLM(counts, matrix.values / matrix.scales, family, offset=_offset(seen)).fit(start, **STEADY)
                refuse_separation(matrix, np.diag(fit.cov_params())[1:], True)
                before, theta = theta, _likeliest_theta(counts, fit.mu)
            is_still = start is not None and np.allclose(fit.params, start, rtol=1e-7, atol=1e-8)
            if is_still and math.isclose(1 / theta, 1 / before, rel_tol=1e-7, abs_tol=1e-8):
                break
            start = fit.params
        else:
            raise CannotTest("the model’s fit did not converge")
        chi2, df = fit.pearson_chi2, fit.df_resid
        if seen.hypothesis.robust:
            root, freedom, checks = count_errors.jackknife_root(fit.model.exog, counts, fit.mu, theta), df, []
        else:
            root, freedom = np.linalg.cholesky(fit.cov_params()), np.inf
            checks = assumptions.by_p(assumptions.COUNT_DISPERSION, "dispersion", chi2 / df, special.chdtrc(df, chi2))
        model = OnLogScale(seen, alpha, matrix, fit.params / matrix.scales, root / matrix.scales[:, None], freedom)
        return model.result(checks=checks or None, extra={"theta": theta})

    def remark(self, result: Result) -> str:
        theta = (result.extra or {})["theta"]
        if theta >= THETA_LIMITS[1]:
            return "The counts were not overdispersed, so the fit is that of Poisson regression."
        return f"The dispersion parameter θ was {theta:.2f}."

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        second = n / (1 + design.ratio)
        variance = (1 + 1 / (design.base_rate * effect)) / (n - second) + (1 + 1 / design.base_rate) / second
        return of_z(math.log(effect) / math.sqrt(variance), design.alpha, design.tails)

    def null_error(self, seen: Observations, matrix: ModelMatrix, row: np.ndarray, rate: float) -> tuple[float, float]:
        return super().null_error(seen, matrix, row, rate**2 / max(rate, seen.outcome.var()))

    def planting(self, seen: Observations, effect: float | None) -> Planting:
        return _PlantedCounts(seen, effect, self.power_scale)

    def python(self, code: PythonCode) -> Lines:
        exposure = f", exposure={code.column(name)}" if (name := code.seen.formula.exposure) else ""
        fit = [
            "def misfit(log_theta, counts, means):",
            "    return -stats.nbinom.logpmf(counts, np.exp(log_theta), 1 / (1 + means / np.exp(log_theta))).sum()",
            f"steady = {STEADY!r}  # It converges even on a few huge counts.",
            "theta, start = 1, None",
            "for _ in range(12):  # The coefficients and the dispersion take turns, as in R's glm.nb.",
            "    family = sm.families.NegativeBinomial(alpha=1 / theta)",
            f'    fit = smf.glm("{code.formula()}", rows, family=family{exposure}).fit(start, **steady)',
            "    start = fit.params",
            f"    bounds = np.log({code.literal(THETA_LIMITS)})",
            f"    theta = np.exp(optimize.minimize_scalar(misfit, bounds=bounds, args=({code.outcome}, fit.mu)).x)",
        ]
        if not code.seen.hypothesis.robust:
            return [*fit, *code.contrast(), *code.wald()]
        test = [*code.contrast(covariance="covariance"), *code.wald(covariance="covariance", df="fit.df_resid")]
        return [*fit, *count_errors.JACKKNIFE_IN_PYTHON, *test]

    def r(self, code: RCode) -> Lines:
        fit = f"fit <- MASS::glm.nb({code.formula()}{_r_offset(code)}, rows, control = glm.control(1e-10, 100))"
        if not code.seen.hypothesis.robust:
            return [fit, *code.contrast(), *code.wald()]
        test = [*code.contrast(covariance="covariance"), *code.wald(covariance="covariance", df="df.residual(fit)")]
        return [fit, *count_errors.JACKKNIFE_IN_R, *test]

    def example(self) -> MethodExample:
        formula = "events ~ time + x + offset(log(hours))"
        return MethodExample(formula, {"term": "time"}, "time", table=trials().iloc[::3], tolerance=1e-5)


class PoissonMixedModel(_OfRates, MixedModel):
    """A Poisson model with random effects."""

    name, title, position = "mixed_poisson", "a Poisson mixed model", 350
    family = "counts"
    takes = ("contrast", "against", "robust", "offset")
    robust_must_agree = False
    procedure = (
        "The model {is} fitted by maximum likelihood with Laplace’s approximation, for Wald tests. "
        "An effect between groups, or with a random slope, {is} given degrees of freedom from the number of groups."
    )
    robust_errors = "For an effect within groups with no random slope, errors {are} widened by any overdispersion."
    robust_in_case_of = "overdispersion"
    unmet = SINGULAR_FIT | {assumptions.DISPERSION: "The counts varied more than a Poisson model allows ({})."}
    power_facts = ("trials", "base_rate")
    power_assumes = (f"a log rate ratio whose standard deviation between subjects is {SLOPE_SPREAD}",)
    spread_assumed = (
        f"standard deviations of {GROUP_SPREAD} for random intercepts and {SLOPE_SPREAD} for random slopes",
    )

    def fitted(self, seen: Observations, alpha: float) -> MixedFit:
        classical = replace(seen, hypothesis=seen.hypothesis.model_copy(update={"robust": False}))
        plain, random = GeneralisedFit.of(classical, alpha), RandomEffects(seen)
        laplace, freedom = (
            Laplace(random, seen.outcome.to_numpy(float), is_count=True),
            df_of_groups(seen, plain.matrix),
        )
        # The coefficients are searched in steps of their ordinary errors, widened by the overdispersion.
        step = plain.root * math.sqrt(max(1, plain.fit.pearson_chi2 / plain.fit.df_resid))
        start, steps = plain.matrix.values @ plain.beta + _offset(seen), plain.matrix.values @ step
        theta, moved, covariance = laplace.search(start, steps)
        require(np.abs(theta).max() < 15, "the counts are zero in nearly all of the random groups")
        root = step @ np.linalg.cholesky(covariance)
        chi2, df = laplace.pearson(theta, start + steps @ moved)
        df = max(1, df - len(plain.beta))
        # The random effects take up overdispersion where the test rests on how the groups differ.
        is_exposed, checks = math.isinf(freedom), []
        if is_exposed and seen.hypothesis.robust:
            root = root * math.sqrt(max(1, chi2 / df))
        elif is_exposed:
            checks = assumptions.by_p(assumptions.DISPERSION, "dispersion", chi2 / df, special.chdtrc(df, chi2))
        model = OnLogScale(seen, alpha, plain.matrix, plain.beta + step @ moved, root, freedom)
        more = {"random": random.spreads(theta, 1), "extra": {"dispersion": chi2 / df}}
        return MixedFit(model, random, theta, checks, more)

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        """The paired test of each subject's log ratio."""
        variance = SLOPE_SPREAD**2 + (1 + 1 / effect) / (design.trials * design.base_rate)
        return of_t(math.log(effect) * math.sqrt(n / variance), n - 1, design.alpha, design.tails)

    def null_error(self, seen: Observations, matrix: ModelMatrix, row: np.ndarray, rate: float) -> tuple[float, float]:
        random, n = RandomEffects(seen), len(seen.frame)
        spreads = [np.diag([GROUP_SPREAD, *[SLOPE_SPREAD] * (len(g.effects) - 1)])[g.free] for g in random.groupings]
        columns = np.c_[matrix.values / matrix.scales, np.random.default_rng(0).normal(size=n)]
        solved, fixed = (
            random.solve(np.concatenate(spreads), random.products(columns, np.full(n, rate))),
            slice(random.crossed, -1),
        )
        return float(np.linalg.norm(np.linalg.solve(solved.rest[fixed, fixed], row / matrix.scales))), df_of_groups(
            seen, matrix
        )

    def planting(self, seen: Observations, effect: float | None) -> Planting:
        return _PlantedCounts(seen, effect, self.power_scale)

    def python(self, code: PythonCode) -> Lines:
        lines = [self.fit_in_python(code), *code.contrast()]
        if code.seen.hypothesis.robust and not (code.standalone or df_in_code(code.seen)):
            widened = "covariance = fit.cov_params() * max(1, fit.dispersion)  # Widened by any overdispersion."
            return [*lines, widened, *code.wald(covariance="covariance")]
        return [*lines, *code.wald(df=_freedom_in_code(code))]

    def r(self, code: RCode) -> Lines:
        return [
            'control <- lme4::glmerControl("bobyqa", tolPwrss = 1e-12)',
            f"fit <- lme4::glmer({code.formula()}{_r_offset(code)} + {code.random_terms()}, rows, poisson, control)",
            "covariance <- as.matrix(vcov(fit))",
            *code.contrast("lme4::fixef(fit)", "covariance"),
            *code.wald("lme4::fixef(fit)", "covariance", _freedom_in_code(code)),
        ]

    def example(self) -> MethodExample:
        formula = "events ~ group + offset(log(hours)) + (1 | person)"
        return MethodExample(formula, labels="group", table=trials().iloc[::2], tolerance=1e-4)


def _offset(seen: Observations) -> np.ndarray:
    exposure = seen.formula.exposure
    return np.log(seen.frame[exposure].to_numpy(float)) if exposure else np.zeros(len(seen.frame))


def _freedom_in_code(code: PythonCode | RCode) -> str | None:
    if not (freedom := df_in_code(code.seen)) and code.seen.hypothesis.robust:
        code.differs("The study widens this standard error by the overdispersion, and this code does not.")
    return freedom


def _r_offset(code: RCode) -> str:
    return f" + offset(log({code.name(name)}))" if (name := code.seen.formula.exposure) else ""


def _likeliest_theta(counts: np.ndarray, means: np.ndarray) -> float:
    def score(log_theta: float) -> float:
        theta = math.exp(log_theta)
        gain = special.digamma(theta + counts) - special.digamma(theta) - np.log1p(means / theta)
        return float(np.sum(gain + (means - counts) / (theta + means)))

    low, high = np.log(THETA_LIMITS)
    return THETA_LIMITS[1] if score(high) >= 0 else math.exp(optimize.brentq(score, low, high))


class _PlantedCounts(Planting):
    """Counts about their overall rate, which differs between the random groups or else between rows."""

    def drawn(self, random: np.random.Generator, sign: int = 1) -> pd.DataFrame:
        seen, exposure = self.seen, np.exp(_offset(self.seen))
        rates = exposure * seen.outcome.sum() / exposure.sum()
        rates = rates * np.exp(self._systematic(sign * self.size, GROUP_SPREAD, random))
        rates = rates if self.groups else rates * random.exponential(size=self.rows)
        return seen.frame.assign(**{seen.formula.outcome: random.poisson(rates).astype(float)})
