"""What a platform that recruits people has to do. It has no way to approve, reject or pay anyone."""

from importlib.metadata import entry_points
from typing import Protocol

from ai_scientist_nb.errors import BadInput, suggestion
from ai_scientist_nb.platforms.listings import Action, Listing, Submission
from ai_scientist_nb.platforms.prolific import Prolific
from ai_scientist_nb.study.collection import Collection
from ai_scientist_nb.study.recruitment import Offer

GROUP = "ai_scientist_nb.platforms"
FOLDER = "folder"


class Recruiter(Protocol):
    """A platform that recruits people.

    It is made from the plan's `Collection`, whether the study is offline, and earlier studies whose people to keep out.
    A request whose fate is unknown raises `Unanswered`, and one that was turned down raises `Declined`.
    """

    def __init__(self, collection: Collection, offline: bool, earlier: list[str]) -> None: ...

    @staticmethod
    def least_pay(currency: str | None) -> float:
        """Return the least pay for an hour, in whole units. Where the currency is unknown, what is enough in any."""

    def completion_urls(self, offer: Offer) -> dict[str, str]:
        """Return where the experiment sends people at its end, by how it ended."""

    def eligible(self) -> int | None:
        """Return how many people could take part, or 0 for too few to count."""

    def cost(self, reward: int, places: int) -> int:
        """Return the cost of so many places, with fees, in cents or pence."""

    def find(self, marker: str) -> Listing | None:
        """Return the study that was created with this marker, if there is one."""

    def read(self, study: str) -> Listing | None:
        """Return the study with this ID, if there is one."""

    def create(self, offer: Offer, marker: str) -> Listing:
        """Make an unpublished draft, which `find(marker)` returns from then on."""

    def update(self, study: str, offer: Offer) -> None:
        """Change a draft to match the offer."""

    def add_places(self, study: str, total: int) -> None:
        """Raise a study's places to this total."""

    def move(self, study: str, action: Action) -> None:
        """Publish, pause, resume or stop a study."""

    def submissions(self, study: str, offer: Offer) -> list[Submission]:
        """Return every attempt at a study, finished or not."""

    def close(self) -> None:
        """Close any connection."""


def recruiter_for(platform: str) -> type[Recruiter] | None:
    """Return the class for a platform's name, or None for a folder, where nobody is recruited."""
    built_in: dict[str, type[Recruiter] | None] = {"prolific": Prolific, FOLDER: None}
    if platform in built_in:
        return built_in[platform]
    if platform not in (added := entry_points(group=GROUP)).names:
        known = [*built_in, *sorted(added.names)]
        raise BadInput(f'collection: there is no platform "{platform}"; {suggestion(platform, known)}')
    return added[platform].load()
