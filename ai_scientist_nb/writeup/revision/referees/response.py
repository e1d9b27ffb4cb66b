"""The response to the referees. Code says what was changed, and quotes it from the paper as it stands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ai_scientist_nb.audit.reading import pdf_pages
from ai_scientist_nb.common.withholding import in_markdown
from ai_scientist_nb.documents.markdown import Markup, blank, escape
from ai_scientist_nb.documents.references import MENTION, REFERENCE, SYNTAX, fill, live
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup.document import Manuscript
from ai_scientist_nb.writeup.recorded import printing
from ai_scientist_nb.writeup.revision.blocks import blocks_of, is_prose, mentions_in, with_notes
from ai_scientist_nb.writeup.revision.referees.letters import is_heading
from ai_scientist_nb.writeup.revision.referees.record import LetterPart, RefereeRound, TextChange

RESPONSE = "response.md"
CHANGES = re.compile(r"\{\{point\.(\d+)\.changes\}\}")
OPENING = "We thank the referees. Their comments are quoted in full, each with our response."


def response_source(round: RefereeRound, title: str) -> str:
    """Return the response as Markdown with references, which the authors can edit."""
    return "\n\n".join(_paragraphs(round, title)) + "\n"


def _paragraphs(round: RefereeRound, title: str) -> Iterator[str]:
    yield "# Response to the referees" + (f", round {round.number}" if round.number > 1 else "")
    yield f"::: authors\n{title}\n:::"
    yield OPENING
    referee, number = "", 0
    for part in round.parts:
        paragraphs = list(part.paragraphs)
        if part.referee not in ("", referee):
            yield f"## {escape(referee := part.referee)}"
            paragraphs = [each for each in paragraphs if _words(each) != _words(referee)]
        if len(paragraphs) == 1 and not part.asks and is_heading(paragraphs[0]):
            yield f"**{escape(paragraphs[0])}**"
        elif paragraphs:
            yield "\n>\n".join(f"> {escape(each)}" for each in paragraphs)
        if part.asks:
            yield from _answer(part, number := number + 1)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _answer(point: LetterPart, number: int) -> Iterator[str]:
    reply = point.reply
    if not (point.changes or point.items):  # Only the authors can decline a point, or say that it needs nothing.
        said = f"Nothing was changed for this point. A reply that you could give: {reply}" if reply else ""
        reply = (
            blank(Markup(f"For the authors: {said or 'answer this point.'}")) if reply or not point.for_authors else ""
        )
    yield " ".join(
        filter(None, ["**Response.**", reply, *(blank(f"For the authors: {each}") for each in point.for_authors)])
    )
    if point.changes or point.items:
        yield f"{{{{point.{number}.changes}}}}"


@dataclass(frozen=True)
class ResponseLetter:
    """Fills in a round's response from the study as it is now."""

    study: Study
    round: RefereeRound

    @cached_property
    def _paper(self) -> Manuscript:
        return Manuscript(self.study, self.study.text(layout.SOURCE))

    def files(self) -> dict[str, bytes]:
        """Return the response as PDF and Word, by their names in the study."""
        name, points = f"{self.round.folder}/{RESPONSE}", dict(enumerate(self.round.points, 1))
        shown: set[str] = set()
        source = CHANGES.sub(
            lambda found: (
                "\n\n".join(self._changes(points[int(found[1])], shown)) if int(found[1]) in points else found[0]
            ),
            self.study.text(name),
        )
        manuscript = Manuscript(self.study, source)
        text = fill(in_markdown(source), manuscript.values, name, lambda _, value: _as_prose(value))
        names = {mention: name for name, mention in mentions_in(self._paper, self.study.text(layout.MANUSCRIPT))}
        for found in reversed(list(live(MENTION, text))):
            text = text[: found.start()] + names.get(found[0], f"\\{found[0]}") + text[found.end() :]
        document = manuscript.paper(text)
        document = replace(document, settings=document.settings.model_copy(update={"style": "preprint"}))
        in_italics = re.sub(r"(?m)^> ((?:\\.|[^*\n])+)$", r"> *\1*", text)  # Word sets a quotation in no box.
        editions = {"pdf": document, "docx": replace(document, markdown=in_italics)}
        return {name.removesuffix("md") + kind: each.as_file(kind) for kind, each in editions.items()}

    def _changes(self, point: LetterPart, shown: set[str]) -> Iterator[str]:
        items = [item for item in self._paper.report.recorded if item.name in point.items]
        quoted = {name.partition(".")[0] for each in point.changes for name in REFERENCE.findall(each.new)}
        parts = [
            f"{printing.label(item)}: {{{{{printing.reference(item)}}}}}."
            if item.kind in ("value", "estimate")
            else f"See @{'tbl' if item.kind == 'table' else 'fig'}:{item.name}."
            for item in items
            if item.name not in quoted or item.kind == "table"
        ]
        if items:
            yield " ".join(["*New analysis, which the paper reports as exploratory.*", *parts])
        if point.changes:
            yield "\n".join(f"- {self._change(each)}" for each in point.changes)
        for unit in with_notes(blocks_of(self.study.text(layout.MANUSCRIPT))):
            for item in items:
                if item.name not in shown and re.search(rf"\{{#(?:tbl|fig):{re.escape(item.name)}[ }}]", "".join(unit)):
                    shown.add(item.name)
                    # With a no-break space it keeps the paper's number, which Word would otherwise count afresh.
                    yield from (re.sub(r"(?<=\*\*)(Table|Figure) ", "\\1\u00a0", block, count=1) for block in unit)

    def _change(self, change: TextChange) -> str:
        source, old, new = (" ".join(each.split()) for each in (self._paper.source, change.old, change.new))
        if new.removeprefix("### ").removesuffix(".") not in source or (not new and old in source):
            return blank(Markup(f"For the authors: the change in {change.place} has been edited since. Quote it here."))
        new = " ".join(re.sub(r"(?m)^#+ (.*)", r"**\1.**", change.new).split())
        place = f"**{change.place}{self._page(new)}.**"
        if not (old and new):
            return f"{place} {'Added' if new else 'Removed'}: “{new or old}”"
        return f"{place} Now: “{new}” Before: “{old}”"

    @cached_property
    def _pages(self) -> list[str]:
        pdf = self.study.path(layout.MANUSCRIPT).with_suffix(".pdf")
        return ["".join(_words(page)) for page in pdf_pages(pdf)] if pdf.is_file() else []

    def _page(self, text: str) -> str:
        """The page of the revised paper, if just one has the text's longest run of words."""
        words = max(("".join(_words(each)) for each in re.split(rf"{SYNTAX.pattern}|\$[^$]*\$", text)), key=len)[:60]
        pages = [number for number, page in enumerate(self._pages, 1) if words and words in page]
        return f", page {pages[0]}" if len(pages) == 1 else ""


def _as_prose(value: str) -> str:
    """A quotation is one paragraph, and leaves a reference's tables to the paper."""
    return " ".join(filter(is_prose, blocks_of(value))) if "\n" in value else value
