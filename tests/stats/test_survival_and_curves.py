"""Censored times, ordered outcomes and curves: what is asked, what is refused, and which way a verdict goes."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from ai_scientist_nb.data.codebook import Codebook
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.doubts.settling import Settler
from ai_scientist_nb.hypotheses.plan_checks import PlanChecker
from ai_scientist_nb.stats.hazards import Lifetimes
from ai_scientist_nb.stats.methods.registry import method_named
from ai_scientist_nb.stats.model_frame import CannotTest
from ai_scientist_nb.stats.power import PowerDesign, sample_size
from ai_scientist_nb.stats.verdicts import verdict
from ai_scientist_nb.study.plan import Hypothesis, Plan

SURVIVAL = "Surv(days, status) ~ arm"


@pytest.fixture(scope="module")
def patients():
    """The drug triples the time to death, and raises the rating."""
    random, on_drug = np.random.default_rng(1), np.arange(120) % 2 == 1
    times, ends = random.exponential(np.where(on_drug, 300, 100)), random.exponential(400, 120)
    rating = np.array(["poor", "fair", "good"])[np.digitize(2 * on_drug + random.logistic(size=120), [0, 2])]
    columns = {"days": np.minimum(times, ends).round(1), "status": np.where(times < ends, "died", "lost")}
    return pd.DataFrame({"arm": np.where(on_drug, "drug", "placebo"), **columns, "rating": rating})


def judged(run, table, formula, **fields):
    result = run(table, formula, **fields)
    return verdict(Hypothesis(id="H1", statement="A claim.", formula=formula, **fields), result, result.p < 0.05)


def options(table, formula, **fields):
    plan, settler = Plan(hypothesis=[Hypothesis(id="H1", statement="A claim.", formula=formula, **fields)]), Settler()
    settler.plan(plan, PlanChecker(Codebook(tables=[]), {"t": table}))
    return {option.text: option.setting for option in next(iter(settler.open.values())).options}


@pytest.mark.parametrize("fields", [{"test": "log_rank"}, {"test": "cox"}])
@pytest.mark.parametrize(
    ("direction", "of", "expected"),
    [
        ("drug > placebo", "time", "supported"),
        ("placebo < drug", "time", "supported"),
        ("drug < placebo", "hazard", "supported"),
        ("drug > placebo", "hazard", "contradicted"),
        ("placebo > drug", "time", "contradicted"),
    ],
)
def test_a_longer_time_is_a_lower_hazard(run, patients, fields, direction, of, expected):
    assert judged(run, patients, SURVIVAL, event="died", direction=direction, direction_of=of, **fields) == expected


def test_one_tail_follows_what_the_direction_is_of(run, patients):
    fields = {"event": "died", "direction": "drug > placebo", "tails": 1}
    assert run(patients, SURVIVAL, direction_of="time", **fields).p < 0.001
    assert run(patients, SURVIVAL, direction_of="hazard", **fields).p > 0.999


def test_the_event_and_the_meaning_of_a_direction_are_asked_for(patients):
    assert options(patients, SURVIVAL) == {"died": {"event": "died"}, "lost": {"event": "lost"}}
    asked = options(patients, SURVIVAL, event="died", direction="drug < placebo")
    assert asked["The event comes sooner (shorter survival, a higher hazard) for drug than for placebo."] == {
        "direction_of": "time"
    }
    flagged = patients.assign(censored=1.0 * (patients.status == "lost"))
    assert list(options(flagged, "Surv(days, censored) ~ arm")) == ["0", "1"]


def test_the_question_about_censoring_offers_survival_analysis(run, patients):
    offered = options(patients, "days ~ arm", direction="drug > placebo")
    setting = offered["Yes, and the event happened where status is “died”."]
    assert judged(run, patients, direction="drug > placebo", **setting) == "supported"
    assert run(patients, direction="drug > placebo", **setting).test == "log_rank"


@pytest.mark.parametrize(
    ("formula", "fields", "said"),
    [
        (SURVIVAL, {}, "the value of status that is the event"),
        (SURVIVAL, {"event": "died", "direction": "drug > placebo"}, "direction_of"),
        (SURVIVAL, {"event": "died", "test": "welch_t"}, "takes no censored times"),
        ("Surv(days, mark) ~ arm", {"event": "x"}, "one value and blanks"),
        ("Surv(days, status == 1) ~ arm", {}, "with two columns"),
        ("days ~ arm", {"test": "cox"}, "a time and a status"),
        ("rating ~ arm", {"test": "ordinal"}, "from lowest to highest"),
        ("rating ~ arm", {"levels": ["poor", "good"]}, 'lack "fair"'),
        ("days ~ x + arm", {"curve": "a * __import__(x)"}, "cannot be read"),
        ("days ~ x + arm", {"curve": "a * x", "parameter": "b"}, 'no parameter "b"'),
        ("days ~ x + arm", {"curve": "a * x + b", "direction": "drug > placebo"}, "needs the `parameter`"),
    ],
)
def test_what_cannot_be_tested_is_refused(run, patients, formula, fields, said):
    table = patients.assign(mark=pd.Series("x", patients.index).where(patients.status == "died"), x=np.arange(120.0))
    with pytest.raises(BadInput, match=said):
        run(table, formula, **fields)


def test_a_group_with_no_event_has_a_log_rank_test_but_no_cox_model(run, patients):
    table = patients.assign(status=patients.status.mask(patients.arm == "drug", "lost"))
    found = run(table, SURVIVAL, event="died")
    assert found.p < 0.001 and found.effect.name == "peto_ratio" and found.groups[0].median is None
    with pytest.raises(CannotTest, match="separat"):
        run(table, SURVIVAL, event="died", test="cox")


def test_a_median_at_exactly_one_half_is_the_middle_of_that_stretch():
    assert Lifetimes(np.array([1.0, 2, 4, 8]), np.ones(4, bool)).median() == 3


def test_the_order_of_levels_is_asked_for_and_decides_the_direction(run, patients):
    offered = options(patients, "rating ~ arm", test="ordinal")
    assert len(offered) > 2 and "Another order." in offered
    rising = ["poor", "fair", "good"]
    assert judged(run, patients, "rating ~ arm", levels=rising, direction="drug > placebo") == "supported"
    assert judged(run, patients, "rating ~ arm", levels=rising[::-1], direction="drug > placebo") == "contradicted"


def test_the_checks_of_proportions_notice_groups_that_differ_in_spread(run):
    random, wide = np.random.default_rng(2), np.arange(300) % 2
    score = random.normal(size=300) * (1 + 3 * wide)
    table = pd.DataFrame({"g": 1.0 * wide, "t": np.exp(score), "s": 1.0, "r": 1.0 * np.digitize(score, [-1, 1])})
    assert not run(table, "Surv(t, s) ~ g", event="1").checks[0].met
    assert not run(table, "r ~ g", test="ordinal").checks[0].met


@pytest.mark.parametrize(
    ("curve", "truth"),
    [
        ("low + (top - low) / (1 + (half / x)^n)", {"low": 5, "top": 80, "half": 30, "n": 2}),
        ("a * exp(-k * x) + c", {"a": 2000, "k": 0.03, "c": 100}),
        ("top / (1 + exp(-k * (x - mid)))", {"top": 0.5, "k": 0.1, "mid": 60}),
    ],
)
def test_common_curves_are_found_with_no_starting_values(run, curve, truth):
    x = np.linspace(1, 120, 30)
    y = pd.eval(curve.replace("^", "**"), local_dict=truth | {"x": x})
    table = pd.DataFrame({"x": x, "y": y + np.random.default_rng(0).normal(0, np.ptp(y) / 1000, 30)})
    found = run(table, "y ~ x", curve=curve, parameter=next(iter(truth)), rivals=["b * x", "b * log(-x)"])
    assert {line.name: line.estimate for line in found.terms} == approx(truth, rel=0.02)
    assert found.table.rows[1][-1] > 50 and found.table.rows[2][-1] is None


def test_schoenfelds_number_of_events():
    # 4 (1.96 + 0.8416)² / ln(1.5)² is 191 events, for which 382 are needed if half have one.
    assert sample_size(PowerDesign(method_named("cox"), 2), 1.5, 0.8) == 382
