"""Find the cases that were entered more than once under one ID."""

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype


def is_ascending(values: pd.Series) -> bool:
    """Return whether each number is above the last, which shows them distinct far faster than hashing does."""
    return is_float_dtype(values) and bool(((numbers := values.to_numpy())[1:] > numbers[:-1]).all())


def later_entries(ids: pd.Series, files: pd.Series | None = None) -> np.ndarray:
    """Return, for each row, whether its ID had an earlier row or, among many files, an earlier file."""
    if is_ascending(ids):
        return np.zeros(len(ids), bool)
    if files is None:
        return (ids.duplicated() & ids.notna()).to_numpy()
    return ((files != files.groupby(ids).transform("first")) & ids.notna()).to_numpy()
