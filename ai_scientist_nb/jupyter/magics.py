"""`%%scientist` and `%scientist`. This is imported by `%load_ext`, so it imports nothing heavy."""

from typing import Any

from IPython.core.magic import Magics, cell_magic, line_magic, magics_class, no_var_expand

from ai_scientist_nb.agents.tasks import MAGIC, parse_task
from ai_scientist_nb.execution.interrupts import uninterrupted
from ai_scientist_nb.jupyter import session


@magics_class
class ScientistMagics(Magics):
    """The `%scientist` line magic and the `%%scientist` cell magic."""

    @no_var_expand
    @cell_magic("scientist")  # type: ignore[arg-type]
    def task(self, line: str, cell: str) -> None:
        """Have the model work on a task: write and run cells, look at them, and answer in words.

        %%scientist [OPTIONS]
        The task, in plain words.

          --check CODE   code that must run without error for a try to be accepted
          --tries N      how many tries to allow
          --model NAME   the model for this task alone
          --again        ask afresh, though this task was solved before
          --blind        the data are disguised, so the critic judges mechanics only
          --expanded     the accepted code is in the cells below, so do nothing
        """
        task = parse_task(line, cell)
        if task.expanded:
            session.SESSION.passed(task)
            return
        with uninterrupted():  # An import that is cut short leaves a library unusable.
            from ai_scientist_nb.jupyter.in_kernel import solve_task

        solve_task(task)

    @line_magic("scientist")  # type: ignore[arg-type]
    def command(self, line: str) -> Any:
        """Work with cells and studies. For a task, see `%%scientist?`.

        %scientist COMMAND

          fix, explain, critique, model, confirm, cost, start, explore, search, write, watch, open, continue, stage,
          status, answer, approve, guide, trust, verify, describe, share, library.
          `%scientist --help` describes them, and `%scientist COMMAND --help` each one.
        """
        from ai_scientist_nb.jupyter.commands import run_command

        return run_command(line)


def register(shell: Any) -> None:
    """Add the magics and their completion to a shell, and start to remember its cells."""
    shell.register_magics(ScientistMagics)
    shell.set_hook("complete_command", _complete, re_key=r"\s*%%?scientist\s")
    if _with_a_body not in shell.input_transformers_cleanup:
        shell.input_transformers_cleanup.append(_with_a_body)
    session.shell()


def _with_a_body(lines: list[str]) -> list[str]:
    """IPython refuses a cell magic of one line before the magic can read it."""
    return [*lines, "\n"] if len(lines) == 1 and lines[0].split()[:1] == [MAGIC] else lines


def _complete(_shell: Any, event: Any) -> list[str]:
    from ai_scientist_nb.jupyter.commands import completions

    return completions(event.text_until_cursor, event.symbol)
