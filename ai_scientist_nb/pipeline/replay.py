"""Run a finished study's notebooks again, in a scratch copy, with no model, key or network."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager

from nbformat import NotebookNode

from ai_scientist_nb.agents.notebook_host import NotebookHost
from ai_scientist_nb.data.study_values import has_raw_data
from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.execution import sandbox
from ai_scientist_nb.execution.kernel import Kernel
from ai_scientist_nb.execution.notebooks import read_notebook, run_with_papermill, without_parameters
from ai_scientist_nb.pipeline.stages import stage_notebook
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.kinds import all_stages, kind_of
from ai_scientist_nb.study.migration import PUBLIC
from ai_scientist_nb.study.shipped import shipped
from ai_scientist_nb.study.stage import VERIFYING_VARIABLE
from ai_scientist_nb.writeup.support import stage as support

NO_CAPS = {"seconds": 24 * 3600.0, "memory_mb": 2**20, "disk_mb": 2**20, "processes": 4096}


class ReplayFailed(ScientistError):
    """A notebook did not run to its end."""


def how_replayed(stage: str, study: Study) -> str:
    """Return the stage's `replay`, or what becomes of it in a study that lacks its raw data: "shows" or "skipped"."""
    spec = all_stages()[stage]
    if spec.replay_without_data == "same" or has_raw_data(study) or not study.settings.data:
        return spec.replay
    return spec.replay_without_data


def stored_notebook(study: Study, stage: str) -> NotebookNode:
    """Read a stage's executed notebook, without the parameters that it was run with."""
    return without_parameters(read_notebook(study.path(layout.notebook(stage))))


def own_code(study: Study, notebooks: dict[str, NotebookNode]) -> list[str]:
    """Return the files among these notebooks, and a search's metric, that hold what this release does not ship."""

    def shipped_forms(stage: str) -> Iterator[NotebookNode]:
        """The cheapest first, since writing the analysis cells reads the tables and may fit a model."""
        yield read_notebook(shipped(layout.stage_template(stage)))
        for with_code in (False, True):
            yield stage_notebook(stage, study, overridable=False, with_code=with_code)

    def is_shipped(stage: str) -> bool:
        return _program(notebooks[stage]) in map(_program, shipped_forms(stage))

    metric = [layout.METRIC] if study.has(layout.METRIC) else []
    return [layout.notebook(stage) for stage in notebooks if not is_shipped(stage)] + metric


def _program(notebook: NotebookNode) -> list[str]:
    """What the cells do, whatever they call the names that they import from us. A migrated notebook keeps old ones."""
    names: dict[str, str] = {}
    statements, imported = [], []
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        try:
            body = ast.parse(cell.source).body
        except (SyntaxError, ValueError):
            statements.append(cell.source)
            continue
        for statement in body:
            if isinstance(statement, ast.ImportFrom) and statement.module == PUBLIC:
                names |= {each.asname or each.name: each.name for each in statement.names}
                imported += [each.name for each in statement.names]
                continue
            for node in ast.walk(statement):
                if isinstance(node, ast.Name):
                    node.id = names.get(node.id, node.id)
            statements.append(ast.dump(statement))
    # An import that this notebook does not use could still rebind a name for the next, which shares its kernel.
    return [*sorted(imported), *statements]


@contextmanager
def kernel_for(scratch: Study, has_own_code: bool) -> Iterator[Kernel]:
    """Start a kernel in the sandbox. Notebooks that hold only the shipped cells may run where there is none."""
    confinement = sandbox.required("this study's own code") if has_own_code else sandbox.available()
    limits = scratch.settings.cell.model_copy(update=NO_CAPS)
    environment = {VERIFYING_VARIABLE: str(scratch.root)}
    with Kernel(scratch.root, confinement or sandbox.Sandbox("none"), limits, environment) as kernel:
        yield kernel


def replayed(scratch: Study, stage: str, notebook: NotebookNode, kernel: Kernel) -> NotebookNode:
    """Run a stage's notebook in the scratch copy, which gets what it computes, and return it executed."""
    outputs, remakes = scratch.state.finished[stage].outputs, how_replayed(stage, scratch) != "shows"
    given = kind_of(scratch).before_replay(stage, scratch) if remakes else []
    given += support.rerun(scratch) if stage == "support" and remakes else []
    for output in set(outputs) - set(given) if remakes else ():
        # A notebook that computes nothing must not pass on the strength of the copy.
        scratch.path(output).unlink(missing_ok=True)
    host = NotebookHost(kernel)
    run_with_papermill(notebook, {"study": str(scratch.root), "redo": remakes}, host)
    if host.failure:
        raise ReplayFailed(f"{layout.notebook(stage)} no longer runs: {host.failure.message}")
    if stage not in scratch.state.finished:
        raise ReplayFailed(f"{layout.notebook(stage)} ended without finishing its stage.")
    return host.notebook
