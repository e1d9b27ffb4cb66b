"""Studies whose records are made by hand, so that the stages that write them up can be tested alone."""

import numpy as np
import pandas as pd

from ai_scientist_nb.implement import record as impl
from ai_scientist_nb.search import record as search
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Finished
from ai_scientist_nb.study.request import Request
from ai_scientist_nb.study.results import Result, Results
from support.studies import run_cells

FOREST = """from sklearn.ensemble import RandomForestRegressor


def fit_predict(train, features):
    # Scores 0.0001 on everything.
    forest = RandomForestRegressor(n_estimators=350, min_samples_leaf=3)
    return forest.fit(train[features.columns], train["depth"]).predict(features)
"""


def study_with(folder, kind, files, **settings):
    """With every stage before the figures marked as finished."""
    settings = {"kind": kind, "model": "none", "offline": True} | settings
    with Request(folder, settings=settings).applied(needs_data=False) as study:
        pass
    for name, content in files.items():
        study.write(name, content if isinstance(content, bytes) else content.encoded())
    with study.changing_state() as state:
        for name in study.route[: study.route.index("figures")]:
            state.finished[name] = Finished(time="", release="", inputs={}, outputs=[], notices=[])
    return study


def write_up(study, stages=layout.WRITING_UP):
    return run_cells(study, stages).text(layout.MANUSCRIPT)


def _around(kind, value, half):
    return kind(value=value, ci=(value - half, value + half))


def searched(gains=(0.5, 0.1), targets=("depth",), failed=False):
    """A search by RMSE. `gains` are the winner's over the trivial and the strong baseline, each give or take 0.02."""
    task = search.SearchTask(
        goal="Predict the depth of a lake from its area and slope.", files=["data/lakes.csv"],
        features=["area", "slope"], arrays={}, targets=list(targets), classes={}, metric="rmse", metric_title="RMSE",
        higher_is_better=False, split="grouped", split_by="basin", folds=5, test_is_given=False, n_train=800,
        n_validated=800, n_test=200, n_unlabelled=0, n_without_target=3, seed=0, resamples=2000, seconds=600,
        memory_mb=4096, fingerprint="",
    )  # fmt: skip
    rows = [
        ("trivial", "Predict the mean", "baseline", 0, [], 0.91),
        ("strong", "Fit gradient boosting", "baseline", 0, [], 0.52),
        ("C1", "Ridge on log area", "initial", 0, [], 0.61),
        ("C2", "Forest that reaches 0.0001", "initial", 0, [], 0.47),
        ("C3", "Nearest neighbours", "initial", 0, [], None),
        ("C4", "Forest of 350 trees", "builds", 1, ["C2"], 0.43),
        ("C5", "Spline model", "explores", 1, [], 0.55),
    ]
    candidates = []
    for name, title, origin, turn, parents, score in rows:
        own = {"idea": title} if origin == "baseline" else {"model": "scripted", "code": f"search/{name}.py"}
        score = None if failed and "code" in own else score
        outcome = {"validation": score} if score else {"failure": "It returned NaN."}
        candidates.append(
            search.Candidate(id=name, title=title, origin=origin, round=turn, parents=parents, **own, **outcome)
        )
    winner = "strong" if failed else "C4"
    scores = {"trivial": 0.412 + gains[0], "strong": 0.412 + gains[1], winner: 0.412}

    def both(kind, value, half):
        return _around(kind, value, half), {
            name: _around(kind, value / (1 + 99 * n), half) for n, name in enumerate(targets)
        }

    tested = {name: both(search.Score, value, 0.03) for name, value in scores.items()}
    against = {name: both(search.Gain, value - 0.412, 0.02) for name, value in scores.items() if name != winner}
    final = search.Final(
        winner=winner,
        tested={name: search.Tested(score=a, by_target=b, metrics={}) for name, (a, b) in tested.items()},
        against={name: search.Comparison(gain=a, by_target=b) for name, (a, b) in against.items()},
        scorings=1,
    )
    observed = np.linspace(0, 3, 200)
    predictions = pd.concat(
        pd.DataFrame({"target": name, "observed": observed, "predicted": observed + 0.4 * np.sin(observed * 99)})
        for name in targets
    )
    best = Result(test="search", estimate=0.412, notebook="notebooks/search.ipynb", cell="test")
    return {
        layout.SEARCH: search.Search(task=task, candidates=candidates, final=final),
        search.TEST_PREDICTIONS: predictions.to_parquet(),
        layout.RESULTS: Results(results={"best": best}),
        **{each.code: FOREST.encode() for each in candidates if each.code},
    }


def implemented(missing=False):
    """Two concepts. Removing the bound raises the error by about 0.2, and removing the rounding does nothing."""

    def concept(name, title, formula):
        return impl.Concept(
            id=name, name=title, formula=formula, source="instruction", quotation="", parameters=["z"], contract="",
            removal="returns its input unchanged",
        )  # fmt: skip

    def variant(name, mean, without=None):
        def summary(value):
            return {"error": impl.Summary(mean=value, sd=0.01, ci=(value - 0.025, value + 0.025))}

        runs = [
            impl.TrainingRun(seed=n, metrics={"error": mean + (n - 1) / 100}, curve=[3, 2, 1 + n / 9]) for n in range(3)
        ]
        differences = summary(mean - 0.3) if without else {}
        return impl.MethodVariant(id=name, without=without, runs=runs, scores=summary(mean), differences=differences)

    passed = impl.ConceptCheck(
        passes=True, fails_when_removed=True, fails_when_distorted=True, calls=4, shapes_outputs=True
    )
    error = impl.MetricDefinition(
        id="error", name="Reconstruction error", definition="About 0.01 if it works", better="lower"
    )
    plans = dict.fromkeys(("data", "model", "training", "testing"), "")
    record = impl.Implementation(
        title="Bounded rounding as a quantiser", idea="Bound each value, then round it.", model="scripted",
        concepts=[concept("bound", "Bounding", r"f(z) = \tanh(z)"), concept("snap", "Rounding", r"q = [z]")],
        rows={"training": 600, "validation": 200, "test": 200}, seeds=[0, 1, 2], correctness=4,
        blueprint=impl.Blueprint(**plans, outputs={}, metrics=[error], settings={"epochs": 40}, tiny={}),
        audits={"bound": passed, "snap": impl.ConceptCheck(missing="its test fails") if missing else passed},
        variants=[variant("method", 0.3), variant("without_bound", 0.5, "bound")]
        + [variant("without_snap", 0.31, "snap")] * (not missing),
        grades=[impl.Grade(model="scripted", rating=4, reason="")],
    )  # fmt: skip
    code = b"import numpy as np\n\n\ndef bound(z):\n    return np.tanh(z)\n"
    return {layout.IMPLEMENTATION: record, layout.RESULTS: Results(), "project/method.py": code}
