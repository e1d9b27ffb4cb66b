"""Structure is planted in a table, and then sought in the copy on which custom code is developed."""

import numpy as np
import pandas as pd
import pytest

from ai_scientist_nb.data.codebook import describe_frame
from ai_scientist_nb.data.outline import outline
from ai_scientist_nb.hypotheses.custom.context import CustomContext, disguised
from ai_scientist_nb.study.plan import Hypothesis

SEEDS = range(20)
random = np.random.default_rng(0)
YEAR = np.arange(1700, 2000)
PEAK = 50 * np.exp(-(((YEAR - 1870) / 15) ** 2)) + random.normal(size=300)
SERIES = pd.DataFrame(
    {"year": YEAR, "y": PEAK, "proxy": 2 * PEAK + random.normal(size=300), "rank": PEAK.argsort().argsort()}
)


def custom(formula, **fields):
    return Hypothesis(id="H1", statement="So.", formula=formula, test="custom", table="t", **fields)


def copies(frame, formula, table="t", others=None, **fields):
    return [disguised(custom(formula, **fields), {"t": frame} | (others or {}), seed)[table] for seed in SEEDS]


@pytest.mark.parametrize("formula", ["y ~ year", "y ~ 1"])
@pytest.mark.parametrize("column", ["y", "proxy", "rank"])
def test_a_peak_in_time_is_found_in_no_column(formula, column):
    def finds(frame):
        return abs(frame.year[frame[column].rolling(15, center=True).mean().idxmax()] - 1870) < 10

    assert finds(SERIES) and sum(map(finds, copies(SERIES, formula))) <= 4
    assert max(abs(each[column].autocorr()) for each in copies(SERIES, formula)) < 0.25


def test_a_peak_in_the_outcomes_own_distribution_is_moved():
    mass = pd.DataFrame({"mass": np.concatenate([random.normal(91, 1, 900), random.uniform(60, 120, 300)])})
    found = np.array([each.mass.median() for each in copies(mass, "mass ~ 1")])
    assert min(abs(found - 91)) > 3 and found.min() < 91 < found.max()


def test_neither_a_trend_nor_a_file_sorted_by_the_outcome_shows():
    x = random.uniform(0, 10, 300)
    frame = pd.DataFrame({"x": x, "z": x + random.normal(size=300), "y": x + random.normal(size=300)}).sort_values("y")
    frame = frame.assign(id=range(300), half=np.repeat(["low", "high"], 150))
    for copy in copies(frame, "y ~ x + z"):
        related = copy.assign(half=copy.half == "high").drop(columns="id").corr().to_numpy()
        assert abs(related - np.eye(4)).max() < 0.25
        assert abs(copy.y.corr(copy.id)) < 0.25


def test_a_rate_and_a_difference_within_rows_are_hidden():
    frame = pd.DataFrame({"died": np.arange(2000) % 10 < 3, "before": random.normal(size=2000)}).astype({"died": int})
    rates = np.array([each.died.mean() for each in copies(frame, "died ~ 1")])
    assert min(abs(rates - 0.3)) > 0.05 and rates.min() < 0.3 < rates.max()
    frame["after"] = frame.before + 1
    assert max(abs((each.after - each.before).mean()) for each in copies(frame, "after - before ~ 1")) < 0.35


def test_the_layout_of_an_experiment_survives_and_the_trials_behind_a_summary_are_disguised_too():
    cells = pd.MultiIndex.from_product([range(1, 21), ["a", "b"], range(10)], names=["participant", "cue", "trial"])
    trials = cells.to_frame(index=False)
    trials = trials.assign(age=20 + trials.participant * 7 % 13, rt=random.normal(500 + 100 * (trials.cue == "b"), 10))
    trials["rating"] = trials.rt.where(trials.trial == 9)
    means = trials.groupby(["participant", "cue"], as_index=False).agg(mean_rt=("rt", "mean"))
    others = {"trials": trials, "covariance": pd.DataFrame(np.eye(3), columns=list("uvw"))}
    for copy in copies(means, "mean_rt ~ cue", "trials", others, subject="participant"):
        assert abs(copy.groupby("cue").rt.mean().diff()["b"]) < 20
        assert copy.groupby(["participant", "cue", "trial"]).size().eq(1).all()
        assert copy.groupby("participant").age.nunique().eq(1).all() and copy.rating.notna().equals(copy.trial == 9)
    assert copies(means, "mean_rt ~ cue", "covariance", others)[0].equals(others["covariance"])


def test_a_fit_that_rests_at_a_bound_on_the_disguised_copy_is_not_taken_for_typed():
    def analyse(data, _):
        slope = data.groupby("arm").y.mean().diff()["b"]
        return {"estimate": max(2.0, slope), "se": data.y.sem()}

    frame = pd.DataFrame({"arm": ["a", "b"] * 100, "y": random.normal(0, 3, 200)})
    assert CustomContext(custom("y ~ arm"), {"t": frame}, seed=0).answer(analyse).estimate == 2


def test_what_a_planner_is_shown_is_the_same_whatever_the_order_and_relations_of_the_values():
    shuffled = SERIES.apply(lambda column: random.permutation(column))
    assert outline([describe_frame("t", SERIES)]) == outline([describe_frame("t", shuffled)])
