"""For a notebook that records nothing, a model's offer of the calls. It is shown, and never applied."""

from ai_scientist_nb.agents.analyst import Analyst
from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.execution.kernel import Kernel
from ai_scientist_nb.execution.remote import KernelWorkbench
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.writeup.support.checking import items_in

IMPORT = "from ai_scientist_nb import record"


def offered_calls(model: Model, kernel: Kernel, sources: list[str]) -> str:
    """Return a cell of calls that ran in the kernel of the notebook's `sources`, or "" if none did.

    The model is told of the variables, and is not sent the code.
    """
    kernel.run(IMPORT)
    workbench, study = KernelWorkbench(kernel, [*sources, IMPORT]), model.journal.path.parent
    context = f"The variables:\n{workbench.variables('')}"
    work = Analyst(model, workbench, 1, study).pursue(context, render("offer-records", study))
    if not any(items_in(each.outcome) for each in work.kept):
        return ""
    return "\n\n".join([IMPORT, *(each.cell.code for each in work.kept)])
