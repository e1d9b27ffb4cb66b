"""The figures of an implementation: every run of every variant, and the method's training loss."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from ai_scientist_nb.documents.markdown import capitalised
from ai_scientist_nb.implement.report.labels import ImplementationLabels
from ai_scientist_nb.writeup.figures.gallery import Gallery, PendingFigure
from ai_scientist_nb.writeup.figures.panels import lettered
from ai_scientist_nb.writeup.figures.style import PAGE, wrapped
from ai_scientist_nb.writeup.numbers import spelt

MOST_METRICS = 3
LABEL_LETTERS = 34
# A loss that spans more than this factor gets a logarithmic axis.
WIDE_SPAN = 30


def draw(gallery: Gallery) -> None:
    """Draw an implementation's figures into the gallery."""
    work = ImplementationLabels(gallery.stage.study)
    for sketch in (*_curves(work), *_scores(work)):
        gallery.draw(sketch)


def _scores(work: ImplementationLabels) -> Iterator[PendingFigure]:
    variants, metrics = [each for each in work.record.variants if each.scores], work.metrics[:MOST_METRICS]
    if not (work.method and work.method.scores and len(variants) > 1):
        return
    labels, ours = [wrapped(work.row(variant), LABEL_LETTERS) for variant in variants], work.method.scores
    row = 0.12 + 0.125 * max(1 + label.count("\n") for label in labels)

    def drawn(room: float) -> Figure:
        figure = Figure((PAGE, room * (0.95 + row * len(variants))), layout="constrained")
        panels = figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
        for axes, metric, letter in zip(panels, metrics, "ABC", strict=False):
            for place, variant in enumerate(variants):
                values, summary = [run.metrics[metric.id] for run in variant.runs], variant.scores[metric.id]
                axes.scatter(values, np.full(len(values), place + 0.22), 7, "C0", alpha=0.5, linewidths=0)
                axes.plot(summary.ci or [], [place] * len(summary.ci or []), color="black", linewidth=0.9)
                axes.plot(summary.mean, place, "D", color="black", ms=3)
            axes.axvline(ours[metric.id].mean, color="0.4", linestyle="--", linewidth=0.8, zorder=0)
            axes.locator_params(axis="x", nbins=3)
            name = wrapped(capitalised(work.name(metric)), 66 / len(metrics))
            axes.set_xlabel(f"{name}\n({metric.better} is better)")
            axes.set_title(letter if len(metrics) > 1 else "", loc="left", weight="bold")
        panels[0].set_yticks(range(len(variants)), labels)
        panels[0].set_ylim(len(variants) - 0.5, -0.5)
        return figure

    note = (
        f"Dots are the {spelt(len(work.record.seeds))} seeds’ runs, "
        "and diamonds are means with 95% confidence intervals. "
        "An interval may be narrower than its diamond. The dashed line marks the method."
    )
    if len(variants) < len(work.record.variants):
        note += " A variant with a failed run is left out."
    if work.has_agreeing_seeds:
        note += " Where all seeds agree, there is no interval."
    words = [*labels, *map(work.name, metrics)]
    yield PendingFigure("ablations.scores", "Test scores of the method and its variants", note, drawn, words)


def _curves(work: ImplementationLabels) -> Iterator[PendingFigure]:
    curves = [run.curve for run in (work.method.runs if work.method else []) if len(run.curve) > 1]

    def drawn(room: float) -> Figure:
        figure, (axes,) = lettered([""], 2.1 * room)
        for curve in curves:
            axes.plot(range(1, len(curve) + 1), curve, color="C0", linewidth=0.8, alpha=0.7)
        axes.locator_params(axis="x", integer=True)
        axes.set(xlabel="Logged step", ylabel="Training loss")
        if 0 < WIDE_SPAN * min(map(min, curves)) < max(map(max, curves)):
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
        return figure

    if curves:
        note = "Each line is one seed’s run, as the project logged it."
        yield PendingFigure("method.curves", "The training loss of the method", note, drawn)
