import subprocess
import sys
from pathlib import Path

import pytest
from support.needs import ROOT, need, program
from support.studies import PLAN, results_in

pytestmark = pytest.mark.heavy
UV = Path(sys.executable).parent / "uv"


def succeed(*line, cwd):
    done = subprocess.run(list(map(str, line)), capture_output=True, text=True, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout_it_runs_a_study(tmp_path, source):
    if source == "wheel":
        succeed(UV, "build", "--wheel", "--out-dir", tmp_path, cwd=ROOT)
        (target,) = tmp_path.glob("*.whl")
    else:
        need(program("git") and (ROOT / ".git").exists(), "this is not a git checkout")
        target = f"git+{ROOT.as_uri()}"
    succeed(UV, "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    succeed(UV, "pip", "install", "--python", "venv", "--constraint", ROOT / "requirements.lock", target, cwd=tmp_path)
    (tmp_path / "plan.toml").write_text(PLAN)
    flags = ["--data", "example:penguins", "--plan", "plan.toml", "--model", "none", "--out", "study"]
    succeed(tmp_path / "venv/bin/scientist", "run", *flags, cwd=tmp_path)
    succeed(tmp_path / "venv/bin/scientist", "verify", "study", cwd=tmp_path)
    assert results_in(tmp_path / "study")["H1"]["n"] == 333
