"""Find the cases that were entered more than once under one ID."""

import numpy as np
import pandas as pd


def later_entries(ids: pd.Series, files: pd.Series | None = None) -> np.ndarray:
    """For each row, whether its ID had an earlier entry: an earlier file if there are several, or else an earlier row."""
    if ids.is_monotonic_increasing and ids.is_unique:
        return np.zeros(len(ids), bool)
    if files is None:
        return (ids.duplicated() & ids.notna()).to_numpy()
    return ((files != files.groupby(ids).transform("first")) & ids.notna()).to_numpy()
