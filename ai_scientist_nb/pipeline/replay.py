"""Run a finished study's notebooks again, in a scratch copy, with no model, key or network."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from nbformat import NotebookNode

from ai_scientist_nb.agents.notebook_host import NotebookHost
from ai_scientist_nb.data.study_values import has_raw_data
from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.execution import sandbox
from ai_scientist_nb.execution.kernel import Kernel
from ai_scientist_nb.execution.notebooks import read_notebook, run_with_papermill, without_parameters
from ai_scientist_nb.hypotheses.custom import analyses
from ai_scientist_nb.hypotheses.figures import requested
from ai_scientist_nb.hypotheses.prepare import stage as prepare
from ai_scientist_nb.pipeline.stages import stage_notebook
from ai_scientist_nb.search import replay as searching
from ai_scientist_nb.search.record import METRIC
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.shipped import shipped
from ai_scientist_nb.study.stage import VERIFYING_VARIABLE

NO_CAPS = {"seconds": 24 * 3600.0, "memory_mb": 2**20, "disk_mb": 2**20, "processes": 4096}


def _run_coded_steps(scratch: Study) -> list[str]:
    prepare.recompute(scratch)
    return []


def _locked_plans(scratch: Study) -> list[str]:
    _run_coded_steps(scratch)
    return [name for name in scratch.state.finished["design"].outputs if name != layout.POWER]


def _redrawn(scratch: Study) -> list[str]:
    requested.redraw(scratch)
    return []


@dataclass(frozen=True)
class Replay:
    """How a stage is replayed. It `computes` its outputs afresh, or only shows what it decided or received.

    `before` runs what needs a sandbox of its own, and names the outputs that the notebook then takes as given.
    Without the raw data, a stage that reads them is skipped, or only shows.
    """

    computes: bool = False
    before: Callable[[Study], list[str]] = lambda _: []
    without_data: Literal["same", "shows", "skipped"] = "same"


REPLAYS = {
    "intake": Replay(computes=True, without_data="skipped"),
    "design": Replay(computes=True, before=_locked_plans, without_data="shows"),
    "prepare": Replay(computes=True, before=_run_coded_steps, without_data="skipped"),
    "analysis": Replay(computes=True, before=analyses.recompute),
    "search": Replay(computes=True, before=searching.given),
    "figures": Replay(computes=True, before=_redrawn),
    "document": Replay(computes=True),
    **dict.fromkeys(("literature", "ideas", "collect", "decide", "implement"), Replay()),
    **dict.fromkeys(("manuscript", "review", "evaluate"), Replay()),
}


class ReplayFailed(ScientistError):
    """A notebook did not run to its end."""


def replay_of(stage: str, study: Study) -> Replay | None:
    """None for a stage that cannot be replayed without the raw data, in a study that lacks them."""
    replay = REPLAYS[stage]
    if replay.without_data == "same" or has_raw_data(study) or not study.settings.data:
        return replay
    return Replay() if replay.without_data == "shows" else None


def stored_notebook(study: Study, stage: str) -> NotebookNode:
    return without_parameters(read_notebook(study.path(layout.notebook(stage))))


def own_code(study: Study, notebooks: dict[str, NotebookNode]) -> list[str]:
    """The files among these, and a search's metric, that hold what this release does not ship."""

    def cells(notebook: NotebookNode) -> list[str]:
        return [cell.source for cell in notebook.cells if cell.cell_type == "code"]

    def is_shipped(stage: str) -> bool:
        forms = (read_notebook(shipped(layout.stage_template(stage))), stage_notebook(stage, study, overridable=False))
        return cells(notebooks[stage]) in map(cells, forms)

    return [layout.notebook(stage) for stage in notebooks if not is_shipped(stage)] + [METRIC] * study.has(METRIC)


@contextmanager
def kernel_for(scratch: Study, has_own_code: bool) -> Iterator[Kernel]:
    """A kernel in the sandbox. Notebooks that hold only the shipped cells may run where there is none."""
    confinement = sandbox.required("this study's own code") if has_own_code else sandbox.available()
    limits = scratch.settings.cell.model_copy(update=NO_CAPS)
    environment = {VERIFYING_VARIABLE: str(scratch.root)}
    with Kernel(scratch.root, confinement or sandbox.Sandbox("none"), limits, environment) as kernel:
        yield kernel


def replayed(scratch: Study, stage: str, replay: Replay, notebook: NotebookNode, kernel: Kernel) -> NotebookNode:
    """The executed notebook. What the stage computes is now in the scratch copy."""
    outputs = scratch.state.finished[stage].outputs
    given = replay.before(scratch)
    for output in set(outputs) - set(given) if replay.computes else ():
        # A notebook that computes nothing must not pass on the strength of the copy.
        scratch.path(output).unlink(missing_ok=True)
    host = NotebookHost(kernel)
    run_with_papermill(notebook, {"study": str(scratch.root), "redo": replay.computes}, host)
    if host.failure:
        raise ReplayFailed(f"{layout.notebook(stage)} no longer runs: {host.failure.message}")
    if stage not in scratch.state.finished:
        raise ReplayFailed(f"{layout.notebook(stage)} ended without finishing its stage.")
    return host.notebook
