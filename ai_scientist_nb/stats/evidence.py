"""The parts that results of different tests share."""

import contextlib
import math
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import integrate, special

from ai_scientist_nb.data.tables import level_name
from ai_scientist_nb.stats import intervals
from ai_scientist_nb.stats.corrections import adjusted
from ai_scientist_nb.stats.intervals import LEVEL
from ai_scientist_nb.stats.model_frame import CannotTest, Observations, require
from ai_scientist_nb.study.results import Cell, Effect, Finding, Group, Interval, Result

CAUCHY_SCALE = math.sqrt(0.5)
MOST_LEVELS_COMPARED = 8


@dataclass(frozen=True)
class Estimate:
    """A value with its standard error. With infinite `df` its test is a z test."""

    value: float
    se: float
    df: float = math.inf

    def interval(self, level: float) -> Interval:
        """Return its confidence interval."""
        return intervals.around(self.value, self.se, self.df, level)

    def tested(self, alternative: str = "two-sided", **more: Any) -> Finding:
        """Return its test against zero, with `more` fields of the finding."""
        t = np.divide(self.value, self.se)
        beyond = {"two-sided": abs(t), "greater": t, "less": -t}[alternative]
        return Finding(
            symbol="t" if math.isfinite(self.df) else "z",
            statistic=t,
            df=[self.df] if math.isfinite(self.df) else None,
            p=special.stdtr(self.df, -beyond) * (2 if alternative == "two-sided" else 1),
            estimate=self.value,
            se=self.se,
            ci=self.interval(LEVEL),
            **more,
        )

    def as_effect(self, name: str, convert: Callable[[float], float], alpha: float) -> dict[str, Any]:
        """Return the fields of an effect size that is a rising function of it."""

        def interval(level: float) -> Interval:
            low, high = self.interval(level)
            return convert(low), convert(high)

        return effect_with_intervals(name, convert(self.value), interval, alpha)


def as_result(finding: Finding, seen: Observations, **more: Any) -> Result:
    """Return a finding as the result of a hypothesis, with `more` fields."""
    return Result(**(dict(finding) | {"test": seen.test, "name": None, "n": len(seen.frame)} | more))


def possible(line: Callable[[Any], Finding], items: Iterable[Any]) -> list[Finding] | None:
    """Return the lines of a table, without any that cannot be computed."""
    lines = []
    for item in items:
        with contextlib.suppress(CannotTest):
            lines.append(line(item))
    return lines or None


def summarise(groups: Mapping[str, pd.Series], medians: bool = False) -> list[Group]:
    """Return each group's size, mean and standard deviation."""
    return [
        Group(
            name=name,
            n=len(values),
            mean=values.mean(),
            sd=values.std() if len(values) > 1 else None,
            median=values.median() if medians else None,
        )
        for name, values in groups.items()
    ]


def cell_means(seen: Observations, n: int | None) -> list[Cell]:
    """Return the mean of each cell. Pooling over another factor could reverse an interaction, so none is pooled."""
    rows, factors, outcome = seen.frame, list(seen.formula.predictors), seen.formula.outcome
    if seen.subject:
        rows = rows[rows[seen.subject].isin(seen.subjects_behind(n))]
    return [
        Cell(
            levels=list(map(level_name, levels)),
            n=len(values),
            mean=values.mean(),
            sd=values.std() if len(values) > 1 else None,
        )
        for levels, values in rows.astype({outcome: float}).groupby(factors, observed=True)[outcome]
    ]


def effect_with_intervals(
    name: str, value: float, interval: Callable[[float], Interval], alpha: float
) -> dict[str, Any]:
    """Return the fields of an effect size, given its interval at any level.

    Two one-sided tests at alpha both succeed exactly when the 1 - 2 alpha interval is inside their bounds.
    """
    return {"effect": Effect(name=name, value=value, ci=interval(LEVEL)), "equivalence_ci": interval(1 - 2 * alpha)}


def sized(name: str, value: float, interval: Callable[[float], Interval], alpha: float) -> dict[str, Any]:
    """Return the fields of an effect size that is also the test's estimate."""
    fields = effect_with_intervals(name, value, interval, alpha)
    return fields | {"estimate": value, "ci": fields["effect"].ci}


def f_test(
    f: float, df: tuple[float, float], effect: str, alpha: float, epsilon: float = 1, error_df: float | None = None
) -> Finding:
    """Return an F test with its share of variance.

    `epsilon` corrects for sphericity. `error_df` is the sample's own, where `df` was lowered for robustness.
    """
    require(math.isfinite(f), "the values do not vary within the groups, leaving no error to test against")
    (df1, df2), error = df, error_df or df[1]
    value = f * df1 / (f * df1 + error)

    def interval(level: float) -> Interval:
        shifts = intervals.noncentrality_f(f, df1 * epsilon, df2 * epsilon, level) / epsilon
        return intervals.share(value, shifts / (shifts + df1 + error + 1))

    p = special.fdtrc(df1 * epsilon, df2 * epsilon, f)
    return Finding(symbol="F", statistic=f, df=[df1, df2], p=p, **sized(effect, value, interval, alpha))


def chi2_size(name: str, chi2: float, df: float, scale: float, alpha: float, power: float = 1) -> dict[str, Any]:
    """Return the fields of an effect size of the form (chi2 / scale) ** power."""
    value = (max(chi2, 0) / scale) ** power

    def interval(level: float) -> Interval:
        return intervals.share(value, (intervals.noncentrality_chi2(max(chi2, 0), df, level) / scale) ** power)

    return sized(name, value, interval, alpha)


def pairwise(seen: Observations, compare: Callable[[str, str], Finding]) -> list[Finding] | None:
    """Compare each pair of the tested factor's levels, with Holm's adjustment among them."""
    if seen.brief or not seen.term or len(seen.term) > 1 or not seen.is_factor(seen.focus):
        return None
    if not 2 < len(levels := seen.coded(seen.focus)[1]) <= MOST_LEVELS_COMPARED:
        return None
    found = []
    for first, second in combinations(levels, 2):
        try:
            found.append(compare(first, second).model_copy(update={"name": f"{first} − {second}"}))
        except CannotTest:
            found.append(Finding(name=f"{first} − {second}"))
    for finding, p in zip(found, adjusted([1 if f.p is None else f.p for f in found], "holm"), strict=True):
        finding.p_adjusted = None if finding.p is None else p
    return found


def bayes_factor_t(t: float, n: int, other_n: int | None = None) -> float | None:
    """Return the default Bayes factor of a t test of one sample, or of two: equation 1 of Rouder and others (2009).

    Pingouin has it too, but takes a tenth of a small study's time to import.
    """
    size, df = (n * other_n / (n + other_n), n + other_n - 2) if other_n and other_n > 1 else (n, n - 1)

    def likelihood(variance: float) -> float:
        return float(variance**-0.5 * (1 + float(t) ** 2 / (variance * df)) ** (-(df + 1) / 2))

    def weighted(g: float) -> float:
        prior = float(g**-1.5) * math.exp(-0.5 / g) / math.sqrt(2 * math.pi)
        return prior * likelihood(1 + size * g * CAUCHY_SCALE**2)

    return _finite(lambda: integrate.quad(weighted, 0, math.inf)[0] / likelihood(1))


def bayes_factor_r(r: float, n: int) -> float | None:
    """Return the default Bayes factor of a correlation."""
    import pingouin

    return _finite(lambda: pingouin.bayesfactor_pearson(r, n))


def _finite(compute: Callable[[], float]) -> float | None:
    """Overwhelming evidence overflows, and is then left unreported."""
    with warnings.catch_warnings(action="ignore"):
        try:
            value = float(compute())
        except ArithmeticError:
            return None
    return value if math.isfinite(value) and value > 0 else None
