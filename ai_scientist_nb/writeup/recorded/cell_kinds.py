"""What each cell of a table holds: a p-value, a ratio or a difference, or a mean with its SD."""

import math
import re
from collections.abc import Sequence

from ai_scientist_nb.record import CellKind, Scalar
from ai_scientist_nb.writeup.recorded.items import RecordedTable

# The headings by which a person says what a cell holds, if no helper made it and no kind was given.
P_COLUMN = re.compile(r"(?i)(?:^|[ _(])p(?:$|[ _-]val|[ _-]adj|[ _]for| \(|\))|^pval")
CI_HEADING, SD_HEADING = re.compile(r"\bCI\b"), re.compile(r"\(SD\)")
LEVEL = re.compile(r"(\d+(?:\.\d+)?) ?%")
ESTIMATES = ("ratio", "difference", "interval")
# So much nearer to the middle of its limits on one scale than on the other, an estimate is of that scale.
NEARER = 4


def describes_sample(table: RecordedTable) -> bool:
    """Say whether it holds only what `sample_table` made, and so no analysis."""
    if table.is_sample is None:
        return table.columns[0] == "Characteristic" and table.columns[-1] in ("All", "Test") and table.keys == 1
    return table.is_sample


def kinds_of(table: RecordedTable) -> list[list[CellKind]]:
    """Return each cell's kind: the one that it was recorded with, or else the one that its heading states."""
    stored = table.kinds or [[""] * len(table.columns)] * len(table.rows)
    columns = zip(table.columns, zip(*table.rows, strict=True), strict=True)
    are_p = [bool(P_COLUMN.search(name)) and all(map(_may_be_p, cells)) for name, cells in columns]
    return [
        [
            kind or ("" if at < table.keys else _as_headed(f"{name} {row_heading(table, row)}", are_p[at]))
            for at, (name, kind) in enumerate(zip(table.columns, kinds, strict=True))
        ]
        for row, kinds in zip(table.rows, stored, strict=True)
    ]


def row_heading(table: RecordedTable, row: Sequence[Scalar]) -> str:
    """Return the words that name a row."""
    return " ".join(cell for cell in row[: table.keys or 1] if isinstance(cell, str))


def _may_be_p(cell: Scalar) -> bool:
    return not isinstance(cell, float) or 0 <= cell <= 1


def _as_headed(headings: str, is_p: bool) -> CellKind:
    if is_p:
        return "p"
    return "interval" if CI_HEADING.search(headings) else "mean_sd" if SD_HEADING.search(headings) else ""


def is_95_ci(table: RecordedTable, row: int, column: int) -> bool:
    """Say whether a cell's interval is a 95% CI: recorded as one with no other level stated, or else headed so."""
    name, side = table.columns[column], row_heading(table, table.rows[row])
    if table.is_sample is None:  # It was stored before cells had kinds.
        return "95%" in name or "95%" in table.title
    if table.kinds and table.kinds[row][column] in ESTIMATES:
        return "95" in (LEVEL.findall(name) or LEVEL.findall(f"{side} {table.title}") or ["95"])
    return "95% CI" in (name if LEVEL.search(name) else side)


def scale_of(value: float, low: float, high: float, slack: float = 0) -> CellKind:
    """Tell a ratio from a difference by its limits, which may be off by `slack`.

    A ratio is never negative, and lies midway between its limits' logarithms. An "interval" may be either.
    """
    if min(value, low) < 0:
        return "difference"
    plain, logged = abs((low + high) / 2 - value), abs(math.sqrt(abs(low * high)) - value)
    if plain > NEARER * max(logged, slack):
        return "ratio"
    return "difference" if logged > NEARER * max(plain, slack) else "interval"
