"""Make the results, figures, documents and notebooks of a scrubbed copy again, from what it still holds."""

import json
import re
from itertools import zip_longest
from typing import Any

from ai_scientist_nb import __version__
from ai_scientist_nb.documents.typeset import typeset
from ai_scientist_nb.execution.notebooks import encoded
from ai_scientist_nb.pipeline import replay
from ai_scientist_nb.pipeline.stages import stage_notebook
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.differences import in_records
from ai_scientist_nb.study.files import file_fingerprint, write_atomically
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup.draft import Review
from ai_scientist_nb.writeup.review.letter import letter
from ai_scientist_nb.writeup.review.stage import LETTER

FRACTION = re.compile(r"(?<![\w.])\d*\.\d+(?![\w.]\w)")


def remake(original: Study, copy: Study) -> None:
    """Pictures and pages cannot be scrubbed, so nothing that a notebook made or showed is copied."""
    for path in copy.root.glob("preregistration*/*.md"):
        for kind in ("pdf", "docx"):
            write_atomically(path.with_suffix(f".{kind}"), typeset(path.read_text("utf-8"), kind, copy.root))
    if copy.has(layout.REVIEW):
        write_atomically(copy.path(LETTER), letter(copy.load(Review, layout.REVIEW)).encode())
    notebooks = {name: stage_notebook(name, copy) for name in copy.route if name in copy.state.finished}
    persons = [
        name
        for name in original.state.written | original.state.imported
        if layout.is_editable(name) and original.is_persons(name)
    ]
    _restamp(copy, persons)
    with replay.kernel_for(copy, bool(replay.own_code(copy, notebooks))) as kernel:
        for name, notebook in notebooks.items():
            if replay.how_replayed(name, copy) != "skipped":
                notebook = replay.replayed(copy, name, notebook, kernel)
            write_atomically(copy.path(layout.notebook(name)), encoded(notebook))
            _restamp(copy, persons)
            if name == copy.kind:
                _check_results(original, copy)
    _check_text(original, copy)
    for path in copy.root.glob(layout.notebook("*")):
        write_atomically(path, path.read_bytes().replace(json.dumps(str(copy.root))[1:-1].encode(), b"."))
    with copy.changing_state() as state:
        for name, finished in state.finished.items():
            finished.time, finished.notices = original.state.finished[name].time, []
    _restamp(copy, persons)


def _restamp(copy: Study, persons: list[str]) -> None:
    """Record the files as they now are. `persons` are those that a person wrote or edited, which they stay."""
    files = (path.relative_to(copy.root).as_posix() for path in copy.root.rglob("*") if path.is_file())
    ours = [name for name in files if "/." not in f"/{name}" and name not in (layout.STATE, layout.SETTINGS)]
    with copy.changing_state() as state:
        state.written = {name: [str(file_fingerprint(copy.path(name)))] for name in ours}
        theirs = [name for name in (*state.imported, *persons) if name in state.written]
        raw_names = [name for name in state.imported if name.startswith("data/")]
        state.imported = dict.fromkeys(raw_names, "") | {name: state.written[name][0] for name in theirs}
        for stage, finished in state.finished.items():
            raw = {name: digest for name, digest in finished.inputs.items() if name.startswith("data/")}
            finished.inputs, finished.release = raw | copy.inputs_of(stage), __version__


def _check_results(original: Study, copy: Study) -> None:
    was, now = (_numbers(json.loads(each.text(layout.RESULTS))) for each in (original, copy))
    for difference in in_records(was, now, may_add=True):
        raise replay.ReplayFailed(f"In {layout.RESULTS}, {difference}.")


def _check_text(original: Study, copy: Study) -> None:
    """The paper must still give the same statistics. An earlier release's may have given others."""
    if (made := original.state.finished.get("document")) and made.release == __version__:
        was, now = (FRACTION.findall(each.text(layout.MANUSCRIPT)) for each in (original, copy))
        for old, new in zip_longest(was, now, fillvalue="nothing"):
            if old != new:
                raise replay.ReplayFailed(f"Where {layout.MANUSCRIPT} gives {old}, the copy's gives {new}.")


def _numbers(value: Any) -> Any:
    """Results without the names of levels, which may have been recoded."""
    if isinstance(value, dict):
        kept = {key: part for key, part in value.items() if key == "verdict" or not isinstance(part, str)}
        return {
            key: part if key == "verdict" else _numbers(list(part.values()) if key == "shares" else part)
            for key, part in kept.items()
        }
    return [_numbers(each) for each in value if not isinstance(each, str)] if isinstance(value, list) else value
