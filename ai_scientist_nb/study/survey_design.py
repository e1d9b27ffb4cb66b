"""How a survey's sample was drawn, as a plan says it."""

from typing import Literal

from ai_scientist_nb.study.records import Record


class SurveyDesign(Record):
    """The columns of a sampling design. For `strata` and `cluster`, "none" says that there were none."""

    weights: str
    strata: str | None = None
    cluster: str | None = None
    # How many units the whole sample has in the row's stratum, for a table that has lost some of them.
    sampled: str | None = None

    def named(self, field: Literal["strata", "cluster"]) -> str | None:
        """Return the field's value, unless that is "none"."""
        value = getattr(self, field)
        return None if value == "none" else value

    @property
    def columns(self) -> list[str]:
        return list(filter(None, [self.weights, self.named("strata"), self.named("cluster"), self.sampled]))

    def __str__(self) -> str:
        return ", ".join(f"{field} {name}" for field, name in self.plain().items() if name != "none")
