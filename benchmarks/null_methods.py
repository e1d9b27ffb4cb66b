"""How often a method is significant on outcomes drawn with no effect, on the rows of its own example.

python benchmarks/null_methods.py [DATA SETS] cox ordinal

A name may also be one of the surveys or incomplete tables in null_samples.py.

Data set i is drawn with the seed i, so a longer run begins with the data sets of a shorter one.
"""

import sys
from contextlib import suppress

import numpy as np
from null_samples import SAMPLES

from ai_scientist_nb.stats.catalogue import run_test, settled
from ai_scientist_nb.stats.methods.registry import method_named
from ai_scientist_nb.stats.model_frame import CannotTest
from ai_scientist_nb.study.plan import Hypothesis

NULLS, ALPHA = 1000, 0.05


def of_sample(name: str, count: int) -> list[object]:
    """Return its rows, and the false verdicts as planned and with the design or the incomplete rows ignored."""
    draw, formula, fields = SAMPLES[name]
    planned, rows, found = Hypothesis(id="H1", statement="An effect.", formula=formula, **fields), [], []
    for seed in range(count):
        table = draw(np.random.default_rng(seed))
        with suppress(CannotTest):
            result = run_test(planned, table, ALPHA, True)
            plain = result.complete_cases and result.complete_cases.finding
            plain = plain or run_test(planned.model_copy(update={"survey": None}), table, ALPHA, True)
            rows.append(result.n)
            found.append([result.p, plain.p])
    shares = [f"{share:.1%}" for share in (np.array(found) < ALPHA).mean(axis=0)]
    return [f"`{name}`", f"`{formula}`", round(np.mean(rows)), *shares, count - len(found)]


count = next((int(word) for word in sys.argv[1:] if word.isdigit()), NULLS)
for name in (word for word in sys.argv[1:] if not word.isdigit()):
    if name in SAMPLES:
        print("|", " | ".join(map(str, of_sample(name, count))), "|", flush=True)
        continue
    method = method_named(name)
    example = method.example()
    hypothesis = Hypothesis(id="H1", statement="An effect.", formula=example.formula, test=name, **example.fields)
    planting, found = method.planting(settled(hypothesis, example.table), None), []
    for seed in range(count):
        with suppress(CannotTest):
            found.append(run_test(planting.hypothesis, planting.drawn(np.random.default_rng(seed)), ALPHA, True).p)
    false = np.array(found) < ALPHA
    longer = [f"{false.mean():.1%} of {count:,}"] if count > NULLS else []
    cells = [
        f"`{name}`",
        f"`{example.formula}`",
        planting.rows,
        f"{false[:NULLS].mean():.1%}",
        *longer,
        count - len(found),
    ]
    print("|", " | ".join(map(str, cells)), "|", flush=True)
