"""The `[document]` and `[figures]` tables of `study.toml`."""

from typing import Literal

from pydantic import Field

from ai_scientist_nb.study.records import Record

Style = Literal["preprint", "apa", "two-column"]
NAME = r"^[A-Za-z][A-Za-z0-9-]{0,39}$"


class DocumentSettings(Record):
    style: Style = "preprint"
    csl: str = Field("apa", pattern=r"^[a-z0-9][a-z0-9-]*$")
    paper: Literal["a4", "letter"] = "a4"


class DiagramStep(Record):
    label: str = Field(min_length=1, max_length=120)
    detail: str = Field("", max_length=240)
    # What a participant sees, in a few characters, such as a fixation cross.
    shows: str = Field("", max_length=40)


class Diagram(Record):
    """Words for the SVG template `templates/diagrams/TEMPLATE.svg.jinja`."""

    name: str = Field(pattern=NAME)
    template: str = Field(pattern=NAME)
    title: str = Field(min_length=1)
    note: str = ""
    steps: list[DiagramStep] = Field(min_length=1, max_length=12)


class Drawing(Record):
    """A figure outside the catalogue, for the cell loop to draw."""

    name: str = Field(pattern=NAME)
    title: str = Field(min_length=1)
    task: str = Field(min_length=1)


class FigureSettings(Record):
    colour: bool = True
    panels: int = Field(4, ge=1, le=6)
    diagram: list[Diagram] = []
    draw: list[Drawing] = []
