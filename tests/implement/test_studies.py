"""Whole implementation studies, with a scripted model."""

import json
import shutil

import numpy as np
import pytest
from support.implementing import (
    ADVICE,
    FITTING,
    INSTRUCTION,
    METHOD,
    RIDGE,
    TESTS,
    TRAIN,
    data_in,
    request_for,
    script,
)
from support.needs import need
from support.scripted import ScriptedModel
from support.studies import carry_out_in_process, command, manuscript_in, replace_in, results_in, scientist

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.execution import sandbox
from ai_scientist_nb.implement import replay
from ai_scientist_nb.implement.record import Implementation
from ai_scientist_nb.implement.rows import packed
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.kinds import kind_of
from ai_scientist_nb.study.layout import IMPLEMENTATION
from ai_scientist_nb.study.request import Request

pytestmark = pytest.mark.heavy
WITHOUT_RIDGE = (
    METHOD.partition("def ridge")[0],
    TRAIN.replace(FITTING, "weights = np.linalg.lstsq(standardise(x, mean, sd), y - y.mean())[0]"),
)
IDEA = dict.fromkeys(("challenge", "existing_methods", "motivation", "technical_details", "expected_outcome"), "So.")


def record_of(folder):
    return Study.open(folder).load(Implementation, IMPLEMENTATION)


def test_a_model_that_leaves_a_concept_out_and_claims_to_be_done_is_caught(sandboxed, tmp_path, model):
    task = {"task1": INSTRUCTION, "target": "The secret title", "abstract": "The secret answer."}
    (tmp_path / "task.json").write_text(json.dumps(task))
    (tmp_path / "rival.txt").write_text("The secret title\n\nThe secret answer, at length.")
    script(model, *WITHOUT_RIDGE).by_key["weighing"] = lambda prompt: {
        "weighing": "The other is fuller.",
        "rating": 3 if 'A: "The secret' in prompt else -1,
    }
    flags = ["--task", "task.json", "--data", data_in(tmp_path), "--target", "y", "--seeds", 2, "--effort", "quick"]
    flags += ["--against", "rival.txt", "--offline", "--out", folder := tmp_path / "study", *model.flags]
    done = scientist("implement", *flags, cwd=tmp_path)
    assert done.returncode == 0, done.output
    assert "1 of 2 concepts are implemented; missing: ridge; correctness 3 of 5; pairwise rating -2 " in done.output
    record = record_of(folder)
    assert [each.claimed_done for each in record.tries] == [True] and record.grades[0].rating == 5
    assert (record.uncovered, record.not_evaluated) == ([], ["Report the calibration of the predictions."])
    assert list(results_in(folder)) == ["method", "without_standardise", "experiment_1"]
    # Least squares does not depend on the features' scale, so all that is left is rounding.
    assert results_in(folder)["without_standardise"]["estimate"] == 0
    assert "ci" not in results_in(folder)["without_standardise"]
    sentences = manuscript_in(folder).casefold().split(". ")
    assert any("ridge penalty" in sentence and "missing" in sentence for sentence in sentences)
    assert sum("The secret" in prompt for prompt in model.prompts) == 2  # The judge's, in each order.
    exported = scientist("export", folder)  # It verifies its copy.
    assert exported.returncode == 0, exported.output

    # A person writes what the model left out, and no model is asked again.
    (folder / "project/method.py").write_text(METHOD + "def (")
    with pytest.raises(BadInput, match=r"project/method\.py, line 8: invalid syntax"):
        carry_out_in_process(Request(folder, settings={"model": "none"}), "implement")
    (folder / "project/method.py").write_text(METHOD)
    (folder / "project/train.py").write_text(TRAIN)
    carry_out_in_process(Request(folder, settings={"model": "none"}), "implement")
    assert not record_of(folder).missing and record_of(folder).edited == ["method.py", "train.py"]
    assert record_of(folder).not_evaluated == record.not_evaluated
    assert "without_ridge" in results_in(folder) and (folder / "project/method.py").read_text() == METHOD


@pytest.fixture(scope="module")
def mended(tmp_path_factory):
    """An open-ended study, in which the code is wrong, then a test is, and then the advisor objects."""
    need(sandbox.available(), "there is no sandbox here; install bubblewrap")
    folder, wrong = tmp_path_factory.mktemp("mended"), RIDGE.replace("+ penalty", "- penalty")
    model = script(ScriptedModel(), METHOD.replace(RIDGE, wrong))
    mistaken = TESTS["ridge"] | {"test": TESTS["ridge"]["test"].replace("3.0 * w", "6.0 * w")}
    repairs = [
        {"edits": [{"file": "method.py", "search": "- penalty", "replace": "+ penalty"}], "disputes": []},
        {"edits": [], "disputes": [{"about": "ridge", "reason": "It doubles the penalty."}]},
        {"edits": [{"file": "train.py", "search": "log(y.var())", "replace": "log(y.std())"}], "disputes": []},
    ]
    objection = ADVICE | {"doubts": [{"about": "whole project", "objection": "The log is no loss."}]}

    def specify(prompt):
        if "objection" in prompt:
            return TESTS["ridge"] | {"removal": "Least squares, unpenalised."}
        return mistaken if "import ridge" in prompt else TESTS["standardise"]

    model.by_key |= {
        "proposals": {"proposals": [IDEA | {"method": "Guess."}, IDEA | {"method": "Shrink the weights."}]},
        "comparison": lambda p: {"comparison": "So.", "better": "A" if p.index("Shrink") < p.index("Guess") else "B"},
        "test": specify,
        "edits": lambda _: repairs.pop(0) | {"done": True},
        "doubts": lambda prompt: objection if "y.var()" in prompt else ADVICE,
    }
    request = request_for(folder, model, "Predict well.", effort="standard", implement={"open_ended": True})
    carry_out_in_process(request, "implement")
    model.stop()
    return request.folder, model.prompts


def test_code_is_mended_by_edits_and_a_test_that_was_rewritten_is_marked(mended):
    record = record_of(mended[0])
    assert record.open_ended and "Method: Shrink the weights." in record.idea
    assert [len(each.problems) for each in record.tries] == [1, 1, 1, 0]
    assert "the penalised gradient does not vanish" in record.tries[0].problems[0]
    assert "The log is no loss." in record.tries[2].problems[0]
    assert not record.missing and record.doubt is None
    assert {name: audit.amended for name, audit in record.audits.items()} == {"standardise": False, "ridge": True}
    assert [each.removal for each in record.concepts] == [
        "The features are only centred.",
        "Least squares, unpenalised.",
    ]


def test_tests_come_before_the_code_and_neither_author_sees_the_other_s_work(mended):
    prompts = mended[1]
    writing_tests = [n for n, prompt in enumerate(prompts) if prompt.startswith("Write the test")]
    writing_code = [n for n, prompt in enumerate(prompts) if "The project is two files" in prompt]
    assert writing_tests[1] < writing_code[0]
    assert not any("linalg.solve" in prompts[n] for n in writing_tests)
    assert not any("def test_" in prompts[n] for n in writing_code)


def test_an_ablation_s_score_is_that_of_the_plain_method_on_the_test_rows(mended):
    study, record = Study.open(mended[0]), record_of(mended[0])
    data, order = np.load(study.path("data/rows.npz")), np.random.default_rng(study.settings.seed).permutation(60)
    # Least squares does not depend on the features' scale, so the baseline scores as this ablation does.
    for run in (run for each in record.variants if each.id in ("without_ridge", "baseline") for run in each.runs):
        rows, design = order[24:][np.random.default_rng(run.seed).integers(36, size=36)], np.c_[data["x"], np.ones(60)]
        errors = (design @ np.linalg.lstsq(design[rows], data["y"][rows])[0] - data["y"])[order[:12]]
        assert run.metrics["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_the_project_s_tests_run_under_plain_pytest(mended, tmp_path):
    done = command("pytest", "-q", cwd=shutil.copytree(mended[0] / "project", tmp_path / "project"))
    assert done.returncode == 0 and "10 passed" in done.output, done.output


def test_the_project_s_own_command_prints_the_recorded_scores(mended, tmp_path):
    done = command("python", "project/reproduce.py", cwd=shutil.copytree(mended[0], tmp_path / "study"))
    lines = {tuple(line.split()[:2]): line for line in done.output.splitlines()}
    variants = record_of(mended[0]).variants
    assert [each.id for each in variants] == [
        "method",
        "without_standardise",
        "without_ridge",
        "baseline",
        "experiment_1",
    ]
    for variant in variants:
        for metric, summary in (*variant.scores.items(), *variant.differences.items()):
            assert f"{summary.mean:.6g} [{summary.ci[0]:.6g}, {summary.ci[1]:.6g}]" in lines[variant.id, metric]


def test_the_analyst_gets_every_run_and_the_outputs_that_were_scored(mended):
    study, record = Study.open(mended[0]), record_of(mended[0])
    runs, _, test = kind_of(study).assignment(study).tables.values()
    assert len(runs) == 2 * len(record.variants) and "Baseline (every concept removed)" in set(runs["Variant"])
    for variant in (each for each in record.variants if each.id in ("method", "baseline")):
        errors = test[f"{variant.id}.prediction"] - test["y"]
        assert errors.abs().mean() == pytest.approx(variant.runs[0].metrics["mae"])


def test_edited_settings_are_what_is_trained_reported_and_verified(mended, tmp_path):
    study, before = Study.open(shutil.copytree(mended[0], tmp_path / "study")), record_of(mended[0]).variants
    assert not study.changed_inputs("implement")
    study.path("project/settings.json").write_text('{"penalty": 50}')
    assert study.changed_inputs("implement") == ["project/settings.json"]
    assert "blueprint.settings.penalty" in replay.problems(study, full=False)[0]
    carry_out_in_process(Request(study.root, settings={"model": "none"}), "implement")
    record = record_of(study.root)
    # The advisor's experiment had that penalty, so it is now the method.
    assert record.variants[0].scores == before[-1].scores and len(record.variants) == len(before) - 1
    assert (record.blueprint.settings, record.edited) == ({"penalty": 50}, ["settings.json"])
    assert study.text("project/settings.json") == '{"penalty": 50}' and not study.changed_inputs("implement")


def test_verifying_rescores_what_is_stored_and_in_full_trains_it_again(mended, tmp_path):
    study = Study.open(shutil.copytree(mended[0], tmp_path / "study"))
    study.path(f"runs/without_ridge-{record_of(study.root).seeds[0]}.npz").write_bytes(
        packed({"prediction": np.zeros(12)})
    )
    assert "variants[2].runs[0].metrics.rmse is" in replay.problems(study, full=False)[0]
    replace_in(study.path("results.json"), '"n": 2', '"n": 20')
    assert replay.problems(study, full=True) == ['results.json: results.method.n is "20", but recomputes as "2".']


def test_without_the_data_verifying_still_runs_the_tests(mended, tmp_path):
    study = Study.open(shutil.copytree(mended[0], tmp_path / "study", ignore=shutil.ignore_patterns("data", "runs")))
    assert replay.problems(study, full=False) == []
    replace_in(study.path("project/method.py"), "+ penalty", "- penalty")
    assert 'audits.ridge.passes is "True", but recomputes as "False"' in replay.problems(study, full=False)[0]


def test_a_project_that_never_runs_gives_no_result(sandboxed, tmp_path, model):
    script(model, train=TRAIN.replace("log(y.var())", "1 / 0"))
    record = record_of(carry_out_in_process(request_for(tmp_path, model), "implement").root)
    assert "train.py, line 9: 1 / 0\nZeroDivisionError" in record.tries[0].problems[0]
    assert record.failure == "The project does not run at full size. It stopped with an error."
    assert (record.is_complete, len(record.missing), record.correctness) == (False, 2, 1)
    assert results_in(tmp_path / "study") == {}
