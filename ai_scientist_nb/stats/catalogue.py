"""Settle which method a hypothesis gets, and run it or its planned fallback."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.stats import assumptions, choice
from ai_scientist_nb.stats.abilities import ROBUST
from ai_scientist_nb.stats.evidence import cell_means
from ai_scientist_nb.stats.formula import parse_formula, term_text
from ai_scientist_nb.stats.imputation import imputed_result
from ai_scientist_nb.stats.methods.registry import method_named, method_of, methods
from ai_scientist_nb.stats.misfits import misfit
from ai_scientist_nb.stats.model_frame import CannotTest, Observations
from ai_scientist_nb.stats.noise import varies
from ai_scientist_nb.stats.observations import observe, subject_of
from ai_scientist_nb.stats.pairs import widest_pair
from ai_scientist_nb.stats.sampling_limits import check_sampling
from ai_scientist_nb.stats.survey import survey_result
from ai_scientist_nb.study.plan import Alternative, Hypothesis
from ai_scientist_nb.study.results import Check, Result

ONLY_IF_EQUAL = "the result was significant only if the variances were taken to be equal"
ONLY_IF_AS_MODELLED = "the result was significant only if the counts were taken to vary just as the model assumes"


def settled(hypothesis: Hypothesis, table: pd.DataFrame, brief: bool = False) -> Observations:
    """Return the observations, with their test chosen and checked. Only the data's shape is looked at."""
    check_sampling(hypothesis, table)
    is_named = hypothesis.test is not None
    if hypothesis.test is None:
        hypothesis = hypothesis.model_copy(update=choice.chosen_fields(observe(hypothesis, table)))
    method_named(str(hypothesis.test))
    if hypothesis.survey or hypothesis.missing == "impute":
        hypothesis = hypothesis.model_copy(update=choice.as_regression(observe(hypothesis, table, True), is_named))
    seen = observe(hypothesis, table, brief)
    if implied := _implied_fields(seen):
        seen = observe(hypothesis.model_copy(update=implied), table, brief)
    if reason := misfit(seen):
        raise BadInput(f"{seen.test} {reason}")
    return seen


def _implied_fields(seen: Observations) -> dict[str, Any]:
    """What the plan left unsaid is written into it, so that the lock shows what will be tested."""
    hypothesis, formula = seen.hypothesis, seen.formula
    implied: dict[str, Any] = {}
    if seen.method.is_multilevel and seen.subject and not formula.random:
        implied["formula"] = choice.with_random_effects(seen)
    if seen.term and hypothesis.term is None and len(formula.terms) > 1:
        implied["term"] = term_text(seen.term)
    if "mediator" in seen.method.takes and hypothesis.mediator is None and len(formula.predictors) == 2:
        implied["mediator"] = next(name for name in formula.predictors if name != seen.focus)
    if seen.method.clusters_subjects and seen.repeated and not hypothesis.named("cluster"):
        implied |= {"cluster": seen.subject, "robust": False, "fallback": "none"}
    if (seen.event or seen.ending) and hypothesis.event is None:
        implied["event"] = seen.event or seen.ending
    return implied


def with_test(hypothesis: Hypothesis, tables: Mapping[str, pd.DataFrame]) -> Hypothesis:
    """Return the hypothesis as it is locked. Its fallback and alternatives must fit the design too."""
    hypothesis = settled(hypothesis, tables[str(hypothesis.table)]).hypothesis
    fallbacks: list[tuple[str, str | Alternative]] = [
        ("fallback", each) for each in filter(None, [hypothesis.named("fallback")])
    ]
    for field, change in fallbacks + [("alternative", each) for each in hypothesis.alternatives]:
        try:
            other = varied(hypothesis, change)
            settled(other, tables[str(other.table)])
        except BadInput as error:
            raise BadInput(f"its {field}: {error}") from error
    return hypothesis


def with_fallback(hypothesis: Hypothesis) -> Hypothesis:
    """Return the hypothesis with its test's usual fallback or robust errors, if it names a test and no fallback."""
    if not hypothesis.test or hypothesis.fallback or hypothesis.named("cluster"):
        return hypothesis
    method = method_of(hypothesis.test)
    robust = hypothesis.robust or method.is_planned_robust
    return hypothesis.model_copy(update={"robust": robust, "fallback": method.usual_fallback(robust)})


def as_alternative(change: str | Alternative) -> Alternative:
    """Return an alternative in full, where the plan gives just a test's name, a formula, or "robust"."""
    if isinstance(change, Alternative):
        return change
    if change == ROBUST:
        return Alternative(robust=True)
    return Alternative(formula=change) if "~" in change else Alternative(test=change)


def varied(hypothesis: Hypothesis, change: str | Alternative) -> Hypothesis:
    """Return the same claim, analysed another way. What only the first way needed is dropped."""
    fields = as_alternative(change).model_dump(exclude={"label"}, exclude_none=True)
    before = parse_formula(str(hypothesis.formula))
    after = parse_formula(fields.get("formula", str(hypothesis.formula)))
    implied: dict[str, Any] = {"fallback": "none", "alternatives": [], "smallest_effect": None}
    if len(before.terms) == 1 and before.terms[0] in after.terms and not hypothesis.against:
        implied["term"] = term_text(before.terms[0])
    if method_of(hypothesis.test).is_outgrown(before, after) or bool(before.random) != bool(after.random):
        implied |= {"test": None, "robust": False}
    test = fields.get("test", implied.get("test", hypothesis.test))
    if test != hypothesis.test and ROBUST not in method_of(test).takes:
        implied["robust"] = False
    if test != hypothesis.test and method_of(test).is_planned_robust:
        implied["robust"] = True
    if method_of(test).rests_on_dispersion and hypothesis.fallback != "none" and "robust" not in fields:
        implied["fallback"] = None
    if "lags" not in method_of(test).takes:
        implied["lags"] = None
    if not method_of(test).has_marginal_means or after != before or "term" in fields:
        implied |= {"post_hoc": None, "control": None}
    if (after.status or after.outcome) != (before.status or before.outcome):
        implied |= {"event": None, "levels": None}
    if before.status and not after.status:
        raise BadInput("censored times need their status in every analysis. Write Surv(time, status) here too.")
    if before.random and not method_of(test).is_multilevel:
        implied["subject"] = subject_of(hypothesis, before)
        if after.random:
            fields["formula"] = after.without_random()
    return hypothesis.model_copy(update=implied | fields)


def run_test(
    hypothesis: Hypothesis, table: pd.DataFrame, alpha: float, brief: bool = False, strictest: float | None = None
) -> Result:
    """Run a hypothesis's test, or its fallback. `strictest` is the lowest level that a correction could set."""
    seen = settled(hypothesis, table, brief)
    method, fallback = method_of(seen.test), seen.hypothesis.named("fallback") or safeguard(seen.hypothesis)
    try:
        planned = _run(seen, alpha)
    except CannotTest as failure:
        if seen.hypothesis.named("fallback") in (None, ROBUST):
            raise
        return _instead(seen, table, alpha, str(fallback), str(failure))
    reason = assumptions.reason_for(planned.checks or [], _mends_variances(fallback)) if fallback else None
    if reason and (seen.hypothesis.fallback or method.rests_on_dispersion):
        return _instead(seen, table, alpha, str(fallback), reason, planned.checks)
    # The check of variances misses enough to matter, so robust errors that were planned must agree in any case.
    if not reason and fallback == ROBUST and method.robust_must_agree:
        if method.rests_on_dispersion:
            reason = ONLY_IF_AS_MODELLED
        elif seen.hypothesis.fallback:
            reason = ONLY_IF_EQUAL
    if reason and planned.p is not None and planned.p < alpha:
        with contextlib.suppress(CannotTest):
            safer = _instead(seen, table, alpha, str(fallback), reason, planned.checks)
            if safer.p is not None and safer.p >= max(planned.p, strictest or alpha):
                return safer
    return planned


def safeguard(hypothesis: Hypothesis) -> str | None:
    """Return what stands in for a test with no fallback, if an assumption fails and the result depends on it."""
    if hypothesis.fallback or hypothesis.named("cluster") or hypothesis.survey:
        return None
    method = method_of(hypothesis.test)
    if hypothesis.estimate_only and not method.rests_on_dispersion:
        return None
    return method.usual_fallback(hypothesis.robust)


def _mends_variances(fallback: str) -> bool:
    return fallback == ROBUST or (fallback in methods() and method_of(fallback).mends_variances)


def _instead(
    seen: Observations, table: pd.DataFrame, alpha: float, fallback: str, reason: str, checks: list[Check] | None = None
) -> Result:
    result = _run(settled(varied(seen.hypothesis, fallback), table, seen.brief), alpha)
    if not _mends_variances(fallback):
        result.equivalence_ci = None  # The plan's smallest effect is on the scale of the test that was replaced.
    result.planned_test, result.fallback_reason, result.checks = seen.test, reason, checks
    return result


def as_estimate(result: Result) -> Result:
    """Return the result without its test. A one-sample effect size goes too, being a distance from the null."""
    untested = ["symbol", "statistic", "df", "p", "bf10", "equivalence_ci", "sphericity", "comparisons"]
    if method_of(result.test).most_predictors == 0:
        untested.append("effect")
    return result.model_copy(update=dict.fromkeys(untested))


def _run(seen: Observations, alpha: float) -> Result:
    for name in seen.formula.columns:
        values = seen.frame[name].to_numpy()
        if values.dtype.kind == "f" and np.ptp(values) and not varies(values):
            raise CannotTest(f"the values of {name} differ by rounding error alone")
    try:
        with np.errstate(all="ignore"):
            fit = survey_result if seen.hypothesis.survey else method_named(seen.test).fit
            result = imputed_result(seen, alpha) if seen.is_imputed else fit(seen, alpha)
    except (ValidationError, np.linalg.LinAlgError) as error:
        raise CannotTest("the test gave no finite answer on these values") from error
    result.rows, result.rows_missing = seen.rows_behind(result.n), seen.rows_missing
    if seen.is_imputed:
        result.rows, result.rows_missing = result.n, 0
    result.losses, result.estimate_of = seen.losses, seen.event or seen.ending
    if seen.method.on_factors and len(seen.term or ()) > 1 and not seen.brief:
        result.cells = cell_means(seen, result.n)
    if seen.hypothesis.estimate_only:
        result = as_estimate(result)
    result.widest = widest_pair(result)
    result.tails = 1 if seen.hypothesis.tails == 1 else None
    result.robust = seen.hypothesis.robust or None
    result.cautions = [*(result.cautions or []), *assumptions.cautions(seen)] or None
    return result
