"""What every prompt of the stage may say about the task."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ai_scientist_nb.agents.proposals import R, propose
from ai_scientist_nb.agents.team import Team
from ai_scientist_nb.implement.project import installed
from ai_scientist_nb.implement.record import Implementation, ImplementTask
from ai_scientist_nb.implement.rows import TINY_ROWS, Rows
from ai_scientist_nb.literature.passages import sentences
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study.effort import Effort

REPLY_TOKENS = 12_000
# A run is planned to take this share of its limit, since machines differ and models guess badly.
SHARE_OF_LIMIT = 0.05


@dataclass
class ImplementContext:
    """The stage's task, data and `record` so far. `barred` are reference packages, which may be installed too."""

    team: Team
    task: ImplementTask
    rows: Rows
    notes: str
    record: Implementation
    barred: set[str] = field(default_factory=set)

    @property
    def counts(self) -> Effort:
        return self.team.model.settings.counts

    @property
    def libraries(self) -> dict[str, str]:
        return {name: version for name, version in installed().items() if name == "numpy" or name not in self.barred}

    @property
    def statements(self) -> dict[str, str]:
        """The idea's sentences by number, so that a model points at one and cannot misquote it."""
        lines = (re.sub(r"^\s*(?:\d+[.)]|[-*#]+)\s+|\*\*", "", line) for line in self.record.idea.splitlines())
        return {f"S{n}": each for n, each in enumerate((s for line in lines for s in sentences(line)), 1)}

    def ask(
        self,
        name: str,
        kind: type[R],
        check: Callable[[R], Sequence[str]] = lambda _: (),
        by: Model | None = None,
        **values: Any,
    ) -> R:
        """Ask the team's model, or `by`, with one of the stage's prompts, until a reply passes `check`."""
        model, counts = by or self.team.model, self.counts
        prompt = self.team.prompt(
            f"implement/{name}",
            record=self.record,
            references=self.task.references,
            notes=self.notes,
            statements=self.statements,
            libraries=self.libraries,
            targets=self.rows.targets,
            tiny_rows=TINY_ROWS,
            seconds=max(1, round(SHARE_OF_LIMIT * model.settings.implement.seconds)),
            reach={
                "ideas": counts.method_ideas,
                "concepts": counts.concepts,
                "experiments": counts.further_experiments,
            },
            **values,
        )
        return propose(model, prompt, kind, check, REPLY_TOKENS)
