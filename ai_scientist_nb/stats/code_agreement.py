"""Hold what a test's code gave to what the catalogue gave."""

import math

from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.study.results import Result

Answers = dict[str, float]
# Below this, a p is decided by rounding error as often as by the data.
NEGLIGIBLE_P = 1e-12


def disagreements(answers: Answers, result: Result, least_tolerance: float = 0) -> list[str]:
    """Say which of a code's answers differ from the result's, by more than its method allows."""
    tolerance, found = max(method_of(result.test).code_tolerance, least_tolerance), []
    for name, given in answers.items():
        if (own := getattr(result, name)) is None:
            continue
        if name == "p":  # The further out in the tail, the more a small error in the statistic moves it.
            relative, absolute = 2 * tolerance * (1 - math.log(max(own, 1e-300))), NEGLIGIBLE_P
        else:
            scale = result.ci[1] - result.ci[0] if name == "estimate" and result.ci else 1
            relative, absolute = tolerance, tolerance * scale
        if not math.isclose(given, own, rel_tol=relative, abs_tol=absolute):
            found.append(f"{name} is {given:.7g} against {own:.7g}")
    return found
