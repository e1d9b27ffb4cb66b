"""Review, power, the preregistration and robustness, as a study meets them."""

import json
import zipfile

import pandas as pd
import pypdf
import pytest
from support.studies import PENGUINS, PLAN, results_in, run_in_process

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.custom.context import CustomContext, NotAnAnswer, disguised
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.plan import Hypothesis

AHEAD = PLAN + 'test = "welch_t"\nexpected_effect = 0.5\neffect_source = "our pilot"\n\n[protocol]\nattrition = 0.2\n'
CUSTOM = Hypothesis(id="H1", statement="Mass.", formula="body_mass_g ~ bill_depth_mm", test="custom", table="penguins")


def test_a_plan_made_before_its_data_is_sized_preregistered_and_then_kept(tmp_path):
    study = run_in_process(tmp_path / "s", AHEAD, data=(), until="design")
    text = study.text("preregistration/preregistration.md")
    assert "We will recruit 160, so as to analyse at least 128" in text and "source: our pilot" in text
    assert "held no data" in text and text.count("\n### ") == 23 and "{.blank}" in text
    pages = pypdf.PdfReader(study.path("preregistration/preregistration.pdf")).pages
    assert "recruit 160" in " ".join(" ".join(page.extract_text().split()) for page in pages)
    assert b"recruit 160" in zipfile.ZipFile(study.path("preregistration/preregistration.docx")).read(
        "word/document.xml"
    )

    study = run_in_process(tmp_path / "s", AHEAD, until="analysis")
    lock = study.load(Lock, "records/lock.json")
    assert (
        not lock.on_existing_data and not lock.deviations() and results_in(study.root)["H1"]["verdict"] == "supported"
    )
    assert study.text("preregistration/preregistration.md") == text


def test_a_plan_for_existing_data_is_not_passed_off_as_a_preregistration(tmp_path):
    study = run_in_process(tmp_path / "s", PLAN, until="design")
    text = study.text("preregistration/preregistration.md")
    assert text.startswith("# Analysis plan for existing data") and "already existed" in text
    assert "*d* = 0.31" in text  # (1.96 + 0.84) * sqrt(1 / 165 + 1 / 168)


def test_an_assumed_effect_needs_its_source(tmp_path):
    with pytest.raises(BadInput, match="effect_source"):
        run_in_process(tmp_path / "s", PLAN + "expected_effect = 0.5\n", until="design")


def test_a_reviewers_objection_is_sent_back_and_the_plan_revised(model, tmp_path):
    def specified(prompt):
        adjusted = " + species" * ("Species is a confounder." in prompt)
        fields = {"formula": f"bill_depth_mm ~ bill_length_mm{adjusted}", "direction": "positive"}
        return {"analyses": [fields | {"statement": "Longer bills are deeper."}]}

    def reviewed(prompt):
        objection = {"hypothesis": "H1", "problem": "Species is a confounder."}
        return {"objections": [objection] * ("+ species" not in prompt)}

    model.by_key = {"approach": specified, "objections": reviewed}
    settings = {"model": "scripted", "base_url": model.url, "question": "Are longer bills deeper?"}
    study = run_in_process(tmp_path / "s", until="analysis", **settings)
    assert "+ species" in study.text("plan.toml") and results_in(study.root)["H1"]["verdict"] == "supported"


def test_a_model_designs_a_study_that_has_no_data_yet(model, tmp_path):
    idea = {"statement": "Noise slows reading.", "table": "", "columns": ["time", "noise"]}
    factor = {"name": "noise", "levels": 4, "within_subjects": True, "manipulated": True}
    protocol = dict.fromkeys(["design", "randomization", "blinding", "collection"], "Adults read in each noise.")
    model.by_key = {
        "study_type": {"study_type": "experiment", **protocol, "factors": [factor], "attrition": 0.1},
        "formula": {"formula": "time ~ noise", "test": "rm_anova", "subject": "reader"},
        "objections": {"objections": []},
    }
    settings = {"model": "scripted", "base_url": model.url, "question": "Does noise slow reading?"}
    started = run_in_process(tmp_path / "s", data=(), until="intake", **settings)
    started.path("records/ideas.json").write_text(json.dumps({"ideas": [idea]}))
    text = run_in_process(tmp_path / "s", data=(), until="design", **settings).text(
        "preregistration/preregistration.md"
    )
    # G*Power gives 24 for f = 0.25, four measures and 80% power.
    assert "recruit 27, so as to analyse at least 24" in text and "conventional medium effect" in text


def test_repeated_rows_are_averaged_unless_the_formula_allows_for_them(tmp_path, trials):
    trials.rename(columns={"person": "participant"}).to_csv(data := tmp_path / "trials.csv", index=False)
    plan = '[[hypothesis]]\nid = "H1"\nstatement = "Groups differ."\nformula = "y ~ group{}"\n'
    study = run_in_process(tmp_path / "a", plan.format(""), data=[data], until="analysis")
    assert results_in(study.root)["H1"]["n"] == 24
    assert "we took that as the unit of analysis" in study.text("preregistration/preregistration.md")
    study = run_in_process(tmp_path / "b", plan.format(" + (1 | participant)"), data=[data], until="analysis")
    assert results_in(study.root)["H1"]["df"] == pytest.approx([22], abs=0.1)


def test_a_verdict_that_rests_on_an_exclusion_is_shown_not_to_hold(tmp_path):
    plan = '[[hypothesis]]\nid = "H1"\nstatement = "Longer bills are deeper."\ndirection = "positive"\n'
    plan += 'formula = "bill_depth_mm ~ bill_length_mm"\n'
    plan += '[[exclusion]]\nwhere = "species == \'Gentoo\'"\nreason = "Gentoo"\n'
    result = results_in(run_in_process(tmp_path / "s", plan, until="analysis").root)["H1"]
    (variant,) = result["robustness"]
    assert (result["verdict"], variant["verdict"], variant["holds"]) == ("supported", "contradicted", False)
    assert variant["finding"]["estimate"] == pytest.approx(-0.2350529)


def test_custom_code_may_return_a_table_but_not_type_one():
    bench = CustomContext(CUSTOM, {"penguins": pd.read_csv(PENGUINS)}, seed=1)

    def analyse(data, _):
        table = data.groupby(["species", "year"]).body_mass_g.agg(["mean", "size"])
        return {"estimate": data.body_mass_g.mean(), "se": data.body_mass_g.sem(), "table": table}

    def typed(data, tables):
        return analyse(data, tables) | {"table": pd.DataFrame({"kappa": [17.171, 13.469]})}

    table = bench.answer(analyse).table
    assert table.columns == ["species", "year", "mean", "size"] and table.rows[0][:2] == ["Adelie", 2007]
    with pytest.raises(NotAnAnswer, match="column kappa did not change"):
        bench.answer(typed)


def test_the_disguised_outcome_has_the_range_that_the_codebook_gave():
    real = pd.read_csv(PENGUINS).assign(body_mass_g=lambda table: table.body_mass_g + 0.5)
    hidden = disguised(CUSTOM, {"penguins": real}, seed=3)["penguins"].body_mass_g
    assert (hidden.min(), hidden.max()) == (2700.5, 6300.5) and abs(hidden.mean() - real.body_mass_g.mean()) > 100
