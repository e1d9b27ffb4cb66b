"""What the code of a preparation step is given, and how its table is checked. This runs in the sandbox, beside it."""

import contextlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ai_scientist_nb.data.frames import plain_frame
from ai_scientist_nb.data.outline import outline_of
from ai_scientist_nb.data.raw import raw_frames
from ai_scientist_nb.errors import ScientistError, suggestion
from ai_scientist_nb.hypotheses.prepare.preparer import Preparer
from ai_scientist_nb.hypotheses.prepare.table_steps import Frames
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.preparation import DerivedTable
from ai_scientist_nb.study.records import Record, load
from ai_scientist_nb.study.stage import locate

STEP, DATA, MADE = "step.json", "data.parquet", "made.parquet"
Prepare = Callable[[pd.DataFrame, Frames], Any]


class NotATable(ScientistError):
    """The function ran, but what it returned is not the table that the plan describes."""


class StepInput(Record):
    table: DerivedTable
    tables: list[str]


@dataclass(frozen=True)
class StepContext:
    table: DerivedTable
    data: pd.DataFrame
    tables: Frames

    @classmethod
    def open(cls, study: str = "", last_seen: str = "", table: str = "") -> "StepContext":
        """From the files in the sandbox's folder or, when the notebook is run again later, from the study."""
        if Path(STEP).is_file():
            step = load(StepInput, Path(STEP))
            tables = {name: pd.read_parquet(f"{number}.parquet") for number, name in enumerate(step.tables)}
            return cls(step.table, pd.read_parquet(DATA), tables)
        found = locate(study, last_seen)
        plan = found.load(Lock, layout.LOCK).plan
        preparer = Preparer(plan, raw_frames(found), found)
        for each in plan.table:
            if each.name == table:
                return cls(each, preparer.making(each).selected().reset_index(drop=True), preparer.frames)
            preparer.make(each)
        raise ScientistError(f'The plan no longer has a table "{table}".')

    def check(self, prepare: Prepare) -> None:
        made = self.made_by(prepare)
        print(f"{self.table.name}: {outline_of(made, 1200)}")
        for key in (key for key in self.table.by if key in self.data):
            if lost := len(set(self.data[key].dropna()) - set(made[key])):
                print(f"{lost} value(s) of {key} in `data` have no row.")

    def deliver(self, prepare: Prepare) -> None:
        self.made_by(prepare).to_parquet(MADE)

    def made_by(self, prepare: Prepare) -> pd.DataFrame:
        made = self._call(prepare, self.data)
        check_table(self.table, self.data, made)
        with contextlib.redirect_stdout(io.StringIO()):
            if not made.equals(self._call(prepare, self.data)):
                raise NotATable("Two calls on the same data gave different tables. Use nothing random.")
            for key in [key for key in self.table.by if key in self.data and made[key].nunique() > 1][:1]:
                self._check_it_follows(prepare, key, made[key].iloc[0])
        return made

    def _check_it_follows(self, prepare: Prepare, key: str, value: object) -> None:
        try:
            rest = self._call(prepare, self.data[self.data[key] != value].reset_index(drop=True))
        except Exception:  # noqa: BLE001 (code that needs every level shows nothing either way)
            return
        if key in rest and (rest[key] == value).any():
            raise NotATable(f"A {key} kept its row after it was taken out of `data`. Compute the table from `data`.")

    def _call(self, prepare: Prepare, data: pd.DataFrame) -> pd.DataFrame:
        returned = prepare(data.copy(), {name: frame.reset_index(drop=True) for name, frame in self.tables.items()})
        if not isinstance(returned, pd.DataFrame):
            raise NotATable("`prepare` must return a DataFrame.")
        keyed = set(returned.index.names) & set(self.table.by) - set(returned)
        return plain_frame(
            returned.reset_index(list(keyed)).reset_index(drop=True) if keyed else returned.reset_index(drop=True)
        )


def check_table(table: DerivedTable, data: pd.DataFrame, made: pd.DataFrame) -> None:
    keys = ", ".join(table.by)
    for name in (name for name in (*table.by, *table.columns) if name not in made):
        raise NotATable(f'The table has no column "{name}"; {suggestion(name, made)}')
    if made.empty:
        raise NotATable("The table has no rows.")
    for name in (name for name in table.columns if not made[name].count()):
        raise NotATable(f"{name} has no value on any row.")
    if lacking := made[table.by].isna().any(axis=1).sum():
        raise NotATable(f"{lacking:,} row(s) have no {keys}.")
    if repeated := made.duplicated(table.by).sum():
        raise NotATable(f"There must be one row for each {keys}, but {repeated:,} row(s) repeat another's.")
    for key in (key for key in table.by if key in data):
        if invented := len(set(made[key]) - set(data[key])):
            raise NotATable(
                f"{invented:,} value(s) of {key} are not in `data`. Leave a key's values and type as they are."
            )
