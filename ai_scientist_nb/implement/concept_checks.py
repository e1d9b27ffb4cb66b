"""Whether each concept is really there. What the code's author says about it counts for nothing."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ai_scientist_nb.implement.project import METHOD_FILE, Files, functions_in, test_file
from ai_scientist_nb.implement.record import NO_TEST, UNREPEATABLE, ConceptCheck
from ai_scientist_nb.implement.runner import ProjectRunner, Trained, Trial

# Why a concept can be missing, and what the code's author is told of it.
ABSENT = "the code has no function for it"
FAILS = "its test fails"
NO_RUN = "the project does not run"
UNUSED = "its function is never called"
IDLE = "its result has no effect on the outputs"
ADVICE = {
    UNUSED: "Call it by its name, where the method needs it.",
    IDLE: "With its result distorted or replaced, the outputs were the same. Use what it returns.",
}


@dataclass(frozen=True)
class Inspection:
    """What code found in a project. `problems` are for its author, and `failures` say how each test failed."""

    audits: dict[str, ConceptCheck]
    problems: list[str]
    failures: dict[str, str]
    tiny: Trained

    @property
    def merit(self) -> tuple[bool, int, int]:
        return not self.tiny.failure, sum(not audit.missing for audit in self.audits.values()), -len(self.problems)


@dataclass(frozen=True)
class _Effects:
    """A run as written, the concepts that `shape` its outputs, and the runs with each concept `removed`."""

    run: Trained
    repeats: bool
    shape: set[str]
    removed: dict[str, Trained]


def inspect(runner: ProjectRunner, files: Files, seed: int) -> Inspection:
    """Run every test, then a tiny run: as written, again, and with each concept distorted and removed.

    A sound concept that plays no part there is tried at full size, since a warm-up, say, may outlast a tiny run.
    """
    written, tests = functions_in(files[METHOD_FILE]), _tests(runner, files)
    trial = Trial("tiny", runner.blueprint.settings | runner.blueprint.tiny, seed)
    small = full = _effects(runner, files, trial, tests)
    tiny, repeats = small.run, small.repeats
    problems = [f"The tiny run failed. {tiny.failure}\n{tiny.detail}"] if tiny.failure else []
    if not repeats:
        problems.append("Two runs with the same seed gave different outputs. Take all randomness from the seed.")
    quiet = [name for name, test in tests.items() if name not in small.shape and _from_test(test, 0, False).passes]
    if quiet and not problems:
        full = _effects(runner, files, Trial("validation", runner.blueprint.settings, seed), quiet)
    audits, failures = {}, {}
    for concept in runner.concepts:
        calls = tiny.calls.get(concept) or full.run.calls.get(concept, 0)
        audit = _from_test(tests.get(concept, {}), calls, concept in small.shape | full.shape)
        could_tell = repeats and (full.repeats or concept not in quiet)
        audit.missing = _why_missing(audit, concept in written, concept in tests, tiny, could_tell)
        audits[concept] = audit
        if audit.missing == FAILS:
            failures[concept] = tests[concept].get("error") or tests[concept]["written"]["why"]
        if audit.missing in (ABSENT, FAILS, UNUSED, IDLE):
            said = failures.get(concept) or ADVICE.get(audit.missing, "")
            problems.append(f"{concept} is missing: {audit.missing}.\n{said}".strip())
    problems += _broken_ablations(runner, files, trial, small.removed)
    return Inspection(audits, problems, failures, tiny)


def _effects(runner: ProjectRunner, files: Files, trial: Trial, concepts: Collection[str]) -> _Effects:
    """Removal counts as well as distortion, which keeps the order of numbers and so cannot move a nearest or a best."""
    [run] = runner.train_and_score(files, [trial])
    used = [concept for concept in concepts if run.calls.get(concept) and not run.failure]
    repeats = not used or _alike(run, replace(runner, cache=None).train(files, [trial])[0])
    distorted = dict(zip(used, runner.train(files, [replace(trial, distort=name) for name in used]), strict=True))
    removed = dict(zip(used, runner.train(files, [replace(trial, remove=(name,)) for name in used]), strict=True))
    shape = {name for name in used if not _alike(run, distorted[name])}
    shape |= {name for name in used if not (removed[name].failure or _alike(run, removed[name]))}
    return _Effects(run, repeats, shape if repeats else set(), removed)


def retested(runner: ProjectRunner, files: Files, audits: dict[str, ConceptCheck]) -> dict[str, ConceptCheck]:
    """Return the audits with their tests run again, which takes no data."""
    tests = _tests(runner, files)
    fresh = {name: _from_test(tests.get(name, {}), old.calls, old.shapes_outputs) for name, old in audits.items()}
    for name, audit in fresh.items():
        is_sound = audit.passes and audit.fails_when_removed and audit.fails_when_distorted
        audit.missing = audits[name].missing or (None if is_sound else FAILS)
    return fresh


def _tests(runner: ProjectRunner, files: Files) -> dict[str, dict[str, Any]]:
    written = functions_in(files[METHOD_FILE])
    testable = [concept for concept in runner.concepts if concept in written and test_file(concept) in files]
    with ThreadPoolExecutor(runner.executor.slots) as pool:
        return dict(zip(testable, pool.map(lambda concept: runner.test(files, concept), testable), strict=True))


def _from_test(test: dict[str, Any], calls: int, shapes_outputs: bool) -> ConceptCheck:
    ended = {name: test.get(name, {}).get("outcome") for name in ("written", "removed", "distorted")}
    return ConceptCheck(
        passes=ended["written"] == "passed",
        fails_when_removed=ended["removed"] == "failed",
        fails_when_distorted=ended["distorted"] in ("failed", "broke"),
        calls=calls,
        shapes_outputs=shapes_outputs,
    )


def _why_missing(audit: ConceptCheck, is_written: bool, has_test: bool, tiny: Trained, repeats: bool) -> str | None:
    reasons = {
        ABSENT: not is_written,
        FAILS: has_test and not audit.passes,
        NO_TEST: not (audit.fails_when_removed and audit.fails_when_distorted),
        NO_RUN: bool(tiny.failure),
        UNUSED: not audit.calls,
        UNREPEATABLE: not repeats,
        IDLE: not audit.shapes_outputs,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def _broken_ablations(runner: ProjectRunner, files: Files, trial: Trial, removed: dict[str, Trained]) -> list[str]:
    if len(removed) > 1 and not any(run.failure for run in removed.values()):
        removed = {"every concept": runner.train(files, [replace(trial, remove=tuple(removed))])[0]}
    return [
        f"With {concept} swapped for its replacement, the tiny run failed. {run.failure}\n{run.detail}"
        for concept, run in removed.items()
        if run.failure and not run.diverged
    ]


def _alike(first: Trained, second: Trained) -> bool:
    """A difference as small as rounding is none, or a concept could be kept in by a vanishing weight."""

    def close(one: np.ndarray, other: np.ndarray) -> bool:
        if one.shape != other.shape or "f" not in (one.dtype.kind, other.dtype.kind):
            return np.array_equal(one, other)
        return bool(np.allclose(one, other, rtol=0, atol=1e-6 * np.abs(one).max(initial=0)))

    if first.failure or second.failure:
        return False
    theirs = second.arrays
    return all(close(array, theirs[name]) for name, array in first.arrays.items())
