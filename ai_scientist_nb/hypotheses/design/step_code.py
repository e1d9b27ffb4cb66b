"""Have the cell loop write the steps of a plan that are given only in words. The code is then locked with the plan."""

from typing import TypeVar

from ai_scientist_nb.agents.notebook_host import NotebookHost
from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.task_context import TaskContext
from ai_scientist_nb.agents.tasks import MAGIC, marked_expanded
from ai_scientist_nb.data.outline import outline_of
from ai_scientist_nb.errors import BadInput, ScientistError
from ai_scientist_nb.execution.notebooks import as_error, cell_named, encoded, read_notebook, run_with_papermill
from ai_scientist_nb.hypotheses.prepare.coded_steps import step_kernel
from ai_scientist_nb.hypotheses.prepare.preparer import Preparer, in_plan
from ai_scientist_nb.hypotheses.prepare.table_steps import Frames, TableStep
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.preparation import DerivedTable, Preparation
from ai_scientist_nb.study.shipped import shipped
from ai_scientist_nb.study.stage import Stage

P = TypeVar("P", bound=Preparation)


class NoCode(ScientistError):
    """None of the model's tries at a step passed the checks."""


def with_code(stage: Stage, plan: P, raw: Frames) -> P:
    """Return the plan with code for each table that it gives only in words."""
    if not any(table.is_coded for table in plan.table):
        return plan
    preparer, tables = Preparer(plan, raw, stage.study), []
    for table in plan.table:
        if table.task and not table.code:
            table = _written(stage, preparer.making(table))
        preparer.make(table)
        tables.append(table)
    return plan.model_copy(update={"table": tables})


def _written(stage: Stage, making: TableStep) -> DerivedTable:
    table, model = making.table, Model.of(stage, "prepare" if "prepare" in stage.settings.roles else "code")
    basis = [table.plain(), list(making.frames[making.source])]
    with in_plan(f"table {table.name}"):
        decision = stage.decide(f"table/{table.name}", basis, model.name, lambda: _develop(stage, making, model))
    return table.model_copy(update={"code": decision.value, "author": decision.model})


def _develop(stage: Stage, making: TableStep, model: Model) -> str:
    if model.is_absent or model.is_small:
        raise BadInput("a task needs a larger model to write its code. Name one, or give the code yourself.")
    study, table, name = stage.study, making.table, layout.notebook(f"prepare-{making.table.name}")
    notebook = read_notebook(shipped(layout.stage_template("prepare-step"), study.root))
    others = {title: outline_of(frame, 800) for title, frame in making.frames.items() if title != making.source}
    notes = study.text(layout.NOTES).strip()
    task = render("step", study.root, table=table, source=making.source, others=others, notes=notes)
    cell_named(notebook, "task").source = f'{MAGIC} --check "bench.check(prepare)"\n{task}'
    context = TaskContext(study.root, stage.settings, study.journal, stage.name, stage.round)
    with step_kernel(table, making.selected(), making.frames, study) as kernel:
        host = NotebookHost(kernel, context.loop_for)
        run_with_papermill(notebook, {"table": table.name, "last_seen": str(study.root)}, host)
    if host.failure and not host.solutions:
        raise as_error(host.failure, name)
    if host.failure:
        cell = cell_named(host.notebook, "task")
        cell.source, cell.outputs = marked_expanded(cell.source), []
    study.write(name, encoded(host.notebook))
    if not (code := host.solutions[0].code):
        raise NoCode(
            f"No code for the table {table.name} passed the checks; see {name}. Make its task smaller or clearer."
        )
    return code + "\n"
