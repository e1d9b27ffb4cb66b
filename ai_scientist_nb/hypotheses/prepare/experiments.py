"""Keep a study's experiments apart: each is prepared from its own tables, by its own plan."""

from collections.abc import Sequence

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.prepare.flow import Sample
from ai_scientist_nb.hypotheses.prepare.preparer import Watcher, apply_plan
from ai_scientist_nb.hypotheses.prepare.table_steps import Frames
from ai_scientist_nb.stats.formula import parse_formula
from ai_scientist_nb.stats.methods.registry import methods
from ai_scientist_nb.stats.observations import subject_of
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.experiments import errors_in, experiment_of, title
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.plan import Hypothesis, Plan


def own_tables(raw: Frames, number: int, among: int) -> Frames:
    """Return the tables of one experiment."""
    return {name: frame for name, frame in raw.items() if experiment_of(name, among) == number}


def exclusions_of(lock: Lock, number: int) -> range:
    """Return the positions of one experiment's exclusions among those of the whole study."""
    counts = [len(each.plan.exclusion) for each in lock.experiments[:number]]
    return range(sum(counts[:-1]), sum(counts))


def prepared_by(
    lock: Lock, number: int, raw: Frames, study: Study, without: int | None = None, watcher: Watcher | None = None
) -> tuple[Frames, Sample]:
    """Prepare one experiment's tables. `without` is an exclusion's position among those of the whole study."""
    own = None if without is None else exclusions_of(lock, number).index(without)
    with errors_in(number):
        tables = own_tables(raw, number, len(lock.experiments))
        return apply_plan(lock.experiments[number - 1].plan, tables, study, own, watcher, lock.on_sealed_data)


def check_against(plan: Plan, earlier: Sequence[Lock]) -> None:
    """Check that a follow-up shares the earlier experiments' level and none of their names, as one paper needs."""
    for number, other in enumerate((lock.plan for lock in earlier), 1):
        ids, tables = {name.casefold() for name in other.by_id()}, {table.name.casefold() for table in other.table}
        taken = [name for name in plan.by_id() if name.casefold() in ids]
        taken += [table.name for table in plan.table if table.name.casefold() in tables]
        if taken:
            raise BadInput(f'{layout.PLAN}: {title(number)} already uses the name "{taken[0]}". Choose another.')
        if (plan.alpha, plan.correction) != (other.alpha, other.correction):
            raise BadInput(
                f'{layout.PLAN}: set alpha = {other.alpha:g} and correction = "{other.correction}", '
                f"as in {title(number)}."
            )


def check_data_are_new(data: dict[str, str], earlier: Sequence[Lock]) -> None:
    """Check that a follow-up, which was planned in view of earlier results, does not use their data."""
    used = {sha: name for lock in earlier for version in lock.versions for name, sha in version.data.items()}
    for name in (name for name, sha in data.items() if sha in used):
        raise BadInput(f"{name} is the same file as {used[data[name]]}. A follow-up needs new data.")


def check_rule(plan: Plan) -> None:
    """Check that every test under a rule of Bayes factors gives one."""
    if plan.sequential and plan.sequential.bayes_bound:
        suitable = [method.name for method in methods().values() if method.has_bayes_factor]
        for hypothesis in (hypothesis for hypothesis in plan.hypothesis if hypothesis.is_confirmatory):
            for test in {hypothesis.test, hypothesis.named("fallback")} - {None, *suitable}:
                raise BadInput(
                    f"{layout.PLAN}: {hypothesis.id}: {test} gives no Bayes factor, so bayes_bound cannot judge it. "
                    f'Use spending = "obrien_fleming", or one of {", ".join(suitable)}.'
                )


def recruited(hypothesis: Hypothesis, sample: Sample, raw: Frames) -> int:
    """Return the participants, or else subjects or rows, of the table that was read for this hypothesis."""
    name = str(hypothesis.table)
    while sample.tables[name].sources:
        name = sample.tables[name].sources[0]
    subject = subject_of(hypothesis, parse_formula(hypothesis.formula)) if hypothesis.formula else hypothesis.subject
    subjects = raw[name][subject].nunique() if subject in raw[name] else None
    return sample.tables[name].participants_read or subjects or len(raw[name])
