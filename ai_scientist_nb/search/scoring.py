"""Scores of predictions, which are a matrix: a column for each numeric target, or for each class of each target."""

import runpy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.search.problem import Problem
from ai_scientist_nb.search.record import Comparison, Gain, Score, Tested
from ai_scientist_nb.stats import bootstrap, sign_flips
from ai_scientist_nb.stats.metrics import METRICS, Metric, Needs, metric_name
from ai_scientist_nb.study.layout import METRIC

COMPANIONS = {False: ("rmse", "mse", "mae", "r2"), True: ("accuracy", "macro_f1")}


def metric_for(name: str, own: Path) -> Metric:
    """Return a built-in metric, or the one in the user's file `own` if the metric is named after that."""
    if name != METRIC:
        return METRICS[metric_name(name)]
    try:
        defined = runpy.run_path(str(own))
    except Exception as error:
        raise BadInput(f"{own.name} cannot be run: {type(error).__name__}: {error}") from error
    if not callable(defined.get("metric")) or not isinstance(defined.get("higher_is_better"), bool):
        raise BadInput(f"{own.name} must define metric(truth, predicted), and higher_is_better as True or False.")
    if (needs := defined.get("needs", "numbers")) not in get_args(Needs):
        raise BadInput(f"{own.name}: needs is {needs!r}; choose from {', '.join(get_args(Needs))}.")
    return Metric(str(defined.get("title", "custom score")), defined["metric"], defined["higher_is_better"], needs)


@dataclass(frozen=True)
class Scorer:
    """Scores the predictions for some rows. Its arrays of scores hold the overall one, and then each target's."""

    problem: Problem
    metric: Metric
    rows: np.ndarray

    def by_target(self, predicted: np.ndarray) -> list[np.ndarray]:
        """Split predictions into each target's."""
        if classes := self.problem.task.classes:
            return np.hsplit(predicted, np.cumsum([len(each) for each in classes.values()])[:-1])
        return list(predicted.T)

    def pairs(self, predicted: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return the truth and what was predicted, for each target."""
        truth = self.problem.truth[self.rows].T.astype(int if self.problem.task.classes else float)
        return list(zip(truth, self.by_target(predicted), strict=True))

    def scores(self, predicted: np.ndarray) -> np.ndarray:
        """Return the overall score, and then each target's."""
        return self._scores(self._as_taken(predicted), slice(None))

    def by_fold(self, predicted: np.ndarray) -> list[float]:
        """Return the overall score in each fold, or none if there is one fold or a score is undefined."""
        pairs, folds = self._as_taken(predicted), self.problem.labels.fold.to_numpy()[self.rows]
        scores = [float(self._scores(pairs, folds == fold)[0]) for fold in np.unique(folds)]
        return scores if len(scores) > 1 and np.isfinite(scores).all() else []

    def draws(self, predicted: np.ndarray) -> np.ndarray:
        """Return the scores, and below them those of each resample."""
        pairs = self._as_taken(predicted)
        resamples = bootstrap.resampled(lambda rows: self._scores(pairs, rows), self._units, self.problem.task.seed)
        return np.vstack([self.scores(predicted), resamples])

    def tested(self, predicted: np.ndarray, draws: np.ndarray) -> Tested:
        """Return the scores with their intervals, and the usual other metrics."""
        task = self.problem.task
        overall, *each = (Score(value=column[0], ci=bootstrap.interval(column[1:])) for column in draws.T)
        for score in (overall, *each) if task.metric == "accuracy" and task.screened else ():
            if score.value == 1:  # Every resample agrees, so the exact binomial bound stands in.
                score.ci = (0.025 ** (1 / len(np.unique(self._units))), 1)
        metrics, names = {}, COMPANIONS[bool(task.classes)]
        for target, pair in zip(task.targets, self.pairs(predicted), strict=True):
            metrics[target] = {name: value for name in names if np.isfinite(value := METRICS[name].of(*pair))}
        return Tested(score=overall, by_target=dict(zip(task.targets, each, strict=True)), metrics=metrics)

    def compared(self, draws: np.ndarray, rival: np.ndarray) -> Comparison:
        """Return the paired gain of one method's draws over a rival's."""
        gains = draws - rival if self.metric.higher_is_better else rival - draws
        overall, *each = (Gain(value=column[0], ci=bootstrap.interval(column[1:])) for column in gains.T)
        return Comparison(gain=overall, by_target=dict(zip(self.problem.task.targets, each, strict=True)))

    def with_exact_tests(self, compared: Comparison, predicted: np.ndarray, rival: np.ndarray) -> Comparison:
        """Add exact p-values, since a bootstrap excludes zero too readily where two methods differ on few units."""
        ours, theirs = self.pairs(predicted), self.pairs(rival)
        chances: Any
        if self.problem.task.metric == "accuracy":
            right = np.array([[truth == each.argmax(axis=1) for truth, each in pairs] for pairs in (ours, theirs)], int)
            gains = right[0] - right[1]
            chances = [sign_flips.exact_p(each, self._units) for each in (gains.sum(axis=0), *gains)]
        else:
            differs = (predicted != rival).any(axis=1)
            if self.metric.needs == "labels":
                chosen = [[each.argmax(axis=1) for _, each in pairs] for pairs in (ours, theirs)]
                differs = np.not_equal(chosen[0], chosen[1]).any(axis=0)

            def gain(swapped: np.ndarray) -> np.ndarray:
                first, second = np.where(swapped[:, None], [rival, predicted], [predicted, rival])
                return np.asarray(self.scores(first) - self.scores(second))

            chances = sign_flips.enumerated_p(gain, differs, self._units)
        if chances is not None:
            for each, p in zip((compared.gain, *compared.by_target.values()), chances, strict=False):
                each.p = float(p)
        return compared

    @property
    def _units(self) -> np.ndarray:
        return self.problem.labels.unit.to_numpy()[self.rows]

    def _as_taken(self, predicted: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """The user's function gets classes as they stand in the data, and one probability where there are two."""
        pairs, task = self.pairs(predicted), self.problem.task
        if task.metric != METRIC or not task.classes:
            return pairs
        taken = []
        for classes, (truth, chances) in zip(task.classes.values(), pairs, strict=True):
            names = np.array([int(name) for name in classes] if all(map(_is_whole, classes)) else classes)
            probabilities = chances[:, 1] if len(classes) == 2 else chances
            given = names[chances.argmax(axis=1)] if self.metric.needs == "labels" else probabilities
            taken.append((names[truth], given))
        return taken

    def _scores(self, pairs: list[tuple[np.ndarray, np.ndarray]], rows: Any) -> np.ndarray:
        with np.errstate(all="ignore"):
            try:
                each = np.array([float(self.metric.of(truth[rows], predicted[rows])) for truth, predicted in pairs])
            except Exception as error:
                if isinstance(rows, slice):
                    raise BadInput(f"{METRIC} fails with {type(error).__name__}: {error}") from error
                each = np.full(len(pairs), np.nan)  # A resample may lack a class.
            return np.array([self.metric.pooled(each), *each])


def _is_whole(name: str) -> bool:
    return name.removeprefix("-").isdecimal() and str(int(name)) == name
