"""The candidates that no model writes: the baselines, and the user's own."""

import ast
from pathlib import Path
from typing import Any

from ai_scientist_nb.agents.prompts import render_file
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.execution.notebooks import read_notebook
from ai_scientist_nb.search.record import CANDIDATES, STRONG, TRIVIAL, Candidate, SearchTask
from ai_scientist_nb.study.files import read_text
from ai_scientist_nb.study.folder import Study

TEMPLATES = "templates/candidates"
SUFFIXES = (".py", ".ipynb")
# In a candidate's notebook, cells with this tag are no part of its code.
NOT_CODE = "harness"


def baselines(study: Study, task: SearchTask) -> list[tuple[Candidate, str]]:
    """Return the trivial and the strong baseline, each with its code."""
    guess = "class frequencies" if task.classes else "median" if task.metric == "mae" else "mean"
    described = {
        TRIVIAL: (f"Training {guess}", f"Ignore the features, and predict the training rows' {guess}."),
        STRONG: ("Boosted and extra trees", "Average histogram gradient boosting and extremely randomised trees."),
    }
    return [
        (Candidate(id=name, title=title, idea=idea, origin="baseline"), from_template(name, study, task=task))
        for name, (title, idea) in described.items()
    ]


def from_template(name: str, study: Study, **values: Any) -> str:
    """Return a candidate's code from a template, which the study may override."""
    return render_file(TEMPLATES, f"{name}.py.jinja", study.root, values, keep_trailing_newline=True)


def users(study: Study) -> list[tuple[Candidate, str]]:
    """Return the user's own candidates, each with its code."""
    files = sorted(path for path in study.root.glob(f"{CANDIDATES}/[!.]*") if path.suffix.lower() in SUFFIXES)
    codes = [code_in(study.path(f"{CANDIDATES}/{path.name}")) for path in files]
    return [
        (Candidate(id=f"U{number}", title=path.stem, idea=_docstring(code), origin="user"), code)
        for number, (path, code) in enumerate(zip(files, codes, strict=True), 1)
    ]


def code_in(path: Path) -> str:
    """Read a Python file, or a notebook's code cells without their magics."""
    if path.suffix.lower() not in SUFFIXES:
        raise BadInput(f"{path.name} is no .py or .ipynb file. A candidate defines fit_predict(train, features).")
    if path.suffix.lower() == ".py":
        return read_text(path)
    cells = [cell for cell in read_notebook(path).cells if cell.cell_type == "code"]
    text = "\n\n".join(cell.source for cell in cells if NOT_CODE not in cell.metadata.get("tags", []))
    return "".join(f"{line}\n" for line in text.splitlines() if not line.startswith(("%", "!")))


def _docstring(code: str) -> str:
    try:
        return ast.get_docstring(ast.parse(code)) or ""
    except (SyntaxError, ValueError, RecursionError):
        return ""  # It fails alone when it is run.
