import getpass
import os
import shutil
import tempfile
import uuid
from pathlib import Path

import pytest
from filelock import FileLock
from support.needs import need
from support.scripted import ScriptedModel
from support.studies import PLAN, scientist

from ai_scientist_nb.data import masking
from ai_scientist_nb.execution import sandbox

pytest_plugins = ["support.services", "support.trials"]


def pytest_configure():
    """A developer's own model and keys must not reach the tests."""
    for name in list(os.environ):
        if (name.startswith("SCIENTIST_") and name != "SCIENTIST_CACHE") or name.endswith(masking.KEY_VARIABLES):
            del os.environ[name]
    # What the tests' studies sign does not go among the developer's own signatures.
    os.environ["JUPYTER_DATA_DIR"] = str(Path(tempfile.gettempdir()) / f"scientist-tests-{getpass.getuser()}")


@pytest.fixture(autouse=True)
def no_identifiers_from_another_test():
    yield
    masking.forget()


@pytest.fixture(autouse=True)
def no_seals_from_another_test(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("SCIENTIST_SEALS", str(tmp_path_factory.getbasetemp() / "seals" / uuid.uuid4().hex))


@pytest.fixture
def model():
    scripted = ScriptedModel()
    yield scripted
    scripted.stop()


@pytest.fixture
def sandboxed():
    need(sandbox.available(), "there is no sandbox here; install bubblewrap")


@pytest.fixture(scope="session")
def finished_original(tmp_path_factory, worker_id):
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "finished"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            folder.with_suffix(".toml").write_text(PLAN)
            flags = ["--data", "example:penguins", "--plan", folder.with_suffix(".toml"), "--model", "none"]
            done = scientist("run", *flags, "--offline", "--out", folder)
            assert done.returncode == 0, done.output
    return folder


@pytest.fixture
def finished(finished_original, tmp_path):
    """A moved copy of a penguins study that was run from a plan, with no model."""
    return shutil.copytree(finished_original, tmp_path / "moved study")
