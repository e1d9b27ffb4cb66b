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
from ai_scientist_nb.data.repeated_ids import is_ascending
from ai_scientist_nb.data.row_names import LONG_NUMBER, names_each
from ai_scientist_nb.study.reading import FileReading

FILE = "file"
MEASUREMENT = re.compile(r"[<>≤≥~]? ?[-−+]?\d*[.,]\d+(?:e[-+]?\d+)?%?")


class PlannedUse(NamedTuple):
    """What a plan says of a table's rows: their units' columns, each formula with its frequencies, and its filters."""

    subjects: tuple[str, ...] = ()
    counted: tuple[tuple[str, str], ...] = ()
    filters: str = ""


NO_DESIGN = PlannedUse()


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


def sharing_of(
    frame: pd.DataFrame, reading: FileReading | None = None, design: PlannedUse = NO_DESIGN
) -> list[Sharing]:
    """For each column of a plain frame. One of measurements has no values listed, since they go as they are."""
    table = _TableWithUnits(frame, reading or FileReading(), design)
    columns = [table.sharing(str(name)) for name in frame]
    shared = {value for column in columns for value in column.shared}
    for column in columns:
        if table.private.get(column.column) != MARKED:
            column.withheld = [value for value in column.withheld if value not in shared]
    return columns


class _TableWithUnits:
    """A table with its units: a known `participant`, or any that are `guessed` from its structure."""

    def __init__(self, frame: pd.DataFrame, reading: FileReading, design: PlannedUse) -> None:
        self.frame, self.reading, self.design = frame, reading, design
        self.private = private_columns(frame, reading)
        self.participant = participant = participant_in(frame, self.private, reading)
        # Numbers that only rise give each row a person of its own, which needs no counting.
        is_by_row = not participant or is_ascending(frame[participant])
        people = None if is_by_row else Codes.of(frame[participant])
        self._repeated = people if people and people.repeats else None
        self.subjects = [] if participant else [name for name in design.subjects if name in frame]
        self.guessed = {name: Codes.of(frame[name]) for name in self.subjects}
        # A bare "id" that is new on each row may number trials, and not people.
        is_named = participant and (personhood(participant) > 1 or participant in self.private)
        if not (reading.participant or is_named or self._repeated):
            self.guessed |= self._likely_units()

    def _says_who(self, name: str) -> bool:
        return self.private.get(name, FREE_TEXT) != FREE_TEXT

    def _likely_units(self) -> dict[str, Codes]:
        personal = [name for name in self.private if self._says_who(name) and self.private[name] != MARKED]
        units = likely_units(self.frame, personal, by_shape_only=bool(self.participant))
        if FILE_COLUMN in self.frame and len(files := Codes.of(self.frame[FILE_COLUMN])) >= FEWEST_UNITS:
            units[FILE_COLUMN] = files
        return units

    def _holders(self, name: str, own: Codes) -> np.ndarray:
        """How many units are shown to hold each of a column's values."""
        if name in self.reading.share:
            return np.full(len(own), FEWEST_UNITS)
        if self._says_who(name) or (name == FILE_COLUMN and not self.participant):
            return np.ones(len(own))
        for formula, weights in self.design.counted:
            if weights in self.frame and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", formula):
                known = own.codes >= 0
                return np.bincount(own.codes[known], self.frame[weights].fillna(0)[known], len(own))
        counts = [own.holders(self._repeated) if self._repeated else own.rows]
        counts += [own.holders(units) for units in self.guessed.values() if own.is_constant_within(units)]
        return np.min(counts, axis=0)

    def sharing(self, name: str) -> Sharing:
        values = self.frame[name]
        is_number = is_numeric_dtype(values)
        is_personal = name in (self.participant, FILE_COLUMN, *self.subjects) or self._says_who(name)
        is_personal = is_personal or (is_number and self._picks_rows(values))
        if is_number and name not in self.private and not self._identifies(values, is_personal or name in self.guessed):
            return Sharing(name)
        own = Codes.of(values)
        holders = self._holders(name, own)
        rare = _as_text(own.values[holders < FEWEST_UNITS])
        if not (is_number or self.private.get(name) == MARKED):
            rare = [each for each in rare if not MEASUREMENT.fullmatch(each)]
        return Sharing(
            name,
            withheld=rare,
            shared=_as_text(own.values[holders >= FEWEST_UNITS]),
            is_number=is_number,
            names_units=self.private.get(name) != FREE_TEXT and len(own) > 1 and bool((holders == 1).mean() >= 0.8),
            is_personal=is_personal,
            is_sure=name in self.reading.share or bool(self.participant),
        )

    def _per_unit(self, values: pd.Series) -> pd.Series:
        units = self._repeated or next(
            (each for each in self.guessed.values() if Codes.of(values).is_constant_within(each)), None
        )
        return (values.groupby(units.codes).first() if units else values).dropna()

    def _picks_rows(self, values: pd.Series) -> bool:
        """Whether the plan picks units by their numbers in this column, as only a name is used."""
        is_compared = re.search(
            rf"(?<!\w){re.escape(str(values.name))}`? *(?:[=!]=|(?:not )?in\b)", self.design.filters
        )
        return bool(is_compared) and (
            (each := self._per_unit(values)).nunique() >= 0.9 * len(each) or str(values.name) in self.guessed
        )

    def _identifies(self, values: pd.Series, is_unit: bool) -> bool:
        """Whether these numbers say who a row is. Those that merely count the units, from 1, are codes already."""
        low, high = (values.min(), values.max()) if are_whole(values.iloc[:100]) else (0, 0)
        if not (low < 0 or high > 99) or not are_whole(values):
            return False
        if low >= 0 and high <= 2 * (len(values) if is_ascending(values) else values.nunique()):
            return False
        if is_unit or is_identifier(values):
            return True
        each = self._per_unit(values)
        return bool(values.min() >= 10 ** (LONG_NUMBER - 1) and each.nunique() >= 0.8 * len(each)) or names_each(each)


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
        # Its rows may be one person's trials, so a name that could be a person's, or holds a date, is not shown shared.
        capitalised = [word for word in WORD.findall(name) if word.istitle() and word.lower() not in own_words()]
        is_telling = len(capitalised) > 1 or bool(re.search(r"\d{5}|\d{4}\D\d\d", name))
        return is_telling or len(frame) < FEWEST_UNITS or sum(set(each) == set(frame) for each in frames.values()) > 2

    someones = [name for name, frame in frames.items() if is_someones(name, frame)]
    yield of_file_names(someones)
    yield Sharing(FILE, shared=[name for name in frames if name not in someones], is_sure=True)


def _as_text(values: Collection[object]) -> list[str]:
    ordered = pd.Index(values).sort_values()
    if is_numeric_dtype(ordered):
        return [f"{each:.0f}" if each % 1 == 0 else repr(each) for each in ordered.tolist()]
    return list(ordered.tolist())
