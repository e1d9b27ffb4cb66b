"""Warnings about a table. They tell whoever writes the plan which exclusions it may need."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.data.grid import some_of
from ai_scientist_nb.data.repeated_ids import is_ascending
from ai_scientist_nb.data.tables import Table, level_name

MOST_SHAPED = 20_000


def warnings_for(table: Table, participant: str | None, private: dict[str, str], distinct: dict[str, int]) -> list[str]:
    frame = table.frame
    found: list[str] = []
    if participant and not is_ascending(frame[participant]):
        found += _Identifiers(table, participant, participant in private).warnings()
    found += _unfinished(frame)
    found += _infinite(frame)
    for what, count in (("No values", 0), ("The same value throughout", 1)):
        if len(frame) > 1 and (names := [name for name in frame if distinct[name] == count]):
            found.append(f"{what} in {some_of(names)}.")
    return found


class _Identifiers:
    def __init__(self, table: Table, name: str, withheld: bool) -> None:
        self.table, self.name, self.withheld = table, name, withheld
        self.ids = table.frame[name]
        self.rows = self.ids.value_counts()

    def listed(self, ids: Iterable[object]) -> str:
        shown = sorted(f'"{each}"' if isinstance(each, str) else level_name(each) for each in ids)
        return f"{len(shown):,} ID(s) in {self.name}" + f" ({some_of(shown, 10)})" * (not self.withheld)

    def warnings(self) -> Iterator[str]:
        frame, rows, files = self.table.frame, self.rows, self.table.file_column
        if lacking := self.ids.isna().sum():
            yield f"{lacking:,} row(s) have no {self.name}."
        if files:
            places = frame[[self.name, files]].dropna().drop_duplicates()[self.name].value_counts()
            if 0 < (places > 1).sum() < len(places) / 2:
                yield f"Duplicates: {self.listed(places.index[places > 1])} are each in more than one file."
        usual = rows.mode().max()
        if (rows == usual).mean() >= (0.8 if usual == 1 else 0.5):
            if usual == 1 and (rows > 1).any():
                yield f"Duplicates: {self.listed(rows.index[rows > 1])} are on more than one row, and the rest on one."
            if (rows < usual).any():
                short = self.listed(rows.index[rows < usual])
                yield f"Partial sessions: {short} have fewer than the usual {usual:,} rows."
        elif 0 < (rows < rows.median() / 2).mean() < 0.1:
            short = self.listed(rows.index[rows < rows.median() / 2])
            yield f"Partial sessions: {short} have under half of the usual {rows.median():,.0f} rows."
        if not is_numeric_dtype(self.ids) and len(rows) <= MOST_SHAPED:
            yield from self._spelling()

    def _spelling(self) -> Iterator[str]:
        annotation = self.table.annotations.get(self.name)
        if annotation and annotation.padded:
            yield f"Irregular: {self.listed(annotation.padded)} had spaces around them, which were removed."
        alike = defaultdict(list)
        for each in self.rows.index:
            alike[re.sub(r"(?<!\d)0+(?=\d)", "", each.casefold())].append(each)
        if twice := [each for spellings in alike.values() if len(spellings) > 1 for each in spellings]:
            yield f"Irregular: {self.listed(twice)} differ only in capitals or zeros, and count as different people."
        shapes = {each: re.sub(r"\d+", "#", each) for each in self.rows.index}
        shape, times = Counter(shapes.values()).most_common(1)[0]
        if 0.8 * len(shapes) <= times < len(shapes):
            odd = [each for each, own in shapes.items() if own != shape]
            yield (
                f"Irregular: {self.listed(odd)} are not written like the rest"
                + f' ("{shape}")' * (not self.withheld)
                + "."
            )


def _unfinished(frame: pd.DataFrame) -> Iterator[str]:
    for name in (name for name in frame if name.casefold() in ("finished", "completed")):
        counts = {level_name(value).casefold(): rows for value, rows in frame[name].value_counts().items()}
        if len(counts) == 2 and (unfinished := sum(counts.get(no, 0) for no in ("0", "false", "no"))):
            finished = sum(counts.values()) - unfinished
            yield f"Partial sessions: by {name}, {finished:,} rows are finished and {unfinished:,} are not."


def _infinite(frame: pd.DataFrame) -> Iterator[str]:
    if names := [
        name for name, values in frame.items() if is_numeric_dtype(values) and np.isinf(values.to_numpy()).any()
    ]:
        yield f"Infinite values in {some_of(names)}."
