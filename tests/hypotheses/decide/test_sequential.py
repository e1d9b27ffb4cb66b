import math
import tomllib

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.studies import results_in, run_in_process
from support.truths import PLAN, exactly, lock_after, saved

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.prepare.experiments import recruited
from ai_scientist_nb.hypotheses.prepare.flow import Flow, Sample
from ai_scientist_nb.stats.boundaries import threshold
from ai_scientist_nb.stats.catalogue import run_test
from ai_scientist_nb.stats.planned_power import strictest_alpha
from ai_scientist_nb.stats.verdicts import judge
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.next_steps import NextSteps
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.records import validate
from ai_scientist_nb.study.results import Result
from ai_scientist_nb.study.sequential import Sequential

SIMULATIONS = 2000
RULE = "[sequential]\nlooks = [40, 80, 120]\n"


@pytest.mark.parametrize(
    ("spending", "published"),
    [  # Five equal looks at a two-tailed .05: the standard values, as z.
        ("obrien_fleming", [4.877, 3.357, 2.680, 2.290, 2.031]),
        ("pocock", [2.438, 2.427, 2.410, 2.397, 2.386]),
    ],
)
def test_boundaries_are_the_published_ones(spending, published):
    rule = Sequential(looks=[20, 40, 60, 80, 100], spending=spending)
    levels = [threshold(rule, rule.looks[:look], 0.05) for look in range(1, 6)]
    assert stats.norm.isf(np.array(levels) / 2) == pytest.approx(published, abs=0.001)


def false_positive_rate(rule, sizes):
    """Each null study is judged at every look, and stops at its first verdict of an effect."""
    plan, scores = Plan(**tomllib.loads(PLAN + rule)), np.random.default_rng(5).normal(size=(2, SIMULATIONS, 60))
    found = np.zeros(SIMULATIONS, bool)
    for look, size in enumerate(sizes, 1):
        lock, tested = (
            lock_after(plan, sizes[:look]),
            stats.ttest_ind(*scores[..., : size // 2], axis=1, equal_var=False),
        )
        for study in np.flatnonzero(~found & (tested.pvalue < 0.1)):
            result = Result(test="welch_t", symbol="t", p=tested.pvalue[study], estimate=tested.statistic[study])
            found[study] = judge(lock, {"H1": result})["H1"].verdict in ("supported", "contradicted")
    return found.mean()


@pytest.mark.parametrize(
    ("rule", "sizes"),
    [(RULE, [40, 80, 120]), (RULE + 'spending = "pocock"\n', [40, 80, 120]), (RULE, [20, 50, 70, 90, 104, 118, 120])],
)
def test_two_thousand_null_studies_keep_alpha_even_if_the_looks_are_not_the_planned_ones(rule, sizes):
    assert false_positive_rate(rule, sizes) == pytest.approx(0.05, abs=2 * math.sqrt(0.05 * 0.95 / SIMULATIONS))


@pytest.mark.parametrize(
    ("bf10", "p", "verdict"),
    [(12, 0.002, "supported"), (4, 0.01, "inconclusive"), (0.09, 0.9, "absent"), (None, 1e-300, "supported")],
)
def test_under_a_bayes_bound_a_small_p_is_not_enough(bf10, p, verdict):
    plan = Plan(**tomllib.loads(PLAN + RULE + "bayes_bound = 10\n"))
    result = Result(test="welch_t", p=p, bf10=bf10, estimate=1)
    assert judge(lock_after(plan, [40]), {"H1": result})["H1"].verdict == verdict


def test_the_power_under_a_bayes_bound_is_for_the_p_that_reaches_the_bound():
    plan = Plan(**tomllib.loads(PLAN + RULE + "bayes_bound = 10\n"))
    t = stats.t.isf(strictest_alpha(plan) / 2, 118)
    result = run_test(plan.hypothesis[0], exactly(120, t / math.sqrt(30)), plan.alpha)
    assert result.bf10 == pytest.approx(10, rel=0.01)


def test_looks_count_the_subjects_that_a_hypothesis_names():
    trials = pd.DataFrame({"plot": [1, 1, 2, 2, 3, 3], "yield": range(6)})
    hypothesis = Hypothesis(id="H1", statement="It grows.", formula="yield ~ 1", subject="plot", table="t")
    assert recruited(hypothesis, Sample(tables={"t": Flow(read=6, kept=6)}), {"t": trials}) == 3


def test_a_family_gets_no_more_than_each_share_of_alpha_allows():
    rule = Sequential(looks=[40, 80, 120], spending="pocock")
    assert threshold(rule, [40, 80], 0.05, family=5) == pytest.approx(5 * threshold(rule, [40, 80], 0.01))
    assert threshold(rule, [40, 80], 0.05, family=5) < threshold(rule, [40, 80], 0.05)


def test_a_test_with_several_degrees_of_freedom_gets_only_the_alpha_that_is_spent():
    plan = Plan(**tomllib.loads(PLAN + RULE + 'spending = "pocock"\n'))
    result = Result(test="anova", symbol="F", df=[3, 76], p=0.02)
    judged = judge(lock_after(plan, [40, 80]), {"H1": result})["H1"]
    assert judged.threshold == pytest.approx(0.05 * math.log((1 + 1.71828 * 2 / 3) / (1 + 1.71828 / 3)), rel=1e-4)
    assert judged.verdict == "inconclusive"


def test_equivalence_is_tested_only_at_the_last_look():
    plan = Plan(**tomllib.loads(PLAN + "smallest_effect = 0.5\n" + RULE))
    effect = {"name": "cohen_d", "value": 0, "ci": (-0.4, 0.4)}
    results = {"H1": Result(test="welch_t", p=0.9, effect=effect, equivalence_ci=(-0.3, 0.3))}
    verdicts = [judge(lock_after(plan, sizes), results)["H1"].verdict for sizes in ([40, 80], [40, 80, 120])]
    assert verdicts == ["inconclusive", "absent"]


def test_people_added_after_the_last_look_leave_no_verdict():
    lock = lock_after(Plan(**tomllib.loads(PLAN + RULE)), [40, 120, 140])
    assert judge(lock, {"H1": Result(test="welch_t", p=0.001, estimate=1)})["H1"].verdict is None
    assert "grew from 120 to 140" in " ".join(lock.deviations())


def grown(tmp_path, *plans):
    """With 40 people t is 2.21, and with 80 it is 3.15."""
    lots = [exactly(40, 0.7), exactly(40, 0.7, 1).assign(participant=lambda lot: lot["participant"] + "b")]
    for count, plan in enumerate(plans, 1):
        data = saved(pd.concat(lots[:count]), tmp_path / "scores.csv")
        yield run_in_process(tmp_path / "s", plan, [data], until="decide")


def test_a_study_that_is_added_to_under_its_rule_stops_at_the_boundary(tmp_path):
    studies = grown(tmp_path, PLAN + RULE, PLAN + RULE)
    study = next(studies)
    first = results_in(study.root)["H1"]
    assert first["p"] < 0.05 and first["verdict"] == "inconclusive"
    assert "next look is at 80" in study.load(NextSteps, layout.NEXT).experiments[0].reason
    second = results_in(next(studies).root)["H1"]
    assert [(look["recruited"], look["verdict"]) for look in second["looks"]] == [
        (40, "inconclusive"),
        (80, "supported"),
    ]
    assert [look["threshold"] for look in second["looks"]] == pytest.approx([0.0002, 0.0120], abs=5e-5)
    assert not study.load(Lock, layout.LOCK).deviations()


def test_a_rule_that_comes_after_the_results_does_not_license_more_people(tmp_path):
    *_, study = grown(tmp_path, PLAN, PLAN + RULE)
    result = results_in(study.root)["H1"]
    assert result["exploratory"] and "verdict" not in result
    assert "grew from 40 to 80, which no sequential rule allowed" in " ".join(
        study.load(Lock, layout.LOCK).deviations()
    )


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("looks = [40, 40, 40]", "running totals"),
        ("looks = [40]", "at least 2"),
        ('looks = [40, 80]\nspending = "pocock"\nbayes_bound = 10', "either spending or bayes_bound"),
        ("looks = [40, 80]\nbayes_bound = 3", "greater than or equal to 6"),
        ("looks = [40, 80]\nspend = 1", 'did you mean "spending"'),
    ],
)
def test_a_faulty_rule_is_refused(rule, message):
    with pytest.raises(BadInput, match=message):
        validate(Plan, tomllib.loads(f"{PLAN}[sequential]\n{rule}"), "plan.toml")


def test_a_bayes_bound_needs_a_test_with_a_bayes_factor(tmp_path):
    with pytest.raises(BadInput, match="mann_whitney gives no Bayes factor"):
        run_in_process(
            tmp_path / "s", PLAN.replace("welch_t", "mann_whitney") + RULE + "bayes_bound = 10", (), "design"
        )


def test_a_last_look_that_a_platform_delivered_short_spends_all_that_is_left():
    lock = lock_after(Plan(**tomllib.loads(PLAN + RULE)), [40, 80, 112])
    results = {"H1": Result(test="welch_t", symbol="t", p=0.04, estimate=1)}
    assert judge(lock, results)["H1"].verdict == "inconclusive"
    lock.current.last_look = True
    assert judge(lock, results)["H1"].verdict == "supported"
