"""A group's centre with its 95% interval, which is missing where the group is too small to give one."""

import numpy as np
import pandas as pd
from scipy import stats

from ai_scientist_nb.stats.intervals import LEVEL

Centre = tuple[float, float, float]


def mean(values: pd.Series) -> Centre:
    """Return the mean with its t interval."""
    reach = stats.t.ppf((1 + LEVEL) / 2, len(values) - 1) * values.sem() if len(values) > 1 else np.nan
    return values.mean(), values.mean() - reach, values.mean() + reach


def median(values: pd.Series) -> Centre:
    """Return the median with an interval between order statistics, which assumes no distribution."""
    ordered, rank = np.sort(values), int(stats.binom.ppf((1 - LEVEL) / 2, len(values), 0.5))
    return (values.median(), ordered[rank - 1], ordered[-rank]) if rank else (values.median(), np.nan, np.nan)


def proportion(values: pd.Series) -> Centre:
    """Return the mean of values of 0 and 1, with Wilson's interval."""
    low, high = stats.binomtest(int(values.sum()), len(values)).proportion_ci(LEVEL, "wilson")
    return values.mean(), min(low, values.mean()), max(high, values.mean())
