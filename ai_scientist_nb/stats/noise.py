"""Tell rounding error from variation."""

import numpy as np
import pandas as pd

# Relative to the numbers that went in. It is a few dozen rounding errors, or the last digit of a saved file.
NOISE = 1e-14


def varies(values: np.ndarray, inputs: np.ndarray | None = None) -> bool:
    """Return whether the values differ by more than the rounding of the `inputs` from which they were computed."""
    return bool(np.ptp(values) > NOISE * np.abs(values if inputs is None else inputs).max())


def cancelled(total: pd.Series, part: pd.Series) -> pd.Series:
    """Return a sum or difference, which is zero wherever only the rounding of its part is left."""
    return total.mask(total.abs() < NOISE / 10 * part.abs(), 0)


def without_noise(values: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Return zero for each value that is nothing but the rounding of the inputs."""
    return np.where(np.abs(values) <= NOISE * np.abs(inputs).max(), 0, values)


def with_true_ties(values: np.ndarray) -> np.ndarray:
    """Return the values with those that are a rounding error apart made equal, so that they tie in rank."""
    sizes, places = np.unique(np.abs(values), return_inverse=True)
    is_new = np.diff(sizes, prepend=0) > 1e-11 * np.minimum(sizes + np.median(sizes), np.ptp(sizes) or 1)
    return np.sign(values) * np.maximum.accumulate(sizes * is_new)[places].reshape(values.shape)
