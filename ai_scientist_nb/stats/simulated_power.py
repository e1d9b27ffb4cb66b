"""Parts for a method's `simulate`, which draws many samples at once: one in each row of an array."""

import math

import numpy as np
from scipy import special, stats

from ai_scientist_nb.stats.power import PowerDesign

SAMPLES = 4000
Generator = np.random.Generator


def p_values(design: PowerDesign, statistic: np.ndarray, df: float = np.inf) -> np.ndarray:
    """Return the p-value of each t or z, whose predicted direction is upwards."""
    return special.stdtr(df, -np.abs(statistic)) * 2 if design.tails == 2 else special.stdtr(df, -statistic)


def p_of_r(design: PowerDesign, r: np.ndarray, df: int) -> np.ndarray:
    """Return the p-value of each correlation."""
    return p_values(design, r * np.sqrt(df / (1 - r**2)), df)


def row_ranks(values: np.ndarray) -> np.ndarray:
    """Return the ranks along the last axis, for values with no ties."""
    ranks = np.empty_like(values)
    np.put_along_axis(ranks, values.argsort(axis=-1), np.arange(1.0, values.shape[-1] + 1), axis=-1)
    return ranks


def normal_samples(random: Generator, n: int, *each: int) -> np.ndarray:
    """Draw standard normal values, subject by subject, so that a larger sample extends a smaller one."""
    return np.ascontiguousarray(random.standard_normal((n, SAMPLES, *each)).swapaxes(0, 1))


def group_sizes(design: PowerDesign, n: int) -> tuple[int, int]:
    """Split `n` into two groups, in the design's ratio."""
    second = max(1, round(n / (1 + design.ratio)))
    return n - second, second


def correlated(with_values: np.ndarray, r: float, noise: np.ndarray) -> np.ndarray:
    """Return values that have the correlation |r| with the given ones."""
    return abs(r) * with_values + np.sqrt(1 - r**2) * noise


def event_totals(design: PowerDesign, ratio: float, n: int, random: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Draw each group's events in each sample, with the groups' sizes. The second group has the base rate."""
    sizes, shifts = np.array(group_sizes(design, n)), np.array([math.log(ratio), 0])
    quantiles = random.random((SAMPLES, 2))
    if design.metric == "rate_ratio":
        return stats.poisson.ppf(quantiles, np.minimum(sizes * design.base_rate * np.exp(shifts), 1e9)), sizes
    return stats.binom.ppf(quantiles, sizes, special.expit(special.logit(design.base_rate) + shifts)), sizes
