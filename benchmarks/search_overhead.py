"""What the harness adds to a candidate's own time: python benchmarks/search_overhead.py

The candidate sleeps, so its own time is exact. All else that the stage spends on it counts as overhead: starting the
sandbox, importing pandas in it, sending the rows, checking and scoring predictions, and writing its records.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from ai_scientist_nb.common import intake
from ai_scientist_nb.search.stage import SearchStage
from ai_scientist_nb.study.request import Request
from ai_scientist_nb.study.stage import Stage

ROWS, COLUMNS, SECONDS = 5000, 20, 30


def overhead(folder: Path, folds: int) -> float:
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, COLUMNS))).add_prefix("x")
    rows.to_csv(folder / "rows.csv", index=False)
    search = {"targets": ["x0"], "metric": "rmse", "folds": folds}
    settings = {"kind": "search", "model": "none", "workers": 1, "search": search}
    with Request(folder / "study", (str(folder / "rows.csv"),), settings=settings).applied() as study:
        pass
    intake.make_codebook(stage := Stage(study, "intake"))
    stage.finish()
    Stage(study, "literature").finish()
    stage = Stage(study, "search")
    SearchStage(stage).run_given()  # The baselines are now on record, and cost next to nothing below.
    code = (
        f"import time\ndef fit_predict(train, features):\n    time.sleep({SECONDS / folds})\n    return features.x1\n"
    )
    study.write("candidates/sleeper.py", code.encode())
    searching, began = SearchStage(stage), time.monotonic()
    searching.run_given()
    taken = time.monotonic() - began
    stage.finish()
    assert searching.search.candidate("U1").validation
    return taken / SECONDS - 1


if __name__ == "__main__":
    for folds in (1, 5):
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{SECONDS} s in {folds} fit(s): {overhead(Path(scratch), folds):.1%} overhead")
