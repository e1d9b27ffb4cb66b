"""`records/ideas.json`: the hypotheses to test, the proposal that they belong to, and those that lost."""

from typing import Literal

from ai_scientist_nb.literature.survey import Quotation
from ai_scientist_nb.study.journal import Minute
from ai_scientist_nb.study.records import Record

# For a study's own copy of a prompt that names a limit. Code sets none.
MOST_IDEAS = 20


class Idea(Record):
    """A small model picks columns only; code words its statement at the design stage.

    In a study that has no data yet, `table` is empty and `columns` are the variables to collect.
    """

    statement: str | None = None
    table: str
    columns: list[str]


class Proposal(Record):
    """A question worked up into a study: why it matters, how to do it, and what to expect."""

    challenge: str
    existing_methods: str
    motivation: str
    method: str
    expected_outcome: str


class Near(Record):
    """A published work that is close to an idea."""

    key: str
    byline: str
    title: str


class Novelty(Record):
    """`same` is the passage in which a paper already reports the idea."""

    verdict: Literal["novel", "not novel", "not checked"] = "not checked"
    searched: int = 0
    in_databases: bool = False
    nearest: list[Near] = []
    same: Quotation | None = None
    reason: str = "no search was run"

    @property
    def statement(self) -> str:
        if self.verdict == "novel":
            among = f"Nothing close among the {self.searched:,} paper{'' if self.searched == 1 else 's'} searched."
            return among if self.in_databases else f"{among} No database was searched."
        return f"Not novel: {self.same.source} reports it." if self.same else f"Not checked: {self.reason}."


class CandidateStudy(Record):
    """One study that could be done. `faults` are what review found and revision did not mend."""

    question: str
    author: str
    proposal: Proposal
    ideas: list[Idea]
    faults: list[str] = []
    obstacles: list[str] = []
    novelty: Novelty = Novelty()
    points: float | None = None


class Ideas(Record):
    """`question` is set where the user asked none, and `field` where they gave nothing to start from."""

    ideas: list[Idea] = []
    author: str | None = None
    question: str | None = None
    field: str | None = None
    proposal: Proposal | None = None
    novelty: Novelty = Novelty()
    # The winner first.
    candidates: list[CandidateStudy] = []
    notes: list[str] = []
    minutes: list[Minute] = []
