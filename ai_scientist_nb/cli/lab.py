"""`scientist lab`."""

import os
import sys

import click


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("options", metavar="[JUPYTERLAB OPTIONS]", nargs=-1, type=click.UNPROCESSED)
def lab(options: tuple[str, ...]) -> None:
    """Open the JupyterLab that is installed beside this package."""
    os.execv(sys.executable, [sys.executable, "-m", "jupyterlab", *options])
