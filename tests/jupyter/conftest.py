import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from ai_scientist_nb.jupyter import session


@pytest.fixture
def shell(model, tmp_path, monkeypatch):
    """An IPython in this process, with the magics loaded, the scripted model, and leave to run generated code."""
    monkeypatch.chdir(tmp_path)
    for name, value in (model.environment | {"SCIENTIST_ALLOW_UNSANDBOXED": "1", "IPYTHONDIR": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    session.SESSION.__init__()
    running = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}), colors="nocolor")
    running.history_manager.outputs.clear()  # All shells of a process share them.
    running.run_line_magic("load_ext", "ai_scientist_nb")
    yield running
    running.restore_sys_module_state()
    InteractiveShell.clear_instance()
    session.SESSION.__init__()
