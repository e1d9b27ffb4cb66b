"""Train the method and its variants again, and print the paper's table of test scores.

    python reproduce.py [DATA]

DATA is a folder that holds training.npz and test.npz; by default, the study's runs/. The settings are those in
settings.json, and experiments.json lists the variants, the seeds and the targets.
"""

import importlib
import json
import random
import runpy
import sys
from pathlib import Path

import numpy as np
from scipy import stats

HERE = Path(__file__).resolve().parent


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def scores(data: Path, targets: list[str], settings: dict, without: list[str], seed: int) -> dict:
    """Train once, with each concept in `without` swapped for its replacement, and score the test rows."""
    for name in ("method", "train"):
        sys.modules.pop(name, None)
    method = importlib.import_module("method")
    for concept in without:
        setattr(method, concept, runpy.run_path(HERE / f"ablations/{concept}.py")[concept])
    train = importlib.import_module("train")
    seed_everything(seed)
    model = train.fit(dict(np.load(data / "training.npz")), dict(settings), seed, lambda loss: None)
    inputs = {name: array for name, array in np.load(data / "test.npz").items() if name not in targets}
    outputs = {name: np.asarray(value) for name, value in train.apply(model, inputs).items()}
    seed_everything(0)
    return runpy.run_path(HERE / "measure.py")["measure"](outputs, dict(np.load(data / "test.npz")), settings)


def summary(values: np.ndarray) -> str:
    """Give the mean over seeds, with its 95% t interval unless the seeds all agree."""
    mean = values.mean()
    if np.ptp(values) <= 1e-6 * abs(mean):
        return f"{mean:.6g}"
    low, high = stats.t.interval(0.95, len(values) - 1, mean, stats.sem(values))
    return f"{mean:.6g} [{low:.6g}, {high:.6g}]"


def main() -> None:
    data = Path(sys.argv[1]) if len(sys.argv) > 1 else HERE.parent / "runs"
    if not (data / "training.npz").is_file():
        sys.exit(f"{data} holds no training.npz. Name a folder that has it and test.npz, as README.md describes.")
    plan, settings = (json.loads((HERE / name).read_bytes()) for name in ("experiments.json", "settings.json"))
    full = {}
    print(f"{'variant':32} {'metric':20} {'mean [95% CI]':40} difference from the method")
    for name, variant in plan["variants"].items():
        changed = settings | variant["changes"]
        try:
            runs = [scores(data, plan["targets"], changed, variant["without"], seed) for seed in plan["seeds"]]
        except Exception as error:  # noqa: BLE001 - a method may well break down without one of its parts.
            print(f"{name:32} no result: {type(error).__name__}: {error}")
            continue
        for metric in plan["metrics"]:
            values, difference = np.array([run[metric] for run in runs], float), ""
            if name == "method":
                full[metric] = values
            elif metric in full:
                difference = summary(np.where(np.isclose(values, full[metric], 1e-9, 0), 0, values - full[metric]))
            print(f"{name:32} {metric:20} {summary(values):40} {difference}".rstrip())


if __name__ == "__main__":
    main()
