"""Write a cell for a task: propose, screen, run, check, critique, then accept or revise."""

import functools
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.proposals import Refused, Reply, propose, repair_loop, reply_with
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
LONG_FRACTION = re.compile(r"(?<![\w.])\d+\.\d{5,}(?![\w.])")
INCIDENTAL = re.compile(r"In\[\d+\]|\S*ipykernel_\d+\S*|0x[0-9a-f]{6,}")


class Edit(Reply):
    """One replacement of text in code."""

    search: str
    replace: str


class Repair(Reply):
    """The reply to a request to repair code."""

    edits: list[Edit]


@dataclass(frozen=True)
class Attempt:
    """A failed try. `lasting` is whatever it did that could not be undone."""

    code: str
    problem: str
    lasting: Sequence[str] = ()


@dataclass
class Solution:
    """What came of a task. `code` is None until a try is accepted."""

    code: str | None = None
    critique: str = ""
    outcome: CellOutcome = field(default_factory=CellOutcome)
    failed: list[Attempt] = field(default_factory=list)


@dataclass(frozen=True)
class LoopProgress:
    """Where the loop is. `doing` is writing, running or critiquing."""

    number: int
    tries: int
    doing: str
    solution: Solution


@dataclass(frozen=True)
class CellLoop:
    """The agent that writes a cell. `objection` sees code before it runs, and returns any change a person wants."""

    coder: Model
    critic: Model
    study: Path | None = None
    progress: Callable[[LoopProgress], None] = lambda _: None
    objection: Callable[[str], str | None] = lambda _: None

    def solve(
        self, task: Task, workbench: Workbench, earlier: Sequence[str] = (), broken: Attempt | None = None
    ) -> Solution:
        """Write a cell for the task, after the `earlier` accepted code, and from the user's `broken` cell if given."""
        solution, tries = Solution(), task.tries or self.coder.settings.counts.code_tries
        variables = workbench.variables(f"{task.text} {broken.code if broken else ''}")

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
            return problem or self._try(task, code, workbench, step("running"), _latest(earlier[-1:]))

        if (first := write()) is not None:
            repair_loop(first, check, lambda *_: write(), tries - 1)
        return solution

    def _propose(self, task: Task, variables: str, earlier: str, last: Attempt | None) -> str:
        values = {"task": task, "variables": variables, "earlier": earlier, "last": last}
        prompt = render("code", self.study, versions=library_versions(), **values)
        if last is None:
            return unfenced(propose(self.coder, prompt, reply_with(code=str), tokens=CODE_TOKENS).code)
        repair = propose(self.coder, prompt, Repair, lambda reply: apply_edits(last.code, reply.edits)[1], CODE_TOKENS)
        return apply_edits(last.code, repair.edits)[0]

    def _try(self, task: Task, code: str, workbench: Workbench, step: LoopProgress, earlier: str) -> str | None:
        context = {"variables": workbench.variables(code, others=False), "earlier": earlier}
        workbench.checkpoint(f"{code}\n{task.check or ''}")
        try:
            problem = self._problem_with(task, code, context, workbench, step)
        except BaseException as error:
            said = "It was interrupted." if isinstance(error, KeyboardInterrupt) else str(error)
            step.solution.failed.append(Attempt(code, said, workbench.roll_back()))
            raise
        if problem:
            step.solution.failed.append(Attempt(code, problem, workbench.roll_back()))
        return problem

    def _problem_with(
        self, task: Task, code: str, context: dict[str, str], workbench: Workbench, step: LoopProgress
    ) -> str | None:
        self.progress(step)
        outcomes = [workbench.run(code)]
        if task.check and not outcomes[0].failure:
            outcomes.append(workbench.run(task.check))
        if failure := outcomes[-1].failure:
            trace = failure.traceback
            return clipped(trace if str(failure) in trace else f"{trace}\n{failure}")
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

    def _critique(self, values: dict[str, Any], outcome: CellOutcome) -> Any:
        kind = reply_with(comment=str, acceptable=bool)
        # A picture that Matplotlib did not draw has no known labels, and could show anything.
        pictures = [Picture(png, outcome.labels) for png in outcome.pictures[-MOST_PICTURES:] if outcome.labels]
        if pictures and self.critic.has_vision:
            with suppress(NoVision):
                prompt = render("critique", self.study, pictures=True, **values)
                return propose(self.critic, prompt, kind, pictures=pictures)
        return propose(self.critic, render("critique", self.study, pictures=False, **values), kind)


@functools.cache
def library_versions() -> str:
    """Return the versions of the libraries whose interfaces have changed since many models were trained."""
    return ", ".join(f"{name} {'.'.join(version(name).split('.')[:2])}" for name in ("pandas", "pingouin"))


def _latest(earlier: Sequence[str]) -> str:
    """The end of the accepted code. What came before shows in the variables, and would make each prompt longer."""
    cells = list(earlier[-20:])
    while len(cells) > 1 and len(NEXT_CELL.join(cells)) > EARLIER_CHARACTERS:
        cells.pop(0)
    text = NEXT_CELL.join(cells)
    return text if len(text) <= EARLIER_CHARACTERS else text[:EARLIER_CHARACTERS].rpartition("\n")[0] + "\n# ..."


def apply_edits(code: str, edits: list[Edit]) -> tuple[str, list[str]]:
    """Return the edited code, and what was wrong with the edits. An empty search replaces everything."""
    for number, edit in enumerate(edits, 1):
        if not edit.search:
            code = unfenced(edit.replace)
        elif (found := len(re.findall(f"(?={re.escape(edit.search)})", code))) == 1:
            code = code.replace(edit.search, edit.replace)
        else:
            return code, [f"The search text of edit {number} occurs {found} times in the code; it must occur once."]
    return code, [] if edits else ["Give at least one edit."]


def unfenced(code: str) -> str:
    """Return code without the Markdown fence around it."""
    return re.sub(r"\A```\w*\n|\n```\Z", "", code.strip())


def with_spaced_products(code: str) -> str:
    """Put spaces round each matrix product, which the mask on prompts would otherwise take for an e-mail address."""
    return re.sub(r"(?<=[\w)\]])@(?=\w)", " @ ", code)


def _compact(text: str) -> str:
    """Without the padding and the last line that pandas prints, and with five digits of each number."""
    text = LONG_FRACTION.sub(lambda found: f"{float(found[0]):.5g}", text)
    return re.sub(r" {2,}", "  ", re.sub(r"(?m)^(?:Name: .*, )?dtype: \w+\n| +$", "", text))


def clipped(text: str, is_compact: bool = False, most: int = SHOWN_CHARACTERS) -> str:
    """Return the start and end of what code printed, masked first, since half a value would not be recognised."""
    if len(text) > 40 * SHOWN_CHARACTERS:
        text = text[: 20 * SHOWN_CHARACTERS] + text[-20 * SHOWN_CHARACTERS :]
    text, half = mask(INCIDENTAL.sub("", text), is_data=True).strip(), most // 2
    text = _compact(text) if is_compact else text
    return text if len(text) <= most else f"{text[:half]}\n[...]\n{text[-half:]}"
