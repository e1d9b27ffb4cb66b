"""Run a notebook's cells in a kernel, and expand its tasks from outside that kernel, where the key is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from nbformat import NotebookNode, from_dict

from ai_scientist_nb.agents.tasks import MAGIC, Task, marked_expanded, task_in
from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.execution.kernel import Kernel
from ai_scientist_nb.execution.workbench import CellOutcome, Failure

if TYPE_CHECKING:
    from ai_scientist_nb.agents.cell_loop import CellLoop, Solution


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
    loop_for: Callable[[Task], "CellLoop"] | None = None
    progress: Callable[[int, int], None] = lambda done, total: None
    notebook: NotebookNode = field(default_factory=NotebookNode)
    failure: Failure | None = None
    solutions: list["Solution"] = field(default_factory=list)

    def execute(self, manager: Any) -> None:
        """Run the cells until one fails. `manager` is papermill's, which keeps each cell's timings and status."""
        self.notebook, self._accepted, self._earlier = manager.nb, list[str](), list[str]()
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
            if _is_generated(cell):
                self._earlier.append(cell.source)
            return self.kernel.run(cell.source), []
        if task.expanded:
            return CellOutcome(), []
        if self.loop_for is None:
            raise ScientistError(f"The task in cell {cell.id} has no code yet, and no model may be asked here.")
        # These load pandas, which a run whose notebooks have no task needs only in its kernel.
        from ai_scientist_nb.agents.expansion import cells_for
        from ai_scientist_nb.execution.remote import KernelWorkbench

        loop = self.loop_for(task)
        solution = loop.solve(task, KernelWorkbench(self.kernel, self._accepted), self._earlier)
        self.solutions.append(solution)
        added = cells_for(solution, loop.coder.name, cell.id)
        if solution.code is None:
            return CellOutcome.stopped("ScientistError", "No try at this task was accepted. See below for why."), added
        cell.source, added[-1].outputs = marked_expanded(cell.source), from_dict(solution.outcome.outputs)
        self._accepted.append(solution.code)
        self._earlier.append(solution.code)
        return CellOutcome(), added
