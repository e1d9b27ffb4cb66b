"""Intervals for standardised effects, mostly from the noncentral distributions of their test statistics."""

from collections.abc import Callable

import numpy as np
from scipy import optimize, special

from ai_scientist_nb.study.results import Interval

LEVEL = 0.95
# Beyond this the noncentral distributions are slow to sum, and as good as normal.
HUGE = 1e7


def around(value: float, se: float, df: float, level: float) -> Interval:
    """Return the t interval around a value."""
    reach = special.stdtrit(df, (1 + level) / 2) * se
    return value - reach, value + reach


def noncentral_t(t: float, df: float, level: float) -> Interval:
    """Return the interval for the noncentrality of a t."""
    spread = np.sqrt(1 + t**2 / (2 * df))
    if t**2 > HUGE:
        low, high = np.sort(t * np.sqrt(special.chdtri(df, _tails(level)) / df))
        return min(low, t - 2), max(high, t + 2)
    return _invert(lambda shift: special.nctdtr(df, shift, t), t, level, t - 10 * spread, t + 10 * spread)


def noncentrality_f(f: float, df1: float, df2: float, level: float) -> np.ndarray:
    """Return the limits for the noncentrality of an F."""
    centre = f * df1
    if centre > HUGE:
        return centre * special.chdtri(df2, _tails(level)) / df2
    return np.array(_invert(lambda shift: special.ncfdtr(df1, df2, shift, f), centre, level, 0, 20 * centre + 100))


def noncentrality_chi2(chi2: float, df: float, level: float) -> np.ndarray:
    """Return the limits for the noncentrality of a chi-square."""
    most = (np.sqrt(chi2) + 10) ** 2
    return np.array(_invert(lambda shift: special.chndtr(chi2, df, shift), chi2, level, 0, most))


def share(value: float, limits: np.ndarray) -> Interval:
    """Return limits that reach the estimate. A share of variance is biased upwards, so near zero they may not."""
    return min(value, limits[0]), max(value, min(1.0, limits[1]))


def fisher(r: float, se: float, level: float, df: float = np.inf) -> Interval:
    """Return a correlation's interval, from the standard error of its Fisher's z."""
    with np.errstate(divide="ignore"):
        low, high = np.tanh(around(np.arctanh(r), se, df, level))
    return low, high


def product(first: tuple[float, float], second: tuple[float, float], level: float) -> Interval:
    """Return the interval for the product of two independent estimates, each given with its standard error."""
    values = first[0] + first[1] * special.ndtri((np.arange(4000) + 0.5) / 4000)
    reach = (abs(first[0]) + 8 * first[1]) * (abs(second[0]) + 8 * second[1])

    def above(limit: float) -> float:
        return float(special.ndtr((values * second[0] - limit * reach) / (np.abs(values) * second[1])).mean())

    low, high = _invert(above, 0, level, -1, 1)
    return low * reach, high * reach


def _tails(level: float) -> np.ndarray:
    return np.array([1 + level, 1 - level]) / 2


def _invert(falling: Callable[[float], float], centre: float, level: float, least: float, most: float) -> Interval:
    def beyond(shift: float, target: float) -> float:
        value = float(falling(shift))
        # SciPy returns NaN far out in the tails, where the answer is 0 or 1.
        return (float(shift < centre) if np.isnan(value) else value) - target

    def solve(target: float) -> float:
        if beyond(least, target) <= 0:
            return least
        if beyond(most, target) >= 0:
            return most
        return optimize.brentq(beyond, least, most, (target,), xtol=1e-13, maxiter=500)

    low, high = map(solve, _tails(level))
    return low, high
