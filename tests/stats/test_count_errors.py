"""Regressions of counts give honest errors when a few counts are huge."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from ai_scientist_nb.hypotheses.refit import Refit
from ai_scientist_nb.stats.catalogue import run_test, varied, with_fallback
from ai_scientist_nb.study.plan import Hypothesis

TESTS = ["poisson", "negative_binomial"]


def heavy(seed, rows=80, spread=1.6):
    random = np.random.default_rng(seed)
    counts = random.poisson(5 * np.exp(spread * random.normal(size=rows)))
    return pd.DataFrame({"y": counts, "x": (np.arange(rows) % 5 == 0) * 1.0, "z": random.normal(size=rows)})


def planned(test, **fields):
    return Hypothesis(id="H1", statement="An effect.", formula="y ~ x", test=test, **fields)


@pytest.mark.parametrize("test", TESTS)
def test_heavy_tails_with_no_effect_seldom_give_a_verdict(test):
    def verdicts(**fields):
        return sum(run_test(planned(test, **fields), heavy(seed), 0.05, True).p < 0.05 for seed in range(60))

    assert verdicts() <= 5 < 10 <= verdicts(fallback="none")


def test_robust_negative_binomial_errors_are_near_those_of_leaving_out_each_row():
    table = heavy(1, 150, 0.8)
    found = run_test(planned("negative_binomial", robust=True), table, 0.05)
    family = sm.families.NegativeBinomial(alpha=1 / found.extra["theta"])
    others = (table.drop(row) for row in table.index)
    slopes = np.array([sm.GLM(each.y, sm.add_constant(each.x), family).fit().params["x"] for each in others])
    assert found.se == pytest.approx(np.linalg.norm(slopes - found.estimate), rel=0.05)


def test_a_level_with_one_row_leaves_robust_errors_finite():
    table = heavy(1).assign(site=["lone", *"ab" * 39, "a"])
    hypothesis = varied(planned("negative_binomial", robust=True), "y ~ x + site")
    assert all(0.05 < line.se < 5 for line in run_test(hypothesis, table, 0.05).terms)


@pytest.mark.parametrize("test", TESTS)
def test_estimates_alternatives_and_refits_get_robust_errors_too(test):
    table, fields = heavy(0, 300, 2), {"formula": "y ~ x", "test": test, "table": "t"}
    assert run_test(planned(test, estimate_only=True), table, 0.05).robust
    assert run_test(varied(with_fallback(planned(test)), "y ~ x + z"), table, 0.05).robust
    refit = Refit({"t": table}, {"H1": fields})
    assert refit("H1", formula="y ~ x + z").robust and not refit("H1", robust=False).robust
