"""Propose, screen, run, check, critique, then accept or revise."""

import functools
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.proposals import Refused, Reply, propose, repair_loop
from ai_scientist_nb.agents.screening import screen
from ai_scientist_nb.agents.tasks import Task
from ai_scientist_nb.data.masking import mask
from ai_scientist_nb.execution.workbench import CellOutcome, Workbench
from ai_scientist_nb.llm.model import Model, Picture
from ai_scientist_nb.llm.transport import NoVision

CODE_TOKENS = 700
SHOWN_CHARACTERS = 1500
EARLIER_CHARACTERS = 1000
NEXT_CELL = "\n# %%\n"
MOST_PICTURES = 2
# Names of a kernel's own making differ from run to run, and would make a resumed study pay for a prompt again.
INCIDENTAL = re.compile(r"In\[\d+\]|\S*ipykernel_\d+\S*|0x[0-9a-f]{6,}")


class CodeReply(Reply):
    code: str


class Edit(Reply):
    search: str
    replace: str


class Repair(Reply):
    edits: list[Edit]


class Critique(Reply):
    comment: str
    acceptable: bool


@dataclass(frozen=True)
class Attempt:
    """`lasting` is whatever the try did that could not be undone."""

    code: str
    problem: str
    lasting: Sequence[str] = ()


@dataclass
class Solution:
    """`code` is None until a try is accepted."""

    code: str | None = None
    critique: str = ""
    outcome: CellOutcome = field(default_factory=CellOutcome)
    failed: list[Attempt] = field(default_factory=list)


@dataclass(frozen=True)
class LoopProgress:
    """`doing` is writing, running or critiquing."""

    number: int
    tries: int
    doing: str
    solution: Solution


@dataclass(frozen=True)
class CellLoop:
    """`objection` sees each cell before it runs, and returns what a person wants changed, if anything."""

    coder: Model
    critic: Model
    study: Path | None = None
    progress: Callable[[LoopProgress], None] = lambda _: None
    objection: Callable[[str], str | None] = lambda _: None

    def solve(
        self, task: Task, bench: Workbench, earlier: Sequence[str] = (), broken: Attempt | None = None
    ) -> Solution:
        """`earlier` is the code accepted so far, and `broken` a cell of the user's to start from."""
        solution, tries = Solution(), task.tries or self.coder.settings.counts.code_tries
        variables = bench.variables(f"{task.text} {broken.code if broken else ''}")

        def step(doing: str) -> LoopProgress:
            return LoopProgress(len(solution.failed) + 1, tries, doing, solution)

        def write() -> str | None:
            failed = solution.failed
            if len(failed) >= 3 and len({attempt.problem for attempt in failed[-3:]}) == 1:
                return None
            self.progress(step("writing"))
            try:
                return self._propose(task, variables, _latest(earlier), failed[-1] if failed else broken)
            except Refused as refusal:
                failed.append(Attempt("", str(refusal)))
                return None

        def check(code: str) -> str | None:
            if problem := " ".join(screen(code, broken.code if broken else "")) or self.objection(code):
                solution.failed.append(Attempt(code, problem))
            return problem or self._try(task, code, bench, step("running"), _latest(earlier[-1:]))

        if (first := write()) is not None:
            repair_loop(first, check, lambda *_: write(), tries - 1)
        return solution

    def _propose(self, task: Task, variables: str, earlier: str, last: Attempt | None) -> str:
        prompt = render(
            "code", self.study, versions=_versions(), task=task, variables=variables, earlier=earlier, last=last
        )
        if last is None:
            return _unfenced(propose(self.coder, prompt, CodeReply, tokens=CODE_TOKENS).code)
        repair = propose(self.coder, prompt, Repair, lambda reply: apply_edits(last.code, reply.edits)[1], CODE_TOKENS)
        return apply_edits(last.code, repair.edits)[0]

    def _try(self, task: Task, code: str, bench: Workbench, step: LoopProgress, earlier: str) -> str | None:
        context = {"variables": bench.variables(code, others=False), "earlier": earlier}
        bench.checkpoint(f"{code}\n{task.check or ''}")
        try:
            problem = self._problem_with(task, code, context, bench, step)
        except BaseException as error:
            said = "It was interrupted." if isinstance(error, KeyboardInterrupt) else str(error)
            step.solution.failed.append(Attempt(code, said, bench.roll_back()))
            raise
        if problem:
            step.solution.failed.append(Attempt(code, problem, bench.roll_back()))
        return problem

    def _problem_with(
        self, task: Task, code: str, context: dict[str, str], bench: Workbench, step: LoopProgress
    ) -> str | None:
        self.progress(step)
        outcomes = [bench.run(code)]
        if task.check and not outcomes[0].failure:
            outcomes.append(bench.run(task.check))
        if failure := outcomes[-1].failure:
            return clipped(
                f"{failure.traceback}\n{failure}" if str(failure) not in failure.traceback else failure.traceback
            )
        self.progress(replace(step, doing="critiquing"))
        output = clipped("\n".join(outcome.text for outcome in outcomes))
        values = {"task": task, "code": code, "output": output, **context}
        try:
            critique = self._critique(values, outcomes[0])
        except Refused:
            return "The critic gave no usable reply."
        if not critique.acceptable:
            return critique.comment or "The critic did not accept it."
        step.solution.code, step.solution.critique, step.solution.outcome = code, critique.comment, outcomes[0]
        return None

    def _critique(self, values: dict[str, Any], outcome: CellOutcome) -> Critique:
        # A picture that Matplotlib did not draw has no known labels, and could show anything.
        pictures = [Picture(png, outcome.labels) for png in outcome.pictures[-MOST_PICTURES:] if outcome.labels]
        if pictures and self.critic.has_vision:
            with suppress(NoVision):
                prompt = render("critique", self.study, pictures=True, **values)
                return propose(self.critic, prompt, Critique, pictures=pictures)
        return propose(self.critic, render("critique", self.study, pictures=False, **values), Critique)


@functools.cache
def _versions() -> str:
    """Of the libraries whose interfaces have changed since many models were trained."""
    return ", ".join(f"{name} {'.'.join(version(name).split('.')[:2])}" for name in ("pandas", "pingouin"))


def _latest(earlier: Sequence[str]) -> str:
    """The end of the accepted code. What came before shows in the variables, and would make each prompt longer."""
    cells = list(earlier[-20:])
    while len(cells) > 1 and len(NEXT_CELL.join(cells)) > EARLIER_CHARACTERS:
        cells.pop(0)
    text = NEXT_CELL.join(cells)
    return text if len(text) <= EARLIER_CHARACTERS else text[:EARLIER_CHARACTERS].rpartition("\n")[0] + "\n# ..."


def apply_edits(code: str, edits: list[Edit]) -> tuple[str, list[str]]:
    """The edited code, and what was wrong with the edits. An empty search replaces everything."""
    for number, edit in enumerate(edits, 1):
        if not edit.search:
            code = _unfenced(edit.replace)
        elif (found := len(re.findall(f"(?={re.escape(edit.search)})", code))) == 1:
            code = code.replace(edit.search, edit.replace)
        else:
            return code, [f"The search text of edit {number} occurs {found} times in the code; it must occur once."]
    return code, [] if edits else ["Give at least one edit."]


def _unfenced(code: str) -> str:
    return re.sub(r"\A```\w*\n|\n```\Z", "", code.strip())


def clipped(text: str) -> str:
    """The start and end of what code printed. It is masked first, since half a value would not be recognised."""
    text = (
        text if len(text) <= 40 * SHOWN_CHARACTERS else text[: 20 * SHOWN_CHARACTERS] + text[-20 * SHOWN_CHARACTERS :]
    )
    text, half = mask(INCIDENTAL.sub("", text), is_data=True).strip(), SHOWN_CHARACTERS // 2
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:half]}\n[...]\n{text[-half:]}"
