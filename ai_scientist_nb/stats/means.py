"""The four t tests, and Welch's analysis of variance."""

import numpy as np
import pandas as pd

from ai_scientist_nb.stats import assumptions, intervals
from ai_scientist_nb.stats.evidence import (
    Estimate,
    as_result,
    bayes_factor_t,
    effect_with_intervals,
    f_test,
    pairwise,
    require,
    summarise,
)
from ai_scientist_nb.stats.noise import varies
from ai_scientist_nb.stats.observations import Observations, Weights, differences
from ai_scientist_nb.study.results import Finding, Interval, Result


def one_sample_t(seen: Observations, alpha: float) -> Result:
    mu, values = seen.hypothesis.mu or 0, seen.outcome.astype(float)
    result = _against_zero(values - mu, "cohen_d", seen, alpha)
    assert result.ci
    result.estimate, result.ci = float(values.mean()), (result.ci[0] + mu, result.ci[1] + mu)
    result.groups = summarise({seen.formula.outcome: values})
    return result


def paired_t(seen: Observations, alpha: float) -> Result:
    pairs = seen.pairs()
    require(len(pairs) >= 3, f"only {len(pairs)} observations remain")
    require(varies(changes := differences(pairs), pairs.to_numpy()), "the values do not vary")
    result = _against_zero(changes, "cohen_dz", seen, alpha)
    result.groups, result.cautions = summarise(dict(pairs.items())), left_out(seen, len(pairs))
    return result


def left_out(seen: Observations, complete: int) -> list[str] | None:
    incomplete = seen.frame[seen.subject].nunique() - complete if seen.subject else 0
    return [f"Subjects who were not measured in every condition were left out ({incomplete})."] if incomplete else None


def mean_of(values: pd.Series | np.ndarray, effect: str, alpha: float, alternative: str = "two-sided") -> Finding:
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


def student_t(seen: Observations, alpha: float) -> Result:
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


def welch_t(seen: Observations, alpha: float) -> Result:
    groups = _groups(seen)
    return _of_two(_unpooled(groups, seen.weights or {}, alpha, seen.alternative), groups, seen)


def welch_anova(seen: Observations, alpha: float) -> Result:
    groups = _groups(seen)
    if seen.weights and (len(groups) > 2 or seen.hypothesis.direction):
        finding = _unpooled(groups, seen.weights, alpha, seen.alternative)
    else:
        finding = _welch_f(groups, alpha)
    return as_result(
        finding,
        seen,
        groups=summarise(groups),
        checks=assumptions.normality_within(groups.values()) or None,
        comparisons=pairwise(seen, lambda first, second: _unpooled(groups, {first: 1, second: -1}, alpha)),
    )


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
