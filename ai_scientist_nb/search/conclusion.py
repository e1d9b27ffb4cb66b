"""After the last candidate: an ensemble of the best, and the one scoring of the test set."""

import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

from ai_scientist_nb.data.tables import as_levels
from ai_scientist_nb.errors import BadInput, ScientistError
from ai_scientist_nb.search.answers import as_table
from ai_scientist_nb.search.development import CandidateRun, give_score
from ai_scientist_nb.search.fits import Fits, Purpose
from ai_scientist_nb.search.record import ENSEMBLE, STRONG, TRIVIAL, Candidate, Ensemble, Final, Score, Search
from ai_scientist_nb.search.scoring import Scorer
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.results import Finding, Result, Results

MEMBERS = 3
FORMULA = re.compile(r"\s*[=+@-](?![\d.]*$)")


def ensemble_of(
    search: Search, entries: dict[str, CandidateRun], scorer: Scorer
) -> tuple[CandidateRun, Ensemble] | None:
    """Return the plain mean of the best few. Weights fitted to the validation rows would win by overfitting them."""
    members = [candidate.id for candidate in search.ranking if candidate.origin != "baseline"][:MEMBERS]
    if len(members) < 2:
        return None
    predicted = {name: entry.predicted for name, entry in entries.items() if entry.predicted is not None}
    mean, leader = np.mean([predicted[name] for name in members], axis=0), search.ranking[0]
    title, last = f"Mean of {', '.join(members)}", max(candidate.round for candidate in search.candidates)
    entry = CandidateRun(Candidate(id=ENSEMBLE, title=title, origin="ensemble", parents=members, round=last))
    if not give_score(entry, mean, scorer):
        return None
    gain = scorer.compared(scorer.draws(mean), scorer.draws(predicted[leader.id])).gain
    return entry, Ensemble(members=members, over=leader.id, gain=gain, won=gain.outcome == "better")


def members_of(candidate: Candidate) -> list[str]:
    """Return the ids of an ensemble's members, or a single candidate's own."""
    return candidate.parents if candidate.origin == "ensemble" else [candidate.id]


def predicted_by(
    names: list[str], entries: dict[str, CandidateRun], fits: Fits, purpose: Purpose
) -> list[np.ndarray | str]:
    """Return each method's predictions, or why it has none."""
    needed = list(dict.fromkeys(member for name in names for member in members_of(entries[name].candidate)))
    pool = ThreadPoolExecutor(len(needed))
    made = dict(zip(needed, pool.map(lambda name: fits.of(name, entries[name].code, purpose), needed), strict=True))
    pool.shutdown()

    def together(members: list[str]) -> np.ndarray | str:
        failure = next(filter(None, (made[member][0].failure for member in members)), None)
        return failure or np.mean([values for member in members if (values := made[member][1]) is not None], axis=0)

    return [together(members_of(entries[name].candidate)) for name in names]


def tested(search: Search, entries: dict[str, CandidateRun], fits: Fits, scorer: Scorer) -> tuple[Final, np.ndarray]:
    """Score the best on validation, and the baselines, on the test rows."""
    ranking = [each.id for each in search.contenders]
    rivals = [name for name in (TRIVIAL, STRONG) if name in ranking]
    passed_over: dict[str, str] = {}
    for winner in ranking:
        names = list(dict.fromkeys([winner, *rivals]))
        made = dict(zip(names, predicted_by(names, entries, fits, "test"), strict=True))
        passed_over |= {name: reason for name, reason in made.items() if isinstance(reason, str)}
        if winner not in passed_over:
            break
    else:
        raise ScientistError(f"Not even the trivial baseline could be trained for the test set: {passed_over[TRIVIAL]}")
    predicted = {name: values for name, values in made.items() if not isinstance(values, str)}
    draws = {name: scorer.draws(values) for name, values in predicted.items()}
    if not all(np.isfinite(each[0]).all() for each in draws.values()):
        raise BadInput(f"The {scorer.metric.title} is undefined on the test rows. Do they have several target values?")
    compared = {name: scorer.compared(draws[winner], draws[name]) for name in draws if name != winner}
    final = Final(
        winner=winner,
        tested={name: scorer.tested(values, draws[name]) for name, values in predicted.items()},
        against={n: scorer.with_exact_tests(each, predicted[winner], predicted[n]) for n, each in compared.items()},
        scorings=1,
        passed_over=passed_over,
    )
    return final, predicted[winner]


def observed_and_predicted(scorer: Scorer, predicted: np.ndarray) -> pd.DataFrame:
    """Tabulate the truth beside the prediction, for each row and target."""
    problem, pairs = scorer.problem, scorer.pairs(predicted)
    table = as_table([values for _, values in pairs], problem, as_probabilities=False)
    return pd.concat(
        pd.DataFrame({"target": name, "observed": problem.named(name, truth), "predicted": table[name]})
        for name, (truth, _) in zip(problem.task.targets, pairs, strict=True)
    )


def for_unlabelled(scorer: Scorer, predicted: np.ndarray) -> pd.DataFrame:
    """Tabulate predictions in the order of the user's file, after its identifier if it has one."""
    problem = scorer.problem
    table = as_table(scorer.by_target(predicted), problem, scorer.metric.needs == "probabilities")
    if problem.identifiers is not None:
        table.insert(0, problem.identifiers.name, as_levels(problem.identifiers.take(scorer.rows)).to_numpy())
    return table.take(np.argsort(problem.labels.position.to_numpy()[scorer.rows])).reset_index(drop=True)


def as_csv(table: pd.DataFrame) -> bytes:
    """Return a table as CSV. Text that a spreadsheet would run as a formula gets an apostrophe."""

    def inert(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    return str(table.rename(columns=inert).map(inert).to_csv(index=False, lineterminator="\n")).encode()


def results_of(search: Search, cell: str) -> Results:
    """Return the test scores and gains as the entries of results.json."""
    task, final = search.task, search.final
    assert final

    def result(name: str, of: str, score: Score, by_target: Mapping[str, Score]) -> Result:
        terms = [Finding(name=target, estimate=each.value, ci=each.ci) for target, each in by_target.items()]
        return Result(
            test="search",
            name=name,
            estimate_of=of,
            estimate=score.value,
            ci=score.ci,
            n=task.n_test,
            terms=terms if len(terms) > 1 else None,
            notebook=layout.notebook("search"),
            cell=cell,
        )

    results = {}
    for key, name in {"best": final.winner, TRIVIAL: TRIVIAL, STRONG: STRONG}.items():
        if each := final.tested.get(name):
            results[key] = result(search.candidate(name).title, f"test {task.metric_title}", each.score, each.by_target)
    for name, against in final.against.items():
        rival = f"Best against the {name} baseline"
        results[f"best_vs_{name}"] = result(rival, f"gain in {task.metric_title}", against.gain, against.by_target)
        results[f"best_vs_{name}"].p = against.gain.p
    for name, rung in (final.ladder or {}).items():
        rival = f"Best against “{search.candidate(name).title}”"
        results[f"best_vs_{name}"] = result(rival, f"gain in {task.metric_title}", rung.gain, {})
        results[f"best_vs_{name}"].p = rung.gain.p
    return Results(results=results)
