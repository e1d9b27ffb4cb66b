"""The re-evaluation tree: from a verdict, the power of its test and its Bayes factor to the work that should follow."""

import math
from collections.abc import Sequence

import numpy as np

from ai_scientist_nb.stats.directions import predicted_sign
from ai_scientist_nb.stats.effect_sizes import POWER_SCALES
from ai_scientist_nb.stats.formula import parse_formula
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.stats.verdicts import STRONG_EVIDENCE, bayes_factor, observed_sign
from ai_scientist_nb.study.next_steps import BRANCHES, Branch, Ground
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.results import Power, Result


def planned_effect(hypothesis: Hypothesis, found: Power | None) -> float | None:
    """Return the effect that the plan cares about, on the scale of the power analysis."""
    smallest = hypothesis.smallest_effect if method_of(hypothesis.test).power_is_of_effect else None
    return (found.expected if found else None) or smallest


def power_of_sample(hypothesis: Hypothesis, found: Power | None) -> float | None:
    """Return the power for the planned effect, or else a medium one. The observed effect plays no part."""
    if not (found and found.detectable):
        return None
    effect = planned_effect(hypothesis, found) or POWER_SCALES[found.effect].medium
    effect = max(effect, 1 / effect) if POWER_SCALES[found.effect].is_ratio else effect
    effects, powers = zip(*sorted([*found.curve, (found.detectable, found.power)]), strict=True)
    return float(np.interp(effect, effects, powers))


def effect_with_power(found: Power, power: float) -> float:
    """Return the effect against which the sample had this power."""
    effects, powers = zip(*found.curve, strict=True)
    return float(np.interp(power, powers, effects))


def ground_for(
    hypothesis: Hypothesis, plan: Plan, result: Result | None, found: Power | None, expected: bool = False
) -> Ground:
    """Return the branch that a result calls for. `expected` says that earlier work reported the effect."""
    if result is None or result.verdict is None:
        return Ground(branch="confirm" if result and result.exploratory else "better_study")
    power = power_of_sample(hypothesis, found)
    branch = _branch(hypothesis, plan, result, power, expected)
    return Ground(branch=branch, verdict=result.verdict, p=result.p_adjusted, power=power, bf10=result.bf10)


def _branch(hypothesis: Hypothesis, plan: Plan, result: Result, power: float | None, expected: bool) -> Branch:
    bf10 = bayes_factor(result)
    if result.verdict == "contradicted":
        return "new_theory"
    if result.verdict == "absent":
        return "revise_theory" if expected else "other_hypothesis"
    if result.verdict == "supported":
        if not (_is_strong(result, bf10) or (power or 0) >= plan.protocol.power):
            return "more_precision"
        return "map_parameters" if _has_range_to_map(hypothesis, plan, result) else "complete"
    as_predicted = predicted_sign(hypothesis) * observed_sign(hypothesis, result) >= 0
    leans = (bf10 or 0) > 1 or (result.p or 0) < plan.alpha
    return "more_precision" if as_predicted and leans else "better_study"


def _is_strong(result: Result, bf10: float | None) -> bool:
    """Without a Bayes factor, the largest that the p-value allows (Sellke, Bayarri and Berger's bound) stands in."""
    if bf10 is not None:
        return bf10 > STRONG_EVIDENCE
    p = result.p_adjusted or 0
    return not p or (p < 1 / math.e and -1 / (math.e * p * math.log(p)) > STRONG_EVIDENCE)


def _has_range_to_map(hypothesis: Hypothesis, plan: Plan, result: Result) -> bool:
    """Whether the experimenter set the predictor, and tried only two of its values."""
    predictors = parse_formula(hypothesis.formula).predictors if hypothesis.formula else []
    tested = [hypothesis.term] if hypothesis.term else predictors
    if len(tested) != 1 or tested[0] not in plan.protocol.manipulated:
        return False
    return plan.protocol.levels.get(tested[0], len(result.groups or [])) == 2


def most_pressing(branches: Sequence[Branch]) -> Branch:
    """Return the branch that is to be followed first."""
    return min(branches, key=list(BRANCHES).index, default="complete")
