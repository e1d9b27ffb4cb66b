"""`scientist answer`, `scientist approve` and `scientist guide`."""

from pathlib import Path

import click

from ai_scientist_nb.cli.run import run
from ai_scientist_nb.cli.terminal import traceback_flag, unsandboxed_flag
from ai_scientist_nb.errors import BadInput, NeedsPerson

folder_argument = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))


@click.command()
@folder_argument
@click.argument("choices", metavar="QUESTION=LETTER...", nargs=-1, required=True)
@unsandboxed_flag
@traceback_flag
def answer(folder: Path, choices: tuple[str, ...]) -> None:
    """Answer a study's questions, as in Q1=a Q2=b, and go on once none is open."""
    from ai_scientist_nb.study import answers
    from ai_scientist_nb.study.folder import Study
    from ai_scientist_nb.study.questions import for_terminal

    if odd := [choice for choice in choices if "=" not in choice]:
        raise BadInput(f'"{odd[0]}" should be a question and a letter, as in Q1=a.')
    study = Study.open(folder)
    answers.answer(study, dict(choice.split("=", 1) for choice in choices))
    if left := answers.questions_of(study).open:
        raise NeedsPerson(for_terminal(left, str(folder)))
    _go_on(folder)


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


def _go_on(folder: Path) -> None:
    with run.make_context("run", ["--out", str(folder)], click.get_current_context().parent) as context:
        run.invoke(context)
