"""What the model wrote and what the reviewers said, as the study keeps them."""

from typing import Any, Literal

from ai_scientist_nb.agents.analyst_replies import AnalystCell
from ai_scientist_nb.audit.check import Audit
from ai_scientist_nb.audit.referees import Point
from ai_scientist_nb.literature.survey import Quotation
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.files import file_fingerprint
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.records import Record

Section = Literal[
    "title", "abstract", "answer", "introduction", "methods", "results", "discussion", "caption", "reply",
    # Only in drafts from before 0.5.0, which went around code's sentences.
    "code", "lead", "reading", "limitations", "conclusion",
]  # fmt: skip
# Stands in a passage for a sentence that could not be repaired. Drafts of earlier releases also hold the second.
LEFT_OUT = "⟦left out⟧"
UNCONFIRMED = "⟦unconfirmed⟧"


class DraftPassage(Record):
    """A paragraph as the model typed it, with the subheading that opens it. It is empty if it was left out.

    A caption's id is the label of its table or figure.
    """

    id: str
    section: Section
    heading: str = ""
    about: list[str] = []
    text: str = ""


class Citation(Record):
    """A sentence that cites `key`, and the words of that source which bear it out, if any do."""

    sentence: str
    key: str
    support: Quotation | None = None
    reason: str = ""


class CitablePassage(Record):
    """A passage from the library, as it was handed to the model."""

    id: str
    work: str
    quotation: Quotation


class SentenceReading(Record):
    """What the reader took a sentence at some `place` to claim, in the line that it gave."""

    sentence: str
    place: str
    claims: str
    model: str | None = None


class Draft(Record):
    """The model's prose, with its sources and the checks of its citations. `is_whole` says that it is all the paper."""

    model: str = "none"
    keywords: list[str] = []
    is_whole: bool | None = None
    # The labels of the tables and figures that go to the supplement although the text mentions them.
    supplementary: list[str] = []
    outline: dict[str, Any] | None = None  # Only in drafts from before 0.5.0.
    sources: list[CitablePassage] = []
    passages: list[DraftPassage] = []
    citations: list[Citation] = []
    readings: list[SentenceReading] = []
    # The supporting items whose labels claimed too much, or could not be checked.
    refused_labels: list[str] = []
    # The reader that failed its controls, so that nothing which the model wrote is printed.
    unbelieved: str = ""
    # The writer was asked, and gave nothing that could be used.
    was_unusable: bool | None = None

    @property
    def is_written(self) -> bool:
        """Whether a strong model wrote it, in this release or an earlier one."""
        return bool(self.passages and (self.is_whole or (self.outline or {}).get("parts")))

    def within(self, section: str, about: str = "") -> list[DraftPassage]:
        """Return a section's passages, or only those that are `about` one topic."""
        return [each for each in self.passages if each.section == section and (not about or about in each.about)]


class Response(Record):
    """The answer to a reviewer's point. Code sets `outcome` from what was in fact changed."""

    point: Point
    outcome: Literal["revised", "analysed", "open"] = "open"
    response: str = ""
    changes: list[tuple[str, str]] = []


class Round(Record):
    """One round of review. `silent` are the reviewers that gave no usable report."""

    answers: list[Response] = []
    silent: list[str] = []


class RequestedAnalysis(Record):
    """An analysis that a reviewer asked for, and the `items` that it recorded: each name with its label.

    Of those asked for together, the first holds the `cells` of all. The `remark` is the analyst's, and is unchecked.
    """

    id: str
    question: str
    model: str = "none"
    cells: list[AnalystCell] = []
    items: dict[str, str] = {}
    remark: str = ""


class Revision(Record):
    """A model's revision for real referees: its `checked` sentences, and the hash of the `source` that it left."""

    model: str
    checked: list[str]
    source: str
    follows_authors: bool


class Review(Record):
    """The rounds of review, the analyses that they added, and the audit of the final text."""

    model: str = "none"
    rounds: list[Round] = []
    requested: list[RequestedAnalysis] = []
    # Before release 0.5.0, the analyses that a review added were tests of the catalogue.
    analyses: list[Hypothesis] = []
    audit: Audit = Audit()
    # The draft as the rounds left it.
    revised: Draft | None = None
    revisions: list[Revision] | None = None

    @property
    def checked_later(self) -> list[str]:
        """The text that revisions added to the source, and that has passed the reader."""
        return [text for each in self.revisions or [] for text in each.checked]


def is_edited_by_authors(study: Study) -> bool:
    """Say whether a person has changed the source. A revision is kept as their edits are, but is a model's."""
    if not study.is_persons(layout.SOURCE):
        return False
    last = next(reversed(study.load_or_new(Review, layout.REVIEW).revisions or []), None)
    return not last or last.follows_authors or last.source != file_fingerprint(study.path(layout.SOURCE))


def latest_draft(study: Study) -> Draft:
    """Return the draft that the source was made from, before any edit by a person."""
    return study.load_or_new(Review, layout.REVIEW).revised or study.load_or_new(Draft, layout.DRAFT)
