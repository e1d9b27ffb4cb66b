"""An exploration's answer in two sentences: what held and how large it is, and what the verdicts rest on."""

from ai_scientist_nb.hypotheses.findings import caveats_of, outcome_of, size_in_words
from ai_scientist_nb.stats.formula import parse_formula
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.exploration import Opening
from ai_scientist_nb.study.findings import ESTIMATED
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.results import Result, Results, Variant

CLAUSES = {
    "supported": "“{claim}” was confirmed ({size})",
    "reversed": "“{claim}” was not confirmed as explored, since the sealed rows show the opposite effect ({size})",
    "contradicted": "“{claim}” was contradicted ({size})",
    "absent": "“{claim}” was not confirmed, and any effect is too small to matter ({size})",
    "inconclusive": "“{claim}” was neither confirmed nor ruled out ({size})",
    "exploratory": "“{claim}” has no verdict ({size})",
    ESTIMATED: "“{claim}” was estimated ({size})",
}
WITH_SLOPES = ("linear", "mixed")


def answer_of(study: Study) -> str:
    """Return each claim with its verdict and its estimate from all rows, and then what the sealed rows alone gave."""
    plan, results = study.load(Lock, layout.LOCK).plan, study.load(Results, layout.RESULTS).results
    opening, clauses, sealed = study.load(Opening, layout.OPENING), [], []
    for each in plan.hypothesis:
        claim, result = " ".join(each.statement.split()).rstrip("."), results.get(each.id)
        if result is None:
            clauses.append(f"there is no result for “{claim}”")
            continue
        if whole := _on_all_rows(result, opening.whole.get(each.id)):
            size = f"on all {whole.n:,} observations, {_size(plan, each, whole)}"
            sealed.append(f"{size_in_words(plan, each, result)} ({each.id})")
        else:
            size = f"in the sealed part, {_size(plan, each, result)}"
        outcome = "reversed" if opening.is_reversed(each, result) else outcome_of(result)
        clauses.append(CLAUSES[outcome].format(claim=claim, size=size))
    found, basis = "; ".join(clauses), "Only the sealed part can confirm a finding"
    if sealed:
        basis = "Estimates from all rows may be flattered by the search, and only the sealed part can confirm one: "
        basis += f"it gave {'; '.join(sealed)}"
    return f"{found[0].upper()}{found[1:]}. {basis}{caveats_of(plan, results)}."


def _on_all_rows(result: Result, whole: Variant | None) -> Result | None:
    """The same result with the numbers from both parts, if those are on its scale and say as much."""
    if not (whole and whole.finding and whole.n) or whole.test != result.test:
        return None
    if result.widest or len(result.groups or []) > 2:
        return None
    numbers = {name: getattr(whole.finding, name) for name in ("p", "estimate", "se", "ci", "effect")}
    return result.model_copy(update={**numbers, "n": whole.n})


def _size(plan: Plan, hypothesis: Hypothesis, result: Result) -> str:
    """A slope says what it is of."""
    size = size_in_words(plan, hypothesis, result)
    if result.test not in WITH_SLOPES or result.groups or size[0].isalpha():
        return size
    predictors = parse_formula(str(hypothesis.formula)).predictors
    term = hypothesis.term or next(iter(predictors), "")
    return f"the coefficient of {plan.labels.get(term, term)} is {size}" if term else size
