"""Number figures, tables and equations in the Markdown itself, so that every format agrees."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

from ai_scientist_nb.documents.references import MENTION, NAME, live
from ai_scientist_nb.errors import BadInput, suggestion

WORDS = {"fig": "Figure", "tbl": "Table", "eq": "Equation"}
BLOCK = re.compile(r"^(`{3,}|~{3,}).*?^\1[`~]* *$|(?:[^\n]*\S[^\n]*(?:\n|\Z))+?(?=[ \t]*(?:\n|\Z))", re.S | re.M)
FIGURE = re.compile(
    rf"!\[(?P<title>.+)\](?P<file>\([^()]*\))(?:\{{(?:#(?P<label>fig:{NAME}))?(?P<rest>[^{{}}]*)\}})?", re.S
)
CAPTION = re.compile(rf"(?:Table)?: +(?P<title>.+?)(?: *\{{#(?P<label>tbl:{NAME})\}})?", re.S)
EQUATION = re.compile(rf"(?P<maths>\$\$.+\$\$)\s*\{{#(?P<label>eq:{NAME})\}}", re.S)
TYPED_NUMBER = re.compile(r"\A(?:Table|Figure) \d+[.:] *")
BETWEEN_PARAGRAPHS = ("![", "|", ": **Table", ":::")
# Under this heading figures and tables are numbered S1, S2 and so on. Those that have no place yet go at the mark.
SUPPLEMENT, REST = "## Supplement", "::: rest\n:::"
CLOSING = "## How this manuscript was made"
NEW_CAPTION = re.compile(rf": +(?P<title>.+?) *\{{#(?P<label>(?:tbl|fig):{NAME})\}}", re.S)
NOT_PROSE = re.compile(r"[#|>`~!]|:+ |:::|\$\$|[-*+] |\d+[.)] ")


@dataclass(frozen=True)
class Panel:
    """A lettered part of a figure, which the text can mention by a label of its own."""

    figure: str
    letter: str = ""


@dataclass
class Numbering:
    """The numbers given in one document. What is `unplaced` goes after its first mention, unless the text has it.

    What is `supplementary` goes to the supplement even if it is mentioned. What is `omitted` needs no caption.
    """

    name: str
    panels: Mapping[str, Panel] = field(default_factory=dict)
    unplaced: Mapping[str, str] = field(default_factory=dict)
    supplementary: Collection[str] = ()
    omitted: Collection[str] = ()
    numbers: dict[str, str] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    prefix: str = ""

    def numbered(self, text: str) -> str:
        """Return the text with its figures, tables and equations numbered, and their mentions as links."""
        blocks = self._placed(_blocks(text))
        mentioned = {self._panel(found[1]).figure for block in blocks for found in live(MENTION, block)}
        done: list[str] = []
        for block in blocks:
            self.prefix = "S" if block in (SUPPLEMENT, CLOSING) else self.prefix
            titled = FIGURE.fullmatch(block) or CAPTION.fullmatch(block)
            label, block = self._numbered(block, done[-1] if done else "")
            if label and titled and label not in mentioned and not self.prefix:
                _call_out(label, TYPED_NUMBER.sub("", titled["title"]), done)
            done.append(block)
        return "\n\n".join(map(self._linked, done)) + "\n"

    def _panel(self, label: str) -> Panel:
        return self.panels.get(label, Panel(label))

    def _placed(self, blocks: list[str]) -> list[str]:
        blocks, unplaced = self._with_new_captions(blocks)
        present = {found["label"] for block in blocks if (found := FIGURE.fullmatch(block) or CAPTION.fullmatch(block))}
        placed, is_abstract = list[str](), False
        later = {self._panel(label).figure for label in self.supplementary} if REST in blocks else set()
        for block in blocks:
            is_abstract = block == "## Abstract" if block.startswith("#") else is_abstract
            labels = [self._panel(found[1]).figure for found in live(MENTION, block)]
            if block == REST:
                labels = list(unplaced)
            else:
                placed.append(block)
                labels = [label for label in labels if label not in later]
            for label in labels if block == REST or not (is_abstract or NOT_PROSE.match(block)) else []:
                if label in unplaced and label not in present:
                    present.add(label)
                    placed += _blocks(unplaced[label])
        following = [*placed[1:], "## "]
        pairs = zip(placed, following, strict=False)
        return [block for block, after in pairs if not (block == SUPPLEMENT and after.startswith("## "))]

    def _with_new_captions(self, blocks: list[str]) -> tuple[list[str], dict[str, str]]:
        """A caption that follows no table renames the table or figure of its label."""
        kept, unplaced, titles = list[str](), dict(self.unplaced), dict[str, str]()
        for before, block in pairwise(["", *blocks]):
            found = None if is_table(before) else NEW_CAPTION.fullmatch(block)
            if found and self._panel(found["label"]).figure in self.omitted:
                continue
            if not (found and (panel := self._panel(found["label"])).figure in unplaced):
                kept.append(block)
            else:
                parts = (_retitled(part, found["title"]) for part in _blocks(unplaced[panel.figure]))
                unplaced[panel.figure], titles[panel.figure] = "\n\n".join(parts), found["title"]
        for at, block in enumerate(kept):  # Those that a reference has placed.
            if (found := FIGURE.fullmatch(block) or CAPTION.fullmatch(block)) and found["label"] in titles:
                kept[at] = _retitled(block, titles[found["label"]])
        return kept, unplaced

    def _numbered(self, block: str, before: str) -> tuple[str | None, str]:
        if found := FIGURE.fullmatch(block):
            label, title = self._next("fig", found)
            return label, f"![{title}]{found['file']}{{{f'#{label} ' + (found['rest'] or '').strip()}}}"
        if is_table(before) and (found := CAPTION.fullmatch(block)):
            label, title = self._next("tbl", found)
            return label, f": {title} {{#{label}}}"
        if found := EQUATION.fullmatch(block):
            label, _ = self._next("eq", found)
            return label, f"::: {{#{label} .equation number={self.numbers[label]}}}\n{found['maths']}\n:::"
        return None, block

    def _next(self, kind: str, found: re.Match[str]) -> tuple[str, str]:
        prefix = "" if kind == "eq" else self.prefix
        self.counts[prefix + kind] += 1
        number = f"{prefix}{self.counts[prefix + kind]}"
        # Mentions lead to the first of two that share a label.
        label = found["label"] if found["label"] and found["label"] not in self.numbers else f"{kind}:no.{number}"
        self.numbers[label] = number
        return label, f"**{WORDS[kind]} {number}.** {TYPED_NUMBER.sub('', found.groupdict().get('title', ''))}"

    def _linked(self, block: str) -> str:
        for found in reversed(list(live(MENTION, block))):
            panel = self._panel(found[1])
            if panel.figure not in self.numbers:
                known = [*self.numbers, *self.panels]
                advice = suggestion(found[1], known) if known else "the manuscript has none."
                raise BadInput(f"{self.name}: there is no figure, table or equation {found[0]}; {advice}")
            words = f"{WORDS[panel.figure.partition(':')[0]]} {self.numbers[panel.figure]}{panel.letter}"
            block = f"{block[: found.start()]}[{words}](#{panel.figure}){block[found.end() :]}"
        return block


def _blocks(text: str) -> list[str]:
    return [found[0].rstrip() for found in BLOCK.finditer(text)]


def _retitled(block: str, title: str) -> str:
    found = FIGURE.fullmatch(block) or CAPTION.fullmatch(block)
    return block[: found.start("title")] + title + block[found.end("title") :] if found else block


def is_table(block: str) -> bool:
    """Say whether a block of Markdown is a table."""
    return bool(re.search(r"(?m)^(?=.*--)[-+:|= ]+$", block)) and "\n" in block


def _call_out(label: str, title: str, done: list[str]) -> None:
    """Journals want every figure and table mentioned in the text before it appears."""
    is_phrase = re.fullmatch(r"(?:An?|[A-Z][a-z]{2,})(?: [a-z](?:[^.?!:]|\.\d)*)?", title)
    sentence = f"@{label} shows {title[0].lower()}{title[1:]}." if is_phrase else f"See @{label}."
    at = len(done) - label.startswith("tbl:")
    while at and done[at - 1].startswith(BETWEEN_PARAGRAPHS):
        at -= 1
    if at and not NOT_PROSE.match(done[at - 1]):
        done[at - 1] += f" {sentence}"
    else:
        done.insert(at, sentence)
