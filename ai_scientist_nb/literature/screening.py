"""Rank thousands of papers by code, so that a model need read only dozens."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import zip_longest
from typing import TypeVar

import numpy as np

from ai_scientist_nb.literature.paper import Paper
from ai_scientist_nb.literature.ranking import TOKENIZER, Embed, fused, keyword_matches

T = TypeVar("T")
# Embedding is the slow step, so only so many times the number wanted get that far, chosen by keyword.
OVERSAMPLING = 4


class PaperScreener:
    """Ranks papers or texts by keyword, and by embedding where there is a model."""

    def __init__(self, embed: Embed | None) -> None:
        self._embed = embed
        self._vectors: dict[str, np.ndarray] = {}

    def best(self, papers: Sequence[Paper], topics: Sequence[str], most: int) -> list[Paper]:
        """Return the papers nearest to the topics. The first has every other place, and the rest take turns."""
        texts = [(paper.title, paper.abstract, paper.summary) for paper in papers]
        return [papers[place] for place in self._places(texts, topics, most)]

    def best_texts(self, texts: Sequence[str], topic: str, most: int) -> list[int]:
        """Return the places of the texts nearest to a topic. Any that share no word with it come last."""
        found = self._places([("", text, text) for text in texts], [topic], most)
        return list(dict.fromkeys([*found, *range(len(texts))]))[:most]

    def _places(self, texts: Sequence[tuple[str, str, str]], topics: Sequence[str], most: int) -> list[int]:
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute(f"CREATE VIRTUAL TABLE words USING fts5(title, text, tokenize = '{TOKENIZER}')")
            rows = ((place, title, text) for place, (title, text, _) in enumerate(texts))
            db.executemany("INSERT INTO words (rowid, title, text) VALUES (?, ?, ?)", rows)

            def ranked(topic: str, wanted: int) -> list[int]:
                matches = keyword_matches(db, topic, OVERSAMPLING * wanted)
                likeness = self._likeness(topic, [texts[place][2] for place, _ in matches])
                scores = fused(np.array([score for _, score in matches]), likeness)
                return [matches[n][0] for n in np.argsort(-scores, kind="stable")]

            first, *others = (ranked(topic, -(-most // len(topics)) if n else most) for n, topic in enumerate(topics))
        return in_turn([first, in_turn(others)])[:most]

    def _likeness(self, topic: str, texts: Sequence[str]) -> np.ndarray | None:
        if not self._embed or not texts:
            return None
        if new := [text for text in dict.fromkeys([topic, *texts]) if text not in self._vectors]:
            self._vectors.update(zip(new, self._embed(new), strict=True))
        return np.array([self._vectors[text] for text in texts]) @ self._vectors[topic]


def in_turn(rankings: Iterable[Sequence[T]]) -> list[T]:
    """Interleave rankings: the first of each, then the second of each, and so on, with none twice."""
    return list(dict.fromkeys(each for rank in zip_longest(*rankings) for each in rank if each is not None))
