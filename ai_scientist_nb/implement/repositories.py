"""Find reference repositories, rank them, and fetch the best few."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ai_scientist_nb.common.comparisons import stem
from ai_scientist_nb.implement.record import Repository
from ai_scientist_nb.literature.paper import folded
from ai_scientist_nb.literature.ranking import terms_of
from ai_scientist_nb.literature.screening import in_turn
from ai_scientist_nb.literature.sources.web import Unavailable
from ai_scientist_nb.platforms.codebases import Codebase
from ai_scientist_nb.platforms.github import GitHub, RepositoryListing

MOST_READ = 5
# Each costs a request for its README, and GitHub allows 60 an hour without a token.
MOST_RANKED = 15
WEIGHTS = {"relevance": 0.4, "stars": 0.15, "recency": 0.1, "documentation": 0.15, "citations": 0.2}
MANY_STARS = 10_000
HALF_LIFE_DAYS = 730
FULL_README_WORDS = 500
SHORTEST_TITLE = 15


@dataclass
class ReferenceCode:
    """Ranked repositories. `titles` are the reference papers', and one that names the `rival` is left out."""

    queries: Sequence[str]
    titles: Sequence[str]
    rival: str = ""
    ranked: list[Repository] = field(default_factory=list)
    read: list[Codebase] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_local(self, codebases: Sequence[Codebase]) -> None:
        """Add the user's own code, which comes before anything that a search finds."""
        by_name = {each.name: each for each in codebases}
        # Many have no README, so the names in the code say what they are about.
        listings = [
            RepositoryListing(each.name, description=" ".join(e.name for e in each.excerpts()), licence=each.licence)
            for each in codebases
        ]
        self._take([self._scored(each, by_name[each.name].readme) for each in listings], by_name.__getitem__)

    def add_found(self, github: GitHub) -> None:
        """Search GitHub, rank what it finds, and read the best while there is room."""
        if len(self.read) >= MOST_READ:
            return
        pages = []
        for query in self.queries:
            try:
                pages.append(github.search(query))
            except Unavailable as error:
                self._note(str(error))
        found = []
        for listing in list({each.name: each for each in in_turn(pages)}.values())[:MOST_RANKED]:
            try:
                readme = github.readme(listing.name)
            except Unavailable as error:
                readme = ""
                self._note(str(error))
            if _names(self.rival, listing.description + readme):
                self._note(f"{listing.name} was left out, as it names the paper that this work is rated against.")
            else:
                found.append(self._scored(listing, readme))
        self._take(found, github.source)

    def _take(self, repositories: list[Repository], fetch: Callable[[str], Codebase]) -> None:
        for repository in sorted(repositories, key=lambda each: -each.score):
            self.ranked.append(repository)
            if len(self.read) < MOST_READ:
                try:
                    self.read.append(fetch(repository.name))
                except Unavailable as error:
                    self._note(f"{repository.name} was not read. {error}")
                else:
                    repository.read, repository.licence = True, repository.licence or self.read[-1].licence

    def _scored(self, listing: RepositoryListing, readme: str) -> Repository:
        text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", f"{listing.name} {listing.description} {readme}")
        words = {stem(word) for word in re.findall(r"[^\W_]+", text.casefold())}
        wanted = [terms for query in self.queries if (terms := terms_of(query))]
        days = max(0, (datetime.now(UTC) - listing.pushed).days) if listing.pushed else math.inf
        has_example, cited = "```" in readme or "::" in readme, sum(_names(title, readme) for title in self.titles)
        scores = {
            "relevance": max((sum(stem(t) in words for t in terms) / len(terms) for terms in wanted), default=0),
            "stars": min(1, math.log1p(listing.stars or 0) / math.log1p(MANY_STARS)),
            "recency": 0.5 ** (days / HALF_LIFE_DAYS) / (2 if listing.archived else 1),
            "documentation": 0.75 * min(1, len(readme.split()) / FULL_README_WORDS) + 0.25 * has_example,
            "citations": 1 - 0.5**cited,
        }
        return Repository(
            name=listing.name,
            url=listing.url,
            licence=listing.licence,
            stars=listing.stars,
            scores={name: round(score, 3) for name, score in scores.items()},
            score=round(sum(WEIGHTS[name] * score for name, score in scores.items()), 3),
        )

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def _names(title: str, text: str) -> bool:
    return len(folded(title)) >= SHORTEST_TITLE and folded(title) in folded(text)
