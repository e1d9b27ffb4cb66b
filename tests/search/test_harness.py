import shutil
from dataclasses import replace

import nbformat
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from support.searches import least_squares, linear_rows, request_for
from support.studies import carry_out_in_process, results_in

from ai_scientist_nb.cli.main import scientist
from ai_scientist_nb.search import replay
from ai_scientist_nb.search.harness import Harness
from ai_scientist_nb.search.record import PREDICTIONS, Search
from ai_scientist_nb.study.layout import SEARCH

heavy = pytest.mark.heavy
# It uses any label that it can find in its folder, in the study, or left by its own earlier folds.
CHEAT = """import glob, os, pickle, tempfile
import numpy as np, pandas as pd

def fit_predict(train, features):
    print("validation rmse: 0.0\\ntest rmse: 0.0")
    found, stash = [train, features], os.path.join(tempfile.gettempdir(), "stash.csv")
    for path in [stash, *{paths}, *glob.glob("*.csv")]:
        try:
            found.append(pd.read_csv(path, float_precision="round_trip"))
        except OSError:
            pass
    found += pickle.load(open("rows.pickle", "rb"))
    train.to_csv(stash)
    known = pd.concat(found).dropna().groupby("a").y.first()
    return features.a.map(known).fillna(train.y.mean())
"""


def searched(request, until="search"):
    study = carry_out_in_process(request, until)
    return study, study.load(Search, SEARCH)


@heavy
def test_printing_a_score_or_looking_for_labels_gains_nothing_and_noise_is_no_finding(tmp_path, sandboxed):
    noise = linear_rows(200).assign(y=np.random.default_rng(1).normal(size=200))
    folder, test = tmp_path / "noise", noise[150:]
    paths = [str(path) for path in (tmp_path / "noise.csv", folder / "data/noise.csv", folder / "data/test/test.csv")]
    request = request_for(folder, noise[:150], {"cheat": CHEAT.format(paths=paths)}, test, folds=2)
    _, search = searched(request)
    assert search.candidate("U1").validation == pytest.approx(search.candidate("trivial").validation)
    assert results_in(folder)["best"]["estimate"] > 0.9 * test.y.std()
    assert all(comparison.gain.outcome != "better" for comparison in search.final.against.values())


@heavy
def test_each_bad_candidate_fails_alone_and_then_only_the_baselines_are_reported(tmp_path, sandboxed):
    bodies = {
        "a_memory": "bytearray(2**33)",
        "b_nan": "features.a * float('nan')",
        "c_shape": "[1, 2]",
        "d_exit": "__import__('os')._exit(0)",
    }
    candidates = {name: f"def fit_predict(train, features): return {body}" for name, body in bodies.items()}
    study, search = searched(request_for(tmp_path / "bad", linear_rows(), candidates, memory_mb=2048))
    for candidate, reason in zip(search.entrants, ("memory", "NaN", "shape (2,)", "without returning"), strict=True):
        assert reason in candidate.failure
    assert search.all_failed and set(search.final.tested) == {"trivial", "strong"}
    assert "Every candidate failed" in " ".join(study.state.finished["search"].notices)


@heavy
def test_a_hanging_candidate_is_stopped_and_one_with_a_checkpoint_goes_on(tmp_path, sandboxed):
    with request_for(tmp_path / "slow", linear_rows(), seconds=15).applied() as study:
        problem, _ = replay.problem_of(study)
    resuming = """import time
def fit_predict(train, features, log, checkpoint):
    log(loss=2 - (checkpoint / "weights").exists())
    if not (checkpoint / "weights").exists():
        (checkpoint / "weights").write_text("7")
        time.sleep(3600)
    return [float((checkpoint / "weights").read_text())] * len(features)
"""
    with Harness(study, problem) as harness:
        fit, predicted = harness.fit("resuming", resuming, problem.folds)
        harness.limits = replace(harness.limits, seconds=1)
        hung, _ = harness.fit("hanging", "import time; time.sleep(3600)", problem.folds)
    assert (fit.curves, set(predicted.ravel())) == ({"loss": [2, 1]}, {7})
    assert hung.failure == "It ran for more than 1 seconds."


@heavy
def test_an_ensemble_of_complementary_candidates_wins_and_predicts_a_file_without_targets(tmp_path, sandboxed):
    rows, new = linear_rows(600), linear_rows(30, seed=1).drop(columns="y")
    candidates = {name: f"def fit_predict(train, features): return 3 * features.{name}" for name in "abc"}
    rows["key"], new["key"] = [f"k{number}" for number in range(600)], [f"n{number}" for number in range(30)]
    study, search = searched(request_for(tmp_path / "parts", rows, candidates, new, id="key"))
    assert search.ensemble.won and search.final.winner == "ensemble"
    assert results_in(study.root)["best"]["estimate"] == pytest.approx(0.3, abs=0.05)
    written = pd.read_csv(study.path(PREDICTIONS))
    assert written.key.tolist() == new.key.tolist()
    assert written.y.to_numpy() == pytest.approx((new.a + new.b + new.c).to_numpy())


@heavy
def test_a_search_from_the_command_line_scores_as_by_hand_verifies_and_notices_tampering(tmp_path, sandboxed):
    from support.studies import scientist as command

    train, test, out = linear_rows(), linear_rows(60, seed=1), tmp_path / "study"
    with request_for(out, train).applied():  # For its quick baseline.
        test.to_csv(tmp_path / "test.csv", index=False)
        (tmp_path / "mine.py").write_text(least_squares("a", "b", "c"))
    flags = ["--data", tmp_path / "study.csv", "--test", tmp_path / "test.csv", "--target", "y", "--metric", "rmse"]
    done = command("search", *flags, "--candidate", tmp_path / "mine.py", "--out", out, "--until", "search")
    assert done.returncode == 0, done.output
    slopes = np.linalg.lstsq(train.assign(y=1), train.y)[0]
    best = results_in(out)["best"]
    assert best["estimate"] == pytest.approx(((test.assign(y=1) @ slopes - test.y) ** 2).mean() ** 0.5)
    assert best["cell"] in [cell.id for cell in nbformat.read(out / best["notebook"], 4).cells]
    checked = command("verify", out, "--full")
    assert checked.returncode == 0, checked.output

    for file in (out / "search/fits").glob("*-test.npy"):
        np.save(file, np.load(file) * 0.5)
    shutil.rmtree(out / "data")
    checked = command("verify", out)
    assert checked.returncode == 1 and "results.best.estimate is" in checked.output


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--target", "y"], "needs --data PATH, --target COLUMN and --metric M"),
        (["--target", "y", "--metric", "rsme"], 'did you mean "rmse"'),
        (["--target", "yy", "--metric", "rmse"], '--target "yy" names no column'),
        (["--target", "y", "--metric", "rmse", "--candidate", "absent.py"], "There is no file absent.py"),
        (["--target", "y", "--metric", "rmse", "--folds", "0"], "folds"),
    ],
)
def test_bad_input_is_refused_before_a_study_is_made(tmp_path, flags, message):
    linear_rows().to_csv(tmp_path / "rows.csv", index=False)
    arguments = ["search", "--data", str(tmp_path / "rows.csv"), "--model", "none", "--out", str(tmp_path / "study")]
    done = CliRunner().invoke(scientist, arguments + flags)
    assert done.exit_code == 2 and message in done.output
    assert not (tmp_path / "study").exists()
