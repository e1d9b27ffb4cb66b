"""What a task, `fix` and `explain` send of the tables in a user's own kernel."""

import json

import pytest
from support.planted import DRAWING, leaked, random_table

from ai_scientist_nb.execution import kernel_values


def run(shell, cell):
    return shell.run_cell(cell, store_history=True).error_in_exec


@pytest.fixture
def people(shell, model):
    shell.user_ns["df"], private = random_table(2, trials=1)
    shell.display_formatter.active_types = shell.display_formatter.format_types
    yield shell.user_ns["df"]
    assert not leaked(private, json.dumps(model.requests, ensure_ascii=False))
    kernel_values.SHARED.clear()


@pytest.mark.parametrize(
    "code",
    [
        "df.head()",
        "print(df.to_string())",
        "print(df.v0.str.upper().tolist(), df.melt('v0').head(30).to_string())",
        "df.to_csv('other.csv'); del df; import pandas; print(pandas.read_csv('other.csv').to_string())",
    ],
)
def test_output_reaches_the_user_as_it_is_and_the_critic_with_placeholders(shell, model, people, capsys, code):
    model.queue = [{"code": code}]
    assert run(shell, "%%scientist\nShow the rows.") is None
    assert "[v" in model.prompts[1] and leaked(people.to_numpy(str)[0], capsys.readouterr().out)


def test_a_file_that_no_variable_holds_is_withheld_too(shell, model, tmp_path):
    frame, private = random_table(5)
    (tmp_path / "raw").mkdir()
    frame.to_csv(tmp_path / "raw/Xanthippe Qwertle.csv", index=False)
    code = "import glob, pandas\nfor file in glob.glob('raw/*'): print(file, pandas.read_csv(file).head(3).to_string())"
    model.queue = [{"code": code}]
    assert run(shell, "%%scientist\nLook at the files.") is None
    assert "score" in model.prompts[1] and not leaked([*private, "Qwertle"], *model.prompts)


def test_a_filter_on_a_withheld_value_works_and_a_made_up_placeholder_is_refused(shell, model, people):
    name = sorted(people.v0)[4]
    model.queue = [{"code": f"kept = df[df.v0 != '{each}']"} for each in ("[masked]", "[v0 99]", "[v0 05]")]
    assert run(shell, f"%%scientist\nLeave out {name}.") is None
    assert "Leave out [v0 05]." in model.prompts[0] and all("stands for no value" in p for p in model.prompts[1:3])
    assert set(people.v0) - set(shell.user_ns["kept"].v0) == {name}


def test_fix_and_explain_withhold_the_cell_its_error_and_its_output(shell, model, people):
    name = people.v0[0]
    run(shell, f"row = df.set_index('v1').loc[{name!r}]")
    model.queue = [{"edits": [{"search": "'v1'", "replace": "'v0'"}]}]
    assert run(shell, "%scientist fix") is None and shell.user_ns["row"].name == name
    run(shell, "print(df.tail().to_string())")
    model.by_key["steps"] = {"steps": ["It prints."], "statistics": ""}
    assert run(shell, "%scientist explain") is None and "KeyError" in model.prompts[0] and "[v0 " in model.prompts[-1]


@pytest.mark.parametrize(("column", "pictures"), [("arm", 1), ("v0", 0)])
def test_a_figure_is_sent_only_if_its_labels_are_shared(shell, model, people, column, pictures):
    model.queue = [{"code": DRAWING.format(f"df.{column}, df.score")}]
    assert run(shell, "%%scientist\nDraw.") is None and len(model.images[1]) == pictures


def test_describe_shows_what_is_sent_and_share_changes_it(shell, model, people):
    model.queue = [{"code": "1"}]
    run(shell, "%%scientist\nSay one.")
    assert repr(shell.run_line_magic("scientist", "describe")) in model.prompts[0]
    assert people.v0[0].split()[0] not in repr(shell.run_line_magic("scientist", "describe df"))
    shell.user_ns["df"] = people[["v0", "score"]]
    shell.run_line_magic("scientist", "share v0")
    assert people.v0[0] in repr(shell.run_line_magic("scientist", "describe df"))
    assert "did you mean" in str(run(shell, "%scientist share v00"))


ODD_VARIABLES = """
import numpy as np, pandas as pd, pathlib, datetime
a = pd.DataFrame()
b = pd.DataFrame(index=["x", "y"])
c = pd.DataFrame([[1, "u"], [2, None]], columns=["n", "n"])
u = pd.Series([b"x", 3])
d = pd.DataFrame({"l": [[1], [2]], "d": [{"k": 1}, {}], "z": [1j, 2j], "t": pd.to_timedelta([1, 2], "D")})
e = pd.DataFrame({"k": pd.Categorical(["p", None]), "i": pd.array([10**18, None], "Int64"), "f": [np.inf, -np.inf]})
f = e.groupby("k", observed=True).agg({"f": ["mean", "std"]})
g = e.set_index(["k", "f"])
h = g.index
i = g["i"]
j = pd.Series([], dtype=object)
k = np.array([["a", "b"]])
l = np.array(["2020-01-01"], "datetime64[ns]")
m = [{"a": [1]}, {"b": None}]
n = {1: {2: {"s"}}, "p": pathlib.Path("x")}
o = [datetime.date.today()]
p = []
p.append(p)
q = pd.Series(["x"], index=pd.Index(["y"], name="v"), name="v")
r = pd.cut(pd.Series([1, 5]), 2)
s = np.array("x", object)
"""


def test_a_task_runs_whatever_the_kernel_holds(shell, model):
    assert run(shell, ODD_VARIABLES) is None
    model.queue = [{"code": "print(len(d))"}]
    assert run(shell, "%%scientist\nCount.") is None and len(model.requests) == 2


def test_record_numbers_in_a_tables_index_are_withheld(shell, model):
    run(shell, "import pandas as pd; t = pd.Series([1.5, 2.5, 3.5], pd.Index([5512007, 5512919, 5513831], name='k'))")
    model.queue = [{"code": "print(t)"}]
    assert (
        run(shell, "%%scientist\nShow it.") is None and "[k 2]" in model.prompts[1] and "5512" not in model.prompts[1]
    )
