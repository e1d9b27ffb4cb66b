"""What an analyst looks at before choosing a model: each column's own distribution, and how rows repeat within units.

Nothing here relates one column's values to another's, so a plan that is made from it is still blind.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.data import masking
from ai_scientist_nb.data.codebook import Column, TableEntry
from ai_scientist_nb.data.sharing import FEWEST_UNITS, likely_units

MOST_COUNTED, MOST_LISTED = 7, 12
# In a wider table, such as an experiment's log, most columns with few values are bookkeeping.
NARROW, WIDEST = 20, 60
# The largest twentieth of an exponential distribution holds a fifth of its sum.
HEAVY_TAIL = 0.25


def shapes_of(table: TableEntry, frame: pd.DataFrame, known: Sequence[str] = ()) -> dict[str, str]:
    """Return a few words on the distribution of each column that has no withheld value."""
    if len(table.columns) > WIDEST:
        return {}
    unit, found = _unit(table, frame, known), {}
    for column in table.columns:
        if column.name == unit or column.name not in frame or not _may_describe(column):
            continue
        values, counted = frame[column.name], "rows"
        if unit and _is_constant(column, frame, unit):
            values, counted = values.groupby(frame[unit]).first(), "units"
        if column.distinct > MOST_LISTED or len(table.columns) <= NARROW:
            found[column.name] = "; ".join(_shape(column, values.dropna(), counted))
    return found


def design_of(table: TableEntry, frame: pd.DataFrame, known: Sequence[str] = ()) -> str:
    """Return a line on how many rows each unit has, and how many units reach the last occasion, if rows repeat."""
    if len(table.columns) > WIDEST or not (unit := _unit(table, frame, known)):
        return ""
    sizes = frame[unit].value_counts()
    usual = sizes.mode().max()
    rows = f"{usual} rows each"
    if sizes.nunique() > 1:
        rows = f"{sizes.min()} to {sizes.max()} rows each ({(sizes == usual).sum()} have {usual})"
    facts = [f"Rows repeat by {unit}: {len(sizes)} units, with {rows}"]
    others = [each for each in table.columns if each.name != unit and each.distinct > 1 and each.name in frame]
    if not table.participant and (constant := [each.name for each in others if _is_constant(each, frame, unit)]):
        facts.append(f"one value per unit of {', '.join(constant)}")
    for column in others:
        is_occasion = column.kind == "number" and column.distinct == sizes.max() and not column.missing
        if is_occasion and sizes.nunique() > 1 and not frame.duplicated([unit, column.name]).any():
            facts.append(f"{(frame[column.name] == frame[column.name].max()).sum()} have the last {column.name}")
    return "; ".join(facts) + "."


def _unit(table: TableEntry, frame: pd.DataFrame, known: Sequence[str]) -> str | None:
    """The participant, or else a column that is `known` to name a unit. Only with neither is there a guess."""
    names = [table.participant] if table.participant else known or likely_units(frame)
    counts = {name: frame[name].nunique() for name in names if name in frame}
    repeated = [name for name, count in counts.items() if FEWEST_UNITS <= count <= 0.8 * frame[name].count()]
    return max(repeated, key=counts.__getitem__, default=None)


def _is_constant(column: Column, frame: pd.DataFrame, unit: str) -> bool:
    if column.varies:
        return column.varies == "between"
    return bool(frame[column.name].groupby(frame[unit]).nunique().max() <= 1)


def _may_describe(column: Column) -> bool:
    is_withheld = column.private or masking.current().by_column.get(column.name)
    return column.kind in ("number", "category") and not is_withheld


def _shape(column: Column, values: pd.Series, counted: str) -> Iterator[str]:
    is_number = is_numeric_dtype(values)
    if column.distinct <= MOST_COUNTED:
        counts = values.value_counts().sort_index()
        if is_number and not column.is_grouping:
            yield f"values {_listed(counts.index)}"
        yield f"{counted} of each: {', '.join(map(str, counts)) if counts.nunique() > 1 else counts.iloc[0]}"
    elif is_number and column.distinct <= MOST_LISTED:
        yield f"values {_listed(np.unique(values))}"
    elif is_number:
        yield from _spread(np.sort(values[np.isfinite(values)].to_numpy(float)))


def _spread(ordered: np.ndarray) -> Iterator[str]:
    if (np.diff(ordered) == 1).all():  # It only numbers the rows.
        return
    yield f"quartiles {_listed(np.quantile(ordered, [0.25, 0.5, 0.75]))}"
    if ordered[0] == 0 and (zeros := (ordered == 0).mean()) >= 0.05:
        yield f"{zeros:.0%} zeros"
    top = max(FEWEST_UNITS, len(ordered) // 20)
    if ordered[0] >= 0 and (share := ordered[-top:].sum() / ordered.sum()) > HEAVY_TAIL * 20 * top / len(ordered):
        yield f"the top {top} hold {share:.0%} of the sum"


def _listed(numbers: np.ndarray | pd.Index) -> str:
    return ", ".join(f"{float(f'{each:.4g}'):g}" for each in numbers)
