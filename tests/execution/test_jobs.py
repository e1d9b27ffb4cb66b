import socket

import psutil
import pytest
from support.lab import until
from support.needs import need

from ai_scientist_nb.errors import BadInput, NeedsPerson, ScientistError
from ai_scientist_nb.execution import sandbox
from ai_scientist_nb.execution.executor import Executor
from ai_scientist_nb.execution.jobs import Job, Limits

SMALL = Limits(memory_mb=200, disk_mb=4, output_mb=1, processes=4)
FORKS = "import os, time\nfor _ in range({}):\n    if not os.fork():\n        {}\n        break\ntime.sleep(500)"
FAULTS = {
    "raises": ("1 / 0", "error", "ZeroDivisionError"),
    "allocates": ("bytearray(2**30)", "memory", "200 MB"),
    "allocates in parts": (FORKS.format(3, "part = b'x' * 90 * 2**20"), "memory", "200 MB"),
    "crashes": ("import os; os.kill(os.getpid(), 11)", "crash", "SIGSEGV"),
    "fills the disk": ("for n in range(5): open(f'{n}', 'wb').write(bytes(2**20))", "disk", "4 MB"),
    "prints": ("while True: print('x' * 1000)", "output", "printed"),
    "returns too much": ("open('out', 'wb').write(bytes(2**21))", "output", "results"),
    "forks": (FORKS.format(9, "pass"), "processes", "4 processes"),
}


def job(code, name="job", files=None, limits=SMALL):
    return Job(name, ["-c", code], files or {}, ["out", "checkpoint/**/*"], limits)


@pytest.fixture(params=["bubblewrap", "landlock"])
def executor(request, monkeypatch):
    if request.param == "landlock" and not sandbox.works("landlock"):
        pytest.skip("this system has no Landlock")
    need(sandbox.works(request.param), f"{request.param} does not work here")
    monkeypatch.setenv("SCIENTIST_SANDBOX", request.param)
    with Executor(2) as executor:
        yield executor


def test_each_job_that_fails_does_so_alone_and_with_its_reason(executor):
    jobs = [job(code, name) for name, (code, *_) in FAULTS.items()]
    jobs.append(job("while True: pass", "hangs", limits=Limits(seconds=0.3)))
    jobs.append(job("open('out', 'w').write(open('in/put').read().upper())", "works", {"in/put": b"abc"}))
    outcomes = {future.result().name: future.result() for future in list(map(executor.submit, jobs))}
    for name, (_, failure, words) in (FAULTS | {"hangs": ("", "time", "0.3 seconds")}).items():
        assert (outcomes[name].failure, words in outcomes[name].reason) == (failure, True), outcomes[name]
    assert outcomes["works"].ok and outcomes["works"].files == {"out": b"ABC"}


def test_a_job_gets_no_other_file_no_key_and_no_server(executor, tmp_path, monkeypatch):
    monkeypatch.setenv("SCIENTIST_API_KEY", "sk-planted")
    (labels := tmp_path / "labels.csv").write_text("private")
    assert executor.run(job(f"open({str(labels)!r})")).failure == "error"
    assert executor.run(job(f"import os; os.symlink({str(labels)!r}, 'out')")).files == {}
    seen = executor.run(job("import os; print(os.environ)")).log
    assert "HOME" in seen and "sk-planted" not in seen
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()
        assert executor.run(job(f"import socket; socket.create_connection({server.getsockname()}, 3)")).failure


def test_a_checkpoint_outlives_a_crash_and_goes_in_again(executor):
    code = """import os, pathlib
saved = pathlib.Path("checkpoint/a/epoch")
if not saved.exists():
    saved.parent.mkdir(parents=True)
    saved.write_text("7")
    os.abort()
print("resumed at", saved.read_text())"""
    first = executor.run(job(code))
    assert first.failure == "crash"
    assert executor.run(job(code, files=first.files)).log == "resumed at 7\n"


def test_results_stream_and_closing_ends_what_still_runs(executor, tmp_path):
    def sleepers():
        return [each for each in psutil.process_iter(["cmdline"]) if (each.info["cmdline"] or [""])[-1] == endless]

    endless = FORKS.format(1, repr(str(tmp_path)))
    slow = executor.submit(job(endless, "slow"))
    assert executor.run(job("", "quick")).ok and not slow.done()
    until(sleepers)
    executor.close()
    until(lambda: not sleepers(), 30)


def test_a_gpus_devices_are_passed_in_only_when_asked_for(executor, tmp_path, monkeypatch):
    """A plain file stands in for the device."""
    (device := tmp_path / "nvidia0").write_text("card")
    monkeypatch.setattr(sandbox, "DEVICES", tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    code = f"import os; print(open({str(device)!r}, 'r+').read(), os.environ['CUDA_VISIBLE_DEVICES'])"
    assert executor.run(job(code, limits=Limits(gpu=True))).log == "card 3\n"
    assert executor.run(job(code)).failure == "error"


def test_a_function_is_mapped_in_order_and_needs_no_sandbox_if_trusted(monkeypatch):
    monkeypatch.setenv("SCIENTIST_SANDBOX", "none")
    with Executor(2) as executor:
        values = executor.map(lambda n: {"share": 12 / n}, [3, 2, 0], trusted=True)
        assert [next(values), next(values)] == [{"share": 4}, {"share": 6}]
        with pytest.raises(ScientistError, match=r"Item 3 failed\. ZeroDivisionError"):
            next(values)
        with pytest.raises(NeedsPerson, match="--allow-unsandboxed"):
            executor.run(job(""))


@pytest.mark.parametrize("name", ["../out", "/out", ""])
def test_a_path_outside_the_jobs_folder_is_refused(name):
    with pytest.raises(BadInput, match="inside its folder"):
        Job("job", [], {name: b""})
