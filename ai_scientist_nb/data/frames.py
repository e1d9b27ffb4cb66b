"""A library's DataFrame as a grid, so that every format gives the same table for the same values."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from ai_scientist_nb.data.grid import Annotation, Grid, NoRows, check_shape, column_names

LARGEST_EXACT = 10**15


def grid_from(frame: pd.DataFrame, name: str, annotations: dict[str, Annotation] | None = None) -> Grid:
    """Return a DataFrame as a grid."""
    if frame.empty:
        raise NoRows(f"{name} has no rows of data.")
    check_shape(len(frame), frame.shape[1], name)
    grid = Grid(name, {}, np.arange(1, len(frame) + 1), annotations=annotations or {})
    for title, (_, values) in zip(column_names(list(map(str, frame)), grid.notes), frame.items(), strict=True):
        grid.columns[title] = pa.chunked_array([_as_column(values)])
        if values.dtype == object and any(isinstance(value, float) for value in values.dropna()):
            grid.pointed.add(title)
    return grid


def _as_column(values: pd.Series) -> pa.Array:
    """Floats where they are exact, and otherwise text as a CSV file would hold it."""
    if types.is_float_dtype(values) or (types.is_integer_dtype(values) and not (values.abs() >= LARGEST_EXACT).any()):
        return pa.array(values.to_numpy(np.float64, na_value=np.nan))
    if not isinstance(values.dtype, pd.StringDtype):
        values = values.astype(object).map(as_text, na_action="ignore").astype("str")
    text = pa.array(values).cast(pa.string()).fill_null("")
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def as_text(value: object) -> str:
    """Return a value as a CSV file would hold it."""
    if isinstance(value, list | dict | np.ndarray):
        return json.dumps(value, ensure_ascii=False, default=_listed)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).removesuffix(" 00:00:00")


def _listed(part: object) -> object:
    return part.tolist() if isinstance(part, np.ndarray | np.generic) else str(part)


def plain_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """Return anyone's DataFrame as one of floats and text under distinct names, as the readers give."""
    if not types.is_numeric_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    columns, names = {}, [str(name) for name in frame]
    if len(set(names)) < len(names):
        names = column_names(names, [])
    for name, (_, values) in zip(names, frame.items(), strict=True):
        is_plain = values.dtype in (np.float64, "str")
        plain = values if is_plain else _as_column(values).to_pandas().replace("", np.nan)
        columns[name] = plain.reset_index(drop=True)
    return pd.DataFrame(columns, copy=False)
