"""A test of several groups also gives the two that differ most, in the outcome's units."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ai_scientist_nb.stats.catalogue import run_test
from ai_scientist_nb.stats.pairs import same_pair
from ai_scientist_nb.study.plan import Hypothesis

TABLE = pd.DataFrame({"y": np.random.default_rng(0).poisson(np.repeat([5, 8, 14], 20)), "g": np.repeat([*"abc"], 20)})
LOW, HIGH = TABLE.y[:20], TABLE.y[40:]


def run(test, table=TABLE):
    return run_test(Hypothesis(id="H1", statement="They differ.", formula="y ~ g", test=test), table, 0.05)


def test_the_widest_pair_has_the_higher_group_first_and_an_interval_that_allows_for_all_three():
    pair = run("welch_anova").widest
    assert pair.levels == ["c", "a"] and pair.estimate == pytest.approx(HIGH.mean() - LOW.mean())
    assert pair.ci == pytest.approx(stats.ttest_ind(HIGH, LOW, equal_var=False).confidence_interval(1 - 0.05 / 3))


def test_counts_are_compared_by_a_ratio_which_is_never_set_beside_a_difference():
    counted, measured = run("poisson"), run("welch_anova")
    assert counted.widest.ratio.value == pytest.approx(HIGH.mean() / LOW.mean())
    assert same_pair(counted, measured.widest) is None


def test_another_analysis_follows_the_planned_pair_even_if_its_sign_turns():
    planned = run("anova").widest
    assert same_pair(run("anova", TABLE.assign(y=-TABLE.y)), planned).estimate == pytest.approx(-planned.estimate)


def test_ranks_and_two_groups_have_no_widest_pair():
    assert run("kruskal").widest is None and run("anova", TABLE[:40]).widest is None
