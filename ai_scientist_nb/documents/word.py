"""Finish Pandoc's Word file: ruled tables always, and our page style unless the user has their own."""

import copy
import io
import re
import zipfile
from pathlib import Path
from typing import Any

import docx
from docx.enum.section import WD_SECTION
from docx.enum.text import WD_ALIGN_PARAGRAPH as Align
from docx.enum.text import WD_TAB_ALIGNMENT as Tab
from docx.opc.exceptions import OpcError
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Inches, Length, Mm, Pt, RGBColor

from ai_scientist_nb.documents.numbering import CLOSING
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study.sections import DocumentSettings

FONT = "Times New Roman"
PAPERS = {"a4": (Mm(210), Mm(297)), "letter": (Inches(8.5), Inches(11))}
BODY_POINTS = {"preprint": 11, "apa": 12, "two-column": 10}
TEXT = ("Body Text", "First Paragraph", "Compact", "Abstract", "Bibliography", "Block Text", "Keywords")
# The filter brackets whatever spans both columns with paragraphs in these styles.
SPAN_BEGINS, SPAN_ENDS = "Span Begins", "Span Ends"


def check_reference(path: Path) -> None:
    """Check that the user's file of styles is a Word document."""
    try:
        docx.Document(str(path))
    except (OpcError, zipfile.BadZipFile, KeyError, ValueError) as error:
        raise BadInput(f"{path.name} is not a Word document. Save it from Word as .docx.") from error


def edition_of(content: bytes) -> str:
    """Return the mark of the version that a Word file was made from, or "" if it has lost it."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        properties = b"".join(archive.read(name) for name in archive.namelist() if name.startswith("docProps/"))
    return found[1].decode() if (found := re.search(rb">edition-([0-9a-f]{16})<", properties)) else ""


def finished(content: bytes, settings: DocumentSettings | None) -> bytes:
    """Rule the tables of Pandoc's file and, given `settings`, apply our page style."""
    document = docx.Document(io.BytesIO(content))
    if settings:
        _page(document, settings)
        _styles(document, settings.style)
    _columns(document, settings is not None and settings.style == "two-column")
    for table in document.tables:
        _rule(table)
    section = document.sections[-1]
    width = (section.page_width or Inches(8.5)) - 2 * (section.left_margin or Inches(1))
    width = width // 2 - Mm(3) if settings and settings.style == "two-column" else width
    for paragraph in _in_style(document, "Equation"):
        paragraph.paragraph_format.tab_stops.add_tab_stop(Length(width // 2), Tab.CENTER)
        paragraph.paragraph_format.tab_stops.add_tab_stop(Length(width), Tab.RIGHT)
    saved = io.BytesIO()
    document.save(saved)
    return saved.getvalue()


def _element(tag: str, attributes: str = "", inner: str = "") -> Any:
    return parse_xml(f"<w:{tag} {nsdecls('w')} {attributes}>{inner}</w:{tag}>")


def _in_style(document: Any, *names: str) -> list[Any]:
    ids = {style.style_id for style in document.styles if style.name in names}
    return [paragraph for paragraph in document.paragraphs if paragraph._p.style in ids]


def _page(document: Any, settings: DocumentSettings) -> None:
    section, margin = document.sections[0], Mm(18) if settings.style == "two-column" else Mm(25)
    section.page_width, section.page_height = PAPERS[settings.paper]
    section.left_margin = section.right_margin = margin
    section.top_margin = section.bottom_margin = Mm(25)
    section.header_distance = section.footer_distance = Mm(12)
    line = (section.header if settings.style == "apa" else section.footer).paragraphs[0]
    if settings.style == "apa":
        line.style = document.styles["Normal"]
        line.add_run(f"{document.core_properties.subject}\t")
        line.paragraph_format.tab_stops.add_tab_stop(Length(section.page_width - 2 * margin), Tab.RIGHT)
    else:
        line.alignment = Align.CENTER
    line._p.append(_element("fldSimple", 'w:instr="PAGE"', "<w:r><w:t>1</w:t></w:r>"))


def _styles(document: Any, style: str) -> None:
    by_name = {each.name.casefold(): each for each in document.styles}
    apa, body = style == "apa", BODY_POINTS[style]

    def restyle(name: str, size: float, bold: bool = False, italic: bool = False, **layout: Any) -> None:
        if (found := by_name.get(name.casefold())) is None:
            return
        for themed in found.element.xpath(".//w:rFonts | .//w:color | ./w:rPr/w:spacing"):
            themed.getparent().remove(themed)
        found.font.name, found.font.size, found.font.color.rgb = FONT, Pt(size), RGBColor(0, 0, 0)
        found.font.bold, found.font.italic = bold, italic
        for key, value in layout.items():
            setattr(found.paragraph_format, key, value)

    def spaced(before: float, after: float) -> dict[str, Any]:
        if apa:
            return {"line_spacing": 2.0, "space_before": 0, "space_after": 0}
        return {"line_spacing": 1.05, "space_before": Pt(before), "space_after": Pt(after)}

    single: dict[str, Any] = {"line_spacing": 1.0, "first_line_indent": 0, "alignment": Align.LEFT}
    centred: dict[str, Any] = {"alignment": Align.CENTER, "first_line_indent": 0}
    small = min(body - 1, 10)
    restyle("Normal", body)
    for name in TEXT:
        indent = Inches(0.5) if apa and name in ("Body Text", "First Paragraph", "Keywords") else 0
        restyle(name, body - (name in ("Abstract", "Keywords") and not apa), first_line_indent=indent, **spaced(0, 6))
    restyle("Bibliography", body if apa else small, left_indent=Inches(0.4), first_line_indent=Inches(-0.4))
    restyle("Title", body if apa else 17, True, False, **centred | spaced(0, 12) | {"space_before": Pt(72 * apa)})
    restyle("Author", body, **centred, **spaced(0, 4))
    restyle("Affiliation", body if apa else small, **centred, **spaced(0, 2))
    restyle("Abstract Title", body, True, page_break_before=apa, **centred, **spaced(14, 4))
    restyle("Heading 1", body + 2 * (not apa), True, alignment=Align.CENTER if apa else Align.LEFT, **spaced(16, 6))
    restyle("Heading 2", body, True, **spaced(12, 4))
    restyle("Heading 3", body, apa, True, **spaced(10, 3))
    restyle("Equation", body, **single, space_before=Pt(6), space_after=Pt(10))
    for name in ("Table Caption", "Image Caption"):
        above = apa or name == "Table Caption"
        gaps: dict[str, Any] = {"space_before": Pt(12 if above else 2), "space_after": Pt(5 if above else 12)}
        restyle(name, body if apa else small, keep_with_next=above, keep_together=True, **single, **gaps)
    restyle("Captioned Figure", body, keep_with_next=True, line_spacing=1.0, space_before=Pt(8), **centred)
    restyle("Note", small if apa else small - 1, keep_together=True, **single, space_before=Pt(4), space_after=Pt(12))
    for name, size in (("Table Text", 8.5), ("Small Table Text", 7)):
        restyle(name, size, line_spacing=1.0, first_line_indent=0, space_before=Pt(2), space_after=Pt(2))
    by_name["hyperlink"].font.color.rgb = RGBColor(0, 0, 0)
    start_pages = [CLOSING.removeprefix("## "), *((document.core_properties.title, "References") if apa else ())]
    for paragraph in _in_style(document, "Heading 1"):
        paragraph.paragraph_format.page_break_before = paragraph.text in start_pages


def _columns(document: Any, wanted: bool) -> None:
    last = document.sections[-1]._sectPr

    def section(columns: int) -> Any:
        properties = copy.deepcopy(last)
        properties.start_type = WD_SECTION.CONTINUOUS
        properties.append(_element("cols", f'w:num="{columns}" w:space="340"'))
        return properties

    for mark in _in_style(document, SPAN_BEGINS, SPAN_ENDS):
        if wanted:
            mark.clear().paragraph_format.line_spacing = Pt(1)
            mark._p.set_sectPr(section(2 if mark.style.name == SPAN_BEGINS else 1))
        else:
            mark._p.getparent().remove(mark._p)
    if wanted:
        last.getparent().replace(last, section(2))


def _rule(table: Any) -> None:
    """Three rules and no others. No row splits, and a short table stays on one page with its note."""
    rows = table._tbl.tr_lst
    sides = "".join(f'<w:{side} w:w="60" w:type="dxa"/>' for side in ("left", "right"))
    table._tbl.tblPr.insert_element_before(_element("tblCellMar", inner=sides), "w:tblLook", "w:tblCaption")
    for row, edges in ((rows[0], ("top", "bottom")), (rows[-1], ("bottom",)))[: len(rows)]:
        lines = "".join(f'<w:{edge} w:val="single" w:sz="6" w:space="0" w:color="000000"/>' for edge in edges)
        for cell in row.tc_lst:
            cell.get_or_add_tcPr().append(_element("tcBorders", inner=lines))
    for number, row in enumerate(rows):
        row.get_or_add_trPr().insert(0, _element("cantSplit"))
        if len(rows) <= 14 or number < 3 or number >= len(rows) - 2:
            for paragraph in row.iter(qn("w:p")):
                paragraph.get_or_add_pPr().keepNext_val = True
