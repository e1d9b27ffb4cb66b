"""The papermill engine `scientist`. Papermill imports this on start, so it stays light and nothing else imports it."""

import time
from pathlib import Path
from typing import Any

from papermill.engines import Engine

SAVE_EVERY_S = 5


class ScientistEngine(Engine):
    """Runs a notebook under papermill, with its `%%scientist` tasks and in the sandbox if it needs one."""

    @classmethod
    def execute_managed_notebook(cls, nb_man: Any, kernel_name: str, host: Any = None, **_: Any) -> None:
        if host is not None:
            host.execute(nb_man)
            return
        host, save = _host_for(nb_man.nb), nb_man.save
        nb_man.save = _throttled(save)  # Saving after every cell takes quadratic time.
        try:
            with host.kernel:
                host.execute(nb_man)
        finally:
            nb_man.save = save


def _throttled(save: Any) -> Any:
    last = time.monotonic()

    def now_and_then(**arguments: Any) -> None:
        nonlocal last
        if time.monotonic() - last > SAVE_EVERY_S:
            save(**arguments)
            last = time.monotonic()

    return now_and_then


def _host_for(notebook: Any) -> Any:
    """A notebook with tasks or generated cells runs in the sandbox, and sees the working folder only."""
    from ai_scientist_nb.agents.notebook_host import NotebookHost, holds_generated_code
    from ai_scientist_nb.agents.task_context import TaskContext
    from ai_scientist_nb.errors import BadInput
    from ai_scientist_nb.execution import sandbox
    from ai_scientist_nb.execution.kernel import Kernel
    from ai_scientist_nb.execution.packages.environment import Environment
    from ai_scientist_nb.study.safeguards import PACKAGES

    folder = Path.cwd().resolve()
    if not holds_generated_code(notebook):
        return NotebookHost(Kernel(folder))
    if Path.home().resolve().is_relative_to(folder):
        raise BadInput(f"Generated code could read all of {folder}. Give papermill a project's folder with --cwd.")
    context = TaskContext.at(folder)
    packages = Environment(context.journal.path.parent / PACKAGES, context.settings)
    kernel = Kernel(folder, sandbox.required("generated code"), context.settings.cell, packages=packages)
    return NotebookHost(kernel, context.analyst_for)
