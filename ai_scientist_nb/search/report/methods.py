"""The Methods of a search, from the harness's facts and the winning code."""

from collections import Counter

from ai_scientist_nb.documents.markdown import capitalised, escape, listed, sentence, table
from ai_scientist_nb.search.record import STRONG, Candidate, SearchTask
from ai_scientist_nb.search.report.labels import MOST_NAMED, SearchLabels, named, plainly
from ai_scientist_nb.writeup import screened
from ai_scientist_nb.writeup.names import author
from ai_scientist_nb.writeup.numbers import counted, significant, spelt

SPLITS = {
    "random": "at random",
    "stratified": "at random, keeping the proportions of the classes",
    "grouped": "as whole groups of {by}, so that no group lay on both sides",
    "time": "as the latest by {by}",
}
RESAMPLED = {"grouped": "whole groups", "time": "blocks of consecutive cases"}
MOST_COMPONENTS = 20


def aim(entries: SearchLabels) -> str:
    task = entries.task
    goal = f"The goal was: “{sentence(entries.goal)}” " * bool(entries.goal)
    return (
        f"{goal}We searched for the method that best predicts {named(task.targets, 'target')}, as judged by "
        f"{entries.metric}, and compared it with a trivial and a strong baseline on data that took no part "
        "in the search."
    )


def data(entries: SearchLabels, credits: list[str]) -> str:
    task = entries.task
    sentences = [f"The data comprised {counted(task.n_train + task.n_test, 'labelled case')}.", *credits]
    sentences += [f"{_inputs(task)}, and {_targets(task)}."]
    sentences += [f"We left out {counted(task.n_without_target, 'case')} with no target." * bool(task.n_without_target)]
    sentences.append(screened.screening(entries.study, task.screened))
    if task.n_left_out:
        sentences.append(f"We left out {counted(task.n_left_out, 'training case')} that overlapped the test set.")
    is_by_unit = task.split == "grouped" and not task.split_by
    how = "as whole units" if is_by_unit else SPLITS[task.split].format(by=escape(plainly(task.split_by or "")))
    if task.test_is_given:
        sentences.append(f"The test set of {counted(task.n_test, 'case')} came with the data, as a separate file.")
    else:
        sentences.append(f"Before the search, a test set of {counted(task.n_test, 'case')} was held out {how}.")
    training = f"the {task.n_train:,} training cases"
    if task.folds == 1:
        sentences.append(f"Of {training}, a validation set of {task.n_validated:,} was set aside {how}.")
    else:
        kind = {"random": "", "stratified": "stratified ", "grouped": "grouped ", "time": "forward-chaining "}[
            task.split
        ]
        sentences.append(f"Methods were validated by {kind}{task.folds}-fold cross-validation on {training}.")
    return " ".join(filter(None, [*sentences, leaks(task)]))


def _inputs(task: SearchTask) -> str:
    columns = [name for name in task.features if name not in task.arrays]
    parts = [counted(len(columns), "feature") + f" ({named(columns, '')})" * (len(columns) <= MOST_NAMED)] * bool(
        columns
    )
    for shape in task.arrays.values():
        parts.append(f"an array of {' × '.join('any number' if n < 0 else f'{n:,}' for n in shape)} values")
    return f"Each case had {listed(parts)}"


def _targets(task: SearchTask) -> str:
    if len(task.targets) > 1:
        quoted = listed([f"“{escape(name)}”" for name in task.targets])
        return (
            f"the targets were {quoted if len(task.targets) <= MOST_NAMED else counted(len(task.targets), 'variable')}"
        )
    classes = task.classes.get(task.targets[0])
    return f"the target was “{escape(task.targets[0])}”" + (f", with {len(classes)} classes" if classes else "")


def leaks(task: SearchTask) -> str:
    found = [
        f"{escape(plainly(each.column))} alone accounted for {each.strength:.1%} of {escape(plainly(each.target))}"
        for each in task.leaks[:MOST_NAMED]
    ]
    return (
        f"A check for leakage found that {listed(found)}. Such a column may carry the answer, and it was kept, so "
        "the scores may overstate what can be predicted in practice."
    ) * bool(found)


def candidates(entries: SearchLabels) -> str:
    search = entries.search
    count = Counter(each.origin for each in search.entrants)
    models = listed([author(name) for name in dict.fromkeys(each.model for each in search.entrants if each.model)])
    sentences = [f"The authors supplied {spelt(count['user'], 'candidate method')}." * bool(count["user"])]
    if count["initial"]:
        sentences.append(
            f"{capitalised(models)} chose {spelt(count['initial'], 'candidate')} from ready recipes."
            if all(each.model == "builtin" for each in search.entrants if each.model)
            else f"{capitalised(models)} proposed {spelt(count['initial'], 'initial idea')}, and planned and wrote a "
            "program for each."
        )
    if count["builds"] or count["explores"]:
        rounds = max(each.round for each in search.entrants)
        sentences.append(
            f"In {spelt(rounds, 'further round')}, {'it' if count['initial'] else models} read the validation ranking "
            f"and added {spelt(count['builds'], 'candidate')} that built on the best so far and "
            f"{spelt(count['explores']).replace('no', 'none')} that took a new direction."
        )
    if repaired := sum(bool(each.repairs) for each in search.entrants):
        sentences.append(f"It repaired the code of {spelt(repaired, 'candidate')} after an error.")
    if not search.entrants:
        sentences.append("No candidate was supplied, and no model proposed one.")
    baselines = [_baseline(each) for each in search.candidates if each.origin == "baseline"]
    if entries.task.arrays and "def summary(" in entries.program(search.candidate(STRONG)).text:
        baselines.append("It saw each array as a coarse copy, the spread of its values and its power spectrum.")
    competing = "Both baselines were scored exactly as the candidates were, and could be selected."
    return f"{' '.join(filter(None, sentences))}\n\n{' '.join([*baselines, competing])}"


def _baseline(candidate: Candidate) -> str:
    """Its idea is an instruction, such as "Predict the mean"."""
    rule = candidate.idea.replace("'", "’")
    return f"The {candidate.id} baseline was to {sentence(rule[:1].lower() + rule[1:])}"


def scoring(entries: SearchLabels) -> str:
    task, final = entries.task, entries.final
    pooled = "the root of their mean squared error" if task.metric == "rmse" else "their mean"
    place = "without a sandbox" if entries.study.state.ran_unsandboxed else "in a sandbox with no network"
    sentences = [
        f"The metric was {entries.metric}, for which {'higher' if task.higher_is_better else 'lower'} is better.",
        f"The targets’ scores were combined as {pooled}." * (len(task.targets) > 1 and not task.metric.endswith(".py")),
        "A harness computed every score from the predictions, so no candidate reported on itself.",
        f"Candidates ran {place}, for at most {significant(task.seconds)}\u00a0s and {task.memory_mb:,}\u00a0MB "
        "per fit, and were "
        "given their training cases and the unlabelled inputs to predict." * bool(entries.search.entrants),
        "The method with the best validation score was selected.",
        "An average of the leading methods could replace it only if its paired validation interval excluded zero."
        * bool(entries.search.ensemble),
        "The selected method and the baselines were then fitted to all the training cases and scored on the test set"
        + (", once." if final.scorings == 1 else "."),
        rescored(entries),
        f"Intervals are 95% percentile bootstrap intervals from {task.resamples:,} resamples of "
        f"{RESAMPLED.get(task.split, 'cases')}. Differences between methods are paired, and are signed so that a "
        "positive value favours the selected method.",
        _exact_test(entries),
    ]
    return " ".join(filter(None, sentences))


def _exact_test(entries: SearchLabels) -> str:
    task = entries.task
    if all(each.gain.p is None for each in entries.final.against.values()):
        return ""
    if task.metric == "accuracy" and len(task.targets) == 1 and task.split not in RESAMPLED:
        return "A difference also had to pass McNemar’s exact test."
    swapped = RESAMPLED.get(task.split, "cases")
    return f"Where a *p* is given, the difference also had to pass an exact test that swaps predictions for {swapped}."


def rescored(entries: SearchLabels) -> str:
    return (
        f"The test set was scored {spelt(entries.final.scorings, 'time')}, because the search was changed after a "
        "test score had been seen, so that score may be optimistic."
    ) * (entries.final.scorings > 1)


def scored_code(entries: SearchLabels) -> list[Candidate]:
    """The programs behind the winner."""
    winner = entries.winner
    return [entries.search.candidate(name) for name in winner.parents] if winner.origin == "ensemble" else [winner]


def selected(entries: SearchLabels) -> str:
    winner = entries.winner
    if winner.origin == "baseline":
        appendix = " Its code is given in the Appendix." * bool(winner.code)
        return f"The selected method was {entries.name(winner)}, which is described above.{appendix}"
    if winner.origin == "ensemble":
        members = listed([entries.name(each, in_full=True) for each in scored_code(entries)])
        opening = f"The selected method was an ensemble, which averaged the predictions of {members}."
    else:
        parents = listed([entries.name(entries.search.candidate(name)) for name in winner.parents])
        opening = (
            f"The selected method was {entries.name(winner, in_full=True)}, "
            f"{'chosen' if winner.model == 'builtin' else 'written'} by "
        )
        opening += author(winner.model or "a person") + f" as a development of {parents}" * bool(parents) + "."
    for each in scored_code(entries):
        if said := entries.description(each):
            opening += f" The authors describe {entries.name(each)} as follows: “{sentence(said)}”"
    libraries = dict.fromkeys(name for each in scored_code(entries) for name in entries.program(each).libraries)
    uses = f" uses {listed([escape(name) for name in libraries])}, and" * bool(libraries)
    shown = " @tbl:components lists what it builds." * bool(components(entries))
    return f"{opening} Its code{uses} is given in the Appendix.{shown}"


def components(entries: SearchLabels) -> str:
    programs = {each.id: entries.program(each) for each in scored_code(entries) if each.origin != "baseline"}
    several = entries.winner.origin == "ensemble"
    rows = [
        (
            *[name] * several,
            part.name,
            "; ".join(f"{key}: {value}".removeprefix(": ") for key, value in part.settings) or "none listed",
        )
        for name, program in programs.items()
        for part in program.components[:MOST_COMPONENTS]
    ]
    header = (*["Member"] * several, "Component", "Settings")
    note = "These were read from the code. A setting that it computes, or leaves at its default, is not listed."
    return table(header, rows, "The components of the selected method", "components", note) if rows else ""


def listing(entries: SearchLabels) -> str:
    programs = {each.id: entries.program(each) for each in scored_code(entries) if each.code}
    return "\n\n".join(f"**{escape(n)}**\n\n" * (len(programs) > 1) + each.listing for n, each in programs.items())
