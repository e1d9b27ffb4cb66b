"""Hold a hypothesis to the way in which the data were sealed, so that its test is of rows that are truly new."""

from typing import Any

import numpy as np
import pandas as pd

from ai_scientist_nb.data.times import ROW_ORDER, as_times
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.doubts.case import UNNAMED_TEST, Case
from ai_scientist_nb.hypotheses.doubts.units import nested_in, units_beside
from ai_scientist_nb.hypotheses.prepare.preparer import table_named
from ai_scientist_nb.stats.dependence import Grouping
from ai_scientist_nb.stats.formula import quoted, term_text
from ai_scientist_nb.stats.observations import columns_behind
from ai_scientist_nb.study.exploration import Seal

REUSED = "The sealed rows had been analysed before, so this gets no verdict."


def with_design(case: Case) -> Case:
    """Return the case with the seal's unit or time, if the hypothesis does not allow for that already."""
    seal, hypothesis = case.seal, case.hypothesis
    if seal is None:
        return case
    said = hypothesis.subject or hypothesis.cluster or hypothesis.time
    if seal.by == "unit":
        ways = _ways_for_unit(case, seal)
    elif said or hypothesis.survey or case.formula.random:
        return case
    elif seal.by == "rows":
        return case.changed(dict.fromkeys(seal.denied, "none"))
    elif hypothesis.named("weights"):
        return case
    else:
        ways = [{"time": seal.columns[0]}]
    for setting in (*ways, *(way | UNNAMED_TEST for way in ways)):
        try:
            (changed := case.changed(setting)).seen  # noqa: B018
        except BadInput:
            continue
        return changed
    return case


def with_unit_named(case: Case) -> Case:
    """Return a custom analysis with the seal's unit as its cluster, which its code is then told to allow for."""
    seal, hypothesis = case.seal, case.hypothesis
    if not seal or seal.by != "unit" or hypothesis.subject or hypothesis.cluster or hypothesis.survey:
        return case
    is_repeated = set(seal.columns) <= set(case.table) and case.table.duplicated(seal.columns).any()
    return case.changed({"cluster": _unit(seal)}) if is_repeated else case


def _unit(seal: Seal) -> str:
    return term_text(tuple(seal.columns)) if seal.columns[1:] else seal.columns[0]


def _ways_for_unit(case: Case, seal: Seal) -> list[dict[str, Any]]:
    """Clustered errors assume least. A subject comes first only where a further unit must then be asked about."""
    hypothesis, unit, own = case.hypothesis, _unit(seal), _own_units(case)
    is_denied = "none" in (hypothesis.subject, hypothesis.cluster) and not own
    if is_denied or not set(seal.columns) <= set(case.table) or _allows_for_unit(case, seal):
        return []
    if survey := hypothesis.survey:
        return [] if survey.named("cluster") else [{"survey": survey.plain() | {"cluster": unit}}]
    units = _grouped(case, seal.columns)
    if case.formula.random or not all(_grouped(case, each).lies_within(units) for each in own):
        groups = [seal.columns] if case.formula.random else [*own, seal.columns]
        added = "".join(f" + (1 | {':'.join(map(quoted, each))})" for each in groups)
        return [{"formula": f"{hypothesis.formula}{added}", "subject": None, "cluster": None}]
    ways: list[dict[str, Any]] = [{"cluster": unit}, {"subject": unit, "cluster": None}]
    is_subject = seal.columns[1:] or (not own and not hypothesis.named("weights") and units_beside(case, [units]))
    return ways[::-1] if is_subject else ways


def _own_units(case: Case) -> list[list[str]]:
    """The columns of each unit that the hypothesis names."""
    named = (case.hypothesis.named("subject"), case.hypothesis.named("cluster"))
    units = [columns_behind(name, case.table) for name in named if name] + [part.group for part in case.formula.random]
    return [list(each) for each in units if set(each) <= set(case.table)]


def _allows_for_unit(case: Case, seal: Seal) -> bool:
    """Each unit counts once, or lies within something that the model takes as a whole."""
    if not set(seal.columns) <= set(case.table):
        return len(case.rows.frame) <= seal.explored and not case.hypothesis.named("weights")
    units, survey = _grouped(case, seal.columns), case.hypothesis.survey
    if units.sizes.max() == 1 and not case.hypothesis.named("weights"):
        return True
    wholes = _own_units(case)
    if survey and (cluster := survey.named("cluster")) and cluster in case.table:
        wholes.append(seal.columns if [survey.strata] == seal.columns else [cluster])
    factors = [*case.formula.strata, *filter(case.rows.is_factor, case.formula.predictors)]
    if seal.columns[0] in factors and not case.hypothesis.named("weights"):
        wholes.append(seal.columns[:1])
    return any(units.lies_within(_grouped(case, each)) for each in wholes)


def dependence_ignored(case: Case) -> str:
    """Say how the test takes rows as independent that the seal took to belong together, or return ""."""
    seal, hypothesis = case.seal, case.hypothesis
    if seal is None or hypothesis.is_custom or case.table.empty:
        return ""
    if seal.by == "unit" and not _allows_for_unit(case, seal):
        lacks = "" if set(seal.columns) <= set(case.table) else ", which its table lacks"
        return f"does not allow for rows with the same {' and '.join(seal.columns)}{lacks}"
    is_weighted = hypothesis.named("weights") or (hypothesis.survey and not hypothesis.survey.named("cluster"))
    if seal.by == "time" and is_weighted and not _own_units(case):
        return "is weighted, and so does not allow for the order in time"
    return ""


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
    if shared:
        return f"The explored and the sealed part have {shared} in common, so this gets no verdict."
    return f"The test {ignored}, so this gets no verdict." if (ignored := dependence_ignored(case)) else ""


def _shared_unit(case: Case, seal: Seal) -> str:
    """A chance difference between units that are in both parts would be found twice."""
    for columns in _own_units(case):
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
