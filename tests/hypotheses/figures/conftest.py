import numpy as np
import pandas as pd
import pytest
from support import stress

PEOPLE = 36


def trials(seed=1):
    """Each person does every dose and cue twice."""
    random = np.random.default_rng(seed)
    rows = pd.MultiIndex.from_product([range(PEOPLE), [0, 5, 10], ["left", "right"], [1, 2]]).to_frame(index=False)
    rows.columns = ["subject", "dose", "cue", "repeat"]
    rows["arm"], rows["load"] = np.where(rows.subject % 2, "treated", "control"), random.normal(size=len(rows))
    own = random.normal(size=PEOPLE)[rows.subject]
    rows["time_ms"] = 500 + 40 * own + 6 * rows.dose + 25 * (rows.cue == "left") + 15 * rows.load
    rows["time_ms"] += random.normal(0, 30, len(rows))
    rows["correct"] = (random.random(len(rows)) < 1 / (1 + np.exp(-1 - own + 0.15 * rows.dose))).astype(int)
    return rows


def people(count=180, seed=2):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame({"arm": random.choice(["control", "treated"], count), "age_years": random.normal(40, 9, count)})
    rows["site"] = random.choice(["north", "south", "west"], count)
    rows["before_kg"] = 60 + 0.4 * rows.age_years + 4 * (rows.arm == "treated") + random.normal(0, 5, count)
    rows["after_kg"] = rows.before_kg + 3 * (rows.site == "west") + random.normal(0, 3, count)
    rows["visits"] = random.poisson(np.exp(rows.age_years / 35))
    rows["cured"] = np.where(random.random(count) < 1 / (1 + np.exp((rows.age_years - 42) / 6)), "yes", "no")
    return rows


@pytest.fixture(scope="session")
def example_tables():
    return {"people": people(), "trials": trials()}


@pytest.fixture(scope="session")
def study_of(tmp_path_factory):
    return lambda *given: stress.study_of(tmp_path_factory.mktemp("figures"), *given)
