"""With no true effect, dependent rows and meaningless names, how often is a verdict falsely reached?

python benchmarks/null_structure.py [DATA SETS PER DESIGN] [PART OF A DESIGN'S NAME]

The plan gives only the formula `v1 ~ v2`, and each question is answered truthfully. Data set i of a design is drawn
with the seed (CRC-32 of the design's name, i).
"""

import sys
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

from ai_scientist_nb.data.codebook import Codebook
from ai_scientist_nb.hypotheses.doubts.settling import Settler
from ai_scientist_nb.hypotheses.plan_checks import PlanChecker
from ai_scientist_nb.stats.catalogue import run_test
from ai_scientist_nb.stats.model_frame import CannotTest
from ai_scientist_nb.stats.verdicts import verdict
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.questions import Question, Questions

ALPHA = 0.05
Draw = Callable[[np.random.Generator], pd.DataFrame]


class Design(NamedTuple):
    """`truths` are the settings that a truthful answer may stand for, the best first."""

    draw: Draw
    truths: list[dict[str, Any]]


def clusters(count: int, size: int, icc: float, predictor: str = "group", **layout: bool) -> Design:
    """v3 names the cluster. The predictor is a cluster's group or amount, or varies within it."""

    def draw(random: np.random.Generator) -> pd.DataFrame:
        sizes = random.integers(size // 4 + 1, size * 7 // 4, count) if layout.get("untidy") else [size] * count
        unit = np.repeat(range(count), sizes)
        y = random.normal(0, icc**0.5, count)[unit] + random.normal(0, (1 - icc) ** 0.5, len(unit))
        if predictor == "group":
            x = np.array(["a", "b"])[unit * 2 // count]
        else:
            x = (random.normal(size=count)[unit] + (predictor == "varying") * random.normal(size=len(unit))).round(2)
        y = np.where(random.random(len(y)) < expit(2 * y), "yes", "no") if layout.get("binary") else y.round(2)
        number = unit % (count // 2) if layout.get("reused") else unit
        label = number + 1.0 if layout.get("untidy") else [f"u{each}" for each in number]
        table = pd.DataFrame({"v1": y, "v2": x, "v3": label, "v4": random.normal(size=len(unit)).round(2)})
        return table.sample(frac=1, random_state=random).reset_index(drop=True) if layout.get("untidy") else table

    return Design(draw, [{"subject": "v2:v3"}] * bool(layout.get("reused")) + [{"subject": "v3"}])


def series(rows: int, carry: float = 1, drift: float = 0, times: bool = True, shuffled: bool = False) -> Design:
    """Two independent series. v3 is the time."""

    def draw(random: np.random.Generator) -> pd.DataFrame:
        y, x = lfilter([1], [1, -carry], random.normal(drift, 1, (2, rows))).round(3)
        table = pd.DataFrame({"v1": y, "v2": x} | ({"v3": 1.0 + np.arange(rows)} if times else {}))
        return table.sample(frac=1, random_state=random).reset_index(drop=True) if shuffled else table

    return Design(draw, [{"time": "v3"}, {"time": "row order"}])


DESIGNS = {
    "8 clusters of 25": clusters(8, 25, 0.3),
    "4 clusters of 30": clusters(4, 30, 0.3),
    "40 pairs": clusters(40, 2, 0.7),
    "12 weak clusters, numbered, uneven and shuffled": clusters(12, 20, 0.05, untidy=True),
    "8 clusters, numbered again in each group": clusters(8, 20, 0.2, reused=True),
    "12 clusters, numbered again, uneven and shuffled": clusters(12, 20, 0.2, reused=True, untidy=True),
    "10 clusters, yes or no": clusters(10, 20, 0.3, binary=True),
    "15 clusters, each with one amount": clusters(15, 12, 0.3, "amount", untidy=True),
    "20 clusters, within which the predictor varies": clusters(20, 10, 0.3, "varying", untidy=True),
    "random walks of 100": series(100),
    "random walks of 25": series(25),
    "random walks of 500, shuffled": series(500, shuffled=True),
    "random walks of 60, with drift": series(60, drift=0.3),
    "random walks of 100, with no times": series(100, times=False),
    "random walks of 30, with no times": series(30, times=False),
    "series of 100 that carry over by half": series(100, carry=0.5),
}


def truthful(question: Question, truths: list[dict[str, Any]]) -> Question:
    """Where no option is the truth, the last is taken, which denies the doubt."""
    settings = [option.setting for option in question.options]
    answer = next((settings.index(truth) for truth in truths if truth in settings), len(settings) - 1)
    return question.model_copy(update={"answer": answer})


def measured(name: str, count: int) -> str:
    draw, truths = DESIGNS[name]
    plan = Plan(hypothesis=[Hypothesis(id="H1", statement="There is an effect.", formula="v1 ~ v2")])
    false, asked, failed = 0, 0, 0
    for seed in range(count):
        checker = PlanChecker(
            Codebook(tables=[]), {"t": draw(np.random.default_rng([zlib.crc32(name.encode()), seed]))}
        )
        answers: list[Question] = []
        while (settler := Settler(Questions(questions=answers))) and (done := settler.plan(plan, checker)):
            if not settler.open:
                break
            answers += [truthful(question, truths) for question in settler.open.values()]
        hypothesis, asked = checker.completed(done).hypothesis[0], asked + bool(answers)
        try:
            result = run_test(hypothesis, checker.frames["t"], ALPHA, brief=True)
        except CannotTest:
            failed += 1
            continue
        false += verdict(hypothesis, result, result.p < ALPHA) in ("supported", "contradicted")
    return f"| {name} | {asked / count:.0%} | {false / count:.1%} | {failed} |"


def main(count: str = "1000", part: str = "") -> None:
    print("| Design | Asked | False verdicts | No result |\n" + "| --- " * 4 + "|")
    for name in (name for name in DESIGNS if part in name):
        print(measured(name, int(count)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
