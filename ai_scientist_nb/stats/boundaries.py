"""The significance level of each look at a growing sample, by Lan and DeMets's alpha spending."""

import math
import sys
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import optimize, special

from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.study.sequential import AlphaSpending, Sequential

GRID_POINTS = 601
FEWEST = 4
# In standard deviations: where the density is nothing, and where a boundary cannot be crossed.
FAR, NEVER = 8.0, 40.0


def _spent(spending: AlphaSpending, alpha: float, fraction: float) -> float:
    """Return how much of a one-tailed alpha has been used by this fraction of the largest sample."""
    if spending == "pocock":
        return alpha * math.log1p((math.e - 1) * fraction)
    return float(2 * special.ndtr(special.ndtri(alpha / 2) / math.sqrt(fraction)))


def threshold(
    rule: Sequential,
    sizes: Sequence[int],
    alpha: float,
    tails: int = 2,
    family: int = 1,
    normal: bool = True,
    final: bool = False,
) -> float:
    """Return the level for an adjusted p at the last of `sizes`, which are those at which the test has been run.

    A correction tests each p against a share of the level. The level is low enough for every share that a family of
    this size can give to stay within that share's own boundary. Where the statistic is not `normal`, as with several
    degrees of freedom, the overlap between looks is not counted on, and a look gets only the alpha that it spends.
    A `final` look spends all that is left, even if the sample fell short.
    """
    spending, fractions = rule.spending, [*map(rule.fraction, sizes[:-1]), 1 if final else rule.fraction(sizes[-1])]
    assert spending

    def level(share: int) -> float:
        steps = np.diff([0, *(_spent(spending, alpha / share, fraction) for fraction in fractions)]).tolist()
        return share * (_level(tuple(sizes), tuple(steps)) if normal else steps[-1])

    return min(level(tails * count) for count in range(1, family + 1))


@lru_cache(maxsize=64)
def p_at_bayes_factor(bound: float, test: str | None, n: int) -> float:
    """Return the two-tailed p at which a t test, with equal groups, or a correlation reaches a Bayes factor."""
    method, n = method_of(test), max(n, FEWEST)

    def beyond(t: float) -> float:
        return math.log((method.bayes_factor_at(t, n) or sys.float_info.max) / bound)

    t = optimize.brentq(beyond, 0, NEVER, xtol=1e-4) if beyond(NEVER) > 0 else NEVER
    return float(2 * special.stdtr(method.t_df(n), -t))


@lru_cache(maxsize=1024)
def _level(sizes: tuple[int, ...], chances: tuple[float, ...]) -> float:
    """One-tailed. The running sum of the scores is followed over a grid, less the paths that have crossed."""
    points, mass, bound = np.zeros(1), np.ones(1), NEVER
    for before, size, chance in zip((0, *sizes), sizes, chances, strict=False):
        step, spread = math.sqrt(size - before), math.sqrt(size)
        bound = _bound(points / step, mass, spread / step, chance)
        edges = np.linspace(-FAR, min(bound, FAR), GRID_POINTS) * spread
        mass = np.diff(special.ndtr((edges[:, None] - points) / step) @ mass)
        points = (edges[1:] + edges[:-1]) / 2
    return float(special.ndtr(-bound))


def _bound(points: np.ndarray, mass: np.ndarray, scale: float, chance: float) -> float:
    """The z that the paths which are left have this chance of crossing. Distances are in units of the step."""
    if chance <= 0:
        return NEVER
    return optimize.brentq(lambda z: special.ndtr(points - z * scale) @ mass - chance, -FAR, NEVER)
