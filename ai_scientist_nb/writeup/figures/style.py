"""One look for every figure, and its files."""

import io
import re
import textwrap
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ai_scientist_nb.data.masking import for_print
from ai_scientist_nb.documents import fonts

# One column and two, in inches. Both fit the narrowest text block of the shipped styles.
COLUMN, PAGE = 3.1, 6.3
DPI = 300
# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442"]
GREYS = ["#555555", "#AAAAAA", "#000000", "#808080", "#CCCCCC", "#333333", "#999999", "#666666"]
MARKERS = "osD^vPX*"
LONGEST_LABEL = 160
SETTINGS: dict[Any, Any] = {
    **dict.fromkeys(("font.size", "axes.labelsize"), 7.5),
    **dict.fromkeys(("axes.titlesize", "figure.titlesize", "legend.title_fontsize"), 7.5),
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), 7),
    **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width"), 0.6),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon", "axes.formatter.useoffset"), False),
    "lines.linewidth": 1.1,
    "legend.handlelength": 1.4,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1,
    "legend.labelspacing": 0.25,
    "axes.formatter.limits": (-5, 8),
    "text.hinting": "no_hinting",  # So that text is as wide on screen as in print.
    "pdf.fonttype": 42,
    "svg.hashsalt": "figure",
    "text.parse_math": False,  # A dollar sign in a label is a dollar sign.
}


@contextmanager
def styled(colour: bool = True, texts: Iterable[str] = ()) -> Iterator[None]:
    """Apply the one style, with fonts for whatever `texts` may be written in the figure."""
    extra = fonts.coverage(texts).files
    for path in extra.values():
        font_manager.fontManager.addfont(path)
    chosen: dict[Any, Any] = {
        "font.family": [fonts.BASE, *extra],
        "axes.prop_cycle": cycler(color=COLOURS if colour else GREYS),
        "image.cmap": "Blues" if colour else "Greys",
    }
    defaults = {name: value for name, value in matplotlib.rcParamsDefault.items() if not name.startswith("backend")}
    with matplotlib.rc_context(defaults | SETTINGS | chosen), warnings.catch_warnings():
        # Inspection reports both.
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        yield


def files_of(figure: Figure) -> dict[str, bytes]:
    """Return a figure's files by extension. They hold no date, so the same figure gives the same bytes."""
    figure.set_layout_engine("none")  # It stays as it was inspected.
    files = {}
    for extension, undated in (("png", {}), ("pdf", {"CreationDate": None}), ("svg", {"Date": None})):
        figure.savefig(saved := io.BytesIO(), format=extension, dpi=DPI, metadata=undated)
        files[extension] = saved.getvalue()
    return files


def breadth(text: str) -> int:
    """Return a text's width in Latin letters, of which an East Asian character takes two."""
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def wrapped(text: str, width: float) -> str:
    """Return a label as typed, but masked, and broken into lines of about `width` Latin letters."""
    text = " ".join(for_print(text).split())
    text = text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"
    return textwrap.fill(text, max(2, int(width * len(text) / max(1, breadth(text)))))


def as_mathtext(markdown: str) -> str:
    """Convert our own statistics, such as `*d*~z~ = 0.5`, for a text that is drawn with parse_math."""
    text = re.sub(r"\^([^^]+)\^", r"$^{\1}$", markdown)
    text = re.sub(r"~(\w+)~", r"$_{\\mathrm{\1}}$", re.sub(r"\*(\w+)\*", r"$\1$", text))
    return re.sub(r"\\([\[\]<>])", r"\1", text.replace("$$", ""))
