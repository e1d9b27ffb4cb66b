"""Units, identifiers and leaks are found from a table's structure, whatever its columns are called."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.repeated import NAMINGS, visits
from support.searches import linear_rows, posed, request_for
from support.studies import carry_out_in_process, manuscript_in, scientist

from ai_scientist_nb.data.samples import read_samples
from ai_scientist_nb.errors import BadInput, NeedsPerson
from ai_scientist_nb.study.answers import answer
from ai_scientist_nb.study.folder import Study

CASE = Path(__file__).parents[3] / "shared/cases/search/visits.csv"
RANDOM = np.random.default_rng


@pytest.fixture(params=NAMINGS)
def names(request):
    return NAMINGS[request.param]


def under(names, rows, test=None, metric="auc", **search):
    test = test if test is None else test.rename(columns=names)
    return posed(rows.rename(columns=names), test, metric, [names["y"]], **search)


def asked(problem):
    return [question.key for question in problem.questions if question.key.startswith("search/")]


def chosen(problem, letter):
    return problem.questions[-1].options["abc".index(letter)].setting["search"]


def keeps_apart(problem, units):
    own = np.asarray(units)[problem.labels.position]
    return not any(set(own[part.train]) & set(own[part.predict]) for part in (*problem.folds, problem.test))


def shuffled(rows):
    return rows.sample(frac=1, random_state=0, ignore_index=True)


FORMS = {
    "numbered": lambda rows: rows,
    "shuffled": shuffled,
    "coded": lambda rows: shuffled(rows.assign(unit=[f"K-{n:03.0f}" for n in rows.unit])),
    "drawn": lambda rows: shuffled(rows.assign(unit=RANDOM(1).integers(1e6, 1e7, 99)[rows.unit.astype(int)] * 1.0)),
    "named": lambda rows: rows.assign(unit=[f"Aino {chr(65 + int(n) % 26)}{'aeiou'[int(n) // 26]}" for n in rows.unit]),
    "without traits": lambda rows: shuffled(rows.drop(columns=["age", "sex"])),
    "sorted by the target": lambda rows: rows.assign(y=(rows.unit > 40) * 1.0),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_unit_stays_on_one_side_and_its_identifier_is_no_feature(names, form):
    problem = under(names, rows := FORMS[form](visits()))
    assert keeps_apart(problem, rows.unit) and problem.labels.unit.nunique() == 80
    assert problem.task.screened.identifiers == [names["unit"]] and names["unit"] not in problem.frame
    assert not asked(problem)


def test_numbers_that_start_again_at_each_site_are_units_with_the_site(names):
    rows = visits()
    reused = rows.assign(region=[f"S{(n - 1) // 10:.0f}" for n in rows.unit], unit=(rows.unit - 1) % 10 + 1)
    problem = under(names, reused)
    assert keeps_apart(problem, rows.unit) and problem.labels.unit.nunique() == 80
    assert names["unit"] not in problem.task.features and names["region"] in problem.task.features


def test_the_unit_is_the_patient_and_not_the_visit_whose_scans_repeat(names):
    rows = visits().assign(visit=lambda rows: np.arange(len(rows)) + 1.0)
    scans = rows.loc[rows.index.repeat(3)].assign(scan=RANDOM(0).normal(size=3 * len(rows)))
    problem = under(names, scans)
    assert keeps_apart(problem, scans.unit) and {names["unit"], names["visit"]}.isdisjoint(problem.task.features)


def test_units_are_found_when_their_identifier_is_ignored_or_absent(names):
    rows = visits()
    assert keeps_apart(under(names, rows, ignore=[names["unit"]]), rows.unit)
    exact = rows.assign(age=rows.age + RANDOM(1).random(99)[rows.unit.astype(int)]).drop(columns="unit")
    problem = under(names, exact)
    assert keeps_apart(problem, rows.unit) and names["age"] in problem.task.features


def test_every_part_has_units_of_a_rare_class():
    rows = visits(100).assign(y=lambda rows: (rows.unit % 13 == 0) * 1.0)
    problem = posed(rows, metric="auc")
    assert all(problem.truth[part.predict].any() for part in (*problem.folds, problem.test))


@pytest.mark.parametrize("levels", [4, 12, 30])
@pytest.mark.parametrize("written", [lambda n: n + 1.0, lambda n: f"R{n}", lambda n: f"{chr(65 + n)}land"])
def test_an_ordinary_category_stays_a_feature_and_nothing_is_asked(levels, written):
    kind, rows = RANDOM(0).integers(levels, size=900), linear_rows(900)
    rows = rows.assign(v1=list(map(written, kind)), y=rows.y + RANDOM(1).normal(0, 2, levels)[kind])
    problem = posed(rows.assign(v2=RANDOM(2).integers(18, 90, 900) * 1.0))
    assert (problem.task.split, problem.task.features, asked(problem)) == ("random", ["a", "b", "c", "v1", "v2"], [])


def test_a_few_numbered_sets_are_a_question_and_each_answer_settles_it(names):
    unit, rows = np.repeat(np.arange(10), 30), linear_rows(300)
    rows = rows.assign(unit=unit + 1.0, y=rows.y + RANDOM(1).normal(0, 3, 10)[unit])
    first = under(names, rows, metric="rmse")
    assert asked(first) == ["search/unit"]
    new, same = (under(names, rows, metric="rmse", **chosen(first, letter)) for letter in "ab")
    assert keeps_apart(new, unit) and names["unit"] not in new.task.features and not asked(new)
    assert same.task.split == "random" and names["unit"] in same.task.features and not asked(same)


def test_a_split_that_the_user_chose_stands_and_is_owned_up_to():
    task = posed(visits(), metric="auc", split="stratified").task
    assert (task.split, task.screened.splits_units, task.screened.identifiers) == ("stratified", True, ["unit"])
    task = posed(visits(), metric="auc", split_by="unit", keep=["unit"]).task
    assert not task.screened.splits_units and "unit" in task.features
    with pytest.raises(BadInput, match='--keep "unti" names no column; did you mean "unit"'):
        posed(visits(), metric="auc", keep=["unti"])


def test_what_names_each_row_is_no_feature_and_amounts_that_all_differ_are():
    rows, random = linear_rows(200).sort_values("y"), RANDOM(0)
    names = {
        "v1": np.arange(200.0),
        "v2": [f"ZX{n:05}" for n in random.permutation(200)],
        "v3": random.integers(1e7, 1e8, 200) * 1.0,
    }
    amounts = {"v4": np.exp(12 + rows.a / 2).round(), "v5": (5e5 + 4e5 * np.tanh(rows.b)).round()}
    problem = posed(rows.assign(**names, **amounts))
    assert problem.task.features == ["a", "b", "c", "v4", "v5"] and not asked(problem)


def test_copies_of_a_row_stay_together_or_leave_the_training_file():
    rows = linear_rows(100)
    twice = shuffled(pd.concat([rows, rows[:40]]))
    assert keeps_apart(posed(twice), twice.a)
    task = posed(rows, rows[:30]).task
    assert (task.n_train, task.n_left_out, task.n_test) == (70, 30, 30)


def test_units_that_are_in_the_test_file_too_are_a_question(names):
    rows = visits()
    is_held = (rows.unit > 60) & (rows.visit > 0)
    train, test = rows[~is_held], rows[is_held]
    first = under(names, train, test)
    assert asked(first) == ["search/shared"]
    apart, renumbered, same = (under(names, train, test, **chosen(first, letter)) for letter in "abc")
    assert apart.task.n_left_out == 20 and not any(map(asked, (apart, renumbered, same)))
    assert renumbered.task.n_train == same.task.n_train == len(train) and names["unit"] in same.task.features
    assert not asked(under(names, rows[rows.unit <= 60], rows[rows.unit > 60]))


def test_a_competition_is_asked_about_only_if_it_wants_more_rows_of_the_same_units(names):
    rows = visits()
    unlabelled = rows.drop(columns="y")
    assert asked(under(names, rows[rows.visit != 1], unlabelled[rows.visit == 1])) == ["search/to-predict"]
    problem = under(names, rows[rows.unit <= 60], unlabelled[rows.unit > 60], id=names["unit"])
    assert keeps_apart(problem, pd.concat([rows.unit[rows.unit <= 60], rows.unit[rows.unit > 60]]))
    assert not asked(problem) and problem.identifiers.name == names["unit"]


LEAKS = {
    "a function of it": ("rmse", lambda rows: {"leak": np.exp(rows.y)}),
    "a total": ("rmse", lambda rows: {"leak": rows.y + 3 * rows.a}),
    "its words": ("auc", lambda rows: {"y": (rows.y > 0) * 1.0, "leak": np.where(rows.y > 0, "kyllä", "ei")}),
    "a faulty copy": ("auc", lambda rows: {"y": (rows.y > 0) * 1.0, "leak": ((rows.y > 0) ^ (rows.index < 9)) * 1.0}),
    "only filled for a class": ("auc", lambda rows: {"y": (rows.y > 0) * 1.0, "leak": rows.c.abs().where(rows.y > 0)}),
}


@pytest.mark.parametrize("name", ["v9", "laskutettu"])
@pytest.mark.parametrize("kind", LEAKS)
def test_a_suspected_leak_is_a_question_and_mere_predictors_are_not(kind, name):
    metric, made = LEAKS[kind]
    rows = linear_rows(300).pipe(lambda rows: rows.assign(**made(rows))).rename(columns={"leak": name})
    rows = rows.assign(a=3 * rows.a)
    first = posed(rows, metric=metric)
    assert set(asked(first)) == {f"search/known/{each}" for each in ([name, "a"] if kind == "a total" else [name])}
    without, kept = (posed(rows, metric=metric, **chosen(first, letter)) for letter in "ab")
    assert without.task.features == ["a", "b", "c"] and not (without.task.leaks or asked(without))
    assert name in kept.task.features and name in [leak.column for leak in kept.task.leaks]
    assert f"search/known/{name}" not in asked(kept)


def test_the_length_of_a_follow_up_is_a_suspected_leak(names):
    rows = visits().assign(visit=lambda rows: rows.visit * 180)
    rows["v8"] = rows.groupby("unit").visit.transform("max") + RANDOM(0).integers(180, size=99)[rows.unit.astype(int)]
    problem = under(names, rows)
    assert asked(problem) == ["search/known/v8"] and problem.task.screened.units.columns == [names["unit"]]


@pytest.mark.parametrize("name", ["v1", "päivä"])
@pytest.mark.parametrize("times", [pd.date_range("2020-01-01", periods=300).strftime("%Y-%m-%d"), np.arange(300.0)])
def test_a_series_in_time_is_a_question_and_dated_rows_that_are_independent_are_not(name, times):
    rows = linear_rows(300)
    walks = pd.DataFrame(RANDOM(3).normal(size=(300, 2)).cumsum(axis=0), columns=["a", "y"]).assign(**{name: times})
    first = posed(walks.assign(y=walks.y + RANDOM(4).normal(0, 1.5, 300)))
    assert "search/time" in asked(first)
    train, features = (problem := posed(walks, **first.questions[0].options[0].setting["search"])).seen_in(problem.test)
    assert train[name].max() < features[name].min() and not asked(posed(rows.assign(**{name: times})))


def test_training_rows_that_are_later_than_the_test_file_are_a_question():
    rows, by_time = linear_rows(200).assign(v1=np.arange(200.0)), {"split": "time", "split_by": "v1"}
    train, test = rows.drop(rows.index[150:180]), rows[150:180]
    first = posed(train, test, **by_time)
    assert asked(first) == ["search/later"]
    assert posed(train, test, **by_time, **chosen(first, "a")).task.n_train == 150
    assert not asked(posed(rows[:150], test, **by_time))


def test_targets_of_unlike_scales_are_a_question_unless_the_metric_evens_them():
    rows = linear_rows().assign(z=RANDOM(1).normal(0, 500, 150))
    first = posed(rows, targets=["y", "z"])
    assert asked(first) == ["search/scales"]
    assert "--metric r2" in first.questions[-1].options[0].stop
    assert not asked(posed(rows, targets=["y", "z"], **chosen(first, "b")))
    assert not asked(posed(rows, metric="r2", targets=["y", "z"]))


@pytest.mark.skipif(not CASE.is_file(), reason="../shared is absent")
def test_the_visits_of_a_trial_are_split_by_patient_and_the_follow_up_time_is_asked_about():
    problem = posed(read_samples([CASE]).frame, metric="auc", targets=["transplant"])
    assert (problem.task.screened.identifiers, problem.labels.unit.nunique()) == (["mrn"], 312)
    assert [question.key for question in problem.questions] == ["search/known/futime"]


@pytest.mark.heavy
def test_a_leak_is_asked_about_before_a_model_is_paid_and_the_answer_is_replayed_and_stated(sandboxed, tmp_path, model):
    rows = visits().assign(y=lambda rows: rows.marker + RANDOM(0).normal(size=len(rows)), v8=lambda rows: 2 * rows.y)
    code = "def fit_predict(train, features):\n    assert not {'unit', 'v8'} & set(train)\n    return features.marker\n"
    settings = {"model": "scripted", "base_url": model.url, "question": "Predict y from a marker"}
    request = request_for(folder := tmp_path / "study", rows, settings=settings, strong=code)
    with pytest.raises(NeedsPerson, match="Will v8 be known"):
        carry_out_in_process(request, "search")
    assert not model.prompts and "literature" not in Study.open(folder).state.finished
    answer(Study.open(folder), {"Q1": "a"})
    done = scientist("search", "--out", folder, "--model", "none")
    assert done.returncode == 0, done.output
    assert json.loads((folder / "records/search.json").read_text())["final"]["winner"] == "strong"
    paper = manuscript_in(folder)
    assert "formed 80 units, and each unit was kept on one side" in paper and "The column v8 was left out" in paper
    assert scientist("verify", folder).returncode == 0


def test_a_test_file_that_is_the_training_file_is_refused():
    with pytest.raises(BadInput, match="Only 0 training rows do not overlap the test data"):
        posed(linear_rows(), linear_rows())
