"""Explain or critique a cell that has run."""

from pathlib import Path

from ai_scientist_nb.agents import opinions
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.execution import namespace
from ai_scientist_nb.execution.kernel_values import KernelValues
from ai_scientist_nb.jupyter.displays import Shown, html_of
from ai_scientist_nb.jupyter.front_end import notebook_cells
from ai_scientist_nb.jupyter.session import SESSION, ExecutedCell, output_of, shell, typed_cells
from ai_scientist_nb.llm.model import Model

MOST_CHARACTERS = 12_000
NO_MODEL = "The model is none, so nobody was asked. Name one with `%scientist model NAME`."


def explain(cell: int | str | None = None) -> Shown:
    """Explain a cell: the last that ran, the one with this number, or this code."""
    if (model := SESSION.context().model("critic")).is_absent:
        return Shown(NO_MODEL)
    reply = opinions.explain(model, Path.cwd(), *_context(cell))
    lines = [*(f"{number}. {step}" for number, step in enumerate(reply.steps, 1)), reply.statistics]
    return _signed(model, "explanation", lines, reply=reply)


def critique(cell: int | str | None = None) -> Shown:
    """Critique a cell's statistics and code: the last that ran, the one with this number, or this code."""
    if (model := SESSION.context().model("critic")).is_absent:
        return Shown(NO_MODEL)
    faults = opinions.critique(model, Path.cwd(), *_context(cell))
    lines = [f"{fault.about.capitalize()}: {fault.problem} {fault.remedy}" for fault in faults]
    return _signed(model, "critique", lines or ["No fault was found."], faults=faults)


def _signed(model: Model, kind: str, lines: list[str], **values: object) -> Shown:
    signature = f"This is the opinion of {model.name}, and nothing has checked it."
    return Shown("\n".join(filter(None, [*lines, signature])), html_of(kind, signature=signature, **values))


def _context(cell: int | str | None) -> tuple[str, str, str]:
    """The code, its output, and the variables that it uses."""
    running = shell()
    if cell is None and not SESSION.cells:
        raise BadInput("No cell has run since `%load_ext ai_scientist_nb`. Give the number beside one.")
    code, output = (
        (cell, "") if isinstance(cell, str) else _numbered(SESSION.cells[-1].number if cell is None else cell)
    )
    if len(code) > MOST_CHARACTERS:
        raise BadInput(f"The cell is longer than {MOST_CHARACTERS:,} characters. Split it, and ask about one part.")
    KernelValues(running.user_ns).learn(code)
    return code, output, namespace.describe(running.user_ns, code, others=False)


def _numbered(number: int) -> tuple[str, str]:
    """The code and the output that go with the number beside a cell. A task's number stands for all its cells."""
    typed, notebook = typed_cells(), notebook_cells() or []
    ran = [each for each in SESSION.cells if each.number == number]
    if not ran and number in typed:
        ran = [ExecutedCell(number, typed[number].strip())]
    beside = [each for each in notebook if each.count == number]
    if of_task := [each for each in notebook if each.type == "code" and any(each.task == t.id for t in beside)]:
        beside = of_task
    is_ours = any(each.code == cell.source.strip() or each.place == cell.id for each in ran for cell in beside)
    if beside and not is_ours:  # It ran in an earlier kernel, or is a task whose cells ran on their own.
        shown = {each.code: _output(each) for each in SESSION.cells}
        output = "\n".join(shown.get(each.source.strip(), "") for each in beside)
        return "\n\n".join(each.source for each in beside), output.strip()
    if not ran:
        raise BadInput(f"No cell numbered {number} has run.")
    return "\n\n".join(each.code for each in ran), "\n".join(map(_output, ran)).strip()


def _output(cell: ExecutedCell) -> str:
    return cell.output if cell.is_generated else f"{output_of(cell.number)}\n{cell.error}"
