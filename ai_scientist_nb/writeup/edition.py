"""The HTML edition, in which each result leads to the notebook cell that made it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from html import escape

from markdown_it import MarkdownIt
from nbformat import NotebookNode

from ai_scientist_nb.data.masking import for_print
from ai_scientist_nb.execution.notebooks import read_notebook
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup.draft import Review
from ai_scientist_nb.writeup.figures.record import Figure
from ai_scientist_nb.writeup.report import Origin, Report

# These hold no result of their own.
UNTRACED = ("statement", "shown", "provenance", "listing")
LONGEST_OUTPUT = 12_000


@dataclass(frozen=True)
class Edition:
    report: Report
    figures: dict[str, Figure]

    @property
    def study(self) -> Study:
        return self.report.study

    @cached_property
    def origins(self) -> dict[str, Origin]:
        found = dict(self.report.origins)
        for analysis in self.study.load_or_new(Review, layout.REVIEW).analyses:
            found.setdefault(analysis.id, Origin(layout.notebook("review"), "exploratory"))
        return found | {f"fig.{label}": Origin(each.notebook, each.cell) for label, each in self.figures.items()}

    def traced(self, reference: str, value: str) -> str:
        start = ".".join(reference.split(".")[:2])
        owner = start if start in self.origins else reference.partition(".")[0]
        if not value or owner not in self.origins or reference.rpartition(".")[2] in UNTRACED:
            return value
        if "\n" in value or value.startswith(("- ", "> ")):
            return f"\n\n::: {{.traced cell={owner}}}\n\n{value}\n\n:::\n\n"
        return f"[{value}]{{cell={owner}}}"

    def with_figures(self, text: str) -> str:
        for label in self.figures:
            text = text.replace(f"{{#fig:{label} width", f"{{#fig:{label} cell=fig.{label} width")
        return text

    def with_cells(self, page: str) -> bytes:
        notebooks = {origin.notebook: self._cells(origin.notebook) for origin in self.origins.values()}
        dialogs = [_dialog(name, origin, notebooks[origin.notebook]) for name, origin in self.origins.items()]
        before, end, after = page.rpartition("</body>")
        return (before + "\n".join(dialogs) + end + after).encode()

    def _cells(self, name: str) -> list[NotebookNode]:
        return read_notebook(self.study.path(name)).cells if self.study.has(name) else []


def _dialog(name: str, origin: Origin, cells: list[NotebookNode]) -> str:
    parts = [f"<h2>Cell <code>{escape(origin.cell)}</code> of <code>{escape(origin.notebook)}</code></h2>"]
    code = [cell for cell in cells if cell.cell_type == "code" and not cell.metadata.get("tags")]
    at = next((number for number, cell in enumerate(code) if cell.id == origin.cell), None)
    if at is None:
        parts.append("<p>The notebook was not in the study when this edition was made.</p>")
    else:
        parts += [_verbatim(code[at].source), *_outputs(code[at])]
        # A custom analysis is defined in the cells before the one that reports it.
        earlier = "\n\n".join(cell.source for cell in code[:at] if not cell.id.startswith("test-"))
        parts += [f"<details><summary>The cells before it</summary>{_verbatim(earlier)}</details>"] * bool(earlier)
    if origin.stored:
        parts += [f"<h3>As stored in {escape(origin.record)}</h3>", _verbatim(origin.stored)]
    close = '<form method="dialog"><button>Close</button></form>'
    return f'<dialog id="cell-{escape(name)}">{close}{"".join(parts)}</dialog>'


def _outputs(cell: NotebookNode) -> Iterator[str]:
    """As text only: a notebook's own HTML could hold a script."""
    prose = MarkdownIt("commonmark", {"html": False}).disable(["image", "link", "autolink"]).enable("table")
    for number, output in enumerate(o for o in cell.outputs if not any("image" in k for k in o.get("data", {}))):
        data = output.get("data", {})
        yield "<h3>Its output</h3>" * (number == 0)
        if "text/markdown" in data:
            text = for_print(re.sub("</?sub>", "~", data["text/markdown"]))
            yield re.sub(r"~(\w{1,3})~", r"<sub>\1</sub>", prose.render(text))
        else:
            yield _verbatim(data.get("text/plain") or output.get("text", ""))


def _verbatim(text: str) -> str:
    text = for_print(text[: 2 * LONGEST_OUTPUT], "data")
    return f"<pre>{escape(text[:LONGEST_OUTPUT])}{'…' * (len(text) > LONGEST_OUTPUT)}</pre>"
