"""A task's cell is run again: hand over what it has done already, or clear that away."""

from dataclasses import replace
from typing import Any

from IPython.display import display

from ai_scientist_nb.agents.solutions import Solution
from ai_scientist_nb.execution.in_place import InPlaceWorkbench
from ai_scientist_nb.jupyter.code_names import changed_by, imported_by, made_anew, names_in, parsed
from ai_scientist_nb.jupyter.displays import html_of
from ai_scientist_nb.jupyter.front_end import notebook_cells
from ai_scientist_nb.jupyter.session import SESSION, ExecutedCell, TaskRun, running_number, shell, typed_cells


def remember(place: str | None, key: str, solution: Solution, author: str, workbench: InPlaceWorkbench) -> None:
    """Note a task's run in the cell with this id. It can be undone until any other code runs."""
    if solution.is_empty:
        return
    if solution.cells:
        SESSION.undoable = (place, workbench) if place else None
    if place:
        SESSION.runs[place] = TaskRun(key, running_number(), solution, author)


def never_arrived(place: str | None, key: str) -> TaskRun | None:
    """Return this task's earlier run, if that still stands and its cells were lost, as they are to a reloaded page."""
    run, cells = SESSION.runs.get(place or ""), notebook_cells()
    if run is None or run.key != key or cells is None or any(cell.task == place for cell in cells):
        return None
    used, variables = names_in(parsed(run.solution.code or "")), shell().user_ns
    since = (parsed(cell.code) for cell in SESSION.cells if cell.number > run.number)
    return None if any(used.intersection(changed_by(tree, variables)) for tree in since) else run


def clear_away(place: str | None, key: str) -> None:
    """Undo the code that a task is about to replace, and name what stays. New code must not come to rest on it."""
    run, cells = SESSION.runs.get(place or ""), notebook_cells()
    if place is None or (cells is None and (run is None or run.key == key)):  # There the task's cell is the code.
        return
    made, variables = {cell.id for cell in cells or () if cell.task == place}, shell().user_ns
    current = (cell for cell in SESSION.cells if not cell.is_replaced)
    old = [cell for cell in current if cell.place in made or (cell.is_generated and cell.place == place)]
    changed = {name for cell in old for name in changed_by(parsed(cell.code), variables) if name in variables}
    if SESSION.undoable and SESSION.undoable[0] == place:
        lasting, undone, left = SESSION.undoable[1].undo_kept(), changed, set[str]()
    else:
        lasting, undone = [], _only_made_by(old, variables)
        for name in undone:
            del variables[name]
        undone, left = undone & changed, _still_changed(old, variables)
    SESSION.undoable = None
    SESSION.runs.pop(place, None)
    for index, cell in enumerate(list(SESSION.cells)):
        SESSION.cells[index] = replace(cell, is_replaced=True) if cell in old else cell
    for each in made:
        SESSION.history.forget(each)
    if message := _notice(undone, [*sorted(left), *lasting]):
        shown = {"text/plain": message, "text/html": html_of("problem", message=message)}
        display(shown, raw=True, metadata={"scientist": "notice"})


def _only_made_by(old: list[ExecutedCell], variables: dict[str, Any]) -> set[str]:
    """The names that would not exist if these cells had never run."""
    if not old:
        return set()
    numbers = {cell.number for cell in SESSION.cells if cell in old or cell.is_replaced}
    others = [code for number, code in typed_cells().items() if number not in numbers]
    trees = map(parsed, {*others, *(cell.code for cell in SESSION.cells if cell.number not in numbers)})
    theirs = {name for tree in trees for name in (*changed_by(tree, variables), *imported_by(tree))}
    own = parsed("\n".join(cell.code for cell in old))
    return ((made_anew(own) | imported_by(own)) & variables.keys()) - theirs


def _still_changed(old: list[ExecutedCell], variables: dict[str, Any]) -> set[str]:
    """The names that these cells changed, and no later cell has made anew."""
    names = set[str]()
    for cell in SESSION.cells:
        if cell in old:
            names.update(changed_by(parsed(cell.code), variables))
        elif names and not (cell.error or cell.is_replaced):
            names -= made_anew(parsed(cell.code))
    return names & variables.keys()


def _notice(undone: set[str], left: list[str]) -> str:
    sentences = [f"Undone, with this task's earlier code: {', '.join(sorted(undone))}."] if undone else []
    if left:
        sentences.append(f"Still as this task's earlier code left it: {'; '.join(left)}.")
        sentences.append("Restart and Run All to be rid of that.")
    return " ".join(sentences)
