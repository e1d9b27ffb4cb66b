"""Find the rows that sum up other rows, by their arithmetic and whatever their label.

Each finding has the chance that ordinary cases would fit as well, which decides whether it is certain or only likely.
"""

import math
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

CERTAIN, LIKELY = 1e-6, 2e-3
# People put totals last, so less is asked of the last row.
LIKELY_AT_THE_END = 0.03
FITS_BY_CHANCE = 0.05
# Factors on the chance: for a row with an odd label, for one labelled like a case, and for a column that does not fit.
ODD_LABEL, UNMARKED, UNFITTING_COLUMN = 0.02, 1e4, 20.0
MOST_COLUMNS, MOST_COLUMNS_OF_A_LONG_TABLE = 12, 5
MOST_IN_A_FOOTER = 8
MOST_IN_A_GROUP = 10_000
MOST_LEVELS_OF_SUBTOTALS = 3
MOST_DECIMALS = 9


@dataclass
class Totals:
    """The positions of the rows that are certainly, or likely, summaries."""

    certain: set[int] = field(default_factory=set)
    likely: set[int] = field(default_factory=set)

    def add(self, rows: list[int], chance: float, likely: float = LIKELY) -> None:
        """Note rows as certain or likely, by the `chance` that cases would fit as well."""
        if chance < likely:
            (self.certain if chance < CERTAIN else self.likely).update(rows)


def find_totals(*readings: pd.DataFrame) -> Totals:
    """Find totals, subtotals, means and other summaries at the foot, in any of these readings of the same rows."""
    with np.errstate(all="ignore"):  # Groups with no values, and infinite ones, fit nothing.
        found = list(map(_totals_in, readings))
    certain = set().union(*(each.certain for each in found))
    return Totals(certain, set().union(*(each.likely for each in found)) - certain)


def _totals_in(frame: pd.DataFrame) -> Totals:
    found, numbers = Totals(), _numbers(frame)
    if len(frame) < 3 or not numbers:
        return found
    rows = np.arange(len(frame))
    for upwards in (False, True):
        for _ in range(MOST_LEVELS_OF_SUBTOTALS):
            before = len(rows)
            _find_subtotals(numbers, frame, rows[::-1] if upwards else rows, found)
            if len(rows := _without(rows, found)) == before:
                break
    _find_footer(numbers, frame, rows, found)
    if len(rows := _without(rows, found)) > 3:
        chance = _chance_of_summary(numbers, rows[0], rows[1:])
        found.add([int(rows[0])], chance * (ODD_LABEL if _odd_rows(frame, rows[::-1], 1)[0] else 1))
    return found


def _without(rows: np.ndarray, found: Totals) -> np.ndarray:
    return rows[~np.isin(rows, list(gone))] if (gone := found.certain | found.likely) else rows


@dataclass(frozen=True)
class _Numbers:
    """A column, with the step in which it is written and a spread that a few totals do not inflate."""

    values: np.ndarray
    step: float
    spread: float
    ordered: np.ndarray

    def chance(self, value: np.ndarray, target: np.ndarray, middle: Any, spread: Any) -> np.ndarray:
        """That a case from rows with this middle and spread would lie as near to the target as the value does."""
        width = 2 * np.abs(value - target) + np.minimum(_steps(value), self.step)
        density = 1 / (np.pi * spread * (1 + ((value - middle) / spread) ** 2))
        same = np.searchsorted(self.ordered, value, "right") - np.searchsorted(self.ordered, value, "left")
        return np.minimum(1, np.maximum(width * density, (same - 1) / len(self.ordered)))

    def is_far_from_summary(self, row: int) -> bool:
        """Whether a sample of a long column already shows that this row holds neither its sum nor its mean."""
        value, sample = self.values[row], self.ordered
        is_ordinary = sample[0] <= value <= sample[-1]
        return bool(is_ordinary and abs(value - sample.mean()) > 6 * sample.std() / np.sqrt(len(sample)) + self.step)

    def fits(self, value: np.ndarray, target: np.ndarray, rows: np.ndarray | int = 0) -> np.ndarray:
        """Whether the value is the target but for rounding: its own, and that of the `rows` that were added up."""
        return np.abs(value - target) <= self.widest_error(target, rows, _steps(value))

    def widest_error(self, target: np.ndarray, rows: np.ndarray | int, step: np.ndarray | float = 1) -> np.ndarray:
        own = np.minimum(step, max(self.step, self.spread / 10))
        return 0.501 * own + 0.6 * self.step * np.sqrt(rows) + 1e-12 * np.abs(target)


def _numbers(frame: pd.DataFrame) -> list[_Numbers]:
    """The columns in which a chance fit is least likely."""
    columns = []
    for name in [name for name in frame if is_numeric_dtype(frame[name])][: 20 * MOST_COLUMNS]:
        values = frame[name].to_numpy(np.float64, na_value=np.nan)
        glance = values[:: len(values) // 2000 + 1]
        if len(glance := np.sort(glance[np.isfinite(glance)])) > 2 and glance[0] < glance[-1]:
            step = float(np.sort(_steps(glance))[len(glance) // 3])
            spread = (glance[3 * (len(glance) - 1) // 4] - glance[(len(glance) - 1) // 4]) / 1.35
            columns.append(_Numbers(values, step, max(spread, step), glance))
    columns.sort(key=lambda column: column.step / column.spread)
    return columns[: MOST_COLUMNS if len(frame) < MOST_IN_A_GROUP else MOST_COLUMNS_OF_A_LONG_TABLE]


def _steps(values: np.ndarray) -> np.ndarray:
    """The unit of each value's last decimal."""
    scaled = np.multiply.outer(values, 10.0 ** np.arange(MOST_DECIMALS))
    return 10.0 ** -(np.abs(scaled.round() - scaled) > 1e-13 * np.abs(scaled)).sum(axis=-1)


def _together(chances: list[np.ndarray]) -> np.ndarray:
    """The chance for whole rows. A column's is NaN where it says nothing, and infinite where it does not fit."""
    each = np.array(chances)
    fitting, unfitting = np.isfinite(each).sum(axis=0), np.isinf(each).sum(axis=0)
    logs = np.log(np.where(np.isfinite(each), each, 1).clip(1e-300))
    # Columns go together, so each after the most telling counts for less.
    chance = np.exp(0.3 * logs.min(axis=0) + 0.7 * logs.sum(axis=0)) * UNFITTING_COLUMN**unfitting
    return np.where(fitting >= np.maximum(unfitting, 1), np.minimum(chance, 1), 1)


class _Subtotal(NamedTuple):
    row: int
    size: int
    chance: float


def _find_subtotals(numbers: list[_Numbers], frame: pd.DataFrame, rows: np.ndarray, found: Totals) -> None:
    """Follow a chain of groups, each of which ends in its own subtotal and begins after the last one."""
    labels = [values for _, values in frame.items() if not is_numeric_dtype(values)][:MOST_COLUMNS]
    chain: list[_Subtotal] = []
    start = 0
    while start < len(rows) - 1:
        for reach in dict.fromkeys([4 * chain[-1].size + 20 if chain else MOST_IN_A_GROUP, MOST_IN_A_GROUP]):
            if best := _next_subtotal(numbers, labels, rows[start : start + reach], chain):
                break
        if not best:
            break
        chain.append(best._replace(row=int(rows[start + best.row])))
        start += best.row + 1
    places = [each.row for each in chain]
    if not chain:
        return
    is_marked = _are_marked(frame, labels, places)
    is_whole = sum(each.size + 1 for each in chain) >= 0.8 * len(rows) and is_marked.all()
    if is_whole:
        found.add(places, math.prod(each.chance for each in chain))
    for each, marked in zip(chain, is_marked, strict=True):
        # Alone, a few rows add up by chance in ways that no model of them foresees.
        chance = each.chance * (1 if marked else UNMARKED)
        found.add([each.row], chance if marked and each.size > 4 else max(chance / ODD_LABEL, CERTAIN))


def _are_marked(frame: pd.DataFrame, labels: list[pd.Series], rows: list[int]) -> np.ndarray:
    """Whether each of these rows has a label that no other row has, or lacks a value that nearly all others have."""
    marked, others = np.full(len(rows), not labels), np.ones(len(frame), bool)
    others[rows] = False
    for values in labels:
        marked |= ~values.iloc[rows].isin(values[others].unique()).to_numpy()
    for name in frame.columns[frame.iloc[rows].isna().any()]:
        marked |= frame[name].iloc[rows].isna().to_numpy() & (frame[name][others].isna().mean() < 0.1)
    return marked


def _next_subtotal(
    numbers: list[_Numbers], labels: list[pd.Series], rows: np.ndarray, chain: list[_Subtotal]
) -> _Subtotal | None:
    """The likeliest subtotal, by its place among these rows."""
    ends = np.arange(1, len(rows))
    # A group begins here, or after a heading or a higher total, or where a label changes.
    starts = [np.zeros_like(ends), np.ones_like(ends)]
    for values in labels[:3]:
        changes = np.flatnonzero(np.diff(pd.factorize(values.iloc[rows[:-1]])[0], prepend=-2))
        if 1 < len(changes) < 0.8 * len(rows):
            starts.append(changes[np.searchsorted(changes, ends - 1, "right") - 1])
            break
    begin, end = np.concatenate(starts), np.tile(ends, len(starts))
    is_under_way = math.prod(each.chance for each in chain[:20]) < LIKELY
    wanted = (end - begin > 1) | ((end == 1) & (begin == 0) & is_under_way)
    begin, end = begin[wanted], end[wanted]
    chances = _together([_chance_of_subtotals(column, rows, begin, end) for column in numbers])
    if labels:
        chances[(chances < 1) & _stand_out(labels[0].iloc[rows])[end]] *= ODD_LABEL
    # The further on a row is, the more rows could have fitted before it.
    is_regular = (begin == 0) & (end == (chain[-1].size if chain else 0))
    weighed = chances * np.where(is_regular, 1, (1 if is_under_way else 5) * end * np.where(begin == 0, 1, 10))
    weighed[chances >= FITS_BY_CHANCE] = 1
    if not len(weighed) or weighed.min() >= 0.3:
        return None
    first_telling = np.where(weighed < (FITS_BY_CHANCE if is_under_way else CERTAIN), end, len(rows))
    best = int(np.lexsort([weighed, first_telling])[0])
    return _Subtotal(int(end[best]), int(end[best] - begin[best]), float(weighed[best]))


def _stand_out(labels: pd.Series) -> np.ndarray:
    """Whether each label is unlike most: in being blank, in having digits, or in being the only one of its kind."""
    codes = pd.factorize(labels, use_na_sentinel=False)[0]
    traits = np.array([labels.isna(), labels.str.contains(r"\d", na=False), np.bincount(codes)[codes] == 1])
    shares = traits.mean(axis=1, keepdims=True)
    return (np.where(traits, shares, 1 - shares) < 0.35).any(axis=0)


def _chance_of_subtotals(column: _Numbers, rows: np.ndarray, begin: np.ndarray, end: np.ndarray) -> np.ndarray:
    values = column.values[rows]
    present, centre = np.isfinite(values), column.ordered[len(column.ordered) // 2]
    centred = np.where(present, values - centre, 0)
    count, total, squares = (
        (running := np.concatenate([[0], np.cumsum(each)]))[end] - running[begin]
        for each in (present, centred, centred**2)
    )
    value, mean = values[end], total / count + centre
    spread = np.sqrt(np.maximum(squares / count - (total / count) ** 2, 0))
    chances = np.where(present[end] & (count > 0), np.inf, np.nan)
    for target, added, least in ((mean, 0 * count, column.step), (mean * count, count - 1, column.spread)):
        near = np.flatnonzero(np.abs(value - target) <= column.widest_error(target, added))
        if len(near) and len(at := near[column.fits(value[near], target[near], added[near])]):
            own = np.maximum(spread[at], np.where(count[at] > 4, least, column.spread))
            chances[at] = np.fmin(chances[at], column.chance(value[at], target[at], mean[at], own))
    # A subtotal may repeat what its rows share, such as their year. So may any case.
    repeats = (value == values[end - 1]) & (end - begin > 1) & np.isfinite(chances)
    return np.where(repeats, np.nan, chances)


def _find_footer(numbers: list[_Numbers], frame: pd.DataFrame, rows: np.ndarray, found: Totals) -> None:
    """The last rows, where they sum up all that is above them or are labelled like no other."""
    if not (most := min(MOST_IN_A_FOOTER, len(rows) // 3)):
        return
    # Whatever follows a grand total is no case either.
    earlier = sorted(found.certain | found.likely)
    if is_grand := bool(earlier and earlier[0] > rows[-most]):
        rows = np.union1d(rows, earlier)
    size = max(int(np.cumprod(_odd_rows(frame, rows, most)).sum()), int((rows >= earlier[0]).sum()) if is_grand else 0)
    footer = rows[len(rows) - size :].tolist()
    chances = {row: _chance_of_summary(numbers, row, rows[:-size], any_statistic=True) * ODD_LABEL for row in footer}
    fitting = [row for row in footer if chances[row] < LIKELY * FITS_BY_CHANCE]
    found.add(fitting, math.prod(chances[row] for row in fitting))
    found.likely.update(footer)
    if size:
        return
    for size in range(most if len(rows) < MOST_IN_A_GROUP else 0, 1, -1):
        if (first := _chance_of_summary(numbers, rows[-size], rows[:-size])) >= FITS_BY_CHANCE:
            continue
        both = first * _chance_of_summary(numbers, rows[-1], rows[:-size], any_statistic=True)
        if both < LIKELY / MOST_IN_A_FOOTER:
            found.add(rows[-size:].tolist(), max(both, CERTAIN))
            return
    found.add([int(rows[-1])], _chance_of_summary(numbers, rows[-1], rows[:-1]), LIKELY_AT_THE_END)
    if len(rows) < len(frame) == rows[-1] + 1:  # Some add up the subtotals too.
        found.add([int(rows[-1])], _chance_of_summary(numbers, rows[-1], np.arange(rows[-1])))


def _chance_of_summary(numbers: list[_Numbers], row: int, others: np.ndarray, any_statistic: bool = False) -> float:
    chances, sums = [], []
    is_unbroken = others[-1] - others[0] == len(others) - 1
    for column in numbers:
        if len(others) > MOST_IN_A_GROUP and not any_statistic and column.is_far_from_summary(row):
            chances.append(np.array([np.inf]))
            sums.append(False)
            continue
        value, rest = column.values[[row]], column.values[slice(others[0], others[-1] + 1) if is_unbroken else others]
        if len(rest := rest[np.isfinite(rest)]) < 2 or not np.isfinite(value[0]) or rest.min() == rest.max() == value:
            chances.append(np.array([np.nan]))
            continue
        mean, spread = rest.mean(), max(rest.std(), column.spread)
        targets = np.array([rest.sum(), mean, *(_other_statistics(rest) if any_statistic else ())])
        fitting = column.fits(value, targets, len(rest) * (np.arange(len(targets)) == 0))
        each = column.chance(value, targets, mean, spread)
        # A total is often a little out of date, which makes it likely but never certain.
        is_stale = abs(value[0] - targets[0]) < abs(targets[0] - mean) / 5
        stale = max(each[0], LIKELY ** (2 / max(len(numbers), 2))) if is_stale else np.inf
        chances.append(np.array([each[fitting].min(initial=stale)]))
        sums.append(rest.min() >= 0 and rest.max() < value[0] and abs(value[0] - targets[0]) < column.step / 2)
    chance = float(_together(chances)[0])
    if sums and all(sums):
        return min(chance, CERTAIN / 2 if len(sums) > 1 and len(others) > 4 else LIKELY_AT_THE_END / 2)
    return chance


def _other_statistics(values: np.ndarray) -> list[float]:
    """What a row at the foot of a table may hold besides a sum or a mean."""
    deviation = values.std(ddof=1)
    spreads = [deviation, values.std(), deviation**2, deviation / np.sqrt(len(values))]
    return [np.median(values), values.min(), values.max(), len(values), *spreads]


def _odd_rows(frame: pd.DataFrame, rows: np.ndarray, count: int) -> np.ndarray:
    """For the last rows, from the last upwards, whether each is labelled in a way that none of those above is."""
    odd = np.zeros(count, bool)
    if not count or len(rows) - count < 5:
        return odd
    above = rows[:-count][:: len(rows) // 1000 + 1]
    for _, column in frame.iloc[:, :3].items():
        usual, last = column.iloc[above], column.iloc[rows[::-1][:count]]
        if usual.isna().any():
            continue
        if is_numeric_dtype(column):
            odd |= last.isna().to_numpy() & (usual.is_unique and bool((usual % 1 == 0).all()))
            continue
        shapes, times = {re.sub(r"\d+", "0", label) for label in usual}, usual.value_counts()
        if len(shapes) == 1 and "0" in next(iter(shapes)):
            odd |= [pd.isna(label) or not re.search(r"\d", label) for label in last]
        elif times.min() > 2:
            odd |= [pd.isna(label) or (label not in times and (column == label).sum() == 1) for label in last]
        else:
            odd |= last.isna().to_numpy()
    return odd
