import numpy as np
import pytest
from scipy import stats

from ai_scientist_nb.implement.experiments import add_exact_tests, run_file, summarised
from ai_scientist_nb.implement.record import MethodVariant
from ai_scientist_nb.implement.rows import Rows, packed
from ai_scientist_nb.implement.runner import Trained

LOSSES = {"method": [1.0, 2.0, 4.0], "without_a": [1.5, 2.25, 4.75], "without_b": [0.1, None, 0.1]}


def test_differences_are_paired_by_seed_and_a_variant_with_a_failed_run_has_no_mean():
    trained = {
        run_file(name, seed): Trained(metrics={"loss": loss}) if loss else Trained(failure="It diverged.")
        for name, losses in LOSSES.items()
        for seed, loss in enumerate(losses)
    }
    method, paired, failed = summarised([MethodVariant(id=name) for name in LOSSES], range(3), trained)
    assert method.scores["loss"].ci == pytest.approx(stats.ttest_1samp(LOSSES["method"], 0).confidence_interval())
    expected = stats.ttest_rel(LOSSES["without_a"], LOSSES["method"]).confidence_interval()
    assert paired.differences["loss"].ci == pytest.approx(expected)
    assert failed.scores == failed.differences == {} and failed.runs[1].failure == "It diverged."


def test_seeds_that_all_agree_give_no_interval():
    scores = {"method": 1.0, "without_a": 1.25}
    trained = {
        run_file(n, seed): Trained(metrics={"loss": s + 1e-9 * seed}) for n, s in scores.items() for seed in (0, 1)
    }
    method, ablated = summarised([MethodVariant(id=name) for name in scores], range(2), trained)
    assert method.scores["loss"].ci is ablated.differences["loss"].ci is None
    assert ablated.differences["loss"].mean == pytest.approx(0.25)


@pytest.mark.parametrize("written", [lambda n: np.array(["ei", "on"])[n], lambda n: np.eye(2)[n], lambda n: n - 0.5])
def test_a_difference_in_accuracy_gets_an_exact_test_whatever_the_metric_is_called(written):
    truth, trained = np.arange(100) % 2, {}
    parts = {"training": np.arange(50, 100), "test": np.arange(50)}
    rows = Rows({"y": np.array(["ei", "on"])[truth]}, ["y"], parts, units=np.arange(100))
    for name, misses in {"method": 2, "without_a": 7}.items():
        outputs = packed({"out": written(truth[:50] ^ (np.arange(50) < misses))})
        metrics = {"m1": 1 - misses / 50, "virhe": 2.0 * misses, "m3": misses**0.5}
        trained |= {run_file(name, seed): Trained(outputs, metrics=metrics) for seed in range(3)}
    variants = summarised([MethodVariant(id="method"), MethodVariant(id="without_a")], range(3), trained)
    add_exact_tests(variants, trained, rows)
    expected = pytest.approx(stats.binomtest(5, 5).pvalue)
    assert {name: each.p for name, each in variants[1].differences.items()} == {
        "m1": expected,
        "virhe": expected,
        "m3": None,
    }
