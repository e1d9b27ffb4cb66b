"""Tests on ranks."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.stats import assumptions, intervals
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.effect_sizes import EffectSize
from ai_scientist_nb.stats.evidence import (
    as_result,
    chi2_size,
    pairwise,
    sized,
    summarise,
)
from ai_scientist_nb.stats.methods.base import (
    Method,
    PairedMethod,
    RepeatedMethod,
    SeveralGroupMethod,
    TwoGroupMethod,
)
from ai_scientist_nb.stats.methods.correlations import BEYOND
from ai_scientist_nb.stats.methods.examples import BY_PERSON, MethodExample
from ai_scientist_nb.stats.model_frame import Observations, differences, require
from ai_scientist_nb.stats.noise import with_true_ties
from ai_scientist_nb.stats.power import PowerDesign
from ai_scientist_nb.stats.simulated_power import (
    Generator,
    group_sizes,
    normal_samples,
    p_values,
    row_ranks,
)
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Finding, Interval, Result

MOST_FOR_EXACT = 50
# Up to so many differences with ties, SciPy tries every way of giving them signs.
MOST_FOR_EVERY_SIGN = 13


class _OnRanks(Method):
    centre = "median"
    power_assumes = ("normal scores",)


class MannWhitney(_OnRanks, TwoGroupMethod):
    """The rank-sum test of two groups."""

    name, title, position = "mann_whitney", "the Mann–Whitney test", 50
    power_scale, power_facts = "d", ("ratio",)

    def fit(self, seen: Observations, alpha: float) -> Result:
        groups = _groups(seen)
        first, second = groups.values()
        checks = assumptions.equal_variances(groups.values()) or None
        finding = _rank_sum(first, second, alpha, seen.alternative)
        return as_result(finding, seen, groups=summarise(seen.groups(), medians=True), checks=checks)

    def simulate(self, design: PowerDesign, effect: float, n: int, random: Generator) -> np.ndarray:
        first, second = group_sizes(design, n)
        total = row_ranks(normal_samples(random, n) + abs(effect) * (np.arange(n) < first))[:, :first].sum(axis=1)
        excess = total - first * (n + 1) / 2
        return p_values(design, (excess - np.sign(excess) / 2) / np.sqrt(first * second * (n + 1) / 12))

    def example(self) -> MethodExample:
        return MethodExample("rating ~ group", BY_PERSON, labels="group")

    def python(self, code: PythonCode) -> Lines:
        method = "exact" if _is_exact(*_groups(code.seen).values()) else "asymptotic"
        samples = ", ".join(code.tied(each, code.seen.outcome) for each in ("first", "second"))
        test = f'stats.mannwhitneyu({samples}, alternative={code.alternative}, method="{method}")'
        return [*code.groups(), f"statistic, p = {test}", "estimate = 2 * statistic / (len(first) * len(second)) - 1"]

    def r(self, code: RCode) -> Lines:
        exact = code.literal(_is_exact(*_groups(code.seen).values()))
        samples = ", ".join(code.tied(each, code.seen.outcome) for each in ("first", "second"))
        test = f"wilcox.test({samples}, alternative = {code.alternative}, exact = {exact})"
        return [*code.groups(), *code.htest(test, "2 * statistic / length(first) / length(second) - 1")]


class Wilcoxon(_OnRanks, PairedMethod):
    """The signed-rank test of pairs, or of one sample against `mu`."""

    name, title, position = "wilcoxon", "Wilcoxon’s signed-rank test", 60
    least_predictors = 0
    estimate_is_centred = True
    power_scale = "dz"

    def fit(self, seen: Observations, alpha: float) -> Result:
        columns, changes = _changes(seen)
        return as_result(
            _signed_rank(changes, alpha, seen.alternative),
            seen,
            n=len(columns),
            groups=summarise(dict(columns.items()), medians=True),
            extra={"nonzero_differences": np.count_nonzero(changes)} if not changes.all() else None,
            cautions=seen.left_out(len(columns)),
        )

    def simulate(self, design: PowerDesign, effect: float, n: int, random: Generator) -> np.ndarray:
        values = normal_samples(random, n) + abs(effect)
        excess = (row_ranks(np.abs(values)) * np.sign(values)).sum(axis=1)
        return p_values(design, (excess - np.sign(excess)) / np.sqrt(n * (n + 1) * (2 * n + 1) / 6))

    def details(self, hypothesis: Hypothesis, result: Result) -> list[str]:
        return ["Differences of zero were left out of the ranking."]

    def remark(self, result: Result) -> str:
        used = (result.extra or {}).get("nonzero_differences")
        return f"Both rest on the {used:,.0f} of {result.n:,} differences that were not zero." if used else ""

    def example(self) -> MethodExample:
        return MethodExample("rating ~ time", BY_PERSON, labels="time")

    def python(self, code: PythonCode) -> Lines:
        lines, changes = _written_changes(code)
        return [
            *lines,
            f"changes = {changes}",
            "changes = changes[changes != 0]",
            "ranks = changes.abs().rank()",
            "statistic = min(ranks[changes > 0].sum(), ranks[changes < 0].sum())",
            "estimate = (np.sign(changes) * ranks).sum() / ranks.sum()  # The rank-biserial correlation.",
            f"p = stats.wilcoxon(changes, alternative={code.alternative}).pvalue",
        ]

    def r(self, code: RCode) -> Lines:
        lines, changes = _written_changes(code)
        sizes = np.abs(with_true_ties(_changes(code.seen)[1].to_numpy()))
        n, has_ties = np.count_nonzero(sizes), len(np.unique(sizes[sizes > 0])) < np.count_nonzero(sizes)
        lines += [
            f"changes <- {changes}",
            "changes <- changes[changes != 0]",
            "ranks <- rank(abs(changes))",
            "statistic <- min(sum(ranks[changes > 0]), sum(ranks[changes < 0]))",
            "estimate <- sum(sign(changes) * ranks) / sum(ranks)  # The rank-biserial correlation.",
        ]
        if has_ties and n <= MOST_FOR_EVERY_SIGN:
            beyond = BEYOND[code.seen.alternative].format("null", "sum(sign(changes) * ranks)")
            signs = "as.matrix(expand.grid(rep(list(c(-1, 1)), length(ranks))))"
            return [*lines, f"null <- {signs} %*% ranks  # Exact, despite the ties.", f"p <- mean({beyond})"]
        exact = code.literal(not has_ties and n <= MOST_FOR_EXACT)
        test = f"wilcox.test(changes, alternative = {code.alternative}, exact = {exact}, correct = FALSE)"
        return [*lines, f"p <- {test}$p.value"]


class KruskalWallis(_OnRanks, SeveralGroupMethod):
    """The rank-sum test of several groups."""

    name, title, position = "kruskal", "the Kruskal–Wallis test", 90
    has_one_tailed_form = False
    power_scale, power_facts = "f", ("groups",)
    effect_sizes = (
        EffectSize(
            "epsilon_squared",
            "ε²",
            "the share of the ranks’ variance explained (ε²), with an approximate interval",
            "variance",
        ),
    )

    def fit(self, seen: Observations, alpha: float) -> Result:
        groups = _groups(seen)
        h, p = stats.kruskal(*groups.values())
        size = chi2_size("epsilon_squared", h, len(groups) - 1, len(seen.frame) - 1, alpha)
        finding = Finding(symbol="H", statistic=h, df=[len(groups) - 1], p=p, **size)
        if seen.hypothesis.direction:  # Two groups, so there is a sign for the verdict.
            first, second = groups.values()
            signed = _rank_sum(first, second, alpha)
            finding = finding.model_copy(update={name: getattr(signed, name) for name in size})
        return as_result(
            finding,
            seen,
            groups=summarise(seen.groups(), medians=True),
            checks=assumptions.equal_variances(groups.values()) or None,
            comparisons=pairwise(seen, lambda first, second: _rank_sum(groups[first], groups[second], alpha)),
        )

    def simulate(self, design: PowerDesign, effect: float, n: int, random: Generator) -> np.ndarray:
        member = np.eye(design.groups)[np.arange(n) % design.groups]
        totals = (row_ranks(normal_samples(random, n) + member @ _spaced(effect, design.groups)) - (n + 1) / 2) @ member
        return special.chdtrc(design.groups - 1, (totals**2 / member.sum(axis=0)).sum(axis=1) * 12 / (n * (n + 1)))

    def check_power_design(self, design: PowerDesign) -> None:
        if design.tails == 1:
            raise BadInput("This test has no one-tailed form.")

    def example(self) -> MethodExample:
        return MethodExample("rating ~ condition")

    def python(self, code: PythonCode) -> Lines:
        groups = f"{code.tied(code.outcome, code.seen.outcome)}.groupby({code.predictor})"
        return [f"statistic, p = stats.kruskal(*[values for _, values in {groups}])"]

    def r(self, code: RCode) -> Lines:
        return code.htest(f"kruskal.test({code.tied(code.outcome, code.seen.outcome)}, factor({code.predictor}))")


class Friedman(_OnRanks, RepeatedMethod):
    """The test of three or more conditions, ranked within each subject."""

    name, title, position = "friedman", "Friedman’s test", 120
    most_predictors = 1
    has_one_tailed_form = False
    statistic_shows_n = True
    power_scale, power_facts = "f", ("levels", "correlation")
    effect_sizes = (
        EffectSize("kendall_w", "Kendall’s *W*", "Kendall’s *W*, with an approximate interval", "association"),
    )

    def fit(self, seen: Observations, alpha: float) -> Result:
        wide = pd.DataFrame(seen.wide([seen.focus]), columns=seen.coded(seen.focus)[1]).dropna()
        n, k = wide.shape
        require(k >= 3, 'there are only two conditions, for which the test is "wilcoxon"')
        require(n >= 3, f"only {n} subjects were measured in every condition")
        chi2, p = stats.friedmanchisquare(*with_true_ties(wide.to_numpy()).T)
        require(np.isfinite(chi2), "no subject's values differ between the conditions")
        size = chi2_size("kendall_w", chi2, k - 1, n * (k - 1), alpha)
        return as_result(
            Finding(symbol="chi2", statistic=chi2, df=[k - 1], p=p, **size),
            seen,
            n=n,
            groups=summarise(dict(wide.items()), medians=True),
            cautions=seen.left_out(n),
            comparisons=pairwise(seen, lambda first, second: _signed_rank(differences(wide[[first, second]]), alpha)),
        )

    def simulate(self, design: PowerDesign, effect: float, n: int, random: Generator) -> np.ndarray:
        k = design.levels
        totals = (
            row_ranks(normal_samples(random, n, k) * np.sqrt(1 - design.correlation) + _spaced(effect, k)) - (k + 1) / 2
        ).sum(axis=1)
        return special.chdtrc(k - 1, (totals**2).sum(axis=1) * 12 / (n * k * (k + 1)))

    def check_power_design(self, design: PowerDesign) -> None:
        if design.levels < 3:
            raise BadInput("friedman needs at least three --levels.")

    def python(self, code: PythonCode) -> Lines:
        return [
            code.wide(),
            f"statistic, p = stats.friedmanchisquare(*{code.tied('wide', code.seen.outcome)}.T.values)",
        ]

    def r(self, code: RCode) -> Lines:
        return [code.wide(), *code.htest(f"friedman.test({code.tied('wide', code.seen.outcome)})")]


def _spaced(f: float, count: int) -> np.ndarray:
    return (np.arange(count) - (count - 1) / 2) / np.arange(count).std() * f


def _groups(seen: Observations) -> dict[str, pd.Series]:
    codes, levels = seen.coded(seen.focus)
    values = pd.Series(with_true_ties(seen.outcome.to_numpy(float)))
    return {level: values[codes == levels.index(level)] for level in seen.levels(seen.focus)}


def _is_exact(x: Any, y: Any) -> bool:
    return max(len(x), len(y)) < MOST_FOR_EXACT and len(np.union1d(x, y)) == len(x) + len(y)


def _changes(seen: Observations) -> tuple[pd.DataFrame, pd.Series]:
    """The columns of a signed-rank test, and their differences from each other or from `mu`."""
    if seen.contrast:
        require(len(pairs := seen.pairs()), "no subject was measured in both conditions")
        return pairs, differences(pairs)
    column = seen.frame[[seen.formula.outcome]].astype(float)
    return column, differences(pd.concat([column, 0 * column + (seen.hypothesis.mu or 0)], axis=1))


def _written_changes(code: PythonCode | RCode) -> tuple[Lines, str]:
    """The lines that the differences need, and their expression."""
    seen = code.seen
    text = "first - second" if seen.contrast else f"{code.outcome} - {code.literal(seen.hypothesis.mu or 0)}"
    return code.pairs() if seen.contrast else [], code.tied(text, _changes(seen)[1], are_derived=True)


def _rank_sum(first: pd.Series, second: pd.Series, alpha: float, alternative: str = "two-sided") -> Finding:
    x, y = np.sort(first), np.sort(second)
    require(min(len(x), len(y)) >= 2, "a group has only one observation")
    require(min(x[0], y[0]) < max(x[-1], y[-1]), "the values do not vary")
    u, p = stats.mannwhitneyu(x, y, alternative=alternative, method="exact" if _is_exact(x, y) else "asymptotic")
    variance = _dominance(x, y).var(ddof=1) / len(x) + _dominance(y, x).var(ddof=1) / len(y)
    size = _biserial(2 * u / (len(x) * len(y)) - 1, variance, min(len(x), len(y)), alpha)
    return Finding(symbol="U", statistic=u, p=p, **size)


def _signed_rank(changes: pd.Series, alpha: float, alternative: str = "two-sided") -> Finding:
    values = np.sort(with_true_ties(changes.to_numpy()))
    values = values[values != 0]
    require(len(values) >= 3, f"only {len(values)} of the differences are not zero")
    ranks = stats.rankdata(np.abs(values))
    positive, negative = ranks[values > 0].sum(), ranks[values < 0].sum()
    p = stats.wilcoxon(values, alternative=alternative).pvalue
    variance = 4 * _dominance(values, -values[::-1]).var(ddof=1) / len(values)
    size = _biserial((positive - negative) / ranks.sum(), variance, len(values), alpha)
    return Finding(symbol="T", statistic=min(positive, negative), p=p, **size)


def _dominance(values: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """For each value, the share of `ordered` below it minus the share above it."""
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / len(ordered) - 1


def _biserial(r: float, variance: float, n: int, alpha: float) -> dict[str, Any]:
    def interval(level: float) -> Interval:
        if abs(r) < 1 and variance > 0:
            return intervals.fisher(r, np.sqrt(variance) / (1 - r**2), level)
        # With no overlap there is no variance to go by, but n independent comparisons have all gone one way.
        limit = 2 * ((1 - level) / 2) ** (1 / n) - 1
        return (min(limit, r), 1.0) if r > 0 else (-1.0, max(-limit, r))

    return sized("rank_biserial", r, interval, alpha)
