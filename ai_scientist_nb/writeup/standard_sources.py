"""The standard sources of methods and software, which code cites where the Methods name them."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from typing import Any

from ai_scientist_nb.audit.paper import sentences_of
from ai_scientist_nb.documents.references import CITATION, PROSE
from ai_scientist_nb.literature.csl import to_csl
from ai_scientist_nb.literature.paper import Author, Paper
from ai_scientist_nb.study.shipped import shipped

LINKS = "across|and|as|at|but|by|for|from|in|of(?! freedom| variance)|on|or|that|to|using|was|were|with|within"
# The rest of the phrase that names a method. A citation at the sentence's end could seem to be of something else.
PHRASE = re.compile(rf"(?:\([^()]*\)|.)*?(?=[,;:] |\.$| (?:{LINKS}) )(?![^()]*\))")
REST_OF_BRACKET = re.compile(r"(?:\([^()]*\)|[^()])*(?=\))")
CITATIONS = re.compile(r" \[@[\w-]+(?:; @[\w-]+)*\]")


@cache
def _entries() -> dict[str, dict[str, Any]]:
    return tomllib.loads(shipped("templates/manuscript/sources.toml").read_text(encoding="utf-8"))


@cache
def library() -> dict[str, dict[str, Any]]:
    """Return every standard source as CSL-JSON, by its key."""
    found = {}
    for key, entry in _entries().items():
        names = (name.partition(", ") for name in entry["authors"])
        fields = {name: value for name, value in entry.items() if name not in ("named", "authors")}
        authors = [Author(family=family, given=given) for family, _, given in names]
        found[key] = to_csl(Paper(key=key, authors=authors, **fields))
    return found


def is_standard(reference: str) -> bool:
    """Say whether an entry of a reference list is one of these."""
    text = reference.casefold()
    return any(each["title"].casefold() in text and str(each["year"]) in text for each in _entries().values())


def _named_in(sentence: str) -> dict[str, int]:
    """Where each method's name ends. References, keys and formulas are no words of the sentence."""
    words = PROSE.sub(lambda found: "#" * len(found[0]), sentence)
    return {key: found.end() for key, each in _entries().items() if (found := re.search(each["named"], words))}


def _cited(sentence: str, names: dict[str, int]) -> str:
    words, places = PROSE.sub(lambda found: "#" * len(found[0]), sentence), dict[int, list[str]]()
    for key, end in names.items():
        if phrase := REST_OF_BRACKET.match(words, end) or PHRASE.match(words, end):
            places.setdefault(phrase.end(), []).append(key)
    for at in sorted(places, reverse=True):
        sentence = f"{sentence[:at]} [@{'; @'.join(places[at])}]{sentence[at:]}"
    return sentence


def with_citations(paragraphs: Iterable[str]) -> list[str]:
    """Return paragraphs in which the first sentence to name a method cites its source, unless it cites another."""
    cited, done = set[str](), []
    for text in paragraphs:
        for sentence in sentences_of(text):
            names = {key: end for key, end in _named_in(sentence).items() if key not in cited}
            cited.update(names)
            if not CITATION.search(sentence) and "\\[" not in sentence:  # A displayed formula parts a sentence.
                text = text.replace(sentence, _cited(sentence, names), 1)
        done.append(text)
    return done


def without_citations(sentence: str) -> str:
    """Return a sentence without the standard citations of methods that it names, since those need no checking."""
    return CITATIONS.sub(
        lambda found: "" if set(CITATION.findall(found[0])) <= set(_named_in(sentence)) else found[0], sentence
    )
