"""The record of a study's figures."""

from typing import Literal

from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.records import Record
from ai_scientist_nb.writeup.recorded import printing
from ai_scientist_nb.writeup.recorded.items import Recording

WIDEST = 6.3  # Inches.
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
    """Return the study's figures, by label. Those that a review asked for come after the stage that keeps the rest."""
    later = {
        each.name: Figure(
            kind="results",
            file=each.file("png"),
            inches=min(each.inches, WIDEST),
            title=printing.label(each),
            panels={each.name: ""},
            notebook=each.notebook,
            cell=each.cell,
        )
        for each in study.load_or_new(Recording, layout.EXPLORATORY).figures
    }
    return study.load_or_new(Figures, layout.FIGURES).figures | later
