"""A model plans a study of existing data in one reply, settles code's doubts if it can, and answers a reviewer."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ai_scientist_nb.agents.metacognition import deliberate
from ai_scientist_nb.agents.proposals import Refused, Reply, propose
from ai_scientist_nb.agents.team import Team
from ai_scientist_nb.common.briefing import Briefing
from ai_scientist_nb.common.literature.reading import lines_of
from ai_scientist_nb.common.start import StartingPoint
from ai_scientist_nb.data import masking
from ai_scientist_nb.hypotheses.design.menu import menu
from ai_scientist_nb.hypotheses.design.proposed_plan import CheckedPlan, ProposalChecker, ProposedPlan
from ai_scientist_nb.hypotheses.design.settings_lines import Lines
from ai_scientist_nb.hypotheses.design.specifying import objections_to
from ai_scientist_nb.hypotheses.doubts.settling import in_one_line
from ai_scientist_nb.hypotheses.ideas.question import unanswerable, what_is_lacking
from ai_scientist_nb.hypotheses.prepare.table_steps import Frames
from ai_scientist_nb.literature.library import Library
from ai_scientist_nb.literature.survey import Survey
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.stage import Stage

REPLY_TOKENS = 4000
PASSAGES = 4
MOST_FINDINGS = 8
# An answer can raise a further doubt, as naming a subject does of its random slopes.
ROUNDS_OF_DOUBTS = 2


class _Settled(Reply):
    analysis: str
    settings: Lines


class _Settlements(Reply):
    settled: list[_Settled]


class Planner:
    """What plans for tables that exist. `statements` are those to test, if an earlier stage has settled them.

    `explored` says what was found in these tables, if the plan is to be tested on others.
    """

    def __init__(
        self, stage: Stage, team: Team, briefing: Briefing, raw: Frames, statements: Sequence[str], explored: str = ""
    ) -> None:
        self.stage, self.team, self.briefing = stage, team, briefing
        survey, passages = Survey.of(stage.study), _passages(stage, briefing.question)
        self.checker = ProposalChecker(stage, briefing, raw, statements, list(passages))
        self.facts: dict[str, Any] = {
            "start": replace(StartingPoint.of(stage.study), briefing=replace(briefing, frames=raw)),
            "survey": survey,
            "findings": lines_of(survey.findings[:MOST_FINDINGS]),
            "passages": passages,
            "statements": statements,
            "explored": explored,
            "tables": list(raw),
            "menu": menu(),
        }

    def plan(self) -> CheckedPlan:
        """Return a plan that runs.

        If the model finds that the data cannot answer the question, raise BadInput or, after exploring, return no plan.
        """
        team, reply = self.team, self._settled(self._first())
        for _ in range(0 if self.facts["explored"] else team.model.settings.counts.design_reviews):
            if not (plan := self.checker.checked(reply).plan):
                break
            objections = objections_to(plan, team, Model.of(self.stage, "critic"), self.briefing, "plan")
            team.minute("review", team.model, "\n".join(objections), "sent back" if objections else "no faults")
            if not objections:
                break
            try:
                revision = self._revised(reply, objections)
            except Refused:
                team.minute("refine", team.model, "", "no usable reply, so the plan stands")
                break
            reply = self._settled(revision) if revision.analyses else reply
        checked, lacking = self.checker.checked(reply), what_is_lacking(reply.lacking)
        checked.lacking = lacking
        if not checked.plan:
            if lacking and self.facts["explored"]:
                return checked
            raise unanswerable(lacking, self.briefing)
        for reason in checked.left_out:
            team.minute("validate", "code", reason, "the alternative is left out")
        if lacking:
            checked.notices.append(f"The model found that the data cannot answer all of the question: {lacking}.")
        return checked

    def _problems(self, reply: ProposedPlan) -> list[str]:
        return self.checker.checked(reply).problems

    def _first(self) -> ProposedPlan:
        """The team works in threads, so a table whose code has yet to be written in a kernel is checked afterwards."""

        def problems(reply: ProposedPlan) -> list[str]:
            needs_code = any(line.lstrip().startswith("task") for lines in reply.tables for line in lines)
            return [] if needs_code else self._problems(reply)

        prompt = self.team.prompt("plan", draft=None, objections=[], **self.facts)
        reminder = self.team.prompt("plan_reminder", briefing=self.briefing)
        reply = deliberate(self.team, prompt, ProposedPlan, problems, REPLY_TOKENS, reminder=reminder)
        return self._revised(reply, found) if (found := self._problems(reply)) else reply

    def _revised(self, draft: ProposedPlan, objections: Sequence[str]) -> ProposedPlan:
        shown = [masking.mask(each, is_data=True) for each in objections]
        written = masking.in_each_text(draft.model_dump(), lambda text: masking.mask(text, is_data=True))
        prompt = self.team.prompt("plan", draft=json.dumps(written, ensure_ascii=False), objections=shown, **self.facts)
        reply = propose(self.team.model, prompt, ProposedPlan, self._problems, REPLY_TOKENS)
        self.team.minute("refine", self.team.model, reply.approach, "revised the plan")
        return reply

    def _settled(self, reply: ProposedPlan) -> ProposedPlan:
        """Put code's doubts to the author, in a short request. Those that are left go to the researcher."""
        for _ in range(ROUNDS_OF_DOUBTS):
            if (answered := self._answered(reply)) == reply:
                break
            reply = answered
        return reply

    def _answered(self, reply: ProposedPlan) -> ProposedPlan:
        checked = self.checker.checked(reply)
        if not (checked.plan and checked.doubts):
            return reply
        names = list(checked.plan.by_id())

        def changed(answers: _Settlements) -> ProposedPlan:
            copy = reply.model_copy(deep=True)
            for each in answers.settled:
                copy.analyses[names.index(each.analysis)].settings += each.settings
            return copy

        def problems(answers: _Settlements) -> list[str]:
            if any(each.analysis not in names for each in answers.settled):
                return [f'"analysis" must be one of {", ".join(names)}.']
            return self._problems(changed(answers))

        doubts: dict[str, list[str]] = {}
        for doubt in checked.doubts:
            doubts.setdefault(masking.mask(in_one_line(doubt), is_data=True), []).append(str(doubt.hypothesis))
        shown = {
            each.id: masking.mask(each.model_dump_json(exclude_defaults=True, exclude={"id"}), is_data=True)
            for each in checked.plan.hypothesis
            if any(each.id in about for about in doubts.values())
        }
        prompt = self.team.prompt("plan_doubts", briefing=self.briefing, analyses=shown, doubts=doubts)
        try:
            answers = propose(self.team.model, prompt, _Settlements, problems, 1000)
        except Refused:
            self.team.minute(
                "doubts", self.team.model, "\n".join(doubts), "no usable reply, so the researcher is asked"
            )
            return reply
        said = "\n".join(f"{each.analysis}: {'; '.join(each.settings)}" for each in answers.settled)
        self.team.minute("doubts", self.team.model, "\n".join(doubts), said or "left to the researcher")
        return changed(answers)


def _passages(stage: Stage, question: str) -> dict[str, str]:
    if not stage.study.has(layout.LIBRARY):
        return {}
    with Library(stage.study.root, stage.settings.offline) as library:
        hits = library.search(f"participants or trials were excluded, outliers removed, criteria. {question}", PASSAGES)
    return {hit.paper.key: hit.passage.text for hit in hits}
