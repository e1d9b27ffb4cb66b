"""Set the tables of supporting analyses as the paper's own are set. No number changes but by rounding."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from ai_scientist_nb.documents.markdown import Markup, capitalised, escape
from ai_scientist_nb.record import Scalar
from ai_scientist_nb.writeup import numbers

NUMBER = r"([−-]?\d+(?:,\d{3})*(?:\.\d+)?)"
WITH_INTERVAL = re.compile(rf"{NUMBER} [(\[]{NUMBER}(?: to |[,;] |–){NUMBER}[)\]]")
P_TEXT = re.compile(r"(?:([<>]) ?)?0?(\.\d+)")
# The names that `sample_table` gives to the rows of a variable.
LEVEL, MISSING = re.compile(r"(.+?): (.+), n \\?\(%\\?\)"), re.compile(r"(.+): missing, n")
# How the analyst is asked to mark the row of a planned test.
PLANNED = "(planned)"
INDENT = "&nbsp;" * 4
# A cell is not rounded to fewer steps of its last digit than this, from one limit to the other.
LEAST_STEPS = 10


def heading(name: str, cells: Sequence[Scalar]) -> str:
    """Return a column's heading, with the brackets that its intervals are printed in."""
    if name in ("p", "n"):
        return Markup(f"*{name}*")
    return re.sub(r"\((\d+% CI)\)", r"[\1]", name) if intervals(name, cells) else name


def p_cell(text: str) -> Markup | None:
    """Return a p-value that was given as text, without its leading zero."""
    found = P_TEXT.fullmatch(text)
    return escape(f"{found[1] or ''} {found[2]}") if found else None


def intervals(name: str, cells: Sequence[Scalar]) -> dict[Scalar, tuple[str, str]]:
    """Return the estimate and the limits of each cell that has both, at the column's usual precision."""
    found = {cell: WITH_INTERVAL.fullmatch(cell) for cell in cells if isinstance(cell, str)}
    parts = {
        cell: each.groups() for cell, each in found.items() if each and (re.search(r"\bCI\b", name) or "[" in cell)
    }
    counts = Counter(_places(each[0]) for each in parts.values())
    usual, shown = max(sorted(counts), key=counts.__getitem__, default=0), dict[Scalar, tuple[str, str]]()
    for cell, texts in parts.items():
        value, low, high = (each.replace("-", numbers.MINUS) for each in _rounded(texts, usual))
        shown[cell] = value, f"\\[{low}, {high}\\]"
    return shown


def _places(text: str) -> int:
    return len(text.partition(".")[2])


def _rounded(texts: Sequence[str], places: int) -> Sequence[str]:
    """A number that ends in 5 was rounded once already, and nothing says which way."""
    values = [float(text.replace(numbers.MINUS, "-").replace(",", "")) for text in texts]
    is_known = all(_places(text) == places + 1 and not text.endswith("5") for text in texts)
    meets_null = any(round(limit, places) in (0, 1) for limit in values[1:])
    if is_known and not meets_null and (values[2] - values[1]) * 10**places >= LEAST_STEPS:
        return [numbers.fixed(value, places) for value in values]
    return texts


def grouped(rows: Sequence[Sequence[Markup]]) -> Iterator[Sequence[str]]:
    """Yield a sample's rows, with the levels of each variable indented under its name."""
    found = [LEVEL.fullmatch(row[0]) for row in rows]
    # A capital is added only where it cannot make two levels look alike.
    cased = {each[1] for each in found if each and not (each[2].islower() and len(each[2]) > 1)}
    variable, above = "", ""
    for (name, *cells), level in zip(rows, found, strict=True):
        if level and level[1] != variable:
            yield [Markup(f"{level[1]}, n (%)"), *[""] * len(cells)]
        if level:
            yield [Markup(INDENT + (level[2] if level[1] in cased else capitalised(level[2]))), *cells]
        elif (missing := MISSING.fullmatch(name)) and above.startswith(missing[1]):
            yield [Markup(f"{INDENT}Missing, n"), *cells]
        else:
            yield [name, *cells]
        variable, above = level[1] if level else "", name


def emboldened(row: Sequence[str]) -> Sequence[str]:
    """Return a row, in bold if it holds a planned test."""
    if not row[0].endswith(PLANNED):
        return row
    return [Markup(re.sub(rf"^((?:{INDENT})?)(.+)", r"\1**\2**", cell)) for cell in row]


def sectioned(rows: Sequence[Sequence[Markup]]) -> Iterator[Sequence[str]]:
    """Yield a table's rows. Those whose headings start alike, as in "Model: term", are indented under that start."""
    for start, run in groupby(rows, lambda row: row[0].rpartition(": ")[0]):
        own = list(run)
        if start and len(own) > 1:
            yield [Markup(start), *[""] * (len(own[0]) - 1)]
            yield from ([Markup(INDENT + name.rpartition(": ")[2]), *cells] for name, *cells in own)
        else:
            yield from own
