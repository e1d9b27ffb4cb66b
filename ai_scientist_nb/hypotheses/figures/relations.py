"""An outcome against a continuous predictor, with the fitted line or curve."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from scipy import special, stats

from ai_scientist_nb.hypotheses.figures import centres
from ai_scientist_nb.hypotheses.figures.chart import USUAL_HEIGHT, Chart
from ai_scientist_nb.stats.intervals import LEVEL
from ai_scientist_nb.stats.methods.base import Curve
from ai_scientist_nb.writeup.figures.panels import MOST_POINTS, dots, some, thinned
from ai_scientist_nb.writeup.figures.style import MARKERS

BINS = 8
LONGEST_LEGEND = 80
Fit = Curve | Literal["fitted"]
KEYS: dict[Fit, str] = {
    "line": "lines are least-squares fits with 95% confidence bands",
    "logit": "diamonds are proportions in bins of the predictor with 95% Wilson intervals, "
    "and curves are logistic fits with 95% confidence bands",
    "log": "curves are Poisson fits with 95% confidence bands",
    "slope": "the line has the model’s slope through the means, and the fan spans the slope’s 95% confidence interval",
    "fitted": "the line joins the model’s fitted values",
    "bins": "diamonds are the outcome’s {centre} in bins of the predictor",
}


@dataclass
class Relation(Chart):
    """A scatter plot. `rows` has the columns y and x, and perhaps colour and fitted, whose words are fields."""

    rows: pd.DataFrame
    y: str
    x: str
    colour: str = ""
    fit: Fit = "line"
    centre: str = "means"
    averaged: bool = False
    remark: str = ""

    @property
    def key(self) -> str:
        data = f"Dots are {self.who + 's’ means' if self.averaged else 'observations'}{some(len(self.rows))}"
        marks = KEYS[self.fit].format(centre=self.centre)
        if not self.colour:
            marks = marks.replace("lines are", "the line is the").replace("curves are", "the curve is the")
            marks = marks.replace("fits with", "fit with its").replace("bands", "band")
        return f"{data}; {marks}.{self.remark}"

    @property
    def words(self) -> list[str]:
        return list(self.rows.colour.cat.categories) if self.colour else []

    @property
    def wide(self) -> bool:
        return sum(map(len, self.words)) > LONGEST_LEGEND

    @property
    def height(self) -> float:
        return USUAL_HEIGHT + (self.legend_height(self.colour, self.words) if self.colour else 0)

    def draw(self, axes: Axes) -> None:
        shown = thinned(self.rows)
        for index, level in enumerate(self.words or [""]):
            own, rows = (each[each.colour == level] if self.colour else each for each in (shown, self.rows))
            dots(axes, own.x, own.y, len(shown), f"C{index}", MARKERS[index])
            if rows.x.nunique() > 1 and len(rows) > 2:
                self._summarise(axes, rows, f"C{index}" if self.colour else "black")
        self.label(axes, self.x, self.y)
        axes.locator_params(axis="x", nbins=5 if self.rows.x.abs().max() < 1e4 else 4)
        if self.colour:
            handles = [Line2D([], [], color=f"C{i}", marker=MARKERS[i], ms=3.5) for i in range(len(self.words))]
            self.legend(axes, self.colour, handles, self.words)

    def _summarise(self, axes: Axes, rows: pd.DataFrame, colour: str) -> None:
        if self.fit in ("logit", "bins"):
            self._bins(axes, rows, colour)
        if self.fit == "fitted":
            curve = thinned(rows, MOST_POINTS).sort_values("x")
            axes.plot(curve.x, curve.fitted, color=colour)
        elif self.fit != "bins":
            grid = np.linspace(rows.x.min(), rows.x.max(), 101)
            middle, low, high = self._band(rows, grid)
            axes.plot(grid, middle, color=colour, zorder=4)
            axes.fill_between(grid, low, high, color=colour, alpha=0.17, linewidth=0)

    def _bins(self, axes: Axes, rows: pd.DataFrame, colour: str) -> None:
        count = int(np.clip(len(rows) // 10, 2, BINS))
        by = rows.x if rows.x.nunique() <= BINS else pd.qcut(rows.x, count, labels=False, duplicates="drop")
        bins = rows.groupby(by.to_numpy())
        look: dict[str, Any] = {"fmt": "D", "color": colour, "ms": 3, "zorder": 5}
        if self.fit == "bins":
            axes.errorbar(bins.x.median(), bins.y.median() if self.centre == "medians" else bins.y.mean(), **look)
        else:
            middle, low, high = np.array([centres.proportion(values) for _, values in bins.y]).T
            axes.errorbar(bins.x.mean(), middle, (middle - low, high - middle), elinewidth=0.7, **look)

    def _band(self, rows: pd.DataFrame, grid: np.ndarray) -> Any:
        offset = grid - rows.x.mean()
        if self.fit == "slope":
            assert self.result.ci and self.result.estimate is not None
            return [rows.y.mean() + slope * offset for slope in (self.result.estimate, *self.result.ci)]
        if self.fit == "line":
            line = stats.linregress(rows.x, rows.y)
            error = line.stderr * np.sqrt(rows.x.var(ddof=0) + offset**2)
            return line.intercept + line.slope * grid + _reach(error, len(rows) - 2)
        from statsmodels.genmod import families
        from statsmodels.genmod.generalized_linear_model import GLM

        family, back = (families.Binomial(), special.expit) if self.fit == "logit" else (families.Poisson(), np.exp)
        design, ahead = (np.column_stack([np.ones(len(x)), (x - rows.x.mean()) / rows.x.std()]) for x in (rows.x, grid))
        with warnings.catch_warnings(action="ignore"):  # Separation within one colour shows as a band of full height.
            model = GLM(rows.y.to_numpy(float), design, family).fit()
            error = np.sqrt(np.einsum("ij,jk,ik->i", ahead, model.cov_params(), ahead))
            return back(ahead @ model.params + _reach(error, np.inf))


def _reach(error: np.ndarray, df: float) -> np.ndarray:
    return np.outer([0, -1, 1], stats.t.ppf((1 + LEVEL) / 2, df) * error)
