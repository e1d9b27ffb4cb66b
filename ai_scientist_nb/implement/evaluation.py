"""AI-Researcher's evaluation: correctness from 1 to 5, and a rating from -3 to 3 against a published work."""

import re
from statistics import fmean
from typing import Any, Literal

from ai_scientist_nb.agents.proposals import propose, reply_with
from ai_scientist_nb.agents.team import Team, unrefused
from ai_scientist_nb.audit.paper import PaperText
from ai_scientist_nb.implement import record as stored
from ai_scientist_nb.implement.context import ImplementContext
from ai_scientist_nb.implement.project import CODE_FILES, Files
from ai_scientist_nb.implement.record import Evaluation, Grade, Implementation, ImplementTask, PairwiseRating
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.stage import Stage
from ai_scientist_nb.writeup.document import as_read

MOST_CHARACTERS = 60_000


def grade(brief: ImplementContext, files: Files) -> list[Grade]:
    """Have each judge rate the correctness of the code."""

    def graded(judge: Model) -> Grade:
        kind = reply_with(assessment=str, correctness=Literal[1, 2, 3, 4, 5])
        reply = brief.ask("grade", kind, by=judge, files={name: files[name] for name in CODE_FILES})
        return Grade(model=judge.name, rating=reply.correctness, reason=reply.assessment)

    return unrefused(brief.team.together(graded, brief.team.judges))


def correctness(record: Implementation) -> float | None:
    """Return the mean grade, held down to the share of concepts that code has found to be there."""
    if not record.grades:
        return None
    present = 1 - len(record.missing) / len(record.concepts) if record.is_complete else 0
    return min(fmean(each.rating for each in record.grades), 1 + 4 * present)


def evaluate(stage: Stage) -> Evaluation:
    """Rate the work against its rival: whole papers where the rival's text was given, and otherwise abstracts."""
    study, team = stage.study, Team.of(stage, "review")
    if stage.replaying:
        return study.load_or_new(Evaluation, stored.EVALUATION)
    task, evaluation = study.load_or_new(ImplementTask, stored.TASK), Evaluation()
    if (theirs := _body(study.text(stored.RIVAL)) or task.rival_abstract) and not team.model.is_absent:
        whole, are_papers = as_read(study, study.text(layout.SOURCE)), study.has(stored.RIVAL)
        ours = _body(whole) if are_papers else _abstract(whole)
        if ours:
            made = team.decide(stage, "comparison", [ours, theirs], lambda: _compare(team, ours, theirs, are_papers))
            comparisons = list(map(PairwiseRating.model_validate, made.value))
            evaluation = Evaluation(
                rival=task.rival_title or theirs.partition("\n")[0][:200],
                compared="papers" if are_papers else "abstracts",
                comparisons=comparisons,
                rating=fmean(each.rating for each in comparisons) if comparisons else None,
            )
        if evaluation.rating is None:
            stage.notice("There is no pairwise rating: " + ("no judge answered twice." if ours else "no abstract."))
    stage.save(stored.EVALUATION, evaluation)
    return evaluation


def _compare(team: Team, ours: str, theirs: str, are_papers: bool) -> list[dict[str, Any]]:
    """A judge counts only with both orders, in which a liking for the first place cancels out."""

    def judged(asked: tuple[Model, bool]) -> PairwiseRating:
        judge, ours_first = asked
        a, b = (ours, theirs) if ours_first else (theirs, ours)
        kind = reply_with(weighing=str, rating=Literal[-3, -2, -1, 0, 1, 2, 3])
        reply = propose(judge, team.prompt("implement/compare", a=a, b=b, are_papers=are_papers), kind)
        rating = reply.rating if ours_first else -reply.rating
        return PairwiseRating(model=judge.name, rating=rating, reason=reply.weighing, ours_first=ours_first)

    said = team.together(judged, [(judge, first) for judge in team.judges for first in (True, False)])
    pairs = [unrefused(said[n : n + 2]) for n in range(0, len(said), 2)]
    return [each.plain() for pair in pairs if len(pair) == 2 for each in pair]


def _body(text: str) -> str:
    ending = re.search(r"(?im)^\f?(?:references|bibliography|how this manuscript was made)\s*$", text)
    return text[: ending.start() if ending else None][:MOST_CHARACTERS].strip()


def _abstract(text: str) -> str:
    return " ".join(sentence.text for sentence in PaperText(text).sentences if sentence.section == "Abstract")
