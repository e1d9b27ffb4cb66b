"""The design of a planned test, in the terms of its power analysis."""

from ai_scientist_nb.stats.directions import names_levels
from ai_scientist_nb.stats.formula import Formula, Term, parse_formula, parse_term
from ai_scientist_nb.stats.methods.base import Factors
from ai_scientist_nb.stats.methods.correlations import POWER_ONLY
from ai_scientist_nb.stats.methods.registry import method_of, methods
from ai_scientist_nb.stats.model_frame import Observations
from ai_scientist_nb.stats.power import PowerAnalysis, PowerDesign
from ai_scientist_nb.study.plan import Hypothesis, Protocol


def power_analyses() -> dict[str, PowerAnalysis]:
    """Return every test whose power can be worked out, by its name."""
    return {each.name: each for each in (*methods().values(), *POWER_ONLY) if each.power_scale}


def factors_of(hypothesis: Hypothesis, declared: Protocol, seen: Observations | None) -> Factors:
    """Return the shape of a hypothesis's test, from its rows or, if it has none yet, from the protocol."""
    method, formula = method_of(hypothesis.test), parse_formula(str(hypothesis.formula))
    if seen:
        names = formula.columns if method.is_of_counts_table else filter(seen.is_factor, formula.predictors)
        levels, within = {name: len(seen.levels(name)) for name in names}, seen.within
    else:
        levels = dict.fromkeys(formula.predictors if method.on_factors else (), 2) | declared.levels
        within = formula.predictors if method.design == "within" else declared.within
    is_contrast = bool(hypothesis.contrast or names_levels(hypothesis))
    return Factors(hypothesis, formula, seen, levels, within, _tested_terms(hypothesis, formula), is_contrast)


def design_for(factors: Factors, alpha: float) -> PowerDesign:
    """Return what the power analysis of a hypothesis's method needs to know."""
    method = method_of(factors.hypothesis.test)
    return method.power_design(PowerDesign(method, method.usual_groups, alpha, factors.hypothesis.tails), factors)


def _tested_terms(hypothesis: Hypothesis, formula: Formula) -> list[Term]:
    if hypothesis.term:
        return [(hypothesis.term,) if (hypothesis.term,) in formula.terms else parse_term(hypothesis.term)]
    smaller = parse_formula(hypothesis.against).terms if hypothesis.against else ()
    return [term for term in formula.terms if set(term) not in map(set, smaller)]
