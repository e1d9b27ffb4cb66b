"""The examples in the manual, and a folder with the files that they name."""

import re
import shlex

import numpy as np
import pandas as pd
import pypandoc
import pyreadstat
import typst
from PIL import Image

from support import implementing
from support.needs import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# The folder in which the tutorial's reader works.
HOME = "/home/you/tutorial"
PLAN = '[[hypothesis]]\nid = "H1"\nstatement = "Sleep differs."\nformula = "sleep ~ shift"\ntest = "welch_t"\n'
TERMS = '[collection]\nplatform = "folder"\nsource = "lab"\nn = 40\n'
REPORT = "The groups differed, t(28) = 2.20, p = .036."


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(f"(?s)```{language}\n(.*?)```", text_of(page))


def transcript(page):
    """Each command of the page's console blocks as a list of words, with the output that is shown under it."""
    steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")))
    return [(shlex.split(line), shown) for line, shown in steps]


def notebook_cells(page):
    """Each cell of the page's IPython blocks, with the output that is shown under it."""
    cell = r"(?m)^In \[\d+\]: (.*\n(?:   \.\.\.: .*\n)*)((?:(?!In \[).*\n)*)"
    cells = re.findall(cell, "".join(blocks(page, "ipython")))
    return [(source.replace("   ...: ", ""), shown) for source, shown in cells]


def as_shown(printed, shown):
    """The output as a page would give it: with its timings, and with "..." for the lines that it leaves out."""
    lines = [re.sub(r"in\\ \d+\\ s", r"in \\d+ s", re.escape(line)) for line in shown.strip().splitlines()]
    pattern = "".join(r"(?:.*\n)*" if line == re.escape("...") else rf"{line} *\n" for line in lines)
    return shown.strip() if re.fullmatch(pattern, f"{printed.strip()}\n") else printed.strip()


def save_files(page, folder):
    """Write each block that the page says to save under a name."""
    for name, text in re.findall(r"(?s)Save\s+\w+\s+as\s+`([\w.]+)`:\n\n```\w+\n(.*?)```", text_of(page)):
        (folder / name).write_text(text, encoding="utf-8")


def quotations(page):
    """The page's block quotations, which are from a manuscript, each on one line."""
    return [" ".join(re.sub("(?m)^> ", "", each).split()) for each in re.findall(r"(?m)(?:^> .*\n)+", text_of(page))]


def commands(page, programs=("scientist",)):
    """Each as a list of words."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True) for line in lines if line.partition(" ")[0] in programs]


def stock(folder, competition=False):
    """A competition's test file has no target."""
    random = np.random.default_rng(0)
    people = pd.DataFrame({"shift": ["day", "night"] * 20, "sleep": random.normal([7.5, 6] * 20).round(1)})
    rows = pd.DataFrame(random.normal(size=(150, 2)), columns=["a", "b"]).assign(Id=range(150))
    for target in ("redshift", "price", "SalePrice"):
        rows[target] = rows.a + random.normal(size=150)
    tables = {
        "sleep": people,
        "trials": people,
        "train": rows[:120],
        "test": rows[120:].drop(columns=["SalePrice"] * competition),
    }
    tables["sample_submission"] = rows[120:][["Id"]].assign(SalePrice=0)
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    pyreadstat.write_sav(people, folder / "survey.sav")

    for name in ("lab", "pdfs", "papers", "code/vq-vae", "images/0", "images/1"):
        (folder / name).mkdir(parents=True)
    for number, pixels in enumerate(random.integers(256, size=(40, 4, 4), dtype=np.uint8)):
        Image.fromarray(pixels).save(folder / "images" / str(number % 2) / f"{number}.png")
    texts = {
        "plan.toml": PLAN,
        "recruit.toml": PLAN + TERMS,
        "terms.toml": TERMS,
        "many.csv": "name,data,plan\nsleep,sleep.csv,plan.toml\n",
        "notes.md": "Sleep is in hours.",
        "method.md": implementing.INSTRUCTION,
        "paper.tex": REPORT,
        "zotero.bib": "@article{rest, title={Rest and shift work}, author={{Example Group}}, year={2020}}",
        "code/vq-vae/method.py": implementing.METHOD,
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    for name in ("paper.pdf", "pdfs/paper.pdf", "papers/paper.pdf"):
        typst.compile(f"= A study of sleep\n{REPORT * 20}".encode(), output=folder / name)
    pypandoc.convert_text(REPORT, "docx", "markdown", outputfile=folder / "paper.docx")
