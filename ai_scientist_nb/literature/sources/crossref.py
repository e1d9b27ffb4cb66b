"""doi.org and Crossref: whether a reference exists, what it is, and whether it has been retracted or corrected."""

import json
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from ai_scientist_nb.literature.csl import from_csl
from ai_scientist_nb.literature.duplicates import TELLING_TITLE, merged, same_work
from ai_scientist_nb.literature.paper import Paper, doi_in, folded
from ai_scientist_nb.literature.sources.services import CROSSREF, DOI
from ai_scientist_nb.literature.sources.web import Missing, Web

CSL = "application/vnd.citationstyles.csl+json"
CANDIDATES = 5


class Crossref:
    """Look-up of single works, by DOI or by reference."""

    def __init__(self, web: Web) -> None:
        self.web = web

    def exists(self, doi: str) -> bool:
        """Return whether any agency has registered a DOI."""

        def parse(body: bytes) -> bool:
            return {1: True, 200: True, 100: False}[json.loads(body)["responseCode"]]

        try:
            return bool(doi_in(doi)) and self.web.get(DOI, f"/api/handles/{_in_path(doi)}", parse)
        except Missing:
            return False

    def work(self, doi: str) -> Paper | None:
        """Return a DOI's record from Crossref, which has the notices, or else from its own agency through doi.org."""
        if not doi_in(doi):
            return None
        with suppress(Missing):
            return self._get(f"/works/{_in_path(doi)}", _paper_of)
        with suppress(Missing):
            return self.web.get(DOI, f"/{_in_path(doi)}", _negotiated, headers={"Accept": CSL})
        return None

    def candidates(self, reference: str) -> list[Paper]:
        """Return the works nearest to a reference as it is printed. Any of them may be another paper."""
        asked = {"query.bibliographic": reference[:500], "rows": CANDIDATES}
        return self._get("/works", lambda message: list(map(_paper_of, message["items"])), asked)

    def match(self, paper: Paper) -> Paper | None:
        """Return Crossref's record of this paper, found by its title, authors and year and checked against them."""
        reference = " ".join([paper.title, *(author.family for author in paper.authors[:3]), str(paper.year or "")])
        return next((found for found in self.candidates(reference.strip()) if same_work(paper, found)), None)

    def completed(self, paper: Paper) -> Paper:
        """Fill in a paper's notices and what else its record lacks. A PDF with no DOI is found by title."""
        record = self.work(paper.doi) if paper.doi else self.match(paper) if paper.is_guessed else None
        # The DOI on a first page can be that of a work which it cites.
        if record is None or (paper.is_guessed and folded(paper.title)[:TELLING_TITLE] not in folded(record.title)):
            return paper
        return merged(paper, record)

    def _get(self, path: str, read: Any, asked: dict[str, Any] | None = None) -> Any:
        contact = {"mailto": email} if (email := self.web.settings.literature.email) else {}
        return self.web.get(CROSSREF, path, lambda body: read(json.loads(body)["message"]), asked, secret=contact)


def _in_path(doi: str) -> str:
    return quote(doi_in(doi)).replace("/.", "%2F.")  # A "/.." would otherwise climb out of the path.


def _paper_of(item: dict[str, Any]) -> Paper:
    return from_csl(item | {"id": None})


def _negotiated(body: bytes) -> Paper | None:
    """Some agencies send their web page whatever was asked for."""
    return _paper_of(json.loads(body)) if body.lstrip().startswith(b"{") else None
