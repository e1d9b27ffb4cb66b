"""Figures outside the catalogue, which the cell loop draws in the sandbox."""

import base64
import json
from dataclasses import dataclass
from typing import Any

import pypdfium2 as pdfium
from nbformat import NotebookNode

from ai_scientist_nb.agents.notebook_host import NotebookHost
from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.task_context import TaskContext
from ai_scientist_nb.agents.tasks import MAGIC
from ai_scientist_nb.data.masking import for_print
from ai_scientist_nb.execution.notebooks import (
    cell_named,
    encoded,
    read_notebook,
    run_with_papermill,
    without_parameters,
)
from ai_scientist_nb.hypotheses.custom import analyses
from ai_scientist_nb.hypotheses.figures.drawing_context import MIME
from ai_scientist_nb.hypotheses.prepare.stage import prepared_tables
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.sections import Drawing
from ai_scientist_nb.study.shipped import shipped
from ai_scientist_nb.study.stage import Stage
from ai_scientist_nb.writeup.figures.advice import is_worth_asking
from ai_scientist_nb.writeup.figures.record import Figures

MOST_COLUMNS = 80
EXTENSIONS = ("png", "pdf", "svg")


@dataclass(frozen=True)
class Drawn:
    """A figure that generated code drew: its files by extension, its note and its width."""

    files: dict[str, bytes]
    note: str
    inches: float


def notebook_of(request: Drawing) -> str:
    """Return the name of the notebook that draws a requested figure."""
    return f"figure-{request.name}"


def requests_for(stage: Stage, hypotheses: list[Hypothesis]) -> list[Drawing]:
    """Return a request to show the data of each custom analysis, if the model is worth asking."""
    task = "Show the data behind this analysis of the table {}: {}\n\n{}"
    return [
        Drawing.model_construct(
            name=f"data-{h.id}",
            title=f"The data for {h.id}",
            task=task.format(h.table, h.statement, analyses.frozen_code(stage.study, h)),
        )
        for h in (hypotheses if is_worth_asking(Model.of(stage, "figures")) else [])
    ]


def drawn(stage: Stage, request: Drawing, colour: bool) -> Drawn | None:
    """Return a requested figure. It lives in its notebook's output, so replaying the stage runs no generated code."""
    study, model, name = stage.study, Model.of(stage, "figures"), layout.notebook(notebook_of(request))
    key = f"drawing/{request.name}"
    earlier = stage.recorded(key)
    if earlier and not stage.replaying and not (study.has(name) if earlier.value else earlier.model == model.name):
        stage.forget(key)

    def make() -> bool:
        if model.is_absent or model.is_small:
            return False
        study.write(name, encoded(notebook := _develop(stage, request, colour)))
        return _shown_in(notebook) is not None

    # The raw files' hashes stand for the data, since an export masks the tables themselves.
    data = [table.sha256 for table in Evidence.of(study).codebook.tables]
    basis = [request.task, colour, data, Evidence.of(study).sample.plain()]
    shown = stage.decide(key, basis, model.name, make).value and _shown_in(read_notebook(study.path(name)))
    if not shown:
        why = f"no try passed the checks (see {name})" if study.has(name) else "it needs a larger model"
        stage.notice(f"The figure {request.name} was left out, because {why}.")
        return None
    files = {extension: base64.b64decode(shown["files"][extension]) for extension in EXTENSIONS}
    labels = " ".join(pdfium.PdfDocument(files["pdf"])[0].get_textpage().get_text_range().split())
    if for_print(labels, "data") != labels:
        stage.notice(f"The figure {request.name} was left out, because its labels hold values that are withheld.")
        return None
    return Drawn(files, str(shown["note"]), float(shown["inches"]))


def _develop(stage: Stage, request: Drawing, colour: bool) -> NotebookNode:
    study, tables, evidence = stage.study, prepared_tables(stage.study), Evidence.of(stage.study)
    units = {str(evidence.label(c)): unit for frame in tables.values() for c in frame if (unit := evidence.unit(c))}
    notebook = read_notebook(shipped(layout.stage_template("figures-draw"), study.root))
    # The kernel's own listing is cut short, and may leave out the very table that the task names.
    named = {name: list(frame)[:MOST_COLUMNS] for name, frame in tables.items() if name in request.task}
    task = render("drawing", study.root, request=request, units=units, tables=list(tables), named=named)
    cell_named(notebook, "task").source = f'{MAGIC} --check "drawing.check(draw)"\n{task}'
    context = TaskContext(study.root, stage.settings, study.journal, stage.name, stage.round)
    with analyses.sandboxed(study, tables, stage.settings.seed) as kernel:
        host = NotebookHost(kernel, context.loop_for)
        parameters = {"last_seen": str(study.root), "units": json.dumps(units), "colour": colour}
        run_with_papermill(notebook, parameters, host)
    return host.notebook


def redraw(study: Study) -> None:
    """Run the notebook of each figure that generated code drew, in a scratch copy of a study."""
    for figure in study.load_or_new(Figures, layout.FIGURES).figures.values():
        if figure.kind == "drawn":
            notebook = read_notebook(study.path(figure.notebook))
            parameters = dict(notebook.metadata.get("papermill", {}).get("parameters", {}))
            with analyses.sandboxed(study, prepared_tables(study), study.settings.seed) as kernel:
                host = NotebookHost(kernel)
                run_with_papermill(without_parameters(notebook), parameters, host)
            study.write(figure.notebook, encoded(host.notebook))


def _shown_in(notebook: NotebookNode) -> Any:
    outputs = cell_named(notebook, "figure").outputs
    return next((output.data[MIME] for output in outputs if MIME in output.get("data", {})), None)
