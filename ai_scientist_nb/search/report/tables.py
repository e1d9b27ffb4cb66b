"""The tables of a search: the leaderboard, the failures, the test scores and each target."""

from statistics import stdev

from ai_scientist_nb.documents.markdown import Markup, capitalised, listed, table
from ai_scientist_nb.search.record import Candidate, Score
from ai_scientist_nb.search.report.labels import SearchLabels, shortened
from ai_scientist_nb.stats.metrics import METRICS
from ai_scientist_nb.writeup import numbers

MOST_RANKED = 20
MOST_FAILURES = 12
MOST_TARGETS = 40
LONGEST_REASON = 140
ORIGINS = {"baseline": "Baseline", "user": "Authors", "initial": "Initial idea"}
SIGNED = "A gain is the paired difference from the selected method, and is positive where that did better."


def _origin(candidate: Candidate, ranks: dict[str, int]) -> str:
    parents = listed([str(ranks[name]) for name in sorted(ranks.keys() & candidate.parents, key=ranks.__getitem__)])
    if candidate.origin == "ensemble":
        return f"Mean of {parents}"
    if candidate.origin in ORIGINS:
        return ORIGINS[candidate.origin]
    return f"Round {candidate.round}, {f'built on {parents}' if parents else 'new idea'}"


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
    header = ["Rank", "Method", "Origin", capitalised(task.metric_title)]
    rows = [[str(ranks[c.id]), _marked(labels, c), _origin(c, ranks), Markup(labels.validated(c))] for c in shown]
    note = f"{'Higher' if task.higher_is_better else 'Lower'} is better. "
    note += "These scores were used to select the method, and so are optimistic. Origins name methods by their ranks."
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
    failed = [each for each in labels.search.candidates if each.failure]
    rows = []
    for each in failed[:MOST_FAILURES]:
        reason = capitalised(str(each.failure).strip().partition("\n")[0])
        rows.append((labels.row(each), shortened(reason, LONGEST_REASON)))
    note = f"These are the first {MOST_FAILURES} of {len(failed)}." if len(failed) > MOST_FAILURES else ""
    return table(("Method", "Reason"), rows, "The methods that failed", "failures", note) if rows else ""


def test(labels: SearchLabels) -> str:
    """Tabulate the test scores of the winner and the baselines."""
    final, task = labels.final, labels.task
    first = final.tested[final.winner].metrics.get(task.targets[0], {}) if len(task.targets) == 1 else {}
    others = [name for name in first if name not in (task.metric, "mse") and name in METRICS][:2]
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
