"""How a table happens to be saved does not change what is found in it."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.formats import WRITERS
from support.studies import results_in, run_in_process

from ai_scientist_nb.data.codebook import describe
from ai_scientist_nb.data.tables import read_table
from ai_scientist_nb.hypotheses.prepare.preparer import apply_plan
from ai_scientist_nb.stats.catalogue import run_test
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.lock import Lock

PLAN = """
variable = [{name = "mood", items = ["q1", "q2"], reverse = ["q2"], range = [1, 5]}]
exclusion = [{where = "abs(z(rt, by=person_id)) > 1.7", reason = "outlying"}]
hypothesis = [
    {id = "H1", statement = "Arms differ.", formula = "speed ~ arm", table = "people"},
    {id = "H2", statement = "Mood matters.", formula = "speed ~ mood", table = "people"},
]
[[table]]
name = "people"
by = ["person_id"]
summary = {arm = "arm", mood = "mean(mood)", speed = "median(1 / rt)"}
"""


def trials():
    random = np.random.default_rng(5)
    frame = pd.DataFrame(
        {"person_id": np.repeat([f"p{n}" for n in range(12)], 6), "arm": np.repeat(["drug", "dummy"], 36)}
    )
    frame["rt"] = np.where(random.random(72) < 0.1, np.nan, random.lognormal(0, 0.4, 72).round(4))
    return frame.assign(q1=random.integers(1, 6, 72), q2=random.integers(1, 6, 72))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("invariance")
    trials().to_csv(folder / "trials.csv", index=False)
    return run_in_process(folder / "study", PLAN, [folder / "trials.csv"], until="analysis")


@pytest.mark.parametrize("suffix", WRITERS)
@settings(max_examples=4, deadline=None, derandomize=True, database=None)
@given(rows=st.permutations(range(72)), columns=st.permutations(list(trials())), files=st.sampled_from([1, 3]))
def test_row_order_column_order_format_and_splitting_into_files_leave_the_results(study, suffix, rows, columns, files):
    frame, plan = trials().iloc[rows][columns], study.load(Lock, layout.LOCK).plan
    with tempfile.TemporaryDirectory() as name:
        for number in range(files):
            WRITERS[suffix](frame[number::files].reset_index(drop=True), path := Path(name) / f"part{number}{suffix}")
        table = read_table(Path(name) if files > 1 else path)
    people = apply_plan(plan, {"trials": table.frame})[0]["people"]
    for hypothesis in plan.hypothesis:
        found, expected = run_test(hypothesis, people, plan.alpha), results_in(study.root)[hypothesis.id]
        for field in ("statistic", "p", "estimate", "n"):
            assert getattr(found, field) == pytest.approx(expected[field], rel=1e-9)


WORDS = st.text("abcé ,;\"'|\t\n#=", min_size=1, max_size=8).map(lambda text: f"x{text}y")
NUMBERS = st.floats(allow_nan=False, allow_infinity=False, allow_subnormal=False)
ROWS = st.lists(st.tuples(NUMBERS, WORDS, st.integers(-(10**9), 10**9), st.none() | NUMBERS), min_size=2, max_size=12)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    rows=ROWS,
    order=st.permutations("abcd"),
    separator=st.sampled_from(",\t|"),
    encoding=st.sampled_from(["utf-8", "utf-16"]),
)
def test_any_values_come_back_exactly_as_they_were_saved(rows, order, separator, encoding):
    frame = pd.DataFrame(rows, columns=list("abcd")).astype({"c": float, "d": float})[order]
    with tempfile.TemporaryDirectory() as name:
        frame.astype({"c": int}).to_csv(path := Path(name) / "t.csv", index=False, sep=separator, encoding=encoding)
        read = read_table(path).frame.reset_index(drop=True)
    pd.testing.assert_frame_equal(read.astype({"d": float}), frame, check_exact=True)


@settings(max_examples=10, deadline=None, derandomize=True, database=None)
@given(rows=st.permutations(range(72)), columns=st.permutations(list(trials())))
def test_the_codebook_does_not_depend_on_order(rows, columns):
    def entries(frame):
        with tempfile.TemporaryDirectory() as name:
            frame.to_csv(path := Path(name) / "t.csv", index=False)
            return {column.name: column for column in describe(read_table(path), "", "").columns}

    assert entries(trials().iloc[rows][columns]) == entries(trials())
