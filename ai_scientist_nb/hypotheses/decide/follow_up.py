"""Propose and draft the next experiment: the model says what to test, and code sizes it."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

from ai_scientist_nb.agents.metacognition import deliberate
from ai_scientist_nb.agents.proposals import Refused, Reply
from ai_scientist_nb.agents.prose import ProseRules
from ai_scientist_nb.agents.team import Team
from ai_scientist_nb.common.briefing import Briefing
from ai_scientist_nb.common.ideas import MOST_IDEAS, Idea
from ai_scientist_nb.data.codebook import Codebook
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.design.specifying import Specifier
from ai_scientist_nb.hypotheses.plan_checks import PlanChecker
from ai_scientist_nb.hypotheses.prepare.flow import Sample
from ai_scientist_nb.hypotheses.report.statistics import report
from ai_scientist_nb.literature.survey import Survey
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.stats.planned_power import TOO_SMALL_BEFORE, power_for, with_assumed_effect
from ai_scientist_nb.stats.reevaluation import effect_with_power
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.collection import Collection
from ai_scientist_nb.study.experiments import table_name, title
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.next_steps import BRANCHES, FollowUp, FollowUpProposal, Reevaluation, for_another_task
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.results import Powers, Result
from ai_scientist_nb.study.stage import Stage

# As in Simonsohn's small telescopes. To have 80% power for that effect takes about so many times as many people.
SMALL_TELESCOPE, LARGER_BY = 0.33, 3.4


class _Idea(Reply):
    statement: str
    columns: list[str]


class _Next(Reply):
    rationale: str
    ideas: list[_Idea]


def propose_next(
    stage: Stage, lock: Lock, results: dict[str, Result], evaluation: Reevaluation
) -> tuple[FollowUpProposal | None, str | None]:
    """Ask the model, unless it is too small, why the result came out so and what to test next. Name the author too."""
    team = Team.of(stage, "design")
    if team.model.is_absent or team.model.is_small:
        return None, None
    briefing, plan = Briefing.of(stage.study), lock.plan
    terms = briefing.collection
    if terms and terms.approved:  # The prompt then lists what may be used, in place of what was.
        briefing = replace(briefing, codebook=Codebook(tables=[]))
    outcomes = {name: (result.verdict or "no verdict") for name, result in results.items()}
    rules = ProseRules([*briefing.given, *(hypothesis.statement for hypothesis in plan.hypothesis)])

    def problems(reply: _Next) -> list[str]:
        ideas = reply.ideas
        found = [each for text in (reply.rationale, *(i.statement for i in ideas)) for each in rules.problems(text)]
        try:
            if terms:
                terms.check_approved(column for idea in ideas for column in idea.columns)
        except BadInput as error:
            found.append(str(error))
        if not reply.rationale.strip():
            found.append('"rationale" is empty.')
        if not ideas and evaluation.branch != "more_precision":
            found.append("Give at least one idea.")
        if not all(idea.statement.strip() and idea.columns for idea in ideas):
            found.append("Each idea needs a statement and its columns.")
        return found

    def make() -> dict[str, Any] | None:
        prompt = team.prompt(
            "decide",
            briefing=briefing,
            experiments=[each.plan for each in lock.experiments],
            findings={name: f"{outcomes[name]}; {report(each, plan.alpha)}" for name, each in results.items()},
            evaluation=evaluation,
            conclusion=BRANCHES[evaluation.branch],
            most=MOST_IDEAS,
        )
        try:
            reply = deliberate(team, prompt, _Next, problems, tokens=700, describe=lambda reply: reply.rationale)
        except Refused:
            return None
        return {"rationale": reply.rationale.strip(), "ideas": [idea.model_dump() for idea in reply.ideas]}

    statements = [hypothesis.statement for hypothesis in plan.hypothesis]
    basis = [briefing.question, briefing.notes, statements, outcomes, evaluation.branch, team.model.name]
    decision = team.decide(stage, f"proposal/{evaluation.experiment}", basis, make)
    return (FollowUpProposal.model_validate(decision.value), decision.model) if decision.value else (None, None)


@dataclass(frozen=True)
class FollowUpDrafter:
    """Drafts the plan of the experiment that follows the last one in `lock`."""

    stage: Stage
    lock: Lock
    evaluation: Reevaluation

    @property
    def last(self) -> Lock:
        return self.lock.experiments[-1]

    @property
    def number(self) -> int:
        return len(self.lock.experiments) + 1

    def draft(self) -> FollowUp | None:
        """Return a plan for the proposed ideas or, where only precision is lacking, a repeat on a larger sample."""
        proposal = self.evaluation.proposal
        if proposal and proposal.ideas:
            plan, author = self._designed(proposal)
        elif self.evaluation.branch == "more_precision":
            plan, author = self._repeated(), self.last.current.author
        else:
            return None
        plan = plan.model_copy(update={"hypothesis": list(map(self._sized, plan.hypothesis))})
        if plan.collection and not people_for(plan):  # No power analysis applies, as to custom code.
            before = max(self.last.current.recruited.values())
            plan.collection = plan.collection.model_copy(update={"n": math.ceil(LARGER_BY * before)})
        return FollowUp(plan=plan, author=author)

    @property
    def _first_id(self) -> int:
        numbers = [int(name[1:]) for name in self.lock.plan.by_id() if re.fullmatch(r"[Hh]\d+", name)]
        return max(len(self.lock.plan.hypothesis), *numbers, 0) + 1

    def _designed(self, proposal: FollowUpProposal) -> tuple[Plan, str]:
        stage, team, before = self.stage, Team.of(self.stage, "design"), self.last.plan
        briefing, no_data = Briefing.of(stage.study), Codebook(tables=[])
        context = team.prompt("_sequel", title=title(self.number), before=before, proposal=proposal)
        terms, notes = self._collection(same_task=False), f"{briefing.notes}\n\n{context}".strip()
        briefing = replace(briefing, codebook=no_data, notes=notes, collection=terms)
        ideas = [Idea(statement=idea.statement, table="", columns=idea.columns) for idea in proposal.ideas]

        def make() -> dict[str, Any]:
            reviewer, effects = Model.of(stage, "critic"), Survey.of(stage.study).effects
            plan = Specifier(team, reviewer, briefing, PlanChecker(no_data, {}), effects).plan(ideas, self._first_id)
            return plan.model_dump(mode="json", exclude_defaults=True)

        decision = team.decide(stage, f"plan/{self.number}", [proposal.plain(), self._first_id], make)
        shared = before.model_dump(include={"question", "alpha", "correction"})
        return Plan(**decision.value, **shared, collection=terms), decision.model

    def _repeated(self) -> Plan:
        before, grounds = self.last.plan, self.evaluation.grounds
        again = [h for h in before.hypothesis if h.id in grounds and grounds[h.id].branch == "more_precision"]
        fields = before.model_dump(mode="json", exclude_defaults=True, exclude={"sequential": True, "collection": True})
        fields["hypothesis"] = [
            each.model_dump(mode="json", exclude_defaults=True, exclude={"experiment"}) | {"id": f"H{n}"}
            for n, each in enumerate(again, self._first_id)
        ]
        fields["protocol"] = before.protocol.model_dump(exclude={"stopping", "foreknowledge"})
        names = self._renamed_tables()
        changes = [each for h in fields["hypothesis"] for each in h.get("alternatives", []) if isinstance(each, dict)]
        for rule in (*changes, *(r for part in ("hypothesis", "variable", "exclusion") for r in fields.get(part, []))):
            rule |= {"table": names[_named(rule["table"], names)]} if "table" in rule else {}
        for table in fields.get("table", []):
            table |= {key: names[_named(table[key], names)] for key in ("name", "source", "join") if key in table}
        return Plan(**fields, collection=self._collection(same_task=True))

    def _renamed_tables(self) -> dict[str, str]:
        flows, new = self.stage.study.load(Sample, layout.SAMPLE).tables, table_name(self.number)
        tables, old = self.lock.tables_of(self.number - 1, flows), table_name(self.number - 1)
        read = [name for name in tables if not flows[name].made]
        names = {name: new if len(read) == 1 else f"{new}_{name.removeprefix(old + '_')}" for name in read}
        stems = {name: name.removesuffix(f"_{self.number - 1}")[:37] for name in tables}
        return {name: f"{stem}_{self.number}" for name, stem in stems.items()} | names

    def _collection(self, same_task: bool) -> Collection | None:
        given = self.stage.settings.collection
        if not (terms := self.last.plan.collection or given):
            return None
        budget = given.budget if given and given.budget else terms.budget
        return (terms if same_task else for_another_task(terms)).model_copy(update={"n": None, "budget": budget})

    def _sized(self, hypothesis: Hypothesis) -> Hypothesis:
        """After too little evidence, the same assumed effect would only give the same sample again."""
        hypothesis = with_assumed_effect(hypothesis)
        powers = self.stage.study.load(Powers, layout.POWER).hypotheses
        found = powers.get(str(self.evaluation.hypothesis))
        if self.evaluation.branch not in ("more_precision", "better_study") or not (found and found.detectable):
            return hypothesis
        effect = round(effect_with_power(found, SMALL_TELESCOPE), 3)
        on_its_scale = hypothesis.expected_effect and method_of(hypothesis.test).power_scale == found.effect
        if not on_its_scale or effect >= (hypothesis.expected_effect or 0):
            return hypothesis
        return hypothesis.model_copy(update={"expected_effect": effect, "effect_source": TOO_SMALL_BEFORE})


def _named(given: str, tables: dict[str, str]) -> str:
    """A plan may name a table by its file."""
    return given if given in tables else given.rpartition(".")[0]


def people_for(plan: Plan) -> int:
    """Return how many people the plan would recruit, or 0 if nothing says."""
    powers = filter(None, (power_for(hypothesis, plan, None) for hypothesis in plan.hypothesis))
    return (plan.collection and plan.collection.n) or max((found.recruit or 0 for found in powers), default=0)
