"""Find what a reader would mind in a figure, whoever drew it."""

import re
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox

from ai_scientist_nb.documents import fonts

SMALLEST_POINTS = 5
SLACK_PIXELS = 1
NUMBER = re.compile(r"[-−+$]?[\d.,]+(e[-−+]?\d+)?%?|\$\\mathdefault.*")


def faults(figure: Figure, units: Mapping[str, str] | None = None) -> list[str]:
    """List what a reader would mind in a figure. `units` gives the unit that must go with each quantity's name."""
    FigureCanvasAgg(figure)
    figure.draw_without_rendering()
    panels = [axes for axes in figure.axes if axes.get_visible() and axes.get_label() != "<colorbar>"]
    found = [] if panels else ["The figure has no panel."]
    for number, axes in enumerate(panels, 1):
        where = f"Panel {number}" if len(panels) > 1 else "The panel"
        found += [f"{where} {fault}." for fault in _in_panel(axes, units or {})]
    return list(dict.fromkeys([*found, *_in_texts(figure)]))


def _in_panel(axes: Axes, units: Mapping[str, str]) -> Iterator[str]:
    points = _points(axes)
    shown = points[[axes.bbox.padded(1).contains(*point) for point in points]] if len(points) else points
    if not axes.axison:
        return
    if not (len(shown) or axes.images or any(isinstance(each, QuadMesh) for each in axes.collections)):
        yield "shows no data within its limits" if len(points) else "is empty"
    if min(axes.bbox.size) < 0.15 * axes.figure.dpi:
        yield "is squeezed to almost nothing"
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        label, ticks = " ".join(_label(axes, name).split()), [text.get_text() for text in _tick_labels(axis)]
        if not label and ticks and all(map(NUMBER.fullmatch, ticks)):
            yield f"has no label on its {name} axis"
        for quantity, unit in units.items():
            if label.casefold().replace("_", " ") in (quantity.casefold(), f"mean {quantity.casefold()}"):
                yield f"gives no unit for {label}, which is in {unit}"
    legend = axes.get_legend()
    if legend and legend.get_visible() and sum(legend.get_window_extent().contains(*p) for p in shown) > 2:
        yield "has a legend that covers data"
    series = [label for label in axes.get_legend_handles_labels()[1] if label.strip()]
    if len(series) > 1 and not cast(Figure, axes.get_figure(root=True)).findobj(Legend):
        yield "has several named series, but no legend"


def _label(axes: Axes, name: str) -> str:
    """Its own, or one that serves it too: a sibling's on a shared axis, or the figure's."""
    siblings = [axes, *getattr(axes, f"get_shared_{name}_axes")().get_siblings(axes)]
    labels = [getattr(each, f"get_{name}label")() for each in siblings]
    return next(filter(str.strip, [*labels, getattr(axes.get_figure(root=True), f"get_sup{name}label")()]), "")


def _points(axes: Axes) -> np.ndarray:
    """Where there are data, in pixels. Reference lines are not in data coordinates, and so do not count."""
    found = [np.empty((0, 2))]
    for line in axes.lines:
        if line.get_visible() and line.get_transform().contains_branch(axes.transData):
            found.append(line.get_transform().transform(np.asarray(line.get_xydata())))
    for each in (each for each in axes.collections if each.get_visible()):
        if isinstance(each, PathCollection) or len(np.asarray(each.get_offsets())) > 1:
            found.append(each.get_offset_transform().transform(np.ma.filled(each.get_offsets(), np.nan)))
        else:
            found += [each.get_transform().transform(path.vertices) for path in each.get_paths()[:200]]
    found += [np.asarray(patch.get_verts()).reshape(-1, 2) for patch in axes.patches if patch.get_visible()]
    points = np.concatenate(found)
    points = points[np.isfinite(points).all(axis=1)]
    return points[:: 1 + len(points) // 5000]


def _tick_labels(axis: Axis) -> list[Text]:
    """Those that are drawn: Matplotlib keeps others beyond the limits."""
    low, high = sorted(axis.get_view_interval())
    slack = 1e-9 * (high - low)
    ticks = [*axis.get_major_ticks(), *axis.get_minor_ticks()] if axis.get_visible() and axis.axes.axison else []
    inside = [tick for tick in ticks if tick.get_visible() and low - slack <= tick.get_loc() <= high + slack]
    return [text for tick in inside for text in (tick.label1, tick.label2) if text.get_visible() and text.get_text()]


def _texts(artist: Any) -> Iterator[Text]:
    if not artist.get_visible():
        return
    if isinstance(artist, Axis):
        yield from [*_tick_labels(artist), artist.label, artist.get_offset_text()] if artist.axes.axison else []
    elif isinstance(artist, Text):
        yield artist
    else:
        for child in artist.get_children():
            yield from _texts(child)


def _in_texts(figure: Figure) -> Iterator[str]:
    texts = [text for text in dict.fromkeys(_texts(figure)) if text.get_text().strip()]
    boxes = {text: Text.get_window_extent(text).padded(-SLACK_PIXELS) for text in texts}
    for text, box in boxes.items():
        clip = text.get_clip_box() if text.get_clip_on() else None
        if not (_holds(figure.bbox, box) and (clip is None or _holds(clip, box))):
            yield f"The text {_quoted(text)} is cut off."
        if float(text.get_fontsize()) < SMALLEST_POINTS:
            yield f"Some text is smaller than {SMALLEST_POINTS} points."
    clashes = (pair for pair in combinations(texts, 2) if boxes[pair[0]].overlaps(boxes[pair[1]]))
    if clash := next((p for p in clashes if _outline(p[0], boxes).intersects_path(_outline(p[1], boxes))), None):
        yield f"The texts {_quoted(clash[0])} and {_quoted(clash[1])} overlap."
    if (coverage := fonts.coverage(text.get_text() for text in texts)).missing:
        yield coverage.advice("the figure")


def _holds(outer: Any, box: Bbox) -> bool:
    return bool(outer.contains(box.x0, box.y0) and outer.contains(box.x1, box.y1))


def _outline(text: Text, boxes: Mapping[Text, Bbox]) -> Path:
    """A slanted label's own rectangle, since the upright boxes of its neighbours always overlap."""
    angle, box = text.get_rotation(), boxes[text]
    text.set_rotation(0)
    width, height = Text.get_window_extent(text).padded(-SLACK_PIXELS).size
    text.set_rotation(angle)
    place = Affine2D().translate(-0.5, -0.5).scale(width, height).rotate_deg(angle).translate(*box.get_points().mean(0))
    return Path.unit_rectangle().transformed(place)


def words_in(figure: Figure) -> list[str]:
    """Return every text that the figure shows."""
    figure.draw_without_rendering()
    return [text.get_text() for text in _texts(figure)]


def _quoted(text: Text) -> str:
    return f"“{' '.join(text.get_text().split())[:40]}”"
