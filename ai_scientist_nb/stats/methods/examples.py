"""Example data, on which the common checks in `ai_scientist_nb.testing` try a method."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

BY_PERSON = {"subject": "person"}


def trials() -> pd.DataFrame:
    """Return an experiment in which 24 people of two groups see six items, in three conditions at two times.

    The outcomes are `y`, a `rating` with ties, a `hit` of 0 or 1, and a count of `events` in some `hours`. A few
    rows are lost.
    """
    random = np.random.RandomState(7)  # The legacy generator's stream is the same in every release.
    index = pd.MultiIndex.from_product([range(24), range(6), ["t1", "t2"]], names=["person", "item", "time"])
    rows = index.to_frame(index=False)
    step = (rows.person + rows.item) % 3
    rows["condition"], rows["group"] = np.array(["a", "b", "c"])[step], np.where(rows.person < 9, "young", "old")
    rows["x"], rows["age"] = random.normal(5, 2, len(rows)), random.normal(40, 9, 24)[rows.person]
    people, items = random.normal(size=(24, 2))[rows.person], random.normal(size=6)[rows.item]
    signal = people[:, 0] + 0.6 * items + (rows.time == "t2") * (0.4 + 0.6 * people[:, 1]) + 0.2 * step + 0.1 * rows.x
    rows["y"] = signal + random.normal(size=len(rows))
    rows["rating"], rows["hit"] = rows.y.round(), 1.0 * (signal - 0.8 + random.logistic(size=len(rows)) > 0)
    rows["hours"] = random.uniform(1, 3, len(rows))
    rows["events"] = 1.0 * random.poisson(rows.hours * np.exp(0.4 * signal))
    return rows[random.uniform(size=len(rows)) > 0.05].reset_index(drop=True)


@dataclass(frozen=True)
class MethodExample:
    """A hypothesis that a method can test: its formula, its other fields, and a table with no missing values."""

    formula: str
    fields: dict[str, Any] = field(default_factory=dict)
    # The tested column, if it has two labels whose swapping turns the estimate round.
    labels: str | None = None
    # The columns whose units make no difference to the test or its effect size.
    units: tuple[str, ...] = ("y", "rating", "x", "age", "hours")
    table: pd.DataFrame = field(default_factory=trials)
    # The relative error that the fit may leave, which is larger where it is found by a search.
    tolerance: float = 1e-8
