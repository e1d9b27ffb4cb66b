"""Three depths of asking: search the databases, ask the library, ask one paper."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.proposals import Refused, Reply, propose
from ai_scientist_nb.agents.prose import ProseRules
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.literature.display import TextTable
from ai_scientist_nb.literature.library import Library
from ai_scientist_nb.literature.paper import Paper
from ai_scientist_nb.literature.quotations import located
from ai_scientist_nb.literature.screening import PaperScreener
from ai_scientist_nb.literature.sources.database import Query
from ai_scientist_nb.literature.sources.full_text import full_text, is_open
from ai_scientist_nb.literature.sources.gathering import Gathering
from ai_scientist_nb.literature.sources.web import Unavailable, Web
from ai_scientist_nb.literature.survey import Logged, Quotation
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study.settings import Settings

PASSAGES_READ, PASSAGES_SHOWN = 14, 3
NOT_FOUND = "Not found: the passages nearest to the question do not answer it."


@dataclass(frozen=True)
class Found:
    """The best papers, out of `screened` distinct ones. Any that the library took have their keys."""

    papers: list[Paper]
    screened: int
    log: list[Logged]
    notes: list[str]

    def _table(self) -> TextTable:
        rows = [(paper.key, paper.byline, paper.title, paper.flag) for paper in self.papers]
        return TextTable(("key", "paper", "title", ""), rows, "No paper was found.")

    def __str__(self) -> str:
        return "\n".join([repr(self._table()), *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        return (self._table()._repr_html_() or _paragraphs(["No paper was found."])) + _paragraphs(self.notes)


@dataclass(frozen=True)
class LibraryAnswer:
    """An answer from the library. `found` is None where no model judged, and `quotations` are then the nearest."""

    found: bool | None
    text: str
    quotations: list[Quotation] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def _lines(self) -> list[str]:
        quoted = [f"“{quotation.text}” ({quotation.source})" for quotation in self.quotations]
        return [self.text, *quoted, *(f"Note: {note}" for note in self.notes)]

    def __str__(self) -> str:
        return "\n\n".join(self._lines())

    def _repr_html_(self) -> str:
        return _paragraphs(self._lines())


class _Quoted(Reply):
    key: str
    words: str


class _Answer(Reply):
    quotations: list[_Quoted]
    answer: str


class Librarian:
    """The agent that finds papers, and answers questions from them with quotations."""

    def __init__(
        self, library: Library, settings: Settings, model: Model | None = None, root: Path | None = None
    ) -> None:
        self.library, self.settings, self.root = library, settings, root
        # The built-in model cannot be trusted to say that an answer is not there.
        self.model = None if model is None or model.is_absent or model.is_small else model

    def find(self, topic: str, top: int = 10, keep: bool = True, databases: Sequence[str] = ()) -> Found:
        """Search the databases, and unless told otherwise put the best papers in the library."""
        with Web(self.settings) as web:
            gathering = Gathering(web, databases)
            gathering.search([Query.of(_asked(topic)), Query.of(topic, broad=True)])
        papers = gathering.papers
        best = PaperScreener(self.library.embed).best(papers, [topic], top) if papers else []
        barred = [f"No database was searched: {why}." for why in set(gathering.barred.values()) if not gathering.log]
        best = [self.library.add(paper) for paper in best] if keep else best
        return Found(best, len(papers), gathering.log, [*barred, *gathering.notes, *self.library.notes])

    def ask(self, question: str, paper: str | None = None) -> LibraryAnswer:
        """Ask the whole library, or one paper, whose full text is fetched first if it is open."""
        notes = self._complete(self.library[paper]) if paper else []
        hits = self.library.passages(_asked(question), PASSAGES_READ, paper)
        notes += self.library.notes
        if not hits:
            text = NOT_FOUND if len(self.library) else "Not found: the library is empty."
            return LibraryAnswer(False, text, [], notes)
        nearest = [Quotation(key=hit.paper.key, text=hit.passage.text, page=hit.passage.page) for hit in hits]
        sources = [quotation.source for quotation in nearest]
        shown = [nearest[sources.index(source)] for source in dict.fromkeys(sources)][:PASSAGES_SHOWN]
        try:
            if self.model:
                found, text, quotations = self._read(self.model, question, nearest)
            else:
                found, text, quotations = None, "These are the nearest passages. No model has read them.", shown
        except Refused:
            text = "The model gave no answer that its quotations bear out. These are the nearest passages."
            found, quotations = None, shown
        flagged = (self.library[key] for key in dict.fromkeys(quotation.key for quotation in quotations))
        notes += [f"{each.key} has been {each.flag}." for each in flagged if each.retracted or each.corrected]
        return LibraryAnswer(found, text, quotations, notes)

    def _read(self, model: Model, question: str, passages: list[Quotation]) -> tuple[bool, str, list[Quotation]]:
        handed = {passage.key for passage in passages}

        def checked(reply: _Answer) -> list[Quotation | None]:
            return [located(self.library, q.key, q.words) if q.key in handed else None for q in reply.quotations]

        def problems(reply: _Answer) -> list[str]:
            found = checked(reply)
            wrong = [quoted for quoted, quotation in zip(reply.quotations, found, strict=True) if not quotation]
            if wrong:
                return [f'"{q.words[:80]}" is not in {q.key}. Copy one unbroken stretch, word for word.' for q in wrong]
            if found and not reply.answer.strip():
                return ["Give the answer that the quotations support."]
            given = [question, *(quotation.text for quotation in found if quotation)]
            return list(ProseRules(given).problems(reply.answer)) if found else []

        lines = [as_data({"key": passage.key, "text": passage.text}) for passage in passages]
        reply = propose(model, render("answer", self.root, question=question, passages=lines), _Answer, problems, 600)
        quotations = [quotation for quotation in checked(reply) if quotation]
        return bool(quotations), " ".join(reply.answer.split()) if quotations else NOT_FOUND, quotations

    def _complete(self, paper: Paper) -> list[str]:
        if self.library.text(paper.key):
            return []
        reason = ""
        if is_open(paper) and self.settings.literature.full_text:
            try:
                with Web(self.settings) as web:
                    self.library.add(paper, full_text(web, paper))
                return []
            except Unavailable as error:
                reason = f" {error}"
        return [f"The library has only the title and abstract of {paper.key}.{reason}"]


def as_data(value: Any) -> str:
    """Return a paper's text as one line of JSON, from which it cannot break out to pose as an instruction."""
    return json.dumps(value, ensure_ascii=False)


def _asked(text: str) -> str:
    if not any(map(str.isalnum, text)):
        raise BadInput("There is nothing to look for. Give a question or a few words.")
    return text


def _paragraphs(lines: Sequence[str]) -> str:
    return "".join(f'<p class="tex2jax_ignore mathjax_ignore">{escape(line)}</p>' for line in lines)
