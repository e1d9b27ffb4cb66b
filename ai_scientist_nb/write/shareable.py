"""Copies of a notebook's tables that may leave the machine, on which an export replays."""

import re
from pathlib import PurePosixPath

import pandas as pd

from ai_scientist_nb.data import masking, study_values
from ai_scientist_nb.data.raw import raw_tables
from ai_scientist_nb.data.tables import level_name
from ai_scientist_nb.execution.notebooks import read_notebook
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study

FOLDER = "shareable"
ADVICE = "An export holds only the columns that the code names. Name any other in a comment, or add --raw-data."
SEPARATORS = {".csv": ",", ".tsv": "\t"}


def stand_in_for(name: str) -> str:
    """Name the shareable copy of one of a study's data files."""
    return f"{FOLDER}/{PurePosixPath(name).name}"


def shareable_tables(study: Study) -> dict[str, bytes]:
    """Return each CSV, TSV or Parquet file with only the columns that the code names, and withheld values recoded."""
    if not study_values.has_raw_data(study):  # An export has these alone.
        return {name: study.path(name).read_bytes() for name in stored_in(study)}
    masking.forget()
    study_values.guard(study)
    cells = read_notebook(study.path(layout.OWN_NOTEBOOK)).cells
    modules = [path.read_text(errors="replace") for path in study.path(layout.OWN_MODULES).glob("*.py")]
    code, files = "\n".join([*(cell.source for cell in cells if cell.cell_type == "code"), *modules]), {}
    for table in raw_tables(study).values():
        suffix = table.path.suffix.lower() if table.path else ""
        named = [name for name in table.frame if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code)]
        if table.path and suffix in (*SEPARATORS, ".parquet"):
            frame = pd.DataFrame({name: _recoded(table.frame[name]) for name in named}, index=table.frame.index)
            text = (
                "" if suffix == ".parquet" else frame.to_csv(sep=SEPARATORS[suffix], index=False, lineterminator="\n")
            )
            files[stand_in_for(table.path.name)] = text.encode() or frame.to_parquet(index=False)
    return files


def stored_in(study: Study) -> list[str]:
    """Name the shareable copies that the study holds."""
    return list(filter(study.has, map(stand_in_for, study.settings.data)))


def _recoded(values: pd.Series) -> pd.Series:
    """Numbers stay numbers, as they do in the exported code. Whole ones stay whole, as pandas read them at first."""
    if entries := masking.current().by_column.get(str(values.name)):
        codes = {
            value: float(entry.placeholder.rstrip("]").rpartition(" ")[2]) if entry.is_number else entry.placeholder
            for value in values.dropna().unique()
            if (entry := entries.get(level_name(value)))
        }
        values = values.map(lambda value: codes.get(value, value))
    is_whole = values.dtype == float and bool(((values % 1 == 0) & (values.abs() < 2**53)).all())
    return values.astype(int) if is_whole else values
