"""Laplace's approximation to the likelihood of a logistic or Poisson model with random effects."""

import math
from typing import Any

import numpy as np
from scipy import special

from ai_scientist_nb.stats import optimum
from ai_scientist_nb.stats.random_effects import RandomEffects


class Laplace:
    """The approximation at the most likely random effects, which are sought from wherever they were last."""

    def __init__(self, random: RandomEffects, outcome: np.ndarray, is_count: bool) -> None:
        self.random, self.outcome, self.is_count = random, outcome, is_count
        self.effects = np.zeros(sum(grouping.size for grouping in random.groupings))

    def search(self, start: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the best theta, how many of its `steps` each coefficient moves from `start`, and their covariance."""
        count = len(self.random.start)
        found, hessian = optimum.minimum(
            lambda at: self.deviance(at[:count], start + steps @ at[count:]),
            np.r_[self.random.start / 2, np.zeros(steps.shape[1])],
        )
        return found[:count], found[count:], optimum.covariance_from(hessian)[count:, count:]

    def deviance(self, theta: np.ndarray, fixed: np.ndarray) -> float:
        """Return the approximate deviance, given the fixed part of each row's log odds or log rate."""

        def penalised(effects: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
            own = self.random.predicted(theta, effects)
            return self._misfit(fixed + own) + effects @ effects, effects, own

        value, effects, own = min(penalised(self.effects), penalised(0 * self.effects), key=lambda found: found[0])
        is_settled = False
        for _ in range(100):
            means, weights = self._moments(fixed + own)
            self.products = self.random.products((own + (self.outcome - means) / weights)[:, None], weights)
            solved = self.random.solve(theta, self.products)
            if is_settled:
                self.effects = effects
                return float(value + solved.log_determinant)
            if not np.isfinite(step := solved.solution()[0] - effects).all():
                break
            while (tried := penalised(effects + step))[0] > value + 1e-7:
                step /= 2
            # The last small step is taken too, or the deviance's curvature would be lost in what it leaves.
            (value, effects, own), is_settled = tried, np.abs(step).max() < 1e-8
        return np.nan

    def pearson(self, theta: np.ndarray, fixed: np.ndarray) -> tuple[float, float]:
        """Return Pearson's chi-square, and the rows less what the random effects have used of them."""
        self.deviance(theta, fixed)
        means, variances = self._moments(fixed + self.random.predicted(theta, self.effects))
        # The trace of the hat matrix is the slope of the log determinant in the log of the variances.
        low, high = (self.random.solve(theta * math.exp(by), self.products).log_determinant for by in (-1e-4, 1e-4))
        return float(np.sum((self.outcome - means) ** 2 / variances)), len(means) - (high - low) / 4e-4

    def _misfit(self, linear: np.ndarray) -> Any:
        if self.is_count:
            return 2 * special.kl_div(self.outcome, np.exp(linear)).sum()
        return 2 * np.sum(np.logaddexp(0, linear) - self.outcome * linear)

    def _moments(self, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means = np.exp(linear) if self.is_count else special.expit(linear)
        return means, np.maximum(means if self.is_count else means * (1 - means), 1e-12)
