"""The words of the diagram that follows each table's rows from reading to analysis."""

from dataclasses import dataclass

from ai_scientist_nb.hypotheses.prepare.flow import Flow
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.hypotheses.report.preparation import Narrative
from ai_scientist_nb.writeup.numbers import counted

BOXES_ON_A_PAGE = 13
NOTE = "Rules were applied in the order shown. An analysis may use fewer rows, where values are missing."


@dataclass(frozen=True)
class Box:
    """One box of the diagram."""

    label: str
    detail: str = ""


def flows(evidence: Evidence) -> list[dict[str, list[Box]]]:
    """Return for each figure, the boxes of the tables in it. A table that lost no rows needs none."""
    sample, narrative = evidence.sample, Narrative(evidence)
    reduced = [name for name, flow in sample.tables.items() if any(each.rows for each in flow.removed)]
    titles = {name: narrative.heading(name) for name in reduced if len(sample.tables) > 1}
    figures: list[dict[str, list[Box]]] = []
    height = BOXES_ON_A_PAGE
    for start in range(0, len(reduced), 2):
        pair = {name: _boxes(titles.get(name, ""), sample.tables[name]) for name in reduced[start : start + 2]}
        if height + (tallest := max(map(len, pair.values()))) > BOXES_ON_A_PAGE:
            figures, height = [*figures, {}], 0
        figures[-1] |= pair
        height += tallest
    return figures


def _boxes(title: str, flow: Flow) -> list[Box]:
    def people(count: int | None) -> str:
        return f"from {counted(count, 'participant')}" if count else ""

    first = f"{counted(flow.read, 'row')}{'' if flow.made else ' read'}"
    boxes = [Box(f"{title}: {first}" if title else first, people(flow.participants_read))]
    for each in flow.removed:
        lost = f" ({counted(each.participants, 'participant')})" if each.participants else ""
        boxes.append(Box(f"{counted(each.rows, 'row')} excluded{lost}", each.reason))
    return [*boxes, Box(f"{counted(flow.kept, 'row')} kept", people(flow.participants_kept))]
