import pytest

from ai_scientist_nb.stats.verdicts import verdict
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Result


@pytest.mark.parametrize(
    ("direction", "estimate", "expected"),
    [
        ("positive", 0.5, "supported"),
        ("negative", 0.5, "contradicted"),
        ("positive", 0, "inconclusive"),
        ("negative", 0, "inconclusive"),
        (None, 0, "supported"),
    ],
)
def test_a_significant_result_supports_only_the_direction_of_its_estimate(direction, estimate, expected):
    hypothesis = Hypothesis(id="H1", statement="A claim.", formula="y ~ 1", test="wilcoxon", direction=direction)
    assert verdict(hypothesis, Result(test="wilcoxon", n=30, p=0.01, estimate=estimate), True) == expected
