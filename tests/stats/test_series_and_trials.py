"""Interrupted series, events out of trials, and times to an event in strata and clusters."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from ai_scientist_nb.data.codebook import Codebook
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.doubts.settling import Settler, case_of
from ai_scientist_nb.hypotheses.plan_checks import PlanChecker
from ai_scientist_nb.stages import fit_mixed
from ai_scientist_nb.stats.model_frame import CannotTest
from ai_scientist_nb.study.plan import Hypothesis


@pytest.fixture(scope="module")
def ward():
    """At month 30 the level falls by 8, and the trend by 0.5."""
    month, noise = np.arange(50.0), np.random.RandomState(1).normal(0, 1, 50)
    y = 100 + 0.3 * month - (month >= 30) * (8 + 0.5 * (month - 30)) + noise
    return pd.DataFrame({"month": month, "y": y, "law": 1.0 * (month >= 30), "ban": ["before"] * 30 + ["after"] * 20})


@pytest.mark.parametrize(
    ("name", "direction", "sign"), [("ban", "after < before", 1), ("ban", "before > after", -1), ("law", "negative", 1)]
)
def test_an_interruption_is_judged_at_its_own_time_and_in_the_plans_direction(run, ward, name, direction, sign):
    expected = smf.ols("y ~ month + law + I(law * (month - 30))", ward).fit().params.to_numpy()
    level = run(ward[::-1], f"y ~ {name}", time="month", direction=direction)
    slope = run(ward, f"y ~ {name} + month", time="month", direction=direction, test="interrupted_slope")
    assert level.test == "interrupted_level" and max(level.p, slope.p) < 0.001
    assert (level.estimate, slope.estimate) == pytest.approx(sign * expected[2:])
    assert (level.terms[-1].name, level.terms[-1].estimate) == ("Change in trend", pytest.approx(expected[3]))


def test_the_mean_of_a_wandering_series_is_its_mean(run):
    walk = pd.DataFrame({"y": np.random.RandomState(2).normal(size=80).cumsum()})
    assert run(walk, "y ~ 1", time="row order").estimate == pytest.approx(walk.y.mean())


def test_one_wandering_series_that_drives_another_is_still_found(run):
    x, noise = np.random.RandomState(3).normal(size=(2, 100)).cumsum(axis=1)
    found = run(pd.DataFrame({"x": x, "y": 0.6 * x + noise}), "y ~ x", time="row order")
    assert found.extra["generalised"] and found.p < 0.001
    assert found.estimate == pytest.approx(np.polyfit(np.diff(x), np.diff(0.6 * x + noise), 1)[0], abs=0.02)


@pytest.mark.parametrize(
    ("formula", "fields", "said"),
    [
        ("y ~ ban * month", {"time": "month", "term": "ban"}, "adds the trend and its change itself"),
        ("y ~ ban", {"test": "interrupted_level"}, "needs the column that orders the rows"),
        ("y ~ ban", {"test": "interrupted_slope", "time": "month", "where": "month < 32"}, "at least 4 rows"),
        ("y ~ month", {"time": "month", "lags": 40}, "lags up to half"),
        ("y ~ month", {"time": "month", "lags": 4, "test": "linear"}, "takes no lags; that is for newey_west"),
        ("y / month ~ ban", {}, "needs whole numbers"),
        ("month / law ~ ban", {}, "month to be out of law, but it is larger on line 1"),
        ("law / month ~ y", {}, "line 0 has none"),
        ("law / ban ~ y", {}, "ban is text"),
        ("law / month ~ y", {"test": "logistic"}, "takes no events out of trials"),
        ("y ~ month + strata(ban)", {"test": "linear"}, "takes no strata; that is for cox"),
    ],
)
def test_a_design_that_does_not_fit_is_refused_with_the_reason(run, ward, formula, fields, said):
    with pytest.raises(BadInput, match=said):
        run(ward, formula, **fields)


def test_a_table_with_a_row_for_each_arm_gives_woolfs_odds_ratio_and_a_caution(run):
    rows = pd.DataFrame({"arm": ["drug", "placebo"], "ill": [10.0, 10], "all": [100.0, 40]})
    found = run(rows, "ill / all ~ arm", direction="drug < placebo")
    assert (found.effect.value, found.se**2) == pytest.approx((30 / 90, 1 / 10 + 1 / 90 + 1 / 10 + 1 / 30))
    assert [(group.n, group.proportion) for group in found.groups] == [(100, 0.1), (40, 0.25)]
    assert found.cautions == [
        "The rows are too few to estimate overdispersion, so the test takes every trial to be independent."
    ]


def test_rows_that_differ_by_more_than_chance_give_no_false_finding(run):
    rows = pd.DataFrame({"arm": [*"aaaabbbb"], "sown": 200.0, "grown": [40.0, 150, 90, 160, 30, 140, 60, 110]})
    assert run(rows, "grown / sown ~ arm", fallback="none").p < 0.001
    assert run(rows, "grown / sown ~ arm").p > 0.05 < run(rows, "grown / sown ~ arm", test="binomial_regression").p


@pytest.fixture(scope="module")
def litters():
    random, litter = np.random.RandomState(4), np.repeat(range(12), 6)
    days = np.ceil(20 * random.exponential(np.exp(random.normal(size=12))[litter]))
    rows = pd.DataFrame({"days": days.clip(0, 40), "died": 1.0 * (days <= 40), "diet": np.where(litter % 2, "a", "b")})
    return rows.assign(litter=[f"L{each}" for each in litter])


def test_times_that_share_a_unit_are_clustered_by_it_without_a_stop(run, litters):
    checker, settler = PlanChecker(Codebook(tables=[]), {"t": litters}), Settler()
    asked = Hypothesis(id="H1", statement="An effect.", formula="Surv(days, died) ~ diet")
    locked = checker.checked(settler.hypothesis(case_of(asked, checker)))
    assert not settler.open and (locked.test, locked.cluster) == ("cox", "litter")
    found = run(litters, locked.formula, subject="litter")
    assert found.n == 72 and found.df == [10] and found.se > 1.3 * run(litters, locked.formula, test="cox").se


def test_a_predictor_that_is_constant_within_the_strata_has_no_estimate(run, litters):
    with pytest.raises(CannotTest, match="diet does not vary within the strata"):
        run(litters, "Surv(days, died) ~ diet + strata(litter)")


def test_a_mixed_model_in_a_cell_names_its_coefficients_as_statsmodels_does(trials):
    expected = smf.mixedlm("y ~ x * C(hit) + time", trials, groups="person").fit().fe_params
    assert fit_mixed("y ~ x * C(hit) + time + (1 | person)", trials).params.to_dict() == pytest.approx(
        expected.to_dict(), abs=1e-4
    )
