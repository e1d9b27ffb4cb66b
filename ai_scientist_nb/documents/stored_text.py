"""Text whose numbers are references into a study's records, so that any release can fill it in again.

A reference gives a file, a JSON pointer and a format, as in `{{results.json#/results/H1/p|.3f}}`.
"""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote

from ai_scientist_nb.documents.references import SYNTAX
from ai_scientist_nb.errors import BadInput

STORED = re.compile(r"\{\{([\w/.-]+\.json)#([^|{}\s]*)\|(-?)(,?\.\d{1,2}[f%])\}\}")
NUMBER = re.compile(
    rf"{SYNTAX.pattern}|\\\[[^\W\d][\w ]* \d+\\\]|"
    rf"(?<![\w.,])(\d{{1,3}}(?:,\d{{3}})+|\d*)(\.\d{{1,12}})?(?<=\d)(%?)(?![\w]|[.,]\d)"
)
# Smaller whole numbers are as often a figure's number, or part of a name, as a count.
SMALLEST_COUNT = 10


class Records:
    """A study's JSON records by their names, the ones that hold results first."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.contents = {name: json.loads(text) for name, text in texts.items() if text}
        self._printed: dict[tuple[str, str], dict[str, str]] = {}

    @cached_property
    def _numbers(self) -> list[tuple[str, float]]:
        return [each for name, content in self.contents.items() for each in _numbers_in(content, f"{name}#")]

    def with_references(self, text: str, topic: str) -> str:
        """Replace each number that is a recorded one by a reference. The `topic`'s own are preferred."""

        def reference(found: re.Match[str]) -> str:
            whole, fraction, percent = found[1], found[2] or "", found[3]
            if whole is None or (not fraction and len(whole) < len(str(SMALLEST_COUNT))):
                return found[0]
            form = f"{',' if ',' in whole else ''}.{max(0, len(fraction) - 1)}{percent or 'f'}"
            place = self._by_print(form, topic).get(found[0] if whole else f"0{found[0]}")
            return f"{{{{{place}|{'' if whole else '-'}{form}}}}}" if place else found[0]

        return NUMBER.sub(reference, text)

    def _by_print(self, form: str, topic: str) -> dict[str, str]:
        if (form, topic) not in self._printed:
            own_first = sorted(self._numbers, key=lambda each: f"/{topic}/" not in each[0])
            self._printed[form, topic] = {
                format(abs(number), form): place
                for place, number in reversed(own_first)
                if number % 1 == 0 or not form.endswith(".0f")
            }
        return self._printed[form, topic]

    def filled(self, stored: str) -> str:
        """Fill the numbers in again. A sign is part of the wording, and `-` in a format drops the leading zero."""

        def value_of(found: re.Match[str]) -> str:
            try:
                value = self.contents[found[1]]
                for key in map(unquote, found[2].split("/")[1:]):
                    value = value[int(key) if isinstance(value, list) else key]
                printed = format(abs(value), found[4])
            except (LookupError, TypeError, ValueError):
                raise BadInput(f"{found[1]} holds no number at {found[2]}") from None
            return printed.removeprefix("0") if found[3] else printed

        return STORED.sub(value_of, stored)


def _numbers_in(value: Any, place: str) -> Iterator[tuple[str, float]]:
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _numbers_in(part, f"{place}/{quote(str(key), safe='')}")
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield place, value
