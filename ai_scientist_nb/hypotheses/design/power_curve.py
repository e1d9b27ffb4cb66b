"""The figure of a plan's power."""

import io

from ai_scientist_nb.stats.effect_sizes import POWER_SCALES
from ai_scientist_nb.study.results import Power

ACROSS = 3


def power_curve(powers: dict[str, Power]) -> bytes | None:
    """Return a PNG, with a panel for each kind of horizontal axis. Hypotheses with the same curve share a line."""
    from matplotlib.figure import Figure

    panels: dict[str, dict[tuple[tuple[float, float], ...], list[str]]] = {}
    for name, found in powers.items():
        if found.curve:
            axis = f"true effect ({POWER_SCALES[found.effect].label})" if found.detectable else "total sample size"
            panels.setdefault(axis, {}).setdefault(tuple(found.curve), []).append(name)
    if not panels:
        return None
    across, down = min(ACROSS, len(panels)), -(-len(panels) // ACROSS)
    figure, image = Figure((6.5, 2.6 * down), layout="constrained"), io.BytesIO()
    for place, (axis, curves) in enumerate(panels.items()):
        axes = figure.add_subplot(down, across, place + 1, xlabel=axis, ylabel="" if place % across else "power")
        axes.axhline(next(iter(powers.values())).power, color="grey", linestyle="--", linewidth=0.8)
        lines = [axes.plot(*zip(*curve, strict=True), marker=".")[0] for curve in curves]
        axes.legend(lines, map(", ".join, curves.values()), frameon=False, fontsize=8, loc="lower right")
        axes.set_ylim(0, 1.02)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(image, format="png", dpi=200)
    return image.getvalue()
