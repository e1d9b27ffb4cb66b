import pytest
from support.studies import replace_in, results_in, run_in_process
from support.truths import PLAN, exactly, saved

from ai_scientist_nb.errors import BadInput, NeedsPerson
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.next_steps import FollowUps, NextSteps
from ai_scientist_nb.study.results import Powers

PREPARED = (
    PLAN
    + """table = "kept"

[[exclusion]]
where = "participant == 'p0000'"
reason = "A pilot"

[[table]]
name = "kept"
source = "first"
where = "recall > 0"
"""
)
TERMS = {"platform": "prolific", "url": "https://example.org/task", "minutes": 20, "hourly_pay": 12}
IDEA = {"statement": "Recall is worse with a misleading cue.", "columns": ["recall", "cue"]}
PROTOCOL = dict.fromkeys(["design", "randomization", "blinding", "collection"], "As before.") | {
    "study_type": "experiment",
    "factors": [{"name": "cue", "levels": 2, "within_subjects": False, "manipulated": True}],
    "attrition": 0,
}


def run(tmp_path, d, plan=PLAN, more=(), until="decide", **settings):
    data = [saved(exactly(40, d), tmp_path / "first.csv"), *more]
    return run_in_process(tmp_path / "s", plan, data, until, **settings)


def decided(study):
    return study.load(NextSteps, layout.NEXT).experiments


@pytest.fixture
def settings(model):
    model.by_key = {
        "rationale": {"rationale": "A cue may mislead.", "ideas": [IDEA]},
        "study_type": PROTOCOL,
        "formula": {"formula": "recall ~ cue", "test": "welch_t"},
    }
    given = {"experiment_1": {"given_data": "analyse"}}
    return {"model": "scripted", "base_url": model.url, "effort": "quick", "sessions": given}


@pytest.mark.parametrize("name", ["none", "builtin"])
def test_an_ordinary_study_goes_on_and_pays_nothing(tmp_path, name):
    run(tmp_path, -1, until="analysis")
    study = run(tmp_path, -1, model=name)
    (evaluation,) = decided(study)
    assert (evaluation.branch, evaluation.action, evaluation.proposal) == ("new_theory", "stop", None)
    assert not study.journal.calls() and not study.has(layout.FOLLOW_UPS)


def test_an_imprecise_result_is_repeated_on_a_larger_sample_under_its_own_lock(tmp_path):
    study = run(tmp_path, 0.75, PREPARED, max_experiments=2)
    first, registered = study.load(Lock, layout.LOCK), study.text(layout.PREREGISTRATION)
    with pytest.raises(NeedsPerson, match=r"Experiment 2 is planned in plan-2\.toml.*--data experiment_2\.csv"):
        run(tmp_path, 0.75, PREPARED, until=None, max_experiments=2)
    assert study.load(Powers, layout.POWER).hypotheses["H2"].needed == pytest.approx(3.4 * 39, rel=0.1)
    assert "no data when this plan was locked" in study.text("preregistration-2/preregistration.md")
    with pytest.raises(BadInput, match=r"same file as data/first\.csv"):
        run(tmp_path, 0.75, PREPARED, [saved(exactly(40, 0.75), tmp_path / "experiment_2.csv")])

    run(tmp_path, 0.75, PREPARED, [saved(exactly(130, 0.6, 1), tmp_path / "experiment_2.csv")])
    lock, results = study.load(Lock, layout.LOCK), results_in(study.root)
    assert lock.experiments[0] == first and study.text(layout.PREREGISTRATION) == registered
    assert not lock.deviations() and not lock.experiments[1].on_existing_data
    # Each has the exclusion, and is a family of its own.
    assert [(each["n"], each["verdict"], each["p_adjusted"] == each["p"]) for each in results.values()] == [
        (39, "supported", True),
        (129, "supported", True),
    ]
    assert [variant["n"] for variant in results["H2"]["robustness"]] == [130]
    assert [(each.branch, each.action) for each in decided(study)] == [
        ("more_precision", "follow_up"),
        ("complete", "stop"),
    ]

    replace_in(study.path("plan-2.toml"), "cue > none", "none > cue")
    results = results_in(run_in_process(study.root, data=(), until="analysis").root)
    assert results["H1"]["verdict"] == "supported" and results["H2"]["exploratory"]


def test_a_follow_up_without_data_can_be_called_off_and_that_is_disclosed(tmp_path):
    run(tmp_path, 0.7, max_experiments=2)
    run(tmp_path, 0.7, until="design")
    study = run(tmp_path, 0.7, max_experiments=1)
    assert len(study.load(Lock, layout.LOCK).experiments) == 1
    assert decided(study)[0].reason == "Experiment 2 was planned, and called off before it had any data."


def test_the_model_fills_in_the_branch_and_its_new_design_never_gets_the_old_task(model, settings, tmp_path):
    model.queue = [{"rationale": "Recall fell by 31%, as Zorblatt et al. found.", "ideas": [IDEA]}]
    study = run(tmp_path, -1, max_experiments=2, collection=TERMS, **settings)
    assert "calls for a new theory" in model.prompts[0] and "contradicted" in model.prompts[0]
    assert decided(study)[0].proposal.rationale == "A cue may mislead."
    plan = study.load(FollowUps, layout.FOLLOW_UPS).drafts[0].plan
    assert (plan.hypothesis[0].id, plan.hypothesis[0].statement) == ("H2", IDEA["statement"])
    assert (plan.collection.hourly_pay, plan.collection.url) == (12, None)
    asked = len(model.prompts)
    study.remove(layout.FOLLOW_UPS)
    run(tmp_path, -1, **settings)
    assert len(model.prompts) == asked and study.has(layout.FOLLOW_UPS)


@pytest.mark.parametrize(
    ("limits", "reason"),
    [
        ({}, "limited to one experiment"),
        # 128 people for a medium effect, at 4 each.
        ({"max_experiments": 2, "max_spend": 500}, "128 participants would cost about 512.00, with 500.00 left"),
        ({"max_experiments": 2, "collection": TERMS | {"budget": 300}}, "300.00 left of the experiment's budget"),
    ],
)
def test_past_a_limit_the_idea_is_kept_and_not_run(settings, tmp_path, limits, reason):
    study = run(tmp_path, -1, **settings, **{"collection": TERMS} | limits)
    (evaluation,) = decided(study)
    assert reason in evaluation.reason and not study.has(layout.FOLLOW_UPS)
    # At quick effort, nothing is spent on an idea that the limit of experiments already rules out.
    assert evaluation.proposal.ideas if limits else evaluation.proposal is None


def test_a_model_that_cannot_plan_the_follow_up_does_not_hold_up_the_study(model, settings, tmp_path):
    del model.by_key["formula"]
    assert "no usable plan" in decided(run(tmp_path, -1, max_experiments=2, **settings))[0].reason


def test_a_person_may_write_the_follow_up_and_its_faults_name_its_file(tmp_path):
    study = run(tmp_path, 1.5)
    study.path("plan-2.toml").write_text(PLAN)
    run(tmp_path, 1.5, max_experiments=2)
    with pytest.raises(BadInput, match=r'plan-2\.toml: Experiment 1 already uses the name "H1"'):
        run(tmp_path, 1.5, until="design")
    replace_in(study.path("plan-2.toml"), '"H1"', '"R1"')
    lock = run(tmp_path, 1.5, until="design").load(Lock, layout.LOCK)
    assert lock.experiments[1].current.author == "a person" and list(lock.plan.by_id()) == ["H1", "R1"]


def test_a_file_named_like_a_follow_up_is_ordinary_data_until_there_is_one(tmp_path):
    data = [saved(exactly(40, 0.7), tmp_path / "experiment_2.csv")]
    study = run_in_process(tmp_path / "s", PLAN, data, "decide", max_experiments=2)
    assert results_in(study.root)["H1"]["n"] == 40 and "name for its data was in use" in decided(study)[0].reason


def test_a_follow_up_stays_within_the_approved_tasks(model, settings, tmp_path):
    task = {"name": "Word lists", "variable": [{"name": "recall"}, {"name": "cue", "levels": ["true", "false"]}]}
    model.queue = [{"rationale": "Arousal may matter.", "ideas": [IDEA | {"columns": ["recall", "shock"]}]}]
    study = run(tmp_path, -1, collection=TERMS | {"approved": [task]}, max_experiments=2, **settings)
    assert "Word lists" in model.prompts[0] and 'no approved task or questionnaire records "shock"' in model.prompts[1]
    assert decided(study)[0].proposal.ideas[0].columns == ["recall", "cue"]
