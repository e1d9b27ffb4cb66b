"""The functions that a filter or a definition may call."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ai_scientist_nb.data.numerals import numbers_in


def _qnorm(values: pd.Series) -> pd.Series:
    from scipy.special import ndtri

    return ndtri(values)


def _half_up(values: pd.Series, places: pd.Series | float = 0) -> pd.Series:
    """As people round, and not to the even neighbour."""
    return np.sign(values) * np.floor(np.abs(values) * 10**places + 0.5) / 10**places


def _days(later: pd.Series, earlier: pd.Series) -> pd.Series:
    end, start = (pd.to_datetime(values, format="ISO8601", utc=True) for values in (later, earlier))
    return (end - start) / pd.Timedelta(days=1)


def _coalesce(first: pd.Series, *others: pd.Series) -> pd.Series:
    for other in others:
        first = first.where(first.notna(), other)
    return first


# By name: the function, and the least and most arguments that it takes.
Signature = tuple[Callable[..., Any], int, int]
OF_NUMBERS: dict[str, Signature] = {
    **{name: (getattr(np, name), 1, 1) for name in ("abs", "exp", "log", "log10", "log2", "sqrt", "floor", "ceil")},
    **{name: (getattr(np, name), 1, 1) for name in ("sign", "sin", "cos", "asin", "atanh")},
    "atan2": (np.atan2, 2, 2),
    "qnorm": (_qnorm, 1, 1),
    "round": (_half_up, 1, 2),
    "clip": (lambda values, low, high: np.minimum(np.maximum(values, low), high), 3, 3),
}
OF_TEXT: dict[str, Signature] = {
    "lower": (lambda values: values.str.lower(), 1, 1),
    "days": (_days, 2, 2),
}
OF_ANYTHING: dict[str, Signature] = {
    "missing": (pd.Series.isna, 1, 1),
    "number": (numbers_in, 1, 1),
    "coalesce": (_coalesce, 2, 500),
}
# Given one column, these work down its rows, within `by` and over `where`. Given several, they work across them.
SUMMARIES = {"mean": "mean", "median": "median", "sd": "std", "sum": "sum", "min": "min", "max": "max"}
SUMMARIES_OF_ANYTHING = {"count": "count", "distinct": "nunique", "first": "first", "last": "last"}
OVER_ROWS = (*SUMMARIES, *SUMMARIES_OF_ANYTHING, "z", "quantile", "row_number", "duplicated")
NAMES = (*OF_NUMBERS, *OF_TEXT, *OF_ANYTHING, "contains", *OVER_ROWS)


def over_rows(name: str, values: pd.Series, keys: list[pd.Series], share: float = 0.5) -> pd.Series:
    """Return each row's group's value. Missing values are left out, and a row whose key is missing has no group."""
    groups = values.groupby(keys or np.zeros(len(values)), sort=False)
    if name == "z":
        return (values - groups.transform("mean")) / groups.transform("std")
    if name == "quantile":
        return groups.transform("quantile", share)
    if name == "row_number":
        return groups.transform("cumsum")
    if name == "duplicated":
        return (values.groupby([*keys, values], sort=False).cumcount() > 0) & values.notna()
    options = {"min_count": 1} if name == "sum" else {}
    found = groups.transform((SUMMARIES | SUMMARIES_OF_ANYTHING)[name], **options)
    return found.astype(np.float64) if name in ("count", "distinct") else found


def across(name: str, columns: list[pd.Series]) -> pd.Series:
    """Return a summary of several columns, row by row."""
    together = pd.concat(columns, axis=1, ignore_index=True)
    options = {"min_count": 1} if name == "sum" else {}
    return getattr(together, (SUMMARIES | SUMMARIES_OF_ANYTHING)[name])(axis=1, **options).astype(np.float64)
