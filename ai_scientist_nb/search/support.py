"""What a search gives the analyst: the test rows with their predictions, once the winner is fixed and scored."""

from typing import Any

import numpy as np
import pandas as pd

from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.data import masking, study_values
from ai_scientist_nb.search import error_cells
from ai_scientist_nb.search.conclusion import members_of
from ai_scientist_nb.search.fits import Purpose, stem_of
from ai_scientist_nb.search.problem import Problem
from ai_scientist_nb.search.record import STRONG, TRIVIAL, Search
from ai_scientist_nb.search.replay import problem_as_stored
from ai_scientist_nb.search.report.labels import SearchLabels
from ai_scientist_nb.search.scoring import Scorer
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup.support.assignment import Assignment, is_printable

SELECTED = "selected"
MOST_TARGETS, MOST_CLASSES, MOST_FEATURES = 6, 20, 40


def assignment_of(study: Study) -> Assignment | None:
    """Return the test and training rows, and what to do with them. A copy without the data has none."""
    if not any(map(study.has, study.settings.data)):
        return None
    study_values.guard(study)
    labels = SearchLabels(study)
    search, (problem, metric) = labels.search, problem_as_stored(study)
    task, scorer = search.task, Scorer(problem, metric, problem.test.predict)
    test, train = _rows(problem, problem.test.predict), _rows(problem, problem.training)
    methods = {SELECTED: labels.final.winner} | {n: n for n in (STRONG, TRIVIAL) if n in labels.final.against}
    methods |= {name: name for name in labels.ladder}
    columns: dict[str, dict[str, str]] = {target: {} for target in task.targets[:MOST_TARGETS]}
    for method, name in methods.items():
        for target, values in zip(columns, scorer.by_target(_predicted(study, search, problem, name)), strict=False):
            made = _as_columns(problem, target, values, with_chances=method != TRIVIAL)
            columns[target] |= {method + end: _add(test, f"{target}_{method}{end}", each) for end, each in made.items()}
    if is_cross_fitted := bool(labels.ladder):
        validated = _predicted(study, search, problem, labels.final.winner, "validation")
        places = np.searchsorted(problem.training, problem.validated)
        for target, values in zip(columns, scorer.by_target(validated), strict=False):
            own = _as_columns(problem, target, values, with_chances=True)
            for end in ("", "_confidence") if task.classes else ("",):
                train[columns[target][SELECTED + end]] = pd.Series(own[end], places)
    units = problem.labels.unit.to_numpy()[scorer.rows]
    unit = _add(test, "unit", pd.factorize(units)[0]) if task.split in ("grouped", "time") else None
    features = [name for name in task.features if name in train and is_printable(train[name])][:MOST_FEATURES]
    words = {name: labels.heading(name) for name in (*columns, *features)}
    first = next(iter(columns))
    titles = {method: labels.row(search.candidate(name)) for method, name in methods.items()}
    told: dict[str, Any] = {"columns": columns[first], "titles": titles, "is_cross_fitted": is_cross_fitted}
    goal = render("support-search", study.root, task=task, target=first, unit=unit, **told)
    drawn = (
        "the confusion matrix"
        if task.classes
        else "predicted against observed, errors by prediction, and the worst cases' share"
    )
    return Assignment(
        {"test": test, "train": train},
        goal,
        cells=error_cells.cells(task, columns, words, _classes(problem, first)[:MOST_CLASSES]),
        figures=[drawn],
        labels={name: labels.column(name) for name in (*columns, *search.labels) if name in test},
        amounts=[] if task.classes else task.targets,
        impersonal=[name for made in columns.values() for name in made.values()],
    )


def _rows(problem: Problem, rows: np.ndarray) -> pd.DataFrame:
    """The features that are no arrays, and the targets. Classes are text, as they are where they are predicted."""
    assert problem.frame is not None
    task = problem.task
    table = problem.frame[[name for name in task.features if name not in task.arrays]].take(rows)
    truths = dict(zip(task.targets, problem.truth[rows].T, strict=True))
    named = {name: np.array(_classes(problem, name))[truths[name].astype(int)] for name in task.classes}
    return pd.concat([table.reset_index(drop=True), pd.DataFrame(truths | named)], axis=1)


def _classes(problem: Problem, target: str) -> list[str]:
    return [masking.placeholder_of(target, name) for name in problem.task.classes.get(target, [])]


def _predicted(study: Study, search: Search, problem: Problem, name: str, purpose: Purpose = "test") -> np.ndarray:
    """The stored predictions that were scored."""
    codes = [study.text(str(search.candidate(member).code)) for member in members_of(search.candidate(name))]
    files = [study.path(f"{stem_of(problem, code, purpose)}.npy") for code in codes]
    return np.asarray(np.mean([np.load(file, allow_pickle=False) for file in files], axis=0))


def _as_columns(problem: Problem, target: str, values: np.ndarray, with_chances: bool) -> dict[str, np.ndarray]:
    """By the ending of each column's name: the prediction, and for classes their probabilities."""
    if not (classes := _classes(problem, target)):
        return {"": values}
    made = {"": np.array(classes)[values.argmax(axis=1)]}
    if with_chances:
        made["_confidence"] = values.max(axis=1)
        if len(classes) <= MOST_CLASSES:
            made |= {f"_p_{name}": chance for name, chance in zip(classes, values.T, strict=True)}
    return made


def _add(table: pd.DataFrame, name: str, values: np.ndarray) -> str:
    """Add a column under a name that no feature has, and return that name."""
    while name in table:
        name += "_"
    table[name] = values
    return name
