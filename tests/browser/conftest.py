"""JupyterLab in Chromium. With SCREENSHOTS set to a folder, each test leaves pictures there in both themes."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from support.lab import TOKEN, running_lab
from support.needs import program
from support.platforms import Platforms
from support.scripted import ScriptedModel

PATIENCE_MS = int(os.environ.get("PATIENCE_MS", 240_000))
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def platforms():
    platforms = Platforms()
    yield platforms
    platforms.stop()


@pytest.fixture(scope="module")
def served(tmp_path_factory, platforms):
    model = ScriptedModel()
    environment = model.environment | platforms.environment | {"SCIENTIST_OFFLINE": "1"}
    environment["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("config"))  # Or a standing permission might publish.
    environment["JUPYTER_DATA_DIR"] = os.environ["JUPYTER_DATA_DIR"]  # The tests and the server are one user.
    with running_lab(tmp_path_factory.mktemp("root"), tmp_path_factory.mktemp("home"), environment) as lab:
        yield lab, model
    model.stop()


@pytest.fixture
def lab(served):
    shutil.rmtree(served[0].root / ".scientist", ignore_errors=True)
    return served[0]


@pytest.fixture
def model(served):
    model = served[1]
    model.queue, model.requests = [], []
    model.by_key = {}
    return model


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-gpu"])


class Tab:
    def __init__(self, browser, lab):
        self.context, self.lab = browser.new_context(viewport={"width": 1280, "height": 860}), lab
        self.context.set_default_timeout(PATIENCE_MS)

    def open(self):
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: print(error.stack))
        self.page.goto(f"{self.lab.url}lab?reset&token={TOKEN}")
        self.page.wait_for_function("window.jupyterapp !== undefined")
        self.page.evaluate("jupyterapp.restored")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
        return self.page

    def command(self, name, **arguments):
        self.page.evaluate("([name, args]) => void jupyterapp.commands.execute(name, args)", [name, arguments])

    def open_chat(self, path):
        """Return the new chat, and a function that says something in it."""
        (self.lab.root / path).write_text("{}")
        self.command("docmanager:open", path=path)
        chat = self.page.locator(".jp-MainAreaWidget", has=self.page.locator(".jp-chat-input-container"))
        expect(chat.locator(".jp-chat-input-container")).to_contain_text("Scientist")

        def say(words):
            chat.locator(".jp-chat-input-container").get_by_role("combobox").first.fill(words)
            self.page.keyboard.press("Enter")

        return chat, say

    def look(self, name):
        for theme in ("Dark", "Light") if (folder := os.environ.get("SCREENSHOTS")) else ():
            self.command("apputils:change-theme", theme=f"JupyterLab {theme}")
            expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
            expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
            self.page.screenshot(path=Path(folder) / f"{name}-{theme.lower()}.png")


@pytest.fixture
def tab(browser, lab, request):
    tab = Tab(browser, lab)
    tab.open()
    yield tab
    if folder := os.environ.get("SCREENSHOTS"):
        tab.page.screenshot(path=Path(folder) / f"end-of-{request.node.name[5:25]}.png")
    tab.context.close()
