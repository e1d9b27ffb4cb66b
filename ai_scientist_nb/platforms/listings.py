"""What a recruiting platform reports of a study, and of the people who took part."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ai_scientist_nb.study.recruitment import Status

Action = Literal["publish", "pause", "resume", "stop"]
Standing = Literal["working", "finished", "returned", "timed_out", "refused"]


@dataclass(frozen=True)
class Listing:
    """A study as the platform now has it. Amounts are in cents or pence, and `cost` includes fees."""

    id: str
    status: Status
    title: str
    description: str
    url: str
    minutes: int
    reward: int
    places: int
    cost: int | None = None
    currency: str | None = None
    link: str | None = None


@dataclass(frozen=True)
class Submission:
    """One person's attempt at a study."""

    id: str
    participant: str
    standing: Standing
    started: datetime | None = None
    ended: datetime | None = None
