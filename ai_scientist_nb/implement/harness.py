"""Runs in the sandbox beside a project, to carry out `order.json`: a concept's test, a training run, or scoring.

The project has no switch for its ablations. This module swaps the concept's function from outside.
"""

import importlib
import json
import math
import random
import runpy
import sys
import traceback
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

TEST_SEEDS = range(5)
CURVE_POINTS = 100
Function = Callable[..., Any]


def distorted(value: Any) -> Any:
    """Return a wrong value of the same type and shape. Whole numbers stay in range, as they may be indices."""
    if isinstance(value, dict):
        return {key: distorted(part) for key, part in value.items()}
    if isinstance(value, tuple | list):
        parts = list(map(distorted, value))
        return value._make(parts) if hasattr(value, "_make") else type(value)(parts)
    kind = str(getattr(value, "dtype", type(value).__name__))
    if "bool" in kind:
        return value ^ True
    if "int" in kind:
        is_many = math.prod(getattr(value, "shape", ())) > 1
        return (value + 1) % max(int(value.max()) + 1, 2) if is_many else value + 1
    return value * 1.5 + 0.25 if "float" in kind or "complex" in kind else value


def _replacement(concept: str) -> Function:
    return runpy.run_path(f"ablations/{concept}.py")[concept]


def _distorting(function: Function) -> Function:
    return lambda *arguments, **named: distorted(function(*arguments, **named))


def _explained(error: BaseException) -> str:
    """The project's own frames, by relative path, so that the same fault always reads the same."""
    frames = [(Path(frame.filename).resolve(), frame) for frame in traceback.extract_tb(error.__traceback__)]
    own = [(path.relative_to(Path.cwd()), frame) for path, frame in frames if path.is_relative_to(Path.cwd())]
    lines = [f"{path.as_posix()}, line {frame.lineno}: {frame.line}" for path, frame in own[-4:]]
    return "\n".join([*lines, f"{type(error).__name__}: {str(error).replace(str(Path.cwd()), '.').strip()[:700]}"])


def _seed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _tested(concept: str, function: Function) -> dict[str, str]:
    setattr(sys.modules["method"], concept, function)
    try:
        test = runpy.run_path(f"tests/test_{concept}.py")[f"test_{concept}"]
        for seed in TEST_SEEDS:
            _seed(seed)
            test(np.random.default_rng(seed))
    except Exception as error:  # noqa: BLE001
        return {"outcome": "failed" if isinstance(error, AssertionError) else "broke", "why": _explained(error)}
    return {"outcome": "passed", "why": ""}


def check(concept: str) -> dict[str, Any]:
    """Run a concept's test on its function as written, removed and distorted; before there is code, as removed."""
    if not Path("method.py").is_file():
        sys.modules["method"] = ModuleType("method")
        return {"removed": _tested(concept, _replacement(concept))}
    written = getattr(importlib.import_module("method"), concept)
    versions = {"written": written, "removed": _replacement(concept), "distorted": _distorting(written)}
    return {name: _tested(concept, function) for name, function in versions.items()}


def train(concepts: list[str], settings: dict[str, Any], seed: int, remove: list[str], distort: str) -> dict[str, Any]:
    """Train the project with the named concepts removed or distorted, and save its outputs."""
    method, curve = importlib.import_module("method"), []
    calls: Counter[str] = Counter()

    def counted(concept: str, function: Function) -> Function:
        def call(*arguments: Any, **named: Any) -> Any:
            calls[concept] += 1
            return function(*arguments, **named)

        return call

    for concept in filter(lambda concept: hasattr(method, concept), concepts):
        function = _replacement(concept) if concept in remove else getattr(method, concept)
        setattr(method, concept, counted(concept, _distorting(function) if concept == distort else function))
    project = importlib.import_module("train")
    _seed(seed)
    model = project.fit(dict(np.load("training.npz")), settings, seed, lambda loss: curve.append(float(loss)))
    outputs = project.apply(model, dict(np.load("held_out.npz")))
    if not isinstance(outputs, dict):
        raise TypeError(f"apply returned a {type(outputs).__name__}, and not a dict of arrays.")
    arrays = {name: np.asarray(value) for name, value in outputs.items()}
    if odd := [name for name, array in arrays.items() if array.dtype.kind not in "biufU"]:
        raise TypeError(f"The output {odd[0]} is not an array of numbers or text.")
    np.savez_compressed("outputs.npz", allow_pickle=False, **arrays)
    kept = curve[:: max(1, math.ceil(len(curve) / CURVE_POINTS))]
    return {"calls": calls, "curve": kept if np.isfinite(kept).all() else []}


def measure(settings: list[dict[str, Any]]) -> dict[str, Any]:
    """Score the outputs of several runs, each of which fails alone."""
    measuring = runpy.run_path("measure.py")["measure"]

    def scores(number: int) -> dict[str, Any]:
        _seed(0)
        try:
            found = measuring(dict(np.load(f"{number}.npz")), dict(np.load("held_out.npz")), settings[number])
            return {"metrics": {name: float(value) for name, value in found.items()}}
        except Exception as error:  # noqa: BLE001
            return {"error": _explained(error)}

    return {"runs": [scores(number) for number in range(len(settings))]}


def main() -> None:
    """Carry out `order.json`, and write `report.json`."""
    order = json.loads(Path("order.json").read_text())
    sys.path.insert(0, str(Path.cwd()))
    steps: dict[str, Function] = {"check": check, "train": train, "measure": measure}
    try:
        report = steps[order.pop("step")](**order)
    except MemoryError:
        raise
    except Exception as error:  # noqa: BLE001
        report = {"error": _explained(error)}
    Path("report.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main()
