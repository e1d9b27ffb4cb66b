"""A search's records, made up, for testing what reads them."""

import nbformat

from ai_scientist_nb.search.record import PREDICTIONS, Search
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.files import write_atomically
from ai_scientist_nb.study.folder import Finished, Study
from ai_scientist_nb.study.layout import SEARCH

TASK = {
    **{"goal": "Predict price", "files": ["data/homes.csv"], "features": ["rooms"], "arrays": {}, "classes": {}},
    **{"targets": ["price"], "metric": "rmse", "metric_title": "RMSE", "higher_is_better": False, "split": "random"},
    **{"folds": 1, "test_is_given": False, "n_train": 80, "n_validated": 20, "n_test": 20, "n_unlabelled": 3},
    **{"n_without_target": 0, "seed": 1, "resamples": 10, "seconds": 60, "memory_mb": 1024, "fingerprint": ""},
}
CANDIDATES = [
    {"id": "trivial", "title": "The mean", "origin": "baseline", "validation": 9.0},
    {"id": "strong", "title": "Gradient boosting", "origin": "baseline", "validation": 5.0},
    {"id": "C1", "title": "Ridge on <b>logs</b>", "origin": "initial", "validation": 5.5, "seconds": 3},
    {"id": "C2", "title": "A deep network", "origin": "initial", "failure": "It ran for more than 60 seconds."},
    {"id": "C3", "title": "Nearest neighbours", "origin": "initial", "validation": 4.8, "repairs": 1},
    {"id": "C4", "title": "Unscaled descent", "origin": "explores", "round": 1, "validation": 4000.0},
    {"id": "C5", "title": "Weighted neighbours", "origin": "builds", "round": 1, "parents": ["C3"], "validation": 4.5},
    {"id": "C6", "title": "A blend", "origin": "builds", "round": 2, "parents": ["C1", "C5"]},
]
SCORE = {"value": 4.6, "ci": [4.1, 5.2]}
FINAL = {
    "winner": "C5",
    "tested": {"C5": {"score": SCORE, "by_target": {}, "metrics": {}}},
    "against": {
        "trivial": {"gain": {"value": 4.3, "ci": [3, 5]}, "by_target": {}},
        "strong": {"gain": {"value": 0.3, "ci": [-0.1, 0.8]}, "by_target": {}},
    },
    "scorings": 1,
}
SETTINGS = """kind = "search"
question = "Predict price"
model = "none"
[search]
targets = ["price"]
metric = "rmse"
id = "home"
"""


def stored_search(folder, candidates=CANDIDATES, finished=False, **task):
    write_atomically(folder / layout.SETTINGS, SETTINGS.encode())
    study = Study.open(folder)
    search = Search(task=TASK | task, candidates=candidates, final=FINAL if finished else None)
    for candidate in search.entrants:
        candidate.notebook = f"search/{candidate.id}.ipynb"
        cells = [nbformat.v4.new_markdown_cell(f"The notebook of {candidate.id}")]
        write_atomically(
            study.path(candidate.notebook), nbformat.writes(nbformat.v4.new_notebook(cells=cells)).encode()
        )
    write_atomically(study.path(SEARCH), search.encoded())
    if finished:
        study.write(PREDICTIONS, b"home,price\n007,1.5\n'-b,2.5\n9,3.25\n")
        study.write(layout.notebook("search"), b"{}")
        with study.changing_state() as state:
            inputs = study.inputs_of("search")
            state.finished["search"] = Finished(time="", release="", inputs=inputs, outputs=[], notices=[])
    return study
