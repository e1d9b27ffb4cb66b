"""Keep whole rows of the data out of what the analyst prints or records."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from ai_scientist_nb import record
from ai_scientist_nb.data.placeholders import PLACEHOLDER
from ai_scientist_nb.execution.workbench import COLOURS, CellOutcome
from ai_scientist_nb.writeup.support.printed_rows import MOST_COLUMNS, PrintedRows

# No more than this of the start and of the end of an output is ever shown.
LONGEST_END = 10_000
ROWS_COMPARED, ROWS_LOOKED_UP = 60, 8
LEFT_OUT = "\n(Single rows show only the analysed columns. Sum the others up.)"
FRAME_AS_TEXT, SERIES_AS_TEXT = pd.DataFrame.to_string, pd.Series.to_string


@dataclass(frozen=True)
class CaseFilter:
    """Knows rows of the `tables` by their index or their values. Those may show only the `analysed` columns."""

    tables: Sequence[pd.DataFrame]
    analysed: Collection[str]

    def kept_back(self, frame: pd.DataFrame) -> list[int]:
        """Return the places of a frame's columns that may not be shown, whatever it calls them."""
        frame = frame.head(ROWS_COMPARED)
        for table in () if frame.empty else self.tables:
            found = (_copies(frame.head(len(at)), table.take(at)) for at in _places(frame, table))
            if len(copies := max(found, key=len, default={})) > MOST_COLUMNS:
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


def without_cases(outcome: CellOutcome, rows: PrintedRows) -> CellOutcome:
    """Return what a cell printed or raised, with any row that it gave in another form, such as a list, cut down too."""

    def cut_down(text: str) -> str:
        text = COLOURS.sub("", text)
        text = text if len(text) <= 2 * LONGEST_END else f"{text[:LONGEST_END]}\n[...]\n{text[-LONGEST_END:]}"
        return text if (hidden := rows.hidden(text)) == text else f"{hidden.rstrip()}{LEFT_OUT}\n"

    # A row may be printed in pieces, so all that lies between two recorded items is searched as one text.
    outputs: list[dict[str, Any]] = []
    for is_recorded, own in groupby(outcome.outputs, lambda each: record.MIME in each.get("data", {})):
        shown = CellOutcome(list(own))
        outputs += shown.outputs if is_recorded else [{"text": cut_down(f"{shown.text}\n")}]
    if failure := outcome.failure:
        failure = replace(failure, message=cut_down(failure.message), traceback=cut_down(failure.traceback))
    return replace(outcome, outputs=outputs, failure=failure)


def _places(frame: pd.DataFrame, table: pd.DataFrame) -> Iterator[np.ndarray]:
    """Where a frame's rows may be in a table: by their labels, and by their values if most fit one row alone."""
    # After grouping, the rows' own labels are the last level.
    if (at := table.index.get_indexer_for(frame.index.get_level_values(-1))).min() >= 0:
        yield at
    frame = frame.head(ROWS_LOOKED_UP)
    if frame.shape[1] <= MOST_COLUMNS or table.empty:
        return
    agreeing, copied = np.zeros((len(frame), len(table)), np.int16), 0
    for name, column in frame.items():
        values = _values(column)
        sources = [table[name]] if name in list(table) else [each for _, each in table.items()]
        if found := [each for source in sources if (each := _rows_with(values, source)) is not None]:
            agreeing += np.any(found, axis=0)
            copied += 1
    best = agreeing == agreeing.max(axis=1, keepdims=True)
    if copied > MOST_COLUMNS and 2 * (best.sum(axis=1) == 1).sum() > len(frame):
        yield best.argmax(axis=1)


def _rows_with(values: Sequence[object], column: pd.Series) -> np.ndarray | None:
    """For each value, which rows of a column hold it. None if any is not there."""
    found = []
    for value in values:
        found.append((column.isna() if value is None else column.isin([value])).to_numpy())
        if not found[-1].any():
            return None
    return np.array(found)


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
