"""Metacognition: models review their own proposals, and judges weigh several against each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from ai_scientist_nb.agents.proposals import R, Refused, Reply, propose, reply_with
from ai_scientist_nb.agents.team import Team, accepted, name_of, unrefused
from ai_scientist_nb.llm.model import Model


class _Preference(Reply):
    comparison: str
    better: Literal["A", "B"]


@dataclass(frozen=True)
class Standings:
    """Each entry's points: one for a match won, and half for a draw. `order` breaks ties by the order of entry."""

    points: list[float]

    @property
    def order(self) -> list[int]:
        return sorted(range(len(self.points)), key=lambda entry: -self.points[entry])

    @property
    def is_tie(self) -> bool:
        return self.points.count(max(self.points)) > 1


def tournament(team: Team, criterion: str, entries: Sequence[str], names: Sequence[str] = ()) -> Standings:
    """Have each judge see each pair in both orders. A match is won only if the judge picks the same entry twice."""
    names = names or [f"entry {n}" for n in range(1, len(entries) + 1)]
    matches = [(judge, *pair) for pair in combinations(range(len(entries)), 2) for judge in team.judges]

    def preferred(asked: tuple[Model, int, int]) -> tuple[int, str]:
        judge, a, b = asked
        reply = propose(judge, team.prompt("compare", criterion=criterion, a=entries[a], b=entries[b]), _Preference)
        return (a if reply.better == "A" else b), f"With {names[a]} as A and {names[b]} as B: {reply.comparison}"

    picks = team.together(preferred, [(judge, *pair) for judge, a, b in matches for pair in ((a, b), (b, a))])
    points = [0.0] * len(entries)
    for number, (judge, a, b) in enumerate(matches):
        both = unrefused(picks[2 * number : 2 * number + 2])
        won = len(both) == 2 and both[0][0] == both[1][0]
        for entry in (both[0][0],) * 2 if won else (a, b):
            points[entry] += 0.5
        draw = "a draw: the choice changed with the order" if len(both) == 2 else "a draw: no usable reply"
        said = "\n".join(reason for _, reason in both)
        team.minute("match", judge, said, f"{names[both[0][0]]} won in both orders" if won else draw)
    return Standings(points)


def deliberate(
    team: Team,
    prompt: str,
    kind: type[R],
    check: Callable[[R], Sequence[str]] = lambda _: (),
    tokens: int = 200,
    describe: Callable[[R], str] = lambda reply: reply.model_dump_json(),
    reminder: str = "",
) -> R:
    """Have a whole team `propose`, and return the best reply. With one proposer and no self-review it is one call."""
    proposers = team.proposers
    reasoned = reply_with(reason=str, proposal=kind)

    def proposal(model: Model) -> tuple[R, str, Model]:
        if len(proposers) == 1:
            reply, reason = propose(model, prompt, kind, check, tokens, reminder=reminder), ""
        else:
            asking = team.prompt("reasoned", prompt=prompt)
            given = propose(model, asking, reasoned, lambda r: check(r.proposal), tokens)
            reply, reason = given.proposal, f"\nIts reason: {given.reason}"
        team.minute("proposal", model, describe(reply) + reason)
        return self_reviewed(team, model, prompt, reply, check, tokens, describe), reason, model

    distinct: dict[str, tuple[R, str, Model]] = {}
    for each in accepted(team.together(proposal, proposers)):
        distinct.setdefault(each[0].model_dump_json(), each)
    entered = list(distinct.values())
    if len(entered) == 1:
        return entered[0][0]
    entries = [describe(reply) + reason for reply, reason, _ in entered]
    names = [f"the proposal of {name_of(model)}" for *_, model in entered]
    standings = tournament(team, f"Which does this task better?\n\n{prompt}", entries, names)
    reply, _, model = entered[standings.order[0]]
    team.minute("choice", model, describe(reply), "tied, and was first" if standings.is_tie else "won most matches")
    return reply


def self_reviewed(
    team: Team,
    model: Model,
    prompt: str,
    reply: R,
    check: Callable[[R], Sequence[str]],
    tokens: int,
    describe: Callable[[R], str],
) -> R:
    """Return the reply as its author revises it on reflection. A revision that fails `check` is not taken."""
    kind = reply_with(doubts=list[str], revised=type(reply) | None)
    for _ in range(team.effort.self_reviews):
        asking = team.prompt("self_review", prompt=prompt, reply=reply.model_dump_json())
        try:
            review = propose(model, asking, kind, lambda r: check(r.revised) if r.revised else (), tokens)
        except Refused:
            team.minute("self-review", model, "", "no usable reply, so the proposal stands")
            break
        changed = review.revised not in (None, reply)
        outcome = f"revised to {describe(review.revised)}" if changed else "unchanged"
        team.minute("self-review", model, "\n".join(review.doubts), outcome)
        if not changed:
            break
        reply = review.revised
    return reply
