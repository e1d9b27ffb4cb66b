"""`scientist lab`."""

import os
import sys
import sysconfig

import click


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("options", metavar="[JUPYTERLAB OPTIONS]", nargs=-1, type=click.UNPROCESSED)
def lab(options: tuple[str, ...]) -> None:
    """Open the JupyterLab that is installed beside this package."""
    # So that `!scientist` in a notebook, and a terminal, find this environment's commands though it is not activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    os.execv(sys.executable, [sys.executable, "-m", "jupyterlab", *options])
