"""A person's settings, and the advisor's word on what the code leaves out."""

import pytest
from support.implementing import ADVICE, INSTRUCTION, MEASURE, METHOD, PLAN, TRAIN, request_for, script

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.implement.advisor import advise
from ai_scientist_nb.implement.project import edited_settings
from ai_scientist_nb.implement.record import Blueprint
from ai_scientist_nb.implement.runner import Trained
from ai_scientist_nb.implement.stage import ImplementStage
from ai_scientist_nb.study.folder import Finished, Study
from ai_scientist_nb.study.stage import Stage

FILES = {"method.py": METHOD, "train.py": TRAIN, "measure.py": MEASURE}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"penalty": 1,}', "trailing comma at line 1"),
        ("[1]", "should be an object"),
        ('{"penalty": null}', '"penalty" must be a number'),
        ('{"penalty": NaN}', '"penalty" must be a number'),
        ('{"penalty": 5, "penalti": 1}', 'never reads; did you mean "penalty"'),
        ('{"penalty": 5, "epochs": 9}', "edit train.py"),
        ("{}", 'lacks "penalty"'),
    ],
)
def test_an_edit_of_the_settings_that_could_not_take_effect_is_refused(tmp_path, text, said):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/settings.json").write_text(text)
    with pytest.raises(BadInput, match=said):
        edited_settings(Study(tmp_path), {"penalty": 5, "epochs": 3}, FILES)


@pytest.mark.parametrize(
    ("finding", "line", "is_uncovered"),
    [
        ("in the code", "return (x - mean) / sd", False),
        ("in the code", "return scale(x)", True),
        ("asks for nothing", "", False),
        ("absent", "", True),
    ],
)
def test_a_step_is_called_left_out_only_if_a_second_look_cannot_clear_it(
    sandboxed, tmp_path, model, finding, line, is_uncovered
):
    readings = [{"sentence": "S2", "finding": finding, "line": line}]
    script(model).by_key |= {"doubts": ADVICE | {"uncovered": ["S2"]}, "coverage": {"coverage": readings}}
    with request_for(tmp_path, model).applied() as study, study.changing_state() as state:
        state.finished["literature"] = Finished(time="", release="", inputs={}, outputs=[], notices=[])
    work = ImplementStage(stage := Stage(study, "implement"))
    parts = dict.fromkeys(("data", "model", "training", "testing"), "")
    work.record.idea = INSTRUCTION
    work.record.blueprint = Blueprint(**parts, outputs={}, metrics=PLAN["metrics"], settings={"penalty": 5}, tiny={})
    advice = advise(work.brief, work.advisor, FILES, {}, Trained())
    stage.finish()
    assert advice.given and bool(advice.uncovered) == is_uncovered
