"""What `data=` may be in a kernel: paths, DataFrames, and the names of variables that hold them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from IPython import get_ipython

from ai_scientist_nb.errors import BadInput

# A study knows corrected data by where they came from, so this place is the same each time.
FOLDER = Path(".scientist", "frames")


def user_variables() -> dict[str, Any]:
    """Return the kernel's variables, without its history. Outside IPython there are none."""
    variables = getattr(get_ipython(), "user_ns", {})
    return {name: value for name, value in variables.items() if not name.startswith("_")}


def paths_and_frames(data: Any) -> tuple[list[str], dict[str, Any]]:
    """Sort what was given into paths, and frames by their names. A frame with no name takes its variable's."""
    paths, frames, variables = list[str](), dict[str, Any](), user_variables()
    if isinstance(data, Mapping):
        pairs = list(data.items())
    else:
        pairs = [(None, each) for each in (data if isinstance(data, list | tuple) else [data])]
    for name, given in pairs:
        if name is None and isinstance(given, str) and given in variables and _is_frame(variables[given]):
            if Path(given).exists():
                raise BadInput(f"{given} is both a variable and a path. Write ./{given}, or give the table a new name.")
            name, given = given, variables[given]
        if name is None and isinstance(given, str | Path):
            paths.append(str(given))
            continue
        if not _is_frame(given):
            takes = "a path, a DataFrame, a list of those, or a dict of DataFrames"
            raise BadInput(f"{name or 'data'} is a {type(given).__name__}. Data are {takes}.")
        if name is None:
            name = next((own for own, value in variables.items() if value is given), "data")
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w -]{0,99}", name):
            raise BadInput(f"{name!r} cannot name a table. Use letters, digits, spaces and underscores.")
        if name.casefold() in map(str.casefold, frames):
            raise BadInput(f'Two tables are both called "{name}". Name them, as in data={{"trials": a, "people": b}}.')
        frames[name] = given
    return paths, frames


@contextmanager
def as_files(data: Any, within: str = "") -> Iterator[list[str]]:
    """Yield the path of each file or frame. A frame's file lasts only for the block, in which a study copies it."""
    paths, frames = paths_and_frames(data)
    with frame_files(frames, FOLDER / within) as files:
        for name, file in files.items():
            from ai_scientist_nb.data.in_memory import write_frame

            write_frame(frames[name], file)
        yield [*paths, *map(str, files.values())]


@contextmanager
def frame_files(frames: Mapping[str, Any], folder: Path) -> Iterator[dict[str, Path]]:
    """Yield the place for each frame's file, and remove the files afterwards."""
    files = {name: folder.resolve() / f"{name}.parquet" for name in frames}
    try:
        if files:
            folder.mkdir(parents=True, exist_ok=True)
        yield files
    finally:
        for file in files.values():
            file.unlink(missing_ok=True)


def _is_frame(value: object) -> bool:
    from ai_scientist_nb.data.in_memory import is_frame  # It loads pandas, which paths alone do not need.

    return is_frame(value)
