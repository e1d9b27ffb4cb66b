"""`scientist revise`."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ai_scientist_nb.cli.flags import given, model_flags, network_flags
from ai_scientist_nb.cli.terminal import shown, traceback_flag, unsandboxed_flag
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study import layout

if TYPE_CHECKING:
    from ai_scientist_nb.study.folder import Study
    from ai_scientist_nb.writeup.revision.referees.record import RefereeRound
    from ai_scientist_nb.writeup.revision.word.coauthor import TakenBack

FILE = click.Path(path_type=Path)


@click.command()
@click.argument("folder", metavar="DIR", type=FILE, default=".")
@click.option("--reviews", type=FILE, multiple=True, help="Referees' letters: text, Markdown, Word or PDF. Repeat it.")
@click.option("--from-word", type=FILE, help="A copy of manuscript.docx that a co-author has edited.")
@model_flags
@network_flags
@unsandboxed_flag
@traceback_flag
def revise(folder: Path, reviews: tuple[Path, ...], from_word: Path | None, **flags: Any) -> None:
    """Answer real referees, or take a co-author's edits back from Word.

    The flags for a model hold for this revision only. No planned result or verdict can change.
    """
    from ai_scientist_nb.cli.progress import RunDisplay
    from ai_scientist_nb.pipeline.revise import Reviser
    from ai_scientist_nb.study.folder import Study
    from ai_scientist_nb.writeup.revision.marked import CHANGES

    if not (reviews or from_word):
        raise BadInput("Give the referees' letters with --reviews FILE, or a co-author's file with --from-word FILE.")
    study = Study.open(folder)
    spent, set_aside, paths = study.journal.spending().tokens, len(study.state.set_aside), {}
    with RunDisplay() as display:
        reviser = Reviser(study, given(flags), display.show, click.echo)
        if from_word and (taken := reviser.from_word(from_word.expanduser(), _print_taken)).folder:
            paths = {"Report": f"{taken.folder}/report.txt", "Changes": f"{taken.folder}/{CHANGES}"}
        if reviews:
            round, is_new = reviser.for_referees([each.expanduser() for each in reviews])
            _print_round(study, round, is_new)
            paths |= {"Reply": f"{round.folder}/response.pdf", "Changes": f"{round.folder}/{CHANGES}"}
    for name in study.state.set_aside[set_aside:]:
        click.echo(f"Your edited copy is kept as {name}.")
    if tokens := study.journal.spending().tokens - spent:
        click.echo(f"This revision used {tokens:,} tokens.")
    for word, name in ({"Read": layout.MANUSCRIPT.removesuffix("md") + "pdf"} | paths).items() if paths else []:
        if study.has(name):
            click.echo(f"{word:<7} {shown(study.path(name))}")


def _print_taken(taken: "TakenBack") -> None:
    if taken.is_repeat:
        click.echo("That file has been taken back already.")
    elif not taken.folder:
        click.echo("That file has no edit or comment that the paper lacks, so nothing was changed.")
    else:
        click.echo(f"Edits made in {layout.SOURCE}: {taken.edits}.")
    for heading, lines in taken.lists.items():
        click.echo("\n".join([f"\n{heading}:", *(f"- {_printable(line)}" for line in lines)]))
    if taken.lists:
        click.echo()


def _print_round(study: "Study", round: "RefereeRound", is_new: bool) -> None:
    response = shown(study.path(f"{round.folder}/response.md"))
    if not is_new:
        click.echo("These letters have been answered already. The response and the marked paper were made again.")
    elif round.model == "none":
        click.echo(
            f"Revising needs a larger model, so the paper is unchanged, and the response has a gap for each of "
            f"{len(round.points)} points. Give a --model, or edit {layout.SOURCE} and {response} yourself. "
            "Then run this command again."
        )
    else:
        click.echo(f"\nRound {round.number}:")
        for point in round.points:
            done = {"analysed": point.items, "revised": point.changes, "for you": point.is_open}
            outcome = ", ".join(word for word, is_so in done.items() if is_so)
            click.echo(f"- {_printable(textwrap.shorten(point.text, 70, placeholder='…'))} ({outcome})")
        if any(point.is_open for point in round.points):
            click.echo(f"What is left for you is highlighted. Edit {response}, and run this command again.")


def _printable(text: str) -> str:
    """Other people's words must not drive the terminal."""
    return "".join(each if each.isprintable() else " " for each in text)
