"""A table of counts: the shares of an outcome's levels in each group, or a heat map where there are too many."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ai_scientist_nb.hypotheses.figures import centres
from ai_scientist_nb.hypotheses.figures.groups import MOST_GROUPS
from ai_scientist_nb.hypotheses.figures.ticks import ChartOfLevels, Ticks
from ai_scientist_nb.writeup.figures.style import COLOURS, wrapped

MOST_BARS = 48
MOST_COLUMNS = 24


@dataclass
class CountsChart(ChartOfLevels):
    """A panel of `counts`, which has a row for each group and a column for each level of the outcome."""

    counts: pd.DataFrame
    y: str
    x: str

    def __post_init__(self) -> None:
        self.totals, whole = self.counts.sum(axis=1), self.counts.shape
        self.is_map = whole[1] > len(COLOURS) or self.counts.size > MOST_BARS
        rows, columns = self.totals.nlargest(MOST_GROUPS).index, self.counts.sum().nlargest(MOST_COLUMNS).index
        self.counts = self.counts.loc[self.counts.index.isin(rows), self.counts.columns.isin(columns)]
        self.totals, self.is_cut = self.totals[self.counts.index], self.counts.shape != whole

    @cached_property
    def ticks(self) -> Ticks:
        return Ticks(list(self.counts.index), self.totals.tolist(), 1000 if self.is_map else self.counts.shape[1])

    @property
    def key(self) -> str:
        if self.is_map:
            return "Shading is the percentage of each row." + (
                " Only the most common levels are shown." if self.is_cut else ""
            )
        return "Bars are percentages of each group, with 95% Wilson intervals."

    @property
    def height(self) -> float:
        if self.is_map:
            return min(
                7.8, 2.3 + len(self.counts) * (0.16 + 0.12 * max(each.count("\n") for each in self.ticks.labels()))
            )
        return self.ticks.height + self.legend_height(self.y, list(self.counts))

    @property
    def words(self) -> list[str]:
        return [*self.counts.index, *self.counts]

    def draw(self, axes: Axes) -> None:
        self._map(axes) if self.is_map else self._bars(axes)
        self.ticks.set_on(axes)

    def _bars(self, axes: Axes) -> None:
        sideways, breadth, handles = self.ticks.sideways, 0.8 / self.counts.shape[1], []
        for index, level in enumerate(self.counts):
            pairs = zip(self.counts[level], self.totals, strict=True)
            share, low, high = 100 * np.array([centres.proportion(pd.Series(np.arange(n) < k)) for k, n in pairs]).T
            places = np.arange(len(share)) - 0.4 + (index + 0.5) * breadth
            errors: dict[str, Any] = {
                "xerr" if sideways else "yerr": (share - low, high - share),
                "error_kw": {"lw": 0.7, "capsize": 1.5},
            }
            handles.append((axes.barh if sideways else axes.bar)(places, share, breadth, color=f"C{index}", **errors))
        self.label(axes, *[self.x, "share of group (%)"][:: -1 if sideways else 1])
        self.legend(axes, self.y, handles, list(self.counts))

    def _map(self, axes: Axes) -> None:
        shading = axes.imshow(100 * self.counts.div(self.totals, axis=0), aspect="auto", vmin=0)
        axes.figure.colorbar(shading, ax=axes, label="Share of row (%)")
        most = 22 * max(1, 22 // self.counts.shape[1])
        names = [name if len(name) <= most else f"{name[: most - 7]}…{name[-6:]}" for name in self.counts]
        axes.set_xticks(range(len(names)), [wrapped(name, 26) for name in names], rotation=90)
        self.label(axes, self.y, self.x)
