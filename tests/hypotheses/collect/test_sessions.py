"""Who counts: people who dropped out, came back, or are in one file twice."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from ai_scientist_nb.data.raw import raw_frames
from ai_scientist_nb.study.answers import questions_of


class Names(NamedTuple):
    person: str
    trial: str
    group: str
    score: str


class Task:
    """Everyone's first score is their number, so the delivered table shows who was kept."""

    def __init__(self, lab, names):
        self.lab, self.names, self.random, self.files = lab, names, np.random.default_rng(0), 0

    def plan(self, n, subject=True, **terms):
        hypothesis = f"""[[hypothesis]]\nid = "H1"\nstatement = "It differs."\ntest = "welch_t"
            formula = "{self.names.score} ~ {self.names.group}"\n"""
        self.lab.folder_plan(hypothesis=hypothesis + f'subject = "{self.names.person}"\n' * subject, n=n, **terms)

    def session(self, number, rows, person=None, counted=True):
        scores = [number, *self.random.normal(500, 50, rows - 1).round(1)]
        values = [person or f"x{number}", np.arange(rows) + 1, "ab"[number % 2], scores]
        frame = pd.DataFrame(dict(zip(self.names, values, strict=True)))
        return frame if counted else frame.drop(columns=self.names.trial)

    def put(self, *sessions):
        self.files += 1
        self.lab.put(f"{self.files:03}.csv", pd.concat(sessions).to_csv(index=False))

    def put_each(self, lengths, start=1):
        for number, rows in enumerate(lengths, start):
            self.put(self.session(number, rows))

    def kept(self, table="collected"):
        """By number, how many rows each person has."""
        scores = raw_frames(self.lab.study)[table].groupby(self.names.person)[self.names.score]
        return dict(zip(scores.first().astype(int), scores.size(), strict=True))


@pytest.fixture(params=[Names("v1", "v2", "v3", "v4"), Names("участник", "проба", "группа", "балл")], ids=["v", "ru"])
def task(lab, request):
    return Task(lab, request.param)


def test_someone_who_left_near_the_end_does_not_take_the_place_of_someone_who_finished(lab, task):
    task.plan(6)
    task.put_each([40, 39, 37, 40, 40, 12, 40, 40])
    assert "5 of 6" in lab.run()
    task.put_each([40], start=9)
    assert lab.run() is None
    assert task.kept() == dict.fromkeys([1, 4, 5, 7, 8, 9], 40) and lab.problems == ["partial"] * 3


def test_where_most_people_left_the_longest_are_not_taken_for_odd(lab, task):
    task.plan(3)
    task.put_each([10, 10, 10, 10, 10, 40, 40])
    shown = lab.run()
    assert "2 with 40 rows" in shown and "5 with 10 rows" in shown and not lab.record.ended
    assert "2 of 3" in lab.answer("40 rows or more").run()
    task.put_each([40], start=8)
    assert lab.run() is None and task.kept() == dict.fromkeys([6, 7, 8], 40)


def test_a_first_batch_that_is_shorter_than_the_design_is_not_taken_for_whole(lab, task):
    task.plan(3, trials=20)
    task.put_each([8, 8, 8])
    assert "implies 20 rows" in lab.run()
    task.put_each([20, 20, 20], start=4)
    assert lab.run() is None and task.kept() == dict.fromkeys([4, 5, 6], 20)
    assert not questions_of(lab.study).open


def test_sessions_that_vary_in_length_are_asked_about_once(lab, task):
    task.plan(5)
    task.put_each([31, 44, 9, 38, 52, 35])
    assert "Which are whole?" in lab.run()
    assert lab.answer("31 rows or more").run() is None
    assert task.kept() == {1: 31, 2: 44, 4: 38, 5: 52, 6: 35}


def test_a_length_in_the_plan_needs_no_question(lab, task):
    task.plan(5, least_rows=30)
    task.put_each([31, 44, 9, 38, 52, 35])
    assert lab.run() is None and lab.problems == ["partial"]


def test_a_closing_row_shows_who_finished_a_task_of_any_length(lab, task):
    task.plan(3)
    for number, (rows, finished) in enumerate([(31, True), (40, False), (44, True), (36, True)], 1):
        closing = pd.DataFrame({task.names.person: [f"x{number}"] * finished, "v9": [3.5] * finished})
        task.put(task.session(number, rows), closing)
    assert lab.run() is None and task.kept() == {1: 32, 3: 45, 4: 37}


def test_rows_that_were_written_but_never_answered_are_a_drop_out_and_a_few_misses_are_not(lab, task):
    task.plan(3)
    for number, empty in enumerate([[3, 4, 19], range(9, 20), [], range(20), [18, 19]], 1):
        session = task.session(number, 20)
        session.loc[list(empty), task.names.score] = None
        task.put(session)
    assert lab.run() is None and list(task.kept()) == [1, 3, 5]


def test_a_survey_that_breaks_off_is_a_drop_out_and_a_skipped_question_is_not(lab):
    hypothesis = '[[hypothesis]]\nid = "H1"\nstatement = "It differs."\nformula = "v9 ~ v2"\ntest = "welch_t"\n'
    lab.folder_plan(
        '[[variable]]\nname = "v9"\nitems = ["v3", "v4", "v5", "v6"]', hypothesis=hypothesis, n=3, id_column='"v1"'
    )
    lab.put("all.csv", "v1,v2,v3,v4,v5,v6,v7\nk,a,1,2,3,4,z\nl,b,2,,,,z\nm,a,3,,1,2,z\nn,b,,,,,z\no,b,5,1,1,,z\n")
    assert lab.run() is None
    assert raw_frames(lab.study)["collected"].v3.tolist() == [1, 3, 5] and lab.problems == ["partial"] * 2


@pytest.mark.parametrize(
    ("rows", "at", "counted"),
    [(1, 8, False), (1, 2, False), (12, 8, False), (12, 2, True)],
    ids=["a row, later", "a row, at once", "trials, later", "trials, at once"],
)
def test_of_a_person_who_is_in_one_file_twice_the_first_session_counts(lab, task, rows, at, counted):
    task.plan(8)
    sessions = [task.session(number, rows, counted=counted) for number in range(1, 9)]
    sessions.insert(at, task.session(99, rows, " X2", counted))
    task.put(*sessions)
    assert lab.run() is None
    assert task.kept() == dict.fromkeys(range(1, 9), rows) and lab.problems == ["duplicate"]


def test_someone_who_broke_off_and_began_again_counts_with_their_whole_session(lab, task):
    task.plan(6)
    task.put(task.session(99, 5, "x1"), *(task.session(number, 12) for number in range(1, 7)))
    assert lab.run() is None
    assert task.kept() == dict.fromkeys(range(1, 7), 12) and lab.problems == ["partial"]


def test_twice_the_rows_with_no_sign_of_a_new_start_are_asked_about(lab, task):
    task.plan(6)
    task.put(*(task.session(number, 24 if number == 2 else 12, counted=False) for number in range(1, 7)))
    assert "1 with 24 rows" in lab.run()
    assert lab.answer("took part again").run() is None and task.kept() == dict.fromkeys(range(1, 7), 12)


def test_rows_that_are_sorted_by_trial_or_in_blocks_are_one_session(lab, task):
    task.plan(6)
    blocks = [task.session(number, 6) for number in range(1, 7) for _ in range(2)]
    task.put(pd.concat(blocks).sort_values(task.names.trial, kind="stable"))
    assert lab.run() is None and task.kept() == dict.fromkeys(range(1, 7), 12) and not lab.problems


def test_a_column_that_could_say_who_came_twice_is_asked_about(lab, task):
    task.plan(8, subject=False, count='"rows"')
    task.put(*(task.session(n, 1, "x2" if n == 5 else None, counted=False) for n in range(1, 10)))
    assert "Does a column say who took part?" in lab.run()
    assert lab.answer(f'"{task.names.person}" does').run() is None
    assert list(task.kept()) == [1, 2, 3, 4, 6, 7, 8, 9]


def test_someone_who_comes_back_in_another_file_counts_once_however_their_number_is_written(lab, task):
    task.plan(3)
    for number, person in enumerate(["007", "008", "7", "9"], 1):
        task.put(task.session(number, 4, person))
    assert lab.run() is None and list(task.kept()) == [1, 2, 4]


@pytest.mark.parametrize(("whose", "kept"), [("The same people", [4, 6, 7]), ("Other people", [4, 5, 6])])
def test_the_ids_of_an_earlier_experiment_are_asked_about(lab, task, whose, kept):
    task.plan(3)
    task.put_each([4] * 3)
    lab.run()
    lab.follow_up()
    for number in range(4, 8):
        task.put(task.session(number, 4, "x1" if number == 5 else None))
    assert "An earlier experiment also had 1 of the IDs" in lab.run()
    assert lab.answer(whose).run() is None and list(task.kept("experiment_2")) == kept


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_later_export_of_the_same_rows_adds_only_its_new_ones(lab, task, has_ids):
    def delivered(table):
        return raw_frames(lab.study)[table][task.names.score].tolist()

    task.plan(8, subject=has_ids, count='"rows"', id_column=f'"{task.names.person if has_ids else "none"}"')
    rows = [task.session(number, 1).iloc[:, 1 - has_ids :] for number in range(1, 17)]
    task.put(*rows[:5])
    task.put(*rows[:8])
    assert lab.run() is None and delivered("collected") == [*range(1, 9)] and not lab.problems
    lab.follow_up()
    task.put(*rows)
    assert lab.run() is None and delivered("experiment_2") == [*range(9, 17)]


def test_on_a_platform_a_finished_submission_with_a_short_file_is_a_drop_out(lab, platforms):
    lab.plan(n=5).publish()
    platforms.take_part([*lab.sessions(1, rows=19), *lab.sessions(4, rows=20)])
    assert lab.run() is None and (lab.record.counts.kept, lab.problems) == (4, ["partial"])
