"""Which way a questionnaire's numbers run. Qualtrics often gives 1 to "Strongly agree", against the usual guess."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

import pandas as pd

from ai_scientist_nb.data.codebook import Column, TableEntry
from ai_scientist_nb.data.grid import some_of
from ai_scientist_nb.data.tables import level_name

INSTRUCTED = re.compile(r"""(?i)\b(?:select|choose|answer|click|tick|mark)\b[^"“'‘]{0,30}["“'‘]([^"”'’]{3,30})""")


def add_codings(entries: list[TableEntry], frames: dict[str, pd.DataFrame]) -> None:
    """Add value labels from twin exports to the entries, and warnings on which way their numbers run."""
    for numbers, words in permutations(entries, 2):
        _label_from_twin(numbers, words, frames)
    for entry in entries:
        entry.warnings += list(_from_labels(entry)) or list(_from_instructed_answers(entry, frames[entry.name]))


def _label_from_twin(numbers: TableEntry, words: TableEntry, frames: dict[str, pd.DataFrame]) -> None:
    """The same responses, exported once as numbers and once as the choices' text, label each other."""
    key = numbers.participant
    is_one_row_each = numbers.rows == words.rows == numbers.participants == words.participants
    if not (key and key == words.participant and is_one_row_each):
        return
    first, second = (frames[entry.name].set_index(key) for entry in (numbers, words))
    if set(first.index) != set(second.index) or set(first) != set(second):
        return
    for column in numbers.columns:
        if column.kind == "number" and words.column(column.name).kind == "category":
            pairs = pd.DataFrame({"code": first[column.name], "text": second[column.name]}).dropna(how="all")
            pairs = pairs.drop_duplicates().sort_values("code")
            if pairs["code"].is_unique and pairs["text"].is_unique and pairs.notna().all(axis=None):
                column.value_labels = {level_name(code): text for code, text in pairs.itertuples(index=False)}


def _side(text: str) -> int:
    """1 for agreement, -1 for disagreement, and 0 for both or neither."""
    return bool(re.search(r"(?i)\bagree", text)) - bool(re.search(r"(?i)\bdisagree", text))


def _meaning(rising: bool) -> str:
    return f"higher numbers mean {'more' if rising else 'less'} agreement"


def rises_with_agreement(column: Column) -> bool | None:
    """Return whether higher numbers mean more agreement, by the labels, or None if those do not say."""
    sides = [side for _, text in _in_order(column) if (side := _side(text))] if column.kind == "number" else []
    is_ordered = len(set(sides)) == 2 and sides in (sorted(sides), sorted(sides, reverse=True))
    return sides[0] < 0 if is_ordered else None


def _from_labels(entry: TableEntry) -> Iterator[str]:
    runs: dict[bool, list[Column]] = defaultdict(list)
    for column in entry.columns:
        if (rising := rises_with_agreement(column)) is not None:
            runs[rising].append(column)
    for rising, columns in runs.items():
        labels = _in_order(max(columns, key=lambda column: len(column.value_labels or {})))
        ends = " to ".join(f'{code} = "{text}"' for code, text in (labels[0], labels[-1]))
        yield f"Coding: in {some_of([column.name for column in columns], 3)}, {_meaning(rising)}, from {ends}."


def _in_order(column: Column) -> list[tuple[str, str]]:
    labels = [pair for pair in (column.value_labels or {}).items() if re.fullmatch(r"-?[\d.]+", pair[0])]
    return sorted(labels, key=lambda pair: float(pair[0]))


def _from_instructed_answers(entry: TableEntry, frame: pd.DataFrame) -> Iterator[str]:
    """Where an item says which answer to give, the number that most people gave stands for that answer."""
    items = [c for c in entry.columns if c.is_ordinal and c.description and c.range and not c.value_labels]
    if "DistributionChannel" not in frame and not any(INSTRUCTED.search(str(c.description)) for c in items):
        return
    spans = [c.range for c in items if c.range]
    for column in entry.columns if spans else ():
        told = INSTRUCTED.search(column.description or "")
        if told and _side(told[1]) and pd.api.types.is_numeric_dtype(frame[column.name]) and column.distinct:
            shares, (low, high) = frame[column.name].value_counts(normalize=True), max(spans, key=spans.count)
            if shares.iloc[0] > 0.7 and (offset := shares.index[0] - (low + high) / 2):
                yield (
                    f'Coding: {column.name} asks for "{told[1]}", and most gave {shares.index[0]:g} on a scale from '
                    f"{low:g} to {high:g}, so {_meaning(offset * _side(told[1]) > 0)}. "
                    "Give the export with choice text too, to confirm it for each item."
                )
                return
    if items:
        yield "Coding: this export does not say which answer each number stands for. Give the one with choice text too."
