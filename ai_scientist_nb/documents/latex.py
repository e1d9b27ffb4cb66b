"""Make Pandoc's LaTeX compile on a small TeX installation, under any template, with the text left as typed."""

import re
import unicodedata
from pathlib import Path

from ai_scientist_nb.documents import fonts
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study.files import read_text

BEGIN = re.compile(r"^[ \t]*\\begin\{document\}", re.M)
GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
SIGNS = {
    **{c: "\\" + unicodedata.name(c).split()[-1].lower().replace("lamda", "lambda") for c in GREEK if c.islower()},
    **{c: "\\" + unicodedata.name(c).split()[-1].title().replace("Lamda", "Lambda") for c in GREEK if c.isupper()},
    **{c: f"^{{{n}}}" for c, n in zip("⁰⁴⁵⁶⁷⁸⁹⁺⁻ⁿ", "0456789+-n", strict=True)},
    **{c: f"_{{{n}}}" for n, c in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{"−": "-", "′": "'", "″": "''", "≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "≈": r"\approx", "∼": r"\sim"},
    **{"∞": r"\infty", "√": r"\surd", "∑": r"\sum", "∈": r"\in", "∝": r"\propto", "∂": r"\partial", "⋅": r"\cdot"},
    **{"≡": r"\equiv", "⊙": r"\odot", "↔": r"\leftrightarrow", "ₚ": "_p", "\u2009": r"\,", "\u202f": r"\,"},
}
LATIN_ENDS = "\u024f"


def check_template(path: Path) -> None:
    """Check that a LaTeX template has a place for the text."""
    text = read_text(path)
    if not re.search(r"\$\{?body[$}]", text) or not BEGIN.search(text):
        raise BadInput(f"{path.name} needs \\begin{{document}}, and $body$ where the text is to go.")


def with_support(source: str, support: Path) -> str:
    """Add what the body needs just before \\begin{document}, so that a user's template has nothing to declare."""
    unusual = sorted({c for c in source if c > "\x7f"})
    script = [c for c in unusual if c > LATIN_ENDS and c not in SIGNS and unicodedata.category(c)[0] in "LMN"]
    lines = [read_text(support).rstrip()]
    lines += [f"\\mathcharacter{{{ord(c):04X}}}{{{SIGNS[c]}}}" for c in unusual if c in SIGNS]
    lines += [f"\\textcharacter{{{ord(c):04X}}}{{{c}}}" for c in unusual if c not in SIGNS]
    if script:
        families = [fonts.BASE, *fonts.coverage(script).files]
        lines.append(f"\\fallbackfonts{{{','.join(re.sub(r'[^-A-Za-z0-9 ]', '', name) for name in families)}}}")
    begin = BEGIN.search(source)
    assert begin
    engine = "% !TeX program = lualatex\n" if script else ""
    return engine + source[: begin.start()] + "\n".join(lines) + "\n\n" + source[begin.start() :]
