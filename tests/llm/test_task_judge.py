"""The judge of `benchmarks/tasks.py`, on which the built-in model's score rests."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

JUDGE = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "task_judge.py"))
MEANS = {"shows": pd.Series({"lunch": 15.965, "dinner": 18.39})}
BEST = {"names": ["Sat"], "among": pd.Series(["Sat", "Sun"])}


@pytest.mark.parametrize(
    ("answer", "shown", "is_right"),
    [
        ({"shows": np.int64(11)}, "np.int64(11)", True),
        ({"shows": np.int64(11)}, "a 2\nb 2\nc 11\nd 14\ne 13", False),
        ({"shows": 0.6434}, "r = 0.64", True),
        ({"shows": 0.6434}, "r = 0.6", False),
        ({"shows": 0.6434}, "r = 0.6441", False),
        ({"shows": 0.6434}, "0.6434 " + "0.1 " * 20, False),
        ({"shows": [9.824, 0.00736]}, "9.82", False),
        (MEANS, "time\nDinner 18.390\nLunch 15.965", True),
        (MEANS, "time\nDinner 15.965\nLunch 18.390", False),
        (BEST, "'Sat'", True),
        (BEST, "Sat 260\nSun 247", False),
    ],
)
def test_only_the_answer_itself_passes(answer, shown, is_right):
    assert JUDGE["is_right"](answer | {"text": ""}, [shown], []) == is_right


def test_a_figure_must_have_each_column_on_its_own_axis():
    (figure := Figure()).subplots().scatter([1, 2], [3, 4])
    marks = [JUDGE["marks_in"](figure)]
    assert JUDGE["is_right"]({"draws": {"x": [1, 2], "y": [3, 4]}}, [], marks)
    assert not JUDGE["is_right"]({"draws": {"x": [3, 4], "y": [1, 2]}}, [], marks)
