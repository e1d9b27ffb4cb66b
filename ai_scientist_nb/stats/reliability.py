"""How consistently a scale's items, or a subject's repeated rows, measure one thing."""

import numpy as np
import pandas as pd
from scipy import optimize, stats

from ai_scientist_nb.stats.intervals import LEVEL
from ai_scientist_nb.study.results import Reliability

FEWEST_PEOPLE = 10
FEWEST_ROWS_PER_CELL = 4
MOST_SPLITS, MOST_SHUFFLED = 200, 2_000_000


def of_scale(items: pd.DataFrame) -> Reliability | None:
    """Return a scale's reliability, from those who answered every item. Reverse keys must have been applied."""
    answers = items.dropna().to_numpy(float)
    n, k = answers.shape
    if k < 2 or n < FEWEST_PEOPLE or not answers.sum(axis=1).var():
        return None
    covariance = np.cov(answers.T)
    alpha = k / (k - 1) * (1 - np.trace(covariance) / covariance.sum())
    low, high = 1 - (1 - alpha) * stats.f.ppf([(1 + LEVEL) / 2, (1 - LEVEL) / 2], n - 1, (n - 1) * (k - 1))  # Feldt's
    halves = _correlation(answers[:, ::2].sum(axis=1), answers[:, 1::2].sum(axis=1))
    return Reliability(
        n=n, items=k, alpha=alpha, alpha_ci=(low, high), omega=_omega(covariance), split_half=_lengthened(halves)
    )


def _omega(covariance: np.ndarray) -> float | None:
    """McDonald's omega total, from one factor fitted by minimum residuals. None where no proper solution exists."""
    sds, pairs = np.sqrt(np.diag(covariance)), np.triu_indices(len(covariance), 1)
    if len(sds) < 3 or not sds.all():
        return None
    correlations = covariance / np.outer(sds, sds)
    values, vectors = np.linalg.eigh(correlations)
    fit = optimize.least_squares(
        lambda loadings: (np.outer(loadings, loadings) - correlations)[pairs],
        vectors[:, -1] * np.sqrt(values[-1]),
        ftol=1e-13,
    )
    if not fit.success or np.abs(fit.x).max() > 1:
        return None
    common = (fit.x @ sds) ** 2
    return float(common / (common + (1 - fit.x**2) @ sds**2))


def of_means(rows: pd.DataFrame, outcome: str, subject: str, cells: list[str], seed: int) -> Reliability | None:
    """Return the reliability of subjects' means, averaged over many random halvings of each cell's rows."""
    rows = rows.sort_values([subject, *cells, outcome])
    cell, person = (rows.groupby(keys).ngroup().to_numpy() for keys in ([subject, *cells], [subject]))
    sizes, values, random = np.bincount(cell), rows[outcome].to_numpy(float), np.random.default_rng(seed)
    if person.max() + 1 < FEWEST_PEOPLE or np.median(sizes) < FEWEST_ROWS_PER_CELL:
        return None
    half = 2 * person + np.arange(len(rows)) % 2
    counts = np.bincount(half, minlength=2 * person.max() + 2).reshape(-1, 2)
    found, both = [], counts.all(axis=1)
    for _ in range(min(MOST_SPLITS, max(2, MOST_SHUFFLED // len(rows)))):
        shuffled = values[np.argsort(cell + random.random(len(rows)))]
        found.append(_correlation(*(np.bincount(half, shuffled, counts.size).reshape(-1, 2)[both] / counts[both]).T))
    split_half = _lengthened(float(np.mean(found)))
    return None if split_half is None else Reliability(n=int(both.sum()), split_half=split_half)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else np.nan


def _lengthened(r: float) -> float | None:
    """Spearman and Brown's correction. It means nothing for halves that disagree, so it is not applied to them."""
    return None if np.isnan(r) else 2 * r / (1 + r) if r > 0 else r
