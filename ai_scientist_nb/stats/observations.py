"""The rows on which a hypothesis is tested."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.data.tables import as_levels, level_name, levels_of
from ai_scientist_nb.errors import BadInput, ScientistError, suggestion
from ai_scientist_nb.stats import kinds
from ai_scientist_nb.stats.directions import level_among, levels_named, names_levels, predicted_sign
from ai_scientist_nb.stats.expressions import matching
from ai_scientist_nb.stats.formula import Formula, Term, parse_formula, parse_term, term_text
from ai_scientist_nb.stats.noise import without_noise
from ai_scientist_nb.stats.times import ROW_ORDER, as_times
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Loss

MOST_GROUPS = 300
MOST_LOSSES = 12
MOST_CASES = 20_000_000
KEEP_LEVELS = (*kinds.COUNTS, *kinds.BINARY)
Weights = dict[str, float]


class CannotTest(ScientistError):
    """The plan is sound, but these data do not allow its test."""


@dataclass(frozen=True)
class Observations:
    """`frame` has complete rows only. For a test of means or ranks, it has one for each subject and cell.

    A row with a frequency stands in it that many times, and a series is in order of time.
    """

    hypothesis: Hypothesis
    formula: Formula
    frame: pd.DataFrame
    term: Term | None
    contrast: tuple[str, str] | None
    subject: str | None
    rows: int
    rows_missing: int
    # Only the hypothesis's own test is wanted, and not the tables around it.
    brief: bool = False
    # Whose each row was, before any were averaged.
    owners: pd.Series | None = None
    losses: list[Loss] | None = None
    # The outcome's value that is counted. Where the test needs numbers, the frame has 1 for it and 0 for the other.
    event: str | None = None
    times: np.ndarray | None = None
    _coded: dict[str, tuple[np.ndarray, list[str]]] = field(default_factory=dict, init=False, repr=False)

    @property
    def test(self) -> str:
        return str(self.hypothesis.test)

    @property
    def outcome(self) -> pd.Series:
        return self.frame[self.formula.outcome]

    @property
    def focus(self) -> str:
        return (self.term or self.formula.terms[0])[0]

    @property
    def predictor(self) -> pd.Series:
        return self.frame[self.focus]

    @cached_property
    def repeated(self) -> bool:
        return self.subject is not None and bool(self.frame[self.subject].duplicated().any())

    @cached_property
    def within(self) -> list[str]:
        """The predictors that vary within a subject."""
        return [name for name in self.formula.predictors if self.repeated and self.varies(name, [str(self.subject)])]

    def subjects_behind(self, n: int | None) -> pd.Index:
        """A result of fewer cases than there are subjects has left out those who lack a condition."""
        cells = self.frame[str(self.subject)].value_counts()
        return cells.index[cells == cells.max()] if n and n < len(cells) else cells.index

    def rows_behind(self, n: int | None) -> int:
        return self.rows if self.owners is None else int(self.owners.isin(self.subjects_behind(n)).sum())

    def varies(self, name: str, group: list[str]) -> bool:
        return bool((self.frame[name] != self.frame.groupby(group)[name].transform("first")).any())

    @property
    def alternative(self) -> str:
        if self.hypothesis.tails == 2:
            return "two-sided"
        return "greater" if predicted_sign(self.hypothesis) > 0 else "less"

    @property
    def weights(self) -> Weights | None:
        """The comparison among the term's levels that the hypothesis is about."""
        if planned := self.hypothesis.contrast:
            return {level_among(level, self.coded(self.focus)[1], "contrast"): w for level, w in planned.items()}
        return dict(zip(self.contrast, (1.0, -1.0), strict=True)) if self.contrast else None

    def is_factor(self, name: str) -> bool:
        if name in self.formula.factors or self.test in kinds.ON_FACTORS or not is_numeric_dtype(self.frame[name]):
            return True
        if self.term != (name,):
            return False
        others = [other for other in self.formula.predictors if other != name]
        is_only_group = self.test == "ancova" and not any(map(self.is_factor, others))
        return bool(self.contrast or self.hypothesis.contrast or is_only_group)

    def coded(self, name: str) -> tuple[np.ndarray, list[str]]:
        """Each row's place among the levels, which are in sorted order, except that the event comes last."""
        if name not in self._coded:
            codes, values = pd.factorize(self.frame[name])
            levels = list(dict.fromkeys(levels_of(pd.Series(values))))
            if name == self.formula.outcome and self.test in KEEP_LEVELS:
                levels.sort(key=lambda level: level == self.event)
            place = {level: i for i, level in enumerate(levels)}
            self._coded[name] = np.array([place[level_name(value)] for value in values])[codes], list(place)
        return self._coded[name]

    def levels(self, name: str) -> list[str]:
        """In sorted order, except that the contrast's first level leads and its second comes next."""
        found = self.coded(name)[1]
        if self.contrast and self.term == (name,):
            return [*self.contrast, *(level for level in found if level not in self.contrast)]
        return found

    def groups(self) -> dict[str, pd.Series]:
        codes, levels = self.coded(self.focus)
        by_level = {levels[code]: values for code, values in self.outcome.astype(float).groupby(codes)}
        return {level: by_level[level] for level in self.levels(self.focus)}

    def wide(self, names: list[str]) -> np.ndarray:
        """The outcome, with an axis for the subjects and one for each of these factors. A cell with no row is NaN."""
        axes = [self.coded(name) for name in (str(self.subject), *names)]
        values = np.full([len(levels) for _, levels in axes], np.nan)
        values[tuple(codes for codes, _ in axes)] = self.outcome
        return values

    def pairs(self) -> pd.DataFrame:
        """Two columns, first and second of the contrast, for those measured on both."""
        assert self.contrast
        if self.formula.baseline:
            return self.frame[list(self.contrast)].astype(float)
        wide = pd.DataFrame(self.wide([self.focus]), self.coded(str(self.subject))[1], self.coded(self.focus)[1])
        return wide[list(self.contrast)].dropna()


def differences(pairs: pd.DataFrame) -> pd.Series:
    """The first column minus the second. What differs only by rounding is equal."""
    return pd.Series(without_noise((pairs.iloc[:, 0] - pairs.iloc[:, 1]).to_numpy(), pairs.to_numpy()))


def has_at_most(values: pd.Series, count: int) -> bool:
    """Distinct values. The first rows settle it for a measurement, which spares hashing the rest."""
    return values.iloc[: 20 * count].nunique() <= count and values.nunique() <= count


def subject_of(hypothesis: Hypothesis, formula: Formula) -> str | None:
    """A column, or several as in "group:id", where they tell the subjects apart only together."""
    if subject := hypothesis.named("subject"):
        return subject
    group = formula.random[0].group if formula.random else ()
    return term_text(group) if len(group) > 1 else next(iter(group), None)


def columns_behind(unit: str | None, table: pd.DataFrame) -> list[str]:
    return [] if unit is None else [unit] if unit in table else list(parse_term(unit))


def columns_needed(hypothesis: Hypothesis, formula: Formula, table: pd.DataFrame) -> list[str]:
    names = [*formula.columns, *formula.groups, *filter(None, [hypothesis.named("weights"), hypothesis.named("time")])]
    for unit in (subject_of(hypothesis, formula), hypothesis.named("cluster")):
        names += columns_behind(unit, table)
    needed = [name for name in dict.fromkeys(names) if name != ROW_ORDER or name in table]
    if unknown := [name for name in needed if name not in table]:
        raise BadInput(f'"{unknown[0]}" is not a column; {suggestion(unknown[0], table)}')
    return needed


def event_levels(formula: Formula, table: pd.DataFrame) -> list[str]:
    """The two values of an outcome, in sorted order. There are none if it has more."""
    values = pd.concat([table[name] for name in formula.measures]) if formula.baseline else table[formula.outcome]
    if len({is_numeric_dtype(table[name]) for name in formula.measures}) > 1 or not has_at_most(values, 2):
        return []
    levels = levels_of(values)
    return ["0", "1"] if set(levels) <= {"0", "1"} else levels


def observe(hypothesis: Hypothesis, table: pd.DataFrame, brief: bool = False) -> Observations:
    formula = parse_formula(hypothesis.formula or "")
    subject, term = subject_of(hypothesis, formula), _term(hypothesis, formula)
    if subject in formula.columns:
        raise BadInput(f"{subject} cannot be both the subject and part of the formula.")
    frame = selected_rows(hypothesis, formula, table)
    whole = frame.notna().all(axis=1).to_numpy()
    if not whole.any():
        raise BadInput(f"no row has a value for all of {', '.join(frame)}{' under `where`' * bool(hypothesis.where)}.")
    contrast = _contrast(hypothesis, formula, term, frame[term[0]][whole] if term and len(term) == 1 else None)
    if contrast and term and hypothesis.test in (*kinds.COMPARE_TWO, *kinds.COUNTS):
        others = [value for value in frame[term[0]].dropna().unique() if level_name(value) not in contrast]
        compared = ~frame[term[0]].isin(others).to_numpy()
        frame, whole = frame[compared], whole[compared]
    complete = frame if whole.all() else frame[whole]
    _refuse_infinite(complete)
    event = _event(hypothesis, formula, complete, table)
    if event and hypothesis.test not in (None, *KEEP_LEVELS):
        counted = {name: (as_levels(complete[name]) == event).astype(float) for name in formula.measures}
        complete = complete.assign(**counted)
    complete, times = _in_order(complete, hypothesis.named("time"))
    units = _per_subject(complete, formula, subject, hypothesis.test) if subject else complete
    owners, missing = complete[subject] if subject else None, int((~whole).sum())
    seen = Observations(hypothesis, formula, units, term, contrast, subject, len(complete), missing, brief, owners)
    return replace(
        seen,
        event=event,
        times=times,
        losses=_losses(seen, frame, whole) if missing and seen.hypothesis.test and not brief else None,
    )


def selected_rows(hypothesis: Hypothesis, formula: Formula, table: pd.DataFrame) -> pd.DataFrame:
    """The selected rows, complete or not, with a column for any unit that takes several to name."""
    frame = table[columns_needed(hypothesis, formula, table)]
    frame = frame[matching(hypothesis.where, table)] if hypothesis.where else frame
    for unit in (subject_of(hypothesis, formula), hypothesis.named("cluster")):
        if unit and unit not in frame:
            frame = frame.assign(**{unit: frame.groupby(columns_behind(unit, table)).ngroup()})
    if not (weights := hypothesis.named("weights")):
        return frame
    counts = frame[weights]
    if (
        weights in (*formula.columns, *formula.groups)
        or not is_numeric_dtype(counts)
        or not (counts.abs().round() == counts).all()
    ):
        raise BadInput(
            f"weights are frequencies, so {weights} needs a whole number from zero up in every row, and no place in "
            'the formula. Sampling weights need a design-based analysis, which you can write as test = "custom".'
        )
    if counts.sum() > MOST_CASES:
        raise BadInput(f"the frequencies in {weights} add up to more than the limit of {MOST_CASES:,} cases.")
    return frame.drop(columns=weights).iloc[np.repeat(np.arange(len(frame)), counts.astype(int))].reset_index(drop=True)


def _refuse_infinite(frame: pd.DataFrame) -> None:
    for name, values in frame.items():
        if is_numeric_dtype(values) and np.isinf(values).any():
            raise BadInput(
                f"{name} is infinite on line {np.isinf(values).idxmax()}. "
                f'Add an [[exclusion]], such as where = "abs({name}) > 1e300".'
            )


def _event(hypothesis: Hypothesis, formula: Formula, frame: pd.DataFrame, table: pd.DataFrame) -> str | None:
    """As the plan names it or, for a test of events, the value that sorts last."""
    if hypothesis.event is None and hypothesis.test not in (*kinds.OF_EVENTS, *kinds.COUNTS):
        return None
    levels = event_levels(formula, frame)
    levels = (event_levels(formula, table) or levels) if len(levels) == 1 else levels
    if hypothesis.event is None:
        return levels[-1] if levels else None
    if len(levels) == 1 and not formula.terms:  # A proportion may be of something that never happened.
        return hypothesis.event if hypothesis.event.casefold() != levels[0].casefold() else levels[0]
    if not levels:
        raise BadInput(f"event is for an outcome with two values, and {formula.outcome} has more.")
    return level_among(hypothesis.event, levels, "event")


def _in_order(frame: pd.DataFrame, time: str | None) -> tuple[pd.DataFrame, np.ndarray | None]:
    if time is None:
        return frame, None
    if time not in frame:
        return frame, np.arange(len(frame), dtype=float)
    if (times := as_times(frame[time])) is None:
        raise BadInput(f'{time} holds neither numbers nor dates. If the rows are in order, say time = "{ROW_ORDER}".')
    if times.duplicated().any():
        raise BadInput(
            f"a series has one row for each time, but {time} repeats on line {times.duplicated().idxmax()}. For "
            'several series, name the column that tells them apart, as in cluster = "site", in place of time.'
        )
    order = np.argsort(times.to_numpy())
    return frame.iloc[order], times.to_numpy()[order]


def _losses(seen: Observations, frame: pd.DataFrame, whole: np.ndarray) -> list[Loss] | None:
    """For each of the groups that are compared."""
    if not seen.term or not has_at_most(groups := frame[seen.focus], MOST_LOSSES):
        return None
    if not (seen.is_factor(seen.focus) or has_at_most(groups, 2)):
        return None
    missing = groups[~whole].value_counts()
    sizes = groups.value_counts().sort_index()
    return [Loss(name=level_name(level), missing=missing.get(level, 0), rows=rows) for level, rows in sizes.items()]


def _term(hypothesis: Hypothesis, formula: Formula) -> Term | None:
    """The term under test. None stands for the whole model, or for what it adds to a smaller one."""
    if hypothesis.against or not (formula.terms or hypothesis.term):
        return None
    if hypothesis.term is None:
        first = next((term for term in formula.terms if term != (hypothesis.mediator,)), formula.terms[0])
        if len(formula.terms) == 1 or hypothesis.direction or hypothesis.contrast:
            return first
        if hypothesis.test in kinds.REPEATED:
            return formula.terms[-1] if len(formula.terms[-1]) > 1 else first
        return first if hypothesis.test in ("ancova", "partial_correlation", "mediation") else None
    for term in formula.terms:
        if set(term) == set(parse_term(hypothesis.term)) or term == (hypothesis.term,):
            return term
    known = map(term_text, formula.terms)
    raise BadInput(f'the term "{hypothesis.term}" is not in the formula; {suggestion(hypothesis.term, known)}')


def _contrast(
    hypothesis: Hypothesis, formula: Formula, term: Term | None, grouping: pd.Series | None
) -> tuple[str, str] | None:
    """The two things compared: as the direction names them, or else in sorted order."""
    if formula.baseline:
        named = names_levels(hypothesis) and levels_named(hypothesis, formula.measures)
        return named or (formula.outcome, formula.baseline)
    if names_levels(hypothesis):
        has_groups = grouping is not None and has_at_most(grouping, MOST_GROUPS)
        if not has_groups or hypothesis.contrast or hypothesis.test in kinds.CORRELATIONS:
            raise BadInput('there are no two groups to compare here, so the direction is "positive" or "negative".')
        return levels_named(hypothesis, levels_of(grouping))
    if grouping is None or hypothesis.contrast or grouping.iloc[:40].nunique() > 2:
        return None
    if len(levels := levels_of(pd.Series(grouping.unique()[:3]))) != 2:
        return None
    low, high = levels
    if not is_numeric_dtype(grouping) and hypothesis.direction:
        raise BadInput(f'{grouping.name} holds groups, so name them, as in direction = "{high} > {low}".')
    if is_numeric_dtype(grouping) and hypothesis.test in kinds.ON_SLOPES and grouping.name not in formula.factors:
        return None
    # Where groups are numbers, "positive" means that the outcome rises with them.
    return (high, low) if hypothesis.direction else (low, high)


def _per_subject(frame: pd.DataFrame, formula: Formula, subject: str, test: str | None) -> pd.DataFrame:
    if test is None or test in kinds.MIXED:
        return frame
    averaged = formula.columns if test in (*kinds.CORRELATIONS, "mediation") else formula.measures
    averaged = [name for name in averaged if is_numeric_dtype(frame[name])]
    if test in kinds.NEVER_AVERAGED or not averaged:
        return frame.drop_duplicates()
    return frame.groupby([name for name in frame if name not in averaged], as_index=False)[averaged].mean()
