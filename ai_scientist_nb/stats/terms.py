"""The formula of a hypothesis and the term that it tests, as far as the plan alone says."""

from ai_scientist_nb.stats.curves import CurveFormula
from ai_scientist_nb.stats.formula import Formula, Term, parse_formula, parse_term
from ai_scientist_nb.study.plan import Hypothesis


def formula_of(hypothesis: Hypothesis) -> Formula | None:
    """Return the parsed formula, which custom code may lack."""
    return parse_formula(hypothesis.formula) if hypothesis.formula else None


def term_of(hypothesis: Hypothesis) -> Term:
    """Return the term under test. It is empty for a test of one sample, of a whole model, or by custom code."""
    formula = formula_of(hypothesis)
    if formula is None or hypothesis.against or hypothesis.is_custom:
        return ()
    if not hypothesis.term and (group := curve_group(hypothesis)):
        return (group,)
    if hypothesis.term and (hypothesis.term,) not in formula.terms:
        return parse_term(hypothesis.term)
    return (hypothesis.term,) if hypothesis.term else formula.terms[0] if len(formula.terms) == 1 else ()


def curve_group(hypothesis: Hypothesis) -> str | None:
    """Return the predictor for each of whose groups a curve is fitted, if there is one."""
    formula = formula_of(hypothesis)
    inputs = CurveFormula(hypothesis.curve, formula.predictors).inputs if formula and hypothesis.curve else None
    return next((name for name in formula.predictors if name not in inputs), None) if formula and inputs else None


def interacting(hypothesis: Hypothesis) -> list[str]:
    """Return the predictors that are in an interaction with the tested term."""
    formula, term = formula_of(hypothesis), set(term_of(hypothesis))
    above = [other for other in formula.terms if term < set(other)] if formula and term else []
    return list(dict.fromkeys(name for other in above for name in other if name not in term))
