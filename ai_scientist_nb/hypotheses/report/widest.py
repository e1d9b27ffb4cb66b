"""An omnibus test in the outcome's own units: each group's slope, and the two groups that differ most."""

from functools import partial

from ai_scientist_nb.documents.markdown import Markup, escape, listed
from ai_scientist_nb.hypotheses.report import statistics
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.stats.terms import formula_of, term_of
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Finding, Pair, Result
from ai_scientist_nb.writeup import numbers
from ai_scientist_nb.writeup.quantities import Quantity, interval
from ai_scientist_nb.writeup.recorded.printing import keys_for


def _printed(pair: Pair) -> tuple[Quantity, Quantity, Quantity]:
    """Its ratio if it has one, or else its difference, and the limits."""
    value, ci = (pair.ratio.value, pair.ratio.ci) if pair.ratio else (pair.estimate, pair.ci)
    plain = partial(numbers.fixed, decimals=numbers.decimals_for(numbers.half_width(ci)))
    show = statistics.effect_scale(Finding(effect=pair.ratio)) if pair.ratio else plain
    centre, low, high = (Quantity.of(show(each), each, may_be_ratio=bool(pair.ratio)) for each in (value, *ci))
    return centre, low, high


def column(evidence: Evidence, results: dict[str, Result]) -> tuple[list[str], list[list[str]], str]:
    """Return the heading, cells and note that follow each widest pair through its other analyses. It may be empty."""
    pairs = [pair for each in results.values() for pair in (each.widest, *(v.pair for v in each.robustness or []))]
    if not any(variant.pair for each in results.values() for variant in each.robustness or []):
        return [], [[] for _ in pairs], ""
    planned = evidence.plan.by_id()
    which = [
        _groups(evidence, planned[name], each, each.widest) + (f" for {escape(name)}" if len(planned) > 1 else "")
        for name, each in results.items()
        if each.widest
    ]
    cells: list[list[str]] = [[Markup("{} \\[{}, {}\\]".format(*_printed(pair)) if pair else "")] for pair in pairs]
    note = f"The gap is {listed(which)}, on each analysis’s own scale, with a Bonferroni-adjusted interval."
    return ["Gap [95% CI]"], cells, note


def references(result: Result) -> dict[str, str]:
    """Return the values that prose may cite, by the ends of their names."""
    slopes, values = result.slopes or [], dict[str, str]()
    for key, line in zip(keys_for([str(each.name) for each in slopes], "group"), slopes, strict=True):
        values[f"slope.{key}"] = Quantity.of(statistics.scale_of(line)(line.estimate or 0), line.estimate or 0)
    if result.widest:
        centre, low, high = _printed(result.widest)
        values |= {"widest": centre, "widest.ci": interval(low, high), "widest.low": low, "widest.high": high}
    return values


def _groups(evidence: Evidence, hypothesis: Hypothesis, result: Result, pair: Pair) -> Markup:
    """Which group is taken from which, as in "diet 3 minus diet 1"."""
    term = term_of(hypothesis)
    factor = term[0] if not result.slopes else _factor(result, term)
    first, second = (evidence.labels.level(factor, level) if factor else escape(level) for level in pair.levels)
    return Markup(f"{first} {'over' if pair.ratio else 'minus'} {second}")


def _factor(result: Result, term: tuple[str, ...]) -> str | None:
    """Of a factor and a number, the one whose levels have coefficients."""
    lines = [str(line.name) for line in result.terms or []]
    return next((name for name in term if any(line.startswith(f"{name} = ") for line in lines)), None)


def sentence(evidence: Evidence, hypothesis: Hypothesis, result: Result) -> str:
    """Return the sentence on the two groups that differ most, if the test is of several."""
    if not ((pair := result.widest) and (formula := formula_of(hypothesis))):
        return ""
    centre, low, high = _printed(pair)
    scale, size = method_of(result.test).estimate_scale, str(centre)
    what = "slope" if result.slopes else escape(hypothesis.parameter or scale or "")
    if pair.ratio:
        what, size = "slope" if result.slopes else "", f"a ratio of {centre}"
    elif not what:
        size = evidence.labels.in_units(centre, formula.outcome)
    return (
        f"The widest gap{f' in {what}' if what else ''} between two groups, "
        f"{_groups(evidence, hypothesis, result, pair)}, was {size}, {interval(low, high)}, "
        "with the interval Bonferroni-adjusted for all the comparisons."
    )
