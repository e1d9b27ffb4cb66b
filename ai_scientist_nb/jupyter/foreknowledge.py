"""Find the cells that may have shown something of a study's data before it was planned."""

import ast
import builtins
import inspect
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from IPython import get_ipython

from ai_scientist_nb.jupyter.code_names import SCOPES, changed_by, is_in_place, names_in, parsed, texts_in
from ai_scientist_nb.jupyter.frames import paths_and_frames, user_variables
from ai_scientist_nb.jupyter.front_end import notebook_cells
from ai_scientist_nb.jupyter.session import SESSION, typed_cells

STARTERS = {"start_study", "start_exploration", "start_search", "write_paper"}
# What a table shows of its layout. A few of many rows suggest no hypothesis.
LAYOUT = {"shape", "columns", "dtypes", "schema", "info()", "head()", "tail()"}
FEWEST_ROWS_TO_GLANCE_AT = 20


def cells_that_showed(data: Any) -> list[int]:
    """Return the numbers of the cells that showed these data, what they were made from, or what was made from those.

    It errs toward too many, since the study then only asks. A glance at a table as it was read or given is left out.
    """
    if (running := get_ipython()) is None:
        return []
    (paths, frames), variables = paths_and_frames(data), user_variables()
    cells = [(number, parsed(code).body) for number, code in dict.fromkeys(_cells_run())]
    statements = [each for _, body in cells for each in body if not _starts_a_study(each)]
    files = {PurePath(path).name for path in paths}
    names = {name for name, value in variables.items() if any(value is frame for frame in frames.values())}
    tables = {name for name in names | _only_read(statements) if _is_long(variables.get(name))}
    for _, body in cells if frames else ():  # A frame may be made in the call itself, as in `data=trials.dropna()`.
        names.update(*(names_in(given) for each in body for given in _data_arguments(each)))
    libraries = {name for name, value in variables.items() if _is_library(value)} | set(dir(builtins))
    libraries -= {name for name, value in variables.items() if not _is_library(value)}

    def is_about(statement: ast.AST) -> bool:
        return bool(
            (names - libraries) & names_in(statement) or files & {PurePath(t).name for t in texts_in(statement)}
        )

    found = -1
    while found < (found := len(names)):
        for statement in statements:
            if (changed := set(changed_by(statement, variables))) and (is_about(statement) or changed & names):
                names |= changed | (names_in(statement) - libraries)
    showed = set()
    for number, body in cells:
        about = [each for each in body if not _starts_a_study(each) and is_about(each)]
        about = [each for each in about if not _is_reading(each) and not _is_glance(each, tables)]
        outputs = running.history_manager.outputs.get(number, [])
        if body and _is_glance(body[-1], tables):
            outputs = [each for each in outputs if each.output_type != "execute_result"]
        has_output = outputs and not any(map(_starts_a_study, body))
        if about and (has_output or any(map(_may_show, about))):
            showed.add(number)
    return sorted(showed)


def _cells_run() -> Iterator[tuple[int, str]]:
    """Those of this kernel, with a task's code, and those that the notebook ran in an earlier kernel."""
    yield from typed_cells().items()
    yield from ((cell.number, cell.code) for cell in SESSION.cells)
    yield from ((cell.count, cell.source) for cell in notebook_cells() or () if cell.count)


def _is_reading(statement: ast.AST) -> bool:
    """Whether it only gives a name to what a library reads from a file."""
    match statement:
        case ast.Assign(targets=[ast.Name()], value=ast.Call(func=ast.Attribute(value=ast.Name(), attr=reader))):
            return reader.startswith("read_")
    return False


def _only_read(statements: list[ast.stmt]) -> set[str]:
    """The names that were never bound to anything but a file's contents."""
    read, made = set[str](), set[str]()
    for statement in statements:
        names = (each for each in ast.walk(statement) if isinstance(each, ast.Name))
        (read if _is_reading(statement) else made).update(each.id for each in names if isinstance(each.ctx, ast.Store))
    return read - made


def _is_long(table: Any) -> bool:
    return bool(hasattr(type(table), "head") and getattr(table, "shape", (0,))[0] >= FEWEST_ROWS_TO_GLANCE_AT)


def _is_glance(node: ast.AST, tables: set[str]) -> bool:
    match node:
        case ast.Expr(value=value):
            return _is_glance(value, tables)
        case ast.Call(func=ast.Name(id="print" | "display"), args=parts) | ast.Tuple(elts=parts):
            return all(isinstance(each, ast.Constant) or _is_glance(each, tables) for each in parts)
        case ast.Call(func=ast.Name(id="len"), args=[ast.Name(id=name)]):
            return name in tables
    name, _, shown = re.sub(r"\([1-5]\)\Z", "()", ast.unparse(node)).partition(".")
    return name in tables and shown in LAYOUT


def _is_library(value: object) -> bool:
    return inspect.ismodule(value) or (callable(value) and getattr(value, "__module__", None) != "__main__")


def _may_show(statement: ast.AST) -> bool:
    shown = (each.value for each in ast.walk(statement) if isinstance(each, ast.Expr))
    return not isinstance(statement, SCOPES) and not all(map(is_in_place, shown))


def _calls_that_start(statement: ast.AST) -> list[ast.Call]:
    calls = (each for each in ast.walk(statement) if isinstance(each, ast.Call))
    return [call for call in calls if getattr(call.func, "attr", getattr(call.func, "id", "")) in STARTERS]


def _starts_a_study(statement: ast.AST) -> bool:
    is_magic = "get_ipython" in names_in(statement) and "scientist" in texts_in(statement)
    return is_magic or bool(_calls_that_start(statement))


def _data_arguments(statement: ast.AST) -> Iterator[ast.AST]:
    for call in _calls_that_start(statement):
        yield from (*call.args[1:2], *(each.value for each in call.keywords if each.arg == "data"))
