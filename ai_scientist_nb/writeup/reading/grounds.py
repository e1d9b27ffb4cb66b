"""A paper's sentences, and all that they are held to."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ai_scientist_nb.audit.paper import sentences_of
from ai_scientist_nb.data import masking
from ai_scientist_nb.documents.references import CITATION, REFERENCE
from ai_scientist_nb.writeup.cell_meanings import CellMeaning
from ai_scientist_nb.writeup.claimable import Claimable
from ai_scientist_nb.writeup.draft import LEFT_OUT, CitablePassage
from ai_scientist_nb.writeup.numbers import ALPHA
from ai_scientist_nb.writeup.standard_sources import without_citations

LABEL = "label"
HEADING = "heading"


@dataclass(frozen=True)
class PaperSentence:
    """A sentence, a heading or a caption. `place` says where it stands, and `start` is its offset in its passage."""

    text: str
    place: str
    paragraph: int = field(default=0, compare=False)
    start: int = field(default=0, compare=False)

    @property
    def references(self) -> list[str]:
        return REFERENCE.findall(self.text)

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(CITATION.findall(without_citations(self.text))))

    @property
    def blinded(self) -> str:
        """With #1, #2 and so on for its references, whose names would say what they are."""
        numbers = iter(range(1, len(self.references) + 1))
        return REFERENCE.sub(lambda _: f"#{next(numbers)}", without_citations(self.text))


@dataclass(frozen=True)
class TableOutline:
    """A table without its values. `line` gives its caption and headings, and `cells` the reference of each, as B2.

    `is_analysis` is False of one that only repeats or lists what the record has elsewhere.
    """

    name: str
    line: str
    cells: Mapping[str, str] = field(default_factory=dict)
    is_analysis: bool = True


@dataclass(frozen=True)
class Grounds:
    """What sentences are compared with.

    `values` are the printed short references, and `labels` what some of those are called.
    `meanings` say what those that are cells hold, and `alpha` is the level at which they are judged.
    `blocks` are the references to code's own sentences.
    `settings` are the labels, captions and headings of supporting items, each with the title that it stands under.
    `notes` are the user's words, and `methods` code's account of what was done, with no result.
    `code` is the part of the notes that is a program, which the Methods describe.
    """

    results: Sequence[Claimable]
    values: Mapping[str, str] = field(default_factory=dict)
    meanings: Mapping[str, CellMeaning] = field(default_factory=dict)
    alpha: float = ALPHA
    labels: Mapping[str, str] = field(default_factory=dict)
    tables: Sequence[TableOutline] = ()
    settings: Sequence[tuple[str, str]] = ()
    blocks: Collection[str] = ()
    mentions: Collection[str] = ()
    notes: Sequence[str] = ()
    code: Sequence[str] = ()
    methods: Sequence[str] = ()
    sources: Sequence[CitablePassage] = ()
    searched: bool = False
    has_supporting: bool = False

    @cached_property
    def by_id(self) -> dict[str, Claimable]:
        return {result.id: result for result in self.results}

    @cached_property
    def by_code(self) -> list[str]:
        """All of the record that the user did not write."""
        return [*self.methods, *self.label_lines, *(table.line for table in self.tables)]

    @cached_property
    def label_lines(self) -> list[str]:
        """What each recorded value is, which also says what was done to get it."""
        return [f"{name}: {label}" for name, label in self.labels.items()]

    def passages(self, key: str) -> list[CitablePassage]:
        """Return what the writer was given of one cited work."""
        return [source for source in self.sources if source.quotation.key == key]

    def sentences(self, text: str, place: str, paragraph: int = 0) -> Iterator[PaperSentence]:
        """Yield a passage's sentences, without those that code writes. `paragraph` is the number of its first."""
        for piece in re.finditer(".+", text.replace(LEFT_OUT, "\n" * len(LEFT_OUT))):
            at = piece.start()
            for words in sentences_of(piece[0]):
                while (first := REFERENCE.match(words)) and self._stands_alone(first):
                    at, words = text.index(first[0], at) + first.end(), words[first.end() :].lstrip()
                if re.search(r"\w", words):
                    at = text.index(words, at)
                    yield PaperSentence(words, place, paragraph + text.count("\n\n", 0, at), at)
                    at += len(words)

    def _stands_alone(self, reference: re.Match[str]) -> bool:
        following = reference.string[reference.end() :].lstrip()
        return reference[1] in self.blocks and not following[:1].islower()


def group_names(result: Claimable) -> dict[str, str]:
    """Return a result's groups by the one word that the reader has for each. A withheld name stays withheld."""
    words = ["_".join(re.findall(r"[\w.+-]+", masking.mask(name, is_data=True))) for name in result.groups]
    return {
        word if word and words.count(word) == 1 else f"{word}_{place}": name
        for place, (word, name) in enumerate(zip(words, result.groups, strict=True), 1)
    }
