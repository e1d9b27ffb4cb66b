"""Least-squares models: regression, and analysis of variance and covariance between subjects."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import special

from ai_scientist_nb.stats import assumptions, intervals
from ai_scientist_nb.stats.abilities import ROBUST
from ai_scientist_nb.stats.clusters import Clusters
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.evidence import (
    Estimate,
    effect_with_intervals,
    f_test,
    possible,
)
from ai_scientist_nb.stats.fitted import Fitted
from ai_scientist_nb.stats.formula import Formula, Term, parse_formula
from ai_scientist_nb.stats.least_squares import LeastSquares
from ai_scientist_nb.stats.matrix import ModelMatrix
from ai_scientist_nb.stats.methods import series_code
from ai_scientist_nb.stats.methods.base import (
    Factors,
    Method,
    RegressionMethod,
    SeveralGroupMethod,
)
from ai_scientist_nb.stats.methods.examples import BY_PERSON, MethodExample
from ai_scientist_nb.stats.model_frame import CannotTest, Observations
from ai_scientist_nb.stats.power import PowerDesign, between_groups, of_f
from ai_scientist_nb.stats.series import autoregressive
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Check, Finding, Result

HIGH_INFLATION = 10
TYPE_TWO = "Sums of squares were of Type II."


class LinearRegression(RegressionMethod):
    """Least squares, with classical, robust, clustered or autoregressive errors."""

    name, title, position = "linear", "least-squares regression", 210
    estimate_is_coefficient = True
    takes = ("contrast", "against", "robust", "cluster", "time", "survey", "impute")
    curve = "line"
    power_scale, power_facts = "f", ("predictors", "tested")

    def fit(self, seen: Observations, alpha: float) -> Result:
        model = LinearFit.of(seen, alpha)
        if seen.times is not None or not seen.formula.terms:  # A share of the variance would mean nothing.
            return model.result(checks=model.checks() or None, extra=model.extra or None)
        squares, n, rows = model.squares, len(seen.frame), model.tested_rows()
        total = squares.explained + squares.error
        extra = {"r_squared": squares.explained / total}
        extra["adjusted_r_squared"] = 1 - squares.error / squares.df / (total / (n - 1))
        if seen.hypothesis.against:
            gained = model.wald(rows) * squares.error / squares.df
            extra["r_squared_change"] = gained / total
            extra["aic_change"] = 2 * len(rows) - n * np.log1p(gained / squares.error)
        return model.result(checks=model.checks() or None, extra=extra, cautions=_inflated(model, rows))

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        return of_f(effect**2 * n, design.tested or design.predictors, n - design.predictors - 1, design)

    def power_design(self, design: PowerDesign, factors: Factors) -> PowerDesign:
        return replace(design, predictors=factors.df(*factors.formula.terms), tested=factors.tested_df or 1)

    def power_df(self, design: PowerDesign) -> int:
        return design.predictors

    def details(self, hypothesis: Hypothesis, result: Result) -> list[str]:
        return how_estimated(result)

    def example(self) -> MethodExample:
        return MethodExample("y ~ time + x", {"term": "time", "robust": True}, labels="time")

    def python(self, code: PythonCode) -> Lines:
        if code.seen.times is not None:
            return series_code.in_python(code)
        return _in_python(code, as_f=False)

    def r(self, code: RCode) -> Lines:
        if code.seen.times is not None:
            return series_code.in_r(code, lambda: LinearFit.of(code.seen, 0.05).extra)
        return _in_r(code, as_f=False)


class Anova(SeveralGroupMethod):
    """Analysis of variance between subjects, with any number of factors."""

    name, title, position = "anova", "analysis of variance", 70
    most_predictors = None
    takes = ("contrast", "robust", "cluster")
    table_title = "The analysis of variance of"
    power_scale = "f"
    power_facts: tuple[str, ...] = ("groups", "tested")

    def fit(self, seen: Observations, alpha: float) -> Result:
        model = LinearFit.of(seen, alpha)
        result = model.result(checks=self._checks(model) or None)
        if (
            result.symbol == "t"
            and seen.term
            and len(model.matrix.places[seen.term]) == 1
            and seen.hypothesis.tails == 2
        ):
            # A term with one degree of freedom is reported as F, but keeps its signed estimate.
            line = model.joint(model.tested_rows()) if seen.hypothesis.direction else model.line(seen.term)
            as_f = line.model_dump(exclude={"name", "estimate", "ci"}, exclude_none=True)
            result = Result(**(dict(result) | as_f))
        return result

    def _checks(self, model: "LinearFit") -> list[Check]:
        seen = model.seen
        if len(seen.formula.terms) > 1:
            return model.checks()
        groups, robust = seen.groups().values(), seen.hypothesis.robust or model.clusters
        return assumptions.normality_within(groups) + ([] if robust else assumptions.equal_variances(groups))

    def is_outgrown(self, before: Formula, after: Formula) -> bool:
        """It would take a new covariate's numbers for groups."""
        return self.on_factors and not set(after.predictors) <= set(before.predictors)

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        return between_groups(design, effect, n)

    def details(self, hypothesis: Hypothesis, result: Result) -> list[str]:
        return [TYPE_TWO] if len(parse_formula(str(hypothesis.formula)).terms) > 1 else []

    def example(self) -> MethodExample:
        return MethodExample("y ~ time * condition", {"term": "time"}, labels="time")

    def python(self, code: PythonCode) -> Lines:
        return _in_python(code, _is_one_line(code.seen))

    def r(self, code: RCode) -> Lines:
        return _in_r(code, _is_one_line(code.seen))


class Ancova(Anova):
    """Analysis of variance with numeric covariates."""

    name, title, position = "ancova", "analysis of covariance", 130
    least_predictors = 2
    on_factors = False
    tests_first_predictor = needs_a_factor = True
    curve = "line"
    table_title = "The analysis of covariance of"
    unmet = Method.unmet | {
        "parallel slopes": "The covariates’ slopes differed between the groups ({}), so the adjusted difference is an "
        "average over them."
    }
    power_facts = ("groups", "covariates", "tested")

    def _checks(self, model: "LinearFit") -> list[Check]:
        return [*model.checks(), *_parallel_slopes(model.seen)]

    def misfits(self, seen: Observations) -> Iterator[str]:
        if all(map(seen.is_factor, seen.formula.predictors)):
            yield 'needs a numeric covariate. Without one, use "anova".'

    def example(self) -> MethodExample:
        return MethodExample("y ~ group + age", BY_PERSON, labels="group")


@dataclass
class LinearFit(Fitted):
    """A least-squares model, with the errors that the plan asks for."""

    squares: LeastSquares
    clusters: Clusters | None = None
    extra: dict[str, float] = field(default_factory=dict)
    # For a series, whose errors are those of `root`: their degrees of freedom, and the fit without the carry-over.
    series_df: float | None = None
    whitened: LeastSquares | None = None

    @classmethod
    def of(cls, seen: Observations, alpha: float) -> Self:
        """Fit the model."""
        model = cls.ordinary(seen, alpha)
        if seen.times is not None:
            tested = model.tested_rows() if seen.formula.terms else np.eye(1)
            fit = autoregressive(model.matrix, model.squares, seen.times, tested, seen.hypothesis.robust)
            model.beta, model.root, model.whitened, model.series_df = fit.beta, fit.root, fit.whitened, fit.whitened.df
            model.extra = {
                "autocorrelation": fit.correlation,
                "lags": fit.lags,
                "generalised": int(not fit.is_ordinary),
            }
        if cluster := seen.hypothesis.named("cluster"):
            model.clusters = Clusters(model.matrix.values, model.squares.residuals[:, 0], seen.coded(cluster)[0])
        return model

    @classmethod
    def ordinary(cls, seen: Observations, alpha: float) -> Self:
        """Fit it as though the rows were independent."""
        matrix = ModelMatrix.of(seen, seen.formula.terms)
        squares = LeastSquares(matrix, seen.outcome.to_numpy(float)[:, None])
        root = squares.inverse * np.sqrt(squares.error / squares.df)
        return cls(seen, alpha, matrix, squares.beta[:, 0], root, squares)

    @property
    def triangle(self) -> np.ndarray:
        return self.squares.r

    def estimate(self, row: np.ndarray) -> Estimate:
        if self.series_df:
            return Estimate(float(row @ self.beta), float(np.linalg.norm(row @ self.root)), self.series_df)
        if self.clusters:
            return self.clusters.estimate(row, self.beta)
        return self.squares.estimate(row, self.seen.hypothesis.robust)

    def effect(self, row: np.ndarray, estimate: Estimate, is_difference: bool) -> dict[str, Any]:
        own = self.whitened if self.whitened and self.extra["generalised"] else self.squares
        return partial_r(own.estimate(row, robust=False), estimate, self.alpha)

    def joint(self, rows: np.ndarray) -> Finding:
        if self.series_df:
            df = (len(rows), min(self.series_df, self.squares.df))
            return f_test(self.wald(rows) / len(rows), df, "partial_eta_squared", self.alpha)
        if self.clusters or self.seen.hypothesis.robust:
            tested = self.clusters.joint(rows, self.beta) if self.clusters else self.squares.robust(rows)
            return f_test(*tested, "weighted_eta_squared", self.alpha, error_df=self.squares.df)
        whole = "eta_squared" if self.seen.term else "r_squared"
        name = whole if len(rows) == len(self.beta) - 1 else "partial_eta_squared"
        return f_test(*self.squares.classical(rows), name, self.alpha)

    def table(self) -> list[Finding] | None:
        terms = self.seen.formula.terms
        if self.seen.method.on_slopes or self.series_df:
            return super().table()
        return possible(self.line, terms) if len(terms) > 1 else None

    def line(self, term: Term) -> Finding:
        """Return the term's Type II test, as in a table of the analysis of variance."""
        return self.joint(self.matrix.type_two(term, self.triangle)).model_copy(update={"name": " × ".join(term)})

    def checks(self) -> list[Check]:
        """Check the residuals' normality and, unless the errors are robust, their variances."""
        seen, robust = self.seen, self.seen.hypothesis.robust or self.clusters is not None
        own, is_checked = self.whitened or self.squares, seen.formula.terms and ROBUST in seen.method.takes
        variances = own.equal_variances(self.tested_rows()) if is_checked and not robust else []
        return assumptions.normality(own.residuals) + variances


def how_estimated(result: Result) -> list[str]:
    """Return the sentence on which estimate a series was given."""
    if (is_generalised := (result.extra or {}).get("generalised")) is None:
        return []
    if is_generalised:
        return ["The estimate was that of generalised least squares, which more than halved its variance."]
    return ["The estimate was that of ordinary least squares."]


def partial_r(classical: Estimate, reported: Estimate, alpha: float) -> dict[str, Any]:
    """Return the fields of a partial correlation, whose interval widens or narrows with a robust error."""
    t = classical.value / classical.se
    r, se = t / np.sqrt(t**2 + classical.df), reported.se / classical.se / np.sqrt(classical.df - 1)
    df = np.inf if reported == classical else reported.df
    return effect_with_intervals("partial_r", r, partial(intervals.fisher, r, se, df=df), alpha)


def _inflated(model: LinearFit, rows: np.ndarray) -> list[str]:
    """An interaction's columns overlap with their parts by construction, so only additive models are judged."""
    seen = model.seen
    if not seen.term or seen.is_factor(seen.focus) or len(seen.formula.terms[-1]) > 1:
        return []
    inflation = np.sum((rows @ model.squares.inverse) ** 2) * np.sum((model.squares.r @ rows.T) ** 2)
    overlaps = f"The other predictors explain most of {seen.focus} (variance inflation above ten)."
    return [overlaps] if inflation > HIGH_INFLATION else []


def _parallel_slopes(seen: Observations) -> list[Check]:
    if not seen.term or not all(map(seen.is_factor, seen.term)):
        return []
    crossed = [(*seen.term, name) for name in seen.formula.predictors if not seen.is_factor(name)]
    added = [term for term in crossed if set(term) not in map(set, seen.formula.terms)]
    with contextlib.suppress(CannotTest):  # There may be too few rows to tell.
        if added:
            matrix = ModelMatrix.of(seen, [*seen.formula.terms, *added])
            f, df = LeastSquares(matrix, seen.outcome.to_numpy(float)[:, None]).classical(matrix.rows_of(added))
            return assumptions.by_p("parallel slopes", "interaction", f, special.fdtrc(*df, f))
    return []


def _is_one_line(seen: Observations) -> bool:
    """Whether an analysis of variance gives a single comparison as F."""
    is_tested = seen.hypothesis.tails == 2 and not seen.hypothesis.estimate_only
    return bool(is_tested and seen.term and seen.width(seen.term) == 1)


def _is_robust(seen: Observations) -> bool:
    return bool(seen.hypothesis.robust or seen.hypothesis.named("cluster"))


def _in_python(code: PythonCode, as_f: bool) -> Lines:
    seen, is_robust = code.seen, _is_robust(code.seen)
    fit = f'fit = smf.ols("{code.formula()}", rows).fit()'
    if code.is_single and (seen.hypothesis.direction or not as_f):
        test = code.robust_wald() if is_robust else code.wald(df="fit.df_resid")
        return [fit, *code.contrast(), *test, *(["statistic = statistic**2  # As F."] if as_f else [])]
    if is_robust:
        return [fit, *code.contrast(jointly=True), *code.robust_wald(jointly=True)]
    if seen.term:
        return [fit, f'statistic, p = sm.stats.anova_lm(fit, typ=2).loc["{code.terms(code.tested)}", ["F", "PR(>F)"]]']
    smaller = f'smaller = smf.ols("{code.formula(code.nested()[1])}", rows).fit()'
    return [fit, smaller, "statistic, p, _ = fit.compare_f_test(smaller)"]


def _in_r(code: RCode, as_f: bool) -> Lines:
    seen, is_robust = code.seen, _is_robust(code.seen)
    fit = f"fit <- lm({code.formula()}, rows)"
    if code.is_single and (seen.hypothesis.direction or not as_f):
        test = code.robust_wald() if is_robust else code.wald(df="df.residual(fit)")
        return [fit, *code.contrast(), *test, *(["statistic <- statistic^2  # As F."] if as_f else [])]
    if is_robust:
        return [fit, *code.contrast(jointly=True), *code.robust_wald(jointly=True)]
    if seen.term:
        line, column = f'car::Anova(fit, type = 2)["{code.terms(code.tested)}", ]', "F value"
    else:
        line, column = f"anova(lm({code.formula(code.nested()[1])}, rows), fit)[2, ]", "F"
    return [fit, f"test <- {line}", f'statistic <- test[["{column}"]]', 'p <- test[["Pr(>F)"]]']
