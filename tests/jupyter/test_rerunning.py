"""Tasks, `fix` and `explain` in a notebook that its user keeps changing."""

import pytest

import ai_scientist_nb as scientist
from ai_scientist_nb.jupyter.front_end import NOTEBOOK_KEY

START = "import pandas as pd\ntable = pd.DataFrame({'x': [1, 2, 3]})\nvalues = [1]"
OLD = "import math\ntable['y'] = table.x * 2\nvalues.append(2)\ntotal = math.fsum(table.y)"


def run(shell, code, cell_id=None, notebook=None):
    """`notebook` has the cells that the extension would send."""
    cells = notebook and [{"type": "code", "source": ""} | cell for cell in notebook]
    shell.parent_header = {"metadata": {"cellId": cell_id, NOTEBOOK_KEY: {"cells": cells}}}
    return shell.run_cell(code, store_history=True, cell_id=cell_id).error_in_exec


def test_rewording_a_task_at_once_undoes_all_its_cells(shell, model, capsys):
    run(shell, START, "start")
    model.queue = [{"code": OLD}, {"code": "table = table[table.x > 1]\nopen('out.txt', 'w').close()"}]
    run(shell, "%%scientist\nOne.", "task")
    model.queue = [{"code": "size = table.size"}]
    assert run(shell, "%%scientist\nTwo.", "task") is None
    assert (shell.user_ns["size"], shell.user_ns["values"]) == (3, [1]) and not {"math", "total"} & set(shell.user_ns)
    assert (
        "code: table, total, values. Still as this task's earlier code left it: the file out" in capsys.readouterr().out
    )


def test_after_other_cells_what_only_the_old_code_made_goes_and_the_rest_is_named(shell, model, capsys):
    notebook = [{"id": "task"}, {"id": "made", "task": "task"}]
    for cell_id, code in {"start": START, "made": f"{OLD}\nmine = 1", "later": "values = [5]\nmine += 1"}.items():
        run(shell, code, cell_id)
    model.queue = [{"code": "size = table.size"}]
    assert run(shell, "%%scientist\nTwo.", "task", notebook) is None
    assert "code: total. Still as this task's earlier code left it: mine; table." in capsys.readouterr().out
    assert (shell.user_ns["mine"], shell.user_ns["values"]) == (2, [5]) and "math" not in shell.user_ns
    assert "total" not in model.prompts[0] and "fsum" not in model.prompts[0]


@pytest.mark.parametrize(
    ("notebook", "between", "values"),
    [([{"id": "task"}], "len(values)", [1, 2]), ([{"id": "task"}], "values = [0]", [0, 2]), (None, "", [1, 2, 2])],
)
def test_a_task_whose_cells_were_lost_runs_again_only_if_its_variables_changed(shell, model, notebook, between, values):
    run(shell, START, "start")
    model.queue = [{"code": "values.append(2)"}]
    for code, cell_id in (("%%scientist\nAppend.", "task"), (between, "between"), ("%%scientist\nAppend.", "task")):
        assert run(shell, code, cell_id, notebook) is None
    assert shell.user_ns["values"] == values


@pytest.mark.parametrize(
    ("cell_id", "later", "notebook"),
    [
        ("failed", "total = 3", None),
        (None, "total = sum(values)", None),
        ("failed", "", [{"id": "failed", "source": "total = sum(values)"}]),
        ("failed", "", [{"id": "another"}]),
    ],
)
def test_fix_leaves_a_cell_that_was_corrected_or_deleted(shell, model, capsys, cell_id, later, notebook):
    for code in ("values = [1, 2]", "total = sum(valeus)", later):
        run(shell, code, cell_id)
    assert run(shell, "%scientist fix", "fix", notebook) is None
    assert "Nothing is failing" in capsys.readouterr().out and not model.requests


def test_fix_goes_back_to_an_earlier_failure_once_the_last_is_mended(shell, model, capsys):
    for code in ("first = one", "print('something else')", "second = 2 + undefined"):
        run(shell, code)
    for code in ("second = 2", "first = 1"):
        model.queue = [{"code": code}]
        assert run(shell, "%scientist fix") is None and f"```python\n{code[:5]}" in model.prompts[-2]
    run(shell, "%scientist fix")
    assert capsys.readouterr().out.count("Nothing is failing") == 1


def test_explain_takes_the_number_of_a_task_a_command_or_a_cell_of_an_earlier_kernel(shell, model):
    model.by_key["steps"] = {"steps": ["It does."], "statistics": ""}
    model.queue = [{"code": "n = 6 * 7"}, {"code": "print(n + 1)"}]
    for code in ("%%scientist\nCount.", "%scientist confirm never"):
        run(shell, code)
    run(shell, "%scientist explain 1")
    assert "n = 6 * 7\n\nprint(n + 1)" in model.prompts[-1] and "43" in model.prompts[-1]
    run(shell, "%scientist explain 2")
    assert "confirm never" in model.prompts[-1]
    run(shell, "%scientist explain 2", "here", [{"id": "old", "source": "yesterday = 1", "count": 2}])
    assert "yesterday = 1" in model.prompts[-1] and "It does." in repr(scientist.explain())
