"""Measure how alike the rows that share a key are, beyond what the key's own size or order explains."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

MOST_GROUPS, MOST_ROWS_EACH, MOST_SORTED = 400, 20, 50_000
# Traits are sometimes mistyped, so a column is constant if it agrees in this share of the pairs that could differ.
CONSTANT = 0.95


@dataclass(frozen=True)
class Likeness:
    """For each column: the `share` of its variance that lies between groups, its `p`, and whether it `is_constant`."""

    share: np.ndarray
    p: np.ndarray
    is_constant: np.ndarray


def sample_of(codes: np.ndarray, shuffled: np.ndarray) -> np.ndarray:
    """Return the numbers of some rows of some groups that have several, in order of their codes. -1 is no group."""
    sizes = np.bincount(codes + 1)
    several = np.flatnonzero(sizes[1:] > 1)
    start = max(0, (len(several) - MOST_GROUPS) // 2)
    is_taken = np.zeros(len(sizes), bool)
    is_taken[several[start : start + MOST_GROUPS] + 1] = True
    rows = shuffled[is_taken[codes[shuffled] + 1]][:MOST_SORTED]
    rows = rows[np.argsort(codes[rows], kind="stable")]
    place = np.arange(len(rows)) - np.searchsorted(codes[rows], codes[rows])
    return np.asarray(rows[place < MOST_ROWS_EACH])


def likeness(codes: np.ndarray, values: np.ndarray, is_ordered: bool) -> Likeness:
    """Measure how alike each group's rows are. `values` are ranks from 0 to 1 or NaN, for the sorted `codes`.

    Rows of one age are alike in much, but so are those of the next age. Rows of one patient are unlike the next
    patient's. So where the key has an order, a group's mean is compared with the line between its neighbours' means.
    """
    _, starts, sizes = np.unique(codes, return_index=True, return_counts=True)
    filled = np.nan_to_num(values, nan=0.5).astype(float)
    means = np.add.reduceat(filled, starts) / sizes[:, None]
    freedom = len(codes) - len(sizes)
    within = ((filled - np.repeat(means, sizes, axis=0)) ** 2).sum(axis=0) / freedom
    if is_ordered:
        apart = (np.diff(means, 2, axis=0) ** 2) / 6
        noise, between_freedom = (1 / sizes[:-2] + 4 / sizes[1:-1] + 1 / sizes[2:]) / 6, (len(sizes) - 2) / 2
    else:
        apart = (means - filled.mean(axis=0)) ** 2 * len(sizes) / (len(sizes) - 1)
        noise, between_freedom = 1 / sizes, len(sizes) - 1
    between = (apart / noise[:, None]).mean(axis=0)
    share = (between - within) / (1 / noise).mean() / filled.var(axis=0).clip(1e-12)
    same = (codes[1:] == codes[:-1])[:, None] & ~np.isnan(values[1:] + values[:-1])
    differing = ((values[1:] != values[:-1]) & same).sum(axis=0) / same.sum(axis=0).clip(1)
    by_chance = np.array([_chance_of_differing(column) for column in values[starts].T])
    # A column that is nearly always the same would look constant within any groups.
    is_constant = (differing <= (1 - CONSTANT) * by_chance) & (by_chance * same.sum(axis=0) >= 7)
    return Likeness(share.clip(0, 1), fdtrc(between_freedom, freedom, between / within.clip(1e-12)), is_constant)


def _chance_of_differing(values: np.ndarray) -> float:
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return float(1 - ((counts / counts.sum()) ** 2).sum()) if len(counts) else 0.0
