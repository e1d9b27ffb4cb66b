"""The `[implement]` table of `study.toml`."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from ai_scientist_nb.study.screening import ScreeningSettings


class ImplementSettings(ScreeningSettings):
    """`seconds` and `memory_mb` cap one training run. `seeds` follows the effort unless it is set."""

    open_ended: bool = False
    target: list[str] = []
    seeds: Annotated[int, Field(ge=2, le=100)] | None = None
    seconds: PositiveFloat = 600
    memory_mb: PositiveInt = 4096
    github: bool = True
