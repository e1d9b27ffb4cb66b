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
from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.hypotheses.prepare.coded_steps import DATA, MADE, STEP, NotATable, StepInput, check_table
from ai_scientist_nb.hypotheses.prepare.preparer import Preparer
from ai_scientist_nb.hypotheses.prepare.table_steps import Frames
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.preparation import DerivedTable
from ai_scientist_nb.study.records import load
from ai_scientist_nb.study.stage import locate

Prepare = Callable[[pd.DataFrame, Frames], Any]


@dataclass(frozen=True)
class StepContext:
    """The inputs of a step's `prepare` function, and the checks on what it returns."""

    table: DerivedTable
    data: pd.DataFrame
    tables: Frames

    @classmethod
    def open(cls, study: str = "", last_seen: str = "", table: str = "") -> "StepContext":
        """Load the inputs from the sandbox's folder or, when the notebook is run again later, from the study."""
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
        """Check the function's table, and print its outline."""
        made = self.made_by(prepare)
        print(f"{self.table.name}: {outline_of(made, 1200)}")
        for key in (key for key in self.table.by if key in self.data):
            if lost := len(set(self.data[key].dropna()) - set(made[key])):
                print(f"{lost} value(s) of {key} in `data` have no row.")

    def deliver(self, prepare: Prepare) -> None:
        """Check the function's table, and leave it in the sandbox's folder for the study."""
        self.made_by(prepare).to_parquet(MADE)

    def made_by(self, prepare: Prepare) -> pd.DataFrame:
        """Return the function's table, if it is as planned, repeatable and computed from `data`."""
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
