"""Least squares for one outcome or several, with classical tests and with tests that allow unequal variances."""

from functools import cached_property

import numpy as np
from scipy import linalg, special

from ai_scientist_nb.stats import assumptions
from ai_scientist_nb.stats.evidence import Estimate
from ai_scientist_nb.stats.matrix import ModelMatrix
from ai_scientist_nb.stats.model_frame import require
from ai_scientist_nb.study.results import Check

# Unequal variances that change no tested variance by more than this factor leave the classical test sound.
TOLERABLE = 1.1
MOST_FOR_EXACT_DF = 20_000


class LeastSquares:
    """A least-squares fit, by QR decomposition."""

    def __init__(self, matrix: ModelMatrix, outcomes: np.ndarray, has_ones: bool = True) -> None:
        """`outcomes` has a column for each response. They are centred, to keep digits, if the first column is ones."""
        self.q, self.r = np.linalg.qr(matrix.values)
        centre = outcomes.mean(axis=0) if has_ones else np.zeros(outcomes.shape[1])
        centred = outcomes - centre
        self.effects = self.q.T @ centred
        self.residuals = centred - self.q @ self.effects
        self.error, self.explained = float(np.sum(self.residuals**2)), float(np.sum(self.effects[1:] ** 2))
        self.df = len(outcomes) - len(matrix.names)
        exact = self.error <= 1e-24 * max(self.explained, 1e-6 * len(outcomes) * float(centre @ centre))
        require(not exact, "the predictors fit the outcome exactly, leaving no error to test against")
        self.effects[0] += self.r[0, 0] * centre
        self.beta = linalg.solve_triangular(self.r, self.effects)
        self.inverse = linalg.solve_triangular(self.r, np.eye(len(self.r)))

    def _basis(self, rows: np.ndarray) -> np.ndarray:
        """Orthonormal directions, among the effects, that the hypothesis says are zero."""
        directions = (rows @ self.inverse).T
        # A rounding error in place of a zero would let in the grand mean, which may dwarf everything else.
        return np.linalg.qr(directions)[0] * directions.any(axis=1, keepdims=True)

    def classical(self, rows: np.ndarray) -> tuple[float, tuple[float, float]]:
        """Return F and its degrees of freedom. Several responses are pooled, as for repeated measures."""
        responses, explained = self.effects.shape[1], np.sum((self._basis(rows).T @ self.effects) ** 2)
        return explained / len(rows) / (self.error / self.df), (len(rows) * responses, self.df * responses)

    def robust(self, rows: np.ndarray) -> tuple[float, tuple[float, float]]:
        """Return F with HC2 errors, and degrees of freedom by Hotelling's approximation (Tipton and Pustejovsky)."""
        basis, responses = self._basis(rows), self.effects.shape[1]
        weights, size = self._weights(basis), len(rows) * responses
        scores = (weights[:, :, None] * self.residuals[:, None, :]).reshape(len(weights), size)
        tested = (basis.T @ self.effects).ravel()
        freedom = size * (size + 1) / (responses * (responses + 1) * self._instability(weights))
        require(freedom > size, "the groups are too small for a test that allows unequal variances")
        wald = tested @ np.linalg.solve(scores.T @ scores, tested)
        return wald * (freedom - size + 1) / (freedom * size), (size, freedom - size + 1)

    def estimate(self, row: np.ndarray, robust: bool) -> Estimate:
        """Return a weighted sum of the coefficients, with a classical or an HC2 error."""
        value, length = float(row @ self.beta[:, 0]), np.linalg.norm(row @ self.inverse)
        if not robust:
            return Estimate(value, length * np.sqrt(self.error / self.df), self.df)
        weights = self._weights(self._basis(row[None]))
        return Estimate(value, float(length * np.linalg.norm(weights * self.residuals)), 1 / self._instability(weights))

    @cached_property
    def leverage(self) -> np.ndarray:
        return np.einsum("ij,ij->i", self.q, self.q)

    def _weights(self, basis: np.ndarray) -> np.ndarray:
        # A row that is alone in its cell has no residual, and so adds nothing.
        return self.q @ basis * np.where(self.leverage < 1 - 1e-9, np.abs(1 - self.leverage) ** -0.5, 0)[:, None]

    def _instability(self, weights: np.ndarray) -> float:
        """Half the total variance of the estimated covariance, were the errors' variances equal."""
        own = np.sum(weights**2, axis=1) ** 2
        if len(weights) > MOST_FOR_EXACT_DF or weights.shape[1] > 12:
            return float(own @ (1 - self.leverage))
        shared = sum(np.sum(((self.q.T * (a * b)) @ self.q) ** 2) for a in weights.T for b in weights.T)
        return float(own @ (1 - 2 * self.leverage) + shared)

    def equal_variances(self, rows: np.ndarray) -> list[Check]:
        """Check by Koenker's form of the Breusch-Pagan test, on the predictors and each row's weight in the test.

        Spread that grows towards both ends of a predictor distorts its test most, and only the weights reveal that.
        """
        squares = np.sum(self.residuals**2, axis=1)
        deviations = squares - squares.mean()
        weights = self._weights(self._basis(rows))
        influence = np.sum(weights**2, axis=1)
        beyond = influence - self.q @ (self.q.T @ influence)
        is_new = bool(beyond @ beyond > 1e-12 * (influence @ influence))
        explained = np.sum((self.q.T @ deviations) ** 2) + (
            (beyond @ deviations) ** 2 / (beyond @ beyond) if is_new else 0
        )
        value = len(squares) * explained / (deviations @ deviations)
        ratios = np.linalg.eigvalsh((weights.T * squares) @ weights) / (self.error / self.df)
        harmless = bool(ratios[0] > 1 / TOLERABLE and ratios[-1] < TOLERABLE)
        p = special.chdtrc(len(self.r) - 1 + is_new, value)
        return assumptions.by_p(assumptions.EQUAL_VARIANCES, "breusch_pagan", value, p, harmless)
