"""A stage's notebook, made ready for one study."""

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from ai_scientist_nb.execution.notebooks import read_notebook
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.shipped import shipped


def stage_notebook(name: str, study: Study, overridable: bool = True) -> NotebookNode:
    """Return a stage's notebook, with one cell for each hypothesis, so that a result can name its own."""
    notebook = read_notebook(shipped(layout.stage_template(name), study.root if overridable else None))
    notebook.cells = [each for cell in notebook.cells for each in _expanded(cell, study)]
    return notebook


def _expanded(cell: NotebookNode, study: Study) -> list[NotebookNode]:
    source = cell.metadata.get("scientist", {}).get("for_each_hypothesis")
    if source is None:
        return [cell]
    names = study.load(Lock, layout.LOCK).plan.by_id()
    return [new_code_cell(source.replace("{id}", name), id=f"{cell.id}-{name}") for name in names]
