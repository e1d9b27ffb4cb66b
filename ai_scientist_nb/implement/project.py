"""The files of a project, and what each is sent back for before it runs."""

import ast
import re
from collections.abc import Collection
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from ai_scientist_nb.agents.screening import screen
from ai_scientist_nb.implement.record import Concept

METHOD_FILE, TRAIN_FILE, MEASURE_FILE = "method.py", "train.py", "measure.py"
CODE_FILES = (METHOD_FILE, TRAIN_FILE)
Files = dict[str, str]
# Each import name with its distribution's.
LIBRARIES = {"numpy": "numpy", "scipy": "scipy", "pandas": "pandas", "sklearn": "scikit-learn", "torch": "torch"}
STANDARD = {"__future__", "math", "itertools", "functools", "collections", "dataclasses", "typing", "copy", "random"}
# With these, code could tell which variant it is in, or fetch the held-out rows for itself.
PRYING_NAMES = {"open", "globals", "locals", "vars", "compile"}
PRYING_ATTRIBUTES = {"datasets", "__code__", "__closure__", "__globals__", "__dict__", "__file__", "__qualname__"}


def test_file(concept: str) -> str:
    return f"tests/test_{concept}.py"


def ablation_file(concept: str) -> str:
    return f"ablations/{concept}.py"


@cache
def installed() -> dict[str, str]:
    """The libraries that a project may import, with their versions."""
    found = {}
    for module, distribution in LIBRARIES.items():
        try:
            found[module] = ".".join(version(distribution).split(".")[:2])
        except PackageNotFoundError:
            continue
    return found


def problems_in(file: str, code: str, libraries: Collection[str], own: Collection[str] = ()) -> list[str]:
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
    """Each top-level function's parameters."""
    try:
        body = ast.parse(code).body
    except (SyntaxError, ValueError):
        return {}
    return {node.name: [each.arg for each in node.args.args] for node in body if isinstance(node, ast.FunctionDef)}


def undefined(file: str, code: str, name: str, parameters: list[str]) -> list[str]:
    is_there = functions_in(code).get(name) == parameters
    return [] if is_there else [f"{file} must define {name}({', '.join(parameters)}) at its top level."]


def problems_in_test(concept: Concept, test: str, ablation: str, libraries: Collection[str]) -> list[str]:
    file, other = test_file(concept.id), ablation_file(concept.id)
    if problems := problems_in(file, test, libraries, ["method"]) + problems_in(other, ablation, libraries):
        return problems
    problems += undefined(file, test, f"test_{concept.id}", ["rng"])
    problems += undefined(other, ablation, concept.id, concept.parameters)
    nodes = list(ast.walk(ast.parse(test)))
    if {name for node in nodes for name in _imported(node) if name.split(".")[0] == "method"} != {
        f"method.{concept.id}"
    }:
        problems.append(f"{file} must have `from method import {concept.id}`, and take nothing else from method.")
    if not any(isinstance(node, ast.Name) and node.id == "rng" for node in nodes):
        problems.append(f"{file} must draw inputs from rng, so that code cannot pass by knowing them.")
    return problems


def problems_in_measure(code: str, libraries: Collection[str]) -> list[str]:
    problems = problems_in(MEASURE_FILE, code, libraries)
    return problems or undefined(MEASURE_FILE, code, "measure", ["outputs", "data", "settings"])


def problems_in_code(files: Files, libraries: Collection[str]) -> list[str]:
    """A concept that has no function is no reason to refuse the rest: it is found to be missing."""
    method, train = files[METHOD_FILE], files[TRAIN_FILE]
    return problems_in(METHOD_FILE, method, libraries) + problems_in(TRAIN_FILE, train, libraries, ["method"]) or [
        *undefined(TRAIN_FILE, train, "fit", ["data", "settings", "seed", "log"]),
        *undefined(TRAIN_FILE, train, "apply", ["model", "data"]),
    ]


def tidied(code: str) -> str:
    """With spaces round a matrix product, which the mask on prompts would otherwise take for an e-mail address."""
    return re.sub(r"(?<=[\w)\]])@(?=\w)", " @ ", re.sub(r"\A```\w*\n|\n```\Z", "", code.strip())) + "\n"


def imports_of(code: str) -> set[str]:
    return set(re.findall(r"(?m)^\s*(?:import|from) (\w+)", code))
