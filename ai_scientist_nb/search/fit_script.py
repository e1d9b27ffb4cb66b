"""What runs in the sandbox around a candidate. It is sent as a file, so it imports nothing of this package."""

import importlib
import inspect
import json
import pickle
import random
import sys
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


def call(fit_predict: Callable[..., Any], train: pd.DataFrame, features: pd.DataFrame, folder: Path) -> dict[str, Any]:
    """Call a candidate, and return plain arrays: `values0` for the first target and, from a DataFrame, `names0`."""

    def log(**values: float) -> None:
        with (folder / "curves.jsonl").open("a") as file:
            print(json.dumps({name: float(value) for name, value in values.items()}), file=file)

    targets = [name for name in train if name not in features]
    offered = {"log": log, "checkpoint": folder / "checkpoint"}
    (folder / "checkpoint").mkdir(exist_ok=True)
    random.seed(0)
    np.random.seed(0)
    wanted = inspect.signature(fit_predict).parameters
    answer = fit_predict(train, features, **{name: offered[name] for name in offered if name in wanted})
    if answer is None:
        sys.exit("fit_predict returned nothing.")
    if isinstance(answer, Mapping | pd.DataFrame) and all(name in answer for name in targets):
        answers = [answer[name] for name in targets]
    elif len(targets) == 1:
        answers = [answer]
    elif (shape := _plain(answer).shape)[1:] == (len(targets),):
        answers = list(_plain(answer).T)
    else:
        sys.exit(f"It returned the shape {shape}, where a column for each of the {len(targets)} targets was expected.")
    names = {f"names{n}": _plain(each.columns) for n, each in enumerate(answers) if isinstance(each, pd.DataFrame)}
    return {f"values{number}": _plain(each) for number, each in enumerate(answers)} | names


def _plain(values: Any) -> np.ndarray:
    array = np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
    return array.astype(str) if array.dtype == object else array


def main() -> None:
    """Train the candidate in this folder, and save its predictions."""
    with Path("rows.pickle").open("rb") as file:
        train, features = pickle.load(file)
    try:
        candidate = importlib.import_module("candidate")
        if torch := sys.modules.get("torch"):
            torch.manual_seed(0)
        if not hasattr(candidate, "fit_predict"):
            sys.exit("It does not define fit_predict(train, features).")
        np.savez("predictions.npz", **call(candidate.fit_predict, train, features, Path.cwd()))
    except Exception as error:  # noqa: BLE001 - the libraries' own frames would only cost a model tokens.
        frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename.endswith("candidate.py")]
        lines = "".join(f"line {frame.lineno}: {frame.line}\n" for frame in frames)
        sys.exit(f"{lines}{type(error).__name__}: {' '.join(str(error).split())}")


if __name__ == "__main__":
    main()
