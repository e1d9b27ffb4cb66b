"""A plan's rule for testing more than once as people are added, and the looks that were taken under it."""

from itertools import pairwise
from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from ai_scientist_nb.study.records import Record

MOST_LOOKS = 10
LOWEST_BAYES_BOUND = 6
AlphaSpending = Literal["obrien_fleming", "pocock"]


class Sequential(Record):
    """A rule for testing at each of `looks`, the numbers recruited before exclusions. A bound has no `spending`."""

    looks: list[PositiveInt] = Field(min_length=2, max_length=MOST_LOOKS)
    spending: AlphaSpending | None = None
    bayes_bound: float | None = Field(None, ge=LOWEST_BAYES_BOUND)

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if any(earlier >= later for earlier, later in pairwise(self.looks)):
            raise ValueError("looks are running totals, so each is above the last, as in looks = [40, 80, 120].")
        if self.spending and self.bayes_bound:
            raise ValueError("give either spending or bayes_bound, not both.")
        if not self.bayes_bound:
            self.spending = self.spending or "obrien_fleming"
        return self

    def fraction(self, recruited: int) -> float:
        """Return the share of the largest sample that has been recruited."""
        return min(1, recruited / self.looks[-1])

    def look_after(self, recruited: int) -> int | None:
        """Return the size of the next look, if one is left."""
        return next((size for size in self.looks if size > recruited), None)


class Look(Record):
    """One test under the rule. `threshold` is the level for the adjusted p, and None under a Bayes bound."""

    recruited: int
    n: int | None = None
    fraction: float
    p: float | None = None
    p_adjusted: float | None = None
    bf10: float | None = None
    threshold: float | None = None
    final: bool
    verdict: str | None = None
