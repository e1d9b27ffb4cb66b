from random import Random

import pytest

from ai_scientist_nb.literature.survey import Quotation
from ai_scientist_nb.writeup.cell_meanings import CellMeaning
from ai_scientist_nb.writeup.claimable import Claimable, Outcome
from ai_scientist_nb.writeup.draft import LEFT_OUT, CitablePassage
from ai_scientist_nb.writeup.reading.briefing import ReadingSheet, folded
from ai_scientist_nb.writeup.reading.claims import Unreadable, claims_in
from ai_scientist_nb.writeup.reading.comparing import disagreements
from ai_scientist_nb.writeup.reading.controls import FRAMES, controls
from ai_scientist_nb.writeup.reading.form import malformations
from ai_scientist_nb.writeup.reading.grounds import Grounds, PaperSentence, TableOutline

PAIRS = {("a", "b"): Outcome("unclear", -1), ("a", "c"): Outcome("effect", -1)}
GROUNDS = Grounds(
    results=[
        Claimable("H1", "x went with y", Outcome("effect", 1), "x rose", "x fell", traits={"large": False}),
        Claimable("H2", "z went with y", Outcome("unclear", -1), "z rose", "z fell", traits={"supported": False}),
        Claimable("H3", "w differed", Outcome("effect"), groups={"a": 1, "b": 2, "c": 5}, pairs=PAIRS, is_causal=True),
        Claimable("H4", "v went with y", Outcome("none", 1), "v rose", "v fell"),
        Claimable("H5", "u held", Outcome("no result")),
        Claimable("crude", "it differed", Outcome("effect", -1), "it rose", "it fell", is_ratio=True),
        Claimable("adjusted", "that differed", Outcome("effect", -1), "that rose", "that fell", is_ratio=True),
        Claimable("H1/1", "t went with y", Outcome("effect", 1), "t rose", "t fell", is_clause=False, is_term=True),
    ],
    values={
        "H1.mean.day": "7.28",
        "H1.mean.night": "6.08",
        "H1.estimate": "1.20",
        "H1.effect": "d = 0.31, 95% CI [0.11, 0.52]",
        "H1.p": "p = .004",
        "H1.n": "83",
        "H2.p": "p = .40",
        **dict.fromkeys(("H2.mean.day", "H2.mean.night"), "5.14"),
        "table.mood.day": "5.1 (0.9)",
        "sample.n": "83",
        "crude.estimate": "0.50",
        "adjusted.estimate": "0.80",
        "risks.90.HR": "0.73 (0.66 to 0.81)",
        "risks.365.HR": "1.48 (0.85 to 2.58)",
    },
    tables=[TableOutline("risks", "@tbl:risks Risks. Rows 1:90|2:365.", {"B1": "risks.90.HR", "B2": "risks.365.HR"})],
    settings=[("Horizon (days) 365", "Risks of death"), ("Without the last 83 visits", "Risks of death")],
    blocks={"H1.results"},
    mentions=["@fig:H1"],
    notes=["Nurses worked 12-hour shifts. A coin toss assigned y."],
    methods=["The data comprised 83 rows. The level was .05."],
    sources=[CitablePassage(id="s", work="Abel (2015)", quotation=Quotation(key="abel", text="In 40 gulls, it rose."))],
)


def problems(text, reading, place="discussion"):
    sentence = PaperSentence(text, place)
    claims = claims_in(ReadingSheet([sentence], [0], GROUNDS).spelt_out(reading), GROUNDS)
    return " ".join(disagreements(sentence, claims, GROUNDS))


@pytest.mark.parametrize(
    ("true", "false", "why"),
    [
        ("H1 up", "H1 down", "wrong way round"),
        ("H2 down sample", "H2 down", "claims an effect"),
        ("H2 down !significant", "H2 up sample unclear", "wrong way round"),
        ("H2 unclear", "H2 none", "no effect"),
        ("H4 none", "H4 up", "claims an effect"),
        ("H4 unclear", "H1 unclear", "no effect was shown"),
        ("H2 !supported", "H2 supported", "does not hold"),
        ("H1 !large", "H1 large", "does not hold"),
        ("H1 small", "H1 robust", "Nothing on record"),
        ("H3 c>a cause", "H1 up cause", "claims a cause"),
        ("H1 cause randomised «coin toss assigned y»", "H1 cause randomised «by lot»", "claims a cause"),
        ("H1 cause randomised §2", "H1 cause §2", "claims a cause"),
        ("H1 !cause", "H1 cause «coin toss assigned y»", "claims a cause"),
        ("H1 !down", "H1 !up", "denies"),
        ("H2 none sample", "H1,H2 none sample", "no effect"),
        ("H3 a,b unclear", "H3 b>a", "claims an effect"),
        ("H3 c>b", "H3 b>c", "wrong way round"),
        ("H3 c>a significant", "H3 c>b significant", "does not hold"),
        ("H5 unclear", "H5 effect", "no result"),
        ("H1.mean.day>H1.mean.night", "H1.mean.night>H1.mean.day", "wrong way round"),
        ("crude>adjusted", "adjusted>crude", "wrong way round"),
        ("risks.B1<1 effect", "risks.B1>1", "wrong way round"),
        ("risks.B2>1", "risks.B2>1 effect", "allows none"),
        ("risks.B2>risks.B1", "risks.B9>risks.B1", "no analysis"),
        ("H1/1 down; risks.B1<1", "H1/1 down", "wrong way round"),
        ("H1/1 down; risks.B1<1", "H1/1 down cause; risks.B1<1", "claims a cause"),
        ("H1 up §1, §2", "H1 down §1", "wrong way round"),
        ("shows @fig:H1", "shows @fig:age", "no analysis"),
        ("«nurses worked»", "«nurses consented»", "not in the notes"),
        ("tally 0", "tally 1", "supported is 0"),
        ("-", "novel", "not searched"),
    ],
)
def test_a_claim_is_held_to_the_record(true, false, why):
    assert problems("Words.", true) == "" and why in problems("Words.", false)


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("H1.mean.day", "#1=H1.mean.day", "#1=H1.mean.night"),
        ("H1.effect", "#1=H1", "#1=H1.estimate"),
        ("H1.p", "#1=H1.p", "#1=H2.p"),
        ("H2.mean.day", "#1=table.mood.day", "#1=H2.mean.night"),
        ("H1.n", "#1=sample.n", "#1=?"),
        ("H2.p", "H2 unclear; #1=any", "H1 up; #1=any"),
    ],
)
def test_a_reference_must_be_what_it_is_said_to_be(name, right, wrong):
    text = f"It was {{{{{name}}}}}."
    assert problems(text, right) == "" and name in problems(text, wrong)


@pytest.mark.parametrize(
    ("text", "reading", "passes"),
    [
        ("Shifts lasted 12 hours.", "«12-hour shifts»", True),
        ("There were 12 nurses.", "«Nurses worked»", False),
        ("Shifts lasted 12 hours.", "§1", True),
        ("There were 12 nurses.", "§1", False),
        ("The risk of death to 365 days was {{crude.estimate}}.", "#1=crude", True),
        ("The risk of death to 366 days was {{crude.estimate}}.", "#1=crude", False),
        ("We met 365 nurses.", "-", False),
        ("For death, n = 365.", "-", False),
        ("We left out the last 83 visits.", "-", True),
        ("The risk of death was known for 83 nurses.", "-", False),
        ("We required p < 0.05.", "«level was .05»", True),
        ("There were 83 rows.", "«comprised 83 rows»", False),
        ("It gave p = .03.", "term .03", False),
        ("The gap was 1.20.", "term 1.20", False),
        ("Type 2 diabetes, and 95% intervals.", "term 2", True),
        ("It rose in 40 gulls [@abel].", "@abel «In 40 gulls»", True),
        ("It rose in 41 gulls [@abel].", "@abel «In 40 gulls»", False),
        ("It fell [@abel].", "@abel «it fell»", False),
        ("It fell [@abel].", "-", False),
        ("It rose by ５７%.", "H1 up", False),
    ],
)
def test_typed_numbers_and_citations_need_words_that_code_finds(text, reading, passes):
    assert (problems(text, reading) == "") is passes


@pytest.mark.parametrize(
    "line", ["", "true", "H9 up", "H1 sideways", "H1 up down", "H1 none effect", "H3 a>d", "@abel", "§99"]
)
def test_a_line_outside_the_format_is_no_reading(line):
    with pytest.raises(Unreadable):
        problems("Words.", line)


@pytest.mark.parametrize(
    "text", ["It was {{H9.p}}.", "So [@nobody].", "See @fig:none.", "See Table 2.", "At https://x.org.", "It {{H1.p}."]
)
def test_a_sentence_of_the_wrong_form_needs_no_reader(text):
    assert list(malformations(PaperSentence(text, "discussion"), GROUNDS))


def test_the_sentences_that_code_writes_are_not_read():
    text = f"{{{{H1.results}}}} It rose. {LEFT_OUT} It rose.\n\n{{{{H1.n}}}} came."
    found = [(each.text, each.paragraph, each.start) for each in GROUNDS.sentences(text, "results")]
    assert found == [("It rose.", 0, 15), ("It rose.", 0, 35), ("{{H1.n}} came.", 1, 45)]


def test_controls_vary_and_no_single_answer_passes_half_of_them():
    batches = [controls(GROUNDS, ["abel"], 8, Random(seed)) for seed in range(30)]
    assert {each.kind for batch in batches for each in batch} == set(FRAMES)
    assert len({tuple(batch) for batch in batches}) == 30 and {len(batch) for batch in batches} == {8}
    for line in ("-", "unstated", "H1 up", "«nurses worked»"):
        assert max(sum(each.is_read(claims_in(line, GROUNDS)) for each in batch) for batch in batches) <= 4


def test_names_are_listed_briefly():
    assert folded(["n", "H1.p", "H1.ci", "H2.p", "H2.ci", "t.a.x", "t.b.x"]) == ["n", "{H1,H2}.{p,ci}", "t.{a,b}.x"]


def test_an_index_of_a_name_or_a_unit_is_no_typed_number_but_a_power_of_ten_is():
    assert not problems("Uptake of CO~2~ (CO₂) by a C~4~ grass is per m² and s^-1^, with η² and *R*^2^.", "-")
    assert "typed" in problems("It rose by 10^3^ units.", "-")


def test_a_greater_effect_is_the_one_further_from_zero():
    grounds = Grounds(results=[], values={"t.a.b": "−14 [−24, −3]", "t.c.b": "−10.8 [−19.3, −2.4]"})

    def faults(reading):
        return disagreements(PaperSentence("It was greater.", "results"), claims_in(reading, grounds), grounds)

    assert not faults("t.a.b>>t.c.b") and not faults("t.c.b>t.a.b")
    assert faults("t.c.b>>t.a.b") and faults("t.a.b>t.c.b")


def test_a_sentence_must_point_to_the_figure_that_it_describes():
    assert not problems("It is drawn in @fig:H1.", "shows @fig:H1")
    assert "points to @fig:H2" in problems("It is drawn in @fig:H2.", "shows @fig:H1")


def test_the_reader_of_the_methods_sees_all_the_code_and_may_point_at_it():
    code = "\n".join(f"step_{number} = mix(x, {number}.5)" for number in range(200))
    grounds = Grounds(results=[], notes=[code], code=[code])
    sentence = PaperSentence("We blended the inputs, with a weight of 199.5.", "methods")
    sheet = ReadingSheet([sentence], [0], grounds)
    assert "\n".join(sheet.record) == code
    for reading, is_refused in (("§20", False), ("§1", True)):
        assert bool(disagreements(sentence, claims_in(sheet.spelt_out(reading), grounds), grounds)) == is_refused


@pytest.mark.parametrize(
    ("name", "one", "other", "are_alike"),
    [
        ("n", "40", "40", True),
        ("n", "40", "60", False),
        ("age", "0.2 (2.0)", "−0.1 (2.1)", True),
        ("age", "100.0 (2.0)", "103.0 (2.1)", False),
        ("HR", "1.74 [1.25, 2.41]", "1.45 [1.05, 2.00]", True),
        ("HR", "1.74 [1.25, 2.41]", "1.10 [0.80, 1.51]", False),
    ],
)
def test_quantities_that_are_called_similar_must_be(name, one, other, are_alike):
    values = {f"t.{name}.a": one, f"t.{name}.b": other}
    meanings = {cell: CellMeaning.of(text, "mean_sd" if name == "age" else "") for cell, text in values.items()}
    grounds = Grounds(results=[], values=values, meanings=meanings)
    claims = claims_in(f"t.{name}.a ~ t.{name}.b", grounds)
    assert (not disagreements(PaperSentence("They were similar.", "results"), claims, grounds)) == are_alike
