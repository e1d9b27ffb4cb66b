"""A grid of lettered panels, for figures that are not composed of hypotheses' charts."""

import math
from string import ascii_uppercase

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ai_scientist_nb.writeup.figures.style import COLUMN, PAGE, wrapped


def lettered(titles: list[str], height: float, across: int = 2) -> tuple[Figure, list[Axes]]:
    """`height` is of one row. A single panel has no letter, and fills a column unless `across` is 1."""
    columns = min(across, len(titles))
    rows = math.ceil(len(titles) / columns)
    figure = Figure((COLUMN if columns < across else PAGE, rows * height), layout="constrained")
    figure.get_layout_engine().set(wspace=0.06, hspace=0.06)  # type: ignore[call-arg, union-attr]
    panels = [figure.add_subplot(rows, columns, place + 1) for place in range(len(titles))]
    for axes, letter, title in zip(panels, ascii_uppercase, titles, strict=False):
        axes.set_title(letter * (len(titles) > 1), loc="left", weight="bold")
        axes.set_title(wrapped(title, 42))
    return figure, panels
