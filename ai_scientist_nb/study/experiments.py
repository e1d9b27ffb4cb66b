"""What the experiments of one study are called, and which files and tables belong to each."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ai_scientist_nb.errors import BadInput, NeedsPerson
from ai_scientist_nb.study import layout

MOST_EXPERIMENTS = 10


def title(number: int) -> str:
    """Return an experiment's name in prose."""
    return f"Experiment {number}"


def table_name(number: int) -> str:
    """Return the name of an experiment's table of data."""
    return f"experiment_{number}"


def experiment_of(table: str, among: int = MOST_EXPERIMENTS) -> int:
    """Return the number of the experiment that a table is named after, or else 1."""
    found = re.match(r"(?i)experiment[ _-]?([1-9]\d?)(?![^\W_])", table)
    return int(found[1]) if found and int(found[1]) <= among else 1


def plan_file(number: int) -> str:
    """Return the name of an experiment's plan."""
    return layout.PLAN if number == 1 else f"plan-{number}.toml"


@contextmanager
def errors_in(number: int) -> Iterator[None]:
    """Make errors in the block name this experiment's plan, where the checks name the first one's."""
    try:
        yield
    except (BadInput, NeedsPerson) as error:
        error.args = (str(error).replace(layout.PLAN, plan_file(number)),)
        raise


def preregistration_folder(number: int) -> str:
    """Return the folder of an experiment's preregistration."""
    folder = layout.PREREGISTRATION.partition("/")[0]
    return f"{folder}-{number}" if number > 1 else folder


def measure_name(name: str, number: int) -> str:
    """Return the key of a measure's reliability, since experiments share their measures' names."""
    return name if number == 1 else f"{name} ({title(number)})"
