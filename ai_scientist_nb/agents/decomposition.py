"""Decomposition: a task splits into sub-tasks, and those again, as deep as the effort allows."""

from dataclasses import dataclass, field

from ai_scientist_nb.agents.proposals import Refused, Reply, propose
from ai_scientist_nb.agents.team import Team

MOST_PARTS = 4


class _Subtask(Reply):
    task: str
    is_simple: bool


class _Split(Reply):
    parts: list[_Subtask]


@dataclass
class TaskTree:
    text: str
    parts: list["TaskTree"] = field(default_factory=list)

    @property
    def leaves(self) -> list[str]:
        """The tasks that are left to do, in order."""
        return list(dict.fromkeys(leaf for part in self.parts for leaf in part.leaves)) or [self.text]


def decompose(team: Team, task: str, into: str, context: str = "", levels: int | None = None) -> TaskTree:
    """`into` says what a part is, such as "questions to look up". A task that cannot be split stays whole."""
    levels = team.effort.task_levels if levels is None else levels
    if levels <= 0:
        return TaskTree(task)
    try:
        split = propose(
            team.model, team.prompt("split", task=task, into=into, context=context, most=MOST_PARTS), _Split
        )
    except Refused:
        team.minute("split", team.model, task, "no usable reply, so it stays whole")
        return TaskTree(task)
    parts = [part for part in split.parts if part.task.strip() not in ("", task)][:MOST_PARTS]
    team.minute("split", team.model, task, "\n".join(part.task for part in parts) or "it stays whole")

    def deeper(part: _Subtask) -> TaskTree:
        return decompose(team, part.task.strip(), into, context, 0 if part.is_simple else levels - 1)

    return TaskTree(task, [part for part in team.together(deeper, parts) if isinstance(part, TaskTree)])
