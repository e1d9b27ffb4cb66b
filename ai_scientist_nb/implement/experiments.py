"""The method, each ablation and the advisor's experiments, over the same seeds, scored on the test rows."""

from collections.abc import Sequence

import numpy as np

from ai_scientist_nb.implement.project import Files
from ai_scientist_nb.implement.record import METHOD, RUN_FOLDER, Implementation, MethodVariant, Summary, TrainingRun
from ai_scientist_nb.implement.runner import ProjectRunner, Trained, Trial
from ai_scientist_nb.stats.intervals import around
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.results import Result, Results
from ai_scientist_nb.study.settings import Settings

CELL = "experiments"
# Runs in single precision that differ by less than this share agree.
ROUNDING = 1e-6


def first_seed(settings: Settings) -> int:
    """Small enough for any library, and for a file's name."""
    return settings.seed % 10_000


def run_file(variant: str, seed: int) -> str:
    return f"{RUN_FOLDER}/{variant}-{seed}.npz"


def planned(record: Implementation, further: Sequence[MethodVariant]) -> list[MethodVariant]:
    """Removing a concept that is missing would show nothing about it."""
    present = [concept.id for concept in record.concepts if concept not in record.missing]
    return [
        MethodVariant(id=METHOD),
        *(MethodVariant(id=f"without_{name}", without=name) for name in present),
        *further,
    ]


def trials_of(bench: ProjectRunner, variants: Sequence[MethodVariant], seeds: Sequence[int]) -> dict[str, Trial]:
    """By the file that holds each one's outputs."""
    return {
        run_file(variant.id, seed): Trial(
            "test", bench.blueprint.settings | variant.changes, seed, variant.without or ""
        )
        for variant in variants
        for seed in seeds
    }


def carried_out(bench: ProjectRunner, files: Files, trials: dict[str, Trial]) -> dict[str, Trained]:
    listed = list(trials.values())
    return dict(zip(trials, bench.score(files, listed, bench.train(files, listed)), strict=True))


def summarised(
    variants: Sequence[MethodVariant], seeds: Sequence[int], trained: dict[str, Trained]
) -> list[MethodVariant]:
    """A variant with a failed run gets no summary, since the mean of its survivors would flatter it."""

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
    results = {}
    for variant in record.variants:
        is_method = variant.id == METHOD
        if record.blueprint and (summaries := variant.scores if is_method else variant.differences):
            primary = record.blueprint.metrics[0].id
            results[variant.id] = Result(
                test="implementation" if is_method else "ablation" if variant.without else "experiment",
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
