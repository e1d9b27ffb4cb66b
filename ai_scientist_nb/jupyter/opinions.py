"""Explain or critique a cell that has run."""

from pathlib import Path

from ai_scientist_nb.agents import opinions
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.execution import namespace
from ai_scientist_nb.execution.kernel_values import KernelValues
from ai_scientist_nb.jupyter.displays import Shown, html_of
from ai_scientist_nb.jupyter.session import SESSION, ExecutedCell, shell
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
    if isinstance(cell, str):
        ran = ExecutedCell(None, cell)
    elif not (found := [each for each in SESSION.cells if cell in (None, each.number)]):
        which = f"cell numbered {cell}" if cell else "cell"
        raise BadInput(f"No {which} has run since `%load_ext ai_scientist_nb`.")
    else:
        ran = found[-1]
    if len(ran.code) > MOST_CHARACTERS:
        raise BadInput(f"The cell is longer than {MOST_CHARACTERS:,} characters. Split it, and ask about one part.")
    KernelValues(running.user_ns).learn(ran.code)
    variables, parts = namespace.describe(running.user_ns, ran.code, others=False), [ran.output, ran.error]
    for output in running.history_manager.outputs.get(ran.number, []):
        parts.append("".join(output.bundle.get("stream", [])) or output.bundle.get("text/plain", ""))
    return ran.code, "\n".join(filter(None, parts)), variables
