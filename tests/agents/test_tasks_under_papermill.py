import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from support.planted import leaked, random_table
from support.studies import command

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


@pytest.fixture
def notebook(model, tmp_path):
    model.by_key = {
        "code": {"code": "values.append(100)\ntotal = sum(valeus)"},
        "edits": {"edits": [{"search": "values.append(100)\ntotal = sum(valeus)", "replace": "total = sum(values)"}]},
        "comment": {"comment": "Fine.", "acceptable": True},
    }
    cells = ["%load_ext ai_scientist_nb\nvalues = [1, 2, 3]", "%%scientist\nAdd them up.", "print('total', total)"]
    nbformat.write(new_notebook(cells=list(map(new_code_cell, cells)), metadata=KERNEL), tmp_path / "in.ipynb")
    return tmp_path / "in.ipynb"


def printed(path):
    return json.dumps(nbformat.read(path, 4).cells[-1].outputs)


def test_the_engine_undoes_a_failed_try_inserts_the_cell_and_stock_papermill_replays_it(model, notebook, sandboxed):
    folder = notebook.parent
    done = command("papermill", notebook, "out.ipynb", "--engine", "scientist", cwd=folder, env=model.environment)
    assert done.returncode == 0 and "total 6" in printed(folder / "out.ipynb"), done.output
    assert "total = sum(values)" in [cell.source for cell in nbformat.read(folder / "out.ipynb", 4).cells]
    done = command("papermill", "out.ipynb", "again.ipynb", cwd=folder, env={"SCIENTIST_MODEL": "none"})
    assert done.returncode == 0 and "total 6" in printed(folder / "again.ipynb"), done.output


@pytest.mark.heavy
def test_in_the_users_kernel_a_task_needs_consent_and_then_replays_with_no_model(model, notebook):
    folder, consent = notebook.parent, {"SCIENTIST_ALLOW_UNSANDBOXED": "1"}
    refused = command("papermill", notebook, "out.ipynb", cwd=folder, env=model.environment)
    assert refused.returncode == 1 and "SCIENTIST_ALLOW_UNSANDBOXED" in refused.output and not model.requests
    for environment in (model.environment, {"SCIENTIST_MODEL": "none"}):
        done = command("papermill", notebook, "out.ipynb", cwd=folder, env=environment | consent)
        assert done.returncode == 0 and "total 6" in printed(folder / "out.ipynb"), done.output


def test_a_sandboxed_kernels_values_are_withheld_and_put_back(model, sandboxed, tmp_path):
    frame, private = random_table(0, trials=1)
    names = sorted(frame.v0)[:12]
    frame.assign(kin=(names * 4)[: len(frame)]).to_csv(tmp_path / "t.csv", index=False)
    cells = ["import pandas as pd; df = pd.read_csv('t.csv')", f"%%scientist\nShow the row of {names[2]}."]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    nbformat.write(
        nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=kernel),
        tmp_path / "in.ipynb",
    )
    model.queue = [{"code": "print(df[df.v0 == '[v0 03]'].to_string())"}, {"comment": "Right.", "acceptable": True}]
    done = command("papermill", "--engine", "scientist", "in.ipynb", "out.ipynb", cwd=tmp_path, env=model.environment)
    assert done.returncode == 0 and not leaked(private, *model.prompts), done.output
    assert not [name for name in names if name[:4] in "".join(model.prompts)]
    assert names[2] in nbformat.read(tmp_path / "out.ipynb", 4).cells[-1].outputs[0].text
