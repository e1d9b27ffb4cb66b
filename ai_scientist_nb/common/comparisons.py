"""Which groups a sentence names, and which way it says that something goes."""

import functools
import re
from collections.abc import Sequence
from itertools import permutations

import snowballstemmer

from ai_scientist_nb.data.names import words_of

COMMON = {"a", "an", "and", "are", "as", "at", "be", "by", "do", "does", "for", "has", "have", "in", "is", "it", "no"}
COMMON |= {"of", "on", "or", "than", "that", "the", "their", "to", "with", "yes", "true", "false", "type", "level"}
# Words such as "faster" and "improves" point either way, depending on the measure, so they are not here.
MORE = re.compile(r"(?i)\b(?:more|higher|greater|larger|bigger|longer|heavier|taller|older|deeper|wider)\b")
LESS = re.compile(r"(?i)\b(?:less|fewer|lower|smaller|shorter|lighter|younger|shallower|narrower)\b")
RISES = re.compile(r"(?i)\b(?:(?:increase|rise|grow)s?|rose|grew|positively \w+ed) (?:with|to)\b")
FALLS = re.compile(r"(?i)\b(?:(?:decrease|decline|fall|drop)s?|fell|(?:negatively|inversely) \w+ed) (?:with|to)\b")
# More of one of these may be less of the measure.
TURNING = re.compile(
    r"(?i)\b(?:(?:decreas|declin|reduc|diminish|improv|effectiv|prevent|protect)\w*"
    r"|fall(?:s|ing)?|fell|drop(?:s|ped)?|lack|loss|absence|deficit|relief|low|short|poor)\b"
)
# What each comparative is the comparative of.
DIMENSIONS = dict.fromkeys(("heavier", "lighter"), "mass weight g kg lb") | {"taller": "height"}
DIMENSIONS |= {"longer": "length duration", "shorter": "length duration height"}
DIMENSIONS |= dict.fromkeys(("older", "younger"), "age") | dict.fromkeys(("deeper", "shallower"), "depth")
DIMENSIONS |= dict.fromkeys(("wider", "narrower"), "width")
DENIAL = re.compile(r"(?i)\b(?:not|no|nor|or)\b(?!-)|n['’]t")


@functools.lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Return the Snowball stem of a lower-case English word."""
    # Snowball leaves these endings on short words, but "smokers" has to find a column "smoking", and "coastal" "coast".
    word = re.sub(r"(?<=\w{3})(?:er|al)s?$", "ing", word)
    found = snowballstemmer.stemmer("english").stemWord(word)  # A stemmer holds state, so threads cannot share one.
    # It also spells a final y as i, and then "salary" would not be the start of "salaryusd".
    return found.removesuffix("i") if len(found) > 3 else found


def stems(text: str) -> set[str]:
    """Return the stems of a text's words, without the common ones."""
    return {stem(word) for word in words_of(text) if word not in COMMON and len(word) > 1}


def levels_in(text: str, levels: Sequence[str]) -> list[str]:
    """Return the levels that a text names, in the order in which it names them."""
    own = {level: stems(level) for level in levels if stems(level)}
    if any(own[one] <= own[other] for one, other in permutations(own, 2)):
        # Only their exact names tell "group A" from "group B", or "till" from "no till".
        longest_first = sorted(own, key=len, reverse=True)
        found = _any_of(longest_first).finditer(text)
        return list(dict.fromkeys(longest_first[(each.lastindex or 1) - 1] for each in found))
    said = [next(iter(stems(word)), "") for word in words_of(text)]
    named = [level for level in own if own[level] <= set(said)]
    return sorted(named, key=lambda level: min(map(said.index, own[level])))


def _any_of(names: Sequence[str]) -> re.Pattern[str]:
    """A group for each name, in the singular or the plural, with or without its hyphens."""
    spelt = ("[-_ ]?".join(map(re.escape, re.split("[-_ ]", re.sub(r"(?<=\w{3})s$", "", name)))) for name in names)
    return re.compile(rf"(?i)(?<!\w)(?:{'|'.join(f'({each})' for each in spelt)})(?:(?<=\w{{3}})e?s)?(?!\w)")


def _without(text: str, names: Sequence[str]) -> str:
    return _any_of(sorted(names, key=len, reverse=True)).sub(" ", text) if any(names) else text


def ranked(text: str, levels: Sequence[str], measure: str = "") -> tuple[str, str] | None:
    """Return the higher level and the lower, if one plain comparative sets them either side of "than"."""
    before, _, after = re.sub(" compared (?:to|with) ", " than ", text).partition(" than ")
    unnamed = _without(text, levels)
    more, less = len(MORE.findall(unnamed)), len(LESS.findall(unnamed))
    if more + less != 1 or DENIAL.search(unnamed) or TURNING.search(_without(unnamed, [measure])):
        return None
    first = next(filter(None, (levels_in(clause, levels) for clause in reversed(re.split("[,;:]", before)))), [])
    second = next(filter(None, (levels_in(clause, levels) for clause in re.split("[,;:]", after))), [])
    if len(first) != 1 or len(second) != 1 or first == second:
        return None
    return (first[0], second[0]) if more else (second[0], first[0])


def is_own_word(text: str, measure: str, unit: str | None) -> bool:
    """Return whether the text calls the measure by its own name, so that more of one cannot be less of the other."""
    nouns = {noun for word in words_of(text) for noun in DIMENSIONS.get(word, "").split()}
    own = stems(measure)
    return bool(nouns & {*words_of(measure), unit}) or bool(own and own <= stems(text))


def trend(text: str, names: Sequence[str] = ()) -> int:
    """Return 1 if the text plainly says that one quantity rises with another, -1 if it falls, and otherwise 0."""
    rises, falls = len(RISES.findall(text)), len(FALLS.findall(text))
    rest = _without(FALLS.sub("", text), names)
    is_plain = rises + falls == 1 and not any(each.search(rest) for each in (DENIAL, LESS, TURNING))
    return rises - falls if is_plain else 0


def directions_in(text: str) -> int:
    """Count the words that plainly point up or down."""
    return sum(len(each.findall(text)) for each in (MORE, LESS, RISES, FALLS))


def hints_at_direction(text: str) -> bool:
    """Return whether the text seems to predict a direction, plainly or not."""
    return " than " in text or directions_in(text) > 0
