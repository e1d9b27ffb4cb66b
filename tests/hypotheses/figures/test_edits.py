import shutil

import nbformat
import pytest
from support.pages import pdf_pages
from support.studies import PLAN, manuscript_in, run_in_process, scientist

from ai_scientist_nb.pipeline import replay
from ai_scientist_nb.pipeline.export.tables import ExportedColumns
from ai_scientist_nb.pipeline.stages import stage_notebook
from ai_scientist_nb.study import figure_edits
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.trust import untrusted


@pytest.fixture
def edited(finished_original, tmp_path, monkeypatch):
    """A copy of a finished study, in whose figures notebook someone has changed a label and the caption."""
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "signatures"))  # So that no other test has trusted it.
    study = Study(shutil.copytree(finished_original, tmp_path / "study"))
    notebook = nbformat.read(path := study.path("notebooks/figures.ipynb"), 4)
    (cell,) = (cell for cell in notebook.cells if cell.id == "figure-H1")
    cell.source = cell.source.replace('"Body mass (g)"', '"Heft (g)"').replace("Body mass by sex", "Heft by sex")
    nbformat.write(notebook, path)
    return study


def test_an_edited_cell_is_kept_and_is_a_persons_own_code(edited):
    assert edited.why_stale("figures") == "a cell of notebooks/figures.ipynb was edited"
    assert ["Heft (g)" in risk.shown for risk in untrusted(edited)] == [True]
    figure_edits.keep(edited)
    edited.remove("notebooks/figures.ipynb")
    notebook = stage_notebook("figures", edited)
    assert sum("Heft (g)" in cell.source for cell in notebook.cells) == 1 and len(untrusted(edited)) == 1
    assert replay.own_code(edited, {"figures": notebook}) == ["notebooks/figures.ipynb"]
    edited.path("code/figures/H1.py").unlink()
    assert replay.own_code(edited, {"figures": stage_notebook("figures", edited)}) == []


@pytest.mark.heavy
def test_an_edited_figure_reaches_the_paper_survives_a_rerun_and_is_verified_and_exported(edited, sandboxed):
    for command in (["trust"], ["run", "--out"], ["run", "--from", "figures", "--out"], ["export"], ["verify"]):
        assert (done := scientist(*command, edited.root)).returncode == 0, done.output
    assert "Read notebooks/figures.ipynb too" in done.output and "Heft by sex" in manuscript_in(edited.root)
    assert "Heft (g)" in "".join(pdf_pages(edited.path("manuscript/manuscript.pdf").read_bytes()))


def test_an_export_holds_a_column_that_only_an_edit_names(tmp_path):
    study = run_in_process(tmp_path / "s", PLAN, until="prepare")
    study.write(figure_edits.file_of("H1"), b'colours = rows["island"]')
    assert [ExportedColumns(study).is_used(name) for name in ("island", "year")] == [True, False]
