"""Each hypothesis with its verdict, and the answer in two sentences, for the terminal and the panel.

`scientist status` spares itself SciPy, so only a full report asks a method how its result is printed.
"""

import re
from collections.abc import Mapping

from ai_scientist_nb.data.names import label_and_unit
from ai_scientist_nb.stats.formula import parse_formula
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.findings import ESTIMATED, FindingLine
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.results import Failures, Group, Interval, Result, Results
from ai_scientist_nb.writeup import numbers

CLAUSES = {
    "supported": "the data support “{claim}” ({size})",
    "contradicted": "the data contradict “{claim}” ({size})",
    "absent": "the data speak against any appreciable effect in “{claim}” ({size})",
    "inconclusive": "the data neither support nor rule out “{claim}” ({size})",
    "exploratory": "“{claim}” was only explored ({size})",
    ESTIMATED: "“{claim}” was estimated ({size})",
}


def verdicts_of(study: Study, with_reports: bool) -> list[FindingLine]:
    """Return a line for each planned hypothesis, including those that have no result."""
    plan, results = study.load(Lock, layout.LOCK).plan, study.load(Results, layout.RESULTS).results
    failures, lines = study.load(Failures, layout.FAILURES).reasons, []
    for each in plan.hypothesis:
        line = FindingLine(id=each.id, statement=each.statement, outcome=f"no result: {failures.get(each.id)}")
        if result := results.get(each.id):
            line.outcome, line.notebook, line.cell = outcome_of(result), result.notebook, result.cell
            if line.outcome == ESTIMATED:
                line.report = size_in_words(plan, each, result)
            elif with_reports:
                line.report = _plain_report(result, plan.alpha)
        lines.append(line)
    return lines


def answer_of(study: Study) -> str:
    """Return what was found, and what that rests on, in a plain sentence each."""
    plan, results = study.load(Lock, layout.LOCK).plan, study.load(Results, layout.RESULTS).results
    clauses = []
    for each in plan.hypothesis:
        claim, result = " ".join(each.statement.split()).rstrip("."), results.get(each.id)
        if result is None:
            clauses.append(f"there is no result for “{claim}”")
        else:
            clauses.append(CLAUSES[outcome_of(result)].format(claim=claim, size=size_in_words(plan, each, result)))
    sizes = sorted({result.n for result in results.values() if result.n})
    sample = " to ".join(f"{n:,}" for n in dict.fromkeys([*sizes[:1], *sizes[-1:]]))
    basis = f"That rests on {sample} observations" if sizes else "That rests on the locked plan"
    found = "; ".join(clauses)
    return f"{found[0].upper()}{found[1:]}. {basis}{caveats_of(plan, results)}."


def caveats_of(plan: Plan, results: Mapping[str, Result]) -> str:
    """Return the clauses that end an answer, if it needs any."""
    is_fragile = any(variant.holds is False for result in results.values() for variant in result.robustness or [])
    fragile = ", and a verdict changes under another analysis" if is_fragile else ""
    return fragile + ("; the rest of the question is left to the supporting analyses" if plan.aims else "")


def outcome_of(result: Result) -> str:
    """Return the verdict, or the word for why there is none."""
    return result.verdict or ("exploratory" if result.exploratory else ESTIMATED)


def size_in_words(plan: Plan, hypothesis: Hypothesis, result: Result) -> str:
    """Return the estimate with its interval: as a ratio if it has one, and otherwise in the outcome's own units."""
    effect, groups = result.effect, [] if hypothesis.contrast else result.groups or []
    if widest := result.widest:
        ratio, (first, second) = widest.ratio, widest.levels
        what = f"widest {'ratio' if ratio else 'gap'}{' of slopes' if result.slopes else ''} "
        value, ci = (ratio.value, ratio.ci) if ratio else (widest.estimate, widest.ci)
        return _with_interval(value, ci, what, f" for {first} {'over' if ratio else 'minus'} {second}")
    if effect and (effect.name.endswith("_ratio") or result.estimate in (None, effect.value)):
        is_of_pair = effect.name.endswith("_ratio") and len(groups) > 1
        pair = f" for {groups[0].name} over {groups[1].name}" if is_of_pair else ""
        size = _with_interval(effect.value, effect.ci, f"{effect.name.replace('_', ' ')} ", pair)
        return size if is_of_pair else _extremes(groups) + size
    if result.estimate is None:
        return "not available"
    formula = None if result.is_custom or hypothesis.curve else parse_formula(str(hypothesis.formula))
    after = ""
    if formula and (groups or not formula.terms) and not (result.estimate_of or formula.exposure or formula.trials):
        declared = next((variable.unit for variable in plan.variable if variable.name == formula.outcome), None)
        unit = declared or label_and_unit(plan.labels.get(formula.outcome, formula.outcome))[1]
        after = f" {unit}" if unit else ""
    if len(groups) > 1:
        after += f" for {groups[0].name} minus {groups[1].name}"
    return _with_interval(result.estimate, result.ci, "", after)


def _extremes(groups: list[Group]) -> str:
    """A share of variance does not say which of several groups is which."""
    means = {group.name: group.mean for group in groups if group.mean is not None}
    if len(means) < 3:
        return ""
    low, *_, high = sorted(means, key=means.__getitem__)
    first, last = (f"{numbers.significant(means[name], 3)} for {name}" for name in (low, high))
    return f"unadjusted means from {first} to {last}; "


def _with_interval(value: float, ci: Interval | None, before: str, after: str) -> str:
    decimals = numbers.decimals_for(numbers.half_width(ci)) if ci else 3
    shown, *limits = (numbers.fixed(each, decimals) for each in (value, *(ci or ())))
    text = f"{before}{shown}{after}" + (f", 95% CI {limits[0]} to {limits[1]}" if limits else "")
    return re.sub(r"(10\^−?\d+)\^", r"\1", text)


def _plain_report(result: Result, alpha: float) -> str:
    from ai_scientist_nb.hypotheses.report import statistics

    subscripted = re.sub(r"~([^\W\d]+)~", r"_\1", statistics.report(result, alpha))
    return re.sub(r"[*\\~^]", "", subscripted)
