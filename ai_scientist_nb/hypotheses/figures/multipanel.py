"""Compose panels into lettered figures at column widths, and write their captions."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from string import ascii_uppercase

from ai_scientist_nb.documents.markdown import Markup, capitalised, listed
from ai_scientist_nb.hypotheses.figures.chart import Chart
from ai_scientist_nb.stats.codegen.python import python_literal
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.terms import formula_of
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.writeup.figures.style import PAGE

ALONE = 5.4  # The inches across a narrow panel when it is the whole figure.
TALLEST = 6.6  # Inches, which leaves a page room for the caption.


@dataclass(frozen=True)
class MultiPanel:
    """One figure. Its panels are named by hypothesis."""

    charts: Mapping[str, Chart]

    @property
    def letters(self) -> dict[str, str]:
        return dict(zip(self.charts, ascii_uppercase if len(self.charts) > 1 else [""], strict=False))

    @property
    def panels(self) -> dict[str, str]:
        """The letter of each hypothesis that it shows."""
        return {each: letter for name, letter in self.letters.items() for each in (name, *self.charts[name].also)}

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
    def title(self) -> Markup:
        if len(self.charts) == 1:
            return Markup(next(iter(self.charts.values())).title)
        evidence = next(iter(self.charts.values())).evidence
        formulas = [formula_of(evidence.plan.by_id()[name]) for name in self.charts]
        outcomes = dict.fromkeys(evidence.label(formula.outcome) for formula in formulas if formula)
        words = listed(list(outcomes)) if all(formulas) else ""
        return Markup(f"{capitalised(words) if 0 < len(words) < 90 else 'The data'} in the planned analyses")

    @property
    def note(self) -> Markup:
        """What each panel is, with what its key alone says, and then once what the keys share."""
        keys = dict[str, list[str]]()
        for chart, letter in zip(self.charts.values(), self.letters.values(), strict=True):
            for sentence in re.split(r"(?<=\.) (?=[A-Z])", chart.key):
                keys.setdefault(sentence, []).append(letter)
        parts = []
        for chart, letter in zip(self.charts.values(), self.letters.values(), strict=True):
            parts += [f"({letter}) {chart.title}."] if letter else []
            parts += [key for key, own in keys.items() if own == [letter]]
        for key, own in keys.items():
            where = "all panels" if len(own) == len(self.charts) else listed(own)
            parts += [f"In {where}, {key[0].lower()}{key[1:]}"] if len(own) > 1 else []
        return Markup(" ".join(parts))

    @property
    def sizes(self) -> Markup:
        """The caption's last sentence, which gives the N of each panel."""
        sizes: dict[str, list[str]] = {}
        for chart, letter in zip(self.charts.values(), self.letters.values(), strict=True):
            if chart.result.n:
                size = f"*N* = {chart.result.n:,}{' observations' if chart.result.random else ''}{chart.sizes}"
                sizes.setdefault(size, []).append(letter)
        parts = [size if len(own) == len(self.charts) else f"{size} in {listed(own)}" for size, own in sizes.items()]
        return Markup("; ".join(parts) + "." if parts else "")

    def code(self) -> Lines:
        """Return the code that draws the whole `figure`."""
        if len(self.charts) == 1:
            [chart] = self.charts.values()
            size = (PAGE, chart.height + 0.2) if chart.wide else (ALONE, chart.height + 0.5)
            return [*chart.setup, "", _new_figure(*size), "axes = figure.subplots()", *self._with_legends(chart.code())]
        lines = [
            _new_figure(PAGE, sum(self.heights)),
            f"grid_of_panels = figure.add_gridspec({len(self.rows)}, 4, height_ratios={_rounded(self.heights)})",
        ]
        for number, row in enumerate(self.rows):
            spans = [":2", "2:"] if len(row) == 2 else [":" if self.charts[row[0]].wide else "1:3"]
            for name, span in zip(row, spans, strict=True):
                chart, letter = self.charts[name], self.letters[name]
                lines += ["", f"# Panel {letter}: {name}", *chart.setup]
                lines += [f"axes = figure.add_subfigure(grid_of_panels[{number}, {span}]).subplots()", *chart.code()]
                lines.append(f'axes.figure.suptitle("{letter}", x=0.01, ha="left", weight="bold", size=9)')
        return self._with_legends(lines)

    @staticmethod
    def _with_legends(lines: Lines) -> Lines:
        return [*lines, "place_legends(figure)"] if any("axes.legend(" in line for line in lines) else lines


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

    @property
    def sizes(self) -> Markup:
        return Markup("")

    def code(self) -> Lines:
        heights = [height - 0.75 for height in self.heights]
        lines = [
            _new_figure(PAGE, sum(heights) + 0.62 * len(heights)),
            f"panels = figure.subplots({len(heights)}, squeeze=False, height_ratios={_rounded(heights)})",
        ]
        for number, (chart, letter) in enumerate(zip(self.charts.values(), self.letters.values(), strict=True)):
            lines += ["", *chart.setup, f"axes = panels[{number}, 0]", *chart.code()]
            lines += [f'axes.set_title("{letter}", loc="left", weight="bold", pad=2)'] if letter else []
        return lines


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


def _new_figure(width: float, height: float) -> str:
    return f'figure = Figure(figsize=({width:.1f}, {height:.2f}), layout="constrained")'


def _rounded(heights: list[float]) -> str:
    return python_literal([round(float(height), 2) for height in heights])
