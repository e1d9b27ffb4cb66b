"""The sealed rows may hold what the explored ones did not."""

import numpy as np
import pytest
from scipy.stats import linregress
from support.exploring import explored, plants
from support.studies import manuscript_in, replace_in, results_in

from ai_scientist_nb.data.raw import raw_frames
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.analysis import AnalysisStage
from ai_scientist_nb.hypotheses.prepare.stage import prepared_tables
from ai_scientist_nb.stats.expressions import matching
from ai_scientist_nb.stats.model_frame import CannotTest
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.kinds import kind_of

PLAN = """
[[variable]]
name = "log_light"
definition = "log(light)"
[[variable]]
name = "centred"
definition = "log_light - mean(log_light)"
[[variable]]
name = "soil"
definition = "mix"
codes = { a = "sand", b = "clay" }
[[exclusion]]
where = "bed == 'glass' and water > 10"
reason = "too wet"
[[hypothesis]]
id = "H1"
statement = "Height rises with light."
formula = "height ~ centred"
test = "linear"
direction = "positive"
where = "bed != 'glass'"
[[hypothesis]]
id = "H2"
statement = "Clay helps."
formula = "height ~ soil"
direction = "clay > sand"
"""


@pytest.fixture
def beds(tmp_path):
    """A table whose glass bed is only in the explored part, and the positions of its sealed rows."""
    seen = raw_frames(explored(tmp_path / "s", plants(), "intake"))["s-plants"].index - 2
    frame = plants().assign(bed=["north", "south"] * 60, mix=["a", "a", "b"] * 40)
    frame.loc[seen[:12], "bed"] = "glass"
    return frame, frame.index.difference(seen)


def with_plan(folder, frame, plan):
    explored(folder, frame, "design").path(layout.PLAN).write_text(plan)


def test_an_infinite_value_a_new_code_and_an_absent_level_cost_no_verdict(beds, tmp_path):
    frame, sealed = beds
    frame.loc[sealed[0], "light"], frame.loc[sealed[1:4], "mix"] = 0, "c"
    with_plan(tmp_path / "s", frame, PLAN)
    study = explored(tmp_path / "s", frame)
    found, rest = results_in(study.root), frame.loc[sealed[1:]]
    assert (found["H1"]["verdict"], found["H1"]["rows_missing"], found["H2"]["rows_missing"]) == ("supported", 1, 3)
    assert found["H1"]["estimate"] == pytest.approx(linregress(np.log(rest.light), rest.height).slope)
    said = " ".join(kind_of(study).report(study).values.values())
    assert "This affected log light in 1 row and soil in 3 rows." in said
    with pytest.raises(BadInput, match="no row holds"):
        matching("bed != 'nroth'", prepared_tables(study)["s-plants"])


@pytest.mark.parametrize(
    ("fault", "mended"),
    [
        (
            'formula = "height ~ bed"\ndirection = "glass > north"',
            'formula = "height ~ bed"\ndirection = "south > north"',
        ),
        ('formula = "height ~ mix"\ntest = "welch_t"', "formula = \"height ~ mix\"\nwhere = \"mix in ['a', 'b']\""),
    ],
    ids=["an absent group", "a new group"],
)
def test_a_test_that_cannot_run_keeps_the_seal_shut_and_its_mended_form_gets_a_verdict(beds, tmp_path, fault, mended):
    frame, sealed = beds
    frame.loc[sealed[:5], "mix"] = "c"
    with_plan(tmp_path / "s", frame, f'[[hypothesis]]\nid = "H1"\nstatement = "It matters."\n{fault}\n')
    with pytest.raises(BadInput, match=r"H1 does not fit the sealed rows.*\nThe seal is still shut"):
        explored(tmp_path / "s", frame)
    study = Study.open(tmp_path / "s")
    assert not study.state.results_seen
    replace_in(study.path(layout.PLAN), fault, mended)
    assert results_in(explored(tmp_path / "s", frame).root)["H1"]["verdict"]


def test_a_spent_seal_is_written_up_though_no_test_gave_a_result(tmp_path, monkeypatch):
    def fail(*_):
        raise CannotTest("the fit did not converge")

    monkeypatch.setattr(AnalysisStage, "_run", fail)
    study = explored(tmp_path / "s", plants(), "document")
    answer = kind_of(study).answer(study)
    assert answer.startswith("Not tested: ") and "the fit did not converge" in answer
    assert "the fit did not converge" in manuscript_in(study.root) and "Explored part" in manuscript_in(study.root)
