"""A round of real review, as its folder keeps it. No export holds it."""

from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.records import Record

ROUND = "round.json"


class TextChange(Record):
    """Sentences of the source, as they were and as they became, and the `place` where they stand."""

    place: str
    old: str
    new: str


class LetterPart(Record):
    """A stretch of a letter, and what was done about it if it `asks` for anything."""

    paragraphs: list[str] = []
    referee: str = ""
    asks: bool = True
    # What the analyst was asked, and the names of what it recorded.
    analyses: list[str] = []
    items: list[str] = []
    changes: list[TextChange] = []
    # Markdown with references, which has passed the reader.
    reply: str = ""
    # What is left to do, which the response highlights.
    for_authors: list[str] = []

    @property
    def text(self) -> str:
        return " ".join(self.paragraphs)

    @property
    def is_open(self) -> bool:
        return self.asks and bool(self.for_authors or not (self.changes or self.items))


class RefereeRound(Record):
    """The letters of one round, known by a digest of their words, and the model that answered them."""

    number: int
    letters: str
    model: str = "none"
    parts: list[LetterPart] = []

    @property
    def folder(self) -> str:
        return f"{layout.REVISIONS}/round-{self.number}"

    @property
    def points(self) -> list[LetterPart]:
        return [each for each in self.parts if each.asks]


def rounds_of(study: Study) -> list[RefereeRound]:
    """Return the rounds that a study has been through, in order."""
    names = (path.relative_to(study.root).as_posix() for path in study.root.glob(f"{layout.REVISIONS}/round-*/{ROUND}"))
    return sorted((study.load(RefereeRound, name) for name in names), key=lambda each: each.number)
