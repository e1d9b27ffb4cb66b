"""Scores of predictions. A class is its position among the classes, and is predicted by a row of probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ai_scientist_nb.errors import BadInput, suggestion

SMALLEST_PROBABILITY = 1e-15
Needs = Literal["numbers", "labels", "probabilities"]


@dataclass(frozen=True)
class Metric:
    """A score of predictions. `of` scores one target, and `pooled` makes one score of several targets'."""

    title: str
    of: Callable[[np.ndarray, np.ndarray], float]
    higher_is_better: bool = False
    needs: Needs = "numbers"
    pooled: Callable[[np.ndarray], float] = np.mean


def _mse(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean((truth - predicted) ** 2))


def _r2(truth: np.ndarray, predicted: np.ndarray) -> float:
    return 1 - _mse(truth, predicted) / float(truth.var()) if np.ptp(truth) else np.nan


def _tallies(truth: np.ndarray, chances: np.ndarray) -> list[np.ndarray]:
    """For each class: how often it was rightly predicted, how often it occurred, and how often it was predicted."""
    chosen = chances.argmax(axis=1)
    return [np.bincount(each, minlength=chances.shape[1]) for each in (truth[truth == chosen], truth, chosen)]


def _balanced_accuracy(truth: np.ndarray, chances: np.ndarray) -> float:
    right, occurred, _ = _tallies(truth, chances)
    return float(np.mean(right[occurred > 0] / occurred[occurred > 0]))


def _macro_f1(truth: np.ndarray, chances: np.ndarray) -> float:
    right, occurred, predicted = _tallies(truth, chances)
    either = occurred + predicted
    return float(np.mean(2 * right[either > 0] / either[either > 0]))


def _f1(truth: np.ndarray, chances: np.ndarray) -> float:
    """Of the second of two classes. With more, the mean over classes."""
    if chances.shape[1] != 2:
        return _macro_f1(truth, chances)
    right, occurred, predicted = _tallies(truth, chances)
    return float(2 * right[1] / max(occurred[1] + predicted[1], 1))


def _auc(truth: np.ndarray, chances: np.ndarray) -> float:
    """Each class against the rest, averaged."""
    present, areas = np.unique(truth), []
    if len(present) < 2:
        return np.nan
    for each in [1] if chances.shape[1] == 2 else present:
        own, others = chances[truth == each, each], np.sort(chances[truth != each, each])
        beaten = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
        areas.append(beaten.mean() / 2 / len(others))
    return float(np.mean(areas))


def _log_loss(truth: np.ndarray, chances: np.ndarray) -> float:
    return float(-np.mean(np.log(chances[np.arange(len(truth)), truth].clip(SMALLEST_PROBABILITY))))


METRICS = {
    "rmse": Metric("RMSE", lambda *pair: _mse(*pair) ** 0.5, pooled=lambda each: np.mean(each**2) ** 0.5),
    "mse": Metric("MSE", _mse),
    "mae": Metric("MAE", lambda truth, predicted: np.mean(np.abs(truth - predicted))),
    "r2": Metric("R²", _r2, True),
    "accuracy": Metric("accuracy", lambda truth, chances: np.mean(truth == chances.argmax(axis=1)), True, "labels"),
    "balanced_accuracy": Metric("balanced accuracy", _balanced_accuracy, True, "labels"),
    "f1": Metric("F1", _f1, True, "labels"),
    "macro_f1": Metric("macro F1", _macro_f1, True, "labels"),
    "auc": Metric("AUC", _auc, True, "probabilities"),
    "log_loss": Metric("log loss", _log_loss, False, "probabilities"),
}
ALIASES = {"roc_auc": "auc", "auroc": "auc", "logloss": "log_loss", "f1_macro": "macro_f1", "acc": "accuracy"}


def metric_name(given: str) -> str:
    """Return the name under which a metric is known. Raise BadInput if there is none."""
    name = given.strip().casefold().replace("-", "_")
    name = ALIASES.get(name, name)
    if name not in METRICS:
        raise BadInput(f'There is no metric "{given}"; {suggestion(name, METRICS)} For your own, name a .py file.')
    return name
