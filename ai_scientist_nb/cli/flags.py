"""Flags that several commands take. Each reaches its command as a keyword with its setting's name."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from ai_scientist_nb.cli.terminal import traceback_flag, unsandboxed_flag
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study.effort import LEVELS

if TYPE_CHECKING:
    from ai_scientist_nb.study.settings import Settings


def _together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def add(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return add


model_flags = _together(
    click.option("--effort", type=click.Choice(LEVELS), help="How many ideas and retries."),
    click.option("--model", metavar="NAME", help="NAME, PROVIDER:NAME, builtin (the default) or none."),
    click.option("--panel", multiple=True, metavar="NAME", help="Another model to propose and judge. Repeat it."),
    click.option("--base-url", metavar="URL", help="The address of any server that speaks the OpenAI API."),
    click.option("--max-tokens", type=int, help="Stop cleanly before the study has used more tokens than this."),
    click.option("--max-cost", type=float, help="The same, in US dollars."),
    click.option("--max-minutes", type=float, help="Make no model call once this run has taken so long."),
)
network_flags = _together(
    click.option("--online", is_flag=True, default=None, help="Let literature services be asked, whatever the model."),
    click.option(
        "--offline", is_flag=True, default=None, help="Allow loopback connections only, so no download either."
    ),
)
cluster_flags = _together(
    click.option("--workers", type=int, help="How many jobs to run at once on this machine."),
    click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler whose workers run the jobs."),
)
split_flags = _together(
    click.option(
        "--split",
        type=click.Choice(["random", "stratified", "grouped", "time"]),
        help="How rows are held out. By default, rows that share a unit stay together.",
    ),
    click.option("--split-by", metavar="COLUMN", help="The groups or times to split by."),
    click.option("--keep", multiple=True, metavar="COLUMN", help="A feature that looks like an identifier or a leak."),
)
stage_flags = _together(
    click.option("--seed", type=int, help="For everything random. By default a new study draws one."),
    click.option("--style", metavar="NAME", help="The layout: preprint, apa or two-column."),
    click.option("--csl", metavar="NAME", help="The citation style, such as apa or nature."),
    click.option("--until", metavar="STAGE", help="Stop after this stage. `scientist status` lists a study's stages."),
    click.option("--from", "start", metavar="STAGE", help="Make this stage's decisions afresh, and go on from there."),
    click.option(
        "--pause-after", multiple=True, metavar="STAGE", help="Wait for your approval after this stage, or all."
    ),
    click.option(
        "--guide",
        "guidance",
        type=(str, str),
        multiple=True,
        metavar="STAGE TEXT",
        help="A word of guidance for a stage's model, or for all.",
    ),
)
# Those of a study that trains models.
training_flags = _together(model_flags, network_flags, cluster_flags, stage_flags, unsandboxed_flag, traceback_flag)


def given(flags: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that flags gave, without those that were left out."""
    if flags.get("online") and flags.get("offline"):
        raise BadInput("--online and --offline contradict each other. Give one of them, or neither.")
    if "guidance" in flags:
        flags = dict(flags, guidance=dict(flags["guidance"]) or None)
        flags["document"] = given({name: flags.pop(name) for name in ("style", "csl")}) or None
    values = {name: list(value) or None if isinstance(value, tuple) else value for name, value in flags.items()}
    return {name: value for name, value in values.items() if value is not None}


def settings_from(flags: dict[str, Any], stored: "Settings | None" = None) -> "Settings":
    """Return settings from flags, then the environment, then a study's own or the defaults. Nothing is recorded."""
    from ai_scientist_nb.study.settings import Settings, from_environment

    return (stored or Settings()).updated(from_environment(), "Settings").updated(given(flags), "Settings")
