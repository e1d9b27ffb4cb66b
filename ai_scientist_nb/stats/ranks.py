"""Tests on ranks."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ai_scientist_nb.stats import assumptions, intervals
from ai_scientist_nb.stats.evidence import as_result, chi2_size, pairwise, require, sized, summarise
from ai_scientist_nb.stats.means import left_out
from ai_scientist_nb.stats.observations import Observations, differences
from ai_scientist_nb.study.results import Finding, Interval, Result

MOST_FOR_EXACT = 50


def mann_whitney(seen: Observations, alpha: float) -> Result:
    groups = _groups(seen)
    first, second = groups.values()
    checks = assumptions.equal_variances(groups.values()) or None
    finding = _rank_sum(first, second, alpha, seen.alternative)
    return as_result(finding, seen, groups=summarise(seen.groups(), medians=True), checks=checks)


def wilcoxon(seen: Observations, alpha: float) -> Result:
    columns = seen.pairs() if seen.contrast else seen.frame[[seen.formula.outcome]].astype(float)
    require(len(columns), "no subject was measured in both conditions")
    changes = differences(
        columns if seen.contrast else pd.concat([columns, 0 * columns + (seen.hypothesis.mu or 0)], axis=1)
    )
    return as_result(
        _signed_rank(changes, alpha, seen.alternative),
        seen,
        n=len(columns),
        groups=summarise(dict(columns.items()), medians=True),
        extra={"nonzero_differences": np.count_nonzero(changes)} if not changes.all() else None,
        cautions=left_out(seen, len(columns)),
    )


def kruskal(seen: Observations, alpha: float) -> Result:
    groups = _groups(seen)
    h, p = stats.kruskal(*groups.values())
    size = chi2_size("epsilon_squared", h, len(groups) - 1, len(seen.frame) - 1, alpha)
    finding = Finding(symbol="H", statistic=h, df=[len(groups) - 1], p=p, **size)
    if seen.hypothesis.direction:  # Two groups, so there is a sign for the verdict.
        first, second = groups.values()
        finding = _with_size_of(_rank_sum(first, second, alpha), finding)
    return as_result(
        finding,
        seen,
        groups=summarise(seen.groups(), medians=True),
        checks=assumptions.equal_variances(groups.values()) or None,
        comparisons=pairwise(seen, lambda first, second: _rank_sum(groups[first], groups[second], alpha)),
    )


def friedman(seen: Observations, alpha: float) -> Result:
    wide = pd.DataFrame(seen.wide([seen.focus]), columns=seen.coded(seen.focus)[1]).dropna()
    n, k = wide.shape
    require(k >= 3, 'there are only two conditions, for which the test is "wilcoxon"')
    require(n >= 3, f"only {n} subjects were measured in every condition")
    chi2, p = stats.friedmanchisquare(*with_true_ties(wide.to_numpy()).T)
    require(np.isfinite(chi2), "no subject's values differ between the conditions")
    size = chi2_size("kendall_w", chi2, k - 1, n * (k - 1), alpha)
    return as_result(
        Finding(symbol="chi2", statistic=chi2, df=[k - 1], p=p, **size),
        seen,
        n=n,
        groups=summarise(dict(wide.items()), medians=True),
        cautions=left_out(seen, n),
        comparisons=pairwise(seen, lambda first, second: _signed_rank(differences(wide[[first, second]]), alpha)),
    )


def _with_size_of(other: Finding, finding: Finding) -> Finding:
    return finding.model_copy(update={f: getattr(other, f) for f in ("estimate", "ci", "effect", "equivalence_ci")})


def with_true_ties(values: np.ndarray) -> np.ndarray:
    """Equal means or differences can come out a rounding error apart, which must not decide their ranks."""
    sizes, places = np.unique(np.abs(values), return_inverse=True)
    is_new = np.diff(sizes, prepend=0) > 1e-11 * np.minimum(sizes + np.median(sizes), np.ptp(sizes) or 1)
    return np.sign(values) * np.maximum.accumulate(sizes * is_new)[places].reshape(values.shape)


def _groups(seen: Observations) -> dict[str, pd.Series]:
    codes, levels = seen.coded(seen.focus)
    values = pd.Series(with_true_ties(seen.outcome.to_numpy(float)))
    return {level: values[codes == levels.index(level)] for level in seen.levels(seen.focus)}


def _rank_sum(first: pd.Series, second: pd.Series, alpha: float, alternative: str = "two-sided") -> Finding:
    x, y = np.sort(first), np.sort(second)
    require(min(len(x), len(y)) >= 2, "a group has only one observation")
    distinct = len(np.union1d(x, y))
    require(distinct > 1, "the values do not vary")
    exact = distinct == len(x) + len(y) and max(len(x), len(y)) < MOST_FOR_EXACT
    u, p = stats.mannwhitneyu(x, y, alternative=alternative, method="exact" if exact else "asymptotic")
    variance = _dominance(x, y).var(ddof=1) / len(x) + _dominance(y, x).var(ddof=1) / len(y)
    size = _biserial(2 * u / (len(x) * len(y)) - 1, variance, min(len(x), len(y)), alpha)
    return Finding(symbol="U", statistic=u, p=p, **size)


def _signed_rank(changes: pd.Series, alpha: float, alternative: str = "two-sided") -> Finding:
    values = np.sort(with_true_ties(changes.to_numpy()))
    values = values[values != 0]
    require(len(values) >= 3, f"only {len(values)} of the differences are not zero")
    ranks = stats.rankdata(np.abs(values))
    positive, negative = ranks[values > 0].sum(), ranks[values < 0].sum()
    p = stats.wilcoxon(values, alternative=alternative).pvalue
    variance = 4 * _dominance(values, -values[::-1]).var(ddof=1) / len(values)
    size = _biserial((positive - negative) / ranks.sum(), variance, len(values), alpha)
    return Finding(symbol="T", statistic=min(positive, negative), p=p, **size)


def _dominance(values: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """For each value, the share of `ordered` below it minus the share above it."""
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / len(ordered) - 1


def _biserial(r: float, variance: float, n: int, alpha: float) -> dict[str, Any]:
    def interval(level: float) -> Interval:
        if abs(r) < 1 and variance > 0:
            return intervals.fisher(r, np.sqrt(variance) / (1 - r**2), level)
        # With no overlap there is no variance to go by, but n independent comparisons have all gone one way.
        limit = 2 * ((1 - level) / 2) ** (1 / n) - 1
        return (min(limit, r), 1.0) if r > 0 else (-1.0, max(-limit, r))

    return sized("rank_biserial", r, interval, alpha)
