"""What comes of a task: the accepted cells, the failed tries, and the closing words."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ai_scientist_nb.execution.workbench import CellOutcome
from ai_scientist_nb.study.records import Record


@dataclass(frozen=True)
class Attempt:
    """A failed try. `lasting` is whatever it did that could not be undone."""

    code: str
    problem: str
    lasting: Sequence[str] = ()


@dataclass(frozen=True)
class RanCell:
    """A generated cell that ran without error."""

    code: str
    outcome: CellOutcome


class Answer(Record):
    """A task's closing words, as Markdown that is safe to show.

    `recalled` is the same without withheld values, for later prompts. `numbers` are those that rest on an output.
    `task` is the task's text if that held no withheld value.
    """

    text: str
    recalled: str
    numbers: list[str] = []
    is_question: bool = False
    task: str = ""


@dataclass
class Solution:
    """What came of a task. `stopped` says why it ended early, if it did."""

    cells: list[RanCell] = field(default_factory=list)
    answer: Answer | None = None
    critique: str = ""
    failed: list[Attempt] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    stopped: str = ""

    @property
    def code(self) -> str | None:
        """All the accepted code, or None if there is none."""
        return "\n\n".join(cell.code for cell in self.cells) or None

    @property
    def is_empty(self) -> bool:
        return not self.cells and self.answer is None
