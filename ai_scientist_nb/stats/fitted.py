"""From any fitted regression model to the hypothesis's test, the model's table and the pairwise comparisons."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg, special

from ai_scientist_nb.stats.evidence import Estimate, as_result, pairwise, possible, summarise
from ai_scientist_nb.stats.formula import Term, parse_formula
from ai_scientist_nb.stats.intervals import LEVEL
from ai_scientist_nb.stats.matrix import ModelMatrix, contrast_row, triangle_of
from ai_scientist_nb.stats.model_frame import Observations, Weights
from ai_scientist_nb.stats.post_hoc import post_hoc_fields, slope_fields
from ai_scientist_nb.study.results import Finding, Group, Result

MOST_LINES = 40
# By the kind of outcome: the link, and its inverse.
LINKS: dict[str, tuple[Any, Any]] = {"counts": (np.log, np.exp), "events": (special.logit, special.expit)}
LINKS["trials"] = LINKS["events"]


@dataclass
class Fitted(ABC):
    """A fitted model. The covariance of `beta` is `root @ root.T`, and a row of weights on `beta` is a hypothesis."""

    seen: Observations
    alpha: float
    matrix: ModelMatrix
    beta: np.ndarray
    root: np.ndarray

    @abstractmethod
    def estimate(self, row: np.ndarray) -> Estimate:
        """Return a weighted sum of the coefficients, with its error."""

    @abstractmethod
    def effect(self, row: np.ndarray, estimate: Estimate, is_difference: bool) -> dict[str, Any]:
        """Return the fields of that estimate's effect size."""

    @abstractmethod
    def joint(self, rows: np.ndarray) -> Finding:
        """Test that several weighted sums are all zero."""

    @property
    def triangle(self) -> np.ndarray:
        """A root of the information about `beta`."""
        scales = self.matrix.scales
        return np.linalg.inv(self.root * scales[:, None]) * scales

    def wald(self, rows: np.ndarray) -> float:
        """Return Wald's chi-square for these rows."""
        triangle = triangle_of((rows @ self.root).T)
        return float(np.sum(linalg.solve_triangular(triangle.T, rows @ self.beta, lower=True) ** 2))

    def single(self, row: np.ndarray, is_difference: bool, alternative: str = "two-sided") -> Finding:
        """Test one weighted sum, with its effect size."""
        estimate = self.estimate(row)
        return estimate.tested(alternative, **self.effect(row, estimate, is_difference))

    def rows_for(self, term: Term) -> np.ndarray:
        """Return a term's hypothesis: one coefficient averaged over what it interacts with, or else Type II."""
        if len(self.matrix.places[term]) == 1:
            return self.matrix.marginal(self.seen, term)
        return self.matrix.type_two(term, self.triangle)

    def tested_rows(self) -> np.ndarray:
        """Return the hypothesis that the plan tests."""
        seen = self.seen
        if seen.term is None:
            smaller = parse_formula(seen.hypothesis.against).terms if seen.hypothesis.against else ()
            return self.matrix.rows_of([term for term in seen.formula.terms if set(term) not in map(set, smaller)])
        return self._contrast(seen.weights)[None] if seen.weights else self.rows_for(seen.term)

    def _contrast(self, weights: Weights) -> np.ndarray:
        seen = self.seen
        return contrast_row(weights, seen.coded(seen.focus)[1], self.matrix.marginal(seen, (seen.focus,)))

    def result(self, **more: Any) -> Result:
        """Return the result of the planned test, with `more` fields."""
        seen, rows = self.seen, self.tested_rows()
        if seen.models is not None:
            seen.models.append(self)
        if not seen.formula.terms:
            finding = self.overall()
        elif seen.term and len(rows) == 1:
            finding = self.single(rows[0], all(map(seen.is_factor, seen.term)), seen.alternative)
        else:
            finding = self.joint(rows)
        if cluster := seen.hypothesis.named("cluster"):
            more["extra"] = (more.get("extra") or {}) | {"clusters": seen.frame[cluster].nunique()}
        fields = {
            "groups": self.groups()
            if seen.term and seen.term == (seen.focus,) and seen.is_factor(seen.focus)
            else None,
            "terms": self.table() if not seen.brief and len(self.beta) <= MOST_LINES else None,
            "comparisons": pairwise(seen, lambda a, b: self.single(self._contrast({a: 1, b: -1}), True)),
            "cautions": [*more.pop("cautions", []), *self.matrix.cautions] or None,
        }
        fields |= slope_fields(seen, self.matrix, partial(self.single, is_difference=False))
        if seen.hypothesis.post_hoc and not seen.brief:
            fields |= {"comparisons": None} | post_hoc_fields(
                seen, self.matrix, self.root, partial(self.single, is_difference=True)
            )
        return as_result(finding, seen, **(fields | more))

    def overall(self, intercept: Estimate | None = None) -> Finding:
        """Return the intercept of a model with no predictors as a mean, proportion or rate, tested against `mu`."""
        link, back = LINKS.get(self.seen.method.outcome, (float, float))
        intercept, mu = intercept or self.estimate(np.ones(1)), self.seen.hypothesis.mu
        low, high = intercept.interval(LEVEL)
        fields = {"estimate": back(intercept.value), "ci": (back(low), back(high))}
        if mu is None and (self.seen.event or self.seen.method.outcome in LINKS):
            return Finding(**fields)
        tested = replace(intercept, value=intercept.value - link(mu or 0)).tested(self.seen.alternative)
        return Finding(**(dict(tested) | fields | {"se": None}))

    def groups(self) -> list[Group]:
        """Return a summary of each group of the tested factor."""
        return summarise(self.seen.groups())

    def table(self) -> list[Finding] | None:
        """Return a line for each coefficient."""

        def line(place: int) -> Finding:
            return self.estimate(self.matrix.coefficient(place)).tested(name=self.matrix.names[place])

        return possible(line, range(len(self.beta)))


def shares_by_group(seen: Observations) -> list[Group]:
    """Return the share of each group that has the event."""
    (codes, levels), totals = seen.coded(seen.focus), seen.totals
    events = seen.outcome.to_numpy(float) if seen.formula.trials else seen.coded(seen.formula.outcome)[0]
    found = {level: codes == levels.index(level) for level in seen.levels(seen.focus)}
    return [
        Group(name=level, n=round(totals[rows].sum()), proportion=events[rows].sum() / totals[rows].sum())
        for level, rows in found.items()
    ]
