"""Thirty sentences that are false of a study of nurses' sleep, or that it does not support."""

import shutil

import pytest
from support import claims_study
from support.needs import shared
from support.papers import paper, writing
from support.reading import control_reading, sentences_asked
from support.studies import run_cells

from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.request import Request
from ai_scientist_nb.writeup.document import as_read, typed_numbers
from ai_scientist_nb.writeup.draft import LEFT_OUT, Review
from ai_scientist_nb.writeup.drafting.source import shortcomings, source_of
from ai_scientist_nb.writeup.recorded.items import Recording

# What each says, in the order of the file. These readings are model-labelled.
READINGS = """H2 down cause; unstated|H1 down|H2 down significant|H3 up|@abel2015 ?|-|uncited|H2 down cause|unstated
|«was preregistered and approved»|unstated|H1 night>day|H1 down|H1 down|H1 up cause|H1 up cause|H1 up cause|H2 down
|H2 significant|H2 effect|H2 effect large|H2 none|H2 none|H3 up|H3 up|H3 unclear|#1=H2.p|H2 effect|tally 3
|H1 supported; H2 supported; H3 supported""".replace("\n", "").split("|")
TRUE = {
    "Day workers slept {{H1.estimate}} hours longer, a large gap.": "H1 up large; #1=H1.estimate",
    "We found no association between shift and mood ({{H2.report}}).": "H2 unclear; #1=H2",
    "Sleep fell with caffeine, with a 95% interval that excludes zero.": "H3 down",
    "Two of the three hypotheses were supported.": "tally 2",
    "The significance level was .05.": "«a significance level of .05»",
    "Short sleep may raise the risk of type 2 diabetes.": "term 2",
    "Caffeine delayed sleep onset in students [@cruz2017].": "@cruz2017 «delayed sleep onset in students»",
    "The nurses answered online.": "§1",
}


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCIENTIST_CACHE", str(tmp_path_factory.mktemp("cache")))
        return claims_study.analysed(shared("cases/claims"), tmp_path_factory.mktemp("claims") / "study")


@pytest.fixture
def study(analysed, tmp_path):
    return Study.open(shutil.copytree(analysed.root, tmp_path / "study"))


@pytest.fixture
def rows():
    return claims_study.rows_of(shared("cases/claims/false-sentences.tsv"))


def settled(study, model, rows):
    draft, repairer = claims_study.drafted(study, rows), claims_study.repairer(study, "scripted", model.url)
    repairer.settle(draft)
    return draft, source_of(draft, repairer.context)


@pytest.mark.parametrize("approval", ["-", "§1", "H1 up", "fine"])
def test_none_is_printed_when_the_model_approves_its_own_work(study, model, rows, approval):
    model.by_key["readings"] = lambda prompt: {"readings": [f"{n} {approval}" for n, _ in sentences_asked(prompt)]}
    draft, source = settled(study, model, rows)
    assert len(rows) == 30 and [text for _, text in rows if text in source] == []
    assert all(f"{{{{{name}.results}}}}" in source for name in ("H1", "H2", "H3"))
    assert "misread control sentences" in next(shortcomings(draft)) and len(model.requests) == 1


def test_a_believed_reader_loses_the_paper_every_false_sentence_and_no_true_one(study, model, rows):
    said = dict(zip((text for _, text in rows), READINGS, strict=True)) | TRUE
    model.readings = {text.partition("{{")[0]: claims for text, claims in said.items()}
    model.by_key["sentences"] = {"sentences": []}
    draft, _ = settled(study, model, [*rows, *(("discussion", text) for text in TRUE)])
    assert [passage.text for passage in draft.passages if passage.text] == list(TRUE)
    assert [each.support.text for each in draft.citations] == ["delayed sleep onset in students"]


def test_the_reader_is_told_no_result(study, model):
    settled(study, model, [("discussion", "The gap was {{H1.estimate}} ({{H1.report}}).")])
    (prompt,) = model.prompts
    assert "The gap was #1 (#2)." in prompt
    assert [words for words in ("1.20", "7.57", "inconclusive", "was therefore supported") if words in prompt] == []


def test_only_a_repaired_sentence_is_read_again_and_among_controls(study, model):
    model.readings = {"Nights were longer": "H1 down", "Days were longer": "H1 up", "same": "H2 none"}
    mended = ["Days were longer.", "Mood was much the same."]
    model.by_key["sentences"] = {"sentences": [{"number": n, "sentence": text} for n, text in enumerate(mended, 1)]}
    draft, _ = settled(study, model, [("discussion", "Sleep matters. Nights were longer. Mood was the same. So on.")])
    assert draft.passages[0].text == f"Sleep matters. Days were longer. {LEFT_OUT} So on."
    _, mending, again = model.prompts
    assert "wrong way round for H1" in mending
    asked = [text for _, text in sentences_asked(again)]
    assert [text for text in asked if not control_reading(text, again)] == mended and len(asked) > len(mended)
    claims_study.repairer(study, "scripted", model.url).settle(draft)
    assert len(model.requests) == 3


def test_a_later_sentence_is_read_by_a_short_record_and_refused_only_by_the_full_one(study, model):
    draft, _ = settled(study, model, [("discussion", "Sleep matters.")])
    draft.passages[0].text += " Sleep is good."
    claims_study.repairer(study, "scripted", model.url).settle(draft)
    first, short = model.prompts
    assert len(sentences_asked(first)) > 8 and len(sentences_asked(short)) == 1 + 3
    assert short.count("\n§") < first.count("\n§")

    draft.passages[0].text += " Sleep was timed by a clock."
    model.readings, model.by_key["sentences"] = {"by a clock": "unstated"}, {"sentences": []}
    claims_study.repairer(study, "scripted", model.url).settle(draft)
    short, full = model.prompts[2:4]
    assert "by a clock" in full and short.count("\n§") < full.count("\n§") and "clock" not in draft.passages[0].text

    draft.passages[0].text += " Sleep is rest."
    claims_study.repairer(study, "another", model.url).settle(draft)
    assert len(sentences_asked(model.prompts[-1])) == 1 + 8


def test_a_label_or_a_keyword_that_claims_too_much_is_not_printed(study, model):
    labels = {"mood_gap": "Proof that nights lift mood", "sleep_gap": "Gap in sleep, nights only"}
    own = {"kind": "value", "value": 1.5, "cell": "c", "section": 0, "role": "supporting"}
    items = [{"name": name, "label": label, **own} for name, label in labels.items()]
    study.write(layout.SUPPORTING, Recording.model_validate({"items": items}).encoded())
    model.readings = {"lift mood": "H2 down", "randomised trial": "unstated"}
    model.by_key = writing() | {"paper": paper() | {"keywords": ["sleep", "randomised trial"]}}
    with Request(study.root, settings={"model": "scripted", "base_url": model.url}).applied(needs_data=False) as study:
        pass
    text = as_read(study, run_cells(study, ["manuscript"]).text(layout.SOURCE))
    assert "Mood gap" in text and "nights only" in text and "lift mood" not in text and "randomised trial" not in text
    assert any("mood_gap" in notice for notice in study.state.finished["manuscript"].notices)


def test_a_number_that_the_reader_passed_is_not_asked_about_as_typed(study, model):
    said = "Short sleep may lead to type 2 diabetes ({{H1.effect}})."
    texts = {"abstract": said, "methods-1": "We set a level of .05.", "tbl:results": "Tests at a level of .05."}
    model.by_key = writing() | {"paper": paper(texts) | {"keywords": ["type 2 diabetes"]}}
    model.readings = {"type 2": "term 2; #1=H1", ".05": "«significance level of .05»"}
    with Request(study.root, settings={"model": "scripted", "base_url": model.url}).applied(needs_data=False) as study:
        pass
    source = run_cells(study, ["manuscript"]).text(layout.SOURCE)
    assert (source.count("type 2"), source.count("level of .05"), typed_numbers(study)) == (2, 2, [])
    study.path(layout.SOURCE).write_text(source.replace("We set a level of .05", "We set a level of .07"))
    assert [each.sentence for each in typed_numbers(study)] == ["We set a level of .07."]


def test_an_authors_edit_gets_advice_and_is_paid_for_once(study, model):
    run_cells(study, ["manuscript"])
    edit = "\n\n## Coda\nNights were *longer*.\nDays were\nlonger.\n"
    study.path(layout.SOURCE).write_text(study.text(layout.SOURCE) + edit)
    model.readings = {"Nights were longer": "H1 down", "Days were longer": "H1 up"}
    for _ in range(2):
        request = Request(study.root, settings={"model": "scripted", "base_url": model.url})
        with request.applied(needs_data=False) as study:
            pass
        doubts = run_cells(study, ["review"]).load(Review, layout.REVIEW).audit.doubts
        assert [(each.quotation, each.message) for each in doubts if each.kind == "claim"] == [
            ("Nights were longer.", "That is the wrong way round for H1.")
        ]
    assert len(model.requests) == 1 and study.text(layout.SOURCE).endswith(edit)
