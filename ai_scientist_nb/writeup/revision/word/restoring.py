"""Put back what a co-author cannot change: computed numbers, verdicts, citations and text that settings give."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ai_scientist_nb.writeup.revision.word.tokens import Tokens, around, plain
from ai_scientist_nb.writeup.revision.word.tracing import SourceSpan, Traced

SIGNS = ("=", "<", ">", "≤", "≥", "≈")
# Where more tokens than these were replaced, the sentence was rewritten, and a number in it is a new one.
SMALL_EDIT = 7
# The most tokens that a unit has.
UNIT = 3
WHY = {
    "number": "A computed number cannot be changed here.",
    "verdict": "A verdict comes from the locked plan.",
    "citation": "Citations come from the library: add the work with --papers, and cite it in the source.",
    "verbatim": "Change a formula, a link or code in the source.",
    "fixed": "Code writes this: change it in the source, or under [paper] in study.toml.",
}


@dataclass
class Restored:
    """Their tokens with ours put back. Each of the `refusals` is a span, as it was and as they put it."""

    tokens: Tokens
    refusals: list[tuple[SourceSpan, str, str]] = field(default_factory=list)
    deleted: list[SourceSpan] = field(default_factory=list)


def restored(ours: Traced, theirs: Tokens) -> Restored:
    """Return their tokens, which have their `old` places, with each span that cannot be reworded whole or gone."""
    old, result = ours.tokens, Restored(list(theirs))
    for span in (each for each in ours.spans if each.kind in WHY):
        new = result.tokens
        places = [at for at, each in enumerate(new) if each.old is not None and span.start <= each.old < span.end]
        if places and is_whole(span, old, new, places[0]) and not _has_new_sign(span, new, places[0]):
            continue
        kept = [at for at in places if any(map(str.isalnum, new[at].text))]
        is_edited = bool(kept) and places[-1] - places[0] < 3 * (span.end - span.start) + 60
        for at in places if not is_edited or span.kind == "number" else []:
            new[at] = replace(new[at], old=None)
        if span.kind in ("number", "verdict") or old[span.start].is_formula:
            change = _replacement(span, old, new, kept)
        else:
            change = (places[0], places[-1] + 1, span.start, span.end) if is_edited else None
        if change is None:
            result.deleted.append(span)
            continue
        first, last, start, end = change
        back = [replace(old[at], old=at) for at in range(start, end)]
        result.refusals.append((span, *_difference(old, new, change)))
        new[first:last] = [replace(back[0], space=new[first].space), *back[1:]]
    _cite_again(ours, result)
    return result


def is_whole(span: SourceSpan, old: Tokens, new: Tokens, at: int) -> bool:
    """Say whether the new tokens have all of a span's words, starting here."""
    ours, theirs = old[span.start : span.end], new[at : at + span.end - span.start]
    return new[at].old == span.start and [each.word for each in ours] == [each.word for each in theirs]


def _difference(old: Tokens, new: Tokens, change: tuple[int, int, int, int]) -> tuple[str, str]:
    """Quote both sides, without what a long span begins and ends with in both."""
    first, last, start, end = change
    while end - start > SMALL_EDIT and first < last and old[start].word == new[first].word:
        first, start = first + 1, start + 1
    while end - start > SMALL_EDIT and first < last and old[end - 1].word == new[last - 1].word:
        last, end = last - 1, end - 1
    return around(old, start, end), around(new, first, last)


def _has_new_sign(span: SourceSpan, new: Tokens, at: int) -> bool:
    return span.kind == "number" and new[at - 1].text in SIGNS[1:] and new[at - 1].old is None and new[at].is_number


def _replacement(span: SourceSpan, old: Tokens, new: Tokens, kept: list[int]) -> tuple[int, int, int, int] | None:
    """Where the new tokens have something else in a span's place, and the old tokens that go back there."""
    where = {each.old: at for at, each in enumerate(new) if each.old is not None}
    before = next((at for at in range(span.start - 1, -1, -1) if at in where), -1)
    after = next((at for at in range(span.end, len(old)) if at in where), len(old))
    left, right = where.get(before, -1), where.get(after, len(new))
    following, leading = list(_unmatched(new, left, 1)), sorted(_unmatched(new, right, -1))
    is_small = following == leading and 0 < max(len(following), after - before - 1) <= SMALL_EDIT
    if span.kind != "number":
        is_swap = is_small and following and (before + 1, after) == (span.start, span.end)
        return (following[0], right, span.start, span.end) if is_swap else None
    unit = old[span.end].word if span.end < len(old) else "\n"
    numbers = kept or [at for at in dict.fromkeys((*following, *leading)) if new[at].is_number]
    for at in numbers:
        has_sign = (
            new[at - 1].text in (SIGNS if old[span.start].text in SIGNS else SIGNS[1:]) and new[at - 1].old is None
        )
        first, last = at - has_sign, at + 1 + (plain(new[at + 1 : at + 2]) == old[span.end - 1].text == "%")
        has_unit = (new[last].word if last < len(new) else "\n") == unit
        is_beside = first == left + 1 and before + 1 == span.start and not old[before].is_break
        if kept or (has_unit and (is_small or is_beside or (last == right and unit.isalpha()))):
            return first, last, span.start, span.end
    # Their number may be in another unit, so what follows it goes back too.
    if len(numbers) == 1 and sum(each.is_number for each in old[before + 1 : after]) == 1:
        is_mid_sentence = after < len(old) and not old[after].is_break and old[after].text != "."
        if is_small:
            return following[0], right, before + 1, after
        if is_mid_sentence and numbers[0] in leading[-UNIT - 1 :] and after - span.end <= UNIT:
            return numbers[0], right, span.start, after
    return None


def _unmatched(new: Tokens, start: int, step: int) -> Iterator[int]:
    while 0 <= (start := start + step) < len(new) and new[start].old is None and not new[start].is_break:
        yield start


def _cite_again(ours: Traced, result: Restored) -> None:
    """A citation that they typed or copied as the paper prints it is a citation."""
    new = result.tokens
    for span in (each for each in ours.spans if each.kind == "citation"):
        words = [each.word for each in ours.tokens[span.start : span.end]]
        for at in range(len(new)) if any(map(str.isalpha, words)) else []:
            found = new[at : at + len(words)]
            if [each.word for each in found] == words and not any(each.old and each.text.isalpha() for each in found):
                new[at : at + len(words)] = [replace(each, old=span.start + n) for n, each in enumerate(found)]
                result.deleted = [each for each in result.deleted if each.markup != span.markup]
