import pytest
from support.studies import PLAN, manuscript_in, run_in_process

from ai_scientist_nb.llm.model import Model


def test_faulty_sentences_are_mended_or_left_out_and_their_neighbours_stay(writer):
    writer.texts = {
        "introduction-1": "Among 40 gulls, males fed further away [@abel2015]. Male gulls sing [@abel2015]. "
        "Terns do too [@nobody2001]. We saw 40 birds. A sub-colony is a subcolony, like any subcolony.",
        "discussion-1": "Sex causes weight. The gap was {{H1.estimate}}. It grew, {{H3.estimate}}.",
        "discussion-2": r"Year had no effect on mass. We fitted \(y = a + b x^2\) in $.",
    }
    writer.mended = {"Year had no effect on mass.": "A change is open.", "Sex causes weight.": "Weight goes with sex."}
    writer.model.readings = {"sing": "@abel2015 «males sing at dawn»", "causes": "H1 cause", "no effect": "H2 none"}
    source = writer.run(until="document")
    assert "Among 40 gulls, males fed further away [@abel2015]. A subcolony is" in source
    assert "Weight goes with sex. The gap was {{H1.estimate}}.\n" in source
    assert r"A change is open. We fitted $y = a + b x^2$ in \$." in source
    assert "the checks: introduction paragraph 1; discussion paragraph 1" in manuscript_in(writer.folder)
    assert not any(words in source for words in ("nobody", "We saw", "no effect", "sub-colony", "H3.estimate"))
    assert "The gap was 683" in manuscript_in(writer.folder)


@pytest.mark.heavy
def test_a_second_run_asks_nothing_and_authors_replace_their_blank(writer):
    writer.run(until="document")
    calls = len(writer.model.requests)
    assert "; ethics approval;" in manuscript_in(writer.folder)
    writer.run(until="document", paper={"ethics": "Approval #7.", "author": [{"name": "A_B"}]})
    text = manuscript_in(writer.folder)
    assert len(writer.model.requests) == calls
    assert r"Approval \#7." in text and "A_B" in text and "ethics approval" not in text


@pytest.mark.heavy
def test_a_manipulated_predictor_may_be_called_a_cause(writer):
    writer.plan += '\n[protocol]\nmanipulated = ["sex"]\n'
    writer.texts = {"discussion-1": "Sex causes weight.", "discussion-2": "Time causes weight, {{H2.effect}}."}
    writer.model.readings = {"Sex causes": "H1 effect cause", "Time causes": "H2 cause"}
    source = writer.run(until="manuscript")
    assert "Sex causes weight." in source and "Time causes" not in source


@pytest.mark.heavy
def test_several_experiments_make_one_paper(tmp_path):
    second = '[[hypothesis]]\nid = "H2"\nstatement = "Species differ."\nformula = "body_mass_g ~ species"\n'
    run_in_process(tmp_path / "s", f'{PLAN}experiment = "Study 1"\n{second}experiment = "Study 2"\n')
    text = manuscript_in(tmp_path / "s")
    order = ["## General methods", "## Study 1", "= 8.55", "## Study 2", "*F*(2, ", "## General discussion"]
    places = [text.index(words, text.index(order[0])) for words in order]
    assert places == sorted(places)


def test_a_small_model_writes_nothing_and_the_paper_is_the_plain_one(writer, monkeypatch):
    monkeypatch.setattr(Model, "is_small", True)
    source = writer.run()
    assert "{{H1.results}}" in source and "{{H2.results}}" in source
    assert not any(writer.study.journal.spending(name).calls for name in ("manuscript", "review"))


@pytest.mark.heavy
def test_a_quick_paper_takes_one_call_and_is_checked_all_the_same(writer):
    writer.texts = {
        "title": "Sex and size",
        "abstract": "Males were heavier (H1).",
        "results-1": "Year had no effect.",
    }
    writer.model.readings = {"no effect": "H2 none"}
    source = writer.run(effort="quick")
    assert source.startswith("# Sex and size") and "Males were heavier (H1)." in source and "no effect" not in source
    assert sum("Write a research paper" in prompt for prompt in writer.model.prompts) == 1
    assert not writer.study.journal.spending("review").calls
