"""A study from a plan and no model: what it holds, and what `verify` makes of changes to it."""

import json
import shutil
import zipfile

import nbformat
import pandas as pd
import pytest
from pypdf import PdfReader
from scipy import stats
from support.studies import PENGUINS, command, manuscript_in, replace_in, results_in, scientist

from ai_scientist_nb.study.folder import Study


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def test_the_statistic_equals_scipys(finished):
    mass = pd.read_csv(PENGUINS).groupby("sex").body_mass_g
    expected = stats.ttest_ind(mass.get_group("male"), mass.get_group("female"), equal_var=False)
    result = results_in(finished)["H1"]
    assert (result["statistic"], result["p"]) == pytest.approx((expected.statistic, expected.pvalue), rel=1e-12)
    assert (result["df"], result["n"], result["verdict"]) == (pytest.approx([expected.df]), 333, "supported")


def test_the_abstract_counts_only_the_rows_that_were_tested(finished):
    assert "We analysed 333 observations" in manuscript_in(finished)


def test_a_result_names_the_cell_that_shows_it(finished):
    result = results_in(finished)["H1"]
    (cell,) = (cell for cell in nbformat.read(finished / result["notebook"], 4).cells if cell.id == result["cell"])
    assert "8.55" in json.dumps(cell.outputs)


def test_every_format_holds_the_result(finished):
    stem = finished / "manuscript" / "manuscript"
    texts = [
        manuscript_in(finished),
        " ".join(page.extract_text() for page in PdfReader(stem.with_suffix(".pdf")).pages),
        zipfile.ZipFile(stem.with_suffix(".docx")).read("word/document.xml").decode(),
        stem.with_suffix(".tex").read_text(),
    ]
    assert all("8.55" in text and "{{" not in text.replace("{{[}", "") for text in texts[:3]) and "8.55" in texts[3]
    assert "No language model was used" in texts[0]


def test_it_verifies_after_a_move_and_is_left_unchanged(finished):
    before, done = contents(finished), scientist("verify", finished)
    assert (done.returncode, contents(finished) == before) == (0, True), done.output


@pytest.mark.heavy
def test_a_changed_number_fails_to_verify_and_is_named(finished):
    replace_in(finished / "data/penguins.csv", "3750", "3751")
    replace_in(finished / "results.json", '"statistic": 8.55', '"statistic": 9.55')
    replace_in(finished / "manuscript/manuscript.md", "We analysed 333", "We analysed 334")
    done = scientist("verify", finished)
    places = [
        "data/penguins.csv: line 2, column body_mass_g",
        "results.json: results.H1.statistic",
        "manuscript.md: line",
    ]
    assert done.returncode == 1 and [each for each in places if each not in done.output] == [], done.output


@pytest.mark.heavy
def test_without_raw_data_it_verifies_from_prepared_data(finished):
    shutil.rmtree(finished / "data")
    assert "verified from prepared data" in scientist("verify", finished).output


def test_running_again_does_nothing(finished):
    before, done = contents(finished), scientist("run", "--out", finished)
    assert contents(finished) == before and "done in" not in done.output and "manuscript.pdf" in done.output


@pytest.mark.heavy
def test_an_edited_source_is_kept_when_data_change_and_verifies(finished):
    with (finished / "manuscript" / "source.md").open("a") as source:
        source.write("\nMy own remark on {{H1.n}} birds.\n")
    replace_in(finished / "data" / "penguins.csv", "3750,male", "NA,male")
    assert "stale" in scientist("status", finished).output
    assert scientist("run", "--out", finished).returncode == 0
    assert "My own remark on 332 birds." in manuscript_in(finished)
    assert "The data file data/penguins.csv changed" in manuscript_in(finished)
    assert scientist("verify", finished).returncode == 0


def test_a_second_writer_is_refused(finished):
    with Study.open(finished).writing():
        done = scientist("run", "--out", finished)
    assert done.returncode == 1 and "Another run is writing" in done.output


@pytest.mark.heavy
def test_every_notebook_replays_in_place_and_changes_nothing(finished, tmp_path, monkeypatch):
    before, notebooks = contents(finished), sorted(finished.glob("notebooks/*.ipynb"))
    monkeypatch.chdir(finished)
    for notebook in notebooks:
        variables = {}
        for cell in (cell for cell in nbformat.read(notebook, 4).cells if cell.cell_type == "code"):
            exec(cell.source, variables)
        if notebook.stem == "supporting":  # It is no stage, and reads the tables of the study that it is in.
            assert len(variables["df"]) == 344
            continue
        assert variables["stage"].replaying and variables["stage"].study.root == finished
    for name in ("analysis", "document"):  # A kernel for each of the others would take minutes.
        done = command("papermill", f"notebooks/{name}.ipynb", tmp_path / "replayed.ipynb", cwd=finished)
        assert done.returncode == 0, done.output
    assert len(notebooks) >= 8 and contents(finished) == before


def test_a_run_without_the_raw_data_is_refused_and_spoils_nothing(finished):
    shutil.rmtree(finished / "data")
    before, done = contents(finished), scientist("run", "--out", finished)
    assert (done.returncode, contents(finished) == before) == (2, True) and "data/penguins.csv" in done.output


@pytest.mark.heavy
def test_a_result_changed_by_hand_is_computed_again_and_never_written_up(finished):
    replace_in(finished / "results.json", '"statistic": 8.55', '"statistic": 9.55')
    done = scientist("run", "--out", finished, "--until", "analysis")
    assert results_in(finished)["H1"]["statistic"] == pytest.approx(8.5545, abs=1e-4), done.output
    assert "9.55" in (finished / "edits/1/results.json").read_text() and "edits/1/results.json" in done.output


@pytest.mark.heavy
def test_a_changed_result_cannot_be_hidden_by_striking_it_from_the_records(finished):
    replace_in(finished / "results.json", '"statistic": 8.55', '"statistic": 9.55')
    with Study.open(finished).changing_state() as state:
        state.finished["analysis"].outputs.remove("results.json")
    done = scientist("verify", finished)
    assert done.returncode == 1 and "results.json is made by the analysis stage" in done.output, done.output
