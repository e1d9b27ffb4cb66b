"""A generated experiment, and one test run on a table."""

import numpy as np
import pandas as pd
import pytest

from ai_scientist_nb.stats.catalogue import run_test
from ai_scientist_nb.study.plan import Hypothesis
from support.studies import PENGUINS


def make_trials():
    """24 people in two unequal groups see 18 items, in three conditions at two times. Some rows are lost."""
    random = np.random.RandomState(7)  # The legacy generator's stream is fixed, and R was given these very numbers.
    index = pd.MultiIndex.from_product([range(24), range(18), ["t1", "t2"]], names=["person", "item", "time"])
    rows = index.to_frame(index=False)
    step = (rows.person + rows.item) % 3
    rows["condition"], rows["group"] = np.array(["a", "b", "c"])[step], np.where(rows.person < 9, "young", "old")
    rows["x"], rows["age"] = random.normal(5, 2, len(rows)), random.normal(40, 9, 24)[rows.person]
    people, items = random.normal(size=(24, 3))[rows.person], random.normal(size=18)[rows.item]
    late = (rows.time == "t2") * (0.3 + 0.5 * people[:, 1])
    signal = people[:, 0] + 0.6 * items + late + step * (0.2 + 0.3 * people[:, 2]) + 0.1 * rows.x + 0.02 * rows.age
    rows["y"] = signal + random.normal(size=len(rows))
    rows["hit"] = 1.0 * (signal - 1.5 + random.logistic(size=len(rows)) > 0)
    rows["hours"] = random.uniform(1, 3, len(rows))
    rows["events"] = 1.0 * random.poisson(rows.hours * np.exp(0.4 * signal))
    return rows[random.uniform(size=len(rows)) > 0.1].reset_index(drop=True)


@pytest.fixture(scope="session")
def trials():
    return make_trials()


@pytest.fixture(scope="session")
def penguins():
    return pd.read_csv(PENGUINS).dropna()


@pytest.fixture(scope="session")
def run():
    def running(table, formula, **fields):
        return run_test(Hypothesis(id="H1", statement="A claim.", formula=formula, **fields), table, 0.05)

    return running
