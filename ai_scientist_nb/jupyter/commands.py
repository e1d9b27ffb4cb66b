"""The commands of `%scientist`. Each is one call of a plain function."""

import os
import re
import shlex
from collections.abc import Callable
from typing import Any

import click
from click.shell_completion import ShellComplete
from IPython.core.error import TryNext

import ai_scientist_nb as plain
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.jupyter.failures import failing_cell, note_as_mended
from ai_scientist_nb.jupyter.session import CONFIRMATIONS
from ai_scientist_nb.study.effort import LEVELS
from ai_scientist_nb.study.kinds import all_stages
from ai_scientist_nb.write import RUNNING_VARIABLE

TASK_OPTIONS = ("--check", "--tries", "--model", "--again", "--blind")
MODELS = ("builtin", "none", "anthropic:", "openai:", "gemini:", "xai:", "mistral:", "ollama:")
STAGE = click.Choice(list(all_stages()))
STAGE_OR_ALL = click.Choice([*all_stages(), "all"])
cell_argument = click.argument("cell", type=int, required=False)
notes_option = click.option("--notes", metavar="FILE", help="Your own description of the data, design and field.")


def study_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of every command that starts a study."""
    options = (
        click.option("--out", metavar="DIR", help="The study's folder. By default it is in studies/."),
        click.option("--model", metavar="NAME", help="The model for this study, or none."),
        click.option("--effort", type=click.Choice(LEVELS), help="How many ideas, reviews and tries."),
        click.option("--max-cost", type=float, help="Stop cleanly before more US dollars than this are spent."),
        click.option("--offline", is_flag=True, help="Allow loopback connections only."),
        click.option("--until", type=STAGE, help="Stop after this stage."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value or (name == "explored" and value is not None)}


@click.group(invoke_without_command=True)
@click.pass_context
def scientist(context: click.Context) -> None:
    """Work with cells and studies. For a task, start a cell with %%scientist."""
    if context.invoked_subcommand is None:
        print(context.get_help())


@scientist.command()
@click.option("--expanded", is_flag=True, help="The mended cell is below, so do nothing.")
def fix(expanded: bool) -> None:
    """Mend the last cell that failed."""
    if expanded:
        note_as_mended(failing_cell())
    else:
        plain.fix()


@scientist.command()
@cell_argument
def explain(cell: int | None) -> Any:
    """Explain the last cell that ran, or the one numbered CELL."""
    return plain.explain(cell)


@scientist.command()
@cell_argument
def critique(cell: int | None) -> Any:
    """Critique that cell's statistics and code."""
    return plain.critique(cell)


@scientist.command()
@click.argument("name", required=False, shell_complete=lambda _, __, start: [m for m in MODELS if m.startswith(start)])
@click.option("--base-url", metavar="URL", help="The address of any server that speaks the OpenAI API.")
@click.option("--key", is_flag=True, help="Ask for the key, which is kept in memory only.")
def model(name: str | None, base_url: str | None, key: bool) -> Any:
    """Choose the model, or show it."""
    return plain.use_model(name, base_url, key)


@scientist.command()
@click.argument("when", type=click.Choice(CONFIRMATIONS))
def confirm(when: str) -> Any:
    """Say when to be asked before generated code runs."""
    return plain.confirm(when)


@scientist.command()
@click.argument("name", metavar="[VARIABLE]", default="")
def describe(name: str) -> Any:
    """Show what a model would be sent of your variables, or of one."""
    return plain.describe(name)


@scientist.command()
@click.argument("columns", metavar="COLUMN...", nargs=-1, required=True)
def share(columns: tuple[str, ...]) -> Any:
    """Let models see every value of these columns."""
    return plain.share(*columns)


@scientist.command()
def cost() -> Any:
    """Show the tokens and money spent."""
    return plain.cost()


@scientist.command()
@click.argument("question", default="")
@click.option(
    "--data", multiple=True, metavar="PATH", help="A file, a DataFrame's name or example:penguins. Repeat it."
)
@click.option("--explored/--not-explored", default=None, help="Whether the hypotheses came from looking at the data.")
@click.option("--plan", metavar="FILE", help="A plan.toml of your own.")
@notes_option
@click.option("--online", is_flag=True, help="Let literature services be asked, whatever the model.")
@click.option("--pause-after", multiple=True, type=STAGE_OR_ALL, help="Wait for your approval after this stage.")
@study_options
def start(question: str, **options: Any) -> None:
    """Start a study. The same line again resumes it."""
    plain.start_study(question, **_given(options))


@scientist.command()
@click.argument("goal", default="")
@click.option("--data", multiple=True, required=True, metavar="PATH", help="A file or a DataFrame's name. Repeat it.")
@click.option("--unit", multiple=True, metavar="COLUMN", help="Seal whole units of this column, or none for rows.")
@click.option("--time", metavar="COLUMN", help="Seal the later part of a series.")
@click.option("--share", type=float, help="The share to seal. By default a half.")
@click.option("--explored/--not-explored", default=None, help="Whether the goal came from looking at all the rows.")
@notes_option
@click.option("--pause-after", multiple=True, type=STAGE_OR_ALL, help="Wait for your approval after this stage.")
@study_options
def explore(goal: str, **options: Any) -> None:
    """Explore part of the data, and test the best findings on the sealed rest. The same line again resumes it."""
    plain.start_exploration(goal, **_given(options))


@scientist.command()
@click.argument("goal", default="")
@click.option("--data", multiple=True, required=True, metavar="PATH", help="A DataFrame's name, a file or a folder.")
@click.option("--target", multiple=True, required=True, metavar="COLUMN", help="What to predict. Repeat it for more.")
@click.option("--metric", required=True, metavar="M", help="Such as rmse, accuracy or auc, or your own FILE.py.")
@click.option("--test", multiple=True, metavar="PATH", help="Test data. By default a fifth is held out.")
@click.option("--candidate", multiple=True, metavar="FILE", help="Your own fit_predict(train, features).")
@click.option("--id", metavar="COLUMN", help="A column that names the rows, and is no feature.")
@click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler whose workers run the candidates.")
@study_options
def search(goal: str, **options: Any) -> None:
    """Search for the best method of predicting a target. The same line again resumes it."""
    plain.start_search(goal, **_given(options))


@scientist.command()
@click.argument("notebook", required=False)
@click.option("--data", multiple=True, metavar="PATH", help="A file, folder or DataFrame that it needs. Repeat it.")
@click.option("--question", metavar="TEXT", help="What the analysis asks.")
@notes_option
@study_options
def write(notebook: str | None, **options: Any) -> None:
    """Write a paper from this notebook, or from what a saved one records."""
    plain.write_paper(notebook, **_given(options))


@scientist.command("open")
@click.argument("folder", metavar="DIR")
def open_(folder: str) -> Any:
    """Open a study, for the other commands to work on."""
    return plain.open_study(folder)


@scientist.command("continue")
@click.option("--until", type=STAGE, help="Stop after this stage.")
def continue_(until: str | None) -> None:
    """Run the open study's stages that are not up to date."""
    plain.open_study().run(until)


@scientist.command()
@click.argument("name", type=STAGE)
def stage(name: str) -> None:
    """Run one stage of the open study afresh."""
    plain.open_study().run_stage(name)


@scientist.command()
def status() -> Any:
    """Show the open study's stages, questions, verdicts and cost."""
    return plain.open_study()


@scientist.command()
@click.argument("folder", metavar="[DIR]", required=False)
def watch(folder: str | None) -> None:
    """Follow a running study, with a search's leaderboard."""
    plain.open_study(folder).watch()


@scientist.command()
@click.argument("choices", metavar="QUESTION=LETTER...", nargs=-1, required=True)
def answer(choices: tuple[str, ...]) -> None:
    """Answer the open study's questions, as in Q1=a Q2=b, and go on once none is open."""
    from ai_scientist_nb.pipeline.waiting import choices_in

    plain.open_study().answer(**choices_in(choices))


@scientist.command()
def approve() -> None:
    """Accept the paused stage, with your edits, and go on."""
    plain.open_study().approve()


@scientist.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--stage", type=STAGE_OR_ALL, help="The stage that it is for. By default, the one that is waiting.")
def guide(words: tuple[str, ...], stage: str | None) -> None:
    """Tell a stage what to do differently, and go on."""
    plain.open_study().guide(" ".join(words), stage)


@scientist.command()
@click.argument("folder", metavar="[DIR]", required=False)
def trust(folder: str | None) -> Any:
    """Let a received study run its own notebooks and use its own addresses."""
    return plain.open_study(folder).trust()


@scientist.command()
def verify() -> Any:
    """Re-execute the open study, and compare it with what is stored."""
    return plain.open_study().verify()


@scientist.group()
def library() -> None:
    """Keep and ask papers, in the open study or in this folder."""


@library.command()
@click.argument("files", nargs=-1, required=True)
def add(files: tuple[str, ...]) -> Any:
    """Add PDF, BibTeX, RIS or CSL-JSON files, or folders of them."""
    return plain.add_papers(*files)


@library.command()
@click.argument("topic", nargs=-1, required=True)
@click.option("--top", type=click.IntRange(1), default=10, help="How many papers to keep.")
@click.option("--online", is_flag=True, help="Let the databases be asked, whatever the model.")
def find(topic: tuple[str, ...], top: int, online: bool) -> Any:
    """Search the databases, and add the best papers."""
    return plain.find_papers(" ".join(topic), top, online)


@library.command()
@click.argument("question", nargs=-1, required=True)
@click.option("--paper", metavar="KEY", help="Ask this paper alone.")
def ask(question: tuple[str, ...], paper: str | None) -> Any:
    """Answer from the papers, with quotations that code has checked."""
    return plain.ask_papers(" ".join(question), paper)


def run_command(line: str) -> Any:
    """Run the command on a `%scientist` line, and return what it shows."""
    if os.environ.get(RUNNING_VARIABLE):  # A notebook that is run for its paper asks no model and starts no study.
        return None
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""  # A Windows path keeps its backslashes.
    words.quotes = '"' if re.search(r"\w'\w", line) else "\"'"  # An apostrophe opens no quotation.
    try:
        arguments = list(words)
    except ValueError:
        raise BadInput('%scientist: a quotation mark is not closed. Put the text in "double quotes".') from None
    try:
        with scientist.make_context("%scientist", arguments) as context:
            return scientist.invoke(context)
    except click.exceptions.Exit:
        return None
    except click.ClickException as error:
        raise BadInput(f"%scientist: {error.format_message()} See %scientist --help.") from None


def completions(line: str, symbol: str) -> list[str]:
    """Return what may replace `symbol`, the end of the line. If there is nothing, IPython completes file names."""
    magic, *words = line.split()
    start = words.pop() if words and not line[-1].isspace() else ""
    if magic.startswith("%%"):
        found = [option for option in TASK_OPTIONS if option.startswith(start)]
    else:
        found = [item.value for item in ShellComplete(scientist, {}, "", "").get_completions(words, start)]
    if not found:
        raise TryNext
    return [word[len(start) - len(symbol) :] for word in found]
