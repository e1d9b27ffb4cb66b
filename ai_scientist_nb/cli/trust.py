"""`scientist trust`."""

from pathlib import Path

import click

from ai_scientist_nb.cli.terminal import traceback_flag


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@traceback_flag
def trust(folder: Path) -> None:
    """Let a received study run its own notebooks and use its own addresses.

    `scientist run` shows them first. If they change, it stops again.
    """
    from ai_scientist_nb.study.folder import Study
    from ai_scientist_nb.study.trust import approve

    click.echo(approve(Study.open(folder)))
