"""Copies of a table on which code can be developed, or tested, without learning the real result."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

# With more distinct values than this, numbers are measurements and not codes or steps.
MOST_STEPS = 12
# The powers by which a column's values are bent, either way.
LEAST_BEND, MOST_BEND = 1.25, 1.8


def disguise(
    frame: pd.DataFrame, outcomes: Sequence[str], design: Sequence[str], unit: str | None, seed: int
) -> pd.DataFrame:
    """Return a table with the same columns and layout, in which nothing is related to anything but by chance.

    The `design` columns stay together, as do any that are fully crossed with them, such as the number of a trial.
    Every other column is dealt out afresh to the rows that have it, or to each `unit` if it is of the unit. The values
    of `outcomes` and of measurements are bent too, since their distribution alone may hold a mean, a rate or a peak.
    """
    random, frame = np.random.default_rng(seed), frame.reset_index(drop=True)
    if unit and frame[unit].is_unique:
        design, unit = [name for name in design if name != unit], None
    kept = [name for name in dict.fromkeys([unit, *design]) if name and name in frame and name not in outcomes]
    counters = [name for name in frame if name not in (*kept, *outcomes) and _counts_rows(frame[name])]
    for name in (name for name in frame if name not in (*outcomes, *counters)):
        if kept and name not in kept and _is_crossed(frame, name, kept):
            kept.append(name)
    # The rows of the file may be in the order of the outcome.
    copy = frame.iloc[random.permutation(len(frame))].sort_values(kept, kind="stable").reset_index(drop=True)
    units = pd.factorize(copy[unit], use_na_sentinel=False)[0] if unit in kept else np.arange(len(copy))
    firsts = np.unique(units, return_index=True)[1]
    for name in (name for name in frame if name not in kept):
        is_of_unit = copy[name].equals(copy[name].iloc[firsts[units]].reset_index(drop=True))
        values = copy[name].iloc[firsts] if is_of_unit else copy[name]
        if name in outcomes or is_measurement(values):
            values = _bent(values, random)
        order, present = np.arange(len(values)), np.flatnonzero(values.notna())
        order[present] = random.permutation(present)
        dealt = values.array[order]
        copy[name] = frame[name] if name in counters else dealt[units] if is_of_unit else dealt
    return copy


def flipped(values: pd.Series, centre: pd.Series | float, seed: int) -> pd.Series:
    """Return the values with half of them reflected about `centre`, which hides the side that they lie on."""
    return centre + (values - centre) * np.random.default_rng(seed).choice([-1, 1], len(values))


def is_measurement(values: pd.Series) -> bool:
    """Return whether a column has many different numbers, with fractions."""
    return not _is_label(values) and not _is_whole(values) and values.nunique() > MOST_STEPS


def perturb(frame: pd.DataFrame, columns: Sequence[str], seed: int, shuffled: bool) -> pd.DataFrame:
    """Change these columns' values but not their range: by moving some towards others, or by shuffling them all."""
    random, copy = np.random.default_rng(seed), frame.copy()
    for name in columns:
        values = frame[name]
        others = pd.Series(values.array[random.integers(len(frame), size=len(frame))], index=frame.index)
        if shuffled:
            copy[name] = others
        elif _is_label(values) or _is_whole(values):
            copy[name] = values.mask(random.random(len(frame)) < 0.2, others)
        else:
            copy[name] = values + (others - values).fillna(0) * random.uniform(0, 0.02, len(frame))
    return copy


def _is_label(values: pd.Series) -> bool:
    return not is_numeric_dtype(values) or is_bool_dtype(values) or values.nunique() <= 2


def _is_whole(values: pd.Series) -> bool:
    return bool((values.dropna() % 1 == 0).all())


def _counts_rows(values: pd.Series) -> bool:
    return not _is_label(values) and not values.hasnans and values.diff().nunique() == 1


def _is_crossed(frame: pd.DataFrame, name: str, others: list[str]) -> bool:
    """Whether each of its values comes equally often with each combination of the others, and so says nothing."""
    cells, values = frame.groupby(others, dropna=False).ngroup(), pd.factorize(frame[name], use_na_sentinel=False)[0]
    counts = pd.Series(cells.to_numpy() * (values.max() + 1) + values).value_counts()
    return cells.max() > 0 and len(counts) == (cells.max() + 1) * (values.max() + 1) and counts.nunique() == 1


def _bent(values: pd.Series, random: np.random.Generator) -> pd.Series:
    """Values of the same kind and range, which the codebook gives anyway, but from another distribution."""
    power = random.uniform(LEAST_BEND, MOST_BEND) ** random.choice([-1, 1])
    is_scale = not _is_label(values) and values.nunique() > MOST_STEPS
    present = np.flatnonzero(np.isfinite(values.to_numpy(float, na_value=np.nan)) if is_scale else values.notna())
    known, bent = values.iloc[present], values.copy()
    if known.nunique() < 2:
        return values
    if is_scale:
        low, high = float(known.min()), float(known.max())
        moved = low + (high - low) * ((known.to_numpy(float) - low) / (high - low)) ** power
        moved = np.rint(moved) if _is_whole(known) else moved.clip(low, high)
        bent.iloc[present] = pd.Series(moved).astype(values.dtype).array
        return bent
    codes = pd.factorize(known)[0]
    weights = np.exp(random.permutation(np.linspace(-1, 1, codes.max() + 1)) * np.log(power) * 2)[codes]
    drawn = random.choice(len(known), len(known), p=weights / weights.sum())
    drawn[: codes.max() + 1] = np.unique(codes, return_index=True)[1]  # Every level is still there.
    bent.iloc[present] = known.array[drawn]
    return bent
