import csv
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from support.cluster import PLANTED_KEY, running_cluster
from support.lab import until
from support.searches import linear_rows, request_for
from support.studies import PENGUINS, PLAN, carry_out_in_process, results_in, scientist

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.execution import cluster as dask_cluster
from ai_scientist_nb.execution.executor import Executor
from ai_scientist_nb.execution.jobs import Job
from ai_scientist_nb.search.record import Search
from ai_scientist_nb.study.layout import SEARCH


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.mark.heavy
def test_a_batch_goes_to_the_workers_and_a_mistake_stays_here(cluster, tmp_path, finished_original):
    (tmp_path / "plan.toml").write_text(PLAN)
    (table := tmp_path / "many.csv").write_text(f"name,data,plan\nmass,{PENGUINS},plan.toml\nlost,no.csv,plan.toml\n")
    flags = ["--model", "none", "--offline", "--until", "analysis", "--out", tmp_path / "out"]
    done = scientist("batch", table, "--scheduler", cluster.address, *flags)
    assert done.returncode == 1 and "finished  mass (on " in done.output, done.output
    assert "failed    lost: There is no file" in done.output
    assert results_in(tmp_path / "out/mass")["H1"]["p"] == results_in(finished_original)["H1"]["p"]
    with (tmp_path / "out/summary.csv").open(encoding="utf-8-sig") as summary:
        assert [row["verdict"] for row in csv.DictReader(summary)] == ["supported", ""]


@pytest.mark.heavy
def test_a_worker_confines_a_job_and_is_freed_when_it_is_cancelled(cluster, sandboxed):
    with Executor(scheduler=cluster.address) as executor:
        assert executor.slots == 2
        seen = executor.run(Job("keys", ["-c", "import os; print(os.environ)"])).log
        assert "HOME" in seen and PLANTED_KEY not in seen
        assert executor.run(Job("disk", ["-c", f"open({str(cluster.folder / 'scheduler.json')!r})"])).failure
        assert list(executor.map(lambda n: n * n, range(4))) == [0, 1, 4, 9]
        for name in "ab":
            executor.submit(Job(name, ["-c", "import time; time.sleep(500)"], {"long": b""}))
        until(lambda: cluster.is_working("first", "long") and cluster.is_working("second", "long"))
    until(lambda: not cluster.is_working("first") and not cluster.is_working("second"), 100)


@pytest.mark.heavy
def test_a_search_scores_as_it_does_here_though_a_worker_is_killed_in_a_job(cluster, sandboxed, tmp_path):
    def scores(name, **settings):
        noisy = "import numpy\ndef fit_predict(train, features): return features.a + numpy.random.rand(len(features))"
        request = request_for(tmp_path / name, linear_rows(), {"noisy": noisy}, folds=1)
        study = carry_out_in_process(replace(request, settings=request.settings | {"seed": 5} | settings), "search")
        search = study.load(Search, SEARCH)
        return {each.id: each.validation for each in search.candidates}, search.final

    def frozen_in_a_job():
        victim.send_signal(signal.SIGSTOP)
        return cluster.is_working("second", "candidate.py") or victim.send_signal(signal.SIGCONT)

    victim = cluster.processes["second"]
    with ThreadPoolExecutor() as pool:
        killing = pool.submit(lambda: until(frozen_in_a_job) and victim.kill())
        there = scores("there", scheduler=cluster.address)
        killing.result()
    assert victim.wait() == -signal.SIGKILL and cluster.is_working("second", "candidate.py")
    assert there == scores("here") and None not in there[0].values()


def test_a_scheduler_that_is_absent_or_not_allowed_is_named(monkeypatch):
    monkeypatch.setattr(dask_cluster, "CONNECT_S", 0.2)
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unlistening.getsockname()[1]}"
        with pytest.raises(BadInput, match=f"No Dask scheduler answers at {address}"):
            Executor(scheduler=address)
        monkeypatch.setattr(dask_cluster, "is_loopback", lambda _: False)
        with pytest.raises(BadInput, match="--offline allows loopback"):
            Executor(scheduler=address, offline=True)
