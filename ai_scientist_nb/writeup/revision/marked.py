"""The paper with its changes marked, from the filled-in Markdown of two versions."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from ai_scientist_nb import __version__
from ai_scientist_nb.documents.numbering import CAPTION, FIGURE
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.files import digest, file_fingerprint
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup.document import Manuscript
from ai_scientist_nb.writeup.revision.blocks import ITEM, blocks_of, is_prose, joined, with_notes

BEFORE, CHANGES, VERSION = "before.md", "changes.pdf", "version.txt"
KEY = "In this copy, [new text is underlined]{.inserted} and [removed text is struck out]{.deleted}."
BRACKETS = r"\[(?:\\.|[^\[\]\\]|\[(?:\\.|[^\[\]\\])*\])*\]"
# A word, with the whole of any markup that it is in.
WORD = re.compile(
    rf"(?:\\.|{BRACKETS}(?:\{{[^{{}}]*\}})?|`[^`]+`|\$\$?[^$]+\$\$?|(?P<stars>\*{{1,3}})(?=\S)(?:\\.|[^\\])+?(?<!\*)(?P=stars)(?!\*)"
    r"|~~.+?~~|\S)+",
    re.S,
)
LINK = re.compile(r"\[([^\[\]]*)\]\(#[^()]*\)")
START = re.compile(rf"#+ |{ITEM.pattern}|\*\*(?:Table|Figure) S?\d+\.\*\* |")
DIVISION = re.compile(r"(?s)(::: [\w-]+\n)(.*\S.*)(\n:::)")
# Two paragraphs that share less than this are not versions of one another.
SAME_PARAGRAPH = 0.4


def save_marked(study: Study, folder: str) -> None:
    """Store the marked paper in a revision's folder, and note which version of the paper the folder is now of."""
    study.write(f"{folder}/{CHANGES}", marked_paper(study, folder))
    study.write(f"{folder}/{VERSION}", version_of(study).encode())


def marked_paper(study: Study, folder: str) -> bytes:
    """Typeset the paper with all that has changed since the version that this folder keeps."""
    text = with_changes(study.text(f"{folder}/{BEFORE}"), study.text(layout.MANUSCRIPT))
    return Manuscript(study, "").paper(text).as_file("pdf")


def version_of(study: Study) -> str:
    """Return a line that changes with the paper's words, its look, or the release that would typeset it."""
    paper = study.path(layout.MANUSCRIPT)
    return f"{__version__} {digest([file_fingerprint(each) for each in (paper, paper.with_suffix('.pdf'))])}\n"


def with_changes(before: str, after: str) -> str:
    """Return the later version, with what it added in `.inserted` spans and what it removed in `.deleted` ones."""
    old, new = with_notes(blocks_of(before)), with_notes(blocks_of(after))
    blocks = []
    for tag, a, a_end, b, b_end in SequenceMatcher(
        None, list(map(_key, old)), list(map(_key, new)), False
    ).get_opcodes():
        if tag == "equal":
            blocks += [block for unit in new[b:b_end] for block in unit]
        else:
            blocks += _changed(old[a:a_end], new[b:b_end], old, new)
    text, found = re.subn(r"(?m)^::: author-note$", rf"\g<0>\n{KEY}\n", joined(blocks), count=1)
    return text if found else f"::: author-note\n{KEY}\n:::\n\n{text}"


def _key(unit: list[str]) -> str:
    """A table's number is no change of its own."""
    return re.sub(r"\*\*(?:Table|Figure) S?\d+\.\*\* ", "", "\n\n".join(unit))


def _label(unit: list[str]) -> str:
    found = None if is_prose(unit[0]) else re.search(r"\{#((?:tbl|fig):[^\s}]+)", "\n".join(unit))
    return found[1] if found else ""


def _changed(
    old: list[list[str]], new: list[list[str]], all_old: list[list[str]], all_new: list[list[str]]
) -> Iterator[str]:
    """Tables and figures are paired by their labels, wherever they stand."""
    floats, kept = {_label(unit): unit for unit in all_old}, set(map(_label, all_new))
    rest = [unit for unit in old if not (_label(unit) and _label(unit) in kept)]
    for number, unit in enumerate(new):
        if not any(_likeness(each[0], later[0]) >= SAME_PARAGRAPH for each in rest for later in new[number:]):
            yield from (block for each in rest for block in _removed(each))
            rest = []
        scores = [0.0 if _label(unit) else _likeness(each[0], unit[0]) for each in rest]
        was = floats.get(_label(unit), []) if _label(unit) else []
        if scores and max(scores) >= SAME_PARAGRAPH:
            at = scores.index(max(scores))
            yield from (block for each in rest[:at] for block in _removed(each))
            was, rest = rest[at], rest[at + 1 :]
        yield from (_block(was[at] if at < len(was) else "", block) for at, block in enumerate(unit))
    yield from (block for each in rest for block in _removed(each))


def _likeness(old: str, new: str) -> float:
    if (is_prose(old), old.startswith("#")) != (is_prose(new), new.startswith("#")):
        return 0.0
    matches = SequenceMatcher(None, old.split(), new.split(), False).get_matching_blocks()
    return sum(each.size for each in matches) / min(len(old.split()), len(new.split()))


def _removed(unit: list[str]) -> Iterator[str]:
    for block in unit:
        if is_prose(block):
            yield _text(block, "").removeprefix("# ")
        elif found := FIGURE.fullmatch(block) or CAPTION.fullmatch(block):
            yield _span([found["title"]], "deleted")
        elif found := DIVISION.fullmatch(block):
            yield _text(found[2], "")


def _block(old: str, new: str) -> str:
    if is_prose(new):
        return _text(old, new)
    for pattern, part in ((FIGURE, "title"), (CAPTION, "title"), (DIVISION, 2)):
        if (found := pattern.fullmatch(new)) and "\n\n" not in found[part] and not found[part].startswith("$$"):
            was = pattern.fullmatch(old)
            return new[: found.start(part)] + _text(was[part] if was else "", found[part]) + new[found.end(part) :]
    if not new.startswith("| "):
        return new
    rows = [[line[2:-2].split(" | ") for line in text.splitlines()] for text in (old, new)]
    cells = {(r, c): cell for r, row in enumerate(rows[0]) for c, cell in enumerate(row)}
    lines = [[_words(cells.get((r, c), ""), cell) for c, cell in enumerate(row)] for r, row in enumerate(rows[1])]
    lines_as_text = ["| " + " | ".join(line) + " |" for line in lines]
    return "\n".join([lines_as_text[0], new.splitlines()[1], *lines_as_text[2:]])


def _text(old: str, new: str) -> str:
    was, now = (found[0] if (found := START.match(each)) else "" for each in (old, new))
    return (now if new else was) + _words(old[len(was) :], new[len(now) :])


def _words(old: str, new: str) -> str:
    was, now = ([found[0] for found in WORD.finditer(each)] for each in (old, new))
    # A word or two that happen to be in both would chop a new sentence into pieces.
    same = [
        (a, b, size)
        for a, b, size in SequenceMatcher(None, was, now, False).get_matching_blocks()
        if size > 2 or a == b == 0 or (a + size, b + size) == (len(was), len(now))
    ]
    parts, a_at, b_at = [], 0, 0
    for a, b, size in same:
        parts += [_span(was[a_at:a], "deleted"), _span(now[b_at:b], "inserted"), *now[b : b + size]]
        a_at, b_at = a + size, b + size
    return " ".join(filter(None, parts))


def _span(words: list[str], kind: str) -> str:
    """What a removed mention led to may be gone."""
    text = LINK.sub(r"\1", " ".join(words)) if kind == "deleted" else " ".join(words)
    return f"[{text}]{{.{kind}}}" if words else ""
