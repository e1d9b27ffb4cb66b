"""What a paper says of how it was made is what happened."""

import re

from support.studies import PLAN, manuscript_in, replace_in, run_in_process

ANALYSIS = {
    "statement": "Males are heavier.",
    "formula": "body_mass_g ~ sex",
    "settings": ["direction = male > female"],
}
PAPERS = (
    "@article{k, title={Sex and mass in penguins}, year={2001}, abstract={Male penguins are heavier than females.}}"
)


def test_a_plan_that_the_user_edited_is_not_called_the_models(model, tmp_path):
    model.by_key = {"approach": {"analyses": [ANALYSIS]}}
    settings = {"model": "scripted", "base_url": model.url, "question": "Are males heavier?", "effort": "quick"}
    study = run_in_process(tmp_path / "s", until="design", **settings)
    replace_in(study.path("plan.toml"), "alpha = 0.05", "alpha = 0.01")
    text = manuscript_in(run_in_process(study.root, **settings).root)
    assert "plan was first written by the model scripted, changed by the authors, and locked" in text
    assert "changed by the authors" in study.text("preregistration/preregistration.md")
    (deeds,) = re.findall(r"The language model scripted (.*?)\.", text)
    assert deeds.startswith("wrote an earlier version of the plan") and "prose that was not used" in deeds
    assert "specified" not in deeds and "drafted" not in deeds


def test_a_model_that_read_papers_is_not_said_to_have_searched(model, tmp_path):
    (tmp_path / "s").mkdir()
    study = run_in_process(tmp_path / "s", PLAN, until="intake")
    study.write("papers/own.bib", PAPERS.encode(), imported=True)
    model.otherwise = lambda _: {"papers": []}
    text = manuscript_in(run_in_process(study.root, PLAN, model="scripted", base_url=model.url, effort="quick").root)
    assert any(call.stage == "literature" for call in study.journal.calls())
    assert "read passages of papers" in text and "search terms" not in text


def test_text_that_the_authors_edited_is_not_called_the_codes(finished):
    assert "Code wrote the statistical sentences" in manuscript_in(finished)
    replace_in(finished / "manuscript/source.md", "{{H1.results}}", "Males were heavier, {{H1.report}}.")
    text = manuscript_in(run_in_process(finished).root)
    assert "The authors edited the text" in text and "Code wrote the statistical sentences" not in text
