"""`scientist answer`, `scientist approve` and `scientist guide`."""

from pathlib import Path

import click

from ai_scientist_nb.cli.run import run
from ai_scientist_nb.cli.terminal import traceback_flag, unsandboxed_flag
from ai_scientist_nb.errors import NeedsPerson

folder_argument = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))


@click.command()
@folder_argument
@click.argument("choices", metavar="QUESTION=LETTER...", nargs=-1, required=True)
@click.option("--no-run", is_flag=True, help="Only store the answers, as for a batch that you will run again.")
@unsandboxed_flag
@traceback_flag
def answer(folder: Path, choices: tuple[str, ...], no_run: bool) -> None:
    """Answer a study's questions, as in Q1=a Q2=b, and go on once none is open."""
    from ai_scientist_nb.pipeline.waiting import choices_in, open_questions
    from ai_scientist_nb.study import answers
    from ai_scientist_nb.study.folder import Study
    from ai_scientist_nb.study.questions import for_terminal

    study = Study.open(folder)
    answers.answer(study, choices_in(choices))
    if left := open_questions(study):
        raise NeedsPerson(for_terminal(left, str(folder)))
    if no_run:
        click.echo("Stored. No question is open.")
    else:
        _go_on(folder, study.state.until)


@click.command()
@folder_argument
@unsandboxed_flag
@traceback_flag
def approve(folder: Path) -> None:
    """Accept a paused stage, with your edits, and go on."""
    from ai_scientist_nb.pipeline import pauses
    from ai_scientist_nb.study.folder import Study

    pauses.approve(Study.open(folder))
    _go_on(folder)


@click.command()
@folder_argument
@click.argument("words", metavar='"GUIDANCE"')
@click.option("--stage", metavar="STAGE", help="The stage that it is for, or all. By default, the one that is waiting.")
@unsandboxed_flag
@traceback_flag
def guide(folder: Path, words: str, stage: str | None) -> None:
    """Tell a stage what to do differently, and go on."""
    from ai_scientist_nb.pipeline import pauses
    from ai_scientist_nb.study.folder import Study

    pauses.guide(Study.open(folder), words, stage)
    _go_on(folder)


def _go_on(folder: Path, until: str | None = None) -> None:
    arguments = ["--out", str(folder), *(["--until", until] if until else [])]
    with run.make_context("run", arguments, click.get_current_context().parent) as context:
        run.invoke(context)
