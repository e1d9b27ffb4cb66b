"""The exact paired test of each difference in accuracy. A metric is known for one by its values, whatever its name."""

from collections.abc import Iterator, Sequence

import numpy as np

from ai_scientist_nb.implement.experiments import run_file
from ai_scientist_nb.implement.record import METHOD, MethodVariant
from ai_scientist_nb.implement.rows import Rows
from ai_scientist_nb.implement.runner import Trained
from ai_scientist_nb.stats.sign_flips import exact_p


def add_exact_tests(variants: Sequence[MethodVariant], trained: dict[str, Trained], rows: Rows) -> None:
    """Seeds share the test rows, so their agreement cannot show that a few more right answers are more than luck."""
    compared = [each for each in variants if each.differences]
    runs = {run_file(each.id, run.seed): run for each in variants if each.scores for run in each.runs}
    readings = {name: dict(_right_answers(trained[name], rows)) for name in runs} if compared else {}
    for variant in compared:
        ours, theirs = ([run_file(name, run.seed) for run in variant.runs] for name in (METHOD, variant.id))
        for reading in (each for each in readings[ours[0]] if all(each in readings[name] for name in ours + theirs)):
            right = np.array([[readings[name][reading] for name in names] for names in (ours, theirs)], int)
            shares = right.mean(axis=2).ravel()
            for metric, difference in variant.differences.items():
                values = [runs[name].metrics[metric] for name in ours + theirs]
                if any(np.allclose(values, each * unit) for each in (shares, 1 - shares) for unit in (1, 100)):
                    difference.p = exact_p((right[1] - right[0]).sum(axis=0), rows.units[rows.parts["test"]])


def _right_answers(run: Trained, rows: Rows) -> Iterator[tuple[tuple[str, str, str], np.ndarray]]:
    """For each way in which an output could predict a target's classes, the test rows that it gets right."""
    for target in (name for name in rows.targets if rows.arrays[name].ndim == 1):
        truth, classes = rows.arrays[target][rows.parts["test"]], np.unique(rows.arrays[target][rows.parts["training"]])
        for name, output in run.arrays.items():
            if output.shape == truth.shape and (output.dtype.kind == "U") == (truth.dtype.kind == "U"):
                yield (target, name, "class"), output == truth
            if output.dtype.kind == "U":
                continue
            if output.shape == (len(truth), len(classes)):
                yield (target, name, "largest"), classes[output.argmax(axis=1)] == truth
            elif output.shape == truth.shape:
                yield (target, name, "position"), classes[output.round().astype(int).clip(0, len(classes) - 1)] == truth
                yield (target, name, "sign"), np.where(output > 0, classes[-1], classes[0]) == truth
