"""A study's analysis notebook holds its tests' code, is held to the catalogue, and leaves scripts that repeat it."""

import re
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from support.manual import blocks
from support.needs import program
from support.studies import PLAN, results_in, run_in_process, scientist

from ai_scientist_nb.hypotheses.cells import written
from ai_scientist_nb.pipeline import replay
from ai_scientist_nb.pipeline.stages import stage_notebook
from ai_scientist_nb.stats.methods import Method
from ai_scientist_nb.stats.methods.means import WelchT
from ai_scientist_nb.study import stage
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.plan import Hypothesis

PAGE = "docs/reference/analysis-code.md"
FALLING_BACK = """
[[hypothesis]]
id = "H2"
statement = "Species differ in mass."
formula = "body_mass_g ~ species"
test = "anova"
fallback = "kruskal"
"""
CUSTOM = """
[[hypothesis]]
id = "H3"
statement = "The heavier birds have bills of some length."
test = "custom"
formula = "bill_length_mm ~ 1"
where = "z(body_mass_g) > -1"
code = "def analyse(data, tables): return {'estimate': data.bill_length_mm.mean(), 'se': data.bill_length_mm.sem()}"
"""


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    return run_in_process(tmp_path_factory.mktemp("cells") / "study", PLAN + FALLING_BACK, until="analysis")


def replayed_with(study, old, new):
    """The analysis, after a replay of its notebook with one edit."""
    cells = [cell.source for cell in stage_notebook("analysis", study).cells if cell.cell_type == "code"]
    assert old in "".join(cells)
    variables = {"study": str(study.root), "last_seen": "", "redo": False}
    for source in cells[1:]:
        exec(source.replace(old, new), variables)
    stage._writer.close()
    return variables["analysis"]


def printed_by(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_manual_shows_the_cell_and_the_line_that_a_study_has(finished_original):
    cells = {cell.id: cell for cell in nbformat.read(finished_original / "notebooks/analysis.ipynb", 4).cells}
    assert cells["test-H1"].source == blocks(PAGE, "python")[0].strip()
    assert "male minus female" in cells["why-test-H1"].source
    assert "has this cell's `estimate`, `statistic` and `p`" in cells["test-H1"].outputs[-1].data["text/markdown"]
    assert cells["test-H1"].outputs[0].data["text/plain"].startswith("H1, estimate: 683.4, 95% CI [526.2, 840.6], p =")
    assert "**penguins** was read from the data, with 344 rows" in cells["rows-for-test"].source
    printed = printed_by(sys.executable, "scripts/analysis.py", folder=finished_original)
    assert printed.strip() == blocks(PAGE, "text")[0].strip()


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("H1", "equal_var=False", "equal_var=True"), ("H2", "kruskal(*[values", "kruskal(*[values[1:]")],
)
def test_a_cell_that_disagrees_with_the_catalogue_leaves_no_result(analysed, name, old, new):
    analysis = replayed_with(analysed, old, new)
    assert list(analysis.failures) == [name] and name not in analysis.results
    assert "the code in its cell and the catalogue disagree (statistic is" in analysis.stage.notices[0]


def test_a_cell_that_fails_says_so(analysed):
    analysis = replayed_with(analysed, "stats.ttest_ind", "stats.no_such_test")
    assert "H1" in analysis.results and "The code in H1's cell failed (AttributeError" in analysis.stage.notices[0]


def test_a_method_without_code_is_called_in_plain_sight_and_the_scripts_say_so(tmp_path, monkeypatch):
    monkeypatch.setattr(WelchT, "python", Method.python)
    monkeypatch.setattr(WelchT, "r", Method.r)
    study = run_in_process(tmp_path / "study", PLAN + FALLING_BACK, until="analysis")
    assert results_in(study.root)["H1"]["statistic"] == pytest.approx(8.5545, abs=1e-4)  # R's t.test
    assert "H1 has no R form here" in study.text("scripts/analysis.R")
    assert "H1 has no Python form here" in study.text("scripts/analysis.py")
    assert "disagree" in replayed_with(study, '"welch_t"', '"student_t"').failures["H1"]


def test_values_that_would_cost_a_library_its_digits_are_left_to_the_catalogue():
    table = pd.DataFrame({"y": [1e12 + each / 10 for each in (1, 2, 4, 3, 7, 5)], "g": list("aaabbb")})
    hypothesis = Hypothesis(id="H1", statement="A claim.", formula="y ~ g", test="welch_t", table="t")
    assert "analysis.fit_test(" in "".join(written(hypothesis, table)[1])
    assert "stats.ttest_ind(" in "".join(written(hypothesis, table.assign(y=table.y - 1e12))[1])


def test_a_notebook_of_plain_calls_is_still_a_shipped_one_and_an_edited_cell_is_not(analysed):
    notebooks = [stage_notebook("analysis", analysed, with_code=each) for each in (False, True, True)]
    cell = next(cell for cell in notebooks[2].cells if cell.id == "test-H1")
    cell.source = cell.source.replace("dropna()", "dropna()[1:]")
    assert [bool(replay.own_code(analysed, {"analysis": each})) for each in notebooks] == [False, False, True]


@pytest.mark.heavy
def test_the_scripts_of_a_study_and_of_its_export_give_its_results(sandboxed, tmp_path):
    (tmp_path / "plan.toml").write_text(PLAN + FALLING_BACK + CUSTOM)
    given = ["--data", "example:penguins", "--plan", "plan.toml", "--model", "none", "--offline", "--out", "s"]
    private = ["--read", "private=species", "--until", "analysis"]
    assert (done := scientist("run", *given, *private, cwd=tmp_path)).returncode == 0, done.output
    assert (done := scientist("export", "s", cwd=tmp_path)).returncode == 0, done.output
    subprocess.run([sys.executable, "-m", "zipfile", "-e", "s.zip", "shared"], cwd=tmp_path, check=True)
    results, (exported,) = results_in(tmp_path / "s"), (tmp_path / "shared").iterdir()
    for folder in (tmp_path / "s", exported):
        in_python = printed_by(sys.executable, "scripts/analysis.py", folder=folder)
        in_r = printed_by(program("Rscript"), "scripts/analysis.R", folder=folder)
        for name in ("H1", "H2"):
            line = rf"{name}: .*statistic = {results[name]['statistic']:.6g}, p = {results[name]['p']:.6g}"
            assert re.search(line, in_python) and re.search(line, in_r)
        assert f"H3: estimate = {results['H3']['estimate']:.6g}" in in_python and "H3 has no R form" in in_r
        assert "H2 used its fallback" in in_python and "H2 used its fallback" in in_r
    files = [path for path in exported.rglob("*.*") if path.suffix in (".py", ".R", ".csv", ".ipynb")]
    assert "Gentoo" in (tmp_path / "s/scripts/data/penguins.csv").read_text()
    assert [path.name for path in files if "Gentoo" in path.read_text()] == []

    script = Study.open(tmp_path / "s").path("scripts/analysis.R")
    script.write_text(script.read_text().replace("var.equal = FALSE", "var.equal = TRUE"))
    assert "scripts/analysis.R: line" in scientist("verify", tmp_path / "s").output
