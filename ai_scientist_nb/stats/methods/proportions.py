"""Exact tests of an outcome with two values: of one proportion, and of a change within pairs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special, stats

from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.effect_sizes import EffectSize
from ai_scientist_nb.stats.evidence import (
    Estimate,
    as_result,
    effect_with_intervals,
)
from ai_scientist_nb.stats.intervals import LEVEL
from ai_scientist_nb.stats.methods.base import (
    Factors,
    Method,
    PairedMethod,
)
from ai_scientist_nb.stats.methods.examples import BY_PERSON, MethodExample
from ai_scientist_nb.stats.model_frame import Observations, require
from ai_scientist_nb.stats.power import PowerDesign
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Finding, Group, Interval, Result


class _OfShares(Method):
    outcome = "events"
    centre = "proportion"
    estimate_scale = "proportions"
    power_scale, power_facts = "odds_ratio", ("base_rate",)


class Binomial(_OfShares):
    """The test of one proportion against `mu`."""

    name, title, position = "binomial", "the exact binomial test", 190
    least_predictors = most_predictors = 0
    scale = "standard deviations"
    effect_sizes = (
        EffectSize(
            "cohen_h",
            "*h*",
            "Cohen’s *h*, with an interval from Clopper and Pearson’s for the proportion",
            "association",
            can_pass_one=True,
        ),
    )

    def fit(self, seen: Observations, alpha: float) -> Result:
        """Without `mu` the proportion is only estimated."""
        events, n, mu = int(seen.outcome.sum()), len(seen.frame), seen.hypothesis.mu
        finding = Finding(estimate=events / n, ci=_clopper_pearson(events, n, LEVEL))
        if mu is not None:
            finding.p = stats.binomtest(events, n, mu, seen.alternative).pvalue
            size = _converted("cohen_h", events, n, lambda share: _angle(share) - _angle(mu), alpha)
            finding = finding.model_copy(update=size)
        return as_result(finding, seen, groups=[Group(name=seen.formula.outcome, n=n, proportion=events / n)])

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        """By the normal approximation, with a correction for continuity."""
        null = design.base_rate
        actual = special.expit(special.logit(null) + math.log(effect))
        critical = special.ndtri(1 - design.alpha / design.tails) * math.sqrt(n * null * (1 - null)) + 0.5
        return float(special.ndtr((n * abs(actual - null) - critical) / math.sqrt(n * actual * (1 - actual) + 1e-12)))

    def power_design(self, design: PowerDesign, factors: Factors) -> PowerDesign:
        return replace(design, base_rate=factors.hypothesis.mu or design.base_rate)

    def details(self, hypothesis: Hypothesis, result: Result) -> list[str]:
        return ["The proportion had Clopper and Pearson’s interval."]

    def example(self) -> MethodExample:
        return MethodExample("hit ~ 1", {"mu": 0.5})

    def python(self, code: PythonCode) -> Lines:
        test = f"stats.binomtest(int({code.outcome}.sum()), len(rows), {code.null}, alternative={code.alternative})"
        return [f"estimate = {code.outcome}.mean()", *([f"p = {test}.pvalue"] if code.null else [])]

    def r(self, code: RCode) -> Lines:
        test = f"binom.test(sum({code.outcome}), nrow(rows), {code.null}, alternative = {code.alternative})"
        return [f"estimate <- mean({code.outcome})", *([f"p <- {test}$p.value"] if code.null else [])]


class McNemar(_OfShares, PairedMethod):
    """The test of a change in a proportion within pairs."""

    name, title, position = "mcnemar", "McNemar’s exact test", 200
    scale, power_is_of_effect = "ratio", True
    power_assumes = ("pairs that differ as often as unrelated answers would",)

    def fit(self, seen: Observations, alpha: float) -> Result:
        """Test the pairs that differ, with Bonett and Price's interval for the change in proportion."""
        pairs = seen.pairs()
        n, change = len(pairs), pairs.iloc[:, 0] - pairs.iloc[:, 1]
        require(n >= 2, f"only {n} subjects were measured in both conditions")
        first, second = int((change > 0).sum()), int((change < 0).sum())
        up, down = (first + 1) / (n + 2), (second + 1) / (n + 2)
        low, high = Estimate(up - down, np.sqrt((up + down - (up - down) ** 2) / (n + 2))).interval(LEVEL)
        size: dict[str, Any] = {}
        if first and second:  # Otherwise the odds ratio is zero or infinite.
            size = _converted("odds_ratio", first, first + second, lambda share: share / (1 - share), alpha)
        p = stats.binomtest(first, first + second, 0.5, seen.alternative).pvalue if first + second else 1
        return as_result(
            Finding(p=p, estimate=(first - second) / n, ci=(max(low, -1), min(high, 1)), **size),
            seen,
            n=n,
            groups=[Group(name=str(name), n=n, proportion=values.mean()) for name, values in pairs.items()],
            extra={"first_only": first, "second_only": second},
            cautions=seen.left_out(n),
        )

    def misfits(self, seen: Observations) -> Iterator[str]:
        if seen.subject and seen.frame.duplicated([seen.subject, *seen.formula.predictors]).any():
            yield f"needs one answer from each {seen.subject} in each condition. Leave `test` out to have one chosen."

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        differing = 2 * design.base_rate * (1 - design.base_rate)
        return Binomial().power(replace(design, base_rate=0.5), effect, n * differing)

    def details(self, hypothesis: Hypothesis, result: Result) -> list[str]:
        return ["The difference in proportions had Bonett and Price’s interval."]

    def remark(self, result: Result) -> str:
        assert result.extra
        first, second = result.extra["first_only"], result.extra["second_only"]
        return f"It rests on the pairs that differed: {first:,.0f} one way and {second:,.0f} the other."

    def example(self) -> MethodExample:
        return MethodExample("hit ~ time", BY_PERSON | {"where": "item == 1"}, labels="time")

    def python(self, code: PythonCode) -> Lines:
        return [
            *code.pairs(),
            "estimate, differing = (first - second).mean(), (first != second).sum()",
            f"p = stats.binomtest((first > second).sum(), differing, alternative={code.alternative}).pvalue"
            " if differing else 1",
        ]

    def r(self, code: RCode) -> Lines:
        test = f"binom.test(sum(first > second), sum(first != second), alternative = {code.alternative})"
        return [
            *code.pairs(),
            "estimate <- mean(first - second)",
            f"p <- if (any(first != second)) {test}$p.value else 1",
        ]


def _angle(share: float) -> float:
    return 2 * np.arcsin(np.sqrt(share))


def _clopper_pearson(events: int, n: int, level: float) -> Interval:
    low, high = stats.binomtest(events, n).proportion_ci(level)
    return low, high


def _converted(name: str, events: int, n: int, convert: Callable[[float], float], alpha: float) -> dict[str, Any]:
    def interval(level: float) -> Interval:
        low, high = _clopper_pearson(events, n, level)
        return convert(low), convert(high)

    return effect_with_intervals(name, convert(events / n), interval, alpha)
