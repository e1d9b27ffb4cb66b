"""The two groups that differ most, by which a test of several is told in the outcome's own units."""

from itertools import permutations

import numpy as np

from ai_scientist_nb.stats.evidence import Estimate
from ai_scientist_nb.stats.intervals import LEVEL
from ai_scientist_nb.stats.methods.registry import effect_size
from ai_scientist_nb.study.results import Effect, Pair, Result


def widest_pair(result: Result) -> Pair | None:
    """Return the largest of an omnibus test's comparisons, with the higher group first."""
    pairs = _pairs(result) if result.symbol in ("F", "chi2") and not result.se else []
    return max(pairs, key=lambda pair: pair.estimate, default=None)


def same_pair(result: Result, planned: Pair) -> Pair | None:
    """Return another analysis's comparison of the same two groups, if both are ratios or neither is."""
    alike = (pair for pair in _pairs(result) if bool(pair.ratio) == bool(planned.ratio))
    return next((pair for pair in alike if pair.levels == planned.levels), None)


def _pairs(result: Result) -> list[Pair]:
    """Each comparison both ways round. One is picked for its size, so the intervals hold for all at once."""
    lines, found = {line.name: line for line in result.comparisons or []}, []
    levels = [str(each.name) for each in result.slopes or result.groups or result.means or []]
    for first, second in permutations(levels, 2):
        line = lines.get(f"{first} − {second}")
        if not (line and line.se and line.estimate is not None and line.symbol in ("t", "z")):
            continue
        for order, value in (([first, second], line.estimate), ([second, first], -line.estimate)):
            ci = Estimate(value, line.se, line.df[0] if line.df else np.inf).interval(1 - (1 - LEVEL) / len(lines))
            ratio = None
            if line.effect and effect_size(line.effect.name).is_ratio and np.abs(ci).max() < 500:
                ratio = Effect(name=line.effect.name, value=np.exp(value), ci=(np.exp(ci[0]), np.exp(ci[1])))
            found.append(Pair(levels=order, estimate=value, ci=ci, ratio=ratio))
    return found
