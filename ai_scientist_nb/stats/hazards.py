"""Censored times, and Kaplan and Meier's curve of them."""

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
