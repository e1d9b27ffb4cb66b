"""The rule for what may leave the machine: a value that five units share, or whose column the user has shared."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.data.holders import FEWEST_UNITS, Codes, likely_units
from ai_scientist_nb.data.names import FILE_COLUMN, personhood
from ai_scientist_nb.data.own_words import WORD, own_words
from ai_scientist_nb.data.privacy import FREE_TEXT, MARKED, are_whole, is_identifier, participant_in, private_columns
from ai_scientist_nb.data.row_names import LONG_NUMBER, names_each
from ai_scientist_nb.study.reading import FileReading

FILE = "file"
MEASUREMENT = re.compile(r"[<>≤≥~]? ?[-−+]?\d*[.,]\d+(?:e[-+]?\d+)?%?")


class Design(NamedTuple):
    """What a plan says of a table's rows: the columns that name their units, and those that count cases."""

    subjects: tuple[str, ...] = ()
    weights: tuple[str, ...] = ()


NO_DESIGN = Design()


@dataclass
class Sharing:
    """One column's values, as text and in order, by whether they may leave.

    It `names_units` if nearly each value is one unit's own, and `is_personal` if it is known to say who they are.
    What is shared `is_sure` if participants were counted, or the user said so, and not merely rows.
    """

    column: str
    withheld: list[str] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)
    is_number: bool = False
    names_units: bool = False
    is_personal: bool = False
    is_sure: bool = False


def sharing_of(frame: pd.DataFrame, reading: FileReading | None = None, design: Design = NO_DESIGN) -> list[Sharing]:
    """For each column of a plain frame. One of measurements has no values listed, since they go as they are."""
    reading = reading or FileReading()
    private = private_columns(frame, reading)
    participant = participant_in(frame, private, reading)
    people = Codes.of(frame[participant]) if participant else None
    # A bare "id" that is new on each row may number trials, and not people.
    is_known = reading.participant or (participant and (personhood(participant) > 1 or participant in private))
    units = {} if is_known or (people and people.repeats) else _guessed(frame, private, bool(participant))
    subjects = [name for name in design.subjects if name in frame and not people]
    frequencies = next((frame[name].fillna(0) for name in design.weights if name in frame), None)
    units |= {name: Codes.of(frame[name]) for name in subjects}

    def holders(name: str, own: Codes) -> np.ndarray:
        if frequencies is not None and not private.get(name) and name != participant:
            return np.bincount(own.codes[own.codes >= 0], frequencies[own.codes >= 0], len(own))
        if private.get(name, FREE_TEXT) != FREE_TEXT or name in units or (name == FILE_COLUMN and people is None):
            return np.minimum(own.rows, 1)
        counts = [own.holders(people)] if people and people.repeats else [own.rows]
        counts += [own.holders(unit) for unit in units.values() if own.is_constant_within(unit)]
        return np.min(counts, axis=0)

    def judged(name: str, values: pd.Series) -> Sharing:
        is_number = is_numeric_dtype(values)
        is_personal = name in (participant, FILE_COLUMN, *subjects) or private.get(name, FREE_TEXT) != FREE_TEXT
        if is_number and not private.get(name):
            per_unit = values.groupby(people.codes).first() if people and people.repeats else values
            if not _identifies(values, per_unit, is_personal or name in units):
                return Sharing(name)
        own = Codes.of(values)
        counts = np.full(len(own), FEWEST_UNITS) if name in reading.share else holders(name, own)
        rare, common = (_as_text(own.values[wanted]) for wanted in (counts < FEWEST_UNITS, counts >= FEWEST_UNITS))
        names_units = private.get(name) != FREE_TEXT and len(own) > 1 and (counts == 1).mean() >= 0.8
        is_sure = name in reading.share or people is not None
        withheld = [
            each for each in rare if private.get(name) == MARKED or is_number or not MEASUREMENT.fullmatch(each)
        ]
        return Sharing(name, withheld, common, is_number, bool(names_units), is_personal, is_sure)

    columns = [judged(str(name), values) for name, values in frame.items()]
    shared = {value for column in columns for value in column.shared}
    for column in (column for column in columns if private.get(column.column) != MARKED):
        column.withheld = [value for value in column.withheld if value not in shared]
    return columns


def of_file_names(names: Iterable[str]) -> Sharing:
    """Nothing shows how many people a file's name is about, so each is withheld."""
    return Sharing(FILE, sorted(set(names)), names_units=True, is_personal=True)


def of_table_names(frames: dict[str, pd.DataFrame], participants: dict[str, str | None]) -> Iterator[Sharing]:
    """A table is named after its file, which may be one person's: if it has few units, or is one of several alike."""

    def is_someones(name: str, frame: pd.DataFrame) -> bool:
        if set(WORD.findall(name.lower())) <= own_words() and not re.search(r"\d{3}", name):
            return False
        if column := participants[name]:
            return bool(frame[column].iloc[:100_000].nunique() < FEWEST_UNITS)
        return len(frame) < FEWEST_UNITS or sum(set(other) == set(frame) for other in frames.values()) > 2

    someones = [name for name, frame in frames.items() if is_someones(name, frame)]
    yield of_file_names(someones)
    yield Sharing(FILE, shared=[name for name in frames if name not in someones], is_sure=True)


def _guessed(frame: pd.DataFrame, private: dict[str, str], has_row_ids: bool) -> dict[str, Codes]:
    personal = {name: what for name, what in private.items() if what not in (FREE_TEXT, MARKED)}
    units = likely_units(frame, personal, by_shape_only=has_row_ids)
    return units | ({FILE_COLUMN: files} if len(files := _files(frame)) >= FEWEST_UNITS else {})


def _files(frame: pd.DataFrame) -> Codes:
    return Codes.of(frame[FILE_COLUMN] if FILE_COLUMN in frame else pd.Series([], dtype="str"))


def _identifies(values: pd.Series, per_unit: pd.Series, is_unit: bool) -> bool:
    """Whether these numbers say who a row is. Those that merely count the units, from 1, are codes already."""
    if not values.count() or not are_whole(values):
        return False
    present = per_unit.dropna()
    if values.min() >= 0 and values.max() <= max(99, 2 * values.nunique()):
        return False
    if is_unit or is_identifier(values):
        return True
    return bool(values.min() >= 10 ** (LONG_NUMBER - 1) and present.nunique() >= 0.8 * len(present)) or names_each(
        present
    )


def _as_text(values: Collection[object]) -> list[str]:
    ordered = pd.Index(values).sort_values()
    if is_numeric_dtype(ordered):
        return [f"{each:.0f}" if each % 1 == 0 else repr(each) for each in ordered.tolist()]
    return list(ordered.tolist())
