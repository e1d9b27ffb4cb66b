"""A model turns ideas into a plan: it proposes each analysis, a reviewer objects, and it revises."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import create_model, model_validator

from ai_scientist_nb.agents.autonomy import refine_proposal
from ai_scientist_nb.agents.metacognition import deliberate
from ai_scientist_nb.agents.proposals import Refused, Reply, one_of, propose
from ai_scientist_nb.agents.prose import ProseRules
from ai_scientist_nb.agents.team import Team
from ai_scientist_nb.common.briefing import Briefing
from ai_scientist_nb.common.ideas import Idea
from ai_scientist_nb.errors import BadInput, ScientistError
from ai_scientist_nb.hypotheses.doubts.settling import OF_STATEMENT, Settler, case_of, in_one_line
from ai_scientist_nb.hypotheses.expected_columns import columns_of
from ai_scientist_nb.hypotheses.ideas import question
from ai_scientist_nb.hypotheses.plan_checks import PlanChecker
from ai_scientist_nb.literature.survey import PublishedEffect
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.stats.methods.registry import method_of, methods
from ai_scientist_nb.stats.rehearsal import rehearse
from ai_scientist_nb.study.plan import CUSTOM, Hypothesis, Plan, Protocol
from ai_scientist_nb.study.records import validate

AUTOMATIC = "auto"
MOST_ALTERNATIVES = 4
OF_DESIGN = ("subject", "cluster", "time", "weights")
SAME_SCALE = {"g": "d", "rho": "r", "eta2": "f", "partial_eta2": "f", "risk_ratio": "rate_ratio"}


class _Sparse(Reply):
    """The schema asks for every field, but one that is left out is taken as null."""

    @model_validator(mode="before")
    @classmethod
    def _filled(cls, given: Any) -> Any:
        return dict.fromkeys(cls.model_fields) | given if isinstance(given, dict) else given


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

            redo = about("protocol") and not self.checker.frames
            protocol = self._protocol(ideas, plan.protocol, about("protocol")) if redo else plan.protocol
            hypotheses = [
                self._specified(h.id, named[h.id], protocol, h, about(h.id)) if about(h.id) else h
                for h in plan.hypothesis
            ]
            return Plan(hypothesis=hypotheses, protocol=protocol)

        return refine_proposal(self.team, first, self._objections, revised, name="the plan", rounds=reviews).best

    def _objections(self, plan: Plan) -> list[str]:
        parts = list(plan.by_id()) if self.checker.frames else [*plan.by_id(), "protocol"]

        def problems(review: _Objections) -> list[str]:
            unknown = {objection.hypothesis for objection in review.objections} - set(parts)
            return [f'"hypothesis" must be one of {", ".join(parts)}.'] if unknown else []

        shown = plan.as_toml().partition("\n")[2].strip()
        prompt = self.team.prompt("design_review", briefing=self.briefing, plan=shown, parts=parts)
        try:
            review = propose(self.reviewer, prompt, _Objections, problems, tokens=600)
        except Refused:
            self.team.minute("review", self.reviewer, "", "no usable reply, so the plan stands unreviewed")
            return []
        return [f"{objection.hypothesis}: {objection.problem}" for objection in review.objections]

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
        tables = list(self.checker.frames)

        def accepted(reply: Any) -> Hypothesis:
            given = {key: value for key, value in reply.model_dump().items() if value not in (None, "", AUTOMATIC, [])}
            given["alternatives"] = given.get("alternatives", [])[:MOST_ALTERNATIVES]
            # Only the researcher can say that the rows have no structure.
            given = {key: value for key, value in given.items() if value != "none" or key not in OF_DESIGN}
            given |= self._assumed(given.pop("earlier_effect", None), given.get("test"))
            return self._accepted({"id": name, "statement": idea.statement} | given, idea.table)

        def problems(reply: Any) -> list[str]:
            try:
                hypothesis = accepted(reply)
            except ScientistError as error:
                return [str(error)]
            unchecked = hypothesis.is_custom or not tables
            return ProseRules(self.briefing.given).problems(
                f"{reply.term or ''} {reply.direction or ''}" if unchecked else ""
            )

        tests = [*methods(), CUSTOM]
        fields: dict[str, Any] = {"formula": str, "test": one_of([AUTOMATIC, *tests] if tables else tests)}
        fields |= {"table": one_of(tables) | None} if len(tables) > 1 else {}
        fields |= dict.fromkeys(("direction", "event", "term", "where", "mediator", "fallback"), str | None)
        fields |= {"direction_of": Literal["time", "hazard"] | None, "levels": list[str] | None}
        fields |= {"curve": str | None, "parameter": str | None, "rivals": list[str] | None}
        fields |= {"post_hoc": Literal["tukey", "dunnett", "simple effects"] | None, "control": str | None}
        fields |= dict.fromkeys(OF_DESIGN, str | None)
        fields |= {"scale": Literal["difference", "ratio"] | None}
        fields |= {"assume": list[Literal["as stated", "either direction", "whole model"]] | None}
        fields |= {"mu": float | None, "estimate_only": bool | None, "alternatives": list[str] | None}
        fields |= {"earlier_effect": int | None} if self.effects else {}
        definitions: dict[str, Any] = {field: (kind, ...) for field, kind in fields.items()}
        facts = {"idea": idea, "tables": tables, "protocol": protocol, "effects": self.effects}
        prompt = self.team.prompt("design", briefing=self.briefing, earlier=earlier, objections=objections, **facts)
        kind = create_model("Reply", __base__=_Sparse, **definitions)
        return accepted(deliberate(self.team, prompt, kind, problems, tokens=500))

    def _assumed(self, number: int | None, test: str | None) -> dict[str, Any]:
        """The model only points to an estimate. Its value is the one that code read from the paper."""
        if number is None:
            return {}
        if not 1 <= number <= len(self.effects):
            raise BadInput('"earlier_effect" must be the number of a listed estimate, or null.')
        effect = self.effects[number - 1]
        scale, value = SAME_SCALE.get(effect.name, effect.name), abs(effect.value)
        if method_of(test).power_scale != scale or not value or ("eta2" in effect.name and value >= 1):
            raise BadInput(
                f'estimate {number} is not on the scale of {test}. Choose another "earlier_effect", or null.'
            )
        value = math.sqrt(value / (1 - value)) if "eta2" in effect.name else value
        return {"expected_effect": round(value, 4), "effect_source": effect.quotation.source}

    def _from_columns(self, name: str, idea: Idea) -> Hypothesis:
        fields = question.hypothesis_for(self.briefing.question, self.briefing.codebook.table(idea.table), idea.columns)
        try:
            return self._accepted({"id": name, "table": idea.table} | fields, idea.table)
        except BadInput as error:
            raise question.unanswerable(f"for {fields['formula']}, {str(error).rstrip('.')}", self.briefing) from error

    def _accepted(self, fields: dict[str, Any], usual_table: str) -> Hypothesis:
        """What a model leaves unsaid gets its safe reading. Doubts about the rows are left for the researcher."""
        hypothesis = validate(Hypothesis, fields, "hypothesis")
        if self.checker.frames:
            hypothesis.table = hypothesis.table or usual_table
        elif self.briefing.collection:
            self.briefing.collection.check_approved(set(columns_of(hypothesis)) - {hypothesis.subject})
        if hypothesis.test and not hypothesis.fallback:
            hypothesis.fallback = method_of(hypothesis.test).usual_fallback(hypothesis.robust)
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
