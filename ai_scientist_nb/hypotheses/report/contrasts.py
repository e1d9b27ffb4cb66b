"""Name a model's coefficients by the two levels that each compares."""

from ai_scientist_nb.documents.markdown import capitalised
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.stats.terms import formula_of
from ai_scientist_nb.study.plan import Hypothesis


def contrasts_named(evidence: Evidence, hypothesis: Hypothesis, terms: list[str]) -> dict[str, str]:
    """Return "Arm: test vs. placebo" for the term "arm = test", wherever just one level has no term."""
    formula, names = formula_of(hypothesis), dict[str, str]()
    for column in formula.predictors if formula else ():
        levels = _levels(evidence, hypothesis, column)
        own = {term: term.removeprefix(f"{column} = ") for term in terms if term.startswith(f"{column} = ")}
        own = {term: level for term, level in own.items() if " × " not in level}
        if set(own.values()) < levels and len(rest := levels - set(own.values())) == 1:
            label, reference = capitalised(evidence.name(column)), rest.pop()
            names |= {term: f"{label}: {level} vs. {reference}" for term, level in own.items()}
    return names


def _levels(evidence: Evidence, hypothesis: Hypothesis, column: str) -> set[str]:
    if variable := next((each for each in evidence.plan.variable if each.name == column), None):
        return set(map(str, (variable.codes or {}).values()))
    tables = (entry for entry in evidence.codebook.tables if entry.name == hypothesis.table)
    return {level for entry in tables for each in entry.columns if each.name == column for level in each.levels or ()}
