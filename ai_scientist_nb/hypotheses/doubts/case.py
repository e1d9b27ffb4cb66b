"""One hypothesis with its rows, as each check sees it, and the doubt that a check may raise."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.data.codebook import TableEntry
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.stats.catalogue import settled
from ai_scientist_nb.stats.dependence import Grouping, Residuals
from ai_scientist_nb.stats.formula import Formula
from ai_scientist_nb.stats.model_frame import Observations, has_at_most
from ai_scientist_nb.stats.observations import observe
from ai_scientist_nb.study.exploration import Seal
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.questions import Option
from ai_scientist_nb.study.records import validate

FIRST_ROWS = 20_000
RUNS, RUN = 10, 4000
MOST_GROUPS = 30
UNNAMED_TEST: dict[str, Any] = {"test": None, "fallback": None, "robust": False}


@dataclass(frozen=True)
class Doubt:
    """A question to ask. `safe` is the reading that is valid either way, and `about` what else the answer needs."""

    evidence: str
    text: str
    options: list[Option]
    safe: Option | None = None
    about: str = ""


@dataclass(frozen=True)
class Case:
    """A hypothesis with its table.

    `entry` describes the table as it was read, if it was. `asked` is the question that code made a statement of.
    """

    hypothesis: Hypothesis
    table: pd.DataFrame
    entry: TableEntry | None = None
    plan: Plan | None = None
    asked: str = ""
    # Where some rows are sealed: how, and all the tables of the explored part.
    seal: Seal | None = None
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    _groupings: dict[str, Grouping] = field(default_factory=dict, init=False, repr=False)

    def changed(self, setting: dict[str, Any]) -> "Case":
        """Return the case with a setting written into its hypothesis."""
        assumed = sorted({*self.hypothesis.assume, *setting.get("assume", [])})
        fields = dict(self.hypothesis) | setting | {"assume": assumed}
        return replace(self, hypothesis=validate(Hypothesis, fields, self.hypothesis.id))

    @cached_property
    def rows(self) -> Observations:
        """The rows that would be tested, one by one and in the file's order."""
        plain = {"test": None, "subject": "none", "time": None, "weights": None, "cluster": None, "survey": None}
        return observe(self.hypothesis.model_copy(update=plain), self.table, brief=True)

    @cached_property
    def seen(self) -> Observations:
        """The observations as the test would take them."""
        return settled(self.hypothesis, self.table, brief=True)

    @cached_property
    def sample(self) -> "Case":
        """The case itself or, for a long table, runs of rows from all through it."""
        index = self.rows.frame.index
        if len(index) <= 2 * RUNS * RUN:
            return self
        places = np.linspace(0, len(index) - RUN, RUNS).astype(int)[:, None] + np.arange(RUN)
        chosen = places.ravel() if isinstance(self._positions, slice) else self._positions[places.ravel()]
        # A filter that compares rows with each other would select anew.
        sample = replace(
            self, hypothesis=self.hypothesis.model_copy(update={"where": None}), table=self.table.iloc[chosen]
        )
        try:
            sample.rows  # noqa: B018
        except BadInput:  # It lacks a rare level that the hypothesis names.
            return self
        return sample

    @property
    def formula(self) -> Formula:
        return self.rows.formula

    @cached_property
    def residuals(self) -> Residuals:
        return Residuals.of(self.rows)

    @property
    def tested(self) -> list[str]:
        """The predictors that the hypothesis is about."""
        return list(self.rows.term or self.formula.predictors)

    def is_grouping(self, name: str) -> bool:
        """Return whether a predictor makes a few groups."""
        return has_at_most(self.rows.frame[name], MOST_GROUPS if self.rows.is_factor(name) else 2)

    @cached_property
    def _positions(self) -> np.ndarray | slice:
        index = self.rows.frame.index
        return slice(None) if len(index) == len(self.table) else self.table.index.get_indexer(index)

    def column(self, name: str) -> pd.Series:
        """Return a column of the rows that would be tested."""
        return self.table[name].iloc[self._positions]

    def start_of(self, name: str) -> pd.Series:
        """Return enough of a column to rule most things out, which keeps a long table quick."""
        first = slice(FIRST_ROWS) if isinstance(self._positions, slice) else self._positions[:FIRST_ROWS]
        return self.table[name].iloc[first]

    def grouping(self, name: str) -> Grouping:
        """Return those rows grouped by a column."""
        if name not in self._groupings:
            self._groupings[name] = Grouping.of(self.column(name))
        return self._groupings[name]

    def others(self) -> Iterator[str]:
        """Return the table's columns that are not in the formula, nor its weights."""
        used = (*self.formula.columns, *self.formula.groups, self.hypothesis.named("weights"))
        return (name for name in self.table if name not in used)


def is_whole(values: pd.Series | pd.Index) -> bool:
    """Return whether the values are all whole numbers."""
    if not is_numeric_dtype(values):
        return False
    numbers = values.dropna().to_numpy(float)
    return bool(np.isfinite(numbers).all() and (numbers == np.rint(numbers)).all())


def confirmed(fact: str) -> str:
    """Return an answer's sentence for the Methods."""
    return f"The authors confirmed that {fact}."
