"""Correlations, and tests of independence in a table of counts."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ai_scientist_nb.stats import assumptions, intervals, linear, permutations
from ai_scientist_nb.stats.evidence import (
    Estimate,
    as_result,
    bayes_factor_r,
    chi2_size,
    effect_with_intervals,
    require,
    sized,
)
from ai_scientist_nb.stats.observations import Observations
from ai_scientist_nb.stats.ranks import with_true_ties
from ai_scientist_nb.study.results import Check, Finding, Group, Interval, Result

SMALLEST_EXPECTED_COUNT = 5
MOST_FOR_CONDITIONAL = 5000
MOST_SHARES = 8
SIMULATED_TABLES = 99_999


def pearson(seen: Observations, alpha: float) -> Result:
    x, y = seen.predictor.to_numpy(float), seen.outcome.to_numpy(float)
    result = _correlation(x, y, "r", seen, alpha)
    r = float(result.statistic or 0)
    result.bf10 = bayes_factor_r(r, len(x))
    result.checks = [*assumptions.normality(x), *assumptions.normality(y)]
    result.checks = sorted(result.checks, key=lambda check: check.p or 0)[:1] or None
    return result


def spearman(seen: Observations, alpha: float) -> Result:
    x, y = (stats.rankdata(with_true_ties(values.to_numpy(float))) for values in (seen.predictor, seen.outcome))
    result = _correlation(x, y, "rho", seen, alpha)
    if len(x) <= permutations.MOST_FOR_RANDOM:
        result.p = permutations.rank_correlation_p(x, y, seen.alternative)
        result.extra = {"permutations": permutations.orders_tried(len(x))}
    return result


def _correlation(x: np.ndarray, y: np.ndarray, name: str, seen: Observations, alpha: float) -> Result:
    n = len(x)
    require(n >= 4, f"only {n} observations remain")
    r, p = stats.pearsonr(x, y, alternative=seen.alternative)
    se = np.sqrt((1 + (name == "rho") * r**2 / 2) / (n - 3))  # For ranks, Bonett and Wright's standard error.

    def interval(level: float) -> Interval:
        # Ranks in perfect order have no spread to go by, so the interval is that of one swap from it, and reaches it.
        nearest = 1 - 12 / (n**3 - n) if name == "rho" and abs(r) > 1 - 1e-12 else 1
        low, high = intervals.fisher(np.clip(r, -nearest, nearest), se, level)
        return (low, high) if nearest == 1 else (low, r) if r > 0 else (r, high)

    size = sized(name, r, interval, alpha)
    return as_result(Finding(symbol=name, statistic=r, df=[n - 2], p=p, **size), seen)


def partial_correlation(seen: Observations, alpha: float) -> Result:
    result = linear.linear(seen, alpha)
    assert result.effect
    r = result.effect.value
    fields = {"symbol": "partial_r", "statistic": r, "estimate": r, "ci": result.effect.ci}
    return result.model_copy(update=fields | dict.fromkeys(("se", "terms", "extra")))


def counts_of(seen: Observations) -> pd.DataFrame:
    """A row for each level of the predictor, and a column for each level of the outcome."""
    (rows, groups), (columns, outcomes) = seen.coded(seen.focus), seen.coded(seen.formula.outcome)
    counts = np.bincount(rows * len(outcomes) + columns, minlength=len(groups) * len(outcomes))
    return pd.DataFrame(counts.reshape(len(groups), -1), groups, outcomes).loc[seen.levels(seen.focus)]


def chi_square(seen: Observations, alpha: float) -> Result:
    counts = counts_of(seen)
    test = stats.chi2_contingency(counts)
    least = test.expected_freq.min()
    check = Check(
        assumption="large expected counts", method="expected", value=least, met=least >= SMALLEST_EXPECTED_COUNT
    )
    finding = Finding(symbol="chi2", statistic=test.statistic, df=[test.dof], p=test.pvalue, **_cramer(counts, alpha))
    return as_result(finding, seen, checks=[check], **_shares(counts))


def fisher(seen: Observations, alpha: float) -> Result:
    counts = counts_of(seen)
    if counts.shape != (2, 2):
        # Sorted by their totals, so that the same tables are drawn however the levels are named.
        table = counts.to_numpy()[np.argsort(counts.sum(axis=1))][:, np.argsort(counts.sum())]
        draws = min(SIMULATED_TABLES, max(1999, 20_000_000 // table.size))
        method = stats.MonteCarloMethod(n_resamples=draws, batch=2000, rng=np.random.default_rng(0))
        finding = Finding(p=stats.fisher_exact(table, method=method).pvalue, **_cramer(counts, alpha))
        return as_result(finding, seen, extra={"simulated_tables": draws}, **_shares(counts))
    table = counts.to_numpy()[:, ::-1]  # The odds are of the outcome's last level.
    size = _odds_ratio(table, alpha) if table.all() else _cramer(counts, alpha) | {"equivalence_ci": None}
    return as_result(Finding(p=stats.fisher_exact(table, seen.alternative).pvalue, **size), seen, **_shares(counts))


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
