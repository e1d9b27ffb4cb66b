"""Order and units do not change a result, and swapping two labels changes only its sign."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from ai_scientist_nb.stats.catalogue import TESTS

PERSON = {"subject": "person"}
# For each test: its formula and fields, and the two-level column whose labels may be swapped.
CASES = {
    "one_sample_t": ("y ~ 1", PERSON, None),
    "student_t": ("y ~ group", PERSON, "group"),
    "welch_t": ("y ~ group", PERSON, "group"),
    "paired_t": ("y ~ time", PERSON, "time"),
    "mann_whitney": ("rating ~ group", PERSON, "group"),
    "wilcoxon": ("rating ~ time", PERSON, "time"),
    "anova": ("y ~ time * condition", {"term": "time"}, "time"),
    "welch_anova": ("y ~ condition", {}, None),
    "kruskal": ("rating ~ condition", {}, None),
    "rm_anova": ("y ~ time * condition", PERSON | {"term": "time"}, "time"),
    "mixed_anova": ("y ~ group * time", PERSON | {"term": "group"}, "group"),
    "friedman": ("rating ~ condition", PERSON, None),
    "ancova": ("y ~ group + age", PERSON, "group"),
    "pearson": ("y ~ x", {}, None),
    "spearman": ("rating ~ age", PERSON, None),
    "partial_correlation": ("y ~ x + age", {}, None),
    "chi_square": ("hit ~ time", {}, "time"),
    "fisher": ("hit ~ time", {}, "time"),
    "binomial": ("hit ~ 1", {"mu": 0.5}, None),
    "mcnemar": ("hit ~ time", PERSON | {"where": "item == 9"}, "time"),
    "linear": ("y ~ time + x", {"term": "time", "robust": True}, "time"),
    "logistic": ("hit ~ time + x", {"term": "time"}, "time"),
    "poisson": ("events ~ time + x + offset(log(hours))", {"term": "time"}, "time"),
    "mixed": ("y ~ time + x + (time | person) + (1 | item)", {"term": "time"}, "time"),
    "mixed_logistic": ("hit ~ time + x + (1 | person)", {"term": "time"}, "time"),
    "mediation": ("y ~ group + age + x", {"mediator": "age"}, "group"),
}
ITERATIVE = ("mixed", "mixed_logistic")


@pytest.fixture(scope="module")
def table(trials):
    return trials.assign(rating=trials.y.round())


def outcome(run, table, test):
    formula, fields, _ = CASES[test]
    return run(table, formula, test=test, **fields)


def test_every_test_is_covered():
    assert set(CASES) == set(TESTS)


@pytest.mark.parametrize("test", CASES)
@settings(max_examples=3, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(1, 2**31), outcome_unit=st.floats(-6, 6), predictor_unit=st.floats(-6, 6))
def test_order_and_units_change_nothing(run, table, test, seed, outcome_unit, predictor_unit):
    units = dict.fromkeys(["y", "rating"], 10**outcome_unit) | dict.fromkeys(["x", "age", "hours"], 10**predictor_unit)
    changed = table.assign(**{name: table[name] * unit for name, unit in units.items()})
    changed = changed.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    before, after = (outcome(run, each, test) for each in (table, changed))
    found, expected = ((r.statistic or 0, *(r.df or []), r.p, r.effect.value, *r.effect.ci) for r in (after, before))
    assert found == approx(expected, rel=1e-4 if test in ITERATIVE else 1e-8, abs=0)


@pytest.mark.parametrize("test", [test for test, case in CASES.items() if case[2]])
def test_swapping_two_labels_flips_only_the_sign(run, table, test):
    column = CASES[test][2]
    first, second = table[column].unique()
    before = outcome(run, table, test)
    after = outcome(run, table.assign(**{column: table[column].map({first: second, second: first})}), test)
    found, expected = (-after.estimate, -after.ci[1], -after.ci[0], after.p), (before.estimate, *before.ci, before.p)
    assert before.estimate and found == approx(expected, rel=1e-4 if test in ITERATIVE else 1e-8, abs=0)
    assert (after.n, after.df or 0, after.bf10 or 0) == (
        before.n,
        approx(before.df or 0, rel=1e-4),
        approx(before.bf10 or 0),
    )
