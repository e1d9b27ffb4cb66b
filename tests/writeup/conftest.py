import re

import pytest
from support.papers import paper
from support.studies import PLAN, run_in_process

from ai_scientist_nb.literature.library import Library
from ai_scientist_nb.literature.paper import Author, Paper

UNSETTLED = """
[[hypothesis]]
id = "H2"
statement = "Body mass changed over the years."
formula = "body_mass_g ~ year"
test = "pearson"
where = "species == 'Chinstrap'"
"""
ABSTRACT = "In a colony of 40 gulls, males fed further from the nest than females did."


class Writer:
    """A scripted writer and reviewer. A test changes `texts`, `mended`, `points` or `answers`, and calls `run`."""

    def __init__(self, model, folder):
        self.model, self.folder, self.plan = model, folder, PLAN + UNSETTLED
        self.texts, self.mended, self.points, self.answers = {}, {}, [], []
        self.edits = []
        model.by_key = {
            "paper": lambda _: paper(self.texts),
            "edits": lambda _: {"edits": self.edits},
            "sentences": self._sentences,
            "points": lambda _: {"points": self.points},
            "answers": lambda _: {"answers": self.answers},
        }

    def run(self, until="review", **settings):
        settings |= {"model": "scripted", "base_url": self.model.url}
        if not self.folder.exists():
            run_in_process(self.folder, self.plan, until="intake", **settings)
            with Library(self.folder, offline=True) as library:
                gulls = Paper(
                    title="Body mass of male gulls", authors=[Author(family="Abel")], year=2015, abstract=ABSTRACT
                )
                library.add(gulls.model_copy(update={"files": ["gulls.bib"]}))
        self.study = run_in_process(self.folder, self.plan, until=until, **settings)
        return self.study.text("manuscript/source.md")

    def _sentences(self, prompt):
        faulty = re.findall(r"(?m)^(\d+)\. In [\w-]+: (.*)", prompt)
        return {"sentences": [{"number": int(n), "sentence": self.mended.get(said, said)} for n, said in faulty]}


@pytest.fixture
def writer(model, tmp_path, monkeypatch):
    monkeypatch.setenv("SCIENTIST_CACHE", str(tmp_path / "cache"))  # So that the search is by keyword everywhere.
    return Writer(model, tmp_path / "study")
