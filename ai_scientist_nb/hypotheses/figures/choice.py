"""Choose the panel that shows a result, from the shape of its data. Any result gets at least its estimate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.data.tables import as_levels
from ai_scientist_nb.documents.markdown import Markup, capitalised, escape, listed
from ai_scientist_nb.hypotheses.figures import adjustment, centres
from ai_scientist_nb.hypotheses.figures.chart import LINE_INCHES, USUAL_HEIGHT, Chart, in_reading_order
from ai_scientist_nb.hypotheses.figures.counts import CountsChart
from ai_scientist_nb.hypotheses.figures.estimates import MOST_ROWS, EstimateRow, Estimates
from ai_scientist_nb.hypotheses.figures.groups import Groups
from ai_scientist_nb.hypotheses.figures.relations import Fit, Relation
from ai_scientist_nb.hypotheses.report.conclusions import among
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.stats.bands import bands
from ai_scientist_nb.stats.formula import Formula
from ai_scientist_nb.stats.methods import Method
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.stats.model_frame import Observations
from ai_scientist_nb.stats.observations import observe
from ai_scientist_nb.stats.terms import formula_of, term_of
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Result
from ai_scientist_nb.writeup.figures.style import COLOURS

MOST_STEPS = 12


def chart_of(evidence: Evidence, hypothesis: Hypothesis, table: pd.DataFrame, fitted: list[float] | None) -> Chart:
    """Return a result's panel. For a custom analysis, `table` holds just the rows that its code was given."""
    result, formula = evidence.results[hypothesis.id], formula_of(hypothesis)
    if formula is None or method_of(result.test).figure == "terms":
        return estimate_of(evidence, hypothesis)
    if not result.is_custom:
        seen = observe(hypothesis.model_copy(update={"test": result.test}), table)
        shape = _DataShape(evidence, hypothesis, result, formula, seen.frame, seen.term, seen.subject)
        if shape.method.figure == "own":
            title = shape.heading(formula.outcome, "by" if seen.term else "", *seen.term or ())
            return _OwnDrawing(evidence, result, title, seen)
        return shape.chart()
    usable = set(formula.columns) <= set(table) and is_numeric_dtype(table[formula.outcome])
    rows = table[formula.columns].replace([np.inf, -np.inf], np.nan).dropna() if usable else pd.DataFrame()
    if rows.empty:
        return estimate_of(evidence, hypothesis)
    curve = None if fitted is None else pd.Series(fitted, table.index)
    return _DataShape(evidence, hypothesis, result, formula, rows, None, None, curve).chart()


def estimate_of(evidence: Evidence, hypothesis: Hypothesis) -> Estimates:
    """Return a panel of the estimate alone, or of the model's terms where its method asks for those."""
    result = evidence.results[hypothesis.id]

    def in_words(path: str) -> str:
        return " ".join(evidence.name(word) if "_" in word else word for word in path.split(" "))

    terms = [
        EstimateRow(in_words(str(each.name)), each.estimate, each.ci)
        for each in result.terms or []
        if each.estimate is not None
    ]
    if (method := method_of(result.test)).figure == "terms" and 0 < len(terms) <= MOST_ROWS:
        return Estimates(evidence, result, Markup(method.figure_title), terms, "unstandardised estimate", 0)
    if result.estimate is None and result.effect:
        row = EstimateRow(hypothesis.id, result.effect.value, result.effect.ci)
        name = result.effect.name.replace("_", " ")
    else:
        row, name = EstimateRow(hypothesis.id, result.estimate or 0, result.ci), result.estimate_of or "estimate"
    return Estimates(evidence, result, Markup(f"The estimate for {escape(hypothesis.id)}"), [row], name)


@dataclass
class _DataShape:
    """A result's rows, from whose shape its panel is chosen."""

    evidence: Evidence
    hypothesis: Hypothesis
    result: Result
    formula: Formula
    frame: pd.DataFrame
    term: tuple[str, ...] | None
    subject: str | None
    fitted: pd.Series | None = None

    @property
    def method(self) -> Method:
        return method_of(self.result.test)

    def chart(self) -> Chart:
        """Return the panel."""
        formula = self.formula
        if formula.baseline:
            return self._two_measures()
        if not formula.predictors:
            return self._one_sample()
        x, colour = self._axes()
        heading = self.heading(formula.outcome, "by" if self._is_factor(x) else "against", x, colour)
        if self.method.figure == "counts":
            counts = pd.crosstab(in_reading_order(self.frame[x]), in_reading_order(self.frame[formula.outcome]))
            return CountsChart(
                self.evidence, self.result, heading, counts, *map(self.evidence.title, (formula.outcome, x))
            )
        y, words = self._outcome()
        rows = pd.DataFrame(
            {"y": y, "x": self.frame[x]} | ({"colour": in_reading_order(self.frame[colour])} if colour else {})
        )
        shown: dict[str, Any] = {"title": heading, "y": words, "x": self.evidence.title(x)}
        shown["colour"] = self.evidence.title(colour) if colour else ""
        others = [name for name in formula.predictors if name not in (x, colour)]
        return self._groups(rows, shown, others) if self._is_factor(x) else self._relation(rows, shown, others)

    @property
    def _is_alone(self) -> bool:
        """Whether the tested term is one predictor, which is in no interaction."""
        return bool(self.term and len(self.term) == 1 and not any(self.term[0] in t for t in self._other_terms()))

    def _other_terms(self) -> list[tuple[str, ...]]:
        return [term for term in self.formula.terms if term != self.term]

    def _is_factor(self, name: str) -> bool:
        method, column = self.method, self.frame[name]
        if method.is_correlation:
            return False
        if method.on_factors or not is_numeric_dtype(column):
            return True
        steps = np.diff(np.sort(column.unique())) if column.nunique() <= MOST_STEPS else None
        # Only evenly spaced values can stand as categories without bending a straight line.
        return steps is not None and (len(steps) < 2 or (method.is_multilevel and np.allclose(steps, steps[0])))

    def _axes(self) -> tuple[str, str | None]:
        """What goes along the axis, and what is told apart by colour."""
        tested = list(self.term or max(self.formula.terms, key=len))
        crossed = [name for term in self.formula.terms if tested[0] in term for name in term if name not in tested]
        if self.method.on_factors:
            crossed += [name for name in self.formula.predictors if name not in tested]
        if self.subject and self._interaction_has_its_own_panel():
            crossed = []
        options = [*tested[1:], *(tested[:1] if tested[1:] else []), *crossed] if self.fitted is None else []
        fits = (n for n in options if self._is_factor(n) and self.frame[n].nunique() <= len(COLOURS))
        colour = next(fits, None)
        return next(name for name in tested if name != colour), colour

    def _interaction_has_its_own_panel(self) -> bool:
        """Then a main effect is shown pooled, so that the same cells are not drawn for each term."""
        own = self.hypothesis
        return any(
            (h.formula, h.table, h.where) == (own.formula, own.table, own.where) and len(term_of(h)) > 1
            for h in self.evidence.plan.hypothesis
            if h.id in self.evidence.results
        )

    def heading(self, outcome: str, joint: str, *columns: str | None) -> Markup:
        """Return a title that joins the outcome to these columns."""
        names = listed([self.evidence.label(name) for name in columns if name])
        heading = f"{capitalised(self.evidence.label(outcome))} {joint} {names}".strip()
        return Markup(heading + among(self.evidence, self.hypothesis, self.result))

    def _outcome(self) -> tuple[pd.Series, str]:
        values, words = self.frame[self.formula.outcome], self.evidence.title(self.formula.outcome)
        if (event := self.result.estimate_of) and not self.result.is_custom:
            counted = as_levels(values) == event if self.method.keeps_levels else values
            return counted.astype(float), f"proportion with {words} = {event}"
        if exposure := self.formula.exposure:
            return values / self.frame[exposure], f"{words} per {self.evidence.title(exposure)}"
        return values.astype(float), words

    def _unadjusted(self, others: list[str]) -> str:
        how = "pooled over" if self.method.on_factors else "not adjusted for"
        return f" Values are {how} {self.evidence.labels.of_all(others)}." if others else ""

    @property
    def _centre(self) -> Any:
        return getattr(centres, self.method.centre)

    def _one_sample(self) -> Chart:
        y, words = self._outcome()
        rows = pd.DataFrame({"y": y, "x": pd.Categorical([""] * len(y))})
        null = None if self.result.is_custom else self.hypothesis.mu or 0
        heading = self.heading(self.formula.outcome, "")
        return Groups(self.evidence, self.result, heading, rows, words, centre=self._centre, null=null)

    def _two_measures(self) -> Chart:
        names = self.formula.measures[::-1]
        titles = [self.evidence.title(name) for name in names]
        titles = titles if titles[0] != titles[1] else names
        wide = self.frame[names].set_axis(titles, axis=1).assign(_subject=np.arange(len(self.frame)))
        rows = wide.melt("_subject").set_axis(["subject", "x", "y"], axis=1)
        rows["x"], unit = pd.Categorical(rows.x, titles), self.evidence.unit(names[0])
        heading, words = self.heading(names[0], "and", names[1]), f"value ({unit})" if unit else "value"
        return Groups(self.evidence, self.result, heading, rows, words, "measure", centre=self._centre)

    def _groups(self, rows: pd.DataFrame, shown: dict[str, Any], others: list[str]) -> Chart:
        rows["x"], count, centre = in_reading_order(rows.x), len(rows), self._centre
        if self.subject and self.frame[self.subject].duplicated().any():
            rows["subject"] = pd.factorize(self.frame[self.subject])[0]
            if self.method.needs_complete_subjects:
                rows = rows[(cells := rows.groupby("subject").y.transform("size")) == cells.max()]
                count = len(rows)
            # Intervals are across subjects, and never across a subject's own rows.
            rows = rows.groupby([name for name in rows if name != "y"], observed=True, as_index=False).y.mean()
        if self.method.outcome == "events" and len(rows) == count:
            centre = centres.proportion
        averaged = len(rows) < count or (self.result.rows or 0) > count
        remark = self._unadjusted(others)
        if self.method.curve == "line" and self._is_alone and others and len(rows) == len(self.frame):
            rows["y"] = adjustment.at_average(rows, self.frame, self._other_terms())
            remark, shown["y"] = remark.replace("not adjusted", "adjusted"), f"{shown['y']}, adjusted"
        return Groups(self.evidence, self.result, rows=rows, **shown, centre=centre, averaged=averaged, remark=remark)

    def _relation(self, rows: pd.DataFrame, shown: dict[str, Any], others: list[str]) -> Chart:
        fit, remark = self._curve(others), self._unadjusted(others)
        if self.hypothesis.named("time"):
            remark += " The trend and the carry-over in time, which the model allows for, are not removed here."
        if self.fitted is not None and not others:
            fit, rows = "fitted", rows.assign(fitted=self.fitted)
        if fit == "line" and self._is_alone and others:
            rows = adjustment.added_variable(rows, self.frame, self._other_terms())
            names = self.evidence.labels.of_all(others)
            remark = f" Both variables are adjusted for {names}, so the line’s slope is the model’s."
            shown |= {axis: f"{shown[axis]}, adjusted" for axis in "xy"}
        averaged = (self.result.rows or 0) > len(self.frame)
        centre = "medians" if self.method.centre == "median" else "means"
        return Relation(
            self.evidence, self.result, rows=rows, **shown, fit=fit, centre=centre, averaged=averaged, remark=remark
        )

    def _curve(self, others: list[str]) -> Fit:
        """A curve through the rows of a series or of rates would not be the one that the model fitted."""
        curve = self.method.curve
        if self.hypothesis.named("time") or self.formula.exposure:
            return "bins"
        is_dependent = curve == "slope" or (curve == "line" and self.hypothesis.named("cluster") and not others)
        if is_dependent and self._is_alone and self.result.ci and self.result.estimate is not None:
            return "slope"
        return "bins" if curve == "slope" else curve


@dataclass
class _OwnDrawing(Chart):
    """The panel of a method whose `figure` is "own"."""

    seen: Observations

    @property
    def key(self) -> str:
        return method_of(self.result.test).figure_key

    @property
    def height(self) -> float:
        """Numbers at risk take a line for each curve."""
        if not self.seen.formula.status:
            return USUAL_HEIGHT
        return USUAL_HEIGHT + LINE_INCHES * (3 + 1.5 * len(bands(self.seen, self.seen.term or (self.seen.focus,))))

    @property
    def words(self) -> list[str]:
        factors = list(filter(self.seen.is_factor, self.seen.formula.predictors))
        factors += [self.seen.formula.outcome] if self.seen.method.has_levels else []
        return [level for name in factors for level in self.seen.levels(name)]

    def draw(self, axes: Axes) -> None:
        method_of(self.result.test).draw(
            axes, self.seen, self.result, lambda name: capitalised(self.evidence.title(name))
        )
