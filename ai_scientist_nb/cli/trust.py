"""`scientist trust`."""

from pathlib import Path

import click

from ai_scientist_nb.cli.terminal import traceback_flag
from ai_scientist_nb.errors import BadInput


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@traceback_flag
def trust(folder: Path) -> None:
    """Let a received study run its own notebooks and use its own addresses.

    `scientist run` shows them first. If they change, it stops again.
    """
    from ai_scientist_nb.study import trust as trusting
    from ai_scientist_nb.study.folder import Study

    approved = trusting.trust(study := Study.open(folder))
    if trusting.untrusted(study):
        raise BadInput("Your approval could not be stored. Make Jupyter's data folder (`jupyter --data-dir`) writable.")
    click.echo("\n\n".join([*map(str, approved), "Trusted."]) if approved else "The study was trusted already.")
