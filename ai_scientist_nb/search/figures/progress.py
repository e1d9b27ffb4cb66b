"""How a search went: which candidates were built on which and how each did, and the course of a long search."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ai_scientist_nb.search.record import STRONG, Candidate
from ai_scientist_nb.search.report.labels import SearchLabels, shortened
from ai_scientist_nb.writeup.figures.gallery import PendingFigure
from ai_scientist_nb.writeup.figures.style import PAGE, wrapped

MOST_IN_LINEAGE, FEWEST_IN_PROGRESS = 30, 16
LONGEST_LABEL = 52
# For each origin: its name in a legend, its marker and its colour.
MARKS = {
    "user": ("The authors’", "P", "C3"),
    "initial": ("Initial idea", "o", "C0"),
    "builds": ("Builds on the best", "s", "C1"),
    "explores": ("New direction", "D", "C2"),
    "ensemble": ("Ensemble", "*", "C4"),
    "baseline": ("Baseline", "h", "0.4"),
}


def _legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    named = dict(zip(labels, handles, strict=True))
    figure.legend(named.values(), named, loc="outside upper center", ncols=min(4, len(named)))


def _limits(entries: SearchLabels, scores: list[float]) -> tuple[float, float]:
    """From the best score to the worst that is no outlier, or else one bad method would flatten all the others."""
    sign = -1 if entries.task.higher_is_better else 1
    baselines = {c.id: sign * c.validation for c in entries.search.ranking if c.origin == "baseline" and c.validation}
    losses = [sign * score for score in scores]
    best = min([*losses, *baselines.values()])
    usual = max(float(np.median(losses)), baselines.get(STRONG, best))
    worst = max(each for each in [*losses, *baselines.values()] if each <= best + 5 * (usual - best) or usual == best)
    margin = 0.08 * (worst - best or abs(best) or 1)
    low, high = sorted([sign * (best - margin), sign * (worst + margin)])
    return low, high


def progress(entries: SearchLabels) -> Iterator[PendingFigure]:
    """Yield the figure of the scores in the order that they came, if there are too many to follow by name."""
    search = entries.search
    scored = {n: each.validation for n, each in enumerate(search.entrants, 1) if each.validation is not None}
    if len(scored) < FEWEST_IN_PROGRESS:
        return
    low, high = _limits(entries, list(scored.values()))
    baselines = [each for each in search.candidates if each.origin == "baseline" and each.validation is not None]
    beyond = [each for each in baselines if not low <= (each.validation or 0) <= high]

    def drawn(room: float) -> Figure:
        figure = Figure((PAGE, 2.8 * room), layout="constrained")
        axes, worst = figure.subplots(), low if entries.task.higher_is_better else high
        for place, each in enumerate(search.entrants, 1):
            label, marker, colour = MARKS[each.origin]
            if place > 1 and each.round != search.entrants[place - 2].round:
                axes.axvline(place - 0.5, color="0.85", linewidth=0.6, zorder=0)
            if place not in scored:
                axes.plot(place, worst, "x", color="0.3", ms=4, clip_on=False, label="Failed")
            elif low <= scored[place] <= high:
                axes.plot(place, scored[place], marker, color=colour, ms=4.5, label=label)
            else:
                axes.plot(place, worst, marker, color=colour, mfc="w", ms=4.5, clip_on=False, zorder=3)
        so_far = list(accumulate(scored.values(), max if entries.task.higher_is_better else min))
        steps = [*scored, len(search.entrants) + 0.5], [*so_far, so_far[-1]]
        axes.step(*steps, where="post", color="black", linewidth=0.8, zorder=1, label="Best so far")
        for each in (each for each in baselines if each not in beyond):
            look = "--" if each.id == STRONG else ":"
            label = f"{each.id.title()} baseline"
            axes.axhline(each.validation or 0, color="0.4", linestyle=look, linewidth=0.8, label=label)
        axes.set(xlim=(0.5, len(search.entrants) + 0.5), ylim=(low, high), xlabel="Candidate, in the order tried")
        axes.set_ylabel(wrapped(f"Validation {entries.task.metric_title}", 30))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        _legend(figure, axes)
        return figure

    notes = [f"{'Higher' if entries.task.higher_is_better else 'Lower'} is better."]
    if any(each.round for each in search.entrants):
        notes.append("Grey lines divide the rounds.")
    if any(not low <= s <= high for s in scored.values()):
        notes.append("Open symbols at the edge are off the scale.")
    notes += [f"The {each.id} baseline, at {entries.validated(each)}, is off the scale." for each in beyond]
    title = "Validation scores over the course of the search"
    yield PendingFigure("search.progress", title, " ".join(notes), drawn, [entries.task.metric_title])


def _family(entries: SearchLabels) -> list[Candidate]:
    """Everyone if they fit, and otherwise the best with their ancestors."""
    search, kept = entries.search, set[str]()
    for each in (entries.winner, *search.ranking, *search.entrants):
        if each.origin != "baseline" and len(more := kept | search.ancestry(each.id)) <= MOST_IN_LINEAGE:
            kept = more
    return [each for each in search.candidates if each.id in kept]


def lineage(entries: SearchLabels) -> Iterator[PendingFigure]:
    """Yield the figure of each candidate's descent and its gain over a baseline, if two or more have a score."""
    family = _family(entries)
    baselines = [each for each in entries.search.ranking if each.origin == "baseline"]
    rival = min(baselines, key=lambda each: each.id != STRONG, default=None)
    if rival is None or sum(each.validation is not None for each in family) < 2:
        return
    labels = [wrapped(shortened(entries.row(each), LONGEST_LABEL), 200) for each in family]
    has_descent = any(each.origin == "builds" for each in family)

    def drawn(room: float) -> Figure:
        figure = Figure((PAGE, room * (1 + 0.19 * len(family))), layout="constrained")
        widths = [1, 1.6] if has_descent else [1]
        panels = figure.subplots(1, len(widths), sharey=True, squeeze=False, width_ratios=widths)[0]
        _gains(panels[-1], entries, family, rival)
        if has_descent:
            _descent(panels[0], family)
        for axes, letter in zip(panels, "AB", strict=False):
            axes.set_title(letter if has_descent else "", loc="left", weight="bold")
            axes.tick_params(axis="y", length=0)
            axes.spines["left"].set_visible(False)
            axes.grid(axis="y", color="0.93", linewidth=0.5)
            axes.set_axisbelow(True)
        panels[0].set_yticks(range(len(family)), labels)
        panels[0].set_ylim(len(family) - 0.5, -0.5)
        for tick, each in zip(panels[0].get_yticklabels(), family, strict=True):
            tick.set_fontweight("bold" if each.id == entries.winner.id else "normal")
        return figure

    notes = (
        ["(A) Lines join a method to those that it was built on; round 0 is the first ideas. (B)"]
        if has_descent
        else []
    )
    notes.append(f"Large marks are gains in validation {entries.metric} over the {rival.id} baseline.")
    notes += ["Small dots are the gains in each fold."] if rival.by_fold else []
    notes.append("Any arrowhead is off the scale.")
    notes += ["A cross marks a failure."] if any(each.failure for each in family) else []
    notes += ["The selected method is in bold."] if entries.winner in family else []
    if any(each not in family for each in entries.search.entrants):
        notes.append("Only the best and their forebears are shown.")
    yield PendingFigure("search.lineage", "The candidates, in the order tried", " ".join(notes), drawn, labels)


def _descent(axes: Axes, family: list[Candidate]) -> None:
    rounds = sorted({each.round for each in family if each.origin != "ensemble"})
    at = {c.id: (len(rounds) if c.origin == "ensemble" else rounds.index(c.round), n) for n, c in enumerate(family)}
    ease = (1 - np.cos(np.linspace(0, np.pi, 24))) / 2
    for each in family:
        (x, y), (_, marker, colour) = at[each.id], MARKS[each.origin]
        for from_x, from_y in (at[name] for name in each.parents if name in at):
            axes.plot(np.linspace(from_x, x, 24), from_y + (y - from_y) * ease, color="0.55", linewidth=0.7)
        axes.plot(x, y, "x" if each.failure else marker, color="0.3" if each.failure else colour, ms=4.5, zorder=3)
    axes.set_xticks(range(len(rounds)), list(map(str, rounds)))
    axes.set(xlim=(-0.3, max(x for x, _ in at.values()) + 0.3), xlabel="Round")


def _gains(axes: Axes, entries: SearchLabels, family: list[Candidate], rival: Candidate) -> None:
    """A very poor method is put at the edge, or it would flatten the rest."""
    sign = 1 if entries.task.higher_is_better else -1
    gains, theirs = {}, [rival.validation or 0, *rival.by_fold]
    for place, each in enumerate(family):
        if each.validation is not None:
            gains[place] = sign * np.array(
                [a - b for a, b in zip([each.validation, *each.by_fold], theirs, strict=False)]
            )
    every, usual = np.concatenate(list(gains.values())), np.median([np.abs(each).max() for each in gains.values()])
    low, high = min(0, max(every.min(), -4 * usual)), max(0, every.max())
    margin = 0.06 * (high - low or 1)
    for place, each in enumerate(family):
        _, marker, colour = MARKS[each.origin]
        if place not in gains:
            axes.plot(low - margin / 2, place, "x", color="0.3", ms=4)
            continue
        for number, gain in enumerate(gains[place]):
            look = {"ms": 2.5, "alpha": 0.5, "mew": 0} if number else {"ms": 5, "zorder": 3}
            shape = "<" if gain < low else "o" if number else marker
            axes.plot(max(gain, low - margin / 2), place, shape, color=colour, **look)
    axes.axvline(0, color="0.4", linestyle="--", linewidth=0.8, zorder=0)
    axes.set_xlim(low - margin, high + margin)
    axes.set_xlabel(wrapped(f"Gain in {entries.task.metric_title} over the {rival.id} baseline", 44))
    axes.locator_params(axis="x", nbins=5)
