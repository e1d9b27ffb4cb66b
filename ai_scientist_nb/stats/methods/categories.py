"""Regressions of an outcome with several values: ordinal if they are in order, and multinomial if not."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy import special

from ai_scientist_nb.stats import assumptions
from ai_scientist_nb.stats.bands import compared_groups
from ai_scientist_nb.stats.codegen.plots import PlotCode
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.evidence import Estimate, as_result
from ai_scientist_nb.stats.fitted import MOST_LINES
from ai_scientist_nb.stats.formula import Formula, parse_formula
from ai_scientist_nb.stats.matrix import ModelMatrix
from ai_scientist_nb.stats.methods import panels
from ai_scientist_nb.stats.methods.base import Factors, RegressionMethod, Scale
from ai_scientist_nb.stats.methods.contingency import MOST_SHARES, ChiSquare
from ai_scientist_nb.stats.methods.examples import MethodExample, trials
from ai_scientist_nb.stats.methods.generalised import LEAST_EVENTS_PER_COEFFICIENT, LikelihoodModel
from ai_scientist_nb.stats.methods.wording import Verb, Wording
from ai_scientist_nb.stats.model_frame import CannotTest, Observations, has_at_most
from ai_scientist_nb.stats.planting import Planting
from ai_scientist_nb.stats.power import PowerDesign, of_z
from ai_scientist_nb.stats.ratios import RatioFit, as_ratio, chi_square, converging, refuse_separation
from ai_scientist_nb.study.results import Check, Finding, Group, Result

MOST_VALUES = 20
# For a power analysis with no data.
USUAL_STEPS = 5


class _OfSeveralValues(RegressionMethod):
    keeps_levels, least_predictors = True, 1
    code_tolerance = 2e-3
    figure = "own"
    figure_key = "Bars show the share of rows with each value, not adjusted for any other term."

    def misfits(self, seen: Observations) -> Iterator[str]:
        if has_at_most(seen.outcome, 2):
            yield f'needs more than two values of {seen.formula.outcome}. For two, use "logistic".'
        if not has_at_most(seen.outcome, MOST_VALUES):
            yield f"takes up to {MOST_VALUES} values, and {seen.formula.outcome} has {seen.outcome.nunique()}."

    def plot(self, code: PlotCode) -> Lines:
        values = [code.value(code.seen.formula.outcome, level) for level in outcome_codes(code.seen)[1]]
        return panels.stacked_shares(code, values, self.outcome == "ordered categories" or len(values) > MOST_SHARES)


class OrdinalRegression(_OfSeveralValues, LikelihoodModel):
    """The proportional-odds regression of an outcome whose values are in order."""

    name, title, position = "ordinal", "ordinal logistic regression", 320
    outcome = "ordered categories"
    takes = ("contrast", "against", "levels", "impute")
    scale, power_scale, power_is_of_effect = "ratio", "odds_ratio", True
    power_facts, power_assumes = ("ratio",), (f"{USUAL_STEPS} equally common values",)
    estimate_scale, table_note = "cumulative log odds", "Coefficients are log odds of a higher value."
    procedure = "The odds {are} taken as proportional, which {is} checked by Brant’s test. Tests {are} Wald’s."
    unmet = {"proportional odds": "The odds were not proportional ({}), so an odds ratio is an average over the steps."}

    def fit(self, seen: Observations, alpha: float) -> Result:
        from statsmodels.miscmodels.ordinal_model import OrderedModel

        matrix, codes = ModelMatrix.of(seen, seen.formula.terms), outcome_codes(seen)[0]
        design = matrix.values / matrix.scales
        slopes = slice(design.shape[1] - 1)
        with converging():
            model = OrderedModel(codes, design[:, 1:], distr="logit")
            fit = model.fit(model.fit(method="bfgs", disp=False).params, "newton", maxiter=15, disp=False, tol=1e-6)
            covariance = np.asarray(fit.cov_params())[slopes, slopes]
        refuse_separation(matrix, np.diag(covariance), fit.mle_retvals["converged"])
        groups = _shares(seen)
        found = RatioFit.of(seen, alpha, matrix, (fit.params[slopes], covariance), "odds_ratio", groups)
        return found.result(checks=_brant(codes, design) or None, groups=groups or None)

    def misfits(self, seen: Observations) -> Iterator[str]:
        yield from super().misfits(seen)
        listed, name = seen.hypothesis.levels, seen.formula.outcome
        if not listed and not is_numeric_dtype(seen.outcome):
            yield f'needs the values of {name} from lowest to highest, as in levels = ["low", "medium", "high"].'
        if listed and len(set(listed)) < len(listed):
            yield "needs each of its `levels` once."
        if listed and (left := [value for value in seen.coded(name)[1] if value not in listed]):
            yield f'needs every value of {name} among its `levels`, which lack "{left[0]}".'

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        """Whitehead's formula."""
        information = n * design.ratio / (1 + design.ratio) ** 2 * (1 - USUAL_STEPS**-2) / 3
        return of_z(math.log(effect) * math.sqrt(information), design.alpha, design.tails)

    def null_error(self, seen: Observations, matrix: ModelMatrix, row: np.ndarray, rate: float) -> tuple[float, float]:
        weight = (1 - (seen.outcome.value_counts(normalize=True) ** 3).sum()) / 3
        return float(np.linalg.norm(np.linalg.solve(matrix.triangle.T, row)) / np.sqrt(weight)), np.inf

    def planting(self, seen: Observations, effect: float | None) -> Planting:
        return _PlantedSteps(seen, effect, self.power_scale)

    def python(self, code: PythonCode) -> Lines:
        return [
            "from statsmodels.miscmodels.ordinal_model import OrderedModel",
            f"{code.outcome} = pd.Categorical({code.outcome}, {_in_order(code)}).codes  # From lowest to highest.",
            f'design = smf.ols("{code.formula()}", rows).data.orig_exog.drop(columns="Intercept")',
            "scales = design.std()  # The search needs columns of one size.",
            f'model = OrderedModel({code.outcome}, (design - design.mean()) / scales, distr="logit")',
            'fit = model.fit(model.fit(method="bfgs", disp=False).params, method="newton", tol=1e-6, disp=False)',
            "log_odds = fit.params[scales.index] / scales",
            "covariance = fit.cov_params().loc[scales.index, scales.index] / np.outer(scales, scales)",
            *code.contrast("log_odds", "covariance"),
            *code.wald("log_odds", "covariance"),
        ]

    def r(self, code: RCode) -> Lines:
        return [
            f"steps <- ordered({code.outcome}, {_in_order(code)})",
            f"design <- scale(model.matrix({code.formula()}, rows)[, -1, drop = FALSE])  # Columns of one size.",
            'scales <- attr(design, "scaled:scale")',
            "fit <- MASS::polr(steps ~ design, Hess = TRUE, control = list(reltol = 1e-14, maxit = 2000))",
            "log_odds <- unname(coef(fit)) / scales",
            "covariance <- vcov(fit)[seq_along(scales), seq_along(scales)] / outer(scales, scales)",
            *code.contrast("log_odds", "covariance"),
            *code.wald("log_odds", "covariance"),
        ]

    def example(self) -> MethodExample:
        return _example("grade ~ time + x", term="time", levels=["poor", "fair", "good"], labels="time")


class MultinomialRegression(_OfSeveralValues):
    """The logistic regression of an outcome with several values in no order."""

    name, title, position = "multinomial", "multinomial logistic regression", 330
    outcome = "categories"
    takes = ("against",)
    procedure = "The test {is} of the likelihood ratio, over all values of the outcome together (Type II)."
    table_note = "Coefficients are log odds of each value against the one not listed."
    unmet = {"enough events": "The rarest value was scarce for a model of this size ({})."}
    power_scale, power_facts = "w", ("groups", "levels")

    def fit(self, seen: Observations, alpha: float) -> Result:
        matrix, (codes, values) = ModelMatrix.of(seen, seen.formula.terms), outcome_codes(seen)
        design, (larger, tested) = matrix.values / matrix.scales, compared_columns(seen, matrix)
        full, smaller = (
            _multinomial(codes, design[:, kept]) for kept in (larger, [c for c in larger if c not in tested])
        )
        finding = chi_square(max(0, 2 * (full.llf - smaller.llf)), len(tested) * (len(values) - 1), seen, alpha)
        each = np.bincount(codes).min() / (design.shape[1] - 1)
        check = Check(assumption="enough events", method="events", value=each, met=each >= LEAST_EVENTS_PER_COEFFICIENT)
        more: dict[str, Any] = {"checks": [check], "groups": _shares(seen) or None}
        if not seen.brief and design.shape[1] * (len(values) - 1) <= MOST_LINES:
            try:
                more["terms"] = _coefficients(matrix, _multinomial(codes, design), values, alpha)
            except CannotTest:
                more["cautions"] = ["Some value never occurs in part of the data, so the odds have no estimates."]
        return as_result(finding, seen, **more)

    def misfits(self, seen: Observations) -> Iterator[str]:
        yield from super().misfits(seen)
        if seen.hypothesis.direction:
            yield 'has no direction. If the values are in an order, use "ordinal"; for the chance of one, "logistic".'

    def effect_scale(self, seen: Observations) -> Scale:
        return "share"

    def action(self, formula: Formula) -> tuple[Verb, str]:
        return Wording.action(self, formula)

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        return ChiSquare().power(design, effect, n)

    def power_design(self, design: PowerDesign, factors: Factors) -> PowerDesign:
        values = factors.seen.outcome.nunique() if factors.seen else factors.levels.get(factors.formula.outcome, 3)
        return replace(design, levels=values, tested=factors.tested_df * (values - 1))

    def power_df(self, design: PowerDesign) -> int:
        return 2

    def python(self, code: PythonCode) -> Lines:
        fits = [
            f'{name} = smf.mnlogit("{code.formula(terms)}", rows).fit(method="bfgs", gtol=1e-8, maxiter=5000, disp=0)'
            for name, terms in zip(("fit", "smaller"), code.nested(), strict=True)
        ]
        return [
            f"{code.outcome} = pd.factorize({code.outcome}, sort=True)[0]  # The values' places in sorted order.",
            *(f"{column} = stats.zscore({column})  # The test is the same in any units." for column in _numbers(code)),
            *fits,
            "statistic = 2 * (fit.llf - smaller.llf)  # The likelihood ratio.",
            "p = stats.chi2.sf(statistic, fit.params.size - smaller.params.size)",
        ]

    def r(self, code: RCode) -> Lines:
        fits = [
            f"{name} <- nnet::multinom({code.formula(terms)}, rows, reltol = 1e-14, maxit = 5000, trace = FALSE)"
            for name, terms in zip(("fit", "smaller"), code.nested(), strict=True)
        ]
        return [
            f"{code.outcome} <- factor({code.outcome})",
            *(f"{column} <- c(scale({column}))  # The test is the same in any units." for column in _numbers(code)),
            *fits,
            "statistic <- deviance(smaller) - deviance(fit)  # The likelihood ratio.",
            "p <- pchisq(statistic, fit$edf - smaller$edf, lower.tail = FALSE)",
        ]

    def example(self) -> MethodExample:
        return _example("grade ~ time + x", term="time")


def outcome_codes(seen: Observations) -> tuple[np.ndarray, list[str]]:
    """Return each row's place among the outcome's values, and those values: in the plan's order, if it gives one."""
    codes, found = seen.coded(seen.formula.outcome)
    order = [value for value in seen.hypothesis.levels or found if value in found]
    return np.array([order.index(value) for value in found])[codes], order


def compared_columns(seen: Observations, matrix: ModelMatrix) -> tuple[list[int], list[int]]:
    """Return the columns of the larger model of a Type II test, and those among them that are tested."""
    if seen.term:
        return matrix.without_interactions_of(seen.term), matrix.places[seen.term]
    smaller = parse_formula(seen.hypothesis.against).terms if seen.hypothesis.against else ()
    tested = [place for term, places in matrix.places.items() if set(term) not in map(set, smaller) for place in places]
    return list(range(len(matrix.names))), tested


def _numbers(code: PythonCode | RCode) -> list[str]:
    return [code.column(name) for name in code.seen.formula.predictors if not code.seen.is_factor(name)]


def _in_order(code: PythonCode | RCode) -> str:
    return code.literal([code.value(code.seen.formula.outcome, value) for value in outcome_codes(code.seen)[1]])


def _shares(seen: Observations) -> list[Group]:
    codes, values = outcome_codes(seen)
    groups = {name: codes[rows] for name, rows in compared_groups(seen).items()}
    found = [Group(name=name, n=len(own)) for name, own in groups.items()]
    for group in found if len(values) <= MOST_SHARES else []:
        group.shares = {value: float(np.mean(groups[group.name] == place)) for place, value in enumerate(values)}
    return found


def _multinomial(codes: np.ndarray, design: np.ndarray) -> Any:
    """Where a value never occurs in some group, the coefficients run away but the likelihood still settles."""
    from statsmodels.discrete.discrete_model import MNLogit

    with converging():
        model = MNLogit(codes, design)
        fit = model.fit(method="bfgs", gtol=1e-9, maxiter=2000, disp=False)
        if not np.abs(model.score(fit.params)).max() < 1e-5 * len(codes):
            raise ValueError("The likelihood is still rising.")
    return fit


def _coefficients(matrix: ModelMatrix, fit: Any, values: list[str], alpha: float) -> list[Finding]:
    with converging():
        refuse_separation(matrix, (fit.bse[1:] ** 2).max(axis=1), True)
    lines = []
    for step, place in product(range(len(values) - 1), range(1, len(matrix.names))):
        found = Estimate(fit.params[place, step] / matrix.scales[place], fit.bse[place, step] / matrix.scales[place])
        effect = as_ratio(found, "odds_ratio", alpha).get("effect")
        lines.append(found.tested(name=f"{values[step + 1]}: {matrix.names[place]}", effect=effect))
    return lines


def _brant(codes: np.ndarray, design: np.ndarray) -> list[Check]:
    """Brant's test that a logistic regression at each step has the same slopes. A rare value may allow none."""
    from statsmodels.discrete.discrete_model import Logit

    with suppress(CannotTest), converging():
        fits = [Logit(1.0 * (codes > step), design).fit(disp=False) for step in range(codes.max())]
        if all(fit.mle_retvals["converged"] for fit in fits):
            chances, pulls = [fit.predict() for fit in fits], [(design @ fit.cov_params())[:, 1:] for fit in fits]

            def block(i: int, j: int) -> np.ndarray:
                return np.asarray((pulls[i].T * chances[max(i, j)] * (1 - chances[min(i, j)])) @ pulls[j])

            covariance = np.block([[block(i, j) for j in range(len(fits))] for i in range(len(fits))])
            steps = np.kron(np.diff(np.eye(len(fits)), axis=0), np.eye(design.shape[1] - 1))
            changes = steps @ np.concatenate([fit.params[1:] for fit in fits])
            chi2 = changes @ np.linalg.solve(steps @ covariance @ steps.T, changes)
            return assumptions.by_p("proportional odds", "Brant’s χ²", chi2, special.chdtrc(len(steps), chi2))
    return []


class _PlantedSteps(Planting):
    """A logistic score, cut so that with no effect each value is as common as it was."""

    def drawn(self, random: np.random.Generator, sign: int = 1) -> pd.DataFrame:
        seen, codes = self.seen, outcome_codes(self.seen)[0]
        cuts = special.logit(np.bincount(codes).cumsum()[:-1] / self.rows)
        values = seen.outcome.to_numpy()[np.unique(codes, return_index=True)[1]]
        scores = sign * self.size * self.pattern + random.logistic(size=self.rows)
        return seen.frame.assign(**{seen.formula.outcome: values[np.searchsorted(cuts, scores)]})


def _example(formula: str, labels: str | None = None, **fields: Any) -> MethodExample:
    rows = trials().iloc[::3]
    table = rows.assign(grade=pd.qcut(rows.y, 3, ["poor", "fair", "good"]).astype("str"))
    return MethodExample(formula, fields, labels, ("x",), table, tolerance=1e-4)
