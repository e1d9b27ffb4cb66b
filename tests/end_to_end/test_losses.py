"""Nothing is overwritten or ignored unasked."""

from pathlib import Path

import pandas as pd
import pytest
from support.studies import PENGUINS, PLAN, manuscript_in, replace_in, results_in, run_in_process, scientist

from ai_scientist_nb.errors import NeedsPerson
from ai_scientist_nb.study import answers, history
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.request import Request


def project(folder, rows=slice(None), plan=PLAN):
    folder.mkdir(exist_ok=True)
    pd.read_csv(PENGUINS)[rows].to_csv(folder / "data.csv", index=False)
    (folder / "plan.toml").write_text(plan)
    return Request(folder.parent / "studies/data-plan", (str(folder / "data.csv"),), plan=folder / "plan.toml")


def placed(request):
    with request.in_own_folder().applied() as study:
        return study.root.name


def test_a_second_project_gets_a_folder_of_its_own_and_each_resumes_in_its_own(tmp_path):
    first, second = project(tmp_path / "a"), project(tmp_path / "b", slice(200))
    assert list(map(placed, (first, second, first, second))) == ["data-plan", "data-plan-2"] * 2
    assert (first.folder / "data/data.csv").read_bytes() == (tmp_path / "a/data.csv").read_bytes()


def test_a_file_that_was_corrected_in_place_stays_with_its_study_unless_the_plan_is_new_too(tmp_path):
    assert placed(project(tmp_path / "a")) == placed(project(tmp_path / "a", slice(300))) == "data-plan"
    assert placed(project(tmp_path / "a", slice(300), PLAN + "tails = 1\n")) == "data-plan"
    assert placed(project(tmp_path / "a", slice(100), PLAN.replace("body_mass_g", "year"))) == "data-plan-2"


@pytest.mark.heavy
def test_two_projects_in_turn_from_the_terminal_keep_both_results(tmp_path):
    for name, rows in (("a", 344), ("b", 200)):
        project(tmp_path / name, slice(rows))
        given = ["--data", f"{name}/data.csv", "--plan", f"{name}/plan.toml", "--model", "none", "--until", "analysis"]
        done = scientist("run", *given, cwd=tmp_path)
    assert "holds another project" in done.output
    assert [results_in(path)["H1"]["n"] for path in sorted(tmp_path.glob("studies/*"))] == [333, 193]


def test_a_new_question_for_a_planned_study_names_the_conflict_and_changes_nothing(finished):
    before = {path: path.read_bytes() for path in finished.rglob("*") if path.is_file()}
    done = scientist("run", "Do the islands differ?", "--out", finished)
    assert done.returncode == 3 and "heavier than females" in done.output and "islands differ" in done.output
    assert before == {path: path.read_bytes() for path in finished.rglob("*") if path.is_file()}
    with Request(finished, settings={"question": "are male penguins heavier than females"}).applied() as study:
        assert study.settings.question


def swap_the_sexes(path):
    frame = pd.read_csv(path)
    frame.assign(sex=frame.sex.map({"male": "female", "female": "male"})).to_csv(path, index=False)


@pytest.mark.parametrize("way_out", ["answer", "edit"])
def test_edited_text_is_not_printed_beside_new_findings_without_a_question(finished, tmp_path, way_out):
    replace_in(finished / "manuscript/source.md", "{{H1.conclusion}}", "Males are clearly the heavier sex.")
    swap_the_sexes(data := Path(project(tmp_path / "a").data[0]).rename(tmp_path / "penguins.csv"))
    with pytest.raises(NeedsPerson, match=r"H1 was supported \(683.4\), and is now contradicted"):
        run_in_process(finished, data=[data])
    if way_out == "answer":
        answers.answer(Study.open(finished), {"Q1": "a"})
    else:
        replace_in(finished / "manuscript/source.md", "Males are clearly", "Females are clearly")
    assert "clearly the heavier" in manuscript_in(run_in_process(finished, data=[data]).root)


@pytest.mark.heavy
def test_results_that_are_replaced_are_kept_whole_and_still_verify(finished, tmp_path):
    swap_the_sexes(data := Path(project(tmp_path / "a").data[0]).rename(tmp_path / "penguins.csv"))
    done = scientist("run", "--data", data, "--out", finished)
    assert "history/1" in done.output and results_in(finished)["H1"]["verdict"] == "contradicted", done.output
    assert results_in(finished / "history/1")["H1"]["verdict"] == "supported"
    assert scientist("verify", finished / "history/1").returncode == 0
    assert scientist("run", "--out", finished, "--from", "analysis").returncode == 0
    assert len(history.states(Study.open(finished))) == 1
