"""Estimates with their intervals: a result that has no other picture, a model's terms, and the forest plot."""

from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from ai_scientist_nb.documents.markdown import Markup
from ai_scientist_nb.hypotheses.figures.chart import LINE_INCHES, Chart
from ai_scientist_nb.hypotheses.report import statistics
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.stats.methods.registry import effect_size
from ai_scientist_nb.study.results import Interval
from ai_scientist_nb.writeup.figures.style import as_mathtext, wrapped

LABEL_LETTERS = 40
MOST_ROWS = 24
MOST_LINES = 36
# Effects can share an axis only if they are on the same kind of scale.
SCALES = {
    "difference": "Standardised mean difference",
    "correlation": "Correlation or standardised slope",
    "variance": "Share of variance explained",
    "ratio": "Ratio (log scale)",
    "association": "Strength of association",
}
MARKS = {"supported": ("o", "C0", "C0"), "contradicted": ("s", "C1", "C1")}
KEYS = {
    "supported": " Filled circles are supported hypotheses.",
    "contradicted": " Squares went significantly against the prediction.",
    None: " Open circles are inconclusive, absent or without a verdict.",
}


@dataclass(frozen=True)
class EstimateRow:
    """One estimate of a panel. `printed` is our own Markdown, which stands beside it."""

    name: str
    value: float
    ci: Interval | None
    printed: str = ""
    verdict: str | None = "supported"


@dataclass
class Estimates(Chart):
    """A panel of estimates with their intervals, one to a row."""

    rows: list[EstimateRow]
    x: str
    null: float | None = None
    remark: str = ""

    @property
    def key(self) -> str:
        bars = " and bars are 95% confidence intervals" if any(row.ci for row in self.rows) else ""
        return (
            f"Points are estimates{bars}."
            + (" Dashed lines mark no effect." if self.null is not None else "")
            + self.remark
        )

    @property
    def wide(self) -> bool:
        return any(row.printed or len(row.name) > 12 for row in self.rows)

    @property
    def height(self) -> float:
        lines = max(1 + wrapped(row.name, LABEL_LETTERS).count("\n") for row in self.rows)
        return 0.8 + len(self.rows) * (lines * LINE_INCHES + 0.07)

    @property
    def words(self) -> list[str]:
        return [self.x, *(row.name for row in self.rows)]

    def draw(self, axes: Axes) -> None:
        for place, row in enumerate(self.rows):
            axes.plot(row.ci or [], [place] * len(row.ci or []), color="C0")
            marker, colour, fill = MARKS.get(str(row.verdict), ("o", "C0", "white"))
            axes.plot(row.value, place, marker, color=colour, ms=4.5, mfc=fill)
        if self.null is not None:
            axes.axvline(self.null, color="0.4", linestyle="--", linewidth=0.8, zorder=0)
        if self.null == 1:
            axes.set_xscale("log")
            low, high = axes.get_xlim()
            steps = (1,) if high > 30 * low else (1, 2, 5) if high > 4 * low else (1, 1.2, 1.5, 2, 3, 4, 5, 7, 8.5)
            axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=5))
            axes.xaxis.set(major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
        else:
            axes.locator_params(axis="x", nbins=4)
        axes.set_yticks(range(len(self.rows)), [wrapped(row.name, LABEL_LETTERS) for row in self.rows])
        axes.set_ylim(len(self.rows) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        self.label(axes, self.x, "")
        for place, row in enumerate(self.rows):
            beside = {"xycoords": axes.get_yaxis_transform(), "va": "center", "size": 7, "parse_math": True}
            axes.annotate(as_mathtext(row.printed), (1.03, place), **beside)  # type: ignore[arg-type]


def forest(evidence: Evidence) -> list[Estimates]:
    """Return a panel for each scale, or none unless there are effects to compare."""
    scales: dict[str, list[EstimateRow]] = {}
    effects = {name: result for name, result in evidence.results.items() if result.effect}
    longest = max((len(f"{h.id}. {h.statement}") for h in evidence.plan.hypothesis if h.id in effects), default=0)
    has_room = longest <= 4 * LABEL_LETTERS - 10 and len(effects) * (2 + longest // (LABEL_LETTERS - 4)) <= MOST_LINES
    for name, result in effects.items():
        assert result.effect
        scale = SCALES[effect_size(result.effect.name).family]
        statement = evidence.plan.by_id()[name].statement.rstrip(".")
        label = f"{name}. {statement}" if has_room else name
        printed = statistics.effect(result).replace(", 95% CI", "")
        scales.setdefault(scale, []).append(
            EstimateRow(label, result.effect.value, result.effect.ci, printed, result.verdict)
        )
    if not 1 < len(effects) <= MOST_ROWS:
        return []
    first = next(iter(effects.values()))
    verdicts = {result.verdict if result.verdict in MARKS else None for result in effects.values()}
    remark = "".join(key for verdict, key in KEYS.items() if verdict in verdicts)
    return [
        Estimates(evidence, first, Markup(scale), rows, scale, float(scale.startswith("Ratio")), remark)
        for scale, rows in scales.items()
    ]
