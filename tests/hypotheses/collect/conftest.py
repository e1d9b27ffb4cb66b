from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from support.platforms import URL, Platforms

from ai_scientist_nb.common.intake import make_codebook
from ai_scientist_nb.errors import NeedsPerson
from ai_scientist_nb.hypotheses.collect import control, drafting, dry_run, permission
from ai_scientist_nb.hypotheses.design import stage as design
from ai_scientist_nb.pipeline.stages import stage_notebook
from ai_scientist_nb.platforms import client
from ai_scientist_nb.study import layout, stage
from ai_scientist_nb.study.answers import answer, questions_of
from ai_scientist_nb.study.next_steps import FollowUp, FollowUps
from ai_scientist_nb.study.questions import LETTERS
from ai_scientist_nb.study.recruitment import Recruitments, money
from ai_scientist_nb.study.request import Request

HYPOTHESIS = """
[[hypothesis]]
id = "H1"
statement = "Cues raise recall."
formula = "recall ~ cue"
direction = "cued > uncued"
test = "welch_t"
subject = "participant"
"""
TERMS = {"platform": '"prolific"', "url": f'"{URL}"', "minutes": 20, "hourly_pay": 12, "n": 40, "budget": 500}
TERMS["ethics_approval"] = '"REF-1"'


class Lab:
    """One study, taken as far as its collection with no kernel, and with only the lock of the design stage."""

    def __init__(self, folder):
        self.folder, self.people = folder / "study", 0

    def plan(self, more="", hypothesis=HYPOTHESIS, settings=None, **terms):
        lines = [f"{key} = {value}" for key, value in (TERMS | terms).items() if value is not None]
        (file := self.folder.with_name("plan.toml")).write_text("\n".join([hypothesis, "[collection]", *lines, more]))
        request = Request(self.folder, plan=file, settings={"model": "none", "offline": True} | (settings or {}))
        with request.applied(needs_data=False) as self.study:
            pass
        return self._lock()

    def follow_up(self, *without):
        """The same again as a second experiment, without some of its lines."""
        lines = self.study.text(layout.PLAN).replace("H1", "H2").splitlines()
        self.study.path("plan-2.toml").write_text("\n".join(line for line in lines if not line.startswith(without)))
        self.study.write(layout.FOLLOW_UPS, FollowUps(drafts=[FollowUp(author="a person")]).encoded())
        self.study.change_settings({"max_experiments": 2})
        return self._lock(experiments=2)

    def _lock(self, experiments=1):
        with closing(stage._writer):
            return self._designed(experiments)

    def _designed(self, experiments):
        for name in ("intake", "literature", "ideas", "design"):
            begun = stage.Stage(self.study, name, redo=True)
            if name == "intake":
                make_codebook(begun)
            for number in range(1, experiments + 1) if name == "design" else []:
                designing = design.DesignStage(begun, number)
                designing.lock(plan := designing.draft())
                designing.power(plan)
            self.study.write(layout.notebook(name), b"{}")
            begun.finish()
        return self

    def folder_plan(self, more="", **terms):
        return self.plan(more, **dict.fromkeys(TERMS) | {"platform": '"folder"'} | terms)

    def run(self):
        """What the stage says as it stops for a person, or None if it finishes."""
        variables = {}
        try:
            for cell in (cell for cell in stage_notebook("collect", self.study).cells if cell.cell_type == "code"):
                exec(cell.source, variables)
                variables |= {"study": str(self.study.root), "redo": True} if cell.id == "parameters" else {}
        except NeedsPerson as waiting:
            return str(waiting)
        finally:
            stage._writer.close()
        return None

    def publish(self):
        self.run()
        return control.publish(self.study, money(self.record.due))

    @property
    def record(self):
        return Recruitments.of(self.study).experiments[-1]

    @property
    def problems(self):
        return sorted(problem.kind for problem in self.record.problems)

    def put(self, name, content):
        (self.folder / "incoming").mkdir(exist_ok=True)
        (self.folder / "incoming" / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def answer(self, words):
        """Choose the option of the one open question whose text has these words."""
        [question] = questions_of(self.study).open
        [letter] = [letter for letter, option in zip(LETTERS, question.options, strict=False) if words in option.text]
        answer(self.study, {question.id: letter})
        return self

    def sessions(self, count, rows=4):
        self.people += count
        return [
            pd.DataFrame({"cue": ["cued", "uncued"][person % 2], "recall": 70.125 + person + np.arange(rows) / 8})
            for person in range(self.people - count, self.people)
        ]


@pytest.fixture
def platforms(monkeypatch):
    serving = Platforms()
    for name, value in serving.environment.items():
        monkeypatch.setenv(name, value)
    yield serving
    serving.stop()


@pytest.fixture
def lab(tmp_path, monkeypatch, platforms):
    monkeypatch.setattr(permission, "user_config_path", lambda _: tmp_path / "config")
    monkeypatch.setattr(client, "FIRST_WAIT_S", 0)
    monkeypatch.setattr(drafting, "SETTLING_S", 0)
    monkeypatch.setattr(dry_run, "SIMULATIONS", 5)
    monkeypatch.setattr(dry_run, "SECONDS", 1000)
    monkeypatch.setattr(design, "power_curve", lambda _: None)
    yield Lab(tmp_path)
    stage._writer.close()
