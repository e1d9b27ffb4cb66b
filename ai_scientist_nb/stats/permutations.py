"""Spearman's correlation in a small sample, tested against the orders that the ranks could have had."""

import math
from functools import lru_cache
from itertools import permutations

import numpy as np

MOST_FOR_EXACT, MOST_FOR_RANDOM = 9, 30
RANDOM_ORDERS = 199_999


def orders_tried(n: int) -> int:
    return math.factorial(n) if n <= MOST_FOR_EXACT else RANDOM_ORDERS


def rank_correlation_p(x: np.ndarray, y: np.ndarray, alternative: str) -> float:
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
