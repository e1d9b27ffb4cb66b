"""From a subject to queries, and from thousands of papers to the few that will be read."""

from dataclasses import replace
from typing import Any

from ai_scientist_nb.agents.decomposition import decompose
from ai_scientist_nb.agents.proposals import Refused, one_of, propose, reply_with
from ai_scientist_nb.agents.team import Team
from ai_scientist_nb.common.start import StartingPoint
from ai_scientist_nb.literature.duplicates import same_work
from ai_scientist_nb.literature.library import Library
from ai_scientist_nb.literature.paper import Paper
from ai_scientist_nb.literature.screening import PaperScreener, in_turn
from ai_scientist_nb.literature.sources.database import Query
from ai_scientist_nb.literature.sources.gathering import Gathering
from ai_scientist_nb.study.effort import Effort
from ai_scientist_nb.study.records import Record

SEEDS_FOR_CITATIONS = 5
MOST_TOPICS = 8
BEST_OF_BROAD = 500


class Strategy(Record):
    """What to search for. `topics` rank the papers, the first most. `queries` go to `databases`, or else to all."""

    topics: list[str]
    queries: list[str] = []
    databases: list[str] = []

    def asked(self, counts: Effort) -> list[Query]:
        """Return exact queries, which find the close papers, and broad ones for those that use other words."""
        exact = self.queries or self.topics[: counts.queries]
        widest = Query.of(" ".join([*self.queries, *self.topics]), broad=True)
        # The widest query matches all that the last one does, so only the last one's best pages are worth a request.
        return [*map(Query.of, exact), widest, replace(Query.of(self.topics[0], broad=True), most=BEST_OF_BROAD)]


def strategy(team: Team, start: StartingPoint, most: int, databases: list[str]) -> Strategy:
    """Ask the model for topics and, if there are `databases` to ask, for queries."""
    subject = start.subject
    context = "" if start.briefing.question else team.prompt("_start", start=start)
    task = start.briefing.question or "Learn what is published on the subject of this study."
    parts = decompose(team, task, "questions that published research could answer", context)
    first = [subject] if start.briefing.question else []
    topics = list(dict.fromkeys(first + [part for part in parts if part != task]))[:MOST_TOPICS] or [subject]
    if not databases:
        return Strategy(topics=topics)

    def problems(reply: Any) -> list[str]:
        return [] if any(Query.of(query).terms for query in reply.queries) else ["Give at least one query."]

    prompt = team.prompt("queries", topics=topics, most=most, databases=databases)
    try:
        reply = propose(team.model, prompt, reply_with(queries=list[str], databases=list[one_of(databases)]), problems)  # type: ignore[misc]
    except Refused:
        team.minute("queries", team.model, "", "no usable reply, so the topics' own words are used")
        return Strategy(topics=topics)
    queries = reply.queries[:most]
    team.minute("queries", team.model, "\n".join(queries), f"for {', '.join(reply.databases or databases)}")
    return Strategy(topics=topics, queries=queries, databases=reply.databases)


def gather(gathering: Gathering, plan: Strategy, screen: PaperScreener, counts: Effort) -> None:
    """Search the databases, and follow the citations of the best papers."""
    gathering.search(plan.asked(counts), counts.abstracts, counts.pages)
    if papers := gathering.papers:
        gathering.follow_citations(screen.best(papers, plan.topics[:1], SEEDS_FOR_CITATIONS))


def shortlist(library: Library, found: list[Paper], topics: list[str], screen: PaperScreener, most: int) -> list[Paper]:
    """Choose the papers to read. The user's own have half the places, or more where the databases gave too few."""
    own = {paper.key: paper for paper in library if paper.is_own}
    ranked = [
        [hit.paper.key for hit in library.search(topic, most + len(library) - len(own))] for topic in topics if own
    ]
    best_own = [own[key] for key in in_turn([*ranked[:1], in_turn(ranked[1:])]) if key in own]
    outside = screen.best(found, topics, most) if found else []
    chosen = best_own[: max(most // 2, most - len(outside))]
    return (chosen + [paper for paper in outside if not any(same_work(paper, each) for each in chosen)])[:most]
