"""Pooling like hypotheses over experiments."""

import numpy as np
import pytest
from support.studies import run_cells, run_in_process
from support.truths import PLAN, exactly, saved

from ai_scientist_nb.writeup.report import report_of

SECOND = """
[[hypothesis]]
id = "H2"
statement = "Recall is worse with a cue."
formula = "recall ~ group"
direction = "none > cue"
test = "student_t"
table = "second"
experiment = "Experiment 2"
"""
FIRST = PLAN.replace("welch_t", "student_t") + 'table = "first"\nexperiment = "Experiment 1"\n'


def report_after(tmp_path, second):
    data = [saved(exactly(80, 0.5), tmp_path / "first.csv"), saved(exactly(160, 0.2, 1), tmp_path / "second.csv")]
    return report_of(run_cells(run_in_process(tmp_path / "s", FIRST + second, data, "decide"), ["support"]))


def test_an_experiment_that_predicted_the_opposite_is_pooled_the_same_way_round(tmp_path):
    report = report_after(tmp_path, SECOND)
    pooled = next(item for item in report.recorded if item.name == "pooled1")
    # Hedges and Olkin's variance of d.
    weights = np.array([1 / (4 / n + d**2 / (2 * n)) for n, d in ((80, 0.5), (160, 0.2))])
    mean, half = np.average([0.5, 0.2], weights=weights), 1.96 / weights.sum() ** 0.5
    assert (pooled.value, *pooled.ci) == pytest.approx((mean, mean - half, mean + half), abs=0.002)
    assert pooled.p is None and "cue against none" in pooled.title
    assert "study.pooling" in [each.stand_in for each in report.required if not each.any_of]


@pytest.mark.parametrize("change", [('"second"', '"first"'), ("experiment =", 'where = "recall > 9"\nexperiment =')])
def test_tests_of_the_same_people_or_of_other_things_are_not_pooled(tmp_path, change):
    report = report_after(tmp_path, SECOND.replace(*change))
    assert not report.values["study.pooling"] and not any("pooled" in item.name for item in report.recorded)
