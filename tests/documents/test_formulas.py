"""A formula in the PDF means what its LaTeX means."""

import unicodedata
from types import SimpleNamespace

import pypdfium2
import pytest
from support.pages import pdf_pages


@pytest.fixture
def letters(paper):
    """Where each character of a displayed formula is set."""

    def place(latex):
        page = pypdfium2.PdfDocument(paper(f"# 0\n\n$${latex}$$", []).as_file("pdf"))[0].get_textpage()
        boxes = {}
        for index in range(page.count_chars()):
            code = pypdfium2.raw.FPDFText_GetUnicode(page, index)
            if 0xDC00 <= code < 0xE000:  # The second half of a mathematical letter.
                code = 0x1D400 + code - 0xDC00
            left, bottom, right, top = page.get_charbox(index)
            box = SimpleNamespace(left=left, right=right, bottom=bottom, top=top, height=top - bottom)
            boxes[unicodedata.normalize("NFKC", chr(code))] = box
        return boxes

    return place


def test_a_norm_stays_whole_in_a_fraction(letters):
    found = letters(r"\frac{\lVert A\rVert_2}{\|B\|_3}")
    assert found["A"].bottom > found["B"].top and found["A"].left == pytest.approx(found["B"].left, abs=1)


def test_a_fraction_within_a_denominator_stays_there(letters):
    found = letters(r"\frac{A}{\frac{B}{D}}")
    assert found["A"].height > found["B"].height == pytest.approx(found["D"].height, abs=0.2)


def test_a_case_is_set_off_from_its_condition(letters):
    found = letters(r"\begin{cases}A&B\\C&D\end{cases}")
    assert found["B"].left - found["A"].right > found["A"].height


def test_a_vectors_arrow_is_over_it(letters):
    assert letters(r"\vec{A}B")["B"].left == pytest.approx(letters("AB")["B"].left, abs=1)


def test_every_symbol_can_be_typeset(paper):
    blocks = [(0xA1, 0x100), (0x391, 0x3F7), (0x2010, 0x2060), (0x2100, 0x2400), (0x25A0, 0x2800), (0x2900, 0x2C00)]
    symbols = [chr(code) for block in blocks for code in range(*block) if unicodedata.category(chr(code))[0] in "SLP"]
    lines = [f"${' '.join(symbols[start : start + 20])}$" for start in range(0, len(symbols), 20)]
    lines.append(r"$\sqrt{} \sqrt[3]{} \hat{} \frac{}{} \mathbf{} \overline{} x^{} {}_{a} \binom{}{}$")
    text = "\n\n".join(["# Symbols", r"$a \odot b \otimes c \cap \text{the sect, dot.circle}$", *lines])
    first = pdf_pages(paper(text, []).as_file("pdf"))[0]
    assert first.index("⊙") < first.index("⊗") < first.index("∩") < first.index("the sect,") < first.index("dot.circle")


def test_the_line_that_leads_into_an_equation_stays_on_its_page(paper):
    equation = "**Loss** is defined by\n\n::: {{#eq:e{0} .equation number={0}}}\n$$\\frac{{a}}{{b}}$$\n:::\n\n"
    text = "# Pages\n\n" + "".join("Words.\n\n" * (n % 3) + equation.format(n) for n in range(1, 60))
    pages = pdf_pages(paper(text, []).as_file("pdf"))
    assert len(pages) > 5 and all(page.count("is defined by") == page.count("(") for page in pages)
