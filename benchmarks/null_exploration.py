"""An explorer hunts for small p-values. How often does the sealed part confirm a finding that is not there?

python benchmarks/null_exploration.py [NULL DATA SETS PER DESIGN] [PLANTED ONES] [PART OF A DESIGN'S NAME]

Sealing, doubts, tests and verdicts are the product's own, in this process. The explorer compares every pair of columns,
in all the open rows and within each half of them by a further column, as if the rows were independent. It carries
forward the three smallest p-values. Questions are answered truthfully. Names mean nothing. Data set i of a design is
drawn with the seed (CRC-32 of the design's name, i).
"""

import sys
import zlib
from collections import Counter
from collections.abc import Callable
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from null_structure import truthful
from scipy.signal import lfilter

from ai_scientist_nb.data.codebook import Codebook, describe
from ai_scientist_nb.data.sealing import part_of
from ai_scientist_nb.data.tables import Table
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.doubts.settling import Settler
from ai_scientist_nb.hypotheses.explore.structure import seal_for
from ai_scientist_nb.hypotheses.plan_checks import PlanChecker
from ai_scientist_nb.stats.catalogue import run_test
from ai_scientist_nb.stats.model_frame import CannotTest
from ai_scientist_nb.stats.verdicts import judge
from ai_scientist_nb.study.exploration import ExploreSettings, Seal
from ai_scientist_nb.study.lock import Lock, Version
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.questions import Question, Questions

AMOUNTS = [f"v{number}" for number in range(1, 9)]
CARRIED, PLANTED = 3, 0.4
Draw = Callable[[np.random.Generator], tuple[np.ndarray, dict[str, Any]]]


class ExploredDesign(NamedTuple):
    """`draw` gives independent amounts, and the columns beside them. The rest are the truthful answers."""

    draw: Draw
    sealing: dict[str, Any]
    truths: list[dict[str, Any]]


def rows(count: int, is_skewed: bool = False) -> ExploredDesign:
    def draw(random: np.random.Generator) -> tuple[np.ndarray, dict[str, Any]]:
        shape = count, len(AMOUNTS)
        return random.exponential(size=shape) if is_skewed else random.normal(size=shape), {}

    return ExploredDesign(draw, {"unit": ["none"], "time": "none"}, [])


def clusters(count: int, size: int, icc: float, is_untidy: bool = False) -> ExploredDesign:
    """Each amount is alike within a cluster, which u names. The last is the cluster's own."""

    def draw(random: np.random.Generator) -> tuple[np.ndarray, dict[str, Any]]:
        unit = np.repeat(range(count), random.integers(size // 4 + 1, size * 7 // 4, count) if is_untidy else size)
        unit = random.permutation(unit) if is_untidy else unit
        shares = np.r_[[icc] * (len(AMOUNTS) - 1), 1]
        between, within = random.normal(size=(count, len(AMOUNTS))), random.normal(size=(len(unit), len(AMOUNTS)))
        amounts = between[unit] * shares**0.5 + within * (1 - shares) ** 0.5
        return amounts, {"u": unit + 1.0 if is_untidy else [f"c{each}" for each in unit]}

    return ExploredDesign(draw, {"unit": ["u"]}, [{"subject": "u"}])


def series(count: int, carry: float, times: str) -> ExploredDesign:
    def draw(random: np.random.Generator) -> tuple[np.ndarray, dict[str, Any]]:
        amounts = lfilter([1], [1, -carry], random.normal(size=(count, len(AMOUNTS))), axis=0)
        dates = pd.date_range("2001-01-01", periods=count, freq="MS").strftime("%Y-%m-%d")
        return amounts, {"dates": {"t": list(dates)}, "steps": {"t": 1.0 + np.arange(count)}, "none": {}}[times]

    time = "row order" if times == "none" else "t"
    return ExploredDesign(draw, {"time": time}, [{"time": time}])


DESIGNS = {
    "200 independent rows": rows(200),
    "80 independent rows, skewed": rows(80, is_skewed=True),
    "40 clusters of 10": clusters(40, 10, 0.3),
    "20 clusters of 25": clusters(20, 25, 0.3),
    "100 pairs": clusters(100, 2, 0.7),
    "30 clusters, numbered, uneven and shuffled": clusters(30, 12, 0.3, is_untidy=True),
    "30 weak clusters, numbered, uneven and shuffled": clusters(30, 12, 0.05, is_untidy=True),
    "random walks of 200, dated": series(200, 1, "dates"),
    "random walks of 120, with no times": series(120, 1, "none"),
    "series of 200 that carry over by half, numbered": series(200, 0.5, "steps"),
}


def table_of(name: str, seed: int, effect: float) -> pd.DataFrame:
    """With an `effect`, v1 follows v2 so that the two correlate by that much."""
    random = np.random.default_rng([zlib.crc32(name.encode()), seed])
    amounts, others = DESIGNS[name].draw(random)
    amounts[:, 0] = effect * amounts[:, 1] + (1 - effect**2) ** 0.5 * amounts[:, 0]
    is_series = "unit" not in DESIGNS[name].sealing
    halves = {} if is_series else {"g": random.choice(["a", "b"], len(amounts))}
    return pd.DataFrame(dict(zip(AMOUNTS, amounts.round(3).T, strict=True)) | halves | others)


def hunted(frame: pd.DataFrame) -> Plan:
    """The pairs with the smallest p-values, each in the direction in which it was seen."""
    subsets = {None: frame} | {
        f"g == '{level}'": frame[frame["g"] == level] for level in ("ab" if "g" in frame else "")
    }
    found: dict[tuple[str, str], tuple[float, str | None]] = {}
    for where, part in subsets.items():
        scores = np.arctanh(part[AMOUNTS].corr().clip(-0.999, 0.999)) * (len(part) - 3) ** 0.5
        for pair in combinations(AMOUNTS, 2):
            found[pair] = max(found.get(pair, (0, None)), (scores.at[pair], where), key=lambda each: abs(each[0]))
    best = sorted(found.items(), key=lambda each: -abs(each[1][0]))[:CARRIED]
    return Plan(
        hypothesis=[
            Hypothesis(
                id=f"H{number}",
                statement=f"{y} {'rises' if score > 0 else 'falls'} with {x}.",
                formula=f"{y} ~ {x}",
                direction="positive" if score > 0 else "negative",
                where=where,
            )
            for number, ((y, x), (score, where)) in enumerate(best, 1)
        ]
    )


def verdicts(plan: Plan, frame: pd.DataFrame) -> dict[str, str | None]:
    """By each hypothesis's formula."""
    results = {}
    for each in plan.hypothesis:
        try:
            results[each.id] = run_test(each, frame, plan.alpha, brief=True, strictest=plan.alpha / CARRIED)
        except (CannotTest, BadInput):
            continue
    lock = Lock(versions=[Version(plan=plan, sha256="", locked="", author="", data={}, after_results=False)])
    return {
        str(plan.by_id()[name].formula).partition(" + ")[0]: each.verdict for name, each in judge(lock, results).items()
    }


def studied(name: str, seed: int, effect: float = 0) -> Counter[str]:
    """Take one data set from its sealing to its verdicts, and count what happened."""
    design, tables = DESIGNS[name], {"t": Table("t", table_of(name, seed, effect))}
    seal = seal_for(tables, ExploreSettings())
    is_asked = isinstance(seal, Question)
    if not isinstance(seal, Seal):
        seal = seal_for(tables, ExploreSettings(**design.sealing))
    assert isinstance(seal, Seal)
    explored, sealed = part_of(tables, seal, "explored")["t"], part_of(tables, seal, "sealed")["t"]
    checker = PlanChecker(Codebook(tables=[describe(explored, "", "")], seal=seal), {"t": explored.frame})
    plan, answers = hunted(explored.frame), list[Question]()
    while (
        (settler := Settler(Questions(questions=answers))) and (settled := settler.plan(plan, checker)) and settler.open
    ):
        answers += [truthful(question, design.truths) for question in settler.open.values()]
    settled = checker.completed(settled)
    found = verdicts(settled, sealed.frame)
    return Counter(
        asked=is_asked or bool(answers),
        right=(seal.columns or ["none"])[0] in (*design.sealing.get("unit", []), design.sealing.get("time")),
        unsealed="supported" in verdicts(settled, explored.frame).values() if not effect else 0,
        confirmed="supported" in found.values(),
        either_way=bool({"supported", "contradicted"} & set(found.values())),
        planted=found.get("v1 ~ v2") == "supported",
    )


def main(nulls: str = "100", planted: str = "30", part: str = "") -> None:
    titles = "Design | Sealed rightly | Asked | With no seal | Confirmed | Or contradicted | Planted, confirmed"
    print(f"| {titles} |\n" + "| --- " * 7 + "|")
    names, everything = [name for name in DESIGNS if part in name], Counter[str]()

    def line(name: str, counts: Counter[str], designs: int) -> str:
        shares = [
            counts[key] / int(nulls) / designs for key in ("right", "asked", "unsealed", "confirmed", "either_way")
        ]
        cells = [f"{share:.1%}" for share in (*shares, counts["planted"] / max(1, int(planted)) / designs)]
        return f"| {name} | {' | '.join(cells)} |"

    for name in names:
        counts = sum((studied(name, seed) for seed in range(int(nulls))), Counter[str]())
        counts["planted"] = sum(studied(name, int(nulls) + seed, PLANTED)["planted"] for seed in range(int(planted)))
        everything += counts
        print(line(name, counts, 1), flush=True)
    print(line("All", everything, len(names)))


if __name__ == "__main__":
    main(*sys.argv[1:])
