"""What the package's functions do while the notebook that calls them is run for its paper, with no model at hand."""

from collections.abc import Callable
from typing import Any

from ai_scientist_nb.errors import BadInput

SKIP = "tag this cell skip-execution"


class SkippedCall:
    """What a call returns that was not made. Any use of it says why."""

    def __init__(self, function: str) -> None:
        self._function = function

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # IPython looks for ways to display it.
            raise AttributeError(name)
        raise BadInput(f"{self._function}() is skipped in a run for the paper, so it gives no {name}: {SKIP}.")


def stand_in(function: str) -> Callable[..., SkippedCall]:
    """Return a function that does nothing, or that refuses where the results would differ without its work."""

    def call(*given: Any, **named: Any) -> SkippedCall:
        if function in ("task", "fix"):
            raise BadInput(
                f"{function}() puts no code in the notebook, so its work cannot be run for the paper. Copy the code "
                f"that it showed into the cell in its place, or {SKIP}."
            )
        return SkippedCall(function)

    return call
