"""Solve a task in the user's kernel, or run the code that was accepted for it before."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import ipywidgets
import openai  # noqa: F401 - imported here, with the rest, where an interrupt cannot cut it short.
from IPython.core.error import StdinNotImplementedError
from IPython.display import display

from ai_scientist_nb.agents.cell_loop import Attempt, LoopProgress, Solution, clipped
from ai_scientist_nb.agents.expansion import account_of, cells_for, headline, not_undone
from ai_scientist_nb.agents.task_context import RECORDS
from ai_scientist_nb.agents.tasks import Task, parse_task
from ai_scientist_nb.documents.markdown import fenced
from ai_scientist_nb.errors import BadInput, NeedsPerson, ScientistError
from ai_scientist_nb.execution import sandbox
from ai_scientist_nb.execution.in_place import InPlaceWorkbench
from ai_scientist_nb.execution.interrupts import uninterrupted
from ai_scientist_nb.execution.kernel_values import KernelValues
from ai_scientist_nb.execution.workbench import CellOutcome
from ai_scientist_nb.jupyter.displays import html_of
from ai_scientist_nb.jupyter.session import SESSION, has_widgets, shell
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study.files import digest, write_atomically
from ai_scientist_nb.study.journal import Spending
from ai_scientist_nb.study.records import Record, load

CELLS_MIME = "application/vnd.ai-scientist-nb.cells+json"
FIX = "Mend the researcher's cell so that it runs and does what it was meant to. Change as little as possible."
RISK = "Generated code would run in this kernel with all your rights, and no sandbox."
YES, NO = ("y", "yes"), ("", "n", "no")
DOING = {"writing": "writing the code", "running": "running it", "critiquing": "critiquing it"}


class _Accepted(Record):
    """Code that was accepted for a task. `cell` or `after`, the task before, tells apart tasks in the same words."""

    cell: str | None = None
    after: str | None = None
    author: str
    code: str
    critique: str = ""


class _TaskFile(Record):
    task: str
    accepted: list[_Accepted] = []


class _TaskRecord:
    """A task's accepted code, kept beside the notebook for hosts that cannot insert cells."""

    def __init__(self, task: Task, broken: Attempt | None = None) -> None:
        self.key = digest([task.text, task.check, task.blind, broken and broken.code])[-16:]
        self.path = Path.cwd() / RECORDS / "tasks" / f"{self.key}.json"
        self.answers = load(_TaskFile, self.path) if self.path.is_file() else _TaskFile(task=task.text)
        # Notebook front ends send the cell's id. Papermill and terminals do not.
        self.cell = (getattr(shell(), "parent_header", None) or {}).get("metadata", {}).get("cellId")
        last, before_last = SESSION.tasks[-1] if SESSION.tasks else (None, None)
        self.after = before_last if last == self.key else last

    @property
    def failed_before(self) -> bool:
        return self.key in SESSION.unsolved

    def accepted(self) -> _Accepted | None:
        """Return the code that was accepted before for this task in this place, if any."""
        if own := self._own():
            return own
        first_time = all(key != self.key for key, _ in SESSION.tasks)
        return self.answers.accepted[0] if self.answers.accepted and first_time and not self.cell else None

    def _own(self) -> _Accepted | None:
        accepted = self.answers.accepted
        same_cell = [each for each in accepted if self.cell and each.cell == self.cell]
        same_place = [each for each in accepted if each.after == self.after and not (each.cell and self.cell)]
        return next(iter(same_cell + same_place), None)

    def store(self, solution: Solution, author: str) -> None:
        """Store a solution's code, or note that the task was not solved."""
        if solution.code is None:
            SESSION.unsolved.add(self.key)
            return
        own = self._own()
        if own is None or own.code != solution.code:
            new = _Accepted(
                cell=self.cell, after=self.after, author=author, code=solution.code, critique=solution.critique
            )
            self.answers.accepted = [new, *(each for each in self.answers.accepted if each is not own)]
            write_atomically(self.path, self.answers.encoded())
        SESSION.unsolved.discard(self.key)
        SESSION.tasks.append((self.key, self.after))


class Interrupted(ScientistError):
    """The user stopped a task."""


def task(text: str, check: str | None = None, tries: int | None = None, again: bool = False) -> None:
    """Run a task as `%%scientist` does. The code is shown and recorded beside the notebook, and no cell is inserted."""
    solve_task(replace(parse_task("", text), check=check, tries=tries, again=again))


def fix() -> None:
    """Repair the last cell that failed, and run the repaired code. The cell itself is left as it is."""
    shell()
    failed = next((cell for cell in reversed(SESSION.cells) if cell.error), None)
    if failed is None:
        raise BadInput("No cell has failed since `%load_ext ai_scientist_nb`, so there is nothing to fix.")
    KernelValues(shell().user_ns).learn(failed.code)
    solve_task(Task(FIX), Attempt(failed.code, clipped(failed.error)))


def solve_task(task: Task, broken: Attempt | None = None) -> None:
    """Run the code that was accepted for a task, or have the model write some, starting from any `broken` cell."""
    workbench, record, kept = InPlaceWorkbench(shell()), _TaskRecord(task, broken), False
    with _TaskCard() as card:
        try:
            if not task.again and (accepted := record.accepted()):
                solution, author = _replayed(accepted, workbench), accepted.author
            else:
                if task.model and SESSION.key_is_for and task.model != SESSION.key_is_for[0]:
                    raise BadInput(f"The typed key is for another model. Use `%scientist model {task.model}` first.")
                loop = SESSION.context().loop_for(replace(task, again=task.again or record.failed_before))
                _ask_consent()
                card.open(loop.coder)
                loop = replace(loop, progress=card.show, objection=_objection)
                solution, author = loop.solve(task, workbench, SESSION.accepted, broken), loop.coder.name
            with uninterrupted():
                record.store(solution, author)
                _present(card, solution, author)
                if solution.code:
                    SESSION.accept(solution.code, solution.outcome.text)
                    kept = True
        except KeyboardInterrupt:
            if kept:
                raise Interrupted("The code had already been accepted, and is kept.") from None
            card.solution.failed.append(Attempt("", "", workbench.roll_back()))
            raise Interrupted(f"Your variables are as they were. {not_undone(card.solution)}".strip()) from None
        except ScientistError as error:
            error.args = (f"{error} {not_undone(card.solution)}".strip(),)
            raise
    if not kept:
        raise ScientistError("No try was accepted. Say more about the task, or name a larger model.")


def _replayed(accepted: _Accepted, workbench: InPlaceWorkbench) -> Solution:
    _ask_consent()
    if _objection(accepted.code):
        raise BadInput("Nothing was run. Change the task, or add --again, to have other code written.")
    workbench.checkpoint(accepted.code)
    outcome = workbench.run(accepted.code)
    if outcome.failure:
        lasting = not_undone(Solution(failed=[Attempt("", "", workbench.roll_back())]))
        raise ScientistError(
            f"The code recorded for this task failed with {outcome.failure}. Add --again to ask afresh. {lasting}"
        )
    return Solution(accepted.code, accepted.critique, outcome)


class _TaskCard:
    """Shows a task's tries, tokens and cost as they change. Without widgets, as in a terminal, it prints a line."""

    def __init__(self) -> None:
        self.solution = Solution()
        self._model: Model | None = None
        self._widget: Any = None
        self._place: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._widget:
            self.replace_with({"text/plain": f"Stopped; {self.spent}."})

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

    def replace_with(self, bundle: dict[str, Any]) -> None:
        """A widget is dead once its kernel is, so what stays in the notebook is plain output."""
        widget, self._widget = self._widget, None
        if widget:
            self._place.update(bundle, raw=True)
            widget.layout.close()
            widget.style.close()
            widget.close()
        else:
            display(bundle, raw=True)


def _present(card: _TaskCard, solution: Solution, author: str) -> None:
    """The extension makes cells of this bundle. Other front ends show its Markdown, and a terminal its text."""
    spent, code = card.spent, solution.code or ""
    problems = [f"Try {number}: {attempt.problem}" for number, attempt in enumerate(solution.failed, 1)]
    lines = [headline(solution, author, spent), *([] if code else problems), not_undone(solution), code]
    account = account_of(solution, author, spent)
    bundle: dict[str, object] = {"text/markdown": account, "text/plain": "\n".join(filter(None, lines))}
    if code:
        bundle["text/markdown"] = f"{account}\n\n{fenced(code, 'python')}"
        bundle[CELLS_MIME] = {"cells": cells_for(solution, author, "task", spent)}
    card.replace_with(bundle)
    _show(solution.outcome)


def _show(outcome: CellOutcome) -> None:
    for output in outcome.outputs:
        if output["output_type"] == "stream":
            print(output["text"], end="", file=sys.stderr if output["name"] == "stderr" else sys.stdout, flush=True)
        else:
            is_result = {"scientist": "result"} if output["output_type"] == "execute_result" else {}
            display(output["data"], metadata=output["metadata"] | is_result, raw=True)


def _ask_consent() -> None:
    """Ask before generated code first runs in the user's kernel, which has no sandbox."""
    if SESSION.confirmation != "once" or sandbox.has_consent():
        return
    print(RISK, flush=True)
    answer = _answer("Allow it until the kernel restarts? yes, no, or each to see each cell first: ").casefold()
    if answer not in (*YES, "e", "each"):
        raise NeedsPerson("Nothing was run.")
    SESSION.confirmation = "never" if answer in YES else "each"


def _objection(code: str) -> str | None:
    if SESSION.confirmation != "each":
        return None
    display({"text/markdown": fenced(code, "python"), "text/plain": code}, raw=True)
    answer = _answer("Run this? yes, no, or say what to change: ")
    if answer.casefold() in NO:
        raise NeedsPerson("The code was not run.")
    return None if answer.casefold() in YES else f"The researcher read it, and did not run it: {answer}"


def _answer(question: str) -> str:
    try:
        return input(question).strip()
    except (StdinNotImplementedError, EOFError):
        raise NeedsPerson(f"{RISK} Use `--engine scientist`, or set {sandbox.CONSENT_VARIABLE}=1.") from None
