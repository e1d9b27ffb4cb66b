"""`scientist batch`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ai_scientist_nb.cli.flags import given, model_flags, network_flags, settings_from
from ai_scientist_nb.cli.terminal import shown, traceback_flag, unsandboxed_flag

if TYPE_CHECKING:
    from ai_scientist_nb.pipeline.batch import BatchRow


@click.command()
@click.argument("table", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), help="The folder for the studies. By default, studies/TABLE.")
@click.option("--jobs", type=click.IntRange(1), help="How many run at once. By default, as cores and memory allow.")
@click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler, for the studies that ask no model.")
@model_flags
@network_flags
@click.option("--until", metavar="STAGE", help="Stop each study after this stage.")
@unsandboxed_flag
@traceback_flag
def batch(
    table: Path, out: Path | None, jobs: int | None, scheduler: str | None, until: str | None, **settings: Any
) -> None:
    """Run a table of studies side by side.

    TABLE is a CSV file with one study to a row, and the columns question, data, plan, notes, name and others.
    A study that fails does not stop the rest, and the same command resumes.
    """
    from ai_scientist_nb.execution.executor import Executor
    from ai_scientist_nb.pipeline.batch import Batch

    studies = Batch.read(table, out or Path("studies") / table.stem, given(settings), until)
    cluster = Executor(jobs, scheduler, settings_from(settings).offline) if scheduler else None
    summary = studies.run(jobs, _print, cluster)
    states = Counter(row.ended.state for row in studies.rows if row.ended)
    click.echo(f"\n{', '.join(f'{count} {state}' for state, count in states.most_common())}. Read {shown(summary)}")
    if states["waiting"]:
        click.echo("The same command goes on with those that wait. To leave the work to it, answer with --no-run.")
    if states["finished"] < len(studies.rows):
        click.get_current_context().exit(3 if states["finished"] + states["waiting"] == len(studies.rows) else 1)


def _print(row: "BatchRow") -> None:
    assert row.ended
    name = f"{row.name} (on {row.worker})" if row.worker else row.name
    reason = "" if row.ended.state == "finished" else f": {row.ended.message}"
    click.echo(f"{row.ended.state:<9} {name}{reason}")
