"""Why a test does not fit a design. Each reason continues a sentence that begins with the test's name."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.stats import kinds
from ai_scientist_nb.stats.choice import unit_text
from ai_scientist_nb.stats.formula import parse_formula
from ai_scientist_nb.stats.observations import MOST_GROUPS, Observations, has_at_most

FEWEST_CLUSTERS = 3
# In standard deviations. Nobody would call so large an effect negligible, so such a bound is in other units.
LARGEST_BOUND = 2
MOST_COEFFICIENTS = 1000


def misfit(seen: Observations) -> str | None:
    """The first reason only, since each check relies on those before it."""
    checks = (_of_fields, _of_formula, _of_values, _of_dependence, _of_groups, _of_direction, _of_bound)
    return next((reason for check in checks for reason in check(seen)), None)


def _of_fields(seen: Observations) -> Iterator[str]:
    hypothesis, formula = seen.hypothesis, seen.formula
    if hypothesis.mu is not None and (formula.terms or formula.baseline):
        yield 'takes no mu; that is for a formula like "outcome ~ 1".'
    for given, what, tests in (
        (hypothesis.contrast, "contrast", kinds.CAN_CONTRAST),
        (hypothesis.against, "`against`", kinds.REGRESSIONS),
        (hypothesis.mediator, "mediator", ("mediation",)),
        (hypothesis.robust, "robust errors", kinds.CAN_BE_ROBUST),
        (hypothesis.named("cluster"), "cluster", kinds.CAN_CLUSTER),
        (hypothesis.named("time"), "time", kinds.CAN_BE_SERIES),
        (formula.exposure, "offset", ("poisson",)),
        (formula.random, "random effects", kinds.MIXED),
    ):
        if given and seen.test not in tests:
            yield f"takes no {what}; that is for {', '.join(tests)}."
    if hypothesis.named("time") and (seen.subject or hypothesis.named("cluster") or hypothesis.named("weights")):
        yield 'takes time for one series only. For several, name their column, as in cluster = "site".'
    if (cluster := hypothesis.named("cluster")) and has_at_most(seen.frame[cluster], FEWEST_CLUSTERS - 1):
        yield f"needs at least {FEWEST_CLUSTERS} clusters, and {cluster} has fewer."


def _of_formula(seen: Observations) -> Iterator[str]:
    hypothesis, formula, test = seen.hypothesis, seen.formula, seen.test
    if test in ("one_sample_t", "binomial") and (formula.terms or formula.baseline):
        yield 'needs a formula like "outcome ~ 1".'
    if not formula.terms and test in (*kinds.BINARY, "binomial", "poisson"):
        most = np.inf if test == "poisson" else 1
        if (hypothesis.direction or hypothesis.mu is not None) and not 0 < (hypothesis.mu or 0) < most:
            yield f"needs mu to be the {'proportion' if most == 1 else 'rate'} to test against."
    if not formula.terms and test not in (kinds.TWO_CONDITIONS if formula.baseline else kinds.OVERALL):
        yield 'needs a predictor, as in "outcome ~ predictor".'
    if len(formula.predictors) > 1 and test in kinds.ONE_PREDICTOR:
        yield "takes one predictor. Leave `test` out to have one chosen that takes more."
    if len(formula.predictors) < 2 and test in ("ancova", "partial_correlation", "mediation", "mixed_anova"):
        yield 'needs more than one column on the right, as in "outcome ~ predictor + other".'
    if test in ("partial_correlation", "mediation") and len(formula.terms[-1]) > 1:
        yield "takes no interactions."
    if any(set(term) - {name} not in map(set, formula.terms) for term in formula.terms if term[1:] for name in term):
        yield "needs the parts of each interaction too. Write a * b in place of a:b."
    if test in kinds.MIXED and not formula.random:
        yield 'needs random effects, as in "outcome ~ predictor + (1 | subject)", or a `subject`.'
    if test == "mediation" and (hypothesis.mediator not in formula.predictors or hypothesis.mediator == seen.focus):
        yield 'needs a mediator that is in the formula, as in "outcome ~ cause + m" with mediator = "m".'
    if hypothesis.contrast and not (seen.term and len(seen.term) == 1):
        yield "needs a single factor as the term of a contrast."
    if hypothesis.against:
        smaller = parse_formula(hypothesis.against)
        nested = set(map(frozenset, smaller.terms)) < set(map(frozenset, formula.terms))
        if not nested or smaller.outcome != formula.outcome or smaller.random not in ((), formula.random):
            yield "needs `against` to be the same model with some of its predictors left out."


def _of_values(seen: Observations) -> Iterator[str]:
    formula, test, frame = seen.formula, seen.test, seen.frame
    for name in (
        [] if formula.baseline or test == "binomial" else [*formula.predictors, formula.outcome, *formula.groups]
    ):
        if has_at_most(frame[name], 1):
            yield f"needs {name} to vary, but it has one value in these rows."
    numeric = [] if test in (*kinds.COUNTS, *kinds.OF_EVENTS) else formula.measures
    numeric += [seen.focus] if test in kinds.CORRELATIONS else []
    for name in filter(None, [*numeric, seen.hypothesis.mediator, formula.exposure]):
        if not is_numeric_dtype(frame[name]):
            yield f"needs numbers, but {name} is text. The measured column goes on the left of ~. {_ordering(name)}"
    if test in kinds.OF_EVENTS and seen.event is None:
        yield f"needs an outcome with two values, but {formula.outcome} has {seen.outcome.nunique()}."
    if test == "poisson" and ((seen.outcome < 0) | (seen.outcome % 1 != 0)).any():
        yield f"needs counts, but {formula.outcome} is not all whole numbers from zero up. For a rate, add an offset."
    if formula.exposure and (frame[formula.exposure] <= 0).any():
        yield f"needs the exposure {formula.exposure} to be above zero in every row."


def _of_dependence(seen: Observations) -> Iterator[str]:
    test, subject, between = seen.test, seen.subject, set(seen.formula.predictors) - set(seen.within)
    if test == "mcnemar" and seen.subject and seen.frame.duplicated([subject, *seen.formula.predictors]).any():
        yield f"needs one answer from each {subject} in each condition. Leave `test` out to have one chosen."
    if test in kinds.MIXED or seen.formula.baseline or not (seen.formula.terms or test in kinds.NEVER_AVERAGED):
        return
    if test not in (*kinds.TWO_CONDITIONS, *kinds.REPEATED):
        if seen.repeated:
            yield (
                f"needs independent rows, but {subject} has several that differ. Leave `test` out to have one chosen "
                f"that allows for it, or use a mixed model, with (1 | {unit_text(seen)}) in the formula."
            )
    elif not seen.within:
        pair = ', or a formula like "after - before ~ 1"' * (test in kinds.TWO_CONDITIONS)
        yield f"needs a `subject` who is measured in several conditions{pair}."
    elif test == "rm_anova" and between:
        yield f'needs every factor to vary within {subject}, but {min(between)} does not. Use "mixed_anova".'
    elif test == "mixed_anova" and not between:
        yield f'needs a factor that is constant within {subject}. Use "rm_anova".'


def _of_groups(seen: Observations) -> Iterator[str]:
    formula, test = seen.formula, seen.test
    factors = formula.columns if test in kinds.COUNTS else list(filter(seen.is_factor, formula.predictors))
    for name in factors:
        if not has_at_most(seen.frame[name], min(MOST_GROUPS, max(2, len(seen.frame) // 2))):
            yield f"needs groups, but {name} has {seen.frame[name].nunique()} different values."
    if test in kinds.COMPARE_TWO and formula.terms and not seen.contrast:
        yield f'compares two groups, but {seen.focus} has more. Name two, as in direction = "a > b".'
    if test == "mediation" and _columns_of(seen, (seen.focus,)) > 1:
        yield f"needs {seen.focus} to be a number, or two groups."
    if test == "ancova" and all(map(seen.is_factor, formula.predictors)):
        yield 'needs a numeric covariate. Without one, use "anova".'
    if sum(_columns_of(seen, term) for term in formula.terms) > MOST_COEFFICIENTS:
        yield f"would need more than the limit of {MOST_COEFFICIENTS} coefficients."
    seen.weights  # noqa: B018  It refuses a contrast that names an unknown level.


def _of_direction(seen: Observations) -> Iterator[str]:
    if not (seen.hypothesis.direction and seen.term):
        return
    signed = _columns_of(seen, seen.term) == 1 or (seen.weights and seen.test in kinds.CAN_CONTRAST)
    if seen.test in kinds.COUNTS and not has_at_most(seen.outcome, 2):
        yield f"has no direction for an outcome with more than two values. {_ordering(seen.formula.outcome)}"
    if not signed:
        yield (
            "over more than two levels has no direction. Remove `direction`, "
            'or name the two levels to compare, as in "a > b", or give a `contrast`.'
        )
    if seen.hypothesis.tails == 1 and seen.test in ("chi_square", "kruskal", "friedman"):
        yield "has no one-tailed form. Remove `tails`."


def _of_bound(seen: Observations) -> Iterator[str]:
    if not (bound := seen.hypothesis.smallest_effect):
        return
    scale = bound_scale(seen)
    if scale == "share" and bound >= 1:
        yield (
            f"has a correlation or a share of variance as its effect size, which cannot reach a smallest_effect of "
            f"{bound:g}. Give the bound on that scale, below 1, and not in the outcome's own units."
        )
    if scale == "standard deviations" and bound >= LARGEST_BOUND:
        yield (
            f"has its effect size in standard deviations, and a smallest_effect of {bound:g} of them would make "
            "almost any effect count as none. If it is in the outcome's own units, divide it by the standard deviation."
        )
    if scale == "ratio" and bound == 1:
        yield "has a ratio as its effect size, so a smallest_effect of 1 is no effect. Give one such as 1.5."


def bound_scale(seen: Observations) -> Literal["ratio", "standard deviations", "share"]:
    """The kind of effect size against which a smallest effect is held."""
    test, formula = seen.test, seen.formula
    single = not formula.terms or bool(seen.weights) or bool(seen.term and _columns_of(seen, seen.term) == 1)
    if single and (test in ("poisson", "mcnemar", *kinds.BINARY) or (test == "fisher" and seen.event)):
        return "ratio"
    if test in ("one_sample_t", "student_t", "welch_t", "paired_t", "binomial", "mediation"):
        return "standard deviations"
    signed = single and bool(seen.hypothesis.direction or seen.hypothesis.contrast)
    if (single and test == "mixed") or (signed and test == "welch_anova"):
        return "standard deviations"
    is_contrast = signed and test == "rm_anova" and (seen.hypothesis.tails == 1 or _columns_of(seen, (seen.focus,)) > 1)
    return "standard deviations" if is_contrast else "share"


def _ordering(name: str) -> str:
    return f"If the values of {name} are in an order, number them in a [[variable]] with `codes`, and test that."


def _columns_of(seen: Observations, term: tuple[str, ...]) -> int:
    return int(np.prod([len(seen.levels(name)) - 1 if seen.is_factor(name) else 1 for name in term], dtype=float))
