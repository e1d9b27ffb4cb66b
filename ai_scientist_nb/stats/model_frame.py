"""The rows that a method is given to fit, with the formula, term and comparison that they are for."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.data.tables import level_name, levels_of
from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.stats.abilities import Abilities
from ai_scientist_nb.stats.directions import level_among, predicted_sign
from ai_scientist_nb.stats.formula import Formula, Term
from ai_scientist_nb.stats.noise import without_noise
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Loss

MOST_GROUPS = 300
Weights = dict[str, float]


class CannotTest(ScientistError):
    """The plan is sound, but these data do not allow its test."""


def require(condition: object, otherwise: str) -> None:
    """Raise CannotTest with the reason `otherwise`, unless the condition holds."""
    if not condition:
        raise CannotTest(otherwise)


@dataclass(frozen=True)
class Observations:
    """The complete rows of a hypothesis. For a method that averages, `frame` has one for each subject and cell.

    A row with a frequency stands in it that many times, and a series is in order of time.
    """

    hypothesis: Hypothesis
    method: Abilities
    formula: Formula
    frame: pd.DataFrame
    term: Term | None
    contrast: tuple[str, str] | None
    subject: str | None
    rows: int
    rows_missing: int
    # Only the hypothesis's own test is wanted, and not the tables around it.
    brief: bool = False
    # Whose each row was, before any were averaged.
    owners: pd.Series | None = None
    losses: list[Loss] | None = None
    # The outcome's value that is counted. Where the test needs numbers, the frame has 1 for it and 0 for the other.
    event: str | None = None
    # For censored times, the status that is the event.
    ending: str | None = None
    times: np.ndarray | None = None
    # The whole table that the rows were selected from.
    table: pd.DataFrame | None = None
    # Where a caller gives a list, the regression that is fitted to these rows is added to it, to be pooled with others.
    models: list[Any] | None = None
    _coded: dict[str, tuple[np.ndarray, list[str]]] = field(default_factory=dict, init=False, repr=False)

    @property
    def test(self) -> str:
        return str(self.hypothesis.test)

    @property
    def is_imputed(self) -> bool:
        """Whether the test is of all the selected rows, with their missing values imputed."""
        return self.hypothesis.missing == "impute" and self.rows_missing > 0

    @property
    def outcome(self) -> pd.Series:
        return self.frame[self.formula.outcome]

    @property
    def focus(self) -> str:
        return (self.term or self.formula.terms[0])[0]

    @property
    def predictor(self) -> pd.Series:
        return self.frame[self.focus]

    @cached_property
    def repeated(self) -> bool:
        return self.subject is not None and bool(self.frame[self.subject].duplicated().any())

    @cached_property
    def within(self) -> list[str]:
        """The predictors that vary within a subject."""
        return [name for name in self.formula.predictors if self.repeated and self.varies(name, [str(self.subject)])]

    @property
    def switches(self) -> np.ndarray:
        """The places of the rows at which the tested predictor differs from the row before."""
        values = self.predictor.to_numpy()
        return np.flatnonzero(values[1:] != values[:-1]) + 1

    @property
    def totals(self) -> np.ndarray:
        """Each row's number of trials, which is one unless the outcome is events out of trials."""
        if not self.formula.trials:
            return np.ones(len(self.frame))
        given = self.frame[self.formula.trials].to_numpy(float)
        return given + self.outcome.to_numpy(float) if self.formula.counts_failures else given

    def subjects_behind(self, n: int | None) -> pd.Index:
        """Return the subjects of a result. If its `n` is fewer than all, those who lack a condition were left out."""
        cells = self.frame[str(self.subject)].value_counts()
        return cells.index[cells == cells.max()] if n and n < len(cells) else cells.index

    def rows_behind(self, n: int | None) -> int:
        """Return how many of the table's rows went into a result of this size."""
        return self.rows if self.owners is None else int(self.owners.isin(self.subjects_behind(n)).sum())

    def varies(self, name: str, group: list[str]) -> bool:
        """Return whether a column varies within any group."""
        return bool((self.frame[name] != self.frame.groupby(group)[name].transform("first")).any())

    @property
    def alternative(self) -> str:
        if self.hypothesis.tails == 2:
            return "two-sided"
        return "greater" if predicted_sign(self.hypothesis) > 0 else "less"

    @property
    def weights(self) -> Weights | None:
        """The comparison among the term's levels that the hypothesis is about."""
        if planned := self.hypothesis.contrast:
            return {level_among(level, self.coded(self.focus)[1], "contrast"): w for level, w in planned.items()}
        return dict(zip(self.contrast, (1.0, -1.0), strict=True)) if self.contrast else None

    def is_factor(self, name: str) -> bool:
        """Return whether a predictor's values are taken as groups."""
        if name in self.formula.factors or self.method.on_factors or not is_numeric_dtype(self.frame[name]):
            return True
        if self.term != (name,):
            return False
        others = [other for other in self.formula.predictors if other != name]
        is_only_group = self.method.needs_a_factor and not any(map(self.is_factor, others))
        return bool(self.contrast or self.hypothesis.contrast or is_only_group)

    def width(self, term: Term) -> int:
        """Return how many coefficients the term has."""
        return math.prod(len(self.levels(name)) - 1 for name in term if self.is_factor(name))

    @property
    def is_one_comparison(self) -> bool:
        """Whether the hypothesis is about a single number, which has a sign."""
        return not self.formula.terms or bool(self.weights) or bool(self.term and self.width(self.term) == 1)

    def coded(self, name: str) -> tuple[np.ndarray, list[str]]:
        """Return each row's place among the levels, and the levels in sorted order with any event last."""
        if name not in self._coded:
            codes, values = pd.factorize(self.frame[name])
            levels = list(dict.fromkeys(levels_of(pd.Series(values))))
            if name == self.formula.outcome and self.method.keeps_levels:
                levels.sort(key=lambda level: level == self.event)
            place = {level: i for i, level in enumerate(levels)}
            self._coded[name] = np.array([place[level_name(value)] for value in values])[codes], list(place)
        return self._coded[name]

    def levels(self, name: str) -> list[str]:
        """Return the levels in sorted order, except that the two which are compared come first."""
        found = self.coded(name)[1]
        if self.contrast and self.term == (name,):
            return [*self.contrast, *(level for level in found if level not in self.contrast)]
        return found

    def groups(self) -> dict[str, pd.Series]:
        """Return the outcome in each group of the tested factor, in the order of `levels`."""
        codes, levels = self.coded(self.focus)
        by_level = {levels[code]: values for code, values in self.outcome.astype(float).groupby(codes)}
        return {level: by_level[level] for level in self.levels(self.focus)}

    def wide(self, names: list[str]) -> np.ndarray:
        """Return the outcome with an axis for the subjects and one for each factor. A cell with no row is NaN."""
        axes = [self.coded(name) for name in (str(self.subject), *names)]
        values = np.full([len(levels) for _, levels in axes], np.nan)
        values[tuple(codes for codes, _ in axes)] = self.outcome
        return values

    def pairs(self) -> pd.DataFrame:
        """Return two columns, first and second of the contrast, for those measured on both."""
        assert self.contrast
        if self.formula.baseline:
            return self.frame[list(self.contrast)].astype(float)
        wide = pd.DataFrame(self.wide([self.focus]), self.coded(str(self.subject))[1], self.coded(self.focus)[1])
        return wide[list(self.contrast)].dropna()

    def left_out(self, complete: int) -> list[str] | None:
        """Return a caution if only `complete` of the subjects were used."""
        lost = self.frame[self.subject].nunique() - complete if self.subject else 0
        return [f"Subjects who were not measured in every condition were left out ({lost})."] if lost else None


def differences(pairs: pd.DataFrame) -> pd.Series:
    """Return the first column minus the second. What differs only by rounding is equal."""
    return pd.Series(without_noise((pairs.iloc[:, 0] - pairs.iloc[:, 1]).to_numpy(), pairs.to_numpy()))


def has_at_most(values: pd.Series, count: int) -> bool:
    """Return whether there are at most so many distinct values. The first rows settle it for a measurement."""
    return values.iloc[: 20 * count].nunique() <= count and values.nunique() <= count
