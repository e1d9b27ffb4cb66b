"""Someone else's LaTeX as a displayed formula that fits a column."""

import re
from collections.abc import Iterator

WIDEST = 44
# What opens or closes a group, and the wide spaces that set one definition off from the next.
MARK = re.compile(
    r"(?P<gap>[,;]? ?\\q?quad\b|[,;] ?\\[ ;])"
    r"|(?P<opens>\\(?:left|begin)\b|\{)|(?P<closes>\\(?:right|end)\b|\})|\\."
)


def displayed(latex: str) -> str:
    """Return LaTeX between `$$`, broken between definitions if it is long, or "" if there is nothing in it."""
    bare = " ".join(re.sub(r"(?<!\\)\$|\A\s*\\\[|\\\]\s*\Z", "", latex).split())
    lines = [""]
    for part in _definitions(bare):
        if lines[-1] and _width(lines[-1] + part) > WIDEST:
            lines[-1] = re.sub(r" ?\\(?:q?quad|[ ;])\Z", "", lines[-1])
            lines.append("")
        lines[-1] += part
    body = bare if len(lines) == 1 else r"\begin{gathered} " + r" \\ {} ".join(lines) + r" \end{gathered}"
    return "$$" + body.rstrip("\\ ") + "$$" if bare.strip("\\ ") else ""


def _definitions(latex: str) -> Iterator[str]:
    depth = start = 0
    for mark in MARK.finditer(latex):
        depth += bool(mark["opens"]) - bool(mark["closes"])
        if mark["gap"] and not depth:
            yield latex[start : mark.end()]
            start = mark.end()
    yield latex[start:]


def _width(latex: str) -> int:
    """Roughly, in symbols."""
    unseen = r"\\(?:math\w+|hat|tilde|bar|left|right|frac|text|operatorname)|[{}_^ ]"
    return len(re.sub(r"\\[A-Za-z]+|\\.", "x", re.sub(unseen, " ", latex)).replace(" ", ""))
