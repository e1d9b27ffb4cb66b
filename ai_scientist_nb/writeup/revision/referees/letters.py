"""Referees' letters, cut into parts that between them hold every word."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ai_scientist_nb.audit.paper import sentences_of
from ai_scientist_nb.audit.reading import pdf_pages, read_paper
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study.files import read_text
from ai_scientist_nb.writeup.revision.referees.record import LetterPart
from ai_scientist_nb.writeup.revision.word.reading import read_word

SUFFIXES = (".txt", ".md", ".markdown", ".docx", ".odt", ".pdf")
LONGEST_LETTERS = 100_000
NUMBERED = re.compile(r"(?:\(?\d{1,2}(?:\.\d{1,2})?\)|\d{1,2}(?:\.\d{1,2})?[.:])(?= |\Z)")
BULLET = re.compile(r"[-*•–] |\(?[a-z]\) ")
# Lines that are longer than this were not wrapped, and one that is shorter than this share of them ends a paragraph.
WIDEST_LINE, FULL_LINE = 200, 0.7
HEADING_WORDS = 6


@dataclass(frozen=True)
class LetterSentence:
    """A sentence of a letter. One that `opens_point` starts a file, or an item that its writer numbered."""

    text: str
    opens_paragraph: bool
    opens_point: bool


def read_letters(files: Sequence[Path]) -> list[LetterSentence]:
    """Return the sentences of these files, in order."""
    sentences = []
    for file in files:
        for number, paragraph in enumerate(_paragraphs(file)):
            mark = found[0] if (found := NUMBERED.match(paragraph)) else ""
            first, *rest = sentences_of(paragraph.removeprefix(mark)) or [""]
            sentences.append(LetterSentence(f"{mark} {first}".strip(), True, bool(mark) or not number))
            sentences += [LetterSentence(each, False, False) for each in rest]
    if sum(len(each.text) for each in sentences) > LONGEST_LETTERS:
        raise BadInput(f"The letters have more than {LONGEST_LETTERS:,} characters. Give one referee’s at a time.")
    return sentences


def _paragraphs(file: Path) -> list[str]:
    suffix = file.suffix.casefold()
    if not file.is_file():
        raise BadInput(f"There is no file {file}.")
    if suffix not in SUFFIXES:
        raise BadInput(f"{file.name} cannot be read as a letter. Save it as text, Markdown, Word (.docx) or PDF.")
    lines = read_paper(file).raw.split("\n")
    # A paper's reader runs these together, and a letter's paragraphs are its points.
    if suffix == ".txt":
        lines = list(_unwrapped(read_text(file).splitlines()))
    elif suffix == ".pdf":
        pages = (re.sub(r"(?m)^\d+\s*\Z", "", page).strip() for page in pdf_pages(file))
        lines = list(_unwrapped([line for page in pages for line in page.replace("\ufffe", "").splitlines()]))
    elif suffix == ".docx":
        lines += [f"On “{each.on}”: {each.text}" for each in read_word(file.read_bytes(), file.name, "all").comments]
    return [" ".join(line.split()) for line in lines if re.search(r"\w", line)]


def _unwrapped(lines: list[str]) -> Iterator[str]:
    lines = [line.strip() for line in lines]
    widest, paragraph, last = max(map(len, lines)), "", ""
    for line in lines:
        was_wrapped = FULL_LINE * widest <= len(last) and widest <= WIDEST_LINE
        is_item = (NUMBERED.match(line) or BULLET.match(line)) and not (was_wrapped and last[-1].isalpha())
        if last and line and not is_item and (was_wrapped or line[0].islower()):
            paragraph += f" {line}"
        else:
            yield paragraph
            paragraph = line
        last = line
    yield paragraph


def parts_of(sentences: Sequence[LetterSentence], starts: Mapping[int, LetterPart]) -> list[LetterPart]:
    """Cut the letters at these sentences, and at each numbered item. Every sentence is then in just one part."""
    parts: list[LetterPart] = []
    for at, sentence in enumerate(sentences):
        if at in starts or sentence.opens_point:
            unforeseen = LetterPart(referee=parts[-1].referee if parts else "", asks=not is_heading(sentence.text))
            parts.append(starts.get(at, unforeseen).model_copy(update={"paragraphs": [sentence.text]}))
            parts[-1].asks |= bool(NUMBERED.match(sentence.text)) and not is_heading(sentence.text)
        elif sentence.opens_paragraph:
            parts[-1].paragraphs.append(sentence.text)
        else:
            parts[-1].paragraphs[-1] += f" {sentence.text}"
    return parts


def by_paragraphs(sentences: Sequence[LetterSentence]) -> list[LetterPart]:
    """Cut the letters with no model: each paragraph is a point, unless it is a heading."""
    parts = parts_of(sentences, {at: LetterPart() for at, each in enumerate(sentences) if each.opens_paragraph})
    return [each.model_copy(update={"asks": not is_heading(each.paragraphs[0])}) for each in parts]


def is_heading(text: str) -> bool:
    """Say whether a paragraph is a few words that make no sentence."""
    return len(text.split()) <= HEADING_WORDS and not text.endswith((".", "?", "!")) and not BULLET.match(text)
