"""Keep text as text when it goes into Markdown."""

import re
from collections.abc import Sequence
from typing import Any

# Pandoc's Markdown without raw passages, includes or metadata blocks, and with quotation marks as typed.
DIALECT = (
    "markdown-raw_html-raw_tex-raw_attribute-latex_macros-native_divs-native_spans-smart"
    "-yaml_metadata_block-pandoc_title_block-example_lists-fancy_lists-definition_lists-implicit_header_references"
)
SPECIAL = re.compile(r"[\\`*{}\[\]<>$~^|#@&]|(?<![^\W_])_|_(?![^\W_])|!(?=\[)")
BLOCK_START = re.compile(r"\A(\d*)([-+:=]|(?<=\d)[.)](?= |\Z))")


class Markup(str):
    """Markdown that the program wrote, which is not escaped again."""


def escape(value: Any) -> Markup:
    if isinstance(value, Markup):
        return value
    line = " ".join("".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in str(value)).split())
    return Markup(BLOCK_START.sub(r"\1\\\2", SPECIAL.sub(lambda found: "\\" + found[0], line)))


def table(
    header: Sequence[str], rows: Sequence[Sequence[str]], caption: str, label: str = "", note: str = ""
) -> Markup:
    """The caption is a title with no number. The text mentions the table as `@tbl:LABEL`."""
    lines = ["| " + " | ".join(map(escape, row)) + " |" for row in (header, *rows)]
    lines.insert(1, "|" + "---|" * len(header))
    return _with_note("\n".join([*lines, "", f": {escape(caption)}" + f" {{#tbl:{label}}}" * bool(label)]), note)


def figure(file: str, caption: str, label: str, inches: float, note: str = "") -> Markup:
    return _with_note(f"![{escape(caption)}]({file}){{#fig:{label} width={inches:g}in}}", note)


def _with_note(block: str, note: str) -> Markup:
    return Markup(f"{block}\n\n::: note\n{escape(note)}\n:::" if note else block)


def blank(what: str) -> Markup:
    """A gap that a person has to fill, which every format makes conspicuous."""
    return Markup(f"[{escape(what)}]{{.blank}}")


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def capitalised(label: str) -> str:
    """Only an ordinary word, since case is part of a name such as pH or mRNA."""
    return (
        type(label)(label[0].upper() + label[1:])
        if re.match(r"(?:[a-z]{3,}(?:-[a-z]+)*|an?|in|at|no)(?:,? |$)", label)
        else label
    )


def for_notebook(text: str) -> str:
    """Jupyter's Markdown has no subscripts or superscripts, and strikes out what is between tildes."""
    return re.sub(r"(?<!\\)\^([^^\s]+)\^", r"<sup>\1</sup>", re.sub(r"(?<!\\)~([^~\s]+)~", r"<sub>\1</sub>", text))


def fenced(text: str, language: str = "text") -> Markup:
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return Markup(f"{fence}{language}\n{text}\n{fence}")


def sentence(text: str | None) -> str:
    text = (text or "").strip()
    return escape(text) + "." * (text[-1:] not in ".?!")
