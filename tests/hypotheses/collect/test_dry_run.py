import pandas as pd
import pytest

from ai_scientist_nb.agents.team import Team
from ai_scientist_nb.common.start import StartingPoint
from ai_scientist_nb.data.raw import raw_tables
from ai_scientist_nb.data.tables import level_name
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.collect import dry_run
from ai_scientist_nb.hypotheses.ideas.context import IdeasContext, Proposed
from ai_scientist_nb.literature.survey import Survey
from ai_scientist_nb.study.request import Request
from ai_scientist_nb.study.stage import Stage

VARIABLES = """
[[collection.variable]]
name = "cue"
levels = ["cued", "uncued"]
[[collection.variable]]
name = "recall"
range = [0, 100]
"""
APPROVED = VARIABLES.replace("collection.variable", "collection.approved.variable")
APPROVED = f'[[collection.approved]]\nname = "Word lists"{APPROVED}'


def hypothesis(formula="recall ~ cue", **fields):
    lines = [f"{key} = {value!r}" for key, value in (fields | {"formula": formula}).items()]
    return "\n".join(["[[hypothesis]]", 'id = "H1"', 'statement = "It differs."', *lines])


def test_the_plan_has_the_power_that_cohens_table_gives(lab, monkeypatch):
    """With 26 in each group, d = .8 is found 80% of the time. The standard error of 200 runs is .03."""
    monkeypatch.setattr(dry_run, "SIMULATIONS", 200)
    planned = hypothesis(direction="cued < uncued", expected_effect=0.8, effect_source="Cohen")
    shown = lab.plan(VARIABLES, planned, n=52, settings={"seed": 1}).run()
    found = lab.record.dry_run.hypotheses["H1"]
    assert (found.test, found.n, found.promised) == ("welch_t", 52, pytest.approx(0.8, abs=0.01))
    assert found.power == pytest.approx(0.8, abs=0.08)
    assert "SIMULATED" in shown and "Warning" not in shown


def test_too_few_people_are_warned_of_and_simulated_rows_cannot_be_analysed(lab, monkeypatch):
    monkeypatch.setattr(dry_run, "SIMULATIONS", 20)
    assert "H1 falls short of the 80% power" in lab.folder_plan(VARIABLES, n=8, settings={"seed": 1}).run()
    [simulated] = lab.folder.glob("dry-run/*.csv")
    (lab.folder / "incoming" / "mine.csv").write_bytes(simulated.read_bytes())
    lab.run()
    assert (lab.record.counts.kept, lab.record.counts.unreadable) == (0, 1)
    with Request(lab.folder.with_name("other"), (str(simulated),)).applied() as other:
        pass
    with pytest.raises(BadInput, match="simulated for a dry run"):
        raw_tables(other)


def test_a_power_analysis_that_does_not_fit_the_design_is_found_out(lab, monkeypatch):
    """That for a mixed model takes the effect to vary within people, and here it lies between them."""
    monkeypatch.setattr(dry_run, "SIMULATIONS", 10)
    planned = hypothesis("recall ~ cue + (1 | participant)", test="mixed")
    shown = lab.plan(VARIABLES, planned, n=None, settings={"seed": 1}).run()
    assert "H1 has less power than its power analysis gives" in shown
    assert "conventional medium effect" in shown


def test_a_pilot_brings_its_layout_and_its_losses_but_never_its_rows(lab, tmp_path):
    rows = [f"{who},{cue},{rt},1" for who, rt in (("a", 500), ("b", 600), ("c", 700), ("d", 9)) for cue in "xy"]
    (tmp_path / "pilot.csv").write_text(
        pilot := "\n".join(["participant,cue,rt,recall", *rows])
        .replace("y,500,1", "y,500,2")
        .replace("y,600,1", "y,600,4")
    )
    excluded = '[[exclusion]]\nwhere = "rt < 100"\nreason = "Too fast"'
    lab.plan(excluded, hypothesis(subject="participant"), platform='"folder"', pilot='"pilot.csv"').run()
    found = lab.record.dry_run.hypotheses["H1"]
    assert (lab.record.dry_run.source, found.test, found.n) == ("a pilot", "paired_t", 30)
    (lab.folder / "incoming" / "first.csv").write_text(pilot)
    assert "0 of 40" in lab.run()


@pytest.mark.parametrize("test", ["logistic", "fisher", "mcnemar"])
@pytest.mark.parametrize(("event", "other"), [("gestorben", "überlebt"), ("überlebt", "gestorben"), ("0", "1")])
def test_an_effect_is_planted_in_the_event_that_the_plan_names(lab, test, event, other):
    declared = f"""variable = [
        {{ name = "v1", levels = ["{other}", "{event}"] }},
        {{ name = "v2", levels = ["a", "b"], within = {str(test == "mcnemar").lower()} }},
    ]"""
    fields = {"test": test, "event": event, "subject": "participant", "expected_effect": 6, "effect_source": "A trial"}
    lab.plan(declared, hypothesis("v1 ~ v2", direction="a > b", **fields), platform='"folder"', n=300).run()
    assert lab.record.dry_run.hypotheses["H1"].power == 1
    drawn = pd.read_csv(lab.folder / "dry-run" / "SIMULATED-1-H1.csv")
    shares = (drawn.v1.map(level_name) == ("1" if test == "mcnemar" else event)).groupby(drawn.v2).mean()
    assert shares["a"] > shares["b"] + 0.15


@pytest.mark.parametrize("test", ["binomial", "logistic"])
def test_a_share_is_planted_beside_the_rate_of_the_event(lab, test):
    """Odds of 1 to 9, times 3, are a share of .25. Its standard error is .014."""
    fields = {"test": test, "event": "died", "mu": 0.1, "expected_effect": 3, "effect_source": "A trial"}
    planned = hypothesis("v1 ~ 1", direction="positive", **fields)
    lab.plan('variable = [{ name = "v1", levels = ["died", "lived"] }]', planned, platform='"folder"', n=1000).run()
    drawn = pd.read_csv(lab.folder / "dry-run" / "SIMULATED-1-H1.csv")
    assert drawn.v1.isin(["died", 1]).mean() == pytest.approx(0.25, abs=0.06)


@pytest.mark.parametrize(("within", "test"), [("true", "paired_t"), ("false", "welch_t")])
def test_people_are_the_unit_though_the_plan_names_no_subject(lab, within, test):
    declared = f'variable = [{{ name = "v1" }}, {{ name = "v2", levels = ["a", "b"], within = {within} }}]'
    lab.plan(declared, hypothesis("v1 ~ v2"), platform='"folder"', trials=5).run()
    found = lab.record.dry_run.hypotheses["H1"]
    assert (found.test, found.n) == (test, 40)


def test_clusters_and_frequencies_are_rehearsed(lab):
    declared = 'variable = [{ name = "v1" }, { name = "v2" }, { name = "v3" }, { name = "v4", range = [1, 3] }]'
    lab.plan(declared, hypothesis("v1 ~ v2", test="linear", cluster="v3", weights="v4"), platform='"folder"').run()
    assert lab.record.dry_run.hypotheses["H1"].simulations == 5


def test_scales_and_a_protocol_are_declared_variables_too(lab):
    more = """
[[variable]]
name = "vividness"
items = ["v1", "v2"]
reverse = ["v2"]
range = [1, 5]
[[exclusion]]
where = "vividness > 0"
reason = "Made-up values would all meet this"
[protocol]
attrition = 0.25
"""
    lab.plan(more, hypothesis("recall ~ vividness", test="pearson")).run()
    assert (lab.record.dry_run.hypotheses["H1"].n, lab.record.dry_run.hypotheses["H1"].simulations) == (30, 5)


@pytest.mark.parametrize(
    ("declared", "planned", "said"),
    [
        (VARIABLES, hypothesis("recal ~ cue"), 'dry run.*did you mean "recall"'),
        (VARIABLES, hypothesis(direction="cued > plain"), 'dry run.*"plain", which no row holds'),
        (VARIABLES, hypothesis(test="paired_t", subject="participant"), "dry run.*measured in several conditions"),
        (APPROVED, hypothesis("pupil ~ cue"), 'no approved task or questionnaire records "pupil"'),
    ],
)
def test_a_plan_that_cannot_run_or_is_not_approved_makes_no_draft(lab, platforms, declared, planned, said):
    with pytest.raises(BadInput, match=said):
        lab.plan(declared, planned).run()
    assert not platforms.requests


def test_a_model_is_told_what_is_approved_and_an_idea_beyond_it_is_sent_back(lab):
    start = StartingPoint.of(lab.plan(APPROVED).study)
    brief = IdeasContext(Team.of(Stage(lab.study, "ideas"), "ideas"), start, Survey())
    assert "- Word lists\n  - cue (one of cued, uncued)\n  - recall (a number from 0 to 100)" in brief.prompt("ideas")
    within, beyond = (Proposed(statement="Cues help.", table="", columns=["cue", name]) for name in ("recall", "pupil"))
    assert brief.hypothesis_problems([within]) == []
    assert 'records "pupil"' in brief.hypothesis_problems([beyond])[0]


@pytest.mark.heavy
def test_workers_find_the_same_power(lab, monkeypatch):
    monkeypatch.setattr(dry_run, "SIMULATIONS", 60)
    found = []
    for settings in ({}, {"workers": 2}):
        lab.folder = lab.folder.with_name(f"{len(found)}")
        lab.folder_plan(VARIABLES, n=60, settings=settings | {"seed": 1}).run()
        found.append(lab.record.dry_run.hypotheses["H1"])
    assert found[0] == found[1]
    assert found[0].simulations == 60
