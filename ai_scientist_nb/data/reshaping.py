"""Joining, stacking and spreading tables. None of them multiplies or merges rows unasked."""

from collections.abc import Iterable, Sequence

import pandas as pd
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.data.grid import MAX_CELLS
from ai_scientist_nb.data.tables import level_name, levels_of
from ai_scientist_nb.errors import BadInput, suggestion

MOST_SPREAD = 2000


def require_columns(names: Iterable[str], frame: pd.DataFrame, table: str = "the table") -> None:
    """Check that the table has these columns."""
    for name in (name for name in names if name not in frame):
        raise BadInput(f'{table} has no column "{name}"; {suggestion(name, frame)}')


def has_partner(frame: pd.DataFrame, other: pd.DataFrame, keys: Sequence[str]) -> pd.Series:
    """Return, for each row, whether `other` has its keys. A missing key matches nothing, not even another."""
    own, theirs = (pd.MultiIndex.from_frame(each[list(keys)]) for each in (frame, other))
    return frame[list(keys)].notna().all(axis=1) & own.isin(theirs)


def joined(left: pd.DataFrame, right: pd.DataFrame, keys: list[str], other: str, keep_unmatched: bool) -> pd.DataFrame:
    """Join two tables. A column of both is kept once if they agree, or else the second is named after its table."""
    require_columns(keys, right, other)
    for key in (key for key in keys if is_numeric_dtype(left[key]) != is_numeric_dtype(right[key])):
        raise BadInput(
            f"{key} holds numbers in one table and text in the other, so no rows match. "
            f"Derive a variable with number({key}) in both, and join by that."
        )
    matched = has_partner(left, right, keys)
    if not matched.any():
        raise BadInput(f"no row matches one of {other} by {', '.join(keys)}. Check how each table writes them.")
    right = right[has_partner(right, left, keys)]
    if left[matched].duplicated(keys).any() and right.duplicated(keys).any():
        raise BadInput(
            f"{' and '.join(keys)} repeat(s) in both tables, so each row would be paired with several. "
            "Add a key, exclude the duplicates, or summarise one table first."
        )
    renamed = {name: f"{name}_{other}" for name in right if name in left and name not in keys}
    for taken in (name for name in renamed.values() if name in left or name in right):
        raise BadInput(f'the join needs the name "{taken}", which a column already has.')
    both = (left if keep_unmatched else left[matched]).merge(right.rename(columns=renamed), "left", keys)
    paired = both[has_partner(both, right, keys)] if renamed else both
    return both.drop(columns=[new for old, new in renamed.items() if paired[old].equals(paired[new])])


def stacked(frame: pd.DataFrame, columns: list[str], names: str, values: str) -> pd.DataFrame:
    """Stack columns into one of `values`, beside one of their `names`."""
    require_columns(columns, frame)
    rest = [name for name in frame if name not in columns]
    if names == values or names in rest or values in rest:
        raise BadInput(f'names and values must be two new columns, but are "{names}" and "{values}".')
    filled = [name for name in columns if frame[name].count()]
    if len({is_numeric_dtype(frame[name]) for name in filled}) > 1:
        raise BadInput("some of the columns to stack hold numbers, and others text.")
    if len(frame) * len(columns) * (len(rest) + 2) > MAX_CELLS:
        raise BadInput(f"the stacked table would pass the limit of {MAX_CELLS:,} cells. Summarise it first.")
    kind = frame[(filled or columns)[0]].dtype
    return pd.concat(frame[rest].assign(**{names: name, values: frame[name].astype(kind)}) for name in columns)


def spread(frame: pd.DataFrame, keys: list[str], columns: list[str], names: str) -> pd.DataFrame:
    """Make a column for each level, such as score_pre. Other columns stay if they have one value for each key."""
    require_columns([*columns, names], frame)
    if len({*keys, *columns, names}) < len(keys) + len(columns) + 1:
        raise BadInput("by, spread and names must name different columns.")
    if repeated := frame.duplicated([*keys, names]).sum():
        raise BadInput(
            f"{repeated:,} row(s) repeat another's {', '.join([*keys, names])}, so they would share a cell. "
            "Summarise the table first."
        )
    if len(levels_of(frame[names])) * len(columns) > MOST_SPREAD:
        raise BadInput(f"spreading by {names} would pass the limit of {MOST_SPREAD:,} new columns.")
    groups = frame.drop(columns=[*columns, names]).groupby(keys)
    wide = groups.first().loc[:, groups.nunique().max() <= 1]
    for column in columns:
        for level, values in frame.set_index([*keys, names])[column].unstack().items():
            if (name := f"{column}_{level_name(level)}") in wide or name in keys:
                raise BadInput(f'spreading needs the name "{name}", which a column already has.')
            wide = pd.concat([wide, values.rename(name)], axis=1)
    return wide.reset_index()
