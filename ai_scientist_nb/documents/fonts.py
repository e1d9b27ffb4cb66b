"""Which installed fonts can draw a text."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

BASE = "DejaVu Sans"


@dataclass(frozen=True)
class Coverage:
    """The font files by family that a text needs besides the base font, and the characters that none has."""

    files: dict[str, str]
    missing: str

    def advice(self, where: str) -> str:
        """Tell the user which characters will be missing from `where`."""
        return f"No installed font has “{self.missing[:20]}”, so {where} cannot show it. Install one, such as Noto."


def bundled() -> Path:
    """Return the folder of Matplotlib's fonts, which every installation has."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    return Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"


def coverage(texts: Iterable[str]) -> Coverage:
    """Find installed fonts for the characters that the base font lacks."""
    wanted = {c for text in texts for c in text if c > "\u017f" and unicodedata.category(c)[0] not in "CZ"}
    if not wanted:
        return Coverage({}, "")
    from matplotlib import font_manager, ft2font

    base, files = ft2font.FT2Font(str(bundled() / "DejaVuSans.ttf")), {}
    wanted = {c for c in wanted if not base.get_char_index(ord(c))}
    # Matplotlib's own list is a cache, which misses a font that was installed on our advice.
    for path in sorted(font_manager.findSystemFonts(), key=len) if wanted else []:
        try:
            font = ft2font.FT2Font(path)
        except (RuntimeError, OSError):
            continue
        is_upright = font.style_flags == ft2font.StyleFlags.NORMAL and "Last" not in font.family_name
        if is_upright and font.scalable and (found := {c for c in wanted if font.get_char_index(ord(c))}):
            files[font.family_name], wanted = path, wanted - found
        if not wanted:
            break
    return Coverage(files, "".join(sorted(wanted)))
