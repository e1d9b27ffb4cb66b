import re

from support.manual import PAGES
from support.needs import ROOT

import ai_scientist_nb
from ai_scientist_nb.cli.main import COMMANDS


def test_every_link_leads_to_a_file_and_the_readme_leads_to_every_page():
    def targets(page):
        prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"))
        return {(page.parent / link).resolve() for link in re.findall(r"\]\((?!https?:)([^)#]+)", prose)}

    assert [target for page in PAGES for target in targets(page) if not target.exists()] == []
    assert {page.resolve() for page in PAGES[1:]} - targets(PAGES[0]) == set()


def test_the_manual_lists_every_command():
    listed = (ROOT / "docs" / "studies.md").read_text(encoding="utf-8")
    assert [name for name in COMMANDS if not re.search(rf"`(scientist )?{name}\b", listed)] == []


def test_the_manual_lists_every_function():
    listed = (ROOT / "docs" / "jupyter.md").read_text(encoding="utf-8")
    assert [name for name in ai_scientist_nb._FUNCTIONS if not re.search(rf"\b{name}[(`]", listed)] == []
