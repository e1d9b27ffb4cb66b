"""A Word file, read by Pandoc: its prose as tokens, and apart from that all else that a person can change."""

import io
import json
import re
import subprocess
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from PIL import Image

from ai_scientist_nb.audit.reading import PANDOC_SECONDS
from ai_scientist_nb.documents.typeset import bundled_pandoc
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.writeup.revision.word.tokens import FLOAT, TOKEN, Tokens, WordToken, plain

STYLES = {"Strong": "**", "Emph": "*", "Strikeout": "~~", "Subscript": "~", "Superscript": "^"}
# By the name of a paragraph's style, the parts of a paper that are not its prose.
APART = {
    "author": "authors",
    "affiliation": "authors",
    "note": "note under a table or figure",
    "bibliography": "reference list",
}
CAPTIONS = ("table caption", "image caption", "caption")
THUMBNAIL = (48, 48)
Run = tuple[str, frozenset[str]]


@dataclass(frozen=True)
class WordComment:
    """A comment, and the words that it is `on`."""

    author: str
    text: str
    on: str


@dataclass
class WordFile:
    """What a Word file says. `apart` has the text of each row, footnote and so on, by the kind of part that it is."""

    prose: Tokens = field(default_factory=list)
    captions: list[Tokens] = field(default_factory=list)
    # For each caption, how many tokens of prose come before it.
    places: list[int] = field(default_factory=list)
    keywords: str = ""
    apart: dict[str, list[str]] = field(default_factory=dict)
    pictures: list[Image.Image | None] = field(default_factory=list)
    comments: list[WordComment] = field(default_factory=list)


def read_word(content: bytes, name: str, changes: str = "accept") -> WordFile:
    """Read a file with its tracked changes accepted or rejected, or with "all" of them and its comments."""
    command = [bundled_pandoc(), "--sandbox", "--from=docx+styles", "--to=json", f"--track-changes={changes}"]
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            done = subprocess.run(command, input=content, capture_output=True, timeout=PANDOC_SECONDS, check=True)
            return _WordReader(archive).read(json.loads(done.stdout))
    except (zipfile.BadZipFile, subprocess.SubprocessError) as error:
        raise BadInput(f"{name} cannot be read as a Word file. Save it again as .docx, without a password.") from error


@dataclass
class _WordReader:
    archive: zipfile.ZipFile
    file: WordFile = field(default_factory=WordFile)
    heading: str = ""
    # The comments that have begun, each with its author, its text and the words so far that it is on.
    open_comments: dict[str, tuple[str, str, list[str]]] = field(default_factory=dict)
    last_words: str = ""

    def read(self, document: dict[str, Any]) -> WordFile:
        for key, style in (("title", "title"), ("subtitle", ""), ("author", "author"), ("date", ""), ("abstract", "")):
            self._meta(document["meta"].get(key), style)
        self._blocks(document["blocks"])
        for key in list(self.open_comments):
            self._end_comment(key)
        for name in self.archive.namelist():
            if re.fullmatch(r"word/(?:head|foot)er\d*\.xml", name):
                words = "".join(
                    re.findall(r"<w:t(?: [^>]*)?>([^<]*)", self.archive.read(name).decode(errors="replace"))
                )
                if (words := words.strip("0123456789 ")) not in self.file.apart.get("header or footer", []):
                    self._set_apart("header or footer", words)
        return self.file

    def _meta(self, value: dict[str, Any] | None, style: str) -> None:
        """Pandoc takes the paragraphs that open a file out of its text."""
        match value:
            case {"t": "MetaList", "c": values}:
                for each in values:
                    self._meta(each, style)
            case {"t": "MetaInlines", "c": inlines}:
                self._paragraph(inlines, style, "# " if style == "title" else "")
            case {"t": "MetaBlocks", "c": blocks}:
                self._blocks(blocks, style, "# " if style == "title" else "")

    def _blocks(self, blocks: list[dict[str, Any]], style: str = "", start: str = "") -> None:
        for block in blocks:
            content: Any = block.get("c")
            match block["t"]:
                case "Para" | "Plain":
                    self._paragraph(content, style, start)
                case "Header":
                    self._paragraph(content[2], "", "#" * min(6, content[0] + 1) + " ")
                case "Div":
                    self._blocks(content[1], dict(content[0][2]).get("custom-style", style).casefold(), start)
                case "BlockQuote":  # Pandoc takes any indented paragraph for one.
                    self._blocks(content, style, start)
                case "BulletList" | "OrderedList":
                    mark, items = ("- ", content) if block["t"] == "BulletList" else ("1. ", content[1])
                    for item in items:
                        self._blocks(item, style, " " * len(start) + mark)
                case "Figure":
                    self._blocks(content[2], "figure")
                    self._blocks(content[1][1], "caption")
                case "Table":
                    self._blocks(content[1][1], "caption")
                    bodies = [row for body in content[4] for row in (*body[2], *body[3])]
                    for _, cells in (*content[3][1], *bodies, *content[5][1]):
                        self._set_apart("table", " | ".join(self._text(cell[4]) for cell in cells))
                case "CodeBlock":
                    self._set_apart("code", " ".join(content[1].split()))
                case _:
                    self._set_apart("other text", self._text(content))

    def _paragraph(self, inlines: list[dict[str, Any]], style: str, start: str) -> None:
        tokens = _tokens(list(self._runs(inlines, frozenset())))
        if not tokens:
            return
        start = {"abstract title": "## ", "title": "# "}.get(style, start)
        self.heading = plain(tokens) if start.startswith("#") else self.heading
        if style in CAPTIONS and re.fullmatch(FLOAT, tokens[0].text):
            self.file.captions.append(tokens)
            self.file.places.append(len(self.file.prose))
        elif style == "keywords" and not self.file.keywords:
            self.file.keywords = plain(tokens).removeprefix("Keywords:").strip()
        elif style in APART:
            self._set_apart(APART[style], plain(tokens))
        elif self.heading == "References" and not start.startswith("#"):
            self._set_apart("reference list", plain(tokens))
        else:
            self.file.prose += [WordToken(f"\n{start}"), *tokens]

    def _set_apart(self, kind: str, text: str) -> None:
        if text.strip(" |"):
            self.file.apart.setdefault(kind, []).append(text)

    def _text(self, value: Any) -> str:
        """The words of any part of Pandoc's tree."""
        match value:
            case {"t": "Para" | "Plain", "c": inlines}:
                return plain(_tokens(list(self._runs(inlines, frozenset()))))
            case {"t": "Str", "c": word}:
                return str(word)
            case {"c": content}:
                return self._text(content)
        return " ".join(filter(None, map(self._text, value))) if isinstance(value, list) else ""

    def _runs(self, inlines: list[dict[str, Any]], styles: frozenset[str]) -> Iterator[Run]:
        for inline in inlines:
            content: Any = inline.get("c")
            match inline["t"]:
                case "Str" | "Code" | "Space" | "SoftBreak" | "LineBreak":
                    text = content[1] if inline["t"] == "Code" else content or " "
                    for *_, words in self.open_comments.values():
                        words.append(text)
                    self.last_words = (self.last_words + text)[-60:]
                    yield text, styles
                case "Math":
                    yield f"${' '.join(content[1].split())}$", frozenset({"$"})
                case "Note":
                    self._set_apart("footnote", self._text(content))
                case "Image":
                    self.file.pictures.append(self._picture(content[2][0]))
                case "Span" if {"comment-start", "comment-end"} & set(content[0][1]):
                    self._comment(content[0][1], dict(content[0][2]), content[1])
                case "Link" | "Span" | "Cite" | "Quoted":
                    if inline["t"] == "Link" and not content[2][0].startswith("#") and self.heading != "References":
                        self._set_apart("link", content[2][0].rstrip("/"))
                    yield from self._runs(content[1], styles)
                case "Superscript" if self._text(content) == "typed":
                    pass  # The document stage's own mark.
                case "Strong" | "Emph" | "Strikeout" | "Subscript" | "Superscript":
                    yield from self._runs(content, styles | {STYLES[inline["t"]]})
                case "Underline" | "SmallCaps":
                    yield from self._runs(content, styles)

    def _comment(self, classes: list[str], about: dict[str, str], inlines: list[dict[str, Any]]) -> None:
        if "comment-start" in classes:
            text = _WordReader(self.archive)._text({"t": "Para", "c": inlines})
            self.open_comments[about.get("id", "")] = (about.get("author", ""), text, [])
        else:
            self._end_comment(about.get("id", ""))
            list(self._runs(inlines, frozenset()))  # The ends of others that are on the same words.

    def _end_comment(self, key: str) -> None:
        if begun := self.open_comments.pop(key, None):
            on = " ".join("".join(begun[2]).split()) or f"…{self.last_words.strip()}"
            self.file.comments.append(WordComment(begun[0] or "Someone", begun[1], on))

    def _picture(self, name: str) -> Image.Image | None:
        """Small, since Word compresses the pictures that it saves."""
        try:
            return Image.open(io.BytesIO(self.archive.read(f"word/{name}"))).convert("L").resize(THUMBNAIL)
        except (KeyError, OSError, Image.DecompressionBombError):
            return None


def _tokens(runs: list[Run]) -> Tokens:
    """A space has no emphasis of its own, so "Table" and its number are one token even if they are set apart."""
    for at, (text, _) in enumerate(runs):
        if text.isspace() and at and "$" not in runs[at - 1][1]:
            runs[at] = (text, runs[at - 1][1])
    tokens, space = Tokens(), ""
    for styles, group in groupby(runs, lambda run: run[1]):
        texts = [text for text, _ in group]
        found = [("", text) for text in texts] if "$" in styles else TOKEN.findall("".join(texts))
        for before, text in found:
            tokens.append(WordToken(text, styles - {"$"}, (space + before)[:1] if tokens else ""))
            space = ""
        space = texts[-1][-1:] if texts[-1][-1:].isspace() else ""
    return tokens
