"""The models that deliberate in one role, and the minutes of what they did."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.proposals import Refused
from ai_scientist_nb.literature.display import TextTable
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study.effort import EFFORTS
from ai_scientist_nb.study.journal import Minute
from ai_scientist_nb.study.stage import Decision, Stage

T = TypeVar("T")
U = TypeVar("U")
MOST_AT_ONCE = 8


class Team:
    """A role's model, with the panel that proposes and judges beside it."""

    def __init__(self, model: Model, root: Path | None = None, judge: Model | None = None) -> None:
        self.model, self.root, self._judge = model, root, judge or model
        # Only the counts of deliberation are read from here: the others hold for a small model too.
        self.effort = EFFORTS["quick"] if model.is_small else model.settings.counts
        self.minutes: list[Minute] = []
        self._thread = threading.local()

    @classmethod
    def of(cls, stage: Stage, role: str) -> "Team":
        """Return the team for a role in a stage."""
        judge = Model.of(stage, "judge") if "judge" in stage.settings.roles else None
        return cls(Model.of(stage, role), stage.study.root, judge)

    @property
    def proposers(self) -> list[Model]:
        return _seated(self.model, self.effort.proposers)

    @property
    def judges(self) -> list[Model]:
        return _seated(self._judge, self.effort.judges)

    def prompt(self, name: str, **values: Any) -> str:
        """Fill in a prompt, which the study may override."""
        return render(name, self.root, **values)

    def minute(self, step: str, model: Model | str, said: str, outcome: str = "") -> None:
        """Record what a model said at a step, and what came of it."""
        who = model if isinstance(model, str) else name_of(model)
        self._own_minutes().append(Minute(step=step, model=who, said=said, outcome=outcome))

    def decide(self, stage: Stage, key: str, basis: Any, make: Callable[[], Any]) -> Decision:
        """Make or read back a decision, as `Stage.decide` does, with its minutes stored too."""
        before = len(self.minutes)

        def minuted() -> dict[str, Any]:
            return {"decided": make(), "minutes": [minute.plain() for minute in self.minutes[before:]]}

        decision = stage.decide(key, [basis, stage.settings.effort, stage.settings.panel], self.model.name, minuted)
        self.minutes[before:] = map(Minute.model_validate, decision.value["minutes"])
        return decision.model_copy(update={"value": decision.value["decided"]})

    def together(self, work: Callable[[T], U], items: Iterable[T]) -> list[U | Refused]:
        """Work on each item at once. Results and minutes keep the items' order; one refusal does not stop the rest."""

        def attempt(item: T) -> tuple[U | Refused, list[Minute]]:
            self._thread.minutes = []
            try:
                return work(item), self._thread.minutes
            except Refused as refusal:
                return refusal, self._thread.minutes

        pool = ThreadPoolExecutor(1 if uses_all_cores(self.model) else MOST_AT_ONCE)
        try:
            done = list(pool.map(attempt, items))
        finally:
            pool.shutdown(cancel_futures=True)
        self._own_minutes().extend(minute for _, minutes in done for minute in minutes)
        return [result for result, _ in done]

    def _own_minutes(self) -> list[Minute]:
        return getattr(self._thread, "minutes", self.minutes)


def name_of(model: Model) -> str:
    """Return a model's name, with its seat on the panel unless that is the first."""
    return f"{model.name} (seat {model.seat + 1})" if model.seat else model.name


def uses_all_cores(model: Model) -> bool:
    """Return whether the model runs in this machine's own server, so that work beside it gains nothing."""
    return model.is_small or model.name.startswith("gguf:")


def unrefused(results: Iterable[U | Refused]) -> list[U]:
    """Return the results that are not refusals."""
    return [result for result in results if not isinstance(result, Refused)]


def accepted(results: Sequence[U | Refused]) -> list[U]:
    """Return the results that were not refused. If all were, raise the first refusal."""
    kept = unrefused(results)
    if not kept and results and isinstance(results[0], Refused):
        raise results[0]
    return kept


def minutes_table(minutes: Sequence[Minute]) -> TextTable:
    """Tabulate who proposed what, and why it won."""
    rows = [(minute.step, minute.model, minute.said, minute.outcome) for minute in minutes]
    return TextTable(("step", "model", "said", "outcome"), rows, "There was nothing to deliberate.")


def _seated(model: Model, seats: int) -> list[Model]:
    return model.panel(max(seats, len({model.name, *model.settings.panel} - {"none"})))
