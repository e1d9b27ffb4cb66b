"""Runs a project's tests, training and scoring as sandboxed jobs, each of which holds only what it needs."""

import io
import json
import math
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ai_scientist_nb.data.masking import mask
from ai_scientist_nb.execution.executor import Executor
from ai_scientist_nb.execution.jobs import Job, Limits
from ai_scientist_nb.implement import harness
from ai_scientist_nb.implement.project import CODE_FILES, MEASURE_FILE, Files, ablation_file, test_file
from ai_scientist_nb.implement.record import Blueprint, Implementation, Setting
from ai_scientist_nb.implement.rows import Arrays, Rows, packed
from ai_scientist_nb.study.files import digest, fingerprint, write_atomically
from ai_scientist_nb.study.settings import Settings

OUTPUTS = "outputs.npz"
TEST_SECONDS = 120
RAISED = "It stopped with an error."
DIVERGED = "Its outputs were not all finite."


@dataclass(frozen=True)
class Trial:
    """One training run. `scale` is tiny, validation or test."""

    scale: str
    settings: dict[str, Setting]
    seed: int
    remove: tuple[str, ...] = ()
    distort: str = ""


@dataclass(frozen=True)
class Trained:
    """How a trial ended. `failure` is code's own sentence. `detail` may quote the project, so no paper has it."""

    outputs: bytes = b""
    calls: dict[str, int] = field(default_factory=dict)
    curve: list[float] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)
    failure: str | None = None
    detail: str = ""

    @property
    def diverged(self) -> bool:
        """Without one of its concepts a method may well do so, and that is a finding."""
        return self.failure == DIVERGED

    @property
    def arrays(self) -> Arrays:
        return dict(np.load(io.BytesIO(self.outputs), allow_pickle=False))


@dataclass(frozen=True)
class ProjectRunner:
    """Runs a project's jobs. One that ran to its end is kept in `cache`, so a resumed study does not repeat it."""

    executor: Executor
    rows: Rows
    blueprint: Blueprint
    concepts: Sequence[str]
    limits: Limits
    cache: Path | None = None

    def test(self, files: Files, concept: str) -> dict[str, Any]:
        """Return how a test ended with the function as `written`, `removed` and `distorted`; or else an `error`."""
        names = (CODE_FILES[0], test_file(concept), ablation_file(concept))
        wanted = {name: files[name] for name in names if name in files}
        limits = replace(self.limits, seconds=min(TEST_SECONDS, self.limits.seconds))
        return self._run({"step": "check", "concept": concept}, wanted, {}, limits)[0]

    def train(self, files: Files, trials: Sequence[Trial]) -> list[Trained]:
        """Train the trials, several at once."""
        with ThreadPoolExecutor(self.executor.slots) as pool:
            return list(pool.map(lambda trial: self._train(files, trial), trials))

    def train_and_score(self, files: Files, trials: Sequence[Trial]) -> list[Trained]:
        """Train trials of one scale, and score them."""
        return self.score(files, trials, self.train(files, trials))

    def score(self, files: Files, trials: Sequence[Trial], runs: Sequence[Trained]) -> list[Trained]:
        """Score trials of one scale. Only here are the held-out targets present, and the method's code is not."""
        ran = [number for number, run in enumerate(runs) if not run.failure]
        if not ran:
            return list(runs)
        data = {f"{place}.npz": runs[number].outputs for place, number in enumerate(ran)}
        data["held_out.npz"] = packed(self.rows.held_out(trials[0].scale, with_targets=True))
        order = {"step": "measure", "settings": [trials[number].settings for number in ran]}
        report = self._run(order, {MEASURE_FILE: files[MEASURE_FILE]}, data, self.limits)[0]
        found = dict(zip(ran, report.get("runs", [report] * len(ran)), strict=True))
        return [self._scored(run, found[number]) if number in found else run for number, run in enumerate(runs)]

    def _scored(self, run: Trained, found: dict[str, Any]) -> Trained:
        if "error" in found:
            return replace(run, failure="Its outputs could not be scored.", detail=mask(found["error"], is_data=True))
        metrics = {metric.id: found["metrics"].get(metric.id, math.nan) for metric in self.blueprint.metrics}
        if odd := [name for name, value in metrics.items() if not math.isfinite(value)]:
            return replace(run, failure="A metric had no finite value.", detail=f"{MEASURE_FILE} gave no {odd[0]}.")
        return replace(run, metrics=metrics)

    def _train(self, files: Files, trial: Trial) -> Trained:
        names = (*CODE_FILES, *map(ablation_file, trial.remove))
        order = {"step": "train", "concepts": list(self.concepts), "settings": trial.settings, "seed": trial.seed}
        order |= {"remove": trial.remove, "distort": trial.distort}
        data = {"training.npz": self.rows.training(trial.scale), "held_out.npz": self.rows.held_out(trial.scale)}
        # Tiny runs are compared with each other, and a GPU's arithmetic does not repeat.
        limits = replace(self.limits, gpu=trial.scale != "tiny")
        code = {name: files[name] for name in names}
        report, outputs = self._run(order, code, {name: packed(arrays) for name, arrays in data.items()}, limits)
        if "error" in report:
            detail = "" if "reason" in report else mask(report["error"], is_data=True)
            return Trained(failure=report.get("reason", RAISED), detail=detail)
        try:
            arrays = Trained(outputs).arrays
        except (ValueError, OSError, EOFError, zipfile.BadZipFile):
            return Trained(failure="Its outputs could not be read.")
        if absent := [name for name in self.blueprint.outputs if name not in arrays]:
            return Trained(failure="An output was absent.", detail=f"apply returned no {absent[0]}.")
        planned = {name: arrays[name] for name in self.blueprint.outputs}
        if odd := [name for name, array in planned.items() if array.dtype.kind == "f" and not np.isfinite(array).all()]:
            return Trained(failure=DIVERGED, detail=f"{odd[0]} holds NaN or infinity.")
        return Trained(packed(planned, compressed=True), report["calls"], report["curve"])

    def _run(self, order: dict[str, Any], code: Files, data: dict[str, bytes], limits: Limits) -> tuple[Any, bytes]:
        files = {name: text.encode() for name, text in code.items()} | data | {"order.json": json.dumps(order).encode()}
        key = digest({name: fingerprint(content) for name, content in files.items()})
        if self.cache and (self.cache / key).is_file():
            report, _, outputs = (self.cache / key).read_bytes().partition(b"\n")
            return json.loads(report), outputs
        job = Job(order["step"], ["-m", harness.__name__], files, ["report.json", OUTPUTS], limits)
        outcome = self.executor.run(job)
        if not outcome.ok or "report.json" not in outcome.files:
            reason = outcome.reason or "It ended early."
            # The reason for an exit with an error quotes the project's last words.
            return {"error": reason} | ({} if outcome.failure == "error" else {"reason": reason}), b""
        report, outputs = outcome.files["report.json"], outcome.files.get(OUTPUTS, b"")
        if self.cache:
            write_atomically(self.cache / key, report + b"\n" + outputs)
        return json.loads(report), outputs


@contextmanager
def runner_for(
    settings: Settings, rows: Rows, record: Implementation, cache: Path | None = None
) -> Iterator[ProjectRunner]:
    """Open a runner for a record's project, and close its executor afterwards."""
    assert record.blueprint
    limits = Limits(seconds=settings.implement.seconds, memory_mb=settings.implement.memory_mb)
    with Executor(settings.workers, settings.scheduler, settings.offline) as executor:
        yield ProjectRunner(executor, rows, record.blueprint, [each.id for each in record.concepts], limits, cache)
