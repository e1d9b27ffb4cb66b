import numpy as np
import pandas as pd
import pytest
from scipy import special
from support.stress import study_of

from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.pipeline.stages import stage_notebook
from ai_scientist_nb.stats.codegen.definitions import PandasExpression
from ai_scientist_nb.stats.codegen.writer import NoForm
from ai_scientist_nb.stats.expressions import computed, matching

ODD = 'it\'s "x" {y} \\ #'


def rows():
    random = np.random.default_rng(4)
    table = pd.DataFrame({"id": np.repeat(np.arange(12.0), 6), "a": random.normal(5, 2, 72), "b": random.random(72)})
    table["kind"] = pd.Series(np.tile(["Go", "stop", 'say "no"'], 24), dtype="str")
    table[ODD], table["ok"] = random.integers(1, 6, 72).astype(float), random.integers(0, 2, 72).astype(float)
    table.loc[[3, 40], "a"] = table.loc[[5, 40], "ok"] = table.loc[[7], "kind"] = np.nan
    return table


def run(code, table):
    return eval(code, {"table": table, "np": np, "pd": pd, "special": special})


CONDITIONS = [
    *("a < 3 or not ok", "not (a < 3 or ok)", "kind != 'Go'", "kind not in ['Go', 'stop']", f"2 < `{ODD}` <= 4"),
    *("abs(z(a)) > 1.5", "abs(z(a, by=id)) > 1.5", "a > mean(a, by=[id, kind]) + 0.3 * sd(a, by='id')"),
    *("mean(ok, by=id) <= 0.5", "count(by=id, where=a > 4) < 4", "a > quantile(a, 0.9)", "b >= median(b)"),
    *("missing(a + ok)", "not contains(kind, 'o\"')", "lower(kind) == 'go'", "duplicated(id)", "a - b != ok"),
    *("row_number(by=id) <= 2", "distinct(kind, by=id) < 3", "sum(ok, by=id, where=kind == 'Go') == 1"),
]
DEFINITIONS = [
    *("a / b ** 2", "(a - b) - (b - 1)", "-a ** 2", "(-a) ** 2", "a / (b * 2)", "(a ** b) ** 2", "2 ** -b", "a % 2"),
    *("log(a) + sqrt(b)", "qnorm(clip(b, 0.1, 0.9))", "a > 5", "a > 5 and ok", "coalesce(a, b, 0)", "mean(a, b)"),
    *("'high' if a > 5 else 'low'", "a if ok else None", "kind if a > 5 else None", "a - mean(a)", "sum(a, ok)"),
    *("'a' if b < 0.2 else 'b' if a < 5 else 'c'", "first(kind, by=id)", "z(a, where=ok == 1)", "missing(a)"),
]


@pytest.mark.parametrize("text", CONDITIONS)
def test_an_exclusion_in_pandas_finds_the_preparers_rows(text):
    assert run(PandasExpression(text, rows()).as_condition(), rows()).tolist() == matching(text, rows()).tolist()


@pytest.mark.parametrize("text", DEFINITIONS)
def test_a_definition_in_pandas_gives_the_preparers_values(text):
    found = run(PandasExpression(text, rows()).as_column(), rows())
    pd.testing.assert_series_equal(found, computed(text, rows()), check_names=False, check_dtype=False, rtol=1e-12)


@pytest.mark.parametrize("text", ["x - 0.1 - 0.2 > 0", "x > mean(x)", "round(x) == 0"])
def test_what_rounding_would_decide_is_left_to_the_preparer(text):
    with pytest.raises(NoForm):
        PandasExpression(text, pd.DataFrame({"x": [0.1, 0.3, 0.5]})).as_condition()


RULES = """
[[variable]]
name = "ratio"
definition = "a / b"
[[exclusion]]
where = "id == 2 or id == 5"
reason = "Pilot"
table = "trials"
[[table]]
name = "people"
source = "trials"
by = ["id"]
summary = {go = "mean(a, where=kind == 'Go')", stop = "mean(a, where=kind == 'stop')", cost = "stop - go"}
"""


def test_the_notebook_shows_the_rows_removed_and_is_held_to_the_plan(tmp_path, capsys):
    study = study_of(tmp_path, {"H1": {"formula": "cost ~ 1", "table": "people"}}, {"trials": rows()}, "prepare", RULES)
    assert "Removed: 12 of 72 rows. Their lines: 13–18, 31–36." in capsys.readouterr().out
    cells = [cell.source for cell in stage_notebook("prepare", study).cells if cell.cell_type == "code"]
    code = "\n".join([f"study, last_seen, redo = {str(study.root)!r}, '', False", *cells[1:]])
    assert 'table["ratio"] = table["a"] / table["b"]' in code and 'summary["stop"] - summary["go"]' in code
    for old, new, problem in (("== 5", "== 6", "its rows are not"), ('"a"] / ', '"a"] * ', "line 1, column ratio")):
        with pytest.raises(ScientistError, match=f"trials .* is not the one that the locked plan gives: {problem}"):
            exec(code.replace(old, new), {})
