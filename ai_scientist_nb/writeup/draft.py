"""What the model wrote and what the reviewers said, as the study keeps them."""

from typing import Literal

from ai_scientist_nb.audit.check import Audit
from ai_scientist_nb.audit.referees import Point
from ai_scientist_nb.literature.survey import Quotation
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.records import Record

Section = Literal[
    "title", "abstract", "introduction", "methods", "code", "lead", "reading", "discussion", "limitations", "conclusion"
]
# Stand in a passage for a sentence that could not be repaired, and after one whose source does not bear it out.
LEFT_OUT = "⟦left out⟧"
UNCONFIRMED = "⟦unconfirmed⟧"


class Claim(Record):
    """Something that the paper is to say, and what bears it out."""

    claim: str
    evidence: list[str]


class OutlinePart(Record):
    """A section or subsection of the outline."""

    section: Section
    heading: str = ""
    claims: list[Claim] = []


class Term(Record):
    """A word that the paper uses in one sense throughout."""

    term: str
    meaning: str


class Outline(Record):
    """The plan of the paper's argument."""

    message: str = ""
    terms: list[Term] = []
    parts: list[OutlinePart] = []


class DraftPassage(Record):
    """Prose as the model typed it, which may refer only to the results that it is `about`. Empty if left out."""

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


class Draft(Record):
    """The model's prose, with its outline, its sources and the checks of its citations."""

    model: str = "none"
    keywords: list[str] = []
    outline: Outline = Outline()
    sources: list[CitablePassage] = []
    passages: list[DraftPassage] = []
    citations: list[Citation] = []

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


class Review(Record):
    """The rounds of review, the analyses that they added, and the audit of the final text."""

    model: str = "none"
    rounds: list[Round] = []
    analyses: list[Hypothesis] = []
    audit: Audit = Audit()
