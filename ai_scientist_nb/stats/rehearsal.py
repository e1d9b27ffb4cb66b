"""Try a hypothesis's tests on a shuffled outcome, to find before the plan is locked those that cannot run."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.stats.catalogue import run_test, settled, varied
from ai_scientist_nb.stats.matrix import ModelMatrix
from ai_scientist_nb.stats.model_frame import CannotTest
from ai_scientist_nb.study.plan import Hypothesis

# One shuffle can fail by chance, as when it happens to separate the events.
SHUFFLES = 3
FEW_IMPUTATIONS = 5
# Past this many rows a test takes time, and hardly ever lacks the rows that it needs.
MOST_ROWS = 20_000


def rehearse(hypothesis: Hypothesis, tables: Mapping[str, pd.DataFrame]) -> None:
    """Check that a hypothesis and its alternatives can run. A shuffled outcome shows nothing of the result."""
    if reason := _obstacle(hypothesis, tables[str(hypothesis.table)]):
        raise BadInput(f"its test cannot run on these data: {reason}.")
    for other in (varied(hypothesis, change) for change in hypothesis.alternatives):
        if reason := _obstacle(other, tables[str(other.table)]):
            raise BadInput(f"an alternative cannot run on these data: {reason}.")


def _obstacle(hypothesis: Hypothesis, table: pd.DataFrame) -> str | None:
    if len(table) > MOST_ROWS:
        return None
    seen, reason = settled(hypothesis, table, brief=True), None
    outcomes, random = (
        [name for name in seen.formula.outcomes if name != seen.formula.baseline],
        np.random.default_rng(0),
    )
    present = table[outcomes].notna().all(axis=1).to_numpy()
    quick = seen.hypothesis.model_copy(update={"imputations": FEW_IMPUTATIONS} if seen.is_imputed else {})
    for _ in range(SHUFFLES):
        order = np.arange(len(table))
        order[present] = random.permutation(order[present])
        shuffled = {name: table[name].iloc[order].set_axis(table.index) for name in outcomes}
        try:
            if seen.method.is_multilevel or hypothesis.curve:  # One is slow to fit, and a shuffle has no curve.
                ModelMatrix.of(seen, seen.formula.terms)
            else:
                run_test(quick, table.assign(**shuffled), 0.05, brief=True)
        except CannotTest as error:
            reason = str(error)
        except BadInput:  # The shuffle has broken the design, as by giving a subject's rows different values.
            return None
        else:
            return None
    return reason
