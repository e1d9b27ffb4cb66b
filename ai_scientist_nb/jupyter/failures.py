"""Which cell is failing now. One that has been corrected, mended or deleted is not."""

from difflib import SequenceMatcher

from ai_scientist_nb.jupyter.front_end import notebook_cells, running_cell
from ai_scientist_nb.jupyter.session import SESSION, ExecutedCell

# Where cells have no ids, code that is this much like a failed cell's is taken for its correction.
SAME_CELL = 0.75


def failing_cell() -> ExecutedCell | None:
    """Return the last cell that failed, of those that still stand as they did then."""
    ran, notebook, here = list(SESSION.cells), notebook_cells(), running_cell()
    for index, cell in reversed(list(enumerate(ran))):
        if not cell.error or any(_is_same(cell, later) for later in ran[index + 1 :]):
            continue
        # The cell that mended it may be run again, as any task may.
        is_mended = cell.number in SESSION.mended and (here is None or SESSION.mended[cell.number] != here)
        is_there = notebook is None or any(
            (each.id, each.source.strip()) == (cell.place, cell.code) for each in notebook
        )
        if is_there and not is_mended:
            return cell
    return None


def note_as_mended(cell: ExecutedCell | None) -> None:
    """Note that the running cell has mended this one."""
    if cell:
        SESSION.mended[cell.number] = running_cell()


def _is_same(cell: ExecutedCell, later: ExecutedCell) -> bool:
    if cell.place:
        return cell.place == later.place and not later.is_generated
    return not later.is_generated and SequenceMatcher(None, cell.code, later.code).ratio() >= SAME_CELL
