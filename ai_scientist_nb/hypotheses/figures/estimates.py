"""Estimates with their intervals: a result that has no other picture, a model's terms, and the forest plot."""

from dataclasses import dataclass

from ai_scientist_nb.documents.markdown import Markup
from ai_scientist_nb.hypotheses.figures.chart import LINE_INCHES, Chart
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.stats.codegen.python import python_literal
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.methods.registry import effect_size
from ai_scientist_nb.writeup.figures.style import wrapped

LABEL_LETTERS = 40
MOST_ROWS = 24
MOST_LINES = 36
# Effects can share an axis only if they are on the same kind of scale.
SCALES = {
    "difference": "Standardised mean difference",
    "correlation": "Correlation or standardised slope",
    "variance": "Effect size (η², partial η² or R²)",
    "ratio": "Ratio (log scale)",
    "association": "Strength of association",
}
KEYS = {
    "supported": " Filled circles are supported hypotheses.",
    "contradicted": " Squares went significantly against the prediction.",
    None: " Open circles are inconclusive, absent or without a verdict.",
}


@dataclass
class Estimates(Chart):
    """A panel of estimates, one to a row. `setup` defines `estimates`, a list of each one's value and interval."""

    names: list[str]
    x: str
    null: float | None = None
    remark: str = ""
    has_intervals: bool = True
    # In a forest plot, `setup` defines `results` too, and `span` is the ratio of the largest limit to the smallest.
    is_forest: bool = False
    span: float = 1

    @property
    def key(self) -> str:
        bars = " and bars are 95% confidence intervals" if self.has_intervals else ""
        return (
            f"Points are estimates{bars}."
            + (" Dashed lines mark no effect." if self.null is not None else "")
            + self.remark
        )

    @property
    def wide(self) -> bool:
        return self.is_forest or any(len(name) > 12 for name in self.names)

    @property
    def height(self) -> float:
        lines = max(1 + wrapped(name, LABEL_LETTERS).count("\n") for name in self.names)
        return 0.8 + len(self.names) * (lines * LINE_INCHES + 0.07)

    @property
    def words(self) -> list[str]:
        return [self.x, *self.names]

    def code(self) -> Lines:
        lines = [
            "for place, (value, interval) in enumerate(estimates):",
            '    axes.plot(interval or [], [place] * len(interval or []), color="C0")',
        ]
        if self.is_forest:
            lines += [
                '    looks = {"supported": ("oC0", "full"), "contradicted": ("sC1", "full")}',
                '    mark, fill = looks.get(results[place].verdict, ("oC0", "none"))',
                "    axes.plot(value, place, mark, fillstyle=fill, markersize=4.5)",
                '    beside = {"xycoords": axes.get_yaxis_transform(), "va": "center", "size": 7, "parse_math": True}',
                "    axes.annotate(plots.effect(results[place]), (1.03, place), **beside)",
            ]
        else:
            lines.append('    axes.plot(value, place, "o", color="C0", markersize=4.5)')
        if self.null is not None:
            lines.append(f'axes.axvline({self.null:g}, color="0.4", linestyle="--", linewidth=0.8, zorder=0)')
        if self.null == 1:
            steps = [1] if self.span > 30 else [1, 2, 5] if self.span > 4 else [1, 1.2, 1.5, 2, 3, 4, 5, 7, 8.5]
            lines += [
                'axes.set_xscale("log")',
                f"axes.xaxis.set_major_locator(ticker.LogLocator(subs={steps}, numticks=5))",
                'axes.xaxis.set(major_formatter="{x:g}", minor_formatter=ticker.NullFormatter())',
            ]
        else:
            lines.append('axes.locator_params(axis="x", nbins=4)')
        return [
            *lines,
            *("names = [", *(f"    {python_literal(wrapped(name, LABEL_LETTERS))}," for name in self.names), "]"),
            "axes.set_yticks(range(len(names)), names)",
            "axes.set_ylim(len(names) - 0.5, -0.5)",
            'axes.tick_params(axis="y", length=0)',
            'axes.spines["left"].set_visible(False)',
            self.labels(self.x, ""),
        ]


def forest(evidence: Evidence) -> list[Estimates]:
    """Return a panel for each scale, or none unless some effects share one."""
    scales: dict[str, dict[str, str]] = {}
    effects = {name: result for name, result in evidence.results.items() if result.effect}
    longest = max((len(f"{h.id}. {h.statement}") for h in evidence.plan.hypothesis if h.id in effects), default=0)
    has_room = longest <= 4 * LABEL_LETTERS - 10 and len(effects) * (2 + longest // (LABEL_LETTERS - 4)) <= MOST_LINES
    for name, result in effects.items():
        assert result.effect
        scale = SCALES[effect_size(result.effect.name).family]
        statement = evidence.plan.by_id()[name].statement.rstrip(".")
        scales.setdefault(scale, {})[name] = f"{name}. {statement}" if has_room else name
    # Two shares of variance have no direction or size to compare.
    is_slight = len(effects) < 3 and SCALES["variance"] in scales
    if len(effects) > MOST_ROWS or len(effects) == len(scales) or is_slight:
        return []
    verdicts = {result.verdict if result.verdict in KEYS else None for result in effects.values()}
    remark = "".join(key for verdict, key in KEYS.items() if verdict in verdicts)
    charts = []
    for scale, labels in scales.items():
        setup = [
            f"results = [plots.results[name] for name in {python_literal(list(labels))}]",
            "estimates = [(result.effect.value, result.effect.ci) for result in results]",
        ]
        limits = [1, *(end for name in labels if (effect := effects[name].effect) for end in effect.ci if end > 0)]
        shown = (list(labels.values()), scale, float(scale.startswith("Ratio")), remark)
        first, span = effects[next(iter(labels))], max(limits) / min(limits)
        charts.append(Estimates(evidence, first, Markup(scale), *shown, is_forest=True, span=span, setup=setup))
    return charts
