"""What stands for a withheld value, such as `[postcode 07]`, and how the value is put back."""

import re
from collections.abc import Callable

from ai_scientist_nb.data.names import words_of

LONGEST_LABEL = 24
# As it is written, or as Markdown escapes it.
PLACEHOLDER = re.compile(r"\\?\[([^\W_](?:[^\W_]| ){0,30}) (\d{1,9})\\?\]")
LITERAL = re.compile(
    r"""(?<!\w)([rRfFbB]{0,2})(\"\"\"|'''|"|')((?:\\.|(?!\2)[^\\\n]|(?<=.)\n(?=(?s:.*?)(?:\"\"\"|''')))*)\2"""
)
# The value as text, and whether it is a number.
Lookup = Callable[[str], tuple[str, bool] | None]


def label_for(column: str) -> str:
    """Return the first few words of a column's name."""
    label = " ".join(words_of(column))
    if len(label) > LONGEST_LABEL:
        label = label[: LONGEST_LABEL + 1].rpartition(" ")[0] or label[:LONGEST_LABEL]
    return label if label[:1].isalpha() else f"column {label}".strip()


def put_back(text: str, lookup: Lookup) -> str:
    """Return the text with each value in its placeholder's place. In code, a value stays data, whatever it holds."""
    if whole := lookup(text.strip()):
        return whole[0]
    literals = list(LITERAL.finditer(text)) if PLACEHOLDER.search(text) else []
    pieces, done = [], 0
    for found in PLACEHOLDER.finditer(text):
        if not (known := lookup(found[0])):
            continue
        (value, is_number), (start, end) = known, found.span()
        around = next((each for each in literals if each.start(3) <= start and end <= each.end(3)), None)
        if around and is_number and text[start - 1] == text[end] and text[end] in "'\"":
            start, end = start - 1, end + 1  # The column holds numbers, which no text would equal.
        elif around:
            value = _escaped(value, around, inner=text[start - 1] if start > around.start(3) else "")
        elif not is_number:
            value = repr(value) if _is_operand(text[:start]) else " ".join(value.splitlines())
        pieces += [text[done:start], value]
        done = end
    return "".join([*pieces, text[done:]])


def _escaped(value: str, literal: re.Match[str], inner: str) -> str:
    """`inner` is the character before it, which may open a string within the string, as in a query."""

    def within(text: str, quote: str) -> str:
        return repr(text + "'\"")[1:-4].replace("\\'", "'").replace(quote, f"\\{quote}")

    value = within(within(value, inner) if inner in ("'", '"') else value, literal[2][0])
    return value.replace("{", "{{").replace("}", "}}") if "f" in literal[1].lower() else value


def _is_operand(before: str) -> bool:
    line = before.rpartition("\n")[2].rstrip()
    is_in_brackets = sum(map(line.count, "([{")) > sum(map(line.count, ")]}"))
    return line.endswith(("=", "[", "{")) or (is_in_brackets and bool(re.search(r"(?:\w\(|[,:])$", line)))
