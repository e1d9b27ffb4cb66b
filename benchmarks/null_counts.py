"""How often a regression of heavy-tailed counts is significant when there is no effect.

python benchmarks/null_counts.py [HURRICANES.csv]
"""

import sys
from functools import partial

import numpy as np
import pandas as pd

from ai_scientist_nb.stats.catalogue import run_test
from ai_scientist_nb.study.plan import Hypothesis

NULLS, ALPHA = 1000, 0.05
WAYS = {
    "Negative binomial, classical": {"test": "negative_binomial", "fallback": "none"},
    "As named": {"test": "negative_binomial"},
    "Robust": {"test": "negative_binomial", "robust": True},
    "Poisson, robust": {"test": "poisson", "robust": True},
}


def log_normal(rows: int, spread: float, share: float, random: np.random.Generator) -> pd.DataFrame:
    """Return counts whose log rates have this `spread`, with this `share` of the rows in the second group."""
    table = pd.DataFrame({"x": (np.arange(rows) < rows * share) * 1.0, "z": random.normal(size=rows)})
    return table.assign(y=random.poisson(5 * np.exp(spread * random.normal(size=rows))))


def shuffled(storms: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Return the storms with their names' ratings in a random order."""
    return storms.assign(y=storms.alldeaths, x=random.permutation(storms.masfem), z=np.log(storms.ndam15))


samples = {
    "Groups of 20 and 20, log SD 1": (partial(log_normal, 40, 1, 0.5), "y ~ x + z"),
    "Groups of 80 and 20, log SD 1.5": (partial(log_normal, 100, 1.5, 0.2), "y ~ x + z"),
}
for path in sys.argv[1:]:
    draw = partial(shuffled, pd.read_csv(path))
    samples |= {"Hurricanes": (draw, "y ~ x"), "Hurricanes, adjusted": (draw, "y ~ x + min + z")}
print("| Data |", " | ".join(WAYS), "|\n|" + " --- |" * (len(WAYS) + 1))
for name, (draw, formula) in samples.items():
    ways = [Hypothesis(id="H1", statement="An effect.", formula=formula, term="x", **each) for each in WAYS.values()]
    tables = (draw(np.random.default_rng(seed)) for seed in range(NULLS))
    found = np.array([[run_test(each, table, ALPHA, True).p for each in ways] for table in tables])
    print("|", name, "|", " | ".join(f"{share:.1%}" for share in (found < ALPHA).mean(axis=0)), "|", flush=True)
