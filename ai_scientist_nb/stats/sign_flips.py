"""Exact paired tests of two methods, under which each unit's predictions could as well have come from the other."""

from collections.abc import Callable
from itertools import product

import numpy as np
from scipy.stats import binom

MOST_ENUMERATED = 11


def exact_p(differences: np.ndarray, units: np.ndarray) -> float:
    """Return the two-sided p of summed whole-numbered differences, if each unit's sum could have either sign.

    With one row to a unit this is McNemar's exact test.
    """
    sums = np.bincount(np.unique(units, return_inverse=True)[1], differences).round().astype(int)
    # The chance of each total of the sums that fall to the first method.
    chances = np.ones(1)
    for size, count in zip(*np.unique(np.abs(sums[sums != 0]), return_counts=True), strict=True):
        grown = np.zeros(len(chances) + size * count)
        for taken, chance in enumerate(binom.pmf(np.arange(count + 1), count, 0.5)):
            grown[taken * size : taken * size + len(chances)] += chance * chances
        chances = grown
    smaller = min(sums[sums > 0].sum(), -sums[sums < 0].sum())
    return float(min(1, 2 * chances[: smaller + 1].sum()))


def enumerated_p(gain: Callable[[np.ndarray], np.ndarray], differs: np.ndarray, units: np.ndarray) -> np.ndarray | None:
    """Return the two-sided p of any scores from every way of swapping the units that differ, or None if too many.

    `gain` gives the differences in the scores once the marked rows are swapped.
    """
    if len(some := np.unique(units[differs])) > MOST_ENUMERATED:
        return None
    ways = (np.isin(units, some[np.array(way, bool)]) for way in product((False, True), repeat=len(some)))
    sizes = np.abs([gain(swapped) for swapped in ways])
    return np.asarray((~(sizes < sizes[0] * (1 - 1e-9))).mean(axis=0))
