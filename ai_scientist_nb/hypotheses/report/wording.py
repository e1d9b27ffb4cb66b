"""Fill in the templates in which a method words its analysis and its result."""

from ai_scientist_nb.documents.markdown import Markup, listed
from ai_scientist_nb.hypotheses.report.labels import Labels
from ai_scientist_nb.stats.formula import Formula, parse_formula
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.stats.terms import term_of
from ai_scientist_nb.study.plan import Hypothesis


def filled(template: str, hypothesis: Hypothesis, labels: Labels, **more: str) -> Markup:
    """Return the template with the hypothesis's columns, as they are called in print."""
    formula = parse_formula(str(hypothesis.formula))
    causes = [name for name in formula.predictors if name != hypothesis.mediator]
    term = term_of(hypothesis) or tuple(causes[:1])
    others, mediator = [name for name in causes if name not in term], hypothesis.mediator
    if "{mediator}" in template and mediator is None:  # Before there are data, the plan may only imply it.
        mediator = others.pop() if len(others) == 1 else "a mediator"
    controls = labels.of_all(others)
    words = {
        "method": method_of(hypothesis.test).title,
        "outcome": labels.of(formula.outcome),
        "share": share_of_trials(formula, labels) if formula.trials else "",
        "term": labels.of_term(term),
        "terms": _terms(formula, labels),
        "mediator": labels.of(mediator) if mediator else "",
        "controls": f", controlling for {controls}" if controls else "",
        "structure": _structure(formula, labels),
    }
    return Markup(template.format_map(words | more))


def share_of_trials(formula: Formula, labels: Labels) -> Markup:
    """Return what events out of trials measure."""
    events, other = labels.of(formula.outcome), labels.of(str(formula.trials))
    return Markup(
        f"the share of {events} " + (f"among {events} and {other}" if formula.counts_failures else f"out of {other}")
    )


def _terms(formula: Formula, labels: Labels) -> str:
    def said(term: tuple[str, ...]) -> str:
        if len(term) == 1:
            return labels.of(term[0]) + (" (as a factor)" if term[0] in formula.factors else "")
        is_only = len(formula.terms) == 3 and len(formula.predictors) == 2
        return "their interaction" if is_only else f"the {labels.of_term(term)} interaction"

    return listed([said(term) for term in formula.terms])


def _structure(formula: Formula, labels: Labels) -> str:
    parts = []
    for effect in formula.random:
        what = ["intercepts"] if effect.intercept else []
        if effect.slopes:
            what.append(f"slopes of {listed([labels.of_term(term) for term in effect.slopes])}")
        parts.append(f"random {' and '.join(what)} by {labels.of_term(effect.group)}")
    if formula.exposure:
        parts.append(f"{labels.of(formula.exposure)} as the exposure")
    if formula.strata:
        parts.append(f"a baseline hazard for each {labels.of_all(list(formula.strata))}")
    return f", with {', and '.join(parts)}" if parts else ""
