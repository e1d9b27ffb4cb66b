"""GitHub's repository search, and a repository's README and source."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.literature.sources.database import Query, at
from ai_scientist_nb.literature.sources.services import GITHUB
from ai_scientist_nb.literature.sources.web import MALFORMED, Missing, Unavailable, Web
from ai_scientist_nb.platforms.codebases import Codebase

PAGE = 30
LONGEST_QUERY = 200
FULL_NAME = re.compile(r"[\w-]+/(?!\.+$)[\w.-]+", re.ASCII)


@dataclass(frozen=True)
class RepositoryListing:
    """What is known of a repository before its code is read. A local folder has no stars and no date."""

    name: str
    url: str = ""
    description: str = ""
    licence: str = ""
    stars: int | None = None
    pushed: datetime | None = None
    archived: bool = False


class GitHub:
    def __init__(self, web: Web) -> None:
        self.web, key = web, GITHUB.key(web.settings)
        self.headers = {"Accept": "application/vnd.github+json"} | ({"Authorization": f"Bearer {key}"} if key else {})

    def search(self, words: str) -> list[RepositoryListing]:
        """Only plain words are sent, so that none is a qualifier or an operator."""
        terms = " ".join(Query.of(words).terms)
        terms = terms if len(terms) <= LONGEST_QUERY else terms[:LONGEST_QUERY].rpartition(" ")[0]
        query = {"q": f"{terms} in:name,description,readme", "per_page": PAGE}
        return self.web.get(GITHUB, "/search/repositories", _listings, query, self.headers) if terms else []

    def readme(self, name: str) -> str:
        headers = self.headers | {"Accept": "application/vnd.github.raw+json"}
        try:
            return self.web.get(GITHUB, f"/repos/{name}/readme", lambda raw: raw.decode(errors="replace"), {}, headers)
        except Missing:
            return ""

    def source(self, name: str) -> Codebase:
        def unzipped(content: bytes) -> Codebase:
            try:
                return Codebase.unzipped(name, content)
            except BadInput as error:
                raise Unavailable(str(error).partition(". ")[0].rstrip(".") + ".") from error

        return self.web.get(GITHUB, f"/repos/{name}/zipball", unzipped, {}, self.headers)


def _listings(body: bytes) -> list[RepositoryListing]:
    """One odd item does not cost the page."""
    found = []
    for item in json.loads(body)["items"]:
        try:
            found += [_listing(item)] if FULL_NAME.fullmatch(item["full_name"]) else []
        except MALFORMED:
            continue
    return found


def _listing(item: dict[str, Any]) -> RepositoryListing:
    return RepositoryListing(
        name=item["full_name"],
        url=f"https://github.com/{item['full_name']}",
        description=str(at(item, "description")),
        licence=str(at(item, "license", "spdx_id")).replace("NOASSERTION", "other"),
        stars=max(0, int(at(item, "stargazers_count") or 0)),
        pushed=datetime.fromisoformat(item["pushed_at"]).astimezone() if item.get("pushed_at") else None,
        archived=bool(item.get("archived")),
    )
