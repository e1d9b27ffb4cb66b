"""Find the columns that tell which rows come from one unit, such as a patient, whatever they are called.

A unit differs from an ordinary category in three ways. There are many. Each has few rows, or as many as the others.
And its rows are more alike than its neighbours explain: other columns are constant in it, or the target is close.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from ai_scientist_nb.data.row_names import Form, form_of, names_each

FEWEST_UNITS, MANY_UNITS, VERY_MANY_UNITS = 8, 15, 40
FEW_ROWS = 12
LARGEST_SHARE = 0.25
MOST_WITNESSES, MOST_PAIRS = 80, 60
# Of a column's variance, between units: enough to flatter a score, and enough for a trait of the unit.
CLUSTERED, TRAIT = 0.1, 0.3
UNLIKELY = 1e-4
FEWEST_COPIES = 5
LONG_NAME = 10_000
MOST_GROUPS, MOST_ROWS_EACH, MOST_SORTED = 400, 20, 50_000
# Traits are sometimes mistyped, so a column is constant if it agrees in this share of the pairs that could differ.
CONSTANT = 0.95


@dataclass(frozen=True)
class UnitKey:
    """Columns whose values may stand for a unit, and what speaks for it.

    It `is_regular` if its rows lie in runs, or each value has about as many. `constants` are the other columns that
    do not change within it, and `facts` counts those of them that differ from each unit to the next.
    """

    columns: tuple[str, ...]
    form: Form
    count: int
    rows_each: float
    is_regular: bool
    # Codes, and numbers that start at 1 or run into thousands, as ages and heights do not.
    looks_issued: bool
    constants: tuple[str, ...]
    facts: int
    clusters_target: bool
    clusters_most_columns: bool
    # The column that names smaller units within these.
    inner: str | None = None

    @property
    def is_name(self) -> bool:
        """Otherwise it tells the units apart by measuring them, as an exact age does."""
        return self.form not in ("measure", "time")

    @property
    def signs(self) -> int:
        return self.facts + self.clusters_target + self.clusters_most_columns

    @property
    def is_small(self) -> bool:
        """Whether there are many units of a few rows."""
        return self.count >= MANY_UNITS and self.rows_each <= FEW_ROWS

    @property
    def is_sure(self) -> bool:
        is_many = self.count >= MANY_UNITS
        is_unit_sized = self.is_small or (is_many and self.is_regular)
        if not self.is_name:
            return is_unit_sized and self.facts >= 2 and self.rows_each >= 1.5
        if len(self.columns) > 1 or self.form == "words":
            if is_unit_sized:
                return self.facts > 0 and self.signs >= 2
            return self.signs >= 3 and (self.is_regular or self.facts >= 2)
        if not (self.facts or self.is_regular or self.looks_issued):
            return False
        if self.signs >= 2:
            return is_many or (self.is_regular and self.facts > 0)
        if self.is_small and self.is_regular:
            return self.signs > 0 or self.form == "code"
        return is_unit_sized and self.count >= VERY_MANY_UNITS and self.signs > 0

    @property
    def is_possible(self) -> bool:
        """Units, or a category that the method will meet again: only the data's owner knows."""
        if len(self.columns) > 1 or not (self.is_name and self.clusters_target):
            return False
        if self.is_small or (self.signs >= 2 and (self.count >= MANY_UNITS or self.is_regular)):
            return True
        return self.form != "words" and (self.is_regular or self.count >= VERY_MANY_UNITS)


def codes_of(frame: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """Return a number for each row's unit. A row that lacks every one of the values is a unit of its own."""
    codes = frame.groupby(list(columns), dropna=False, sort=True).ngroup().to_numpy().copy()
    lacking = frame[list(columns)].isna().all(axis=1).to_numpy()
    codes[lacking] = len(frame) + np.arange(lacking.sum())
    return np.asarray(np.unique(codes, return_inverse=True)[1])


def has_copies(frame: pd.DataFrame) -> bool:
    """Return whether whole rows repeat, far more often than their columns' values would by chance."""
    sizes = pd.util.hash_pandas_object(frame, index=False).value_counts().to_numpy()
    if len(frame) - len(sizes) < max(FEWEST_COPIES, 0.01 * len(frame)) or sizes[0] > LARGEST_SHARE * len(frame):
        return False
    # Columns are seldom independent, so only the three that vary most count towards making a match unlikely.
    agreements = sorted((column.value_counts(True, dropna=False) ** 2).sum() for _, column in frame.items())
    by_chance = np.prod([each - 1 / len(frame) for each in agreements[:3]]) * len(frame) ** 2
    pairs = (sizes * (sizes - 1)).sum()
    return bool(by_chance < 0.1 * pairs or agreements[0] * len(frame) ** 2 - len(frame) < 1.1 * pairs)


def unit_keys(frame: pd.DataFrame, targets: Sequence[str]) -> list[UnitKey]:
    """Return one key that surely marks the units; or those that may, or that cut across each other; or none."""
    keys = _CodedTable(frame, targets).candidates()
    keys.sort(key=lambda key: (not key.is_name, -len(key.constants), -key.count))
    # An age looks like a unit if it is really a trait of one.
    traits = {name for key in keys if not key.is_sure for name in key.constants}
    if not (sure := [key for key in keys if key.is_sure and key.columns[-1] not in traits]):
        return keys
    # A number of days may tell the same units apart as their record number does.
    twins = [key for key in sure if key.columns[-1] in sure[0].constants and key.count > 0.8 * sure[0].count]
    best = max([sure[0], *twins], key=lambda key: (names_each(frame[key.columns[-1]].drop_duplicates()), key.is_name))
    codes = codes_of(frame, best.columns)
    names = [key for key in sure if key.is_name and len(key.columns) == len(best.columns) == 1]
    if crossed := [key for key in names if _are_crossed(codes, codes_of(frame, key.columns))]:
        return [best, *crossed]
    # Scans lie within visits, and visits within patients. The unit is the widest that has traits of its own.
    one_each = frame[list(best.constants)].groupby(codes, sort=False).first()
    wider = [key for key in _CodedTable(one_each, targets).candidates() if key.is_sure and key.is_name and key.facts]
    if widest := min((key for key in wider if key.count >= MANY_UNITS), key=lambda key: key.count, default=None):
        return [replace(widest, inner=best.columns[-1] if best.is_name else None)]
    return [best]


def _are_crossed(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(len(np.unique(first * len(first) + second)) > 2 * max(first.max() + 1, second.max() + 1))


class _CodedTable:
    """Each column as codes, and as ranks those that bear witness to how alike a key's rows are."""

    def __init__(self, frame: pd.DataFrame, targets: Sequence[str]) -> None:
        self.frame, self.rows = frame, len(frame)
        self.codes = {str(name): pd.factorize(frame[name], sort=True)[0].astype(np.int32) for name in frame}
        self.levels = {name: int(codes.max(initial=-1)) + 1 for name, codes in self.codes.items()}
        others = [name for name in self.codes if name not in targets and self.levels[name] > 1]
        self.forms = {name: form_of(frame[name]) for name in others if self.levels[name] <= self.rows - FEWEST_UNITS}
        aims = [name for name in targets if name in self.codes][: MOST_WITNESSES // 4]
        self.witnesses = aims + sorted(others, key=lambda name: name not in self.forms)[:MOST_WITNESSES]
        self.is_target = np.arange(len(self.witnesses)) < len(aims)
        self.ranks = np.empty((self.rows, len(self.witnesses)), np.float32)
        for place, name in enumerate(self.witnesses):
            counts = np.bincount(self.codes[name] + 1)[1:]
            ranks = np.r_[(counts.cumsum() - counts / 2) / max(1, counts.sum()), np.nan]
            self.ranks[:, place] = ranks[self.codes[name]]
        self.shuffled = np.random.default_rng(0).permutation(self.rows)

    def candidates(self) -> list[UnitKey]:
        """Several columns are tried together only if none serves alone."""
        found = [key for name in self.forms if (key := self._examined((name,), self.forms[name]))]
        if not any(key.is_sure for key in found):
            found += filter(None, (self._examined(pair, "whole") for pair in islice(self._pairs(), MOST_PAIRS)))
        if not any(key.is_sure for key in found) and (steady := self._changing_together()):
            found += filter(None, [self._examined(steady, "measure")])
        return [key for key in found if key.is_sure or key.is_possible]

    def _pairs(self) -> Iterator[tuple[str, ...]]:
        """A site, and a number that starts again within each site."""
        sites = [name for name, form in self.forms.items() if form != "measure" and self.levels[name] <= self.rows / 4]
        for name in (name for name, form in self.forms.items() if form in ("whole", "code") and self.levels[name] > 2):
            yield from ((site, name) for site in sites if site != name)

    def _changing_together(self) -> tuple[str, ...]:
        """Where no column names the units, their traits still stay the same over runs of rows."""

        def stays(codes: np.ndarray) -> bool:
            by_chance = ((np.bincount(codes + 1) / self.rows) ** 2).sum()
            return bool((codes[1:] == codes[:-1]).mean() - by_chance > 0.45 * (1 - by_chance))

        steady = tuple(name for name in self.forms if stays(self.codes[name]))
        return steady if len(steady) > 2 and sum(self.levels[name] >= MANY_UNITS for name in steady) > 1 else ()

    def _combined(self, columns: Sequence[str]) -> np.ndarray:
        codes = self.codes[columns[0]]
        for name in columns[1:]:
            codes = pd.factorize(codes.astype(np.int64) * (self.levels[name] + 1) + self.codes[name], sort=True)[0]
        return codes

    def _examined(self, columns: tuple[str, ...], form: Form) -> UnitKey | None:
        codes = self._combined(columns)
        sizes = np.bincount(codes + 1)[1:]
        if (sizes > 1).sum() < FEWEST_UNITS or sizes.max() > LARGEST_SHARE * self.rows or sizes.sum() < self.rows / 2:
            return None
        in_runs = np.count_nonzero(np.diff(codes)) < len(sizes) + 0.1 * (self.rows - len(sizes))
        is_regular = sizes.mean() >= 1.5 and (in_runs or sizes.var() < 0.2 * sizes.mean())
        if form == "whole" and len(columns) == 1 and not is_regular and self._is_an_amount(columns[0], sizes):
            form = "measure"
        rows = _sample_of(codes, self.shuffled)
        is_other, is_ordered = ~np.isin(self.witnesses, columns), form not in ("code", "words")
        alike = _likeness(codes[rows], self.ranks[rows], is_ordered)
        is_fact = is_other & alike.is_constant & (alike.share >= TRAIT)
        # A column with a value for each of a few large sets is only another name for them, as a category's number is.
        if sizes.mean() > FEW_ROWS:
            is_fact &= self.is_target | np.array([self.levels[name] != len(sizes) for name in self.witnesses])
        is_reused = len(columns) > 1 and form == "whole"
        for name in columns if is_reused and is_fact.any() else ():
            is_fact &= ~self._constant_within(name)
        # A strong trend in time can hide the units, which then show in what the other columns leave of the target.
        centred = np.nan_to_num(self.ranks[rows] - 0.5)
        given, targets = centred[:, is_other & ~self.is_target & ~alike.is_constant], centred[:, self.is_target]
        views = [targets, targets - given @ np.linalg.lstsq(given, targets)[0]] if is_regular else [targets]
        close = _likeness(codes[rows], np.hstack(views), is_ordered)
        constants = tuple(
            name for name, is_so in zip(self.witnesses, is_other & alike.is_constant, strict=True) if is_so
        )
        last = self.frame[columns[-1]]
        varying = is_other & ~self.is_target & ~alike.is_constant
        clustered = (varying & (alike.share >= TRAIT) & (alike.p < UNLIKELY)).sum()
        return UnitKey(
            columns=columns,
            form=form,
            count=len(sizes),
            rows_each=float(sizes.mean()),
            is_regular=bool(is_regular),
            looks_issued=form != "whole" or (len(columns) == 1 and not 1 < last.min() <= last.max() < 1000),
            constants=constants,
            facts=int(is_fact.sum()) + (len(columns) - 1 if form == "measure" else 0),
            clusters_target=bool(((close.share >= CLUSTERED) & (close.p < UNLIKELY)).any()),
            clusters_most_columns=bool(clustered >= max(2, varying.sum() / 2)),
        )

    def _is_an_amount(self, name: str, sizes: np.ndarray) -> bool:
        """Amounts thin out towards one end of their range or both, and names do not. Long names may come in batches."""
        thirds, values = [third.mean() for third in np.array_split(sizes, 3)], self.frame[name].dropna()
        by_range = np.histogram(values, 3)[0]
        return bool(max(thirds) > 2 * min(thirds) or (values.max() < LONG_NAME and by_range.max() > 5 * by_range.min()))

    def _constant_within(self, name: str) -> np.ndarray:
        rows = _sample_of(self.codes[name], self.shuffled)
        is_same = np.diff(self.codes[name][rows]) == 0
        return np.asarray((np.abs(np.diff(self.ranks[rows], axis=0))[is_same] > 0).mean(axis=0) < 0.02)


@dataclass(frozen=True)
class _Likeness:
    """For each column: the `share` of its variance that lies between groups, its `p`, and whether it `is_constant`."""

    share: np.ndarray
    p: np.ndarray
    is_constant: np.ndarray


def _sample_of(codes: np.ndarray, shuffled: np.ndarray) -> np.ndarray:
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


def _likeness(codes: np.ndarray, values: np.ndarray, is_ordered: bool) -> _Likeness:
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
    return _Likeness(share.clip(0, 1), fdtrc(between_freedom, freedom, between / within.clip(1e-12)), is_constant)


def _chance_of_differing(values: np.ndarray) -> float:
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return float(1 - ((counts / counts.sum()) ** 2).sum()) if len(counts) else 0.0
