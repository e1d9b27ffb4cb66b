"""Divide a study's tables into the part that is explored and the part that is sealed.

The division takes no seed, so that running again cannot deal the same rows another way.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from ai_scientist_nb.data.privacy import participant_of
from ai_scientist_nb.data.tables import Table, as_levels
from ai_scientist_nb.data.times import ROW_ORDER, as_times
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study.exploration import Seal

Tables = Mapping[str, Table]
Part = Literal["explored", "sealed", "all"]
SIDES: dict[Part, int] = {"explored": 0, "sealed": 1}
NEITHER = -1
GAP_SHARE, SHORTEST_GAP = 0.05, 3
FEWEST_KEYS = 8


def largest(tables: Tables) -> Table:
    """Return the table with most rows, by which the parts are counted."""
    return max(tables.values(), key=lambda table: len(table.frame))


def labels_of(tables: Tables, columns: Sequence[str]) -> dict[str, pd.Series]:
    """Return each row's unit or time as text, for the tables that have these columns or are linked to one that has."""
    labels = {name: _joined(each.frame, columns) for name, each in tables.items() if set(columns) <= set(each.frame)}
    while True:
        links = (
            (name, found)
            for name in tables
            if name not in labels
            for source in labels
            for found in _linked(tables[name], tables[source], labels[source])
        )
        if (link := next(links, None)) is None:
            return labels
        labels[link[0]] = link[1]


def _joined(frame: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    first, *others = (as_levels(frame[name]) for name in columns)
    return first.str.cat(others, sep="\x1f") if others else first


def _linked(table: Table, source: Table, labels: pd.Series) -> Iterator[pd.Series]:
    """The labels that a table gets through a key, each of whose values has one label in the source."""
    pairs = [(name, name) for name in table.frame if name in source.frame]
    own, theirs = (participant_of(each.frame, each.reading) for each in (table, source))
    for here, there in [*pairs, *([(own, theirs)] if own and theirs else [])]:
        known = pd.DataFrame({"key": as_levels(source.frame[there]), "label": labels}).dropna().drop_duplicates()
        if len(known) >= FEWEST_KEYS and known["key"].is_unique:
            keys = as_levels(table.frame[here])
            found = keys.map(known.set_index("key")["label"])
            if keys[found.notna()].nunique() >= min(len(known), keys.nunique()) / 2 and found.nunique() > 1:
                yield found


def sides_of(tables: Tables, seal: Seal) -> tuple[dict[str, pd.Series], pd.Series]:
    """Return the side of each row in the tables that are divided, and that of each row, unit or time in all."""
    main = largest(tables)
    if seal.by == "rows" or seal.columns == [ROW_ORDER]:
        alike = {
            name: table.frame.index
            for name, table in tables.items()
            if len(table.frame) == len(main.frame) or set(table.frame) == set(main.frame)
        }
        by_line = {name: pd.Series(_by_line(lines, seal), lines) for name, lines in alike.items()}
        return by_line, by_line[main.name]
    labels = labels_of(tables, seal.columns)
    values = pd.Series(pd.concat(labels.values()).dropna().unique(), dtype="str")
    if seal.by == "unit":
        ranks = pd.util.hash_array(values.to_numpy(object)).argsort().argsort()
        each = pd.Series((ranks < round(seal.share * len(values))).astype(int), values)
    else:
        each = pd.Series(_by_time(_times(values, seal.columns[0]), seal.share), values)
    return {name: found.map(each).fillna(NEITHER).astype(int) for name, found in labels.items()}, each


def _by_line(lines: pd.Index, seal: Seal) -> np.ndarray:
    """Each row's lot rests on its line alone, so that leaving one row out moves no other."""
    if seal.by == "time":
        return _by_time(np.arange(len(lines)), seal.share)
    return np.asarray(pd.util.hash_array(lines.to_numpy(np.int64)) / 2**64 < seal.share).astype(int)


def _times(values: pd.Series, column: str) -> np.ndarray:
    numbers = pd.to_numeric(values, errors="coerce")
    if (times := as_times(values if numbers.hasnans else numbers)) is None:
        raise BadInput(f"{column} holds no sure times. Use numbers, or dates written as 2024-03-31.")
    return times.to_numpy()


def _by_time(times: np.ndarray, share: float) -> np.ndarray:
    """The later times are sealed. A gap keeps them from carrying over the last that were explored."""
    distinct, ranks = np.unique(times, return_inverse=True)
    gap = max(SHORTEST_GAP, round(GAP_SHARE * len(distinct)))
    explored = round((1 - share) * (len(distinct) - gap))
    return np.select([ranks < explored, ranks >= explored + gap], list(SIDES.values()), NEITHER)


def counted(tables: Tables, seal: Seal) -> Seal:
    """Return the seal with the size of each part. A table that is tied to neither is refused."""
    sides, each = sides_of(tables, seal)
    shared = [name for name in tables if name not in sides]
    for name in shared:
        if not any(_describes(tables[name].frame, tables[other].frame) for other in sides):
            raise BadInput(
                f"No column links {name} to {next(iter(sides))}, so nothing shows which of its rows to seal. Give the "
                "column that links them the same name in both, or explore each by itself."
            )
    rows = sides[max(sides, key=lambda name: len(sides[name]))]
    counts = {part: int((each == side).sum()) for part, side in SIDES.items()}
    counts_of_rows = {f"rows_{part}": int((rows == side).sum()) for part, side in SIDES.items()}
    neither = {"gap": int((each == NEITHER).sum()), "rows_left_out": int((rows == NEITHER).sum())}
    return Seal.model_validate({**seal.plain(), **counts, **counts_of_rows, **neither, "shared": shared})


def _describes(frame: pd.DataFrame, other: pd.DataFrame) -> bool:
    """Whether it has a row for each value of some columns that repeat in the other, as a list of items does."""
    keys = [name for name in frame if name in other]
    return bool(keys) and not frame.duplicated(keys).any() and bool(other.duplicated(keys).mean() >= 0.5)


def part_of(tables: Tables, seal: Seal, part: Part) -> dict[str, Table]:
    """Return the tables with only one part's rows. A table that is linked to the unit gets its column."""
    sides = sides_of(tables, seal)[0]
    tables = _with_unit(tables, seal.columns[0]) if seal.by == "unit" and len(seal.columns) == 1 else tables
    if part == "all":
        return dict(tables)
    return {
        name: replace(table, frame=table.frame[(sides[name] == SIDES[part]).to_numpy()]) if name in sides else table
        for name, table in tables.items()
    }


def _with_unit(tables: Tables, unit: str) -> Tables:
    """A test can allow only for a unit that its own table names."""
    if all(unit in table.frame for table in tables.values()):
        return tables
    kind = next(table.frame[unit].dtype for table in tables.values() if unit in table.frame)
    labels = {name: each for name, each in labels_of(tables, [unit]).items() if unit not in tables[name].frame}
    frames = {name: tables[name].frame.assign(**{unit: each.astype(kind)}) for name, each in labels.items()}
    return {name: replace(table, frame=frames.get(name, table.frame)) for name, table in tables.items()}
