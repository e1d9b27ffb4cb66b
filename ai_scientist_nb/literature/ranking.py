"""How keyword and embedding scores become one order."""

import re
import sqlite3
from collections.abc import Callable, Sequence

import numpy as np

Embed = Callable[[Sequence[str]], np.ndarray]
TOKENIZER = "porter unicode61 remove_diacritics 2"
# The embedding's share of a score, and a title's weight against its text. Both were set on SciFact's training claims.
MEANING = 0.6
TITLE_WEIGHT = 2.0
MOST_TERMS = 200
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about after all also among an and any are as at be been being between both but by can could did do does
        during each for from had has have how if in into is it its may more most no not of on or other our over s
        should so some such than that the their them then there these they this those through to under was we were
        what when where whether which while who whom why will with within would""",
    )
)


def terms_of(text: str) -> list[str]:
    """Return a text's distinct words in lower case, without stop words unless there are no others."""
    words = list(dict.fromkeys(re.findall(r"[^\W_]+", text.casefold())))
    return ([word for word in words if word not in STOP_WORDS] or words)[:MOST_TERMS]


def any_of(text: str) -> str:
    """Return a full-text query for any word of a text, in which none is an operator."""
    return " OR ".join(f'"{term}"' for term in terms_of(text)) or '""'


def keyword_matches(db: sqlite3.Connection, text: str, most: int) -> list[tuple[int, float]]:
    """Return the rows of the table `words` that share a word with the text, best first, with their BM25 scores."""
    scored = f"SELECT rowid, -bm25(words, {TITLE_WEIGHT}, 1) AS score FROM words WHERE words MATCH ?"
    return db.execute(f"{scored} ORDER BY score DESC LIMIT ?", [any_of(text), most]).fetchall()


def fused(keyword: np.ndarray, likeness: np.ndarray | None) -> np.ndarray:
    """Combine the two scores. BM25 has no scale of its own, so it counts as a share of the best match."""
    share = keyword / (keyword.max(initial=0) or 1)
    return share if likeness is None else (1 - MEANING) * share + MEANING * likeness
