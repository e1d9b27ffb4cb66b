"""The doubt that a column names each row's unit in a way that cannot be used as it stands."""

import pandas as pd
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.hypotheses.doubts.case import Case, Doubt, confirmed
from ai_scientist_nb.hypotheses.doubts.units import FEWEST_UNITS, differ, nested_in
from ai_scientist_nb.stats.dependence import Grouping
from ai_scientist_nb.study.questions import Option


def hidden_unit(case: Case) -> Doubt | None:
    """Ask about a unit that is named only on its first row, or within labels as M1 is in M1_03."""
    hypothesis, sample = case.hypothesis, case.sample
    if hypothesis.subject or hypothesis.cluster or hypothesis.named("time") or case.formula.random:
        return None
    if hypothesis.survey and hypothesis.survey.cluster:
        return None
    for name in case.others():
        values = sample.column(name)
        if _is_on_first_rows(values) and _are_units(sample, values.ffill()):
            evidence = f"{name} has a new value on some rows, and is blank on the rows that follow each."
            stop = f"Repeat each {name} on all of its rows, and run again."
        elif (stems := _stems(values)) is not None and _are_units(sample, stems) and differ(sample, Grouping.of(stems)):
            evidence = f"The values of {name} all differ, but begin in only {stems.nunique():,} ways."
            stop = f"Add a column with the first part of each {name}, and run again."
        else:
            continue
        stated = confirmed("each row is an independent observation")
        apart = Option(text="No, each row is a separate, independent case.", setting={"subject": "none"}, stated=stated)
        return Doubt(evidence, "Do those rows come from one unit?", [Option(text="Yes.", stop=stop), apart], about=name)
    return None


def _is_on_first_rows(values: pd.Series) -> bool:
    return bool(pd.notna(values.iloc[0]) and values.count() <= len(values) / 2 and values.dropna().is_unique)


def _stems(values: pd.Series) -> pd.Series | None:
    """Each label without its last part."""
    if is_numeric_dtype(values) or values.hasnans or not values.iloc[:200].is_unique:
        return None
    stems = values.str.replace(r"[-_./ ][^-_./ ]*$", "", regex=True)
    return stems if stems.nunique() <= len(stems) / 2 else None


def _are_units(case: Case, labels: pd.Series) -> bool:
    rows = Grouping.of(labels)
    predictor = nested_in(case, rows)
    return len(rows) > FEWEST_UNITS and predictor is not None and len(rows) > len(case.grouping(predictor)) + 1
