import json

import pytest
from support.scripted import completion
from support.studies import PLAN, manuscript_in, results_in, run_in_process, scientist

from ai_scientist_nb.errors import NeedsPerson

INVENTION = "Males were heavier, t(57) = 41.37, as Zorblatt et al. (2019) found."
ANALYSIS = {
    "statement": "Males are heavier.",
    "formula": "body_mass_g ~ sex",
    "settings": ["direction = male > female"],
}


@pytest.fixture
def settings(model):
    model.by_key = {"approach": {"analyses": [ANALYSIS]}, "objections": {"objections": []}}
    return {"model": "scripted", "base_url": model.url, "question": "Are males heavier?"}


@pytest.mark.heavy
def test_invented_statistics_and_references_reach_neither_manuscript_nor_results(model, tmp_path):
    def inventing(_):
        schema = model.requests[-1]["response_format"]["json_schema"]["schema"]
        return dict.fromkeys(schema["properties"], INVENTION)

    model.otherwise = inventing
    (tmp_path / "plan.toml").write_text(PLAN)
    done = scientist(
        "run", "--data", "example:penguins", "--plan", "plan.toml", *model.flags, "--out", "s", cwd=tmp_path
    )
    assert done.returncode == 0 and model.requests, done.output
    text = manuscript_in(tmp_path / "s")
    assert not any(word in text + str(results_in(tmp_path / "s")) for word in ("41.37", "Zorblatt"))
    assert "Welch" in text and "(323.9) = 8.55" in text
    assert "text was left out" in text and "text was left out" in done.output


def test_a_question_becomes_a_result_and_the_planning_prompts_are_blind(model, settings, tmp_path):
    study = run_in_process(tmp_path / "s", until="analysis", **settings)
    assert results_in(study.root)["H1"]["estimate"] == pytest.approx(683.41, abs=0.01)
    assert not any(mean in prompt for prompt in model.prompts for mean in ("4545", "3862", "683"))


def test_a_budget_stops_cleanly_and_no_call_is_paid_for_twice(model, settings, tmp_path):
    model.queue = [completion(json.dumps(model.by_key["approach"]), prompt_tokens=9000)]
    with pytest.raises(NeedsPerson, match="--max-tokens"):
        run_in_process(tmp_path / "s", until="analysis", max_tokens=9000, **settings)
    assert model.requests
    study = run_in_process(tmp_path / "s", until="analysis", max_tokens=100_000, **settings)
    assert "H1" in results_in(study.root) and len(set(model.prompts)) == len(model.prompts)


def test_a_hypothesis_added_after_results_is_exploratory(tmp_path):
    run_in_process(tmp_path / "s", PLAN, until="analysis")
    late = '[[hypothesis]]\nid = "H2"\nstatement = "Species differ."\nformula = "body_mass_g ~ species"\n'
    results = results_in(run_in_process(tmp_path / "s", PLAN + late, until="analysis").root)
    assert (results["H1"]["verdict"], results["H2"].get("verdict"), results["H2"]["exploratory"]) == (
        "supported",
        None,
        True,
    )
