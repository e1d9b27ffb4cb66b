"""Phase three: is the idea new, and can it be done?"""

from collections.abc import Sequence
from typing import Any

from ai_scientist_nb.agents.librarian import Librarian, as_data
from ai_scientist_nb.agents.proposals import Refused, one_of, propose, reply_with
from ai_scientist_nb.agents.team import Team
from ai_scientist_nb.common.comparisons import stem
from ai_scientist_nb.common.ideas import CandidateStudy, Near, Novelty
from ai_scientist_nb.hypotheses.ideas.context import IdeasContext
from ai_scientist_nb.hypotheses.ideas.formulation import described
from ai_scientist_nb.literature.library import Hit
from ai_scientist_nb.literature.passages import sentences
from ai_scientist_nb.literature.quotations import located, span_of
from ai_scientist_nb.literature.ranking import terms_of
from ai_scientist_nb.literature.sources.services import SERVICES
from ai_scientist_nb.literature.survey import Quotation, Survey

NEAREST, LONGEST_TEXT = 5, 1200
# Code calls it a restatement when this share of the words of both an idea and a title or sentence are the same.
SHARED_WORDS, FEWEST_WORDS = 0.8, 4
NONE = "none"


class NoveltyCheck:
    """Whether a paper reports some claims. Make it on the library's thread; only `judged` may run on another."""

    def __init__(self, librarian: Librarian, survey: Survey, claims: Sequence[str], search_anew: bool) -> None:
        self.library, self.claims = librarian.library, claims
        self.searched = max(survey.screened, len(self.library))
        self.ran = bool(survey.searched)
        if search_anew:
            used = [service.name for service in SERVICES if service.title in survey.searched]
            found = librarian.find(claims[0], NEAREST, databases=used)
            # The two searches overlap by an unknown amount, so the larger count is the one that is sure.
            self.searched = max(self.searched, found.screened, len(self.library))
            self.ran = self.ran or any(entry.matched is not None for entry in found.log)
        self.hits = self.library.search(" ".join(claims), NEAREST)
        restating = (hit for claim in claims[:2] for hit in self.library.search(claim, NEAREST))
        self.restated = next(filter(None, (_restated(claims[:2], hit) for hit in restating)), None)

    def judged(self, team: Team) -> Any:
        """Ask a judge to compare the claims with the nearest papers. Return None if there is nothing to ask."""
        if self.restated or not self.hits or team.model.is_small:
            return None
        texts = {hit.paper.key: _text_of(hit) for hit in self.hits}

        def problems(reply: Any) -> list[str]:
            if reply.reported_by == NONE or span_of(reply.words, texts[reply.reported_by]):
                return []
            return [f"Those words are not in {reply.reported_by}. Copy one unbroken stretch, word for word."]

        papers = [as_data({key: text}) for key, text in texts.items()]
        prompt = team.prompt("novelty", claims=self.claims, papers=papers)
        kind = reply_with(difference=str, reported_by=one_of([NONE, *texts]), words=str)
        reply = propose(team.judges[0], prompt, kind, problems, 400)
        outcome = "no paper reports it" if reply.reported_by == NONE else f"{reply.reported_by} reports it"
        team.minute("novelty", team.judges[0], f"{self.claims[0]}\n{reply.difference}", outcome)
        return reply

    def novelty(self, reply: Any) -> Novelty:
        """Conclude from the search, and from what `judged` gave."""
        if not (self.ran or self.searched):
            return Novelty()
        nearest = [Near(key=hit.paper.key, byline=hit.paper.byline, title=hit.paper.title) for hit in self.hits]
        same, judged = self.restated, reply is not None and not isinstance(reply, Refused)
        if judged and reply.reported_by != NONE:
            key = reply.reported_by
            same = located(self.library, key, reply.words) or Quotation(key=key, text=self.library[key].title)
        found = Novelty(searched=self.searched, in_databases=self.ran, nearest=nearest, same=same, reason="")
        if self.hits and not same and not judged:
            found.reason = "no model compared it with the nearest papers"
        else:
            found.verdict = "not novel" if same else "novel"
        return found


def obstacles(brief: IdeasContext, candidate: CandidateStudy) -> list[str]:
    """Ask what stands in the way of a study, by the limits that the user put in words. Code has checked columns."""
    team, judge = brief.team, brief.team.judges[0]
    prompt = brief.prompt("feasibility", proposal=described(candidate))
    try:
        found: list[str] = propose(judge, prompt, reply_with(obstacles=list[str])).obstacles
    except Refused:
        team.minute("feasibility", judge, candidate.question, "no usable reply, so only its columns are checked")
        return []
    team.minute("feasibility", judge, "\n".join([candidate.question, *found]), "not feasible" if found else "feasible")
    return found


def _text_of(hit: Hit) -> str:
    lead = hit.paper.summary[:LONGEST_TEXT]
    return f"{lead} … {hit.passage.text}" if hit.passage.page else lead


def _restated(claims: Sequence[str], hit: Hit) -> Quotation | None:
    def stems(text: str) -> set[str]:
        return {stem(term) for term in terms_of(text)}

    # A body sentence may only be saying that something is untested, so just the title and abstract count.
    for text in (hit.paper.title, *sentences(hit.paper.abstract)):
        for said in map(stems, claims):
            shared = len(said & stems(text))
            if shared >= max(FEWEST_WORDS, SHARED_WORDS * max(len(said), len(stems(text)))):
                return Quotation(key=hit.paper.key, text=text)
    return None
