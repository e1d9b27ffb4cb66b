"""Hold what a test's code gave to what the catalogue gave."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.study.results import Finding, Result

Answers = dict[str, Any]
# Below this, a p is decided by rounding error as often as by the data.
NEGLIGIBLE_P = 1e-12
# Dunnett's p is integrated by simulation.
ADJUSTED_P_ERROR = 5e-3


def as_answers(
    estimate: float | None = None,
    statistic: float | None = None,
    p: float | None = None,
    comparisons: pd.DataFrame | None = None,
) -> Answers:
    """Return what a cell's code gave. `comparisons` is a table from `post_hoc`."""
    given = {"estimate": estimate, "statistic": statistic, "p": p}
    answers: Answers = {name: float(each) for name, each in given.items() if each is not None}
    return answers if comparisons is None else answers | {"comparisons": comparisons}


def disagreements(answers: Answers, result: Result, least_tolerance: float = 0) -> list[str]:
    """Say which of a code's answers differ from the result's, by more than its method allows."""
    tolerance, found = max(method_of(result.test).code_tolerance, least_tolerance), []
    for name, given in answers.items():
        if (own := getattr(result, name)) is None:
            continue
        if name == "comparisons":
            found += [] if _are_same(given, own, tolerance) else ["the post hoc comparisons differ"]
            continue
        if name == "p":  # The further out in the tail, the more a small error in the statistic moves it.
            relative, absolute = 2 * tolerance * (1 - math.log(max(own, 1e-300))), NEGLIGIBLE_P
        else:
            scale = result.ci[1] - result.ci[0] if name == "estimate" and result.ci else 1
            relative, absolute = tolerance, tolerance * scale
        if not math.isclose(given, own, rel_tol=relative, abs_tol=absolute):
            found.append(f"{name} is {given:.7g} against {own:.7g}")
    return found


def _are_same(given: pd.DataFrame, own: list[Finding], tolerance: float) -> bool:
    """The pairs may be in another order, or the other way round."""
    t, p = np.array([(abs((each.estimate or 0) / (each.se or 1)), each.p_adjusted) for each in own], float).T
    return (
        len(given) == len(own)
        and np.allclose(np.sort((given.estimate / given.se).abs()), np.sort(t), tolerance, tolerance)
        and np.allclose(np.sort(given.p_adjusted), np.sort(p), 0, ADJUSTED_P_ERROR)
    )
