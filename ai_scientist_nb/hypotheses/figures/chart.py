"""What every panel has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.data.order import reading_place
from ai_scientist_nb.data.tables import level_name
from ai_scientist_nb.documents.markdown import capitalised
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.study.results import Result
from ai_scientist_nb.writeup.figures.style import COLUMN, PAGE, breadth, wrapped

LETTERS_PER_INCH = 15
LINE_INCHES = 0.125
USUAL_HEIGHT = 2.45


@dataclass
class Chart(ABC):
    """One panel. Its title and its key are Markdown, and say what is shown without having to draw it."""

    evidence: Evidence
    result: Result
    title: str

    @property
    @abstractmethod
    def key(self) -> str:
        """What the marks are. Panels with the same key share it in the caption."""

    @abstractmethod
    def draw(self, axes: Axes) -> None:
        """Draw the panel."""

    @property
    def wide(self) -> bool:
        return False

    @property
    def height(self) -> float:
        return USUAL_HEIGHT

    @property
    def width(self) -> float:
        return PAGE if self.wide else COLUMN

    @property
    def words(self) -> list[str]:
        """The levels that it will write."""
        return []

    @property
    def who(self) -> str:
        """The word that the Methods use."""
        return "participant" if any(flow.participant for flow in self.evidence.sample.tables.values()) else "subject"

    def label(self, axes: Axes, x: str, y: str) -> None:
        """Label the axes, wrapped to fit."""
        across, up = self.room - 4, (min(self.height, 4) - 0.9) * LETTERS_PER_INCH + 7
        axes.set(xlabel=wrapped(capitalised(x), across), ylabel=wrapped(capitalised(y), max(up, len(y) / 4)))

    @property
    def room(self) -> float:
        """How many letters fit along the axes."""
        return (self.width - 0.6) * LETTERS_PER_INCH

    def legend(self, axes: Axes, title: str, handles: list[Any], levels: list[str]) -> None:
        """Put a legend above the data, where it can cover nothing."""
        labels = [wrapped(level, self.room - 6) for level in levels]
        look: dict[str, Any] = {"handlelength": 1.2, "handletextpad": 0.4, "columnspacing": 1, "labelspacing": 0.25}
        look |= {"loc": "lower left", "bbox_to_anchor": (0, 1.01), "borderpad": 0, "borderaxespad": 0}
        heading = wrapped(capitalised(title), self.room)
        axes.legend(handles, labels, title=heading, alignment="left", ncols=self._legend_columns(levels), **look)

    def legend_height(self, title: str, levels: list[str]) -> float:
        """Return the inches that the legend takes."""
        lines = [1 + wrapped(text, self.room - 6).count("\n") for text in (title, *levels)]
        return LINE_INCHES * (lines[0] + np.ceil(sum(lines[1:]) / self._legend_columns(levels)))

    def _legend_columns(self, levels: list[str]) -> int:
        in_a_row = sum(breadth(level) + 4.5 for level in levels) <= self.room
        return len(levels) if in_a_row else max(1, int(self.room / (max(map(breadth, levels)) + 5)))


def as_category(column: pd.Series) -> pd.Series:
    """Return the column with named levels in sorted order."""
    codes, values = pd.factorize(column, sort=True)
    names = pd.Index(map(level_name, values))
    places = names.unique().get_indexer(names)  # Two numbers can print alike.
    return pd.Series(pd.Categorical.from_codes(places[codes], names.unique()), column.index, name=column.name)


def in_reading_order(column: pd.Series) -> pd.Series:
    """Return the column with named levels in the order that a reader expects."""
    levels = as_category(column)
    if is_numeric_dtype(column):
        return levels
    return levels.cat.reorder_categories(sorted(levels.cat.categories, key=reading_place))
