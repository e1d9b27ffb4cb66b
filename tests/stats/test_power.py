import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pytest import approx

from ai_scientist_nb.cli.main import scientist
from ai_scientist_nb.stats import power
from ai_scientist_nb.stats.methods.registry import methods
from ai_scientist_nb.stats.power import PowerAnalysis, PowerDesign
from ai_scientist_nb.stats.power_design import power_analyses


def answer(line):
    done = CliRunner().invoke(scientist, ["power", *line.split(), "--json"])
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("line", "key", "expected"),
    [  # The G*Power manual's examples, and then pwr's, in whole subjects.
        ("one_sample_t --effect 0.625 --power 0.95 --tails 1", "n", 30),
        ("one_sample_t --effect 0.1 --power 0.9 --alpha 0.01", "n", 1492),
        ("paired_t --effect 0.421637 --n 50", "power", 0.832),
        ("paired_t --effect 0.2828427 --n 50", "power", 0.5),
        ("anova --effect 0.25 --groups 10 --power 0.95", "per_group", 39),
        (f"linear --effect {(0.1 / 0.9) ** 0.5} --predictors 5 --n 95", "power", 0.673),
        (f"linear --effect {(0.05 / 0.7) ** 0.5} --predictors 9 --tested 4 --n 90 --alpha 0.01", "power", 0.241),
        (f"linear --effect {(0.05 / 0.7) ** 0.5} --predictors 9 --tested 4 --power 0.8 --alpha 0.01", "n", 242),
        ("point_biserial --effect 0.25 --power 0.95 --tails 1", "n", 164),
        ("pearson --effect 0.65 --against 0.6 --power 0.95", "n", 1929),
        # This example is also quoted with 206 for 260, but Fisher's z gives the manual's .726 only with 260.
        (f"two_correlations --effect 0.75 --against 0.88 --n 311 --ratio {260 / 51}", "power", 0.726),
        ("dependent_correlations --effect 0.2 --against 0.4 --correlation 0.5 --power 0.8 --tails 1", "n", 144),
        ("student_t --effect 0.5 --power 0.8", "n", 128),
        ("paired_t --effect 0.5 --power 0.8", "n", 34),
        ("pearson --effect 0.3 --power 0.8", "n", 85),
        ("anova --effect 0.25 --groups 4 --power 0.95", "n", 280),
        ("rm_anova --effect 0.25 --levels 4 --power 0.95", "n", 36),
        ("chi_square --effect 0.3 --power 0.8", "n", 88),
        ("student_t --effect 0.5 --power 0.8 --attrition 0.2", "recruit", 160),
        ("student_t --n 128 --power 0.8", "effect", 0.499),
    ],
)
def test_the_command_gives_the_published_value(line, key, expected):
    assert answer(line)[key] == approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("test", "groups", "effect", "wanted", "expected"),
    [
        ("student_t", 2, 0.5, 0.8, 63.76561),
        ("paired_t", 1, 0.5, 0.8, 33.36713),
        ("pearson", 1, 0.3, 0.8, 84.07364),
        ("anova", 4, 0.25, 0.95, 69.66559),
    ],
)
def test_unrounded_sizes_agree_with_pwr(test, groups, effect, wanted, expected):
    assert power.unrounded_size(PowerDesign(methods()[test], groups), effect, wanted) / groups == approx(
        expected, abs=1e-4
    )


def test_every_test_of_the_catalogue_has_a_power_analysis():
    assert set(methods()) <= set(power_analyses())
    assert all(each.is_simulated or type(each).power is not PowerAnalysis.power for each in power_analyses().values())


@pytest.mark.parametrize(
    ("ranked", "exact"),
    [
        ("mann_whitney --effect 0.5", "student_t --effect 0.5"),
        ("mann_whitney --effect 0.1", "student_t --effect 0.1"),
        ("wilcoxon --effect 0.3", "paired_t --effect 0.3"),
        ("kruskal --effect 0.25 --groups 3", "anova --effect 0.25 --groups 3"),
    ],
)
def test_simulated_rank_tests_have_their_known_efficiency(ranked, exact):
    found = answer(f"{ranked} --power 0.8")
    assert found["simulated"] and answer(f"{exact} --power 0.8")["n"] / found["n"] == approx(3 / np.pi, abs=0.045)


def drawn(test, effect, n, random):
    """A sample as the power analysis assumes it, with the formula and fields that test it."""
    half, (x, noise, more) = np.arange(n) % 2, random.normal(size=(3, n))
    if test in ("logistic", "fisher", "poisson"):
        rate = 0.5 * effect**half
        y = random.poisson(rate) if test == "poisson" else random.random(n) < rate / (rate + 0.5)
        return pd.DataFrame({"y": 1.0 * y, "x": half}), "y ~ x", {}
    if test == "friedman":
        y = random.normal(size=(n, 3)) * 0.5**0.5 + np.array([-1, 0, 1]) * effect * 1.5**0.5
        return pd.DataFrame({"y": y.ravel(), "x": [*"abc"] * n, "s": np.repeat(range(n), 3)}), "y ~ x", {"subject": "s"}
    m = effect * x + (1 - effect**2) ** 0.5 * noise
    table = pd.DataFrame({"x": x, "m": m, "y": effect * m + (1 - effect**2) ** 0.5 * more})
    return (table, "m ~ x", {}) if test == "spearman" else (table, "y ~ x + m", {"mediator": "m"})


@pytest.mark.parametrize(
    ("test", "effect"),
    [("spearman", 0.4), ("friedman", 0.3), ("mediation", 0.4), ("logistic", 3), ("poisson", 2), ("fisher", 4)],
)
@pytest.mark.heavy
def test_simulated_power_is_what_the_catalogues_test_achieves(run, test, effect):
    n = answer(f"{test} --effect {effect} --power 0.7" + " --levels 3" * (test == "friedman"))["n"]
    samples = (drawn(test, effect, n, np.random.default_rng(seed)) for seed in range(300))
    significant = [run(table, formula, test=test, **fields).p < 0.05 for table, formula, fields in samples]
    assert np.mean(significant) == approx(0.7, abs=0.08)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("welch --effect 0.5 --power 0.8", 'did you mean "welch_t"'),
        ("welch_t --effect 0.5", "two of"),
        ("welch_t --effect 0 --power 0.8", "no effect"),
        ("welch_t --effect nan --power 0.8", "not a number"),
        ("welch_t --effect 1e-9 --power 0.8", "more than"),
        ("welch_t --effect 0.5 --power 80", "--power"),
        ("welch_t --effect 0.5 --power 0.8 --groups 3", "does not apply"),
        ("pearson --effect 1.2 --power 0.8", "between -1 and 1"),
        ("anova --effect 0.25 --power 0.8 --groups 3 --tails 1", "no one-tailed"),
        ("anova --effect 0.25 --n 4 --groups 5", "at least 10"),
    ],
)
def test_bad_input_gets_status_2_and_the_reason(line, said):
    done = CliRunner().invoke(scientist, ["power", *line.split()])
    assert done.exit_code == 2 and said in done.stderr, done.output
