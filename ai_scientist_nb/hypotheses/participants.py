"""The cell that describes the people of a collection, by what their data say of each."""

from collections.abc import Iterator, Mapping
from pprint import pformat

import pandas as pd

from ai_scientist_nb.documents.markdown import capitalised
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.stats.terms import formula_of
from ai_scientist_nb.study.experiments import title
from ai_scientist_nb.writeup.support.assignment import is_printable

MOST_TRAITS = 8


def participants_cells(evidence: Evidence, tables: Mapping[str, pd.DataFrame]) -> Iterator[tuple[str, str]]:
    """Yield the cell's reason and source, if the study collected anything about its people beyond what it tests."""
    sources, labels = {}, dict[str, str]()
    for part in (each for each in evidence.experiments if each.recruitment and each.plan.collection):
        analysed = [str(h.table) for h in evidence.plan.hypothesis if h.id in part.plan.by_id()]
        if analysed and (traits := _traits(part, tables[analysed[0]], part.sample.tables[analysed[0]].participant)):
            sources[title(part.number)] = (analysed[0], part.sample.tables[analysed[0]].participant, traits)
            labels |= {name: capitalised(evidence.title(name)) for name in traits}
    if sources:
        source = f"""\
sources = {pformat(sources, width=100, sort_dicts=False)}
labels = {pformat(labels, width=100, sort_dicts=False)}
people = pd.concat(
    (tables[table].groupby(person)[traits].first() if person else tables[table][traits]).assign(_experiment=name)
    for name, (table, person, traits) in sources.items()
)
described = sample_table(people, labels{', by="_experiment"' if len(sources) > 1 else ""})
record.table("participants", described, caption="The participants who were left after the exclusions")"""
        yield "Describe the participants, counting each once.", source


def _traits(part: Evidence, frame: pd.DataFrame, person: str | None) -> list[str]:
    """Columns with one value for each person. Where each has one row, only the plan can tell these from responses."""
    assert part.plan.collection
    declared = [each.name for each in part.plan.collection.variables if not each.within and each.name in frame]
    is_repeated = person is not None and frame[person].duplicated().any()
    tested = {name for h in part.plan.hypothesis if (formula := formula_of(h)) for name in formula.columns}
    items = {name for variable in part.plan.variable for name in variable.items}

    def is_trait(name: str) -> bool:
        is_constant = not is_repeated or frame.groupby(str(person))[name].nunique().max() <= 1
        return is_constant and is_printable(frame[name])

    names = dict.fromkeys([*declared, *(frame if is_repeated else ())])
    return [name for name in names if name not in (person, *tested, *items) and is_trait(name)][:MOST_TRAITS]
