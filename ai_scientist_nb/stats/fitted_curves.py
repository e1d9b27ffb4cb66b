"""A plan's curve fitted to each group, with its errors, its checks and its rivals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import linalg, special

from ai_scientist_nb.stats import assumptions
from ai_scientist_nb.stats.curves import CurveFormula
from ai_scientist_nb.stats.evidence import Estimate
from ai_scientist_nb.stats.model_frame import CannotTest, Observations, require
from ai_scientist_nb.study.results import Check, CustomTable, Finding


def curve_of(seen: Observations) -> CurveFormula:
    """Return the hypothesis's curve."""
    return CurveFormula(str(seen.hypothesis.curve), seen.formula.predictors)


def group_column(seen: Observations) -> str | None:
    """Return the column whose levels each get a curve, if there is one."""
    return seen.focus if seen.is_factor(seen.focus) else None


@dataclass
class FittedCurves:
    """A curve for each of `levels`, with a row of `values` for each. `codes` say whose each observation is."""

    seen: Observations
    curve: CurveFormula
    columns: dict[str, np.ndarray]
    codes: np.ndarray
    levels: list[str]
    values: np.ndarray

    @classmethod
    def of(cls, seen: Observations, pooled: bool = False, rival: str | None = None) -> "FittedCurves":
        curve = CurveFormula(rival, seen.formula.predictors) if rival else curve_of(seen)
        group, outcome = None if pooled else group_column(seen), seen.outcome.to_numpy(float)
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


def rivals_table(model: FittedCurves) -> CustomTable | None:
    """Compare the plan's curve, which comes first, with its rivals. One that cannot be fitted has no figures."""
    if not (rivals := model.seen.hypothesis.rivals):
        return None
    n, rows = len(model.codes), list[list[float | str | None]]()

    def aicc(curves: FittedCurves) -> float:
        count = curves.values.size + 1
        require(n > count + 1, "there are too few rows")
        return float(n * np.log(curves.error) + 2 * count * n / (n - count - 1))

    for text in (model.curve.text, *rivals):
        try:
            other = FittedCurves.of(model.seen, rival=text) if rows else model
            rows.append([text, other.values.size, np.sqrt(other.error / other.df), aicc(other) - aicc(model)])
        except CannotTest:
            rows.append([text, None, None, None])
    return CustomTable(columns=["Curve", "Parameters", "Residual SD", "ΔAICc"], rows=rows)
