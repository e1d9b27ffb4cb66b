"""A whole plan as a model proposes it, and how code makes a `Plan` of that and checks it against the tables."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import model_validator

from ai_scientist_nb.agents.proposals import Reply
from ai_scientist_nb.agents.prose import ProseRules
from ai_scientist_nb.common.briefing import Briefing
from ai_scientist_nb.data import masking
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.design.settings_lines import Lines, WithSettings, fields_in, split, value_of
from ai_scientist_nb.hypotheses.design.step_code import NoCode, with_code
from ai_scientist_nb.hypotheses.doubts.settling import Settler, case_of
from ai_scientist_nb.hypotheses.plan_checks import PlanChecker
from ai_scientist_nb.hypotheses.prepare.preparer import apply_plan, in_plan
from ai_scientist_nb.hypotheses.prepare.table_steps import Frames
from ai_scientist_nb.stats.catalogue import with_fallback
from ai_scientist_nb.stats.rehearsal import rehearse
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.preparation import DerivedTable, Exclusion, Preparation, Variable
from ai_scientist_nb.study.questions import Question
from ai_scientist_nb.study.records import validate
from ai_scientist_nb.study.stage import Stage

MOST_ALTERNATIVES = 4
FEWEST_QUOTED_WORDS = 3
LONGEST_LABEL = 100
NOT_THE_MODELS = ("id", "code", "expected_effect", "effect_source")
NOT_SETTINGS = (*Preparation.model_fields, "question", "hypothesis", "aims", "labels", "collection", "sequential")
OF_DESIGN = ("subject", "cluster", "time", "weights")
# What a statement's author knows. Any other assumption is a fact about the data, which only the researcher can give.
OF_AUTHOR = ("amounts", "as stated", "either direction", "one claim", "whole model")


class ProposedAnalysis(WithSettings):
    """A hypothesis to test or a quantity to estimate."""

    statement: str
    formula: str
    settings: Lines


class ProposedPlan(Reply):
    """The model's reply. The schema asks for every field, but one that is left out is taken as empty."""

    approach: str
    lacking: str
    codes: Lines
    variables: list[Lines]
    exclusions: list[Lines]
    tables: list[Lines]
    analyses: list[ProposedAnalysis]
    aims: list[str]
    labels: Lines
    settings: Lines

    @model_validator(mode="before")
    @classmethod
    def _filled(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {
            name: given.get(name) or ("" if each.annotation is str else []) for name, each in cls.model_fields.items()
        }


@dataclass
class CheckedPlan:
    """A plan, unless there are `problems`. `doubts` are still open, and `notices` are for the researcher."""

    plan: Plan | None = None
    problems: list[str] = field(default_factory=list)
    doubts: list[Question] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    # Why each proposed alternative that cannot run is not in the plan.
    left_out: list[str] = field(default_factory=list)
    lacking: str = ""


def hypothesis_fields(lines: Sequence[str]) -> dict[str, Any]:
    """Return the fields of a hypothesis that a model has set."""
    fields = fields_in(lines, Hypothesis, NOT_THE_MODELS)
    if isinstance(fields.get("alternatives"), list):
        fields["alternatives"] = fields["alternatives"][:MOST_ALTERNATIVES]
    return {name: value for name, value in fields.items() if (name, value) != ("test", "auto")}


def without_facts(hypothesis: Hypothesis) -> Hypothesis:
    """Return the hypothesis without what only the researcher can say, such as that the rows have no structure."""
    unsaid: dict[str, Any] = {name: None for name in OF_DESIGN if getattr(hypothesis, name) == "none"}
    if survey := hypothesis.survey:
        unsaid["survey"] = survey.model_copy(update={name: survey.named(name) for name in ("strata", "cluster")})
    return hypothesis.model_copy(update=unsaid | {"assume": [each for each in hypothesis.assume if each in OF_AUTHOR]})


@dataclass
class ProposalChecker:
    """Checks proposals by running their preparation and rehearsing their tests. `statements`, if any, are settled."""

    stage: Stage
    briefing: Briefing
    raw: Frames
    statements: Sequence[str]
    citable: Sequence[str]
    _checked: dict[str, CheckedPlan] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def checked(self, reply: ProposedPlan) -> CheckedPlan:
        """Return what code makes of a proposal. Faults in several analyses are all listed, to save on repairs."""
        with self._lock:
            if (key := reply.model_dump_json()) not in self._checked:
                found = CheckedPlan()
                try:
                    self._check(reply, found)
                except (BadInput, NoCode) as error:
                    found.problems.append(str(error))
                found.problems = [problem.removeprefix(f"{layout.PLAN}: ") for problem in found.problems]
                self._checked[key] = found
            return self._checked[key]

    def _check(self, reply: ProposedPlan, found: CheckedPlan) -> None:
        if not reply.analyses and reply.lacking.strip():
            return
        if not reply.analyses:
            raise BadInput('Give at least one analysis, or say in "lacking" what the data lack.')
        if self.statements and len(reply.analyses) != len(self.statements):
            raise BadInput(f"Give one analysis for each of the {len(self.statements)} statements, in their order.")
        steps, hypotheses = self._steps(reply), []
        of_each = [line for line in reply.settings if split(line)[0].partition(".")[0] in Hypothesis.model_fields]
        for number, analysis in enumerate(reply.analyses, 1):
            try:
                with in_plan(f"H{number}"):
                    hypotheses.append(self._hypothesis(number, analysis, of_each, found))
            except BadInput as error:
                found.problems.append(str(error))
        found.problems += self._wording_problems(reply, steps, hypotheses)
        steps = with_code(self.stage, steps, self.raw)
        checker = PlanChecker(self.briefing.codebook, apply_plan(steps, self.raw, self.stage.study)[0])
        if not hypotheses:
            return
        parts = {"hypothesis": hypotheses, "aims": reply.aims, "labels": _labels(reply.labels, checker.frames)}
        of_plan = [line for line in reply.settings if line not in of_each]
        plan = validate(Plan, self._settings(of_plan, found) | dict(steps) | parts, "settings")
        for place, hypothesis in enumerate(plan.hypothesis):
            try:
                with in_plan(hypothesis.id):
                    plan.hypothesis[place] = _fitted(hypothesis, checker, plan, found)
            except BadInput as error:
                found.problems.append(str(error))
        found.plan = None if found.problems else plan

    def _steps(self, reply: ProposedPlan) -> Preparation:
        named = []
        for column, text in map(split, reply.codes):
            if not (tables := [name for name, frame in self.raw.items() if column in frame]):
                raise BadInput(f'codes: "{column}" is not a column of the data as read.')
            fields = {"name": column, "definition": f"`{column}`", "codes": value_of(text)}
            named += [fields | ({"table": table} if len(self.raw) > 1 else {}) for table in tables]
        parts = {
            "variable": named + [fields_in(lines, Variable) for lines in reply.variables],
            "exclusion": [fields_in(lines, Exclusion) for lines in reply.exclusions],
            "table": [fields_in(lines, DerivedTable, ("code", "author")) for lines in reply.tables],
        }
        return validate(Preparation, parts, "the preparation")

    def _hypothesis(self, number: int, analysis: ProposedAnalysis, shared: list[str], found: CheckedPlan) -> Hypothesis:
        fields = {"statement": analysis.statement, "formula": analysis.formula}
        fields |= hypothesis_fields([*shared, *analysis.settings])
        fields |= {"statement": self.statements[number - 1]} if self.statements else {}
        quote = str(fields.pop("quote", ""))
        hypothesis = validate(Hypothesis, fields | {"id": f"H{number}"}, "settings")
        if (safe := without_facts(hypothesis)) == hypothesis or not self._is_quoted(quote):
            return with_fallback(safe)
        said = ", ".join(
            f"{name} = {value}" for name, value in hypothesis.plain().items() if value != safe.plain().get(name)
        )
        found.notices.append(f"{hypothesis.id} has {said}, since you wrote “{quote}”. If that is wrong, edit the plan.")
        return with_fallback(hypothesis)

    def _settings(self, lines: Sequence[str], found: CheckedPlan) -> dict[str, Any]:
        """That something was manipulated lets the paper speak of causes, so it needs the researcher's own words."""
        fields = fields_in(lines, Plan, NOT_SETTINGS)
        protocol = fields.pop("protocol", {})
        if not isinstance(protocol, dict) or not (columns := protocol.get("manipulated")):
            return fields
        if not self._is_quoted(quote := str(protocol.get("design", ""))):
            found.notices.append("The model took the study for an experiment, but the notes do not say so.")
            return fields
        columns = columns if isinstance(columns, list) else [columns]
        return fields | {"protocol": {"study_type": "experiment", "manipulated": columns, "design": quote}}

    def _is_quoted(self, quote: str) -> bool:
        words, given = (re.findall(r"\w+", text.casefold()) for text in (quote, " ".join(self.briefing.given[:2])))
        return len(words) >= FEWEST_QUOTED_WORDS and f" {' '.join(words)} " in f" {' '.join(given)} "

    def _wording_problems(self, reply: ProposedPlan, steps: Preparation, hypotheses: list[Hypothesis]) -> list[str]:
        """These words go into the paper. They may hold the researcher's numbers, and those of the plan's own rules."""
        rules = [f"{each.where} {each.mu and f'{each.mu:g}'}" for each in hypotheses]
        rules += [each.where for each in steps.exclusion] + [each.in_words() for each in steps.variable]
        texts = [] if self.statements else [each.statement for each in hypotheses]
        texts += [*reply.aims, *(each.reason for each in steps.exclusion)]
        prose = ProseRules([*self.briefing.given, *rules])
        unknown = {key for each in steps.exclusion for key in each.sources} - set(self.citable)
        return [
            *(f'In "{text[:60]}": {problem}' for text in texts for problem in prose.problems(text)),
            *(f'"{key}" is not one of the passages given. Leave it out.' for key in sorted(unknown)),
        ]


def _labels(lines: Sequence[str], frames: Frames) -> dict[str, str]:
    """A label of no column would print nothing, so it is not worth a repair."""
    known = {column for frame in frames.values() for column in frame}
    labels = {column: str(value_of(text, is_text=True)) for column, text in map(split, lines) if column in known}
    for column, label in labels.items():
        if len(label) > LONGEST_LABEL or masking.mask(label) != label:
            raise BadInput(f"The label of {column} must be a few words, with no value of the data in them.")
    return {column: label for column, label in labels.items() if label}


def _fitted(hypothesis: Hypothesis, checker: PlanChecker, plan: Plan, found: CheckedPlan) -> Hypothesis:
    """The hypothesis under its safe readings, and with only those alternatives that can run."""
    settler = Settler()
    hypothesis = settler.hypothesis(case_of(hypothesis, checker, plan))
    found.doubts += settler.open.values()
    if settler.open:
        return hypothesis

    def tried(alternatives: list[Any]) -> Hypothesis:
        changed = checker.checked(hypothesis.model_copy(update={"alternatives": alternatives}))
        if not changed.is_custom:
            rehearse(changed, checker.frames)
        return changed

    accepted = tried([])
    for change in hypothesis.alternatives:
        try:
            accepted.alternatives += tried([change]).alternatives
        except BadInput as error:
            found.left_out.append(f"{hypothesis.id}: {error}")
    return accepted
