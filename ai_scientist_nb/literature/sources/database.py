"""What the searchable databases have in common."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from ai_scientist_nb.data.masking import MASK, mask
from ai_scientist_nb.data.placeholders import PLACEHOLDER
from ai_scientist_nb.literature.paper import Paper
from ai_scientist_nb.literature.ranking import terms_of
from ai_scientist_nb.literature.sources.services import Service
from ai_scientist_nb.literature.sources.web import MALFORMED, Web

PAGE = 100
MOST_TERMS = 40
LONGEST_TERM = 40


@dataclass(frozen=True)
class Query:
    """Plain lower-case words, so none is an operator or a wildcard. A `broad` query matches any of them."""

    terms: tuple[str, ...]
    broad: bool = False
    most: int = field(default=10_000, compare=False)

    @classmethod
    def of(cls, text: str, broad: bool = False) -> "Query":
        terms = terms_of(PLACEHOLDER.sub(" ", mask(text)).replace(MASK, " "))
        return cls(tuple(term for term in terms if len(term) <= LONGEST_TERM)[:MOST_TERMS], broad)

    def joined(self, prefix: str = "") -> str:
        return (" OR " if self.broad else " AND ").join(prefix + term for term in self.terms)

    def __str__(self) -> str:
        return self.joined()


@dataclass(frozen=True)
class Page:
    """`matched` is the number that the database says it has in all."""

    papers: list[Paper]
    matched: int


class Database:
    service: ClassVar[Service]
    # How far into a result the service lets one page.
    deepest: ClassVar[int] = 10_000

    def __init__(self, web: Web) -> None:
        self.web, self.key = web, self.service.key(web.settings)

    def search(self, query: Query, start: int = 0) -> Page:
        """`PAGE` results, best first, from `start`, which is a multiple of it."""
        raise NotImplementedError

    def linked(self, papers: Sequence[Paper], citing: bool) -> Page | None:
        """Works that cite these, or else that they cite. None if this database cannot say."""
        return None

    def ids_of(self, papers: Sequence[Paper]) -> list[str]:
        found = (paper.ids.get(self.service.name, "") for paper in papers)
        return [each for each in found if each.isalnum()]

    def page_of(self, convert: Callable[[Any], Paper], records: Iterable[Any], matched: Any) -> Page:
        """One odd record does not cost the page."""
        papers = []
        for record in records:
            try:
                papers.append(convert(record))
            except MALFORMED:
                continue
            papers[-1].sources = [self.service.title]
        return Page([paper for paper in papers if paper.title], int(matched))


def at(record: Any, *path: str | int) -> Any:
    """The value at a path, or "" if any step is null or missing."""
    for step in path:
        try:
            record = record[step]
        except (LookupError, TypeError):
            return ""
    return "" if record is None else record
