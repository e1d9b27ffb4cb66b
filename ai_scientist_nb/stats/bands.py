"""Split a hypothesis's rows by its tested predictor, for a summary."""

import numpy as np

from ai_scientist_nb.stats.model_frame import Observations, has_at_most


def compared_groups(seen: Observations) -> dict[str, np.ndarray]:
    """Return each group's rows, with those of the estimate first. Two numbers a unit apart, as 0 and 1, are groups."""
    if len(seen.term or ()) != 1:
        return {}
    if seen.is_factor(seen.focus):
        order = seen.levels(seen.focus)
    elif has_at_most(seen.predictor, 2) and np.ptp(seen.predictor) == 1:
        order = seen.coded(seen.focus)[1][::-1]
    else:
        return {}
    codes, levels = seen.coded(seen.focus)
    return {level: codes == levels.index(level) for level in order}
