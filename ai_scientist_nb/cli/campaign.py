"""`scientist campaign`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ai_scientist_nb.cli.flags import given, model_flags, network_flags
from ai_scientist_nb.cli.terminal import print_table, shown, traceback_flag, unsandboxed_flag
from ai_scientist_nb.errors import NeedsPerson

if TYPE_CHECKING:
    from ai_scientist_nb.pipeline.campaign import Campaign

FILE = click.Path(path_type=Path)


@click.command()
@click.argument("questions", metavar='["QUESTION"]...', nargs=-1)
@click.option("--studies", type=int, help="How many to run. By default, one for each question or plan, or else two.")
@click.option("--plan", "plans", type=FILE, multiple=True, help="A plan for the next study in turn. Repeat it.")
@click.option("--field", metavar="TEXT", help="A field to find ideas in.")
@click.option("--data", multiple=True, metavar="PATH", help="Data for every study. Their reuse is disclosed.")
@click.option("--notes", type=FILE, help="Your own description of the data, the design and the field.")
@click.option("--papers", type=FILE, multiple=True, help="Papers, or a library, to start from.")
@click.option("--after", type=FILE, multiple=True, metavar="STUDY", help="An earlier study for the first to follow.")
@click.option("--collection", type=FILE, help="A file with a [collection] table, to collect new data.")
@click.option("--out", type=FILE, default="studies/campaign", show_default=True, help="The folder for the studies.")
@click.option("--max-experiments", type=int, help="How many experiments each study may grow to.")
@click.option("--max-spend", type=float, help="The most to pay for participants in all, fees included.")
@model_flags
@network_flags
@unsandboxed_flag
@traceback_flag
def campaign(
    questions: tuple[str, ...],
    studies: int | None,
    plans: tuple[Path, ...],
    data: tuple[str, ...],
    notes: Path | None,
    papers: tuple[Path, ...],
    after: tuple[Path, ...],
    collection: Path | None,
    out: Path,
    **settings: Any,
) -> None:
    """Run studies in turn, each following the last, under one budget.

    Each inherits the library, findings and unused ideas of those before it. Once the questions and plans run out, the
    model chooses what to ask. The limits on tokens, cost, time and spending are for all the studies together, and the
    same command resumes.
    """
    from ai_scientist_nb.cli.progress import RunDisplay
    from ai_scientist_nb.pipeline.campaign import Campaign
    from ai_scientist_nb.pipeline.run import run_study
    from ai_scientist_nb.study.request import Request

    shared = Request(out.expanduser(), data, notes, None, given(settings), papers, after, collection)
    series = Campaign(shared, max(len(questions), len(plans)) or 2 if studies is None else studies, questions, plans)
    for request in series.requests():
        click.echo(f"\n{request.folder.name}")
        try:
            with RunDisplay() as display:
                run_study(request, watch=display.show)
        except NeedsPerson as error:
            raise NeedsPerson(
                f"{error}\nThat is for {shown(request.folder)}. Then go on with this same `scientist campaign` command."
            ) from error
    _summarise(series)


def _summarise(series: "Campaign") -> None:
    from ai_scientist_nb.pipeline.campaign import used_by
    from ai_scientist_nb.pipeline.status import findings_of

    click.echo()
    rows = [(s.root.name, f"{f.id} {f.statement}", f.outcome) for s in series.studies for f in findings_of(s)]
    print_table(("", "", ""), rows)
    used = used_by(series.studies)
    paid = f", and {used['max_spend']:,.2f} for participants" if used["max_spend"] else ""
    click.echo(f"\nIn all: {used['max_tokens']:,} tokens{paid}. The studies are in {shown(series.shared.folder)}.")
