"""What a `%%scientist` cell asks for."""

import argparse
import shlex
from dataclasses import dataclass
from typing import NoReturn

from ai_scientist_nb.errors import BadInput

MAGIC = "%%scientist"
EXPANDED = "--expanded"
MOST_CHARACTERS = 250_000


@dataclass(frozen=True)
class Task:
    """A cell's request, and its options."""

    text: str
    check: str | None = None
    tries: int | None = None
    model: str | None = None
    blind: bool = False
    expanded: bool = False
    again: bool = False


class _FlagParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{MAGIC}: {message}. Put the task on the lines below, and see {MAGIC}? for the options.")


def parse_task(options: str, text: str) -> Task:
    """Read a task from the options and the body of its cell."""
    parser = _FlagParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--check")
    parser.add_argument("--tries", type=int, choices=range(1, 21), metavar="N")
    parser.add_argument("--model")
    parser.add_argument("--blind", action="store_true")
    parser.add_argument("--again", action="store_true")
    parser.add_argument(EXPANDED, action="store_true")
    try:
        task = Task(text.strip(), **vars(parser.parse_args(shlex.split(options))))
    except ValueError as error:
        parser.error(str(error))
    if not task.text:
        parser.error("the task is empty")
    if len(task.text) > MOST_CHARACTERS:
        parser.error(f"the task is longer than {MOST_CHARACTERS:,} characters")
    return task


def task_in(source: str) -> Task | None:
    """Return the task in a cell's source, or None for an ordinary cell."""
    first, _, rest = source.lstrip().partition("\n")
    magic, _, options = first.strip().partition(" ")
    return parse_task(options, rest) if magic == MAGIC else None


def marked_expanded(source: str) -> str:
    """Return a task's source, marked as having its code already."""
    first, _, rest = source.lstrip().partition("\n")
    return f"{first.replace(' --again', '').replace(MAGIC, f'{MAGIC} {EXPANDED}', 1)}\n{rest}"
