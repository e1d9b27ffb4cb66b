"""What the model is told of a problem. What it hears of the targets comes from training rows only."""

import importlib.util
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version

import numpy as np
import pandas as pd

from ai_scientist_nb.data.codebook import Codebook
from ai_scientist_nb.data.masking import placeholder_of
from ai_scientist_nb.data.outline import outline
from ai_scientist_nb.data.study_values import guard
from ai_scientist_nb.search.problem import TRIAL_ROWS, Problem
from ai_scientist_nb.search.record import SearchTask
from ai_scientist_nb.search.scoring import Scorer
from ai_scientist_nb.stats.metrics import Metric
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.layout import METRIC

OPTIONAL_LIBRARIES = ("torch", "torchvision", "lightgbm", "xgboost", "catboost")
MOST_DESCRIBED = 12
FEATURE_CHARACTERS, FOR_A_SMALL_MODEL = 5000, 1200
MOST_RELATED, MOST_COMPARED = 6, 5000


@dataclass(frozen=True)
class SearchContext:
    """A problem in words, for the search's prompts."""

    study: Study
    problem: Problem
    metric: Metric
    is_brief: bool = False

    def __post_init__(self) -> None:
        guard(self.study)

    @property
    def task(self) -> SearchTask:
        return self.problem.task

    @property
    def notes(self) -> str:
        return self.study.text(layout.NOTES).strip()

    @property
    def own_metric(self) -> str:
        return self.study.text(METRIC).strip() if self.task.metric == METRIC else ""

    @property
    def basis(self) -> object:
        task = self.task
        columns = [task.features, task.arrays, task.targets, task.classes]
        return [task.goal, self.notes, *columns, task.metric, self.own_metric]

    @property
    def threads(self) -> int:
        return search.threads if (search := self.study.settings.search) else 1

    @property
    def libraries(self) -> str:
        present = [name for name in OPTIONAL_LIBRARIES if importlib.util.find_spec(name)]
        return ", ".join([f"scikit-learn {version('scikit-learn')}", "pandas 3", "numpy", "scipy", *present])

    @property
    def columns(self) -> str:
        table, names = self.study.load(Codebook, layout.CODEBOOK).tables[0], set(self.task.features)
        features = table.model_copy(update={"columns": [c for c in table.columns if c.name in names], "warnings": []})
        room = FOR_A_SMALL_MODEL if self.is_brief else FEATURE_CHARACTERS
        return outline([features], self.task.goal, room).partition("\n")[2]

    @property
    def trial_rows(self) -> int | None:
        return TRIAL_ROWS if self.problem.trial and self.problem.needs_trial else None

    @cached_property
    def relations(self) -> list[str]:
        """What a first look at the training rows would show: the features that go with each target."""
        task, rows, lines = self.task, self.problem.training, []
        for name, truth in list(zip(task.targets, self.problem.truth[rows].T, strict=True))[:3]:
            if len(task.classes.get(name, [])) <= 2 and (related := _related(self.problem, rows, truth)):
                lines.append(f"Rank correlations with {name}: {related}.")
        return [] if self.is_brief else lines

    @property
    def arrays(self) -> list[str]:
        assert self.problem.frame is not None
        lines = []
        for name, shape in self.task.arrays.items():
            some = self.problem.frame[name].take(self.problem.training[:50])
            values = np.concatenate([array.ravel() for array in some])
            size = " x ".join("any" if length < 0 else str(length) for length in shape)
            span = f", about {np.nanmin(values):.3g} to {np.nanmax(values):.3g}" if values.dtype.kind in "iuf" else ""
            lines.append(f"{name}: a {values.dtype} array of {size} in each row{span}")
        return lines

    @property
    def targets(self) -> list[str]:
        lines = []
        for name, truth in zip(self.task.targets, self.problem.truth[self.problem.training].T, strict=True):
            if classes := _classes(self.task, name):
                counts = np.bincount(truth.astype(int))
                shares = [f"{classes[n]} {count / len(truth):.0%}" for n, count in enumerate(counts) if count]
                lines.append(f"{name}: {len(shares)} classes, {', '.join(shares[:MOST_DESCRIBED])}")
            else:
                low, *inner, high = (f"{each:.3g}" for each in np.quantile(truth, [0, 0.01, 0.25, 0.5, 0.75, 0.99, 1]))
                spread = f"SD {truth.std():.3g}; percentiles 1, 25, 50, 75 and 99 are {', '.join(inner)}"
                lines.append(f"{name}: {low} to {high}, {spread}")
        more = len(lines) - MOST_DESCRIBED
        return [*lines[:MOST_DESCRIBED], f"and {more} more"] if more > 0 else lines


def _classes(task: SearchTask, target: str) -> list[str]:
    return [placeholder_of(target, name) for name in task.classes.get(target, [])]


def _related(problem: Problem, rows: np.ndarray, values: np.ndarray) -> str:
    """Name the numeric features whose ranks go most with these values of these rows."""
    if problem.frame is None:
        return ""
    rows, values = rows[:MOST_COMPARED], values[:MOST_COMPARED]
    ranks = problem.frame[problem.task.features].select_dtypes("number").take(rows).rank()
    with np.errstate(all="ignore"):
        found = ranks.corrwith(pd.Series(values, ranks.index).rank()).dropna()
    return ", ".join(f"{name} {found[name]:.2f}" for name in found.abs().nlargest(MOST_RELATED).index)


def misses(scorer: Scorer, predicted: np.ndarray) -> str:
    """Say in a sentence or two where a method goes wrong on the validation rows."""
    task, said = scorer.problem.task, []
    for name, (truth, values) in list(zip(task.targets, scorer.pairs(predicted), strict=True))[:3]:
        if classes := _classes(task, name):
            wrong = np.column_stack([truth, values.argmax(axis=1)])[truth != values.argmax(axis=1)]
            pairs, times = np.unique(wrong, axis=0, return_counts=True)
            worst = [f"{classes[pairs[n][0]]} as {classes[pairs[n][1]]} ({times[n]})" for n in np.argsort(-times)[:3]]
            if worst:
                said.append(f"It most often takes {name} {', '.join(worst)}.")
        elif (errors := np.sort((truth - values) ** 2)).sum():
            share = errors[-max(1, len(errors) // 100) :].sum() / errors.sum()
            sizes = np.abs(truth - values)
            too_low = np.mean((values < truth)[sizes >= np.quantile(sizes, 0.99)])
            said.append(
                f"For {name} its median error is {np.median(sizes):.2g}, and 1% of rows make {share:.0%} of the "
                f"squared error; {too_low:.0%} of those are predicted too low."
            )
            if related := _related(scorer.problem, scorer.rows, sizes):
                said.append(f"Rank correlations with the size of that error: {related}.")
    return " ".join(said)
