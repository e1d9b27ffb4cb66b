"""Raw tables in the shape that the real ones will have, for a dry run: from a pilot, or from what the plan declares."""

import math
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from ai_scientist_nb.data.tables import read_tables
from ai_scientist_nb.errors import BadInput, suggestion
from ai_scientist_nb.hypotheses.collect.pieces import id_column_among
from ai_scientist_nb.hypotheses.expected_columns import columns_read, id_columns, subjects_in
from ai_scientist_nb.hypotheses.prepare.table_steps import Frames
from ai_scientist_nb.stats.directions import names_levels, split_direction
from ai_scientist_nb.stats.formula import parse_formula
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.study.collection import PARTICIPANT, Collection, Recorded
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.reading import Reading

MOST_ROWS = 2_000_000
USUAL_TRIALS = 10
CODE = "simulated-"
USUAL_RANGE = (1, 100)


class CannotSimulate(Exception):
    """Nothing is wrong with the plan, but it has no dry run."""


def from_pilot(path: Path, reading: Reading, plan: Plan, terms: Collection, n: int) -> Frames:
    """Return tables in which each of `n` people repeats one of the pilot's, in the declared groups by turns."""
    frames, between = {}, [each for each in terms.variables if each.levels and not each.within]
    for table in read_tables([path], reading):
        frame = table.frame
        candidates = id_column_among(list(frame), terms.id_column, id_columns(plan))
        named = [name for name in candidates if frame[name].count()]
        owner = frame[named[0]].ffill().bfill() if named else pd.Series(0, frame.index)
        keys = [owner, *([frame[table.file_column]] if table.file_column else [])]
        people = list(frame.groupby(keys).indices.values())
        if terms.count == "rows" and not named:
            people = [np.array([row]) for row in range(len(frame))]
        copies = [people[person % len(people)] for person in range(n)]
        _check_size(sum(map(len, copies)))
        said = plan.as_toml()
        wanted = list(frame) if any(each.is_coded for each in plan.table) else [c for c in frame if c in said]
        frame = frame[list(dict.fromkeys([*named[:1], *wanted]))].iloc[np.concatenate(copies)].reset_index(drop=True)
        person = np.repeat(np.arange(n), list(map(len, copies)))
        if named or terms.count != "rows":
            frame[named[0] if named else PARTICIPANT] = _codes(person)
        for name, values in _groups(between, person).items():
            frame[name] = values if name in frame else frame.get(name)
        frames[table.name] = frame.dropna(axis=1, how="all")
    return frames


def from_declared(plan: Plan, terms: Collection, n: int, random: np.random.Generator) -> pd.DataFrame:
    """Return a row for each person, combination of within-person levels, and trial."""
    subjects, needed = subjects_in(plan) | {terms.id_column or PARTICIPANT}, columns_read(plan)
    declared = {variable.name: variable for variable in terms.variables}
    for name in (name for name in needed if declared and name not in {*declared, *subjects}):
        raise BadInput(f'"{name}" is not among the declared variables; {suggestion(name, declared)}')
    variables = [declared.get(name) or _inferred(name, plan) for name in needed if name not in subjects]
    variables += [each for each in declared.values() if each not in variables and _has_unseen_columns(plan)]
    outcomes = {name for each in plan.hypothesis if each.formula for name in parse_formula(each.formula).outcomes}
    factors = [each for each in variables if each.levels and each.name not in outcomes]
    within = [each for each in factors if each.within]
    is_mixed = any(method_of(each.test).is_multilevel or "|" in (each.formula or "") for each in plan.hypothesis)
    trials = terms.trials or (USUAL_TRIALS if is_mixed or any(table.summary for table in plan.table) else 1)
    _check_size(n * trials * math.prod(len(each.levels) for each in within))
    cells = list(product(*(_values(each) for each in within))) * trials
    person = np.repeat(np.arange(n), len(cells))
    frame = pd.DataFrame(cells * n, columns=[each.name for each in within], index=range(len(person)))
    frame = frame.assign(**dict.fromkeys(sorted(subjects), _codes(person)))
    frame = frame.assign(**_groups([each for each in factors if not each.within], person))
    items = {item for variable in plan.variable for item in variable.items}
    steady = items | {name for h in plan.hypothesis if h.formula for name in parse_formula(h.formula).predictors}
    for each in (each for each in variables if each not in factors):
        count = n if each.name in steady - outcomes and not each.within else len(frame)
        low, high = each.range or USUAL_RANGE
        drawn = random.uniform(low, high, count)
        if each.levels:
            drawn = random.permutation(np.resize(_values(each), count))
        elif each.name in items or any(_needs_whole_numbers(h, each.name) for h in plan.hypothesis):
            drawn = drawn.round().clip(low, high)
        frame[each.name] = np.repeat(drawn, len(frame) // count)
    return frame


def person_column(frame: pd.DataFrame) -> str | None:
    """Return the column that holds the codes of the simulated people."""
    return next((str(name) for name in frame if len(frame) and str(frame[name].iloc[0]).startswith(CODE)), None)


def _inferred(name: str, plan: Plan) -> Recorded:
    """A column that is declared only through the plan's scales, its protocol and its tests."""
    for scale in (variable for variable in plan.variable if name in variable.items):
        return Recorded(name=name, levels=[*scale.codes]) if scale.codes else Recorded(name=name, range=scale.range)
    count, within, named = plan.protocol.levels.get(name, 0), name in plan.protocol.within, list[str]()
    for hypothesis in (each for each in plan.hypothesis if each.formula):
        formula, method = parse_formula(str(hypothesis.formula)), method_of(hypothesis.test)
        if name in ([formula.status] if formula.status else formula.measures) and (hypothesis.event or formula.status):
            event = hypothesis.event or "1"
            return Recorded(name=name, levels=[{"0": "1", "1": "0"}.get(event, f"not {event}"), event])
        if formula.trials and name in formula.outcomes:  # Any count of events then lies within any total.
            return Recorded(name=name, levels=[*(range(10, 14) if name == formula.trials else range(10))])
        if name in formula.measures and method.has_levels:
            fewest = 2 if method.outcome == "events" or method.is_of_counts_table else 3
            return Recorded(name=name, levels=[*(hypothesis.levels or range(max(fewest, count)))])
        if name in formula.predictors:
            within |= method.is_within
            count = count or (2 if method.on_factors or name in formula.factors else 0)
            if name == (hypothesis.term or formula.predictors[0]):
                named += split_direction(hypothesis)[::2] if names_levels(hypothesis) else hypothesis.contrast or []
    named = list(dict.fromkeys(named))
    others = [f"level {number}" for number in range(len(named) + 1, count + 1)]
    is_slope = any(each.direction and not names_levels(each) for each in plan.hypothesis) and not named
    return Recorded(name=name, levels=[*range(count)] if is_slope else [*named, *others], within=within)


def _needs_whole_numbers(hypothesis: Hypothesis, name: str) -> bool:
    is_count = method_of(hypothesis.test).outcome == "counts" and name in (hypothesis.formula or "")
    return is_count or name in (hypothesis.weights, hypothesis.cluster)


def _has_unseen_columns(plan: Plan) -> bool:
    return any(table.spread or table.is_coded for table in plan.table)


def _values(variable: Recorded) -> list[str] | list[float]:
    """As a file's column is read: all numbers, or all text."""
    try:
        return [float(level) for level in variable.levels]
    except ValueError:
        return [str(level) for level in variable.levels]


def _groups(factors: list[Recorded], person: np.ndarray) -> dict[str, np.ndarray]:
    """People go through the combinations of levels in turn, which balances them."""
    groups, stride = {}, 1
    for factor in factors:
        levels = np.array(_values(factor))
        is_crossed = stride * len(levels) <= person.max() + 1
        turn = person // stride if is_crossed else np.random.default_rng(stride).permutation(person.max() + 1)[person]
        groups[factor.name], stride = levels[turn % len(levels)], stride * len(levels)
    return groups


def _codes(person: np.ndarray) -> np.ndarray:
    return np.char.add(CODE, (person + 1).astype(str))


def _check_size(rows: int) -> None:
    if rows > MOST_ROWS:
        raise CannotSimulate(f"it would take {rows:,} rows, and the limit is {MOST_ROWS:,}")
