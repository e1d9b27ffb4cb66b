"""Questions about a file that has two readings."""

from collections.abc import Collection

from ai_scientist_nb.data.tables import Table
from ai_scientist_nb.study.questions import Question


def questions_about(table: Table, columns: Collection[str]) -> list[Question]:
    """Those about the table's rows, and about these of its columns, that its reading settings leave open."""
    return []
