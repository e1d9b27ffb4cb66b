"""An outcome across the cells of a design: independent groups, repeated measures and factorials."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ai_scientist_nb.hypotheses.figures import centres
from ai_scientist_nb.hypotheses.figures.ticks import ChartOfLevels, Ticks
from ai_scientist_nb.writeup.figures.panels import MOST_VECTOR_POINTS, dots, some, thinned
from ai_scientist_nb.writeup.figures.style import MARKERS

MOST_GROUPS = 40
MOST_LINES = 400
CENTRES: dict[Any, str] = {
    centres.mean: "means with 95% confidence intervals",
    centres.median: "medians with 95% confidence intervals",
    centres.proportion: "proportions with 95% Wilson intervals",
}


@dataclass
class Groups(ChartOfLevels):
    """A panel of groups. `rows` has the columns y and x, and perhaps colour and subject, whose words are fields."""

    rows: pd.DataFrame
    y: str
    x: str = ""
    colour: str = ""
    centre: Callable[[pd.Series], centres.Centre] = centres.mean
    averaged: bool = False
    null: float | None = None
    remark: str = ""

    def __post_init__(self) -> None:
        sizes = self.rows.x.value_counts()
        if len(sizes) > MOST_GROUPS:
            self.remark += f" Only the {MOST_GROUPS} largest of the {len(sizes):,} groups are shown."
            self.rows = self.rows[self.rows.x.isin(sizes.index[:MOST_GROUPS])]
        self.rows = self.rows.assign(x=self.rows.x.cat.remove_unused_categories()).reset_index(drop=True)
        self.levels = list(self.rows.colour.cat.categories) if self.colour else [""]

    @cached_property
    def ticks(self) -> Ticks:
        counts = None if self.colour else self.rows.x.value_counts(sort=False).tolist()
        return Ticks(list(self.rows.x.cat.categories), counts, len(self.levels))

    @cached_property
    def repeats(self) -> bool:
        """Whether the same subjects appear along the axis."""
        keys = ["subject", "colour"] if self.colour else ["subject"]
        return "subject" in self.rows and bool(self.rows.duplicated(keys).any())

    @property
    def key(self) -> str:
        marks = f"{'large symbols' if self.colour else 'diamonds'} are {CENTRES[self.centre]}"
        if self.repeats:
            marks += f" across {self.who}s"
        if self.centre is centres.proportion:
            data = marks[0].upper() + marks[1:]
        elif self.repeats and not self.colour:
            lines = some(self.rows.subject.nunique(), MOST_LINES)
            data = f"Thin lines join each {self.who}’s {'means' if self.averaged else 'values'}{lines}; {marks}"
        else:
            what = (
                f"{self.who}s’ means" if self.averaged else f"{self.who}s’ values" if self.repeats else "observations"
            )
            data = f"Dots are {what}{some(len(self.rows))}; {marks}"
        if self.colour:
            sizes = self.rows.groupby(["x", "colour"], observed=True).size()
            span = " to ".join(f"{n:,}" for n in sorted({sizes.min(), sizes.max()}))
            data += f" (*n* = {span} per cell), offset sideways by colour"
        return f"{data}." + (" The dashed line is the tested value." if self.null is not None else "") + self.remark

    @property
    def height(self) -> float:
        return self.ticks.height + (self.legend_height(self.colour, self.levels) if self.colour else 0)

    @property
    def words(self) -> list[str]:
        return [*self.ticks.names, *self.levels]

    def draw(self, axes: Axes) -> None:
        if self.centre is not centres.proportion:
            (self._lines if self.repeats and not self.colour else self._dots)(axes)
        handles = [self._centres(axes, index) for index in range(len(self.levels))]
        if self.null is not None:
            (axes.axvline if self.ticks.sideways else axes.axhline)(self.null, color="0.4", linestyle="--", lw=0.8)
        if self.centre is centres.proportion:
            axes.set(**{"xlim" if self.ticks.sideways else "ylim": (-0.02, 1.02)})
        self.ticks.set_on(axes)
        self.label(axes, *self._turned(self.x, self.y))
        if self.colour:
            self.legend(axes, self.colour, handles, self.levels)

    def _turned(self, along: Any, up: Any) -> tuple[Any, Any]:
        return (up, along) if self.ticks.sideways else (along, up)

    @property
    def _spread(self) -> float:
        """Less where lines join the means, since an offset can make a lower line look higher."""
        return 0.3 if self.repeats else 0.72

    def _shift(self, index: Any) -> Any:
        return self._spread * ((index + 0.5) / len(self.levels) - 0.5)

    def _of_level(self, rows: pd.DataFrame, index: int) -> pd.DataFrame:
        return rows[rows.colour == self.levels[index]] if self.colour else rows

    def _dots(self, axes: Axes) -> None:
        shown, random = thinned(self.rows), np.random.default_rng(0)
        for index in range(len(self.levels)):
            rows = self._of_level(shown, index)
            places = (
                rows.x.cat.codes
                + self._shift(index)
                + self._spread * random.uniform(-0.3, 0.3, len(rows)) / len(self.levels)
            )
            x, y = self._turned(places, rows.y)
            dots(axes, x, y, len(shown), f"C{index}", MARKERS[index])

    def _lines(self, axes: Axes) -> None:
        subjects = thinned(self.rows.subject.drop_duplicates(), MOST_LINES)
        rows = self.rows[self.rows.subject.isin(subjects)].sort_values("x")
        paths = [np.column_stack(self._turned(own.x.cat.codes, own.y)) for _, own in rows.groupby("subject")]
        alpha, dense = float(np.clip(12 / len(subjects), 0.1, 0.5)), len(rows) > MOST_VECTOR_POINTS
        axes.add_collection(LineCollection(paths, colors="C0", alpha=alpha, linewidths=0.6, rasterized=dense))
        x, y = self._turned(rows.x.cat.codes, rows.y)
        dots(axes, x, y, len(rows))

    def _centres(self, axes: Axes, index: int) -> Any:
        cells = self._of_level(self.rows, index).groupby("x", observed=True).y
        middle, low, high = np.array([self.centre(values) for _, values in cells], float).T
        x, y = self._turned(cells.size().index.codes + self._shift(index), middle)
        look: dict[str, Any] = {"marker": MARKERS[index], "mfc": f"C{index}"} if self.colour else {"marker": "D"}
        look |= {"xerr" if self.ticks.sideways else "yerr": (middle - low, high - middle), "mec": "black", "mew": 0.8}
        look |= {"color": f"C{index}" if self.colour else "black", "linestyle": "-" if self.repeats else "none"}
        return axes.errorbar(x, y, ecolor="black", elinewidth=0.9, capsize=3, ms=3.5, zorder=5, **look)[0]
