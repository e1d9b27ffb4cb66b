"""Describe a kernel's variables for a model, in a bounded space. This runs inside the kernel."""

import inspect
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ai_scientist_nb.data import masking
from ai_scientist_nb.data.codebook import describe_column
from ai_scientist_nb.data.in_memory import is_lazy, is_polars
from ai_scientist_nb.data.outline import shortened

IPYTHON_NAMES = {"In", "Out", "exit", "quit", "get_ipython", "open"}
# What is said of all variables together is capped, so that a prompt does not grow with the notebook.
ROOM = 2400
ROOM_FOR_NAMES = 300
MOST_TABLES = 10
LONGEST_SUMMARY = 12
QUOTED = re.compile(r"""(?<!f)(?:"[^"\n{]*"|'[^'\n{]*')""")
ROWS_TO_DESCRIBE_BY = 200_000


def own_variables(variables: dict[str, Any]) -> dict[str, Any]:
    """Return the variables without IPython's own names and history."""

    def is_history(name: str) -> bool:
        return name.startswith("__") or (name.strip("_i0123456789") in ("", "h", "oh", "dh") and name.startswith("_"))

    return {name: value for name, value in variables.items() if name not in IPYTHON_NAMES and not is_history(name)}


def describe(variables: dict[str, Any], about: str = "", others: bool = True) -> str:
    """Describe the variables that the text `about` names and then, with `others`, the newest of the rest."""
    words = set(re.findall(r"\w+", about if others else QUOTED.sub("", about)))
    shown = {name: value for name, value in own_variables(variables).items() if not name.startswith("_")}
    shown = {name: value for name, value in shown.items() if name in words or (others and not _is_ours(value))}
    modules = [f"{name} = {value.__name__}" for name, value in shown.items() if inspect.ismodule(value)]
    names = [name for name in reversed(shown) if not inspect.ismodule(shown[name])]
    names.sort(key=lambda name: (name not in words, not _holds_tables(shown[name])))
    lines, left_out, room = [], [], ROOM
    for name in names:
        line = f"{name}: {_describe(shown[name], about, room)}" if room > 40 else None
        if line and len(line) <= room + ROOM_FOR_NAMES:
            lines.append(line)
            room -= len(line)
        else:
            left_out.append(name)
    if left_out:
        lines.append(f"Also defined: {_listed(left_out)}")
    if modules:
        lines.append(f"Modules: {_listed(modules)}")
    return "\n".join(lines)


def data_columns(variables: dict[str, Any]) -> list[str]:
    """Return the columns of the tables that are too long to be summaries."""
    tables = filter(_is_table, own_variables(variables).values())
    return sorted({str(name) for table in tables if len(table) > LONGEST_SUMMARY for name in table.columns})


def _is_table(value: Any) -> bool:
    return isinstance(value, pd.DataFrame) or (is_polars(value) and not is_lazy(value))


def _is_ours(value: Any) -> bool:
    if inspect.ismodule(value):
        return value.__name__.startswith("ai_scientist_nb")
    return str((value if inspect.isclass(value) else type(value)).__module__).startswith("ai_scientist_nb")


def _holds_tables(value: Any) -> bool:
    parts = list(value.values()) if isinstance(value, dict) else [value]
    return bool(parts) and all(map(_is_table, parts))


def _listed(names: list[str], room: int = ROOM_FOR_NAMES) -> str:
    text = ", ".join(names)
    return text if len(text) <= room else f"{text[:room].rpartition(', ')[0]}, ... ({len(names)} in all)"


def _describe(value: Any, about: str, room: int) -> str:
    if _is_table(value):
        return _table(value, about, room)
    if is_lazy(value):
        with suppress(Exception):  # Its query is at fault, which a task that runs it will hear of.
            return (
                f"Polars LazyFrame of {_listed([f'{name} ({kind})' for name, kind in value.collect_schema().items()])}"
            )
    if _holds_tables(value):
        tables = sorted(value.items(), key=lambda item: str(item[0]) not in about)[:MOST_TABLES]
        return "dict of tables" + "".join(f"\n [{k!r}]: {_table(t, about, room // len(tables))}" for k, t in tables)
    if isinstance(value, pd.Series | np.ndarray):
        return f"{type(value).__name__}, shape {value.shape}, {value.dtype}{_index(value)}"
    if inspect.isfunction(value):
        return f"function({', '.join(inspect.signature(value).parameters)})"
    if type(value) in (list, tuple, dict, set):
        return f"{type(value).__name__} of {len(value)}"
    # A string may be a key or a password, so only numbers show their values.
    if isinstance(value, float | np.number) or (type(value) is int and abs(value) < 10**6):
        return masking.mask(f"{value:.6g}", True)
    return type(value).__name__


def _table(table: Any, about: str, room: int) -> str:
    """Columns that do not fit are only named. Those that the task mentions are the last to go."""
    if is_polars(table):
        return f"Polars {_table(table.to_pandas(), about, room)}"
    text = f"DataFrame, {len(table)} rows x {table.shape[1]} columns{_index(table)}"
    named = [str(name) in about for name in table.columns]
    positions = sorted(range(table.shape[1]), key=lambda position: not named[position])
    lines: dict[int, str] = {}
    while positions and len(text) + sum(map(len, lines.values())) <= room * 0.7:
        position = positions.pop(0)
        lines[position] = f"\n  {table.columns[position]}: {_column(table.iloc[:, position])}"
    rest = _listed([str(table.columns[position]) for position in positions], int(room * 0.3))
    return text + "".join(lines[position] for position in sorted(lines)) + (f"\n  and {rest}" if rest else "")


def _index(value: Any) -> str:
    names = [str(name) for name in getattr(getattr(value, "index", None), "names", []) if name is not None]
    return f", indexed by {', '.join(names)}" if names else ""


def _column(values: pd.Series) -> str:
    missing = f"; {count} missing" if (count := values.isna().sum()) else ""
    if pd.api.types.is_datetime64_any_dtype(values) or pd.api.types.is_bool_dtype(values):
        return f"{values.dtype}{missing}"
    numeric = pd.api.types.is_any_real_numeric_dtype(values)
    if not numeric and len(values) > ROWS_TO_DESCRIBE_BY:
        values = values.sample(ROWS_TO_DESCRIBE_BY, random_state=0)
    plain = values.astype(float).replace([np.inf, -np.inf], np.nan) if numeric else values.astype("str")
    column = describe_column(plain).with_placeholders()
    summary = ", ".join(column.levels) if column.kind == "number" and column.levels else column.summary()
    return f"{values.dtype}; {shortened(summary, 200)}{missing}"
