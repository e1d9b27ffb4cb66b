"""The power analysis of a hypothesis. With data it uses their layout and the outcome's overall rate, and no more."""

import contextlib

import numpy as np

from ai_scientist_nb.stats import power
from ai_scientist_nb.stats.boundaries import p_at_bayes_factor, threshold
from ai_scientist_nb.stats.effect_sizes import POWER_SCALES
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.stats.model_frame import CannotTest, Observations
from ai_scientist_nb.stats.power_design import design_for, factors_of
from ai_scientist_nb.stats.survey import under_design
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.results import Power

MEDIUM = "a conventional medium effect, for want of an earlier estimate"
SMALLEST = "the smallest effect of interest"
TOO_SMALL_BEFORE = "an effect that the previous experiment had too little power to detect"


def strictest_alpha(plan: Plan) -> float:
    """Return the lowest level that a test may be held to. Under a sequential rule, it is the last look's."""
    count = plan.tests_corrected_for
    if (rule := plan.sequential) and rule.spending:
        return threshold(rule, rule.looks, plan.alpha, family=count) / count
    if rule and rule.bayes_bound:
        tests = {hypothesis.test for hypothesis in plan.hypothesis if hypothesis.is_confirmatory}
        return min([plan.alpha / count, *(p_at_bayes_factor(rule.bayes_bound, test, rule.looks[-1]) for test in tests)])
    return plan.alpha / count


def with_assumed_effect(hypothesis: Hypothesis) -> Hypothesis:
    """Return the hypothesis with an effect by which to size a new study, and where that came from."""
    method = method_of(hypothesis.test)
    if hypothesis.expected_effect or not method.power_scale:
        return hypothesis
    effect, source = POWER_SCALES[method.power_scale].medium, MEDIUM
    if hypothesis.smallest_effect and method.power_is_of_effect:
        effect, source = hypothesis.smallest_effect, SMALLEST
    return hypothesis.model_copy(update={"expected_effect": effect, "effect_source": source})


def is_from_earlier_work(hypothesis: Hypothesis) -> bool:
    """Return whether the expected effect is someone's estimate, and not one that code assumed."""
    return hypothesis.effect_source not in (None, MEDIUM, SMALLEST, TOO_SMALL_BEFORE)


def power_for(hypothesis: Hypothesis, plan: Plan, seen: Observations | None) -> Power | None:
    """Return the power analysis, or None for custom code, rows that depend on each other, or too few of them."""
    method = method_of(hypothesis.test)
    if not method.power_scale or hypothesis.estimate_only or hypothesis.named("cluster"):
        return None
    if hypothesis.named("time") and not method.power_needs_model:
        return None
    if hypothesis.survey and not seen:  # Only the sample shows what its design costs.
        return None
    if method.most_predictors == 0 and not (hypothesis.mu or method.tests_against_zero(hypothesis)):
        return None
    wanted, factors = plan.protocol.power, factors_of(hypothesis, plan.protocol, seen)
    design = design_for(factors, strictest_alpha(plan))
    found = Power(effect=design.metric, alpha=design.alpha, power=wanted)
    if (expected := None if hypothesis.survey else hypothesis.expected_effect) is not None:
        design.check(expected)
        found.expected, found.needed = expected, power.sample_size(design, expected, wanted)
        found.recruit = power.to_recruit(design, found.needed, plan.protocol.attrition)
        found.curve = [] if seen else power.curve(design, expected, found.needed)
    if expected or not method.power_needs_model:
        found.simulated, found.assumptions = design.analysis.is_simulated, design.assumptions()
    if seen:
        found.n = _size(seen)
        with contextlib.suppress(CannotTest, np.linalg.LinAlgError):  # The analysis will say what is wrong.
            sensitivity = method.sensitivity(design, factors, found)
            if sensitivity and hypothesis.survey:
                sensitivity = under_design(sensitivity, seen, found)
            if seen.is_imputed:
                found.assumptions.append("that the incomplete rows add nothing")
            if sensitivity:
                found.detectable, found.curve = sensitivity.solve(wanted)
    return found if found.detectable or found.needed else None


def _size(seen: Observations) -> int:
    if seen.method.needs_complete_subjects and seen.within:
        return int((~np.isnan(seen.wide(seen.within))).all(axis=tuple(range(1, 1 + len(seen.within)))).sum())
    return len(seen.frame)
