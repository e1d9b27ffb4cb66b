"""What an implementation gives the analyst: every run's scores and losses, and the outputs on the test rows."""

import numpy as np
import pandas as pd

from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.data import masking, study_values
from ai_scientist_nb.implement.experiments import run_file
from ai_scientist_nb.implement.record import TEST_ROWS
from ai_scientist_nb.implement.report.labels import ImplementationLabels
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup.support.assignment import Assignment

# A wider array is an image or an embedding, and no use as columns.
WIDEST = 12


def assignment_of(study: Study) -> Assignment | None:
    """Return the tables of runs, and what to do with them. There are none without a result, or without the data."""
    work = ImplementationLabels(study)
    if not (work.method and work.method.scores and study.has(TEST_ROWS)):
        return None
    study_values.guard(study)
    runs = [(work.row(variant), run) for variant in work.record.variants if variant.scores for run in variant.runs]
    tables = {"runs": pd.DataFrame([{"Variant": name, "Seed": run.seed} | run.metrics for name, run in runs])}
    if losses := [(name, run.seed, *point) for name, run in runs for point in enumerate(run.curve, 1)]:
        tables["losses"] = pd.DataFrame(losses, columns=["Variant", "Seed", "Step", "Loss"])
    count, outputs = work.record.rows["test"], dict[str, object]()
    for name, variant in {"method": work.method, "baseline": work.baseline}.items():
        if variant and variant.scores:
            found = _columns(study, run_file(variant.id, work.record.seeds[0]), count)
            outputs |= {f"{name}.{column}": values for column, values in found.items()}
    if outputs:
        tables["test"] = pd.DataFrame(_columns(study, TEST_ROWS, count) | outputs)
    return Assignment(
        tables,
        render("support-implement", study.root, blueprint=work.record.blueprint, tables=list(tables)),
        figures=["the method's training loss", "every run's scores by variant"],
        labels={metric.id: work.name(metric) for metric in work.metrics},
        impersonal=[*(column for name in tables if name != "test" for column in tables[name]), *outputs],
    )


def _columns(study: Study, file: str, count: int) -> dict[str, object]:
    """A file's arrays that have a value or a few for each row. Text is masked, since an output may repeat any."""
    columns: dict[str, np.ndarray] = {}
    for name, array in np.load(study.path(file), allow_pickle=False).items():
        if array.shape == (count,):
            columns[name] = array
        elif array.ndim == 2 and len(array) == count and array.shape[1] <= WIDEST:
            columns |= {f"{name}_{place}": column for place, column in enumerate(array.T, 1)}
    return {
        name: [masking.mask(text, is_data=True) for text in values.tolist()] if values.dtype.kind == "U" else values
        for name, values in columns.items()
    }
