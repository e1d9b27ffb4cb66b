"""Nonlinear least squares: one curve, or one for each group, with their parameters compared."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import linalg, special

from ai_scientist_nb.errors import suggestion
from ai_scientist_nb.stats import assumptions
from ai_scientist_nb.stats.bands import legend_above, short
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines, NoForm, is_plain
from ai_scientist_nb.stats.curves import CurveFormula
from ai_scientist_nb.stats.evidence import Estimate, as_result, f_test, pairwise
from ai_scientist_nb.stats.formula import Formula
from ai_scientist_nb.stats.methods.base import Factors, Method
from ai_scientist_nb.stats.methods.examples import MethodExample
from ai_scientist_nb.stats.methods.wording import Verb
from ai_scientist_nb.stats.model_frame import CannotTest, Observations, require
from ai_scientist_nb.stats.planting import Planting
from ai_scientist_nb.stats.power import PowerDesign, of_f
from ai_scientist_nb.study.results import Check, CustomTable, Finding, Group, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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
        model, hypothesis = _Curves.of(seen), seen.hypothesis
        rows = model.tested_rows()
        if not _grouping(seen):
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
            gain = max(0, _Curves.of(seen, pooled=True).error - model.error)
            finding = f_test(
                gain / len(rows) / (model.error / model.df), (len(rows), model.df), "partial_eta_squared", alpha
            )
        result = as_result(finding, seen, checks=model.checks() or None)
        if _grouping(seen):
            result.groups = [Group(name=level, n=len(values)) for level, values in seen.groups().items()]
        if not seen.brief:
            result.terms, result.table = model.table(), _rivals(model)
        if hypothesis.parameter:
            result.comparisons = pairwise(seen, lambda a, b: model.estimate(model.row({a: 1, b: -1})).tested())
        return result

    def misfits(self, seen: Observations) -> Iterator[str]:
        hypothesis, predictors = seen.hypothesis, seen.formula.predictors
        if not hypothesis.curve:
            yield 'needs a curve, as in formula = "rate ~ conc + state" with curve = "Vm * conc / (K + conc)".'
        curve = _curve(seen)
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

    def draw(self, axes: "Axes", seen: Observations, result: Result, label: Callable[[str], str]) -> None:
        model = _Curves.of(seen)
        x, outcome = model.columns[across := model.curve.inputs[0]], seen.outcome.to_numpy(float)
        is_plain_curve, width = len(model.columns) == 1, len(model.curve.parameters)
        # Doses that rise by ratios would crowd together on an even scale.
        is_log = is_plain_curve and x.min() > 0 and x.max() > 30 * np.median(x)
        x = x if is_plain_curve else outcome - model.residuals
        for place, level in enumerate(model.levels):
            rows = np.flatnonzero(model.codes == place)
            shown = rows[:: 1 + len(rows) // MOST_POINTS]
            (points,) = axes.plot(x[shown], outcome[shown], "osD^vPX*"[place], markersize=3, label=short(level, 30))
            grid = (np.geomspace if is_log else np.linspace)(x[rows].min(), x[rows].max(), 200)
            heights = model.curve.at(model.values[place], {across: grid}) if is_plain_curve else grid
            axes.plot(grid, heights, color=points.get_color())
            if is_plain_curve:
                slopes, own = (
                    model.curve.slopes(model.values[place], {across: grid}),
                    slice(place * width, (place + 1) * width),
                )
                band = special.stdtrit(model.df, 0.975) * np.sqrt(
                    np.sum(slopes @ model.covariance[own, own] * slopes, axis=1)
                )
                axes.fill_between(
                    grid, heights - band, heights + band, color=points.get_color(), alpha=0.15, linewidth=0
                )
        axes.set(
            xlabel=short(label(across)) if is_plain_curve else "Fitted value",
            ylabel=short(label(seen.formula.outcome), 28),
        )
        if is_log:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.minorticks_off()
        if group := _grouping(seen):
            legend_above(axes, label(group))

    def python(self, code: PythonCode) -> Lines:
        seen, model = code.seen, _for_code(code.seen)
        names, group = model.curve.parameters, _grouping(seen)
        body = model.curve.spelt(lambda name: name if name in names else code.column(name), "np.")
        levels = code.literal([code.value(group, level) for level in model.levels]) if group else ""
        lines = [
            f"group = pd.Categorical({code.predictor}, {levels}).codes"
            if group
            else "group = np.zeros(len(rows), int)",
            "def residuals(values, group):",
            f"    [{', '.join(names)}] = values.reshape(-1, {len(names)})[group].T",
            f"    return {code.outcome} - ({body})",
            'options = {"jac": "3-point", "x_scale": "jac", "xtol": 1e-14, "ftol": 1e-14, "gtol": None}',
            f"start = {code.literal(_rounded(model.values))}  # Each group's parameters in turn, near the best values.",
            "fit = optimize.least_squares(residuals, start, args=[group], **options)",
            "df = len(rows) - len(fit.x)",
        ]
        if group and not (seen.hypothesis.parameter or seen.hypothesis.robust) and len(model.tested_rows()) > 1:
            return [
                *lines,
                f"start = {code.literal(_rounded(_Curves.of(seen, pooled=True).values))}",
                "shared = optimize.least_squares(residuals, start, args=[0 * group], **options)  # One curve for all.",
                "statistic = (shared.cost / fit.cost - 1) * df / (len(fit.x) - len(shared.x))",
                "p = stats.f.sf(statistic, len(fit.x) - len(shared.x), df)",
            ]
        lines.append("pull = np.linalg.solve(fit.jac.T @ fit.jac, fit.jac.T)")
        if seen.hypothesis.robust:
            lines.append("covariance = pull * (fit.fun / (1 - np.sum(fit.jac * pull.T, axis=1))) ** 2 @ pull.T  # HC3.")
        else:
            lines.append("covariance = pull @ pull.T * np.sum(fit.fun**2) / df")
        rows = model.tested_rows()
        lines.append(f"contrast = np.array({code.literal(rows.tolist())})  # {_about(seen)}")
        if len(rows) > 1:
            return [
                *lines,
                "tested = contrast @ fit.x",
                "statistic = tested @ np.linalg.solve(contrast @ covariance @ contrast.T, tested) / len(tested)",
                "p = stats.f.sf(statistic, len(tested), df)",
            ]
        statistic = f"statistic = {_beyond_null(code)} / np.sqrt(contrast[0] @ covariance @ contrast[0])"
        return [*lines, "estimate = contrast[0] @ fit.x", statistic, code.p_value("df")]

    def r(self, code: RCode) -> Lines:
        seen, model = code.seen, _for_code(code.seen)
        names, group = model.curve.parameters, _grouping(seen)
        if set(names) & set(code.names.values()) or (
            "group" in code.names.values() and code.name(str(group or seen.focus)) != "group"
        ):
            raise NoForm("a column has the name of a parameter, or of the groups")

        def fitted(curves: _Curves) -> str:
            index = "[group]" if len(curves.values) > 1 else ""
            body = model.curve.spelt(lambda name: name + index if name in names else code.name(name), power="^")
            start = ", ".join(f"{n} = {code.literal(_rounded(v))}" for n, v in zip(names, curves.values.T, strict=True))
            control = "nls.control(tol = 1e-6, warnOnly = TRUE)"
            return f"nls({code.name(seen.formula.outcome)} ~ {body}, rows, list({start}), {control})"

        levels = code.literal([code.value(group, level) for level in model.levels]) if group else ""
        lines = [f"rows$group <- match({code.predictor}, {levels})"] if group else []
        lines += ["# It starts near the best values.", f"fit <- {fitted(model)}", "df <- df.residual(fit)"]
        rows = model.tested_rows()
        if group and not (seen.hypothesis.parameter or seen.hypothesis.robust) and len(rows) > 1:
            shared = f"shared <- {fitted(_Curves.of(seen, pooled=True))}  # One curve for all."
            return [*lines, shared, "test <- anova(shared, fit)", "statistic <- test[2, 5]", "p <- test[2, 6]"]
        if seen.hypothesis.robust:
            lines += [
                "slopes <- as.matrix(fit$m$gradient())",
                "pull <- slopes %*% solve(crossprod(slopes))",
                "covariance <- crossprod(pull * c(residuals(fit)) / (1 - rowSums(slopes * pull)))  # HC3.",
            ]
        else:
            lines.append("covariance <- vcov(fit)")
        by_parameter = rows.reshape(len(rows), *model.values.shape).mT.reshape(rows.shape)
        lines.append(f"contrast <- rbind({', '.join(map(code.literal, by_parameter.tolist()))})  # {_about(seen)}")
        lines += ["tested <- drop(contrast %*% coef(fit))", "spread <- contrast %*% covariance %*% t(contrast)"]
        if len(rows) > 1:
            statistic = "statistic <- sum(tested * solve(spread, tested)) / length(tested)"
            return [*lines, statistic, "p <- pf(statistic, length(tested), df, lower.tail = FALSE)"]
        return [
            *lines,
            "estimate <- tested",
            f"statistic <- {_beyond_null(code)} / sqrt(drop(spread))",
            code.p_value("df"),
        ]

    def example(self) -> MethodExample:
        random, dose = np.random.RandomState(7), np.tile(2.0 ** np.arange(-3, 3), 4)
        table = pd.DataFrame({"x": dose, "arm": np.repeat(["control", "drug"], 12)})
        table["y"] = np.repeat([10, 12], 12) * dose / (0.5 + dose) + random.normal(0, 0.5, len(dose))
        fields = {"curve": "top * x / (half + x)", "parameter": "top"}
        return MethodExample("y ~ x + arm", fields, "arm", table=table, tolerance=1e-5)


def _curve(seen: Observations) -> CurveFormula:
    return CurveFormula(str(seen.hypothesis.curve), seen.formula.predictors)


def _grouping(seen: Observations) -> str | None:
    return seen.focus if seen.is_factor(seen.focus) else None


@dataclass
class _Curves:
    """A curve for each of `levels`, with a row of `values` for each. `codes` say whose each observation is."""

    seen: Observations
    curve: CurveFormula
    columns: dict[str, np.ndarray]
    codes: np.ndarray
    levels: list[str]
    values: np.ndarray

    @classmethod
    def of(cls, seen: Observations, pooled: bool = False, rival: str | None = None) -> "_Curves":
        curve = CurveFormula(rival, seen.formula.predictors) if rival else _curve(seen)
        group, outcome = None if pooled else _grouping(seen), seen.outcome.to_numpy(float)
        codes, levels = seen.coded(group) if group else (np.zeros(len(outcome), int), [""])
        columns, start = {name: seen.frame[name].to_numpy(float) for name in curve.inputs}, seen.hypothesis.start or {}
        each = [codes == place for place in range(len(levels))]
        values = [
            curve.fitted({n: x[rows] for n, x in columns.items()}, outcome[rows], {} if rival else start)
            for rows in each
        ]
        model = cls(seen, curve, columns, codes, levels, np.array(values))
        require(model.error > 1e-20 * (outcome @ outcome), "the curve fits the outcome exactly")
        return model

    @cached_property
    def residuals(self) -> np.ndarray:
        return np.asarray(self.seen.outcome.to_numpy(float) - self.curve.at(self.values[self.codes].T, self.columns))

    @property
    def error(self) -> float:
        return float(self.residuals @ self.residuals)

    @property
    def df(self) -> int:
        return len(self.codes) - self.values.size

    @cached_property
    def covariance(self) -> np.ndarray:
        """Of `values`, row after row."""
        blocks = []
        for place, values in enumerate(self.values):
            rows = self.codes == place
            q, r = np.linalg.qr(self.curve.slopes(values, {name: x[rows] for name, x in self.columns.items()}))
            spread = np.sqrt(self.error / self.df)
            if self.seen.hypothesis.robust:
                spread = self.residuals[rows] / np.maximum(1 - np.sum(q**2, axis=1), 1e-8)
            pull = linalg.solve_triangular(r, q.T) * spread
            blocks.append(pull @ pull.T)
        return np.asarray(linalg.block_diag(*blocks))

    def estimate(self, row: np.ndarray) -> Estimate:
        return Estimate(float(row @ self.values.ravel()), float(np.sqrt(row @ self.covariance @ row)), self.df)

    def row(self, weights: dict[str, float], parameter: str | None = None) -> np.ndarray:
        """Return the weights on `values` that combine one parameter's values in the groups."""
        chosen = np.array(self.curve.parameters) == (parameter or self.seen.hypothesis.parameter)
        return np.outer([weights.get(level, 0.0) for level in self.levels], chosen).ravel() + 0.0

    def tested_rows(self) -> np.ndarray:
        seen, (first, *others) = self.seen, self.levels
        names = [seen.hypothesis.parameter] if seen.hypothesis.parameter else self.curve.parameters
        changes = [seen.weights] if seen.weights else [{level: 1.0, first: -1.0} for level in others] or [{first: 1.0}]
        return np.array([self.row(weights, name) for name in names for weights in changes])

    def table(self) -> list[Finding]:
        return [
            self.estimate(self.row({level: 1}, name)).tested(name=f"{name} ({level})" if level else name)
            for name in self.curve.parameters
            for level in self.levels
        ]

    def checks(self) -> list[Check]:
        """Check the residuals' normality and variances and, where there are replicates, the curve's shape."""
        from statsmodels.stats.diagnostic import het_breuschpagan

        left, found = self.residuals / self.residuals.std(), assumptions.normality(self.residuals)
        if not self.seen.hypothesis.robust:
            heights = (self.seen.outcome.to_numpy(float) - self.residuals) / self.residuals.std()
            known = np.c_[np.ones(len(left)), heights, np.eye(len(self.levels))[self.codes, 1:]]
            found += assumptions.by_p(assumptions.EQUAL_VARIANCES, "breusch_pagan", *het_breuschpagan(left, known)[:2])
        cells = pd.Series(left).groupby([self.codes, *self.columns.values()])
        pure, within = np.sum((left - cells.transform("mean")) ** 2), len(left) - cells.ngroups
        if 0 < within < self.df:
            f = (left @ left - pure) / (self.df - within) / (pure / within)
            found += assumptions.by_p(
                "fit of the curve", "lack-of-fit statistic", f, special.fdtrc(self.df - within, within, f)
            )
        return found


def _rivals(model: _Curves) -> CustomTable | None:
    """The plan's curve comes first. One that cannot be fitted keeps its line, with no figures."""
    if not (rivals := model.seen.hypothesis.rivals):
        return None
    n, rows = len(model.codes), list[list[float | str | None]]()

    def aicc(curves: _Curves) -> float:
        count = curves.values.size + 1
        require(n > count + 1, "there are too few rows")
        return float(n * np.log(curves.error) + 2 * count * n / (n - count - 1))

    for text in (model.curve.text, *rivals):
        try:
            other = _Curves.of(model.seen, rival=text) if rows else model
            rows.append([text, other.values.size, np.sqrt(other.error / other.df), aicc(other) - aicc(model)])
        except CannotTest:
            rows.append([text, None, None, None])
    return CustomTable(columns=["Curve", "Parameters", "Residual SD", "ΔAICc"], rows=rows)


def _for_code(seen: Observations) -> _Curves:
    try:
        with np.errstate(all="ignore"):
            return _Curves.of(seen)
    except CannotTest as error:
        raise NoForm(str(error)) from error


def _rounded(values: np.ndarray) -> list[float]:
    return [float(f"{value:.3g}") for value in values.ravel()]


def _about(seen: Observations) -> str:
    what = seen.hypothesis.parameter or "every parameter"
    return f"Compare {what} between the groups." if _grouping(seen) else f"Pick {what}."


def _beyond_null(code: PythonCode | RCode) -> str:
    return f"(estimate - {code.literal(mu)})" if (mu := code.seen.hypothesis.mu) else "estimate"


class _PlantedCurve(Planting):
    """One curve through all the rows, stretched in some groups by the effect, with the scatter that they had."""

    def __init__(self, seen: Observations, effect: float | None, metric: str) -> None:
        super().__init__(seen, effect, metric)
        self.spread, pooled = np.sqrt((own := _Curves.of(seen)).error / own.df), _Curves.of(seen, pooled=True)
        self.heights, parameter = seen.outcome.to_numpy(float) - pooled.residuals, seen.hypothesis.parameter
        place = pooled.curve.parameters.index(parameter) if parameter else 0
        change = pooled.curve.slopes(pooled.values[0], pooled.columns)[:, place]
        change = change * self.pattern if _grouping(seen) else change
        self.change = change / np.sqrt(np.mean(change**2))
        if not _grouping(seen):
            self.hypothesis.mu = float(pooled.values[0, place])

    def drawn(self, random: np.random.Generator, sign: int = 1) -> pd.DataFrame:
        scatter = sign * self.size * self.change + random.standard_normal(self.rows)
        return self.seen.frame.assign(**{self.seen.formula.outcome: self.heights + self.spread * scatter})
