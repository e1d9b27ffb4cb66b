"""The ideas stage: hypotheses that answer the user's question or, without one, the study that is most worth doing."""

from dataclasses import replace

from ai_scientist_nb.agents.abstraction import guidelines
from ai_scientist_nb.agents.librarian import Librarian
from ai_scientist_nb.agents.metacognition import deliberate
from ai_scientist_nb.agents.proposals import Reply
from ai_scientist_nb.agents.team import Team
from ai_scientist_nb.common.ideas import Idea, Ideas, Novelty
from ai_scientist_nb.common.start import StartingPoint
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.ideas import question
from ai_scientist_nb.hypotheses.ideas.contest import contest
from ai_scientist_nb.hypotheses.ideas.context import IdeasContext, Proposed
from ai_scientist_nb.hypotheses.ideas.formulation import frame
from ai_scientist_nb.hypotheses.ideas.validation import NoveltyCheck
from ai_scientist_nb.literature.library import Library
from ai_scientist_nb.literature.survey import Survey, save_references
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.stage import Stage

__all__ = ["Idea", "Ideas", "from_model", "propose_ideas"]


class _Answers(Reply):
    lacking: str
    ideas: list[Proposed]


def propose_ideas(stage: Stage) -> Ideas:
    study = stage.study
    if stage.replaying or study.is_persons(layout.IDEAS):
        return study.load(Ideas, layout.IDEAS)
    if study.is_persons(layout.PLAN):
        stage.remark("A person wrote the plan, so there is nothing to propose.")
        ideas = study.load_or_new(Ideas, layout.IDEAS)
    else:
        ideas = from_model(stage)
    stage.save(layout.IDEAS, ideas)
    return ideas


def from_model(stage: Stage) -> Ideas:
    team, start, survey = Team.of(stage, "ideas"), StartingPoint.of(stage.study), Survey.of(stage.study)
    is_open = not (start.briefing.question and start.has_data)

    def make() -> object:
        _require_model(team, start, is_open)
        with Library(stage.study.root, stage.settings.offline) as library:
            made = (contest if is_open else _answering)(
                IdeasContext(team, start, survey), Librarian(library, stage.settings)
            )
            save_references(stage, library)
        return made.plain()

    # New papers reopen the choice of a study, but not hypotheses that answer the user's own question.
    known = [finding.quotation.plain() for finding in survey.findings] if is_open else None
    decision = team.decide(stage, "ideas", [start.basis, known], make)
    ideas = Ideas.model_validate(decision.value | {"author": decision.model, "minutes": team.minutes})
    if not is_open:
        ideas.novelty = _novelty(
            stage, team, survey, [start.briefing.question, *filter(None, (i.statement for i in ideas.ideas))]
        )
        ideas.minutes = team.minutes
    chosen = [f"The study will ask: {ideas.question} To ask another, give it as the question."] * bool(ideas.question)
    for note in (*ideas.notes, *chosen, *[ideas.novelty.statement] * (ideas.novelty.verdict == "not novel")):
        stage.notice(note)
    return ideas


def _require_model(team: Team, start: StartingPoint, is_open: bool) -> None:
    if is_open and (team.model.is_absent or team.model.is_small) and not start.briefing.question:
        raise BadInput(
            'There is no question. Ask one, as in scientist run "Is A related to B?", give a --plan, '
            "or name a --model to propose one, which the built-in model cannot do."
        )
    if team.model.is_absent:
        raise BadInput("With --model none there is no one to form hypotheses. Give a --plan, or name a model.")
    if is_open and team.model.is_small:
        raise BadInput("The built-in model cannot plan a study that has no data. Give --data, or name a --model.")


def _answering(brief: IdeasContext, _: Librarian) -> Ideas:
    team, briefing = brief.team, brief.start.briefing
    if team.model.is_small:
        assert team.root
        table, columns, guesses = question.columns_for(briefing, team.model, team.root)
        return Ideas(ideas=[Idea(table=table, columns=columns)], notes=guesses)
    most = team.model.settings.counts.hypotheses

    def problems(reply: _Answers) -> list[str]:
        empty = [] if reply.ideas or reply.lacking.strip() else ["Give an idea, or say what the data lack."]
        return empty + brief.hypothesis_problems(reply.ideas[:most])

    def described(reply: _Answers) -> str:
        return " ".join(f"{idea.statement} ({', '.join(idea.columns)})" for idea in reply.ideas[:most]) or reply.lacking

    brief = replace(brief, advice=guidelines(team, "form hypotheses", briefing.question))
    reply = deliberate(team, brief.prompt("ideas"), _Answers, problems, describe=described)
    if not reply.ideas:
        raise question.unanswerable(" ".join(reply.lacking.split())[:300].rstrip("."), briefing)
    ideas = list(map(brief.idea, reply.ideas[:most]))
    return Ideas(ideas=ideas, proposal=frame(brief, ideas) if team.effort.refinements else None)


def _novelty(stage: Stage, team: Team, survey: Survey, claims: list[str]) -> Novelty:
    """The literature stage has searched for this very question, so the library is enough."""
    if not survey.screened and not survey.searched:
        return Novelty()

    def make() -> object:
        with Library(stage.study.root, stage.settings.offline) as library:
            check = NoveltyCheck(Librarian(library, stage.settings), survey, claims, search_anew=False)
            return check.novelty(team.together(check.judged, [team])[0]).plain()

    basis = [claims, survey.screened, [paper.title for paper in survey.shortlist]]
    return Novelty.model_validate(team.decide(stage, "novelty", basis, make).value)
