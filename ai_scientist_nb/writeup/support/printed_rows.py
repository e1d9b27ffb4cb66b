"""Find a table's rows in any text, by values that are together in one row and would hardly be so by chance."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from ai_scientist_nb.data.placeholders import PLACEHOLDER

# A row's values in so few columns are a point of a scatter plot. In more, they begin to describe someone.
MOST_COLUMNS = 2
# Values are taken for a row's if chance would put as many in one row less often than this.
BY_CHANCE = 0.01
MOST_LEVELS, MOST_ROWS_TRIED = 500, 5000
NUMBER = r"(?<![\w.])[-−]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?(?!\w)"
# What is in brackets, apart from those of a placeholder or of a call such as np.float64(1.5).
INNERMOST = re.compile(r"[(\[{][^()\[\]{}]*[)\]}]")
NO_BRACKETS = re.compile(rf"{PLACEHOLDER.pattern}|\w\([^(),\[]*\)")
HIDDEN = "…"


class PrintedValue(NamedTuple):
    """A value, and where it is in a text."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class _SortedColumn:
    """A column as numbers, with `codes` for its texts, so that the rows with a value are found at once."""

    values: np.ndarray
    codes: dict[str, int] | None
    is_shown: bool

    @classmethod
    def of(cls, column: pd.Series, is_shown: bool) -> "_SortedColumn":
        if is_numeric_dtype(column) and not is_bool_dtype(column):
            return cls(column.to_numpy(float, na_value=np.nan), None, is_shown)
        codes, levels = pd.factorize(column.astype("str"))
        return cls(codes.astype(float), {level: code for code, level in enumerate(levels)}, is_shown)

    @cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.values)
        return order, self.values[order]

    def limits(self, text: str) -> tuple[float, float] | None:
        """Return the values that would be printed so, if any could. A number with decimals may have been rounded."""
        if self.codes is not None:
            return (self.codes[text], self.codes[text]) if text in self.codes else None
        if not re.fullmatch(NUMBER, text):
            return None
        number, (digits, _, power) = float(text.replace("−", "-")), text.partition("e")
        places = len(digits.partition(".")[2])
        slack = 0.5 * float(f"1e{int(power or 0) - places}") if places else 0
        return number - slack, number + slack

    def rows_within(self, low: float, high: float) -> np.ndarray:
        order, values = self._sorted
        return order[values.searchsorted(low) : values.searchsorted(high, "right")]


@dataclass(frozen=True)
class PrintedRows:
    """Knows rows of the `tables` in a text, where they may show only the `analysed` columns and placeholders."""

    tables: Sequence[pd.DataFrame]
    analysed: Collection[str]

    @cached_property
    def _columns(self) -> list[list[_SortedColumn]]:
        return [[_SortedColumn.of(each, name in self.analysed) for name, each in t.items()] for t in self.tables]

    @cached_property
    def _value(self) -> re.Pattern[str]:
        columns = (each for table in self._columns for each in table)
        levels = {level for each in columns for level in list(each.codes or ())[:MOST_LEVELS] if level.strip()}
        words = sorted((level for level in levels if not PLACEHOLDER.fullmatch(level)), key=len, reverse=True)
        known = [rf"(?<![\w.])(?:{'|'.join(map(re.escape, words))})(?!\w|\.\d)"] if words else []
        return re.compile("|".join([PLACEHOLDER.pattern, *known, NUMBER]))

    def hidden(self, text: str) -> str:
        """Return the text with an ellipsis for each value of a single row that may not be shown."""
        found = {each for values in self._together(text) for table in self._columns for each in _told(values, table)}
        for value in sorted(found, key=lambda each: -each.start):
            text = text[: value.start] + HIDDEN + text[value.end :]
        return text

    def _together(self, text: str) -> set[tuple[PrintedValue, ...]]:
        """The values of each line, paragraph and list, and those at the same place in lines or lists of one length."""
        values = [PrintedValue(found[0], *found.span()) for found in self._value.finditer(text)]
        starts, plain = np.array([each.start for each in values]), NO_BRACKETS.sub(lambda x: "_" * len(x[0]), text)
        together: set[tuple[PrintedValue, ...]] = set()
        for pattern in (re.compile(".+"), re.compile(r"(?:.+\n?)+"), INNERMOST):
            by_length = defaultdict(list)
            for found in pattern.finditer(plain):
                own = tuple(values[slice(*starts.searchsorted(found.span()))])
                by_length[len(own)].append(own)
            for alike in by_length.values():
                together.update(alike, zip(*alike, strict=True))
        widest = max(map(len, self._columns), default=0)
        return {each for each in together if MOST_COLUMNS < len(each) <= 2 * widest + 2}


def _told(values: Sequence[PrintedValue], table: Sequence[_SortedColumn]) -> Iterator[PrintedValue]:
    """Those of the values that give away a column of one row, if they are of one row."""
    texts, size = dict.fromkeys(each.text for each in values), len(table[0].values) if table else 0
    held = []
    for column in table:
        limits = {text: own for text in texts if (own := column.limits(text))}
        rows = [column.rows_within(*own) for own in set(limits.values())]
        if count := sum(map(len, rows)):
            held.append((min(count / size, 1), column, limits, rows))
    if len(held) <= MOST_COLUMNS:
        return
    held.sort(key=lambda each: each[0])
    tried = np.concatenate([each[:MOST_ROWS_TRIED] for *_, rows in held[: MOST_COLUMNS + 1] for each in rows])
    rarity = np.zeros(len(tried))
    for share, column, limits, _ in held:
        own = column.values[tried]
        rarity -= math.log(share) * np.any([(low <= own) & (own <= high) for low, high in limits.values()], axis=0)
    # A value counts once, for the column in which it is rarest.
    row, matched, shown = tried[rarity.argmax()], dict[str, float](), set[str]()
    for share, column, limits, _ in held:
        fitting = [text for text, (low, high) in limits.items() if low <= column.values[row] <= high]
        matched |= dict.fromkeys([each for each in fitting if each not in matched][:1], share)
        shown.update(fitting if column.is_shown else ())
    chance = size * math.comb(len(table), len(matched)) * math.prod(matched.values())
    if len(matched) > MOST_COLUMNS and chance < BY_CHANCE:
        told = {text for text in matched.keys() - shown if not PLACEHOLDER.fullmatch(text)}
        yield from (each for each in values if each.text in told)
