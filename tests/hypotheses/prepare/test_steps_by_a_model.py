import json
import re

import pandas as pd
import pytest
from support.planted import PLANTED, planted
from support.studies import command, replace_in, results_in, run_in_process, scientist

from ai_scientist_nb.agents.proposals import Refused
from ai_scientist_nb.agents.team import Team
from ai_scientist_nb.common.briefing import Briefing
from ai_scientist_nb.data import masking
from ai_scientist_nb.data.raw import forget_raw_tables, raw_frames
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.design.planning import Planner
from ai_scientist_nb.hypotheses.prepare.step_context import NotATable, StepContext
from ai_scientist_nb.literature.library import Library
from ai_scientist_nb.literature.paper import Paper
from ai_scientist_nb.study.preparation import DerivedTable
from ai_scientist_nb.study.stage import Stage

NOTHING = {"analyses": [{"statement": "The arms differ.", "formula": "score ~ arm", "table": "people"}]}
EXCLUSION = {"table": None, "where": "score < 7", "subject": None, "reason": "below the floor", "sources": []}


@pytest.fixture
def people(tmp_path):
    planted().to_csv(tmp_path / "people.csv", index=False)
    return tmp_path / "people.csv"


@pytest.fixture
def study(model, people, tmp_path):
    return run_in_process(
        tmp_path / "s",
        data=[people],
        until="intake",
        model="scripted",
        base_url=model.url,
        question="Why?",
        effort="quick",
    )


def proposed(study):
    stage = Stage(study, "intake", redo=True)
    try:
        return Planner(stage, Team.of(stage, "design"), Briefing.of(study), raw_frames(study), []).plan().plan
    finally:
        stage.finish()


def leaked(prompts):
    text = "\n".join(prompts)
    return [value for name in PLANTED for value in planted()[name] if str(value)[:16] in text]


def test_a_proposal_is_run_before_it_is_accepted_and_is_paid_for_once(model, study):
    table = {"name": "arms", "source": "people", "by": ["arm"], "summary": {"top": "max(double)"}}
    good = NOTHING | {
        "variables": [{"name": "double", "definition": "2 * score"}],
        "exclusions": [EXCLUSION],
        "tables": [table],
    }
    model.queue = [
        json.dumps(good).replace("2 * score", "2 * scor"),
        json.dumps(good).replace("the floor", "3 SDs"),
        good,
    ]
    plan = proposed(study)
    assert '"scor"' in model.prompts[1] and '"3"' in model.prompts[2]
    assert plan.table[0].summary == {"top": "max(double)"} and plan.variable[0].definition == "2 * score"
    asked = len(model.requests)
    assert proposed(study) == plan and len(model.requests) == asked


def test_an_exclusion_can_cite_only_passages_that_the_model_was_given(model, study):
    with Library(study.root, offline=True) as library:
        key = library.add(
            Paper(title="Floors", abstract="Participants were excluded if they scored below the floor.")
        ).key
    model.queue = [NOTHING | {"exclusions": [EXCLUSION | {"sources": [source]}]} for source in ("invented2020", key)]
    assert proposed(study).exclusion[0].sources == [key]
    assert "scored below the floor" in model.prompts[0] and '"invented2020" is not' in model.prompts[1]


def test_an_error_sent_back_to_the_model_shows_no_identifier(model, study):
    guesses = ["c5 == 'Maria'", "c2 == 'x'", "c4 == 'x'"]
    model.queue = [NOTHING | {"exclusions": [EXCLUSION | {"where": where}]} for where in guesses]
    with pytest.raises(Refused):
        proposed(study)
    assert "no row holds" in model.prompts[1] and not leaked(model.prompts)


def test_a_run_that_resumes_late_still_masks_names(study):
    masking.forget()
    forget_raw_tables()
    Briefing.of(study)
    assert masking.mask("Ask Maria Kowalczyk.") == "Ask [c5 09]."


DATA = pd.DataFrame({"id": [1.0, 1, 2, 2], "x": [1.0, 2, 3, 4]})


@pytest.mark.parametrize(
    ("prepare", "said"),
    [
        (lambda data, _: data, "one row for each id"),
        (lambda data, _: data.groupby("id").x.mean(), "must return a DataFrame"),
        (lambda data, _: data.groupby("id").mean().rename(columns={"x": "y"}), 'no column "x"'),
        (lambda data, _: data.groupby(data["id"] + 5).mean()[["x"]], "not in `data`"),
        (lambda data, _: pd.DataFrame({"id": [1, 2], "x": [0.3, 0.7]}), "Compute the table from"),
        (lambda data, _: data.groupby("id").mean() + pd.Timestamp.now().value % 10**12, "different tables"),
    ],
)
def test_a_step_must_make_the_table_that_the_plan_describes(prepare, said):
    with pytest.raises(NotATable, match=said):
        StepContext(DerivedTable(name="t", by=["id"], task="Means.", columns=["x"]), DATA, {}).made_by(prepare)


PLAN = """
exclusion = [{where = "score > 12.5", reason = "above the ceiling", table = "people"}]
table = [{name = "ranked", by = ["c3"], columns = ["arm", "rank"], task = "Rank the scores."}]
hypothesis = [{id = "H1", statement = "The arms differ.", formula = "rank ~ arm"}]
"""
NOSY = """def prepare(data, tables):
    raise KeyError(data.iloc[:2].to_dict("list"))"""
RANKS = """print(data[["c5", "c6", "c7"]].head(3).T.to_string())
def prepare(data, tables):
    return data.assign(rank=data["score"].rank())[["c3", "arm", "rank"]]"""


def test_a_task_needs_a_model(people, tmp_path):
    with pytest.raises(BadInput, match="table ranked: a task needs a larger model"):
        run_in_process(tmp_path / "s", PLAN, [people])


@pytest.mark.heavy
def test_a_step_is_written_locked_and_verified_and_no_request_holds_an_identifier(model, sandboxed, people, tmp_path):
    model.by_key = {
        "code": {"code": NOSY},
        "edits": {"edits": [{"search": "", "replace": RANKS}]},
        "comment": {"comment": "Sound.", "acceptable": True},
    }
    (tmp_path / "plan.toml").write_text(PLAN)
    done = scientist(
        "run", "--data", people, "--plan", "plan.toml", *model.flags, "--offline", "--out", "s", cwd=tmp_path
    )
    assert done.returncode == 0, done.output
    model.stop()
    study, kept = tmp_path / "s", planted().query("score <= 12.5")
    ranks = kept["score"].rank().groupby(kept["arm"]).mean()
    assert results_in(study)["H1"]["estimate"] == pytest.approx(ranks["drug"] - ranks["placebo"])
    assert any(re.search(r"KeyError: .*\[c\d \d+\]", prompt) for prompt in model.prompts)
    assert any(re.search(r"c5 +\[c5 \d+\]", prompt) for prompt in model.prompts)
    assert not leaked(model.prompts)
    assert "data.assign(rank" in (study / "records/lock.json").read_text()
    assert (verified := scientist("verify", study)).returncode == 0, verified.output
    replayed = command("papermill", "notebooks/prepare-ranked.ipynb", tmp_path / "again.ipynb", cwd=study)
    assert replayed.returncode == 0, replayed.output
    replace_in(study / "records/lock.json", ".rank()", ".rank(ascending=False)")
    assert scientist("verify", study).returncode == 1
