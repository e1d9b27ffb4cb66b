"""Save and restore a kernel's variables. This runs inside the kernel.

Every name's binding is saved. Contents are saved only for what the code can reach, so the rest may be of any size.
"""

import ast
import copy
import datetime
import inspect
import numbers
import random
import re
from collections import deque
from collections.abc import Callable, Iterable
from enum import Enum
from pathlib import PurePath
from types import CodeType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from ai_scientist_nb.data.in_memory import is_polars
from ai_scientist_nb.execution.namespace import own_variables

MOST_ARRAY_BYTES = 512 * 2**20
MOST_OBJECTS = 500_000
UNCHANGING = (
    *(str, bytes, numbers.Number, type(None), range, frozenset, PurePath, Enum, np.generic, np.dtype, pd.Index),
    *(datetime.date, datetime.time, datetime.timedelta, type(pd.NA), type, np.ufunc),
)
_latest: "Snapshot | None" = None


class Snapshot:
    """A copy of whatever some code could change among a kernel's variables."""

    def __init__(self, variables: dict[str, Any], code: str) -> None:
        self.variables, self.bindings = variables, own_variables(variables)
        self.unsaved: list[str] = []
        self._seen: dict[int, Any] = {}
        self._room = MOST_ARRAY_BYTES
        python_state, numpy_state = random.getstate(), np.random.get_state()
        self._undo: list[Callable[[], Any]] = [
            lambda: random.setstate(python_state),
            lambda: np.random.set_state(numpy_state),
        ]
        for name in self.bindings.keys() & _names_in(code):
            if not self._save_all(self.bindings[name]):
                self.unsaved.append(name)

    def restore(self) -> list[str]:
        """Put contents back in place, so other names for them see it too, and return what may not be as it was."""
        for name in own_variables(self.variables).keys() - self.bindings.keys():
            del self.variables[name]
        self.variables.update(self.bindings)
        for undo in self._undo:
            undo()
        return [
            f"any change inside {name} ({type(self.bindings[name]).__name__}), which could not be copied"
            for name in sorted(self.unsaved)
        ]

    def _save_all(self, value: Any) -> bool:
        waiting, whole = [value], True
        while waiting and len(self._seen) < MOST_OBJECTS:
            value = waiting.pop()
            if id(value) not in self._seen and not isinstance(value, UNCHANGING):
                self._seen[id(value)] = value
                parts = self._save(value)
                whole &= parts is not None
                waiting += parts or []
        return whole and not waiting

    def _save(self, value: Any) -> list[Any] | None:
        """The objects that it holds, or None if it cannot be saved."""
        if isinstance(value, pd.DataFrame | pd.Series):
            table = value.copy(deep=False)  # Copy-on-write makes this free.
            self._undo.append(lambda: _refill_table(value, table))
            return []
        if is_polars(value):
            clone = value.clone()  # So is this.
            self._undo.append(lambda: vars(value).update(vars(clone)))
            return []
        if isinstance(value, np.ndarray):
            return self._save_array(value)
        if isinstance(value, list | dict | set | deque | bytearray):
            contents = copy.copy(value)
            self._undo.append(lambda: _refill(value, contents))
            return [] if isinstance(value, bytearray) else list(value.values() if isinstance(value, dict) else value)
        if isinstance(value, np.random.Generator):
            state = value.bit_generator.state
            self._undo.append(lambda: setattr(value.bit_generator, "state", state))
            return []
        if isinstance(value, tuple):
            return list(value)
        if inspect.isfunction(value) and value.__globals__ is self.variables:
            return [self.bindings[name] for name in _globals_of(value.__code__) if name in self.bindings]
        if inspect.ismodule(value) or inspect.isfunction(value) or inspect.isbuiltin(value):
            return []
        is_users = isinstance(value, SimpleNamespace) or type(value).__module__ == self.variables.get("__name__")
        methods = filter(inspect.isfunction, vars(type(value)).values())
        return [vars(value), *methods] if is_users and hasattr(value, "__dict__") else None

    def _save_array(self, array: np.ndarray) -> list[Any] | None:
        if not array.flags.writeable:
            return []
        if array.nbytes > self._room:
            return None
        self._room -= array.nbytes
        contents = array.copy()

        def refill() -> None:
            if array.shape != contents.shape:
                array.resize(contents.shape, refcheck=False)
            array.flags.writeable = True
            array[...] = contents

        self._undo.append(refill)
        return list(array.flat) if array.dtype == object else []


def checkpoint(variables: dict[str, Any], code: str) -> None:
    """Take a snapshot, for a kernel that is driven from another process."""
    global _latest
    _latest = Snapshot(variables, code)


def roll_back() -> list[str]:
    """Restore the last checkpoint, and return what could not be put back."""
    return _latest.restore() if _latest else []


def _refill(container: Any, contents: Any) -> None:
    container.clear()
    (container.update if isinstance(container, dict | set) else container.extend)(contents)


def _refill_table(table: Any, contents: Any) -> None:
    (pd.DataFrame if isinstance(table, pd.DataFrame) else pd.Series).__init__(table, contents.copy(deep=False))
    table.attrs = contents.attrs


def _names_in(code: str) -> set[str]:
    try:
        return {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
    except SyntaxError:  # A cell with magics, whose every word may be a name.
        return set(re.findall(r"\w+", code))


def _globals_of(code: CodeType) -> Iterable[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _globals_of(inner) if isinstance(inner, CodeType) else ()
