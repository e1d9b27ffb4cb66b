"""How often a method is significant on outcomes drawn with no effect, on the rows of its own example.

python benchmarks/null_methods.py cox ordinal
"""

import sys
from contextlib import suppress

import numpy as np

from ai_scientist_nb.stats.catalogue import run_test, settled
from ai_scientist_nb.stats.methods.registry import method_named
from ai_scientist_nb.stats.model_frame import CannotTest
from ai_scientist_nb.study.plan import Hypothesis

NULLS, ALPHA = 1000, 0.05

for name in sys.argv[1:]:
    method = method_named(name)
    example = method.example()
    hypothesis = Hypothesis(id="H1", statement="An effect.", formula=example.formula, test=name, **example.fields)
    planting, found = method.planting(settled(hypothesis, example.table), None), []
    for seed in range(NULLS):
        with suppress(CannotTest):
            found.append(run_test(planting.hypothesis, planting.drawn(np.random.default_rng(seed)), ALPHA, True).p)
    false = np.mean(np.array(found) < ALPHA)
    print(f"| `{name}` | `{example.formula}` | {planting.rows} | {false:.1%} | {NULLS - len(found)} |", flush=True)
