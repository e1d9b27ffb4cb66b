"""A run that is interrupted or killed, and stages that are run one by one."""

import signal
import subprocess
import sys
import threading

import psutil
import pytest
from support.studies import PLAN, command, manuscript_in, results_in, scientist

from ai_scientist_nb.study import layout
from ai_scientist_nb.study.kinds import kind_named
from ai_scientist_nb.study.shipped import shipped

pytestmark = pytest.mark.heavy


@pytest.fixture
def plan(tmp_path):
    (tmp_path / "plan.toml").write_text(PLAN)
    return tmp_path / "plan.toml"


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_resumes_without_paying_twice(model, plan, tmp_path, stop):
    asked, stopped = threading.Event(), threading.Event()

    def never(_):
        asked.set()
        stopped.wait(300)
        return "Too late."

    model.queue = ["The first reply.", never]
    flags = ["run", "--data", "example:penguins", "--plan", plan, *model.flags, "--offline", "--out", tmp_path / "s"]
    line = [sys.executable, "-m", "ai_scientist_nb", *map(str, flags)]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        assert asked.wait(300)
        kernels = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(stop)
        said = run.communicate(timeout=60)[1]
    assert "Traceback" not in said and run.returncode == (130 if stop == signal.SIGTERM else -stop)
    left = psutil.wait_procs(kernels, timeout=30)[1]
    assert kernels and all(kernel.status() == psutil.STATUS_ZOMBIE for kernel in left)
    stopped.set()
    done = scientist(*flags)
    assert done.returncode == 0 and model.prompts.count(model.prompts[0]) == 1, done.output
    assert scientist("verify", tmp_path / "s").returncode == 0


def test_stock_papermill_makes_a_study_that_verifies_stage_by_stage(plan, tmp_path):
    study = tmp_path / "study"
    for name in kind_named("analysis").route(collects=False):
        start = ["-p", "data", "example:penguins", "-p", "plan", plan] if name == "intake" else []
        output = tmp_path / "intake.ipynb" if name == "intake" else study / layout.notebook(name)
        arguments = [shipped(layout.stage_template(name)), output, "-p", "study", study, *start]
        done = command("papermill", *arguments, cwd=tmp_path, env={"SCIENTIST_MODEL": "none", "SCIENTIST_OFFLINE": "1"})
        assert done.returncode == 0, done.output
        if name == "intake":
            (study / "notebooks").mkdir(exist_ok=True)
            output.rename(study / layout.notebook(name))
    assert results_in(study)["H1"]["verdict"] == "supported" and "8.55" in manuscript_in(study)
    done = scientist("verify", study)
    assert done.returncode == 0 and "is not what" not in done.output, done.output
