"""The rows of a search, dealt into training, folds and test, and the part of them that a candidate may see."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ai_scientist_nb.search.record import SearchTask
from ai_scientist_nb.stats import splits
from ai_scientist_nb.study.questions import Question

LABELS = "search/labels.parquet"
# In place of a fold.
TEST, UNLABELLED = -2, -3
TRIAL_ROWS, TRIAL_PREDICTIONS = 200, 40
# With fewer training values than this, a trial costs much what a fold does, and so saves nothing.
FEWEST_FOR_A_TRIAL = 100_000


@dataclass(frozen=True)
class Fold:
    """Row numbers: those to learn from, and those to predict."""

    name: str
    train: np.ndarray
    predict: np.ndarray


@dataclass(frozen=True)
class Problem:
    """A search's task, with its rows as they were dealt.

    `labels` has each row's `fold`, resampling `unit`, `position` in the files, and targets as `y0`, `y1` and so on.
    Rows are shuffled, or in order of time, since files are often sorted by their target. Without the raw data there
    is no `frame`, and stored predictions can be scored but no more made. `questions` must be answered first.
    """

    task: SearchTask
    labels: pd.DataFrame
    frame: pd.DataFrame | None = None
    identifiers: pd.Series | None = None
    questions: list[Question] = field(default_factory=list)

    @cached_property
    def truth(self) -> np.ndarray:
        return self.labels[[f"y{number}" for number in range(len(self.task.targets))]].to_numpy()

    @cached_property
    def training(self) -> np.ndarray:
        return np.flatnonzero(self.labels.fold >= splits.NEVER_HELD_OUT)

    @cached_property
    def folds(self) -> list[Fold]:
        rows, fold = self.training, self.labels.fold.to_numpy()[self.training]
        return [
            Fold(f"fold {each + 1}", rows[splits.trains_for(self.task.split, fold, each)], rows[fold == each])
            for each in range(self.task.folds)
        ]

    @property
    def validated(self) -> np.ndarray:
        return np.concatenate([part.predict for part in self.folds])

    @property
    def needs_trial(self) -> bool:
        return bool(self.task.arrays) or self.task.n_train * len(self.task.features) >= FEWEST_FOR_A_TRIAL

    @property
    def trial(self) -> Fold | None:
        """A small sample, with rows of every class, on which a mistake shows quickly."""
        first = self.folds[0]
        if len(first.train) < 2 * TRIAL_ROWS:
            return None
        rows = first.train[:TRIAL_ROWS]
        for name in [f"y{number}" for number in range(len(self.task.classes))]:
            rows = np.union1d(rows, self.labels.iloc[first.train].groupby(name).head(10).index)
        return Fold("trial", rows, first.predict[:TRIAL_PREDICTIONS])

    @property
    def test(self) -> Fold:
        return Fold("test", self.training, np.flatnonzero(self.labels.fold == TEST))

    @property
    def unlabelled(self) -> Fold:
        lacks_target = self.labels.fold == UNLABELLED
        return Fold("unlabelled", np.flatnonzero(~lacks_target), np.flatnonzero(lacks_target))

    def seen_in(self, part: Fold) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the arguments of `fit_predict`, as copies with no trace of other rows or of where these stood."""
        assert self.frame is not None
        train, features = self.frame.take(part.train), self.frame[self.task.features].take(part.predict)
        if self.task.classes:
            whole = [name for name in self.task.targets if train[name].dtype == float and (train[name] % 1 == 0).all()]
            train = train.astype(dict.fromkeys(whole, int))
        return train.reset_index(drop=True), features.reset_index(drop=True)

    def named(self, target: str, values: np.ndarray) -> np.ndarray:
        """Return classes by their names, and numbers as they are."""
        return np.array(self.task.classes[target])[values.astype(int)] if self.task.classes else values
