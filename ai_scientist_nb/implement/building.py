"""Write the method, inspect it, run it in full, hear the advisor, and repair it by edits."""

from dataclasses import dataclass
from typing import Any

from ai_scientist_nb.agents.cell_loop import Edit, apply_edits, clipped
from ai_scientist_nb.agents.proposals import Refused, Reply, one_of, repair_loop, reply_with
from ai_scientist_nb.implement import specifications
from ai_scientist_nb.implement.advisor import advise
from ai_scientist_nb.implement.concept_checks import Inspection, inspect
from ai_scientist_nb.implement.context import ImplementContext
from ai_scientist_nb.implement.project import CODE_FILES, MEASURE_FILE, Files, problems_in_code, test_file, tidied
from ai_scientist_nb.implement.record import NO_TEST, Try
from ai_scientist_nb.implement.runner import ProjectRunner, Trained, Trial
from ai_scientist_nb.llm.model import Model

TOO_LAX = "The test still passes when every number that the function returns is changed. Test the values themselves."


class _Draft(Reply):
    method: str
    train: str
    done: bool


def pilot(runner: ProjectRunner, files: Files, seed: int) -> Trained:
    """Run the method at full size on the validation rows. The test rows wait until the code is final."""
    return runner.train_and_score(files, [Trial("validation", runner.blueprint.settings, seed)])[0]


@dataclass
class ProjectBuilder:
    """Has the method's code written and repaired. `advised` counts the times that the advisor was heard."""

    brief: ImplementContext
    runner: ProjectRunner
    advisor: Model
    seed: int
    advised: int = 0

    def build(self, specified: Files) -> dict[str, Any]:
        """Return the tries and the best version: one that runs, then with the most concepts, then the latest."""
        first, done = self._draft(specified)
        most, tries = self.brief.counts.code_tries, list[Try]()
        versions: list[tuple[tuple[Any, ...], Files, Inspection]] = []

        def check(files: Files) -> list[str]:
            found = self._inspect(files)
            problems, runs = self._problems(files, found, is_last=len(tries) + 1 == most)
            tries.append(Try(claimed_done=done, problems=problems))
            versions.append(((runs, *found.merit, len(versions)), files, found))
            return problems

        def repair(files: Files, problems: list[str]) -> Files | None:
            nonlocal done
            try:
                repaired, done = self._repair(files, versions[-1][2], problems)
            except Refused as refusal:
                self.brief.team.minute("repair", self.brief.team.model, str(refusal), "the code stays as it was")
                return None
            return repaired

        repair_loop(first, check, repair, most - 1)
        return {"files": max(versions, key=lambda each: each[0])[1], "tries": [each.plain() for each in tries]}

    def _draft(self, specified: Files) -> tuple[Files, bool]:
        def files_of(reply: _Draft) -> Files:
            return specified | dict(zip(CODE_FILES, map(tidied, (reply.method, reply.train)), strict=True))

        reply = self.brief.ask("code", _Draft, lambda reply: problems_in_code(files_of(reply), self.brief.libraries))
        return files_of(reply), reply.done

    def _inspect(self, files: Files) -> Inspection:
        """Inspect the files. A test that proves too lax goes back to its own author, and is replaced in `files`."""
        found = inspect(self.runner, files, self.seed)
        lax = [name for name, audit in found.audits.items() if audit.missing == NO_TEST and test_file(name) in files]
        changed: Files = {}
        for concept in lax:
            changed |= specifications.amended(self.brief, self.runner, files, concept, TOO_LAX)
        files.update(changed)
        return inspect(self.runner, files, self.seed) if changed else found

    def _problems(self, files: Files, found: Inspection, is_last: bool) -> tuple[list[str], bool]:
        """What to repair, and whether the code runs, as far as it was tried."""
        if found.problems:
            return found.problems, not found.tiny.failure
        run = pilot(self.runner, files, self.seed)
        if run.failure:
            return [f"The tiny run worked, but the full one failed. {run.failure}\n{run.detail}"], False
        if is_last or self.advised == self.brief.counts.advisor_returns:
            return [], True
        self.advised += 1
        advice = advise(self.brief, self.advisor, files, found.audits, run)
        doubts = [f"The advisor objects, about {about}: {objection}" for about, objection in advice.doubts.items()]
        return doubts + [f"The advisor finds no code for this: {step}" for step in advice.uncovered], True

    def _repair(self, files: Files, found: Inspection, problems: list[str]) -> tuple[Files, bool]:
        edit = reply_with(file=one_of(CODE_FILES), search=str, replace=str)
        dispute = reply_with(about=one_of([*self.runner.concepts, MEASURE_FILE]), reason=str)

        def edited(reply: Any) -> tuple[Files, list[str]]:
            new = dict(files)
            wrong: list[str] = []
            for name in CODE_FILES:
                if edits := [Edit(search=e.search, replace=e.replace) for e in reply.edits if e.file == name]:
                    code, faults = apply_edits(files[name], edits)
                    new[name], wrong = tidied(code), wrong + [f"{name}: {fault}" for fault in faults]
            return new, wrong or problems_in_code(new, self.brief.libraries)

        reply = self.brief.ask(
            "mend",
            reply_with(edits=list[edit], disputes=list[dispute], done=bool),  # type: ignore[valid-type]
            lambda reply: edited(reply)[1],
            files={name: files[name] for name in CODE_FILES},
            problems=list(map(clipped, problems)),
        )
        new = edited(reply)[0]
        for about, reason in {each.about: each.reason for each in reply.disputes}.items():
            seen = found.tiny.detail if about == MEASURE_FILE else found.failures.get(about, "")
            new |= specifications.amended(self.brief, self.runner, files, about, clipped(f"{reason}\n{seen}"))
        return new, reply.done
