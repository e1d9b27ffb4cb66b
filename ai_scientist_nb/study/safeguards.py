"""Settings that bound generated code, and the record of the packages that it was given."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from ai_scientist_nb.study.records import Record

PACKAGES = "records/packages.json"


class CellLimits(Record):
    """Caps on one cell of generated code. A try gets `first_seconds`, and may ask for up to `seconds`."""

    seconds: PositiveFloat = 1200
    first_seconds: PositiveFloat = 120
    memory_mb: PositiveInt = 4096
    disk_mb: PositiveInt = 2048
    processes: PositiveInt = 64
    output_kb: PositiveInt = 4096


class PackageSettings(Record):
    """`[packages]`: those that the user vouches for, and those that generated code may never have."""

    allow: list[str] = []
    deny: list[str] = []


class Pin(Record):
    """One package's version. `wheels` has the hash of each of its wheels, so that any platform can install it."""

    version: str
    wheels: dict[str, Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]]
    allowed_by_user: bool = False


class Packages(Record):
    """The packages that were installed. `requested` gives the pins for each requirement as the code wrote it."""

    pins: dict[str, Pin] = {}
    requested: dict[str, list[str]] = {}
