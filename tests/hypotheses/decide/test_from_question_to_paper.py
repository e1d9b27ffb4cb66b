"""Whole studies that recruit, against stand-ins for the platforms."""

import pytest
from scipy import stats
from support.platforms import PAVLOVIA_TOKEN, PROLIFIC_TOKEN, URL, Platforms
from support.studies import manuscript_in, replace_in, results_in, run_in_process, scientist
from support.truths import PLAN, exactly

from ai_scientist_nb.errors import NeedsPerson
from ai_scientist_nb.hypotheses.collect import control, permission
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.next_steps import NextSteps
from ai_scientist_nb.study.recruitment import Recruitments

QUESTION = "Does a cue improve recall?"
TERMS = f"""[collection]
platform = "prolific"
url = "{URL}"
minutes = 20
hourly_pay = 12
budget = 700
ethics_approval = "REF-1"
"""
APPROVED = """[[collection.approved]]
name = "Word lists"
variable = [{ name = "recall", range = [0, 20] }, { name = "group", levels = ["cue", "none"] }]
"""
FIRST, SECOND = "Recall is better with a cue.", "With a cue given late, recall is worse."
FRAME = dict.fromkeys(["challenge", "existing_methods", "motivation", "method", "expected_outcome"], "In plain words.")
REPLIES = {
    "questions": {"questions": [QUESTION]},
    "question": {
        "question": QUESTION,
        "proposal": FRAME,
        "hypotheses": [{"statement": FIRST, "table": "", "columns": ["recall", "group"]}],
    },
    "flaws": {"flaws": []},
    "obstacles": {"obstacles": []},
    "study_type": dict.fromkeys(["design", "randomization", "blinding", "collection"], "People learn lists of words.")
    | {
        "study_type": "experiment",
        "factors": [{"name": "group", "levels": 2, "within_subjects": False, "manipulated": True}],
        "attrition": 0,
    },
    "formula": lambda prompt: {
        "formula": "recall ~ group",
        "test": "welch_t",
        "direction": "none > cue" if SECOND in prompt else "cue > none",
    },
    "rationale": {"rationale": "A cue may distract.", "ideas": [{"statement": SECOND, "columns": ["recall", "group"]}]},
}


@pytest.fixture
def platforms():
    serving = Platforms()
    yield serving
    serving.stop()


def sessions(frame):
    return [frame.iloc[[row]].drop(columns="participant") for row in range(len(frame))]


def t_of(frame, first, second):
    scores = dict(list(frame.groupby("group")["recall"]))
    return stats.ttest_ind(scores[first], scores[second], equal_var=False).statistic


@pytest.mark.heavy
def test_a_question_becomes_two_experiments_and_one_manuscript_that_verifies(model, platforms, tmp_path):
    """Every command is a new process, so each step also resumes."""
    model.by_key, study = REPLIES, Study(tmp_path / "s")
    (tmp_path / "terms.toml").write_text(TERMS + APPROVED)
    flags = [QUESTION, "--collection", "terms.toml", "--max-experiments", 2, "--max-spend", 1400, *model.flags]

    def command(status, *words):
        done = scientist(
            *words, cwd=tmp_path, env=platforms.environment | {"XDG_CONFIG_HOME": str(tmp_path / "config")}
        )
        assert done.returncode == status, done.output
        return done.output

    def run(status):
        return command(status, "run", *flags, "--effort", "quick", "--offline", "--out", "s")

    # A medium effect needs 64 people in each group, who get 4.00 each, and the fee is a third.
    assert "682.67" in run(3)
    (draft,) = platforms.studies
    assert (draft["status"], draft["total_available_places"], draft["reward"]) == ("UNPUBLISHED", 128, 400)
    assert "no data when this plan was locked" in (registered := study.text(layout.PREREGISTRATION))
    assert Recruitments.of(study).number(1).dry_run.hypotheses["H1"].power == pytest.approx(0.8, abs=0.12)
    command(0, "publish", "s", "--confirm", "682.67")

    first, asked = exactly(128, -0.8), len(model.prompts)
    for lot in (first[:40], first[40:90]):
        platforms.take_part(sessions(lot))
        assert f"{lot.index[-1] + 1} of 128" in run(3) and not study.has(layout.RESULTS)
    assert len(model.prompts) == asked
    platforms.take_part(sessions(first[90:]))
    assert "plan-2.toml" in run(3) and len(platforms.studies) == 1  # The new task has no address yet.
    assert results_in(study.root)["H1"]["verdict"] == "contradicted"

    replace_in(study.path("plan-2.toml"), "[collection]\n", f'[collection]\nurl = "{URL}"\n')
    assert "682.67" in run(3) and [each["status"] for each in platforms.studies] == ["AWAITING REVIEW", "UNPUBLISHED"]
    command(0, "publish", "s", "--confirm", "682.67")
    platforms.take_part(sessions(second := exactly(128, -0.6, 1)))
    run(0)

    results, lock, text = results_in(study.root), study.load(Lock, layout.LOCK), manuscript_in(study.root)
    assert [(each["n"], each["verdict"]) for each in results.values()] == [(128, "contradicted"), (128, "supported")]
    expected = [t_of(first, "cue", "none"), t_of(second, "none", "cue")]
    assert [each["statistic"] for each in results.values()] == pytest.approx(expected)
    assert all(part in text for part in ("## Experiment 1", "## Experiment 2", "REF-1", "4.53", "3.39"))
    assert "the pooled estimate may be too large" in " ".join(text.split()) and "Common effect" in text
    assert [each.on_existing_data for each in lock.experiments] == [False, False] and not lock.deviations()
    assert study.text(layout.PREREGISTRATION) == registered and study.has("preregistration-2/preregistration.pdf")
    steps = study.load(NextSteps, layout.NEXT).experiments
    assert [(each.branch, each.action) for each in steps] == [("new_theory", "follow_up"), ("map_parameters", "stop")]
    assert len(set(model.prompts)) == len(model.prompts)
    stored = b"".join(path.read_bytes() for path in study.root.rglob("*") if path.is_file())
    assert PROLIFIC_TOKEN.encode() not in stored and PAVLOVIA_TOKEN.encode() not in stored

    requests = len(platforms.requests)
    command(0, "verify", "s")
    assert len(platforms.requests) == requests


@pytest.mark.heavy
def test_a_sequential_rule_opens_more_places_while_there_is_money(platforms, tmp_path, monkeypatch):
    for name, value in platforms.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(permission, "user_config_path", lambda _: tmp_path / "config")
    plan, study = f"{PLAN}[sequential]\nlooks = [12, 24, 36]\n{TERMS}", Study(tmp_path / "s")

    def run(limit, until):
        return run_in_process(study.root, plan, (), until, max_spend=limit)

    for seed in (1, 2):
        with pytest.raises(NeedsPerson, match=r"64\.00"):
            run(200, "figures")
        for name in ("intake", "design"):  # A run in this process leaves none, and publishing looks for them.
            study.write(layout.notebook(name), b"{}")
        control.publish(study, "64.00")
        platforms.take_part(sessions(exactly(12, 0.5, seed)))
    run(150, "decide")
    assert [each["total_available_places"] for each in platforms.studies] == [24]
    assert [look["recruited"] for look in results_in(study.root)["H1"]["looks"]] == [12, 24]
    (step,) = study.load(NextSteps, layout.NEXT).experiments
    assert step.action == "stop" and "would cost about 64.00 GBP, with 22.00 GBP left" in step.reason
    assert not study.load(Lock, layout.LOCK).deviations()
