"""Show a task while it runs, and hand over what came of it."""

import sys
import time
from typing import Any, Self

import ipywidgets
from IPython.display import display

from ai_scientist_nb.agents.expansion import cells_for, closing_words, headline, not_undone, unfinished
from ai_scientist_nb.agents.solutions import RanCell, Solution
from ai_scientist_nb.agents.task_loop import TaskProgress
from ai_scientist_nb.documents.markdown import fenced
from ai_scientist_nb.execution.workbench import CellOutcome
from ai_scientist_nb.jupyter.displays import html_of
from ai_scientist_nb.jupyter.session import has_widgets
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study.journal import Spending

CELLS_MIME = "application/vnd.ai-scientist-nb.cells+json"
REDRAW_S = 0.1


class TaskCard:
    """Shows a task's cells, the reply as it comes, and the cost. Without widgets, as in a terminal, it prints lines."""

    def __init__(self, solution: Solution) -> None:
        self.solution = solution
        self._model: Model | None = None
        self._box: Any = None
        self._step: tuple[str, int, int] | None = None
        self._drawn, self._spent = 0.0, ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._box:
            self._replace_with({"text/plain": f"Stopped; {self.spent}."})

    def open(self, model: Model) -> None:
        """Start to show a model's work."""
        self._model, self._before = model, len(model.journal.calls())
        if has_widgets():
            self._box = ipywidgets.VBox([ipywidgets.HTML(), ipywidgets.HTML()])
            self._place = display(self._box, display_id=True)

    @property
    def spent(self) -> str:
        if self._model is None:
            return "replayed with no model"
        calls = self._model.journal.calls()[self._before :]
        cost = None if any(call.cost is None for call in calls) else sum(call.cost or 0 for call in calls)
        prompt, generated = sum(c.prompt_tokens for c in calls), sum(c.generated_tokens for c in calls)
        return str(Spending(len(calls), prompt, generated, cost))

    def show(self, progress: TaskProgress) -> None:
        """Draw the work so far. The cells, which may hold figures, are sent again only at a new step."""
        assert self._model
        step = progress.doing, len(progress.cells), len(self.solution.failed)
        is_new, self._step = step != self._step, step
        if not self._box:
            if is_new:
                print(progress.doing, flush=True)
            return
        cells, status = self._box.children
        if is_new:
            cells.value, self._spent = html_of("task_cells", cells=progress.cells), self.spent
        elif time.monotonic() - self._drawn < REDRAW_S:
            return
        problems = [attempt.problem.strip().rpartition("\n")[2][:200] for attempt in self.solution.failed]
        values = {"problems": problems, "reply": progress.reply, "model": self._model.name, "spent": self._spent}
        status.value = html_of("card", line=progress.doing, **values)
        self._drawn = time.monotonic() if progress.reply else 0

    def present(self, author: str, mends: str | None = None) -> None:
        """Show the result. The extension makes cells of the first bundle, and other front ends show all the rest.

        `mends` is the id of the failed cell that the task started from.
        """
        solution, spent = self.solution, self.spent
        cells = cells_for(solution, author, "task", spent)
        problems = [f"Try {number}: {attempt.problem}" for number, attempt in enumerate(solution.failed, 1)]
        notes = [*(problems if solution.is_empty else []), unfinished(solution), not_undone(solution)]
        text = "\n".join(filter(None, [headline(solution, author, spent), *notes]))
        bundle: dict[str, object] = {"text/markdown": cells[0].source, "text/plain": text}
        self._replace_with(bundle if solution.is_empty else bundle | {CELLS_MIME: {"cells": cells, "mends": mends}})
        for cell in solution.cells:
            show_cell(cell)
        if solution.answer:
            display(dict.fromkeys(("text/markdown", "text/plain"), closing_words(solution.answer)), raw=True)

    def _replace_with(self, bundle: dict[str, Any]) -> None:
        """A widget is dead once its kernel is, so what stays in the notebook is plain output."""
        box, self._box = self._box, None
        if not box:
            display(bundle, raw=True)
            return
        self._place.update(bundle, raw=True)
        for part in box.children:
            part.style.close()
        for part in (*box.children, box):
            part.layout.close()
            part.close()


def show_cell(cell: RanCell) -> None:
    """Display a cell's code and its outputs."""
    display({"text/markdown": fenced(cell.code, "python"), "text/plain": cell.code}, raw=True)
    _show(cell.outcome)


def _show(outcome: CellOutcome) -> None:
    for output in outcome.outputs:
        if output["output_type"] == "stream":
            print(output["text"], end="", file=sys.stderr if output["name"] == "stderr" else sys.stdout, flush=True)
        else:
            display(output["data"], metadata=output["metadata"], raw=True)
