"""What the literature stage found, and the study's references, as later stages read them."""

from typing import TYPE_CHECKING

from ai_scientist_nb.literature.csl import to_csl
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.files import to_json
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.journal import Minute
from ai_scientist_nb.study.records import Record
from ai_scientist_nb.study.stage import Stage

if TYPE_CHECKING:
    from ai_scientist_nb.literature.library import Library

REFERENCES = "records/references.json"


class Quotation(Record):
    """Words that code has found in the paper. An abstract has no page."""

    key: str
    text: str
    page: int | None = None

    @property
    def source(self) -> str:
        return f"{self.key}, p. {self.page}" if self.page else self.key


class PublishedFinding(Record):
    """What a paper found. `claim` is the model's summary of the quotation, and is empty without a model."""

    claim: str = ""
    quotation: Quotation


class PublishedEffect(Record):
    """An effect size that a paper reports. `name` is one of the `MEASURES` in `effects.py`."""

    name: str
    value: float
    quotation: Quotation


class Disagreement(Record):
    """A point on which some papers contradict each other."""

    text: str
    keys: list[str]


class Logged(Record):
    """One request to one database. `matched` is how many it says it has, and `note` why it gave none or fewer."""

    source: str
    query: str
    matched: int | None = None
    fetched: int = 0
    note: str = ""


class Read(Record):
    """A paper on the shortlist. One that proved irrelevant has no key, unless it is the user's own."""

    key: str = ""
    byline: str
    title: str
    flag: str = ""
    kept: bool = True


class Survey(Record):
    """The record of the literature stage: what was searched, read and found."""

    subject: str = ""
    topics: list[str] = []
    queries: list[str] = []
    log: list[Logged] = []
    # Distinct papers that code ranked, the user's own among them.
    screened: int = 0
    shortlist: list[Read] = []
    findings: list[PublishedFinding] = []
    effects: list[PublishedEffect] = []
    gaps: list[str] = []
    contradictions: list[Disagreement] = []
    notes: list[str] = []
    minutes: list[Minute] = []

    @classmethod
    def of(cls, study: Study) -> "Survey":
        """Return a study's survey, which is empty before the literature stage."""
        return study.load_or_new(cls, layout.LITERATURE)

    @property
    def searched(self) -> list[str]:
        """The databases that answered."""
        return list(dict.fromkeys(entry.source for entry in self.log if entry.matched is not None))


def save_references(stage: Stage, library: "Library") -> None:
    """Save the library as CSL-JSON, so that a study is typeset and verified without it."""
    if len(library) or stage.study.has(REFERENCES):
        stage.save(REFERENCES, to_json([to_csl(paper) for paper in library]))
