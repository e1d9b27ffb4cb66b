"""What is live in a manuscript's source: references to results, citations, mentions of figures, and mathematics."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping

from ai_scientist_nb.documents.markdown import Markup, escape
from ai_scientist_nb.errors import BadInput, suggestion

NAME = r"[\w-]+(?:\.[\w-]+)*"
# A format may follow the name, as in {{H1.estimate:1}}.
REFERENCE = re.compile(rf"\{{\{{ *({NAME})(?::[\w%]+)? *\}}\}}")
MENTION = re.compile(rf"(?<![\w\\])@((?:fig|tbl|eq):{NAME})")
CITATION = re.compile(r"(?<![\w\\])@(?!(?:fig|tbl|eq):)(\w+(?:[-.:/]\w+)*)")
# Code, mathematics and the targets of links, in which an @ is only a character.
VERBATIM = re.compile(
    r"\\.|(`+).+?(?<!`)\1(?!`)|\$\$.+?\$\$|\$(?=\S)[^$\n]+(?<=[^\s\\])\$(?!\d)|\]\([^()\s]*\)|<https?://[^>\s]*>", re.S
)
PROSE = re.compile(
    rf"(?P<reference>{REFERENCE.pattern})|(?P<mention>{MENTION.pattern})|(?P<citations>\[[^\[\]]*@[^\[\]]*\])"
    rf"|(?P<citation>{CITATION.pattern})|\\\((?P<inline>[^$]+?)\\\)"
    rf"|\\\[(?P<display>[^$]+?)\\\](?P<stop>[.,]?)(?: *(?P<label>\{{#eq:{NAME}\}}))?",
)
# All that is markup and not words: references, attributes, the targets of links, mentions and citations.
SYNTAX = re.compile(
    r"(?<!\\)\{\{[^{}]*\}\}|(?<!\\)\{(?:[#.]|width=|height=)[^{}]*\}|\]\([^()\s]*\)|(?<![\w\\])@\w+(?:[-.:/]\w+)*"
)
HOLE = "\ufffc"
# Italics, bold, subscripts and superscripts, once they have been escaped.
STYLED = re.compile(r"(?<![\d*])((?:\\\*){1,2})(?=[^\s\\])([^*]*?[^\s\\])\1|(\\[~^])([^\s~^]+?)\3")


def with_format(reference: re.Match[str]) -> str:
    """Return a reference's name, followed by its colon and format if it has one."""
    return reference[0].strip("{} ")


def fill(
    source: str, values: Mapping[str, str], name: str, mark: Callable[[str, str], str] = lambda _, value: value
) -> str:
    """Replace references by their values, in one pass so that a value stays text. `mark` styles a value by name."""
    verbatim = [found.span() for found in VERBATIM.finditer(source) if "{{" in found[0]]

    def value_of(found: re.Match[str]) -> str:
        if (key := with_format(found)) not in values:
            line = source.count("\n", 0, found.start()) + 1
            advice = f"{found[1]} has no such format." if found[1] in values else suggestion(found[1], values)
            raise BadInput(f"{name}, line {line}: there is no {found[0]}; {advice}")
        is_verbatim = any(start <= found.start() < end for start, end in verbatim)
        return values[key] if is_verbatim else mark(found[1], values[key])

    return REFERENCE.sub(value_of, source)


def live(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Yield the matches that are outside code, mathematics and addresses."""
    verbatim = [found.span() for found in VERBATIM.finditer(text) if len(found[0]) > 2]
    return (found for found in pattern.finditer(text) if not any(a <= found.start() < b for a, b in verbatim))


def check_known(pattern: re.Pattern[str], source: str, known: Collection[str], name: str, kind: str) -> None:
    """Check that every live citation or mention names something in `known`."""
    for found in live(pattern, source):
        if found[1] not in known:
            line = source.count("\n", 0, found.start()) + 1
            advice = f"; {suggestion(found[1], known)}" if known else "."
            raise BadInput(f"{name}, line {line}: there is no {kind} {found[0]}{advice} For a plain @, write \\@.")


def escape_around_references(text: str, citable: Collection[str] = ()) -> Markup:
    r"""Escape prose, apart from references, mentions, citations of `citable`, emphasis, and \( \) or \[ \] maths."""

    def paragraph(words: str) -> str:
        kept: list[str] = []

        def keep(found: re.Match[str]) -> str:
            if (markup := _as_source(found, citable)) is None:
                return found[0]
            kept.append(markup)
            return HOLE

        marked = escape(PROSE.sub(keep, " ".join(words.replace(HOLE, "").split())))
        marked = Markup(STYLED.sub(_styled, marked))
        # Next to a citation's brackets, these would make an image or a link of it.
        marked = Markup(marked.replace(f"!{HOLE}", f"\\!{HOLE}").replace(f"{HOLE}(", f"{HOLE}\\("))
        return re.sub(r" *\n\n *", "\n\n", re.sub(HOLE, lambda _: kept.pop(0), marked)).strip()

    return Markup("\n\n".join(paragraph(words) for words in re.split(r"\n\s*\n", text.strip())))


def _styled(found: re.Match[str]) -> str:
    mark = (found[1] or found[3]).replace("\\", "")
    return mark + STYLED.sub(_styled, found[2] or found[4]) + mark


def _as_source(found: re.Match[str], citable: Collection[str]) -> str | None:
    if found["inline"]:
        return f"${found['inline'].strip()}$"
    if found["display"]:
        return f"\n\n$${found['display'].strip()}{found['stop']}$$ {found['label'] or ''}\n\n"
    if found["citations"]:
        inside = escape_around_references(found[0][1:-1], citable)
        keys = CITATION.findall(found[0])
        return f"[{inside}]" if keys and set(keys) <= set(citable) else f"\\[{inside}\\]"
    if found["citation"]:
        return found[0] if found[0][1:] in citable else None
    return found[0].replace(" ", "")
