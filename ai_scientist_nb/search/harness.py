"""Train a candidate in the sandbox. Each fold has a process of its own, or one fold's labels would answer the next."""

import io
import pickle
import threading
import zipfile
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ai_scientist_nb.agents.cell_loop import clipped
from ai_scientist_nb.execution.executor import Executor
from ai_scientist_nb.execution.jobs import Job, JobOutcome, Limits
from ai_scientist_nb.search import answers
from ai_scientist_nb.search.problem import Fold, Problem
from ai_scientist_nb.study.files import digest, write_atomically
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.records import Record

SCRIPT = Path(__file__).with_name("fit_script.py")
PREDICTIONS, CURVES, SECONDS = "predictions.npz", "curves.jsonl", "seconds"
STOPPED, FINISHED = "checkpoints", "folds"


class Fit(Record):
    """How training went. `output` is the end of what was printed, and `seconds` the sum over folds."""

    failure: str | None = None
    output: str = ""
    seconds: float = 0
    curves: dict[str, list[float]] = {}
    # The limits under which it failed. Under others it is tried again.
    conditions: str = ""


@dataclass
class Harness:
    """Trains candidates. The executor starts with the first job, so rescoring needs no sandbox or scheduler."""

    study: Study
    problem: Problem
    _executor: Executor | None = None
    _rows: dict[str, bytes] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _is_closed: bool = False

    def __post_init__(self) -> None:
        self._settings = self.study.settings
        search = self._settings.search
        assert search
        self.resumes = search.resumes
        seconds, threads = search.seconds, search.threads
        self.limits = Limits(seconds, search.memory_mb, 4096, output_mb=1024, threads=threads, gpu=True)

    def __enter__(self) -> "Harness":
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_closed = True
        if self._executor:
            self._executor.close()

    def fit(self, name: str, code: str, parts: list[Fold]) -> tuple[Fit, np.ndarray | None]:
        """Train on each part in turn. Return how it went, and the predictions unless a part failed."""
        fit = Fit()
        made: list[np.ndarray] = []
        started = [self._submit(name, code, part) for part in parts]
        try:
            for part, future in zip(parts, started, strict=True):
                outcome = self._finished(name, code, part, future)
                fit.seconds = round(fit.seconds + outcome.seconds, 2)
                if not (made and outcome.ok):
                    fit.output, fit.curves = clipped(outcome.log), answers.curves(outcome.files.get(CURVES, b""))
                if not outcome.ok:
                    raise answers.Unusable(clipped(outcome.reason))
                made.append(answers.predictions(answers.unpacked(outcome.files.get(PREDICTIONS)), self.problem, part))
        except answers.Unusable as error:
            for future in started:
                future.cancel()
            fit.failure = str(error)
        for part in parts:
            self._saved(code, part, FINISHED).unlink(missing_ok=True)
        return fit, None if fit.failure else np.vstack(made)

    def _finished(self, name: str, code: str, part: Fold, future: Future[JobOutcome]) -> JobOutcome:
        """One that runs out of time after saving a checkpoint goes on from there, now or in a later run."""
        outcome, seconds, saved = future.result(), 0.0, self._saved(code, part, STOPPED)
        for turn in range(self.resumes + 1):
            if outcome.failure != "time" or not any(file.startswith("checkpoint/") for file in outcome.files):
                break
            write_atomically(saved, _packed(outcome.files))
            if turn < self.resumes:
                seconds, outcome = seconds + outcome.seconds, self._submit(name, code, part).result()
        if self._is_closed:
            raise CancelledError  # Being stopped is no failure to put on record.
        if outcome.failure != "time":
            saved.unlink(missing_ok=True)
        if outcome.sandbox == "none":
            with self.study.changing_state() as state:
                state.ran_unsandboxed = True
        outcome = replace(outcome, seconds=seconds + outcome.seconds)
        if outcome.ok:  # So that an interruption does not cost the folds that are over.
            files = {name: outcome.files.get(name, b"") for name in (PREDICTIONS, CURVES)}
            write_atomically(self._saved(code, part, FINISHED), _packed(files | {SECONDS: b"%f" % outcome.seconds}))
        return outcome

    def _saved(self, code: str, part: Fold, state: str) -> Path:
        return self.study.path(f".cache/{state}/{digest([self.problem.task.fingerprint, code, part.name])}.zip")

    def _submit(self, name: str, code: str, part: Fold) -> Future[JobOutcome]:
        if files := _unpacked(self._saved(code, part, FINISHED)):
            future: Future[JobOutcome] = Future()
            future.set_result(JobOutcome(name, files, seconds=float(files[SECONDS])))
            return future
        with self._lock:
            if self._is_closed:
                raise CancelledError
            settings = self._settings
            self._executor = self._executor or Executor(settings.workers, settings.scheduler, settings.offline)
            if part.name not in self._rows:
                self._rows[part.name] = pickle.dumps(self.problem.seen_in(part))
        files = _unpacked(self._saved(code, part, STOPPED))
        files |= {"fit.py": SCRIPT.read_bytes(), "candidate.py": code.encode(), "rows.pickle": self._rows[part.name]}
        keep = (PREDICTIONS, CURVES, "checkpoint/**/*")
        return self._executor.submit(Job(f"{name}, {part.name}", ["fit.py"], files, keep, self.limits))


def _packed(files: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name.encode(errors="replace").decode(), content)
    return packed.getvalue()


def _unpacked(path: Path) -> dict[str, bytes]:
    if not path.is_file():
        return {}
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
