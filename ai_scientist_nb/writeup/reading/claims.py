"""The typed claims that a sentence makes, and the terse line in which the reader gives them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from ai_scientist_nb.writeup.claimable import OF_ANY_RESULT, TRAITS, Claimable
from ai_scientist_nb.writeup.reading.grounds import Grounds, group_names

QUOTATION = re.compile(r'«([^«»]*)»|"([^"]*)"')
CLAIM = re.compile(rf"(?:{QUOTATION.pattern}|[^;])+")
SAID = re.compile(r"#(\d{1,3})=([^\s,]+)")
NOTHING = ("-", "–", "—")
SAME = {"!effect": "unclear"}
FLAGS = ("unlisted", "unstated", "typed", "uncited", "novel", "proof")
EXISTENCE = ("effect", "none", "unclear")
SIGNS = {"up": 1, "down": -1}
UNSAID = "any"
# Of a sentence that says which analyses were not planned. It asserts nothing that its other claims do not.
UNPLANNED = "unplanned"
# What stands before a whole line of the record, once code has put that in the place of its number.
LINE = "line"


class Unreadable(ValueError):
    """A line that does not keep to the format."""


@dataclass(frozen=True)
class AboutResult:
    """A claim about one result, or about one `pair` of its groups.

    `says` is "effect", "none", "unclear" or "". `in_sample` limits the claim to the estimate.
    `assignment` is a quotation which says that the cause was assigned at random.
    """

    result: Claimable
    says: str = ""
    sign: int = 0
    denied_sign: int = 0
    pair: tuple[str, str] | None = None
    in_sample: bool = False
    is_cause: bool = False
    assignment: str = ""
    traits: dict[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class SaidToBe:
    """What the sentence calls its reference with this number."""

    number: int
    name: str


@dataclass(frozen=True)
class Exceeds:
    """One recorded quantity is said to be larger than another. Either may be a plain number, such as a ratio's 1.

    `is_finding` is True where more is claimed than the side on which an estimate lay.
    """

    larger: str
    smaller: str
    is_unsigned: bool = field(default=False, kw_only=True)
    is_finding: bool = False


@dataclass(frozen=True)
class BorneOut:
    """A fact, with the words that bear it out: the cited work's if there is a `key`, or else the study's own."""

    words: str
    key: str = ""
    # True where the reader pointed at the whole line, and so did not vouch for each number in it.
    is_line: bool = False


@dataclass(frozen=True)
class Terms:
    """Typed numbers that are parts of names, or conventions."""

    numbers: str


@dataclass(frozen=True)
class Tally:
    """So many hypotheses are said to be supported."""

    supported: int


@dataclass(frozen=True)
class Alike:
    """Two recorded quantities are said to be about the same."""

    first: str
    second: str


@dataclass(frozen=True)
class AboutCell:
    """A table's estimate or p-value is said to show an effect, or to leave one open."""

    name: str
    shows_effect: bool


@dataclass(frozen=True)
class Describes:
    """A description of what a figure or a table shows."""

    mention: str


@dataclass(frozen=True)
class Flag:
    """A claim of a kind that nothing here can bear out, with the sentence's own `words` for it."""

    kind: str
    words: str = ""


SentenceClaim = AboutResult | SaidToBe | Exceeds | Alike | AboutCell | BorneOut | Terms | Tally | Describes | Flag


def claims_in(line: str, grounds: Grounds) -> list[SentenceClaim]:
    """Parse one sentence's reading, or raise `Unreadable`."""
    if not (parts := [text for found in CLAIM.finditer(line) if (text := found[0].strip())]):
        raise Unreadable(line)
    claims: list[SentenceClaim] = []
    for part in (part for part in parts if part not in NOTHING):
        quotations = ["".join(found) for found in QUOTATION.findall(part)]
        bare = re.sub(r" *([=<>,~]) *", r"\1", QUOTATION.sub(" ", part))
        claims += [SaidToBe(int(number), name) for number, name in SAID.findall(bare)]
        claims += _claims(SAID.sub(" ", bare).strip(" ,").split(), quotations, grounds)
    return claims


def marks_unplanned(line: str) -> bool:
    """Say whether a sentence with this reading tells which analyses were not planned."""
    return UNPLANNED in re.split(r"[;\s]+", QUOTATION.sub("", line))


def _claims(words: list[str], quotations: list[str], grounds: Grounds) -> Sequence[SentenceClaim]:
    if not (words := [word for word in words if word != UNPLANNED]):
        return [BorneOut(each) for each in quotations]
    head, *rest = words
    if set(names := head.split(",")) <= grounds.by_id.keys():
        return [claim for name in names for claim in _about(grounds.by_id[name], rest, quotations, grounds)]
    if head.startswith("@") and (rest == ["?"] or (quotations and not rest)):
        return [BorneOut(each, head[1:]) for each in ([""] if rest else quotations)]
    if head == LINE and quotations and not rest:
        return [BorneOut(each, is_line=True) for each in quotations]
    if head in FLAGS and not rest:
        return [Flag(head, ", ".join(quotations))]
    if head == "term" and (rest or quotations):
        return [Terms(" ".join([*rest, *quotations]).replace(",", ", "))]
    if head == "tally" and re.fullmatch(r"\d{1,3}", "".join(rest)):
        return [Tally(int("".join(rest)))]
    if head == "shows" and rest:
        return [Describes(f"@{label.removeprefix('@')}") for label in re.split("[ ,]", " ".join(rest))]
    if head in grounds.values and rest in (["effect"], ["unclear"], ["significant"], ["!significant"]):
        return [AboutCell(head, rest[0] in ("effect", "significant"))]
    if not rest and len(names := head.split("~")) > 1:
        return [Alike(*pair) for pair in pairwise(names)]
    if rest in ([], ["effect"]) and (found := re.fullmatch("([^<>]+)(<<?|>>?)([^<>]+)", head)):
        larger, smaller = (found[1], found[3]) if ">" in found[2] else (found[3], found[1])
        return [Exceeds(larger, smaller, bool(rest), is_unsigned=len(found[2]) == 2)]
    raise Unreadable(" ".join(words))


def _about(result: Claimable, words: list[str], quotations: list[str], grounds: Grounds) -> list[AboutResult]:
    traits = {*OF_ANY_RESULT, *TRAITS, *(trait for each in grounds.results for trait in each.traits)}
    claim, groups, pairs = AboutResult(result), group_names(result), []
    for word in (SAME.get(word, word) for word in words):
        sides, is_denied, bare = re.split("[>,]", word), word.startswith("!"), word.removeprefix("!")
        if word in EXISTENCE and claim.says in ("", word):
            claim = replace(claim, says=word)
        elif bare in SIGNS and not claim.sign:
            claim = replace(claim, denied_sign=SIGNS[bare]) if is_denied else replace(claim, sign=SIGNS[bare])
        elif word == "sample":
            claim = replace(claim, in_sample=True)
        elif bare == "cause":
            claim = replace(claim, is_cause=not is_denied)
        elif word == "randomised":
            claim = replace(claim, assignment="".join(quotations[:1]))
        elif bare in traits:
            claim.traits[bare] = not is_denied
        elif len(set(sides)) == len(sides) == 2 and set(sides) <= groups.keys():
            pairs.append(((groups[sides[0]], groups[sides[1]]), int(">" in word)))
        elif word != "!none":  # To deny that absence was shown is to claim nothing.
            raise Unreadable(word)
    return [replace(claim, pair=pair, sign=sign or claim.sign) for pair, sign in pairs] or [claim]
