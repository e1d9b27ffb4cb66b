"""A manuscript's source, cut into the paragraphs, headings and other blocks that can be changed one at a time."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from ai_scientist_nb.documents.numbering import BLOCK, CAPTION, FIGURE, NEW_CAPTION, WORDS, is_table
from ai_scientist_nb.writeup.document import Manuscript

ITEM = re.compile(r" *(?:[-*+]|\d+[.)]) ")
NOT_PROSE = re.compile(r"\||!\[|(?:Table)?: |:::|```|~~~|\$\$|\[\^|<!--|>| {4}")


def blocks_of(source: str) -> list[str]:
    """Return the blocks. A fenced division is one, and so is each heading and each item of a list."""
    blocks, depth = list[str](), 0
    for block in (found[0].rstrip() for found in BLOCK.finditer(source)):
        if depth > 0:
            blocks[-1] += f"\n\n{block}"
        elif ITEM.match(block):
            blocks += re.split(rf"\n(?={ITEM.pattern})", block)
        else:
            blocks += block.split("\n", 1) if block.startswith("#") else [block]
        if not block.startswith(("```", "~~~")):
            depth += len(re.findall(r"(?m)^:::+ *[^\s:]", block)) - len(re.findall(r"(?m)^:::+ *$", block))
    return blocks


def joined(blocks: Iterable[str]) -> str:
    """Return the source that has these blocks."""
    text, was_item = "", False
    for block in filter(str.strip, blocks):
        is_item = bool(ITEM.match(block))
        text, was_item = text + ("\n" if is_item and was_item else "\n\n") + block, is_item
    return text.lstrip("\n") + "\n"


def is_prose(block: str) -> bool:
    """Say whether a block is a paragraph, a heading or an item of a list."""
    return bool(ITEM.match(block)) or not (NOT_PROSE.match(block) or is_table(block))


def with_caption(blocks: list[str], label: str, title: str) -> list[str]:
    """Return the blocks, with this title for the table or figure of a label."""
    caption = f": {title} {{#{label}}}"
    for at, block in enumerate(blocks):
        if (found := NEW_CAPTION.fullmatch(block)) and found["label"] == label:
            return [*blocks[:at], caption, *blocks[at + 1 :]]
    at = blocks.index("## References") if "## References" in blocks else len(blocks)
    while at and not is_prose(blocks[at - 1]):  # Under a table, it would be that table's.
        at -= 1
    return [*blocks[:at], caption, *blocks[at:]]


def with_notes(blocks: list[str]) -> list[list[str]]:
    """Group the blocks, so that a table or a figure is one unit with its caption and its note."""
    units: list[list[str]] = []
    for before, block in pairwise(["", *blocks]):
        if before and not is_prose(before) and block.startswith((": ", "::: note")):
            units[-1].append(block)
        else:
            units.append([block])
    return units


def numbered_caption(block: str) -> re.Match[str] | None:
    """Match a block of a filled-in paper, if it is a figure or a table's caption."""
    found = FIGURE.fullmatch(block) or CAPTION.fullmatch(block)
    return found if found and found["label"] and re.match(r"\*\*\w+ S?\d+\.\*\* ", found["title"]) else None


def mentions_in(manuscript: Manuscript, filled: str) -> Iterator[tuple[str, str]]:
    """Yield what a reader calls each table, figure, panel and equation that has a label, and its mention."""
    for label, number in re.findall(r"::: \{#(eq:\S+) \.equation number=(\d+)\}", filled):
        yield f"{WORDS['eq']} {number}", f"@{label}"
    for found in filter(None, map(numbered_caption, blocks_of(filled))):
        name, label = found["title"][2:].partition(".**")[0], found["label"]
        if ":no." not in label:
            yield name, f"@{label}"
        if label.startswith("fig:") and (figure := manuscript.figures.get(label.removeprefix("fig:"))):
            yield from ((name + letter, f"@fig:{panel}") for panel, letter in figure.panels.items())
