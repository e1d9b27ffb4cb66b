"""What a reader would see in a typeset file."""

import html
import io
import re
import subprocess
import zipfile

import pandas as pd
import pypdfium2

from ai_scientist_nb.documents import fonts
from support.needs import need, program


def need_cjk_font():
    need(not fonts.coverage(["体重測定"]).missing, "no font for Chinese is installed")


def pdf_pages(content):
    return [" ".join(page.get_textpage().get_text_range().split()) for page in pypdfium2.PdfDocument(content)]


def word_xml(content, part="document"):
    return zipfile.ZipFile(io.BytesIO(content)).read(f"word/{part}.xml").decode()


def without_tags(markup):
    markup = re.sub(r"(?s)<(w:instrText|script|style)\b.*?</\1>", "", markup).replace("</w:p>", " ")
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", markup)).split())


def compiled(source, folder, engine="pdflatex"):
    """The PDF and the log, after the second run."""
    (folder / "manuscript.tex").write_bytes(source)
    for _ in range(2):
        line = [program(engine), "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "manuscript.tex"]
        done = subprocess.run(line, cwd=folder, capture_output=True, text=True, errors="replace", timeout=600)
        assert done.returncode == 0, done.stdout[-2000:]
    return (folder / "manuscript.pdf").read_bytes(), (folder / "manuscript.log").read_text(errors="replace")


def through_libreoffice(content, folder, extension):
    (folder / "word.docx").write_bytes(content)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    line = [program("soffice"), profile, "--headless", "--convert-to", extension, "word.docx"]
    subprocess.run(line, cwd=folder, capture_output=True, check=True, timeout=600)
    return (folder / f"word.{extension}").read_bytes()


def readable(name, content):
    """All the text that a file of any kind holds."""
    if name.endswith(".parquet"):
        return pd.read_parquet(io.BytesIO(content)).to_csv()
    if name.endswith(".pdf"):
        return " ".join(" ".join(pdf_pages(content)).split())
    return without_tags(word_xml(content)) if name.endswith(".docx") else content.decode(errors="ignore")
