"""What follows a model's test: marginal means if the plan asks, each group's slope, and comparisons among them."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
from scipy import stats

from ai_scientist_nb.stats.corrections import adjusted
from ai_scientist_nb.stats.directions import level_among
from ai_scientist_nb.stats.evidence import MOST_LEVELS_COMPARED
from ai_scientist_nb.stats.matrix import ModelMatrix
from ai_scientist_nb.stats.model_frame import CannotTest, Observations, has_at_most
from ai_scientist_nb.study.results import Finding


def post_hoc_fields(
    seen: Observations, matrix: ModelMatrix, root: np.ndarray, test: Callable[[np.ndarray], Finding]
) -> dict[str, Any]:
    """Return a result's `means` and `comparisons`. `test` tests weights on the coefficients, whose `root` is given."""
    levels, method = seen.coded(seen.focus)[1], seen.hypothesis.post_hoc
    try:
        means = _marginal_rows(seen, matrix)
    except CannotTest as error:  # The hypothesis's own test does not need every cell.
        return {"cautions": [f"There are no marginal means, since {error}."]}
    pairs = list(combinations(levels, 2))
    if control := seen.hypothesis.control:
        control = level_among(control, levels, "control")
        pairs = [(level, control) for level in levels if level != control]
    places = list(dict.fromkeys(cell[1:] for cell in means))
    rows = {
        f"{a} − {b}" + "".join(f", at {each}" for each in at): means[a, *at] - means[b, *at]
        for at in places
        for a, b in pairs
    }
    found = [test(row).model_copy(update={"name": name}) for name, row in rows.items()]
    tests = [(abs(each.statistic or 0), (each.df or [np.inf])[0]) for each in found]
    if method == "tukey":
        p_values = [stats.studentized_range.sf(t * np.sqrt(2), len(levels), df) for t, df in tests]
    elif method == "dunnett":
        p_values = [_beyond_any(t, df, np.array(list(rows.values())) @ root) for t, df in tests]
    else:
        p_values = adjusted([each.p or 0 for each in found], "holm")
    for each, p in zip(found, p_values, strict=True):
        # Far out in the tail the integral is rounding error, and the true value lies between these two.
        each.p_adjusted = float(np.clip(p, each.p or 0, min(1, len(found) * (each.p or 0))))
    lines = [
        test(row).model_dump(include={"estimate", "se", "ci"}) | {"name": ", ".join(cell)}
        for cell, row in means.items()
    ]
    return {"comparisons": found, "means": [Finding(**line) for line in lines]}


def slope_fields(seen: Observations, matrix: ModelMatrix, test: Callable[[np.ndarray], Finding]) -> dict[str, Any]:
    """Return each group's slope and their comparisons, where the tested term crosses one factor with one number."""
    term = seen.term or ()
    if len(term) != 2 or len(factors := list(filter(seen.is_factor, term))) != 1 or seen.brief:
        return {}
    levels, number = seen.coded(factors[0])[1], next(name for name in term if name not in factors)
    if len(levels) > MOST_LEVELS_COMPARED or has_at_most(seen.frame[number], 2):
        return {}
    try:
        steps = (np.eye(len(levels))[:, 1:] - 1 / len(levels)) @ matrix.marginal(seen, term)
        rows = dict(zip(levels, matrix.marginal(seen, (number,)) + steps, strict=True))
        slopes = [Finding(**test(row).model_dump(include={"estimate", "se", "ci"}), name=a) for a, row in rows.items()]
        pairs = [test(rows[a] - rows[b]).model_copy(update={"name": f"{a} − {b}"}) for a, b in combinations(levels, 2)]
    except CannotTest:  # The hypothesis's own test may need less, such as fewer clusters.
        return {}
    for each, p in zip(pairs, adjusted([each.p or 0 for each in pairs], "holm"), strict=True):
        each.p_adjusted = p
    return {"slopes": slopes, "comparisons": pairs if len(pairs) > 1 else None}


def _marginal_rows(seen: Observations, matrix: ModelMatrix) -> dict[tuple[str, ...], np.ndarray]:
    """The weights that give the mean at each level of the tested factor, or in each cell of the tested two."""
    first, *others = term = seen.term or ()

    def away(name: str) -> dict[str, np.ndarray]:
        levels = seen.coded(name)[1]
        return dict(zip(levels, np.eye(len(levels))[:, 1:] - 1 / len(levels), strict=True))

    overall, own = matrix.marginal(seen, ())[0], matrix.marginal(seen, (first,))
    if not others:
        return {(level,): overall + step @ own for level, step in away(first).items()}
    other, both = matrix.marginal(seen, (others[0],)), matrix.marginal(seen, term)
    return {
        (a, b): overall + step @ own + across @ other + np.kron(step, across) @ both
        for b, across in away(others[0]).items()
        for a, step in away(first).items()
    }


def _beyond_any(t: float, df: float, roots: np.ndarray) -> float:
    """The chance that any of several correlated t statistics is further from zero than this."""
    if len(roots) == 1:
        return float(2 * stats.t.sf(t, df))
    units, limits = roots / np.linalg.norm(roots, axis=1, keepdims=True), np.full(len(roots), t)
    law = stats.multivariate_t(shape=units @ units.T, df=df, seed=0)
    return float(1 - law.cdf(limits, lower_limit=-limits, maxpts=20_000))
