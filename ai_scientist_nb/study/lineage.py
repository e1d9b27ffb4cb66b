"""`records/lineage.json`: what a study took from earlier ones, and how often its data have been used."""

from pathlib import Path

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.files import digest
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.records import Record, load

EARLIER_FOLDER = "earlier"
INHERITED = (layout.LOCK, layout.RESULTS, layout.IDEAS, layout.NEXT)


class Earlier(Record):
    """A study that this one follows: each hypothesis with its outcome, and the `ideas` that it left untested."""

    question: str
    findings: list[str]
    ideas: list[str] = []


class Reuse(Record):
    """A data file on which `studies` others tested `earlier_hypotheses`. `hypotheses` adds this study's."""

    file: str
    studies: int
    earlier_hypotheses: int
    hypotheses: int


class Lineage(Record):
    """The studies that this one follows, and its data files that others have used."""

    earlier: list[Earlier] = []
    reuse: list[Reuse] = []


def identity(lock: Lock) -> str:
    """Return a key that a study shares with its copies, wherever they are moved and however far they have got."""
    first = lock.versions[0]
    return digest([first.locked, first.sha256, first.data])[:8]


def inheritance(folder: Path) -> dict[str, Path]:
    """Return the records to copy from an earlier study, with those that it had from studies before it."""
    if not all((folder / name).is_file() for name in (layout.SETTINGS, layout.LOCK, layout.RESULTS)):
        raise BadInput(f"{folder} is not a study with tested hypotheses, so there is nothing to follow up.")
    key = identity(load(Lock, folder / layout.LOCK))
    files = {file.name: file for file in sorted((folder / EARLIER_FOLDER).glob("*.json"))}
    files |= {f"{key}.{Path(name).name}": folder / name for name in INHERITED if (folder / name).is_file()}
    return {f"{EARLIER_FOLDER}/{name}": file for name, file in files.items()}
