import tomllib

import numpy as np
import pytest
from support.truths import PLAN, drawn, exactly, lock_after

from ai_scientist_nb.stats.catalogue import run_test
from ai_scientist_nb.stats.observations import observe
from ai_scientist_nb.stats.planned_power import is_from_earlier_work, power_for
from ai_scientist_nb.stats.reevaluation import ground_for, most_pressing
from ai_scientist_nb.stats.verdicts import judge
from ai_scientist_nb.study.plan import Plan

BOUNDED = PLAN + "smallest_effect = 0.4\n"
REPORTED = BOUNDED + 'expected_effect = 0.6\neffect_source = "an earlier paper"\n'
MANIPULATED = PLAN + '[protocol]\nmanipulated = ["group"]\n'


def grounds(text, frames):
    plan = Plan(**tomllib.loads(text))
    hypothesis = plan.hypothesis[0]
    power = power_for(hypothesis, plan, observe(hypothesis, frames[0]))
    for frame in frames:
        result = judge(lock_after(plan, [len(frame)]), {"H1": run_test(hypothesis, frame, 0.05, brief=True)})["H1"]
        yield ground_for(hypothesis, plan, result, power, is_from_earlier_work(hypothesis))


@pytest.mark.parametrize(
    ("text", "n", "d", "branch", "share"),
    [
        (PLAN, 200, 0.8, "complete", 0.9),
        (MANIPULATED, 200, 0.8, "map_parameters", 0.9),
        (PLAN, 200, -0.8, "new_theory", 0.9),
        (REPORTED, 400, 0, "revise_theory", 0.8),
        (BOUNDED, 400, 0, "other_hypothesis", 0.8),
        (PLAN, 30, 0, "better_study", 0.8),
        # A real effect that is found with too few people. About four samples in ten land between the thresholds.
        (PLAN, 40, 0.7, "more_precision", 0.3),
    ],
)
def test_each_truth_leads_to_its_branch(text, n, d, branch, share):
    rng = np.random.default_rng(1)
    taken = [ground.branch for ground in grounds(text, [drawn(n, d, rng) for _ in range(25)])]
    assert taken.count(branch) >= share * len(taken) and max(taken, key=taken.count) == branch


@pytest.mark.parametrize(
    ("n", "d", "verdict", "branch"),
    [
        (40, 0.7, "supported", "more_precision"),  # t = 2.21, with a third of the power that is needed.
        (40, 1.2, "supported", "complete"),  # The same power, and a Bayes factor of about 50.
        (200, 0.3, "supported", "complete"),  # t = 2.12 and a weak Bayes factor, but the power was there.
        (40, 0.6, "inconclusive", "more_precision"),
        (40, -0.6, "inconclusive", "better_study"),
    ],
)
def test_a_finding_is_settled_by_power_or_by_its_bayes_factor(n, d, verdict, branch):
    (ground,) = grounds(PLAN, [exactly(n, d)])
    assert (ground.verdict, ground.branch) == (verdict, branch)


def test_the_power_is_for_the_planned_effect_whatever_was_observed():
    powers = [ground.power for ground in grounds(PLAN, [exactly(128, 0.1), exactly(128, 2)])]
    assert powers == pytest.approx([0.801, 0.801], abs=0.01)  # Cohen's 64 in each group for d = .5.


def test_a_contradiction_outweighs_everything_else():
    assert most_pressing(["complete", "better_study", "new_theory"]) == "new_theory"
    assert most_pressing([]) == "complete"
