"""`[collection]` in a plan: how new data are to be had. A person gives these values, never a model."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, model_validator

from ai_scientist_nb.errors import BadInput, suggestion
from ai_scientist_nb.study.records import Record

PARTICIPANT = "participant"
MOST_PLACES = 20_000
Text = Annotated[str, AfterValidator(str.strip)]


def _hosted(url: str) -> str:
    parts = urlsplit(url := url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or len(url.split()) > 1:
        raise ValueError("it should be the whole address of the experiment, like https://example.org/task.")
    if parts.username or parts.password:
        raise ValueError("participants will see it, so it may hold no password or token.")
    return url


class Recorded(Record):
    """A column that the data will have. With `levels` it is a category, and otherwise a number."""

    name: str = Field(min_length=1)
    description: str | None = None
    levels: list[str | int] = Field([], max_length=30)
    range: tuple[float, float] | None = None
    within: bool = False

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.levels and (self.range or len(set(self.levels)) < max(2, len(self.levels))):
            raise ValueError("give either a range, or two or more different levels.")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("range is [lowest, highest].")
        return self

    def in_words(self) -> str:
        """Describe the column and its values."""
        number = f"a number from {self.range[0]:g} to {self.range[1]:g}" if self.range else "a number"
        values = f"one of {', '.join(map(str, self.levels))}" if self.levels else number
        said = f"{self.name} ({values}, varying within a person)" if self.within else f"{self.name} ({values})"
        return f"{said}: {self.description}" if self.description else said


class Approved(Record):
    """A task or questionnaire that the ethics approval covers, and the columns that it records."""

    name: str = Field(min_length=1)
    description: str | None = None
    variable: list[Recorded] = Field(min_length=1)


class Collection(Record):
    """The terms of a collection. Amounts are in whole units of currency. `budget` is for one experiment, with fees."""

    platform: Annotated[str, AfterValidator(str.casefold)] = Field(min_length=1)
    url: Annotated[str, AfterValidator(_hosted)] | None = None
    minutes: Annotated[int, Field(gt=0, le=24 * 60)] | None = None
    hourly_pay: Annotated[float, Field(ge=0, le=10_000)] | None = None
    n: Annotated[int, Field(gt=0, le=MOST_PLACES)] | None = None
    budget: Annotated[float, Field(ge=0, le=1e9)] | None = None
    currency: Annotated[str, Field(pattern="^[A-Za-z]{3}$"), AfterValidator(str.upper)] | None = None
    ethics_approval: Text | None = None
    title: Text | None = None
    description: Text | None = None
    completion_code: Annotated[str, Field(pattern="^[A-Za-z0-9]{4,30}$")] | None = None
    age: tuple[PositiveInt, PositiveInt] | None = None
    vision: bool = False
    languages: list[str] = []
    devices: list[Literal["desktop", "tablet", "mobile"]] = []
    # Any other filter of the platform, by its label: the choices that are let in, or [lowest, highest].
    filters: dict[str, list[str] | tuple[int, int]] = {}
    options: dict[str, str | bool | int | PositiveFloat | list[str]] = {}
    source: Text | None = None
    id_column: str | None = None
    count: Literal["sessions", "rows"] = "sessions"
    least_rows: PositiveInt | None = None
    pilot: Text | None = None
    trials: Annotated[int, Field(gt=0, le=1000)] | None = None
    variable: list[Recorded] = []
    approved: list[Approved] = []

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.age and self.age[0] > self.age[1]:
            raise ValueError("age is [youngest, oldest].")
        names = [variable.name for variable in self.variables]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f'the variable "{twice[0]}" is declared twice.')
        return self

    @property
    def variables(self) -> list[Recorded]:
        return [*self.variable, *(variable for task in self.approved for variable in task.variable)]

    def check_approved(self, columns: Iterable[str]) -> None:
        """Check that the columns are recorded by an approved task or a declared variable, if tasks are listed."""
        recorded = [variable.name for variable in self.variables]
        for name in columns if self.approved else []:
            if name not in (*recorded, self.id_column, PARTICIPANT):
                raise BadInput(f'no approved task or questionnaire records "{name}"; {suggestion(name, recorded)}')

    def eligibility(self) -> list[str]:
        """Return who may take part, in phrases."""
        phrases = [f"aged {self.age[0]} to {self.age[1]}"] if self.age else []
        phrases += ["normal or corrected vision"] if self.vision else []
        phrases += [f"fluent in {' or '.join(self.languages)}"] if self.languages else []
        phrases += [f"using a {' or '.join(self.devices)} device"] if self.devices else []
        for label, given in self.filters.items():
            phrases.append(f"{label}: {(' to ' if isinstance(given, tuple) else ' or ').join(map(str, given))}")
        return phrases
