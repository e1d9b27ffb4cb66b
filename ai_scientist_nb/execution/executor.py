"""One way to run many jobs: as processes on this machine, or on the workers of a Dask scheduler."""

import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import cloudpickle
import psutil

from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.execution import jobs
from ai_scientist_nb.execution.jobs import Job, JobOutcome, Limits

if TYPE_CHECKING:
    from ai_scientist_nb.execution.cluster import Cluster

BYTES_PER_JOB = 2**30
MOST_AT_ONCE = 512
CALL = """import json, pathlib, pickle
function, item = pickle.loads(pathlib.Path("call").read_bytes())
pathlib.Path("value").write_text(json.dumps(function(item), default=lambda array: array.tolist()))
"""


def slots_that_fit(bytes_each: int = BYTES_PER_JOB) -> int:
    """Return how many jobs this machine has cores and memory for. JupyterHub and Binder set MEM_LIMIT."""
    memory = int(os.environ.get("MEM_LIMIT") or psutil.virtual_memory().available)
    # Under SLURM or in a container, this process may use fewer cores than the machine has.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, memory // bytes_each))


class Executor(AbstractContextManager["Executor"]):
    """Runs jobs, `workers` at once: by default what fits here, or what the scheduler's workers can take."""

    def __init__(self, workers: int | None = None, scheduler: str | None = None, offline: bool = False) -> None:
        self._cluster: Cluster | None = None
        if scheduler:
            from ai_scientist_nb.execution import cluster

            self._cluster = cluster.Cluster(scheduler, offline)
        self._most = workers or (MOST_AT_ONCE if scheduler else slots_that_fit())
        self._pool = ThreadPoolExecutor(self._most, "job")
        self._closed = threading.Event()

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def slots(self) -> int:
        return min(self._most, self._cluster.slots) if self._cluster else self._most

    def submit(self, job: Job) -> Future[JobOutcome]:
        """Queue a job, and return at once."""
        return self._pool.submit(self._cluster.run if self._cluster else jobs.run, job, self._closed.is_set)

    def run(self, job: Job) -> JobOutcome:
        """Run a job, and wait for its outcome."""
        return self.submit(job).result()

    def map(
        self,
        function: Callable[[Any], Any],
        items: Iterable[Any],
        limits: Limits | None = None,
        trusted: bool = False,
    ) -> Iterator[Any]:
        """Call a function on each item, a job each. Values come back in order, and as JSON, so arrays become lists."""
        calls = [{"call": cloudpickle.dumps((function, item))} for item in items]
        futures = [
            self.submit(Job("call", ["-c", CALL], call, ["value"], limits or Limits(), trusted)) for call in calls
        ]
        return (_value_of(future.result(), number) for number, future in enumerate(futures, 1))

    def close(self) -> None:
        """End the jobs that are still running."""
        self._closed.set()
        self._pool.shutdown(cancel_futures=True)
        if self._cluster:
            self._cluster.close()


def _value_of(outcome: JobOutcome, number: int) -> Any:
    if not outcome.ok or "value" not in outcome.files:
        raise ScientistError(f"Item {number} failed. {outcome.reason or 'It ended without a value.'}")
    return json.loads(outcome.files["value"])
