"""Accepted code, kept beside the notebook for hosts that cannot insert cells."""

from pathlib import Path

from ai_scientist_nb.agents.cell_loop import Attempt, Solution
from ai_scientist_nb.agents.task_context import RECORDS
from ai_scientist_nb.agents.tasks import Task
from ai_scientist_nb.jupyter.session import SESSION, shell
from ai_scientist_nb.study.files import digest, write_atomically
from ai_scientist_nb.study.records import Record, load


class Accepted(Record):
    """Two cells may hold the same words, such as "Plot it". `cell` or `after`, the task before, tells them apart."""

    cell: str | None = None
    after: str | None = None
    author: str
    code: str
    critique: str = ""


class Answers(Record):
    task: str
    accepted: list[Accepted] = []


class TaskRecord:
    def __init__(self, task: Task, broken: Attempt | None = None) -> None:
        self.key = digest([task.text, task.check, task.blind, broken and broken.code])[-16:]
        self.path = Path.cwd() / RECORDS / "tasks" / f"{self.key}.json"
        self.answers = load(Answers, self.path) if self.path.is_file() else Answers(task=task.text)
        # Notebook front ends send the cell's id. Papermill and terminals do not.
        self.cell = (getattr(shell(), "parent_header", None) or {}).get("metadata", {}).get("cellId")
        last, before_last = SESSION.tasks[-1] if SESSION.tasks else (None, None)
        self.after = before_last if last == self.key else last

    @property
    def failed_before(self) -> bool:
        return self.key in SESSION.unsolved

    def accepted(self) -> Accepted | None:
        if own := self._own():
            return own
        first_time = all(key != self.key for key, _ in SESSION.tasks)
        return self.answers.accepted[0] if self.answers.accepted and first_time and not self.cell else None

    def _own(self) -> Accepted | None:
        same_cell = [each for each in self.answers.accepted if self.cell and each.cell == self.cell]
        same_place = [
            each for each in self.answers.accepted if each.after == self.after and not (each.cell and self.cell)
        ]
        return next(iter(same_cell + same_place), None)

    def store(self, solution: Solution, author: str) -> None:
        if solution.code is None:
            SESSION.unsolved.add(self.key)
            return
        own = self._own()
        if own is None or own.code != solution.code:
            new = Accepted(
                cell=self.cell, after=self.after, author=author, code=solution.code, critique=solution.critique
            )
            self.answers.accepted = [new, *(each for each in self.answers.accepted if each is not own)]
            write_atomically(self.path, self.answers.encoded())
        SESSION.unsolved.discard(self.key)
        SESSION.tasks.append((self.key, self.after))
