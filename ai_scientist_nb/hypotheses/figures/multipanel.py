"""Compose panels into lettered figures at column widths, and write their captions."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

from matplotlib.figure import Figure

from ai_scientist_nb.documents.markdown import Markup, capitalised, escape, listed
from ai_scientist_nb.hypotheses.figures.chart import Chart
from ai_scientist_nb.hypotheses.report import statistics
from ai_scientist_nb.stats.terms import formula_of
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.writeup.figures.style import COLUMN, PAGE, as_mathtext, wrapped

TALLEST = 6.6  # Inches, which leaves a page room for the caption.


@dataclass(frozen=True)
class MultiPanel:
    """One figure. Its panels are named by hypothesis."""

    charts: Mapping[str, Chart]

    @property
    def letters(self) -> dict[str, str]:
        return dict(zip(self.charts, ascii_uppercase if len(self.charts) > 1 else [""], strict=False))

    @property
    def rows(self) -> list[list[str]]:
        rows: list[list[str]] = []
        for name, chart in self.charts.items():
            if rows and len(rows[-1]) == 1 and not (chart.wide or self.charts[rows[-1][0]].wide):
                rows[-1].append(name)
            else:
                rows.append([name])
        return rows

    @property
    def heights(self) -> list[float]:
        return [max(self.charts[name].height for name in row) for row in self.rows]

    @property
    def width(self) -> float:
        return PAGE if len(self.charts) > 1 else next(iter(self.charts.values())).width

    @property
    def title(self) -> Markup:
        if len(self.charts) == 1:
            return Markup(next(iter(self.charts.values())).title)
        evidence, names = next(iter(self.charts.values())).evidence, listed([escape(name) for name in self.charts])
        formulas = [formula_of(evidence.plan.by_id()[name]) for name in self.charts]
        outcomes = dict.fromkeys(evidence.label(formula.outcome) for formula in formulas if formula)
        words = listed(list(outcomes)) if all(formulas) else ""
        return Markup(
            f"{capitalised(words)} in the tests of {names}" if 0 < len(words) < 90 else f"Results for {names}"
        )

    @property
    def note(self) -> Markup:
        """What each panel is, with its N, and then each key once."""
        lettered, keys, parts = len(self.charts) > 1, dict[str, list[str]](), []
        for (name, chart), letter in zip(self.charts.items(), self.letters.values(), strict=True):
            about = escape(name) + (f", *N* = {chart.result.n:,}" if chart.result.n else "")
            if chart.result.random:
                about += " observations"
            parts.append(f"({letter}) {chart.title} ({about})." if lettered else f"Data for {about}.")
            for sentence in re.split(r"(?<=\.) (?=[A-Z])", chart.key):
                keys.setdefault(sentence, []).append(letter)
        parts += [
            key if len(own) == len(self.charts) else f"In {listed(own)}, {key[0].lower()}{key[1:]}"
            for key, own in keys.items()
        ]
        return Markup(" ".join(parts))

    def drawn(self, room: float = 1) -> Figure:
        """Draw the figure. `room` stretches it, for a second try at a crowded one."""
        figure = Figure((self.width, room * sum(self.heights)), layout="constrained")
        strips = figure.subfigures(len(self.rows), squeeze=False, height_ratios=self.heights)[:, 0]
        for strip, row in zip(strips, self.rows, strict=True):
            places: Any = strip.subfigures(1, len(row), squeeze=False)[0] if self._fills(row) else _middle_of(strip)
            for place, name in zip(places, row, strict=True):
                self.charts[name].draw(place.subplots())
                heading = _bold(self.letters[name]) + _finding(name, self.charts[name])
                place.suptitle(heading, x=0.01, ha="left", parse_math=True)
        return figure

    def _fills(self, row: list[str]) -> bool:
        return len(row) == 2 or self.charts[row[0]].width == self.width


@dataclass(frozen=True)
class Forest(MultiPanel):
    """The forest plot. Its panels are named by scale, and their axes line up."""

    @property
    def title(self) -> Markup:
        return Markup("Effect sizes across the hypotheses")

    @property
    def note(self) -> Markup:
        scales = " Each panel has its own scale." if len(self.charts) > 1 else ""
        return Markup(f"{next(iter(self.charts.values())).key} Intervals are not adjusted for multiplicity.{scales}")

    def drawn(self, room: float = 1) -> Figure:
        heights = [height - 0.75 for height in self.heights]
        figure = Figure((PAGE, room * (sum(heights) + 0.62 * len(heights))), layout="constrained")
        panels = figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
        for axes, chart, letter in zip(panels, self.charts.values(), self.letters.values(), strict=True):
            chart.draw(axes)
            axes.set_title(_bold(letter), loc="left", pad=2, parse_math=True)
        return figure


def composed(charts: Mapping[str, Chart], planned: list[Hypothesis], most: int) -> list[MultiPanel]:
    """Return as few figures as will do. Then no panel is left alone, and then those of one table stay together."""
    by_table, by_experiment = {h.id: (h.experiment, h.table) for h in planned}, {h.id: h.experiment for h in planned}
    ways = [_in_order(charts, by_table, most), *(_in_order(charts, by_experiment, n) for n in (most, most - 1))]
    return min(map(list, ways), key=lambda figures: (len(figures), sum(len(each.charts) == 1 for each in figures)))


def _in_order(charts: Mapping[str, Chart], families: Mapping[str, object], most: int) -> Iterator[MultiPanel]:
    """A figure holds panels of one family, and no more than fit a page."""
    held: dict[str, Chart] = {}
    for name, chart in charts.items():
        fits = len(held) < most and sum(MultiPanel(held | {name: chart}).heights) <= TALLEST
        if held and not (fits and families[name] == families[next(iter(held))]):
            yield MultiPanel(held)
            held = {}
        held[name] = chart
    if held:
        yield MultiPanel(held)


def _middle_of(strip: Any) -> Any:
    side = (PAGE - COLUMN) / 2
    return strip.subfigures(1, 3, width_ratios=(side, COLUMN, side))[1:2]


def _bold(letter: str) -> str:
    return f"$\\mathbf{{{letter}}}$   " if letter else ""


def _finding(name: str, chart: Chart) -> str:
    """The tested estimate and its interval, in the very words of the text."""
    result = chart.result
    found = statistics.effect(result) or (statistics.estimate(result) if result.estimate is not None else "")
    found = as_mathtext(found.replace(" (standard error)", ""))
    joint = ": " if len(name) + len(found.replace("$", "").replace("\\mathrm", "")) < chart.room + 13 else ":\n"
    return wrapped(name, 40) + (joint + found if found else "")
