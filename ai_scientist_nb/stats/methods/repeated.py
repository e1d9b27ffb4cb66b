"""Analysis of variance with repeated measures. Each within-subject effect is a linear model of contrast scores."""

from collections.abc import Iterator
from functools import reduce

import numpy as np
import pandas as pd
from scipy import linalg, special

from ai_scientist_nb.stats import assumptions
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.evidence import (
    as_result,
    f_test,
    pairwise,
    possible,
    summarise,
)
from ai_scientist_nb.stats.fitted import MOST_LINES
from ai_scientist_nb.stats.formula import Term
from ai_scientist_nb.stats.least_squares import LeastSquares
from ai_scientist_nb.stats.matrix import ModelMatrix, contrast_row
from ai_scientist_nb.stats.methods import repeated_code
from ai_scientist_nb.stats.methods.base import (
    RepeatedMethod,
    Scale,
)
from ai_scientist_nb.stats.methods.examples import BY_PERSON, MethodExample
from ai_scientist_nb.stats.methods.linear import TYPE_TWO, partial_r
from ai_scientist_nb.stats.methods.means import mean_of
from ai_scientist_nb.stats.model_frame import Observations, Weights, require
from ai_scientist_nb.stats.noise import varies
from ai_scientist_nb.stats.power import PowerDesign, of_f
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Check, Finding, Result, Sphericity

MOST_CELLS = 1000


class _RepeatedAnova(RepeatedMethod):
    table_title = "The analysis of variance of"
    power_scale = "f"

    def fit(self, seen: Observations, alpha: float) -> Result:
        assert seen.term
        design = _ContrastScores(seen, alpha)
        one_df = all(len(seen.levels(name)) == 2 for name in seen.term)
        signed = design.signed(seen.term, seen.weights, seen.alternative) if one_df or seen.weights else None
        if signed and (not one_df or seen.hypothesis.tails == 1):
            finding = signed
        else:
            finding = design.omnibus(seen.term, marginal=bool(seen.hypothesis.direction))
            if signed:
                finding.estimate, finding.se, finding.ci = signed.estimate, signed.se, signed.ci
        listed = 1 < len(seen.formula.terms) <= MOST_LINES and not seen.brief
        return as_result(
            finding,
            seen,
            n=len(design.scores),
            groups=summarise(design.marginals(seen.focus)) if len(seen.term) == 1 else None,
            terms=possible(design.omnibus, seen.formula.terms) if listed else None,
            comparisons=pairwise(seen, lambda first, second: design.signed((seen.focus,), {first: 1, second: -1})),
            checks=design.checks(seen.term) or None,
            extra={"generalised_eta_squared": design.generalised_share(seen.term)} if finding.symbol == "F" else None,
            cautions=seen.left_out(len(design.scores)),
        )

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        m, rho, between = design.levels, design.correlation, design.tested or max(1, design.groups - 1)
        within = m - 1 if design.within_df is None else design.within_df
        if not within:
            return of_f(effect**2 * n * m / (1 + (m - 1) * rho), between, n - design.groups, design)
        epsilon = max(design.epsilon, 1 / within)
        df = within * epsilon
        return of_f(effect**2 * n * m * epsilon / (1 - rho), between * df, (n - design.groups) * df, design)

    def details(self, hypothesis: Hypothesis, result: Result) -> list[str]:
        corrected = "The Greenhouse–Geisser correction was applied whatever Mauchly’s test showed."
        return [corrected] if result.sphericity else []

    def python(self, code: PythonCode) -> Lines:
        return repeated_code.in_python(code)

    def r(self, code: RCode) -> Lines:
        return repeated_code.in_r(code)


class RepeatedMeasuresAnova(_RepeatedAnova):
    """Analysis of variance in which every factor varies within subjects."""

    name, title, position = "rm_anova", "repeated-measures analysis of variance", 100
    takes = ("contrast",)
    power_facts = ("levels", "correlation", "epsilon")

    def misfits(self, seen: Observations) -> Iterator[str]:
        if between := set(seen.formula.predictors) - set(seen.within):
            yield f'needs every factor to vary within {seen.subject}, but {min(between)} does not. Use "mixed_anova".'

    def effect_scale(self, seen: Observations) -> Scale:
        hypothesis = seen.hypothesis
        is_signed = seen.is_one_comparison and (hypothesis.direction or hypothesis.contrast)
        is_t = is_signed and (hypothesis.tails == 1 or seen.width((seen.focus,)) > 1)
        return "standard deviations" if is_t else "share"

    def example(self) -> MethodExample:
        return MethodExample("y ~ time * condition", BY_PERSON | {"term": "time"}, labels="time")


class MixedDesignAnova(_RepeatedAnova):
    """Analysis of variance with factors both within and between subjects."""

    name, title, position = "mixed_anova", "mixed-design analysis of variance", 110
    design = "within and between"
    least_predictors = 2
    takes = ("contrast", "robust")
    power_facts = ("groups", "levels", "correlation", "epsilon", "term")

    def misfits(self, seen: Observations) -> Iterator[str]:
        if set(seen.formula.predictors) <= set(seen.within):
            yield f'needs a factor that is constant within {seen.subject}. Use "rm_anova".'

    def details(self, hypothesis: Hypothesis, result: Result) -> list[str]:
        return [TYPE_TWO, *super().details(hypothesis, result)]

    def example(self) -> MethodExample:
        return MethodExample("y ~ group * time", BY_PERSON | {"term": "group"}, labels="group")


class _ContrastScores:
    def __init__(self, seen: Observations, alpha: float) -> None:
        self.seen, self.alpha, self.robust = seen, alpha, seen.hypothesis.robust
        self.levels = {name: seen.coded(name)[1] for name in seen.within}
        cells = np.prod([len(levels) for levels in self.levels.values()], dtype=float)
        require(cells <= MOST_CELLS, f"the design has more than the limit of {MOST_CELLS} cells for each subject")
        wide = seen.wide(seen.within).reshape(-1, int(cells))
        complete = ~np.isnan(wide).any(axis=1)
        require(complete.sum() >= 3, f"only {complete.sum()} subjects were measured in every condition")
        self.scores = wide[complete]
        self.first_rows = np.unique(seen.coded(str(seen.subject))[0], return_index=True)[1][complete]
        between = [term for term in seen.formula.terms if not set(term) & set(seen.within)]
        self.matrix = ModelMatrix.of(seen, between, self.first_rows)

    def _contrasts(self, names: Term) -> np.ndarray:
        """Orthonormal scores for the interaction of these within-subject factors."""
        parts = [
            linalg.helmert(len(levels)).T if name in names else np.full((len(levels), 1), len(levels) ** -0.5)
            for name, levels in self.levels.items()
        ]
        return reduce(np.kron, parts)

    def _rows(self, term: Term, marginal: bool = False) -> np.ndarray:
        """The Type II hypothesis, or else the one in which the groups between subjects count equally."""
        between = next((t for t in self.matrix.places if set(t) == set(term) - set(self.levels)), ())
        if marginal:
            return self.matrix.marginal(self.seen, between)
        return self.matrix.type_two(between, self.matrix.triangle) if between else np.eye(1, len(self.matrix.names))

    def _scored(self, weights: np.ndarray) -> np.ndarray:
        scores = self.scores @ weights
        is_real = any(varies(each, self.scores) for each in scores.reshape(len(scores), -1).T)
        require(is_real, "this effect is the same for every subject, leaving no error to test against")
        return scores

    def _squares(self, term: Term) -> LeastSquares:
        return LeastSquares(self.matrix, self._scored(self._contrasts(term)))

    def omnibus(self, term: Term, marginal: bool = False) -> Finding:
        squares, rows = self._squares(term), self._rows(term, marginal)
        responses = squares.effects.shape[1]
        if self.robust:
            finding = f_test(*squares.robust(rows), "weighted_eta_squared", self.alpha, error_df=squares.df * responses)
        else:
            f, df = squares.classical(rows)
            sphericity = _sphericity(squares, special.fdtrc(*df, f)) if responses > 1 else None
            finding = f_test(f, df, "partial_eta_squared", self.alpha, sphericity.epsilon if sphericity else 1)
            finding.sphericity = sphericity
        finding.name = " × ".join(term)
        return finding

    def signed(self, term: Term, weights: Weights | None, alternative: str = "two-sided") -> Finding:
        """A contrast of marginal means. Without weights, each factor's second level minus its first."""

        def along(name: str, levels: list[str]) -> np.ndarray:
            if name not in term:
                return np.full(len(levels), 1 / len(levels))
            return np.array([weights.get(level, 0.0) for level in levels] if weights else [-1.0, 1.0])

        scores = self._scored(reduce(np.kron, [along(name, levels) for name, levels in self.levels.items()]))
        if not self.matrix.places:
            return mean_of(scores, "cohen_dz", self.alpha, alternative)
        squares, rows = LeastSquares(self.matrix, scores[:, None]), self._rows(term, marginal=True)
        between = weights and term[0] not in self.levels
        row = contrast_row(weights or {}, self.seen.coded(term[0])[1], rows) if between else rows[0]
        estimate = squares.estimate(row, self.robust)
        return estimate.tested(alternative, **partial_r(squares.estimate(row, False), estimate, self.alpha))

    def marginals(self, name: str) -> dict[str, pd.Series]:
        codes, levels = self.seen.coded(name)
        if name in self.levels:
            cube = self.scores.reshape(-1, *map(len, self.levels.values()))
            means = np.moveaxis(cube, 1 + list(self.levels).index(name), 0).reshape(len(levels), len(cube), -1).mean(2)
        else:
            means = [self.scores[codes[self.first_rows] == place].mean(axis=1) for place in range(len(levels))]
        return {level: pd.Series(means[levels.index(level)]) for level in self.seen.levels(name)}

    def checks(self, term: Term) -> list[Check]:
        squares = self._squares(term)
        variances = squares.equal_variances(self._rows(term)) if self.matrix.places and not self.robust else []
        return assumptions.normality(squares.residuals @ self._residual_cells(term)) + variances

    def _residual_cells(self, term: Term) -> np.ndarray:
        """Back from contrast scores to the term's cells, so that the check does not depend on the levels' order."""
        parts = [linalg.helmert(len(levels)) for name, levels in self.levels.items() if name in term]
        cells = reduce(np.kron, [np.ones((1, 1)), *parts])
        return cells[:, :1] if len(cells) == 1 else cells

    def generalised_share(self, term: Term) -> float:
        """Olejnik and Algina's, which counts all the error strata, for manipulated factors."""
        squares = self._squares(term)
        f, (df1, df2) = squares.classical(self._rows(term))
        explained = f * df1 / df2 * squares.error
        error = np.sum((self.scores - squares.q @ (squares.q.T @ self.scores)) ** 2)
        return explained / (explained + error)


def _sphericity(squares: LeastSquares, p_uncorrected: float) -> Sphericity:
    roots, df = np.linalg.eigvalsh(squares.residuals.T @ squares.residuals), squares.df
    k = len(roots)
    epsilon = min(1.0, roots.sum() ** 2 / (k * (roots**2).sum()))
    huynh_feldt = ((df + 1) * k * epsilon - 2) / (k * (df - k * epsilon))
    found = Sphericity(
        epsilon=epsilon, huynh_feldt=huynh_feldt if 0 < huynh_feldt < 1 else 1, p_uncorrected=p_uncorrected
    )
    if df >= k and roots[0] > 1e-12 * roots[-1]:
        log_w, rho = np.log(roots / roots.mean()).sum(), 1 - (2 * k**2 + k + 2) / (6 * k * df)
        second_order = (k + 2) * (k - 1) * (k - 2) * (2 * k**3 + 6 * k**2 + 3 * k + 2) / (288 * (df * k * rho) ** 2)
        first, second = special.chdtrc(k * (k + 1) / 2 - 1 + np.array([0, 4]), max(0, -df * rho * log_w))
        found.w, found.p = float(np.exp(log_w)), float(min(1, first + second_order * (second - first)))
    return found
