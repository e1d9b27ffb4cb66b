"""A stage's notebook, made ready for one study."""

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from ai_scientist_nb.execution.notebooks import read_notebook
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.shipped import shipped


def stage_notebook(name: str, study: Study, overridable: bool = True, with_code: bool = True) -> NotebookNode:
    """Return a stage's notebook, with one cell for each hypothesis, so that a result can name its own.

    Without `with_code` such a cell is just a call, as it was in earlier releases.
    """
    notebook = read_notebook(shipped(layout.stage_template(name), study.root if overridable else None))
    notebook.cells = [each for cell in notebook.cells for each in _expanded(cell, study, with_code)]
    return notebook


def _expanded(cell: NotebookNode, study: Study, with_code: bool) -> list[NotebookNode]:
    source = cell.metadata.get("scientist", {}).get("for_each_hypothesis")
    if source is None:
        return [cell]
    if with_code and cell.metadata.scientist.get("with_code"):
        from ai_scientist_nb.hypotheses.cells import hypothesis_cells  # It loads SciPy, which most commands do without.

        return hypothesis_cells(study, cell, source)
    names = study.load(Lock, layout.LOCK).plan.by_id()
    return [new_code_cell(source.replace("{id}", name), id=f"{cell.id}-{name}") for name in names]
