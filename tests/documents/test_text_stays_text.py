import pytest
from support.pages import compiled, need_cjk_font, pdf_pages, without_tags, word_xml

from ai_scientist_nb.documents import markdown
from ai_scientist_nb.documents.references import escape_around_references
from ai_scientist_nb.errors import BadInput

TYPED = [
    "$5 and $10",
    "50%_a_b_",
    '#1 #read("x")',
    "@zeta [@zeta] a@b.org",
    "<b>bold</b> &amp;",
    r"\input{secret} C:\new \\",
    "*a* `b` ~c~ ^d^ {e} |f|",
    "a--b---c... -1 // x /* y */",
    "![x](secret.png) {{H1.n}}",
    "- 1. = + / term: z",
    "1. first; (x) [y]",
    "it's <1 >2 'q' ?` !`",
]
SCRIPTS = ["Масса тела", "体重測定", "βάρος η²", "Đường ğ"]


def everywhere(texts):
    """Each text as a heading, prose, a cell, a caption and a note; all of them as the title."""
    parts = [f"# {markdown.escape(' '.join(texts))}", f"::: authors\n{markdown.escape(texts[0])}\n:::"]
    for text in texts:
        parts += [f"## {markdown.escape(text)}", markdown.escape(text)]
        parts.append(markdown.table(["Text"], [[text]], text, note=text))
        parts.append(markdown.figure("../figures/narrow.png", text, f"f{len(parts)}", 1, text))
    return "\n\n".join(parts)


def times_in(shown, texts):
    squeezed = "".join(shown.split())
    return {text: min(8, squeezed.count("".join(text.split()))) for text in texts}


@pytest.mark.parametrize("kind", ["pdf", "docx", "html", "text"])
def test_text_appears_as_typed_wherever_it_is_put(paper, kind):
    need_cjk_font()
    made = paper(everywhere(TYPED + SCRIPTS))
    shown = {
        "pdf": lambda: " ".join(pdf_pages(made.as_file("pdf"))),
        "docx": lambda: without_tags(word_xml(made.as_file("docx"))),
        "html": lambda: without_tags(made.as_html()),
        "text": made.as_text,
    }[kind]()
    assert times_in(shown, TYPED + SCRIPTS) == dict.fromkeys(TYPED + SCRIPTS, 8)


@pytest.mark.heavy
@pytest.mark.parametrize(("engine", "texts"), [("pdflatex", TYPED), ("lualatex", [*TYPED, *SCRIPTS[:2]])])
def test_text_appears_as_typed_once_latex_has_compiled_it(paper, tmp_path, engine, texts):
    need_cjk_font()
    pdf, log = compiled(paper(everywhere(texts)).as_file("tex"), tmp_path / "manuscript", engine)
    assert times_in(" ".join(pdf_pages(pdf)), texts) == dict.fromkeys(texts, 8)
    assert "Missing character" not in log


@pytest.mark.heavy
def test_pdflatex_marks_a_script_that_it_cannot_show_and_names_the_remedy(paper, tmp_path):
    source = paper("# A\n\n体 and χ²").as_file("tex")
    pdf, log = compiled(source, tmp_path / "manuscript")
    assert "体 and χ²" in source.decode() and "[U+4F53] and χ" in pdf_pages(pdf)[0] and "LuaLaTeX" in log


@pytest.mark.parametrize(
    "source",
    [
        r"$\input{secret}$",
        r"$\text{\input{secret}}$",
        r"$$x ^^5cinput{secret}$$ {#eq:a}",
        "```\n\\end{verbatim}\\input{secret}\n```",
        "```{=latex}\n\\input{secret}\n```",
        r"\input{secret}",
        r"[a](https://example.org/}\\input{secret})",
    ],
)
def test_an_edited_source_cannot_make_latex_read_a_file(paper, source):
    tex = paper(f"# A\n\n{source}").as_file("tex").decode()
    assert "\\input" not in tex and "^^5c" not in tex


def test_an_edited_source_cannot_put_a_script_in_the_page_or_code_in_the_pdf(paper):
    made = paper('# A\n\n[a]{onclick="x()" typst:text:fill="panic()"} [b](javascript:x()) <script>x()</script>')
    page = made.as_html().partition("<main>")[2].partition("</main>")[0]
    assert "onclick" not in page and "javascript:" not in page and "<script" not in page
    assert "a b <script>x()</script>" in pdf_pages(made.as_file("pdf"))[0]


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("../../outside.png", "outside the study"),
        ("/outside.png", "outside the study"),
        ("http://127.0.0.1:9/a.png", "outside the study"),
        ("../study.toml", "PNG or JPEG"),
        ("absent.png", "missing"),
    ],
)
def test_only_the_studys_own_pictures_are_shown(paper, path, reason):
    with pytest.raises(BadInput, match=reason):
        paper(f"# A\n\n![A picture]({path})").as_file("docx")


def test_a_models_prose_keeps_only_its_conventions_live():
    prose = r"It cost $5 *net* [@zeta; @zeta, p. 2](x), not [@other] or @other: \(a_1\), {{ H1.n }} in @fig:H1."
    assert escape_around_references(prose, ["zeta"]) == (
        r"It cost \$5 *net* [@zeta; @zeta, p. 2]\(x), not \[\@other\] or \@other: $a_1$, {{H1.n}} in @fig:H1."
    )


def test_a_link_cannot_stand_in_for_a_picture(paper, tmp_path, tmp_path_factory):
    (elsewhere := tmp_path_factory.mktemp("elsewhere") / "notes.txt").write_text("private")
    (tmp_path / "figures/wide.svg").symlink_to(elsewhere)
    with pytest.raises(BadInput, match="leads outside the study"):
        paper().as_html()
