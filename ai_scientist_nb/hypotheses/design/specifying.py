"""Turn ideas into a plan one by one: for a study that has no data yet, or from the columns that a small model chose."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ai_scientist_nb.agents.autonomy import refine_proposal
from ai_scientist_nb.agents.metacognition import deliberate
from ai_scientist_nb.agents.proposals import Refused, Reply, propose
from ai_scientist_nb.agents.prose import ProseRules
from ai_scientist_nb.agents.team import Team
from ai_scientist_nb.common.briefing import Briefing
from ai_scientist_nb.common.ideas import Idea
from ai_scientist_nb.errors import BadInput, ScientistError
from ai_scientist_nb.hypotheses.design.menu import menu
from ai_scientist_nb.hypotheses.design.proposed_plan import hypothesis_fields, without_facts
from ai_scientist_nb.hypotheses.design.settings_lines import Lines, WithSettings
from ai_scientist_nb.hypotheses.doubts.settling import OF_STATEMENT, Settler, case_of, in_one_line
from ai_scientist_nb.hypotheses.expected_columns import columns_of
from ai_scientist_nb.hypotheses.ideas import question
from ai_scientist_nb.hypotheses.plan_checks import PlanChecker
from ai_scientist_nb.literature.survey import PublishedEffect
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.stats.catalogue import with_fallback
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.stats.rehearsal import rehearse
from ai_scientist_nb.study.plan import Hypothesis, Plan, Protocol
from ai_scientist_nb.study.records import validate

SAME_SCALE = {"g": "d", "rho": "r", "eta2": "f", "partial_eta2": "f", "risk_ratio": "rate_ratio"}


class _Analysis(WithSettings):
    formula: str
    settings: Lines


class _Objection(Reply):
    hypothesis: str
    problem: str


class _Objections(Reply):
    objections: list[_Objection]


class _Factor(Reply):
    name: str
    levels: int
    within_subjects: bool
    manipulated: bool


class _Protocol(Reply):
    study_type: Literal["experiment", "observational"]
    design: str
    randomization: str
    blinding: str
    collection: str
    factors: list[_Factor]
    attrition: float

    def fields(self) -> dict[str, Any]:
        return self.model_dump(exclude={"factors"}) | {
            "levels": {factor.name: factor.levels for factor in self.factors},
            "within": [factor.name for factor in self.factors if factor.within_subjects],
            "manipulated": [factor.name for factor in self.factors if factor.manipulated],
        }


def objections_to(plan: Plan, team: Team, reviewer: Model, briefing: Briefing, rest: str) -> list[str]:
    """Have a plan reviewed. Each objection opens with its hypothesis's id, or with `rest` if it is about none."""
    parts = [*plan.by_id(), rest]

    def problems(review: _Objections) -> list[str]:
        unknown = {objection.hypothesis for objection in review.objections} - set(parts)
        return [f'"hypothesis" must be one of {", ".join(parts)}.'] if unknown else []

    shown = plan.as_toml().partition("\n")[2].strip()
    prompt = team.prompt("design_review", briefing=briefing, plan=shown, parts=parts)
    try:
        review = propose(reviewer, prompt, _Objections, problems, tokens=600)
    except Refused:
        team.minute("review", reviewer, "", "no usable reply, so the plan stands unreviewed")
        return []
    return [f"{objection.hypothesis}: {objection.problem}" for objection in review.objections]


@dataclass(frozen=True)
class Specifier:
    """What writes a plan. `effects` are earlier estimates, of which a study without data may assume one."""

    team: Team
    reviewer: Model
    briefing: Briefing
    checker: PlanChecker
    effects: Sequence[PublishedEffect]

    def plan(self, ideas: Sequence[Idea], first_id: int = 1) -> Plan:
        """Return a reviewed plan with a hypothesis for each idea."""
        named = {f"H{number}": idea for number, idea in enumerate(ideas, first_id)}
        protocol = Protocol() if self.checker.frames else self._protocol(ideas, None, [])
        first = Plan(
            hypothesis=[self._specified(name, idea, protocol) for name, idea in named.items()], protocol=protocol
        )
        reviews = self.team.model.settings.counts.design_reviews
        if not reviews or self.team.model.is_small or not all(idea.statement for idea in ideas):
            return first

        def revised(plan: Plan, objections: Sequence[str]) -> Plan:
            def about(name: str) -> list[str]:
                return [text.partition(": ")[2] for text in objections if text.startswith(f"{name}: ")]

            protocol = self._protocol(ideas, plan.protocol, about("protocol")) if about("protocol") else plan.protocol
            hypotheses = [
                self._specified(h.id, named[h.id], protocol, h, about(h.id)) if about(h.id) else h
                for h in plan.hypothesis
            ]
            return Plan(hypothesis=hypotheses, protocol=protocol)

        return refine_proposal(self.team, first, self._objections, revised, name="the plan", rounds=reviews).best

    def _objections(self, plan: Plan) -> list[str]:
        return objections_to(plan, self.team, self.reviewer, self.briefing, "protocol")

    def _protocol(self, ideas: Sequence[Idea], earlier: Protocol | None, objections: list[str]) -> Protocol:
        if self.team.model.is_small:
            raise BadInput("The built-in model cannot design a study before there are data. Name a larger one.")

        def problems(reply: _Protocol) -> list[str]:
            texts = (reply.design, reply.randomization, reply.blinding, reply.collection)
            found = [problem for text in texts for problem in ProseRules(self.briefing.given).problems(text)]
            if any(not 2 <= f.levels <= 30 for f in reply.factors):
                found.append("Each factor needs from 2 to 30 levels.")
            if not 0 <= reply.attrition <= 0.9:
                found.append('"attrition" is a share, from 0 to 0.9.')
            return found

        prompt = self.team.prompt(
            "protocol", briefing=self.briefing, ideas=ideas, earlier=earlier, objections=objections
        )
        return validate(Protocol, deliberate(self.team, prompt, _Protocol, problems, tokens=900).fields(), "protocol")

    def _specified(
        self,
        name: str,
        idea: Idea,
        protocol: Protocol,
        earlier: Hypothesis | None = None,
        objections: Sequence[str] = (),
    ) -> Hypothesis:
        if idea.statement is None or self.team.model.is_small:
            return self._from_columns(name, idea)

        def accepted(reply: _Analysis) -> Hypothesis:
            given = {"formula": reply.formula} | hypothesis_fields(reply.settings)
            given |= self._assumed(given.pop("earlier_effect", None), given.get("test"))
            return self._accepted(given | {"id": name, "statement": idea.statement})

        def problems(reply: _Analysis) -> list[str]:
            try:
                hypothesis = accepted(reply)
            except ScientistError as error:
                return [str(error)]
            return ProseRules(self.briefing.given).problems(f"{hypothesis.term or ''} {hypothesis.direction or ''}")

        facts = {"idea": idea, "tables": [], "protocol": protocol, "effects": self.effects, "menu": menu()}
        prompt = self.team.prompt("design", briefing=self.briefing, earlier=earlier, objections=objections, **facts)
        return accepted(deliberate(self.team, prompt, _Analysis, problems, tokens=500))

    def _assumed(self, number: object, test: str | None) -> dict[str, Any]:
        """The model only points to an estimate. Its value is the one that code read from the paper."""
        if number is None:
            return {}
        if not isinstance(number, int) or not 1 <= number <= len(self.effects):
            raise BadInput('"earlier_effect" must be the number of a listed estimate, or be left out.')
        effect = self.effects[number - 1]
        scale, value = SAME_SCALE.get(effect.name, effect.name), abs(effect.value)
        if method_of(test).power_scale != scale or not value or ("eta2" in effect.name and value >= 1):
            raise BadInput(
                f'estimate {number} is not on the scale of {test}. Choose another "earlier_effect", or none.'
            )
        value = math.sqrt(value / (1 - value)) if "eta2" in effect.name else value
        return {"expected_effect": round(value, 4), "effect_source": effect.quotation.source}

    def _from_columns(self, name: str, idea: Idea) -> Hypothesis:
        fields = question.hypothesis_for(self.briefing.question, self.briefing.codebook.table(idea.table), idea.columns)
        try:
            return self._accepted({"id": name, "table": idea.table} | fields)
        except BadInput as error:
            raise question.unanswerable(f"for {fields['formula']}, {str(error).rstrip('.')}", self.briefing) from error

    def _accepted(self, fields: dict[str, Any]) -> Hypothesis:
        """What a model leaves unsaid gets its safe reading. Doubts about the rows are left for the researcher."""
        hypothesis = with_fallback(without_facts(validate(Hypothesis, fields, "hypothesis")))
        if self.briefing.collection and not self.checker.frames:
            self.briefing.collection.check_approved(set(columns_of(hypothesis)) - {hypothesis.subject})
        settler, own = Settler(), Settler()
        hypothesis = settler.hypothesis(case_of(hypothesis, self.checker))
        if not self.team.model.is_small:
            own.hypothesis(case_of(hypothesis, self.checker), OF_STATEMENT)
        for doubt in own.open.values():
            raise BadInput(in_one_line(doubt))
        if settler.open:
            return hypothesis
        hypothesis = self.checker.checked(hypothesis)
        if self.checker.frames and not hypothesis.is_custom:
            rehearse(hypothesis, self.checker.frames)
        return hypothesis
