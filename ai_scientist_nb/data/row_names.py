"""Tell a column that names things from one that measures them, by its values alone."""

import re
from typing import Literal

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

Form = Literal["measure", "time", "whole", "code", "words"]
YEARS = (1700, 2100)
MOST_READ, MOST_EXAMINED = 50_000, 2000
# Whole numbers that all differ were handed out, and not measured, if this many ties were to be expected among them.
TIES_MISSED = 7
LONG_NUMBER = 5
LONGEST_CODE = 64
NAME = re.compile(r"(?:[^\W\d_][\w.,'’-]{0,15}(?: |$)){1,4}")


def form_of(column: pd.Series) -> Form:
    """Return how the values are written: as fractions, years or dates, whole numbers, codes such as P07, or words."""
    values = column.dropna().iloc[:: 1 + len(column) // MOST_READ].drop_duplicates().head(MOST_EXAMINED)
    if is_numeric_dtype(column):
        numbers = values.to_numpy(float)
        if not len(numbers) or not np.isfinite(numbers).all() or (numbers % 1).any():
            return "measure"
        return "time" if YEARS[0] <= numbers.min() and numbers.max() <= YEARS[1] else "whole"
    text = values.astype(str)
    if text.str.match(r"(?:1[7-9]|20)\d\d-[01]\d(?:-|$)|\d\d?[./]\d\d?[./]\d{4}|\d\d?:\d\d").all():
        return "time"
    return "code" if text.str.fullmatch(r"(?:\S+ )?\S*\d\S*").mean() >= 0.9 else "words"


def identifiers_in(frame: pd.DataFrame) -> list[str]:
    """Return the columns that give each row a name of its own. The rows are in the file's order."""
    return [str(name) for name in frame if names_each(frame[name]) or _is_drawn(frame, str(name))]


def names_each(column: pd.Series) -> bool:
    """Return whether the values are labels that all differ, or serial numbers."""
    values, form = column.dropna(), form_of(column)
    if form in ("measure", "time") or len(values) < max(5, len(column) / 2) or values.nunique() < 0.95 * len(values):
        return False
    if form != "whole":
        return _are_labels(values.head(MOST_EXAMINED).astype(str))
    gaps = np.diff(np.unique(values))
    ties, expected = len(values) - len(gaps) - 1, len(values) * np.log(2) / (2 * np.median(gaps))
    is_serial = not ties and values.is_monotonic_increasing and _width_of(values) >= 3
    return bool(values.min() >= 0 and ((gaps == 1).all() or expected >= TIES_MISSED + 5 * ties or is_serial))


def _are_labels(text: pd.Series) -> bool:
    """Names, addresses and codes of one pattern. Prose, sequences and chemical formulas are for a method to read."""
    patterns, lengths = text.str.replace(r"\d+", "0", regex=True), text.str.len()
    if text.str.contains(r"\d").mean() >= 0.9:
        return bool(patterns.nunique() <= len(text) / 5 or lengths.min() == lengths.max() <= LONGEST_CODE)
    are_names = text.map(lambda each: bool(NAME.fullmatch(each)) and each == each.title())
    return bool(are_names.mean() >= 0.7 or text.str.fullmatch(r"\S+@\S+").mean() >= 0.9)


def _is_drawn(frame: pd.DataFrame, name: str) -> bool:
    """Long numbers that were drawn as names all differ, fill their range evenly, and go with no other column."""
    some = frame.head(MOST_EXAMINED)
    values, noise = some[name], len(some) ** -0.5
    if form_of(values) != "whole" or values.nunique() < len(values) or _width_of(values) < LONG_NUMBER:
        return False
    places = (np.sort(values) - values.min()) / np.ptp(values)
    if np.abs(places - np.linspace(0, 1, len(places))).max() > 2 * noise:
        return False
    others = some.drop(columns=name).rank()
    return not (others.loc[:, others.nunique() > 1].corrwith(values.rank()).abs() > 3 * noise).any()


def _width_of(column: pd.Series) -> int:
    """The number of digits that all of these whole numbers have, or 0 if they differ."""
    low, high = (len(f"{end:.0f}") for end in (column.min(), column.max()))
    return low if low == high else 0
