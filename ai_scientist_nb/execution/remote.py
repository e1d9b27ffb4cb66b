"""A kernel in another process as a workbench."""

import json
import re
from dataclasses import replace
from typing import Any

from ai_scientist_nb.data import masking
from ai_scientist_nb.data.sharing import Sharing
from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.execution.kernel import OUT_OF_TIME, Kernel
from ai_scientist_nb.execution.packages.environment import HOW_TO_ASK
from ai_scientist_nb.execution.workbench import CellOutcome, Failure

NAMESPACE = "__import__('importlib').import_module('ai_scientist_nb.execution.namespace')"
BRIEF_NAMESPACE = "__import__('importlib').import_module('ai_scientist_nb.execution.brief_namespace')"
VALUES = "__import__('importlib').import_module('ai_scientist_nb.execution.kernel_values')"
SECONDS = re.compile(r"(?m)^\s*# *seconds: *([1-9]\d{0,8})\b")
ROOMY = {"output_kb": 2**19}
SNAPSHOT = "__import__('importlib').import_module('ai_scientist_nb.execution.snapshot')"


class KernelWorkbench:
    """A `Workbench` in another process. If a try kills the kernel, the `accepted` code rebuilds its variables."""

    def __init__(self, kernel: Kernel, accepted: list[str]) -> None:
        self.kernel, self.accepted = kernel, accepted
        self.seconds: float | None = None

    def run(self, code: str) -> CellOutcome:
        self._must_run(f"{VALUES}.begin_try(globals(), {code!r})")
        try:
            outcome = self.kernel.run(code, self.seconds)
        except KeyboardInterrupt:  # The run is over, so undoing the try must not wait for it or rebuild the variables.
            self.kernel.stop()
            self.accepted = []
            raise
        if self.kernel.is_running:
            outcome.labels = self._ask("end_try()")
        if outcome.failure and (advice := self._advice(outcome.failure)):
            outcome.failure = replace(outcome.failure, traceback=f"{outcome.failure.traceback}\n{advice}")
        return outcome

    def _advice(self, failure: Failure) -> str | None:
        """Said only when it is needed, so that it costs no tokens otherwise."""
        limits = self.kernel.limits
        if failure.name == OUT_OF_TIME and limits and self.seconds and self.seconds < limits.seconds:
            return f"Make it faster or, if it needs the time, add the line `# seconds: N`, up to {limits.seconds:g}."
        return HOW_TO_ASK if failure.name == "ModuleNotFoundError" and self.kernel.packages else None

    def _ask(self, call: str) -> Any:
        """The tables are in the kernel, and prompts are masked out here. So it reports what it has found in them."""
        limits = self.kernel.limits
        self.kernel.limits = limits and limits.model_copy(update=ROOMY)
        try:
            outputs = self._must_run(f"{VALUES}.{call}").outputs
        finally:
            self.kernel.limits = limits
        printed = "".join(output["text"] for output in outputs if output.get("name") == "stdout")
        found, answer = json.loads(printed.splitlines()[-1])
        for columns, is_made in found:
            masking.current().add([Sharing(**each) for each in columns], is_made)
        return answer

    def variables(self, about: str, others: bool = True) -> str:
        return self._described(about, f"{NAMESPACE}.describe(globals(), {about!r}, {others})")

    def brief_variables(self, about: str) -> str:
        return self._described(about, f"{BRIEF_NAMESPACE}.describe(globals(), {about!r})")

    def _described(self, about: str, call: str) -> str:
        self._ask(f"report(globals(), {about!r})")
        return masking.mask(self._must_run(f"print({call})").text, is_data=True)

    def data_columns(self) -> list[str]:
        return self._must_run(f"print(*{NAMESPACE}.data_columns(globals()), sep='\\n')").text.splitlines()

    def checkpoint(self, code: str) -> None:
        if limits := self.kernel.limits:
            self.seconds = min(limits.seconds, max([limits.first_seconds, *map(float, SECONDS.findall(code))]))
        self._must_run(f"{SNAPSHOT}.checkpoint(globals(), {code!r})")

    def keep(self, code: str) -> None:
        self.accepted.append(code)

    def roll_back(self) -> list[str]:
        if self.kernel.is_running:
            outcome = self.kernel.run(f"print(*{SNAPSHOT}.roll_back(), sep='\\n')")
            if not outcome.failure:
                return outcome.text.splitlines()
        self.kernel.stop()
        for code in self.accepted:
            self._must_run(code)
        return []

    def _must_run(self, code: str) -> CellOutcome:
        outcome = self.kernel.run(code)
        if outcome.failure:
            raise ScientistError(f"The kernel's variables could not be read or restored. {outcome.failure}")
        return outcome
