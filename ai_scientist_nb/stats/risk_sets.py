"""What a Cox model's checks and clustered errors need of each event: who was at risk, with ties as Efron takes them."""

from collections.abc import Iterator

import numpy as np

from ai_scientist_nb.stats.hazards import Lifetimes


class _RiskSets:
    """One stratum's `rows`, in order of time. An event faces all at risk, less a growing share of its ties."""

    def __init__(self, rows: np.ndarray, lives: Lifetimes, design: np.ndarray, beta: np.ndarray) -> None:
        self.rows = rows[np.argsort(lives.times[rows], kind="stable")]
        (self.times, self.ended), self.design = lives.among(self.rows), design[self.rows]
        self.risk = np.exp(self.design @ beta)
        moments, self.first, self.tie, self.ties = np.unique(
            self.times[self.ended], return_index=True, return_inverse=True, return_counts=True
        )
        self.gone = (np.arange(len(self.tie)) - self.first[self.tie]) / self.ties[self.tie]
        weighted = np.c_[self.risk, self.design * self.risk[:, None]]
        at_risk = weighted[::-1].cumsum(axis=0)[::-1][np.searchsorted(self.times, moments)][self.tie]
        facing = at_risk - self.gone[:, None] * self._over_ties(weighted[self.ended])
        self.totals, self.expected = facing[:, :1], facing[:, 1:] / facing[:, :1]

    def _over_ties(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(np.add.reduceat(values, self.first)[self.tie])

    def _borne(self, values: np.ndarray) -> np.ndarray:
        """Each row's share of the events' values, over the events at which it was at risk."""
        shares, faced = values / self.totals, np.searchsorted(self.times[self.ended], self.times, side="right")
        borne = np.r_[0 * shares[:1], shares.cumsum(axis=0)][faced]
        borne[self.ended] -= self._over_ties(shares * self.gone[:, None])
        return np.asarray(borne * self.risk[:, None])

    def information(self, weights: np.ndarray) -> np.ndarray:
        """Return the information about the coefficients, with a weight on each event."""
        own = (self.design * self._borne(weights[:, None])).T @ self.design
        return np.asarray(own - (self.expected.T * weights) @ self.expected)

    def scores(self) -> np.ndarray:
        """Return each row's score residual."""
        scores = self._borne(self.expected) - self.design * self._borne(np.ones_like(self.totals))
        scores[self.ended] += self.design[self.ended] - self._over_ties(self.expected) / self.ties[self.tie, None]
        return np.asarray(scores)


def _by_stratum(lives: Lifetimes, design: np.ndarray, beta: np.ndarray, strata: np.ndarray) -> Iterator[_RiskSets]:
    for rows in np.split(np.argsort(strata, kind="stable"), np.cumsum(np.bincount(strata))[:-1]):
        if lives.ended[rows].any():
            yield _RiskSets(rows, lives, design, beta)


def trend_in_hazards(lives: Lifetimes, design: np.ndarray, beta: np.ndarray, strata: np.ndarray) -> float:
    """Return Grambsch and Therneau's global chi-square: the score test that no coefficient drifts with time.

    Time is on the Kaplan-Meier scale of all the rows together, as in R's cox.zph.
    """
    moments, ties = np.unique(lives.times[lives.ended], return_counts=True)
    at_risk = len(lives.times) - np.searchsorted(np.sort(lives.times), moments)
    elapsed = 1 - np.r_[1, np.cumprod(1 - ties / at_risk)[:-1]]
    elapsed -= np.average(elapsed, weights=ties)
    score, information = np.zeros(len(beta)), np.zeros((3, len(beta), len(beta)))
    for sets in _by_stratum(lives, design, beta, strata):
        clock = elapsed[np.searchsorted(moments, sets.times[sets.ended])]
        score += clock @ (sets.design[sets.ended] - sets.expected)
        information += [sets.information(clock**power) for power in range(3)]
    left = information[2] - information[1] @ np.linalg.solve(information[0], information[1])
    return float(score @ np.linalg.lstsq(left, score)[0]) if len(moments) > 1 else np.nan


def score_residuals(lives: Lifetimes, design: np.ndarray, beta: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Return each row's pull on the coefficients, as R's residuals(fit, "score") does."""
    scores = np.zeros(design.shape)
    for sets in _by_stratum(lives, design, beta, strata):
        scores[sets.rows] = sets.scores()
    return scores
