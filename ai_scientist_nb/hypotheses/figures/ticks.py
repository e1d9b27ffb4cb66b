"""Make the names of groups fit an axis: in a column if they can, then across the page, and otherwise down it."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

from matplotlib.axes import Axes

from ai_scientist_nb.hypotheses.figures.chart import LETTERS_PER_INCH, LINE_INCHES, USUAL_HEIGHT, Chart
from ai_scientist_nb.writeup.figures.style import COLUMN, PAGE, breadth, wrapped

MARGIN_INCHES = 0.75
LETTERS_DOWN_THE_SIDE = 38
TALLEST = 7.0


@dataclass(frozen=True)
class Ticks:
    """The names along an axis. `counts` go under them, and `marks` is how many marks stand side by side at each."""

    names: list[str]
    counts: list[int] | None = None
    marks: int = 1

    @cached_property
    def wide(self) -> bool:
        return not self._fit(COLUMN)

    @cached_property
    def sideways(self) -> bool:
        return not self._fit(PAGE)

    @cached_property
    def height(self) -> float:
        lines = max(1 + label.count("\n") for label in self.labels())
        if not self.sideways:
            return USUAL_HEIGHT + LINE_INCHES * max(0, lines - 2)
        return min(TALLEST, max(USUAL_HEIGHT, 0.9 + len(self.names) * max(lines * LINE_INCHES + 0.05, self.marks / 12)))

    def labels(self) -> list[str]:
        """Return the text at each tick."""
        sizes = [f"n = {count:,}" for count in self.counts] if self.counts else [""] * len(self.names)
        pairs = list(zip(self.names, sizes, strict=True))
        if not self.sideways:
            return [f"{wrapped(name, self._room(PAGE if self.wide else COLUMN))}\n{n}".strip() for name, n in pairs]
        lines = max(1, int((TALLEST - 1) / len(self.names) / (LINE_INCHES + 0.02)))
        most = lines * (LETTERS_DOWN_THE_SIDE - 6) - 6
        shortened = [(name if len(name) <= most else f"{name[: most - 9]}…{name[-8:]}", n) for name, n in pairs]
        return [wrapped(name, LETTERS_DOWN_THE_SIDE) + (f" ({n})" if n else "") for name, n in shortened]

    def set_on(self, axes: Axes) -> None:
        """Put the ticks on the axes."""
        last = len(self.names) - 0.5
        (axes.set_yticks if self.sideways else axes.set_xticks)(range(len(self.names)), self.labels())
        axes.set(**{"ylim": (last, -0.5)} if self.sideways else {"xlim": (-0.5, last)})

    def _room(self, inches: float) -> float:
        return (inches - MARGIN_INCHES) * LETTERS_PER_INCH / len(self.names) - 1

    def _fit(self, inches: float) -> bool:
        room = self._room(inches)
        words = [word for name in self.names for word in name.split()] + [f"n = {n:,}" for n in self.counts or []]
        lines = max(wrapped(name, room).count("\n") for name in self.names)
        return max(map(breadth, words), default=0) <= room and lines < 3 and 1.5 * self.marks <= room + 1


class ChartOfLevels(Chart):
    """A panel with named levels along one axis, whose names decide its shape."""

    @cached_property
    @abstractmethod
    def ticks(self) -> Ticks: ...

    @property
    def wide(self) -> bool:
        return self.ticks.wide

    @property
    def room(self) -> float:
        return super().room - (LETTERS_DOWN_THE_SIDE if self.ticks.sideways else 0)
