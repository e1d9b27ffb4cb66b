"""A person's standing permission to publish unattended. It is kept with the person, so no study can bring its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from platformdirs import user_config_path

from ai_scientist_nb.study.files import write_atomically
from ai_scientist_nb.study.records import Record, load, now


class Permission(Record):
    """A cap on what all studies in `folder` spend together. `drawn` has each amount by what it bought."""

    folder: str
    cap: int
    currency: str
    granted: str
    drawn: dict[str, int] = {}

    @property
    def left(self) -> int:
        return max(0, self.cap - sum(self.drawn.values()))


class Permissions(Record):
    """Every standing permission that the person has given."""

    given: list[Permission] = []

    def covering(self, study: Path) -> list[Permission]:
        """Return those whose folder holds this study."""
        return [each for each in self.given if study.is_relative_to(each.folder)]


def _file() -> Path:
    return user_config_path("ai-scientist-nb") / "permissions.json"


def permissions() -> Permissions:
    """Load the person's standing permissions."""
    return load(Permissions, _file()) if _file().is_file() else Permissions()


@contextmanager
def _changing() -> Iterator[Permissions]:
    _file().parent.mkdir(parents=True, exist_ok=True)
    with FileLock(_file().with_suffix(".lock")):
        yield (known := permissions())
        write_atomically(_file(), known.encoded())


def grant(folder: Path, cap: int, currency: str) -> Permission:
    """Permit spending up to `cap`. What the folder has already spent still counts, so a repeat adds nothing."""
    with _changing() as known:
        before = next((each for each in known.given if each.folder == str(folder)), None)
        drawn = before.drawn if before and before.currency == currency else {}
        permission = Permission(folder=str(folder), cap=cap, currency=currency, granted=now(), drawn=drawn)
        known.given = [each for each in known.given if each is not before] + [permission]
    return permission


def revoke(folder: Path) -> bool:
    """Withdraw the folder's permission, and return whether it had one."""
    with _changing() as known:
        before, known.given = known.given, [each for each in known.given if each.folder != str(folder)]
    return len(known.given) < len(before)


def draw(study: Path, purchase: str, amount: int, currency: str | None) -> str | None:
    """Set the amount aside under every permission that covers the study, or else say why not."""
    with _changing() as known:
        covering = known.covering(study)
        for each in covering:
            if each.currency != currency:
                return f"it is in {each.currency}, and the account's currency is {currency or 'not known'}"
            if sum((each.drawn | {purchase: amount}).values()) > each.cap:
                return "its cap would be passed"
        for each in covering:
            each.drawn[purchase] = amount
    return None if covering else "there is none"


def release(study: Path, purchase: str) -> None:
    """Give back what was set aside for a purchase that the platform declined."""
    with _changing() as known:
        for each in known.covering(study):
            each.drawn.pop(purchase, None)
