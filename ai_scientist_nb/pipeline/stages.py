"""A stage's notebook, made ready for one study."""

from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from ai_scientist_nb.execution.kernel import Kernel
from ai_scientist_nb.execution.notebooks import encoded, read_notebook
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.files import write_atomically
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.kinds import kind_of
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.shipped import shipped

WRITTEN = ".cache/written.ipynb"


def stage_notebook(name: str, study: Study, overridable: bool = True, with_code: bool = True) -> NotebookNode:
    """Return a stage's notebook, with the code that is written for this study in the cells that are marked for it.

    Without `with_code` such a cell is just a call, as it was in earlier releases.
    """
    notebook = _template(name, study, overridable)
    notebook.cells = [each for cell in notebook.cells for each in _expanded(name, cell, study, overridable, with_code)]
    return notebook


def written_in(kernel: Kernel, name: str, study: Study) -> NotebookNode:
    """Return the same, but have any code written in the kernel, which has loaded the libraries and the data."""
    if not any(cell.metadata.get("scientist", {}).get("with_code") for cell in _template(name, study, True).cells):
        return stage_notebook(name, study)
    arguments = f"{name!r}, {str(study.root)!r}"
    if kernel.run(f"__import__('importlib').import_module({__name__!r}).write({arguments})").failure:
        return stage_notebook(name, study)  # Which fails here in the same way, with its own error.
    try:
        return read_notebook(study.path(WRITTEN))
    finally:
        study.path(WRITTEN).unlink()


def write(name: str, folder: str) -> None:
    """Leave a stage's notebook where `written_in` looks for it."""
    study = Study(Path(folder))
    write_atomically(study.path(WRITTEN), encoded(stage_notebook(name, study)))


def _template(name: str, study: Study, overridable: bool) -> NotebookNode:
    return read_notebook(shipped(layout.stage_template(name), study.root if overridable else None))


def _expanded(stage: str, cell: NotebookNode, study: Study, with_edits: bool, with_code: bool) -> list[NotebookNode]:
    marks = cell.metadata.get("scientist", {})
    if with_code and marks.get("with_code"):
        return kind_of(study).written_cells(stage, cell, study, with_edits)
    if (source := marks.get("for_each_hypothesis")) is None:
        return [cell]
    names = study.load(Lock, layout.LOCK).plan.by_id()
    return [new_code_cell(source.replace("{id}", name), id=f"{cell.id}-{name}") for name in names]
