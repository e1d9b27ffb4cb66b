"""Read what a candidate sent back. None of it is trusted."""

import io
import json
import math
import zipfile
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ai_scientist_nb.data.grid import some_of
from ai_scientist_nb.data.tables import level_name
from ai_scientist_nb.search.problem import Fold, Problem

MOST_BYTES = 1024**3
MOST_CURVES, MOST_POINTS = 8, 200
# Squares of anything larger overflow when they are summed.
LARGEST = 1e100


class Unusable(Exception):
    """What a candidate returned cannot be scored. The message is its reason for failing."""


def unpacked(content: bytes | None) -> dict[str, np.ndarray]:
    """Return the arrays in a candidate's .npz file."""
    try:
        with np.load(io.BytesIO(content or b""), allow_pickle=False) as held:
            if sum(member.file_size for member in held.zip.infolist()) > MOST_BYTES:
                raise Unusable("Its predictions are far too large.")
            return {name: np.asarray(array) for name, array in held.items()}
    except (ValueError, OSError, EOFError, TypeError, MemoryError, RuntimeError, zipfile.BadZipFile) as error:
        raise Unusable("It ended without returning predictions.") from error


def predictions(answer: Mapping[str, np.ndarray], problem: Problem, part: Fold) -> np.ndarray:
    """Check a candidate's arrays, and return them as the matrix that a scorer takes."""
    task, rows, blocks = problem.task, len(part.predict), []
    for number, target in enumerate(task.targets):
        values = answer.get(f"values{number}", np.empty(0))
        values = values[:, 0] if values.shape[1:] == (1,) else values
        if values.shape[:1] != (rows,) or values.ndim > 1 + bool(task.classes):
            raise Unusable(f"It returned the shape {values.shape} for {rows:,} rows, and not one prediction for each.")
        if not task.classes:
            blocks.append(_numbers(values)[:, None])
        elif values.ndim == 1:
            blocks.append(_from_labels(values, task.classes[target]))
        else:
            seen = np.unique(problem.truth[part.train, number]).astype(int)
            blocks.append(_from_probabilities(values, answer.get(f"names{number}"), task.classes[target], seen))
    return np.hstack(blocks)


def _numbers(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind not in "biufU":
        raise Unusable(f"Its predictions are of the type {values.dtype}, and not real numbers.")
    try:
        numbers = values.astype(float)
    except ValueError as error:
        raise Unusable("Its predictions are not all numbers.") from error
    if bad := np.sum(~(np.abs(numbers) < LARGEST)):
        raise Unusable(f"{bad:,} of its {numbers.size:,} predictions are NaN or infinite.")
    return numbers


def _positions(values: np.ndarray, classes: list[str]) -> np.ndarray:
    """Among the classes, or -1. The class 1 may come as 1, 1.0, "1" or True."""
    known = {f"{name}.0": n for n, name in enumerate(classes)} | {name: n for n, name in enumerate(classes)}
    distinct, which = np.unique(values, return_inverse=True)
    spellings = [(level_name(value), str(int(value)) if isinstance(value, bool) else "") for value in distinct.tolist()]
    return np.array([known.get(plain, known.get(other, -1)) for plain, other in spellings], int)[which]


def _from_labels(values: np.ndarray, classes: list[str]) -> np.ndarray:
    if ((positions := _positions(values, classes)) >= 0).all():
        return np.eye(len(classes))[positions]
    if values.dtype.kind == "f":
        chance = _numbers(values)
        if len(classes) == 2 and chance.min() >= 0 and chance.max() <= 1:
            return np.column_stack([1 - chance, chance])
    odd = str(values[positions < 0][0])[:40]
    raise Unusable(f'It predicted "{odd}", which is no probability, nor one of the classes {some_of(classes)}.')


def _from_probabilities(
    values: np.ndarray, names: np.ndarray | None, classes: list[str], seen: np.ndarray
) -> np.ndarray:
    chances, width = _numbers(values), values.shape[1]
    places = seen if width == len(seen) else np.arange(len(classes))
    if names is not None and names.shape == (width,) and ((named := _positions(names, classes)) >= 0).all():
        places = named
    if width != len(set(places)):
        raise Unusable(f"It returned {width} probabilities a row, but there are {len(seen)} classes.")
    if chances.min() < 0 or not np.allclose(chances.sum(axis=1), 1, atol=0.01):
        raise Unusable("Its probabilities are negative, or do not add up to 1 in each row.")
    spread = np.zeros((len(chances), len(classes)))
    spread[:, places] = chances / chances.sum(axis=1, keepdims=True)
    return spread


def curves(content: bytes) -> dict[str, list[float]]:
    """Return the curves that a candidate logged, thinned, and without whatever is no finite number."""
    found: dict[str, list[float]] = {}
    for line in content.splitlines():
        try:
            points = {str(name)[:40]: float(value) for name, value in json.loads(line).items()}
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
            continue
        for name in (name for name, value in points.items() if math.isfinite(value) and name.isprintable()):
            found.setdefault(name, []).append(points[name])
    return {name: values[:: math.ceil(len(values) / MOST_POINTS)] for name, values in list(found.items())[:MOST_CURVES]}


def as_table(predicted: list[np.ndarray], problem: Problem, as_probabilities: bool) -> pd.DataFrame:
    """Return each target's predictions as people write them."""
    table = {}
    for target, values in zip(problem.task.targets, predicted, strict=True):
        if not (classes := problem.task.classes.get(target)):
            table[target] = values
        elif not as_probabilities:
            table[target] = problem.named(target, values.argmax(axis=1))
        elif len(classes) == 2:
            table[target] = values[:, 1]
        else:
            prefix = f"{target}_" if len(predicted) > 1 else ""
            table |= {prefix + name: chance for name, chance in zip(classes, values.T, strict=True)}
    return pd.DataFrame(table)
