"""A file as it arrived, split by participant, and written again with codes in place of IDs."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ai_scientist_nb.data.formats import read_grids
from ai_scientist_nb.data.names import names_an_identifier, personhood, words_of
from ai_scientist_nb.data.simulated import refuse_simulated
from ai_scientist_nb.errors import BadInput, suggestion
from ai_scientist_nb.hypotheses.collect.shapes import EMPTY
from ai_scientist_nb.platforms.recruiter import FOLDER
from ai_scientist_nb.study.collection import Collection
from ai_scientist_nb.study.reading import FileReading

# A semicolon tells the reader that a comma may be a decimal mark.
KEPT_SEPARATORS = (";", "\t")
# Long enough that no measurement or word is taken for a platform's ID.
ID_LIKE = re.compile(r"(?<![0-9a-z.])(?=[0-9a-z]{12})(?=(?:[a-z]*\d){4})[0-9a-z]{12,64}(?![0-9a-z])")


@dataclass(frozen=True)
class Sheet:
    """`people` has the positions of each person's rows. They are under "" where the file does not say whose."""

    table: pa.Table
    separator: str
    id_column: str | None
    people: dict[str, list[int]]

    def written(self, table: pa.Table) -> str:
        # Quotes around each empty cell would treble the size of a typical session.
        cells = [pc.if_else(pc.equal(each, ""), None, each) if each.type == pa.string() else each for each in table]
        file = io.BytesIO()
        csv.write_csv(pa.table(cells, table.column_names), file, csv.WriteOptions(delimiter=self.separator))
        return file.getvalue().decode()

    def coded(self, code_at: dict[int, str], secrets: dict[str, str], columns: list[str], named: list[str]) -> bytes:
        """The rows in `code_at`, each with its code. `secrets` are the platform's IDs, replaced wherever they stand.

        Files are read as one table only if their columns agree, so each gets all `columns`. The `named` hold codes.
        """
        rows = sorted(code_at)
        table, own = self.table.take(rows), set(self.table.column_names)
        cells = {name: table[name] if name in own else pa.nulls(len(rows), pa.string()) for name in columns}
        text = self.written(pa.table(cells | dict.fromkeys(named, pa.array([code_at[row] for row in rows]))))
        folded = text.casefold()
        present = sorted((each for each in secrets if each in folded), key=len, reverse=True)
        pattern = re.compile("|".join(map(re.escape, present)), re.IGNORECASE)
        return (pattern.sub(lambda found: secrets[found[0].casefold()], text) if present else text).encode()


def id_column_among(columns: list[str], given: str | None, planned: Sequence[str] = ()) -> list[str]:
    """The columns that may say whose rows these are, the likeliest first. `planned` are the plan's subjects."""
    if given and given != "none" and given not in columns:
        raise BadInput(f'it has no column "{given}", which is the id_column; {suggestion(given, columns)}')
    if given:
        return [given] * (given != "none")
    named = [name for name in columns if names_an_identifier(name) and personhood(name)]
    platform = [name for name in columns if re.fullmatch("prolific ?(p?id)?", " ".join(words_of(name)))]
    named.sort(key=lambda name: (-personhood(name), len(name)))
    # A plan's subject may be a school or a litter, so a column that is named as a person's comes before it.
    sure = [name for name in named if personhood(name) > 1]
    return list(dict.fromkeys([*platform, *sure, *(name for name in planned if name in columns), *named]))


def read_sheet(path: Path, reading: FileReading, terms: Collection, planned: Sequence[str]) -> Sheet:
    if path.suffix == ".zip":
        raise BadInput("it is an archive. Unpack it into the same folder.")
    grid, *others = read_grids(path, path.name, reading)
    if others:
        raise BadInput("it holds several tables. Choose one with --read sheets=NAME.")
    refuse_simulated("it", grid.columns)
    table, separator = pa.table(grid.columns), grid.separator if grid.separator in KEPT_SEPARATORS else ","
    for name in id_column_among(table.column_names, terms.id_column, planned if terms.count == "sessions" else ()):
        ids = [str(value or "").strip().casefold() for value in table[name].cast(pa.string()).to_pylist()]
        people: dict[str, list[int]] = {}
        for row, person in enumerate(ids):
            people.setdefault("" if person in EMPTY else person, []).append(row)
        named = [person for person in people if person]
        # Where a platform gives out the IDs, a column of many short ones numbers trials, and not people.
        is_theirs = terms.id_column or terms.platform == FOLDER or not named[1:] or any(map(ID_LIKE.search, named))
        if named and is_theirs:
            # A task may record the ID on one row only.
            return Sheet(table, separator, name, people if named[1:] else {named[0]: list(range(len(ids)))})
    if terms.count == "rows":
        return Sheet(table, separator, None, {f"#{row}": [row] for row in range(len(table))})
    return Sheet(table, separator, None, {"": list(range(len(table)))})
