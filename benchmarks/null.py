"""With no true effect, how often is a verdict falsely `supported` or `contradicted`, and do the intervals cover?

python benchmarks/null.py [DATA SETS PER DESIGN] [PART OF A DESIGN'S NAME] [DASK SCHEDULER]

Data set i of a design is drawn with the seed (CRC-32 of the design's name, i). Where no test is named, code chooses it.
"""

import sys
import time
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from ai_scientist_nb.execution.executor import Executor
from ai_scientist_nb.execution.jobs import Limits
from ai_scientist_nb.stats.catalogue import run_test, settled
from ai_scientist_nb.stats.model_frame import CannotTest
from ai_scientist_nb.stats.verdicts import verdict
from ai_scientist_nb.study.plan import Hypothesis

ALPHA = 0.05
Draw = Callable[[np.random.Generator], pd.DataFrame]


def between(sizes: list[int], sds: list[float] | None = None) -> Draw:
    """Group g and predictor x have no effect. The covariate z has one, and x is correlated with it."""

    def draw(random: np.random.Generator) -> pd.DataFrame:
        n, group = sum(sizes), np.repeat(range(len(sizes)), sizes)
        z, noise = random.normal(size=n), random.normal(size=n) * np.array(sds or [1] * len(sizes))[group]
        x, hours = 0.5 * z + random.normal(size=n), random.uniform(1, 3, n)
        columns = {
            "g": np.array(list("abc"))[group],
            "h": np.array(["u", "v"])[np.arange(n) % 2],
            "x": x,
            "z": z,
            "hours": hours,
            "y": noise,
            "skewed": np.exp(noise),
            "y_z": 0.6 * z + noise,
            "fanned": 0.6 * z + noise * (0.3 + np.abs(x)),
            "m": 0.5 * x + random.normal(size=n),
            "event": 1.0 * (random.random(n) < 0.4),
            "event_z": 1.0 * (random.random(n) < expit(0.7 * z)),
            "count": 1.0 * random.poisson(hours * np.exp(0.3 * z)),
            "clumped": 1.0 * random.poisson(hours * np.exp(0.3 * z) * random.gamma(2, 1, n)),
        }
        return pd.DataFrame(columns)

    return draw


def repeated(sizes: list[int], levels: int, items: int, sds: list[float] | None = None, item_sd: float = 0) -> Draw:
    """People differ in level and in each effect, more so at later levels of c, which breaks sphericity."""

    def draw(random: np.random.Generator) -> pd.DataFrame:
        n, group = sum(sizes), np.repeat(range(len(sizes)), sizes)
        person, level, item = (each.ravel() for each in np.indices((n, levels, items)))
        x = random.normal(size=len(person))
        own = random.normal(size=n)[person] + 0.4 * level * random.normal(size=n)[person]
        own += 0.3 * x * random.normal(size=n)[person] * (levels == 1)
        own += item_sd * (random.normal(size=items)[item] + 0.5 * level * random.normal(size=items)[item])
        columns = {
            "person": person,
            "item": item,
            "g": np.array(list("ab"))[group][person],
            "c": np.array(list("pqrs"))[level],
            "x": x,
            "y": (own + random.normal(size=len(x))) * np.array(sds or [1] * len(sizes))[group][person],
            "event": 1.0 * (random.random(len(x)) < expit(own)),
        }
        return pd.DataFrame(columns)

    return draw


PERSON = {"subject": "person"}
DESIGNS: dict[str, tuple[Draw, str, dict[str, Any]]] = {
    "one sample": (between([25]), "y ~ 1", {}),
    "two groups": (between([25, 25]), "y ~ g", {"direction": "a > b"}),
    "two groups, pooled": (between([25, 25]), "y ~ g", {"test": "student_t"}),
    "two groups, unequal variances": (between([15, 45], [3, 1]), "y ~ g", {}),
    "two groups, skewed, by ranks": (between([25, 35]), "skewed ~ g", {"test": "mann_whitney"}),
    "two groups, repeated rows": (repeated([15, 15], 1, 8), "y ~ g", PERSON),
    "two groups, repeated rows, unequal variances": (repeated([12, 30], 1, 8, [3, 1]), "y ~ g", PERSON),
    "pairs, repeated rows": (repeated([20], 2, 6), "y ~ c", PERSON),
    "pairs, by ranks": (repeated([30], 2, 2), "y ~ c", PERSON | {"test": "wilcoxon"}),
    "three groups, pooled": (between([20, 20, 20]), "y ~ g", {"test": "anova"}),
    "three groups, unequal variances": (between([12, 24, 48], [3, 2, 1]), "y ~ g", {}),
    "three groups, skewed, by ranks": (between([25, 25, 25]), "skewed ~ g", {"test": "kruskal"}),
    "factorial, unequal variances": (between([20, 60], [3, 1]), "y ~ g * h", {"term": "g:h"}),
    "repeated measures, no sphericity": (repeated([20], 4, 3), "y ~ c", PERSON),
    "repeated measures, by ranks": (repeated([25], 3, 1), "y ~ c", PERSON | {"test": "friedman"}),
    "mixed design": (repeated([15, 15], 3, 2), "y ~ g * c", PERSON),
    "mixed design, unequal variances": (repeated([14, 36], 3, 2, [2, 1]), "y ~ g * c", PERSON),
    "covariate": (between([30, 30]), "y_z ~ g + z", {"test": "ancova"}),
    "covariate, unequal variances": (between([20, 60], [3, 1]), "y_z ~ g + z", {"term": "g"}),
    "correlation": (between([50]), "y ~ x", {}),
    "correlation, skewed, by ranks": (between([50]), "skewed ~ x", {"test": "spearman"}),
    "partial correlation": (between([60]), "y_z ~ x + z", {"test": "partial_correlation"}),
    "regression": (between([80]), "y_z ~ x + z", {"term": "x"}),
    "regression, unequal variances": (between([80]), "fanned ~ x + z", {"term": "x"}),
    "counts in a table": (between([50, 50]), "event ~ g", {}),
    "counts in a small table": (between([12, 12]), "event ~ g", {"test": "fisher"}),
    "binary outcome": (between([150]), "event_z ~ x + z", {"term": "x"}),
    "rates": (between([120]), "count ~ x + z + offset(log(hours))", {"term": "x"}),
    "rates, overdispersed": (between([120]), "clumped ~ x + z + offset(log(hours))", {"term": "x"}),
    "slope within people": (repeated([20], 1, 10), "y ~ x", PERSON),
    "people crossed with items": (repeated([20], 2, 12, item_sd=0.7), "y ~ c + (c | person) + (c | item)", {}),
    "binary outcome, repeated rows": (repeated([20, 20], 1, 10), "event ~ g + (1 | person)", {}),
    "mediation, one path real": (between([100]), "y ~ x + m", {"mediator": "m"}),
}


def measured(name: str, count: int) -> str:
    draw, formula, fields = DESIGNS[name]
    hypothesis = Hypothesis(id="H1", statement="There is an effect.", formula=formula, **fields)
    false, covered, pairs, tests, began = [], [], [], set(), time.process_time()
    for seed in range(count):
        table = draw(np.random.default_rng([zlib.crc32(name.encode()), seed]))
        hypothesis = hypothesis if seed else settled(hypothesis, table).hypothesis  # The design does not change.
        try:
            result = run_test(hypothesis, table, ALPHA)
        except CannotTest:
            continue
        tests.add(result.test)
        false.append(verdict(hypothesis, result, result.p < ALPHA) in ("supported", "contradicted"))
        covered.append(result.ci[0] <= 0 <= result.ci[1])
        pairs += [line.ci[0] <= 0 <= line.ci[1] for line in (result.comparisons or [])[:1]]
    shares = [f"{np.mean(found):.1%}" if found else "" for found in (false, covered, pairs)]
    cells = [name, ", ".join(sorted(tests)), *shares, count - len(false), f"{time.process_time() - began:.0f}"]
    return "| " + " | ".join(map(str, cells)) + " |"


def main(count: str = "1000", part: str = "", scheduler: str | None = None) -> None:
    print("| Design | Test | False verdicts | Interval covers | First pair's covers | No result | CPU s |")
    print("| --- " * 7 + "|")
    names = [name for name in DESIGNS if part in name]
    with Executor(scheduler=scheduler) as executor:
        for line in executor.map(lambda name: measured(name, int(count)), names, Limits(seconds=86_400), trusted=True):
            print(line, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
