"""The retry policy for every outside service: models, literature databases and platforms."""

import math
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class TransientFailure(Exception):
    """A failure after which the request is safe to send again. `wait` is the seconds that the service asked for."""

    def __init__(self, reason: str | Exception, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait


def with_retries(
    request: Callable[[], T],
    attempts: int,
    first_wait: float,
    longest_wait: float = math.inf,
    choose_wait: Callable[[float, float | None], float] = lambda backoff, asked: max(backoff, asked or 0),
    sleep: Callable[[float], None] | None = None,
) -> T:
    """Call `request` until it stops raising `TransientFailure`, doubling the wait each time.

    The last failure is raised once the attempts are used up, or when the next wait would exceed `longest_wait`.
    """
    import tenacity

    backoff = tenacity.wait_exponential(first_wait)
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(TransientFailure),
        wait=lambda state: choose_wait(backoff(state), state.outcome.exception().wait),  # type: ignore[union-attr]
        stop=lambda state: state.attempt_number >= attempts or state.upcoming_sleep > longest_wait,
        sleep=sleep or tenacity.sleep,
        reraise=True,
    )(request)
