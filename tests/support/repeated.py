"""Invented tables whose rows repeat within units, under names that mean nothing or are in another language."""

import numpy as np
import pandas as pd

COLUMNS = ["unit", "age", "sex", "visit", "marker", "region", "y"]
NAMINGS = {
    "meaningless": dict(zip(COLUMNS, ["v1", "v2", "v3", "v4", "v5", "v6", "v7"], strict=True)),
    "finnish": dict(zip(COLUMNS, ["tunnus", "ikä", "sukupuoli", "käynti", "arvo", "alue", "tulos"], strict=True)),
}


def visits(units=80, seed=0):
    """Two to eight visits of each unit. `y` is a coin that is tossed once for the unit, so nothing predicts it."""
    random = np.random.default_rng(seed)
    sizes = random.integers(2, 9, units)
    unit = np.repeat(np.arange(units), sizes)
    rows = {
        "unit": unit + 1.0,
        "age": random.normal(55, 12, units).round()[unit],
        "sex": random.choice(["f", "m"], units)[unit],
        "visit": np.concatenate([np.arange(size, dtype=float) for size in sizes]),
        "marker": random.normal(size=units)[unit] + random.normal(0, 0.3, len(unit)),
        "region": random.choice(list("ABCDE"), len(unit)),
        "y": random.integers(2, size=units)[unit].astype(float),
    }
    return pd.DataFrame(rows)
