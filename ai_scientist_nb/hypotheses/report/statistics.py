"""A result in APA style, as Markdown."""

from collections.abc import Callable
from functools import partial

from ai_scientist_nb.stats.methods.registry import effect_size, method_of
from ai_scientist_nb.study.results import Check, Finding, Interval, Result
from ai_scientist_nb.writeup import names, numbers
from ai_scientist_nb.writeup.recorded.printing import printed

# Any other statistic is printed in italics.
SYMBOLS = {"rho": "*r*~s~", "partial_r": "partial *r*", "chi2": "χ²", None: "statistic"}
CORRELATIONS = ("r", "rho", "partial_r")
CHECKS = {
    "shapiro": "Shapiro–Wilk *W*",
    "dagostino": "D’Agostino’s *K*²",
    "levene": "Brown–Forsythe statistic",
    "breusch_pagan": "Breusch–Pagan statistic",
    "interaction": "interaction statistic",
    "expected": "smallest expected count",
    "events": "events per coefficient",
}


def limits(ci: Interval, show: Callable[[float], str]) -> str:
    """Return an interval's limits in brackets."""
    return f"\\[{show(ci[0])}, {show(ci[1])}\\]"


def interval(ci: Interval, show: Callable[[float], str]) -> str:
    """Return a 95% interval with its label."""
    return f"95% CI {limits(ci, show)}"


def is_standardised(result: Finding) -> bool:
    """Return whether the estimate is the effect size itself, and so is not printed twice."""
    return result.effect is not None and result.estimate == result.effect.value


def scale_of(result: Finding) -> Callable[[float], str]:
    """Return how the estimate and its limits are printed."""
    if is_standardised(result):
        return effect_scale(result)
    decimals = numbers.decimals_for(result.se or numbers.half_width(result.ci))
    # What custom code estimates may be a year.
    return partial(printed if isinstance(result, Result) and result.is_custom else numbers.fixed, decimals=decimals)


def effect_scale(result: Finding) -> Callable[[float], str]:
    """Return how the effect size and its limits are printed."""
    assert result.effect
    size, ci = effect_size(result.effect.name), result.effect.ci
    # A ratio's interval is lopsided, and its lower limit must not be rounded to zero.
    spread = min(ci[0] * 2, ci[1] - ci[0]) / 2 if size.is_ratio else numbers.half_width(ci)
    decimals = min(6 if size.is_ratio else 4, max(2, numbers.decimals_for(spread) - 1))
    if 0 < abs(result.effect.value) < 0.005:
        decimals = max(3, decimals)
    return partial(numbers.fixed if size.is_unbounded else numbers.bounded, decimals=decimals)


def estimate(result: Result) -> str:
    """Return the estimate with its interval."""
    assert result.estimate is not None
    show = scale_of(result)
    error = f" ± {show(result.se)} (standard error)" if result.se and result.is_custom else ""
    return show(result.estimate) + error + (f", {interval(result.ci, show)}" if result.ci else "")


def effect(result: Finding) -> str:
    """Return the effect size with its symbol and interval, if there is one."""
    if result.effect is None:
        return ""
    show = effect_scale(result)
    return f"{effect_size(result.effect.name).symbol} = {show(result.effect.value)}, {interval(result.effect.ci, show)}"


def freedom(result: Finding) -> list[str]:
    """Return the degrees of freedom as the p-value used them, so that a reader can recompute it."""
    return [numbers.degrees(df * (result.sphericity.epsilon if result.sphericity else 1)) for df in result.df or []]


def value(result: Finding) -> str:
    """Return the test statistic's value."""
    assert result.statistic is not None
    if result.symbol in ("S", "T", "U"):
        return numbers.fixed(result.statistic, int(result.statistic % 1 > 0))
    return effect_scale(result)(result.statistic) if result.symbol in CORRELATIONS else numbers.fixed(result.statistic)


def statistic(result: Finding) -> str:
    """Return the test statistic with its symbol and degrees of freedom."""
    if result.statistic is None:
        return ""
    inside = _joined(*freedom(result))
    if isinstance(result, Result) and method_of(result.test).statistic_shows_n:
        inside = _joined(inside, f"*N* = {result.n:,}")
    return f"{symbol(result)}({inside}) = {value(result)}" if inside else f"{symbol(result)} = {value(result)}"


def symbol(result: Finding) -> str:
    """Return the symbol of the test statistic."""
    return SYMBOLS.get(result.symbol, f"*{result.symbol}*")


def p_values(result: Result, alpha: float) -> str:
    """Return the p-value, and the adjusted one where there was a correction."""
    if result.p is None:
        return ""
    kinds = ["one-tailed" if result.tails == 1 else "", method_of(result.test).kind_of_p(result)]
    text = " ".join(filter(None, [*kinds, "*p*", numbers.p_value(result.p, alpha)]))
    if result.p_adjusted is None or (result.p_adjusted == result.p and not result.correction):
        return text
    method = names.CORRECTIONS[result.correction or "holm"]
    return f"{text}, {method}-adjusted *p* {numbers.p_value(result.p_adjusted or 0, alpha)}"


def report(result: Result, alpha: float) -> str:
    """Return the whole result: its statistic, p-values, effect size and Bayes factor."""
    evidence = numbers.bayes_factor(result.bf10) if result.bf10 is not None else ""
    evidence = f"two-sided {evidence}" if evidence and result.tails == 1 else evidence
    if result.effect is None:
        return _joined(f"estimate = {estimate(result)}", statistic(result), p_values(result, alpha))
    if result.symbol in CORRELATIONS and result.ci:
        return _joined(statistic(result), interval(result.ci, scale_of(result)), p_values(result, alpha), evidence)
    return _joined(statistic(result), p_values(result, alpha), effect(result), evidence)


def check(found: Check) -> str:
    """Return the figure behind a check of an assumption."""
    shown = numbers.bounded(found.value, 3) if found.method == "shapiro" else numbers.fixed(found.value)
    return _joined(
        f"{CHECKS.get(found.method, found.method)} = {shown}",
        "" if found.p is None else f"*p* {numbers.p_value(found.p, 0.05)}",
    )


def _joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))
