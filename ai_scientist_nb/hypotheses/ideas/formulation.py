"""Phase two: work a question up into a proposal with hypotheses, review it, and improve it."""

import re
from collections.abc import Sequence

from ai_scientist_nb.agents.autonomy import refine_proposal
from ai_scientist_nb.agents.librarian import as_data
from ai_scientist_nb.agents.metacognition import self_reviewed
from ai_scientist_nb.agents.proposals import Refused, Reply, propose, reply_with
from ai_scientist_nb.agents.team import name_of
from ai_scientist_nb.common.ideas import CandidateStudy, Idea, Proposal
from ai_scientist_nb.hypotheses.ideas.context import Framed, IdeasContext, Proposed
from ai_scientist_nb.hypotheses.ideas.generation import Seed

TOKENS = 1500
MOST_FAULTS = 4


class _Study(Reply):
    question: str
    proposal: Framed
    hypotheses: list[Proposed]


def formulate(brief: IdeasContext, seed: Seed) -> CandidateStudy:
    """Work a seed up into a reviewed proposal. A question of the user's own may not be reworded."""
    team, asked = brief.team, brief.start.briefing.question

    def problems(study: _Study) -> list[str]:
        is_whole = study.hypotheses and study.question.strip()
        found = [] if is_whole else ["Give the question and at least one hypothesis."]
        if asked and _words(study.question) != _words(asked):
            found.append(f'The study must answer the researcher\'s own question, so give it word for word: "{asked}"')
        found += [] if asked else brief.wording_problems(study.question)
        return found + brief.frame_problems(study.proposal) + brief.hypothesis_problems(study.hypotheses)

    def prompt(draft: _Study | None = None, faults: Sequence[str] = ()) -> str:
        return brief.prompt("formulate", question=seed.question, draft=draft and draft.model_dump_json(), faults=faults)

    def written(draft: _Study | None = None, faults: Sequence[str] = ()) -> _Study:
        return propose(seed.author, prompt(draft, faults), _Study, problems, TOKENS)

    def reviewed(study: _Study) -> list[str]:
        if not team.effort.refinements:
            return []
        critic = next((judge for judge in team.judges if judge.name != seed.author.name), team.judges[0])
        asking = brief.prompt("review_idea", proposal=study.model_dump_json())
        try:
            return propose(critic, asking, reply_with(flaws=list[str])).flaws[:MOST_FAULTS]
        except Refused:
            team.minute("review", critic, study.question, "no usable reply, so it is unreviewed")
            return []

    first = self_reviewed(team, seed.author, prompt(), written(), problems, TOKENS, lambda study: study.question)
    team.minute("formulation", seed.author, "\n".join([first.question, *(each.statement for each in first.hypotheses)]))
    refined = refine_proposal(
        team, first, reviewed, written, lambda faults: written(None, faults), f"“{first.question}”"
    )
    study = refined.best
    return CandidateStudy(
        question=asked or " ".join(study.question.split()),
        author=name_of(seed.author),
        proposal=Proposal(**study.proposal.model_dump()),
        ideas=list(map(brief.idea, study.hypotheses)),
        faults=list(refined.faults),
    )


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def frame(brief: IdeasContext, ideas: Sequence[Idea]) -> Proposal | None:
    """Ask for the reasoning behind hypotheses that answer the user's own question. They do not depend on it."""
    prompt = brief.prompt("frame", statements=[idea.statement for idea in ideas])
    try:
        return Proposal(**propose(brief.team.model, prompt, Framed, brief.frame_problems, TOKENS).model_dump())
    except Refused:
        brief.team.minute("formulation", brief.team.model, "", "no usable reply, so the hypotheses stand alone")
        return None


def described(candidate: CandidateStudy) -> str:
    """Describe a study for a judge, who is not told the author."""
    hypotheses = [idea.statement for idea in candidate.ideas]
    return as_data({"question": candidate.question, **candidate.proposal.plain(), "hypotheses": hypotheses})
