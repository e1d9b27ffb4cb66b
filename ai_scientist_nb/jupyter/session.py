"""What is remembered for as long as a kernel runs. Nothing here is saved."""

import getpass
import os
import traceback
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from IPython import get_ipython
from IPython.core.history import HistoryOutput

from ai_scientist_nb.agents.history import NotebookHistory, PastTask
from ai_scientist_nb.agents.tasks import Task
from ai_scientist_nb.errors import BadInput, NeedsPerson, suggestion
from ai_scientist_nb.jupyter.front_end import running_cell

if TYPE_CHECKING:
    from ai_scientist_nb.agents.solutions import Solution
    from ai_scientist_nb.agents.task_context import TaskContext
    from ai_scientist_nb.execution.in_place import InPlaceWorkbench
    from ai_scientist_nb.jupyter.displays import Shown

CONFIRMATIONS = ("once", "each", "never")
REMEMBERED_CELLS = 200


@dataclass(frozen=True)
class ExecutedCell:
    """Code that has run. `place` is the id of its cell, or of the task that generated it."""

    number: int
    code: str
    error: str = ""
    output: str = ""
    place: str | None = None
    is_generated: bool = False
    # Its task has since been run again, and has taken it away.
    is_replaced: bool = False


@dataclass(frozen=True)
class TaskRun:
    """What the task with this `key` did, in the cell that was run as `number`."""

    key: str
    number: int
    solution: "Solution"
    author: str


@dataclass
class KernelSession:
    """The model, consent, open study and recent cells of one kernel."""

    chosen: dict[str, Any] = field(default_factory=dict)
    # The model and address for which a key was typed.
    key_is_for: tuple[str, str | None] | None = None
    confirmation: str = "once"
    study: Path | None = None
    cells: deque[ExecutedCell] = field(default_factory=lambda: deque(maxlen=REMEMBERED_CELLS))
    history: NotebookHistory = field(default_factory=NotebookHistory)
    # Tasks whose cells were in the notebook already. Their answers are looked up once a new task needs them.
    expanded: list[tuple[Task, PastTask]] = field(default_factory=list)
    # The cell that is running called `task`, which has told the history all that it did.
    has_called_task: bool = False
    # The tasks that have run, in order, each as its key and the key of the task before it.
    tasks: list[tuple[str, str | None]] = field(default_factory=list)
    unsolved: set[str] = field(default_factory=set)
    # Each task's latest run, by the id of its cell, and the one after which no other code has run.
    runs: dict[str, TaskRun] = field(default_factory=dict)
    undoable: tuple[str, "InPlaceWorkbench"] | None = None
    # By a failed cell's number, the id of the cell that mended it.
    mended: dict[int, str | None] = field(default_factory=dict)

    def cell_ran(self, result: Any) -> None:
        """Remember a cell of ordinary code. IPython calls this after each cell."""
        code = (result.info.raw_cell or "").strip() if result and result.info else ""
        is_magic = code.startswith(("%scientist", "%%scientist"))
        has_called_task, self.has_called_task = self.has_called_task, False
        if not code or is_magic or getattr(result.error_in_exec, "exit_status", 0):
            return
        error = result.error_before_exec or result.error_in_exec
        error = None if isinstance(error, KeyboardInterrupt) else error
        self.cells.append(
            ExecutedCell(running_number(), code, _described(error) if error else "", place=running_cell())
        )
        self.undoable = None
        if not has_called_task:
            output = output_of(result.execution_count)
            self.history.add_cell(code, output, _described(error) if error else "", result.info.cell_id)

    def catch_up(self, running: Any) -> None:
        """Remember the cells that ran before the magics were loaded. The last is the one that is loading them."""
        past = running.history_manager
        for number, code in list(typed_cells().items())[:-1][-REMEMBERED_CELLS:]:
            if not code.lstrip().startswith(("%scientist", "%%scientist")):
                error = "{ename}: {evalue}".format(**past.exceptions[number]) if number in past.exceptions else ""
                self.history.add_cell(code.strip(), output_of(number), error)

    def passed(self, task: Task) -> None:
        """Remember a task that did nothing, since its cells follow it."""
        self.history.add_expanded(past := PastTask(task.text, place=running_cell()))
        self.expanded.append((task, past))

    def accept(self, code: str, output: str) -> None:
        """Remember generated code that was accepted, as if it had run as a cell."""
        self.cells.append(ExecutedCell(running_number(), code, output=output, place=running_cell(), is_generated=True))

    def context(self) -> "TaskContext":
        """Return the settings, journal and models for tasks in the working folder."""
        from ai_scientist_nb.agents.task_context import TaskContext

        return TaskContext.at(Path.cwd(), self.chosen)


SESSION = KernelSession()


def _described(error: BaseException) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
    place = "".join(f"line {frame.lineno}: {frame.line}\n" for frame in frames[:1])
    return place + "".join(traceback.format_exception_only(error))


def output_of(number: int | None) -> str:
    """Return the text that the cell with this number printed and displayed."""
    outputs = get_ipython().history_manager.outputs.get(number, [])
    return "".join(
        "".join(each.bundle.get("stream", [])) or f"{each.bundle.get('text/plain', '')}\n" for each in outputs
    )


def _keep_display(message: dict[str, Any]) -> dict[str, Any]:
    """ipykernel keeps nothing of `display`, and its option to do so files it under the next cell."""
    running, data = get_ipython(), message["content"].get("data", {})
    if message["msg_type"] == "display_data" and "text/plain" in data and "image/png" not in data:
        shown = HistoryOutput("display_data", {"text/plain": data["text/plain"]})
        running.history_manager.outputs[running.displayhook.prompt_count].append(shown)
    return message


def running_number() -> int:
    """Return the number beside the cell that is running."""
    return int(get_ipython().displayhook.prompt_count)


def typed_cells() -> dict[int, str]:
    """Return what was typed in each cell that has run, by its number. The last is the one that is running."""
    typed = get_ipython().history_manager.input_hist_raw  # %reset empties it.
    return dict(list(enumerate(typed, running_number() + 1 - len(typed)))[1:])


def shell() -> Any:
    """Return the running IPython. From now on its cells are remembered."""
    if (running := get_ipython()) is None:
        raise BadInput("This works on a notebook's cells, so it needs IPython or Jupyter.")
    if SESSION.cell_ran not in running.events.callbacks["post_run_cell"]:
        running.events.register("post_run_cell", SESSION.cell_ran)
        SESSION.catch_up(running)
        if hasattr(running.display_pub, "register_hook"):
            running.display_pub.register_hook(_keep_display)
    return running


def has_widgets() -> bool:
    """Return whether this is a kernel, whose front end can show widgets, and not a terminal."""
    return getattr(get_ipython(), "kernel", None) is not None


def is_attended() -> bool:
    """Return whether someone can answer, which nobody can under papermill and nbconvert."""
    return bool(getattr(getattr(get_ipython(), "kernel", None), "_allow_stdin", True))


def use_model(name: str | None = None, base_url: str | None = None, key: bool = False) -> "Shown":
    """Choose the model for this kernel's tasks and studies, or show it. With `key`, ask for its key.

    The key is typed into a hidden field and stays in memory. It is written to no notebook and no file.
    """
    from ai_scientist_nb.jupyter.displays import Shown
    from ai_scientist_nb.llm.providers import OWN_KEY, resolve

    before = SESSION.chosen
    if name:
        SESSION.chosen = {"model": name, "roles": {}} | ({"base_url": base_url} if base_url else {})
        if not base_url and name != os.environ.get("SCIENTIST_MODEL"):
            SESSION.chosen["base_url"] = None
    elif base_url:
        raise BadInput("Name the model to ask at that address.")
    try:
        if key and not is_attended():
            raise NeedsPerson(f"Nobody can type a key here. Set {OWN_KEY}.")
        settings = SESSION.context().settings
        if key:
            os.environ[OWN_KEY] = getpass.getpass("Key (kept in memory only): ").strip()
            SESSION.key_is_for = settings.model, settings.base_url
        elif SESSION.key_is_for not in (None, (settings.model, settings.base_url)):
            os.environ.pop(OWN_KEY, None)  # One provider's key must not go to another.
            SESSION.key_is_for = None
        if name and name != "none":
            resolve(name, settings)
    except BaseException:
        SESSION.chosen = before
        raise
    return Shown(f"The model is {settings.model}" + (f", at {settings.base_url}." if settings.base_url else "."))


def confirm(when: str = "each") -> "Shown":
    """Say when to be asked before generated code runs in this kernel: once, for each cell, or never."""
    from ai_scientist_nb.jupyter.displays import Shown

    if when not in CONFIRMATIONS:
        raise BadInput(f'There is no choice "{when}"; {suggestion(when, CONFIRMATIONS)}')
    SESSION.confirmation = when
    asked = {"once": "once you have agreed", "each": "only after you have seen each cell", "never": "without asking"}
    return Shown(f"Generated code runs in this kernel {asked[when]}.")


def cost() -> "Shown":
    """Show the tokens and money spent on tasks in this folder, and on the open study."""
    from ai_scientist_nb.jupyter.displays import Shown
    from ai_scientist_nb.study.folder import Study

    lines = [f"Notebooks in this folder: {SESSION.context().journal.spending('notebook')}."]
    if SESSION.study:
        lines.append(f"The study {SESSION.study.name}: {Study.open(SESSION.study).journal.spending()}.")
    return Shown("\n".join(lines))
