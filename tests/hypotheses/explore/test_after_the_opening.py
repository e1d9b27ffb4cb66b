import pytest

from ai_scientist_nb.study.exploration import Opening
from ai_scientist_nb.study.lock import Lock, Version
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.results import Result

CLAIM = {"id": "H1", "statement": "It rises.", "formula": "y ~ x + dose", "cluster": "site"}
X = {"name": "x", "definition": "log(a)"}


def version(after_results, data="a", **changes):
    plan = Plan(**{"hypothesis": [CLAIM], "variable": [X]} | changes)
    return Version(plan=plan, sha256="", locked="", author="", data={"t.csv": data}, after_results=after_results)


@pytest.mark.parametrize(
    ("changes", "is_lost"),
    [
        ({"hypothesis": [CLAIM | {"cluster": None, "subject": "site"}]}, True),
        ({"hypothesis": [CLAIM | {"test": "linear"}]}, True),
        ({"alpha": 0.1}, True),
        ({"correction": "none"}, True),
        ({"exclusion": [{"where": "y > 9", "reason": "Too high"}]}, True),
        ({"variable": [X | {"definition": "sqrt(a)"}]}, True),
        ({"variable": [X, {"name": "dose", "definition": "log(b)"}]}, True),
        ({"data": "b"}, True),
        ({"variable": [X, {"name": "other", "definition": "log(b)"}]}, False),
        ({"hypothesis": [CLAIM | {"statement": "It goes up.", "alternatives": ["y ~ x"]}]}, False),
        ({"labels": {"y": "yield"}}, False),
    ],
)
def test_a_change_to_what_a_sealed_test_rests_on_costs_its_verdict(changes, is_lost):
    for is_opened in (True, False):
        lock = Lock(on_sealed_data=True, versions=[version(False), version(is_opened, **changes)])
        assert lock.is_exploratory(lock.plan.hypothesis[0]) == (is_lost and is_opened)


def test_a_claim_with_no_direction_is_not_confirmed_by_the_opposite_effect():
    opening = Opening(explored={"H1": {"change": "explored", "finding": {"estimate": 0.4}}}, whole={})
    results = (Result(test="linear", estimate=each, verdict="supported") for each in (0.3, -0.3))
    assert [opening.is_reversed(Hypothesis(**CLAIM), each) for each in results] == [False, True]
