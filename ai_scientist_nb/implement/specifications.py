"""Each concept's test and replacement, written from its formula by a model that never sees the method's code."""

import re
from typing import Any

from ai_scientist_nb.agents.proposals import Refused, Reply, reply_with
from ai_scientist_nb.implement import project
from ai_scientist_nb.implement.context import ImplementContext
from ai_scientist_nb.implement.project import MEASURE_FILE, Files, ablation_file, test_file, tidied
from ai_scientist_nb.implement.record import Concept
from ai_scientist_nb.implement.runner import ProjectRunner

REMOVAL = "# In the ablation: "


class _Specification(Reply):
    test: str
    replacement: str


class _Amendment(_Specification):
    removal: str


def specify_all(brief: ImplementContext, runner: ProjectRunner) -> Files:
    """Write each concept's test and replacement. One with no sound test gets none, and so counts as missing."""
    written = brief.team.together(lambda concept: _specify(brief, runner, concept), brief.record.concepts)
    for concept, files in zip(brief.record.concepts, written, strict=True):
        if isinstance(files, Refused):
            brief.team.minute(f"test of {concept.id}", brief.team.model, str(files), "no test")
    return {name: code for files in written if not isinstance(files, Refused) for name, code in files.items()}


def _specify(
    brief: ImplementContext, runner: ProjectRunner, concept: Concept, earlier: Files | None = None, objection: str = ""
) -> Files:
    names = test_file(concept.id), ablation_file(concept.id)
    shown = {name: earlier[name] for name in names if name in earlier} if earlier else {}

    def files_of(reply: _Specification) -> Files:
        removal = " ".join((getattr(reply, "removal", "") or concept.removal).split())
        replacement = f"{REMOVAL}{removal}\n" + re.sub(f"^{REMOVAL}.*\n", "", tidied(reply.replacement))
        return {
            names[0]: tidied(reply.test) if reply.test.strip() else shown.get(names[0], ""),
            names[1]: replacement if reply.replacement.strip() else shown.get(names[1], ""),
        }

    def problems(reply: _Specification) -> list[str]:
        files = files_of(reply)
        if found := project.problems_in_test(concept, files[names[0]], files[names[1]], brief.libraries):
            return found
        report = runner.test(files, concept.id)
        ended = report.get("removed") or {"outcome": "broke", "why": report["error"]}
        return {
            "failed": [],
            "passed": ["The test passes on the replacement, so it cannot tell whether the concept is there."],
            "broke": [f"On the replacement the test must fail an assertion, but it crashed:\n{ended['why']}"],
        }[ended["outcome"]]

    kind = _Amendment if objection else _Specification
    return files_of(brief.ask("test", kind, problems, concept=concept, earlier=shown, objection=objection))


def removal_in(files: Files, concept: Concept) -> str:
    """Return how a concept is removed, from the head of its replacement's file, which is kept up to date."""
    first = files.get(ablation_file(concept.id), "").partition("\n")[0]
    return first.removeprefix(REMOVAL) if first.startswith(REMOVAL) else concept.removal


def amended(brief: ImplementContext, runner: ProjectRunner, files: Files, disputed: str, objection: str) -> Files:
    """Put an objection to the author of a test or of the measure, and return the files that change, if any."""
    try:
        if concept := next((each for each in brief.record.concepts if each.id == disputed), None):
            new = _specify(brief, runner, concept, files, objection)
        else:
            new = {MEASURE_FILE: _measure_again(brief, files[MEASURE_FILE], objection)}
    except Refused:
        new = {}
    changed = {name: code for name, code in new.items() if code != files.get(name)}
    brief.team.minute(f"dispute of {disputed}", brief.team.model, objection, "amended" if changed else "it stands")
    return changed


def _measure_again(brief: ImplementContext, code: str, objection: str) -> str:
    def problems(reply: Any) -> list[str]:
        return project.problems_in_measure(tidied(reply.measure), brief.libraries) if reply.measure.strip() else []

    reply = brief.ask("measure", reply_with(measure=str), problems, code=code, objection=objection)
    return tidied(reply.measure.strip() or code)
