"""Work on a task in the user's kernel, or run the cells that were accepted for it before."""

from dataclasses import replace

import openai  # noqa: F401 - imported here, with the rest, where an interrupt cannot cut it short.
from IPython.core.error import StdinNotImplementedError
from IPython.display import display

from ai_scientist_nb.agents.answers import ShownNumbers, up_to_date
from ai_scientist_nb.agents.cell_loop import clipped
from ai_scientist_nb.agents.expansion import not_undone, unfinished
from ai_scientist_nb.agents.history import NotebookHistory
from ai_scientist_nb.agents.solutions import Attempt, RanCell, Solution
from ai_scientist_nb.agents.tasks import Task, parse_task
from ai_scientist_nb.documents.markdown import fenced
from ai_scientist_nb.errors import BadInput, NeedsPerson, ScientistError
from ai_scientist_nb.execution import sandbox
from ai_scientist_nb.execution.in_place import InPlaceWorkbench
from ai_scientist_nb.execution.interrupts import uninterrupted
from ai_scientist_nb.execution.kernel_values import KernelValues
from ai_scientist_nb.jupyter import rerunning
from ai_scientist_nb.jupyter.failures import failing_cell, note_as_mended
from ai_scientist_nb.jupyter.front_end import running_cell
from ai_scientist_nb.jupyter.session import SESSION, shell
from ai_scientist_nb.jupyter.task_card import TaskCard
from ai_scientist_nb.jupyter.task_store import StoredSolution, TaskStore, recover_answers

FIX = "Mend the researcher's cell so that it runs and does what it was meant to. Change as little as possible."
RISK = "Generated code would run in this kernel with all your rights, and no sandbox."
YES, NO = ("y", "yes"), ("", "n", "no")


class Interrupted(ScientistError):
    """The user stopped a task."""


def task(text: str, check: str | None = None, tries: int | None = None, again: bool = False) -> None:
    """Run a task as `%%scientist` does. The code is shown and recorded beside the notebook, and no cell is inserted."""
    SESSION.has_called_task = True
    solve_task(replace(parse_task("", text), check=check, tries=tries, again=again))


def fix() -> None:
    """Repair the last cell that failed, and run the repaired code. The cell itself is left as it is."""
    shell()
    if (failed := failing_cell()) is None:
        print("Nothing is failing, of the cells that have run since `%load_ext ai_scientist_nb`.")
        return
    KernelValues(shell().user_ns).learn(failed.code)
    solve_task(Task(FIX), Attempt(failed.code, clipped(failed.error)), failed.place)
    note_as_mended(failed)


def solve_task(task: Task, broken: Attempt | None = None, mends: str | None = None) -> None:
    """Run the cells that were accepted for a task, or have the model work on it, starting from any `broken` cell."""
    workbench, store, solution = InPlaceWorkbench(shell()), TaskStore(task, broken), Solution()
    stored = None if task.again else store.accepted()
    # One cell may call `task` many times.
    place = None if SESSION.has_called_task else running_cell()
    if not task.again and (run := rerunning.never_arrived(place, store.key)):
        TaskCard(run.solution).present(run.author, mends)
        return
    with TaskCard(solution) as card:

        def hand_over(author: str) -> None:
            with uninterrupted():
                if stored:
                    store.replayed(stored)
                else:
                    store.store(solution, author)
                card.present(author, mends)
                rerunning.remember(place, store.key, solution, author, workbench)
                if not solution.is_empty:
                    SESSION.history.add_task(task.text, solution, place)
                for cell in solution.cells:
                    SESSION.accept(cell.code, cell.outcome.text)

        if stored:
            rerunning.clear_away(place, store.key)
            _replay(stored, workbench, solution, SESSION.history.before(place, task.text))
            hand_over(stored.author)
            return
        if task.model and SESSION.key_is_for and task.model != SESSION.key_is_for[0]:
            raise BadInput(f"The typed key is for another model. Use `%scientist model {task.model}` first.")
        loop = SESSION.context().analyst_for(replace(task, again=task.again or store.failed_before))
        try:
            _ask_consent()
            rerunning.clear_away(place, store.key)
            recover_answers()
            card.open(loop.coder)
            loop = replace(loop, progress=card.show, objection=_objection)
            loop.solve(
                task, workbench, solution, SESSION.history.before(place, task.text if task.again else None), broken
            )
        except (KeyboardInterrupt, ScientistError) as error:
            is_interrupt = isinstance(error, KeyboardInterrupt)
            if solution.cells:
                solution.stopped = "It was interrupted." if is_interrupt else "An error ended it."
                hand_over(loop.coder.name)
            if is_interrupt:
                state = unfinished(solution) or "Your variables are as they were."
                raise Interrupted(f"{state} {not_undone(solution)}".strip()) from None
            error.args = (" ".join(filter(None, [str(error), unfinished(solution), not_undone(solution)])),)
            raise
        hand_over(loop.coder.name)
    if solution.stopped:
        state = unfinished(solution) or "No try was accepted."
        raise ScientistError(f"{state} Say more about the task, or name a larger model.")


def _replay(stored: StoredSolution, workbench: InPlaceWorkbench, solution: Solution, earlier: NotebookHistory) -> None:
    """All its cells run, or none does."""
    if stored.cells:
        _ask_consent()
    if any(map(_objection, stored.cells)):
        raise BadInput("Nothing was run. Change the task, or add --again, to have other code written.")
    workbench.checkpoint("\n".join(stored.cells))
    try:
        for code in stored.cells:
            if failure := (outcome := workbench.run(code)).failure:
                raise ScientistError(
                    f"The code recorded for this task failed with {failure}. Add --again to ask afresh."
                )
            solution.cells.append(RanCell(code, outcome))
    except (KeyboardInterrupt, ScientistError) as error:
        lasting = not_undone(Solution(failed=[Attempt("", "", workbench.roll_back())]))
        if isinstance(error, KeyboardInterrupt):
            raise Interrupted(f"Your variables are as they were. {lasting}".strip()) from None
        raise ScientistError(f"{error} {lasting}".strip()) from None
    outputs = ShownNumbers.of(*earlier.outputs, *(cell.outcome.text for cell in solution.cells))
    solution.answer = stored.answer and up_to_date(stored.answer, outputs)
    solution.critique, solution.remarks = stored.critique, stored.remarks
    solution.stopped = stored.stopped and f"{stored.stopped} Add --again to ask afresh."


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
    return None if answer.casefold() in YES else answer


def _answer(question: str) -> str:
    try:
        return input(question).strip()
    except (StdinNotImplementedError, EOFError):
        raise NeedsPerson(f"{RISK} Use `--engine scientist`, or set {sandbox.CONSENT_VARIABLE}=1.") from None
