"""Write a co-author's tokens as source. What they left alone keeps the Markdown that it had."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import groupby

from ai_scientist_nb.documents.markdown import BLOCK_START, SPECIAL
from ai_scientist_nb.writeup.revision.word.reading import STYLES
from ai_scientist_nb.writeup.revision.word.tokens import Tokens, WordToken, looks
from ai_scientist_nb.writeup.revision.word.tracing import SourceSpan, Traced, TracedPaper


@dataclass
class SourceWriter:
    """Writes tokens that have their `old` places in ours. `mentions` has the source for "Table 1" and the like."""

    ours: Traced
    mentions: Mapping[str, str]
    # The references to code's sentences that have had to be written out in words.
    opened: set[str] = field(default_factory=set)

    def blocks(self, new: Tokens) -> Iterator[tuple[int | None, str, bool]]:
        """Yield each block: the number of the one that it came from, its Markdown, and whether that is new."""
        at = 0
        while at < len(new):
            if same := self._unchanged_block(new, at):
                yield same.block, same.markup, False
                at += same.end - same.start
                continue
            text, end = self.words(new, at + 1)
            origins = Counter(
                span.block
                for span in self.ours.spans
                for each in new[at + 1 : end]
                if span.kind == "block" and each.old is not None and span.start <= each.old < span.end
            )
            start = "" if re.match(r"#|\n", text) else new[at].text[1:]
            if text:
                yield next((block for block, _ in origins.most_common(1)), None), start + text.lstrip("\n"), True
            at = end

    def _unchanged_block(self, new: Tokens, at: int) -> SourceSpan | None:
        first = new[at + 1].old if at + 1 < len(new) else None
        for span in (each for each in self.ours.spans if each.kind == "block" and each.start + 1 == first):
            end = at + span.end - span.start
            if looks(new[at:end]) == looks(self.ours.tokens[span.start : span.end]):
                return span if end == len(new) or new[end].is_break else None
        return None

    def words(self, new: Tokens, at: int) -> tuple[str, int]:
        """Return the Markdown from here to the paragraph's end, and where that is."""
        pieces, opens_paragraph = Tokens(), False
        while at < len(new) and not new[at].is_break:
            token = new[at]
            if span := self._whole_span(new, at):
                size = span.end - span.start
                opens_paragraph |= span.opens_paragraph and not pieces
                styles = self._styles(span, new[at : at + size])
                pieces.append(WordToken(span.markup, span.styles if styles is None else styles, token.space))
                at += size
                continue
            at += 1
            text = token.text if token.is_formula else SPECIAL.sub(lambda found: "\\" + found[0], token.text)
            if mention := self.mentions.get(token.word):
                text = mention
            elif text == "(" and not token.space and pieces and pieces[-1].text.endswith("]"):
                text = "\\("  # It would make a link of a citation.
            pieces.append(replace(token, text=text))
        text = BLOCK_START.sub(r"\1\\\2", _emphasised(pieces).strip())
        return f"\n{text}" if opens_paragraph else text, at

    def _whole_span(self, new: Tokens, at: int) -> SourceSpan | None:
        for span in self.ours.spans:
            if span.start == new[at].old and span.kind not in ("block", "caption"):
                ours, theirs = self.ours.tokens[span.start : span.end], new[at : at + span.end - span.start]
                is_same = [each.word for each in ours] == [each.word for each in theirs]
                if is_same and (span.kind != "sentences" or self._styles(span, theirs) is not None):
                    return span
        self.opened |= {
            span.markup
            for span in self.ours.spans
            if span.kind == "sentences" and (old := new[at].old) is not None and span.start <= old < span.end
        }
        return None

    def _styles(self, span: SourceSpan, new: Tokens) -> frozenset[str] | None:
        """The emphasis to put around a span, or None if they changed that of only a part of it."""
        pairs = [
            (a.styles, b.styles) for a, b in zip(self.ours.tokens[span.start :], new, strict=False) if not a.is_break
        ]
        gained = frozenset[str]().union(*(now - was for was, now in pairs))
        lost = frozenset[str]().union(*(was - now for was, now in pairs))
        is_even = lost <= span.styles and all(now == (was | gained) - lost for was, now in pairs)
        return (span.styles | gained) - lost if is_even else None


def _emphasised(pieces: Tokens, marks: tuple[str, ...] = tuple(STYLES.values())) -> str:
    if not marks:
        return "".join(each.space + each.text for each in pieces)
    text = ""
    for has_mark, group in groupby(pieces, lambda each: marks[0] in each.styles):
        inner = _emphasised(list(group), marks[1:])
        words = inner.lstrip()
        if has_mark:
            words = marks[0] + (words.replace(" ", "\\ ") if marks[0] in ("~", "^") else words) + marks[0]
        text += inner[: len(inner) - len(inner.lstrip())] + words
    return text


def assembled(paper: TracedPaper, written: list[tuple[int | None, str, bool]]) -> list[str]:
    """Return the new source's blocks: these, and the old ones that are no prose, such as a figure's reference."""
    traced = {span.block for span in paper.prose.spans if span.kind == "block"}
    numbers = [number for number, *_ in written]
    matches = SequenceMatcher(None, range(len(paper.blocks)), numbers, autojunk=False).get_matching_blocks()
    unmoved = {a + n: b + n for a, b, size in matches for n in range(size)}
    last = {number: at for at, number in enumerate(numbers)}
    texts = [text for _, text, _ in written]
    before, after = [list[str]() for _ in range(len(texts) + 1)], [list[str]() for _ in texts]
    previous = None
    for number, block in enumerate(paper.blocks):
        silent = paper.silent.get(number, [])
        if number in traced:
            previous = last.get(number)
            if previous is not None and written[previous][2]:
                texts[previous] += "".join(f" {each}" for each in silent if each not in texts[previous])
        elif previous is not None and any(paper.manuscript.values.get(each.strip("{ }")) for each in silent):
            after[previous].append(block)  # A figure goes along with the paragraph that leads to it.
        else:
            previous = None
            before[min((at for each, at in unmoved.items() if each > number), default=len(texts))].append(block)
    parts = ([*before[at], text, *after[at]] for at, text in enumerate(texts))
    return [*(block for part in parts for block in part), *before[-1]]
