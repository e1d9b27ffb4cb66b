"""A person's edits of the figures notebook's cells. Each is kept in a file, since every run makes the notebook anew."""

import json
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ai_scientist_nb.study import layout
from ai_scientist_nb.study.files import fingerprint

if TYPE_CHECKING:
    from ai_scientist_nb.study.folder import Study

PREFIX = "figure-"
FIRST_LINE = "# Your edit of a cell of the figures notebook. Delete this file to undo it. It replaces the code {}.\n"
REPLACED = re.compile(re.escape(FIRST_LINE).replace(r"\{\}", r"(\w*)"))


@dataclass(frozen=True)
class FigureEdit:
    """A cell's code, and the mark of the written code that it replaces."""

    source: str
    replaces: str

    def was_made_from(self, written: str) -> bool:
        """Say whether this is the code that the person edited. A file that they began themselves does not say."""
        return self.replaces in ("", _mark(written))


def file_of(name: str) -> str:
    """Name the file that keeps the edit of a figure's cell."""
    return f"{layout.FIGURE_CODE}/{name}.py"


def marks(source: str, written: str) -> dict[str, str]:
    """Return the metadata by which an edit of a cell is known. `written` is its code before any edit."""
    return {"as_run": _mark(source), "as_written": _mark(written)}


def kept(study: "Study") -> dict[str, FigureEdit]:
    """Return the edits that are in their files, by the figure's name."""
    edits = {}
    for path in sorted(study.root.glob(file_of("[!.]*"))):
        text = study.text(file_of(path.stem)).replace("\r\n", "\n")
        first = REPLACED.match(text)
        edits[path.stem] = FigureEdit(text[first.end() if first else 0 :].strip(), first[1] if first else "")
    return edits


def unkept(study: "Study") -> dict[str, FigureEdit]:
    """Return the edits that are as yet only in the notebook."""
    if not study.edited(notebook := layout.notebook("figures")):
        return {}
    edits = {}
    try:
        for cell in json.loads(study.path(notebook).read_bytes())["cells"]:
            known, source = cell["metadata"].get("scientist", {}), "".join(cell["source"]).strip()
            name = re.fullmatch(rf"{PREFIX}([\w-]+)", cell.get("id", ""))
            if name and "as_run" in known and known["as_run"] != _mark(source):
                edits[name[1]] = FigureEdit(source, re.sub(r"\W", "", known["as_written"]))
    except (ValueError, KeyError, TypeError, AttributeError):  # The run sets a broken notebook aside, and says so.
        return {}
    return edits


def keep(study: "Study") -> None:
    """Put each edit in the notebook into its file."""
    for name, edit in unkept(study).items():
        study.write(file_of(name), f"{FIRST_LINE.format(edit.replaces)}{edit.source}\n".encode())


def _mark(source: str) -> str:
    return fingerprint(source.strip().encode())[:12]
