"""Nonlinear least squares: one curve, or one for each group, with their parameters compared."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ai_scientist_nb.errors import suggestion
from ai_scientist_nb.stats.codegen.plots import PlotCode
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines, is_plain
from ai_scientist_nb.stats.curves import CurveFormula
from ai_scientist_nb.stats.evidence import as_result, f_test, pairwise
from ai_scientist_nb.stats.fitted_curves import FittedCurves, curve_of, group_column, rivals_table
from ai_scientist_nb.stats.formula import Formula
from ai_scientist_nb.stats.methods import nonlinear_code, panels
from ai_scientist_nb.stats.methods.base import Factors, Method
from ai_scientist_nb.stats.methods.examples import MethodExample
from ai_scientist_nb.stats.methods.wording import Verb
from ai_scientist_nb.stats.model_frame import Observations
from ai_scientist_nb.stats.planting import Planting
from ai_scientist_nb.stats.power import PowerDesign, of_f
from ai_scientist_nb.study.results import Group, Result

MOST_CURVES, MOST_POINTS = 8, 1500
# Names that the generated code needs for itself.
IN_CODE = ("group", "values")


class NonlinearRegression(Method):
    """The least-squares fit of the plan's `curve`, each of whose parameters has its own value in each group."""

    name, title, position = "nonlinear", "nonlinear least squares", 360
    on_slopes, allows_interactions = True, False
    takes = ("curve", "robust")
    code_tolerance = 1e-3
    robust_errors = "Standard errors {are} robust to unequal variances (HC3)."
    test_subject = "The test of this estimate"
    table_title = "The parameters of the curve of"
    unmet = Method.unmet | {"fit of the curve": "The means of replicates departed from the curve ({})."}
    figure, figure_key = "own", "Points are observations, and lines are the fitted curves with 95% bands."
    power_scale, power_facts = "f", ("predictors", "tested")

    def fit(self, seen: Observations, alpha: float) -> Result:
        model, hypothesis = FittedCurves.of(seen), seen.hypothesis
        rows = model.tested_rows()
        if not group_column(seen):
            own = model.estimate(rows[0])
            tested = replace(own, value=own.value - (hypothesis.mu or 0)).tested(seen.alternative)
            finding = tested.model_copy(update={"estimate": own.value, "ci": own.tested().ci})
        elif len(rows) == 1:
            finding = model.estimate(rows[0]).tested(seen.alternative)
        elif hypothesis.parameter or hypothesis.robust:
            changes = rows @ model.values.ravel()
            f = changes @ np.linalg.solve(rows @ model.covariance @ rows.T, changes) / len(rows)
            finding = f_test(f, (len(rows), model.df), "partial_eta_squared", alpha)
        else:
            gain = max(0, FittedCurves.of(seen, pooled=True).error - model.error)
            finding = f_test(
                gain / len(rows) / (model.error / model.df), (len(rows), model.df), "partial_eta_squared", alpha
            )
        result = as_result(finding, seen, checks=model.checks() or None)
        if group_column(seen):
            result.groups = [Group(name=level, n=len(values)) for level, values in seen.groups().items()]
        if not seen.brief:
            result.terms, result.table = model.table(), rivals_table(model)
        if hypothesis.parameter:
            result.comparisons = pairwise(seen, lambda a, b: model.estimate(model.row({a: 1, b: -1})).tested())
        return result

    def misfits(self, seen: Observations) -> Iterator[str]:
        hypothesis, predictors = seen.hypothesis, seen.formula.predictors
        if not hypothesis.curve:
            yield 'needs a curve, as in formula = "rate ~ conc + state" with curve = "Vm * conc / (K + conc)".'
        curve = curve_of(seen)
        others = [name for name in predictors if name not in curve.inputs]
        if any(map(seen.is_factor, curve.inputs)) or len(others) > 1 or not all(map(seen.is_factor, others)):
            yield "takes numbers in its curve, and at most one other predictor, which is text or factor(x)."
        if seen.term != tuple(others or curve.inputs[:1]):
            yield "tests a `parameter`, or compares whole curves. Leave `term` out."
        if others and len(seen.levels(others[0])) > MOST_CURVES:
            yield f"fits up to {MOST_CURVES} curves, and {others[0]} has more groups."
        if odd := [name for name in curve.parameters if not is_plain(name) or name in (*IN_CODE, seen.formula.outcome)]:
            yield f'cannot have a parameter called "{odd[0]}". Give it a short name of its own, such as b.'
        for name in filter(None, [hypothesis.parameter, *(hypothesis.start or ())]):
            if name not in curve.parameters:
                yield f'has no parameter "{name}"; {suggestion(name, curve.parameters)}'
        if not hypothesis.parameter and (hypothesis.direction or hypothesis.estimate_only or not others):
            yield f"needs the `parameter` that the hypothesis is about: {' or '.join(curve.parameters)}."
        if others and hypothesis.mu is not None:
            yield "takes mu only for a single curve."
        if hypothesis.smallest_effect:
            yield "has no standardised effect for a smallest_effect. Read the parameter’s interval instead."
        if any(CurveFormula(text, predictors).inputs != curve.inputs for text in hypothesis.rivals or ()):
            yield "needs its `rivals` to be curves of the same predictors."

    def action(self, formula: Formula) -> tuple[Verb, str]:
        return "model", "{outcome} as a function of {terms} by {method}"

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        return of_f(effect**2 * n, design.tested or 1, n - design.predictors - 1, design)

    def power_design(self, design: PowerDesign, factors: Factors) -> PowerDesign:
        curve = CurveFormula(factors.hypothesis.curve or "", factors.formula.predictors)
        groups = max(
            [1, *(factors.levels.get(name, 2) for name in factors.formula.predictors if name not in curve.inputs)]
        )
        each = 1 if factors.hypothesis.parameter else len(curve.parameters)
        tested = 1 if factors.is_contrast else max(1, each * (groups - 1))
        return replace(design, predictors=groups * len(curve.parameters) - 1, tested=tested)

    def planting(self, seen: Observations, effect: float | None) -> Planting:
        return _PlantedCurve(seen, effect, self.power_scale)

    def plot(self, code: PlotCode) -> Lines:
        return panels.fitted_curves(code)

    def python(self, code: PythonCode) -> Lines:
        return nonlinear_code.in_python(code)

    def r(self, code: RCode) -> Lines:
        return nonlinear_code.in_r(code)

    def example(self) -> MethodExample:
        random, dose = np.random.RandomState(7), np.tile(2.0 ** np.arange(-3, 3), 4)
        table = pd.DataFrame({"x": dose, "arm": np.repeat(["control", "drug"], 12)})
        table["y"] = np.repeat([10, 12], 12) * dose / (0.5 + dose) + random.normal(0, 0.5, len(dose))
        fields = {"curve": "top * x / (half + x)", "parameter": "top"}
        return MethodExample("y ~ x + arm", fields, "arm", table=table, tolerance=1e-5)


class _PlantedCurve(Planting):
    """One curve through all the rows, stretched in some groups by the effect, with the scatter that they had."""

    def __init__(self, seen: Observations, effect: float | None, metric: str) -> None:
        super().__init__(seen, effect, metric)
        self.spread, pooled = np.sqrt((own := FittedCurves.of(seen)).error / own.df), FittedCurves.of(seen, pooled=True)
        self.heights, parameter = seen.outcome.to_numpy(float) - pooled.residuals, seen.hypothesis.parameter
        place = pooled.curve.parameters.index(parameter) if parameter else 0
        change = pooled.curve.slopes(pooled.values[0], pooled.columns)[:, place]
        change = change * self.pattern if group_column(seen) else change
        self.change = change / np.sqrt(np.mean(change**2))
        if not group_column(seen):
            self.hypothesis.mu = float(pooled.values[0, place])

    def drawn(self, random: np.random.Generator, sign: int = 1) -> pd.DataFrame:
        scatter = sign * self.size * self.change + random.standard_normal(self.rows)
        return self.seen.frame.assign(**{self.seen.formula.outcome: self.heights + self.spread * scatter})
