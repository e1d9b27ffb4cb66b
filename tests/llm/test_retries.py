from unittest.mock import Mock

import pytest

from ai_scientist_nb.llm.retries import TransientFailure, with_retries


def test_waits_double_unless_the_service_asks_for_longer():
    waits, failures = [], [TransientFailure("busy", asked) for asked in (None, 7, 0)]
    assert with_retries(Mock(side_effect=[*failures, "reply"]), 4, 0.5, sleep=waits.append) == "reply"
    assert waits == [0.5, 7, 2]


@pytest.mark.parametrize(
    ("failure", "requests"), [(TransientFailure("busy"), 3), (TransientFailure("busy", 31), 1), (OSError("lost"), 1)]
)
def test_only_a_failure_that_may_soon_pass_is_retried(failure, requests):
    waits, request = [], Mock(side_effect=failure)
    with pytest.raises(type(failure)):
        with_retries(request, 3, 0.5, longest_wait=30, sleep=waits.append)
    assert (request.call_count, len(waits)) == (requests, requests - 1)
