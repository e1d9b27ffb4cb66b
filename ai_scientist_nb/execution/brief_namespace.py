"""Describe a kernel's variables for a small model. This runs inside the kernel.

A local model takes a second to read two lines, unless it has read the same start before. So tables come oldest first,
in words that do not depend on the task, and one with no new column is only named.
"""

import inspect
import re
from typing import Any

import pandas as pd

from ai_scientist_nb.data.codebook import describe_column
from ai_scientist_nb.data.in_memory import is_lazy, is_polars
from ai_scientist_nb.execution.namespace import ROOM, ROWS_TO_DESCRIBE_BY, own_variables

# The modules that a small model may use without importing them.
IMPORTS = {
    "plt": "import matplotlib.pyplot as plt",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "pg": "import pingouin as pg",
    "sns": "import seaborn as sns",
    "sm": "import statsmodels.api as sm",
    "smf": "import statsmodels.formula.api as smf",
    "stats": "from scipy import stats",
}
OTHERS = "Also defined: "
MOST_OTHERS, MOST_COLUMNS, MOST_LEVELS = 8, 40, 12


def describe(variables: dict[str, Any], about: str = "") -> str:
    """Describe the tables, and name the newest other variables. What the text `about` names is the last to go."""
    own = {name: value for name, value in own_variables(variables).items() if not name.startswith("_")}
    words, lines, others, columns = set(re.findall(r"\w+", about)), list[str](), list[str](), set[Any]()
    for name, value in own.items():
        has_room = name in words or sum(map(len, lines)) < ROOM
        is_table = isinstance(value, pd.DataFrame) or (is_polars(value) and not is_lazy(value))
        if is_table and has_room and (name in words or set(value.columns) - columns):
            lines += _table(name, value, about)
            columns.update(value.columns)
        elif not inspect.ismodule(value):
            others.append(name)
    named = [name for name in others if name in words or name in IMPORTS or name in others[-MOST_OTHERS:]]
    if named:
        lines.append(OTHERS + ", ".join(f"{name} ({type(own[name]).__name__})" for name in named))
    return "\n".join(lines)


def _table(name: str, table: Any, about: str) -> list[str]:
    advice = f" of Polars, so work on {name}.to_pandas()" if is_polars(table) else ""
    table = table.to_pandas() if advice else table
    index = [level for level in table.index.names if level is not None]
    lines = [f"{name}: DataFrame{advice}{f' indexed by {index}' if index else ''}, with columns"]
    shown = sorted(range(table.shape[1]), key=lambda place: str(table.columns[place]) not in about)[:MOST_COLUMNS]
    columns = table.columns.tolist()
    lines += [f"  {columns[place]!r}: {_column(table.iloc[:, place])}" for place in sorted(shown)]
    return lines + ([f"  and {table.shape[1] - len(shown)} more"] if table.shape[1] > len(shown) else [])


def _column(values: pd.Series) -> str:
    missing = ", some missing" if values.isna().any() else ""
    if values.dtype.kind in "fMmbc":
        return f"{'float' if values.dtype.kind == 'f' else values.dtype}{missing}"
    is_sampled, is_whole = len(values) > ROWS_TO_DESCRIBE_BY, values.dtype.kind in "iu"
    if is_sampled:
        values = values.sample(ROWS_TO_DESCRIBE_BY, random_state=0)
    column = describe_column(values.astype(float if is_whole else "str")).with_placeholders()
    if is_whole:
        ends = column.range if column.kind == "number" and not column.private else None
        return f"int, {ends[0]:.4g} to {ends[1]:.4g}{missing}" if ends else f"int{missing}"
    if column.kind == "category" and column.levels and not column.private:
        is_all = len(column.levels) <= MOST_LEVELS and not is_sampled
        return f"{'one of' if is_all else 'text such as'} {column.levels[: MOST_LEVELS if is_all else 3]}{missing}"
    return f"{'dates as text' if column.kind == 'date' else 'text'}{missing}"
