"""What a task, `fix` and `explain` send of the tables in a user's own kernel."""

import json
import re

import polars
import pytest
from support.planted import DRAWING, leaked, random_table

from ai_scientist_nb.data import masking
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
    model.queue = [lambda prompt: {"code": re.findall(r"row = .*", prompt)[-1].replace("'v1'", "'v0'")}]
    assert run(shell, "%scientist fix") is None and shell.user_ns["row"].name == name
    run(shell, "print(df.tail().to_string())")
    model.by_key["steps"] = {"steps": ["It prints."], "statistics": ""}
    assert run(shell, "%scientist explain") is None and "KeyError" in model.prompts[0] and "[v0 " in model.prompts[-1]


@pytest.mark.parametrize(("column", "pictures"), [("arm", 1), ("v0", 0)])
def test_a_figure_is_sent_only_if_its_labels_are_shared(shell, model, people, column, pictures):
    model.queue = [{"code": DRAWING.format(f"df.{column}, df.score")}]
    assert run(shell, "%%scientist\nDraw.") is None and len(model.images[1]) == pictures


def test_describe_shows_what_is_sent_and_share_changes_it(shell, model, people):
    run(shell, "print(df.score.mean())")
    variables, _, cells = repr(shell.run_line_magic("scientist", "describe")).partition("\n\nThe notebook so far:")
    run(shell, "%%scientist\nSay one.")
    assert variables in model.prompts[0] and "score.mean()" in cells and cells in model.prompts[0]
    assert people.v0[0].split()[0] not in repr(shell.run_line_magic("scientist", "describe df"))
    shell.user_ns["df"] = people[["v0", "score"]]
    shell.run_line_magic("scientist", "share v0")
    assert people.v0[0] in repr(shell.run_line_magic("scientist", "describe df"))
    assert "did you mean" in str(run(shell, "%scientist share v00"))


@pytest.mark.parametrize(
    "cell",
    [
        "df.head(20)",
        "print(df.to_string())",
        "print(df.to_csv()); del df",
        "print(df.to_json()); df = df[['score']]",
        "print(*df.v0.str.upper(), sep=' and '); del df",
        "display(df.set_index('v0').T); del df",
        "names = df.v0.tolist(); del df; raise ValueError(names)",
    ],
)
def test_what_the_users_own_cells_showed_is_withheld_even_if_no_variable_holds_it(shell, model, people, cell):
    run(shell, cell)
    run(shell, "print('mean', 12.75)")
    assert run(shell, "%%scientist\nWhy is that?") is None and "mean 12.75" in model.prompts[0]
    assert "df" in model.prompts[0].partition("The notebook so far")[2].partition("mean")[0]


def test_single_rows_that_the_user_showed_are_not_sent_and_summaries_are(shell, model):
    run(
        shell, "import pandas as pd\nt = pd.DataFrame({'g': [1, 2] * 10, 'x': [n * 1.37 for n in range(20)], 'y': 0.5})"
    )
    for cell in ("t", "print('Rows:'); print(t.tail(3))", "t.groupby('g').x.agg(['mean', 'sum']).reset_index()"):
        run(shell, cell)
    run(shell, "%%scientist\nWhy is that?")
    assert "24.66" not in model.prompts[0] and "12.33  123.3" in model.prompts[0]


def test_secrets_and_values_typed_into_the_users_cells_are_not_sent(shell, model):
    cells = [
        "word = 'open the table'  # Zebedee told me",
        "len(dict(password='first value', host='db.quillfeather.org', patient=5512007, by='mean'))",
        "!echo study result",
        "%%writefile notes.txt\nthe sample is Xanthippe",
        "print(f'Ottoline {3 + 4}', b'Marmaduke')",
    ]
    for cell in cells:
        assert run(shell, cell) is None
    run(shell, "%%scientist\nWhy is that?")
    secrets = [
        "open the",
        "Zebedee",
        "first value",
        "quillfeather",
        "5512007",
        "study result",
        "Xanthippe",
        "Ottoline",
        "Marmaduke",
    ]
    assert [each for each in secrets if each in model.prompts[0]] == [] and "by='mean'" in model.prompts[0]


def test_an_answer_shows_a_withheld_value_and_never_sends_it_back(shell, model, people, capsys):
    name = sorted(people.v0)[4]
    model.queue = [{"code": "print(sorted(df.v0)[4])"}, "It is [v0 05]."]
    run(shell, f"%%scientist\nIs it {name}?")
    assert f"It is {name}." in capsys.readouterr().out.replace("\\", "")
    del shell.user_ns["df"]
    masking.forget()
    assert run(shell, "%%scientist\nWhy?") is None and "You answered: It is" in model.prompts[-1]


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


def test_a_summary_keeps_its_labels_and_its_means_and_a_long_whole_number_is_rounded(shell, model):
    run(shell, "import pandas as pd\nt = pd.DataFrame({'x': [24584.5, 24585.0] * 6173})")
    for cell in ("t.describe()", "print(t.x.mean(), 5512000 + 7.0)"):
        run(shell, cell)
    run(shell, "%%scientist\nWhy is that?")
    assert all(each in model.prompts[0] for each in ("count  ≈12300\nmean  24585\nstd  0.25", "24584.75 ≈5510000"))


def test_a_polars_frame_is_described_and_its_rows_and_rare_values_are_withheld(shell, model, people):
    shell.user_ns["df"] = polars.from_pandas(people[["arm", "score", "v0"]])
    run(shell, "df.head()")
    run(shell, "%%scientist\nWhy is that?")
    assert all(each in model.prompts[0] for each in ("df: Polars DataFrame", "  score: float64", "(rows left out)"))
    masking.forget()
    shell.user_ns["Out"].clear()
    run(shell, "df = df.lazy(); 1")
    model.queue = [{"code": "print(df.collect().rows())"}]
    assert run(shell, "%%scientist\nShow the rows.") is None
    assert "df: Polars LazyFrame of arm" in model.prompts[-1] and "[v0 " in model.prompts[-1]


def test_a_polars_frame_is_restored_after_a_failed_try_and_no_value_is_broken_over_lines(shell, model, people, capsys):
    frame = shell.user_ns["df"] = polars.DataFrame({f"v{copy}": people.v0.tolist() for copy in range(8)})
    run(shell, "df.describe()")
    model.queue = [{"code": "df.drop_in_place('v1'); 1 / 0"}, {"code": "print(df.head(1))"}]
    assert run(shell, "%%scientist\nShow a row.") is None and "│ count" in model.prompts[0]
    shown = capsys.readouterr().out.rpartition("shape: (1, 8)")[2]
    assert frame.width == 8 and shown.count(people.v0[0]) == 8 and model.prompts[-1].rpartition("╡")[2].count("[v") == 8
