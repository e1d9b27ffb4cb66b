"""What the figures of every kind of study draw with: a grid of lettered panels, and dots for many rows."""

import math
from string import ascii_uppercase
from typing import Any, TypeVar

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ai_scientist_nb.writeup.figures.style import COLUMN, PAGE, wrapped

MOST_POINTS = 3000
MOST_VECTOR_POINTS = 800
Rows = TypeVar("Rows", pd.DataFrame, pd.Series)


def lettered(titles: list[str], height: float, across: int = 2) -> tuple[Figure, list[Axes]]:
    """Make a grid of lettered panels, `height` to a row. A lone one has no letter, and is wide if `across` is 1."""
    columns = min(across, len(titles))
    rows = math.ceil(len(titles) / columns)
    figure = Figure((COLUMN if columns < across else PAGE, rows * height), layout="constrained")
    figure.get_layout_engine().set(wspace=0.06, hspace=0.06)  # type: ignore[call-arg, union-attr]
    panels = [figure.add_subplot(rows, columns, place + 1) for place in range(len(titles))]
    for axes, letter, title in zip(panels, ascii_uppercase, titles, strict=False):
        axes.set_title(letter if len(titles) > 1 else "", loc="left", weight="bold")
        axes.set_title(wrapped(title, 42))
    return figure, panels


def thinned(rows: Rows, most: int = MOST_POINTS) -> Rows:
    """Return the rows, or always the same random sample of them if they are too many to draw."""
    return rows.sample(most, random_state=0) if len(rows) > most else rows


def some(count: int, most: int = MOST_POINTS) -> str:
    """Return the words by which a note says that its rows were thinned, if they were."""
    return f" (a random {most:,} of {count:,})" if count > most else ""


def dots(axes: Axes, x: Any, y: Any, total: int, colour: str = "C0", marker: str = "o") -> None:
    """Draw points, which are smaller and fainter the larger the panel's `total` is."""
    size, alpha = (11, 0.6) if total < 100 else (6, 0.4) if total < 1000 else (3, 0.25)
    axes.scatter(x, y, size, colour, marker=marker, alpha=alpha, linewidths=0, rasterized=total > MOST_VECTOR_POINTS)
