"""A model's edits of a source. Sentences that it does not touch keep their Markdown, whoever wrote them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import cast

from ai_scientist_nb.agents.prose import typed_digits
from ai_scientist_nb.audit.paper import section_named, sentences_of
from ai_scientist_nb.documents.numbering import NEW_CAPTION
from ai_scientist_nb.documents.references import MENTION, REFERENCE, VERBATIM, escape_around_references
from ai_scientist_nb.writeup import standard_sources
from ai_scientist_nb.writeup.draft import LEFT_OUT, Draft, DraftPassage, Section
from ai_scientist_nb.writeup.drafting.context import WritingContext, compact
from ai_scientist_nb.writeup.drafting.omissions import BODY
from ai_scientist_nb.writeup.drafting.repair import SentenceRepairer, as_typed
from ai_scientist_nb.writeup.figures.record import figures_of
from ai_scientist_nb.writeup.revision.blocks import ITEM, blocks_of, is_prose, joined, with_caption

LAST = ("## References", "## How this manuscript was made", "## Supplement")
START = re.compile(rf"#+ |{ITEM.pattern}|")
SUBHEADING = "### "


@dataclass
class Stretch:
    """Some sentences. `was` is their source, `text` is as a model reads and writes them, and `edits` changed them."""

    was: str
    text: str
    edits: set[int] = field(default_factory=set)

    def undo(self) -> None:
        self.text, self.edits = _unescaped(self.was), set()


@dataclass
class SourcePassage:
    """A paragraph, a heading or a caption. `start` is the Markdown that opens it, and `block` its place, if any."""

    section: str
    place: str
    start: str
    block: int | None
    stretches: list[Stretch]

    @property
    def text(self) -> str:
        return " ".join(each.text for each in self.stretches if each.text)

    def place_of(self, stretch: Stretch) -> str:
        """Say where a stretch is. One that is a subheading, or opens with one, is not under the old subheading."""
        is_heading = (self.start + stretch.text).lstrip().startswith("##")
        return self.place.partition(", “")[0] if is_heading else self.place


class SourceEditor:
    """Makes edits, has the new sentences read, and takes back those that cannot stand."""

    def __init__(self, source: str, context: WritingContext) -> None:
        self.context, self.blocks = context, blocks_of(source)
        self.passages = dict(self._passages()) | dict(self._captions(source))
        self.citable: set[str] = set()
        self._reported = self._required()

    def _passages(self) -> Iterator[tuple[str, SourcePassage]]:
        section, heading, subheading = "title", "Title", ""
        for number, block in enumerate(self.blocks):
            if block in LAST:
                return
            if block.startswith("## "):
                heading, subheading = block[3:], ""
                section = (section_named(heading) or "").casefold()
                section = section if section in ("abstract", "introduction", "methods", "discussion") else "results"
            elif is_prose(block) and not block.startswith("{{paper.") and _prints_prose(block, self.context):
                start = found[0] if (found := START.match(block)) else ""
                text = " ".join(block.removeprefix(start).split())
                subheading = text if start.startswith("###") else subheading
                where = f"{heading}, “{subheading}”" if subheading else heading
                yield f"p{number}", SourcePassage(section, where, start, number, _stretches(text))

    def _captions(self, source: str) -> Iterator[tuple[str, SourcePassage]]:
        titles = {label: table.title for label, table in self.context.report.printed_tables.items()}
        titles |= {f"fig:{label}": figure.title for label, figure in figures_of(self.context.study).items()}
        own = {found["label"]: found["title"] for block in self.blocks if (found := NEW_CAPTION.fullmatch(block))}
        for label, title in titles.items():
            yield (
                label,
                SourcePassage("caption", f"The caption of @{label}", "", None, _stretches(own.get(label, title))),
            )

    def apply(self, number: int, name: str, old: str, new: str) -> str | None:
        """Make an edit, or say why it cannot be made. With no `old` words, the `new` follow as a paragraph."""
        if (passage := self.passages.get(name)) is None:
            return f"There is no passage {name}."
        old, new = " ".join(old.split()), as_typed(re.sub(r"(?m)^#+ +(.*)", rf"\n\n{SUBHEADING}\1\n\n", new))
        if not old:
            if passage.section in ("title", "caption") or not new:
                return f'Give the "old" words of {name}.'
            passage.stretches.append(Stretch("", f"\n\n{new}", {number}))
            return None
        if passage.text.count(old) != 1:
            return f'"{old[:80]}" must be in {name} exactly once, with its references as they are written there.'
        if passage.start.startswith("#") or passage.section == "caption":  # It stays one line.
            new = " ".join(new.removeprefix(SUBHEADING).split())
        start, at, touched = passage.text.index(old), 0, []
        passage.stretches = [each for each in passage.stretches if each.text or each.was]
        for place, stretch in enumerate(passage.stretches):
            if at < start + len(old) and start < at + len(stretch.text):
                touched.append(place)
            at += len(stretch.text) + bool(stretch.text)
        before = passage.stretches[touched[0] : touched[-1] + 1]
        text = " ".join(each.text for each in before if each.text).replace(old, new).strip(" ")
        passage.stretches[touched[0] : touched[-1] + 1] = _replacing(before, text, number)
        return None

    def changed(self) -> list[tuple[SourcePassage, Stretch]]:
        """Return each stretch that has been changed, with its passage."""
        return [(passage, each) for passage in self.passages.values() for each in passage.stretches if each.edits]

    def omitted(self) -> dict[str, set[str]]:
        """Return what the paper must report, and did but no longer does, with the references that gave it."""
        now = self._required()
        return {what: names for what, names in self._reported.items() if what not in now}

    def _required(self) -> dict[str, set[str]]:
        def used_in(*sections: str) -> set[str]:
            text = " ".join(each.text for each in self.passages.values() if each.section in sections)
            names = {*REFERENCE.findall(text), *MENTION.findall(text)}
            return names | {name.partition(".")[0] for name in names}

        used, met = used_in(*BODY), {}
        for each in self.context.report.required:
            groups = [*each.any_of, (each.stand_in,), (f"{each.stand_in.partition('.')[0]}.results",)]
            if names := {name for group in groups if used >= set(group) for name in group}:
                met[f"{each.what} ({each.stand_in})"] = names
        if "study.caveat" in used_in("abstract"):
            met["the abstract's caveat"] = {"study.caveat"}
        return met

    def settle(self, checks: SentenceRepairer, draft: Draft) -> set[int]:
        """Have the new sentences read and repaired. Return the edits that had to be taken back, wholly or in part."""
        self.citable = {source.quotation.key for source in draft.sources} | set(standard_sources.library())
        read = [(passage, stretch, *self._as_passages(passage, stretch)) for passage, stretch in self.changed()]
        draft.passages = [each for *_, parts in read for each in parts]
        standing = {text for block in self.blocks for text in sentences_of(_unescaped(" ".join(block.split())))}
        # What the authors wrote of their study may be reworded. A number that they typed gains no standing by that.
        own = [REFERENCE.sub("#", _unescaped(stretch.was)) for _, stretch, *_ in read if not typed_digits(stretch.was)]
        context = replace(self.context, notes="\n".join([self.context.notes, *own]).strip())
        replace(checks, context=context, standing=standing).settle(draft)
        undone: set[int] = set()
        for passage, stretch, lead, parts in read:
            texts = [
                SUBHEADING + each.heading if each.heading else each.text.removeprefix(lead).strip() for each in parts
            ]
            text = "\n\n".join(texts)
            if draft.unbelieved or LEFT_OUT in text or not all(texts):
                undone |= stretch.edits
                text = as_typed(text)
                # An edit that could not be repaired must not cost the sentence that it replaced.
                if stretch.was or draft.unbelieved or not re.sub(r"(?m)^#.*", "", text).strip():
                    stretch.undo()
                    continue
            if stretch.text.startswith(("\n", SUBHEADING)):
                text = f"\n\n{text}"
            stretch.text = text.removeprefix(SUBHEADING) if passage.start.startswith("##") else text
        for names in self.omitted().values():
            for _, stretch in self.changed():
                used = {*REFERENCE.findall(stretch.was), *MENTION.findall(stretch.was)}
                if names & (used | {name.partition(".")[0] for name in used}):
                    undone |= stretch.edits
                    stretch.undo()
        for _, stretch in self.changed():
            if self.markdown(stretch) == stretch.was:
                stretch.undo()
        return undone

    def _as_passages(self, passage: SourcePassage, stretch: Stretch) -> tuple[str, list[DraftPassage]]:
        """What the reader is given of a stretch, after the sentence that leads to it, since it may refer back."""
        at = next(at for at, each in enumerate(passage.stretches) if each is stretch)
        is_led = at and not passage.stretches[at - 1].edits and not stretch.text.startswith(("\n", "#"))
        lead = passage.stretches[at - 1].text if is_led and passage.stretches[at - 1].text.endswith(".") else ""
        name, parts = passage.place.rpartition("@")[2], list[DraftPassage]()
        for text in filter(None, as_typed(self.context.as_drafted(stretch.text)).split("\n\n")):
            part = DraftPassage(
                id=name, section=cast(Section, passage.section), text=text if parts else f"{lead} {text}".strip()
            )
            if text.startswith(SUBHEADING) or (passage.start.startswith("##") and stretch.was):
                part.heading, part.text = text.removeprefix(SUBHEADING), ""
            parts.append(part)
        return lead, parts

    def markdown(self, stretch: Stretch) -> str:
        """Return a stretch as source."""
        if not stretch.edits:
            return stretch.was
        parts = [
            SUBHEADING + escape_around_references(text[4:])
            if text.startswith(SUBHEADING)
            else escape_around_references(text, self.citable)
            for text in stretch.text.split("\n\n")
        ]
        return "\n\n".join(parts)

    def source(self) -> str:
        """Return the source with the edits."""
        blocks, captions = list(self.blocks), {}
        for name, passage in self.passages.items():
            if any(each.edits for each in passage.stretches):
                text = re.sub(
                    r" *\n\n *", "\n\n", " ".join(filter(None, map(self.markdown, passage.stretches)))
                ).strip()
                if passage.block is not None:
                    blocks[passage.block] = passage.start + text if text else ""
                elif text:
                    captions[name] = text.removesuffix(".")
        for label, title in captions.items():
            blocks = with_caption(blocks, label, title)
        return joined(blocks)


def _unescaped(markdown: str) -> str:
    return VERBATIM.sub(lambda found: found[0][1] if found[0].startswith("\\") else found[0], markdown)


def _stretches(markdown: str) -> list[Stretch]:
    return [Stretch(each, _unescaped(each)) for each in sentences_of(markdown)]


def _replacing(before: list[Stretch], text: str, edit: int) -> list[Stretch]:
    """Sentences at either end that an edit only quotes are no part of it."""
    head, tail, rest = list[Stretch](), list[Stretch](), list(before)
    while (
        rest and rest[0].text and re.match(rf"{re.escape(rest[0].text)}(?:\s|\Z)", text) and rest[0].text[-1] in ".?!"
    ):
        text = text.removeprefix(rest[0].text).lstrip(" ")
        head.append(rest.pop(0))
    while rest and rest[-1].text and re.search(rf"(?:[.?!] |\A){re.escape(rest[-1].text)}\Z", text):
        text = text.removesuffix(rest[-1].text).rstrip(" ")
        tail.insert(0, rest.pop())
    edits = {edit}.union(*(each.edits for each in rest))
    changed = [Stretch(" ".join(each.was for each in rest if each.was), text, edits)] if rest or text else []
    return [*head, *changed, *tail]


def _prints_prose(block: str, context: WritingContext) -> bool:
    """A reference may stand for a table, a figure or nothing."""
    text = REFERENCE.sub(lambda found: context.value_of(found) or "", block)
    return bool(compact(text, with_tables=False)) and not block.endswith(".figure}}")
