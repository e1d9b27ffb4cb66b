"""Where two files differ in what a reader sees: their words, numbers and pictures."""

import base64
import io
import json
import math
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import unescape
from itertools import zip_longest
from typing import Any, cast

import pypdfium2 as pdfium
from PIL import Image, ImageChops, ImageFilter

from ai_scientist_nb.study.differences import TOLERANCE
from ai_scientist_nb.study.stage import REMARK

WORDS = re.compile(r"\d+\.\d+(?:e[-+]?\d+)?|\w+|\S")
EMBEDDED = re.compile(r"data:image/([\w+]+);base64,([\w+/=]+)")
PAGE_DPI = 72
# Of 255. Another version of a library may place a line a pixel away, which a slight blur then hides.
SAME_SHADE, BLURRED_SHADE, BLUR_OF_WIDTH = 8, 24, 1 / 150
# From eight digits on, a number shows how another machine's arithmetic differs.
PRECISE = re.compile(r"[\d.]{8,}(?:e[-+]?\d+)?")
AROUND = 5


@dataclass
class _Visible:
    """What a file shows. `maker` names the library that drew it, with its version."""

    text: str = ""
    pictures: list[Image.Image] = field(default_factory=list)
    maker: str = ""


def difference(name: str, stored: bytes, fresh: bytes) -> str | None:
    """Describe the first visible difference, in words that follow the file's name, or return None if there is none."""
    if stored == fresh:
        return None
    read = READERS.get(name.rpartition(".")[2], _plain)
    try:
        old = read(stored)
    except Exception as error:  # noqa: BLE001 - each library has errors of its own for a file that is not its kind.
        return f"it cannot be read ({str(error)[:100]})"
    return _first_difference(old, read(fresh))


def _first_difference(stored: _Visible, fresh: _Visible) -> str | None:
    old, new = WORDS.findall(stored.text), WORDS.findall(fresh.text)
    for at, (was, now) in enumerate(zip_longest(old, new, fillvalue="")):
        if not _same_word(was, now):
            return f'it reads "{_around(stored.text, at)}", but the replay gives "{_around(fresh.text, at)}"'
    if len(stored.pictures) != len(fresh.pictures):
        return f"it has {len(stored.pictures)} pictures or pages, but the replay gives {len(fresh.pictures)}"
    for number, pair in enumerate(zip(stored.pictures, fresh.pictures, strict=True), 1):
        if not _same_picture(*pair, is_same_maker=stored.maker == fresh.maker):
            which = f"its picture or page {number}" if len(fresh.pictures) > 1 else "its picture"
            makers = f" ({stored.maker} drew it, and this is {fresh.maker})" if stored.maker != fresh.maker else ""
            return f"{which} is not what the replay draws{makers}"
    return None


def _same_word(was: str, now: str) -> bool:
    if was != now and all(PRECISE.fullmatch(each) and "." in each for each in (was, now)):
        return math.isclose(float(was), float(now), rel_tol=10 * TOLERANCE)
    return was == now


def _around(text: str, at: int) -> str:
    words = list(WORDS.finditer(text))[max(0, at - AROUND) : at + AROUND]
    return " ".join(text[words[0].start() : words[-1].end()].split())[:160] if words else ""


def _same_picture(stored: Image.Image, fresh: Image.Image, is_same_maker: bool) -> bool:
    if stored.size != fresh.size:
        return False
    pair = [each.convert("RGBA").convert("RGB") for each in (stored, fresh)]
    if not is_same_maker:
        pair = [each.filter(ImageFilter.GaussianBlur(each.width * BLUR_OF_WIDTH)) for each in pair]
    extremes = cast(Sequence[tuple[int, int]], ImageChops.difference(*pair).getextrema())
    return max(most for _, most in extremes) <= (SAME_SHADE if is_same_maker else BLURRED_SHADE)


def _plain(content: bytes) -> _Visible:
    return _Visible(content.decode(errors="replace"))


def _png(content: bytes) -> _Visible:
    picture = Image.open(io.BytesIO(content))
    picture.load()
    return _Visible(pictures=[picture], maker=picture.info.get("Software", ""))


def _svg(content: bytes) -> _Visible:
    import typst

    source = b'#set page(width: auto, height: auto, margin: 0pt)\n#image(bytes(sys.inputs.svg), format: "svg")'
    drawn = typst.compile(source, sys_inputs={"svg": content.decode()}, format="png", ppi=2 * PAGE_DPI)
    maker = re.search(r"Matplotlib v[\w.]+", content.decode())
    return _Visible(pictures=_png(cast(bytes, drawn)).pictures, maker=maker[0] if maker else "")


def _pdf(content: bytes) -> _Visible:
    document = pdfium.PdfDocument(content)
    text = "\n".join(page.get_textpage().get_text_range() for page in document)
    pages = [page.render(scale=PAGE_DPI / 72).to_pil() for page in document]
    return _Visible(text, pages, document.get_metadata_value("Creator"))


def _word(content: bytes) -> _Visible:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = sorted(archive.namelist())
        parts = [archive.read(name).decode() for name in names if re.fullmatch(r"word/[^/]+\.xml", name)]
        media = [archive.read(name) for name in names if name.startswith("word/media/")]
    text = re.sub(r"<[^>]*>", "", re.sub(r"</w:p>|<w:(?:tab|br)\b[^>]*>", "\n", "".join(parts)))
    return _Visible(unescape(text), [picture for each in media for picture in _png(each).pictures])


def _html(content: bytes) -> _Visible:
    """With its scripts and styles, since they can change what it shows."""
    page = content.decode()
    embedded = [(_svg if "svg" in kind else _png)(base64.b64decode(data)) for kind, data in EMBEDDED.findall(page)]
    return _Visible(
        unescape(re.sub(r"<[^>]*>", " ", page)), [picture for each in embedded for picture in each.pictures]
    )


def _notebook(content: bytes) -> _Visible:
    """Its cells and what they showed, without warnings and remarks, which are of one run alone."""
    cells = json.loads(content)["cells"]
    cells = [cell for cell in cells if "injected-parameters" not in cell["metadata"].get("tags", [])]
    parts = [part for cell in cells for part in (_Visible("".join(cell["source"])), *_outputs(cell))]
    makers = ", ".join(sorted({part.maker for part in parts if part.maker}))
    return _Visible("\n".join(part.text for part in parts), [each for part in parts for each in part.pictures], makers)


def _outputs(cell: dict[str, Any]) -> Iterator[_Visible]:
    outputs = cell.get("outputs", [])
    printed = "".join("".join(each["text"]) for each in outputs if each.get("name") == "stdout")
    yield _Visible("\n".join(line for line in printed.splitlines() if not line.startswith(REMARK)))
    for output in outputs:
        yield _Visible(output.get("evalue", ""))
        for kind, data in sorted(output.get("data", {}).items()):
            if kind == "image/png":
                yield _png(base64.b64decode("".join(data)))
            elif kind.startswith("text/"):
                yield (_html if kind == "text/html" else _plain)("".join(data).encode())


READERS = {"png": _png, "svg": _svg, "pdf": _pdf, "docx": _word, "html": _html, "ipynb": _notebook}
