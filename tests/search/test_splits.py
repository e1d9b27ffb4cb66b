import numpy as np
import pandas as pd
import pytest
from support.searches import linear_rows, posed

from ai_scientist_nb.errors import BadInput


def parts_of(problem):
    return [problem.seen_in(part) for part in (*problem.folds, problem.test)]


def test_each_training_row_is_validated_once_and_no_test_row_is_ever_trained_on():
    problem = posed(rows := linear_rows(100))
    *folds, (train, test) = parts_of(problem)
    assert (len(folds), len(train), len(test)) == (5, 80, 20)
    assert sorted([*train.a, *test.a]) == sorted(rows.a)
    assert sorted(value for _, held in folds for value in held.a) == sorted(train.a)
    for known, held in folds:
        assert set(known.a) == set(train.a) - set(held.a)
        assert list(held) == ["a", "b", "c"]


def test_the_order_of_a_file_that_is_sorted_by_its_target_is_hidden():
    rows = linear_rows(400).sort_values("y", ignore_index=True)
    _, features = parts_of(posed(rows[::2], rows[1::2]))[-1]
    assert features.index.tolist() == list(range(200))
    assert abs(np.corrcoef(features.index, features.sum(axis=1))[0, 1]) < 0.25


def test_classes_keep_their_shares():
    problem = posed(linear_rows(250).assign(y=["rare"] * 25 + ["common"] * 225), metric="f1")
    assert [problem.truth[part.predict].sum() for part in (*problem.folds, problem.test)] == [4, 4, 4, 4, 4, 5]


def test_a_group_is_never_on_both_sides():
    rows = linear_rows().assign(site=np.repeat(list("ABCDEFGHIJ"), 15))
    for train, features in parts_of(posed(rows, split_by="site", keep=["site"])):
        assert len(features) and not set(train.site) & set(features.site)


def test_a_split_by_time_learns_only_from_the_past():
    days = np.tile(pd.date_range("2024-01-01", periods=75).strftime("%Y-%m-%d"), 2)
    for train, features in parts_of(posed(linear_rows().assign(day=days), split="time", split_by="day")):
        assert train.day.max() < features.day.min()


def test_many_rows_are_validated_on_one_holdout():
    assert [len(part.predict) for part in posed(linear_rows(15_000)).folds] == [2400]


def test_a_test_file_without_targets_leaves_a_test_set_to_be_held_out():
    task = posed(linear_rows(100), linear_rows(30, seed=1).drop(columns="y")).task
    assert (task.n_train, task.n_test, task.n_unlabelled, task.test_is_given) == (80, 20, 30, False)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda rows: rows, {"targets": ["Y"]}, 'did you mean "y"'),
        (lambda rows: rows[:10], {}, "10 rows have a value of y"),
        (lambda rows: rows.assign(y=1.0), {}, "one value only"),
        (lambda rows: rows.assign(y="tall"), {}, "holds text, and RMSE scores numbers"),
        (lambda rows: rows, {"metric": "accuracy"}, "too many to be the classes"),
        (lambda rows: rows[["y"]], {}, "Nothing is left to predict y from"),
        (lambda rows: rows, {"split": "time"}, "--split-by COLUMN goes with"),
        (lambda rows: rows.assign(g=[1.0, 2.0] * 75), {"split_by": "g"}, "g has 2 values"),
        (lambda rows: rows, {"test": linear_rows()[["a", "y"]]}, "lack b, c"),
        (lambda rows: rows, {"test": linear_rows().assign(b="x")}, "b holds numbers for training, but not"),
    ],
)
def test_a_problem_that_cannot_be_posed_says_why(change, options, message):
    with pytest.raises(BadInput, match=message):
        posed(change(linear_rows()), **options)
