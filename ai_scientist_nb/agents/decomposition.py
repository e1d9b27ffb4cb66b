"""Decomposition: a task splits into sub-tasks, and those again, as deep as the effort allows."""

from ai_scientist_nb.agents.proposals import Refused, Reply, propose
from ai_scientist_nb.agents.team import Team, unrefused

MOST_PARTS = 4


class _Subtask(Reply):
    task: str
    is_simple: bool


class _Split(Reply):
    parts: list[_Subtask]


def decompose(team: Team, task: str, into: str, context: str = "", levels: int | None = None) -> list[str]:
    """Return the sub-tasks of a task in order, or else the task. `into` is such as "questions to look up"."""
    levels = team.effort.task_levels if levels is None else levels
    if levels <= 0:
        return [task]
    prompt = team.prompt("split", task=task, into=into, context=context, most=MOST_PARTS)
    try:
        split = propose(team.model, prompt, _Split)
    except Refused:
        team.minute("split", team.model, task, "no usable reply, so it stays whole")
        return [task]
    parts = [part for part in split.parts if part.task.strip() not in ("", task)][:MOST_PARTS]
    team.minute("split", team.model, task, "\n".join(part.task for part in parts) or "it stays whole")

    def deeper(part: _Subtask) -> list[str]:
        return decompose(team, part.task.strip(), into, context, 0 if part.is_simple else levels - 1)

    return list(dict.fromkeys(leaf for leaves in unrefused(team.together(deeper, parts)) for leaf in leaves)) or [task]
