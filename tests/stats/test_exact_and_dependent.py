"""Exact tests, marginal effects and dependent rows. The values marked R are R 4.2.2's, with the package named."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.stats.methods.proportions import Binomial
from ai_scientist_nb.stats.model_frame import CannotTest
from ai_scientist_nb.stats.power import PowerDesign
from ai_scientist_nb.stats.rehearsal import rehearse
from ai_scientist_nb.study.plan import Hypothesis

CLASSICAL = {"test": "linear", "fallback": "none"}


@pytest.fixture(scope="module")
def clusters():
    random, unit = np.random.default_rng(5), np.repeat(range(12), np.arange(4, 16))
    x = random.normal(size=12)[unit] + random.normal(size=len(unit))
    y = random.normal(size=12)[unit] + random.normal(size=len(unit)) + 0.3 * x
    return pd.DataFrame({"y": y, "x": x, "g": np.array(list("abc"))[unit % 3], "u": 1.0 * unit, "hit": 1.0 * (y > 0)})


@pytest.fixture(scope="module")
def factorial():
    random = np.random.default_rng(6)
    a, b = random.choice(list("pqr"), 150, p=[0.5, 0.3, 0.2]), random.choice(list("uv"), 150, p=[0.3, 0.7])
    x = random.normal(10, 2, 150)
    y = (a == "q") * (b == "v") * 1.5 + 0.3 * x * (a == "r") + random.normal(size=150)
    return pd.DataFrame({"y": y, "a": a, "b": b, "x": x, "hit": 1.0 * (y > 1)})


def test_cluster_robust_errors_agree_with_r(run, clusters):
    slope, groups = (run(clusters, "y ~ x + g", term=term, cluster="u") for term in "xg")
    assert (slope.se, *slope.df, slope.p) == approx((0.107632905, 8.54212266, 0.00948089092))  # R, clubSandwich
    assert (groups.statistic, *groups.df) == approx((3.79842467, 2, 5.12266152))
    assert run(clusters, "hit ~ x", cluster="u").se == approx(0.230621209, rel=0.01)


def test_a_main_effect_under_an_interaction_is_the_marginal_one(run, factorial):
    assert run(factorial, "y ~ a * b", term="b", **CLASSICAL).statistic == approx(-1.399, abs=1e-3)  # R, emmeans
    assert run(factorial, "y ~ a * x", direction="p > q", **CLASSICAL).statistic == approx(-5.096, abs=1e-3)
    slope = run(factorial, "y ~ a * x", term="x", **CLASSICAL)
    assert (slope.estimate, slope.se) == approx((0.125976467, 0.0437921446))


def test_a_factor_gets_the_type_two_test_even_with_an_empty_cell(run, factorial):
    assert run(factorial, "hit ~ b * a", term="a").statistic == approx(77.15899)  # R, car
    holed = factorial[(factorial.a != "r") | (factorial.b != "u")]
    result = run(holed, "y ~ a * b", term="a", test="anova", fallback="none")
    assert (result.statistic, *result.df) == approx((75.35847, 2, 133))


@pytest.mark.parametrize("values", [(1.0, 0.0), ("oui", "non")])
def test_one_proportion_gets_the_binomial_test(run, values):
    result = run(pd.DataFrame({"v1": np.repeat(values, [17, 3])}), "v1 ~ 1", mu=0.6)
    assert (result.test, result.p, *result.ci) == (
        "binomial",
        approx(0.022427, abs=1e-6),
        *map(approx, (0.621073173, 0.967929063)),
    )  # R


def test_paired_answers_get_mcnemars_test_in_either_layout(run):
    before, after = (np.repeat(list(values), [20, 9, 2, 15]) for values in ("0011", "0101"))
    wide = pd.DataFrame({"v1": after.astype(float), "v2": before.astype(float)})
    long = wide.reset_index().melt("index", var_name="aika", value_name="tulos")
    for result in (run(wide, "v1 - v2 ~ 1"), run(long, "tulos ~ aika", subject="index")):
        assert (result.test, result.p, result.effect.value) == ("mcnemar", approx(0.0654296875), approx(4.5))  # R


def test_a_small_rank_correlation_is_exact(run):
    table = pd.DataFrame({"v1": np.arange(1.0, 8), "v2": [2.0, 1, 4, 3, 7, 5, 6]})
    assert run(table, "v1 ~ v2", test="spearman").p == approx(0.0341269841)  # R


def test_rounding_error_is_not_tested(run):
    share = np.random.default_rng(0).random(60).round(2)
    table = pd.DataFrame({"v1": share + (1 - share), "v2": (share / 3) * 3 + (1 - share), "v3": np.arange(60.0)})
    assert table.v2.nunique() > 1
    for formula in ("v1 - v2 ~ 1", "v2 ~ v3"):
        with pytest.raises(CannotTest):
            run(table, formula, test="paired_t" if "-" in formula else "pearson")


@pytest.mark.parametrize(("formula", "bound"), [("y ~ x", 1.5), ("y ~ a", 1), ("y ~ b", 5)])
def test_a_bound_that_is_not_on_the_effect_sizes_scale_is_refused(run, factorial, formula, bound):
    with pytest.raises(BadInput, match="smallest_effect"):
        run(factorial, formula, smallest_effect=bound)


def test_a_ratio_bound_on_a_table_of_counts_is_held_against_the_odds_ratio(run):
    table = pd.DataFrame({"v1": np.repeat([1.0, 0, 1, 0], [8, 32, 4, 36]), "v2": np.repeat(["a", "b"], 40)})
    expected = stats.contingency.odds_ratio([[8, 32], [4, 36]]).confidence_interval(0.9)
    assert run(table, "v1 ~ v2", smallest_effect=1.5).equivalence_ci == approx(expected)


def test_a_named_test_is_not_significant_by_an_assumption_that_fails(run):
    narrow, wide = stats.norm.ppf(np.linspace(0.01, 0.99, 60)), 1.6 + 5 * stats.norm.ppf(np.linspace(0.1, 0.9, 8))
    table = pd.DataFrame({"v1": [*narrow, *wide], "v2": np.repeat(["a", "b"], [60, 8])})
    assert run(table, "v1 ~ v2", test="student_t", fallback="none").p == approx(stats.ttest_ind(narrow, wide).pvalue)
    assert run(table, "v1 ~ v2", test="student_t").p == approx(stats.ttest_ind(narrow, wide, equal_var=False).pvalue)


def test_a_test_or_alternative_that_cannot_run_is_found_without_the_result(factorial):
    def rehearsed(table, **fields):
        rehearse(Hypothesis(id="H1", statement="A claim.", table="t", **fields), {"t": table})

    with pytest.raises(BadInput, match=r"its test cannot run.*too few"):
        rehearsed(factorial.drop_duplicates(["a", "b"]), formula="y ~ a * b", term="a")
    with pytest.raises(BadInput, match=r"an alternative cannot run.*collinear"):
        rehearsed(factorial.assign(z=2 * factorial.x), formula="y ~ x", alternatives=["y ~ x + z"])
    rehearsed(factorial, formula="y ~ x", alternatives=["y ~ x + a"])


def test_the_binomial_tests_power_is_near_its_exact_value():
    rejected = [stats.binomtest(events, 80, 0.5).pvalue < 0.05 for events in range(81)]
    exact = stats.binom.pmf(np.arange(81), 80, 2 / 3) @ rejected
    assert PowerDesign(Binomial(), groups=1).power(2, 80) == approx(exact, abs=0.03)


def test_a_logistic_mixed_model_has_only_as_many_degrees_of_freedom_as_its_groups_give(run, clusters):
    between, within = (run(clusters, "hit ~ g + x + (1 | u)", term=term) for term in "gx")
    assert (between.symbol, between.df, within.symbol) == ("F", [2, 9], "z")
    assert between.p == approx(stats.f.sf(between.statistic, 2, 9))


def test_planned_robust_errors_must_agree_even_where_the_check_of_variances_passes(run):
    def results(seed):
        x, z, noise = np.random.default_rng(seed).normal(size=(3, 40))
        table = pd.DataFrame({"v1": 0.5 * x + noise * (0.6 + abs(x)), "v2": x, "v3": z})
        return [run(table, "v1 ~ v2 + v3", term="v2", **fields) for fields in (CLASSICAL, {"robust": True}, {})]

    passed = (each for each in map(results, range(100)) if all(check.met for check in each[0].checks))
    _, robust, chosen = next(each for each in passed if each[0].p < 0.05 < each[1].p)
    assert chosen.p == robust.p
