"""`scientist write`."""

from pathlib import Path
from typing import Any

import click

from ai_scientist_nb.cli.flags import given, model_flags, network_flags, stage_flags
from ai_scientist_nb.cli.run import FILE, run_and_report
from ai_scientist_nb.cli.terminal import traceback_flag, unsandboxed_flag


@click.command()
@click.argument("notebook", type=FILE)
@click.option("--data", multiple=True, metavar="PATH", help="A file or folder that the notebook reads. Repeat it.")
@click.option("--out", type=FILE, help="The study's folder. By default it is in studies/, beside the notebook.")
@click.option("--question", metavar="TEXT", help="What the analysis asks, for the writer and the literature search.")
@click.option("--notes", type=FILE, help="Your own description of the data, the design and the field.")
@click.option("--papers", type=FILE, multiple=True, help="Papers to cite.")
@click.option("--read", "reading", multiple=True, metavar="KEY=VALUE", help="Such as share=COLUMN or private=COLUMN.")
@model_flags
@network_flags
@stage_flags
@unsandboxed_flag
@traceback_flag
def write(
    notebook: Path,
    data: tuple[str, ...],
    out: Path | None,
    notes: Path | None,
    papers: tuple[Path, ...],
    until: str | None,
    start: str | None,
    **settings: Any,
) -> None:
    """Write a paper from what your own notebook records.

    The notebook runs from the top, in the sandbox. Change it, and the same command brings the paper up to date.
    """
    from ai_scientist_nb.study.reading import reading_from
    from ai_scientist_nb.write.request import request_for

    settings["reading"] = reading_from(settings["reading"]) if settings["reading"] else None
    run_and_report(request_for(notebook, data, out, given(settings), notes=notes, papers=papers), until, start)
