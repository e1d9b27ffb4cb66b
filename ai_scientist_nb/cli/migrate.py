"""`scientist migrate`."""

from pathlib import Path

import click

from ai_scientist_nb.cli.terminal import traceback_flag
from ai_scientist_nb.study import layout


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path), default=".")
@traceback_flag
def migrate(folder: Path) -> None:
    """Bring an earlier release's study to today's format, and run nothing.

    A copy is kept in history/ first. `scientist run` does this by itself.
    """
    from ai_scientist_nb.study import migration
    from ai_scientist_nb.study.folder import Study

    study = Study.open(folder)
    if (before := study.format) == layout.FORMAT:
        click.echo(f"The study already has format {layout.FORMAT}.")
    with study.writing():
        migration.migrate(study)
    for note in migration.notes(study, before):
        click.echo(note)
