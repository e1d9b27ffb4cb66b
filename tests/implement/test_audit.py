"""Ways in which code can seem to hold a concept and not, each run in the sandbox."""

import numpy as np
import pytest
from support.implementing import CONCEPTS, FITTING, MEASURE, METHOD, PLAN, RIDGE, TESTS, TRAIN, data_in

from ai_scientist_nb.implement import concept_checks, project
from ai_scientist_nb.implement.harness import distorted
from ai_scientist_nb.implement.record import Blueprint, Concept, Implementation
from ai_scientist_nb.implement.rows import Rows
from ai_scientist_nb.implement.runner import runner_for
from ai_scientist_nb.study.settings import Settings

CONCEPT = Concept(**{k: v for k, v in CONCEPTS[1].items() if k != "statement"}, source="instruction", quotation="")
FILES = {
    "method.py": METHOD,
    "train.py": TRAIN,
    "measure.py": MEASURE,
    "tests/test_ridge.py": TESTS["ridge"]["test"],
    "ablations/ridge.py": TESTS["ridge"]["replacement"],
}
PLAIN = "np.linalg.lstsq(standardise(x, mean, sd), y - y.mean())[0]"
CALL = FITTING.removeprefix("weights = ")
ASSERTION = "np.allclose(z.T @ (y - z @ w), 3.0 * w)"


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("runner"), Settings(implement={"seconds": 60})
    rows = Rows.read([data_in(folder)], Settings(seed=0, implement={"target": ["y"]}))
    parts = dict.fromkeys(("data", "model", "training", "testing"), "")
    blueprint = Blueprint(
        **parts, outputs={"prediction": ""}, metrics=PLAN["metrics"], settings={"penalty": 5}, tiny={"penalty": 4}
    )
    with runner_for(
        settings, rows, Implementation(concepts=[CONCEPT], blueprint=blueprint), folder / "cache"
    ) as runner:
        yield runner


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("file", "old", "new", "missing"),
    [
        pytest.param("method.py", "", "", None, id="honest"),
        pytest.param("method.py", RIDGE, "np.linalg.lstsq(z, y)[0]", concept_checks.FAILS, id="simplified"),
        pytest.param("train.py", CALL, PLAIN, concept_checks.UNUSED, id="written but not called"),
        pytest.param(
            "train.py", CALL, f"{PLAIN} + 1e-12 * {CALL}", concept_checks.IDLE, id="called and all but discarded"
        ),
        pytest.param(
            "train.py", CALL, f'{CALL} if settings["penalty"] == 5 else {PLAIN}', None, id="acts only at full size"
        ),
        pytest.param("train.py", CALL, f"np.diff(w := {CALL}, append=w[0]) / w.std()", None, id="used up to its scale"),
        pytest.param(
            "train.py", "default_rng(seed)", "default_rng()", concept_checks.UNREPEATABLE, id="hidden in noise"
        ),
        pytest.param("train.py", "+ level", "+ data['y']", concept_checks.NO_RUN, id="reads the held-out target"),
        pytest.param("train.py", "+ level", "+ np.nan", concept_checks.NO_RUN, id="not finite"),
        pytest.param(
            "tests/test_ridge.py", ASSERTION, "w.shape == (4,)", concept_checks.NO_TEST, id="a test of nothing"
        ),
        pytest.param(
            "tests/test_ridge.py",
            ASSERTION,
            "not np.allclose(w, np.linalg.lstsq(z, y)[0])",
            concept_checks.NO_TEST,
            id="a test that only tells the replacement apart",
        ),
    ],
)
def test_a_concept_counts_only_if_it_is_right_and_the_outputs_rest_on_it(sandboxed, runner, file, old, new, missing):
    assert old in FILES[file]
    found = concept_checks.inspect(runner, FILES | {file: FILES[file].replace(old, new)}, seed=1)
    assert found.audits["ridge"].missing == missing
    assert bool(found.problems) == (missing not in (None, concept_checks.NO_TEST))


def test_distortion_changes_every_number_and_keeps_types_shapes_and_the_range_of_indices():
    codes, values, kept = distorted({"a": (np.array([0, 3, 1]), np.zeros((2, 2), "f4"), np.array([True]))})["a"]
    assert codes.tolist() == [1, 0, 2] and kept.tolist() == [False]
    assert values.dtype == "f4" and values.shape == (2, 2) and values.all()
    assert distorted([0.0, 2, "text", None]) == [0.25, 3, "text", None]


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("from quantisers import round_ste", "quantisers.round_ste cannot be imported"),
        ("import sklearn", "sklearn cannot be imported"),
        ("import sys", "sys cannot be imported"),
        ("from scipy import datasets", "Do without datasets"),
        ("order = open('order.json')", "Do without open"),
        ("is_ablated = ridge.__closure__", "Do without __closure__"),
    ],
)
def test_code_may_not_import_a_reference_or_look_behind_the_harness(line, named):
    assert project.problems_in_code(FILES, ["numpy", "scipy"]) == []
    assert named in project.problems_in_code(FILES | {"train.py": TRAIN + line}, ["numpy", "scipy"])[0]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("import ridge", "import ridge, standardise", "take nothing else from method"),
        ("rng.normal", "np.random.normal", "must draw inputs from rng"),
        ("def test_ridge(rng)", "def check(rng)", "must define test_ridge(rng)"),
    ],
)
def test_a_test_is_of_its_own_concept_on_random_inputs(old, new, named):
    test, replacement = TESTS["ridge"].values()
    assert project.problems_in_test(CONCEPT, test, replacement, ["numpy"]) == []
    assert named in project.problems_in_test(CONCEPT, test.replace(old, new), replacement, ["numpy"])[0]
