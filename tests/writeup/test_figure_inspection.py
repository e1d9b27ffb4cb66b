import numpy as np
import pytest
from matplotlib.figure import Figure

from ai_scientist_nb.writeup.figures.inspection import faults
from ai_scientist_nb.writeup.figures.style import styled

X = np.linspace(0, 10, 60)
NAMES = [f"a long name for group {n}" for n in range(9)]


def sound():
    figure = Figure((4, 3), layout="constrained")
    axes = figure.subplots()
    axes.plot(X, X**2, "o", label="first")
    axes.set(xlabel="Time (s)", ylabel="Mass (g)")
    return figure, axes


def no_layout(figure, axes):
    figure.set_layout_engine("none")
    axes.set_position((0.02, 0.2, 0.9, 0.7))


def empty_second_panel(figure, axes):
    other = figure.add_axes((0.3, 0.6, 0.2, 0.3), xlabel="Time (s)", ylabel="Mass (g)")
    other.axhline(0.5)


def all_missing(figure, axes):
    axes.lines[0].set_ydata(np.full(len(X), np.nan))


BROKEN = {
    "no x label": (lambda _, axes: axes.set_xlabel(""), "no label on its x axis"),
    "no y label": (lambda _, axes: axes.set_ylabel(" "), "no label on its y axis"),
    "no unit": (lambda _, axes: axes.set_ylabel("Mass"), "no unit for Mass, which is in g"),
    "label off the edge": (no_layout, "is cut off"),
    "title too long": (lambda _, axes: axes.set_title("a title that goes on " * 8), "is cut off"),
    "crowded ticks": (lambda _, axes: axes.set_xticks(range(9), NAMES), "overlap"),
    "notes on each other": (lambda _, axes: [axes.text(2, 60, word) for word in ("peak", "outlier")], "overlap"),
    "clipped note": (lambda _, axes: axes.text(9.5, 20, "a note past the axes", clip_on=True), "is cut off"),
    "empty panel": (empty_second_panel, "Panel 2 is empty"),
    "only missing values": (all_missing, "is empty"),
    "data beyond the limits": (lambda _, axes: axes.set_xlim(20, 30), "no data within its limits"),
    "legend on the data": (lambda _, axes: axes.legend(loc="lower left", borderpad=2), "legend that covers data"),
    "no legend": (lambda _, axes: axes.plot(X, X, label="second"), "no legend"),
    "tiny text": (lambda _, axes: axes.tick_params(labelsize=3), "smaller than"),
    "no font": (lambda _, axes: axes.set_xlabel("\U00016e40 (s)"), "No installed font"),
    "nothing at all": (lambda figure, _: figure.clear(), "no panel"),
}
FINE = {
    "as it is": lambda *_: None,
    "slanted ticks": lambda _, axes: axes.set_xticks(range(9), NAMES, rotation=45, ha="right"),
    "legend in a clear corner": lambda _, axes: axes.legend(loc="upper left"),
    "log axis": lambda _, axes: axes.set_yscale("log"),
    "colour bar": lambda figure, axes: figure.colorbar(axes.scatter(X, X, c=X), label="Depth (m)"),
    "label for the whole figure": lambda figure, axes: (axes.set_xlabel(""), figure.supxlabel("Time (s)")),
    "second scale": lambda _, axes: (twin := axes.twinx(), twin.bar(X, X), twin.set_ylabel("Count")),
}


def faults_after(change):
    with styled():
        figure, axes = sound()
        change(figure, axes)
        return faults(figure, {"mass": "g", "time": "s"})


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_figure_is_caught_for_the_right_reason(name):
    change, reason = BROKEN[name]
    assert any(reason in fault for fault in faults_after(change))


@pytest.mark.parametrize("name", FINE)
def test_a_sound_figure_passes(name):
    assert faults_after(FINE[name]) == []
