import pytest

from ai_scientist_nb.hypotheses.design import stage as design


@pytest.fixture(autouse=True)
def no_typesetting(monkeypatch):
    """The preregistration's PDF and Word files take most of the time of a study that runs in this process."""
    monkeypatch.setattr(design, "typeset", lambda text, *_: text.encode())
    monkeypatch.setattr(design, "power_curve", lambda _: None)
