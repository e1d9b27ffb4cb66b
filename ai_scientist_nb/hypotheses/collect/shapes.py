"""The layout of one person's rows: how many there are, which cells are empty, and where they start again."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import groupby, pairwise, takewhile

import pyarrow as pa
import pyarrow.compute as pc

from ai_scientist_nb.study.records import Record

Cells = dict[str, list[str]]
WHOLE_NUMBER = re.compile(r"(\d{1,9})(\.0*)?")
EMPTY = ("", "null", "undefined", "nan", "na")
MOST_LABELS, LONGEST_LABEL = 10, 64
# Two signs of a second session which, unlike a counter, are no column's.
APART, COPIED = " apart", " copied"


class SessionShape(Record):
    rows: int = 0
    # Rows with no value of any outcome: how many end the session, and the longest run before those.
    tail: int = 0
    gap: int = 0
    # The columns that only its last row fills, if that row is of its own sort, as a closing screen's is.
    closing: list[str] = []
    # For a single row, a 1 for each column that it fills and a 0 for each other.
    filled: str = ""


def cells_of(table: pa.Table) -> Cells:
    """As text, with "" for every way of writing that there is no value."""
    cells, empty = {}, pa.array(EMPTY)
    for name in table.column_names:
        texts = pc.utf8_trim_whitespace(table[name].cast(pa.string()).fill_null(""))
        cells[name] = pc.if_else(pc.is_in(pc.utf8_lower(texts), empty), "", texts).to_numpy().tolist()
    return cells


def shape_of(cells: Cells, outcomes: Collection[str]) -> SessionShape:
    rows = len(next(iter(cells.values())))
    answers = [cells[name] for name in cells if name in outcomes]
    tail, gap = tail_and_gap([any(values[row] for values in answers) for row in range(rows)])
    if rows == 1:
        return SessionShape(rows=1, tail=tail, filled="".join("1" if values[0] else "0" for values in cells.values()))
    closing = [name for name, values in cells.items() if values[-1] and not any(values[:-1])]
    is_own_sort = any(values[-2] and not values[-1] for values in cells.values())
    return SessionShape(rows=rows, tail=tail, gap=gap, closing=closing if is_own_sort else [])


def tail_and_gap(filled: list[bool]) -> tuple[int, int]:
    """The length of the empty run at the end, and of the longest before it."""
    runs = [len(list(run)) for is_filled, run in groupby(filled) if not is_filled]
    tail = runs.pop() if filled and not filled[-1] else 0
    return tail, max(runs, default=0)


def usual_length(lengths: list[int]) -> int | None:
    """The length of more than half of the sessions, if there is one."""
    return next((rows for rows, count in Counter(lengths).items() if count > len(lengths) / 2), None)


def restarts_in(cells: Cells, positions: list[int]) -> dict[str, list[int]]:
    """By each sign of a new session, the rows at which it shows. A counter that never starts again has none."""
    half = len(positions) // 2
    is_copied = half > 0 and all(values[:half] == values[half:] for values in cells.values())
    found = {
        APART: [row for row, (one, other) in enumerate(pairwise(positions), 1) if other != one + 1],
        COPIED: [half] if is_copied else [],
    }
    for name, values in cells.items():
        numbers = [int(match[1]) for match in takewhile(bool, map(WHOLE_NUMBER.fullmatch, values)) if match]
        jumps = [row for row, (one, other) in enumerate(pairwise(numbers), 1) if other != one + 1]
        is_counter = len(numbers) == len(values) > len(jumps) + 1
        if is_counter and all(numbers[row] == numbers[0] for row in jumps):
            found[name] = jumps
    return found


def labels_in(cells: Cells, measured: Collection[str]) -> dict[str, str]:
    """The first columns that hold one value throughout, any of which could be an ID."""
    values = {name: {text.casefold() for text in cells[name] if text} for name in cells if name not in measured}
    single = [(name, own.pop()) for name, own in values.items() if len(own) == 1]
    return dict([(name, text) for name, text in single if len(text) <= LONGEST_LABEL][:MOST_LABELS])


def plain_id(person: str) -> str:
    """A spreadsheet turns 007 into 7, and a data frame 7 into 7.0."""
    return str(int(match[1])) if (match := WHOLE_NUMBER.fullmatch(person)) else person
