"""Keep whole rows of the data out of what the analyst prints or records. This runs in the sandbox."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import pandas as pd

from ai_scientist_nb.data.placeholders import PLACEHOLDER

# A row's values in so few columns are a point of a scatter plot. In more, they begin to describe someone.
MOST_COLUMNS = 2
ROWS_COMPARED = 60
LEFT_OUT = "\n(Single rows show only the analysed columns. Sum the others up.)"
FRAME_AS_TEXT, SERIES_AS_TEXT = pd.DataFrame.to_string, pd.Series.to_string


@dataclass(frozen=True)
class CaseFilter:
    """Knows rows of the `tables` by their index and their values. Those may show only the `analysed` columns."""

    tables: Sequence[pd.DataFrame]
    analysed: Collection[str]

    def kept_back(self, frame: pd.DataFrame) -> list[int]:
        """Return the places of a frame's columns that may not be shown, whatever it calls them."""
        frame = frame.head(ROWS_COMPARED)
        for table in () if frame.empty else self.tables:
            # After grouping, the rows' own labels are the last level.
            at = table.index.get_indexer_for(frame.index.get_level_values(-1))
            if at.min() >= 0 and len(copies := _copies(frame, table.take(at))) > MOST_COLUMNS:
                told = (place for place, names in copies.items() if names.isdisjoint(self.analysed))
                return [place for place in told if not all(map(PLACEHOLDER.fullmatch, map(str, frame.iloc[:, place])))]
        return []

    def apply_to_printing(self) -> None:
        """From now on, have pandas print rows without those columns."""

        def frame_as_text(frame: pd.DataFrame, *given: Any, **named: Any) -> Any:
            if not (places := self.kept_back(frame)):
                return FRAME_AS_TEXT(frame, *given, **named)
            rest = frame.iloc[:, [place for place in range(frame.shape[1]) if place not in places]]
            return FRAME_AS_TEXT(rest) + LEFT_OUT

        def row_as_text(row: pd.Series, *given: Any, **named: Any) -> Any:
            is_row = isinstance(row.name, Integral) and self.kept_back(frame := row.to_frame().T)
            return frame_as_text(frame) if is_row else SERIES_AS_TEXT(row, *given, **named)

        pd.DataFrame.to_string, pd.Series.to_string = frame_as_text, row_as_text


def _copies(frame: pd.DataFrame, rows: pd.DataFrame) -> dict[int, set[Hashable]]:
    """By its place, the columns of `rows` that each of a frame's repeats. A few values may agree by chance."""
    known: dict[tuple[object, ...], set[Hashable]] = {}
    for name, column in rows.items():
        known.setdefault(_values(column), set()).add(name)
    copies = {}
    for place, (name, column) in enumerate(frame.items()):
        names = known.get(values := _values(column), set())
        if name in names or (names and len(values) > 2 and len(set(values)) > 1):
            copies[place] = {name} if name in names else names
    return copies


def _values(column: pd.Series) -> tuple[object, ...]:
    pairs = zip(column.tolist(), column.isna(), strict=True)
    return tuple(None if missing else value if isinstance(value, Real) else str(value) for value, missing in pairs)
