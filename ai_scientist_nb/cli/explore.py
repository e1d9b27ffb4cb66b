"""`scientist explore`."""

from pathlib import Path
from typing import Any

import click

from ai_scientist_nb.cli.flags import given, model_flags, network_flags, stage_flags
from ai_scientist_nb.cli.run import FILE, data_flag, default_folder, placed, run_and_report
from ai_scientist_nb.cli.terminal import traceback_flag, unsandboxed_flag
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study import layout


@click.command()
@click.argument("words", metavar='["GOAL"]', nargs=-1)
@data_flag
@click.option(
    "--unit", multiple=True, metavar="COLUMN", help="Seal whole units of this column, or none for single rows."
)
@click.option("--time", metavar="COLUMN", help='Seal the later part of a series, by this column or by "row order".')
@click.option("--share", type=float, help="The share to seal, from 0.2 to 0.8. By default a half.")
@click.option("--read", "reading", multiple=True, metavar="KEY=VALUE", help="Settle how data are read.")
@click.option("--notes", type=FILE, help="Your own description of the data, the design and the field.")
@click.option("--papers", type=FILE, multiple=True, help="Papers to cite.")
@click.option("--out", type=FILE, help="The study's folder. By default it is in studies/, named after the goal.")
@model_flags
@network_flags
@stage_flags
@unsandboxed_flag
@traceback_flag
def explore(
    words: tuple[str, ...],
    data: tuple[str, ...],
    unit: tuple[str, ...],
    time: str | None,
    share: float | None,
    notes: Path | None,
    papers: tuple[Path, ...],
    out: Path | None,
    until: str | None,
    start: str | None,
    **flags: Any,
) -> None:
    """Explore part of the data, and test the best findings on the sealed rest.

    The seal is opened once. The same command resumes.
    """
    from ai_scientist_nb.study.exploration import sealing_from
    from ai_scientist_nb.study.reading import reading_from
    from ai_scientist_nb.study.request import Request

    if len(words) > 1:
        raise BadInput(f'"{words[1]}" was not expected. Put the goal in quotes, and --data before each data file.')
    flags["question"] = words[0] if words else None
    flags["reading"] = reading_from(flags["reading"]) if flags["reading"] else None
    folder = (out or default_folder(flags["question"], data)).expanduser()
    if not (data or (folder / layout.SETTINGS).is_file()):
        raise BadInput("There is nothing to explore. Add --data FILE, or try --data example:penguins.")
    settings = given(flags) | {"explore": sealing_from(unit, time, share)}
    run_and_report(placed(Request(folder, data, notes, settings=settings, papers=papers), out), until, start)
