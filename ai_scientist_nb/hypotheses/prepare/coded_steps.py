"""Run the code of a preparation step, in a sandbox that holds its tables and nothing else."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ai_scientist_nb.data.frames import plain_frame
from ai_scientist_nb.errors import BadInput, ScientistError, suggestion
from ai_scientist_nb.execution import sandbox
from ai_scientist_nb.hypotheses.prepare.table_steps import Frames
from ai_scientist_nb.study.files import digest, write_atomically
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.preparation import DerivedTable
from ai_scientist_nb.study.records import Record
from ai_scientist_nb.study.settings import CellLimits

if TYPE_CHECKING:
    from ai_scientist_nb.execution.kernel import Kernel

STEP, DATA, MADE = "step.json", "data.parquet", "made.parquet"
OPENING = "from ai_scientist_nb.stages import StepContext\nbench = StepContext.open()\ndata = bench.data"
MOST_REMEMBERED = 16
# The plan is applied several times before it is locked, and each run of a step costs a kernel.
_made: dict[str, pd.DataFrame] = {}


class NotATable(ScientistError):
    """The function ran, but what it returned is not the table that the plan describes."""


class StepInput(Record):
    """What the sandbox is told: the table to make, and the names of the tables so far."""

    table: DerivedTable
    tables: list[str]


def run_step(table: DerivedTable, data: pd.DataFrame, tables: Frames, study: Study | None) -> pd.DataFrame:
    """Return the table that a step's code makes, from the cache if it is there. `verify` starts with no cache."""
    if not table.code:
        raise BadInput("its task has no code yet. Name a model that can write it, or give the code.")
    inputs = {name: _hashed(frame) for name, frame in tables.items()}
    key = digest([table.code, table.by, table.columns, _hashed(data), inputs])
    cached = study.path(f".cache/steps/{key[:32]}.parquet") if study else None
    if key not in _made:
        while len(_made) >= MOST_REMEMBERED:
            del _made[next(iter(_made))]
        _made[key] = pd.read_parquet(cached) if cached and cached.is_file() else _run(table, data, tables, study)
    if cached and not cached.is_file():
        write_atomically(cached, _made[key].to_parquet())
    return _made[key]


def _hashed(frame: pd.DataFrame) -> list[object]:
    return [list(frame), hashlib.sha256(pd.util.hash_pandas_object(frame, index=False).to_numpy()).hexdigest()]


def _run(table: DerivedTable, data: pd.DataFrame, tables: Frames, study: Study | None) -> pd.DataFrame:
    with step_kernel(table, data, tables, study) as kernel:
        for code in (OPENING, str(table.code), "bench.deliver(prepare)"):
            if failure := kernel.run(code).failure:
                raise BadInput(f"its code stopped with {str(failure)[:500]}")
        # The code shares a process with the checks, so they are made again out here.
        file = kernel.folder / MADE
        try:
            if file.is_symlink() or not file.is_file():
                raise NotATable("It left no table.")
            made = plain_frame(pd.read_parquet(file))
            check_table(table, data, made)
        except (NotATable, ValueError, OSError) as error:
            raise BadInput(f"its code was refused. {error}") from error
        return made


@contextmanager
def step_kernel(table: DerivedTable, data: pd.DataFrame, tables: Frames, study: Study | None) -> Iterator["Kernel"]:
    """Start a sandboxed kernel in a folder that holds only the step and its tables."""
    # These are slow to import, and most plans have no code.
    from ai_scientist_nb.execution.kernel import Kernel
    from ai_scientist_nb.execution.packages.environment import Environment

    confinement = sandbox.required("preparation code")
    if study and confinement.kind == "none":
        with study.changing_state() as state:
            state.ran_unsandboxed = True
    with tempfile.TemporaryDirectory(prefix="scientist-step-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        (folder / STEP).write_bytes(StepInput(table=table, tables=list(tables)).encoded())
        for file, frame in {DATA: data, **{f"{n}.parquet": frame for n, frame in enumerate(tables.values())}}.items():
            frame.to_parquet(folder / file, index=False)
        limits, packages = (study.settings.cell, Environment.of(study)) if study else (CellLimits(), None)
        with Kernel(folder, confinement, limits, packages=packages) as kernel:
            yield kernel


def check_table(table: DerivedTable, data: pd.DataFrame, made: pd.DataFrame) -> None:
    """Check that the table made from `data` has the planned columns, and one row for each key."""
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
