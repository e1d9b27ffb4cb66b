"""A search's records as tables for its notebook."""

from ai_scientist_nb.data.grid import some_of
from ai_scientist_nb.literature.display import TextTable
from ai_scientist_nb.search.record import Candidate, Score, Search, SearchTask


def overview(task: SearchTask) -> TextTable:
    split = task.split + f" by {task.split_by}" * bool(task.split_by)
    held_out = f"{task.folds} folds" if task.folds > 1 else f"a holdout of {task.n_validated:,}"
    rows = [
        ("Targets", some_of(task.targets, 12)),
        ("Features", some_of([f"{name} {task.arrays.get(name, '')}".strip() for name in task.features], 12)),
        ("Metric", f"{task.metric_title}; {'higher' if task.higher_is_better else 'lower'} is better"),
        ("Training", f"{task.n_train:,} rows, validated in {held_out} ({split})"),
        ("Test", f"{task.n_test:,} rows, {'as given' if task.test_is_given else 'held out here'}"),
    ]
    return TextTable(("", ""), rows)


def outcomes(candidates: list[Candidate], task: SearchTask) -> TextTable:
    rows = [
        (
            c.id,
            c.title,
            c.origin + f" on {', '.join(c.parents)}" * (c.origin == "builds"),
            c.failure or f"{c.validation:.5g}",
        )
        for c in candidates
    ]
    return TextTable(("", "method", "origin", f"validation {task.metric_title}"), rows, "No candidates.")


def with_interval(score: Score) -> str:
    return f"{score.value:.4g} [{score.ci[0]:.4g}, {score.ci[1]:.4g}]"


def test_scores(search: Search) -> TextTable:
    task, final, rows = search.task, search.final, []
    assert final
    for name, tested in final.tested.items():
        against = final.against.get(name)
        rows.append((name, "", with_interval(tested.score), with_interval(against.gain) if against else "winner"))
        for target, score in tested.by_target.items() if len(task.targets) > 1 else ():
            rows.append(("", target, with_interval(score), with_interval(against.by_target[target]) if against else ""))
    return TextTable(("", "", f"test {task.metric_title} [95% CI]", "the winner's gain over it"), rows)
