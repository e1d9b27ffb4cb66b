"""The card that shows a task's tries, tokens and cost as they change."""

from typing import Any, Self

import ipywidgets
from IPython.display import display

from ai_scientist_nb.agents.cell_loop import LoopProgress, Solution
from ai_scientist_nb.jupyter.displays import html_of
from ai_scientist_nb.jupyter.session import has_widgets
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study.journal import Spending

DOING = {"writing": "writing the code", "running": "running it", "critiquing": "critiquing it"}


class Card:
    """Where there are no widgets, as in a terminal, each step is a printed line."""

    def __init__(self) -> None:
        self.solution = Solution()
        self._model: Model | None = None
        self._widget: Any = None
        self._place: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._widget:
            self.give_way_to({"text/plain": f"Stopped; {self.spent}."})

    def open(self, model: Model) -> None:
        self._model, self._before = model, len(model.journal.calls())
        if has_widgets():
            self._widget = ipywidgets.HTML()
            self._place = display(self._widget, display_id=True)

    @property
    def spent(self) -> str:
        if self._model is None:
            return "replayed with no model"
        calls = self._model.journal.calls()[self._before :]
        cost = None if any(call.cost is None for call in calls) else sum(call.cost or 0 for call in calls)
        prompt, generated = sum(c.prompt_tokens for c in calls), sum(c.generated_tokens for c in calls)
        return str(Spending(len(calls), prompt, generated, cost))

    def show(self, step: LoopProgress) -> None:
        assert self._model
        self.solution, line = step.solution, f"Try {step.number} of {step.tries}: {DOING[step.doing]}"
        if not self._widget:
            print(line, flush=True)
            return
        problems = [attempt.problem.strip().rpartition("\n")[2][:200] for attempt in step.solution.failed]
        self._widget.value = html_of("card", line=line, problems=problems, model=self._model.name, spent=self.spent)

    def give_way_to(self, bundle: dict[str, Any]) -> None:
        """A widget is dead once its kernel is, so what stays in the notebook is plain output."""
        widget, self._widget = self._widget, None
        if widget:
            self._place.update(bundle, raw=True)
            widget.layout.close()
            widget.style.close()
            widget.close()
        else:
            display(bundle, raw=True)
