"""INSPIRE-HEP, for high-energy physics and cosmology."""

import json
from collections.abc import Sequence
from typing import Any

from ai_scientist_nb.literature.paper import Author, Paper, year_in
from ai_scientist_nb.literature.sources.database import PAGE, Database, Page, Query, at
from ai_scientist_nb.literature.sources.services import INSPIRE

FIELDS = (
    "titles,abstracts,authors.full_name,dois,arxiv_eprints,publication_info,earliest_date,citation_count,"
    "control_number,withdrawn"
)
# A collaboration can list thousands.
MOST_AUTHORS = 100


class Inspire(Database):
    """Search and citations from INSPIRE-HEP's API."""

    service = INSPIRE

    def search(self, query: Query, start: int = 0) -> Page:
        # A bare first word such as "t" or "date" would be read as the name of a field.
        words = (" or " if query.broad else " and ").join(f'"{term}"' for term in query.terms)
        return self._literature(q=words, page=start // PAGE + 1)

    def linked(self, papers: Sequence[Paper], citing: bool) -> Page | None:
        links = [f"{'refersto' if citing else 'citedby'}:recid:{each}" for each in self.ids_of(papers)]
        return self._literature(q=" or ".join(links), sort="mostcited") if links else None

    def _literature(self, **asked: Any) -> Page:
        def parse(body: bytes) -> Page:
            hits = json.loads(body)["hits"]
            return self.page_of(lambda hit: _paper_of(hit["metadata"]), hits["hits"], hits["total"])

        return self.web.get(self.service, "/literature", parse, asked | {"size": PAGE, "fields": FIELDS})


def _paper_of(record: dict[str, Any]) -> Paper:
    journal: Any = next((each for each in at(record, "publication_info") if at(each, "journal_title")), {})
    doi: Any = next((each for each in at(record, "dois") if at(each, "material") in ("", "publication")), {})
    return Paper(
        title=at(record, "titles", 0, "title"),
        authors=[Author.parse(at(author, "full_name")) for author in at(record, "authors")[:MOST_AUTHORS]],
        year=year_in(at(journal, "year") or at(record, "earliest_date")),
        venue=at(journal, "journal_title"),
        volume=at(journal, "journal_volume"),
        issue=at(journal, "journal_issue"),
        pages=at(journal, "artid") or at(journal, "page_start"),
        doi=at(doi, "value"),
        abstract=at(record, "abstracts", 0, "value"),
        ids={"inspire": at(record, "control_number"), "arxiv": at(record, "arxiv_eprints", 0, "value")},
        cited_by=record.get("citation_count"),
        preprint=not journal and not doi,
        retracted=bool(record.get("withdrawn")),
        corrected=any(at(each, "material") == "erratum" for each in at(record, "publication_info")),
    )
