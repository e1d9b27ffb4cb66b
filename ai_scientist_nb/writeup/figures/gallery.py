"""The figures of one run of the stage: each is inspected, saved in three formats, and shown."""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import matplotlib.figure
import PIL.Image
from IPython.display import Image, Markdown, display

from ai_scientist_nb.documents.markdown import escape, for_notebook
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.sections import FigureSettings
from ai_scientist_nb.study.stage import Stage
from ai_scientist_nb.writeup.figures import diagrams, style
from ai_scientist_nb.writeup.figures.inspection import faults
from ai_scientist_nb.writeup.figures.record import Figure, Figures, Kind

ROOMIER = 1.25
TALLEST = 7.6  # Inches. A taller figure is scaled down, so that it shares a page with its caption.


@dataclass(frozen=True)
class PendingFigure:
    """A figure to draw. `drawn` takes a factor by which to stretch it, and `words` are the labels it may write."""

    label: str
    title: str
    note: str
    drawn: Callable[[float], matplotlib.figure.Figure]
    words: Iterable[str] = ()
    kind: Kind = "results"
    panels: dict[str, str] = field(default_factory=dict)


@dataclass
class Gallery:
    """The figures that the stage has made so far."""

    stage: Stage
    settings: FigureSettings
    figures: Figures = field(default_factory=Figures)
    pictures: dict[str, bytes] = field(default_factory=dict)
    # What the notebook's own cells drew through, if the kind of study writes any.
    drawings: Any = None

    def draw(self, pending: PendingFigure) -> None:
        """Draw and keep a figure. One with faults is tried again with more room."""
        with style.styled(self.settings.colour, pending.words):
            figure = pending.drawn(1)
            if found := faults(figure):
                tries = [(found, figure), (faults(roomier := pending.drawn(ROOMIER)), roomier)]
                found, figure = min(tries, key=lambda each: len(each[0]))
            files = style.files_of(figure)
        about = {"inches": figure.get_figwidth(), "title": pending.title, "note": pending.note}
        self.keep(pending.label, pending.kind, files, found, panels=pending.panels, **about)

    def add(self, label: str, kind: Kind, figure: matplotlib.figure.Figure, **about: Any) -> None:
        """Keep a figure that has been drawn, under the style. One with faults is made taller if that helps."""
        found, height = faults(figure), figure.get_figheight()
        if found:
            figure.set_figheight(ROOMIER * height)
            if len(roomier := faults(figure)) < len(found):
                found = roomier
            else:
                figure.set_figheight(height)
                figure.draw_without_rendering()
        self.keep(label, kind, style.files_of(figure), found, inches=min(figure.get_figwidth(), style.PAGE), **about)

    def refuse_requests(self) -> None:
        """Say that the figures asked for in `[figures]` are left out, for a study that has no plan."""
        for request in self.settings.draw:
            self.stage.notice(f"The figure {request.name} was left out: only a plan's tables can be drawn on request.")

    def diagram(self, label: str, kind: Kind, made: diagrams.FilledDiagram, title: str, note: str) -> None:
        """Keep a diagram, whose title and note are plain text."""
        self.keep(label, kind, made.files, made.faults, inches=made.inches, title=escape(title), note=escape(note))

    def keep(self, label: str, kind: Kind, files: dict[str, bytes], found: list[str], **about: Any) -> None:
        """Save a figure's files, report the faults that were `found`, and show it."""
        stem = f"figures/{label.replace('.', '-')}"
        place = {"notebook": layout.notebook(self.stage.name), "cell": "diagram" if kind == "diagram" else "results"}
        width, height = PIL.Image.open(io.BytesIO(files["png"])).size
        about["inches"] = min(about["inches"], round(TALLEST * width / height, 2))
        self.figures.figures[label] = figure = Figure(kind=kind, file=f"{stem}.png", **place | about)
        self.pictures[label] = files["png"]
        for extension, content in files.items():
            self.stage.save(f"{stem}.{extension}", content)
        for fault in found:
            self.stage.notice(f"{figure.file}: {fault}")
        caption = for_notebook(f"**{figure.title}.** {figure.note}")
        display(Image(files["png"], width=int(110 * figure.inches), alt=label), Markdown(caption))
