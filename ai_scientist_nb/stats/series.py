"""Regression on a series in time, whose errors carry over from each row to the next."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, special

from ai_scientist_nb.data.times import ordinary_steps
from ai_scientist_nb.stats.least_squares import LeastSquares
from ai_scientist_nb.stats.matrix import ModelMatrix, triangle_of
from ai_scientist_nb.stats.model_frame import require

FEWEST_ROWS = 10
# From independence to a random walk, most finely near the walk, where the choice matters most.
CORRELATIONS = 1 - np.geomspace(1, 1e-5, 80)
LONGEST_LAG = 13
PLAUSIBLE = special.chdtri(1, 0.05)
# How many times the variance of generalised least squares the ordinary estimate may have, and still be used.
MOST_LOSS = 2
ASSUMED_CORRELATION = 0.5


@dataclass(frozen=True)
class SeriesFit:
    """A series' coefficients, whose covariance is `root @ root.T`, and the fit of its rows without their carry-over."""

    beta: np.ndarray
    root: np.ndarray
    whitened: LeastSquares
    correlation: float
    lags: int
    is_ordinary: bool


@dataclass(frozen=True)
class _Autoregression:
    """A model of the errors: the carry-over from the row before, and the `weights` of what longer lags still add."""

    correlation: float
    weights: np.ndarray
    whitened: LeastSquares

    def fit(self, ordinary: LeastSquares | None, steps: np.ndarray, robust: bool = False) -> SeriesFit:
        """Return the `ordinary` estimate or, without one, the generalised, with its covariance under these errors."""
        own = self.whitened
        if ordinary:
            pull = _on_innovations(ordinary.q @ ordinary.inverse.T, self.correlation**steps, self.weights)
        else:
            pull = own.q @ own.inverse.T
        spread = np.full(len(pull), np.sqrt(own.error / own.df))
        if robust:  # A row that the fit passes through shows nothing of its own spread.
            left = (1 - own.leverage).clip(0.01)
            spread[-len(left) :] = np.where(left > 0.01, own.residuals[:, 0] / np.sqrt(left), spread[0])
        root, lags = triangle_of(pull * spread[:, None]).T, 1 + len(self.weights)
        return SeriesFit((ordinary or own).beta[:, 0], root, own, self.correlation, lags, bool(ordinary))


def autoregressive(
    matrix: ModelMatrix, ordinary: LeastSquares, times: np.ndarray, tested: np.ndarray, robust: bool = False
) -> SeriesFit:
    """Fit rows that are in order of time, with autoregressive errors.

    The likeliest autocorrelation is biased towards zero, which makes a random walk look like a finding. So the upper
    limit of its interval is tried too, and the largest error of the tested term is used. That caution must not move
    the estimate: near a random walk, the generalised estimate of a trend is the line from the first row to the last.
    So the ordinary one stands, unless it is far less precise, as it is when one wandering series predicts another.
    """
    steps = ordinary_steps(times)
    likeliest, upper = _plausible(matrix, ordinary, steps)
    loss = _uncertainty(likeliest[-1].fit(ordinary, steps), tested) - _uncertainty(
        likeliest[-1].fit(None, steps), tested
    )
    kept = ordinary if loss < len(tested) * math.log(MOST_LOSS) else None
    fits = (errors.fit(kept, steps, each) for errors in (*likeliest, *upper) for each in {False, robust})
    return max(fits, key=lambda fit: _uncertainty(fit, tested))


def newey_west(ordinary: LeastSquares, lags: int) -> np.ndarray:
    """Return a root of Newey and West's covariance, with no prewhitening and no correction for a small sample."""
    from statsmodels.stats.sandwich_covariance import S_hac_simple

    return ordinary.inverse @ np.linalg.cholesky(S_hac_simple(ordinary.q * ordinary.residuals, lags))


def understatement(
    matrix: ModelMatrix, ordinary: LeastSquares, times: np.ndarray, tested: np.ndarray, root: np.ndarray
) -> float:
    """Return how many times the variance from `root` the ordinary estimate has, under the most cautious errors."""
    steps = ordinary_steps(times)
    fits = [errors.fit(ordinary, steps) for each in _plausible(matrix, ordinary, steps) for errors in each]
    gap = max(_uncertainty(fit, tested) for fit in fits) - _uncertainty(replace(fits[0], root=root), tested)
    return math.exp(gap / len(tested))


def assumed_error(values: np.ndarray, times: np.ndarray, row: np.ndarray) -> float:
    """Return the standard error to expect of these columns' weighted coefficients, in residual standard deviations.

    The errors are taken to carry over by `ASSUMED_CORRELATION`, whose upper limit the test would then use.
    """
    fresh = 1 - ASSUMED_CORRELATION**2
    upper = min(0.99, ASSUMED_CORRELATION + math.sqrt(PLAUSIBLE * fresh / len(values)))
    q, r = np.linalg.qr(values)
    pull = _on_innovations(q @ np.linalg.solve(r.T, row[:, None]), upper ** ordinary_steps(times), np.empty(0))
    return float(np.linalg.norm(pull) * math.sqrt(fresh / (1 - upper**2)))


def _plausible(matrix: ModelMatrix, ordinary: LeastSquares, steps: np.ndarray) -> list[list[_Autoregression]]:
    """The models of the errors at the likeliest autocorrelation, and those at the upper limit of its interval."""
    require(len(steps) + 1 >= FEWEST_ROWS, f"a series needs at least {FEWEST_ROWS} rows")
    rows = np.c_[matrix.values, ordinary.residuals]
    deviances = np.array([_deviance(rows, steps, each) for each in CORRELATIONS])
    likeliest, upper = deviances.argmin(), np.flatnonzero(deviances <= deviances.min() + PLAUSIBLE)[-1]
    rows[:, -1] += matrix.values @ ordinary.beta[:, 0]
    return [list(_fits(matrix, rows, steps, float(CORRELATIONS[place]))) for place in (likeliest, upper)]


def _on_innovations(pull: np.ndarray, carried: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Turn weights on the rows into weights on the independent shocks, each of which reaches all later rows."""
    pull = linalg.solve_banded((0, 1), [np.r_[0, -carried], np.ones(len(pull))], pull)
    pull[1:] *= np.sqrt(1 - carried**2)[:, None]
    return np.asarray(
        linalg.solve_banded((0, len(weights)), np.outer(np.r_[-weights[::-1], 1], np.ones(len(pull))), pull)
    )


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


def _fits(matrix: ModelMatrix, rows: np.ndarray, steps: np.ndarray, correlation: float) -> Iterator[_Autoregression]:
    """What is still carried over at longer lags, as by seasons, is removed in a second fit."""
    rows = _filtered(rows, steps, correlation)[0]
    squares = LeastSquares(replace(matrix, values=rows[:, :-1]), rows[:, -1:], has_ones=False)
    yield _Autoregression(correlation, np.empty(0), squares)
    weights = _longer_lags(squares.residuals[:, 0], min(LONGEST_LAG, squares.df // 4))
    if lags := len(weights):
        rows = rows[lags:] - sum(weight * rows[lags - lag : -lag] for lag, weight in enumerate(weights, 1))
        squares = LeastSquares(replace(matrix, values=rows[:, :-1]), rows[:, -1:], has_ones=False)
        yield _Autoregression(correlation, weights, squares)


def _longer_lags(residuals: np.ndarray, most: int) -> np.ndarray:
    """The weights of the autoregression that Schwarz's criterion prefers, which is often none."""
    from statsmodels.tsa.stattools import levinson_durbin

    if most < 1:
        return np.empty(0)
    _, _, partial, _, weights = levinson_durbin(residuals, most)
    n, partial = len(residuals), np.clip(partial[1:], -0.999999, 0.999999)
    order = int(np.argmin(np.r_[0, np.cumsum(n * np.log1p(-(partial**2)) + np.log(n))]))
    return weights[1 : order + 1, order]


def _uncertainty(fit: SeriesFit, tested: np.ndarray) -> float:
    root = tested @ fit.root
    return float(np.linalg.slogdet(root @ root.T)[1])
