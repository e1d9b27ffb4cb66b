"""The Results of a search. A gain is claimed only where its interval lies above zero, and any exact test agrees."""

from ai_scientist_nb.documents.markdown import capitalised, escape, listed, sentence
from ai_scientist_nb.search.record import ALPHA, STRONG, TRIVIAL
from ai_scientist_nb.search.report import methods
from ai_scientist_nb.search.report.labels import SearchLabels, named
from ai_scientist_nb.writeup import numbers, screened
from ai_scientist_nb.writeup.numbers import spelt, with_interval

MOST_IN_ABSTRACT = 4
FLAT = "Every resample gave that score, so its interval has no width and understates the uncertainty."


def validation(entries: SearchLabels) -> str:
    search, metric = entries.search, entries.metric
    ran = [each for each in search.ranking if each in search.entrants]
    failed, total = [each for each in search.entrants if each.failure], len(search.entrants)
    baselines = [each for each in search.candidates if each.origin == "baseline" and each.validation is not None]
    scores = listed([f"{entries.validated(each)} for {entries.name(each)}" for each in baselines])
    if not ran:
        none = (
            "The only candidate"
            if total == 1
            else "Both candidates"
            if total == 2
            else f"All {spelt(total)} candidates"
        )
        opening = f"{none} failed" if failed else "There was no candidate"
        return (
            f"{opening}, so only the baselines are reported. Validation {metric} was {scores} (@tbl:leaderboard)."
            + " @tbl:failures gives the reasons for failure." * bool(failed)
        )
    sentences = [
        f"{'The best candidate' if len(ran) > 1 else 'The one candidate to be scored'} was "
        f"{entries.name(ran[0], in_full=True).removeprefix('candidate ')}, with a validation {metric} of "
        f"{entries.validated(ran[0])}, against {scores} (@tbl:leaderboard).",
    ]
    lost = f"Of the {spelt(total)} candidates, {spelt(len(failed))} failed and had no score (@tbl:failures)."
    early = [each for each in ran if each.round == 0]
    if early and ran[0].round:
        sentences.append(
            f"It came from round {ran[0].round}; the best initial score was {entries.validated(early[0])}."
        )
    elif len(early) < len(ran):
        sentences.append("No candidate from a later round scored as well.")
    return " ".join(filter(None, [*sentences, _ensemble(entries), lost * bool(failed)]))


def _ensemble(entries: SearchLabels) -> str:
    if not (ensemble := entries.search.ensemble):
        return ""
    members, rival = listed([escape(name) for name in ensemble.members]), entries.search.candidate(ensemble.over)
    ending = (
        "lay above zero, so the ensemble was preferred"
        if ensemble.won
        else "did not lie above zero, so it was set aside"
    )
    return (
        f"An ensemble of {members} differed from {entries.name(rival)} by "
        f"{with_interval(ensemble.gain.value, ensemble.gain.ci)} on validation; the interval {ending}."
    )


def test_score(entries: SearchLabels, name: str) -> str:
    score = entries.final.tested[name].score
    return with_interval(score.value, score.ci, entries.decimals)


def test(entries: SearchLabels) -> str:
    final, task = entries.final, entries.task
    sentences = [
        f"{capitalised(entries.name(entries.search.candidate(name)))} led on validation, but failed when it was fitted "
        "for the test set, and was passed over."
        for name in final.passed_over
    ]
    sentences.append(
        f"On the {task.n_test:,} test cases, the {entries.metric} of {entries.name(entries.winner)} was "
        f"{test_score(entries, final.winner)} (@tbl:test)."
    )
    low, high = final.tested[final.winner].score.ci
    sentences += [FLAT] * (low == high)
    sentences += [_against(entries, name) for name in (TRIVIAL, STRONG) if name in final.against]
    if final.winner == TRIVIAL:
        sentences.append("As no method did better than the trivial baseline on validation, we claim no gain over it.")
    return " ".join(filter(None, [*sentences, _by_target(entries)]))


def _against(entries: SearchLabels, name: str) -> str:
    gain = entries.final.against[name].gain
    if entries.beats(name):
        reading = "in favour of the selected method"
    elif gain.outcome == "better":
        reading = "which, with no gain over the trivial baseline, shows only that this baseline did poorly"
    elif gain.outcome == "worse":
        reading = "so the selected method did worse than this baseline"
    elif gain.p is not None and (gain.ci[0] > 0 or gain.ci[1] < 0):
        reading = "and by that test no difference from this baseline was shown"
    else:
        reading = "and as the interval includes zero, no gain over this baseline was shown"
    score = entries.score(entries.final.tested[name].score.value)
    exact = "" if gain.p is None else f", exact *p* {numbers.p_value(gain.p, ALPHA)}"
    difference = with_interval(gain.value, gain.ci) + exact
    return f"The {name} baseline scored {score}; the paired difference was {difference}, {reading}."


def _by_target(entries: SearchLabels) -> str:
    targets = entries.task.targets
    if len(targets) < 2:
        return ""
    sentences = ["@tbl:targets gives each target separately."]
    for name in (name for name in (TRIVIAL, STRONG) if name in entries.final.against):
        shown = [target for target in targets if entries.beats(name, target)]
        rest = [target for target in targets if target not in shown]
        some = f"{named(shown, 'target')}, but not for {named(rest, 'target')}"
        which = "no target" if not shown else some if rest else "both targets" if len(shown) == 2 else "every target"
        sentences.append(f"A gain over the {name} baseline was shown for {which}.")
        if lost := [target for target in rest if (gain := entries.gain(name, target)) and gain.outcome == "worse"]:
            sentences.append(f"For {named(lost, 'target')}, the selected method did worse than that baseline.")
    return " ".join(sentences)


def standing(entries: SearchLabels) -> str:
    """What may be said of the winner, as the rest of a sentence."""
    winner = entries.final.winner
    if not entries.beats(TRIVIAL):
        return "showed no gain over the trivial baseline" if winner != TRIVIAL else "uses none of the inputs"
    if winner == STRONG:
        return "did better than the trivial baseline"
    if entries.beats(STRONG):
        return "did better than both baselines"
    gain = entries.gain(STRONG)
    rest = "worse than" if gain and gain.outcome == "worse" else "could not be distinguished from"
    return "did better than the trivial baseline" + f", but {rest} the strong one" * bool(gain)


def overview(entries: SearchLabels) -> str:
    task, count = entries.task, len(entries.search.entrants)
    compared = f"{spelt(count, 'candidate method')} and two baselines" if count else "two baselines"
    return (
        f"We compared {compared} for predicting {named(task.targets, 'target')}, with {task.n_train:,} cases for "
        f"training and validation and {task.n_test:,} held out for a test."
    )


def summary(entries: SearchLabels) -> str:
    final = entries.final
    scores = final.tested[final.winner].by_target.items()
    each = [f"{numbers.fixed(s.value, numbers.places_for(s.ci))} for {named([name], '')}" for name, s in scores]
    by_target = f" By target, it was {listed(each)}." * (1 < len(each) <= MOST_IN_ABSTRACT)
    subject = "Over the targets together, it" if len(each) > 1 else "It"
    others = [f"{entries.score(final.tested[n].score.value)} for the {n} baseline" for n in final.against]
    against = f", against {listed(others)}" * bool(others)
    verdict = f" {subject} {standing(entries)}." * entries.has_skill
    return (
        f"Validation selected {entries.name(entries.winner, entries.winner.origin != 'baseline')}. Its test "
        f"{entries.metric} was {test_score(entries, final.winner)}{against}.{by_target}{verdict}"
    )


def conclusion(entries: SearchLabels) -> str:
    overall = ", over the targets together," * (len(entries.task.targets) > 1 and entries.has_skill)
    text = f"Validation selected {entries.name(entries.winner)}, which{overall} {standing(entries)}."
    no_skill = (
        f" The search therefore gives no evidence that these inputs predict {named(entries.task.targets, 'target')}."
    )
    return text + no_skill * (not entries.has_skill)


def caveat(entries: SearchLabels) -> str:
    """What the abstract must say, whoever writes the rest of it."""
    failed = "Every candidate failed, so only the baselines are reported. " * entries.search.all_failed
    return (failed + "No gain over the trivial baseline was shown." * (not entries.has_skill)).strip()


def limitations(entries: SearchLabels) -> str:
    task, compared = entries.task, len(entries.search.ranking)
    sentences = [
        f"The best of {numbers.spelt(compared)} validation scores is optimistic, so only the test score estimates "
        "performance on new data." * (compared > 2),
        "The intervals reflect the sampling of test cases, and not that of the training data or the random seed.",
        "The intervals for separate targets are not adjusted for their number." * (len(task.targets) > 1),
        "Training and test cases were not separated by group or time, so performance on data from another source is "
        "unknown." * (task.split in ("random", "stratified") and not task.test_is_given),
        screened.limitation(task.screened),
        "A column may leak the target." * bool(task.leaks),
        *map(sentence, task.cautions),
        methods.rescored(entries),
    ]
    return " ".join(filter(None, sentences))
