"""The settings and journal under which a notebook's own tasks are solved."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ai_scientist_nb.agents.cell_loop import CellLoop
from ai_scientist_nb.agents.task_loop import TaskLoop
from ai_scientist_nb.agents.tasks import Task
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.journal import Journal
from ai_scientist_nb.study.settings import Settings, from_environment
from ai_scientist_nb.study.trust import require_trust

RECORDS = ".scientist"


@dataclass(frozen=True)
class TaskContext:
    """The folder, settings and journal that a task is solved with."""

    folder: Path
    settings: Settings
    journal: Journal
    stage: str = "notebook"
    round: int = 0

    @classmethod
    def at(cls, folder: Path, chosen: dict[str, Any] | None = None) -> "TaskContext":
        """Return the context of the study in a folder. Outside a study, calls are journalled in a hidden folder."""
        study = Study.open(folder) if (folder / layout.SETTINGS).is_file() else None
        settings = (study.settings if study else Settings()).updated(from_environment() | (chosen or {}), "Settings")
        if study:
            require_trust(study, settings, from_environment() | (chosen or {}))
        return cls(folder, settings, study.journal if study else Journal(folder / RECORDS / layout.JOURNAL))

    def model(self, role: str, name: str | None = None, afresh: bool = False) -> Model:
        """Return the model for a role. With `afresh`, a reply that the journal already holds is not used again."""
        settings = self.settings.updated({"model": name, "roles": {}}, "--model") if name else self.settings
        return Model(role, settings, self.journal, self.stage, len(self.journal.calls()) if afresh else self.round)

    def loop_for(self, task: Task) -> CellLoop:
        """Return the loop that writes a study's one cell for a task."""
        return CellLoop(*self._models(task), self.folder)

    def analyst_for(self, task: Task) -> TaskLoop:
        """Return the loop that works on a task in a user's notebook."""
        return TaskLoop(*self._models(task), self.folder)

    def _models(self, task: Task) -> tuple[Model, Model]:
        coder, critic = (self.model(role, task.model, task.again) for role in ("code", "critic"))
        if coder.is_absent:
            raise BadInput(
                "This task has no code yet, and the model is none. Name one with `%scientist model NAME` or "
                "SCIENTIST_MODEL, or write the cell yourself."
            )
        return coder, coder if critic.is_absent else critic
