"""The writer's answer to the reviewers: edits to its own passages, and exploratory analyses."""

from itertools import count
from typing import Any

from ai_scientist_nb.agents.proposals import Refused, one_of, propose, reply_with
from ai_scientist_nb.agents.prose import ProseRules
from ai_scientist_nb.agents.team import Team
from ai_scientist_nb.audit.referees import Point
from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.study.kinds import kind_of
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.writeup.draft import Draft, Response
from ai_scientist_nb.writeup.drafting.context import WritingContext
from ai_scientist_nb.writeup.drafting.sections import apply_edit

MOST_ANALYSES = 4


def revise(
    draft: Draft, points: list[Point], analyses: list[Hypothesis], dossier: WritingContext, team: Team
) -> list[Response]:
    """Changes `draft` and `analyses` in place."""
    tables = dossier.report.explorable
    edit = reply_with(passage=one_of([each.id for each in draft.passages]), old=str, new=str)
    optional: dict[str, Any] = dict.fromkeys(("term", "where", "subject"), str | None)
    fields: dict[str, Any] = {"point": int, "edits": list[edit]}  # type: ignore[valid-type]
    if tables:
        fields["analyses"] = list[reply_with(question=str, table=one_of(list(tables)), formula=str, **optional)]  # type: ignore[misc]
    answer = reply_with(**fields, response=str)
    prompt = team.prompt(
        "write-revision",
        dossier=dossier,
        draft=draft,
        sources=draft.sources,
        references=dossier.references(dossier.topics),
        points=points,
        tables=tables,
        explored=[kind_of(dossier.study).explore(each, dossier.study) for each in analyses],
        room=MOST_ANALYSES - len(analyses),
    )
    answers = [Response(point=point) for point in points]
    try:
        reply = propose(team.model, prompt, reply_with(answers=list[answer]), tokens=12_000)  # type: ignore[valid-type]
    except Refused:
        return answers
    for each in (each for each in reply.answers if 0 < each.point <= len(points)):
        given = answers[each.point - 1]
        given.response = each.response
        given.changes += [
            (edit.old, edit.new) for edit in each.edits if apply_edit(draft, edit.passage, edit.old, edit.new)
        ]
        given.outcome = "revised" if given.changes else "open"
        for asked in each.analyses if tables else []:
            try:
                analyses.append(_checked(asked, analyses, dossier))
            except (ScientistError, ValueError) as error:
                given.outcome, given.response = "open", f"{given.response} The analysis was not run: {error}"
            else:
                given.outcome, given.response = "analysed", f"{given.response} See {analyses[-1].id}."
    return answers


def _checked(asked: Any, analyses: list[Hypothesis], dossier: WritingContext) -> Hypothesis:
    if len(analyses) >= MOST_ANALYSES:
        raise ScientistError(f"a review may add at most {MOST_ANALYSES}.")
    if problems := ProseRules(dossier.given).problems(asked.question):
        raise ScientistError(problems[0])
    taken = {name.casefold() for name in (*dossier.topics, *(each.id for each in analyses))}
    name = next(f"R{number}" for number in count(1) if f"r{number}" not in taken)
    fields = {key: value for key, value in asked.model_dump(exclude={"question"}).items() if value}
    hypothesis = Hypothesis(id=name, statement=asked.question, exploratory=True, **fields)
    return kind_of(dossier.study).settle_analysis(hypothesis, dossier.study)
