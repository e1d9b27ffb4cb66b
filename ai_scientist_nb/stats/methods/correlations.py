"""Correlations, and the power analyses of those that only `scientist power` knows."""

import math
from dataclasses import replace
from functools import lru_cache
from itertools import permutations

import numpy as np
from scipy import special, stats

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.stats import assumptions, intervals
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.effect_sizes import EffectSize
from ai_scientist_nb.stats.evidence import (
    as_result,
    bayes_factor_r,
    sized,
)
from ai_scientist_nb.stats.methods.base import (
    Factors,
    Method,
)
from ai_scientist_nb.stats.methods.examples import BY_PERSON, MethodExample
from ai_scientist_nb.stats.methods.linear import LinearRegression
from ai_scientist_nb.stats.model_frame import Observations, require
from ai_scientist_nb.stats.noise import with_true_ties
from ai_scientist_nb.stats.power import PowerAnalysis, PowerDesign, of_t, of_z
from ai_scientist_nb.stats.simulated_power import (
    Generator,
    correlated,
    normal_samples,
    p_of_r,
    row_ranks,
)
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Finding, Interval, Result

# Spearman's correlation is tested against every order of the ranks in so few rows, or else against random orders.
MOST_FOR_EXACT, MOST_FOR_RANDOM = 9, 30
RANDOM_ORDERS = 199_999
# In either language: whether a permuted statistic is as extreme as the observed one.
BEYOND = {"two-sided": "abs({}) >= abs({})", "greater": "{} >= {}", "less": "{} <= {}"}


class _Correlation(Method):
    on_slopes = is_correlation = averages_predictors = True
    test_subject, test_verb = "{method} between {outcome} and {term}", "was"
    power_scale, power_is_of_effect = "r", True


class _ProductMoment(_Correlation):
    curve = "line"

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        n -= design.covariates
        if design.against:
            return of_z(
                (math.atanh(effect) - math.atanh(design.against)) * math.sqrt(n - 3), design.alpha, design.tails
            )
        # Cohen's approximation: the exact critical r, and Fisher's z with its bias.
        t, z = special.stdtrit(n - 2, 1 - design.alpha / design.tails), abs(math.atanh(effect) + effect / (2 * (n - 1)))
        beyond = special.ndtr((np.array([z, -z]) - math.asinh(t / math.sqrt(n - 2))) * math.sqrt(n - 3))
        return float(beyond[: design.tails].sum())


class Pearson(_ProductMoment):
    """The linear correlation of two numbers."""

    name, title, position = "pearson", "Pearson’s correlation", 140
    most_predictors = 1
    has_bayes_factor = True
    power_facts = ("against",)

    def fit(self, seen: Observations, alpha: float) -> Result:
        x, y = seen.predictor.to_numpy(float), seen.outcome.to_numpy(float)
        result = _correlation(x, y, "r", seen, alpha)
        r = float(result.statistic or 0)
        result.bf10 = bayes_factor_r(r, len(x))
        result.checks = [*assumptions.normality(x), *assumptions.normality(y)]
        result.checks = sorted(result.checks, key=lambda check: check.p or 0)[:1] or None
        return result

    def bayes_factor_at(self, t: float, n: int) -> float | None:
        return bayes_factor_r(t / math.hypot(t, math.sqrt(n - 2)), n)

    def example(self) -> MethodExample:
        return MethodExample("y ~ x")

    def python(self, code: PythonCode) -> Lines:
        test = f"stats.pearsonr({code.predictor}, {code.outcome}, alternative={code.alternative})"
        return [f"statistic, p = {test}", "estimate = statistic"]

    def r(self, code: RCode) -> Lines:
        return _cor_test(f"{code.predictor}, {code.outcome}, alternative = {code.alternative}")


class Spearman(_Correlation):
    """The correlation of ranks, which in a small sample is tested by permutation."""

    name, title, position = "spearman", "Spearman’s rank correlation", 150
    most_predictors = 1
    centre = "median"
    effect_sizes = (
        EffectSize("rho", "*r*~s~", "the correlation itself, with Bonett and Wright’s interval", "correlation"),
    )
    power_assumes = ("normal scores",)

    def fit(self, seen: Observations, alpha: float) -> Result:
        x, y = (stats.rankdata(with_true_ties(values.to_numpy(float))) for values in (seen.predictor, seen.outcome))
        result = _correlation(x, y, "rho", seen, alpha)
        if len(x) <= MOST_FOR_RANDOM:
            result.p = _rank_correlation_p(x, y, seen.alternative)
            result.extra = {"permutations": math.factorial(len(x)) if len(x) <= MOST_FOR_EXACT else RANDOM_ORDERS}
        return result

    def simulate(self, design: PowerDesign, effect: float, n: int, random: Generator) -> np.ndarray:
        x, noise = np.moveaxis(normal_samples(random, n, 2), 2, 0)
        squares = ((row_ranks(x) - row_ranks(correlated(x, effect, noise))) ** 2).sum(axis=1)
        return p_of_r(design, 1 - 6 * squares / (n * (n**2 - 1)), n - 2)

    def details(self, hypothesis: Hypothesis, result: Result) -> list[str]:
        if not (orders := int((result.extra or {}).get("permutations", 0))):
            return []
        which = f"{orders:,} random" if orders == RANDOM_ORDERS else f"all {orders:,} possible"
        return [f"The *p*-value came from {which} orders of the ranks."]

    def kind_of_p(self, result: Result) -> str:
        return "permutation" if "permutations" in (result.extra or {}) else ""

    def example(self) -> MethodExample:
        return MethodExample("rating ~ age", BY_PERSON)

    def python(self, code: PythonCode) -> Lines:
        seen, n = code.seen, len(code.seen.frame)
        lines = [f"x, y = {code.tied(code.predictor, seen.predictor)}, {code.tied(code.outcome, seen.outcome)}"]
        lines += [f"statistic, p = stats.spearmanr(x, y, alternative={code.alternative})", "estimate = statistic"]
        if n > MOST_FOR_RANDOM:
            return lines
        lines += [
            "# So few rows are tested by permuting their ranks, which are made whole numbers around zero.",
            "x, y = (2 * stats.rankdata(each) - len(rows) - 1 for each in (x, y))",
        ]
        beyond = BEYOND[seen.alternative].format("null", "x @ y")
        if n <= MOST_FOR_EXACT:
            return [*lines, "null = np.array(list(itertools.permutations(x))) @ y", f"p = np.mean({beyond})"]
        return [
            *lines,
            "shuffled, still = sorted([sorted(x), sorted(y)])",
            f"null = np.random.default_rng(0).permuted(np.tile(shuffled, ({RANDOM_ORDERS}, 1)), axis=1) @ still",
            f"p = (np.sum({beyond}) + 1) / (len(null) + 1)",
        ]

    def r(self, code: RCode) -> Lines:
        seen, n = code.seen, len(code.seen.frame)
        lines = [f"x <- {code.tied(code.predictor, seen.predictor)}", f"y <- {code.tied(code.outcome, seen.outcome)}"]
        lines += _cor_test(f'x, y, method = "spearman", exact = FALSE, alternative = {code.alternative}')
        if n > MOST_FOR_RANDOM:
            return lines
        lines += [
            "# So few rows are tested by permuting their ranks, which are made whole numbers around zero.",
            *(f"{each} <- 2 * rank({each}) - nrow(rows) - 1" for each in "xy"),
        ]
        if n <= MOST_FOR_EXACT:
            orders = "if (length(x) == 1) matrix(x) else do.call(rbind, lapply(seq_along(x), first, x))"
            lines += ["first <- function(i, x) cbind(x[i], orders(x[-i]))", f"orders <- function(x) {orders}"]
            lines += ["null <- orders(x) %*% y"]
        else:
            code.differs("The p is estimated from random orders of the ranks, and R draws other ones.")
            lines += ["set.seed(1)", f"null <- c(sum(x * y), replicate({RANDOM_ORDERS}, sum(sample(x) * y)))"]
        return [*lines, f"p <- mean({BEYOND[seen.alternative].format('null', 'sum(x * y)')})"]


class PartialCorrelation(_ProductMoment):
    """The correlation of two numbers, with other predictors taken out of both."""

    name, title, position = "partial_correlation", "partial correlation", 160
    least_predictors, allows_interactions = 2, False
    tests_first_predictor = True
    power_facts = ("covariates",)

    def fit(self, seen: Observations, alpha: float) -> Result:
        result = LinearRegression().fit(seen, alpha)
        assert result.effect
        r = result.effect.value
        fields = {"symbol": "partial_r", "statistic": r, "estimate": r, "ci": result.effect.ci}
        return result.model_copy(update=fields | dict.fromkeys(("se", "terms", "extra")))

    def power_design(self, design: PowerDesign, factors: Factors) -> PowerDesign:
        return replace(design, covariates=factors.df(*factors.formula.terms) - 1)

    def example(self) -> MethodExample:
        return MethodExample("y ~ x + age")

    def python(self, code: PythonCode) -> Lines:
        as_r = "estimate = statistic = statistic / np.sqrt(statistic**2 + fit.df_resid)  # From t to the partial r."
        return [*LinearRegression().python(code), as_r]

    def r(self, code: RCode) -> Lines:
        as_r = "statistic <- statistic / sqrt(statistic^2 + df.residual(fit))  # From t to the partial r."
        return [*LinearRegression().r(code), as_r, "estimate <- statistic"]


class _PointBiserial(PowerAnalysis):
    name, power_scale = "point_biserial", "r"

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        return of_t(effect * math.sqrt(n / (1 - effect**2)), n - 2, design.alpha, design.tails)


class _TwoCorrelations(PowerAnalysis):
    name, power_scale, power_facts = "two_correlations", "r", ("against", "ratio")

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        second = n / (1 + design.ratio)
        se = math.sqrt(1 / (n - second - 3) + 1 / (second - 3))
        return of_z((math.atanh(effect) - math.atanh(design.against)) / se, design.alpha, design.tails)


class _DependentCorrelations(PowerAnalysis):
    name, power_scale, power_facts = "dependent_correlations", "r", ("against", "correlation")

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        """Steiger's test of two correlations with one variable in common. Under the null, both are `against`."""

        def sd(a: float, b: float, c: float = design.correlation) -> float:
            if 1 + 2 * a * b * c - a**2 - b**2 - c**2 <= 0:
                raise BadInput("No three variables can have these correlations.")
            shared = c * (1 - a**2 - b**2) - a * b * (1 - a**2 - b**2 - c**2) / 2
            return math.sqrt((2 - 2 * shared / ((1 - a**2) * (1 - b**2))) / (n - 3))

        actual, null = sd(effect, design.against), sd(design.against, design.against)
        return of_z(
            (math.atanh(effect) - math.atanh(design.against)) / actual, design.alpha, design.tails, null / actual
        )

    def power_assumptions(self, design: PowerDesign) -> list[str]:
        """Its `correlation` is part of the question, and not one between repeated measures."""
        return []


POWER_ONLY = (_PointBiserial(), _TwoCorrelations(), _DependentCorrelations())


def _correlation(x: np.ndarray, y: np.ndarray, name: str, seen: Observations, alpha: float) -> Result:
    n = len(x)
    require(n >= 4, f"only {n} observations remain")
    r, p = stats.pearsonr(x, y, alternative=seen.alternative)
    se = np.sqrt((1 + (name == "rho") * r**2 / 2) / (n - 3))  # For ranks, Bonett and Wright's standard error.

    def interval(level: float) -> Interval:
        # Ranks in perfect order have no spread to go by, so the interval is that of one swap from it, and reaches it.
        nearest = 1 - 12 / (n**3 - n) if name == "rho" and abs(r) > 1 - 1e-12 else 1
        low, high = intervals.fisher(np.clip(r, -nearest, nearest), se, level)
        return (low, high) if nearest == 1 else (low, r) if r > 0 else (r, high)

    size = sized(name, r, interval, alpha)
    return as_result(Finding(symbol=name, statistic=r, df=[n - 2], p=p, **size), seen)


def _cor_test(arguments: str) -> Lines:
    return [
        f"test <- cor.test({arguments})",
        "statistic <- test$estimate",
        "estimate <- statistic",
        "p <- test$p.value",
    ]


def _rank_correlation_p(x: np.ndarray, y: np.ndarray, alternative: str) -> float:
    """`x` and `y` are ranks. The answer depends on neither the order of the rows nor that of the two columns."""
    x, y = 2 * x - len(x) - 1, 2 * y - len(y) - 1  # Whole numbers around zero, so that equal sums compare as equal.
    null, observed = _null(*sorted([tuple(np.sort(x)), tuple(np.sort(y))])), x @ y
    beyond = {"two-sided": np.abs(null) >= abs(observed), "greater": null >= observed, "less": null <= observed}
    drawn = len(x) > MOST_FOR_EXACT
    return (int(beyond[alternative].sum()) + drawn) / (len(null) + drawn)


@lru_cache(maxsize=8)
def _null(x: tuple[float, ...], y: tuple[float, ...]) -> np.ndarray:
    if len(x) <= MOST_FOR_EXACT:
        return np.array(list(permutations(x))) @ y
    return np.random.default_rng(0).permuted(np.tile(x, (RANDOM_ORDERS, 1)), axis=1) @ y
