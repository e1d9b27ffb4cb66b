"""The pieces of a paper that are searched and quoted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ai_scientist_nb.literature.paper import Paper

# Characters. In longer passages, the one sentence that answers a question is drowned by the rest.
LENGTH = 350
CHARACTERS_A_REFERENCE = 450
SENTENCE_END = re.compile(r"(?<!\bal\.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\bFig\.)(?<=[.!?]) (?=[A-Z(\[“\"])")
REFERENCES = re.compile(r"(?im)^[\d. ]*(?:references|bibliography|literature cited|works cited) *$")
YEAR = re.compile(r"\b(?:19|20)\d\d\b")


@dataclass(frozen=True)
class Passage:
    """A few sentences of a paper. `page` counts from the file's first; an abstract or a LaTeX source has none."""

    key: str
    page: int | None
    text: str


def sentences(text: str) -> list[str]:
    """Split a paper's text into sentences."""
    return list(filter(None, SENTENCE_END.split(" ".join(text.split()))))


def passages_of(paper: Paper, pages: Sequence[str], paged: bool = True) -> Iterator[Passage]:
    """Split a full text into passages, without its reference list, whose titles would match any related query."""
    in_references = False
    for number, page in enumerate(pages, 1):
        for part, text in enumerate(REFERENCES.split(page)):
            in_references = in_references or part > 0
            if not (in_references and len(YEAR.findall(text)) * CHARACTERS_A_REFERENCE > len(text)):
                yield from (Passage(paper.key, number if paged else None, piece) for piece in _pieces(text))


def _pieces(text: str) -> Iterator[str]:
    """Whole sentences where they fit. Tables and equations, which have no full stops, are cut between words."""
    piece = ""
    for sentence in sentences(text):
        for part in re.findall(rf"\S.{{0,{2 * LENGTH}}}(?= |$)|\S{{1,{LENGTH}}}", sentence):
            if piece and len(piece) + len(part) > LENGTH:
                yield piece
                piece = ""
            piece = f"{piece} {part}".lstrip()
    if piece:
        yield piece
