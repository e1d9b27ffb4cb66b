"""A test's whole code in either language: its rows, its method's own lines, and what they define and import."""

import ast
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ai_scientist_nb.stats import imputation_code, survey_code
from ai_scientist_nb.stats.codegen.comparisons import comparisons
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines, NoForm
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.stats.model_frame import CannotTest

ANSWERS = ("estimate", "statistic", "p")
IMPORTS = {
    "itertools": "import itertools",
    "runpy": "import runpy",
    "matplotlib": "import matplotlib",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "pg": "import pingouin as pg",
    "sm": "import statsmodels.api as sm",
    "smf": "import statsmodels.formula.api as smf",
    "ticker": "from matplotlib import ticker",
    "Figure": "from matplotlib.figure import Figure",
}
OF_SCIPY = ("linalg", "optimize", "special", "stats")


@dataclass(frozen=True)
class Snippet:
    """The lines that make `rows` from `table`, those that test them, and which of `ANSWERS` they define."""

    rows: Lines
    test: Lines
    answers: list[str]
    # Why, in a script, the answer is not quite the study's.
    conventions: list[str]
    # Whether the test's lines go on to define the table `comparisons`.
    compares: bool


def snippet(code: PythonCode | RCode, condition: str | None) -> Snippet:
    """Return the code of a test on the rows that meet a condition. Raise NoForm if it has none in this language."""
    method = method_of(code.seen.test)
    in_python: Callable[[PythonCode], Lines] = method.python
    in_r: Callable[[RCode], Lines] = method.r
    if code.seen.hypothesis.survey:
        in_python, in_r = survey_code.in_python, survey_code.in_r
    elif code.seen.is_imputed:
        in_python, in_r = imputation_code.in_python, imputation_code.in_r
    try:
        test = in_python(code) if isinstance(code, PythonCode) else in_r(code)
    except CannotTest as error:
        raise NoForm(str(error)) from error
    code.require_digits()
    if isinstance(code, PythonCode):
        defined = names_in(test, ast.Store)
    else:
        defined = set(re.findall(r"(?m)^\s*(\w+) <- ", "\n".join(test)))
    is_estimate = code.seen.hypothesis.estimate_only
    answers = [name for name in (ANSWERS[:1] if is_estimate else ANSWERS) if name in defined]
    if not answers:
        raise NoForm("its method's code gives no estimate" if is_estimate else "its method's code gives no answer")
    rows = imputation_code.rows_in(code, condition) if code.seen.is_imputed else code.rows(condition)
    after = comparisons(code)
    return Snippet(list(rows), [*test, *after], answers, code.conventions, bool(after))


def names_in(lines: Iterable[str], use: type[ast.expr_context] = ast.Load) -> set[str]:
    """Return the variables that Python code reads or, with `ast.Store`, sets."""
    nodes = ast.walk(ast.parse("\n".join(lines)))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, use)}


def imports_for(names: set[str]) -> Lines:
    """Return the imports of the usual libraries, for code that reads these names."""
    scipy = [name for name in OF_SCIPY if name in names]
    lines = [line for name, line in IMPORTS.items() if name in names]
    return [*lines, f"from scipy import {', '.join(scipy)}"] if scipy else lines


def comment(text: str) -> str:
    """Return anyone's text as one line of comment, in either language."""
    return "# " + " ".join("".join(each if each.isprintable() else " " for each in text).split())
