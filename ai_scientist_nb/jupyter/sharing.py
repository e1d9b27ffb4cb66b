"""See what a model would be sent of a kernel's variables, and share more."""

from ai_scientist_nb.agents.cell_loop import clipped
from ai_scientist_nb.agents.recall import recall
from ai_scientist_nb.data import masking
from ai_scientist_nb.errors import BadInput, suggestion
from ai_scientist_nb.execution import kernel_values
from ai_scientist_nb.execution.in_place import InPlaceWorkbench
from ai_scientist_nb.jupyter.displays import Shown
from ai_scientist_nb.jupyter.session import SESSION, shell
from ai_scientist_nb.jupyter.task_store import recover_answers


def describe(name: str = "") -> Shown:
    """Show what a task would tell a model of the variables and cells, or of one variable and its printed form."""
    running = shell()
    if name and name not in running.user_ns:
        raise BadInput(f'There is no variable "{name}"; {suggestion(name, running.user_ns)}')
    SESSION.context().model("code")  # In a study's folder, its values are withheld too.
    parts = [InPlaceWorkbench(running).variables(name, others=not name) or "There are no variables yet."]
    if name:
        parts += ["Printed by a try:", clipped(str(running.user_ns[name]))]
    else:
        recover_answers()
        if earlier := recall(SESSION.history, InPlaceWorkbench(running)).text:
            parts += ["The notebook so far:", earlier]
    return Shown(masking.mask("\n\n".join(parts)))


def share(*columns: str) -> Shown:
    """Let models see every value of the columns with these names, until the kernel restarts."""
    variables = shell().user_ns
    known = kernel_values.KernelValues(variables).columns()
    for name in (name for name in columns if name not in known):
        raise BadInput(f'No table has a column "{name}"; {suggestion(name, known)}')
    kernel_values.SHARED.update(columns)
    masking.forget()
    return Shown(f"Models may see every value of: {', '.join(sorted(kernel_values.SHARED)) or 'no column'}.")
