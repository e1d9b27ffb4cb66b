"""The model fills in the branch that code has picked: why the result came out so, and what to test next."""

from dataclasses import replace
from typing import Any

from ai_scientist_nb.agents.metacognition import deliberate
from ai_scientist_nb.agents.proposals import Refused, Reply
from ai_scientist_nb.agents.prose import ProseRules
from ai_scientist_nb.agents.team import Team
from ai_scientist_nb.common.briefing import Briefing
from ai_scientist_nb.data.codebook import Codebook
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.report.statistics import report
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.next_steps import BRANCHES, FollowUpProposal, Reevaluation
from ai_scientist_nb.study.results import Result
from ai_scientist_nb.study.stage import Stage


class _Idea(Reply):
    statement: str
    columns: list[str]


class _Next(Reply):
    rationale: str
    ideas: list[_Idea]


def propose_next(
    stage: Stage, lock: Lock, results: dict[str, Result], evaluation: Reevaluation
) -> tuple[FollowUpProposal | None, str | None]:
    """With its author. The built-in model cannot design a study, so it is not asked."""
    team = Team.of(stage, "design")
    if team.model.is_absent or team.model.is_small:
        return None, None
    briefing, plan, most = Briefing.of(stage.study), lock.plan, stage.settings.counts.hypotheses
    terms = briefing.collection
    if terms and terms.approved:  # The prompt then lists what may be used, in place of what was.
        briefing = replace(briefing, codebook=Codebook(tables=[]))
    outcomes = {name: (result.verdict or "no verdict") for name, result in results.items()}
    rules = ProseRules([*briefing.given, *(hypothesis.statement for hypothesis in plan.hypothesis)])

    def problems(reply: _Next) -> list[str]:
        ideas = reply.ideas[:most]
        found = [each for text in (reply.rationale, *(i.statement for i in ideas)) for each in rules.problems(text)]
        try:
            if terms:
                terms.check_approved(column for idea in ideas for column in idea.columns)
        except BadInput as error:
            found.append(str(error))
        found += ['"rationale" is empty.'] * (not reply.rationale.strip())
        found += ["Give at least one idea."] * (not ideas and evaluation.branch != "more_precision")
        return found + ["Each idea needs a statement and its columns."] * any(
            not (idea.statement.strip() and idea.columns) for idea in ideas
        )

    def make() -> dict[str, Any] | None:
        prompt = team.prompt(
            "decide",
            briefing=briefing,
            experiments=[each.plan for each in lock.experiments],
            findings={name: f"{outcomes[name]}; {report(each, plan.alpha)}" for name, each in results.items()},
            evaluation=evaluation,
            conclusion=BRANCHES[evaluation.branch],
            most=most,
        )
        try:
            reply = deliberate(team, prompt, _Next, problems, tokens=700, describe=lambda reply: reply.rationale)
        except Refused:
            return None
        return {"rationale": reply.rationale.strip(), "ideas": [idea.model_dump() for idea in reply.ideas[:most]]}

    statements = [hypothesis.statement for hypothesis in plan.hypothesis]
    basis = [briefing.question, briefing.notes, statements, outcomes, evaluation.branch, team.model.name]
    decision = team.decide(stage, f"proposal/{evaluation.experiment}", basis, make)
    return (FollowUpProposal.model_validate(decision.value), decision.model) if decision.value else (None, None)
