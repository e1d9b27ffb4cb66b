"""The dry run's simulated power against the power analysis, for each test in the catalogue.

python benchmarks/dry_run.py [SIMULATIONS]
"""

import sys
import tempfile
import time
from pathlib import Path

from ai_scientist_nb.hypotheses.collect import dry_run
from ai_scientist_nb.hypotheses.collect.fieldwork import Fieldwork
from ai_scientist_nb.stats.planned_power import power_for, with_assumed_effect
from ai_scientist_nb.study.collection import Collection, Recorded
from ai_scientist_nb.study.lock import Lock, Version
from ai_scientist_nb.study.plan import Hypothesis, Plan, Protocol
from ai_scientist_nb.study.request import Request

VARIABLES = [
    *(Recorded(name=name) for name in ("y", "x", "z")),
    Recorded(name="hit", levels=["no", "yes"]),
    Recorded(name="two", levels=["a", "b"]),
    Recorded(name="three", levels=["a", "b", "c"]),
    Recorded(name="twice", levels=["a", "b"], within=True),
    Recorded(name="thrice", levels=["a", "b", "c"], within=True),
]
PROTOCOL = Protocol(levels={"two": 2, "three": 3, "twice": 2, "thrice": 3}, within=["twice", "thrice"])
DESIGNS = {
    "one_sample_t": ("y ~ 1", "negative"),
    "student_t": ("y ~ two", "a > b"),
    "welch_t": ("y ~ two", "a < b"),
    "paired_t": ("y ~ twice", "b > a"),
    "mann_whitney": ("y ~ two", "a > b"),
    "wilcoxon": ("y - x ~ 1", "positive"),
    "anova": ("y ~ three", None),
    "welch_anova": ("y ~ three", None),
    "kruskal": ("y ~ three", None),
    "rm_anova": ("y ~ thrice", None),
    "mixed_anova": ("y ~ two * thrice", None),
    "friedman": ("y ~ thrice", None),
    "ancova": ("y ~ two + x", "a > b"),
    "pearson": ("y ~ x", "negative"),
    "spearman": ("y ~ x", "positive"),
    "partial_correlation": ("y ~ x + z", "positive"),
    "chi_square": ("hit ~ three", None),
    "fisher": ("hit ~ two", "a > b"),
    "linear": ("y ~ x + z", "positive"),
    "logistic": ("hit ~ two", "b > a"),
    "poisson": ("y ~ two", "b > a"),
    "mixed": ("y ~ twice + (twice | participant)", "a > b"),
    "mixed_logistic": ("hit ~ twice + (twice | participant)", "a > b"),
    "mediation": ("y ~ x + z", "positive"),
}


def main(simulations: int) -> None:
    dry_run.SIMULATIONS, dry_run.SECONDS = simulations, 3600
    print("| Test | n | Power analysis | Dry run | CPU seconds |\n| --- | --- | --- | --- | --- |")
    with (
        tempfile.TemporaryDirectory() as folder,
        Request(Path(folder, "study"), settings={"seed": 0}).applied(False) as study,
    ):
        for test, (formula, direction) in DESIGNS.items():
            fields = {"formula": formula, "direction": direction, "test": test, "subject": "participant"}
            fields |= {"term": "two:thrice"} if test == "mixed_anova" else {}
            fields |= {"term": "x", "mediator": "z"} if test == "mediation" else {}
            hypothesis = with_assumed_effect(Hypothesis.model_validate({"id": "H1", "statement": test} | fields))
            plan = Plan(hypothesis=[hypothesis], protocol=PROTOCOL)
            sized = power_for(hypothesis, plan, None)
            plan.collection = Collection(platform="folder", n=sized.recruit, variable=VARIABLES)
            lock = Lock(versions=[Version(plan=plan, sha256="", locked="", author="", data={}, after_results=False)])
            began = time.process_time()
            found = dry_run.dry_run(Fieldwork(study, lock, plan.collection)).hypotheses["H1"]
            took = time.process_time() - began
            print(f"| {test} | {found.n} | {found.promised:.3f} | {found.power:.3f} | {took:.1f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else dry_run.SIMULATIONS)
