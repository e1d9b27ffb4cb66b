"""Simple mediation: the effect of a cause on the outcome that runs through one mediator."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import stats

from ai_scientist_nb.stats import assumptions, intervals
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.effect_sizes import EffectSize
from ai_scientist_nb.stats.evidence import (
    Estimate,
    as_result,
    effect_with_intervals,
)
from ai_scientist_nb.stats.formula import Formula
from ai_scientist_nb.stats.intervals import LEVEL
from ai_scientist_nb.stats.least_squares import LeastSquares
from ai_scientist_nb.stats.matrix import ModelMatrix, contrast_row
from ai_scientist_nb.stats.methods.base import (
    Method,
)
from ai_scientist_nb.stats.methods.examples import MethodExample
from ai_scientist_nb.stats.methods.wording import Verb
from ai_scientist_nb.stats.model_frame import Observations
from ai_scientist_nb.stats.power import PowerDesign
from ai_scientist_nb.stats.simulated_power import (
    Generator,
    correlated,
    normal_samples,
    p_of_r,
)
from ai_scientist_nb.study.results import Finding, Interval, Result

CAUSAL = "The indirect effect is causal only if nothing unmeasured affects both the mediator and the outcome."


class Mediation(Method):
    """The indirect effect through one mediator, from two least-squares models."""

    name, title, position = "mediation", "mediation analysis", 260
    least_predictors, allows_interactions = 2, False
    takes = ("mediator",)
    on_slopes = averages_predictors = tests_first_predictor = True
    scale = "standard deviations"
    effect_sizes = (
        EffectSize(
            "standardised_indirect",
            "standardised indirect effect",
            "the indirect effect in standard deviations",
            "correlation",
            can_pass_one=True,
        ),
    )
    figure, figure_title = "terms", "Paths of the mediation model"
    procedure = (
        "The indirect effect {is} tested by the joint significance of its two paths, with an interval "
        "from the distribution of their product."
    )
    test_subject = "The test of this estimate"
    estimate_subject = "The indirect effect of {term} on {outcome} through {mediator}"
    finding = "{term} was related to {outcome} by way of {mediator}"
    table_title = "The paths to"
    power_scale, power_assumes = "r", ("two paths of the same size",)

    def fit(self, seen: Observations, alpha: float) -> Result:
        """Its p is the larger of the two paths', which is the joint test."""
        cause, mediator, outcome = seen.focus, str(seen.hypothesis.mediator), seen.formula.outcome
        whole = ModelMatrix.of(seen, seen.formula.terms)
        without = ModelMatrix.of(seen, [term for term in seen.formula.terms if term != (mediator,)])

        def fitted(matrix: ModelMatrix, name: str) -> LeastSquares:
            return LeastSquares(matrix, seen.frame[[name]].to_numpy(float))

        def of_cause(matrix: ModelMatrix, squares: LeastSquares) -> Estimate:
            rows = matrix.rows_of([(cause,)])
            return squares.estimate(
                contrast_row(w, seen.coded(cause)[1], rows) if (w := seen.weights) else rows[0], False
            )

        full = fitted(whole, outcome)
        a, b = of_cause(without, fitted(without, mediator)), full.estimate(whole.rows_of([(mediator,)])[0], False)
        paths = [
            a.tested(name=f"a: {cause} → {mediator}"),
            b.tested(name=f"b: {mediator} → {outcome}"),
            of_cause(without, fitted(without, outcome)).tested(name="c: total effect"),
            of_cause(whole, full).tested(name="c′: direct effect"),
        ]
        indirect, p = a.value * b.value, max(paths[0].p or 0, paths[1].p or 0)
        if seen.alternative != "two-sided":
            p = p / 2 if (indirect > 0) == (seen.alternative == "greater") else 1 - p / 2
        # The better known path is the one that is integrated over, which keeps the integrand smooth.
        first, second = sorted([(a.value, a.se), (b.value, b.se)], key=lambda path: -abs(path[0]) / path[1])
        interval = partial(intervals.product, first, second)
        scale = (1 if seen.weights else seen.predictor.std()) / seen.outcome.std()

        def standardised(level: float) -> Interval:
            low, high = np.multiply(interval(level), scale)
            return low, high

        size = effect_with_intervals("standardised_indirect", indirect * scale, standardised, alpha)
        return as_result(
            Finding(p=p, estimate=indirect, ci=interval(LEVEL), **size),
            seen,
            terms=paths,
            checks=assumptions.normality(full.residuals) or None,
            cautions=[CAUSAL],
        )

    def misfits(self, seen: Observations) -> Iterator[str]:
        if seen.width((seen.focus,)) > 1:
            yield f"needs {seen.focus} to be a number, or two groups."

    def simulate(self, design: PowerDesign, effect: float, n: int, random: Generator) -> np.ndarray:
        x, first, second = np.moveaxis(normal_samples(random, n, 3), 2, 0)
        m = correlated(x, effect, first)
        y = correlated(m, effect, second)
        a, direct, plain = (stats.pearsonr(*pair, axis=1).statistic for pair in ((x, m), (x, y), (m, y)))
        b = (plain - a * direct) / np.sqrt((1 - a**2) * (1 - direct**2))
        return np.maximum(p_of_r(design, a, n - 2), p_of_r(design, b, n - 3))

    def action(self, formula: Formula) -> tuple[Verb, str]:
        return "test", "the path from {term} to {outcome} through {mediator} by {method}{controls}"

    def kind_of_p(self, result: Result) -> str:
        return "joint-test"

    def example(self) -> MethodExample:
        return MethodExample("y ~ group + age + x", {"mediator": "age"}, labels="group")

    def python(self, code: PythonCode) -> Lines:
        mediator, others = _paths(code)
        lines = [
            f'to_mediator = smf.ols("{mediator} ~ {others}", rows).fit()',
            f'to_outcome = smf.ols("{code.formula()}", rows).fit()',
            *code.contrast("to_mediator.params"),
            "a = to_mediator.t_test(contrast.to_numpy())",
            f'estimate = a.effect.item() * to_outcome.params["{mediator}"]  # The indirect effect.',
            f'p = max(a.pvalue.item(), to_outcome.pvalues["{mediator}"])  # Both paths must be significant.',
        ]
        sign = {"greater": ">", "less": "<="}.get(code.seen.alternative)
        return [*lines, f"p = p / 2 if estimate {sign} 0 else 1 - p / 2  # One-tailed."] if sign else lines

    def r(self, code: RCode) -> Lines:
        mediator, others = _paths(code)
        lines = [
            f"to_mediator <- lm({mediator} ~ {others}, rows)",
            f'b <- coef(summary(lm({code.formula()}, rows)))["{mediator}", ]',
            *code.contrast("coef(to_mediator)"),
            'estimate <- sum(contrast * coef(to_mediator)) * b[["Estimate"]]  # The indirect effect.',
            'p <- max(coef(summary(to_mediator))[contrast != 0, "Pr(>|t|)"], b[["Pr(>|t|)"]])  # Both paths.',
        ]
        sign = {"greater": ">", "less": "<="}.get(code.seen.alternative)
        return [*lines, f"p <- if (estimate {sign} 0) p / 2 else 1 - p / 2  # One-tailed."] if sign else lines


def _paths(code: PythonCode | RCode) -> tuple[str, str]:
    """The mediator's name, and the terms that explain it."""
    mediator = str(code.seen.hypothesis.mediator)
    return code.name(mediator), code.terms([term for term in code.seen.formula.terms if term != (mediator,)])
