"""Find rows that are a series in time, each carrying over from the one before."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.data.times import ROW_ORDER, as_times, ordinary_steps
from ai_scientist_nb.hypotheses.doubts.case import Case
from ai_scientist_nb.hypotheses.doubts.units import HARMFUL
from ai_scientist_nb.stats.dependence import carry_over
from ai_scientist_nb.stats.model_frame import has_at_most
from ai_scientist_nb.stats.series import FEWEST_ROWS

# In standard errors of an autocorrelation. Files are sorted in many ways, so their order alone needs more evidence.
BY_COLUMN, BY_BOTH, BY_DOSE, BY_ORDER = 1, 1.8, 2.4, 3.3
YEARS = range(1500, 2200)
# Less is needed where the outcome and a predictor that is an amount both carry over this much.
STRONG = 0.42
# And less again for short random walks, where a chance fit takes up most of the carry-over.
WANDERING, SHORT = 0.65, 60


def time_in(case: Case) -> str | None:
    """Return the column in whose order the rows carry over, or else "row order" if they do so as they stand."""
    if len(case.rows.frame) < FEWEST_ROWS:
        return None
    for name in [*case.others(), *case.formula.predictors]:
        if (times := _times(case, name)) is None:
            continue
        order = np.argsort(times)
        is_counter, amounts = times.min() in (0, 1), [each for each in case.tested if not case.is_grouping(each)]
        # Rows are often numbered after they have been sorted.
        if is_counter and _was_sorted(case.rows.outcome.iloc[order], few_runs=bool(amounts)):
            continue
        is_sorted = is_counter and any(_is_sort_key(case, other) for other in case.others())
        least = max(0.3, 1.6 / np.sqrt(len(order)))
        if name not in case.formula.predictors and not is_sorted and _drift_together(case, amounts, order, least):
            return name
        errors, predictor, n = *_carried(case, order), len(order)
        # A predictor in even steps may be a dose, whose curved effect would pass for carry-over.
        is_dose = name in case.formula.predictors and is_numeric_dtype(case.table[name]) and times.min() not in YEARS
        if errors * np.sqrt(n) > (BY_DOSE if is_dose else BY_COLUMN) and _is_harmful(errors, predictor):
            return name
    return ROW_ORDER if _in_row_order(case) else None


def several_series(case: Case) -> tuple[str, str] | None:
    """Return the column that tells several series apart, and that of the times which each of them runs through."""
    n, few = len(case.rows.frame), [name for name in case.others() if not is_numeric_dtype(case.table[name])]
    groups = [*filter(case.is_grouping, case.tested), *(name for name in few if has_at_most(case.start_of(name), 60))]
    for time in (name for name in case.table if name != case.formula.outcome):
        if has_at_most(start := case.start_of(time), FEWEST_ROWS - 1) or not has_at_most(start, len(start) // 2 + 2):
            continue
        moments = case.grouping(time)
        for group in (name for name in groups if n <= len(moments) * len(case.grouping(name)) <= 1.25 * n):
            units, times = case.grouping(group), as_times(moments.values.to_series())
            if times is None or times.hasnans or len(units.crossed(moments)) < n:
                continue
            order = np.lexsort([times.to_numpy()[moments.codes], units.codes])
            errors = carry_over(units.centred(case.residuals.outcome)[order])
            if errors > STRONG and errors * np.sqrt(n) > BY_ORDER:
                return group, time
    return None


def _drift_together(case: Case, amounts: list[str], order: np.ndarray | slice, least: float) -> bool:
    """Two trends explain each other, and then leave nothing in the residuals to show that they are series."""

    def drifts(values: pd.Series) -> bool:
        return is_numeric_dtype(values) and carry_over(values.to_numpy(float)[order]) > least

    frame = case.rows.frame
    free = [name for name in amounts if frame[name].is_unique or not _is_sorted(frame[name].iloc[order])]
    return drifts(case.rows.outcome) and any(drifts(frame[name]) for name in free)


def _times(case: Case, name: str) -> np.ndarray | None:
    """Those of a column that has a date, or the next of evenly spaced numbers, for each row."""
    start = case.start_of(name).iloc[:2000]
    if start.hasnans or not start.is_unique or (is_numeric_dtype(start) and not _could_be_steps(start)):
        return None
    times = as_times(case.column(name))
    if times is None or not np.isfinite(times).all() or not times.is_unique:
        return None
    is_even = np.mean(np.abs(ordinary_steps(np.sort(times)) - 1) < 0.15) >= 0.7
    return times.to_numpy() if is_even or not is_numeric_dtype(start) else None


def _could_be_steps(start: pd.Series) -> bool:
    """A long column is sorted to see whether it is evenly spaced only if it is in order, or is of whole numbers."""
    return len(start) < 2000 or _is_sorted(start) or bool((start % 1 == 0).all())


def _in_row_order(case: Case) -> bool:
    frame, n = case.rows.frame, len(case.rows.frame)
    amounts = [name for name in case.tested if not case.is_grouping(name)]
    # Sorting by a column makes neighbours alike.
    is_by_amount = any(_is_nearly_sorted(frame[name]) for name in [*amounts, case.formula.outcome])
    if is_by_amount or has_at_most(case.rows.outcome, 4) or _was_sorted(case.rows.outcome):
        return False
    errors, predictor = _carried(case, slice(None))
    needed = BY_BOTH if amounts == case.tested and min(errors, predictor) > STRONG else BY_ORDER
    if n <= SHORT and amounts == case.tested and _drift_together(case, amounts, slice(None), WANDERING):
        needed = BY_COLUMN
    if errors * np.sqrt(n) <= needed or (not amounts and errors < STRONG) or not _is_harmful(errors, predictor):
        return False
    # The same goes for a file that is sorted by another column.
    outcome = case.residuals.outcome
    for name in case.others():
        if _is_sort_key(case, name):
            outcome = case.grouping(name).centred(outcome)
    errors, is_left = carry_over(outcome), outcome.var() > case.residuals.outcome.var() / 4
    return bool(is_left and errors * np.sqrt(n) > needed and _is_harmful(errors, predictor))


def _is_sort_key(case: Case, name: str) -> bool:
    """One that steps through many values in order is rather a coarse time, as the year of monthly rows is."""
    start = case.start_of(name)
    if start.isin([np.nan, np.inf, -np.inf]).any() or not has_at_most(start, min(200, len(start) // 3)):
        return False
    is_time = _is_sorted(start) and (start.nunique() >= 8 or start.min() in YEARS)
    return _was_sorted(start) and not is_time


def _carried(case: Case, order: np.ndarray | slice) -> tuple[float, float]:
    residuals = case.residuals
    return carry_over(residuals.outcome[order]), max(carry_over(values[order]) for values in residuals.tested)


def _is_harmful(errors: float, predictor: float) -> bool:
    return (1 + errors * predictor) > HARMFUL * (1 - errors * predictor)


def _was_sorted(values: pd.Series, few_runs: bool = False) -> bool:
    """Wholly, or within each of some groups: it then stands still or creeps one way, and now and then leaps back."""
    steps = np.diff(values.to_numpy(float) if is_numeric_dtype(values) else pd.factorize(values)[0])
    usual, back = sorted([steps[steps > 0], -steps[steps < 0]], key=len, reverse=True)
    if len(back) == 0 or (np.mean(steps == 0) > 0.85 and not (few_runs and np.count_nonzero(steps) > 6)):
        return True
    return bool(len(back) < 0.3 * (len(usual) + len(back)) and back.mean() > 2 * usual.mean())


def _is_nearly_sorted(values: pd.Series) -> bool:
    if not is_numeric_dtype(values):
        return False
    steps = np.sign(np.diff(values.to_numpy(float)))
    return bool(abs(steps.sum()) > 0.75 * np.count_nonzero(steps))


def _is_sorted(values: pd.Series) -> bool:
    return values.is_monotonic_increasing or values.is_monotonic_decreasing
