"""Hold a sentence's comparisons of recorded quantities to their values: higher, greater, alike, clear or unclear."""

import math
import re
from collections.abc import Iterator, Sequence

from ai_scientist_nb.writeup.cell_meanings import P_VALUE, CellMeaning
from ai_scientist_nb.writeup.reading import claims as typed
from ai_scientist_nb.writeup.reading.grounds import Grounds, PaperSentence
from ai_scientist_nb.writeup.reading.typed_numbers import INTERVAL_LEVEL, NUMBER

ALIKE_SHARE, ALIKE_IN_SDS = 0.1, 0.3
SIGNED = re.compile(rf"([-−]?)({NUMBER.pattern})")
SIZES = ("", "estimate", "effect", "effect.value", "report")
# These parts of a result show what the result itself does.
TESTED = (*SIZES, "ci", "effect.ci", "p", "p.adjusted")
UNLISTED = "It states a finding{} that no analysis of this study gave."


def owner_of(name: str) -> str:
    """Return the result or the item that a reference is part of."""
    return name.partition(".")[0]


def signed(sign: str, digits: str) -> float:
    """Return a printed number."""
    return float(digits.replace(",", "")) * (-1 if sign else 1)


def _numbers(printed: str) -> list[float]:
    """Without the symbol before them, or the level of an interval."""
    text = printed.partition("= ")[2] or printed
    return [signed(*each) for each in SIGNED.findall(text.replace(INTERVAL_LEVEL, ""))]


def _looked_up(pair: Sequence[str], sentence: PaperSentence, grounds: Grounds) -> tuple[list[str], list[str]]:
    """The names of two quantities, and how each is printed."""
    own = {f"#{number}": name for number, name in enumerate(sentence.references, 1)}
    names = [own.get(name, name) for name in pair]
    printed = [grounds.values.get(name) or grounds.values.get(f"{name}.estimate", "") for name in names]
    return names, [text or (name if SIGNED.fullmatch(name) else "") for name, text in zip(names, printed, strict=True)]


def _meaning(name: str, printed: str, grounds: Grounds) -> CellMeaning:
    if name in grounds.meanings:
        return grounds.meanings[name]
    if (result := grounds.by_id.get(owner_of(name))) and name.partition(".")[2] in SIZES:
        is_ratio = result.is_ratio and min(_numbers(printed), default=0) > 0
        return CellMeaning.of(printed, "ratio" if is_ratio else "difference")
    return CellMeaning.of(printed, "p" if "p " in printed and P_VALUE.fullmatch(printed) else "")


def of_clarity(claim: typed.AboutCell, grounds: Grounds) -> Iterator[str]:
    """Say why a quantity cannot be said to show an effect, or to leave one open, if it cannot."""
    name, printed = claim.name, grounds.values[claim.name]
    meaning, result = _meaning(name, printed, grounds), grounds.by_id.get(owner_of(name))
    if result and name.partition(".")[2] in TESTED and result.outcome.shown != "untested":
        is_clear: bool | None = result.outcome.shown == "effect"
    elif meaning.has_evidence:
        is_clear = meaning.shows_effect(grounds.alpha)
    else:
        return
    if is_clear is None:
        yield f"Nothing on record says whether {name}, {printed}, rules out no effect. Give it without a judgement."
    elif is_clear != claim.shows_effect:
        yield f"{name} is {_with_p(printed, meaning)}, which says otherwise at a level of {grounds.alpha:g}."


def _with_p(printed: str, meaning: CellMeaning) -> str:
    return f"{printed} (p {meaning.p})" if meaning.p and meaning.kind != "p" else printed


def of_likeness(claim: typed.Alike, sentence: PaperSentence, grounds: Grounds) -> Iterator[str]:
    """Alike is within a small share of the larger or of an SD, or else each inside the other's interval."""
    names, printed = _looked_up((claim.first, claim.second), sentence, grounds)
    one, other = map(_numbers, printed)
    if not (one and other):
        yield UNLISTED.format("")
        return
    gap = abs(one[0] - other[0])
    kinds = {_meaning(name, text, grounds).kind for name, text in zip(names, printed, strict=True)}
    if len(one) == len(other) == 2 and kinds == {"mean_sd"}:
        is_alike = gap <= ALIKE_IN_SDS * max(one[1], other[1])
    elif len(one) == len(other) == 2 and kinds == {"described"}:  # A count with its percentage.
        spread = max(abs(each * (100 - each)) for each in (one[1], other[1])) ** 0.5
        is_alike = abs(one[1] - other[1]) <= ALIKE_IN_SDS * spread
    else:
        overlap = len(one) == len(other) == 3 and one[1] <= other[0] <= one[2] and other[1] <= one[0] <= other[2]
        is_alike = overlap or gap <= ALIKE_SHARE * max(abs(one[0]), abs(other[0]))
    if not is_alike:
        yield f"They are not alike: {names[0]} is {printed[0]}, and {names[1]} is {printed[1]}."


def of_order(claim: typed.Exceeds, sentence: PaperSentence, grounds: Grounds) -> Iterator[str]:
    """Say why one quantity cannot be called higher than another, or a greater effect, if it cannot."""
    names, printed = _looked_up((claim.larger, claim.smaller), sentence, grounds)
    if len(values := [numbers[0] for numbers in map(_numbers, printed) if numbers]) < 2:
        yield UNLISTED.format("")
        return
    meanings = [_meaning(name, text, grounds) for name, text in zip(names, printed, strict=True)]
    both = f"{names[0]} is {printed[0]}, and {names[1]} is {printed[1]}"
    are_effects = all(owner_of(name) in grounds.by_id and name.partition(".")[2] in SIZES for name in names)
    orders = _by_size(values, meanings) if are_effects or claim.is_unsigned else {values[0] > values[1]}
    if len(orders) > 1:
        yield f"Nothing on record says whether these are ratios, so say which is higher, and not stronger: {both}."
    elif not orders.pop():
        yield f"That is the wrong way round: {both}."
    elif claim.is_finding:
        for at in (at for at in (0, 1) if SIGNED.fullmatch(names[1 - at])):
            if _allows(meanings[at], _numbers(printed[at]), values[1 - at], grounds.alpha):
                yield f"It claims an effect, but {_with_p(printed[at], meanings[at])} allows none."


def _by_size(values: Sequence[float], meanings: Sequence[CellMeaning]) -> set[bool]:
    """Whether the first is further from no effect, on each scale that the two may be on."""
    kinds = {each.kind for each in meanings}
    may_be_ratios = min(values) > 0 and kinds <= {"ratio", "interval", ""}
    orders = {abs(math.log(values[0])) > abs(math.log(values[1]))} if may_be_ratios else set()
    return orders if orders and "ratio" in kinds else orders | {abs(values[0]) > abs(values[1])}


def _allows(meaning: CellMeaning, numbers: Sequence[float], bound: float, alpha: float) -> bool:
    if meaning.interval:
        return not meaning.excludes(bound, alpha)
    if len(numbers) == 3:
        return min(numbers) <= bound <= max(numbers)
    return bound in (0, 1) and meaning.kind != "p" and meaning.shows_effect(alpha) is False
