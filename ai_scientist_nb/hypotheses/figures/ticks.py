"""Make the names of groups fit an axis: in a column if they can, then across the page, and otherwise down it."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ai_scientist_nb.hypotheses.figures.chart import LETTERS_PER_INCH, LINE_INCHES, USUAL_HEIGHT, Chart
from ai_scientist_nb.stats.codegen.python import python_literal
from ai_scientist_nb.stats.codegen.writer import Lines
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
        lines = max(1 + label.count("\n") for label in self.labels()) + bool(self.counts and not self.sideways)
        if not self.sideways:
            return USUAL_HEIGHT + LINE_INCHES * max(0, lines - 2)
        return min(TALLEST, max(USUAL_HEIGHT, 0.9 + len(self.names) * max(lines * LINE_INCHES + 0.05, self.marks / 12)))

    def labels(self) -> list[str]:
        """Return the name at each tick, without its count."""
        if not self.sideways:
            return [wrapped(name, self._room(PAGE if self.wide else COLUMN)) for name in self.names]
        lines = max(1, int((TALLEST - 1) / len(self.names) / (LINE_INCHES + 0.02)))
        most = lines * (LETTERS_DOWN_THE_SIDE - 6) - 6
        shortened = [name if len(name) <= most else f"{name[: most - 9]}…{name[-8:]}" for name in self.names]
        return [wrapped(name, LETTERS_DOWN_THE_SIDE) for name in shortened]

    def groups(self, values: list[Any]) -> str:
        """Return the line that defines `groups`: the name of each of these values, in the order of the ticks."""
        return f"groups = {python_literal(dict(zip(values, self.labels(), strict=True)))}"

    def code(self, count: str) -> Lines:
        """Return the lines that put `groups` on the axis. `count` is the expression for the size of one `level`."""
        lines, names, axis = list[str](), "groups.values()", "y" if self.sideways else "x"
        if self.counts:
            size = f" (n = {{{count}:,}})" if self.sideways else f"\\nn = {{{count}:,}}"
            lines, names = [f'names = [f"{{name}}{size}".strip() for level, name in groups.items()]'], "names"
        ends = "len(groups) - 0.5, -0.5" if self.sideways else "-0.5, len(groups) - 0.5"
        return [*lines, f"axes.set_{axis}ticks(range(len(groups)), {names})", f"axes.set_{axis}lim({ends})"]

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
