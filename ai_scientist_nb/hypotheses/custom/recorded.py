"""What custom code hands over through `record`, as items that the paper can name."""

import math
from collections.abc import Callable, Iterator

import pandas as pd

from ai_scientist_nb import record
from ai_scientist_nb.hypotheses.custom.context import CustomAnswer
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.records import validate
from ai_scientist_nb.study.results import CustomTable
from ai_scientist_nb.writeup.recorded.items import Item, RecordedEstimate, RecordedTable, RecordedValue, Recording

LONGEST_NAME = 60


def item_name(hypothesis: str, name: str) -> str:
    """Return the name under which prose gives something of a hypothesis, as in H1_peak."""
    return f"{hypothesis.replace('-', '_').lstrip('_')}_{name}"[:LONGEST_NAME]


def items_of(hypothesis: str, answer: CustomAnswer, safe: Callable[[CustomTable], CustomTable]) -> Iterator[Item]:
    """Yield the items. `safe` puts "…" for any text that may not be printed, and such a label is left off."""

    def text(given: str) -> str:
        return safe(CustomTable(columns=[given], rows=[])).columns[0]

    for given in answer.recorded or []:
        place = {"cell": "result", "section": 0, "made_in": layout.notebook(f"analysis-{hypothesis}")}
        named = given | place | {"name": item_name(hypothesis, given["name"])}
        (item,) = validate(Recording, {"items": [named]}, f"What {hypothesis} recorded").items
        if text(given["name"]) != given["name"]:
            continue
        item.label = item.label if item.label and text(item.label) == item.label else given["name"].replace("_", " ")
        if isinstance(item, RecordedValue) and isinstance(item.value, str):
            item.value = text(item.value)
        elif isinstance(item, RecordedTable):
            shown = safe(CustomTable.model_validate({"columns": item.columns, "rows": item.rows}))
            pairs = zip(item.rows, shown.rows, strict=True)
            rows = [[new if isinstance(old, str) else old for old, new in zip(*pair, strict=True)] for pair in pairs]
            item.columns, item.rows = shown.columns, rows
        yield item


def show(item: Item) -> None:
    """Record an item again, in the cell at hand."""
    if isinstance(item, RecordedValue):
        record.value(item.name, item.value, item.label)
    elif isinstance(item, RecordedEstimate):
        low, high = item.ci or (None, None)
        limits = item.ci and (-math.inf if low is None else low, math.inf if high is None else high)
        record.estimate(item.name, item.value, limits, item.p, item.scale, item.label)
    elif isinstance(item, RecordedTable):
        record.table(item.name, pd.DataFrame(item.rows, columns=item.columns), item.label)
