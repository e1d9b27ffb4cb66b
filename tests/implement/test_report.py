"""The paper of an implementation, from records made by hand."""

import pytest
from support.written_up import implemented, study_with, write_up

from ai_scientist_nb.documents.formulas import displayed
from ai_scientist_nb.implement.record import NO_TEST, ConceptCheck
from ai_scientist_nb.study.layout import IMPLEMENTATION
from ai_scientist_nb.writeup.report import report_of


def report(tmp_path, **records):
    return report_of(study_with(tmp_path / "study", "implement", implemented(**records)))


def test_each_concept_has_its_formula_its_checks_and_its_ablation(tmp_path):
    values = report(tmp_path).values
    assert r"$$f(z) = \tanh(z)$$" in values["concepts.method"]
    assert "| Rounding | Yes | Yes | Yes | Implemented |" in values["concepts.tables"]
    assert r"worse without bounding (0.200, 95% CI \[0.175, 0.225\])" in values["ablations.results"]
    assert "not clearly different without rounding" in values["ablations.results"]
    assert "4.0 on a scale from 1 to 5" in values["study.evaluation"] and not values["study.caveat"]
    assert "0.01 if it works" not in values["method.method"]  # The model typed that number.


@pytest.mark.parametrize("missing", [True, False])
def test_a_sentence_may_claim_only_what_was_built_and_shown(tmp_path, missing):
    found = {each.id: each for each in report(tmp_path, missing=missing).claimable}
    built = [found[f"concepts/{name}"].has("built") for name in ("all", "bound", "snap")]
    assert built == [not missing, True, not missing]
    assert found["ablations/without_bound/error"].outcome == ("effect", 1)
    assert missing or found["ablations/without_snap/error"].outcome.shown == "unclear"


@pytest.mark.parametrize(
    ("p", "said"),
    [
        (None, "higher on these test cases without bounding (0.200 with every seed)"),
        (0.25, "not clearly different without bounding (0.200 with every seed, exact *p* = .250)"),
        (0.002, "worse without bounding (0.200 with every seed, exact *p* = .002)"),
    ],
)
def test_seeds_that_all_agree_show_no_difference_by_themselves(tmp_path, p, said):
    files = implemented()
    for difference in files[IMPLEMENTATION].variants[1].differences.values():
        difference.sd, difference.ci, difference.p = 0, None, p
    values = report_of(study_with(tmp_path / "study", "implement", files)).values
    assert said in values["ablations.results"] and "Seeds that all agree" in values["study.limitations"]
    assert ("bounding worsened" in values["ablations.summary"]) == (p == 0.002)


def test_a_project_that_never_ran_has_no_result_and_no_ablation(tmp_path):
    files = implemented()
    nothing = {"variants": [], "audits": {}, "seeds": [], "blueprint": None, "grades": [], "correctness": None}
    files[IMPLEMENTATION] = files[IMPLEMENTATION].model_copy(update=nothing | {"failure": "No code was accepted."})
    found = report_of(study_with(tmp_path / "study", "implement", files))
    assert found.values["method.results"] == "No result was obtained. No code was accepted."
    assert "bounding and rounding are missing" in found.values["study.caveat"] and "ablations" not in found.topics


def test_a_concept_that_could_not_be_checked_is_not_called_missing(tmp_path):
    files = implemented(missing=True)
    files[IMPLEMENTATION].audits["snap"] = ConceptCheck(passes=True, calls=3, missing=NO_TEST)
    files[IMPLEMENTATION].not_evaluated = ["Try it on speech."]
    values = report_of(study_with(tmp_path / "study", "implement", files)).values
    assert values["study.caveat"] == "The code for rounding runs, but could not be verified."
    assert not any(word in text for text in values.values() for word in ("incomplete", "missing", "Missing"))
    assert "was not made: “Try it on speech.”" in values["study.limitations"]


def test_a_long_formula_is_broken_between_its_definitions_and_never_inside_one():
    first, second = "y = " + "a + " * 15 + r"\frac{b,\quad c}{d}", r"z = \left(e,\quad f\right)"
    assert (
        displayed(rf"${first},\quad {second}$")
        == rf"$$\begin{{gathered}} {first}, \\ {{}}  {second} \end{{gathered}}$$"
    )
    assert displayed(r"\[a = b,\quad c = d\]") == r"$$a = b,\quad c = d$$" and displayed(" $ $ ") == ""


@pytest.mark.heavy
def test_a_missing_concept_is_named_in_the_abstract_the_methods_the_results_and_the_limitations(tmp_path):
    study = study_with(tmp_path / "study", "implement", implemented(missing=True))
    sections = {part.partition("\n")[0]: part for part in write_up(study).split("\n## ")}
    assert all("rounding is missing" in sections[name] for name in ("Abstract", "Discussion"))
    assert "This concept is missing" in sections["Methods"]
    assert "Rounding is **missing**: its test fails." in sections["Results"]
    assert "ablations-scores.png" in sections["Results"] and not study.state.finished["figures"].notices


def test_a_persons_name_keeps_its_capital_though_a_function_is_called_after_it(tmp_path):
    files = implemented()
    record = files[IMPLEMENTATION]
    record.idea += " Align them by a Householder reflection, in householder_rotation."
    record.concepts[0].name = "Householder rotation"
    values = report_of(study_with(tmp_path / "study", "implement", files)).values
    assert "without Householder rotation" in values["ablations.results"]


def test_an_ablation_whose_description_is_refused_is_still_pointed_to(tmp_path):
    files = implemented()
    (concept := files[IMPLEMENTATION].concepts[0]).removal = "Scale by 0.37, which costs 12%."
    text = report_of(study_with(tmp_path / "study", "implement", files)).values["concepts.method"]
    assert f"ablations/{concept.id}.py" in text and "0.37" not in text
