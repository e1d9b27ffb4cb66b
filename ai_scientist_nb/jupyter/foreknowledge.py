"""Find the cells that may have shown something of a study's data before it was planned."""

import ast
import builtins
import inspect
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from IPython import get_ipython

from ai_scientist_nb.jupyter.code_names import SCOPES, changed_by, is_in_place, names_in, parsed, texts_in
from ai_scientist_nb.jupyter.frames import paths_and_frames, user_variables
from ai_scientist_nb.jupyter.front_end import notebook_cells
from ai_scientist_nb.jupyter.session import SESSION, typed_cells

STARTERS = {"start_study", "start_exploration", "start_search", "write_paper"}


def cells_that_showed(data: Any) -> list[int]:
    """Return the numbers of the cells that showed these data, what they were made from, or what was made from those.

    It errs toward too many, since the study then only asks.
    """
    if (running := get_ipython()) is None:
        return []
    (paths, frames), variables = paths_and_frames(data), user_variables()
    cells = [(number, parsed(code).body) for number, code in dict.fromkeys(_cells_run())]
    statements = [each for _, body in cells for each in body if not _starts_a_study(each)]
    files = {PurePath(path).name for path in paths}
    names = {name for name, value in variables.items() if any(value is frame for frame in frames.values())}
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
        has_output = running.history_manager.outputs.get(number) and not any(map(_starts_a_study, body))
        if about and (has_output or any(map(_may_show, about))):
            showed.add(number)
    return sorted(showed)


def _cells_run() -> Iterator[tuple[int, str]]:
    """Those of this kernel, with a task's code, and those that the notebook ran in an earlier kernel."""
    yield from typed_cells().items()
    yield from ((cell.number, cell.code) for cell in SESSION.cells)
    yield from ((cell.count, cell.source) for cell in notebook_cells() or () if cell.count)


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
