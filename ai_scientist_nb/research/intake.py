"""The intake stage: read the data files, and describe them in a codebook."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import pandas as pd

from ai_scientist_nb.data import masking
from ai_scientist_nb.data.codebook import Codebook, count_shared, describe
from ai_scientist_nb.data.codings import add_codings
from ai_scientist_nb.data.doubts import questions_about
from ai_scientist_nb.data.samples import Samples, read_samples
from ai_scientist_nb.data.simulated import refuse_simulated
from ai_scientist_nb.data.tables import Table, read_tables
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.research.collecting.given_data import ask_about_given_data
from ai_scientist_nb.study import archives, layout
from ai_scientist_nb.study.answers import ask
from ai_scientist_nb.study.files import file_fingerprint, fingerprint
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.reading import FileReading, Reading
from ai_scientist_nb.study.request import Request
from ai_scientist_nb.study.stage import Stage

MOST_PROBLEMS_SHOWN = 5


def start(study: str, question: str, data: str | Sequence[str], notes: str, plan: str) -> bool:
    """Create or update a study from a notebook's parameters. False if they ask for nothing."""
    if not (question or data or notes or plan):
        return False
    if not study:
        raise BadInput("Name the study's folder with `-p study FOLDER`.")
    files = (data,) if isinstance(data, str) and data else tuple(data)
    settings = {"question": question} if question else {}
    request = Request(Path(study), files, Path(notes) if notes else None, Path(plan) if plan else None, settings)
    with request.applied() as opened:
        return "intake" not in opened.state.finished or bool(opened.changed_inputs("intake"))


def raw_tables(study: Study) -> dict[str, Table]:
    """By name. Stages share a kernel, so the files are read once for all of them."""
    settings = study.settings
    if missing := [name for name in settings.data if not study.has(name)]:
        raise BadInput(f"{missing[0]} is missing from the study. Give it again with --data.")
    if study.kind == "search":
        tables = [raw_samples(study, settings.data).table]
    else:
        tables = _read(_versions(study, settings.data), settings.reading.model_dump_json())
    for table in tables:
        refuse_simulated(table.name, table.frame)
    masking.learn_later(str(study.root), None)
    return {table.name: table for table in tables}


def raw_samples(study: Study, names: Sequence[str]) -> Samples:
    """A search's training or test files."""
    if missing := [name for name in names if not study.has(name)]:
        raise BadInput(f"{missing[0]} is missing from the study. Give it again with --data or --test.")
    reading = study.settings.reading
    # What was answered about a column of the training data holds for the test data too.
    columns = [reading.of(Path(name).name).column or {} for name in study.settings.data if name not in names]
    if answered := {name: own for each in columns for name, own in each.items()}:
        shared = {name: own.model_copy(update={"repeated_ids": None}) for name, own in answered.items()}
        for_tests = {Path(name).name: FileReading(column=shared) for name in names}
        reading = reading.model_copy(update={"file": for_tests | reading.file})
    return _read_samples(_versions(study, names), reading.model_dump_json())


def _versions(study: Study, names: Sequence[str]) -> tuple[tuple[Path, str | None], ...]:
    return tuple((study.path(name), file_fingerprint(study.path(name))) for name in names)


def guard_private_values(study: Study, codebook: Codebook) -> None:
    """A run that resumes late has read no table, and so would not know the names and free text that it must mask."""
    if any(column.private for table in codebook.tables for column in table.columns):
        masking.learn_later(str(study.root), lambda: all(map(study.has, study.settings.data)) and raw_tables(study))


def raw_frames(study: Study) -> dict[str, pd.DataFrame]:
    return {name: table.frame.copy(deep=False) for name, table in raw_tables(study).items()}


def forget_raw_tables() -> None:
    _read.cache_clear()
    _read_samples.cache_clear()


@lru_cache(maxsize=1)
def _read(files: tuple[tuple[Path, str | None], ...], reading: str) -> list[Table]:
    return read_tables([path for path, _ in files], Reading.model_validate_json(reading))


@lru_cache(maxsize=2)
def _read_samples(files: tuple[tuple[Path, str | None], ...], reading: str) -> Samples:
    return read_samples([path for path, _ in files], Reading.model_validate_json(reading))


def codebook_of(tables: Sequence[Table], root: Path | None = None) -> Codebook:
    hashes = {
        path: fingerprint(archives.content_of(path)) if path.is_dir() else str(file_fingerprint(path))
        for path in {table.path for table in tables if table.path}
    }
    entries = [
        describe(table, table.path.relative_to(root).as_posix() if root else table.path.name, hashes[table.path])
        for table in tables
        if table.path
    ]
    frames = {table.name: table.frame for table in tables}
    add_codings(entries, frames)
    count_shared(entries, frames)
    return Codebook(tables=entries)


def make_codebook(stage: Stage) -> Codebook:
    tables = list(raw_tables(stage.study).values())
    # A plan names columns, so the header of its only table is settled before one is written.
    if len(tables) == 1 and (about_header := questions_about(tables[0], ())):
        ask(stage, about_header)
    codebook = codebook_of(tables, stage.study.root)
    for entry in codebook.tables:
        for note in entry.notes + entry.warnings:
            stage.notice(f"{entry.name}: {note}")
        unusable = [column for column in entry.columns if column.problem]
        for column in unusable[:MOST_PROBLEMS_SHOWN]:
            stage.notice(f"The column {column.name} cannot be analysed as it is: {column.problem}.")
        if more := len(unusable[MOST_PROBLEMS_SHOWN:]):
            stage.notice(f"Nor can {more} more columns of {entry.name}. `scientist describe` lists them.")
    if not codebook.tables:
        print("There are no data yet.")
    stage.save(layout.CODEBOOK, codebook)
    ask_about_given_data(stage, codebook)
    return codebook


def overview(codebook: Codebook) -> pd.DataFrame:
    rows = [
        (table.name, column.name, column.kind, column.unit or "", column.varies or "", column.missing, column.summary())
        for table in codebook.tables
        for column in table.columns
    ]
    titles = ["table", "column", "kind", "unit", "varies", "missing", "values"]
    return pd.DataFrame(rows, columns=titles).set_index(titles[:2])
