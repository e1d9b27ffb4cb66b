"""Where an experiment's files turn up."""

from datetime import UTC, datetime
from importlib.metadata import entry_points
from pathlib import Path
from typing import Protocol

from ai_scientist_nb.errors import BadInput, suggestion
from ai_scientist_nb.platforms.pavlovia import Pavlovia, project_of
from ai_scientist_nb.study import archives
from ai_scientist_nb.study.collection import Collection
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.recruitment import INCOMING, located

GROUP = "ai_scientist_nb.sources"


class Source(Protocol):
    """A place where files arrive. A plug-in is made from what follows `scheme:` in `source`, and `offline`."""

    name: str
    # What to try when people have finished and there are no files.
    why_empty: str

    def listing(self) -> dict[str, str]:
        """Return each file's name, and something that changes whenever its content does."""

    def read(self, name: str) -> bytes:
        """Return the content of a file in the listing."""

    def close(self) -> None:
        """Close any connection."""


class Folder:
    """A `Source` that is a folder on this machine."""

    why_empty = "Check where the experiment saves its files."

    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise BadInput(f"collection: there is no folder {path}. Make it, or correct source.")
        self.path, self.name = path, str(path)

    def listing(self) -> dict[str, str]:
        stats = {name: file.stat() for name, file in archives.files_in(self.path, may_be_empty=True).items()}
        return {name: f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}" for name, stat in stats.items()}

    def read(self, name: str) -> bytes:
        return (self.path / name).read_bytes()

    def changed(self, name: str) -> str:
        """Return when a file was last written."""
        return datetime.fromtimestamp((self.path / name).stat().st_mtime, UTC).isoformat(timespec="seconds")

    def close(self) -> None:
        pass


def source_for(collection: Collection, study: Study, offline: bool) -> Source | None:
    """Return the source that the plan names, or None if files come only by being put in the study's own folder."""
    given = collection.source
    if project := project_of(given or collection.url or ""):
        return Pavlovia(project, offline)
    if not given or located(study, given) == study.path(INCOMING):
        return None
    scheme, _, rest = given.partition(":")
    if not (rest and scheme.isidentifier() and len(scheme) > 1):  # One letter is a Windows drive.
        return Folder(located(study, given))
    if scheme == "pavlovia":
        return Pavlovia(rest.strip("/ "), offline)
    if scheme not in (added := entry_points(group=GROUP)).names:
        known = suggestion(scheme, ["pavlovia", *sorted(added.names)])
        raise BadInput(f'collection: source is a folder or KIND:NAME, and there is no kind "{scheme}"; {known}')
    return added[scheme].load()(rest, offline)
