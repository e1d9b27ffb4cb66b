"""The notebook of the supporting or the exploratory analyses: how it is made and run, and what it recorded."""

import ast
import json
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import pandas as pd
from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from ai_scientist_nb import record
from ai_scientist_nb.agents.analyst_replies import AnalystCell
from ai_scientist_nb.data import masking
from ai_scientist_nb.documents.markdown import escape
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.execution import sandbox
from ai_scientist_nb.execution.kernel import Kernel
from ai_scientist_nb.execution.notebooks import encoded, read_notebook
from ai_scientist_nb.execution.packages.environment import Environment
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.migration import PUBLIC
from ai_scientist_nb.writeup.recorded.items import CODES_CELL, Recording, Role, gathered, in_words
from ai_scientist_nb.writeup.report import RECORDINGS
from ai_scientist_nb.writeup.support.assignment import Assignment
from ai_scientist_nb.writeup.support.toolkit import STYLE_IN_USE, TABLES

Tables = Mapping[str, pd.DataFrame]
LIBRARIES = {
    "plt": "import matplotlib.pyplot as plt",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "sm": "import statsmodels.api as sm",
    "smf": "import statsmodels.formula.api as smf",
    "optimize": "from scipy import optimize",
    "stats": "from scipy import stats",
}
OURS = (
    "Refit",
    "matching",
    "meta_analysis",
    "p_text",
    "sample_table",
    "supporting_tables",
    "use_figure_style",
    "with_ci",
)
# A cell's figures are in its output, in three formats.
LEAST_OUTPUT_KB = 128 * 1024
ABOUT = {
    "supporting": "# Supporting analyses\n\nThese were made after the results, and change none of them. Only what "
    "they `record` is kept here, and reaches the paper. Withheld values are placeholders in the tables.\n\n"
    "Edit or add cells, save, and run the study again: the notebook is then yours, and is kept. Delete it to start "
    "afresh.",
    "exploratory": "# Exploratory analyses\n\nA review asked for these, after the results had been seen. They get no "
    "verdict. Only what they `record` is kept here, and reaches the paper.",
}
KERNEL = {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}}


def opening(study: Study, assignment: Assignment, sources: Sequence[str] | None = None) -> tuple[str, str]:
    """Return the cells of imports and of tables that these sources need, or that any might. Some imports are slow."""
    names = {*LIBRARIES, *OURS, *assignment.helpers, "rng"} if sources is None else _names_in(sources)
    lines = [
        "tables = supporting_tables()",
        f"df = tables[{json.dumps(next(iter(assignment.tables)), ensure_ascii=False)}]",
    ]
    lines += [code for name, code in assignment.helpers.items() if name in names]
    if "rng" in names:
        lines.append(f"rng = np.random.default_rng({study.settings.seed})")
    if names & {"plt", "record.figure"}:
        lines.append(f"use_figure_style(tables{'' if study.settings.figures.colour else ', colour=False'})")
    names |= _names_in(lines)
    libraries = "\n".join(line for name, line in LIBRARIES.items() if name in names)
    ours = f"from ai_scientist_nb import record\nfrom {PUBLIC} import {', '.join(n for n in OURS if n in names)}"
    return f"{libraries}\n\n{ours}".strip(), "\n".join(lines)


def _names_in(sources: Sequence[str]) -> set[str]:
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    return names | {f"record.{node.attr}" for node in nodes if isinstance(node, ast.Attribute)}


def codes_cells(assignment: Assignment) -> list[AnalystCell]:
    """Return the cells that code writes."""
    cells = enumerate(assignment.cells, 1)
    return [AnalystCell(name=f"{CODES_CELL}{number}", why=why, code=code) for number, (why, code) in cells]


def made_of(
    study: Study, assignment: Assignment, role: Role, cells: Sequence[AnalystCell], author: str = "", answer: str = ""
) -> NotebookNode:
    """Return the notebook of these cells, not yet run. The `author` wrote all but code's own, and the `answer`."""
    imports, tables = opening(study, assignment, [cell.code for cell in cells])
    made = [new_markdown_cell(ABOUT[role], id="about"), new_code_cell(imports, id="imports")]
    made.append(new_code_cell(tables, id="tables"))
    own = codes_cells(assignment)
    for cell in cells:
        marks = {"why": cell.why} | ({} if cell in own else {"author": author})
        made += [new_markdown_cell(str(escape(cell.why)), id=f"why-{cell.name}")] if cell.why else []
        made.append(new_code_cell(cell.code, id=f"cell-{cell.name}", metadata={"scientist": marks}))
    if answer:
        text = f"**What {escape(author)} made of these, unchecked.** {escape(answer)}"
        made.append(new_markdown_cell(text, id="answer", metadata={"scientist": {"answer": answer}}))
    return new_notebook(cells=made, metadata=KERNEL)


def by_code(study: Study, assignment: Assignment) -> NotebookNode:
    """Return the notebook of supporting analyses that needs no model."""
    return made_of(study, assignment, "supporting", codes_cells(assignment))


def sources(notebook: NotebookNode) -> list[str]:
    """Return the source of each of a notebook's cells."""
    return [cell.source for cell in notebook.cells]


@contextmanager
def sandboxed(study: Study, tables: Tables) -> Iterator[Kernel]:
    """Yield a kernel that sees copies of these tables, and nothing of the study."""
    confinement, limits = sandbox.required("the code of the supporting analyses"), study.settings.cell
    limits = limits.model_copy(update={"output_kb": max(limits.output_kb, LEAST_OUTPUT_KB)})
    with tempfile.TemporaryDirectory(prefix="scientist-support-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        (folder / TABLES).write_text(json.dumps(list(tables)))
        for place, frame in enumerate(tables.values()):
            frame.to_parquet(folder / f"{place}.parquet")
        with Kernel(folder, confinement, limits, packages=Environment.of(study)) as kernel:
            yield kernel


def note_if_unsandboxed(study: Study) -> None:
    """Record, for the paper, that code which is not ours has run without a sandbox."""
    if sandbox.available() is None:
        with study.changing_state() as state:
            state.ran_unsandboxed = True


def rerun(study: Study, assignment: Assignment, role: Role) -> dict[str, bytes]:
    """Run a stored notebook again and return its files. Unless it is just what code would write, that is sandboxed."""
    stored, tables = read_notebook(study.path(layout.notebook(role))), assignment.shared_tables(study)
    if sources(stored) == sources(own := by_code(study, assignment)):
        return files_of(run_here(own, tables), role)
    return files_of(run_in_sandbox(study, stored, tables, role), role)


def run_in_sandbox(study: Study, notebook: NotebookNode, tables: Tables, role: Role) -> NotebookNode:
    """Run a notebook from the top in a new kernel, and return it with no output but what it records."""
    notebook = deepcopy(notebook)
    with sandboxed(study, tables) as kernel:
        for count, cell in enumerate((cell for cell in notebook.cells if cell.cell_type == "code"), 1):
            outcome = kernel.run(cell.source)
            if outcome.failure:
                said = " ".join(str(outcome.failure).split())[:400].rstrip(".")
                raise BadInput(f"{layout.notebook(role)} stopped in {in_words(cell.id)}, with {said}.")
            cell.execution_count = count
            cell.outputs = from_dict([each for each in outcome.outputs if record.MIME in each.get("data", {})])
    return notebook


def run_here(notebook: NotebookNode, tables: Tables) -> NotebookNode:
    """Run a notebook that code has just written, in this process, which saves starting a kernel.

    An analysis that fails records nothing, and is listed by `failures`. The results do not depend on it.
    """
    notebook, copies = deepcopy(notebook), {name: frame.copy(deep=False) for name, frame in tables.items()}
    variables: dict[str, Any] = {}
    # Later stages share this process, so any style of figures is taken off again.
    with warnings.catch_warnings(action="ignore"), STYLE_IN_USE:
        for count, cell in enumerate((cell for cell in notebook.cells if cell.cell_type == "code"), 1):
            with record.as_outputs() as outputs:
                try:
                    exec(cell.source, variables)
                except Exception as error:
                    if not cell.id.startswith(f"cell-{CODES_CELL}"):
                        raise
                    cell.metadata["scientist"]["failure"] = masking.mask(f"{type(error).__name__}: {error}")[:300]
                    outputs.clear()
            variables["supporting_tables"] = lambda: copies
            cell.execution_count, cell.outputs = count, from_dict(outputs)
    return notebook


def failures(notebook: NotebookNode) -> dict[str, str]:
    """Return the error of each of code's cells that failed, by the cell's id."""
    return {cell.id: error for cell in notebook.cells if (error := cell.metadata.get("scientist", {}).get("failure"))}


def files_of(notebook: NotebookNode, role: Role) -> dict[str, bytes]:
    """Return an executed notebook, its record and its figures, by their names in a study."""
    recording, pictures = gathered(notebook, role)
    answers = [cell.metadata.get("scientist", {}).get("answer") for cell in notebook.cells]
    recording = Recording(items=recording.items, remarks=next(filter(None, answers), None))
    return {layout.notebook(role): encoded(notebook), RECORDINGS[role]: recording.encoded(), **pictures}
