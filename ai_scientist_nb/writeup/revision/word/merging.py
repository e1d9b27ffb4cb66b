"""Compare a co-author's Word file with the one that they were sent, and make their edits in the source."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

from PIL import Image, ImageChops

from ai_scientist_nb.documents.markdown import escape
from ai_scientist_nb.writeup.revision.blocks import joined, with_caption
from ai_scientist_nb.writeup.revision.word.reading import WordFile
from ai_scientist_nb.writeup.revision.word.restoring import WHY, restored
from ai_scientist_nb.writeup.revision.word.rewriting import SourceWriter, assembled
from ai_scientist_nb.writeup.revision.word.tokens import Tokens, around, carried, likeness, looks, merged, plain
from ai_scientist_nb.writeup.revision.word.tracing import Traced, TracedPaper

KEYWORDS = re.compile(r"(?s)::: keywords\n(.*)\n:::")
# Of 255, in a thumbnail.
SAME_SHADE = 24
SAME_CAPTION = 0.5


@dataclass
class WordMerge:
    """Makes the edits, and keeps a sentence on each that it does not make."""

    paper: TracedPaper
    sent: WordFile
    theirs: WordFile
    kept_back: list[str] = field(default_factory=list)
    not_placed: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    # The numbers that are theirs.
    typed: set[str] = field(default_factory=set)
    edits: int = 0

    def source(self) -> str:
        """Return the source with their edits."""
        writer = SourceWriter(self.paper.prose, self.paper.mentions)
        tokens = self._taken(self.paper.prose, self.sent.prose, self.theirs.prose)
        blocks = self._with_keywords(self._with_captions(assembled(self.paper, list(writer.blocks(tokens)))))
        if writer.opened:
            names = ", ".join(sorted(writer.opened))
            self.remarks.append(
                f"Code’s wording of {names} is now your own text. Its numbers still follow the results."
            )
        self.not_placed += [*differences(self.sent.apart, self.theirs.apart), *self._pictures()]
        return joined(blocks) if blocks != self.paper.blocks else self.paper.manuscript.source

    def _taken(self, ours: Traced, sent: Tokens, theirs: Tokens) -> Tokens:
        tokens, conflicts = merged(sent, ours.tokens, theirs)
        for was, now in conflicts:
            self.not_placed.append(f"“{was}” became “{now}”, but the paper has changed there since they got it.")
        result = restored(ours, carried(ours.tokens, tokens))
        for span, was, now in result.refusals:
            if span.kind in ("number", "verdict"):
                value = plain(ours.tokens[span.start : span.end])
                self.kept_back.append(f"{span.markup} is {value}, and they wrote “{now}”. {WHY[span.kind]}")
            else:
                self.not_placed.append(f"“{was}” became “{now}”. {WHY[span.kind]}")
        for span in result.deleted:
            if not span.markup:
                self.not_placed.append(f"They removed “{around(ours.tokens, span.start, span.end)}”. {WHY['verbatim']}")
        if gone := [plain(ours.tokens[each.start : each.end])[:80] for each in result.deleted if each.markup]:
            self.remarks.append(f"They removed these results, citations or texts of code’s: {'; '.join(gone)}")
        self.typed |= {each.text.lstrip("−-") for each in result.tokens if each.old is None and each.is_number}
        changes = SequenceMatcher(None, looks(ours.tokens), looks(result.tokens), autojunk=False)
        self.edits += len(list(changes.get_grouped_opcodes(2)))
        return result.tokens

    def _with_captions(self, blocks: list[str]) -> list[str]:
        theirs = _paired(self.sent.captions, self.theirs.captions)
        ours = _paired(self.sent.captions, [each.tokens for each in self.paper.captions])
        follows = {each.old: at for at, each in enumerate(carried(self.sent.prose, self.theirs.prose))}
        for number, sent in enumerate(self.sent.captions):
            if number not in theirs:
                self.not_placed.append(f"They removed “{plain(sent)}”.")
                continue
            new, place = self.theirs.captions[theirs[number]], self.theirs.places[theirs[number]]
            beside = [follows.get(self.sent.places[number] + step) for step in (-2, 1)]
            if all(at is not None and abs(at - place) > 2 for at in beside):
                self.not_placed.append(
                    f"They moved {sent[0].text}, or the text around it. It follows its first mention."
                )
            if looks(sent[1:]) != looks(new[1:]):
                traced = self.paper.captions[ours[number]] if number in ours else None
                blocks = self._with_caption(blocks, traced, sent, [sent[0], *new[1:]])
        added = (each for at, each in enumerate(self.theirs.captions) if at not in theirs.values())
        self.not_placed += [f"They added the caption “{plain(each)}”." for each in added]
        return blocks

    def _with_caption(self, blocks: list[str], ours: Traced | None, sent: Tokens, theirs: Tokens) -> list[str]:
        title = next((each for each in ours.spans if each.kind == "caption"), None) if ours else None
        known = {
            *self.paper.manuscript.report.printed_tables,
            *(f"fig:{each}" for each in self.paper.manuscript.figures),
        }
        if not (ours and title and title.markup in known):
            self.not_placed.append(f"“{plain(sent)}” became “{plain(theirs)}”. Change that caption in the source.")
            return blocks
        new = self._taken(ours, sent, theirs)
        # The rest of a figure's legend is code's account of what is drawn.
        note = [each.word for each in ours.tokens[title.end + 1 :]]
        end = len(new) - len(note)
        if [each.word for each in new[end:]] != note:
            end = next((at + 1 for at, each in enumerate(new) if (each.old or 0) >= title.end), len(new))
            self.not_placed.append(
                f"After its title, code writes {sent[0].text}’s legend. Theirs is “{plain(new[end:])}”."
            )
        words = [replace(each, styles=each.styles - title.styles) for each in new[title.start : end]]
        if plain(words).rstrip(".") and looks(new[title.start : end]) != looks(
            ours.tokens[title.start : title.end + 1]
        ):
            text, _ = SourceWriter(ours, self.paper.mentions).words(words, 0)
            return with_caption(blocks, title.markup, text.removesuffix("."))
        return blocks

    def _with_keywords(self, blocks: list[str]) -> list[str]:
        sent, theirs = self.sent.keywords, self.theirs.keywords
        if theirs in (sent, self.paper.file.keywords):
            return blocks
        if sent != self.paper.file.keywords or not any(map(KEYWORDS.fullmatch, blocks)):
            self.not_placed.append(f"They changed the keywords to “{theirs}”, but the paper’s have changed too.")
            return blocks
        self.edits += 1
        new = f"::: keywords\n{escape(theirs)}\n:::" if theirs else ""
        return [new if KEYWORDS.fullmatch(block) else block for block in blocks]

    def _pictures(self) -> Iterator[str]:
        for number, picture in enumerate(self.theirs.pictures, 1):
            if not any(_is_same(picture, each) for each in self.sent.pictures):
                yield f"Picture {number} in their file is new or changed."
        if len(self.theirs.pictures) < len(self.sent.pictures):
            yield f"They removed pictures: {len(self.sent.pictures) - len(self.theirs.pictures)}."


def differences(sent: dict[str, list[str]], theirs: dict[str, list[str]]) -> Iterator[str]:
    """Say how the lines of each kind of part have changed."""
    for kind in sent | theirs:
        old, new = sent.get(kind, []), theirs.get(kind, [])
        for tag, a, a_end, b, b_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            was, now = " / ".join(old[a:a_end]), " / ".join(new[b:b_end])
            if tag != "equal":
                change = (
                    f"“{was}” became “{now}”" if was and now else f"they {'added' if now else 'removed'} “{was or now}”"
                )
                yield f"{kind.capitalize()}: {change}."


def _paired(old: list[Tokens], new: list[Tokens]) -> dict[int, int]:
    """For each old caption, the new one: by their words, or by their numbers if none was added or removed."""
    names = [[each[0].word for each in captions] for captions in (old, new)]
    scores = [(likeness(one[1:], other[1:]), a, b) for a, one in enumerate(old) for b, other in enumerate(new)]
    pairs: dict[int, int] = {}
    for score, a, b in sorted(scores, key=lambda each: (-each[0], names[0][each[1]] != names[1][each[2]])):
        is_same_number = names[0][a] == names[1][b] and len(old) == len(new)
        if (score >= SAME_CAPTION or is_same_number) and a not in pairs and b not in pairs.values():
            pairs[a] = b
    return pairs


def _is_same(one: Image.Image | None, other: Image.Image | None) -> bool:
    return bool(one and other and max(ImageChops.difference(one, other).tobytes()) <= SAME_SHADE)
