"""Predictions on record. Code is trained once for given rows, so a search resumes, and replays without training."""

import io
import threading
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.search.harness import Fit, Harness
from ai_scientist_nb.search.problem import Fold, Problem
from ai_scientist_nb.study.files import digest
from ai_scientist_nb.study.stage import Stage

FOLDER = "search/fits"
# Verification leaves this in its scratch copy, where a missing prediction is a finding and no reason to train.
RESCORE_ONLY = ".cache/rescore-only"
Purpose = Literal["trial", "validation", "test", "unlabelled"]


def stem_of(problem: Problem, code: str, purpose: Purpose) -> str:
    """Return where a fit of this code is stored, without the suffix."""
    return f"{FOLDER}/{digest([problem.task.fingerprint, code])[:16]}-{purpose}"


def parts_for(problem: Problem, purpose: Purpose) -> list[Fold]:
    """Return the folds that are trained for a purpose."""
    return problem.folds if purpose == "validation" else [getattr(problem, purpose)]


@dataclass(frozen=True)
class Fits:
    """A stage's stored fits, with the harness that trains those that are missing."""

    stage: Stage
    harness: Harness
    _locks: dict[tuple[str, Purpose], threading.Lock] = field(default_factory=dict)

    def of(self, name: str, code: str, purpose: Purpose) -> tuple[Fit, np.ndarray | None]:
        """Return a fit and its predictions. Candidates with the same code share one, so the second waits."""
        with self._locks.setdefault((code, purpose), threading.Lock()):
            return self._stored_or_new(name, code, purpose)

    def _stored_or_new(self, name: str, code: str, purpose: Purpose) -> tuple[Fit, np.ndarray | None]:
        study, problem = self.stage.study, self.harness.problem
        record, values = (stem_of(problem, code, purpose) + suffix for suffix in (".json", ".npy"))
        conditions = digest([self.harness.limits, self.harness.resumes, self.stage.round])[:16]
        may_train = not (self.stage.replaying or study.has(RESCORE_ONLY)) and problem.frame is not None
        fit = study.load(Fit, record) if study.has(record) and not (may_train and study.edited(record)) else None
        if fit and fit.failure and (fit.conditions == conditions or not may_train):
            predicted = None
        elif fit and not fit.failure and study.has(values) and not (may_train and study.edited(values)):
            predicted = np.load(study.path(values), allow_pickle=False)
        elif not may_train:
            raise ScientistError(f"The study has no {purpose} predictions of {name} for its data and code as they are.")
        else:
            fit, predicted = self.harness.fit(name, code, parts_for(problem, purpose))
            fit.conditions = conditions if fit.failure else ""
            if predicted is not None:
                np.save(file := io.BytesIO(), predicted)
                study.write(values, file.getvalue())
            study.write(record, fit.encoded())
        stored = [record] if fit.failure else [record, values]
        self.stage.outputs += [each for each in stored if each not in self.stage.outputs]
        return fit, predicted
