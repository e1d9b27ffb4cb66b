"""Printed numbers that remember their values, so that a reference can ask for another format."""

import re

from ai_scientist_nb.documents.markdown import Markup
from ai_scientist_nb.writeup.numbers import decimals_for, fixed

FORMAT = re.compile(r"(?P<decimals>[0-6]?)(?P<kind>%|abs|change|)")
PLACES = ("first", "second", "third")
# A number within a text. A hyphen between two is no sign, and an interval's level is not counted.
NUMBER = re.compile(r"(?<![\w.,])(?:(?<![\d%)])[−-])?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)(?!\w|\.\d|% CI)%?")

# One in code's sentence, with the sign before it unless that is a plain "=". Formulas, code and links have none.
IN_A_SENTENCE = re.compile(
    r"\\[$`]|\$[^$]+\$|`[^`]+`|[~^][^\s~^]+[~^]|@[\w:.-]+|\]\([^()]*\)|\{[^{}]*\}"
    r"|(?P<number>(?:(?<=\*p\* )= |\\?[<>≤≥] )?(?<![\w.,])(?:(?<![\d%)])[−-])?"
    r"(?>\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)(?!\w|\.\d|% CI)%?)"
)


class Quantity(Markup):
    """Markdown for one number or several. `pattern` has a `{}` for each."""

    numbers: tuple[float, ...] = ()
    pattern = "{}"
    may_be_ratio = False
    # The interval of a table's cell that has one, with its label.
    ci = ""

    @classmethod
    def of(cls, text: str, *numbers: float, pattern: str = "{}", may_be_ratio: bool = False) -> "Quantity":
        """Return the text that these numbers are printed as by default."""
        quantity = cls(text)
        quantity.numbers, quantity.pattern, quantity.may_be_ratio = numbers, pattern, may_be_ratio
        return quantity


def interval(low: Quantity, high: Quantity) -> Quantity:
    """Return a 95% interval with its label."""
    pattern = "95% CI \\[{}, {}\\]"
    return Quantity.of(pattern.format(low, high), *low.numbers, *high.numbers, pattern=pattern)


def numbers_within(value: str) -> dict[str, tuple[int, int]]:
    """Return where each number of a sentence is, by a format made of the words before it, such as `after_Wilk_W`."""
    places: dict[str, tuple[int, int]] = {}
    for found in (found for found in IN_A_SENTENCE.finditer(value) if found["number"]):
        form = "_".join(["after", *re.findall(r"[^\W\d_]+", value[: found.start()])[-2:]])
        forms = (form if count == 1 else f"{form}_{count}" for count in range(1, len(places) + 2))
        places[next(each for each in forms if each not in places)] = found.span()
    return places


def _first_as(cell: str, decimals: str, kind: str) -> Markup | None:
    """The first number of a cell of text, in a format. It gains no digit, and is never rounded the wrong way."""
    first = NUMBER.match(cell)
    if not first or "%" in first[0] or kind == "change" or re.search(r"[^\W\d]|[×^/]", cell.replace(" to ", " ")):
        return None
    number, known = float(first[0].replace("−", "-").replace(",", "")), first[0].partition(".")[2]
    shift = 2 if kind == "%" else 0
    places = max(0, len(known) - shift)
    # One that ends in 5 was rounded once already, and nothing says which way.
    if decimals and known[int(decimals) + shift :].rstrip("0") != "5":
        places = min(places, int(decimals))
    return formatted(Quantity.of(first[0], number), f"{min(places, 6)}{kind}")


def formatted(value: str, form: str) -> Markup | None:
    """Return a value in the format that follows a reference's colon, or None if it has no such format.

    A digit gives the decimals. `%` makes a percentage of a share, `abs` drops the sign, and `change` gives the
    distance of a ratio from 1 as a percentage. The last two would garble an interval, so they are for one number.
    `first`, `second` and `third` pick a number out of a cell such as "63.3 (9.1)", unless it is only a bound.
    `ci` picks its 95% interval, and the formats of a number apply to its first.
    One that starts with `after` picks a number out of code's sentence, for an author who has reworded that.
    """
    if form == "ci":
        return Markup(value.ci) if isinstance(value, Quantity) and value.ci else None
    if form.startswith("after"):
        return Markup(value[slice(*place)]) if (place := numbers_within(value).get(form)) else None
    if form in PLACES:
        parts = [] if re.search("[<>≤≥×^]|\\de", value) else NUMBER.findall(value)
        return Markup(parts[PLACES.index(form)]) if len(parts) > max(1, PLACES.index(form)) else None
    found = FORMAT.fullmatch(form)
    if not found:
        return None
    if not (isinstance(value, Quantity) and value.numbers):
        return _first_as(value.removeprefix("\\"), found["decimals"], found["kind"])
    kind, first = found["kind"], value.numbers[0]
    if (kind in ("abs", "change") and len(value.numbers) > 1) or (kind == "%" and abs(first) > 1):
        return None
    if kind == "change" and not (value.may_be_ratio and first > 0):
        return None
    if kind == "abs" and not found["decimals"]:
        return Markup(value.removeprefix("−"))
    sizes = {"%": [100 * n for n in value.numbers], "abs": [abs(first)], "change": [100 * abs(first - 1)]}
    shown = sizes.get(kind, list(value.numbers))
    decimals = int(found["decimals"] or min(4, decimals_for(max(map(abs, shown)) or 10)))
    texts = [fixed(number, decimals) + ("%" if kind in ("%", "change") else "") for number in shown]
    if not re.search(r"\d,\d", value):  # A year stays a year.
        texts = [text.replace(",", "") for text in texts]
    return Markup(value.pattern.format(*texts))
