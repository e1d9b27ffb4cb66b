"""Fixtures for the literature's services and library."""

import pytest
import typst

from ai_scientist_nb.literature.library import Library
from ai_scientist_nb.literature.sources import web as web_module
from ai_scientist_nb.literature.sources.web import Web
from ai_scientist_nb.study.settings import Settings
from support.needs import shared
from support.stand_in import StandIn


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """No embedding model and no cached replies, whatever the developer's cache holds."""
    monkeypatch.setenv("SCIENTIST_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def waits(monkeypatch):
    """The pauses between requests, which pass on a clock of the test's own."""
    asked = []
    monkeypatch.setattr(web_module, "_paces", {})
    monkeypatch.setattr(web_module, "sleep", asked.append)
    monkeypatch.setattr(web_module, "monotonic", lambda: sum(asked))
    return asked


@pytest.fixture
def services(monkeypatch, waits, own_cache):
    """Every service's address points at this."""
    stand_in = StandIn()
    for name, address in stand_in.environment.items():
        monkeypatch.setenv(name, address)
    yield stand_in
    stand_in.stop()


@pytest.fixture
def web(services):
    with Web(Settings(offline=True)) as opened:
        yield opened


@pytest.fixture
def recorded():
    return lambda name: (shared("services/replies") / name).read_bytes()


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "library", offline=True) as opened:
        yield opened


@pytest.fixture(scope="session")
def typeset_pdf():
    """A PDF from Typst's markup."""
    return lambda markup: typst.compile(markup.encode(), ignore_system_fonts=True)
