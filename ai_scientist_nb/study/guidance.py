"""A person's part in a study: where it pauses, what they tell each stage, and what they were asked."""

from typing import Annotated, Literal

from pydantic import AfterValidator, StringConstraints

from ai_scientist_nb.errors import suggestion
from ai_scientist_nb.study.journal import Journal
from ai_scientist_nb.study.kinds import all_stages
from ai_scientist_nb.study.records import Record

EXCHANGES = "records/exchanges.json"
EVERY_STAGE = "all"
HEADING = "The researcher's guidance, to be followed wherever it bears on this request:"


def _a_stage(name: str) -> str:
    if name not in (names := [*all_stages(), EVERY_STAGE]):
        raise ValueError(f'there is no stage "{name}"; {suggestion(name, names)}')
    return name


StageName = Annotated[str, AfterValidator(_a_stage)]
Guidance = dict[StageName, Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]]


class Exchange(Record):
    """A time that a person was asked, and why. Guidance that they gave unasked has no question."""

    kind: Literal["pause", "no progress", "unasked"]
    stage: str
    question: str = ""
    asked: str | None = None
    answered: str | None = None
    guidance: dict[str, str] = {}
    # What the stage rested on when it was approved, so that it pauses again if that changes.
    approved: str | None = None


class Exchanges(Record):
    """Every pause and piece of guidance, in order."""

    exchanges: list[Exchange] = []

    @property
    def waiting(self) -> Exchange | None:
        return next((exchange for exchange in self.exchanges if not exchange.answered), None)


def guidance_for(stage: str, guidance: dict[str, str]) -> str:
    """Return the guidance for all stages, followed by this stage's own."""
    return "\n".join(filter(None, (guidance.get(EVERY_STAGE), guidance.get(stage))))


def guided(prompt: str, stage: str, guidance: dict[str, str]) -> str:
    """Add the guidance to a prompt. It goes last, so that the start of the prompt stays cached."""
    return f"{prompt}\n\n{HEADING}\n{words}" if (words := guidance_for(stage, guidance)) else prompt


def unheard(stage: str, guidance: dict[str, str], journal: Journal) -> list[str]:
    """Return a notice, if a stage was given guidance and asked no model that could follow it."""
    if not guidance.get(stage) or any(call.stage == stage and HEADING in call.prompt for call in journal.calls()):
        return []
    return [f"The {stage} stage asked no model, so your guidance is recorded but changed nothing."]
