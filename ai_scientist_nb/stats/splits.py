"""Deal rows into a test set and folds, at random, by strata, by groups or by time."""

import numpy as np

from ai_scientist_nb.study.screening import SplitKind

NEVER_HELD_OUT = -1
HOLDOUT_SHARE = 0.2


def places(
    kind: SplitKind, keys: np.ndarray, random: np.random.Generator, strata: np.ndarray | None = None
) -> np.ndarray:
    """Return a place from 0 to 1 for each row, such that any stretch of places is a proper part of the data.

    `keys` are the rows' strata, groups or times. Rows of one group or time share a place. With `strata`, groups are
    spread evenly by the rarest stratum that each holds.
    """
    _, code, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    if kind == "time":
        return (code + 0.5) / len(sizes)
    if kind == "grouped" and strata is not None:
        _, stratum, counts = np.unique(strata, return_inverse=True, return_counts=True)
        rarest = np.full(len(sizes), len(counts))
        np.minimum.at(rarest, code, counts.argsort(kind="stable").argsort()[stratum])
        return ((places("stratified", rarest, random).argsort().argsort() + 0.5) / len(sizes))[code]
    if kind == "grouped":
        return (random.permutation(len(sizes))[code] + 0.5) / len(sizes)
    shuffled = random.permutation(len(keys))
    if kind == "random":
        return (shuffled + 0.5) / len(keys)
    rank = np.lexsort((shuffled, code)).argsort() - (sizes.cumsum() - sizes)[code]
    return (rank + random.random(len(sizes))[code]) / sizes[code]


def folds_of(
    kind: SplitKind, keys: np.ndarray, count: int, random: np.random.Generator, strata: np.ndarray | None = None
) -> np.ndarray:
    """Return the fold in which each row is held out. The earliest stretch of time has nothing to learn from."""
    place = places(kind, keys, random, strata)
    if count == 1:
        return np.where(place >= 1 - HOLDOUT_SHARE, 0, NEVER_HELD_OUT)
    return (place * (count + 1)).astype(int) - 1 if kind == "time" else (place * count).astype(int)


def trains_for(kind: SplitKind, folds: np.ndarray, fold: int) -> np.ndarray:
    """Return which rows are trained on when this fold is held out."""
    return folds < fold if kind == "time" else folds != fold
