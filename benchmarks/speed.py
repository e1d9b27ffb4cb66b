"""A study with no model against a plain script, and the cost of ten times the work.

Each figure is the median of runs that take turns, after one that warms the caches. Every run is a whole command, with
its imports and its kernel. Memory is the peak sum over its processes.

    python benchmarks/speed.py [--repeats 3] [--only NAME]
"""

import contextlib
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import nbformat
import numpy as np
import pandas as pd
import psutil

from ai_scientist_nb.study.request import data_file

BIN, HERE = Path(sys.executable).parent, Path(__file__).resolve().parent
ALONE = ["--model", "none", "--offline", "--seed", "0", "--out", "study"]
CANDIDATE = "def fit_predict(train, features):\n    return train.x0.mean() + {slope} * (features.x1 - 50)\n"
# An installed package is compiled already, as the libraries are. In a clone, the first run does that.
WITH_BYTECODE = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
Command = list[str | Path]


def study(folder: Path, data: Path, formulas: list[str]) -> Command:
    plan = folder / f"plan-{len(formulas)}.toml"
    entries = (
        f'[[hypothesis]]\nid = "H{n}"\nstatement = "It differs."\nformula = "{f}"\n' for n, f in enumerate(formulas, 1)
    )
    plan.write_text("".join(entries))
    return [BIN / "scientist", "run", "--data", data, "--plan", plan, *ALONE]


def table(folder: Path, rows: int, columns: int) -> Path:
    random, path = np.random.default_rng(0), folder / f"table-{rows}-{columns}.csv"
    frame = pd.DataFrame(random.normal(50, 10, (rows, columns)).round(3)).add_prefix("x")
    frame.assign(group=random.choice(["control", "treated"], rows)).to_csv(path, index=False)
    return path


def rows(folder: Path, count: int) -> Command:
    return study(folder, table(folder, count, 10), ["x0 ~ group"])


def hypotheses(folder: Path, count: int) -> Command:
    return study(folder, table(folder, 500, count), [f"x{number} ~ group" for number in range(count)])


def cells(folder: Path, count: int) -> Command:
    path = folder / f"cells-{count}.ipynb"
    kernel = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"}}
    code = [nbformat.v4.new_code_cell(f"x{number} = {number}\nx{number}") for number in range(count)]
    nbformat.write(nbformat.v4.new_notebook(cells=code, metadata=kernel), path)
    return [BIN / "papermill", path, "out.ipynb", "--engine", "scientist"]


def candidates(folder: Path, count: int) -> Command:
    command: Command = [BIN / "scientist", "search", "--data", table(folder, 500, 10), "--target", "x0", *ALONE]
    for number in range(count):
        (file := folder / f"line{number}.py").write_text(CANDIDATE.format(slope=number / count))
        command += ["--candidate", file]
    return [*command, "--metric", "rmse"]


SCALED: dict[str, tuple[Callable[[Path, int], Command], int]] = {
    "rows": (rows, 100_000),
    "hypotheses": (hypotheses, 5),
    "cells": (cells, 200),
    "candidates": (candidates, 3),
}


def measured(command: Command) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as said:
        began, before, peak = time.perf_counter(), os.times(), 0
        run = psutil.Popen(command, cwd=folder, stdout=said, stderr=subprocess.STDOUT, env=WITH_BYTECODE)
        while run.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (run, *run.children(recursive=True))))
            time.sleep(0.05)
        seconds, after = time.perf_counter() - began, os.times()
        if run.returncode:
            said.seek(0)
            raise click.ClickException(f"{command} failed:\n{said.read()}")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return {"seconds": seconds, "CPU seconds": cpu, "MB": peak / 2**20}


def compare(title: str, small: Command, large: Command, repeats: int, target: int) -> None:
    measured(small)
    runs = [(measured(small), measured(large)) for _ in range(repeats)]
    first, second = (pd.DataFrame(side).median() for side in zip(*runs, strict=True))
    figures = (f"{first[name]:.1f} and {second[name]:.1f}: {second[name] / first[name]:.1f}×" for name in first.index)
    print("", title, *figures, f"{target}×", "", sep=" | ", flush=True)


@click.command(help=__doc__)
@click.option("--repeats", default=3)
@click.option("--only", type=click.Choice(["script", *SCALED]), multiple=True, default=["script", *SCALED])
def main(repeats: int, only: tuple[str, ...]) -> None:
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, Python {platform.python_version()}\n")
    print("| Compared | Seconds | CPU seconds | MB | At most |", "| --- " * 5 + "|", sep="\n")
    with tempfile.TemporaryDirectory() as name:
        folder, penguins = Path(name), data_file("example:penguins")
        if "script" in only:
            script: Command = [sys.executable, HERE / "plain_study.py", penguins, "."]
            compare("A plain script, and a study", script, study(folder, penguins, ["body_mass_g ~ sex"]), repeats, 3)
        for what, (command, count) in SCALED.items():
            if what in only:
                small, large = command(folder, count), command(folder, 10 * count)
                compare(f"{count:,} {what}, and {10 * count:,}", small, large, repeats, 12)


if __name__ == "__main__":
    main()
