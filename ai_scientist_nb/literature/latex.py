"""Plain text from LaTeX: a BibTeX field, or a paper's source as arXiv serves it."""

import functools
import gzip
import io
import re
import tarfile
import zlib
from typing import Any

from ai_scientist_nb.errors import BadInput

MOST_BYTES = 100 * 1024**2
MOST_CHARACTERS = 500_000
DEEPEST_INPUT = 4
NOT_PROSE = re.compile(r"~?\\(?:cite\w*|label|maketitle|bibliography\w*)(?:\[[^]]*\])*(?:\{[^}]*\})?")
MATHS = re.compile(r"(?s)((?<!\\)\$\$?.+?(?<!\\)\$\$?|\\\[.+?\\\]|\\begin\{(?:equation|align|eqnarray).+?\\end\{.+?\})")


@functools.cache
def _converter() -> Any:
    from pylatexenc import latex2text

    known = latex2text.get_default_latex_context_db()
    signs = {"textless": "<", "textgreater": ">", "textbackslash": "\\"}
    known.add_context_category("exports", [latex2text.MacroTextSpec(*sign) for sign in signs.items()], prepend=True)
    return latex2text.LatexNodes2Text(known)


def text_of(latex: str) -> str:
    """Return LaTeX as plain text on one line."""
    if not re.search(r"[\\{}$~]|--|``", latex):
        return " ".join(latex.split())
    return " ".join(_converter().latex_to_text(latex).split())


def source_text(archive: bytes) -> str:
    """Return the body of a paper, with its equations left as LaTeX. Nothing is unpacked onto the disk."""
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(archive)).read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise BadInput(f"The source of the paper is larger than {MOST_BYTES:,} bytes.")
        files = _members(content) if content[257:262] == b"ustar" else {"main": content.decode(errors="replace")}
    except (OSError, EOFError, zlib.error, tarfile.TarError) as error:
        raise BadInput("The source of the paper is not an archive that can be read.") from error
    files = {path: re.sub(r"(?<!\\)%.*", "", text) for path, text in files.items()}
    body = max((text.partition(r"\begin{document}")[2] for text in files.values()), key=len, default="")
    for _ in range(DEEPEST_INPUT):
        included = r"\\(?:input|include)\{(?:\./)?([^{}]+?)(?:\.tex)?\}"
        body = re.sub(included, lambda found: files.pop(found[1], ""), body)
    body = re.split(r"\\begin\{thebibliography\}|\\end\{document\}", body)[0][:MOST_CHARACTERS]
    if not body.strip():
        raise BadInput("The source of the paper holds no LaTeX document.")
    return " ".join(part if n % 2 else _prose(part) for n, part in enumerate(MATHS.split(body)))


def _prose(latex: str) -> str:
    try:
        return text_of(NOT_PROSE.sub("", latex))
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
        return latex  # Authors' own macros can defeat the converter, and the words are still worth searching.


def _members(content: bytes) -> dict[str, str]:
    with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as tar:
        wanted = (member for member in tar if member.isreg() and not member.issparse() and member.name.endswith(".tex"))
        return {
            member.name.removeprefix("./").removesuffix(".tex"): file.read().decode(errors="replace")
            for member in wanted
            if (file := tar.extractfile(member))
        }
