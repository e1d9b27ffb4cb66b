"""Copies of a table on which code can be developed, or tested, without learning the real result."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype


def disguise(frame: pd.DataFrame, outcome: str, predictors: Sequence[str], mu: float | None, seed: int) -> pd.DataFrame:
    """Permute labels for a comparison, flip signs for a one-sample test, and shift and tilt for a fitted model."""
    random, copy, values = np.random.default_rng(seed), frame.copy(), frame[outcome]
    labels = [name for name in predictors if _is_label(frame[name])]
    scales = [name for name in predictors if name not in labels]
    if labels:
        order = random.permutation(len(frame))
        for name in labels:
            copy[name] = frame[name].array[order]
    if _is_label(values) or (scales and _is_whole(values)):  # A tilt would make counts and classes impossible.
        copy[outcome] = values.array[random.permutation(len(frame))]
    elif not predictors and mu is not None:
        copy[outcome] = mu + (values - mu) * random.choice([-1, 1], len(frame))
    elif scales or not predictors:
        noise = _noise(frame, outcome, scales)
        hidden = random.choice([-1, 1], len(scales) + 1) * random.uniform(1, 2, len(scales) + 1) * noise
        ranks = [(frame[name].rank(pct=True) - 0.5).fillna(0) for name in scales]
        tilt = sum(size * rank for size, rank in zip(hidden, ranks, strict=False))
        copy[outcome] = values + hidden[-1] + tilt
    return copy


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
    return not is_numeric_dtype(values) or values.nunique() <= 2


def _is_whole(values: pd.Series) -> bool:
    return bool((values.dropna() % 1 == 0).all())


def _noise(frame: pd.DataFrame, outcome: str, scales: Sequence[str]) -> float:
    """Scatter around any smooth trend. A tilt of this size hides the fit but keeps it within a model's range."""
    ordered = frame.sort_values(list(scales))[outcome].dropna()
    roughness = ordered.diff().diff().abs().median() if scales else np.nan
    return float(roughness if roughness > 0 else ordered.std())
