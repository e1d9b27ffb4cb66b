"""Which reader a file gets."""

import gzip
import tempfile
import zlib
from pathlib import Path

from ai_scientist_nb.data import delimited, json_tables, stored
from ai_scientist_nb.data.grid import Grid, NoRows, setting
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study.archives import check_size
from ai_scientist_nb.study.files import Content, content_of_file, decoded, encoding_of
from ai_scientist_nb.study.reading import FileReading

FORMATS = {
    "a workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "SPSS, Stata or SAS data": (".sav", ".zsav", ".dta", ".sas7bdat", ".xpt"),
    "R data": (".rds", ".rda", ".rdata"),
    "Parquet or Feather": (".parquet", ".pq", ".feather", ".arrow"),
    "FITS": (".fits", ".fit", ".fts"),
    "JSON": (".json", ".jsonl", ".ndjson"),
    "text": (".csv", ".tsv", ".tab", ".txt", ".dat"),
}
FORMAT_OF = {suffix: kind for kind, suffixes in FORMATS.items() for suffix in suffixes}


def read_grids(path: Path, name: str, reading: FileReading) -> list[Grid]:
    """`name` gives the format by its ending, and is what messages call the file. Any other ending is text."""
    kind = FORMAT_OF.get(Path(name).suffix.lower(), "text")
    if not path.stat().st_size:
        raise NoRows(f"{name} is empty. Check that it was saved in full.")
    if name.lower().endswith(".gz"):
        return _gunzipped(path, name, reading)
    if kind == "text":
        return [_delimited(path, name, reading)]
    try:
        if kind == "JSON":
            return json_tables.read_json(_text_of(content_of_file(path), name, reading)[0], name)
        if kind == "a workbook":
            from ai_scientist_nb.data.spreadsheets import read_workbook

            return read_workbook(path, name, reading)
        others = {"R data": stored.read_r, "FITS": stored.read_fits, "Parquet or Feather": stored.read_arrow}
        return others.get(kind, stored.read_labelled)(path, name, reading)
    except (BadInput, ImportError, MemoryError):
        raise
    except Exception as error:  # Each library has errors of its own, of no common kind, for a damaged file.
        reason = " ".join(str(error).replace(str(path), name).split())[:200].rstrip(".") or type(error).__name__
        raise BadInput(
            f"{name} cannot be read as {kind}: {reason}. Check that it is whole, has no password and is rightly named."
        ) from error


def _gunzipped(path: Path, name: str, reading: FileReading) -> list[Grid]:
    with tempfile.TemporaryDirectory(prefix="scientist-data-") as scratch:
        plain = Path(scratch) / "unpacked"
        try:
            with gzip.open(path) as packed, plain.open("wb") as file:
                while block := packed.read(2**24):
                    check_size(name, [file.tell() + file.write(block)])
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise BadInput(f"{name} cannot be unpacked: {error}. Check that it was saved in full.") from error
        return read_grids(plain, name[: -len(".gz")], reading)


def _delimited(path: Path, name: str, reading: FileReading) -> Grid:
    content = content_of_file(path)
    is_large = len(content) > delimited.SAMPLE_BYTES and content.find(b"\0") < 0
    if is_large and (reading.encoding or encoding_of(content)) in ("utf-8", "utf-8-sig"):
        try:  # Arrow reads UTF-8 as it is.
            return delimited.parse_utf8(content, name, reading)
        except UnicodeError as error:
            raise _not_text(name, reading) from error
    text, encoding = _text_of(content, name, reading)
    grid = delimited.parse(text, name, reading)
    if not reading.encoding and not encoding.startswith("utf"):
        advice = f"If its letters look wrong, name the encoding, as in {setting('encoding', 'cp1250')}"
        grid.notes.append(f"The file is not UTF-8, and was read as {encoding}. {advice}.")
    return grid


def _text_of(content: Content, name: str, reading: FileReading) -> tuple[str, str]:
    encoding = reading.encoding or encoding_of(content)
    try:
        return decoded(content, encoding, name), encoding
    except BadInput as error:
        if not isinstance(error.__cause__, UnicodeError):
            raise
        raise _not_text(name, reading) from error


def _not_text(name: str, reading: FileReading) -> BadInput:
    if reading.encoding:
        return BadInput(f"{name} is not in {reading.encoding}. Correct {setting('encoding', 'NAME')}.")
    return BadInput(
        f"{name} is not plain text in one encoding, nor named as another format that can be read. If it is text, save "
        f"it as UTF-8, or name its encoding, as in {setting('encoding', 'cp1252')}."
    )
