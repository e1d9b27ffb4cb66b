"""The Results of a search. A gain is claimed only where its interval lies above zero, and any exact test agrees."""

from ai_scientist_nb.documents.markdown import capitalised, listed, sentence
from ai_scientist_nb.search.record import FEATURED, STRONG, TRIVIAL
from ai_scientist_nb.search.report import ladder, methods
from ai_scientist_nb.search.report.labels import SearchLabels
from ai_scientist_nb.writeup import numbers, screened
from ai_scientist_nb.writeup.numbers import spelt, with_interval

MOST_IN_ABSTRACT = 4
FLAT = "Every resample gave that score, so its interval has no width and understates the uncertainty."


def validation(labels: SearchLabels) -> str:
    """Report how the methods ranked on validation."""
    search, metric = labels.search, labels.metric
    ran = [each for each in search.ranking if each in search.entrants]
    failed, total = [each for each in search.entrants if each.failure], len(search.entrants)
    baselines = [each for each in search.candidates if each.origin == "baseline" and each.validation is not None]
    scores = listed([f"{labels.validated(each)} for {labels.name(each)}" for each in baselines])
    if not ran:
        none = {1: "The only candidate", 2: "Both candidates"}.get(total, f"All {spelt(total)} candidates")
        opening = f"{none} failed" if failed else "There was no candidate"
        text = f"{opening}, so only the baselines are reported. Validation {metric} was {scores} (@tbl:leaderboard)."
        return f"{text} @tbl:failures gives the reasons for failure." if failed else text
    sentences = [
        f"{'The best candidate' if len(ran) > 1 else 'The one candidate to be scored'} was "
        f"{labels.name(ran[0])}, with a validation {metric} of "
        f"{labels.validated(ran[0])}, against {scores} (@tbl:leaderboard).",
    ]
    lost = f"Of the {spelt(total)} candidates, {spelt(len(failed))} failed and had no score (@tbl:failures)."
    early = [each for each in ran if each.round == 0]
    if early and ran[0].round:
        sentences.append(f"It came from round {ran[0].round}; the best initial score was {labels.validated(early[0])}.")
    elif len(early) < len(ran):
        sentences.append("No candidate from a later round scored as well.")
    return " ".join(filter(None, [*sentences, _ensemble(labels), lost if failed else ""]))


def _ensemble(labels: SearchLabels) -> str:
    if not (ensemble := labels.search.ensemble):
        return ""
    members, rival = spelt(len(ensemble.members)), labels.search.candidate(ensemble.over)
    ending = "did not lie above zero, so it was set aside"
    if ensemble.won:
        ending = "lay above zero, so the ensemble was preferred"
    return (
        f"An ensemble of the {members} best candidates differed from {labels.name(rival)} by "
        f"{with_interval(ensemble.gain.value, ensemble.gain.ci)} on validation; the interval {ending}."
    )


def test_score(labels: SearchLabels, name: str) -> str:
    """Return a method's test score with its interval."""
    score = labels.final.tested[name].score
    return with_interval(score.value, score.ci, labels.decimals)


def test(labels: SearchLabels) -> str:
    """Report the test score of the winner, against each baseline."""
    final, task = labels.final, labels.task
    sentences = [
        f"{capitalised(labels.name(labels.search.candidate(name)))} led on validation, but failed when it was fitted "
        "for the test set, and was passed over."
        for name in final.passed_over
    ]
    sentences.append(
        f"On the {task.n_test:,} test cases, the {labels.metric} of {labels.name(labels.winner)} was "
        f"{test_score(labels, final.winner)} (@tbl:test)."
    )
    low, high = final.tested[final.winner].score.ci
    if low == high:
        sentences.append(FLAT)
    sentences += [_against(labels, name) for name in (TRIVIAL, STRONG) if name in final.against]
    if final.winner == TRIVIAL:
        sentences.append("As no method did better than the trivial baseline on validation, we claim no gain over it.")
    return " ".join(filter(None, [*sentences, _by_target(labels), ladder.results(labels)]))


def _against(labels: SearchLabels, name: str) -> str:
    gain = labels.final.against[name].gain
    if labels.beats(name):
        reading = "in favour of the selected method"
    elif gain.outcome == "better":
        reading = "which, with no gain over the trivial baseline, shows only that this baseline did poorly"
    elif gain.outcome == "worse":
        reading = "so the selected method did worse than this baseline"
    elif gain.p is not None and (gain.ci[0] > 0 or gain.ci[1] < 0):
        reading = "and by that test no difference from this baseline was shown"
    else:
        reading = "and as the interval includes zero, no gain over this baseline was shown"
    score = labels.score(labels.final.tested[name].score.value)
    difference = ladder.difference(labels, gain)
    return f"The {name} baseline scored {score}; the paired difference was {difference}, {reading}."


def _by_target(labels: SearchLabels) -> str:
    targets = labels.task.targets
    if len(targets) < 2:
        return ""
    sentences = ["@tbl:targets gives each target separately."]
    for name in (name for name in (TRIVIAL, STRONG) if name in labels.final.against):
        shown = [target for target in targets if labels.beats(name, target)]
        rest = [target for target in targets if target not in shown]
        some = f"{labels.named(shown, 'target')}, but not for {labels.named(rest, 'target')}"
        which = "no target" if not shown else some if rest else "both targets" if len(shown) == 2 else "every target"
        sentences.append(f"A gain over the {name} baseline was shown for {which}.")
        if lost := [target for target in rest if (gain := labels.gain(name, target)) and gain.outcome == "worse"]:
            sentences.append(f"For {labels.named(lost, 'target')}, the selected method did worse than that baseline.")
    return " ".join(sentences)


def standing(labels: SearchLabels) -> str:
    """Say how the winner stands against the baselines, as the rest of a sentence."""
    winner = labels.final.winner
    if not labels.beats(TRIVIAL):
        return "showed no gain over the trivial baseline" if winner != TRIVIAL else "uses none of the inputs"
    if winner == STRONG or not (gain := labels.gain(STRONG)):
        return "did better than the trivial baseline"
    if labels.beats(STRONG):
        return "did better than both baselines"
    rest = "worse than" if gain.outcome == "worse" else "could not be distinguished from"
    return f"did better than the trivial baseline, but {rest} the strong one"


def _with_features(labels: SearchLabels) -> str:
    if FEATURED not in labels.ladder or labels.outcome(labels.ladder[FEATURED].gain) == "better":
        return ""
    return " It showed no gain over the strong baseline once that had the same features."


def overview(labels: SearchLabels) -> str:
    """Say in a sentence what was compared, and on how many cases."""
    task, count = labels.task, len(labels.search.entrants)
    compared = f"{spelt(count, 'candidate method')} and two baselines" if count else "two baselines"
    return (
        f"We compared {compared} for predicting {labels.named(task.targets, 'target')}, with {task.n_train:,} cases "
        f"for training and validation and {task.n_test:,} held out for a test."
    )


def summary(labels: SearchLabels) -> str:
    """Report the result for the abstract."""
    final = labels.final
    scores = final.tested[final.winner].by_target.items()
    each = [f"{numbers.fixed(s.value, numbers.places_for(s.ci))} for {labels.named([name], '')}" for name, s in scores]
    by_target = f" By target, it was {listed(each)}." if 1 < len(each) <= MOST_IN_ABSTRACT else ""
    subject = "Over the targets together, it" if len(each) > 1 else "It"
    others = [f"{labels.score(final.tested[n].score.value)} for the {n} baseline" for n in final.against]
    against = f", against {listed(others)}" if others else ""
    verdict = f" {subject} {standing(labels)}.{_with_features(labels)}" if labels.has_skill else ""
    return (
        f"Validation selected {labels.name(labels.winner)}. Its test "
        f"{labels.metric} was {test_score(labels, final.winner)}{against}.{by_target}{verdict}"
    )


def conclusion(labels: SearchLabels) -> str:
    """Report the result for the conclusion."""
    overall = ", over the targets together," if len(labels.task.targets) > 1 and labels.has_skill else ""
    text = f"Validation selected {labels.name(labels.winner)}, which{overall} {standing(labels)}."
    if labels.has_skill:
        text += _with_features(labels)
    else:
        targets = labels.named(labels.task.targets, "target")
        text += f" The search therefore gives no evidence that these inputs predict {targets}."
    return text


def caveat(labels: SearchLabels) -> str:
    """Return what the abstract must say, whoever writes the rest of it."""
    sentences = ["Every candidate failed, so only the baselines are reported."] if labels.search.all_failed else []
    if not labels.has_skill:
        sentences.append("No gain over the trivial baseline was shown.")
    return " ".join(sentences)


def limitations(labels: SearchLabels) -> str:
    """State the limits of the search."""
    task, compared = labels.task, len(labels.search.ranking)
    sentences = []
    if compared > 2:
        sentences.append(
            f"The best of {spelt(compared)} validation scores is optimistic, so only the test score estimates "
            "performance on new data."
        )
    sentences.append(
        "The intervals reflect the sampling of test cases, and not that of the training data or the random seed."
    )
    if labels.winner.origin != "baseline":
        sentences.append("The baselines were not tuned.")
        if FEATURED not in labels.ladder:
            sentences.append("They had the inputs as given, so any gain may be owed to the selected method’s features.")
    if len(task.targets) > 1:
        sentences.append("The intervals for separate targets are not adjusted for their number.")
    if task.split in ("random", "stratified") and not task.test_is_given:
        sentences.append(
            "Training and test cases were not separated by group or time, so performance on data from another source "
            "is unknown."
        )
    return " ".join(filter(None, [*sentences, warnings(labels)]))


def warnings(labels: SearchLabels) -> str:
    """State what may make the test score too good, which no paper may leave out."""
    task = labels.task
    leaking = list(dict.fromkeys(each.column for each in task.leaks))
    leak = f"The inputs included {labels.named(leaking, 'column')}, which may leak the target." if leaking else ""
    sentences = [screened.limitation(task.screened), leak, *map(sentence, task.cautions), methods.rescored(labels)]
    return " ".join(filter(None, sentences))
