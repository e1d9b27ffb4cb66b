"""A DataFrame from memory as a Parquet file, which also says what only its columns' types said."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from pandas.api import types

from ai_scientist_nb.data.frames import as_text
from ai_scientist_nb.data.grid import Annotation, column_names
from ai_scientist_nb.data.row_names import form_of
from ai_scientist_nb.errors import BadInput

METADATA_KEY = b"ai-scientist-nb"


def is_polars(value: object) -> bool:
    """Say whether a value is a Polars DataFrame, lazy or not. Polars itself is never imported."""
    return any(each.__module__.startswith("polars") and "Frame" in each.__name__ for each in type(value).__mro__)


def is_lazy(value: object) -> bool:
    """Say whether a value is a Polars query, which holds no rows until it is collected."""
    return is_polars(value) and hasattr(type(value), "collect")


def is_frame(value: object) -> bool:
    """Say whether a value is a table of pandas, Polars or Arrow."""
    return isinstance(value, pd.DataFrame | pd.Series | pa.Table) or is_polars(value)


def as_pandas(table: Any) -> pd.DataFrame:
    """Return a table as a pandas DataFrame, in which whole numbers stay exact beside missing values."""
    if is_polars(table):
        table = table.lazy().collect().to_arrow()
    if isinstance(table, pa.Table):
        table = table.to_pandas(integer_object_nulls=True)
    return table.to_frame() if isinstance(table, pd.Series) else table


def write_frame(table: Any, path: Path) -> None:
    """Write a table for a study to read, with its index as columns."""
    frame = _with_index(as_pandas(table))
    if frame.empty:
        raise BadInput(f"The table {path.stem} is empty.")
    columns, declared = {}, {}
    for name, (_, values) in zip(column_names(list(frame), []), frame.items(), strict=True):
        columns[name], declared[name] = _column(values)
    pyarrow.parquet.write_table(pa.table(columns, metadata={METADATA_KEY: json.dumps(declared)}), path)


def annotations_in(schema: pa.Schema) -> dict[str, Annotation]:
    """Return what `write_frame` said of a file's columns. Of any other file it is nothing."""
    declared = json.loads((schema.metadata or {}).get(METADATA_KEY, "{}"))
    return {name: Annotation(**own) for name, own in declared.items() if own and name in schema.names}


def _title(name: object) -> str:
    return "_".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """An index that only numbers the rows, or repeats a column, adds nothing."""
    index, frame = frame.index, frame.set_axis(list(map(_title, frame)), axis=1).reset_index(drop=True)
    for level, name in reversed(list(enumerate(index.names))):
        values = pd.Series(index.set_names([None] * index.nlevels).get_level_values(level))
        is_numbering = name is None and types.is_integer_dtype(values) and form_of(values) != "time"
        if not is_numbering and not any(title == str(name) and values.equals(own) for title, own in frame.items()):
            unnamed = "date" if values.dtype.kind == "M" or isinstance(values.dtype, pd.PeriodDtype) else "index"
            title = unnamed if name is None else _title(name)
            frame.insert(0, f"{title}_index" if title in frame else title, values, allow_duplicates=True)
    return frame


def _column(values: pd.Series) -> tuple[pa.Array, dict[str, Any]]:
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.cat.remove_unused_categories()
        return _texts(values), {
            "categories": list(map(as_text, values.cat.categories)),
            "is_ordered": values.cat.ordered,
        }
    if values.dtype.kind == "m":
        return pa.array(values.dt.total_seconds(), from_pandas=True), {"unit": "s"}
    if values.dtype.kind in "iuf" and not isinstance(values.dtype, pd.SparseDtype):
        return pa.array(values, from_pandas=True), {}
    if types.infer_dtype(values) in ("floating", "mixed-integer-float", "decimal"):
        return pa.array(values.map(float, na_action="ignore").astype("Float64")), {}
    return _texts(values), {}


def _texts(values: pd.Series) -> pa.Array:
    if not isinstance(values.dtype, pd.StringDtype):
        values = values.astype(object).map(as_text, na_action="ignore").astype("str")
    return pa.array(values, from_pandas=True).cast(pa.string())
