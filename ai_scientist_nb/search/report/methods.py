"""The Methods of a search, from the harness's facts and the winning code."""

from collections import Counter

from ai_scientist_nb.documents.markdown import capitalised, escape, listed, sentence, table
from ai_scientist_nb.search.record import STRONG, Candidate
from ai_scientist_nb.search.report import ladder
from ai_scientist_nb.search.report.labels import MOST_NAMED, SearchLabels
from ai_scientist_nb.writeup import screened
from ai_scientist_nb.writeup.names import author
from ai_scientist_nb.writeup.numbers import counted, significant, spelt

SPLITS = {
    "random": "at random",
    "stratified": "at random, keeping the proportions of the classes",
    "grouped": "as whole groups of {by}, so that no group lay on both sides",
    "time": "as the latest by {by}",
}
FOLDS = {"random": "", "stratified": "stratified ", "grouped": "grouped ", "time": "forward-chaining "}
RESAMPLED = {"grouped": "whole groups", "time": "blocks of consecutive cases"}
MOST_COMPONENTS, MOST_INPUTS = 20, 15
OF_ENSEMBLE = "An average of the leading methods could replace it only if its paired validation interval excluded zero."


def aim(labels: SearchLabels) -> str:
    """State what was searched for."""
    task = labels.task
    goal = f"The goal was: “{sentence(labels.goal)}” " if labels.goal else ""
    return (
        f"{goal}We searched for the method that best predicts {labels.named(task.targets, 'target')}, as judged by "
        f"{labels.metric}, and compared it with a trivial and a strong baseline on data that took no part "
        "in the search."
    )


def data(labels: SearchLabels, credits: list[str]) -> str:
    """Describe the cases and their split, with the `credits` for the data."""
    task = labels.task
    sentences = [f"The data comprised {counted(task.n_train + task.n_test, 'labelled case')}.", *credits]
    sentences += [f"{_inputs(labels)}, and {_targets(labels)}."]
    if task.n_without_target:
        sentences.append(f"We left out {counted(task.n_without_target, 'case')} with no target.")
    sentences.append(screened.screening(labels.study, task.screened))
    if task.n_left_out:
        sentences.append(f"We left out {counted(task.n_left_out, 'training case')} that overlapped the test set.")
    is_by_unit = task.split == "grouped" and not task.split_by
    how = "as whole units" if is_by_unit else SPLITS[task.split].format(by=escape(labels.column(task.split_by or "")))
    if task.test_is_given:
        sentences.append(f"The test set of {counted(task.n_test, 'case')} came with the data, as a separate file.")
    else:
        sentences.append(f"Before the search, a test set of {counted(task.n_test, 'case')} was held out {how}.")
    training = f"the {task.n_train:,} training cases"
    if task.folds == 1:
        sentences.append(f"Of {training}, a validation set of {task.n_validated:,} was set aside {how}.")
    else:
        sentences.append(
            f"Methods were validated by {FOLDS[task.split]}{task.folds}-fold cross-validation on {training}."
        )
    return " ".join(filter(None, [*sentences, _leaks(labels)]))


def _inputs(labels: SearchLabels) -> str:
    task = labels.task
    columns = [name for name in task.features if name not in task.arrays]
    names = f" ({listed([escape(labels.column(name)) for name in columns])})" if len(columns) <= MOST_INPUTS else ""
    parts = [counted(len(columns), "feature") + names] if columns else []
    for shape in task.arrays.values():
        parts.append(f"an array of {' × '.join('any number' if n < 0 else f'{n:,}' for n in shape)} values")
    return f"Each case had {listed(parts)}"


def _targets(labels: SearchLabels) -> str:
    task = labels.task
    if len(task.targets) > MOST_NAMED:
        return f"the targets were {counted(len(task.targets), 'variable')}"
    if len(task.targets) > 1:
        return "the targets were " + listed([f"“{escape(labels.column(name))}”" for name in task.targets])
    classes = task.classes.get(task.targets[0])
    return f"the target was “{escape(labels.column(task.targets[0]))}”" + (
        f", with {len(classes)} classes" if classes else ""
    )


def _leaks(labels: SearchLabels) -> str:
    task = labels.task
    found = [
        f"{escape(labels.column(each.column))} alone accounted for {each.strength:.1%} of "
        f"{escape(labels.column(each.target))}"
        for each in task.leaks[:MOST_NAMED]
    ]
    if not found:
        return ""
    return (
        f"A check for leakage found that {listed(found)}. Such a column may carry the answer, and it was kept, so "
        "the scores may overstate what can be predicted in practice."
    )


def candidates(labels: SearchLabels) -> str:
    """Describe where the candidates came from, and the baselines."""
    search = labels.search
    count = Counter(each.origin for each in search.entrants)
    models = listed([author(name) for name in dict.fromkeys(each.model for each in search.entrants if each.model)])
    sentences = [f"The authors supplied {spelt(count['user'], 'candidate method')}."] if count["user"] else []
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
    if labels.task.arrays and "def summary(" in labels.program(search.candidate(STRONG)).text:
        baselines.append("It saw each array as a coarse copy, the spread of its values and its power spectrum.")
    competing = "Both baselines were untuned, were scored exactly as the candidates were, and could be selected."
    return f"{' '.join(sentences)}\n\n{' '.join([*baselines, competing])}"


def _baseline(candidate: Candidate) -> str:
    """Its idea is an instruction, such as "Predict the mean"."""
    rule = candidate.idea.replace("'", "’")
    return f"The {candidate.id} baseline was to {sentence(rule[:1].lower() + rule[1:])}"


def scoring(labels: SearchLabels) -> str:
    """Describe how methods were scored, selected and tested."""
    task, final = labels.task, labels.final
    pooled = "the root of their mean squared error" if task.metric == "rmse" else "their mean"
    is_pooled = len(task.targets) > 1 and not task.metric.endswith(".py")
    sentences = [
        f"The metric was {labels.metric}, for which {'higher' if task.higher_is_better else 'lower'} is better.",
        f"The targets’ scores were combined as {pooled}." if is_pooled else "",
        "The method with the best validation score was selected.",
        OF_ENSEMBLE if labels.search.ensemble else "",
        "The selected method and the baselines were then fitted to all the training cases and scored on the test set"
        + (", once." if final.scorings == 1 else "."),
        ladder.method(labels),
        rescored(labels),
        f"Intervals are 95% percentile bootstrap intervals from {task.resamples:,} resamples of "
        f"{RESAMPLED.get(task.split, 'cases')}. Differences between methods are paired, and are signed so that a "
        "positive value favours the selected method.",
        _exact_test(labels),
    ]
    return " ".join(filter(None, sentences))


def bookkeeping(labels: SearchLabels) -> str:
    """Say, for the closing section, how the candidates were run and where the code and the search's course are."""
    task, files = labels.task, [escape(each.code) for each in scored_code(labels) if each.code]
    place = "without a sandbox" if labels.study.state.ran_unsandboxed else "in a sandbox with no network"
    limits = (
        f"Candidates ran {place}, for at most {significant(task.seconds)}\u00a0s and {task.memory_mb:,}\u00a0MB "
        "per fit, and were not given the targets that they were scored on."
    )
    sentences = [
        limits if labels.search.entrants else "",
        f"The selected method’s code is in {listed(files)}." if files else "",
        "Each method that was tried has a notebook in notebooks/candidates, with its origin and any failed versions.",
    ]
    return " ".join(filter(None, sentences))


def _exact_test(labels: SearchLabels) -> str:
    task = labels.task
    if all(each.gain.p is None for each in labels.final.against.values()):
        return ""
    if task.metric == "accuracy" and len(task.targets) == 1 and task.split not in RESAMPLED:
        return "A difference also had to pass McNemar’s exact test."
    swapped = RESAMPLED.get(task.split, "cases")
    return f"Where a *p* is given, the difference also had to pass an exact test that swaps predictions for {swapped}."


def rescored(labels: SearchLabels) -> str:
    """Say that the test set was scored more than once, if it was."""
    if labels.final.scorings <= 1:
        return ""
    return (
        f"The test set was scored {spelt(labels.final.scorings, 'time')}, because the search was changed after a "
        "test score had been seen, so that score may be optimistic."
    )


def scored_code(labels: SearchLabels) -> list[Candidate]:
    """Return the candidates whose code is the winner's: itself, or its members."""
    winner = labels.winner
    return [labels.search.candidate(name) for name in winner.parents] if winner.origin == "ensemble" else [winner]


def selected(labels: SearchLabels) -> str:
    """Describe the selected method."""
    winner = labels.winner
    if winner.origin == "baseline":
        return f"The selected method was {labels.name(winner)}, which is described above."
    if winner.origin == "ensemble":
        members = listed([labels.name(each) for each in scored_code(labels)])
        opening = f"The selected method was an ensemble, which averaged the predictions of {members}."
    else:
        parents = listed([labels.name(labels.search.candidate(name)) for name in winner.parents])
        made = f"{'chosen' if winner.model == 'builtin' else 'written'} by {author(winner.model or 'a person')}"
        opening = f"The selected method was {labels.name(winner)}, {made}"
        opening += f" as a development of {parents}." if parents else "."
    for each in scored_code(labels):
        if said := labels.description(each):
            opening += f" The authors describe {labels.name(each)} as follows: “{sentence(said)}”"
    libraries = dict.fromkeys(name for each in scored_code(labels) for name in labels.program(each).libraries)
    return f"{opening} It uses {listed([escape(name) for name in libraries])}." if libraries else opening


def components(labels: SearchLabels) -> str:
    """Tabulate what the selected method's code builds."""
    programs = {each.id: labels.program(each) for each in scored_code(labels) if each.origin != "baseline"}
    header, rows = ["Member", "Component", "Settings"], []
    for name, program in programs.items():
        for part in program.components[:MOST_COMPONENTS]:
            settings = "; ".join(f"{key}: {value}".removeprefix(": ") for key, value in part.settings)
            rows.append([labels.row(labels.search.candidate(name)), part.name, settings or "none listed"])
    if labels.winner.origin != "ensemble":
        header, rows = header[1:], [row[1:] for row in rows]
    note = "These were read from the code. A setting that it computes, or leaves at its default, is not listed."
    return table(header, rows, "The components of the selected method", "components", note) if rows else ""


def listing(labels: SearchLabels) -> str:
    """Return the selected method's code, for the Supplement."""
    return "\n\n".join(
        f"This is the code that was scored for {labels.name(each)}, from {escape(each.code)}.\n\n"
        f"{labels.program(each).listing}"
        for each in scored_code(labels)
        if each.code
    )
