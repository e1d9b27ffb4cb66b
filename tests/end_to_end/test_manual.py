import re
import runpy
from types import SimpleNamespace

import pytest
from support.manual import PAGES, text_of
from support.needs import ROOT

import ai_scientist_nb
from ai_scientist_nb.cli.main import COMMANDS
from ai_scientist_nb.jupyter import commands as magics


@pytest.fixture(scope="module")
def generator():
    return SimpleNamespace(**runpy.run_path(str(ROOT / "docs" / "generate.py")))


def test_every_link_leads_to_a_file_and_the_readme_leads_to_every_page():
    def targets(page):
        prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"))
        return {(page.parent / link).resolve() for link in re.findall(r"\]\((?!https?:)([^)#]+)", prose)}

    assert [target for page in PAGES for target in targets(page) if not target.exists()] == []
    assert {page.resolve() for page in PAGES[1:]} - targets(PAGES[0]) == set()


def test_the_manual_lists_every_command():
    listed = (ROOT / "docs" / "reference" / "commands.md").read_text(encoding="utf-8")
    assert [name for name in COMMANDS if not re.search(rf"`(scientist )?{name}\b", listed)] == []


def test_the_manual_lists_every_function():
    listed = (ROOT / "docs" / "reference" / "magics.md").read_text(encoding="utf-8")
    assert [name for name in ai_scientist_nb._FUNCTIONS if not re.search(rf"\b{name}[(`]", listed)] == []


def test_the_manual_lists_every_magic():
    listed = text_of("docs/reference/magics.md")
    assert [name for name in magics.scientist.commands if not re.search(rf"`{name}\b", listed)] == []


def test_every_link_to_a_heading_finds_it():
    def prose(page):
        return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))

    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", prose(page))
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = [
        f"{page.name}: {file}#{anchor}"
        for page in PAGES
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", prose(page))
        if not (target := page.parent / (file or page.name)).exists() or anchor not in anchors(target)
    ]
    assert broken == []


def test_the_generated_pages_are_up_to_date(generator):
    stale = [page.name for page, text in generator.pages().items() if page.read_text(encoding="utf-8") != text]
    assert stale == [], "Run `make docs`."


def test_every_field_has_a_meaning_and_every_meaning_a_field(generator):
    fields = {(*place, name) for model, place in generator.tables().items() for name in model.model_fields}
    meanings = {
        (file, path, name)
        for file in generator.FILES
        for path, table in generator.WORDS[file].items()
        for name, meaning in table.items()
        if meaning
    }
    assert fields == meanings, "Edit docs/meanings.toml."


def test_every_note_on_a_method_is_about_one_that_exists(generator):
    assert generator.WORDS["methods"].keys() <= generator.methods().keys()
