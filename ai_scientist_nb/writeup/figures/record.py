"""The record of a study's figures."""

from typing import Literal

from ai_scientist_nb.study.records import Record

Kind = Literal["results", "forest", "flow", "diagram", "drawn"]


class Figure(Record):
    """`file` is a PNG, with a PDF and an SVG beside it. The title and the note are Markdown."""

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
    """By the label under which the text mentions each."""

    figures: dict[str, Figure] = {}
