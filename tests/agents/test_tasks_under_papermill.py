import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from support.planted import leaked, random_table
from support.studies import command

from ai_scientist_nb.agents.expansion import cells_for
from ai_scientist_nb.agents.solutions import Answer, RanCell, Solution
from ai_scientist_nb.execution.workbench import CellOutcome

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


@pytest.fixture
def notebook(model, tmp_path):
    model.queue = [
        {"code": "values.append(100)\ntotal = sum(valeus)"},
        {"code": "total = sum(values)"},
        {"code": "total * 10"},
        "Ten times their sum is 60.",
    ]
    cells = [
        "%load_ext ai_scientist_nb\nvalues = [1, 2, 3]\ndisplay(29 / 4)",
        "%%scientist\nAdd them up.",
        "print('total', total)",
    ]
    nbformat.write(new_notebook(cells=list(map(new_code_cell, cells)), metadata=KERNEL), tmp_path / "in.ipynb")
    return tmp_path / "in.ipynb"


def printed(path):
    return json.dumps(nbformat.read(path, 4).cells[-1].outputs)


def test_the_engine_undoes_a_failed_try_inserts_the_cell_and_stock_papermill_replays_it(model, notebook, sandboxed):
    folder = notebook.parent
    done = command("papermill", notebook, "out.ipynb", "--engine", "scientist", cwd=folder, env=model.environment)
    assert done.returncode == 0 and "total 6" in printed(folder / "out.ipynb"), done.output
    nbformat.validate(made := nbformat.read(folder / "out.ipynb", 4))
    assert [cell.source for cell in made.cells[3:6]] == [
        "total = sum(values)",
        "total * 10",
        "Ten times their sum is 60.",
    ]
    assert made.cells[4].outputs[0].data["text/plain"] == "60" and "values = [1, 2, 3]" in model.prompts[0]
    done = command("papermill", "out.ipynb", "again.ipynb", cwd=folder, env={"SCIENTIST_MODEL": "none"})
    assert done.returncode == 0 and "total 6" in printed(folder / "again.ipynb"), done.output


def test_the_engine_recalls_an_expanded_task_and_takes_out_numbers_that_no_longer_hold(model, sandboxed, tmp_path):
    answer = Answer(text="The sum is 6, of 3 values.", recalled="The sum is 6, of 3 values.", numbers=["6", "3"])
    made = cells_for(Solution([RanCell("sum(values), len(values)", CellOutcome())], answer), "scripted", "first")
    sources = ["values = [1, 2, 40]", "%%scientist --expanded\nAdd them up.", "%%scientist Why is that?"]
    first, task, second = map(new_code_cell, sources)
    nbformat.write(new_notebook(cells=[first, task, *made, second], metadata=KERNEL), tmp_path / "in.ipynb")
    model.queue = ["Because of the 40, it is 43.", "One value is large, so it is 43."]
    done = command("papermill", "--engine", "scientist", "in.ipynb", "out.ipynb", cwd=tmp_path, env=model.environment)
    cells = nbformat.read(tmp_path / "out.ipynb", 4).cells
    assert done.returncode == 0 and cells[4].source.startswith("The sum is [?], of 3 values."), done.output
    assert "Task: Add them up.\nYou answered: The sum is [?], of 3" in model.prompts[0]
    assert cells[5].source == "%%scientist --expanded Why is that?" and cells[-1].source.endswith("it is 43.")


@pytest.mark.heavy
def test_in_the_users_kernel_a_task_needs_consent_and_then_replays_with_no_model(model, notebook):
    folder, consent = notebook.parent, {"SCIENTIST_ALLOW_UNSANDBOXED": "1"}
    refused = command("papermill", notebook, "out.ipynb", cwd=folder, env=model.environment)
    assert refused.returncode == 1 and "SCIENTIST_ALLOW_UNSANDBOXED" in refused.output and not model.requests
    for environment in (model.environment, {"SCIENTIST_MODEL": "none"}):
        done = command("papermill", notebook, "out.ipynb", cwd=folder, env=environment | consent)
        assert done.returncode == 0 and "total 6" in printed(folder / "out.ipynb"), done.output
    assert "7.25" in model.prompts[0]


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
    model.queue = [{"code": "print(df[df.v0 == '[v0 03]'].to_string())"}]
    done = command("papermill", "--engine", "scientist", "in.ipynb", "out.ipynb", cwd=tmp_path, env=model.environment)
    assert done.returncode == 0 and not leaked(private, *model.prompts), done.output
    assert not [name for name in names if name[:4] in "".join(model.prompts)]
    assert names[2] in nbformat.read(tmp_path / "out.ipynb", 4).cells[-2].outputs[0].text
