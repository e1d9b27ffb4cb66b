"""What `scientist implement` is given, checked and turned into the files of a study."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ai_scientist_nb.audit.reading import read_paper
from ai_scientist_nb.errors import BadInput, suggestion
from ai_scientist_nb.implement import digits
from ai_scientist_nb.implement.record import REFERENCE_FOLDER, RIVAL, TASK, ImplementTask
from ai_scientist_nb.implement.rows import Rows
from ai_scientist_nb.literature.passages import sentences
from ai_scientist_nb.platforms.codebases import Codebase
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.files import digest, read_text
from ai_scientist_nb.study.records import validate
from ai_scientist_nb.study.request import Request, checked_data

MOST_CHARACTERS = 30_000
MOST_FILE_BYTES = 1024**2
LONGEST_QUESTION = 400


def task_in(file: Path) -> ImplementTask:
    """Read a Scientist-Bench task file, or an instruction saved as text."""
    if not file.is_file():
        beside = [other.name for other in file.parent.glob("[!.]*") if other.is_file()]
        raise BadInput(f"There is no file {file}; {suggestion(file.name, beside) if beside else 'check the path.'}")
    if file.stat().st_size > MOST_FILE_BYTES:
        raise BadInput(f"{file.name} is too large to be a task. Give papers with --papers.")
    text = read_text(file).strip()
    if file.suffix.casefold() != ".json" and not text.startswith("{"):
        return ImplementTask(instruction=text)
    try:
        given = json.loads(text)
        papers = given.get("source_papers") or []
        found = {
            "instruction": given.get("task1") or "",
            "problem": given.get("task2") or "",
            "references": [{"title": paper["reference"], "usage": paper.get("usage") or ""} for paper in papers],
            "rival_title": given.get("target") or "",
            "rival_abstract": given.get("abstract") or "",
        }
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{file.name} cannot be read: {error}.") from error
    except (AttributeError, TypeError, KeyError) as error:
        raise BadInput(
            f'{file.name} is not a Scientist-Bench task: one object, whose "source_papers" each have a "reference".'
        ) from error
    return validate(ImplementTask, found, file.name)


def requested(
    request: Request, instruction: str, file: Path | None, references: Sequence[Path], rival: Path | None
) -> Request:
    """Return the request with the task, the reference code and the rival among its files. Nothing is created yet."""
    if instruction and file:
        raise BadInput("Give the instruction in quotes or in a --task file, not both. --notes adds to either.")
    request = _with_digits(request) if request.data == (digits.NAME,) else request
    settings, is_new = request.resulting_settings(), not (request.folder / layout.SETTINGS).is_file()
    files, changes = dict(request.files), dict(request.settings)
    if instruction or file or is_new:
        task = task_in(file.expanduser()) if file else ImplementTask(instruction=instruction.strip())
        text = (task.problem if settings.implement.open_ended else "") or task.instruction or task.problem
        if not (text.strip() or (request.papers and not file)):
            where = f'{file.name} holds no instruction ("task1") or problem ("task2").' if file else ""
            raise BadInput(where or "Say what to implement: in quotes, in a --task file, or by --papers to build on.")
        if max(len(task.instruction), len(task.problem)) > MOST_CHARACTERS:
            raise BadInput(f"The task is longer than {MOST_CHARACTERS:,} characters. Give papers with --papers.")
        files[TASK], changes["question"] = task.encoded(), _gist(text)
    if is_new and (settings.roles.get("code") or settings.model) in ("none", "builtin"):
        raise BadInput("Implementing a method takes a model that writes code well. Name one with --model.")
    if request.data:
        Rows.read(list(map(checked_data, request.data)), settings)
    elif not settings.data:
        raise BadInput("No data were given. Add --data PATH, or try --data example:digits.")
    for path in dict.fromkeys(path.expanduser().resolve() for path in references):
        codebase = Codebase.at(path)
        name = f"{REFERENCE_FOLDER}/{codebase.name.lstrip('.')}"
        if f"{name}.zip".casefold() in map(str.casefold, files):
            name += f"-{digest(path.parts[-2:])[:6]}"
        files[f"{name}.zip"] = codebase.zipped()
    if rival:
        files[RIVAL] = read_paper(rival.expanduser()).raw.encode()
    return replace(request, files=files, settings=changes)


def _with_digits(request: Request) -> Request:
    own = {"target": [digits.TARGET]} | request.settings.get("implement", {})
    settings = request.settings | {"data": [digits.FILE], "implement": own}
    return replace(request, data=(), settings=settings, files=request.files | {digits.FILE: digits.content()})


def _gist(text: str) -> str:
    """The first sentence, which the literature is searched by."""
    lines = [re.sub(r"^\s*(?:\d+[.)]|[-*#]+)\s+|\*\*", "", line) for line in text.splitlines() if line.strip()]
    first = next(iter(sentences(lines[0])), "") if lines else ""
    return first if len(first) <= LONGEST_QUESTION else first[:LONGEST_QUESTION].rpartition(" ")[0]
