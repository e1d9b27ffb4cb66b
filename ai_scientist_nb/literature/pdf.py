"""A PDF's text by page, and what its first page says that it is."""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.literature.paper import ARXIV_ID, DOI, PARTICLES, Author, Paper, doi_in, folded, year_in
from ai_scientist_nb.literature.passages import REFERENCES

MOST_PAGES = 2000
FEWEST_LETTERS_A_PAGE = 20
# PDFium marks a hyphen at the end of a line with one of these.
BROKEN_WORD = re.compile(r"(\w+)[\ufffe\x02\xad]\n?(\w+)")
NOT_A_TITLE = re.compile(r"(?i)(?:(?:research|original|review|full length) (?:article|paper|report)|contents lists).*")
NOT_A_NAME = re.compile(
    r"(?i)\b(?:universi|institut|department|college|school|laborator|cent(?:er|re)\b|hospital|faculty|academy|abstract"
    r"|introduction|summary|research\b|science|received|january|february|september|october|november|december)|@"
)
PUBLISHED = re.compile(r"(?i)(?:published|©|copyright)[^\n]{0,30}?((?:19|20)\d\d)")
AFTER_ABSTRACT = r"(?:author summary|introduction|key ?words|index terms|background\n|significance)"
_one_at_a_time = threading.Lock()  # PDFium is not thread-safe.


@contextmanager
def _opened(content: bytes, name: str) -> Iterator[Any]:
    import pypdfium2

    with _one_at_a_time:
        try:
            with pypdfium2.PdfDocument(content) as document:
                if len(document) > MOST_PAGES:
                    raise BadInput(f"{name} has more than {MOST_PAGES:,} pages. Give only the part that is needed.")
                yield document
        except pypdfium2.PdfiumError as error:
            if "password" in str(error).casefold():
                raise BadInput(f"{name} is encrypted. Save a copy without the password.") from error
            raise BadInput(f"{name} is broken, or is not a PDF. Download it again.") from error


def pages_of(content: bytes, name: str) -> list[str]:
    """Return each page's text, with its line breaks, and with words that were hyphenated across lines made whole."""
    with _opened(content, name) as document:
        pages = [page.get_textpage().get_text_range().replace("\r\n", "\n") for page in document]
    if sum(map(str.isalpha, "".join(pages))) < FEWEST_LETTERS_A_PAGE * max(1, len(pages)):
        raise BadInput(f"{name} holds no text, so it is probably a scan. Run OCR on it, for example with ocrmypdf.")
    words = Counter(re.findall(r"\w+(?:-\w+)?", BROKEN_WORD.sub(" ", " ".join(pages)).casefold()))

    def rejoined(broken: re.Match[str]) -> str:
        start, end = broken[1].casefold(), broken[2].casefold()
        compound = words[f"{start}-{end}"] > words[start + end] or (
            not words[start + end] and len(start) > 3 and len(end) > 3 and words[start] and words[end]
        )
        return f"{broken[1]}{'-' if compound else ''}{broken[2]}"

    return [_legible(BROKEN_WORD.sub(rejoined, page)) for page in pages]


def without_running_heads(pages: list[str]) -> list[str]:
    """Drop a line that, but for its numbers, opens or closes most pages. It would break sentences and match queries."""

    def form(line: str) -> str:
        return re.sub(r"\d+", "0", line).strip()

    split = [page.strip().split("\n") for page in pages]
    counts = Counter(head for lines in split for head in {form(lines[0]), form(lines[-1])})
    heads = {head for head, count in counts.items() if count > max(2, len(pages) / 3)}
    return [
        "\n".join(line for n, line in enumerate(lines, 1) if n not in (1, len(lines)) or form(line) not in heads)
        for lines in split
    ]


def paper_in(content: bytes, name: str, pages: list[str]) -> Paper:
    """Guess a paper's record from its first page: the title is the largest type, and the authors follow it."""
    with _opened(content, name) as document:
        metadata, lines = document.get_metadata_dict(), _lines(document[0].get_textpage())
    title, rest = _title(lines, metadata.get("Title", ""))
    front = REFERENCES.split(pages[0])[0]
    arxiv = re.search(rf"arXiv:({ARXIV_ID.pattern})v\d", front)
    abstract = re.search(rf"(?ims)^abstract\b[\s.:—–-]*(.{{100,3000}}?)(?:^[\dI. ]*{AFTER_ABSTRACT}|\Z)", front)
    printed = PUBLISHED.search(front)
    # A DOI that ends a line with a stop or a dash, where the next begins in lower case, goes on there.
    dois = [doi_in(found) for found in DOI.findall(re.sub(r"(?<=[./-])\n(?=[a-z]|\d\S)", "", front))]
    return Paper(
        title=title or name.rpartition(".")[0],
        authors=_authors(rest) or [Author.parse(each) for each in metadata.get("Author", "").split(";") if " " in each],
        year=int(printed[1]) if printed else year_in(f"20{arxiv[1][:2]}") if arxiv else None,
        doi=Counter(dois).most_common(1)[0][0] if dois else "",
        abstract=abstract[1] if abstract else "",
        ids={"arxiv": arxiv[1] if arxiv else ""},
        preprint=bool(arxiv) and not dois,
    )


def _legible(text: str) -> str:
    ligatures = re.sub("[\ufb00-\ufb06]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return unicodedata.normalize("NFC", re.sub("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "", ligatures))


Line = list[tuple[str, float]]


def _lines(page: Any) -> list[Line]:
    """Each character with its height in points, which is 0 for text that runs up the margin."""
    from pypdfium2 import raw

    lines: list[Line] = [[]]
    matrix = raw.FS_MATRIX()
    for place in range(page.count_chars()):
        character = chr(min(raw.FPDFText_GetUnicode(page, place), 0x10FFFF))
        raw.FPDFText_GetMatrix(page, place, matrix)
        if character == "\n":
            lines.append([])
        elif character != "\r":
            lines[-1].append((character, round(raw.FPDFText_GetFontSize(page, place) * abs(matrix.d), 1)))
    return [line for line in lines if _text(line)]


def _text(line: Line) -> str:
    return _legible("".join(character for character, _ in line)).strip()


def _size(line: Line) -> float:
    return next(iter(Counter(size for character, size in line if character.isalpha()).most_common(1)), (0.0,))[0]


def _title(lines: list[Line], declared: str) -> tuple[str, list[Line]]:
    """The title and the lines after it. A journal's name can be larger, so the file's own word is taken if it fits."""
    blocks, end = [], 0
    for size, group in groupby(lines, _size):
        block = list(group)
        end += len(block)
        text = " ".join(map(_text, block)).rstrip(" *∗†")
        if len(text) <= 400 and not NOT_A_TITLE.fullmatch(text):
            blocks.append((folded(text) == folded(declared) != "", len(text.split()) > 2, size, -end, text))
    if not blocks:
        return _text(lines[0])[:200] if lines else "", []
    *_, end, text = max(blocks)
    return text, lines[-end:]


def _authors(lines: list[Line]) -> list[Author]:
    names: list[str] = []
    size = next(filter(None, map(_size, lines)), 0.0)
    for line in lines[:60]:
        # Marks of affiliation are set smaller.
        text = _text([(c if height > 0.85 * size or c.isspace() else ",", height) for c, height in line])
        parts = [" ".join(part.split()) for part in re.split(r"[,;&·•|\d*∗†‡§¶⁎☯#]|\band\b", text) if part.strip()]
        if not parts and sum(map(str.isalpha, _text(line))) < 5:
            continue
        if not parts or NOT_A_NAME.search(text) or not all(map(_is_name, parts)):
            break
        names += parts
    return list(map(Author.parse, names))


def _is_name(text: str) -> bool:
    words = text.split()
    return 2 <= len(words) <= 5 and all(word[0].isupper() or word in PARTICLES for word in words)
