"""What `scientist implement` accepts, and what it refuses before it creates anything."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from support.implementing import data_in
from support.needs import shared

from ai_scientist_nb.cli.implement import implement
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.implement.request import task_in
from ai_scientist_nb.implement.rows import Rows
from ai_scientist_nb.study.settings import Settings

TASK = {
    "target": "A rival",
    "abstract": "It won.",
    "source_papers": [{"reference": "Gödel numbering", "rank": 1, "usage": None}],
    "task1": "Do this.",
    "task2": "Solve that.",
}


def test_every_published_task_file_is_read():
    tasks = [task_in(file) for file in shared("data/scientist-bench").glob("*/*.json")]
    assert len(tasks) == 27 and all(task.instruction and task.problem and task.references for task in tasks)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_task_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (file := tmp_path / "task.txt").write_text(json.dumps(TASK, ensure_ascii=False, indent=1), encoding, newline="\r\n")
    assert task_in(file).plain() == {
        "instruction": "Do this.",
        "problem": "Solve that.",
        "references": [{"title": "Gödel numbering", "usage": ""}],
        "rival_title": "A rival",
        "rival_abstract": "It won.",
    }


@pytest.mark.parametrize(
    ("task", "flags", "message"),
    [
        (None, [], "Say what to implement"),
        (None, ["Do", "this"], "Put the instruction in quotes"),
        (None, ["x " * 20_000], "longer than 30,000 characters"),
        (None, ["--task", "row.npz"], 'did you mean "rows.npz"'),
        (None, ["--task", "rows.npz"], "not plain text"),
        ("{}", [], "holds no instruction"),
        ("[1]", [], "not a Scientist-Bench task"),
        ('{"task1": "Cut sh', [], "task.json cannot be read"),
        ('{"task1": 3}', [], "task.json: instruction is '3'"),
        (json.dumps(TASK), ["Do this."], "not both"),
        (None, ["Do this.", "--model", "none"], "a model that writes code"),
        (None, ["Do this.", "--target", "Y"], 'did you mean "y"'),
        (None, ["Do this.", "--target", "x", "--target", "y"], "nothing but the target"),
        (None, ["Do this.", "--seeds", "1"], "greater than or equal to 2"),
        (None, ["Do this.", "--reference", "nowhere"], "There is no folder"),
        (None, ["Do this.", "--reference", "rows.npz"], "holds no source code"),
        (None, ["Do this.", "--against", "paper.pdf"], "paper.pdf is not a file"),
    ],
)
def test_bad_input_is_named_and_leaves_no_study(tmp_path, monkeypatch, task, flags, message):
    monkeypatch.chdir(tmp_path)
    if task:
        (tmp_path / "task.json").write_text(task)
    usual = ["--data", data_in(tmp_path).name, "--model", "any", "--offline", "--out", "study"]
    error = CliRunner().invoke(implement, [*usual, *["--task", "task.json"] * bool(task), *flags]).exception
    assert isinstance(error, BadInput) and message in str(error)
    assert not (tmp_path / "study").exists()


def test_rows_are_dealt_once_and_held_out_ones_lose_their_target(tmp_path):
    table = pd.DataFrame({"row": range(50), "v_1": 1.5, "v_2": [2.0, None] * 25, "kind": ["cat", "dog"] * 25})
    table.to_csv(tmp_path / "table.csv", index=False)
    rows = Rows.read([tmp_path / "table.csv"], Settings(seed=7, implement={"target": ["kind"], "keep": ["row"]}))
    parts = [rows.training("test"), rows.held_out("validation"), rows.held_out("test")]
    assert sorted(np.concatenate([part["row"] for part in parts])) == list(range(50))
    assert [sorted(part) for part in parts] == [["kind", "row", "v"], ["row", "v"], ["row", "v"]]
    assert set(rows.held_out("tiny")["row"]) == set(parts[1]["row"])
    assert rows.described["v"] == "float64, shape (rows, 2), from 1.5 to 2, with NaN"
    assert "cat" not in rows.described["kind"]
