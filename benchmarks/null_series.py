"""With no true effect, how often is a test of a series, of events out of trials or of clustered times significant?

python benchmarks/null_series.py [DATA SETS PER DESIGN] [PART OF A DESIGN'S NAME]

Data set i of a design is drawn with the seed (CRC-32 of the design's name, i).
"""

import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

from ai_scientist_nb.stats.catalogue import run_test
from ai_scientist_nb.stats.model_frame import CannotTest
from ai_scientist_nb.study.plan import Hypothesis

ALPHA = 0.05
Design = tuple[Callable[[np.random.Generator], pd.DataFrame], dict[str, Any]]


def series(rows: int, carry: float, formula: str, **fields: Any) -> Design:
    """y and x are independent, and the interruption comes three fifths of the way through."""

    def draw(random: np.random.Generator) -> pd.DataFrame:
        y, x = lfilter([1], [1, -carry], random.normal(size=(2, rows + 100)))[:, 100:]
        return pd.DataFrame({"y": y, "x": x, "t": np.arange(rows), "after": 1.0 * (np.arange(rows) >= 0.6 * rows)})

    return draw, {"formula": formula, "time": "t"} | fields


def trials(rows: int, spread: float) -> Design:
    """Each row has its own log odds, and from 5 to 100 trials."""

    def draw(random: np.random.Generator) -> pd.DataFrame:
        total = random.integers(5, 101, rows)
        events = random.binomial(total, expit(random.normal(-0.5, spread, rows)))
        return pd.DataFrame({"events": events, "total": total, "arm": ["a", "b"] * (rows // 2)})

    return draw, {"formula": "events / total ~ arm"}


def frailty(count: int, size: int) -> Design:
    """Whole clusters are assigned to an arm, and share a hazard."""

    def draw(random: np.random.Generator) -> pd.DataFrame:
        unit = np.repeat(range(count), size)
        times = np.ceil(8 * random.exponential(np.exp(random.normal(0, 0.7, count))[unit]))
        return pd.DataFrame({"days": times.clip(0, 12), "died": 1.0 * (times <= 12), "arm": unit % 2, "unit": unit})

    return draw, {"formula": "Surv(days, died) ~ arm", "cluster": "unit"}


DESIGNS = {
    "trend, 30 rows that carry over by .8": series(30, 0.8, "y ~ t"),
    "trend, 100 rows that carry over by .8": series(100, 0.8, "y ~ t"),
    "trend, a random walk of 100": series(100, 1, "y ~ t"),
    "Newey-West alone, 100 rows that carry over by .8": series(100, 0.8, "y ~ t", lags=4, fallback="none"),
    "Newey-West, 100 rows that carry over by .8": series(100, 0.8, "y ~ t", lags=4),
    "two series of 40 that carry over by .8": series(40, 0.8, "y ~ x"),
    "two random walks of 25": series(25, 1, "y ~ x"),
    "change in level, 20 independent rows": series(20, 0, "y ~ after"),
    "change in level, 40 rows that carry over by .8": series(40, 0.8, "y ~ after"),
    "change in level, a random walk of 40": series(40, 1, "y ~ after"),
    "change in trend, a random walk of 40": series(40, 1, "y ~ after", test="interrupted_slope"),
    "8 rows of trials, a little overdispersed": trials(8, 0.25),
    "20 rows of trials, much overdispersed": trials(20, 1),
    "Cox, 8 clusters of 15": frailty(8, 15),
    "Cox, 50 clusters of 4": frailty(50, 4),
}


def main(count: str = "1000", part: str = "") -> None:
    print("| Design | False verdicts | No result |\n| --- | --- | --- |")
    for name in (name for name in DESIGNS if part in name):
        (draw, fields), found = DESIGNS[name], []
        hypothesis = Hypothesis(id="H1", statement="There is an effect.", **fields)
        for seed in range(int(count)):
            table = draw(np.random.default_rng([zlib.crc32(name.encode()), seed]))
            with suppress(CannotTest):
                found.append(run_test(hypothesis, table, ALPHA, brief=True).p)
        print(f"| {name} | {np.mean(np.array(found) < ALPHA):.1%} | {int(count) - len(found)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
