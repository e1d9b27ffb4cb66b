"""The four t tests, and Welch's analysis of variance."""

import math

import numpy as np
import pandas as pd

from ai_scientist_nb.stats import assumptions, intervals
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.evidence import (
    Estimate,
    as_result,
    bayes_factor_t,
    effect_with_intervals,
    f_test,
    pairwise,
    summarise,
)
from ai_scientist_nb.stats.methods.base import (
    Method,
    PairedMethod,
    Scale,
    SeveralGroupMethod,
    TwoGroupMethod,
)
from ai_scientist_nb.stats.methods.examples import BY_PERSON, MethodExample
from ai_scientist_nb.stats.model_frame import Observations, Weights, differences, require
from ai_scientist_nb.stats.noise import varies
from ai_scientist_nb.stats.power import PowerDesign, between_groups, of_t
from ai_scientist_nb.study.results import Finding, Interval, Result

DIFFERENCE = "estimate = first.mean() - second.mean()"


class _TTest(Method):
    scale = "standard deviations"
    bound_in_words = "in standard deviations"
    has_bayes_factor = power_is_of_effect = True


class _OfOneMean(_TTest):
    def bayes_factor_at(self, t: float, n: int) -> float | None:
        return bayes_factor_t(t, n)

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        return of_t(effect * math.sqrt(n), n - 1, design.alpha, design.tails)


class _OfTwoMeans(_TTest, TwoGroupMethod):
    power_scale, power_facts = "d", ("ratio",)

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        return of_t(effect * math.sqrt(n * design.ratio) / (1 + design.ratio), n - 2, design.alpha, design.tails)

    def python(self, code: PythonCode) -> Lines:
        options = f"equal_var={not self.mends_variances}, alternative={code.alternative}"
        return [*code.groups(), f"statistic, p = stats.ttest_ind(first, second, {options})", DIFFERENCE]

    def r(self, code: RCode) -> Lines:
        options = f"var.equal = {code.literal(not self.mends_variances)}, alternative = {code.alternative}"
        return [*code.groups(), *code.htest(f"t.test(first, second, {options})", "mean(first) - mean(second)")]


class OneSampleT(_OfOneMean):
    """The test of a mean against `mu`."""

    name, title, position = "one_sample_t", "a one-sample *t* test", 10
    least_predictors = most_predictors = 0
    power_scale = "d"

    def fit(self, seen: Observations, alpha: float) -> Result:
        mu, values = seen.hypothesis.mu or 0, seen.outcome.astype(float)
        result = _against_zero(values - mu, "cohen_d", seen, alpha)
        assert result.ci
        result.estimate, result.ci = float(values.mean()), (result.ci[0] + mu, result.ci[1] + mu)
        result.groups = summarise({seen.formula.outcome: values})
        return result

    def example(self) -> MethodExample:
        return MethodExample("y ~ 1", BY_PERSON)

    def python(self, code: PythonCode) -> Lines:
        mu = code.literal(code.seen.hypothesis.mu or 0)
        return [
            f"statistic, p = stats.ttest_1samp({code.outcome}, {mu}, alternative={code.alternative})",
            f"estimate = {code.outcome}.mean()",
        ]

    def r(self, code: RCode) -> Lines:
        mu = code.literal(code.seen.hypothesis.mu or 0)
        return code.htest(f"t.test({code.outcome}, mu = {mu}, alternative = {code.alternative})", "test$estimate")


class StudentT(_OfTwoMeans):
    """The test of two means whose groups have one variance."""

    name, title, position = "student_t", "Student’s *t* test", 20
    fallback = "welch_t"

    def fit(self, seen: Observations, alpha: float) -> Result:
        groups = _groups(seen)
        first, second = groups.values()
        df, scale = len(first) + len(second) - 2, np.sqrt(1 / len(first) + 1 / len(second))
        sd = np.sqrt(sum((len(group) - 1) * group.var() for group in (first, second)) / df)
        require(sd > 0, "the values do not vary within either group")
        difference = Estimate(first.mean() - second.mean(), sd * scale, df)

        def interval(level: float) -> Interval:
            low, high = intervals.noncentral_t(difference.value / difference.se, df, level)
            return low * scale, high * scale

        effect = effect_with_intervals("cohen_d", difference.value / sd, interval, alpha)
        result = _of_two(difference.tested(seen.alternative, **effect), groups, seen)
        result.checks = [*(result.checks or []), *assumptions.equal_variances(groups.values())] or None
        return result


class WelchT(_OfTwoMeans):
    """The test of two means whose groups may differ in variance."""

    name, title, position = "welch_t", "Welch’s *t* test", 30
    mends_variances = True
    power_assumes = ("equal variances",)

    def fit(self, seen: Observations, alpha: float) -> Result:
        groups = _groups(seen)
        return _of_two(_unpooled(groups, seen.weights or {}, alpha, seen.alternative), groups, seen)


class PairedT(_OfOneMean, PairedMethod):
    """The test of the mean difference within pairs."""

    name, title, position = "paired_t", "a paired *t* test", 40
    power_scale = "dz"

    def fit(self, seen: Observations, alpha: float) -> Result:
        pairs = seen.pairs()
        require(len(pairs) >= 3, f"only {len(pairs)} observations remain")
        require(varies(changes := differences(pairs), pairs.to_numpy()), "the values do not vary")
        result = _against_zero(changes, "cohen_dz", seen, alpha)
        result.groups, result.cautions = summarise(dict(pairs.items())), seen.left_out(len(pairs))
        return result

    def python(self, code: PythonCode) -> Lines:
        test = f"statistic, p = stats.ttest_rel(first, second, alternative={code.alternative})"
        return [*code.pairs(), test, DIFFERENCE]

    def r(self, code: RCode) -> Lines:
        test = f"t.test(first, second, paired = TRUE, alternative = {code.alternative})"
        return [*code.pairs(), *code.htest(test, "test$estimate")]


class WelchAnova(SeveralGroupMethod):
    """The test of several means whose groups may differ in variance."""

    name, title, position = "welch_anova", "Welch’s analysis of variance", 80
    takes = ("contrast",)
    mends_variances = True
    power_scale, power_facts, power_assumes = "f", ("groups",), ("equal variances",)

    def fit(self, seen: Observations, alpha: float) -> Result:
        groups = _groups(seen)
        if weights := _signed_weights(seen):
            finding = _unpooled(groups, weights, alpha, seen.alternative)
        else:
            finding = _welch_f(groups, alpha)
        return as_result(
            finding,
            seen,
            groups=summarise(groups),
            checks=assumptions.normality_within(groups.values()) or None,
            comparisons=pairwise(seen, lambda first, second: _unpooled(groups, {first: 1, second: -1}, alpha)),
        )

    def effect_scale(self, seen: Observations) -> Scale:
        is_signed = seen.is_one_comparison and (seen.hypothesis.direction or seen.hypothesis.contrast)
        return "standard deviations" if is_signed else "share"

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        return between_groups(design, effect, n)

    def python(self, code: PythonCode) -> Lines:
        groups = f'rows.groupby("{code.name(code.seen.focus)}")["{code.name(code.seen.formula.outcome)}"]'
        if not (weights := _signed_weights(code.seen)):
            return [f'statistic, p = sm.stats.anova_oneway([each for _, each in {groups}], use_var="unequal")']
        by_level = {code.value(code.seen.focus, level): weight for level, weight in weights.items()}
        return [
            f"weights = pd.Series({code.literal(by_level)})",
            f'groups = {groups}.agg(["mean", "var", "size"]).loc[weights.index]',
            'parts = weights**2 * groups["var"] / groups["size"]',
            'df = parts.sum() ** 2 / (parts**2 / (groups["size"] - 1)).sum()  # Welch and Satterthwaite.',
            'estimate = weights @ groups["mean"]',
            "statistic = estimate / np.sqrt(parts.sum())",
            code.p_value("df"),
        ]

    def r(self, code: RCode) -> Lines:
        if not (weights := _signed_weights(code.seen)):
            return code.htest(f"oneway.test({code.formula()}, rows)")
        levels = ", ".join(code.label(code.seen.focus, level) for level in weights)
        return [
            f"groups <- split({code.outcome}, {code.predictor})[c({levels})]",
            f"weights <- {code.literal(list(weights.values()))}",
            "parts <- weights^2 * sapply(groups, var) / lengths(groups)",
            "df <- sum(parts)^2 / sum(parts^2 / (lengths(groups) - 1))  # Welch and Satterthwaite.",
            "estimate <- sum(weights * sapply(groups, mean))",
            "statistic <- estimate / sqrt(sum(parts))",
            code.p_value("df"),
        ]


def mean_of(values: pd.Series | np.ndarray, effect: str, alpha: float, alternative: str = "two-sided") -> Finding:
    """Test a mean against zero, with its size in standard deviations under the name `effect`."""
    n, values = len(values), np.asarray(values)
    require(n >= 3, f"only {n} observations remain")
    require(values.std() > 1e-12 * np.abs(values).max(), "the values do not vary")
    mean, root = Estimate(values.mean(), values.std(ddof=1) / np.sqrt(n), n - 1), np.sqrt(n)

    def interval(level: float) -> Interval:
        low, high = intervals.noncentral_t(mean.value / mean.se, n - 1, level)
        return low / root, high / root

    return mean.tested(alternative, **effect_with_intervals(effect, mean.value / mean.se / root, interval, alpha))


def _against_zero(values: pd.Series, effect: str, seen: Observations, alpha: float) -> Result:
    finding = mean_of(values, effect, alpha, seen.alternative)
    bf10 = bayes_factor_t(finding.statistic or 0, len(values))
    return as_result(finding, seen, n=len(values), bf10=bf10, checks=assumptions.normality(values) or None)


def _signed_weights(seen: Observations) -> Weights | None:
    """Two groups with no direction get Welch's F, as more would."""
    return seen.weights if len(seen.levels(seen.focus)) > 2 or seen.hypothesis.direction else None


def _groups(seen: Observations) -> dict[str, pd.Series]:
    groups = seen.groups()
    for level, values in groups.items():
        require(len(values) >= 2, f'the group "{level}" has only one observation')
    return groups


def _of_two(finding: Finding, groups: dict[str, pd.Series], seen: Observations) -> Result:
    first, second = map(len, groups.values())
    return as_result(
        finding,
        seen,
        bf10=bayes_factor_t(finding.statistic or 0, first, second),
        groups=summarise(groups),
        checks=assumptions.normality_within(groups.values()) or None,
    )


def _unpooled(groups: dict[str, pd.Series], weights: Weights, alpha: float, alternative: str = "two-sided") -> Finding:
    """A contrast of means, with Welch's degrees of freedom and Bonett's interval for its standardised size."""
    used = [(w, len(g := groups[level]), g.mean(), g.var()) for level, w in weights.items()]
    weight, sizes, means, variances = np.array(used).T
    parts = weight**2 * variances / sizes
    require(parts.sum() > 0, "the values do not vary within either group")
    contrast = Estimate(weight @ means, np.sqrt(parts.sum()), parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum())
    d, shares = contrast.value / np.sqrt(variances.mean()), variances / variances.mean()
    se = np.sqrt(((d**2 * shares**2 / (2 * len(used) ** 2) + weight**2 * shares) / (sizes - 1)).sum())
    return contrast.tested(alternative, **Estimate(d, se).as_effect("cohen_d_av", float, alpha))


def _welch_f(groups: dict[str, pd.Series], alpha: float) -> Finding:
    for level, values in groups.items():
        require(values.var() > 0, f'the values do not vary within the group "{level}"')
    origin, k = next(iter(groups.values())).mean(), len(groups)
    sizes, means, variances = np.array([(len(g), (g - origin).mean(), g.var()) for g in groups.values()]).T
    weights = sizes / variances
    between = weights @ (means - np.average(means, weights=weights)) ** 2 / (k - 1)
    unevenness = ((1 - weights / weights.sum()) ** 2 / (sizes - 1)).sum() / (k**2 - 1)
    f = between / (1 + 2 * (k - 2) * unevenness)
    return f_test(f, (k - 1, 1 / (3 * unevenness)), "weighted_eta_squared", alpha, error_df=sizes.sum() - k)
