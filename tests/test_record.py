import base64
import io
import json
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from matplotlib.figure import Figure
from PIL import Image

from ai_scientist_nb import record
from ai_scientist_nb.errors import BadInput


def recorded(call, *arguments, **options):
    with record.captured() as items:
        call("x", *arguments, **options)
    (item,) = json.loads(json.dumps(items, allow_nan=False))
    return item


def test_it_imports_no_large_library_and_prints_outside_a_notebook():
    code = "import sys; from ai_scientist_nb import record; record.value('n', 2019, label='year'); print(*sys.modules)"
    shown, modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.splitlines()
    assert shown == "year: 2019"
    assert {"numpy", "pandas", "pydantic", "IPython", "matplotlib"}.isdisjoint(modules.split())


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (np.int64(165), 165),
        (np.float32(0.5), 0.5),
        (np.array([3]), 3),
        (pd.Series([2.5]), 2.5),
        (Decimal("1.25"), 1.25),
        (np.True_, "yes"),
        (np.str_("Gentoo"), "Gentoo"),
        (pd.Timestamp("2019-03-04"), "2019-03-04"),
        (np.datetime64("2019-03-04T00:00:00.000000000"), "2019-03-04"),
    ],
)
def test_a_scalar_of_any_library_is_stored_as_a_plain_one(given, stored):
    value = recorded(record.value, given)["value"]
    assert (value, type(value)) == (stored, type(stored))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: record.value("x", np.nan), "the value is nan"),
        (lambda: record.value("x", pd.NA), "the value is <NA>"),
        (lambda: record.value("x", np.inf), "the value is inf"),
        (lambda: record.value("x", pd.Series([1, 2])), "record.table"),
        (lambda: record.value("x", pd.Series([1, 2]).mean), "not a method"),
        (lambda: record.value("mean age", 1), "starts with a letter"),
        (lambda: record.value("a.b", 1), "starts with a letter"),
        (lambda: record.value("study", 1), "uses that name itself"),
        (lambda: record.value(3, "n"), "takes a name first"),
        (lambda: record.estimate("x", 0.6, ci=(-0.8, -0.2)), "outside its interval"),
        (lambda: record.estimate("x", -0.5, scale="ratio"), "not its logarithm"),
        (lambda: record.estimate("x", 1, ci=(0, np.nan)), "a limit of ci is nan"),
        (lambda: record.estimate("x", 1, ci=0.3), "two numbers"),
        (lambda: record.estimate("x", 1, p=5), "from 0 to 1"),
        (lambda: record.estimate("x", 1, scale="log"), "choose"),
        (lambda: record.table("x", [[1]]), "DataFrame or Series"),
        (lambda: record.table("x", pd.DataFrame()), "0 cells"),
        (lambda: record.figure("x", None), "not a NoneType"),
        (lambda: record.figure("x", Figure()), "before plt.show"),
    ],
)
def test_what_cannot_be_printed_is_refused_with_the_reason(call, message):
    with pytest.raises(BadInput, match=message):
        call()


def test_an_interval_may_be_a_row_of_a_table_and_may_have_no_end():
    assert recorded(record.estimate, 2, ci=pd.DataFrame([[1, np.inf]]))["ci"] == [1, None]


def test_a_table_keeps_its_text_and_an_index_that_means_something():
    frame = pd.DataFrame({"arm": ["a", "a", "b"], "dose": [1.0, 3.0, np.nan], "note": ["007", "12 (5%)", None]})
    assert recorded(record.table, frame[::-1])["rows"] == [["b", None, None], ["a", 3, "12 (5%)"], ["a", 1, "007"]]
    summary = recorded(record.table, frame.groupby("arm").agg({"dose": ["mean", "size"]}))
    assert (summary["columns"], summary["rows"]) == (["arm", "dose mean", "dose size"], [["a", 2, 2], ["b", None, 1]])
    assert recorded(record.table, pd.Series([7, 9], [2019, 2020]))["rows"] == [[2019, 7], [2020, 9]]


def test_a_figure_is_found_from_its_axes_or_its_grid():
    seaborn = pytest.importorskip("seaborn")
    panels = Figure((3, 1)).subplots(1, 2)
    panels[1].set_xlabel("Days")
    assert "Days" in recorded(record.figure, panels)["texts"]
    grid = seaborn.FacetGrid(pd.DataFrame({"arm": ["drug"]}), col="arm", height=1)
    assert "arm = drug" in recorded(record.figure, grid)["texts"]


def test_a_call_shows_what_it_records_and_stores_it_in_the_output():
    axes = Figure((2, 1)).subplots()
    InteractiveShell.instance()
    try:
        with capture_output() as shown:
            record.estimate("hr", 0.6, ci=(0.43, 0.83), p=0.002, scale="ratio", label="hazard ratio")
            record.figure("empty", axes)
    finally:
        InteractiveShell.clear_instance()
    estimate, figure = (output.data for output in shown.outputs)
    assert estimate["text/plain"] == "hazard ratio: 0.6, 95% CI [0.43, 0.83], p = 0.002"
    assert estimate[record.MIME]["ci"] == [0.43, 0.83]
    width = Image.open(io.BytesIO(base64.b64decode(figure["image/png"]))).width
    assert figure[record.MIME]["inches"] == pytest.approx(width / 300, abs=0.01)


def test_a_log_axis_has_readable_ticks_where_mathtext_is_off():
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"text.parse_math": False}), record.captured() as items:
        axes = Figure().subplots()
        axes.loglog([1, 1000], [2, 6])
        record.figure("curve", axes)
    assert {"100", "3"} <= set(items[0]["texts"]) and "mathdefault" not in str(items[0]["texts"])
