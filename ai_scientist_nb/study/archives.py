"""A folder of data files as one zip, so that a study holds and hashes it like any other file."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path, PurePath

from ai_scientist_nb.errors import BadInput

MAX_FILES = 20_000
MAX_BYTES = 2 * 1024**3


def is_litter(name: PurePath) -> bool:
    """Return whether a file is one that operating systems and editors leave beside people's own."""
    hidden = any(part.startswith((".", "~$")) or part == "__MACOSX" for part in name.parts)
    return hidden or name.name.casefold() in ("thumbs.db", "desktop.ini")


def check_size(name: str, sizes: list[int]) -> None:
    """Check that a folder or archive has files, and is within the limits on their number and size."""
    if not sizes:
        raise BadInput(f"{name} holds no files.")
    if len(sizes) > MAX_FILES or sum(sizes) > MAX_BYTES:
        raise BadInput(f"{name} is past the limit of {MAX_FILES:,} files or {MAX_BYTES:,} bytes. Give a part of it.")


def files_in(folder: Path, may_be_empty: bool = False) -> dict[str, Path]:
    """Return a folder's files by their names within it. A study inside it is no part of the data."""
    files: dict[str, Path] = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        in_study = any((folder / parent / "study.toml").is_file() for parent in name.parents[:-1])
        if path.is_file() and not is_litter(name) and not in_study:
            files[name.as_posix()] = path
        if len(files) > MAX_FILES:
            break
    if files or not may_be_empty:
        check_size(str(folder), [path.stat().st_size for path in files.values()])
    return dict(sorted(files.items()))


def name_in_study(source: Path) -> str:
    """Return the name under which a study keeps a file or folder."""
    return f"{source.resolve().name}.zip" if source.is_dir() else source.name


def content_of(source: Path) -> bytes:
    """Return a file's bytes, or those of a folder as a zip."""
    if not source.is_dir():
        return source.read_bytes()
    return zipped((name, path.read_bytes()) for name, path in files_in(source).items())


def zipped(files: Iterable[tuple[str, bytes]]) -> bytes:
    """Zip the files. They always give the same bytes, since no times are stored and nothing is compressed."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files:
            member = zipfile.ZipInfo(name)
            member.create_system = 3
            archive.writestr(member, content)
    return packed.getvalue()
