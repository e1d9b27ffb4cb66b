"""Re-execute a study's computing notebooks in a scratch copy, and compare what they make with what is stored."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from nbformat import NotebookNode

from ai_scientist_nb import __version__
from ai_scientist_nb.agents.notebook_host import NotebookHost
from ai_scientist_nb.errors import BadInput, ScientistError
from ai_scientist_nb.execution import sandbox
from ai_scientist_nb.execution.kernel import Kernel
from ai_scientist_nb.execution.notebooks import read_notebook, run_with_papermill, without_parameters
from ai_scientist_nb.pipeline.stages import stage_notebook
from ai_scientist_nb.research import custom, prepare
from ai_scientist_nb.research.implementing import replay as implementing
from ai_scientist_nb.research.searching import replay as searching
from ai_scientist_nb.study import differences, layout
from ai_scientist_nb.study.files import file_fingerprint
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import Lock, plan_hash
from ai_scientist_nb.study.shipped import shipped

COMPUTING = ("prepare", "analysis", "search", "figures", "document")
# These put results into words, which each release may choose differently.
WORDING = ("figures", "document")
# Their bytes depend on the versions of the libraries that drew them, so they are checked by their recorded hashes.
RENDERED = (".png", ".svg", ".pdf", ".docx", ".tex", ".html", ".bib", ".ipynb")


@dataclass
class Verification:
    replayed: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    from_prepared: bool = False
    unfinished: list[str] = field(default_factory=list)
    # Notebooks whose code is not this release's. They replay, but someone should read what they compute.
    own_code: list[str] = field(default_factory=list)
    # Texts that another release worded. They are as it left them, and their numbers replay.
    reworded: list[str] = field(default_factory=list)

    @property
    def checked(self) -> str:
        return "results and the manuscript" if "document" in self.replayed and not self.reworded else "results"

    @property
    def remarks(self) -> list[str]:
        """What a reader of a verified study should still know."""
        wordings = {
            "Read {} too: the code there is not what this release ships.": self.own_code,
            "Another release worded {} differently. Every number there replays, but the words are checked only by "
            "their recorded hash.": self.reworded,
            "Not run yet, so not checked: {}.": self.unfinished,
        }
        return [wording.format(", ".join(names)) for wording, names in wordings.items() if names]


def verify(study: Study, progress: Callable[[str], None] = lambda _: None, full: bool = False) -> Verification:
    """`full` trains models again, where otherwise their stored predictions are scored."""
    finished, route = study.state.finished, study.route
    if study.kind not in finished:
        raise BadInput(f"{study.root} has no results to verify yet. Finish it with `scientist run --out {study.root}`.")
    report = Verification(unfinished=[name for name in route if name not in finished])
    report.from_prepared = bool(study.settings.data) and not any(map(study.has, study.settings.data))
    checked = {*COMPUTING, "implement"} - ({"prepare"} if report.from_prepared else set())
    stages = [name for name in route if name in finished and name in checked]
    report.problems = list(_missing(study, report.from_prepared)) or _replay(study, stages, report, progress, full)
    named = {problem.split()[0].rstrip(":") for problem in report.problems}
    if report.replayed or not report.problems:
        altered = _altered(study, report.from_prepared)
        report.problems += [problem for problem in altered if problem.split()[0] not in named]
    return report


def _missing(study: Study, from_prepared: bool) -> Iterator[str]:
    names = [] if from_prepared else list(study.settings.data)
    for stage, finished in study.state.finished.items():
        names += [layout.notebook(stage), *finished.outputs]
    withheld = ("dry-run/", *layout.OTHERS_WORK) + layout.RAW * from_prepared
    yield from (f"{name} is missing." for name in names if not study.has(name) and not name.startswith(withheld))


def _altered(study: Study, from_prepared: bool) -> Iterator[str]:
    state = study.state
    locks = study.load(Lock, layout.LOCK).experiments if study.kind == "analysis" else []
    if any(plan_hash(version.plan) != version.sha256 for lock in locks for version in lock.versions):
        yield f"{layout.LOCK}: a locked plan no longer matches its hash."
    changed: dict[str, str] = {}
    for stage, finished in state.finished.items():
        for name in study.changed_inputs(stage):
            withheld = name.startswith(layout.OTHERS_WORK + layout.RAW * from_prepared) and not study.has(name)
            if not withheld:
                changed.setdefault(
                    name, f"{name} changed after the {stage} stage ran. `scientist run` updates the study."
                )
        for name in finished.outputs:
            if not layout.is_editable(name) and study.edited(name):
                changed.setdefault(name, f"{name} is not as the {stage} stage left it.")
    for name, sha256 in [] if from_prepared else [file for lock in locks for file in lock.current.data.items()]:
        if file_fingerprint(study.path(name)) != sha256:
            changed.setdefault(name, f"{name} is not the file that the plan was locked on.")
    if study.has(layout.MANUSCRIPT) and "document" not in state.finished:
        changed[layout.MANUSCRIPT] = f"{layout.MANUSCRIPT} is left from an earlier run. `scientist run` updates it."
    yield from changed.values()


def _replay(
    study: Study, stages: list[str], report: Verification, progress: Callable[[str], None], full: bool
) -> list[str]:
    computing = [name for name in stages if name in COMPUTING]
    notebooks = {name: without_parameters(read_notebook(study.path(layout.notebook(name)))) for name in computing}
    with tempfile.TemporaryDirectory(prefix="scientist-verify-") as folder:
        scratch = Study(Path(folder).resolve() / "study")
        shutil.copytree(
            study.root, scratch.root, symlinks=True, ignore=shutil.ignore_patterns(".*", "edits", "private", "incoming")
        )
        limits = study.settings.cell.model_copy(
            update={"seconds": 24 * 3600.0, "memory_mb": 2**20, "disk_mb": 2**20, "processes": 4096}
        )
        report.own_code = [
            layout.notebook(name) for name, each in notebooks.items() if not _is_shipped(study, name, each)
        ]
        report.own_code += ["metric.py"] * ("search" in stages and study.has("metric.py"))
        with Kernel(scratch.root, _sandbox_for(report.own_code), limits) as kernel:
            for name in stages:
                progress(name)
                if name in notebooks:
                    problems = _replay_stage(study, scratch, name, notebooks[name], kernel, report)
                else:
                    problems = _implementation(scratch, full)
                if full and name == "search" and not problems:
                    problems = searching.retrain(scratch, progress)
                if problems:
                    return problems
                report.replayed.append(name)
                # Later stages start from the stored values, so that a difference within tolerance cannot flip a digit.
                for output in filter(study.has, (*study.state.finished[name].outputs, layout.STATE)):
                    shutil.copyfile(study.path(output), scratch.path(output))
    return []


def _implementation(scratch: Study, full: bool) -> list[str]:
    """It is checked outside the kernel, since it runs sandboxed jobs of its own."""
    try:
        return implementing.problems(scratch, full)
    except BadInput as error:
        return [str(error)]


def _replay_stage(
    study: Study, scratch: Study, name: str, notebook: NotebookNode, kernel: Kernel, report: Verification
) -> list[str]:
    outputs = study.state.finished[name].outputs
    compared = [output for output in outputs if not output.endswith(RENDERED)]
    if name == "prepare":
        prepare.recompute(scratch)
    given = custom.recompute(scratch) if name == "analysis" else []
    given += searching.given(scratch) if name == "search" else []
    for output in set(compared) - set(given):
        scratch.path(output).unlink()  # A notebook that computes nothing must not pass on the strength of the copy.
    host = NotebookHost(kernel)
    run_with_papermill(notebook, {"study": str(scratch.root), "redo": True}, host)
    if host.failure:
        return [f"{layout.notebook(name)} no longer runs: {host.failure.message}"]
    if name not in scratch.state.finished:
        return [f"{layout.notebook(name)} ended without finishing its stage."]
    # What to compare is not left to the study's own records, which could simply omit a file.
    unlisted = [made for made in scratch.state.finished[name].outputs if made not in outputs]
    if unlisted := [made for made in unlisted if not made.endswith(RENDERED)]:
        return [f"{unlisted[0]} is made by the {name} stage, but {layout.STATE} does not list it."]
    problems, release = [], study.state.finished[name].release
    for output in compared:
        by_other_release = release != __version__ and not study.edited(output)
        found = list(_differences(study, scratch, output, may_add=by_other_release))
        may_reword = by_other_release and name in WORDING and scratch.has(output)
        if found and may_reword and differences.is_reworded(study.path(output), scratch.path(output)):
            report.reworded.append(output)
        else:
            problems += found
    if problems and release != __version__:
        problems.append(
            f"Release {release} ran the {name} stage, and this is {__version__}, which may have corrected "
            f"it. Verify with {release}, or run the stage again with `scientist run --from {name}`."
        )
    return problems


def _differences(study: Study, scratch: Study, name: str, may_add: bool) -> Iterator[str]:
    stored, fresh = study.path(name), scratch.path(name)
    try:
        if not fresh.is_file():
            found = ["its notebook did not make it again"]
        elif file_fingerprint(stored) == file_fingerprint(fresh):
            found = []
        elif name.endswith(".parquet"):
            found = list(differences.in_tables(pd.read_parquet(stored), pd.read_parquet(fresh)))
            source = [file for file in study.settings.data if Path(file).stem == stored.stem]
            name = source[0] if source and not study.edited(name) else name
        elif name.endswith(".json"):
            old, new = json.loads(stored.read_bytes()), json.loads(fresh.read_bytes())
            found = list(differences.in_records(old, new, may_add=may_add))
        else:
            found = list(differences.in_text(stored, fresh))
    except (ValueError, OSError, ScientistError) as error:
        found = [f"it cannot be read ({str(error)[:100]})"]
    yield from (f"{name}: {difference}." for difference in found)


def _is_shipped(study: Study, name: str, stored: NotebookNode) -> bool:
    def code(notebook: NotebookNode) -> list[str]:
        return [cell.source for cell in notebook.cells if cell.cell_type == "code"]

    as_shipped = read_notebook(shipped(layout.stage_template(name)))
    return code(stored) in (code(as_shipped), code(stage_notebook(name, study, overridable=False)))


def _sandbox_for(own_code: list[str]) -> sandbox.Sandbox:
    """Notebooks that hold only the shipped cells may run without a sandbox."""
    if own_code:
        return sandbox.required("this study's edited notebooks")
    return sandbox.available() or sandbox.Sandbox("none")
