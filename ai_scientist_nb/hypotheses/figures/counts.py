"""A table of counts: the shares of an outcome's levels in each group, or a heat map where there are too many."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ai_scientist_nb.data.tables import level_name
from ai_scientist_nb.hypotheses.figures.groups import MOST_GROUPS
from ai_scientist_nb.hypotheses.figures.ticks import ChartOfLevels, Ticks
from ai_scientist_nb.stats.codegen.plots import indented, reading_order
from ai_scientist_nb.stats.codegen.python import python_literal
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.writeup.figures.style import COLOURS, wrapped

MOST_BARS = 48
MOST_COLUMNS = 24


@dataclass
class CountsChart(ChartOfLevels):
    """A panel of `counts`, which `setup` defines too: a row for each group, and a column for each outcome."""

    counts: pd.DataFrame
    y: str
    x: str

    def __post_init__(self) -> None:
        totals, whole = self.counts.sum(axis=1), self.counts.shape
        self.is_map = whole[1] > len(COLOURS) or self.counts.size > MOST_BARS
        self.groups = reading_order(totals.nlargest(MOST_GROUPS).index.to_series())
        self.outcomes = reading_order(self.counts.sum().nlargest(MOST_COLUMNS).index.to_series())
        self.totals, self.is_cut = totals.loc[self.groups].tolist(), (len(self.groups), len(self.outcomes)) != whole
        self.levels = list(map(level_name, self.outcomes))

    @cached_property
    def ticks(self) -> Ticks:
        return Ticks(list(map(level_name, self.groups)), self.totals, 1000 if self.is_map else len(self.levels))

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
                7.8, 2.3 + len(self.groups) * (0.16 + 0.12 * max(each.count("\n") for each in self.ticks.labels()))
            )
        return self.ticks.height + self.legend_height(self.y, self.levels)

    @property
    def words(self) -> list[str]:
        return [*self.ticks.names, *self.levels]

    def code(self) -> Lines:
        return [
            self.ticks.groups(self.groups),
            "counts = counts.loc[list(groups)]",
            "totals = counts.sum(axis=1)",
            *(self._map() if self.is_map else self._bars()),
            *self.ticks.code("totals.loc[level]"),
        ]

    def _bars(self) -> Lines:
        bar, whisker = ("barh", "hlines") if self.ticks.sideways else ("bar", "vlines")
        each = [
            "places = np.arange(len(groups)) - 0.4 + (index + 0.5) * breadth",
            f'axes.{bar}(places, 100 * counts[level] / totals, breadth, color=f"C{{index}}", label=name)',
            "for place, count, total in zip(places, counts[level], totals):",
            '    low, high = stats.binomtest(count, total).proportion_ci(method="wilson")',
            f'    axes.{whisker}(place, 100 * low, 100 * high, color="black", linewidth=0.8)',
        ]
        return [
            f"outcomes = {self.entries(self.outcomes)}",
            "breadth = 0.8 / len(outcomes)",
            "for index, (level, name) in enumerate(outcomes.items()):",
            *indented(each),
            self.labels(*[self.x, "share of group (%)"][:: -1 if self.ticks.sideways else 1]),
            self.legend(self.y, self.levels),
        ]

    def _map(self) -> Lines:
        most = 22 * max(1, 22 // len(self.levels))
        names = [name if len(name) <= most else f"{name[: most - 7]}…{name[-6:]}" for name in self.levels]
        outcomes = {value: wrapped(name, 26) for value, name in zip(self.outcomes, names, strict=True)}
        return [
            f"outcomes = {python_literal(outcomes)}",
            'shading = axes.imshow(100 * counts[list(outcomes)].div(totals, axis=0), aspect="auto", vmin=0)',
            'axes.figure.colorbar(shading, ax=axes, label="Share of row (%)")',
            "axes.set_xticks(range(len(outcomes)), outcomes.values(), rotation=90)",
            self.labels(self.y, self.x),
        ]
