"""`scientist implement`."""

from pathlib import Path
from typing import Any

import click

from ai_scientist_nb.cli.flags import (
    given,
    split_flags,
    training_flags,
)
from ai_scientist_nb.cli.run import FILE, default_folder, placed, run_and_report
from ai_scientist_nb.cli.terminal import shown
from ai_scientist_nb.errors import BadInput

OWN_SETTINGS = ("open_ended", "target", "seeds", "seconds", "github", "split", "split_by", "keep")


@click.command()
@click.argument("words", metavar='["INSTRUCTION"]', nargs=-1)
@click.option("--task", type=FILE, help="The instruction as a text file, or a Scientist-Bench task file.")
@click.option(
    "--open-ended/--guided", default=None, help="Take the task as a problem, and let the model find a method."
)
@click.option("--data", multiple=True, metavar="PATH", help="A table, arrays, a folder of images, or example:digits.")
@click.option("--target", multiple=True, metavar="NAME", help="A column or array to withhold from held-out rows.")
@split_flags
@click.option("--papers", type=FILE, multiple=True, help="Reference papers: PDF, BibTeX, a folder or a library.")
@click.option("--reference", type=FILE, multiple=True, help="A folder or zip of code to read. It is never run.")
@click.option("--github/--no-github", default=None, help="Search GitHub where the network rules allow, as by default.")
@click.option("--against", type=FILE, metavar="PAPER", help="A paper to rate the finished manuscript against.")
@click.option("--notes", type=FILE, help="Your own description of the data and the setting.")
@click.option("--seeds", type=int, help="How many seeds each experiment is run with.")
@click.option("--seconds", type=float, help="The time limit of one training run.")
@click.option("--out", type=FILE, help="The study's folder. By default it is in studies/, named after the task.")
@training_flags
def implement(
    words: tuple[str, ...],
    task: Path | None,
    data: tuple[str, ...],
    papers: tuple[Path, ...],
    reference: tuple[Path, ...],
    against: Path | None,
    notes: Path | None,
    out: Path | None,
    until: str | None,
    start: str | None,
    **settings: Any,
) -> None:
    """Implement a method, and check that each of its concepts is there.

    The same command resumes.
    """
    from ai_scientist_nb.implement.record import PROJECT_FOLDER
    from ai_scientist_nb.implement.request import requested
    from ai_scientist_nb.implement.tables import verdict
    from ai_scientist_nb.study.folder import Study
    from ai_scientist_nb.study.request import Request

    if len(words) > 1:
        raise BadInput(f'"{words[1]}" was not expected. Put the instruction in quotes.')
    instruction = words[0] if words else ""
    own = given({name: settings.pop(name) for name in OWN_SETTINGS})
    folder = (out or default_folder(task.stem if task else instruction, data)).expanduser()
    chosen = given(settings) | {"kind": "implement"} | ({"implement": own} if own else {})
    request = Request(folder, data, notes, settings=chosen, papers=papers)
    request = placed(requested(request, instruction, task, reference, against), out)
    run_and_report(request, until, start)
    if "implement" in (study := Study.open(request.folder)).state.finished:
        click.echo(f"Code    {shown(study.path(PROJECT_FOLDER))}\n\n{verdict(study)}")
