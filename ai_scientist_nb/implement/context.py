"""What every prompt of the stage may say about the task, and how far the effort lets the stage go."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ai_scientist_nb.agents.proposals import R, propose
from ai_scientist_nb.agents.team import Team, effort_of
from ai_scientist_nb.implement.project import installed
from ai_scientist_nb.implement.record import Implementation, ImplementTask
from ai_scientist_nb.implement.rows import TINY_ROWS, Rows
from ai_scientist_nb.literature.passages import sentences
from ai_scientist_nb.llm.model import Model

REPLY_TOKENS = 12_000
# A run is planned to take this share of its limit, since machines differ and models guess badly.
SHARE_OF_LIMIT = 0.05


@dataclass(frozen=True)
class Reach:
    ideas: int
    concepts: int
    advice: int
    experiments: int
    seeds: int


# `advice` is how often the advisor can send working code back.
REACHES = {
    "quick": Reach(ideas=1, concepts=6, advice=0, experiments=1, seeds=3),
    "standard": Reach(ideas=3, concepts=8, advice=1, experiments=2, seeds=5),
    "thorough": Reach(ideas=5, concepts=12, advice=3, experiments=4, seeds=10),
}


@dataclass
class ImplementContext:
    """`record` fills as the stage goes on. `barred` are reference packages, which may be installed too."""

    team: Team
    task: ImplementTask
    rows: Rows
    notes: str
    record: Implementation
    barred: set[str] = field(default_factory=set)

    @property
    def reach(self) -> Reach:
        return REACHES[effort_of(self.team.model.settings)]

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
        model = by or self.team.model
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
            reach=self.reach,
            **values,
        )
        return propose(model, prompt, kind, check, REPLY_TOKENS)
