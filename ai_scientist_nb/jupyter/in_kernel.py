"""Solve a task in the user's kernel, or run the code that was accepted for it before."""

import sys
from dataclasses import replace

import openai  # noqa: F401 - imported here, with the rest, where an interrupt cannot cut it short.
from IPython.display import display

from ai_scientist_nb.agents.cell_loop import Attempt, Solution, clipped
from ai_scientist_nb.agents.expansion import account_of, cells_for, headline, not_undone
from ai_scientist_nb.agents.tasks import Task, parse_task
from ai_scientist_nb.documents.markdown import fenced
from ai_scientist_nb.errors import BadInput, ScientistError
from ai_scientist_nb.execution.in_place import InPlaceWorkbench
from ai_scientist_nb.execution.interrupts import uninterrupted
from ai_scientist_nb.execution.kernel_values import KernelValues
from ai_scientist_nb.execution.workbench import CellOutcome
from ai_scientist_nb.jupyter import consent
from ai_scientist_nb.jupyter.card import Card
from ai_scientist_nb.jupyter.session import SESSION, shell
from ai_scientist_nb.jupyter.task_records import Accepted, TaskRecord

CELLS_MIME = "application/vnd.ai-scientist-nb.cells+json"
FIX = "Mend the researcher's cell so that it runs and does what it was meant to. Change as little as possible."


class Interrupted(ScientistError):
    """The user stopped a task."""


def task(text: str, check: str | None = None, tries: int | None = None, again: bool = False) -> None:
    """What `%%scientist` does. The accepted code is shown and recorded beside the notebook, and no cell is inserted."""
    carry_out(replace(parse_task("", text), check=check, tries=tries, again=again))


def fix() -> None:
    """Mend the last cell that failed, and run the mended code. The cell itself is left as it is."""
    shell()
    failed = next((cell for cell in reversed(SESSION.cells) if cell.error), None)
    if failed is None:
        raise BadInput("No cell has failed since `%load_ext ai_scientist_nb`, so there is nothing to fix.")
    KernelValues(shell().user_ns).learn(failed.code)
    carry_out(Task(FIX), Attempt(failed.code, clipped(failed.error)))


def carry_out(task: Task, broken: Attempt | None = None) -> None:
    bench, record, kept = InPlaceWorkbench(shell()), TaskRecord(task, broken), False
    with Card() as card:
        try:
            if not task.again and (accepted := record.accepted()):
                solution, author = _replayed(accepted, bench), accepted.author
            else:
                if task.model and SESSION.key_is_for and task.model != SESSION.key_is_for[0]:
                    raise BadInput(f"The typed key is for another model. Use `%scientist model {task.model}` first.")
                loop = SESSION.desk().loop_for(replace(task, again=task.again or record.failed_before))
                consent.ask_once()
                card.open(loop.coder)
                loop = replace(loop, progress=card.show, objection=consent.objection)
                solution, author = loop.solve(task, bench, SESSION.accepted, broken), loop.coder.name
            with uninterrupted():
                record.store(solution, author)
                _present(card, solution, author)
                if solution.code:
                    SESSION.accept(solution.code, solution.outcome.text)
                    kept = True
        except KeyboardInterrupt:
            if kept:
                raise Interrupted("The code had already been accepted, and is kept.") from None
            card.solution.failed.append(Attempt("", "", bench.roll_back()))
            raise Interrupted(f"Your variables are as they were. {not_undone(card.solution)}".strip()) from None
        except ScientistError as error:
            error.args = (f"{error} {not_undone(card.solution)}".strip(),)
            raise
    if not kept:
        raise ScientistError("No try was accepted. Say more about the task, or name a larger model.")


def _replayed(accepted: Accepted, bench: InPlaceWorkbench) -> Solution:
    consent.ask_once()
    if consent.objection(accepted.code):
        raise BadInput("Nothing was run. Change the task, or add --again, to have other code written.")
    bench.checkpoint(accepted.code)
    outcome = bench.run(accepted.code)
    if outcome.failure:
        lasting = not_undone(Solution(failed=[Attempt("", "", bench.roll_back())]))
        raise ScientistError(
            f"The code recorded for this task failed with {outcome.failure}. Add --again to ask afresh. {lasting}"
        )
    return Solution(accepted.code, accepted.critique, outcome)


def _present(card: Card, solution: Solution, author: str) -> None:
    """The extension makes cells of this bundle. Other front ends show its Markdown, and a terminal its text."""
    spent, code = card.spent, solution.code or ""
    problems = [f"Try {number}: {attempt.problem}" for number, attempt in enumerate(solution.failed, 1)]
    lines = [headline(solution, author, spent), *problems * (not code), not_undone(solution), code]
    bundle: dict[str, object] = {
        "text/markdown": account_of(solution, author, spent) + f"\n\n{fenced(code, 'python')}" * bool(code),
        "text/plain": "\n".join(filter(None, lines)),
    }
    if code:
        bundle[CELLS_MIME] = {"cells": cells_for(solution, author, "task", spent)}
    card.give_way_to(bundle)
    _show(solution.outcome)


def _show(outcome: CellOutcome) -> None:
    for output in outcome.outputs:
        if output["output_type"] == "stream":
            print(output["text"], end="", file=sys.stderr if output["name"] == "stderr" else sys.stdout, flush=True)
        else:
            is_result = {"scientist": "result"} if output["output_type"] == "execute_result" else {}
            display(output["data"], metadata=output["metadata"] | is_result, raw=True)
