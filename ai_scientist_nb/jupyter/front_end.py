"""What the notebook's front end says with the cell that is running. This is imported by `%load_ext`."""

from dataclasses import dataclass
from typing import Any

from IPython import get_ipython

# The extension adds this to the request to run a cell that uses this package, and saves it nowhere.
NOTEBOOK_KEY = "scientist_notebook"


@dataclass(frozen=True)
class NotebookCell:
    """A cell as it stands in the editor. `task` is the id of the task whose cell it still is, if it is unedited."""

    id: str
    type: str
    source: str
    count: int | None = None
    tags: tuple[str, ...] = ()
    task: str | None = None
    # Its task is queued or running, and will take it away.
    is_replaced: bool = False


def running_cell() -> str | None:
    """Return the id of the running cell. Notebook front ends send it, and papermill and terminals do not."""
    return _request().get("cellId")


def notebook_cells() -> list[NotebookCell] | None:
    """Return the open notebook's cells, saved or not. Only JupyterLab with the extension sends them."""
    if (cells := _request().get(NOTEBOOK_KEY, {}).get("cells")) is None:
        return None
    return [NotebookCell(**cell | {"tags": tuple(cell.get("tags", ()))}) for cell in cells]


def notebook_name() -> str | None:
    """Return the open notebook's path from the server's root, if the extension sent it."""
    name: str | None = _request().get(NOTEBOOK_KEY, {}).get("name")
    return name


def _request() -> dict[str, Any]:
    return dict((getattr(get_ipython(), "parent_header", None) or {}).get("metadata", {}))
