"""Bring a study of an earlier format up to date.

Format 2 differs from format 1 in its notebooks alone, which now import from `ai_scientist_nb.stages`.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from ai_scientist_nb.study import history, layout, trust
from ai_scientist_nb.study.files import fingerprint, write_atomically
from ai_scientist_nb.study.folder import Study

PUBLIC = "ai_scientist_nb.stages"
NOTEBOOKS = ("notebooks/**/*.ipynb", "candidates/*.ipynb")
# What format 1's notebooks imported from within the package, and its public name.
PUBLIC_NAMES = {
    "study.stage.Stage": "Stage",
    "agents.team.minutes_table": "minutes_table",
    "research.intake": "intake",
    "research.literature.Literature": "LiteratureStage",
    "research.surveying.tables": "literature_tables",
    "research.ideas.propose_ideas": "propose_ideas",
    "research.ideation.tables": "idea_tables",
    "research.design.Design": "DesignStage",
    "research.collect.Collect": "CollectStage",
    "research.prepare": "prepare",
    "research.step_bench.StepBench": "StepContext",
    "research.analysis.Analysis": "AnalysisStage",
    "research.custom_bench.Bench": "CustomContext",
    "research.decide.Decider": "DecideStage",
    "research.search.Searching": "SearchStage",
    "research.searching.replay.validation_score": "validation_score",
    "research.implementing.steps.Steps": "ImplementStage",
    "research.implementing.tables": "implement_tables",
    "research.implementing.evaluation.evaluate": "evaluate",
    "research.figures.Illustrator": "FiguresStage",
    "research.illustration.easel.Easel": "DrawingContext",
    "research.manuscript.Writer": "ManuscriptStage",
    "research.review.Editor": "ReviewStage",
    "research.document.Press": "DocumentStage",
}
# The develop notebook went through a module, and the figures stage now calls `drawing.check`.
REPLACED = {
    r"(?m)^from ai_scientist_nb\.research import custom_bench(?=[ \t]*(#|$))": f"from {PUBLIC} import CustomContext",
    r"(?<![\w.])custom_bench\.Bench\b": "CustomContext",
    r"(?m)^easel = Easel\.open\(": "easel = drawing = Easel.open(",
}
IMPORT = re.compile(r"(?m)^([ \t]*)from ai_scientist_nb\.([\w.]+) import (\([\w\s,]*\)|[\w, ]*\w)")
ANY_IMPORT = re.compile(r"(?m)^[ \t]*((?:from|import) ai_scientist_nb\.([\w.]+).*)")


def migrate(study: Study, is_scratch: bool = False) -> None:
    """Rewrite a study in today's format, after keeping a copy unless it is scratch. The caller holds its lock.

    A migration that was cut short is finished by the next.
    """
    if study.format == layout.FORMAT:
        return
    if not is_scratch:
        history.keep_as(study, f"format-{study.format}")
    was_trusted = not is_scratch and not trust.untrusted(study)
    for path in _notebooks(study):
        _migrate_notebook(study, path.relative_to(study.root).as_posix())
    if was_trusted:
        trust.trust(study)
    study.change_settings({"format": layout.FORMAT})


def notes(study: Study, before: int) -> Iterator[str]:
    """Say that a study which had format `before` was migrated, and name the imports that its author must replace."""
    if before == study.format:
        return
    yield f"The study now has format {study.format}. It is kept as it was in {layout.HISTORY}/format-{before}."
    for path in _notebooks(study):
        for cell in _code_cells(_parsed(path)):
            for line, module in ANY_IMPORT.findall("".join(cell["source"])):
                if not _exists(module):
                    yield f"{path.relative_to(study.root)} has `{line.strip()}`, which is gone. Import from {PUBLIC}."


def _exists(module: str) -> bool:
    """Found by its file, since importing it could take seconds."""
    path = Path(__file__).parents[1].joinpath(*module.split("."))
    return path.with_suffix(".py").is_file() or (path / "__init__.py").is_file()


def _notebooks(study: Study) -> list[Path]:
    """Without links, which may lead to a file that other studies share."""
    paths = (path for pattern in NOTEBOOKS for path in study.root.glob(pattern))
    return sorted(path for path in paths if ".ipynb_checkpoints" not in path.parts and path.resolve() == path)


def _parsed(path: Path) -> dict:
    """A damaged notebook is left as it is, for the stage that reads it to report."""
    try:
        notebook = json.loads(path.read_bytes())
        _code_cells(notebook)
    except (ValueError, KeyError, TypeError, OSError):
        return {"cells": []}
    return notebook


def _code_cells(notebook: dict) -> list[dict]:
    return [cell for cell in notebook["cells"] if cell["cell_type"] == "code" and "".join(cell["source"])]


def _migrate_notebook(study: Study, name: str) -> None:
    path = study.path(name)
    notebook, is_changed = _parsed(path), False
    for cell in _code_cells(notebook):
        if (code := _with_public_imports(old_code := "".join(cell["source"]))) != old_code:
            cell["source"], is_changed = code.splitlines(keepends=True), True
    if not is_changed:
        return
    content = (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode()
    old, new = fingerprint(path.read_bytes(), name), fingerprint(content, name)
    # A stage that was up to date stays so, and a notebook that someone edited still counts as edited.
    with study.changing_state() as state:
        if old in (written := state.written.get(name, [])) and new not in written:
            written.append(new)
        for finished in state.finished.values():
            if finished.inputs.get(name) == old:
                finished.inputs[name] = new
    write_atomically(path, content)


def _with_public_imports(code: str) -> str:
    for old, new in REPLACED.items():
        code = re.sub(old, new, code)
    return IMPORT.sub(_public_import, code)


def _public_import(statement: re.Match[str]) -> str:
    """Each name is imported as what the cells already call it."""
    indent, module, names = statement.groups()
    lines, is_moved = [], False
    for words in filter(None, (each.split() for each in names.strip("()").split(","))):
        if public := PUBLIC_NAMES.get(f"{module}.{words[0]}"):
            alias = "" if words[-1] == public else f" as {words[-1]}"
            lines.append(f"{indent}from {PUBLIC} import {public}{alias}")
            is_moved = True
        else:
            lines.append(f"{indent}from ai_scientist_nb.{module} import {' '.join(words)}")
    return "\n".join(lines) if is_moved else statement[0]
