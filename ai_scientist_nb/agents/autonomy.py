"""Autonomy: validate a proposal and refine it, start afresh when that stalls, and know when to stop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from ai_scientist_nb.agents.proposals import Refused
from ai_scientist_nb.agents.team import Team

T = TypeVar("T")


@dataclass(frozen=True)
class Refinement(Generic[T]):
    """The proposal with the fewest faults, the latest of equals, and the faults that it still has."""

    best: T
    faults: Sequence[str]


def refine_proposal(
    team: Team,
    first: T,
    validate: Callable[[T], Sequence[str]],
    refine: Callable[[T, Sequence[str]], T],
    replan: Callable[[Sequence[str]], T] | None = None,
    name: str = "the proposal",
    rounds: int | None = None,
) -> Refinement[T]:
    """Refine a proposal for some rounds, and return the best version, even if a later one is worse.

    `replan` is given every fault so far, and is called once, when `patience` rounds have brought no gain.
    """
    best = current = Refinement(first, validate(first))
    seen, stalled, ending = list(current.faults), 0, "the rounds ran out"
    for _ in range(team.effort.refinements if rounds is None else rounds):
        if not best.faults:
            break
        afresh = stalled >= team.effort.patience
        if afresh and replan is None:
            ending = "it stopped improving"
            break
        team.minute("replan" if afresh else "refine", team.model, "\n".join(current.faults), f"sent back {name}")
        try:
            proposal = replan(list(dict.fromkeys(seen))) if afresh and replan else refine(current.best, current.faults)
            current = Refinement(proposal, validate(proposal))
            gained = len(current.faults) < len(best.faults)
        except Refused:
            gained = False
        stalled, replan = (0, None) if afresh else (0 if gained else stalled + 1, replan)
        seen += current.faults
        best = current if len(current.faults) <= len(best.faults) else best
    team.minute("validate", team.model, "\n".join(best.faults), f"{name}: {ending if best.faults else 'no faults'}")
    return best
