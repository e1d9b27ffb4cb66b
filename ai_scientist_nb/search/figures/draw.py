"""The figures of a search: its course, its lineage, and the selected method on the test set."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ai_scientist_nb.data.masking import for_print
from ai_scientist_nb.documents.markdown import capitalised
from ai_scientist_nb.search.figures import progress
from ai_scientist_nb.search.record import TEST_PREDICTIONS
from ai_scientist_nb.search.report.labels import SearchLabels, plainly
from ai_scientist_nb.writeup.figures.gallery import Gallery, PendingFigure
from ai_scientist_nb.writeup.figures.panels import dots, lettered, some, thinned
from ai_scientist_nb.writeup.figures.style import wrapped

MOST_PANELS = 6
MOST_CLASSES = 20
MOST_MARKED = 10


def draw(gallery: Gallery) -> None:
    """Add a search's figures to the gallery."""
    entries = SearchLabels(gallery.stage.study)
    for figures in (progress.progress, progress.lineage, _gains, _predictions, _curves):
        for pending in figures(entries):
            gallery.draw(pending)


def _first_targets(entries: SearchLabels) -> tuple[list[str], str]:
    targets = entries.task.targets
    more = f" These are the first {MOST_PANELS} of {len(targets)} targets." if len(targets) > MOST_PANELS else ""
    return targets[:MOST_PANELS], more


def _gains(entries: SearchLabels) -> Iterator[PendingFigure]:
    baselines, (targets, more) = list(entries.final.against), _first_targets(entries)

    def drawn(room: float) -> Figure:
        pairs = [(target, name) for target in targets for name in baselines]
        titles = [capitalised(f"{entries.column(target)}, against the {name} baseline") for target, name in pairs]
        figure, panels = lettered(titles, room * (0.9 + 0.12 * (max(map(len, titles)) // 42)))
        for axes, (target, name) in zip(panels, pairs, strict=True):
            if gain := entries.gain(name, target):
                axes.plot(gain.ci, [0, 0], color="C0")
                axes.plot(gain.value, 0, "o", color="C0", ms=4, mfc="C0" if entries.beats(name, target) else "w")
            axes.axvline(0, color="0.4", linestyle="--", linewidth=0.8, zorder=0)
            axes.set(yticks=[], xlabel=wrapped(f"Difference in {entries.task.metric_title}", 40))
            axes.spines["left"].set_visible(False)
            axes.locator_params(axis="x", nbins=4)
        return figure

    note = (
        f"Points are paired differences on the {entries.task.n_test:,} test cases, and bars are 95% bootstrap "
        "intervals. Right of the dashed line, the selected method did better. "
        f"A filled point is a gain that was shown. Each panel has its own scale.{more}"
    )
    if baselines and len(targets) > 1:  # For one target, the table says it all.
        yield PendingFigure(
            "best.gains", "The selected method against the baselines", note, drawn, [*map(entries.column, targets)]
        )


def _predictions(entries: SearchLabels) -> Iterator[PendingFigure]:
    targets, more = _first_targets(entries)
    classes = entries.task.classes
    targets = [target for target in targets if len(classes.get(target, [])) <= MOST_CLASSES]
    if not (targets and entries.study.has(TEST_PREDICTIONS)):
        return
    rows = pd.read_parquet(entries.study.path(TEST_PREDICTIONS))
    errs = len(targets) == 1 and not classes and rows["predicted"].nunique() > 1
    is_detailed = errs and bool((rows["predicted"] != rows["observed"]).any())

    def drawn(room: float) -> Figure:
        figure, panels = lettered([""] * 3, 2.3 * room, 3) if is_detailed else lettered([""] * len(targets), 2.8 * room)
        if is_detailed:
            _errors_by_prediction(panels[1], rows)
            _concentration(panels[2], rows, 1 if entries.task.metric == "mae" else 2)
        for axes, target in zip(panels, targets, strict=False):
            own = rows[rows["target"] == target]
            _confusion(axes, own, classes[target]) if classes.get(target) else _scatter(axes, own)
            observed = f"Observed {entries.column(target)}" if classes else entries.heading(target)
            axes.set(xlabel=wrapped(observed, 26 if is_detailed else 36), ylabel="Prediction")
        return figure

    if classes:
        note = "Cells count the test cases, and those on the diagonal were classed correctly."
    else:
        note = (
            f"{'(A) ' if is_detailed else ''}Dots are test cases{some(entries.task.n_test)}, crosses are the largest "
            "errors, and the dashed line marks a perfect prediction."
        )
    if is_detailed:
        note += " (B) The median error and its 10th to 90th percentile, in bins of equally many cases."
        note += " (C) The share of all the error that the worst cases make."
    words = [*map(entries.column, targets), *(name for target in targets for name in classes.get(target, []))]
    note += f" *N* = {entries.task.n_test:,}.{more}"
    yield PendingFigure("best.predictions", "The selected method’s predictions on the test set", note, drawn, words)


def _scatter(axes: Axes, rows: pd.DataFrame) -> None:
    """The worst cases are marked, and never thinned out, since faint dots would hide what may set the score."""
    rows = rows[["observed", "predicted"]].astype(float).reset_index(drop=True)
    sizes = (rows["predicted"] - rows["observed"]).abs()
    worst = sizes[sizes > 0].nlargest(min(MOST_MARKED, math.ceil(len(rows) / 100))).index
    shown = thinned(rows.drop(worst))
    dots(axes, shown["observed"], shown["predicted"], len(shown))
    axes.plot(rows["observed"][worst], rows["predicted"][worst], "x", color="C1", ms=4, mew=1)
    ends = [rows["observed"].min(), min(rows["observed"].max(), rows["predicted"].max() + 2 * rows["observed"].std())]
    axes.plot(ends, ends, color="0.3", linestyle="--", linewidth=0.8)
    axes.locator_params(nbins=4)


def _errors_by_prediction(axes: Axes, rows: pd.DataFrame) -> None:
    rows = pd.DataFrame({"predicted": rows["predicted"], "error": rows["predicted"] - rows["observed"]}).astype(float)
    bins = rows.groupby(pd.qcut(rows["predicted"].rank(method="first"), min(10, max(1, len(rows) // 20))))
    low, middle, high = (bins["error"].quantile(share) for share in (0.1, 0.5, 0.9))
    look: dict[str, Any] = {"fmt": "o", "color": "C0", "ms": 3, "linewidth": 1}
    axes.errorbar(bins["predicted"].median(), middle, [middle - low, high - middle], **look)
    axes.axhline(0, color="0.3", linestyle="--", linewidth=0.8)
    axes.set(xlabel="Prediction", ylabel="Prediction − observed")
    axes.locator_params(nbins=4)


def _concentration(axes: Axes, rows: pd.DataFrame, power: int) -> None:
    losses = np.sort(np.abs((rows["predicted"] - rows["observed"]).to_numpy(float)) ** power)[::-1]
    axes.plot(np.arange(1, len(losses) + 1), 100 * losses.cumsum() / losses.sum(), color="C0")
    kind = "squared" if power == 2 else "absolute"
    axes.set(xscale="log", ylim=(0, 102), xlabel="Number of worst cases", ylabel=f"Share of {kind} error (%)")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter("")


def _confusion(axes: Axes, rows: pd.DataFrame, classes: list[str]) -> None:
    counts = pd.crosstab(rows["predicted"].astype(str), rows["observed"].astype(str))
    grid = counts.reindex(index=classes, columns=classes, fill_value=0).to_numpy()
    axes.imshow(grid, aspect="auto", vmin=0)
    names = [for_print(name, "data") for name in classes]
    labels = [wrapped(name if len(name) <= 24 else name[:23] + "…", 24) for name in names]
    is_crowded = max(map(len, labels)) * len(labels) > 30
    axes.set_xticks(range(len(classes)), labels, rotation=90 if is_crowded else 0)
    axes.set_yticks(range(len(classes)), labels)
    if len(classes) * (1 + math.log10(max(grid.max(), 1))) > 32:
        axes.figure.colorbar(axes.images[0], ax=axes, label="Cases")
        return
    for (row, column), count in np.ndenumerate(grid):
        colour = "white" if count > grid.max() / 2 else "black"
        axes.text(column, row, str(count or ""), ha="center", va="center", size=6, color=colour)


def _curves(entries: SearchLabels) -> Iterator[PendingFigure]:
    curves = dict([each for each in entries.winner.curves.items() if len(each[1]) > 1][:4])

    def drawn(room: float) -> Figure:
        figure, panels = lettered([""] * len(curves), 1.9 * room)
        for axes, (name, values) in zip(panels, curves.items(), strict=True):
            axes.plot(range(1, len(values) + 1), values)
            axes.locator_params(axis="x", integer=True)
            axes.set(xlabel="Step", ylabel=wrapped(capitalised(plainly(name)) or "Value", 24))
        return figure

    note = "The method logged these values itself, during its first validation fit. They took no part in its selection."
    if curves:
        yield PendingFigure("best.curves", "Training curves of the selected method", note, drawn, curves)
