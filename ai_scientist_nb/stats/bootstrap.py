"""Percentile intervals from resampling rows, or the groups or blocks that rows depend on each other within."""

from collections.abc import Callable

import numpy as np

RESAMPLES = 2000


def resampled(statistic: Callable[[np.ndarray], np.ndarray], units: np.ndarray, seed: int) -> np.ndarray:
    """Return `statistic` of each resample's row numbers. One seed gives the same resamples, which pairs results."""
    random, order = np.random.default_rng(seed), np.argsort(units, kind="stable")
    _, starts, sizes = np.unique(units[order], return_index=True, return_counts=True)

    def rows() -> np.ndarray:
        drawn = random.integers(len(sizes), size=len(sizes))
        if len(sizes) == len(units):
            return drawn
        lengths = sizes[drawn]
        return order[np.arange(lengths.sum()) + np.repeat(starts[drawn] - (lengths.cumsum() - lengths), lengths)]

    return np.array([statistic(rows()) for _ in range(RESAMPLES)])


def interval(draws: np.ndarray) -> tuple[float, float]:
    """Return the 95% interval, without resamples whose statistic is undefined, as an AUC is with one class."""
    low, high = np.quantile(draws[np.isfinite(draws)], [0.025, 0.975])
    return float(low), float(high)


def time_blocks(times: np.ndarray) -> np.ndarray:
    """Return runs of neighbouring times, as long as the cube root of their number."""
    distinct, code = np.unique(times, return_inverse=True)
    return code // max(1, round(len(distinct) ** (1 / 3)))
