"""`[search]` in `study.toml`: what to predict, how it is scored, and how far to look."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from ai_scientist_nb.study.screening import ScreeningSettings


class SearchSettings(ScreeningSettings):
    """A count that is left out follows the effort. The limits are on one call of `fit_predict`.

    `overlap` is for training rows that share a unit with the test file, or are later than it. `own_scales` says that
    targets are meant to count by their own scales, however these differ.
    """

    targets: list[str] = Field(min_length=1)
    metric: str = Field(min_length=1)
    test: list[str] = []
    id: str | None = None
    ignore: list[str] = []
    overlap: Literal["leave_out", "keep"] | None = None
    own_scales: bool | None = None
    test_share: float = Field(0.2, ge=0.05, le=0.5)
    folds: int | None = Field(None, ge=1, le=20)
    ideas: int | None = Field(None, ge=0, le=200)
    rounds: int | None = Field(None, ge=0, le=50)
    seconds: PositiveFloat = 600
    resumes: NonNegativeInt = 2
    memory_mb: PositiveInt = 4096
    threads: PositiveInt = 1
