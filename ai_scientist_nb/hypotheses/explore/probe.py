"""The call by which an exploration tests one question. This runs in the sandbox, beside the analyst's code."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from IPython.display import display
from scipy.special import ndtr, ndtri

from ai_scientist_nb.data.frames import plain_frame
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.doubts.case import Case
from ai_scientist_nb.hypotheses.doubts.sealed import dependence_ignored, why_no_verdict, with_design
from ai_scientist_nb.hypotheses.doubts.survey import as_survey
from ai_scientist_nb.hypotheses.doubts.weights import frequencies
from ai_scientist_nb.hypotheses.findings import size_in_words
from ai_scientist_nb.stats.catalogue import run_test, with_fallback
from ai_scientist_nb.stats.directions import predicted_sign
from ai_scientist_nb.stats.model_frame import CannotTest
from ai_scientist_nb.stats.verdicts import observed_sign
from ai_scientist_nb.study.exploration import Probe, Seal
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.records import validate
from ai_scientist_nb.study.results import Finding, Result

MIME = "application/vnd.ai-scientist-nb.probe+json"
WITHDRAWS = "withdraws"
ALPHA = 0.05
# The most findings that a plan should take.
TESTED_TOGETHER = 3
UNDIRECTED = ("some", "none", "")
LONGEST_QUESTION = 200
UNSAID = {"id", "statement", "formula", "direction", "test", "fallback"}


@dataclass(frozen=True)
class Prober:
    """Tests questions on the explored rows, which are `df`, as a plan's hypotheses would be tested."""

    df: pd.DataFrame
    seal: Mapping[str, Any]

    def __call__(self, question: str, formula: str, expect: str, data: Any = None, **settings: Any) -> None:
        """Test a question and show the answer, which is kept for the paper. `settings` are those of a hypothesis.

        `expect` is a direction, or "some" or "none".

        >>> probe("Are males heavier?", "mass ~ sex + species", expect="male > female", term="sex")
        """
        try:
            found = self.tested(question, formula, expect, data, **settings)
        except CannotTest as error:
            print(f"{question} No test is possible: {error}.")
        else:
            display(output_of(found), raw=True)

    def withdraw(self, finding: str, reason: str) -> None:
        """Take back an earlier probe, such as "F3", whose analysis was at fault. The paper still lists it."""
        if not re.fullmatch(r"F\d+", finding):
            raise BadInput('probe.withdraw: name a finding by its number, as in "F3".')
        display({"text/plain": f"{finding} is withdrawn: {reason}", MIME: {WITHDRAWS: finding}}, raw=True)

    def tested(self, question: str, formula: str, expect: str, data: Any = None, **settings: Any) -> Probe:
        """Return the answer without showing it."""
        question, seal = " ".join(question.split()), Seal.model_validate(self.seal)
        if not question.endswith("?") or len(question) > LONGEST_QUESTION:
            raise BadInput("probe: start with one short question, which ends in a question mark.")
        fields = {"id": "F", "statement": question, "formula": formula}
        fields |= {} if expect in UNDIRECTED else {"direction": expect}
        planned = with_fallback(validate(Hypothesis, fields | settings, "probe"))
        case, ratio = Case(planned, plain_frame(self.df if data is None else data)), seal.sealed / seal.explored
        case = with_design(_with_weights_read(replace(case, seal=seal)))
        if ignored := dependence_ignored(case):
            case.seen  # noqa: B018  Any other fault comes first.
            raise CannotTest(f"this one {ignored}")
        hypothesis, result = case.hypothesis, run_test(case.hypothesis, case.table, ALPHA, brief=True)
        said = hypothesis.model_dump(exclude_defaults=True, exclude=UNSAID)
        return Probe(
            question=question,
            analysis="; ".join([formula, result.test, *(f"{name} = {value}" for name, value in said.items())]),
            columns=[case.formula.outcome, *case.tested],
            expected=expect,
            outcome=_outcome(hypothesis, expect, result),
            n=result.n,
            size=size_in_words(Plan(hypothesis=[hypothesis]), hypothesis, result),
            finding=numbers_of(result),
            groups=groups if len(groups := [each.name for each in result.groups or []]) == 2 else [],
            power=None if result.p is None else power_of(result.p, ratio),
            power_alone=None if result.p is None else power_of(result.p, ratio, 1),
            caveat="" if seal.is_reused else why_no_verdict(case),
        )


def _with_weights_read(case: Case) -> Case:
    """Weights are frequencies only in a table of counts. Anywhere else, a row is still one observation."""
    if not (name := case.hypothesis.named("weights")) or frequencies(case.changed({"weights": None})):
        return case
    return case.changed(as_survey(case, name, "").setting | {"weights": None, "cluster": None})


def numbers_of(result: Result) -> Finding:
    """Return a result's estimate, effect and p-value, without anything that could name a level."""
    return Finding(**result.model_dump(include={"p", "estimate", "se", "ci", "effect"}))


def _outcome(hypothesis: Hypothesis, expect: str, result: Result) -> Any:
    if not expect or result.p is None:
        return None
    if result.p >= ALPHA:
        return "as expected" if expect == "none" else "not seen"
    is_reversed = predicted_sign(hypothesis) * observed_sign(hypothesis, result) < 0
    return "surprising" if is_reversed or expect == "none" else "as expected"


def power_of(p: float, ratio: float, tests: int = TESTED_TOGETHER) -> float:
    """Return the chance that a sample `ratio` times as large finds the effect, allowing for the error of both."""
    seen, needed = -ndtri(max(p, 1e-300) / 2), -ndtri(ALPHA / tests / 2)
    return round(float(ndtr((seen * ratio**0.5 - needed) / (1 + ratio) ** 0.5)), 2)


def line_of(probe: Probe) -> str:
    """Return a probe and its answer in one line."""
    if probe.is_withdrawn:
        return f"{probe.question} Withdrawn."
    parts = [f"{probe.question} [{probe.analysis}] {probe.size}"]
    if probe.p is not None:
        power = f"power {probe.power_alone:.0%} alone, {probe.power:.0%} among {TESTED_TOGETHER}"
        parts.append(f"n {probe.n}, p {probe.p:.2g}, {power}")
    parts += (
        [f"{'' if probe.outcome == 'as expected' else f'expected {probe.expected}: '}{probe.outcome}"]
        if probe.outcome
        else []
    )
    return "; ".join([*parts, *filter(None, [probe.caveat])])


def output_of(probe: Probe) -> dict[str, Any]:
    """Return what a cell shows of a probe, with its record."""
    return {"text/plain": line_of(probe), MIME: probe.plain()}
