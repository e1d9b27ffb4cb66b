"""OpenAlex, which covers every field."""

import json
from collections.abc import Sequence
from typing import Any

from ai_scientist_nb.literature.paper import Author, Paper
from ai_scientist_nb.literature.sources.database import PAGE, Database, Page, Query, at
from ai_scientist_nb.literature.sources.services import OPENALEX

FIELDS = (
    "id,doi,ids,title,type,publication_year,authorships,primary_location,best_oa_location,locations,biblio,"
    "cited_by_count,is_retracted,abstract_inverted_index"
)
KINDS = {"book": "book", "book-chapter": "chapter", "dissertation": "thesis", "preprint": "article"}


class OpenAlex(Database):
    """Search and citations from OpenAlex's API."""

    service = OPENALEX

    def search(self, query: Query, start: int = 0) -> Page:
        return self._works(search=query.joined() if query.broad else " ".join(query.terms), page=start // PAGE + 1)

    def linked(self, papers: Sequence[Paper], citing: bool) -> Page | None:
        if not (ids := self.ids_of(papers)):
            return None
        return self._works(filter=f"{'cites' if citing else 'cited_by'}:{'|'.join(ids)}", sort="cited_by_count:desc")

    def _works(self, **asked: Any) -> Page:
        def parse(body: bytes) -> Page:
            reply = json.loads(body)
            return self.page_of(_paper_of, reply["results"], reply["meta"]["count"])

        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        return self.web.get(self.service, "/works", parse, asked | {"per_page": PAGE, "select": FIELDS}, headers)


def _paper_of(work: dict[str, Any]) -> Paper:
    index = work.get("abstract_inverted_index") or {}
    words = sorted((place, word) for word, places in index.items() for place in places)
    places = [work.get("best_oa_location"), *(work.get("locations") or [])]
    in_journal = at(work, "primary_location", "source", "type") == "journal"
    return Paper(
        title=at(work, "title"),
        authors=[Author.parse(at(each, "author", "display_name")) for each in at(work, "authorships")],
        year=work.get("publication_year"),
        kind="article-journal" if in_journal else KINDS.get(at(work, "type"), "article-journal"),
        venue=at(work, "primary_location", "source", "display_name"),
        volume=at(work, "biblio", "volume"),
        issue=at(work, "biblio", "issue"),
        pages="-".join(dict.fromkeys(filter(None, (at(work, "biblio", f"{end}_page") for end in ("first", "last"))))),
        doi=at(work, "doi"),
        url=at(work, "primary_location", "landing_page_url"),
        abstract=" ".join(word for _, word in words),
        ids={"openalex": at(work, "id").rpartition("/")[2], "pubmed": at(work, "ids", "pmid").rpartition("/")[2]},
        open_pdf=next((at(place, "pdf_url") for place in places if at(place, "is_oa") and at(place, "pdf_url")), ""),
        cited_by=work.get("cited_by_count"),
        preprint=work.get("type") == "preprint",
        retracted=bool(work.get("is_retracted")),
    )
