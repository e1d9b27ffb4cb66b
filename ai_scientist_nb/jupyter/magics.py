"""`%%scientist` and `%scientist`. This is imported by `%load_ext`, so it imports nothing heavy."""

from typing import Any

from IPython.core.magic import Magics, line_cell_magic, magics_class

from ai_scientist_nb.agents.tasks import parse_task
from ai_scientist_nb.execution.interrupts import uninterrupted
from ai_scientist_nb.jupyter import session


@magics_class
class ScientistMagics(Magics):
    """The `%scientist` line magic and the `%%scientist` cell magic."""

    @line_cell_magic
    def scientist(self, line: str, cell: str | None = None) -> Any:
        """Have the model write, run and critique the code for a task, or work with a study.

        %%scientist [OPTIONS]
        The task, in plain words.

          --check CODE   code that must run without error for a try to be accepted
          --tries N      how many tries to allow
          --model NAME   the model for this task alone
          --again        ask afresh, though code was accepted for this task before
          --blind        the data are disguised, so the critic judges mechanics only
          --expanded     the accepted code is in the cells below, so do nothing

        %scientist COMMAND

          fix, explain, critique, model, confirm, cost, start, open, continue, stage, status, answer, approve,
          guide, trust, verify, describe, share, library.
          `%scientist --help` describes them, and `%scientist COMMAND --help` each one.
        """
        if cell is None:
            from ai_scientist_nb.jupyter.commands import run_command

            return run_command(line)
        task = parse_task(line, cell)
        session.SESSION.next_cell_is_accepted = task.expanded
        if not task.expanded:
            with uninterrupted():  # An import that is cut short leaves a library unusable.
                from ai_scientist_nb.jupyter.in_kernel import solve_task

            solve_task(task)
        return None


def register(shell: Any) -> None:
    """Add the magics and their completion to a shell, and start to remember its cells."""
    shell.register_magics(ScientistMagics)
    shell.set_hook("complete_command", _complete, re_key=r"\s*%%?scientist\s")
    session.shell()


def _complete(_shell: Any, event: Any) -> list[str]:
    from ai_scientist_nb.jupyter.commands import completions

    return completions(event.text_until_cursor, event.symbol)
