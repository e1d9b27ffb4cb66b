"""Find rows that were pasted twice, and tell them from the chance repeats of coarse data."""

from itertools import combinations, islice

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy.special import pdtrc

BY_CHANCE = 1e-3
GLANCE = 2000
MIXING = np.uint64(0x9E3779B97F4A7C15)
FEWEST_ROWS = 8
OFFSETS_TRIED = 6
MOST_PAIRED = 6
# Real tables have a few twins, such as the members of one household, and so few move no result far.
LEAST_SHARE = 0.05
# Columns go together, so rows are alike more often than their columns' own variety suggests.
DEPENDENCE = 30


def find_copies(frame: pd.DataFrame) -> np.ndarray:
    """Return, for each row, whether it is a copy of an earlier one."""
    copies = np.zeros(len(frame), bool)
    if len(frame) < 4 or _plainly_distinct(frame):
        return copies
    codes = {name: pd.factorize(values, use_na_sentinel=False)[0] for name, values in frame.items()}
    codes = {name: each for name, each in codes.items() if each.any()}
    if not codes:
        return copies
    rows = _numbered(list(codes.values()))
    copies = _pasted_runs(rows, 2)
    counters = [name for name in codes if _counts_rows(frame[name])]
    if counters and len(counters) < len(codes) and any(_has_fractions(frame[name]) for name in codes):
        # The rows may have been numbered after they were pasted.
        copies |= _pasted_runs(_numbered([each for name, each in codes.items() if name not in counters]), FEWEST_ROWS)
    left = np.flatnonzero(~copies)
    copies[left] = _scattered(frame.iloc[left], {name: each[left] for name, each in codes.items()}, rows[left])
    return copies


def _plainly_distinct(frame: pd.DataFrame) -> bool:
    """A quick proof for a long table of measurements, from a few of its columns."""
    fine = (name for name in frame if frame[name].dtype == np.float64 and _has_fractions(frame[name]))
    if len(frame) < GLANCE or not (measures := list(islice(fine, 5))):
        return False
    hashes = np.sort(_hashed([frame[name].to_numpy().view(np.uint64) for name in measures]))
    return not (hashes[1:] == hashes[:-1]).any()


def _has_fractions(values: pd.Series) -> bool:
    return is_numeric_dtype(values) and bool((values.iloc[:GLANCE] % 1 > 0).any())


def _counts_rows(values: pd.Series) -> bool:
    return is_numeric_dtype(values) and bool(((numbers := values.to_numpy())[1:] == numbers[:-1] + 1).all())


def _hashed(columns: list[np.ndarray]) -> np.ndarray:
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes ^= column.astype(np.uint64, copy=False)
        hashes *= MIXING
        hashes ^= hashes >> np.uint64(29)
        hashes += MIXING
    return hashes


def _numbered(columns: list[np.ndarray]) -> np.ndarray:
    """The same number for rows that are the same."""
    return pd.factorize(_hashed(columns))[0]


def _pasted_runs(rows: np.ndarray, fewest_different: int) -> np.ndarray:
    """Rows that repeat earlier ones in the same order, for longer than the table's own patterns explain."""
    size, copies, times = len(rows), np.zeros(len(rows), bool), np.bincount(rows)
    if times.max() < 2:
        return copies
    # How likely each row is to follow the one before it, judged by all but the two places that are compared.
    pairs = _numbered([rows[:-1], rows[1:]])
    following = (np.bincount(pairs)[pairs] - 2 + times[rows[1:]] / size).clip(1 / size) / (times[rows[:-1]] - 1).clip(1)
    surprise = np.concatenate([[0], np.cumsum(-np.log(following.clip(max=1)))])
    for offset in _offsets(rows):
        edges = np.flatnonzero(np.diff(rows[offset:] == rows[:-offset], prepend=False, append=False)) + offset
        begins, ends = edges[::2], edges[1::2]
        # Most pastes follow their original or end the table, so fewer places could have matched by chance.
        places = size ** (2.0 - (ends - begins >= offset) - (ends == size) / 2)
        first = np.log(size / times[rows[begins]])
        unlikely = first + surprise[ends - 1] - surprise[begins] > np.log(places / BY_CHANCE)
        unlikely &= ends - begins >= np.where(ends == size, 2, np.clip(offset, 3, FEWEST_ROWS))
        is_whole = (ends - begins == size - offset) & (size % offset == 0) & (offset >= max(FEWEST_ROWS, size / 4))
        for begin, end in zip(begins[unlikely | is_whole], ends[unlikely | is_whole], strict=True):
            copies[begin:end] |= len(np.unique(rows[begin:end])) >= fewest_different
    return copies


def _offsets(rows: np.ndarray) -> list[int]:
    """The commonest distances from a stretch of rows to an earlier one like it."""
    offsets = [len(rows) // parts for parts in (2, 3)]
    for length in (each for each in (2, 5, 25) if each < len(rows)):
        stretches = _numbered([rows[at : len(rows) - length + at + 1] for at in range(length)])
        back = np.arange(len(stretches)) - np.unique(stretches, return_index=True)[1][stretches]
        offsets += pd.Series(back[back > 0]).value_counts().index[:OFFSETS_TRIED].tolist()
    return list(dict.fromkeys(offsets))


def _scattered(frame: pd.DataFrame, codes: dict[str, np.ndarray], rows: np.ndarray) -> np.ndarray:
    """Repeats in any order, where rows are too detailed to be the same by chance."""
    _, first, times = np.unique(rows, return_index=True, return_counts=True)
    earlier = pd.Series(rows).groupby(rows).cumcount().to_numpy()
    if times.max() < 2 or len(codes) < 2 or len(first) < FEWEST_ROWS / 2:
        return np.zeros(len(rows), bool)
    if len(first) > 1.5 * FEWEST_ROWS and not (times % 2).any() and (times.max() == 2 or times.min() < times.max()):
        return earlier >= np.bincount(rows)[rows] / 2
    distinct = [each[first] for each in codes.values()]
    pairs = len(first) * (len(first) - 1) / 2
    alike = [(_equal_pairs(each) + 0.5) / (pairs + 0.5) for each in distinct]
    expected = DEPENDENCE * pairs * np.prod(alike)
    # Where rows are the same by chance, many more differ in just one column.
    parts = [_hashed([each, np.full(len(each), place)]) for place, each in enumerate(distinct)]
    whole = np.sum(parts, axis=0)
    for part, share in zip(parts, alike, strict=True):
        expected = max(expected, 3 * _equal_pairs(whole - part) * share / max(1 - share, 0.05))
    # A column that is computed from others, such as their sum, hides that unless two are set aside.
    for one, other in combinations(np.argsort(alike)[:MOST_PAIRED], 2):
        expected = max(expected, 10 * _equal_pairs(whole - parts[one] - parts[other]) * alike[one] * alike[other])
    has_key = any(is_key(frame[name].iloc[first]) for name in codes)
    are_many = (earlier > 0).mean() >= LEAST_SHARE and pdtrc((times > 1).sum() - 1, expected) < BY_CHANCE
    return (earlier > 0) & (has_key or are_many)


def _equal_pairs(values: np.ndarray) -> float:
    times = np.unique(values, return_counts=True)[1]
    return float((times * (times - 1)).sum() / 2)


def is_key(values: pd.Series) -> bool:
    """Return whether these are names or serial numbers, one to a row, and not measurements that happen to differ."""
    if len(values) < FEWEST_ROWS or values.isna().any() or not values.is_unique:
        return False
    return not is_numeric_dtype(values) or bool((values % 1 == 0).all() and np.ptp(values) < 1.3 * len(values))
