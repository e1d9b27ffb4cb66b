"""Split a hypothesis's rows by its tested predictor, for a summary or a figure."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ai_scientist_nb.data.masking import for_print
from ai_scientist_nb.data.order import reading_place
from ai_scientist_nb.stats.model_frame import Observations, has_at_most

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_STEPS = 4
LETTERS_ACROSS = 40


def compared_groups(seen: Observations) -> dict[str, np.ndarray]:
    """Return each group's rows, with those of the estimate first. Two numbers a unit apart, as 0 and 1, are groups."""
    if len(seen.term or ()) != 1:
        return {}
    if seen.is_factor(seen.focus):
        order = seen.levels(seen.focus)
    elif has_at_most(seen.predictor, 2) and np.ptp(seen.predictor) == 1:
        order = seen.coded(seen.focus)[1][::-1]
    else:
        return {}
    codes, levels = seen.coded(seen.focus)
    return {level: codes == levels.index(level) for level in order}


def bands(seen: Observations, names: tuple[str, ...]) -> dict[str, np.ndarray]:
    """Return the rows of each combination of these predictors' groups. A measurement is cut into thirds."""
    first, *others = names
    if seen.is_factor(first) or has_at_most(seen.frame[first], MOST_STEPS):
        codes, levels = seen.coded(first)
        own = {level: codes == levels.index(level) for level in sorted(levels, key=reading_place)}
    else:
        cut = pd.qcut(seen.frame[first], 2 if others else 3, duplicates="drop")
        own = {
            f"{max(band.left, seen.frame[first].min()):.3g} to {band.right:.3g}": (cut == band).to_numpy()
            for band in cut.cat.categories
        }
    if not others:
        return {name: rows for name, rows in own.items() if rows.any()}
    rest = bands(seen, tuple(others))
    return {f"{a}, {b}": both for a in own for b in rest if (both := own[a] & rest[b]).any()}


def short(text: str, width: int = LETTERS_ACROSS) -> str:
    """Return a label as a figure prints it."""
    return textwrap.fill(for_print(text), width, max_lines=2, placeholder="…")


def legend_above(axes: "Axes", title: str) -> None:
    """Put the legend above the panel, where it covers nothing."""
    handles, names = axes.get_legend_handles_labels()
    columns = max(1, min(len(names), LETTERS_ACROSS // (max(map(len, names)) + 4)))
    look: dict[str, Any] = {
        "handlelength": 1.4,
        "handletextpad": 0.4,
        "columnspacing": 1,
        "borderpad": 0,
        "borderaxespad": 0,
    }
    look |= {"loc": "lower left", "bbox_to_anchor": (0, 1.01), "alignment": "left"}
    axes.legend(handles, names, title=short(title), ncols=columns, **look)
