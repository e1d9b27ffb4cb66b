"""Checks of what a test assumes, and cautions about the data that it is given."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy import stats

from ai_scientist_nb.stats.model_frame import Observations
from ai_scientist_nb.study.results import Check

THRESHOLD = 0.05
MOST_FOR_SHAPIRO = 5000
SMALL_CELL = 5
FEWEST_DIGITS = 6
NORMALITY, EQUAL_VARIANCES, DISPERSION = "normality", "equal variances", "Poisson dispersion"
BINOMIAL_DISPERSION, COUNT_DISPERSION = "binomial dispersion", "negative binomial dispersion"


def by_p(assumption: str, method: str, value: float, p: float, harmless: bool = False) -> list[Check]:
    """Return the check that a test with this p makes, or none where the data allow no check."""
    if not (np.isfinite(value) and np.isfinite(p)):
        return []
    return [Check(assumption=assumption, method=method, value=value, p=p, met=bool(p >= THRESHOLD or harmless))]


def normality(residuals: np.ndarray | pd.Series) -> list[Check]:
    """Check that residuals are normal, by Shapiro and Wilk's test or, for very many, D'Agostino's."""
    values = np.asarray(residuals, float).ravel()
    if len(values) < 3 or not np.ptp(values):
        return []
    values = (values - values.mean()) / values.std()
    if len(values) > MOST_FOR_SHAPIRO:
        return by_p(NORMALITY, "dagostino", *stats.normaltest(values))
    return by_p(NORMALITY, "shapiro", *stats.shapiro(values))


def normality_within(groups: Iterable[pd.Series]) -> list[Check]:
    """Check normality with each group on its own scale, or unequal variances would pass for heavy tails."""
    return normality(np.concatenate([[], *((g - g.mean()) / g.std() for g in groups if g.std() > 0)]))


def equal_variances(groups: Iterable[pd.Series]) -> list[Check]:
    """Check that groups have equal variances, by Brown and Forsythe's test."""
    spread = [group.to_numpy() for group in groups if len(group) > 2]
    return by_p(EQUAL_VARIANCES, "levene", *stats.levene(*spread)) if len(spread) > 1 else []


def reason_for(checks: list[Check], variances_only: bool) -> str | None:
    """Return why the planned fallback is to be used, if it is."""
    failed = [check.assumption for check in checks if not check.met]
    if variances_only:
        of_spread = (EQUAL_VARIANCES, DISPERSION, BINOMIAL_DISPERSION, COUNT_DISPERSION)
        failed = [name for name in failed if name in of_spread]
    return f"the data did not meet the assumption of {' or of '.join(dict.fromkeys(failed))}" if failed else None


def cautions(seen: Observations) -> Iterator[str]:
    """Yield a sentence for each weakness of the data: a tiny group, or values that differ in their last digits."""
    if seen.term and not seen.method.is_of_counts_table and all(map(seen.is_factor, seen.term)):
        sizes = [len(seen.levels(name)) for name in seen.term]
        cells = np.bincount(np.ravel_multi_index([seen.coded(name)[0] for name in seen.term], sizes), seen.totals)
        if cells.min() < SMALL_CELL:
            yield "A group has fewer than five observations, so its spread is poorly known and the test is fragile."
    for name in seen.formula.columns:
        values = seen.frame[name]
        if is_numeric_dtype(values) and not (name in seen.formula.predictors and seen.is_factor(name)):
            low, high = float(values.min()), float(values.max())
            if 0 < high - low < 10.0 ** (FEWEST_DIGITS - 15) * abs(high):
                yield (
                    f"The values of {name} differ only in their last digits, so the result is numerically imprecise. "
                    "Subtracting a constant before saving them would mend that."
                )
