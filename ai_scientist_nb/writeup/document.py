"""The document stage: fill in the source's references, number its figures and tables, and typeset it."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ai_scientist_nb.common.withholding import PrintFilter, in_markdown
from ai_scientist_nb.documents import comparing, fonts, markdown
from ai_scientist_nb.documents.numbering import Numbering, Panel
from ai_scientist_nb.documents.references import CITATION, REFERENCE, check_known, fill, live
from ai_scientist_nb.documents.stored_text import Records
from ai_scientist_nb.documents.typeset import FORMATS, Document
from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.answers import ask
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.stage import Stage
from ai_scientist_nb.writeup.draft import Draft
from ai_scientist_nb.writeup.drafting.context import WritingContext
from ai_scientist_nb.writeup.drafting.typed import Typed, marked, typed_in, unsettled
from ai_scientist_nb.writeup.edition import Edition
from ai_scientist_nb.writeup.figures.record import Figure, Figures
from ai_scientist_nb.writeup.provenance import writing_values
from ai_scientist_nb.writeup.report import Report, report_of

SHORT_TITLE_WORDS = 4
GROUPS = {"forest": "study.forest", "flow": "sample.flow", "diagram": "plan.diagrams", "drawn": "study.figures"}


def as_read(study: Study, source: str) -> str:
    """Plain text as a reader sees it, with one line for each paragraph."""
    return Manuscript(study, source).paper().as_text()


@dataclass(frozen=True)
class Manuscript:
    study: Study
    source: str
    has_typed: bool = False

    @cached_property
    def report(self) -> Report:
        return report_of(self.study)

    @cached_property
    def figures(self) -> dict[str, Figure]:
        return self.study.load_or_new(Figures, layout.FIGURES).figures

    @cached_property
    def library(self) -> dict[str, dict[str, Any]]:
        return {item["id"]: _with_short_title(item) for item in json.loads(self.study.text(layout.REFERENCES) or "[]")}

    @cached_property
    def values(self) -> dict[str, str]:
        written = writing_values(self.report, self.has_typed)
        names = [*GROUPS.values(), *(f"{h}.{part}" for h in self.report.topics for part in ("figure", "shown"))]
        placed = dict.fromkeys(names, "")
        for label, figure in self.figures.items():
            for name in figure.panels:
                placed[f"{name}.figure"], placed[f"{name}.shown"] = (
                    _placed(label, figure),
                    f"@fig:{name} shows the data.",
                )
            if figure.kind in GROUPS:
                placed[GROUPS[figure.kind]] = f"{placed[GROUPS[figure.kind]]}\n\n{_placed(label, figure)}".strip()
        values, used = self.report.values | written | placed, set(REFERENCE.findall(self.source))
        # The authors gave their own names and addresses in order to be known.
        return values | {
            n: in_markdown(values[n], "report") for n in sorted(used & values.keys()) if not n.startswith("paper.")
        }

    def stored_text(self) -> str:
        """The text, with references into the records in the place of the numbers that code filled in."""
        records = records_of(self.study)
        return self.text(lambda name, value: records.with_references(value, name.partition(".")[0]))

    def text(self, mark: Callable[[str, str], str] = lambda _, value: value) -> str:
        check_known(CITATION, self.source, self.library, layout.SOURCE, "paper in the library with the key")
        seen: set[str] = set()

        def once(name: str, value: str) -> str:
            """Hypotheses that share a figure all refer to it, and the first places it."""
            is_repeat = value.startswith("![") and value in seen
            seen.add(value)
            return "" if is_repeat else f"\n\n{value}\n\n" if value.startswith("![") else mark(name, value)

        panels = {
            f"fig:{name}": Panel(f"fig:{label}", letter)
            for label, figure in self.figures.items()
            for name, letter in figure.panels.items()
        }
        unplaced = {f"fig:{label}": _placed(label, figure) for label, figure in self.figures.items()}
        filled = fill(in_markdown(self.source), self.values, layout.SOURCE, once)
        return Numbering(layout.SOURCE, panels, unplaced).numbered(filled)

    def paper(self, text: str | None = None) -> Document:
        """`text` is for one that has been filled in already."""
        text = self.text() if text is None else text
        keys = dict.fromkeys(found[1] for found in live(CITATION, text))
        cited = [self.library[key] for key in keys if key in self.library]
        return Document(text, self.study.root, self.study.settings.document, cited)

    def edition(self, paper: Document) -> bytes:
        edition = Edition(self.report, self.figures)
        return edition.with_cells(replace(paper, markdown=edition.with_figures(self.text(edition.traced))).as_html())


def records_of(study: Study) -> Records:
    """Those that the numbers in a paper come from."""
    names = dict.fromkeys((layout.RESULTS, layout.SEARCH, layout.IMPLEMENTATION, *layout.REPORTED, layout.WRITING))
    return Records({name: study.text(name) for name in names if name not in (layout.QUESTIONS, layout.FIGURES)})


def typed_numbers(study: Study) -> list[Typed]:
    """The sentences of the study's source that hold typed numbers."""
    return typed_in(study.text(layout.SOURCE), WritingContext.of(study), study.load_or_new(Draft, layout.DRAFT))


def _with_short_title(item: dict[str, Any]) -> dict[str, Any]:
    """A work with no author is cited by its title, of which the first few words are enough."""
    if item.get("author") or not item.get("title"):
        return item
    return {"title-short": " ".join(item["title"].split()[:SHORT_TITLE_WORDS]).rstrip(":,;")} | item


def _placed(label: str, figure: Figure) -> str:
    title, note = markdown.Markup(figure.title), markdown.Markup(figure.note)
    return markdown.figure(f"../{figure.file}", title, label, figure.inches, note)


class DocumentStage:
    def __init__(self, stage: Stage) -> None:
        self.stage, self.printing, study = stage, PrintFilter(stage), stage.study
        source, typed, paper = study.text(layout.SOURCE), typed_numbers(study), study.settings.paper
        ask(stage, unsettled(typed, paper))
        with_marks = marked(source, typed, paper)
        self.manuscript = Manuscript(study, with_marks, has_typed=with_marks != source)

    def fill(self) -> str:
        self.paper = self.manuscript.paper()
        self.printing.ask()
        if in_markdown(self.manuscript.source) != self.manuscript.source:
            self.stage.notice(f"{layout.SOURCE} names values that are withheld. The paper has placeholders for them.")
        self.stage.save(layout.TEXT, self.manuscript.stored_text().encode())
        self.stage.save(layout.MANUSCRIPT, self.paper.markdown.encode())
        return self.paper.markdown

    def typeset(self) -> list[str]:
        """A format that fails does not hold back the others, and leaves no older file to be taken for this one."""
        if (coverage := fonts.coverage([self.paper.markdown, *map(str, self.paper.cited)])).missing:
            self.stage.notice(coverage.advice("the PDF"))
        made, failures = [], {}
        for extension, outcome in self._attempts():
            name = layout.MANUSCRIPT.removesuffix("md") + extension
            if isinstance(outcome, bytes) and outcome:
                self.stage.save(name, outcome)
                made.append(name)
            elif not self.stage.replaying:
                self.stage.study.remove(name)
            if isinstance(outcome, ScientistError):
                failures[name] = outcome
        self.printing.remember()
        if failures:
            first = next(iter(failures.values()))
            rest = f" The other formats were made: {', '.join(made)}." * bool(made)
            raise type(first)(f"{markdown.listed(list(failures))} could not be made. {first}{rest}")
        return made

    def _attempts(self) -> Iterator[tuple[str, bytes | ScientistError]]:
        def attempt(extension: str) -> tuple[str, bytes | ScientistError]:
            try:
                if extension == "html":
                    return extension, self.manuscript.edition(self.paper)
                return extension, self.paper.as_file(extension)
            except ScientistError as error:
                return extension, error

        with ThreadPoolExecutor() as pool:
            yield from pool.map(attempt, (*FORMATS, "html", "bib"))


def file_differences(study: Study, name: str, fresh: bytes, source: str = "") -> Iterator[str]:
    """Say where a stored document differs from the one just made, if it does."""
    if not study.has(name):
        yield f"{name} is missing."
    elif found := comparing.difference(name, study.path(name).read_bytes(), fresh):
        yield f"{name}: {found}{source}."
