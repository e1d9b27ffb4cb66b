"""Run a notebook's cells in a kernel, and expand its tasks from outside that kernel, where the key is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from nbformat import NotebookNode, from_dict

from ai_scientist_nb.agents.history import NotebookHistory, PastTask
from ai_scientist_nb.agents.solutions import Answer, Solution
from ai_scientist_nb.agents.tasks import MAGIC, Task, marked_expanded, task_in
from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.execution.kernel import Kernel
from ai_scientist_nb.execution.workbench import CellOutcome, Failure

if TYPE_CHECKING:
    from ai_scientist_nb.agents.cell_loop import CellLoop
    from ai_scientist_nb.agents.task_loop import TaskLoop


def holds_generated_code(notebook: NotebookNode) -> bool:
    """Return whether a notebook has a task, or a cell that a model wrote."""
    cells = (cell for cell in notebook.cells if cell.cell_type == "code")
    return any(cell.source.lstrip().startswith(MAGIC) or _is_generated(cell) for cell in cells)


def _is_generated(cell: NotebookNode) -> bool:
    return "author" in cell.metadata.get("scientist", {})


@dataclass
class NotebookHost:
    """Runs a notebook and expands its tasks. Without `loop_for`, a task that is not yet expanded is an error."""

    kernel: Kernel
    loop_for: Callable[[Task], "CellLoop | TaskLoop"] | None = None
    progress: Callable[[int, int], None] = lambda done, total: None
    notebook: NotebookNode = field(default_factory=NotebookNode)
    failure: Failure | None = None
    solutions: list[Solution] = field(default_factory=list)

    def execute(self, manager: Any) -> None:
        """Run the cells until one fails. `manager` is papermill's, which keeps each cell's timings and status."""
        self.notebook, self._accepted, self._history = manager.nb, list[str](), NotebookHistory()
        cells, index, count = self.notebook.cells, 0, 0
        while index < len(cells) and self.failure is None:
            self.progress(index, len(cells))
            cell, added = cells[index], list[NotebookNode]()
            manager.cell_start(cell, index)
            if cell.cell_type == "code" and cell.source.strip():
                outcome, added = self._run(cell)
                cell.outputs, self.failure = from_dict(outcome.outputs), outcome.failure
                for executed in (each for each in (cell, *added) if each.cell_type == "code"):
                    executed.execution_count = count = count + 1
                    for result in (each for each in executed.outputs if added and "execution_count" in each):
                        result.execution_count = count
            elif "answer" in cell.metadata.get("scientist", {}):
                self._recheck(cell)
            if self.failure:
                manager.cell_exception(cell, index)
            manager.cell_complete(cell, index)
            for new in added:
                new.metadata.papermill = dict(cell.metadata.papermill)
            cells[index + 1 : index + 1] = added
            index += 1 + len(added)

    def _run(self, cell: NotebookNode) -> tuple[CellOutcome, list[NotebookNode]]:
        task = task_in(cell.source)
        if task is None:
            self._accepted.append(cell.source)
            outcome = self.kernel.run(cell.source)
            self._history.add_cell(cell.source, outcome.text)
            return outcome, []
        if task.expanded:
            self._history.add_expanded(PastTask(task.text))
            return CellOutcome(), []
        if self.loop_for is None:
            raise ScientistError(f"The task in cell {cell.id} has no code yet, and no model may be asked here.")
        # These load pandas, which a run whose notebooks have no task needs only in its kernel.
        from ai_scientist_nb.agents.expansion import cells_for, unfinished
        from ai_scientist_nb.execution.remote import KernelWorkbench

        loop, solution, outcome = self.loop_for(task), Solution(), CellOutcome()
        try:
            loop.solve(task, KernelWorkbench(self.kernel, self._accepted), solution, self._history)
        except (KeyboardInterrupt, ScientistError) as error:
            if not solution.cells:
                raise
            solution.stopped = str(error) or "It was interrupted."
        self.solutions.append(solution)
        added = cells_for(solution, loop.coder.name, cell.id)
        if solution.is_empty:
            return CellOutcome.stopped("ScientistError", "No try at this task was accepted. See below for why."), added
        if solution.stopped:
            outcome = CellOutcome.stopped("ScientistError", unfinished(solution))
        cell.source = marked_expanded(cell.source)
        cell.metadata.setdefault("scientist", {})["asked"] = cell.source
        self._history.add_task(task.text, solution)
        return outcome, added

    def _recheck(self, cell: NotebookNode) -> None:
        """Other parameters or data give other numbers, and an old answer must not pass for the new one."""
        from ai_scientist_nb.agents.answers import ShownNumbers, up_to_date
        from ai_scientist_nb.agents.expansion import closing_words

        marks = cell.metadata.scientist
        try:
            answer = Answer.model_validate(marks["answer"])
        except ValueError:
            return
        if tasks := [each for each in self._history.entries if isinstance(each, PastTask)]:
            tasks[-1].answer = answer
        if cell.source == marks.get("accepted"):
            cell.source = marks["accepted"] = closing_words(up_to_date(answer, ShownNumbers.of(*self._history.outputs)))
