import re
import shutil

import nbformat
import pandas as pd
import pytest
from playwright.sync_api import expect
from support.lab import until
from support.platforms import URL
from support.stored_search import CANDIDATES, stored_search
from support.studies import PENGUINS, PLAN, results_in

pytestmark = pytest.mark.heavy
QUESTION = "Are <b>males</b> heavier?"
COLLECTING = f"""question = "Is recall above zero?"

[[hypothesis]]
id = "H1"
statement = "Recall is above zero."
formula = "recall ~ 1"
subject = "participant"

[collection]
platform = "prolific"
url = "{URL}"
minutes = 20
hourly_pay = 12
n = 40
budget = 500
ethics_approval = "REF-1"
"""


def test_a_study_goes_from_the_launcher_through_a_pause_and_a_closed_tab_to_a_cell(tab, lab):
    page = tab.page
    shutil.copy(PENGUINS, lab.root)
    (lab.root / "plan.toml").write_text(PLAN)
    page.locator(".jp-LauncherCard", has_text="Study").press("Enter")
    expect(page.get_by_label("Question")).to_be_focused()
    page.keyboard.type(QUESTION)
    page.keyboard.press("Tab")
    page.keyboard.type("pengins.csv")
    page.get_by_label("Plan (optional)").fill("plan.toml")
    page.get_by_label("Model", exact=True).fill("none")
    expect(page.get_by_role("checkbox", name="design")).to_be_checked()
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert").filter(has_text='did you mean "penguins.csv"')).to_be_visible()
    tab.look("form")
    page.get_by_role("button", name="Browse for the data").click()
    page.locator(".jp-Dialog").get_by_text("penguins.csv").click()
    page.locator(".jp-Dialog").get_by_role("button", name="Select").click()
    page.get_by_role("button", name="Start the study").click()

    panel = page.get_by_role("region", name="Studies")
    expect(panel.get_by_role("status")).to_contain_text("Paused after design")
    expect(panel.get_by_role("heading", level=2)).to_have_text(QUESTION)
    plan = panel.get_by_label("The plan")
    plan.fill(PLAN + "where = \n")
    panel.get_by_role("button", name="Save, approve and go on").press("Enter")
    expect(panel.get_by_role("alert")).to_contain_text("plan.toml cannot be read")
    plan.fill(PLAN + "where = \"species == 'Gentoo'\"\n")
    tab.look("paused")
    panel.get_by_role("button", name="Save, approve and go on").press("Enter")
    panel.get_by_role("button", name="Stop").click()
    panel.get_by_role("button", name="Resume").click()
    expect(panel.get_by_role("progressbar")).to_be_visible()
    tab.look("running")
    page.close()

    (study,) = (lab.root / "studies").glob("are-*")
    until(lambda: lab.ask(f"ai-scientist-nb/study?path=studies/{study.name}")[1]["state"] != "running")
    assert results_in(study)["H1"]["n"] == 119
    page = tab.open()
    page.keyboard.press("Control+Shift+Y")
    panel = page.get_by_role("region", name="Studies")
    expect(panel.get_by_role("status")).to_contain_text("Finished")
    expect(panel.get_by_role("heading", name="Results")).to_be_attached()
    panel.get_by_role("button", name=re.compile("H1.*supported")).press("Enter")
    expect(page.locator(".jp-Notebook .jp-Cell.jp-mod-active")).to_contain_text('"H1"')
    assert (
        page.evaluate("jupyterapp.shell.currentWidget.content.activeCell.model.id") == results_in(study)["H1"]["cell"]
    )
    panel.get_by_role("button", name="Verify").click()
    expect(panel.get_by_role("status")).to_contain_text("came out as stored")
    tab.look("finished")


def test_the_persona_starts_a_study_reports_and_links_to_a_cell(tab, lab):
    page = tab.page
    (lab.root / "chats").mkdir()
    (lab.root / "chats" / "mine.toml").write_text(PLAN)
    chat, say = tab.open_chat("chats/talk.chat")
    say("start example:penguins mine.toml model=none pause_after=analysis")
    expect(chat).to_contain_text("I have started chats/studies/mine")
    expect(chat).to_contain_text("Supported. t(323.9) = 8.55")
    say("How many penguins were in the sample?")
    answer = chat.get_by_role("listitem").filter(has_text="n = 333")
    expect(answer).to_be_visible()
    tab.look("persona")
    answer.get_by_role("link", name="Open its cell").click()
    expect(page.locator(".jp-Notebook .jp-Cell.jp-mod-active")).to_contain_text('"H1"')


def test_a_searchs_standings_are_live_in_the_panel_and_the_notebook(tab, lab):
    page, folder = tab.page, lab.root / "homes"
    with stored_search(folder, CANDIDATES[:4]).writing():
        page.keyboard.press("Control+Shift+Y")
        panel = page.get_by_role("region", name="Studies")
        panel.get_by_label("Study", exact=True).select_option("homes")
        expect(panel.get_by_role("status")).to_contain_text("Running")
        expect(panel.get_by_role("row").first).to_contain_text("Gradient boosting")
        cell = nbformat.v4.new_code_cell("%load_ext ai_scientist_nb\n%scientist watch homes")
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=kernel), lab.root / "watch.ipynb")
        tab.command("docmanager:open", path="watch.ipynb")
        page.wait_for_function("jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'")
        tab.command("notebook:run-all-cells")
        card = page.locator(".jp-OutputArea")
        expect(card).to_contain_text("1 scored, 1 failed")

        stored_search(folder)
        for place in (panel, card):
            expect(place.get_by_role("row").first).to_contain_text("Weighted neighbours")
            expect(place).to_contain_text("Ridge on <b>logs</b>")
            expect(place.get_by_role("img", name="Progress").locator("circle")).to_have_count(5)
            expect(place.get_by_role("img", name="Lineage").locator("rect")).to_have_count(6)
        tab.look("search")
    expect(card.get_by_role("link", name="Weighted neighbours")).to_be_visible()
    panel.get_by_role("img", name="Lineage").get_by_text("C3", exact=True).click()
    expect(page.get_by_text("The notebook of C3").last).to_be_visible()


def test_a_draft_is_published_at_the_amount_typed_and_then_paused_and_stopped(tab, lab, platforms):
    page = tab.page
    (lab.root / "recruit.toml").write_text(COLLECTING)
    order = {"plan": "recruit.toml", "settings": {"model": "none"}}
    assert lab.ask("ai-scientist-nb/studies", order) == (200, {"path": "studies/recruit"})
    page.keyboard.press("Control+Shift+Y")
    panel = page.get_by_role("region", name="Studies")
    panel.get_by_label("Study", exact=True).select_option("studies/recruit")
    expect(panel.get_by_role("status")).to_contain_text("Nothing is spent until")
    expect(panel).to_contain_text("213.33 GBP, with fees")  # Forty places at 4.00, and a third more.
    tab.look("draft")
    (listed,) = platforms.studies
    panel.get_by_role("button", name="Publish").click()
    page.keyboard.type("21.33\n")
    expect(panel.get_by_role("alert")).to_contain_text("Nothing was published")
    assert listed["status"] == "UNPUBLISHED"
    panel.get_by_label("Type 213.33 to confirm").fill("213.33")
    tab.look("confirming")
    panel.get_by_role("button", name="Pay and publish").click()
    expect(panel.get_by_role("status")).to_contain_text("Collecting data")
    assert listed["status"] == "ACTIVE"

    platforms.take_part([pd.DataFrame({"recall": [n, n + 1.0]}) for n in range(3)])
    platforms.take_part([None], saves=False)
    panel.get_by_role("button", name="Check now").click()
    expect(panel).to_contain_text("3 of 40 usable sessions")
    tab.look("collecting")
    panel.get_by_role("button", name="Pause").click()
    expect(panel.get_by_role("status")).to_contain_text("Recruiting is paused")
    assert listed["status"] == "PAUSED"
    panel.get_by_role("button", name="Resume recruiting").click()
    expect(panel.get_by_role("status")).to_contain_text("Collecting data")
    panel.get_by_role("button", name="Stop recruiting").click()
    assert listed["status"] == "ACTIVE"
    panel.get_by_role("button", name="Stop for good").click()
    expect(panel.get_by_role("button", name="Go on without")).to_be_visible()
    assert listed["status"] == "AWAITING REVIEW"
    tab.look("stopped")
