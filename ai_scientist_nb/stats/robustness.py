"""Whether a verdict survives other defensible analyses."""

from collections.abc import Callable, Iterable, Mapping

import pandas as pd

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.stats.catalogue import as_alternative
from ai_scientist_nb.stats.expressions import columns_in
from ai_scientist_nb.stats.formula import parse_formula, parse_term
from ai_scientist_nb.stats.model_frame import CannotTest
from ai_scientist_nb.stats.pairs import same_pair
from ai_scientist_nb.stats.verdicts import judge
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.plan import Alternative, Hypothesis, Plan
from ai_scientist_nb.study.results import Finding, Result, Variant

# Effects of one family are on one scale, so the plan's smallest effect applies to each of them.
FAMILIES = (
    {"cohen_d", "cohen_d_av"},
    {"r", "rho", "partial_r"},
    {"eta_squared", "partial_eta_squared", "weighted_eta_squared", "epsilon_squared", "r_squared"},
)


def described(change: str | Alternative) -> str:
    """Return a few words that tell an alternative from the planned analysis."""
    alternative = as_alternative(change)
    wordings = {"test": "{}", "formula": "{}", "where": "where {}", "table": "table {}"}
    parts = [
        ("robust errors" if value else "classical errors")
        if field == "robust"
        else wordings.get(field, field + " {}").format(value)
        for field, value in alternative.plain().items()
    ]
    return alternative.label or "; ".join(parts)


def is_same_claim(planned: Hypothesis, other: Hypothesis, plan: Plan, tables: Mapping[str, pd.DataFrame]) -> bool:
    """Return whether the other analysis has the same outcome and tested predictors, or ones made from them."""
    if planned is other:
        return True
    names = [parse_formula(str(each.formula)).outcome for each in (planned, other)]
    both = tables[str(other.table)].select_dtypes("number").filter(dict.fromkeys(names))
    if planned.direction and both.shape[1] == 2 and both.corr().iloc[0, 1] < 0:  # It runs the other way, as 1 / x does.
        return False
    made = {each.name: each.items or columns_in(each.definition or "") for each in plan.variable}

    def sources(names: Iterable[str]) -> set[str]:
        found = set(names)
        for name in reversed(made):
            found |= set(made[name]) if name in found else set()
        return found

    def parts(hypothesis: Hypothesis) -> tuple[set[str], list[set[str]]]:
        formula = parse_formula(str(hypothesis.formula))
        term = parse_term(hypothesis.term) if hypothesis.term else formula.terms[0] if formula.terms else ()
        return sources(formula.measures), [sources([name]) for name in term]

    (outcome, term), (other_outcome, other_term) = parts(planned), parts(other)
    is_whole = not planned.term and len(parse_formula(str(planned.formula)).terms) > 1
    same_term = len(term) == len(other_term) and all(any(a & b for b in other_term) for a in term)
    return bool(outcome & other_outcome) and (is_whole or same_term or not (term and other_term))


def variant(name: str, change: str, rerun: Callable[[], Result], lock: Lock, results: dict[str, Result]) -> Variant:
    """Run another analysis in the hypothesis's place in the family of tests, and judge it by the same rule."""
    try:
        result = rerun()
    except (CannotTest, BadInput) as error:
        return Variant(change=change, failure=str(error).partition(". ")[0].rstrip("."))
    names = {each.effect.name if each.effect else "" for each in (result, results[name])}
    if len(names) > 1 and not any(names <= family for family in FAMILIES):
        result.equivalence_ci = None
    planned, judged = judge(lock, results)[name].verdict, judge(lock, results | {name: result})[name]
    return Variant(
        change=change,
        test=judged.test,
        n=judged.n,
        finding=Finding(**{field: getattr(judged, field) for field in Finding.model_fields}),
        verdict=judged.verdict,
        holds=judged.verdict == planned if planned else None,
        pair=same_pair(result, widest) if (widest := results[name].widest) else None,
    )
