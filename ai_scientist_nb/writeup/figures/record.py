"""The record of a study's figures."""

from typing import Literal

from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.records import Record

Kind = Literal["results", "forest", "flow", "diagram", "drawn"]


class Figure(Record):
    """A saved figure. `file` is a PNG, with a PDF and an SVG beside it. The title and the note are Markdown."""

    kind: Kind
    file: str
    inches: float
    title: str
    note: str = ""
    # The letter of each hypothesis's panel, which is empty in a figure of one panel.
    panels: dict[str, str] = {}
    notebook: str
    cell: str


class Figures(Record):
    """A study's figures, by the label under which the text mentions each."""

    figures: dict[str, Figure] = {}


def figures_of(study: Study) -> dict[str, Figure]:
    """Return the study's figures, by label."""
    return study.load_or_new(Figures, layout.FIGURES).figures
