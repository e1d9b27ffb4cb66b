"""What was accepted for each task, kept beside the notebook so that it runs again with no model."""

from contextlib import suppress
from pathlib import Path

from ai_scientist_nb.agents.solutions import Answer, Attempt, Solution
from ai_scientist_nb.agents.task_context import RECORDS
from ai_scientist_nb.agents.tasks import Task
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.jupyter.front_end import running_cell
from ai_scientist_nb.jupyter.session import SESSION
from ai_scientist_nb.study.files import digest, write_atomically
from ai_scientist_nb.study.records import Record, load


class StoredSolution(Record):
    """A task's first cell, any `more`, and its answer. `cell` or `after`, the task before, tells like tasks apart."""

    cell: str | None = None
    after: str | None = None
    author: str
    code: str
    more: list[str] = []
    answer: Answer | None = None
    remarks: list[str] = []
    stopped: str = ""
    critique: str = ""

    @property
    def cells(self) -> list[str]:
        return list(filter(None, [self.code, *self.more]))


class _TaskFile(Record):
    task: str
    accepted: list[StoredSolution] = []


def _key(task: Task, broken: Attempt | None = None) -> str:
    return digest([task.text, task.check, task.blind, broken and broken.code])[-16:]


def _path(key: str) -> Path:
    return Path.cwd() / RECORDS / "tasks" / f"{key}.json"


def _read(key: str, task: Task) -> _TaskFile:
    return load(_TaskFile, _path(key)) if _path(key).is_file() else _TaskFile(task=task.text)


def stored_for(task: Task, cell: str | None) -> StoredSolution | None:
    """Return what was accepted for a task in the cell with this id, or in a host that has no ids."""
    accepted = _read(_key(task), task).accepted
    own = [each for each in accepted if each.cell == cell]
    return next(iter(own or (each for each in accepted if each.cell is None and len(accepted) == 1)), None)


def recover_answers() -> None:
    """Give the history the answers of expanded tasks. They are in Markdown cells, which a kernel never sees."""
    while SESSION.expanded:
        task, past = SESSION.expanded.pop()
        with suppress(BadInput):
            accepted = sorted(_read(_key(task), task).accepted, key=lambda each: each.cell != past.place)
            if accepted:
                past.answer, past.remarks = accepted[0].answer, accepted[0].remarks


class TaskStore:
    """The file of one task, as seen from the cell that is running."""

    def __init__(self, task: Task, broken: Attempt | None = None) -> None:
        self.key = _key(task, broken)
        self.path, self.file = _path(self.key), _read(self.key, task)
        self.cell = running_cell()
        last, before_last = SESSION.tasks[-1] if SESSION.tasks else (None, None)
        self.after = before_last if last == self.key else last

    @property
    def failed_before(self) -> bool:
        return self.key in SESSION.unsolved

    def accepted(self) -> StoredSolution | None:
        """Return what was accepted before for this task in this place, if anything."""
        if own := self._own():
            return own
        first_time = all(key != self.key for key, _ in SESSION.tasks)
        # An answer to "Why is that?" that followed another task is about something else.
        bare = (each for each in self.file.accepted if each.answer is None)
        return next(bare, None) if first_time and not self.cell else None

    def _own(self) -> StoredSolution | None:
        accepted = self.file.accepted
        same_cell = [each for each in accepted if self.cell and each.cell == self.cell]
        same_place = [each for each in accepted if each.after == self.after and not (each.cell and self.cell)]
        return next(iter(same_cell + same_place), None)

    def store(self, solution: Solution, author: str) -> None:
        """Store a solution, or note that the task was not solved."""
        if solution.is_empty:
            SESSION.unsolved.add(self.key)
            return
        first, *more = [cell.code for cell in solution.cells] or [""]
        said = {"answer": solution.answer, "remarks": solution.remarks, "stopped": solution.stopped}
        self.replayed(StoredSolution.model_validate({"author": author, "code": first, "more": more, **said}))

    def replayed(self, stored: StoredSolution) -> None:
        """Note that a solution has run in this place."""
        own, new = self._own(), stored.model_copy(update={"cell": self.cell, "after": self.after})
        if own is None or own.model_copy(update={"cell": self.cell, "after": self.after}) != new:
            self.file.accepted = [new, *(each for each in self.file.accepted if each is not own)]
            write_atomically(self.path, self.file.encoded())
        SESSION.unsolved.discard(self.key)
        SESSION.tasks.append((self.key, self.after))
