"""How often a search on pure noise would claim a gain over the trivial baseline: python benchmarks/search_noise.py

The splits, scores and intervals are the harness's own. The candidates, one regression on each of twelve noise
features, run in this process.
"""

import numpy as np
import pandas as pd

from ai_scientist_nb.data.samples import Samples
from ai_scientist_nb.data.tables import Table
from ai_scientist_nb.search.problem import Fold, Problem
from ai_scientist_nb.search.scoring import Scorer
from ai_scientist_nb.search.splitting import pose
from ai_scientist_nb.stats.metrics import METRICS
from ai_scientist_nb.study.sections import SearchSettings
from ai_scientist_nb.study.settings import Settings

SEARCHES, ROWS, CANDIDATES = 400, 500, 12


def predicted(problem: Problem, parts: list[Fold], column: str | None) -> np.ndarray:
    """With no column, the training mean."""
    x, y = problem.frame[column or "y"].to_numpy(), problem.truth[:, 0]
    lines = [np.polyfit(x[part.train], y[part.train], 1 if column else 0) for part in parts]
    return np.concatenate([np.polyval(line, x[part.predict]) for line, part in zip(lines, parts, strict=True)])[:, None]


def claims_gain(seed: int) -> bool:
    names = [f"x{number}" for number in range(CANDIDATES)]
    rows = pd.DataFrame(np.random.default_rng([1, seed]).normal(size=(ROWS, CANDIDATES + 1)), columns=[*names, "y"])
    settings = Settings(seed=seed, search=SearchSettings(targets=["y"], metric="rmse"))
    problem = pose(Samples(Table("noise", rows), {}), None, settings, METRICS["rmse"], [])
    validation, test = (Scorer(problem, METRICS["rmse"], each) for each in (problem.validated, problem.test.predict))
    winner = min([None, *names], key=lambda name: validation.scores(predicted(problem, problem.folds, name))[0])
    draws = [test.draws(predicted(problem, [problem.test], name)) for name in (winner, None)]
    return test.compared(*draws).gain.outcome == "better"


if __name__ == "__main__":
    print(f"{sum(map(claims_gain, range(SEARCHES)))} of {SEARCHES} searches on noise claim a gain")
