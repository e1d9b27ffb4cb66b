"""Exact tests of an outcome with two values: of one proportion, and of a change within pairs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from ai_scientist_nb.stats.evidence import Estimate, as_result, effect_with_intervals, require
from ai_scientist_nb.stats.intervals import LEVEL
from ai_scientist_nb.stats.means import left_out
from ai_scientist_nb.stats.observations import Observations
from ai_scientist_nb.study.results import Finding, Group, Interval, Result


def binomial(seen: Observations, alpha: float) -> Result:
    """Without `mu` the proportion is only estimated."""
    events, n, mu = int(seen.outcome.sum()), len(seen.frame), seen.hypothesis.mu
    finding = Finding(estimate=events / n, ci=_clopper_pearson(events, n, LEVEL))
    if mu is not None:
        finding.p = stats.binomtest(events, n, mu, seen.alternative).pvalue
        size = _converted("cohen_h", events, n, lambda share: _angle(share) - _angle(mu), alpha)
        finding = finding.model_copy(update=size)
    return as_result(finding, seen, groups=[Group(name=seen.formula.outcome, n=n, proportion=events / n)])


def mcnemar(seen: Observations, alpha: float) -> Result:
    """The binomial test of the pairs that differ, with Bonett and Price's interval for the change in proportion."""
    pairs = seen.pairs()
    n, change = len(pairs), pairs.iloc[:, 0] - pairs.iloc[:, 1]
    require(n >= 2, f"only {n} subjects were measured in both conditions")
    first, second = int((change > 0).sum()), int((change < 0).sum())
    up, down = (first + 1) / (n + 2), (second + 1) / (n + 2)
    low, high = Estimate(up - down, np.sqrt((up + down - (up - down) ** 2) / (n + 2))).interval(LEVEL)
    size: dict[str, Any] = {}
    if first and second:  # Otherwise the odds ratio is zero or infinite.
        size = _converted("odds_ratio", first, first + second, lambda share: share / (1 - share), alpha)
    p = stats.binomtest(first, first + second, 0.5, seen.alternative).pvalue if first + second else 1
    return as_result(
        Finding(p=p, estimate=(first - second) / n, ci=(max(low, -1), min(high, 1)), **size),
        seen,
        n=n,
        groups=[Group(name=str(name), n=n, proportion=values.mean()) for name, values in pairs.items()],
        extra={"first_only": first, "second_only": second},
        cautions=left_out(seen, n),
    )


def _angle(share: float) -> float:
    return 2 * np.arcsin(np.sqrt(share))


def _clopper_pearson(events: int, n: int, level: float) -> Interval:
    low, high = stats.binomtest(events, n).proportion_ci(level)
    return low, high


def _converted(name: str, events: int, n: int, convert: Callable[[float], float], alpha: float) -> dict[str, Any]:
    def interval(level: float) -> Interval:
        low, high = _clopper_pearson(events, n, level)
        return convert(low), convert(high)

    return effect_with_intervals(name, convert(events / n), interval, alpha)
