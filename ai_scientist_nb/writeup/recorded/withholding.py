"""What a notebook recorded, as a model or a reader may see it."""

import re

from ai_scientist_nb.data import masking
from ai_scientist_nb.data.tables import level_name
from ai_scientist_nb.data.withheld import key_of
from ai_scientist_nb.record import Scalar
from ai_scientist_nb.writeup.recorded.items import Item, RecordedFigure, RecordedTable, RecordedValue, Recording

# Such as "138 (60.5%)", whose numbers are no one's identifier, whichever they happen to equal.
STATISTICS = re.compile(r"[-−]?[\d.,]+%?(?:\s+[\d\s.,;%()\[\]±–−-]+)?")


def for_readers(recording: Recording) -> Recording:
    """Return the recording with a placeholder for each withheld value."""
    headings = [each.model_copy(update={"text": masking.for_print(each.text)}) for each in recording.headings]
    return Recording(headings=headings, items=list(map(_item, recording.items)))


def shows_withheld(figure: RecordedFigure) -> bool:
    """Say whether a withheld value is written in a figure, where nothing can stand in for it."""
    texts = [" ".join(text.split()) for text in figure.texts]
    return list(map(_text, texts)) != texts


def _item(item: Item) -> Item:
    changes: dict[str, object] = {"label": masking.for_print(item.label)}
    changes["why"] = item.why and masking.for_print(item.why)
    if isinstance(item, RecordedValue):
        changes["value"] = _cell(item.name, item.value)
    elif isinstance(item, RecordedTable):
        changes["columns"] = list(map(_text, item.columns))
        changes["rows"] = [list(map(_cell, item.columns, row)) for row in item.rows]
    elif isinstance(item, RecordedFigure):
        changes["texts"] = []
    return item.model_copy(update=changes)


def _cell(column: str, cell: Scalar) -> Scalar:
    """A number is someone's identifier under that column's own name, or if it is too long to be one by chance."""
    if cell is None:
        return None
    text = level_name(cell)
    entry = masking.current().by_column.get(column, {}).get(text)
    if entry and (entry.is_personal or not entry.is_number):
        masking.current().printed.append(entry)
        return entry.placeholder
    if isinstance(cell, str):
        return _text(cell)
    shown = masking.for_print(text, "report") if cell % 1 == 0 else text
    return cell if shown == text else shown


def _text(text: str) -> str:
    entry = masking.current().by_key.get(key_of(text))
    if entry and not entry.is_number:
        return masking.for_print(text, "data")
    return masking.for_print(text, "report") if STATISTICS.fullmatch(text) else masking.for_print(text, by_form=True)
