"""What a kind of study gives the analyst."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Assignment:
    """The `tables` that the analyst may read, by name, and the `goal` of its supporting work.

    The question, the notes, the columns, the report's methods and results, and its tables are told to it besides.
    `cells` are code's own, each a sentence of why and its source. They run first, with a model or without, and
    outside the sandbox, so a user's text must be in them as a literal. `figures` says what code will draw.
    """

    tables: Mapping[str, pd.DataFrame]
    goal: str
    cells: Sequence[tuple[str, str]] = ()
    figures: Sequence[str] = ()
