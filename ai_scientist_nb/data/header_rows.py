"""Headers of two rows, in which a name in the upper one spans several columns of the lower."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import Literal

from ai_scientist_nb.data.numerals import NUMERIC

Fields = Sequence[str]


def joined(rows: Sequence[Fields]) -> list[str]:
    """One name for each column, as "Pre rt" from Pre above rt."""
    *uppers, names = (list(row) for row in zip(*zip_longest(*rows, fillvalue=""), strict=True))
    for upper in reversed(uppers):
        times, group = Counter(filter(None, names)), ""
        # Where groups share their columns' names, a name of its own after the last of them is in no group.
        last = max((at for at, name in enumerate(names) if times[name] > 1), default=len(names))
        for at, (above, name) in enumerate(zip(upper, names, strict=True)):
            group = above or (group if name and at <= last else "")
            names[at] = name if group == name else f"{group} {name}".strip()
            group = group if name and group != name else ""
    return names


def spans_above(upper: Fields, header: Fields, body: Sequence[Fields]) -> bool:
    """Whether the row above a header, which could be a title, tells apart the columns that the header does not."""
    used = _used(body)
    is_needed = len(_unnamed(header, used)) > 1 or any(at and _at(upper, at) for at in _unnamed(header, used))
    # A title that holds the separator fills one field after another. Names that span leave gaps, or repeat.
    spans = "" in upper[: max(at for at, name in enumerate(upper) if name)] or len(set(upper) - {""}) < sum(
        map(bool, upper)
    )
    return spans and is_needed and not _unnamed(joined([upper, header]), used[1:])


def continues_below(header: Fields, lower: Fields, body: Sequence[Fields]) -> Literal["yes", "maybe", "no"]:
    """Whether the row under a header names the columns that the header leaves without a name of their own."""
    used = _used(body)
    unnamed = [at for at in _unnamed(header, used) if at or _at(header, 0)]
    spanned = sorted({*unnamed, *(at - 1 for at in unnamed if not _at(header, at))})
    if not unnamed or not all(_at(lower, at) for at in spanned) or _unnamed(joined([header, lower]), used[1:]):
        return "no"
    below = {at: [value for row in body if (value := _at(row, at))] for at in used}
    own = [at for at in used if at not in spanned and len(below[at]) == len(body)]
    is_empty = bool(own) and all(_at(lower, at) in ("", _at(header, at)) for at in own)
    names = [_at(lower, at) for at in spanned]
    if all(map(NUMERIC.fullmatch, names)):
        if not _are_steps(header, lower, spanned):
            return "maybe" if is_empty else "no"
        if is_empty:
            return "yes"
        return "no" if any(_at(lower, at) for at in own) else "maybe"
    over_numbers = [at for at in spanned if below.get(at) and _share_numeric(below[at]) > 0.9]
    words = [at for at in over_numbers if not NUMERIC.fullmatch(_at(lower, at))]
    if len(words) > 1 and len({_at(lower, at) for at in words}) > 1:
        return "yes"
    return "no" if not is_empty else "yes" if len(own) > 1 or words else "maybe"


def _are_steps(header: Fields, lower: Fields, spanned: list[int]) -> bool:
    """Whether the numbers rise within each span, as weeks and doses do."""
    numbers = {
        at: float(text) for at in spanned if (text := _at(lower, at).replace(",", ".")).replace(".", "", 1).isdecimal()
    }
    within = [(one, other) for one, other in pairwise(spanned) if _at(header, other) in ("", _at(header, one))]
    return len(numbers) == len(spanned) and bool(within) and all(numbers[one] < numbers[other] for one, other in within)


def _at(fields: Fields, position: int) -> str:
    return fields[position] if 0 <= position < len(fields) else ""


def _used(body: Sequence[Fields]) -> list[int]:
    return sorted({at for row in body for at, value in enumerate(row) if value})


def _unnamed(names: Fields, used: list[int]) -> list[int]:
    times = Counter(names)
    return [at for at in used if not _at(names, at) or times[names[at]] > 1]


def _share_numeric(values: list[str]) -> float:
    numbers = [bool(NUMERIC.fullmatch(value)) for value in values if value.upper() not in ("NA", "NAN")]
    return sum(numbers) / max(len(numbers), 1)
