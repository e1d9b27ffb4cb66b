"""Adjust p-values for their number."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from ai_scientist_nb.study.plan import Correction


def adjusted(p_values: Sequence[float], correction: Correction) -> list[float]:
    """Return the p-values under a correction."""
    p, count = np.array(p_values, float), len(p_values)
    if correction == "bh" and count:
        p = stats.false_discovery_control(p)
    elif correction == "bonferroni":
        p = p * count
    elif correction == "holm":
        order = np.argsort(p)
        p[order] = np.maximum.accumulate(p[order] * np.arange(count, 0, -1))
    return np.minimum(p, 1).tolist()
