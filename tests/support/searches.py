"""Small searches for tests. Their candidates use NumPy alone, which a job imports in a fraction of the time."""

import numpy as np
import pandas as pd

from ai_scientist_nb.data.samples import Samples
from ai_scientist_nb.data.tables import Table
from ai_scientist_nb.search.splitting import pose
from ai_scientist_nb.stats.metrics import METRICS
from ai_scientist_nb.study.request import Request
from ai_scientist_nb.study.settings import Settings


def least_squares(*columns):
    return f"""import numpy as np

def fit_predict(train, features):
    design = lambda rows: np.column_stack([np.ones(len(rows)), rows[{list(columns)}]])
    return design(features) @ np.linalg.lstsq(design(train), train["y"])[0]
"""


def linear_rows(count=150, seed=0):
    """y = a + b + c, with noise of SD 0.3."""
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(random.normal(size=(count, 3)), columns=["a", "b", "c"])
    return rows.assign(y=rows.sum(axis=1) + random.normal(0, 0.3, count))


def posed(rows, test=None, metric="rmse", targets=("y",), **search):
    settings = Settings.model_validate({"search": {"targets": list(targets), "metric": metric, **search}})
    train, test = (None if each is None else Samples(Table("rows", each), {}) for each in (rows, test))
    return pose(train, test, settings, METRICS.get(metric, METRICS["rmse"]), [])


def request_for(folder, rows, candidates=None, test=None, settings=None, strong=None, **search):
    """The strong and linear models are replaced by a regression on the first column, unless another is given."""
    rows.to_csv(data := folder.parent / f"{folder.name}.csv", index=False)
    files = {f"candidates/{name}.py": code.encode() for name, code in (candidates or {}).items()}
    files["templates/candidates/strong.py.jinja"] = (strong or least_squares(rows.columns[0])).encode()
    files["templates/candidates/linear.py.jinja"] = files["templates/candidates/strong.py.jinja"]
    if test is not None:
        files["data/test/test.csv"], search["test"] = test.to_csv(index=False).encode(), ["data/test/test.csv"]
    search = {"targets": ["y"], "metric": "rmse", "folds": 1} | search
    settings = {"kind": "search", "model": "none", "offline": True, "seed": 1, "search": search} | (settings or {})
    return Request(folder, (str(data),), settings=settings, files=files)
