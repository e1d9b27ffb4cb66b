import json

import pytest
from support.studies import PLAN, replace_in, results_in, run_in_process, scientist

from ai_scientist_nb.errors import BadInput, NeedsPerson
from ai_scientist_nb.execution.notebooks import as_error
from ai_scientist_nb.execution.workbench import CellOutcome
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.pipeline import pauses


@pytest.fixture
def study(tmp_path):
    return run_in_process(tmp_path / "s", PLAN, until="design", pause_after=["design"])


def passes(study, stage="design"):
    try:
        with pauses.attended(study, stage):
            return True
    except NeedsPerson:
        return False


@pytest.mark.heavy
def test_a_pause_on_the_command_line_holds_until_approval_and_takes_the_edited_plan(tmp_path):
    (tmp_path / "plan.toml").write_text(PLAN)
    flags = ["--plan", "plan.toml", "--data", "example:penguins", "--model", "none", "--offline", "--out", "s"]
    done = scientist("run", *flags, "--pause-after", "design", "--pause-after", "analysis", cwd=tmp_path)
    assert done.returncode == 3 and "scientist approve" in done.output, done.output
    assert scientist("run", "--out", "s", cwd=tmp_path).returncode == 3 and not (tmp_path / "s/results.json").exists()
    replace_in(tmp_path / "s/plan.toml", "direction", "where = \"species == 'Gentoo'\"\ndirection")
    done = scientist("approve", "s", cwd=tmp_path)
    assert done.returncode == 3 and "Paused after analysis" in done.output, done.output
    assert results_in(tmp_path / "s")["H1"]["n"] == 119


def test_an_approval_lapses_when_what_was_approved_changes(study):
    assert not passes(study)
    pauses.approve(study)
    assert passes(study)
    with pytest.raises(BadInput, match="not waiting"):
        pauses.approve(study)
    replace_in(study.path("plan.toml"), "male > female", "female > male")
    assert not passes(study)


def test_guidance_reaches_the_prompts_of_its_stage_alone_and_makes_it_run_again(study, model):
    passes(study)
    pauses.guide(study, "Use rank tests.")
    settings = study.settings.updated({"model": "scripted", "base_url": model.url}, "")
    for stage in ("design", "ideas"):
        Model("design", settings, study.journal, stage).ask("Plan it.", {}, 10)
    assert ["Use rank tests." in prompt for prompt in model.prompts] == [True, False]
    assert study.changed_inputs("design") and not study.changed_inputs("ideas")


def test_a_stage_that_makes_no_progress_asks_and_the_answer_is_recorded(study):
    with pytest.raises(NeedsPerson, match=r"no progress.*no usable reply"), pauses.attended(study, "prepare"):
        raise as_error(CellOutcome.stopped("Refused", "m gave no usable reply").failure, "prepare")
    pauses.guide(study, "Score the items first.")
    (exchange,) = json.loads(study.text("records/exchanges.json"))["exchanges"]
    assert (exchange["kind"], exchange["guidance"]) == ("no progress", {"prepare": "Score the items first."})


@pytest.mark.parametrize(("words", "stage"), [("Be brief.", "desing"), (" ", "design"), ("Be brief.", None)])
def test_bad_guidance_changes_nothing(study, words, stage):
    before = study.text("study.toml")
    with pytest.raises(BadInput):
        pauses.guide(study, words, stage)
    assert study.text("study.toml") == before


def test_a_plan_edit_never_overwrites_another(study):
    with pytest.raises(BadInput, match="has changed"):
        pauses.edit_plan(study, "alpha = 0.01\n" + PLAN, shown="an older plan")
    assert study.text("plan.toml") == PLAN
