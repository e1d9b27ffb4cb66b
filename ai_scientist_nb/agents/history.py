"""The cells and tasks that have run in a notebook. `%load_ext` imports this, so it imports nothing heavy."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ai_scientist_nb.agents.solutions import Answer, Solution

MOST_ENTRIES = 400
MOST_CHARACTERS = 20_000


@dataclass
class PastCell:
    """A cell of code that has run. `place` is the id of its cell, or of the `task` that wrote it."""

    code: str
    output: str = ""
    error: str = ""
    place: str | None = None
    task: str | None = None


@dataclass
class PastTask:
    """A task, with what the user said while it ran, and its closing words."""

    text: str
    answer: "Answer | None" = None
    remarks: list[str] = field(default_factory=list)
    place: str | None = None


@dataclass
class NotebookHistory:
    """What has run, in order. A cell that is run again takes the place of its earlier run."""

    entries: list[PastCell | PastTask] = field(default_factory=list)

    def add_cell(self, code: str, output: str = "", error: str = "", place: str | None = None) -> None:
        """Remember a cell of ordinary code."""
        self.forget(place)
        self._add(PastCell(code, _ends_of(output), _ends_of(error), place))

    def add_task(self, text: str, solution: "Solution", place: str | None = None) -> None:
        """Remember a task and the cells that it ran."""
        self.add_expanded(PastTask(text, solution.answer, solution.remarks, place))
        for cell in solution.cells:
            self._add(PastCell(cell.code, _ends_of(cell.outcome.text), place=place, task=text))

    def add_expanded(self, task: PastTask) -> None:
        """Remember a task whose cells are in the notebook, and are about to run."""
        self.forget(task.place)
        self._add(task)

    def before(self, place: str | None, text: str | None = None) -> "NotebookHistory":
        """Return it without the earlier runs of a task, known by its cell's id or else by its `text`.

        A question stays, since rewording may answer it.
        """

        def stays(entry: PastCell | PastTask) -> bool:
            if isinstance(entry, PastTask) and entry.answer and entry.answer.is_question:
                return True
            if place:
                return entry.place != place
            return text is None or text != (entry.text if isinstance(entry, PastTask) else entry.task)

        return NotebookHistory(list(filter(stays, self.entries)))

    def forget(self, place: str | None) -> None:
        """Forget what ran in the cell with this id."""
        self.entries = [each for each in self.entries if place is None or each.place != place]

    @property
    def outputs(self) -> list[str]:
        return [each.output for each in self.entries if isinstance(each, PastCell)]

    def _add(self, entry: PastCell | PastTask) -> None:
        self.entries = [*self.entries[1 - MOST_ENTRIES :], entry]


def _ends_of(text: str) -> str:
    """It is cut between lines, since half a withheld value would not be recognised."""
    if len(text) <= 2 * MOST_CHARACTERS:
        return text
    start, end = text[:MOST_CHARACTERS].rpartition("\n")[0], text[-MOST_CHARACTERS:].partition("\n")[2]
    return f"{start}\n[...]\n{end}"
