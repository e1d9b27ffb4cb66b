"""Kaplan and Meier's curves, and the score test of proportional hazards."""

from typing import NamedTuple

import numpy as np
from scipy import stats


class Lifetimes(NamedTuple):
    """Times, and whether each ended in the event."""

    times: np.ndarray
    ended: np.ndarray

    def among(self, rows: np.ndarray) -> "Lifetimes":
        """Return those of some rows."""
        return Lifetimes(self.times[rows], self.ended[rows])

    def curve(self) -> "stats._survival.EmpiricalDistributionFunction":
        """Return the Kaplan-Meier estimate of the share without the event."""
        return stats.ecdf(stats.CensoredData.right_censored(self.times, ~self.ended)).sf

    def median(self) -> float | None:
        """Return the time by which half have had the event. As in R, it is the middle of a stretch at one half."""
        curve = self.curve()
        reached, passed = (curve.quantiles[curve.probabilities < 0.5 + slack] for slack in (1e-9, -1e-9))
        return float(reached[0] + (passed[0] if len(passed) else curve.quantiles[-1])) / 2 if len(reached) else None


def trend_in_hazards(lives: Lifetimes, design: np.ndarray, beta: np.ndarray) -> float:
    """Return Grambsch and Therneau's global chi-square: the score test that no coefficient drifts with time.

    Time is on the Kaplan-Meier scale and ties are Efron's, as in R's cox.zph.
    """
    order = np.argsort(lives.times, kind="stable")
    (times, ended), design = lives.among(order), design[order]
    risk = np.exp(design @ beta)
    weighted = np.c_[risk, design * risk[:, None]]
    # Each event faces all who are at risk, less a growing share of those whose events tie with it.
    moments, first, tie, ties = np.unique(times[ended], return_index=True, return_inverse=True, return_counts=True)
    gone = (np.arange(ended.sum()) - first[tie]) / ties[tie]
    starts = np.searchsorted(times, moments)
    facing = (
        weighted[::-1].cumsum(axis=0)[::-1][starts][tie] - gone[:, None] * np.add.reduceat(weighted[ended], first)[tie]
    )
    totals, expected = facing[:, 0], facing[:, 1:] / facing[:, :1]
    clock = 1 - np.r_[1, np.cumprod(1 - ties / (len(times) - starts))[:-1]][tie]
    clock -= clock.mean()

    def information(weights: np.ndarray) -> np.ndarray:
        exposed = np.r_[0, np.cumsum(weights / totals)][np.searchsorted(times[ended], times, side="right")]
        exposed[ended] -= np.add.reduceat(weights * gone / totals, first)[tie]
        return np.asarray((design.T * risk * exposed) @ design - (expected.T * weights) @ expected)

    score, shared = clock @ (design[ended] - expected), information(clock)
    left = information(clock**2) - shared @ np.linalg.solve(information(np.ones(len(clock))), shared)
    return float(score @ np.linalg.lstsq(left, score)[0]) if len(moments) > 1 else np.nan
