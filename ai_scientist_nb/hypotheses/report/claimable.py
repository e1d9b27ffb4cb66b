"""What a sentence can claim of each hypothesis's result, and of the other terms of its model."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, permutations

from ai_scientist_nb.hypotheses.report.conclusions import FOUND, among, clause
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.hypotheses.report.model_terms import ModelTerm, model_terms
from ai_scientist_nb.stats.methods.registry import effect_size
from ai_scientist_nb.stats.terms import formula_of, term_of
from ai_scientist_nb.stats.verdicts import observed_sign
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Effect, Finding, Group, Result
from ai_scientist_nb.writeup.claimable import Claimable, Outcome, Shown, sign_of
from ai_scientist_nb.writeup.drafting.context import compact

# The sizes that are conventionally medium and large, by family. A ratio's are logarithms.
SIZES = {
    "difference": (0.5, 0.8),
    "correlation": (0.3, 0.5),
    "association": (0.3, 0.5),
    "variance": (0.06, 0.14),
    "ratio": (math.log(1.5), math.log(3)),
}
MOST_TERMS = 12


def claimable(evidence: Evidence, hypothesis: Hypothesis) -> Iterator[Claimable]:
    """Yield a hypothesis's result, and then each other term of its model's table."""
    result, formula = evidence.results.get(hypothesis.id), formula_of(hypothesis)
    if result is None:
        stated = f"“{hypothesis.statement.rstrip('.')}” held"
        yield Claimable(hypothesis.id, stated, Outcome("no result"), traits={"supported": False})
        return
    tested = set(term_of(hypothesis) or (formula.predictors if formula else ()))
    manipulated, alpha = set(evidence.plan.protocol.manipulated), evidence.plan.alpha
    yield replace(_planned(evidence, hypothesis, result), is_causal=bool(tested & manipulated))
    terms = model_terms(evidence, hypothesis, formula, result) if formula and not result.is_custom else ()
    for number, term in enumerate(islice(terms, MOST_TERMS), 1):
        columns = {part.partition(" = ")[0] for part in term.column.split(" × ")}
        yield replace(_of_term(f"{hypothesis.id}/{number}", term, alpha), is_causal=bool(columns & manipulated))


def _of_term(name: str, term: ModelTerm, alpha: float) -> Claimable:
    """A factor's levels are its groups, so that any two can be compared, whichever of them is the reference."""
    first, *others = term.lines.values()
    outcome, traits = _of_line(first, alpha), _sizes(first.effect)
    found = Claimable(name, term.effect, outcome, term.up, term.down, traits=traits, is_clause=False, is_term=True)
    if not term.reference:
        return found
    groups = {level: line.estimate or 0 for level, line in term.lines.items()} | {term.reference: 0}
    pairs = {(level, term.reference): _of_line(line, alpha) for level, line in term.lines.items()}
    pairs |= {(a, b): Outcome("unclear", sign_of(groups[a] - groups[b])) for a, b in term.close_pairs()}
    if others:
        least = min(1 if line.p is None else line.p for line in term.lines.values())
        shown: Shown = "effect" if least * len(term.lines) < alpha else "untested" if least < alpha else "unclear"
        found = replace(found, outcome=Outcome(shown), traits={})
    return replace(found, groups=groups, pairs=pairs)


def _planned(evidence: Evidence, hypothesis: Hypothesis, result: Result) -> Claimable:
    alpha = evidence.plan.alpha
    outcome = Outcome(_shown(evidence, hypothesis, result), observed_sign(hypothesis, result))
    effect, up, down = _clauses(evidence, hypothesis, result)
    if up == down or result.estimate is None:
        up = down = ""
    groups, lines = _groups(result), {line.name: line for line in result.comparisons or []}
    pairs = {pair: _of_line(line, alpha) for pair in permutations(groups, 2) if (line := lines.get(" − ".join(pair)))}
    if up and len(groups) == 2:
        first, second = groups
        pairs[first, second] = outcome
    is_ratio = hypothesis.scale == "ratio" or bool(result.effect and effect_size(result.effect.name).is_ratio)
    return Claimable(hypothesis.id, effect, outcome, up, down, groups, pairs, _traits(result, alpha), is_ratio=is_ratio)


def _clauses(evidence: Evidence, hypothesis: Hypothesis, result: Result) -> list[str]:
    """That there was an effect, that it was upward, and that it was downward."""
    if (formula := formula_of(hypothesis)) and not result.is_custom:
        rows = among(evidence, hypothesis, result)
        return [compact(clause(evidence, hypothesis, formula, result, sign) + rows) for sign in (0, 1, -1)]
    what = f"the estimate of {result.estimate_of or 'the quantity'} for “{hypothesis.statement.rstrip('.')}”"
    null = hypothesis.mu or float(hypothesis.scale == "ratio")
    return [f"{what} {words} {null:g}" for words in ("differed from", "was above", "was below")]


def _shown(evidence: Evidence, hypothesis: Hypothesis, result: Result) -> Shown:
    if result.verdict:
        return "effect" if result.verdict in FOUND else "none" if result.verdict == "absent" else "unclear"
    if result.p is not None:
        return _of_line(result, evidence.plan.alpha).shown
    if result.ci is None:
        return "untested"
    low, high = (observed_sign(hypothesis, result.model_copy(update={"estimate": limit})) for limit in result.ci)
    return "effect" if low == high != 0 else "unclear"


def _of_line(line: Finding, alpha: float) -> Outcome:
    p = line.p if line.p_adjusted is None else line.p_adjusted
    is_ratio = bool(line.effect and effect_size(line.effect.name).is_ratio and line.effect.value == line.estimate)
    sign = 0 if line.estimate is None else sign_of(line.estimate - is_ratio)
    return Outcome("untested" if p is None else "effect" if p < alpha else "unclear", sign)


def _groups(result: Result) -> dict[str, float]:
    values = {group.name: _level(group) for group in result.groups or []}
    return {name: value for name, value in values.items() if value is not None}


def _level(group: Group) -> float | None:
    """For censored times, the clause is of the hazard."""
    if group.events is not None and group.n:
        return group.events / group.n
    return next((value for value in (group.proportion, group.mean, group.median) if value is not None), None)


def _traits(result: Result, alpha: float) -> dict[str, bool | None]:
    traits = _sizes(result.effect) | {
        "supported": result.verdict == "supported",
        "contradicted": None if result.verdict == "absent" else result.verdict == "contradicted",
        "assumptions": all(check.met for check in result.checks or []) and not result.planned_test,
    }
    traits |= {f"met_{'_'.join(check.assumption.split())}": check.met for check in result.checks or []}
    if result.bf10 is not None:
        traits["null_favoured"] = result.bf10 < 1
    if judged := [variant.holds for variant in result.robustness or [] if variant.holds is not None]:
        traits["robust"] = all(judged)
    if result.p is not None and result.p_adjusted is not None:
        traits["uncorrected"] = result.p < alpha
    return traits


def _sizes(effect: Effect | None) -> dict[str, bool | None]:
    """Fields differ on where large begins, so only a word from the far side of the scale is wrong."""
    if effect is None or (family := effect_size(effect.name).family) not in SIZES:
        return {}
    size = abs(math.log(effect.value)) if family == "ratio" and effect.value > 0 else abs(effect.value)
    medium, large = SIZES[family]
    return {
        "large": True if size >= large else False if size < medium else None,
        "small": True if size < medium else False if size >= (medium + large) / 2 else None,
    }
