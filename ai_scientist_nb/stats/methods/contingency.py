"""Tests of independence in a table of counts."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.evidence import (
    Estimate,
    as_result,
    chi2_size,
    effect_with_intervals,
)
from ai_scientist_nb.stats.methods.base import (
    Factors,
    Method,
    Scale,
)
from ai_scientist_nb.stats.methods.examples import MethodExample
from ai_scientist_nb.stats.model_frame import Observations
from ai_scientist_nb.stats.power import PowerDesign
from ai_scientist_nb.stats.simulated_power import (
    Generator,
    event_totals,
    p_values,
)
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Check, Finding, Group, Result

SMALLEST_EXPECTED_COUNT = 5
MOST_FOR_CONDITIONAL = 5000
MOST_FOR_EXACT_POWER = 600
MOST_SHARES = 8
SIMULATED_TABLES = 99_999


class _OfCounts(Method):
    outcome, keeps_levels = "categories", True
    on_factors, most_predictors = True, 1
    figure = "counts"
    estimate_scale = "proportions"

    def details(self, hypothesis: Hypothesis, result: Result) -> list[str]:
        is_two_by_two = len(result.groups or []) == 2 and result.estimate_of
        return ["The difference in proportions had Newcombe’s interval."] if is_two_by_two else []

    def example(self) -> MethodExample:
        return MethodExample("hit ~ time", labels="time")


class ChiSquare(_OfCounts):
    """Pearson's test of independence."""

    name, title, position = "chi_square", "a chi-square test of independence", 170
    has_one_tailed_form = False
    fallback = "fisher"
    statistic_shows_n = True
    unmet = {"large expected counts": "Some expected counts were below five ({})."}
    power_scale, power_facts = "w", ("groups", "levels")

    def fit(self, seen: Observations, alpha: float) -> Result:
        counts = _counts(seen)
        test = stats.chi2_contingency(counts)
        least = test.expected_freq.min()
        check = Check(
            assumption="large expected counts", method="expected", value=least, met=least >= SMALLEST_EXPECTED_COUNT
        )
        finding = Finding(
            symbol="chi2", statistic=test.statistic, df=[test.dof], p=test.pvalue, **_cramer(counts, alpha)
        )
        return as_result(finding, seen, checks=[check], **_shares(counts))

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        df = design.tested or (design.groups - 1) * (design.levels - 1)
        return float(1 - np.nan_to_num(special.chndtr(special.chdtri(df, design.alpha), df, effect**2 * n)))

    def power_design(self, design: PowerDesign, factors: Factors) -> PowerDesign:
        levels = factors.levels.get(factors.formula.outcome, 2)
        return replace(design, analysis=self, groups=factors.cells(within=False), levels=levels)

    def power_df(self, design: PowerDesign) -> int:
        return 2

    def details(self, hypothesis: Hypothesis, result: Result) -> list[str]:
        yates = ["The statistic had Yates’s correction."] if result.df == [1] else []
        return yates + super().details(hypothesis, result)

    def python(self, code: PythonCode) -> Lines:
        test = "statistic, p, *_ = stats.chi2_contingency(counts)  # With Yates's correction if it is 2 by 2."
        return [*_crosstab(code), test]

    def r(self, code: RCode) -> Lines:
        return [*_table(code), *code.htest("chisq.test(counts)")]


class FisherExact(_OfCounts):
    """The exact test of independence, which for a larger table is estimated from random ones."""

    name, title, position = "fisher", "Fisher’s exact test", 180
    power_scale, power_facts, simulates_totals = "odds_ratio", ("ratio", "base_rate"), True

    def fit(self, seen: Observations, alpha: float) -> Result:
        counts = _counts(seen)
        if counts.shape != (2, 2):
            # Sorted by their totals, so that the same tables are drawn however the levels are named.
            table = counts.to_numpy()[np.argsort(counts.sum(axis=1))][:, np.argsort(counts.sum())]
            draws = _draws(table.size)
            method = stats.MonteCarloMethod(n_resamples=draws, batch=2000, rng=np.random.default_rng(0))
            finding = Finding(p=stats.fisher_exact(table, method=method).pvalue, **_cramer(counts, alpha))
            return as_result(finding, seen, extra={"simulated_tables": draws}, **_shares(counts))
        table = counts.to_numpy()[:, ::-1]  # The odds are of the outcome's last level.
        size = _odds_ratio(table, alpha) if table.all() else _cramer(counts, alpha) | {"equivalence_ci": None}
        return as_result(Finding(p=stats.fisher_exact(table, seen.alternative).pvalue, **size), seen, **_shares(counts))

    def effect_scale(self, seen: Observations) -> Scale:
        return "ratio" if seen.is_one_comparison and seen.event else "share"

    def simulate(self, design: PowerDesign, effect: float, n: int, random: Generator) -> np.ndarray:
        events, (first, second) = event_totals(design, effect, n, random)
        own, total, upwards = events[:, :1], events.sum(axis=1, keepdims=True), np.sign(effect - 1)
        if n > MOST_FOR_EXACT_POWER:
            excess = (own - total * first / n)[:, 0] * upwards
            sd = np.sqrt(total * (n - total) * (first / n) * (second / n) / (n - 1))[:, 0]
            return p_values(design, np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0) / sd)
        possible = np.arange(first + 1)
        chances = (
            special.binom(first, possible)
            * special.binom(second, np.arange(-first, n + 1))[(total - possible + first).astype(int)]
        )
        seen = np.take_along_axis(chances, own.astype(int), axis=1)
        extreme = chances <= seen * (1 + 1e-7) if design.tails == 2 else (possible - own) * upwards >= 0
        return (chances * extreme).sum(axis=1) / chances.sum(axis=1)

    def power_design(self, design: PowerDesign, factors: Factors) -> PowerDesign:
        if factors.seen and max(factors.cells(within=False), factors.levels[factors.formula.outcome]) > 2:
            return ChiSquare().power_design(design, factors)
        return super().power_design(design, factors)

    def details(self, hypothesis: Hypothesis, result: Result) -> list[str]:
        if "simulated_tables" in (result.extra or {}):
            return ["The exact *p*-value was estimated from random tables."]
        return super().details(hypothesis, result)

    def kind_of_p(self, result: Result) -> str:
        return "Fisher’s exact"

    def python(self, code: PythonCode) -> Lines:
        if (counts := _counts(code.seen)).shape == (2, 2):
            test = f"p = stats.fisher_exact(counts[[1, 0]], alternative={code.alternative}).pvalue"
            return [*_crosstab(code), test]
        return [
            *_crosstab(code),
            "counts = counts.iloc[np.argsort(counts.sum(axis=1)), np.argsort(counts.sum())]  # By size, not by name.",
            f"tables = stats.MonteCarloMethod({_draws(counts.size)}, batch=2000, rng=np.random.default_rng(0))",
            "p = stats.fisher_exact(counts, method=tables).pvalue",
        ]

    def r(self, code: RCode) -> Lines:
        if (counts := _counts(code.seen)).shape == (2, 2):
            return [*_table(code), f"p <- fisher.test(counts[, 2:1], alternative = {code.alternative})$p.value"]
        code.differs("The p is estimated from random tables, and R draws other ones.")
        test = f"p <- fisher.test(counts, simulate.p.value = TRUE, B = {_draws(counts.size)})$p.value"
        return [*_table(code), "set.seed(1)", test]


def _counts(seen: Observations) -> pd.DataFrame:
    """A row for each level of the predictor, and a column for each level of the outcome."""
    (rows, groups), (columns, outcomes) = seen.coded(seen.focus), seen.coded(seen.formula.outcome)
    counts = np.bincount(rows * len(outcomes) + columns, minlength=len(groups) * len(outcomes))
    return pd.DataFrame(counts.reshape(len(groups), -1), groups, outcomes).loc[seen.levels(seen.focus)]


def _draws(cells: int) -> int:
    return min(SIMULATED_TABLES, max(1999, 20_000_000 // cells))


def _crosstab(code: PythonCode) -> Lines:
    seen, counts = code.seen, f"counts = pd.crosstab({code.predictor}, {code.outcome})"
    if not seen.contrast:
        return [counts]
    counts += f".loc[{code.literal([code.value(seen.focus, level) for level in seen.contrast])}]"
    return [counts, "estimate = -(counts[1] / counts.sum(axis=1)).diff().iloc[1]"] if seen.event else [counts]


def _table(code: RCode) -> Lines:
    seen, counts = code.seen, f"counts <- table({code.predictor}, {code.outcome})"
    if not seen.contrast:
        return [counts]
    counts += f"[c({', '.join(code.label(seen.focus, level) for level in seen.contrast)}), ]"
    return [counts, "estimate <- -diff(counts[, 2] / rowSums(counts))"] if seen.event else [counts]


def _odds_ratio(table: np.ndarray, alpha: float) -> dict[str, Any]:
    if table.sum() > MOST_FOR_CONDITIONAL:
        log_odds = Estimate(np.log(table).ravel() @ [1, -1, -1, 1], np.sqrt((1 / table).sum()))
        return log_odds.as_effect("odds_ratio", np.exp, alpha)
    ratio = stats.contingency.odds_ratio(table)
    return effect_with_intervals("odds_ratio", ratio.statistic, lambda level: ratio.confidence_interval(level), alpha)


def _cramer(counts: pd.DataFrame, alpha: float) -> dict[str, Any]:
    plain = stats.chi2_contingency(counts, correction=False)
    scale = counts.to_numpy().sum() * (min(counts.shape) - 1)
    return chi2_size("cramer_v", plain.statistic, plain.dof, scale, alpha, power=0.5)


def _shares(counts: pd.DataFrame) -> dict[str, Any]:
    sizes, hits, binary = counts.sum(axis=1), counts.iloc[:, -1], counts.shape[1] == 2
    groups = [Group(name=name, n=n, proportion=hits[name] / n if binary else None) for name, n in sizes.items()]
    for group in groups if 2 < counts.shape[1] <= MOST_SHARES else []:
        group.shares = (counts.loc[group.name] / group.n).to_dict()
    fields: dict[str, Any] = {"groups": groups}
    if counts.shape == (2, 2):
        from statsmodels.stats.proportion import confint_proportions_2indep

        fields["estimate"] = hits.iloc[0] / sizes.iloc[0] - hits.iloc[1] / sizes.iloc[1]
        both = hits.iloc[0], sizes.iloc[0], hits.iloc[1], sizes.iloc[1]
        fields["ci"] = confint_proportions_2indep(*both, method="newcomb")
    return fields
