"""Hold the numbers in a task's answer to what cells have shown."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from ai_scientist_nb.agents.solutions import Answer
from ai_scientist_nb.data import masking
from ai_scientist_nb.data.placeholders import PLACEHOLDER
from ai_scientist_nb.documents.markdown import escape

GAP = "[?]"
UNSHOWN = f"*{GAP} stands for a number that no cell showed.*"
OUTDATED = f"*{GAP} stands for a number that the cells no longer show, so the words may no longer hold either.*"
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--")
SCALES = {"k": 3, "thousand": 3, "M": 6, "million": 6, "billion": 9}
LEVELS = (0.1, 0.05, 0.01, 0.001, 0.0001)
PRINTED = re.compile(r"(?:(?<![\w.)])-)?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?")
GROUPED = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?")
NO_QUANTITY = re.compile(
    rf"{PLACEHOLDER.pattern}|(?m:^ *\d\d?[.)] )|(?s:```py.*?```)|(?<=[^\W\d])\^\{{?\d\}}?"
    r"|\b(?:90|95|99) ?%(?=[ -](?i:CIs?\b|conf|cred|interval|limit|band|bootstrap|level))"
)
WRITTEN = re.compile(
    r"(?P<bound>(?:[<≤>≥]=?|\b(?:below|under|above|less than|greater than)) ?)?"
    r"(?P<number>(?P<minus>(?<![\w%)])[-−])?(?<![^\W_])(?<![^\W_]_)(?<!\d\.)"
    r"(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+)"
    r"(?:(?:[eE]| ?[×x*] ?10(?:\^|\*\*|(?=[⁻⁰¹²³⁴-⁹]))[{(]?)(?P<power>[-−+⁻]?[\d⁰¹²³⁴-⁹]{1,3})\}?)?"
    r"(?P<scale>[kM]\b| (?:thousand|million|billion)\b)?)"
    r"(?=(?P<percent> ?%| ?per ?cent|(?: ?[-–] ?| to | and )[-−]?[\d.]+ ?(?:%|per ?cent))?)"
    r"|(?P<spelt>\b(?i:eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:-[a-z]+)?)\b)"
)


@dataclass(frozen=True)
class ShownNumbers:
    """The numbers in some text, such as a cell's output. Only the `fractions` can be p-values."""

    values: Collection[float]
    fractions: Collection[float]

    @classmethod
    def of(cls, *texts: str) -> "ShownNumbers":
        text = PLACEHOLDER.sub(" ", "\n".join(texts)).replace("−", "-")
        found = {each.replace(",", "") for each in (*PRINTED.findall(text), *GROUPED.findall(text))}
        return cls(set(map(float, found)), {float(each) for each in found if not each.lstrip("-").isdecimal()})

    def hold(self, written: re.Match[str]) -> bool:
        """Return whether a written number is one of these, rounded or as a percentage. Words may give its sign."""
        if written["spelt"]:
            return False
        digits = written["digits"].replace(",", "")
        power = int((written["power"] or "0").translate(SUPERSCRIPTS)) + SCALES.get((written["scale"] or "").strip(), 0)
        value, (whole, _, fraction) = float(f"{digits}e{power}"), digits.partition(".")
        # 4,200 may be 4,207 rounded, and 100 is not 140.
        places = len(fraction) or -min(len(whole) - len(whole.rstrip("0")), max(0, len(whole) - 2))
        margin = float(f"0.500001e{power - places}")
        if written["bound"] and value in LEVELS:
            is_below = written["bound"].startswith(("<", "≤", "below", "under", "less"))
            if any(0 <= each < value if is_below else value < each <= 1 for each in self.fractions):
                return True
        sizes = [abs(each) for each in self.values if each <= 0 or not written["minus"]]
        factors = (1, 100) if written["percent"] else (1,)
        return any(abs(size * factor - value) <= margin for size in sizes for factor in factors)


def numbers_in(text: str) -> list[re.Match[str]]:
    """Return the numbers that a text states. A plain 0 or 1 is mostly a null value, and is left out."""
    bare = NO_QUANTITY.sub(lambda found: " " * len(found[0]), text)
    return [each for each in WRITTEN.finditer(bare) if each["number"] not in ("0", "1") or each["percent"]]


def unshown(text: str, shown: ShownNumbers) -> list[str]:
    """Return the numbers in a text that are not among those shown."""
    return list(dict.fromkeys(_as_written(each) for each in numbers_in(text) if not shown.hold(each)))


def with_gaps(text: str, is_kept: Callable[[re.Match[str]], bool]) -> str:
    """Return the text with a gap for each number that is not to be kept."""
    for each in reversed(numbers_in(text)):
        if not is_kept(each):
            start, end = each.span("spelt" if each["spelt"] else "number")
            text = text[:start] + GAP + text[end:]
    return text


def answer_from(words: str, outputs: ShownNumbers, known: ShownNumbers) -> Answer:
    """Return an answer with only the numbers that are `known`: from the `outputs`, the task or the code."""
    kept = with_gaps(words, known.hold)
    numbers = [_as_written(each) for each in numbers_in(kept) if outputs.hold(each)]
    text = for_reader(kept) + ("" if kept == words else f"\n\n{UNSHOWN}")
    return Answer(text=text, recalled=PLACEHOLDER.sub("…", kept), numbers=numbers)


def question_from(words: str) -> Answer:
    """Return a question to the user. Its numbers are choices, and not results."""
    return Answer(text=for_reader(words), recalled=PLACEHOLDER.sub("…", words), is_question=True)


def up_to_date(answer: Answer, outputs: ShownNumbers) -> Answer:
    """Return an earlier answer without the numbers that its cells, run again, no longer show."""

    def is_kept(written: re.Match[str]) -> bool:
        return _as_written(written) not in answer.numbers or outputs.hold(written)

    if (text := with_gaps(answer.text, is_kept)) == answer.text:
        return answer
    return answer.model_copy(update={"text": f"{text}\n\n{OUTDATED}", "recalled": with_gaps(answer.recalled, is_kept)})


def for_reader(words: str) -> str:
    """Return Markdown with withheld values put back as text. It has no HTML or image, which could call out."""

    def value(found: re.Match[str]) -> str:
        entry = masking.entry_for(found[0])
        return escape(entry.value) if entry else found[0]

    words = re.sub(r"<(?=[A-Za-z/!?])", "&lt;", words).replace("![", "&#x21;[")
    return PLACEHOLDER.sub(value, re.sub(r"(?<!\\)\$(?=\d)", r"\\$", words))


def _as_written(written: re.Match[str]) -> str:
    return written["spelt"] or written["number"]
