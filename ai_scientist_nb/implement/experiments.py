"""The method, each ablation, the baseline and the advisor's experiments, with the same seeds, on the test rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from ai_scientist_nb.implement.project import Files
from ai_scientist_nb.implement.record import (
    BASELINE,
    METHOD,
    RUN_FOLDER,
    Implementation,
    MethodVariant,
    Summary,
    TrainingRun,
)
from ai_scientist_nb.implement.rows import Rows
from ai_scientist_nb.implement.runner import ProjectRunner, Trained, Trial
from ai_scientist_nb.stats.intervals import around
from ai_scientist_nb.stats.sign_flips import exact_p
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.results import Result, Results
from ai_scientist_nb.study.settings import Settings

CELL = "experiments"
# Runs in single precision that differ by less than this share agree.
ROUNDING = 1e-6


def first_seed(settings: Settings) -> int:
    """Return the study's seed, made small enough for any library and for a file's name."""
    return settings.seed % 10_000


def run_file(variant: str, seed: int) -> str:
    """Return the file that holds a run's outputs."""
    return f"{RUN_FOLDER}/{variant}-{seed}.npz"


def planned(record: Implementation, further: Sequence[MethodVariant]) -> list[MethodVariant]:
    """Return the method, an ablation of each concept that is present, the baseline, and the `further` experiments.

    With one concept, its ablation is the baseline. An experiment is dropped if the settings are now its own.
    """
    assert record.blueprint
    settings = record.blueprint.settings
    present = [concept.id for concept in record.concepts if concept not in record.missing]
    ablations = [MethodVariant(id=f"without_{name}", without=name) for name in present]
    baseline = [MethodVariant(id=BASELINE)] if len(present) > 1 else []
    further = [each for each in further if settings | each.changes != settings]
    return [MethodVariant(id=METHOD), *ablations, *baseline, *further]


def trials_of(record: Implementation, variants: Sequence[MethodVariant]) -> dict[str, Trial]:
    """Return a trial for each variant and seed, by the file that holds its outputs."""
    assert record.blueprint
    settings = record.blueprint.settings
    return {
        run_file(variant.id, seed): Trial("test", settings | variant.changes, seed, record.removed_in(variant))
        for variant in variants
        for seed in record.seeds
    }


def carried_out(runner: ProjectRunner, files: Files, trials: dict[str, Trial]) -> dict[str, Trained]:
    """Train and score the trials."""
    return dict(zip(trials, runner.train_and_score(files, list(trials.values())), strict=True))


def summarised(
    variants: Sequence[MethodVariant], seeds: Sequence[int], trained: dict[str, Trained]
) -> list[MethodVariant]:
    """Return the variants with their scores. One with a failed run has none, since its survivors would flatter it."""

    def runs_of(variant: str) -> list[TrainingRun]:
        runs = [(seed, trained[run_file(variant, seed)]) for seed in seeds]
        return [TrainingRun(seed=seed, metrics=run.metrics, curve=run.curve, failure=run.failure) for seed, run in runs]

    def values_of(runs: list[TrainingRun]) -> dict[str, np.ndarray]:
        names = [] if any(run.failure for run in runs) else runs[0].metrics
        return {name: np.array([run.metrics[name] for run in runs]) for name in names}

    ours, done = values_of(runs_of(METHOD)), []
    for variant in variants:
        values = values_of(runs := runs_of(variant.id))
        compared = [name for name in values if ours and variant.id != METHOD]
        scores = {name: _summary(each) for name, each in values.items()}
        differences = {name: _summary(_beyond_rounding(values[name], ours[name])) for name in compared}
        done.append(variant.model_copy(update={"runs": runs, "scores": scores, "differences": differences}))
    return done


def _beyond_rounding(theirs: np.ndarray, ours: np.ndarray) -> np.ndarray:
    """Errors of rounding can share a sign over seeds, and would then read as a clear difference."""
    return np.where(np.isclose(theirs, ours, rtol=1e-9, atol=0), 0.0, theirs - ours)


def _summary(values: np.ndarray) -> Summary:
    mean, sd = float(values.mean()), float(values.std(ddof=1))
    if np.ptp(values) <= ROUNDING * abs(mean):
        return Summary(mean=mean, sd=sd)
    return Summary(mean=mean, sd=sd, ci=around(mean, sd / len(values) ** 0.5, len(values) - 1, 0.95))


def results_of(record: Implementation) -> Results:
    """Return the method's score and each variant's difference as the entries of results.json."""
    results = {}
    for variant in record.variants:
        is_method = variant.id == METHOD
        if record.blueprint and (summaries := variant.scores if is_method else variant.differences):
            primary = record.blueprint.metrics[0].id
            results[variant.id] = Result(
                test="implementation" if is_method else "experiment" if variant.changes else "ablation",
                estimate=summaries[primary].mean,
                ci=summaries[primary].ci,
                p=summaries[primary].p,
                estimate_of=primary if is_method else f"difference in {primary} from the method",
                n=len(record.seeds),
                extra={name: summary.mean for name, summary in summaries.items() if name != primary} or None,
                notebook=layout.notebook("implement"),
                cell=CELL,
            )
    return Results(results=results)


def add_exact_tests(variants: Sequence[MethodVariant], trained: dict[str, Trained], rows: Rows) -> None:
    """Add the exact paired test to each difference in accuracy. A metric is known for one by its values.

    Seeds share the test rows, so their agreement cannot show that a few more right answers are more than luck.
    """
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
