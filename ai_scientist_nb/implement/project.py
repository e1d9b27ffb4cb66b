"""The files of a project: what each is sent back for before it runs, and the folder in which they are stored."""

import ast
import re
from collections.abc import Collection, Iterable
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from jinja2 import Template
from pydantic import TypeAdapter, ValidationError

from ai_scientist_nb.agents.cell_loop import unfenced, with_spaced_products
from ai_scientist_nb.agents.screening import screen
from ai_scientist_nb.documents.markdown import escape
from ai_scientist_nb.errors import BadInput, suggestion
from ai_scientist_nb.implement.harness import TEST_SEEDS
from ai_scientist_nb.implement.record import PROJECT_FOLDER, Concept, Implementation, Setting, project_file
from ai_scientist_nb.study.files import to_json
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.layout import IMPLEMENTATION
from ai_scientist_nb.study.shipped import shipped
from ai_scientist_nb.study.stage import Stage

METHOD_FILE, TRAIN_FILE, MEASURE_FILE = "method.py", "train.py", "measure.py"
SETTINGS_FILE = "settings.json"
CODE_FILES = (METHOD_FILE, TRAIN_FILE)
Files = dict[str, str]
# Each import name with its distribution's.
LIBRARIES = {"numpy": "numpy", "scipy": "scipy", "pandas": "pandas", "sklearn": "scikit-learn", "torch": "torch"}
STANDARD = {"__future__", "math", "itertools", "functools", "collections", "dataclasses", "typing", "copy", "random"}
# With these, code could tell which variant it is in, or fetch the held-out rows for itself.
PRYING_NAMES = {"open", "globals", "locals", "vars", "compile"}
PRYING_ATTRIBUTES = {"datasets", "__code__", "__closure__", "__globals__", "__dict__", "__file__", "__qualname__"}
CONFTEST = f"""import numpy as np
import pytest


@pytest.fixture(params={TEST_SEEDS})
def rng(request):
    return np.random.default_rng(request.param)
"""


def test_file(concept: str) -> str:
    """Return the file of a concept's test."""
    return f"tests/test_{concept}.py"


def ablation_file(concept: str) -> str:
    """Return the file of the function that replaces a concept."""
    return f"ablations/{concept}.py"


@cache
def installed() -> dict[str, str]:
    """Return the libraries that a project may import, with their versions."""
    found = {}
    for module, distribution in LIBRARIES.items():
        try:
            found[module] = ".".join(version(distribution).split(".")[:2])
        except PackageNotFoundError:
            continue
    return found


def _problems_in(file: str, code: str, libraries: Collection[str], own: Collection[str] = ()) -> list[str]:
    """`own` are the project's modules that this file may import."""
    if problems := screen(code):
        return [f"{file}: {problem}" for problem in problems]
    allowed = [*libraries, *own]
    for node in ast.walk(ast.parse(code)):
        for name in _imported(node):
            if name.partition(".")[0] not in (*allowed, *STANDARD):
                problems.append(f"{name} cannot be imported. There are {', '.join([*allowed, *sorted(STANDARD)])}.")
            problems += [f"Do without {part}." for part in PRYING_ATTRIBUTES & set(name.split("."))]
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in PRYING_NAMES:
            problems.append(f"Do without {node.func.id}.")
        if isinstance(node, ast.Attribute) and node.attr in PRYING_ATTRIBUTES:
            problems.append(f"Do without {node.attr}.")
    return [f"{file}: {problem}" for problem in dict.fromkeys(problems)]


def _imported(node: ast.AST) -> list[str]:
    if isinstance(node, ast.ImportFrom):
        return [f"{node.module or ''}.{alias.name}" for alias in node.names]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


def functions_in(code: str) -> dict[str, list[str]]:
    """Return each top-level function's parameters."""
    try:
        body = ast.parse(code).body
    except (SyntaxError, ValueError):
        return {}
    return {node.name: [each.arg for each in node.args.args] for node in body if isinstance(node, ast.FunctionDef)}


def _undefined(file: str, code: str, name: str, parameters: list[str]) -> list[str]:
    is_there = functions_in(code).get(name) == parameters
    return [] if is_there else [f"{file} must define {name}({', '.join(parameters)}) at its top level."]


def problems_in_test(concept: Concept, test: str, ablation: str, libraries: Collection[str]) -> list[str]:
    """Check a concept's test and its replacement."""
    file, other = test_file(concept.id), ablation_file(concept.id)
    if problems := _problems_in(file, test, libraries, ["method"]) + _problems_in(other, ablation, libraries):
        return problems
    problems += _undefined(file, test, f"test_{concept.id}", ["rng"])
    problems += _undefined(other, ablation, concept.id, concept.parameters)
    nodes = list(ast.walk(ast.parse(test)))
    taken = {name for node in nodes for name in _imported(node) if name.split(".")[0] == "method"}
    if taken != {f"method.{concept.id}"}:
        problems.append(f"{file} must have `from method import {concept.id}`, and take nothing else from method.")
    if not any(isinstance(node, ast.Name) and node.id == "rng" for node in nodes):
        problems.append(f"{file} must draw inputs from rng, so that code cannot pass by knowing them.")
    return problems


def problems_in_measure(code: str, libraries: Collection[str]) -> list[str]:
    """Check the code that scores the outputs."""
    problems = _problems_in(MEASURE_FILE, code, libraries)
    return problems or _undefined(MEASURE_FILE, code, "measure", ["outputs", "data", "settings"])


def problems_in_code(files: Files, libraries: Collection[str]) -> list[str]:
    """Check the method's code. A concept with no function is not refused here: it is later found missing."""
    method, train = files[METHOD_FILE], files[TRAIN_FILE]
    return _problems_in(METHOD_FILE, method, libraries) + _problems_in(TRAIN_FILE, train, libraries, ["method"]) or [
        *_undefined(TRAIN_FILE, train, "fit", ["data", "settings", "seed", "log"]),
        *_undefined(TRAIN_FILE, train, "apply", ["model", "data"]),
    ]


def tidied(code: str) -> str:
    """Return a model's code as it is stored."""
    return with_spaced_products(unfenced(code)) + "\n"


def store(stage: Stage, record: Implementation, files: Files) -> None:
    """Save the project's files, except those that a person edited, and the record."""
    assert record.blueprint
    readme = Template(shipped("templates/project/README.md.jinja").read_text("utf-8"), trim_blocks=True)
    used = {"numpy", "scipy", *re.findall(r"(?m)^\s*(?:import|from) (\w+)", "\n".join(files.values()))}
    experiments = {
        "targets": stage.settings.implement.target,
        "metrics": [metric.id for metric in record.blueprint.metrics],
        "seeds": record.seeds,
        "variants": {v.id: {"without": list(record.removed_in(v)), "changes": v.changes} for v in record.variants},
    }
    everything = files | {
        "conftest.py": CONFTEST,
        SETTINGS_FILE: to_json(record.blueprint.settings).decode(),
        "experiments.json": to_json(experiments).decode(),
        "reproduce.py": shipped("templates/project/reproduce.py").read_text("utf-8"),
        "requirements.txt": "".join(f"{LIBRARIES[n]}~={v}\n" for n, v in installed().items() if n in used),
        "README.md": readme.render(record=record, text=escape),
    }
    for name, content in everything.items():
        if name not in record.edited:
            stage.save(project_file(name), content.encode())
    for name in stage.study.state.written:
        if name.startswith(f"{PROJECT_FOLDER}/") and name not in map(project_file, everything):
            stage.study.remove(name)
    stage.save(IMPLEMENTATION, record)


def edited_files(study: Study, names: Iterable[str]) -> Files:
    """Return the files that a person edited. A syntax error is refused here, before it costs any results."""
    files = {name: study.text(project_file(name)) for name in names if study.is_persons(project_file(name))}
    for name, code in files.items():
        try:
            ast.parse(code)
        except SyntaxError as error:
            raise BadInput(
                f"{project_file(name)}, line {error.lineno}: {error.msg}. Mend it, or delete it for the model's."
            ) from error
    return files


def stored_settings(study: Study) -> dict[str, Setting]:
    """Read the project's settings."""
    file = project_file(SETTINGS_FILE)
    try:
        return TypeAdapter(dict[str, Setting], config={"allow_inf_nan": False}).validate_json(study.text(file))
    except ValidationError as error:
        problem = error.errors()[0]
        fault = problem["msg"]
        if problem["loc"]:
            fault = f'"{problem["loc"][0]}" must be a number, a flat list of numbers, true, false or a text'
        raise BadInput(f"{file}: {fault}. Mend it, or delete it for the model's.") from error


def edited_settings(study: Study, planned: dict[str, Setting], files: Files) -> dict[str, Setting]:
    """Return the settings as a person edited them. A change that no code would notice is refused."""
    given, file = stored_settings(study), project_file(SETTINGS_FILE)
    code = "\n".join(text for name, text in files.items() if not name.startswith("tests/"))
    words = set(re.findall(r"\w+", code))
    passes_all = bool(re.search(r"\*\*\s*settings\b", code))
    for name, value in given.items():
        if value != planned.get(name) and name not in words and not (passes_all and name in planned):
            hint = "edit train.py so that it does." if name in planned else suggestion(name, planned)
            raise BadInput(f'{file} sets "{name}", which the project\'s code never reads; {hint}')
    if lost := [name for name in planned if name not in given and name in words]:
        raise BadInput(f'{file} lacks "{lost[0]}", which the code reads. The plan gave it {planned[lost[0]]}.')
    return given


def stored_files(study: Study) -> Files:
    """Return the project's Python files as they are stored."""
    folder = study.path(PROJECT_FOLDER)
    names = [path.relative_to(folder).as_posix() for path in folder.rglob("*.py")]
    return {name: study.text(project_file(name)) for name in names}
