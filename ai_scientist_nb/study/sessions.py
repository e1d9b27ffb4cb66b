"""`[sessions]` in `study.toml`: what settles the reading of an experiment's files, where they leave it open."""

from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt

from ai_scientist_nb.study.experiments import table_name
from ai_scientist_nb.study.records import Record

Section = Annotated[str, Field(pattern=r"^experiment_\d+(_file_\d+)?$")]


class SessionSettings(Record):
    """What a person has said of one kind of file in one experiment."""

    # A session of this many rows is whole, and one of fewer is not.
    least_rows: PositiveInt | None = None
    # A person's rows past this many are a second session.
    most_rows: PositiveInt | None = None
    # A session of this many rows is known not to be whole.
    more_rows_than: PositiveInt | None = None
    id_column: str | None = None
    earlier_ids: Literal["same people", "other people"] | None = None
    given_data: Literal["analyse"] | None = None


def section(experiment: int, kind: int = 0) -> str:
    """Return the name of an experiment's table, or of that for a further kind of file that each person has."""
    return f"{table_name(experiment)}_file_{kind + 1}" if kind else table_name(experiment)


def setting(name: str, **values: Any) -> dict[str, Any]:
    """Return the part of study.toml that an answer stands for."""
    return {"sessions": {name: values}}
