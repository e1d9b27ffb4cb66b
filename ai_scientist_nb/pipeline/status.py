"""Where a study stands."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.journal import Spending
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.results import Failures, Result, Results

MOST_TARGETS = 12


@dataclass(frozen=True)
class StageStatus:
    """`state` is done, stale or to do."""

    name: str
    state: str
    reason: str | None
    spending: Spending


@dataclass(frozen=True)
class ResultStatus:
    id: str
    statement: str
    outcome: str
    notebook: str | None = None
    cell: str | None = None


def question_of(study: Study) -> str:
    if question := study.settings.question:
        return question
    if study.has(layout.LOCK):
        return study.load(Lock, layout.LOCK).plan.question
    try:
        return str(tomllib.loads(study.text(layout.PLAN)).get("question", ""))
    except (tomllib.TOMLDecodeError, BadInput):  # The design stage says what is wrong with the plan.
        return ""


def stages_of(study: Study) -> list[StageStatus]:
    finished, found, waiting_for = study.state.finished, [], None
    for name in study.route:
        reason = study.why_stale(name) or (waiting_for and f"comes after {waiting_for}")
        state = "to do" if name not in finished else "stale" if reason else "done"
        found.append(StageStatus(name, state, reason if state == "stale" else None, study.journal.spending(name)))
        waiting_for = waiting_for or (reason and name)
    return found


def findings_of(study: Study) -> list[ResultStatus]:
    """Nothing, unless the stage that makes the results is up to date."""
    if not any(stage.name == study.kind and stage.state == "done" for stage in stages_of(study)):
        return []
    results = study.load(Results, layout.RESULTS).results
    if study.kind != "analysis":
        return [score for name, result in results.items() for score in _scores(name, result)]
    failures = study.load(Failures, layout.FAILURES).reasons
    findings = []
    for hypothesis in study.load(Lock, layout.LOCK).plan.hypothesis:
        if (result := results.get(hypothesis.id)) is None:
            findings.append(
                ResultStatus(hypothesis.id, hypothesis.statement, f"no result: {failures.get(hypothesis.id)}")
            )
        else:
            outcome = result.verdict or ("exploratory" if result.exploratory else "estimated")
            findings.append(ResultStatus(hypothesis.id, hypothesis.statement, outcome, result.notebook, result.cell))
    return findings


def _scores(name: str, result: Result) -> Iterator[ResultStatus]:
    """The overall score, and then each target's."""
    for number, each in enumerate([result, *(result.terms or [])[:MOST_TARGETS]]):
        statement = ": ".join(filter(None, (each.name, result.estimate_of))) or result.test
        outcome = "no result" if each.estimate is None else f"{each.estimate:.4g}"
        interval = f" [{each.ci[0]:.4g}, {each.ci[1]:.4g}]" if each.ci else ""
        yield ResultStatus(
            f"{name}.{number}" if number else name, statement, outcome + interval, result.notebook, result.cell
        )
