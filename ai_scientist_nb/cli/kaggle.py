"""`scientist kaggle`."""

from pathlib import Path
from typing import Any

import click

from ai_scientist_nb.cli.flags import settings_from
from ai_scientist_nb.cli.terminal import print_table, shown, traceback_flag, unsandboxed_flag
from ai_scientist_nb.errors import BadInput, ScientistError


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--competition", metavar="NAME", help="Its name or address. By default, the one last submitted to.")
@click.option("--sample", type=click.Path(path_type=Path), help="The sample submission, whose layout is followed.")
@click.option("--candidate", metavar="ID", help="Another candidate than the search's winner.")
@click.option("--submit", is_flag=True, help="Send the file, if today's allowance permits.")
@click.option("--scores", is_flag=True, help="Only fetch the scores that were still pending.")
@click.option("--choose", type=click.Choice(["highest", "lowest"]), help="Pick a submission by its public score.")
@click.option("--wait", type=click.IntRange(0), default=120, show_default=True, help="Seconds to wait for a score.")
@click.option("--online", is_flag=True, default=None, help="Contact Kaggle, though the search was --offline.")
@click.option("--offline", is_flag=True, default=None, help="Refuse to contact Kaggle.")
@unsandboxed_flag
@traceback_flag
def kaggle(
    folder: str,
    competition: str | None,
    sample: Path | None,
    candidate: str | None,
    submit: bool,
    scores: bool,
    choose: str | None,
    wait: int,
    **flags: Any,
) -> None:
    """Write a search's submission file. Nothing is sent without --submit."""
    from ai_scientist_nb.platforms.kaggle import Kaggle
    from ai_scientist_nb.search import competition as entering
    from ai_scientist_nb.study.folder import Study
    from ai_scientist_nb.study.trust import require_trust

    if (scores or choose) and (submit or candidate or sample):
        raise BadInput("--scores and --choose look at what was already submitted. Give them in a command of their own.")
    require_trust(study := Study.open(folder))
    earlier = study.load_or_new(entering.CompetitionEntries, entering.SUBMISSIONS).submissions
    name = entering.competition_in(competition) if competition else "".join(each.competition for each in earlier[-1:])
    if (submit or scores or choose) and not name:
        raise BadInput("Name the competition with --competition, such as --competition titanic.")
    service = Kaggle(name, settings_from(flags, study.settings).offline) if submit or scores else None
    with study.writing():
        if not (scores or choose):
            candidate, file = entering.write_file(study, candidate, sample)
            click.echo(f"Wrote {shown(study.path(file))}." + ("" if submit else " Add --submit to send it."))
            if service and not entering.submit(study, service, candidate, file):
                click.echo("Kaggle already has this file, so it was not sent again.")
        if service:
            entering.await_scores(study, service, wait)
        chosen = entering.choose_by_public_score(study, name, choose) if choose else None
    made = study.load_or_new(entering.CompetitionEntries, entering.SUBMISSIONS).submissions
    if made := [each for each in made if each.competition == name]:
        rows = [
            (str(each.ref), each.candidate, each.time, each.problem or each.status, _score(each.public_score))
            for each in made
        ]
        print_table(("Submission", "Candidate", "Time", "Status", "Public score"), rows)
    if any(each.status == "pending" for each in made):
        click.echo(f"Fetch the pending score later, with `scientist kaggle {folder} --scores`.")
    if chosen:
        click.echo(
            f"Submission {chosen.ref}, by {chosen.candidate}, has the {choose} public score, which being picked for "
            "that flatters. Select it on Kaggle's website. The search's winner and its paper are unchanged."
        )
    if submit and (last := [each for each in made if each.candidate == candidate][-1:]) and last[0].status == "error":
        raise ScientistError(f"Kaggle could not score the file: {last[0].problem} Give its layout with --sample FILE.")


def _score(value: float | None) -> str:
    return "" if value is None else str(value)
