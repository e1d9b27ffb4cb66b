"""Semantic Scholar, which covers every field."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from ai_scientist_nb.literature.paper import Author, Paper
from ai_scientist_nb.literature.sources.database import PAGE, Database, Page, Query, at
from ai_scientist_nb.literature.sources.services import SEMANTIC_SCHOLAR

FIELDS = "title,abstract,year,venue,journal,authors,externalIds,citationCount,openAccessPdf"
# Each paper's citations take a request of their own.
MOST_FOLLOWED = 3


class SemanticScholar(Database):
    """Search and citations from Semantic Scholar's Graph API."""

    service, deepest = SEMANTIC_SCHOLAR, 1000

    def search(self, query: Query, start: int = 0) -> Page:
        def parse(body: bytes) -> Page:
            reply = json.loads(body)
            return self.page_of(_paper_of, reply.get("data") or [], reply["total"])

        # It has no operators, and itself ranks by how many of the words a paper has.
        return self._get("/paper/search", parse, query=" ".join(query.terms), offset=start)

    def linked(self, papers: Sequence[Paper], citing: bool) -> Page | None:
        path, side = ("citations", "citingPaper") if citing else ("references", "citedPaper")

        def parse(body: bytes) -> list[Any]:
            return [link[side] for link in json.loads(body)["data"] or []]

        ids = self.ids_of(papers)[:MOST_FOLLOWED]
        records = [record for each in ids for record in self._get(f"/paper/{each}/{path}", parse)]
        return self.page_of(_paper_of, records, len(records)) if ids else None

    def _get(self, path: str, parse: Callable[[bytes], Any], **asked: Any) -> Any:
        headers = {"x-api-key": self.key} if self.key else {}
        return self.web.get(self.service, path, parse, asked | {"fields": FIELDS, "limit": PAGE}, headers)


def _paper_of(record: dict[str, Any]) -> Paper:
    venue, known = at(record, "venue") or at(record, "journal", "name"), at(record, "externalIds")
    on_arxiv = "arxiv" in venue.casefold()
    return Paper(
        title=at(record, "title"),
        authors=[Author.parse(at(author, "name")) for author in at(record, "authors")],
        year=record.get("year"),
        venue=venue,
        volume="" if on_arxiv else at(record, "journal", "volume"),
        pages=at(record, "journal", "pages"),
        doi=at(known, "DOI"),
        abstract=at(record, "abstract"),
        ids={"semantic_scholar": at(record, "paperId"), "arxiv": at(known, "ArXiv"), "pubmed": at(known, "PubMed")},
        open_pdf=at(record, "openAccessPdf", "url"),
        cited_by=record.get("citationCount"),
        preprint=on_arxiv or bool(at(known, "ArXiv") and not venue),
    )
