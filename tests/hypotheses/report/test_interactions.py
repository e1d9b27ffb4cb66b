import numpy as np
import pandas as pd
from support.studies import results_in, run_in_process

from ai_scientist_nb.writeup.report import report_of

PLAN = """[[hypothesis]]
id = "H1"
statement = "Exercise speeds recovery."
formula = "flexion ~ group * visit"
test = "mixed_anova"
subject = "participant"
term = "group:visit"
assume = ["either direction"]

[[hypothesis]]
id = "H2"
statement = "The groups end up apart."
formula = "flexion ~ group"
where = "visit == 'week 12'"
"""


def test_an_interaction_comes_with_the_means_of_those_tested_in_reading_order(tmp_path):
    rows = pd.DataFrame({"participant": np.repeat([*"abcdefghijkl"], 2), "visit": ["week 6", "week 12"] * 12})
    rows["group"] = np.repeat(["exercise", "rest"], 12)
    rows["flexion"] = np.random.default_rng(0).normal(90, 8, 24).round()
    rows[1:].to_csv(data := tmp_path / "knees.csv", index=False)
    study = run_in_process(tmp_path / "study", PLAN, [data], until="analysis")

    expected = rows[2:].groupby(["group", "visit"]).flexion.agg(["size", "mean", "std"])
    found = pd.DataFrame(results_in(study.root)["H1"]["cells"])
    assert list(map(tuple, found.levels)) == list(expected.index)
    np.testing.assert_allclose(found[["n", "mean", "sd"]], expected)

    text, first = "\n".join(report_of(study).values.values()), expected.loc["exercise", "week 6"]
    assert f"| exercise | week 6 | 5 | {first['mean']:.1f} | {first['std']:.1f} |\n| exercise | week 12 |" in text
    assert "| H2 (flexion by group, where visit was “week 12”) |" in text


def test_cells_are_not_pooled_over_a_factor_outside_the_interaction(tmp_path):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({name: random.choice(["a", "b"], 80) for name in ("arm", "sex", "site")})
    rows.assign(y=random.normal(size=80)).to_csv(data := tmp_path / "trial.csv", index=False)
    plan = '[[hypothesis]]\nid = "H1"\nstatement = "It depends."\nformula = "y ~ site + arm * sex"\nterm = "arm:sex"'
    study = run_in_process(tmp_path / "study", plan + '\nassume = ["either direction"]', [data], until="analysis")
    found = {tuple(cell["levels"]): cell["n"] for cell in results_in(study.root)["H1"]["cells"]}
    assert found == rows.groupby(["site", "arm", "sex"]).size().to_dict()
    assert "| Site | Arm | Sex | *n* |" in "".join(report_of(study).values.values())
