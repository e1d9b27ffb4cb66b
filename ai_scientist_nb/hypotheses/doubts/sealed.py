"""Hold a hypothesis to the way in which the data were sealed, so that its test is of rows that are truly new."""

from typing import Any

import numpy as np
import pandas as pd

from ai_scientist_nb.data.times import ROW_ORDER, as_times
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.doubts.case import Case
from ai_scientist_nb.hypotheses.doubts.units import nested_in, units_beside
from ai_scientist_nb.hypotheses.prepare.preparer import table_named
from ai_scientist_nb.stats.dependence import Grouping
from ai_scientist_nb.stats.formula import term_text
from ai_scientist_nb.stats.observations import columns_behind
from ai_scientist_nb.study.exploration import Seal

REUSED = "The sealed rows had been analysed before, so this gets no verdict."
ANY_TEST: dict[str, Any] = {"test": None, "fallback": None, "robust": False}


def with_design(case: Case) -> Case:
    """Return the case with the seal's unit or time, if the hypothesis says nothing of how its rows belong together."""
    seal, hypothesis = case.seal, case.hypothesis
    said = hypothesis.subject or hypothesis.cluster or hypothesis.time or hypothesis.survey or hypothesis.weights
    if not seal or said or case.formula.random:
        return case
    if seal.by == "rows":
        return case.changed(dict.fromkeys(seal.denied, "none"))
    ways: list[dict[str, Any]] = [{"time": seal.columns[0]}] if seal.by == "time" else _ways_for_unit(case, seal)
    for setting in (*ways, *(way | ANY_TEST for way in ways)):
        try:
            (changed := case.changed(setting)).seen  # noqa: B018
        except BadInput:
            continue
        return changed
    return case


def _ways_for_unit(case: Case, seal: Seal) -> list[dict[str, str]]:
    """Clustered errors assume least. A subject comes first only where a further unit must then be asked about."""
    if not set(seal.columns) <= set(case.table) or (units := _grouped(case, seal.columns)).sizes.max() == 1:
        return []
    if len(seal.columns) > 1:
        return [{"subject": term_text(tuple(seal.columns))}]
    ways = [{"cluster": seal.columns[0]}, {"subject": seal.columns[0]}]
    return ways[::-1] if units_beside(case, [units]) else ways


def why_no_verdict(case: Case) -> str:
    """Say why the sealed rows could not confirm the hypothesis, or return "" if they could."""
    seal, hypothesis = case.seal, case.hypothesis
    if seal is None:
        return ""
    if seal.is_reused:
        return REUSED
    if seal.by == "rows" and hypothesis.named("time"):
        return "The rows are a series, but were not sealed by time, so this gets no verdict."
    shared = _shared_in_making(case, seal) or ("" if hypothesis.is_custom else _shared_unit(case, seal))
    return f"The explored and the sealed part have {shared} in common, so this gets no verdict." if shared else ""


def _shared_unit(case: Case, seal: Seal) -> str:
    """A chance difference between units that are in both parts would be found twice."""
    named = (case.hypothesis.named("subject"), case.hypothesis.named("cluster"))
    units = [columns_behind(name, case.table) for name in named if name] + [part.group for part in case.formula.random]
    for columns in (list(each) for each in units if set(each) <= set(case.table)):
        if nested_in(case, _grouped(case, columns)) and not _lie_in_one_part(case.table, columns, seal):
            return f"the same values of {' and '.join(columns)}"
    return ""


def _shared_in_making(case: Case, seal: Seal) -> str:
    """The table is one that both parts have whole, or it sums up groups that have rows in both."""
    made = {table.name: table for table in case.plan.table} if case.plan else {}
    name, is_joined = str(case.hypothesis.table), False
    while table := made.get(name):
        name = table_named(table.source, case.tables) if table.source else next(iter(case.tables))
        is_summed = (table.summary or table.is_coded) and set(table.by) <= set(case.tables[name])
        if is_summed and not _lie_in_one_part(case.tables[name], table.by, seal):
            return f"the same values of {' and '.join(table.by)}"
        is_joined |= bool(table.join and table.join not in seal.shared)
    return f"the table {name}" if name in seal.shared and not is_joined else ""


def _lie_in_one_part(table: pd.DataFrame, columns: list[str], seal: Seal) -> bool:
    """A table that was sealed through a link does not show it, and gets the benefit of the doubt."""
    groups = _grouping(table, columns)
    if seal.by == "rows":
        return bool(groups.sizes.max() == 1)
    if seal.columns == [ROW_ORDER]:
        return groups.is_contiguous
    if not set(seal.columns) <= set(table):
        return True
    if seal.by == "unit":
        return groups.lies_within(_grouping(table, seal.columns))
    times = as_times(table[seal.columns[0]])
    return times is not None and Grouping.of(groups.codes[np.argsort(times.to_numpy())]).is_contiguous


def _grouped(case: Case, columns: list[str]) -> Grouping:
    return _grouping(pd.DataFrame({name: case.column(name) for name in columns}), columns)


def _grouping(table: pd.DataFrame, columns: list[str]) -> Grouping:
    first, *others = (Grouping.of(table[name]) for name in columns)
    for other in others:
        first = first.crossed(other)
    return first
