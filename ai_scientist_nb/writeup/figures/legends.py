"""Put each legend where it hides nothing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

CORNERS = ("upper right", "upper left", "lower right", "lower left")
# Narrower axes, in inches, have no room to give to a legend at their side.
ROOMY = 4


def place_legends(figure: Figure) -> None:
    """Move each legend into a clear corner of its axes. Failing that it goes beside them, or above narrow ones."""
    legends = {axes: legend for axes in figure.axes if (legend := axes.get_legend())}
    for legend in legends.values():
        legend.set_visible(False)
    if legends:
        figure.draw_without_rendering()
    for axes, legend in legends.items():
        look = {"title": legend.get_title().get_text(), "alignment": "left"}
        for place, must_be_clear in _places(axes, len(legend.get_texts())):
            box = axes.legend(**look, **place).get_window_extent()
            if _is_clear(axes, box) if must_be_clear else box.width <= axes.bbox.width / (1 if "ncols" in place else 3):
                break


def _places(axes: Axes, entries: int) -> Iterator[tuple[dict[str, Any], bool]]:
    yield from (({"loc": corner}, True) for corner in CORNERS)
    outside = {"borderpad": 0, "borderaxespad": 0}
    if axes.bbox.width > ROOMY * axes.figure.dpi:
        yield {"loc": "upper left", "bbox_to_anchor": (1.02, 1), **outside}, False
    for columns in range(entries, 0, -1):
        yield {"loc": "lower left", "bbox_to_anchor": (0, 1.01), "ncols": columns, **outside}, False


def _is_clear(axes: Axes, box: Bbox) -> bool:
    if box.width > axes.bbox.width / 2 or box.height > axes.bbox.height / 2:
        return False
    box = box.padded(0.03 * axes.figure.dpi)
    for line in axes.lines:
        if line.get_transform().transform_path(line.get_path()).intersects_bbox(box, filled=False):
            return False
    for each in axes.collections:
        if isinstance(each, PathCollection):
            if box.count_contains(each.get_offset_transform().transform(np.ma.filled(each.get_offsets(), np.nan))):
                return False
        elif any(each.get_transform().transform_path(path).intersects_bbox(box) for path in each.get_paths()):
            return False
    return not any(patch.get_window_extent().overlaps(box) for patch in axes.patches)
