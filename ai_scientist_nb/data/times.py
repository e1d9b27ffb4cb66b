"""The times of a series' rows, from a column of numbers or dates."""

import warnings

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

# A plan's `time` for a series that has no column of times.
ROW_ORDER = "row order"
MOST_TRIED = 50


def as_times(values: pd.Series) -> pd.Series | None:
    """Return numbers, or None for text that is not dates. Of two readings of a date, the more even is taken."""
    if is_numeric_dtype(values):
        return values.astype(float)
    readings = []
    for day_first in (False, True):
        if _dates(values.dropna().iloc[:MOST_TRIED], day_first) is not None:
            readings += [dates] if (dates := _dates(values, day_first)) is not None else []
    return min(readings, key=lambda days: days.drop_duplicates().sort_values().diff().std(), default=None)


def ordinary_steps(times: np.ndarray) -> np.ndarray:
    """Return the gaps between sorted times, as multiples of the usual one."""
    gaps = np.diff(times)
    return gaps / np.median(gaps)


def _dates(values: pd.Series, day_first: bool) -> pd.Series | None:
    """In days."""
    if not values.dropna().str.contains(r"\d{4}|\d\D\d+\D\d").all():
        return None
    with warnings.catch_warnings(action="ignore"):
        dates = pd.to_datetime(values, dayfirst=day_first, errors="coerce", utc=True)
    return (dates - dates.min()).dt.total_seconds() / 86_400 if dates.count() == values.count() else None
