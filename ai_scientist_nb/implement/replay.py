"""Verify an implementation: inspect its project again, and score its stored outputs or train it afresh.

Without the data, the concepts' tests still run, and the results are worked out from each run's recorded metrics.
"""

from ai_scientist_nb import __version__
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.implement import experiments
from ai_scientist_nb.implement.concept_checks import inspect, retested
from ai_scientist_nb.implement.evaluation import correctness
from ai_scientist_nb.implement.project import stored_files, stored_settings
from ai_scientist_nb.implement.record import BASELINE, Implementation, Summary, TrainingRun
from ai_scientist_nb.implement.rows import Rows
from ai_scientist_nb.implement.runner import Trained, runner_for
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.differences import in_records
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.layout import IMPLEMENTATION
from ai_scientist_nb.study.results import Results

MOST_SHOWN = 5


def problems(study: Study, full: bool) -> list[str]:
    """Return where the stored records differ from their replay. With `full`, the method is trained again."""
    stored = study.load(Implementation, IMPLEMENTATION)
    fresh = _recomputed(study, stored, full)
    fresh.correctness = correctness(fresh)
    if fresh.blueprint:
        fresh.blueprint.settings = stored_settings(study)
    pairs = {
        IMPLEMENTATION: (stored, fresh),
        layout.RESULTS: (study.load(Results, layout.RESULTS), experiments.results_of(fresh)),
    }
    found = {name: list(in_records(old.plain(), new.plain())) for name, (old, new) in pairs.items()}
    return [f"{name}: {difference}." for name, each in found.items() for difference in each[:MOST_SHOWN]]


def _recomputed(study: Study, stored: Implementation, full: bool) -> Implementation:
    has_data, files = any(map(study.has, study.settings.data)), stored_files(study)
    if full and not has_data:
        raise BadInput("--full trains the method again, and this copy of the study has no data to train it on.")
    rows, fresh = Rows.of(study, stored) if has_data else Rows({}, (), {}), stored.model_copy(deep=True)
    is_earlier = study.state.finished["implement"].release != __version__  # It may date from before the baseline.
    # The study may be someone else's, so its scheduler is not asked.
    with runner_for(study.settings.model_copy(update={"scheduler": None}), rows, stored) as runner:
        if has_data:
            fresh.rows, fresh.audits = (
                rows.counts,
                inspect(runner, files, experiments.first_seed(study.settings)).audits,
            )
        else:
            fresh.audits = retested(runner, files, stored.audits)
        for name in fresh.audits.keys() & stored.audits.keys():
            fresh.audits[name].amended = stored.audits[name].amended
            fresh.audits[name].doubt = stored.audits[name].doubt
        variants = [] if stored.failure else experiments.planned(fresh, [v for v in stored.variants if v.changes])
        if is_earlier and all(each.id != BASELINE for each in stored.variants):
            variants = [each for each in variants if each.id != BASELINE]
        trials = experiments.trials_of(fresh, variants)
        if full:
            trained = experiments.carried_out(runner, files, trials)
        else:
            runs = [_stored_run(study, stored, name, has_data) for name in trials]
            runs = runner.score(files, list(trials.values()), runs) if has_data else runs
            trained = dict(zip(trials, runs, strict=True))
    fresh.variants = experiments.summarised(variants, stored.seeds, trained) if variants else []
    if has_data and stored.screened:
        experiments.add_exact_tests(fresh.variants, trained, rows)
    for old, new in zip(_summaries(stored), _summaries(fresh), strict=False):
        new.p = new.p if has_data else old.p
        if not stored.screened:  # It dates from when seeds that all agree were given an interval.
            new.ci = new.ci or old.ci
    return fresh


def _summaries(record: Implementation) -> list[Summary]:
    return [kind[name] for each in record.variants for kind in (each.scores, each.differences) for name in sorted(kind)]


def _stored_run(study: Study, record: Implementation, file: str, has_data: bool) -> Trained:
    runs = (run for each in record.variants for run in each.runs if experiments.run_file(each.id, run.seed) == file)
    run = next(runs, TrainingRun(seed=0, failure="It is not recorded."))
    if not has_data:
        return Trained(curve=run.curve, metrics=run.metrics, failure=run.failure)
    if study.has(file):
        return Trained(study.path(file).read_bytes(), curve=run.curve)
    return Trained(failure=run.failure or "Its outputs are not stored.")
