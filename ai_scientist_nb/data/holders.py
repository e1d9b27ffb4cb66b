"""Who holds a table's values: the participants that a column names, or the units that its structure suggests."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.data.privacy import are_whole

FEWEST_UNITS = 5
# A column of text with more values than this is taken to name units, and not to be a factor.
MOST_LEVELS = 12
FEWEST_BLOCKS = 8
MOST_COMPARED = 60
GLANCE = 2000


@dataclass(frozen=True)
class Codes:
    """A column as numbers from 0, with -1 where it is missing."""

    codes: np.ndarray
    values: pd.Index

    @classmethod
    def of(cls, column: pd.Series) -> "Codes":
        codes, values = pd.factorize(column)
        return cls(codes, pd.Index(values))

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def rows(self) -> np.ndarray:
        """How many rows hold each value."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self))

    @property
    def repeats(self) -> bool:
        return 2 <= len(self) <= self.rows.sum() / 2

    @property
    def is_in_blocks(self) -> bool:
        return bool(np.count_nonzero(np.diff(self.codes[self.codes >= 0])) < len(self))

    def holders(self, units: "Codes") -> np.ndarray:
        """How many of the units hold each value. Rows with no unit count as one."""
        known = self.codes >= 0
        pairs = pd.unique(self.codes[known] * (len(units) + 1) + units.codes[known] + 1)
        return np.bincount(pairs // (len(units) + 1), minlength=len(self))

    def is_constant_within(self, units: "Codes") -> bool:
        """Whether nearly every unit holds one value at most."""
        return bool(len(self) <= len(units) and self.holders(units).sum() <= 1.05 * len(units))

    def crosses(self, other: "Codes") -> bool:
        """Whether each row has a pair of values of its own, as a person and a trial's number give."""
        rows = len(self.codes)
        return rows <= len(self) * len(other) <= 2 * rows and self.holders(other).sum() == rows


def likely_units(frame: pd.DataFrame, personal: Collection[str], by_shape_only: bool) -> dict[str, Codes]:
    """The columns whose repeated values may each be one person, in a table that does not say which is.

    People by trials and treatments by plots can look alike, and then the safe reading is taken.
    """

    def could_be(name: str, values: pd.Series) -> bool:
        if by_shape_only and name not in personal:
            return _are_labels(pd.Index(values.iloc[:GLANCE].dropna().unique()))
        return not is_numeric_dtype(values) or are_whole(values)

    discrete = [name for name, values in frame.items() if could_be(str(name), values)]
    repeating = (name for name in discrete if len(frame) > GLANCE or not frame[name].is_unique)
    coded = {name: codes for name in repeating if (codes := Codes.of(frame[name])).repeats}
    compared = list(coded.items())[:MOST_COMPARED]

    def is_unit(name: str, own: Codes) -> bool:
        is_text = not is_numeric_dtype(own.values)
        if name in personal or _are_labels(own.values):
            return True
        if by_shape_only or len(own) < FEWEST_UNITS:
            return False
        if is_text and len(own) > MOST_LEVELS:
            return True
        if not is_text and not own.is_in_blocks:
            return False
        others = [codes for other, codes in compared if other != name]
        if any(own.crosses(other) and (own.is_in_blocks or len(own) > len(other)) for other in others):
            return True
        traits = sum(other.is_constant_within(own) for other in others)
        return traits >= 2 or (own.is_in_blocks and (traits > 0 or len(own) >= FEWEST_BLOCKS))

    return {name: codes for name, codes in coded.items() if is_unit(name, codes)}


def _are_labels(values: pd.Index) -> bool:
    """Long numbers that are not round, codes of one length, or names of several words that have none in common."""
    some = values[:GLANCE]
    if some.empty:
        return False
    if is_numeric_dtype(some):
        return bool(some.min() >= 10_000 and not (some % 1).any() and (some % 100 != 0).mean() > 0.5)
    if all(re.fullmatch(r"(?=.*[^\W\d_])(?=(?:\D*\d){3})\S{6,}", each) for each in some):
        return len(set(map(len, some))) == 1
    words = Counter(word for each in some for word in each.split())
    are_names = all(each.istitle() and 2 <= len(each.split()) <= 4 for each in some)
    return are_names and len(words) > 0.9 * words.total()
