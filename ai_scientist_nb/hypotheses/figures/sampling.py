"""The panels of a survey, which are weighted, and of an imputed result, which stands beside the complete rows' own."""

from dataclasses import dataclass

import pandas as pd

from ai_scientist_nb.data.tables import level_name
from ai_scientist_nb.documents.markdown import Markup
from ai_scientist_nb.hypotheses.figures.chart import LINE_INCHES, USUAL_HEIGHT, Chart
from ai_scientist_nb.hypotheses.figures.estimates import SCALES, Estimates
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.stats.codegen.plots import PlotCode, indented, reading_order
from ai_scientist_nb.stats.codegen.python import python_literal
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.methods.registry import effect_size, method_of
from ai_scientist_nb.stats.survey_code import design_in_python
from ai_scientist_nb.stats.terms import formula_of, term_of
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.writeup.figures.style import wrapped

BINS, MOST_STEPS = 8, 12
LABEL_LETTERS = 16


@dataclass
class WeightedMeans(Chart):
    """The population's mean in each group, or along a measurement. `setup` defines `rows` and `points`."""

    writer: PlotCode
    rows: pd.DataFrame
    y: str
    x: str = ""
    colour: str = ""
    is_grouping: bool = True
    remark: str = ""

    @property
    def levels(self) -> list[float | str]:
        return reading_order(self.rows.x) if self.is_grouping else []

    @property
    def colours(self) -> list[float | str]:
        return reading_order(self.rows.colour) if self.colour else []

    @property
    def is_binned(self) -> bool:
        return not self.is_grouping and self.rows.x.nunique() > MOST_STEPS

    @property
    def key(self) -> str:
        bins = " Each point along an axis of measurements pools about an eighth of the rows." if self.is_binned else ""
        null = " A dashed line marks the value tested against." if self.writer.seen.hypothesis.mu is not None else ""
        return f"Points are weighted estimates, and bars are design-based 95% intervals.{bins}{null}{self.remark}"

    @property
    def words(self) -> list[str]:
        return list(map(level_name, [*self.levels, *self.colours]))

    @property
    def height(self) -> float:
        names = [wrapped(level_name(level), LABEL_LETTERS) for level in self.levels]
        lines = max([2, len(self.colours), *(1 + name.count("\n") for name in names)])
        own = min(6, 1.1 + len(names) * lines * LINE_INCHES) if self.is_grouping else USUAL_HEIGHT
        return own + (self.legend_height(self.colour, self.words[len(names) :]) if self.colour else 0)

    def code(self) -> Lines:
        writer, seen = self.writer, self.writer.seen
        lines, design = design_in_python(writer)
        lines.append("points = points.loc[rows.index]")
        if self.is_binned:
            lines += [
                f'bins = np.ceil({BINS} * points.x.rank(method="max", pct=True))',
                'points["x"] = bins.map((weights * points.x).groupby(bins).sum() / weights.groupby(bins).sum())',
            ]
        weights = f"weights * {writer.column(exposure)}" if (exposure := seen.formula.exposure) else "weights"
        groups = "points.x.where(points.colour == colour)" if self.colour else "points.x"
        look = 'fmt="o", markersize=4.5' + (", label=name" if self.colour else "")
        drawing = [
            f"means = survey_means(points.y, {groups}, {weights}, {design})",
            'reach = [means["mean"] - means.low, means.high - means["mean"]]',
        ]
        if self.is_grouping:
            places = {level: place for place, level in enumerate(self.levels)}
            shift = (
                f" + (number - {(len(self.colours) - 1) / 2}) * {0.7 / len(self.colours):.2f}" if self.colour else ""
            )
            lines.append(f"places = {python_literal(places)}")
            drawing.append(f'axes.errorbar(means["mean"], means.index.map(places){shift}, xerr=reach, {look})')
        else:
            drawing.append(f'axes.errorbar(means.index, means["mean"], reach, {look})')
        if self.colour:
            lines += [
                f"for number, (colour, name) in enumerate({self.entries(self.colours)}.items()):",
                *indented(drawing),
            ]
            lines.append(self.legend(self.colour, list(map(level_name, self.colours))))
        else:
            lines += drawing
        if not self.is_grouping:
            return [*lines, self.labels(self.x, f"{self.y}, weighted")]
        if (mu := seen.hypothesis.mu) is not None:
            lines.append(f'axes.axvline({python_literal(mu)}, color="0.4", linestyle="--", linewidth=0.8, zorder=0)')
        names = [wrapped(level_name(level), LABEL_LETTERS) for level in self.levels]
        return [
            *lines,
            f"axes.set_yticks(range({len(names)}), {python_literal(names)})",
            f"axes.set_ylim({len(names) - 0.5}, -0.5)",
            'axes.locator_params(axis="x", nbins=4)',
            self.labels(f"{self.y}, weighted", self.x),
        ]


def beside_complete_rows(evidence: Evidence, hypothesis: Hypothesis) -> Estimates:
    """Return the panel of an imputed result: its estimate or, for several coefficients, its effect size."""
    result, formula = evidence.results[hypothesis.id], formula_of(hypothesis)
    assert formula
    null, term, outcome = hypothesis.mu, term_of(hypothesis), evidence.title(formula.outcome)
    scale = method_of(result.test).estimate_scale if formula.terms else ""
    pair, name = "each.estimate, each.ci", f"estimate ({scale})" if scale else f"estimate, in units of {outcome}"
    if result.effect and (result.symbol == "F" or effect_size(result.effect.name).is_ratio):
        size = effect_size(result.effect.name)
        pair, null = "each.effect.value, each.effect.ci", 1 if size.is_ratio else None
        name = f"{size.name.replace('_', ' ')} (log scale)" if size.is_ratio else SCALES[size.family]
    elif formula.terms:
        null = 0
    found, names = "[result]", ["Imputed"]
    if (
        (complete := result.complete_cases)
        and complete.finding
        and bool(complete.finding.effect) == bool(result.effect)
    ):
        found, names = "[result, result.complete_cases.finding]", [*names, "Complete"]
    setup = [f"result = plots.results[{python_literal(hypothesis.id)}]", f"estimates = [({pair}) for each in {found}]"]
    related = f" in relation to {evidence.term_label(term)}" if term else ""
    title = Markup(f"The estimate for {evidence.label(formula.outcome)}{related}")
    remark = " “Imputed” uses every row, and “Complete” only those that lack no value." if names[1:] else ""
    span = result.effect.ci[1] / result.effect.ci[0] if result.effect and null == 1 else 1
    return Estimates(evidence, result, title, names, name, null, remark, span=span, setup=setup)
