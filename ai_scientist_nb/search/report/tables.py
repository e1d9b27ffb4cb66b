"""The tables of a search: the leaderboard, the failures, the test scores and each target."""

from statistics import stdev

from ai_scientist_nb.documents.markdown import Markup, capitalised, escape, table
from ai_scientist_nb.search.record import FEATURED, LINEAR, STRONG, TRIVIAL, Candidate, Score
from ai_scientist_nb.search.report.labels import SearchLabels, shortened
from ai_scientist_nb.stats.metrics import METRICS
from ai_scientist_nb.writeup import numbers

MOST_RANKED = 20
MOST_FAILURES = 12
MOST_TARGETS = 40
LONGEST_REASON = 140
SIGNED = "A gain is the paired difference from the selected method, and is positive where that did better."


def _interval(score: Score | None, decimals: int | None = None) -> Markup:
    if score is None:
        return Markup("")
    decimals = numbers.places_for(score.ci) if decimals is None else decimals
    return Markup(f"{numbers.fixed(score.value, decimals)} {numbers.span(score.ci, decimals)}".replace(" ", "\u00a0"))


def leaderboard(labels: SearchLabels) -> str:
    """Tabulate the methods by their validation scores."""
    ranking, winner, task = labels.search.ranking, labels.final.winner, labels.task
    ranks = {each.id: rank for rank, each in enumerate(ranking, 1)}
    shown = [c for c in ranking if ranks[c.id] <= MOST_RANKED or c.origin == "baseline" or c.id == winner]
    header = ["Rank", "Method", capitalised(task.metric_title)]
    rows = [[str(ranks[c.id]), _marked(labels, c), Markup(labels.validated(c))] for c in shown]
    note = f"{'Higher' if task.higher_is_better else 'Lower'} is better. "
    note += "These scores were used to select the method, and so are optimistic."
    if ranking[0].origin == "ensemble" and winner != ranking[0].id and not labels.final.passed_over:
        note += " The ensemble’s lead was too uncertain for it to be selected."
    if all(each.by_fold for each in shown):
        header.append("SD over folds")
        rows = [[*row, Markup(labels.score(stdev(each.by_fold)))] for row, each in zip(rows, shown, strict=True)]
    if len(rows) < len(ranking):
        note += f" Ranks beyond {MOST_RANKED} are left out, apart from the baselines."
    scored = f"{task.folds}-fold cross-validation" if task.folds > 1 else "validation"
    return table(header, rows, f"The methods, ranked by {scored} on the training cases", "leaderboard", note)


def _marked(labels: SearchLabels, candidate: Candidate) -> str:
    row = labels.row(candidate)
    if candidate.id != labels.final.winner:
        return row
    return f"{row.removesuffix(')')}; selected)" if candidate.origin == "baseline" else f"{row} (selected)"


def failures(labels: SearchLabels) -> str:
    """Tabulate the methods that failed, and why."""
    failed = [each for each in labels.search.tried if each.failure]
    rows = []
    for each in failed[:MOST_FAILURES]:
        reason = capitalised(str(each.failure).strip().partition("\n")[0])
        rows.append((labels.row(each), shortened(reason, LONGEST_REASON)))
    note = f"These are the first {MOST_FAILURES} of {len(failed)}." if len(failed) > MOST_FAILURES else ""
    return table(("Method", "Reason"), rows, "The methods that failed", "failures", note) if rows else ""


def test(labels: SearchLabels) -> str:
    """Tabulate the test scores of the winner, the baselines and any controls."""
    final, task = labels.final, labels.task
    first = final.tested[final.winner].metrics.get(task.targets[0], {}) if len(task.targets) == 1 else {}
    others = [name for name in first if name not in (task.metric, "mse") and name in METRICS][:2]
    if labels.ladder:
        return _ladder(labels, {name: first[name] for name in others[:1]})
    rows = []
    for name in dict.fromkeys([final.winner, *reversed(final.tested)]):
        candidate, tested = labels.search.candidate(name), final.tested[name]
        label = _marked(labels, candidate)
        found = tested.metrics.get(task.targets[0], {})
        extra = [_companion(found.get(each), first[each]) for each in others]
        rows.append((label, _interval(tested.score, labels.decimals), _interval(labels.gain(name)), *extra))
    header = ["Method", f"{capitalised(task.metric_title)} [95% CI]", "Gain [95% CI]"]
    header += [capitalised(METRICS[name].title) for name in others]
    return table(header, rows, f"Scores on the {task.n_test:,} test cases", "test", SIGNED)


def _ladder(labels: SearchLabels, others: dict[str, float]) -> str:
    """From the simplest method up to the selected one, and then its ablations. `others` are its other scores."""
    final, task, search = labels.final, labels.task, labels.search
    tested = final.tested | {name: rung.tested for name, rung in labels.ladder.items()}
    gains = {name: each.gain for name, each in (final.against | labels.ladder).items()}
    ablations = [name for name in tested if search.candidate(name).origin == "ablation"]
    rivals = [name for name in labels.ladder if search.candidate(name) in search.entrants]
    below = [name for name in (TRIVIAL, LINEAR, STRONG, FEATURED, *rivals) if name in gains]
    rows = []
    for name in (*below, final.winner, *ablations):
        candidate, found = search.candidate(name), tested[name].metrics.get(task.targets[0], {})
        label = _marked(labels, candidate)
        if name in (*ablations, *rivals):
            is_member = labels.winner.origin == "ensemble"
            label += f" ({'ablation' if name in ablations else 'member' if is_member else 'best other candidate'})"
        elif name == final.winner:
            label = Markup(f"**{escape(label)}**")
        scores = [Markup(labels.score(each)) for each in (candidate.validation, tested[name].score.value)]
        gain = _interval(gains[name], labels.decimals_of(gains[name])) if name in gains else ""
        rows.append((label, *scores, gain, *(_companion(found.get(each), own) for each, own in others.items())))
    header = ["Method", f"Validation {task.metric_title}", f"Test {task.metric_title}", "Gain [95% CI]"]
    header += [f"Test {METRICS[name].title}" for name in others]
    note = "Gain is the selected method’s paired advantage over that row on the test set, unadjusted for the number of "
    note += "comparisons. Validation guided the selection, and so favours the selected method."
    caption = f"Scores in validation on the training cases, and on the {task.n_test:,} test cases"
    return table(header, rows, caption, "test", note)


def _companion(value: float | None, selected: float) -> str:
    """To three significant digits of the selected method's."""
    if value is None:
        return ""
    return Markup(numbers.fixed(value, min(numbers.decimals_for(max(abs(selected), 0.01)) + 1, 6)))


def targets(labels: SearchLabels) -> str:
    """Tabulate the test scores for each target, if there are several."""
    final, task = labels.final, labels.task
    if len(task.targets) < 2:
        return ""
    rows = []
    for target in task.targets[:MOST_TARGETS]:
        decimals = numbers.places_for(final.tested[final.winner].by_target[target].ci)
        for place, name in enumerate(dict.fromkeys([final.winner, *final.tested])):
            label = "Selected" if name == final.winner else f"{name.title()} baseline"
            scores = _interval(final.tested[name].by_target[target], decimals), _interval(labels.gain(name, target))
            rows.append(("" if place else capitalised(labels.column(target)), label, *scores))
    header = ("Target", "Method", f"{capitalised(task.metric_title)} [95% CI]", "Gain [95% CI]")
    note = f"{SIGNED} Intervals are not adjusted for the number of targets."
    if len(task.targets) > MOST_TARGETS:
        note += f" These are the first {MOST_TARGETS} of {len(task.targets)}."
    return table(header, rows, "Test scores for each target", "targets", note)
