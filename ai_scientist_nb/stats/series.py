"""Regression on a series in time, whose errors carry over from each row to the next."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ai_scientist_nb.stats.least_squares import LeastSquares
from ai_scientist_nb.stats.matrix import ModelMatrix, triangle_of
from ai_scientist_nb.stats.model_frame import require
from ai_scientist_nb.stats.times import ordinary_steps

FEWEST_ROWS = 10
# From independence to a random walk, most finely near the walk, where the choice matters most.
CORRELATIONS = 1 - np.geomspace(1, 1e-5, 80)
LONGEST_LAG = 13
PLAUSIBLE = special.chdtri(1, 0.05)


@dataclass(frozen=True)
class Whitened:
    """Least squares on rows from which the carry-over has been removed."""

    squares: LeastSquares
    correlation: float
    lags: int


def whitened(matrix: ModelMatrix, outcome: np.ndarray, times: np.ndarray, tested: np.ndarray) -> Whitened:
    """Fit rows that are in order of time, with autoregressive errors.

    The likeliest autocorrelation is biased towards zero, which makes a random walk look like a finding. So the upper
    limit of its interval is tried too, and the fit that gives the tested term the largest error is used.
    """
    require(len(outcome) >= FEWEST_ROWS, f"a series needs at least {FEWEST_ROWS} rows")
    rows, steps = np.c_[matrix.values, outcome - outcome.mean()], ordinary_steps(times)
    deviances = np.array([_deviance(rows, steps, each) for each in CORRELATIONS])
    likeliest, upper = deviances.argmin(), np.flatnonzero(deviances <= deviances.min() + PLAUSIBLE)[-1]
    rows[:, -1] = outcome
    fits = [fit for place in (likeliest, upper) for fit in _fits(matrix, rows, steps, CORRELATIONS[place])]
    return max(fits, key=lambda fit: _uncertainty(fit.squares, tested))


def _filtered(rows: np.ndarray, steps: np.ndarray, correlation: float) -> tuple[np.ndarray, float]:
    """Prais and Winsten's transformation, for uneven steps too, and the log of the determinant that it divides by."""
    carried = correlation**steps
    spread = np.sqrt(1 - carried**2)
    return np.r_[rows[:1], (rows[1:] - carried[:, None] * rows[:-1]) / spread[:, None]], float(np.log(spread).sum())


def _deviance(rows: np.ndarray, steps: np.ndarray, correlation: float) -> float:
    """By restricted maximum likelihood."""
    filtered, log_spread = _filtered(rows, steps, correlation)
    logs = np.log(np.abs(np.diag(triangle_of(filtered))))
    return 2 * ((len(rows) - len(logs) + 1) * logs[-1] + logs[:-1].sum() + log_spread)


def _fits(matrix: ModelMatrix, rows: np.ndarray, steps: np.ndarray, correlation: float) -> Iterator[Whitened]:
    """What is still carried over at longer lags, as by seasons, is removed in a second fit."""
    rows = _filtered(rows, steps, correlation)[0]
    squares = LeastSquares(replace(matrix, values=rows[:, :-1]), rows[:, -1:], has_ones=False)
    yield Whitened(squares, float(correlation), 1)
    weights = _longer_lags(squares.residuals[:, 0], min(LONGEST_LAG, squares.df // 4))
    if lags := len(weights):
        rows = rows[lags:] - sum(weight * rows[lags - lag : -lag] for lag, weight in enumerate(weights, 1))
        squares = LeastSquares(replace(matrix, values=rows[:, :-1]), rows[:, -1:], has_ones=False)
        yield Whitened(squares, float(correlation), 1 + lags)


def _longer_lags(residuals: np.ndarray, most: int) -> np.ndarray:
    """The weights of the autoregression that Schwarz's criterion prefers, which is often none."""
    from statsmodels.tsa.stattools import levinson_durbin

    if most < 1:
        return np.empty(0)
    _, _, partial, _, weights = levinson_durbin(residuals, most)
    n, partial = len(residuals), np.clip(partial[1:], -0.999999, 0.999999)
    order = int(np.argmin(np.r_[0, np.cumsum(n * np.log1p(-(partial**2)) + np.log(n))]))
    return weights[1 : order + 1, order]


def _uncertainty(squares: LeastSquares, tested: np.ndarray) -> float:
    root = tested @ squares.inverse
    return np.linalg.slogdet(root @ root.T * squares.error / squares.df)[1]
