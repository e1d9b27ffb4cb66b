"""Find what in the source gives each word of the Word file, by making that file again with marks in its text."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from ai_scientist_nb.common.withholding import in_markdown
from ai_scientist_nb.documents.numbering import NEW_CAPTION
from ai_scientist_nb.documents.references import CITATION, MENTION, REFERENCE, with_format
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup.document import Manuscript
from ai_scientist_nb.writeup.quantities import numbers_within
from ai_scientist_nb.writeup.revision.blocks import ITEM, blocks_of, is_prose, joined, mentions_in, numbered_caption
from ai_scientist_nb.writeup.revision.word.reading import WordFile, read_word
from ai_scientist_nb.writeup.revision.word.tokens import Tokens, paragraphs, plain

# Characters that no text has. Each span has one of each plane, at its own number.
OPENS, CLOSES = 0xF0000, 0x100000
LIVE = re.compile(
    r"\\.|(?P<verbatim>(?P<ticks>`+).+?(?P=ticks)|\$\$.+?\$\$|\$(?=\S)[^$\n]+(?<=[^\s\\])\$(?!\d)|<https?://[^>\s]*>"
    r"|\^\[(?:\\.|[^\]])*\]|\[\^[^\]]+\]|!?\[(?:\\.|[^\[\]])*\](?:\([^()]*\)|\{[.#][^{}]*\})+)"
    rf"|(?P<reference>{REFERENCE.pattern})|{MENTION.pattern}|\{{[#.][^{{}}]*\}}"
    rf"|(?P<citation>\[[^\[\]]*(?<![\w\\])@(?!fig:|tbl:|eq:)[^\[\]]*\]|{CITATION.pattern})|(?P<letter>[^\W\d_])",
    re.S,
)
# Typesetting knows these by their words, so they can bear no mark.
LANDMARKS = ("## Abstract", "## Introduction", "## References", "## Supplement")
SETTLED_ELSEWHERE = ("paper.", "study.provenance")
Kind = Literal["block", "sentences", "number", "verdict", "citation", "verbatim", "fixed", "caption"]


@dataclass
class SourceSpan:
    """The tokens from `start` to `end`, which some `markup` in one `block` of the source gives.

    Code's "sentences" can be reworded around the numbers in them. What is "fixed" can only be kept or deleted whole.
    `styles` is the emphasis that the text around it gives it, and a caption's markup is its label.
    """

    kind: Kind
    markup: str
    block: int | None
    start: int = 0
    end: int = 0
    styles: frozenset[str] = frozenset()
    opens_paragraph: bool = False


@dataclass
class Traced:
    """The prose or a caption, with its spans. Of two that start together, the outer comes first."""

    tokens: Tokens
    spans: list[SourceSpan]


@dataclass(frozen=True)
class _MarkedManuscript(Manuscript):
    original: dict[str, str] = field(default_factory=dict)

    @cached_property
    def values(self) -> dict[str, str]:
        return self.original


class TracedPaper:
    """A study's present source, and its Word file with each token traced to it."""

    def __init__(self, study: Study, source: str) -> None:
        self.blocks, self.manuscript = blocks_of(source), Manuscript(study, source)
        self._spans: list[SourceSpan] = []
        self._values, self._unmasked = dict(self.manuscript.values), Manuscript(study, "").values
        # By block, the references that print no word.
        self.silent: dict[int, list[str]] = {}
        with_marks = joined(self._marked(number, block) for number, block in enumerate(self.blocks))
        marked = _MarkedManuscript(study, with_marks, original=self._values)
        self.mentions = dict(mentions_in(self.manuscript, self.manuscript.text()))
        text = joined(map(self._with_marked_title, blocks_of(marked.text())))
        self.file: WordFile = read_word(marked.paper(text).as_file("docx"), "The paper")
        self.prose, self.captions = self._traced(self.file.prose), list(map(self._traced, self.file.captions))
        self._find_blocks()

    def _marks(self, kind: Kind, markup: str, block: int | None, opens_paragraph: bool = False) -> tuple[str, str]:
        self._spans.append(SourceSpan(kind, markup, block, opens_paragraph=opens_paragraph))
        return chr(OPENS + len(self._spans) - 1), chr(CLOSES + len(self._spans) - 1)

    def _marked(self, number: int, block: str) -> str:
        if block in LANDMARKS or not (is_prose(block) or NEW_CAPTION.fullmatch(block)):
            return block
        needs_mark = is_prose(block)

        def mark(found: re.Match[str]) -> str:
            nonlocal needs_mark
            if found["letter"] and needs_mark:
                needs_mark = False
                return "".join(self._marks("block", "", number)) + found[0]
            if found["reference"]:
                return self._marked_reference(found[0], number)
            if found["citation"] or found["verbatim"]:
                return found[0].join(self._marks("citation" if found["citation"] else "verbatim", found[0], number))
            return found[0]

        marked = LIVE.sub(mark, block)
        return marked + "".join(self._marks("block", "", number)) if needs_mark and "{{" not in block else marked

    def _marked_reference(self, reference: str, block: int) -> str:
        """It gets a format of its own, for a value that has marks."""
        found = REFERENCE.fullmatch(reference)
        assert found
        name, key = found[1], with_format(found)
        parts = blocks_of(value := self._values.get(key, ""))
        if not (prose := [at for at, part in enumerate(parts) if is_prose(part)]):
            self.silent.setdefault(block, []).append(reference)
            return reference
        numbers = numbers_within(value)
        kind: Kind = "sentences"
        if list(numbers.values()) == [(0, len(value))]:
            kind = "number"
        elif name.endswith(".verdict"):
            kind = "verdict"
        elif key != name or name.startswith(SETTLED_ELSEWHERE) or len(prose) < len(parts):
            kind = "fixed"
        opens, closes = self._marks(kind, reference, block, bool(re.match(rf"#|{ITEM.pattern}", value)))
        if kind == "sentences":
            parts = blocks_of(in_markdown(self._with_marked_results(name, block), "report"))
        parts[prose[0]] = re.sub(rf"\A(?:#+ |{ITEM.pattern})?", lambda start: start[0] + opens, parts[prose[0]])
        parts[prose[-1]] += closes
        self._values[own := f"{name}:{len(self._spans)}traced"] = joined(parts).strip()
        return f"{{{{{own}}}}}"

    def _with_marked_results(self, name: str, block: int) -> str:
        value, verdict = self._unmasked[name], f"{name.partition('.')[0]}.verdict"
        for form, (start, end) in reversed(numbers_within(value).items()):
            marks = self._marks("number", f"{{{{{name}:{form}}}}}", block)
            value = value[:start] + value[start:end].join(marks) + value[end:]
        if (word := self._unmasked.get(verdict)) and f"**{word}**" in value:
            marked = word.join(self._marks("verdict", f"{{{{{verdict}}}}}", block))
            value = value.replace(f"**{word}**", f"**{marked}**", 1)
        return value

    def _with_marked_title(self, block: str) -> str:
        if (found := numbered_caption(block)) is None:
            return block
        start, end = block.index(".** ", found.start("title")) + 4, found.end("title")
        return block[:start] + block[start:end].join(self._marks("caption", found["label"], None)) + block[end:]

    def _traced(self, marked: Tokens) -> Traced:
        traced, space, begun = Traced([], []), "", dict[int, SourceSpan]()
        for token in marked:
            code = ord(token.text[0])
            if code < OPENS:
                is_first = not traced.tokens or traced.tokens[-1].is_break or token.is_break
                traced.tokens.append(replace(token, space="" if is_first else space or token.space))
                space = ""
                continue
            space = space or token.space
            if code < CLOSES:
                span = begun[code - OPENS] = replace(self._spans[code - OPENS], styles=token.styles)
                span.start = span.end = len(traced.tokens)
                traced.spans.append(span)
            elif closed := begun.get(code - CLOSES):
                closed.end = len(traced.tokens)
        return traced

    def _find_blocks(self) -> None:
        """Put a span for each block's paragraphs in the place of its marks. Any other paragraph is fixed."""
        tokens, marks = self.prose.tokens, self.prose.spans
        found: dict[int, SourceSpan] = {}
        others = []
        for start, end in paragraphs(tokens):
            inside = (each for each in marks if start < each.start <= end or each.start <= start < each.end)
            number = next((each.block for each in inside), None)
            heading = tokens[start].text[1:] + plain(tokens[start:end])
            if number in found and tokens[found[number].start].text == "\n# ":
                number, heading = None, "## Introduction"  # APA style repeats the title in that heading's place.
            if number is None and heading in LANDMARKS and heading in self.blocks:
                number = self.blocks.index(heading)
            if number is None:
                others.append(SourceSpan("fixed", "", None, start + 1, end))
            else:
                found.setdefault(number, SourceSpan("block", self.blocks[number], number, start)).end = end
        for span in marks:
            if span.kind != "block" and span.start == span.end and span.block is not None:
                self.silent.setdefault(span.block, []).append(span.markup)
        self.prose.spans = [*found.values(), *others, *(each for each in marks if each.start < each.end)]
