"""Measures of how far rows depend on each other. None of them says how an outcome relates to a predictor."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy import special

from ai_scientist_nb.stats.matrix import columns_of
from ai_scientist_nb.stats.model_frame import Observations, has_at_most

MOST_LEVELS, MOST_TESTED = 60, 4


@dataclass(frozen=True)
class Grouping:
    """Rows grouped by their value in a column. `codes` count up from zero in order of first appearance."""

    codes: np.ndarray
    values: pd.Index

    @classmethod
    def of(cls, column: pd.Series | np.ndarray) -> "Grouping":
        """Group rows by a column. Missing values make one group."""
        codes, values = pd.factorize(column, use_na_sentinel=False)
        return cls(codes, pd.Index(values))

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes)

    @property
    def typical_size(self) -> float:
        """Of the group that a row is in."""
        return float(self.sizes @ self.sizes / len(self.codes))

    @cached_property
    def is_contiguous(self) -> bool:
        """Whether each group's rows lie together, but for a few strays."""
        return bool(1 + np.count_nonzero(np.diff(self.codes)) <= 1.1 * len(self))

    @property
    def unevenness(self) -> float:
        return float(self.sizes.std() / self.sizes.mean())

    def crossed(self, other: "Grouping") -> "Grouping":
        """Return the grouping by both."""
        return Grouping.of(self.codes * len(other) + other.codes)

    def lies_within(self, other: "Grouping") -> bool:
        """Return whether each of its groups has one value of the other."""
        if len(other) > len(self):
            return False
        one_each = np.zeros(len(self), int)
        one_each[self.codes] = other.codes
        return bool((one_each[self.codes] == other.codes).all())

    def means(self, values: np.ndarray) -> np.ndarray:
        """Return each group's mean."""
        return np.bincount(self.codes, values) / self.sizes

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Return the values less their group's mean."""
        return values - self.means(values)[self.codes]

    def curve(self) -> np.ndarray:
        """Return columns for a smooth trend, through which an amount, unlike a label, has its effect."""
        if not is_numeric_dtype(self.values):
            return np.ones((len(self), 1))
        ranks = self.values.to_series().rank(na_option="top").to_numpy() / len(self) - 0.5
        return np.vander(ranks, 1 + min(4, len(self) // 3))


class Excess(NamedTuple):
    """A ratio that is near 1 for independent rows, and the chance of one so large if they are."""

    ratio: float
    p: float


NO_EXCESS = Excess(1, 1)


@dataclass(frozen=True)
class Residuals:
    """What least squares leaves of the outcome, and what is each tested column's own."""

    outcome: np.ndarray
    tested: list[np.ndarray]

    @classmethod
    def of(cls, seen: Observations) -> "Residuals":
        """Fit the formula's terms by least squares."""

        def is_usable(name: str) -> bool:
            return not seen.is_factor(name) or has_at_most(seen.frame[name], MOST_LEVELS)

        ones = np.ones(len(seen.frame))
        terms = [term for term in seen.formula.terms if all(map(is_usable, term)) and len(term) < 3]
        columns = {term: [values for _, values in columns_of(seen, term)] for term in terms}
        own = [term for term in terms if seen.term in (None, term)]
        beside = [term for term in terms if not any(set(each) <= set(term) for each in own)]
        others = [ones, *(values for term in beside for values in columns[term])]
        tested = [_left(values, others) for term in own for values in columns[term][:MOST_TESTED]]
        every = [ones, *(values for term in terms for values in columns[term])]
        if seen.hypothesis.curve:  # Its bend would look like dependence between neighbouring rows.
            groups = [ones, *(values for term in terms if seen.is_factor(term[0]) for values in columns[term])]
            ranks = [seen.frame[term[0]].rank(pct=True).to_numpy() for term in terms if not seen.is_factor(term[0])]
            every += [group * rank**power for group in groups for rank in ranks for power in (1, 2, 3)]
        return cls(_left(_numbers(seen), every), tested[:MOST_TESTED] or [ones])

    def likeness(self, units: Grouping) -> Excess:
        """Return the F ratio by which a unit's rows are more alike than others."""
        return _between(self.outcome, units)

    def shared(self, units: Grouping) -> float:
        """Return the share of the variance that lies between units."""
        return _share_between(self.outcome, units)

    def trend(self, units: Grouping) -> Excess:
        """Return by how much the units' means follow their numbers, beyond their own scatter."""
        root, curve = np.sqrt(units.sizes), units.curve()[:, -2:]
        means = units.means(self.outcome) * root
        left = means - (curve * root[:, None]) @ np.linalg.lstsq(curve * root[:, None], means)[0]
        if curve.shape[1] < 2 or len(units) < 3 or not left @ left:
            return NO_EXCESS
        ratio = max(0, means @ means / (left @ left) - 1) * (len(units) - 2)
        return Excess(ratio, float(special.fdtrc(1, len(units) - 2, ratio)))

    def inflation(self, units: Grouping) -> float:
        """Return Moulton's factor, by which the likeness of a unit's rows multiplies the estimate's variance."""
        shared = max(_share_between(values, units) if np.ptp(values) else 1 for values in self.tested)
        return 1 + (units.typical_size - 1) * shared * self.shared(units)

    def varying_effect(self, units: Grouping) -> Excess:
        """Return by how much the estimate differs among units, beyond what their rows' scatter would make it."""
        outcome, found = units.centred(self.outcome), [NO_EXCESS]
        for values in map(units.centred, self.tested):
            if values @ values > 1e-12:
                scores = values * (outcome - values * (values @ outcome) / (values @ values))
                found.append(_slopes(scores, values, units))
        return min(found, key=lambda excess: excess.p)


def carry_over(values: np.ndarray) -> float:
    """Return the correlation of each value with the next. A constant carries over wholly."""
    if not np.ptp(values):
        return 1
    values = values - values.mean()
    return float(values[1:] @ values[:-1] / (values @ values))


def _numbers(seen: Observations) -> np.ndarray:
    values, baseline = seen.outcome, seen.formula.baseline
    if not is_numeric_dtype(values):
        return (values == values.mode().iloc[0]).to_numpy(float)
    before = seen.frame[baseline] if baseline and is_numeric_dtype(seen.frame[baseline]) else 0
    return np.asarray((values - before).to_numpy(float) / _trials(seen))


def _trials(seen: Observations) -> np.ndarray | float:
    """A column that holds no totals is refused later, with its reason."""
    return seen.totals.clip(1) if seen.formula.trials and is_numeric_dtype(seen.frame[seen.formula.trials]) else 1


def _left(values: np.ndarray, columns: list[np.ndarray]) -> np.ndarray:
    """What the columns, of which the first is ones, do not explain."""
    values = values - values.mean()
    if len(columns) == 1:
        return values
    design = np.array([(column - column.mean()) / (column.std() or 1) for column in columns[1:]])
    return values - np.linalg.lstsq(design @ design.T, design @ values)[0] @ design


def _between(values: np.ndarray, units: Grouping) -> Excess:
    root, curve = np.sqrt(units.sizes), units.curve()
    means = units.means(values)
    left = root * (means - curve @ np.linalg.lstsq(curve * root[:, None], means * root)[0])
    df = len(units) - curve.shape[1], len(values) - len(units)
    if min(df) < 1 or left @ left <= 1e-12 * (values @ values):
        return NO_EXCESS
    within = max(values @ values - units.sizes @ means**2, 1e-12 * (values @ values))
    ratio = left @ left / df[0] / (within / df[1])
    return Excess(ratio, float(special.fdtrc(*df, ratio)))


def _share_between(values: np.ndarray, units: Grouping) -> float:
    """The intraclass correlation, from zero up."""
    ratio = _between(values, units).ratio
    return max(0, (ratio - 1) / (ratio - 1 + units.sizes.mean()))


def _slopes(scores: np.ndarray, values: np.ndarray, units: Grouping) -> Excess:
    """The F test of a slope for each unit against one for all."""
    weights = np.bincount(units.codes, values**2)
    varying = weights > 1e-9 * weights.max()
    sums = np.bincount(units.codes, scores)
    slopes = np.divide(sums, weights, out=np.zeros(len(units)), where=varying)
    df = varying.sum() - 1, len(values) - len(units) - varying.sum()
    # Each row's scatter counts as much as its value does, so that unequal variances do not pass for varying slopes.
    scatter = np.sum((scores - slopes[units.codes] * values**2) ** 2) / (values @ values) * len(values)
    if min(df) < 1 or not scatter:
        return NO_EXCESS
    ratio = slopes @ sums / df[0] / (scatter / df[1])
    return Excess(ratio, float(special.fdtrc(*df, ratio)))
