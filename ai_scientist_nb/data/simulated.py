"""The mark that a dry run's tables carry, by which they are kept out of real results."""

from collections.abc import Collection

from ai_scientist_nb.errors import BadInput

MARK = "SIMULATED_DRY_RUN"


def refuse_simulated(name: str, columns: Collection[str]) -> None:
    """Raise an error if a table carries the mark of a dry run."""
    if MARK in columns:
        raise BadInput(f"{name} was simulated for a dry run, so it cannot be analysed as data.")
