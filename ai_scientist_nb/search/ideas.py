"""Ask for ideas that repeat neither each other nor what has been tried."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any

from ai_scientist_nb.agents.proposals import Refused, Reply, propose
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.search.record import Candidate

LONGEST_TITLE = 70
TOKENS_AN_IDEA = 150
# The share of their words that two wordings of one idea have in common.
SAME_IDEA = 0.85


class SearchIdea(Reply):
    title: str
    idea: str


class SearchIdeas(Reply):
    ideas: list[SearchIdea]


def distinct_ideas(
    model: Model, prompt: str, kind: type[Reply], counts: dict[str, int], tried: Sequence[Candidate]
) -> dict[str, Any]:
    """`counts` says how many each list in the reply should hold. If the model keeps giving fewer, those are used."""
    usable: list[dict[str, Any]] = []

    def check(reply: Reply) -> list[str]:
        content, earlier, faults = reply.model_dump(), [each.model_dump() for each in tried], []
        for key, count in counts.items():
            kept, said = [], []
            for idea in content[key]:
                if fault := _fault(idea, earlier):
                    said.append(fault)
                else:
                    kept.append(idea)
                    earlier.append(idea)
            content[key] = kept[:count]
            faults += [*said, f'"{key}" needs {count} different ideas.'] * (len(kept) < count)
        usable.append(content)
        return faults

    def size(content: dict[str, Any]) -> int:
        return sum(len(content[key]) for key in counts)

    try:
        propose(model, prompt, kind, check, TOKENS_AN_IDEA * (1 + sum(counts.values())))
    except Refused:
        if not any(map(size, usable)):
            raise
    return max(usable, key=size)


def _fault(idea: dict[str, Any], earlier: list[dict[str, Any]]) -> str | None:
    if not (idea["title"].strip() and idea["idea"].strip()):
        return "An idea has no title or no text."
    if idea.get("parents") == []:
        return f'"{idea["title"]}" needs a parent.'
    for other in earlier:
        own, theirs = (set(re.findall(r"\w+", each["idea"].casefold())) for each in (idea, other))
        if idea["title"].casefold() == other["title"].casefold() or len(own & theirs) > SAME_IDEA * len(own | theirs):
            return f'"{idea["title"]}" repeats "{other["title"]}".'
    return None


def as_candidate(idea: dict[str, Any], origin: Any, round: int, model: str) -> Candidate:
    """It gets its id when it enters the search."""
    title = textwrap.shorten(idea["title"], LONGEST_TITLE, placeholder="…")
    parents, text = list(dict.fromkeys(idea.get("parents", []))), idea["idea"].strip()
    return Candidate(id="", title=title, idea=text, origin=origin, round=round, parents=parents, model=model)
