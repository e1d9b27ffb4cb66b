"""What the figures of every kind of study draw with: a grid of lettered panels, and dots for many rows."""

import math
from collections.abc import Mapping
from string import ascii_uppercase
from typing import Any, TypeVar

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ai_scientist_nb.writeup.figures.style import COLUMN, PAGE, wrapped

LINE_POINTS = 9
LONGEST_AT_RISK = 16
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


def dot_look(total: int) -> tuple[int, float]:
    """Return the area and the opacity of each of so many points."""
    return (13, 0.65) if total < 100 else (8, 0.45) if total < 1000 else (3, 0.25)


def dots(axes: Axes, x: Any, y: Any, total: int, colour: str = "C0", marker: str = "o") -> None:
    """Draw points, which are smaller and fainter the larger the panel's `total` is."""
    size, alpha = dot_look(total)
    axes.scatter(x, y, size, colour, marker=marker, alpha=alpha, linewidths=0, rasterized=total > MOST_VECTOR_POINTS)


def numbers_at_risk(axes: Axes, groups: Mapping[str, Any]) -> None:
    """Write under a survival plot how many of each group are still at risk at each tick.

    `groups` has each group's times, censored or not, under its name. They take the colours C0, C1 and so on.
    """
    last = max(max(times) for times in groups.values())
    axes.set_xlim(-0.05 * last, 1.04 * last)
    axes.locator_params(axis="x", nbins=6)
    ticks = [tick for tick in axes.get_xticks() if 0 <= tick <= last]
    axes.set_xticks(ticks)

    def below(text: str, x: float, row: int, across: str = "data", shift: float = 0, **look: Any) -> None:
        look |= {"xycoords": (across, "axes fraction"), "textcoords": "offset points", "annotation_clip": False}
        axes.annotate(text, (x, 0), (shift, -38 - LINE_POINTS * row), fontsize=7, **look)

    below("Number at risk", 0, 0, "axes fraction", ha="left")
    for index, (name, times) in enumerate(groups.items()):
        name, colour = " ".join(name.split()), f"C{index}"
        name = name if len(name) <= LONGEST_AT_RISK else f"{name[: LONGEST_AT_RISK - 7]}…{name[-6:]}"
        below(name, 0, index + 1, "axes fraction", -7, ha="right", color=colour)
        for tick in ticks:
            below(f"{(pd.Series(times) >= tick).sum():,}", tick, index + 1, ha="center", color=colour)
