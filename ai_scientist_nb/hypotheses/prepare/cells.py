"""The cells of the prepare notebook: for each step of the locked plan, a sentence of why and then its pandas."""

from dataclasses import dataclass, field

import pandas as pd
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from ai_scientist_nb.data.raw import tested_frames
from ai_scientist_nb.documents.markdown import escape, fenced, sentence
from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.hypotheses.prepare import step_cells
from ai_scientist_nb.hypotheses.prepare.experiments import prepared_by
from ai_scientist_nb.hypotheses.prepare.preparer import Watcher
from ai_scientist_nb.hypotheses.prepare.table_steps import TableStep
from ai_scientist_nb.stats.code_snippets import imports_for, names_in
from ai_scientist_nb.stats.codegen.python import python_literal
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.migration import PUBLIC
from ai_scientist_nb.study.preparation import Exclusion, Variable

CHECKED = (
    "## Where every row went\n\nThe plan is now carried out a second time, by the package's own code. The tables are "
    "stored only if both give the same rows and values."
)


def preparation_cells(study: Study, template: NotebookNode) -> list[NotebookNode]:
    """Return the cells, which end in the template's. Where the plan cannot be carried out, that one alone says why."""
    writer = StepWriter()
    try:
        lock, raw = study.load(Lock, layout.LOCK), tested_frames(study)
        for number in range(1, len(lock.experiments) + 1):
            prepared_by(lock, number, raw, study, watcher=writer)
    except ScientistError:
        return [template]
    if not (raw and lock.experiments[-1].current.data):
        return [template]
    names = names_in(line for _, lines in writer.steps for line in lines)
    ours = [name for name in ("computed", "matching") if name in names]
    opening = [*imports_for(names), *([f"from {PUBLIC} import {', '.join(ours)}"] if ours else [])]
    opening += ["", "raw = prepare.read_tables(stage)  # The files in data/, indexed by line.", "tables = {}"]
    cells = [new_code_cell("\n".join(opening).strip(), id="read")]
    for number, (why, lines) in enumerate(writer.steps, 1):
        cells += [new_markdown_cell(why, id=f"why-step-{number}")] if why else []
        cells.append(new_code_cell("\n".join(lines), id=f"step-{number}"))
    last = new_code_cell("prepare.flow_table(prepare.prepare_tables(stage, tables))", id=template.id)
    return [*cells, new_markdown_cell(CHECKED, id=f"why-{template.id}"), last]


@dataclass
class StepWriter(Watcher):
    """Follows the preparer, and notes each step's Markdown and code."""

    steps: list[tuple[str, Lines]] = field(default_factory=list)
    # Where in `steps` the exclusions of the table at hand begin.
    first_exclusion: int | None = None

    def read(self, name: str) -> None:
        why = f"## {escape(name)}\n\nThe table as it was read, with its numbers of rows and columns."
        self.steps.append((why, [f"table = raw[{python_literal(name)}].copy(deep=False)", "table.shape"]))

    def made(self, step: TableStep, frame: pd.DataFrame) -> None:
        plan = step.table.model_copy(update={"source": step.source})
        why = f"## {escape(plan.name)}\n\nThis table is {sentence(plan.in_words())}"
        why += "".join(f" It leaves out {each.rows:,} {sentence(each.reason)}" for each in step.left_out)
        if plan.code:
            why += f" That code runs in the sandbox.\n\n{fenced(plan.code.strip(), 'python')}"
        self.steps.append((why, step_cells.making(step, frame)))

    def derived(self, variable: Variable, frame: pd.DataFrame, values: pd.Series) -> None:
        why = f"The plan defines **{escape(variable.name)}** as {sentence(variable.in_words())}"
        why += f" Its unit is {sentence(variable.unit)}" if variable.unit else ""
        self.steps.append((why, step_cells.deriving(variable, frame, values)))

    def excluded(self, exclusion: Exclusion, frame: pd.DataFrame, whole: pd.DataFrame) -> None:
        why = f"**Exclusion.** {sentence(exclusion.reason)} It removes the rows where {sentence(exclusion.in_words())}"
        if self.first_exclusion is None:
            self.first_exclusion = len(self.steps)
        else:
            why += " It is judged on the rows that are left."
        self.steps.append((why, step_cells.excluding(exclusion, frame, whole)))

    def blanked(self, column: str) -> None:
        why = f"By a rule fixed before the seal was opened, an infinite **{escape(column)}** is taken as missing."
        target = f"table[{python_literal(column)}]"
        self.steps.append((why, [f"{target} = {target}.replace([np.inf, -np.inf], np.nan)", f"{target}.describe()"]))

    def finished(self, name: str) -> None:
        if self.first_exclusion is not None:
            if step_cells.WHOLE in names_in(line for _, lines in self.steps[self.first_exclusion :] for line in lines):
                self.steps[self.first_exclusion][1].insert(0, f"{step_cells.WHOLE} = table")
            self.first_exclusion = None
        self.steps.append(("", [f"tables[{python_literal(name)}] = table"]))
