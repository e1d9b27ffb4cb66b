"""Find the values that a kernel could print: in its variables, and in the files that its code reads or lists.

This runs inside the kernel. One in another process reports its findings, since prompts are masked outside it.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from matplotlib.text import Text

from ai_scientist_nb.data import masking
from ai_scientist_nb.data.formats import FORMAT_OF
from ai_scientist_nb.data.frames import plain_frame
from ai_scientist_nb.data.in_memory import is_lazy
from ai_scientist_nb.data.sharing import Sharing, of_file_names, sharing_of
from ai_scientist_nb.data.tables import read_tables
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.execution.namespace import own_variables
from ai_scientist_nb.study.reading import FileReading

QUOTED = re.compile(r"""(?<!\w)[rf]?(?:"([^"\n]+)"|'([^'\n]+)')""")
MOST_NESTED, MOST_LINES = 200, 20_000
# The rows of `describe()` that are not named after a method.
OTHER_STATISTICS = re.compile(r"[\d.]+%|top|freq|null_count")
INSTALLED = tuple({sys.prefix, sys.base_prefix, "/usr", "/etc", "/proc", "/sys", "/dev"})
# The columns that the user has shared in this kernel.
SHARED: set[str] = set()

_opened: list[set[str]] = []
# For each store of withheld values, what it has been told of already.
_seen: WeakKeyDictionary[object, set[object]] = WeakKeyDictionary()
_remote = ExitStack()
_unreported: list[tuple[list[Sharing], bool]] = []
_labels: list[str] = []


def _note_reads(event: str, arguments: tuple[Any, ...]) -> None:
    if _opened and event in ("open", "os.listdir", "os.scandir"):
        is_import = sys._getframe(1).f_code.co_filename.startswith("<frozen importlib")
        if not is_import and isinstance(path := arguments[0] or ".", str | os.PathLike):
            _opened[-1].add(os.fsdecode(path))


sys.addaudithook(_note_reads)


@dataclass
class KernelValues:
    """Finds a kernel's values to withhold. `shown` are those that a try displayed, which no variable may hold."""

    variables: dict[str, Any]
    add: Callable[[list[Sharing], bool], None] = lambda columns, is_made: masking.current().add(columns, is_made)
    shown: list[Any] = field(default_factory=list)

    def learn(self, about: str = "") -> None:
        """Withhold what is not shared in the variables, and in the files that the text `about` names."""
        self._in_files(_quoted(about))
        self._in_values([*own_variables(self.variables).values(), *self.variables.get("Out", {}).values()], False)

    def columns(self) -> list[str]:
        """Return the names of the columns of every table."""
        found = (each for value in own_variables(self.variables).values() for each in _tables_in(value))
        return list(dict.fromkeys(str(name) for frame, is_table in found if is_table for name in frame))

    @contextmanager
    def watching(self, code: str) -> Iterator[list[str]]:
        """Watch a try, giving the labels that its figures are drawn with, and then learn what the try brought."""
        labels, draw = list[str](), Text.draw

        def noting(text: Text, renderer: Any) -> None:
            labels.extend([text.get_text()] if text.get_visible() and text.get_text() else [])
            draw(text, renderer)

        self.learn(code)
        _opened.append(opened := set[str]())
        try:
            Text.draw = noting  # type: ignore[method-assign, assignment]
            with self._keeping_collected(), _without_wrapping():
                yield labels
        finally:
            Text.draw = draw  # type: ignore[method-assign]
            _opened.clear()
            labels[:] = dict.fromkeys(labels)
            self._in_files(sorted(opened))
            self.add([Sharing("", shared=_quoted(code))], True)  # The model wrote these, or had placeholders for them.
            self._in_values([*own_variables(self.variables).values(), *self.shown, self.variables.get("_")], True)
            self.shown.clear()

    @contextmanager
    def _keeping_collected(self) -> Iterator[None]:
        """A lazy Polars frame holds no value to search for, and reads its files unseen."""
        if not any(map(is_lazy, own_variables(self.variables).values())):
            yield
            return
        lazy = sys.modules["polars"].LazyFrame
        collect = lazy.collect

        def keeping(*arguments: Any, **options: Any) -> Any:
            frame = collect(*arguments, **options)
            self.shown.extend([frame] if len(self.shown) < MOST_NESTED else [])
            return frame

        try:
            lazy.collect = keeping
            yield
        finally:
            lazy.collect = collect

    def _in_values(self, values: list[Any], is_made: bool) -> None:
        tables = [table for value in values for table in _tables_in(value)]
        # What is first found of a value stands, so whole tables come before what may have been taken from them.
        for frame, is_table in sorted(tables, key=lambda each: not each[1]):
            if _is_new(_signature(frame)):
                plain = _without_statistics(plain_frame(frame))
                columns = sharing_of(plain, FileReading(share=list(SHARED)))
                self.add(columns if is_table else list(map(_nameless, columns)), is_made or not is_table)

    def _in_files(self, names: list[str]) -> None:
        for path in filter(_is_users, names):
            file = Path(path)
            with suppress(OSError):
                if not _is_new((file.resolve(), file.stat().st_mtime_ns)):
                    continue
                if file.is_dir():
                    listed = [each for each in file.iterdir() if not each.name.startswith(".")]
                    self.add([of_file_names(each.name for each in listed)], False)
                elif file.suffix.lower() in FORMAT_OF:
                    self.add(_in_file(file), False)


def _without_wrapping() -> AbstractContextManager[object]:
    """Polars breaks a value over several lines to fit a table in, and its pieces would not be recognised."""
    polars = sys.modules.get("polars")
    return polars.Config(tbl_width_chars=-1) if polars else nullcontext()


def _without_statistics(frame: pd.DataFrame) -> pd.DataFrame:
    """Each of "count", "mean" and "std" is in one row of a summary, and is no one's value."""

    def is_statistic(label: object) -> bool:
        return isinstance(label, str) and (hasattr(pd.Series, label) or bool(OTHER_STATISTICS.fullmatch(label)))

    is_summary = len(frame) > 1 and frame.shape[1] > 1 and all(map(is_statistic, frame.iloc[:, 0]))
    return frame.iloc[:, 1:] if is_summary else frame


def _in_file(file: Path) -> list[Sharing]:
    try:
        frames = [table.frame for table in read_tables([file])]
    except BadInput:  # It is no table, so each of its lines is a value.
        with file.open(encoding="utf-8", errors="ignore") as lines:
            frames = [pd.DataFrame({"line": [line.strip() for line in islice(lines, MOST_LINES)]}, dtype="str")]
    return [each for frame in frames for each in sharing_of(frame, FileReading(share=list(SHARED)))]


def _is_users(name: str) -> bool:
    with suppress(OSError, ValueError):
        path = Path(name).resolve()
        is_installed = any(map(path.is_relative_to, INSTALLED)) or "site-packages" in path.parts
        return len(name) < 1000 and path.exists() and not is_installed and not path.name.startswith(".")
    return False


def _quoted(code: str) -> list[str]:
    return [double or single for double, single in QUOTED.findall(code)]


def _nameless(column: Sharing) -> Sharing:
    """Loose values are often labels or settings, so a part of one is not taken for a name."""
    return Sharing(column.column, column.withheld, is_number=column.is_number)


def _tables_in(value: Any, depth: int = 0) -> Iterator[tuple[pd.DataFrame, bool]]:
    """What a value holds as tables, each with whether it was a table or a column to begin with."""
    if type(value).__module__.startswith(("polars", "pyarrow")) and hasattr(value, "to_pandas"):
        value = value.to_pandas()
    if isinstance(value, pd.DataFrame | pd.Series):
        frame = value if isinstance(value, pd.DataFrame) else value.to_frame(str(value.name or "value"))
        yield frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame, True
    elif isinstance(value, pd.Index) and value.nlevels > 1:
        yield value.to_frame(index=False, allow_duplicates=True), False
    elif isinstance(value, pd.Index):
        yield pd.DataFrame({"value": value}), False
    elif isinstance(value, str | Path):
        if 3 < len(str(value)) < 2000:
            yield pd.DataFrame({"text": [str(value)]}), False
    elif isinstance(value, np.ndarray | pd.api.extensions.ExtensionArray):
        if value.dtype.kind in "OUTM":
            yield pd.DataFrame({"value": np.asarray(value, object).ravel()}), False
    elif type(value) in (list, tuple, set, frozenset, dict) and depth < 3:
        parts = [*value, *value.values()] if isinstance(value, dict) else list(value)
        if parts and isinstance(value, list) and all(isinstance(part, dict) for part in parts):
            yield pd.DataFrame(parts), True
            return
        if texts := [str(part) for part in parts if isinstance(part, str | Path)]:
            yield pd.DataFrame({"value": texts}), False
        for part in islice((part for part in parts if not isinstance(part, str | Path | int | float)), MOST_NESTED):
            yield from _tables_in(part, depth + 1)


def _signature(frame: pd.DataFrame) -> object:
    """It changes with any value that is not a fraction, since only those can be withheld."""
    discrete = frame.select_dtypes(exclude="floating")
    try:
        hashed = pd.util.hash_pandas_object(discrete)
    except TypeError:  # A cell holds a list.
        hashed = pd.util.hash_pandas_object(discrete.astype(str))
    return tuple(map(str, frame)), len(frame), int(hashed.sum())


def _is_new(signature: object) -> bool:
    seen = _seen.setdefault(masking.current(), set())
    is_new = signature not in seen
    seen.add(signature)
    return is_new


def begin_try(variables: dict[str, Any], code: str) -> None:
    """In a kernel of another process, start watching a try."""
    global _labels
    masking.leave_to_caller()
    _remote.close()
    _labels = _remote.enter_context(KernelValues(variables, _keep_for_report).watching(code))


def end_try() -> None:
    """Print what has been found, and the labels of the try's figures."""
    _remote.close()
    _print_report(_labels)


def report(variables: dict[str, Any], about: str) -> None:
    """Print what has been found in the variables."""
    masking.leave_to_caller()
    KernelValues(variables, _keep_for_report).learn(about)
    _print_report(None)


def _keep_for_report(columns: list[Sharing], is_made: bool) -> None:
    _unreported.append((columns, is_made))


def _print_report(answer: object) -> None:
    print(json.dumps([[(list(map(asdict, columns)), is_made) for columns, is_made in _unreported], answer]))
    _unreported.clear()
