"""Recorded values, estimates and tables as the paper prints them."""

import re
from collections.abc import Sequence
from functools import partial

from ai_scientist_nb.documents.markdown import Markup, blank, capitalised, escape, table
from ai_scientist_nb.record import CellKind, Scalar
from ai_scientist_nb.writeup import numbers
from ai_scientist_nb.writeup.quantities import Quantity, interval
from ai_scientist_nb.writeup.recorded import cell_kinds, house_style
from ai_scientist_nb.writeup.recorded.items import Item, RecordedEstimate, RecordedTable, RecordedValue

# A number with no more decimals than this is taken to have been rounded by its author.
ROUNDED = 4
# Below this, digits are not grouped, so that a year reads as one.
GROUPED_FROM = 10_000
MISSING = "–"
# The note on a table or figure that was made after the study's own results.
ROLES = {"supporting": "Includes supporting analyses.", "exploratory": "Exploratory analysis, added in review."}


def label(item: Item) -> Markup:
    """Return an item's label or caption as Markdown that can start a line."""
    return escape(capitalised(item.title).rstrip(".:"))


def reference(item: Item) -> str:
    """Name the reference that gives the whole of an item."""
    return item.name if item.kind == "value" else f"{item.name}.{'report' if item.kind == 'estimate' else item.kind}"


def references(item: Item) -> dict[str, str]:
    """Return the Markdown of each of an item's references, by name."""
    if isinstance(item, RecordedValue):
        return {item.name: printed(item.value)}
    if isinstance(item, RecordedEstimate):
        return parts_of(item)
    if isinstance(item, RecordedTable):
        return {reference(item): table_of(item), **cell_references(item)}
    # The figure itself takes this place, unless it was left out.
    return {reference(item): blank(f"{label(item)}: left out, because it names withheld values")}


def printed(value: Scalar, decimals: int | None = None, may_be_ratio: bool = True) -> Markup:
    """Return a value as Markdown. A number gets the decimals that it was rounded to, or three significant digits."""
    if value is None or isinstance(value, str):
        return escape(MISSING if value is None else value)
    if decimals is None:
        decimals = _own_decimals([value])
    if decimals is None:
        decimals = numbers.decimals_for(abs(value)) + (abs(value) < 100)
    text = f"{value:,}".replace("-", numbers.MINUS) if isinstance(value, int) else numbers.fixed(value, decimals)
    return Quantity.of(text if abs(value) >= GROUPED_FROM else text.replace(",", ""), value, may_be_ratio=may_be_ratio)


def _own_decimals(values: Sequence[float]) -> int | None:
    return next((places for places in range(ROUNDED + 1) if all(round(v, places) == v for v in values)), None)


def parts_of(estimate: RecordedEstimate) -> dict[str, str]:
    """Return the Markdown of an estimate and of each of its parts, by reference."""
    low, high = estimate.ci or (None, None)
    known = [each for each in (estimate.value, low, high) if each is not None]
    decimals = _own_decimals(known)
    if decimals is None and low is not None and high is not None:
        decimals = _decimals_within(estimate, low, high)
    show = partial(printed, decimals=decimals, may_be_ratio=estimate.scale == "ratio")
    parts: dict[str, str] = {"estimate": show(estimate.value)}
    if estimate.ci:
        lower = parts["low"] = f"{numbers.MINUS}∞" if low is None else show(low)
        upper = parts["high"] = "∞" if high is None else show(high)
        is_finite = isinstance(lower, Quantity) and isinstance(upper, Quantity)
        parts["ci"] = interval(lower, upper) if is_finite else f"95% CI \\[{lower}, {upper}\\]"  # type: ignore[arg-type]
    if estimate.p is not None:
        parts["p"] = f"*p* {numbers.p_value(estimate.p, estimate.alpha)}".replace("<", "\\<").replace(">", "\\>")
    parts["report"] = ", ".join(parts[name] for name in ("estimate", "ci", "p") if name in parts)
    return {estimate.name: parts["estimate"]} | {f"{estimate.name}.{name}": text for name, text in parts.items()}


def _decimals_within(estimate: RecordedEstimate, low: float, high: float) -> int:
    """No limit may be rounded on to zero, nor a ratio's on to 1."""
    decimals = numbers.places_for((low, high))
    if estimate.scale == "ratio":
        nearest = min(abs(low - 1), abs(high - 1))
        decimals = max(decimals, next((places for places in range(2, 5) if round(nearest, places)), 2))
    return decimals


def shows_no_effect(estimate: RecordedEstimate) -> bool:
    """Say whether no effect at all is compatible with an estimate, by its p-value or else its interval."""
    if estimate.p is not None:
        return estimate.p >= estimate.alpha
    null, (low, high) = int(estimate.scale == "ratio"), estimate.ci or (None, None)
    return bool(estimate.ci) and (low is None or low <= null) and (high is None or null <= high)


def cells_of(recorded: RecordedTable) -> list[list[Markup]]:
    """Return a table's cells as Markdown."""
    kinds = list(zip(*cell_kinds.kinds_of(recorded), strict=True))
    columns = (_printed_column(recorded, at, kinds[at]) for at in range(len(recorded.columns)))
    return [list(row) for row in zip(*columns, strict=True)]


def _printed_column(recorded: RecordedTable, at: int, kinds: Sequence[CellKind]) -> list[Markup]:
    """A person's own table keeps its text as it is, but an analyst's follows the paper. No p is rounded to zero."""
    cells = [row[at] for row in recorded.rows]
    texts, intervals = _column(cells), house_style.intervals(recorded.columns[at], cells) if recorded.role else {}
    for row, (cell, kind) in enumerate(zip(cells, kinds, strict=True)):
        if kind == "p" and isinstance(cell, float) and 0 <= cell <= 1:
            texts[row] = escape(numbers.p_value(cell, recorded.alpha).removeprefix("= "))
        elif kind == "p" and isinstance(cell, str) and recorded.role:
            texts[row] = house_style.p_cell(cell) or texts[row]
        elif cell in intervals:
            value, limits = intervals[cell]
            texts[row] = quantity = Quantity.of(f"{value} {limits}")
            quantity.ci = f"95% CI {limits}" if cell_kinds.is_95_ci(recorded, row, at) else ""
    return texts


def _column(cells: Sequence[Scalar]) -> list[Markup]:
    """Its numbers get the same decimals, unless they differ too much in size."""
    floats = [cell for cell in cells if isinstance(cell, float)]
    places, sizes = _own_decimals(floats), sorted(abs(cell) for cell in floats if cell)
    if places is None:
        usual = sizes[len(sizes) // 2]
        places = numbers.decimals_for(usual) + (1 <= usual < 100)
        places = max(places, numbers.decimals_for(sizes[0])) if numbers.decimals_for(sizes[0]) <= places + 1 else None
    return [printed(cell, places) for cell in cells]


def table_of(recorded: RecordedTable) -> Markup:
    """Return a table as Markdown."""
    caption, cells = capitalised(recorded.title).removesuffix("."), cells_of(recorded)
    if not recorded.role:
        return table(recorded.columns, cells, caption, recorded.name)
    header = list(map(house_style.heading, recorded.columns, zip(*recorded.rows, strict=True)))
    is_sample = cell_kinds.describes_sample(recorded)
    note = "" if is_sample and recorded.role == "supporting" else ROLES[recorded.role]
    rows = house_style.grouped(cells) if is_sample else map(house_style.emboldened, house_style.sectioned(cells))
    return table(header, list(rows), caption, recorded.name, note)


def cell_references(recorded: RecordedTable) -> dict[str, str]:
    """Return each cell's Markdown by its reference."""
    rows = zip(names_of(recorded), cells_of(recorded), strict=True)
    return {name: cell for row in rows for name, cell in zip(*row, strict=True) if name}


def names_of(recorded: RecordedTable) -> list[list[str]]:
    """Return the reference of each cell, or "" for those of the index."""
    rows = [row[: recorded.keys or 1] for row in recorded.rows]
    has_names = recorded.keys or all(isinstance(row[0], str) for row in rows)
    words = [" ".join(str(cell) for cell in row if cell is not None) if has_names else "" for row in rows]
    return cell_names(recorded.name, words, recorded.columns, recorded.keys)


def cell_names(name: str, rows: Sequence[str], columns: Sequence[str], keys: int) -> list[list[str]]:
    """Name each cell by its row and column, or else by their places. The first `keys` columns get no names."""
    across = keys_for(columns, "column")
    return [[""] * keys + [f"{name}.{row}.{column}" for column in across[keys:]] for row in keys_for(rows, "row")]


def keys_for(texts: Sequence[str], noun: str) -> list[str]:
    """Return each text's words joined by underscores, or its place if that would not tell it from another."""
    keys = ["_".join(re.findall(r"[^\W_]+", text)) for text in texts]
    is_clear = [bool(key) and keys.count(key) == 1 and not re.fullmatch(rf"{noun}\d+", key) for key in keys]
    return [key if is_clear[place] else f"{noun}{place + 1}" for place, key in enumerate(keys)]
