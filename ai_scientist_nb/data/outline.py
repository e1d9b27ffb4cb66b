"""A codebook as a model is shown it. However wide the tables, it fits a prompt."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, groupby

import pandas as pd

from ai_scientist_nb.data import masking
from ai_scientist_nb.data.codebook import Column, TableEntry, describe_frame
from ai_scientist_nb.data.frames import plain_frame
from ai_scientist_nb.data.shapes import design_of, shapes_of
from ai_scientist_nb.data.sharing import sharing_of

CHARACTERS = 12_000
MOST_WARNINGS = 8


def outline(
    tables: Sequence[TableEntry],
    focus: str = "",
    characters: int = CHARACTERS,
    frames: Mapping[str, pd.DataFrame] | None = None,
    unit: Sequence[str] = (),
) -> str:
    """Describe tables to a model. Columns that `focus` names keep their full lines, and others are cut to fit.

    With their `frames`, it adds each column's distribution and the rows of each `unit`, where there is room.
    """
    parts: dict[str, str] = {}
    for done, table in enumerate(sorted(tables, key=lambda table: len(table.columns))):
        room = (characters - sum(map(len, parts.values()))) // (len(tables) - done)
        head = f'Table "{table.name}", {_size(table)}:'
        useful = [each for each in table.warnings if not each.startswith(("No values", "The same value"))]
        warnings = [f"Note: {masking.mask(each, is_data=True)[:300]}" for each in useful]
        tail = warnings[: min(MOST_WARNINGS, room // 800)]
        shapes = None
        if frames and table.name in frames:
            shapes = shapes_of(table, frames[table.name], unit)
            tail = [*filter(None, [design_of(table, frames[table.name], unit)]), *tail]
        room -= len(head) + sum(map(len, tail))
        parts[table.name] = "\n".join([head, *_columns(table, focus, room, shapes), *tail])
    return "\n\n".join(parts[table.name] for table in tables)


def outline_of(frame: pd.DataFrame, characters: int = 4000) -> str:
    """Describe anyone's DataFrame to a model, and withhold its rare values from now on."""
    table = describe_frame("", plain := plain_frame(frame))
    masking.learn(lambda: sharing_of(plain), is_made=True)
    return "\n".join([_size(table), *_columns(table, "", characters)])


def _size(table: TableEntry) -> str:
    size = f"{table.rows} rows from {table.files} files" if table.files else f"{table.rows} rows"
    if table.participant and table.participants != table.rows:
        size += f", for {table.participants} different values of {table.participant}"
    shared = [f'{count} with "{name}"' for name, count in (table.shared or {}).items()]
    return f"{size} ({table.participant} values in common: {', '.join(shared[:8])})" if shared else size


def _columns(table: TableEntry, focus: str, room: int, shapes: Mapping[str, str] | None = None) -> list[str]:
    table = table.model_copy(update={"columns": [column.with_placeholders() for column in table.columns]})
    flags = [column.name for column in table.columns if column.kind == "constant" and column.missing]
    idle = [c.name for c in table.columns if c.kind in ("constant", "empty") and c.name not in flags]
    used = [column for column in table.columns if column.kind not in ("constant", "empty")]
    kinds = {"one value on some rows, empty on the others": flags, "the same throughout": idle}
    last = [f"- {_names(names, room // 20)}: {what}" for what, names in kinds.items() if names]
    for width, told in ((200, shapes), (200, None), (70, None)):
        if _length(lines := [_line(column, table, width, told) for column in used] + last) <= room:
            return lines
    named = [column for column in used if column.name == table.participant or _is_named(column.name, focus)]
    first = _fitting([_line(column, table, 120) for column in named], room // 2)
    shown = {column.name for column in named[: len(first)]}
    rest = [column for column in used if column.name not in shown]
    room -= _length(first + last) + 100
    ways: list[Callable[[Column], str]] = [
        lambda column: shortened(column.summary(), 200),
        lambda column: shortened(column.summary(), 60) if column.kind == "category" else column.kind,
        lambda column: column.kind,
    ]
    for way in ways:
        groups = defaultdict(list)
        for column in rest:
            groups[way(column)].append(column.name)
        in_all = [f"- {_names(names, 10**9)}: {what}" for what, names in groups.items()]
        for lines in (_by_rows(rest, table, way), in_all):
            if _length(lines) <= room:
                return first + lines + last
    return first + [f"- {_names(names, room // len(groups) - 40)}: {what}" for what, names in groups.items()] + last


def _by_rows(columns: list[Column], table: TableEntry, way: Callable[[Column], str]) -> list[str]:
    """In an experiment's log, how many rows have a column is the sign of which task it belongs to."""
    blocks: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for column in columns:
        filled = table.rows - column.missing if column.missing > table.rows / 2 else table.rows
        blocks[filled][way(column)].append(column.name)
    lines = []
    for filled, groups in sorted(blocks.items(), reverse=True):
        lines += [f"Only on {filled} rows:"] if filled < table.rows else []
        lines += [f"- {_names(names, 10**9)}: {what}" for what, names in groups.items()]
    return lines


def _line(column: Column, table: TableEntry, width: int, shapes: Mapping[str, str] | None = None) -> str:
    summary = column.summary()
    facts = [summary if len(summary) <= 3 * width else f"{shortened(summary, 3 * width)} ({column.distinct} in all)"]
    facts += [f"in {column.unit}"] if column.unit and column.unit not in column.name else []
    if column.missing > 0.05 * table.rows:
        facts.append(f"only on {table.rows - column.missing} rows")
    elif column.missing and shapes:
        facts.append(f"{column.missing} missing")
    facts += filter(None, [(shapes or {}).get(column.name)])
    facts += [f"one value per {table.participant}"] if column.varies == "between" else []
    facts += [f'"{column.description[:width]}"'] if column.description else []
    return f"- {column.name}: {'; '.join(facts)}"


def shortened(values: str, room: int) -> str:
    """Cut a list of values between two of them, since the start of one might not be recognised as withheld."""
    if len(values) <= room:
        return values
    whole = values[:room].rpartition(", ")[0]
    return f"{whole}, ..." if whole else f"{values[:room]}..."


def _is_named(name: str, focus: str) -> bool:
    return name.casefold() in focus.casefold() and bool(re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", focus))


def _names(names: list[str], room: int) -> str:
    """With runs such as q1, q2, q3, q4 written as q1..q4."""

    def run(pair: tuple[int, str]) -> object:
        numbered = re.fullmatch(r"(.*?)(\d{1,9})(\D*)", pair[1])
        return (numbered[1], int(numbered[2]) - pair[0], numbered[3]) if numbered else pair

    runs = [[name for _, name in members] for _, members in groupby(enumerate(names), run)]
    spelt = [f"{each[0]}..{each[-1]}" if len(each) > 3 else ", ".join(each) for each in runs]
    shown = _fitting(spelt, room)
    left = sum(map(len, runs[len(shown) :]))
    return ", ".join(shown) + (f" and {left} more columns" if left else "")


def _fitting(lines: list[str], room: int) -> list[str]:
    """Return as many of the first lines as fit, with two characters between them."""
    return [line for line, end in zip(lines, accumulate(len(line) + 2 for line in lines), strict=True) if end <= room]


def _length(lines: list[str]) -> int:
    return sum(len(line) + 1 for line in lines)
