"""The three phases in order, and the tournament that picks which study is done."""

from dataclasses import replace
from functools import partial
from typing import Any

from ai_scientist_nb.agents.abstraction import guidelines
from ai_scientist_nb.agents.librarian import Librarian
from ai_scientist_nb.agents.metacognition import tournament
from ai_scientist_nb.agents.proposals import Refused
from ai_scientist_nb.agents.team import accepted
from ai_scientist_nb.common.ideas import CandidateStudy, Ideas
from ai_scientist_nb.common.literature.reading import Excerpt
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.ideas import generation
from ai_scientist_nb.hypotheses.ideas.context import MOST_FINDINGS, IdeasContext
from ai_scientist_nb.hypotheses.ideas.formulation import described, formulate
from ai_scientist_nb.hypotheses.ideas.validation import NoveltyCheck, obstacles
from ai_scientist_nb.literature.survey import PublishedFinding, Quotation

CRITERION = (
    "Which study should be done? Prefer the one whose result would be trusted and worth knowing whichever way it "
    "comes out. A bold prediction is no merit."
)


def contest(brief: IdeasContext, librarian: Librarian) -> Ideas:
    team, counts, ideas = brief.team, brief.team.model.settings.counts, Ideas()
    if not brief.start.subject:
        ideas.field = generation.choose_field(team, brief.start.briefing.notes)
        brief = _in_field(brief, ideas.field, librarian)
    subject = brief.survey.subject or brief.start.subject
    brief = replace(brief, advice=guidelines(team, "propose studies", subject))
    embed = librarian.library.embed if len(librarian.library) else None
    if asked := brief.start.briefing.question:  # It stands, and only the ways of answering it compete.
        seeds = [generation.Seed(asked, model) for model in {each.name: each for each in team.proposers}.values()]
    else:
        seeds = generation.best_seeds(brief, generation.brainstorm(brief, counts.questions), embed, counts.finalists)
    results = team.together(lambda seed: formulate(brief, seed), seeds)
    if lost := sum(isinstance(result, Refused) for result in results):
        ideas.notes.append(f"{lost} of {len(seeds)} ideas could not be worked up into a valid proposal.")
    formulated = accepted(results)
    repeated = generation.repeats_among([_claims(each) if asked else each.question for each in formulated], embed)
    candidates = [candidate for place, candidate in enumerate(formulated) if place not in repeated]
    _validate(brief, librarian, candidates)
    ideas.candidates = _ranked(brief, candidates, ideas.notes)
    winner = ideas.candidates[0]
    ideas.ideas, ideas.proposal, ideas.novelty = winner.ideas, winner.proposal, winner.novelty
    ideas.question = None if asked else winner.question
    return ideas


def _claims(candidate: CandidateStudy) -> str:
    return " ".join(str(idea.statement) for idea in candidate.ideas)


def _in_field(brief: IdeasContext, field: str, librarian: Librarian) -> IdeasContext:
    """The literature stage had nothing to search for, so the field is looked up now."""
    found = librarian.find(field, MOST_FINDINGS // 2)
    excerpts = [Excerpt.of(paper, field, librarian.library) for paper in found.papers if not paper.retracted]
    findings = [PublishedFinding(quotation=Quotation(key=e.paper.key, text=e.sentences[e.best])) for e in excerpts]
    survey = brief.survey.model_copy(update={"findings": findings, "log": found.log, "screened": found.screened})
    return replace(brief, start=replace(brief.start, field=field), survey=survey)


def _validate(brief: IdeasContext, librarian: Librarian, candidates: list[CandidateStudy]) -> None:
    team, claims = brief.team, ([each.question, *(str(idea.statement) for idea in each.ideas)] for each in candidates)
    checks = [NoveltyCheck(librarian, brief.survey, each, search_anew=True) for each in claims]
    asks = [partial(check.judged, team) for check in checks] + [partial(obstacles, brief, each) for each in candidates]
    replies: list[Any] = team.together(lambda ask: ask(), asks)
    for candidate, check, judged, found in zip(candidates, checks, replies, replies[len(checks) :], strict=False):
        candidate.novelty, candidate.obstacles = check.novelty(judged), found


def _ranked(brief: IdeasContext, candidates: list[CandidateStudy], notes: list[str]) -> list[CandidateStudy]:
    feasible = [candidate for candidate in candidates if not candidate.obstacles]
    if not feasible:
        raise BadInput(
            f"None of the proposed studies is feasible. Of the first: {candidates[0].obstacles[0][:300]} "
            "Say in --notes what can be done, or add --from ideas for new proposals."
        )
    entered = [candidate for candidate in feasible if candidate.novelty.verdict != "not novel"] or feasible
    entries = [described(each) + "".join(f"\nA reviewer objects: {fault}" for fault in each.faults) for each in entered]
    standings = tournament(brief.team, CRITERION, entries, [f"“{candidate.question}”" for candidate in entered])
    for candidate, points in zip(entered, standings.points, strict=True):
        candidate.points = points if len(entered) > 1 else None
    if standings.is_tie:
        notes.append("The tournament was a tie, so the idea that was ranked highest before it goes ahead.")
    return [*(entered[place] for place in standings.order), *(each for each in candidates if each not in entered)]
