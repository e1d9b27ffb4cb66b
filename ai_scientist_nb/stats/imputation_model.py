"""What each incomplete column of a hypothesis is imputed from. It holds the outcome and every term of the analysis."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.data.tables import as_levels
from ai_scientist_nb.stats.codegen.sampling_recipes import imputations
from ai_scientist_nb.stats.codegen.writer import plain_names
from ai_scientist_nb.stats.formula import Term
from ai_scientist_nb.stats.model_frame import CannotTest, Observations, has_at_most
from ai_scientist_nb.stats.observations import selected_rows

FEWEST_IMPUTATIONS = 50


@dataclass(frozen=True)
class ImputationModel:
    """The chained equations of a hypothesis, whose complete rows `seen` holds."""

    seen: Observations

    @cached_property
    def rows(self) -> pd.DataFrame:
        """All the selected rows, with the outcome coded as in `seen`."""
        seen, auxiliary, outcome = self.seen, self.seen.hypothesis.auxiliary, self.seen.formula.outcome
        assert seen.table is not None
        rows = selected_rows(seen.hypothesis, seen.formula, seen.table, auxiliary)[[*seen.formula.columns, *auxiliary]]
        if seen.event and not seen.method.keeps_levels:
            rows[outcome] = (as_levels(rows[outcome]) == seen.event).astype(float).where(rows[outcome].notna())
        return rows

    @property
    def count(self) -> int:
        """How many imputations: at least as many as the percentage of rows that are incomplete."""
        percentage = math.ceil(100 * self.seen.rows_missing / len(self.rows))
        return self.seen.hypothesis.imputations or max(FEWEST_IMPUTATIONS, percentage)

    @cached_property
    def added(self) -> str | None:
        """The name of the column that stands for a censored time (its cumulative hazard), or for an exposure."""
        if not (self.seen.formula.status or self.seen.formula.exposure):
            return None
        name = "cumulative_hazard" if self.seen.formula.status else "log_exposure"
        while name in (*self.rows, *plain_names(self.rows).values()):
            name += "_"
        return name

    @cached_property
    def categories(self) -> list[str]:
        seen, formula = self.seen, self.seen.formula

        def is_category(name: str) -> bool:
            if name == formula.outcome and seen.method.outcome != "numbers":
                return seen.method.has_levels
            is_factor = name in (formula.status, *formula.strata) or (
                name in formula.predictors and seen.is_factor(name)
            )
            return is_factor or not is_numeric_dtype(self.rows[name]) or has_at_most(self.rows[name], 2)

        return [name for name in self.rows if name != formula.exposure and is_category(name)]

    @property
    def counts(self) -> list[str]:
        return [self.seen.formula.outcome] if self.seen.method.outcome == "counts" else []

    @cached_property
    def terms(self) -> dict[str, list[Term]]:
        """For each incomplete column. Where it is in an interaction, the outcome takes its place there."""
        formula, found = self.seen.formula, {}
        outcomes = [formula.status, str(self.added)] if formula.status else [formula.outcome]
        others = [*outcomes, *self.seen.hypothesis.auxiliary, *([str(self.added)] if formula.exposure else [])]
        others += formula.strata
        for name in (name for name in self.rows if self.rows[name].hasnans):
            rests = [tuple(part for part in term if part != name) for term in formula.terms if name in term]
            found[name] = [term for term in (*formula.terms, *((other,) for other in others)) if name not in term]
            found[name] += [(*rest, outcome) for rest in rests if rest for outcome in outcomes]
        return found

    def models(self, names: dict[str, str]) -> dict[str, str]:
        """Return the right side of each incomplete column's formula, with these plain names."""
        return {
            names[name]: " + ".join(":".join(names.get(part, part) for part in term) for term in terms)
            for name, terms in self.terms.items()
        }

    def completed(self) -> Iterator[pd.DataFrame]:
        """Yield each completed table."""
        names, formula = plain_names(self.rows), self.seen.formula
        rows = self.rows.rename(columns=names)
        if formula.status:
            times, ended = self.rows[formula.outcome], as_levels(self.rows[formula.status]) == self.seen.ending
            steps = ended / times.rank(method="max", ascending=False)
            rows[self.added] = times.map(steps.groupby(times).sum().cumsum())
        elif formula.exposure:
            rows[self.added] = np.log(self.rows[formula.exposure])
        categories, counts = ([names[name] for name in kind] for kind in (self.categories, self.counts))
        copies = imputations(rows, self.models(names), self.count, categories, counts)
        for _ in range(self.count):
            try:
                with warnings.catch_warnings(action="ignore"):
                    copy = next(copies)
            except ValueError as error:
                raise CannotTest("a column has too few values from which to impute the rest") from error
            yield copy[list(names.values())].set_axis(list(names), axis=1)
