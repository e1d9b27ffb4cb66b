"""What a drawing function is given, and how its figure is checked. This runs in the sandbox, beside that code."""

import base64
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from IPython.display import display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ai_scientist_nb.agents.prose import ProseRules
from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.hypotheses.prepare.stage import prepared_tables
from ai_scientist_nb.hypotheses.prepare.table_steps import Frames
from ai_scientist_nb.study.stage import locate
from ai_scientist_nb.writeup.figures import style
from ai_scientist_nb.writeup.figures.inspection import faults

MIME = "application/vnd.ai-scientist-nb.figure+json"
TALLEST = 7
Draw = Callable[[Figure, Frames], Any]


class NotAFigure(ScientistError):
    """The function ran, but what it drew cannot go into a manuscript."""


@dataclass(frozen=True)
class DrawingContext:
    """The tables that a drawing function is given."""

    tables: Frames
    units: dict[str, str]
    colour: bool

    @classmethod
    def open(cls, study: str, last_seen: str, units: str, colour: bool) -> "DrawingContext":
        """Load it from the study that a notebook names."""
        return cls(prepared_tables(locate(study, last_seen)), json.loads(units), colour)

    def check(self, draw: Draw) -> None:
        """Check that the function draws a figure fit for a manuscript."""
        self._finished(draw)

    def show(self, draw: Draw) -> None:
        """Check the function's figure, and put it in the cell's output."""
        files, note, inches = self._finished(draw)
        encoded = {extension: base64.b64encode(content).decode() for extension, content in files.items()}
        display({"image/png": encoded["png"], MIME: {"files": encoded, "note": note, "inches": inches}}, raw=True)

    def _finished(self, draw: Draw) -> tuple[dict[str, bytes], str, float]:
        words = [str(name) for frame in self.tables.values() for name in frame]
        levels = [str(v) for t in self.tables.values() for c in t.select_dtypes("str") for v in t[c].unique()[:50]]
        with style.styled(self.colour, [*words, *levels]):
            figure, note = self._drawn(draw, self.tables)
            width, height = figure.get_size_inches()
            found = faults(figure, self.units)
            if width > style.PAGE + 0.01 or height > TALLEST:
                found.append(f"The figure may be at most {style.PAGE} by {TALLEST} inches.")
            if not isinstance(note, str) or not note.strip():
                found.append("Return a sentence or two that say what the marks and any bars are.")
            found += ProseRules([*words, *levels, "95% confidence interval"]).problems(str(note))
            if not found and _pixels(figure) == _pixels(self._drawn(draw, self._fewer_rows())[0]):
                found.append("The figure does not change when the data do. Compute everything from `tables`.")
            if found:
                raise NotAFigure(" ".join(found))
            return style.files_of(figure), note, round(float(width), 2)

    def _drawn(self, draw: Draw, tables: Frames) -> tuple[Figure, Any]:
        figure = Figure((style.PAGE, 3), layout="constrained")
        return figure, draw(figure, {name: frame.copy() for name, frame in tables.items()})

    def _fewer_rows(self) -> Frames:
        return {name: frame.sample(frac=0.8, random_state=0).sort_index() for name, frame in self.tables.items()}


def _pixels(figure: Figure) -> bytes:
    return FigureCanvasAgg(figure).print_to_buffer()[0]
