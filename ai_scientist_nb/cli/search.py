"""`scientist search`."""

from pathlib import Path
from typing import Any

import click

from ai_scientist_nb.cli.flags import (
    given,
    split_flags,
    training_flags,
)
from ai_scientist_nb.cli.run import FILE, default_folder, placed, run_and_report
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study import layout


@click.command()
@click.argument("words", metavar='["GOAL"]', nargs=-1)
@click.option(
    "--data", multiple=True, metavar="PATH", help="A table, arrays, or a folder of images. Repeat it to join."
)
@click.option(
    "--test", multiple=True, metavar="PATH", help="Test data, in the same form. By default a fifth is held out."
)
@click.option("--target", "targets", multiple=True, metavar="COLUMN", help="What to predict. Repeat it, or use a *.")
@click.option(
    "--metric",
    metavar="M",
    help="rmse, mse, mae, r2, accuracy, balanced_accuracy, f1, macro_f1, auc, log_loss or FILE.py.",
)
@click.option("--candidate", "candidates", type=FILE, multiple=True, help="Your own fit_predict(train, features).")
@click.option("--out", type=FILE, help="The study's folder. By default it is in studies/, named after the goal.")
@click.option("--id", metavar="COLUMN", help="A column that names the rows, and is no feature.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="A column to keep from the candidates.")
@split_flags
@click.option("--folds", type=int, help="By default 5, or one holdout from 10,000 training rows.")
@click.option("--ideas", type=int, help="How many first ideas, in place of the effort's.")
@click.option("--rounds", type=int, help="How many later rounds, in place of the effort's.")
@click.option("--seconds", type=float, help="The time limit on one fit. By default 600.")
@click.option("--memory-mb", type=int, help="The memory limit on one fit. By default 4096.")
@click.option("--threads", type=int, help="The threads of one fit. By default 1.")
@click.option("--read", "reading", multiple=True, metavar="KEY=VALUE", help="Settle how data are read.")
@click.option("--notes", type=FILE, help="Your own description of the data and the field.")
@click.option("--papers", type=FILE, multiple=True, help="Papers to cite and to quote published scores from.")
@training_flags
def search(
    words: tuple[str, ...],
    data: tuple[str, ...],
    candidates: tuple[Path, ...],
    notes: Path | None,
    papers: tuple[Path, ...],
    out: Path | None,
    until: str | None,
    start: str | None,
    **flags: Any,
) -> None:
    """Search for the best method of predicting a target, and write it up.

    Candidates are ranked on validation rows, and the test set chooses nothing. The same command resumes.
    """
    from ai_scientist_nb.search.request import check, files_for
    from ai_scientist_nb.study.reading import reading_from
    from ai_scientist_nb.study.request import Request
    from ai_scientist_nb.study.sections import SearchSettings

    if len(words) > 1:
        raise BadInput(f'"{words[1]}" was not expected. Put the goal in quotes, and a flag before each file or target.')
    own = given({name: flags.pop(name) for name in SearchSettings.model_fields if name in flags})
    flags["question"] = words[0] if words else None
    flags["reading"] = reading_from(flags["reading"]) if flags["reading"] else None
    folder = (out or default_folder(flags["question"], data)).expanduser()
    if not (folder / layout.SETTINGS).is_file() and not (data and {"targets", "metric"} <= own.keys()):
        raise BadInput("A search needs --data PATH, --target COLUMN and --metric M, such as rmse or accuracy.")
    files = files_for(own, candidates)
    settings = given(flags) | {"kind": "search", "search": own}
    request = placed(Request(folder, data, notes, settings=settings, papers=papers, files=files), out)
    if data and not (request.folder / layout.SETTINGS).is_file():
        check(request)
    run_and_report(request, until, start)
