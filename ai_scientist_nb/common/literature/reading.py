"""A model reads the shortlist. It points to sentences by number, so whatever is quoted is the paper's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ai_scientist_nb.agents.librarian import as_data
from ai_scientist_nb.agents.metacognition import deliberate
from ai_scientist_nb.agents.proposals import Refused, Reply, propose
from ai_scientist_nb.agents.prose import ProseRules
from ai_scientist_nb.agents.team import Team
from ai_scientist_nb.literature.library import Library
from ai_scientist_nb.literature.paper import Paper
from ai_scientist_nb.literature.passages import sentences
from ai_scientist_nb.literature.quotations import FEWEST_WORDS
from ai_scientist_nb.literature.screening import PaperScreener
from ai_scientist_nb.literature.survey import Disagreement, PublishedFinding
from ai_scientist_nb.study.records import Record

PAPERS_A_CALL = 15
# Characters of each paper that the model sees, which is what holds the stage to its tokens.
EXCERPT = 850
LONGEST_SENTENCE, LONGEST_TITLE, MOST_POINTS = 450, 200, 4


@dataclass(frozen=True)
class Excerpt:
    """The sentences of a paper that the model sees. `best` is the place of the one nearest to the subject."""

    paper: Paper
    sentences: list[str]
    best: int

    @classmethod
    def of(cls, paper: Paper, subject: str, library: Library) -> "Excerpt":
        """Take the abstract's conclusion, and the sentences of it and of the full text nearest to the subject."""
        abstract = _quotable(paper.abstract)
        hits = library.passages(subject, 8, paper.key) if paper.key and library.text(paper.key) else []
        # Beside the abstract, a first page holds mostly names, addresses and licences.
        passages = [hit.passage.text for hit in hits if hit.passage.page != 1 or not abstract][:3]
        body = [each for passage in passages for each in _quotable(passage) if each not in abstract]
        every = list(dict.fromkeys([*abstract, *body])) or [paper.title]
        nearest = PaperScreener(None).best_texts(every, subject, len(every))
        summary, rest = ([n for n in nearest if (n < len(abstract)) == wanted] for wanted in (True, False))
        order = list(dict.fromkeys([*summary[:1], *range(len(abstract))[-1:], *rest[:1], *summary, *rest]))
        chosen: list[int] = []
        for place in order:
            if sum(len(every[each]) for each in [*chosen, place]) <= EXCERPT or not chosen:
                chosen.append(place)
        return cls(paper, [every[place] for place in sorted(chosen)], sorted(chosen).index(order[0]))


def _quotable(text: str) -> list[str]:
    """Its sentences, without headings and rows of tables."""
    cut = (
        each if len(each) <= LONGEST_SENTENCE else each[:LONGEST_SENTENCE].rpartition(" ")[0]
        for each in sentences(text)
    )
    prose = (each for each in cut if 2 * sum(map(str.isalpha, each)) > len(each))
    return list(dict.fromkeys(each for each in prose if len(each.split()) >= FEWEST_WORDS))


class Verdict(Record):
    """The judgement of one excerpt. `sentence` is None for a paper that proved irrelevant."""

    sentence: int | None = None
    claim: str = ""
    by_model: bool = True


class _Relevant(Reply):
    paper: int
    sentence: int
    claim: str


class _Reading(Reply):
    relevant: list[_Relevant]


class _Clash(Reply):
    text: str
    keys: list[str]


class _Synthesis(Reply):
    gaps: list[str]
    contradictions: list[_Clash]


def by_code(excerpt: Excerpt) -> Verdict:
    """Keep an excerpt with its nearest sentence, where no model has judged it."""
    return Verdict(sentence=excerpt.best, by_model=False)


def read(team: Team, advice: str, topics: Sequence[str], excerpts: Sequence[Excerpt]) -> list[Verdict]:
    """Have the model judge each excerpt. A bad entry is dropped, since a repair would cost all the abstracts again."""

    def batch(some: Sequence[Excerpt]) -> list[Verdict]:
        lines = [
            as_data({"paper": n, "title": each.paper.title[:LONGEST_TITLE], **dict(enumerate(each.sentences, 1))})
            for n, each in enumerate(some, 1)
        ]
        prompt = advice + team.prompt("read", topics=topics, papers=lines)
        picked = {each.paper: each for each in propose(team.model, prompt, _Reading, tokens=2000).relevant}
        verdicts = [_verdict(picked.get(n), excerpt, topics) for n, excerpt in enumerate(some, 1)]
        kept = sum(verdict.sentence is not None for verdict in verdicts)
        team.minute("reading", team.model, f"{len(some)} papers", f"{kept} relevant")
        return verdicts

    batches = [excerpts[start : start + PAPERS_A_CALL] for start in range(0, len(excerpts), PAPERS_A_CALL)]
    results = zip(batches, team.together(batch, batches), strict=True)
    return [each for some, got in results for each in (map(by_code, some) if isinstance(got, Refused) else got)]


def _verdict(pick: _Relevant | None, excerpt: Excerpt, topics: Sequence[str]) -> Verdict:
    if pick is None:
        return Verdict()
    if not 1 <= pick.sentence <= len(excerpt.sentences):
        return Verdict(sentence=excerpt.best)
    unfounded = ProseRules([excerpt.sentences[pick.sentence - 1], topics[0]]).problems(pick.claim)
    return Verdict(sentence=pick.sentence - 1, claim="" if unfounded else " ".join(pick.claim.split())[:300])


def synthesis(team: Team, advice: str, subject: str, findings: Sequence[PublishedFinding]) -> dict[str, Any]:
    """Ask for gaps, and for contradictions between at least two of the papers that were handed over."""
    keys = {finding.quotation.key for finding in findings}
    prompt = advice + team.prompt("synthesis", subject=subject, findings=lines_of(findings), most=MOST_POINTS)

    def problems(reply: _Synthesis) -> list[str]:
        wrong = [clash for clash in reply.contradictions if len(set(clash.keys)) < 2 or set(clash.keys) - keys]
        return [f'"{clash.text[:60]}" needs the keys of at least two of the findings listed.' for clash in wrong]

    try:
        reply = deliberate(team, prompt, _Synthesis, problems, 800)
    except Refused:
        return {}
    clashes = [Disagreement(text=clash.text, keys=clash.keys).plain() for clash in reply.contradictions]
    return {"gaps": reply.gaps[:MOST_POINTS], "contradictions": clashes[:MOST_POINTS]}


def lines_of(findings: Sequence[PublishedFinding]) -> list[str]:
    """Return a prompt's line for each finding: its claim for the context, and its sentence for the detail."""
    return [as_data({each.quotation.key: f"{each.claim} “{each.quotation.text}”".strip()}) for each in findings]
