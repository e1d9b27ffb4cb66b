"""A paper as a stream of words, and how two such streams correspond."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import pairwise

FLOAT = r"(?:Figure|Table|Equation)\sS?\d+[A-Z]?\b"
DIGITS = r"(?:(?<![\w)%])[−-])?(?:\d+(?:,\d{3})*(?:\.\d+)?|(?<![\w.)\]])\.\d+)"
TOKEN = re.compile(rf"(\s*)({FLOAT}|{DIGITS}|[^\W\d]\w*|\S)")
# Fewer tokens than these are alike by chance: in a passage that has moved, and between two edits.
SHORTEST_MOVE, SHORTEST_PAUSE = 4, 3


@dataclass(frozen=True)
class WordToken:
    """A word, a number, a sign or a formula, with its emphasis and the space before it.

    A paragraph opens with a break, whose text is a line feed and then the Markdown that starts such a paragraph.
    `old` is its place in the paper as it was, if it was there.
    """

    text: str
    styles: frozenset[str] = frozenset()
    space: str = ""
    old: int | None = None

    @property
    def is_break(self) -> bool:
        return self.text.startswith("\n")

    @property
    def is_formula(self) -> bool:
        return self.text.startswith("$") and len(self.text) > 2

    @property
    def is_number(self) -> bool:
        return bool(re.fullmatch(DIGITS, self.text))

    @property
    def word(self) -> str:
        """What it says. Each word processor spells a formula in its own way."""
        if self.is_formula:
            return re.sub(r"\\(?:left|right|text|math\w+|operatorname|[,;: ])|[\s{}$]|(?<=\\)wide", "", self.text) + "$"
        return self.text.replace("\u00a0", " ")

    @property
    def look(self) -> Hashable:
        return self.word, self.styles, bool(self.space)


Tokens = list[WordToken]


def plain(tokens: Sequence[WordToken]) -> str:
    """Return the tokens as one line of text."""
    return "".join(" " if each.is_break else each.space + each.text for each in tokens).strip()


def looks(tokens: Sequence[WordToken]) -> list[Hashable]:
    """Return all that a reader could see of the tokens."""
    return [each.look for each in tokens]


def paragraphs(tokens: Sequence[WordToken]) -> Iterator[tuple[int, int]]:
    """Yield where each paragraph starts and ends."""
    return pairwise([*(at for at, each in enumerate(tokens) if each.is_break), len(tokens)])


def around(tokens: Sequence[WordToken], start: int, end: int, most: int = 6) -> str:
    """Quote some tokens, with a few of their paragraph's on each side."""
    first, last = start, end
    while first > max(0, start - most) and not tokens[min(first, len(tokens) - 1)].is_break:
        first -= 1
    while last < min(len(tokens), end + most) and not tokens[last].is_break:
        last += 1
    return plain(tokens[first:last])


def likeness(one: Sequence[WordToken], other: Sequence[WordToken]) -> float:
    """Return the share of the shorter's runs of three tokens that the other has too."""
    words = [[each.word for each in tokens] for tokens in (one, other)]
    runs = [set(zip(each, each[1:], each[2:], strict=False)) for each in words]
    return len(runs[0] & runs[1]) / max(1, min(map(len, runs)))


def _blocks(old: Sequence[Hashable], new: Sequence[Hashable], shortest: int) -> list[tuple[int, int]]:
    """The pairs of places that match, in order."""
    found = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return [
        (a + n, b + n)
        for a, b, size in found
        if size >= shortest or a == b == 0 or (a + size, b + size) == (len(old), len(new))
        for n in range(size)
    ]


def carried(old: Sequence[WordToken], new: Sequence[WordToken]) -> Tokens:
    """Return the new tokens, each with the place that it had among the old, even if its passage has moved."""
    was, now = [each.word for each in old], [each.word for each in new]
    origins: dict[int, int] = {}
    while True:
        used = set(origins.values())
        left = [(at, "old") if at in used else word for at, word in enumerate(was)]
        right = [(at, "new") if at in origins else word for at, word in enumerate(now)]
        if not (pairs := _blocks(left, right, SHORTEST_MOVE)):
            break
        origins |= {b: a for a, b in pairs}
    # What is left is matched only next to what has been: first after it, and then before it.
    for step in (1, -1):
        for at, place in list(origins.items()):
            ours, theirs = _free(place, step, len(was), used), _free(at, step, len(now), origins)
            for a, b in _blocks([was[n] for n in ours], [now[n] for n in theirs], 1) if ours and theirs else []:
                origins[theirs[b]] = ours[a]
                used.add(ours[a])
    return [replace(each, old=origins.get(at)) for at, each in enumerate(new)]


def _free(start: int, step: int, length: int, taken: set[int] | dict[int, int]) -> list[int]:
    places = []
    while 0 <= (start := start + step) < length and start not in taken:
        places.append(start)
    return sorted(places)


def merged(base: Tokens, ours: Tokens, theirs: Tokens) -> tuple[Tokens, list[tuple[str, str]]]:
    """Return our text with their edits of the base, and each edit that met one of ours, before and after."""
    if looks(base) == looks(ours):
        return theirs, []
    in_ours, in_theirs = (dict(_blocks(looks(base), looks(each), SHORTEST_PAUSE)) for each in (ours, theirs))
    steady = [(at, in_ours[at], in_theirs[at]) for at in in_ours if at in in_theirs]
    result, conflicts = Tokens(), []
    for (b, o, t), (b_end, o_end, t_end) in pairwise([(-1, -1, -1), *steady, (len(base), len(ours), len(theirs))]):
        was, mine, yours = base[b + 1 : b_end], ours[o + 1 : o_end], theirs[t + 1 : t_end]
        if looks(yours) in (looks(was), looks(mine)):
            result += mine
        elif looks(mine) == looks(was):
            result += yours
        elif not was and mine[0].is_break and yours[0].is_break and likeness(mine, yours) < 0.5:
            result += mine + yours  # Each added a paragraph of their own.
        else:
            result += mine
            conflicts.append((around(base, b + 1, b_end), around(theirs, t + 1, t_end)))
        result += ours[o_end : o_end + 1]
    return result, conflicts
