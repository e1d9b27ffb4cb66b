import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from support.searches import linear_rows, posed

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.search import answers
from ai_scientist_nb.search.conclusion import as_csv
from ai_scientist_nb.search.scoring import Scorer, metric_for
from ai_scientist_nb.stats import bootstrap, sign_flips
from ai_scientist_nb.stats.metrics import METRICS

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("rmse", metrics.root_mean_squared_error),
        ("mse", metrics.mean_squared_error),
        ("mae", metrics.mean_absolute_error),
        ("r2", metrics.r2_score),
    ],
)
def test_regression_metrics_are_scikit_learns(name, reference):
    truth, predicted = RANDOM.normal(size=(2, 50))
    assert METRICS[name].of(truth, predicted) == pytest.approx(reference(truth, predicted))


@pytest.mark.parametrize("classes", [2, 4])
def test_classification_metrics_are_scikit_learns_with_ties(classes):
    truth, votes = RANDOM.integers(classes, size=200), RANDOM.integers(1, 5, (200, classes))
    chances = votes / votes.sum(axis=1, keepdims=True)
    chosen = chances.argmax(axis=1)
    expected = {
        "accuracy": metrics.accuracy_score(truth, chosen),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, chosen),
        "f1": metrics.f1_score(truth, chosen, average="binary" if classes == 2 else "macro"),
        "macro_f1": metrics.f1_score(truth, chosen, average="macro"),
        "auc": metrics.roc_auc_score(truth, chances[:, 1] if classes == 2 else chances, multi_class="ovr"),
        "log_loss": metrics.log_loss(truth, chances),
    }
    assert {name: METRICS[name].of(truth, chances) for name in expected} == pytest.approx(expected)


def test_a_paired_gain_has_the_interval_of_a_paired_t_test():
    problem = posed(linear_rows(2000))
    scorer = Scorer(problem, METRICS["mae"], problem.test.predict)
    errors = RANDOM.exponential(size=(len(scorer.rows), 1))
    worse = errors + RANDOM.uniform(0, 0.1, errors.shape)
    truth = problem.truth[scorer.rows]
    gain = scorer.compared(scorer.draws(truth + errors), scorer.draws(truth + worse)).gain
    assert gain.ci == pytest.approx(stats.ttest_rel(worse.ravel(), errors.ravel()).confidence_interval(), rel=0.01)
    assert gain.outcome == "better"


def compared_on(metric, wins, losses, **search):
    """Of two methods that are right on all test rows but these numbers of them."""
    rows = linear_rows(500).assign(y=lambda rows: (rows.y > 0) * 1.0, site=np.arange(500) // 25 * 1.0)
    scorer = Scorer(problem := posed(rows, metric=metric, **search), METRICS[metric], problem.test.predict)
    ours, theirs = (np.eye(2)[problem.truth[scorer.rows, 0].astype(int)] for _ in range(2))
    theirs[:wins], ours[wins : wins + losses] = 1 - theirs[:wins], 1 - ours[wins : wins + losses]
    return scorer.with_exact_tests(scorer.compared(scorer.draws(ours), scorer.draws(theirs)), ours, theirs).gain


@pytest.mark.parametrize(("wins", "losses", "outcome"), [(5, 0, "unclear"), (6, 0, "better"), (4, 21, "worse")])
def test_a_gain_in_accuracy_has_mcnemars_exact_test(wins, losses, outcome):
    gain = compared_on("accuracy", wins, losses)
    assert gain.p == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)
    assert gain.outcome == outcome and gain.ci[0] * gain.ci[1] > 0


@pytest.mark.parametrize("metric", ["accuracy", "f1", "log_loss"])
def test_no_gain_is_shown_by_five_cases_or_by_four_groups(metric):
    few_cases, few_groups = compared_on(metric, 5, 0), compared_on(metric, 60, 0, split_by="site")
    assert (few_cases.p, few_groups.p) == pytest.approx((2 / 2**5, 2 / 2**4))
    assert few_cases.outcome == few_groups.outcome == "unclear" and few_groups.ci[0] > 0


def test_the_exact_test_of_units_is_the_permutation_test_of_their_sums():
    differences, units = np.random.default_rng(1).choice([-1, 0, 1, 1], 60), np.arange(60) // 5
    expected = stats.permutation_test([np.bincount(units, differences)], np.sum, permutation_type="samples")
    assert sign_flips.exact_p(differences, units) == pytest.approx(expected.pvalue)


def test_an_accuracy_without_a_miss_has_the_exact_binomial_interval():
    problem = posed(linear_rows().assign(y=lambda rows: (rows.y > 0) * 1.0), metric="accuracy")
    scorer = Scorer(problem, METRICS["accuracy"], problem.test.predict)
    right = np.eye(2)[problem.truth[scorer.rows, 0].astype(int)]
    expected = stats.binomtest(len(right), len(right)).proportion_ci()
    assert scorer.tested(right, scorer.draws(right)).score.ci == pytest.approx(expected)


def test_copies_of_a_row_in_one_group_do_not_narrow_an_interval():
    values, groups = np.repeat(RANDOM.normal(size=100), 9), np.repeat(np.arange(100), 9)
    draws = bootstrap.resampled(lambda rows: values[rows].mean(), groups, 0)
    assert draws.std() == pytest.approx(values.std() / 10, rel=0.06)


def test_several_targets_pool_their_squared_errors_and_are_each_reported():
    problem = posed(linear_rows(), targets=["c", "y"])
    scorer = Scorer(problem, METRICS["rmse"], problem.test.predict)
    assert scorer.scores(problem.truth[scorer.rows] + [1, 7]) == pytest.approx([5, 1, 7])


def test_the_users_metric_gets_classes_as_they_stand_in_the_data(tmp_path):
    (tmp_path / "metric.py").write_text(
        'higher_is_better = False\nneeds = "labels"\n'
        'def metric(truth, predicted): return ((truth == "ill") & (predicted == "well")).sum()'
    )
    problem = posed(linear_rows(100).assign(y=["ill", "well"] * 50), metric="accuracy")
    problem.task.metric = "metric.py"
    scorer = Scorer(problem, metric_for("metric.py", tmp_path / "metric.py"), problem.test.predict)
    assert scorer.scores(np.tile([0.0, 1.0], (20, 1)))[0] == 10


def test_a_metric_that_does_not_say_which_way_is_better_is_refused(tmp_path):
    (tmp_path / "mine.py").write_text("def metric(truth, predicted): return 0")
    with pytest.raises(BadInput, match=r"mine\.py must define .* higher_is_better"):
        metric_for("metric.py", tmp_path / "mine.py")


@pytest.mark.parametrize(
    "answer",
    [
        {"values0": np.ones(20, int)},
        {"values0": np.ones(20, bool)},
        {"values0": np.full((20, 1), "1")},
        {"values0": np.full(20, 0.8)},
        {"values0": np.tile([0.2, 0.8], (20, 1))},
        {"values0": np.tile([0.8, 0.2], (20, 1)), "names0": np.array([1, 0])},
    ],
)
def test_a_class_may_be_predicted_in_any_usual_form(answer):
    problem = posed(linear_rows(100).assign(y=[0.0, 1.0] * 50), metric="auc")
    assert answers.predictions(answer, problem, problem.test).argmax(axis=1).tolist() == [1] * 20


@pytest.mark.parametrize(
    ("metric", "values", "reason"),
    [
        ("rmse", np.r_[np.nan, np.ones(19)], "1 of its 20 predictions are NaN or infinite"),
        ("rmse", np.full(20, 1e200), "NaN or infinite"),
        ("rmse", np.ones(19), r"shape \(19,\) for 20 rows"),
        ("rmse", np.ones((20, 2)), r"shape \(20, 2\)"),
        ("rmse", np.array(0.0), r"shape \(\)"),
        ("rmse", np.full(20, "high"), "not all numbers"),
        ("auc", np.full(20, 7), 'predicted "7"'),
        ("auc", np.ones((20, 2)), "do not add up to 1"),
        ("auc", np.full((20, 4), 0.25), "4 probabilities a row, but there are 2 classes"),
    ],
)
def test_unusable_predictions_are_refused_with_the_reason(metric, values, reason):
    problem = posed(linear_rows(100).assign(y=[0.0, 1.0] * 50), metric=metric)
    with pytest.raises(answers.Unusable, match=reason):
        answers.predictions({"values0": values}, problem, problem.test)


def test_identifiers_stay_text_in_a_spreadsheet():
    table = pd.DataFrame({"id": ["=1+1", "-1"], "y": [-0.5, 2.0]})
    assert as_csv(table) == b"id,y\n'=1+1,-0.5\n-1,2.0\n"
