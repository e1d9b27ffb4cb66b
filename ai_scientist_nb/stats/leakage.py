"""Find the columns that give a target away, or that can only have been filled in afterwards."""

import numpy as np
import pandas as pd

SUSPICIOUS, OUTSTANDING, FOLLOWS = 0.95, 0.8, 0.7
DRIFTS, DRIFTS_CLOSELY = 0.5, 0.8
FEWEST_ROWS, FEWEST_UNITS, FEWEST_TIMES = 50, 15, 20
MOST_COLUMNS, MOST_TERMS = 300, 8


def strength(column: pd.Series, target: np.ndarray, is_class: bool) -> float:
    """Return 1 where neighbours in the column have the same target, and about 0 where the two are unrelated.

    It needs no model, and sees any function of the target. The rows must be in random order, which breaks ties.
    """
    ordered = target[np.argsort(pd.factorize(column, sort=True)[0], kind="stable")]
    if is_class:
        by_chance = 1 - np.sum((np.bincount(ordered) / len(ordered)) ** 2)
        apart = np.mean(ordered[1:] != ordered[:-1])
    else:
        ranks = pd.Series(ordered).rank().to_numpy()
        by_chance, apart = 2 * ranks.var(), np.mean(np.diff(ranks) ** 2)
    # Even a perfect leak changes its value at the border between each pair of classes.
    borders = ordered.max() / (len(ordered) - 1) if is_class else 0
    return float(min(1, 1 - (apart - borders) / (by_chance - borders))) if by_chance > borders else 0.0


def giveaways(features: pd.DataFrame, target: np.ndarray, is_class: bool) -> dict[str, float]:
    """Return the strength of each column that all but gives the target away, alone or as a term of a sum."""
    strengths = {str(name): strength(column, target, is_class) for name, column in features.items()}
    found = {name: value for name, value in strengths.items() if value >= SUSPICIOUS}
    ranked = sorted(strengths, key=lambda name: -strengths[name])
    # Copies of the class with a few mistakes in them stand far above the honest columns.
    leading = [name for name in ranked[:-2] if strengths[name] >= OUTSTANDING]
    if (
        is_class
        and len(target) >= FEWEST_ROWS
        and leading
        and strengths[ranked[len(leading)]] < strengths[leading[-1]] / 2
    ):
        found |= {name: strengths[name] for name in leading}
    if not (found or is_class):
        found = {name: strengths[name] for name in _terms_of(features, target)}
    return found


def _terms_of(features: pd.DataFrame, target: np.ndarray) -> list[str]:
    """The few columns of which the target is exactly the sum or difference."""
    numbers = features.select_dtypes("number")
    numbers = numbers.loc[:, np.isfinite(numbers).all()]
    if not 2 <= numbers.shape[1] <= min(MOST_COLUMNS, len(target) / 3):
        return []
    centred = (numbers - numbers.mean()).to_numpy(float)
    weights = np.linalg.lstsq(centred, target - target.mean())[0].round()
    is_exact = np.abs(weights).max() == 1 and (target - centred @ weights).std() < 1e-3 * target.std()
    return list(numbers.columns[weights != 0]) if is_exact and np.count_nonzero(weights) <= MOST_TERMS else []


def known_at_the_end(features: pd.DataFrame, units: np.ndarray) -> list[str]:
    """Return the columns that say, from a unit's first row on, how long its rows will go on, as a follow-up time does.

    How long is read from a column that runs within each unit and from the number of its rows.
    """
    grouped = features.select_dtypes("number").groupby(units)
    lowest, highest, sizes = grouped.min(), grouped.max(), grouped.size()
    if (sizes > 1).sum() < FEWEST_UNITS:
        return []
    varies = (highest > lowest)[sizes > 1].mean()
    clocks = [name for name in varies.index[varies > 0.9] if lowest[name].nunique() < highest[name].nunique() / 2]
    found = []
    for name in (name for name in varies.index[varies == 0] if highest[name].nunique() > 2):
        lengths = [highest[clock] for clock in clocks if (highest[name] < highest[clock]).mean() < 0.02]
        lengths += [sizes] if sizes.nunique() > 2 else []
        if any(highest[name].corr(length, method="spearman") >= FOLLOWS for length in lengths):
            found.append(str(name))
    return found


def drifts(order: np.ndarray, target: np.ndarray, features: pd.DataFrame, is_dated: bool) -> bool:
    """Return whether the target follows on from row to row in this order, as that of a series does.

    A mere number may count the rows of a file that was sorted, so then it must do so closely, and a feature with it.
    """
    if len(np.unique(order)) < (FEWEST_TIMES if is_dated else 0.9 * len(order)):
        return False
    rows = np.lexsort((np.random.default_rng(0).random(len(order)), order))

    def carries_over(values: pd.Series) -> float:
        ranks = values.take(rows).rank()
        return float(ranks.autocorr()) if ranks[1:].nunique() > 1 and ranks[:-1].nunique() > 1 else 0

    if is_dated:
        return carries_over(pd.Series(target)) >= DRIFTS
    steps = np.diff(target[rows])
    is_sorted = (steps >= 0).all() or (steps <= 0).all() or np.count_nonzero(steps) < FEWEST_TIMES
    if is_sorted or carries_over(pd.Series(target)) < DRIFTS_CLOSELY:
        return False
    return any(carries_over(column) >= DRIFTS_CLOSELY for _, column in features.select_dtypes("number").items())
