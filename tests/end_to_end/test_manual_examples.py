"""The manual's commands are run as written, but offline and with a scripted model.

Those that reach a service or a cluster are only parsed here, and run beside their stand-ins.
"""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import nbformat
import pytest
from support.faults import WRITING
from support.manual import PAGES, PLAN, blocks, commands, stock
from support.needs import ROOT
from support.studies import command, scientist

from ai_scientist_nb.cli import main
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.settings import Settings
from ai_scientist_nb.study.trust import mark_as_made_here

NAMES = [page.relative_to(ROOT).as_posix() for page in PAGES]
OWN_TESTS = ("docs/collecting.md", "docs/extending.md")
NEEDS_A_SERVICE = {"--online", "--submit", "--scheduler"}
WAITS_FOR_A_PERSON = {"--pause-after", "guide", "recruit.toml", "terms.toml"}
EARLIER_STUDIES = ("studies/penguins", "studies/cues", "studies/first", "studies/second")
PLACEHOLDERS = {"DIR": "library", "FILE...": "zotero.bib"}
FRAME = dict.fromkeys(["challenge", "existing_methods", "motivation", "method", "expected_outcome"], "In plain words.")


def idea(prompt):
    table = next((name for name in ("trials", "sleep") if f'"{name}"' in prompt), "")
    return {"statement": "Sleep differs by shift.", "table": table, "columns": ["sleep", "shift"]}


ANSWERS = WRITING | {
    "lacking": lambda prompt: {"lacking": "", "ideas": [idea(prompt)]},
    "questions": {"questions": ["Does sleep differ by shift?"]},
    "question": lambda prompt: {"question": "Does sleep differ?", "proposal": FRAME, "hypotheses": [idea(prompt)]},
    "flaws": {"flaws": []},
    "obstacles": {"obstacles": []},
    "study_type": dict.fromkeys(["design", "randomization", "blinding", "collection"], "People keep a diary.")
    | {"study_type": "observational", "factors": [], "attrition": 0},
    "formula": {"formula": "sleep ~ shift", "test": "welch_t"},
}


def without_a_hosted_model(words):
    """A search then has only its baselines, and an implementation stops once it has read its inputs."""
    words = [PLACEHOLDERS.get(word, word).replace("~/", "") for word in words]
    if "--model" in words and words[(at := words.index("--model")) + 1] != "none":
        words[at + 1] = "scripted"
    return words + {"search": ["--model", "none"], "implement": ["--until", "literature"]}.get(words[1], [])


@pytest.mark.parametrize("page", [page for page in NAMES if commands(page)])
def test_every_command_has_only_options_that_exist(page):
    for _, name, *words in commands(page):
        known = main.scientist.get_command(click.Context(main.scientist), name)
        options = {option for parameter in known.params for option in (*parameter.opts, *parameter.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= options


@pytest.mark.parametrize("block", [pytest.param(each, id=page) for page in NAMES for each in blocks(page, "toml")])
def test_every_piece_of_toml_is_part_of_a_plan_or_of_the_settings(block):
    given, plan = tomllib.loads(block), tomllib.loads(PLAN)
    if given.keys() <= Hypothesis.model_fields.keys() and "table" not in given:
        record, given = Hypothesis, plan["hypothesis"][0] | given
    elif given.keys() <= Plan.model_fields.keys():
        terms = {"collection": {"platform": "folder"} | given["collection"]} if "collection" in given else {}
        record, given = Plan, plan | given | terms
    else:
        record = Settings
    assert record.model_validate(given).model_fields_set == given.keys()


@pytest.mark.heavy
@pytest.mark.parametrize(
    "page", [page for page in NAMES if commands(page, ("scientist", "papermill")) and page not in OWN_TESTS]
)
def test_the_commands_of_a_page_run(page, sandboxed, finished_original, model, tmp_path):
    stock(tmp_path, competition=page == "docs/kaggle.md")
    model.by_key = ANSWERS
    for name in EARLIER_STUDIES:
        if re.search(f"(?<!--out ){name}|run --out {name}", "".join(blocks(page, "sh"))):
            shutil.copytree(finished_original, tmp_path / name)
    environment = model.environment | {"SCIENTIST_OFFLINE": "1", "SCIENTIST_EFFORT": "quick"}
    for words in commands(page, ("scientist", "papermill")):
        if NEEDS_A_SERVICE.isdisjoint(words):
            done = command(*without_a_hosted_model(words), cwd=tmp_path, env=environment)
            assert done.returncode == (0 if WAITS_FOR_A_PERSON.isdisjoint(words) else 3), f"{words}\n{done.output}"


@pytest.mark.heavy
def test_a_cell_that_is_added_to_a_stage_is_run_and_verified(sandboxed, finished_original, tmp_path):
    study = shutil.copytree(finished_original, tmp_path / "studies" / "penguins")
    mark_as_made_here(Study.open(study))
    (tmp_path / "notebooks").symlink_to(ROOT / "notebooks")
    copying, running = blocks("docs/extending.md", "sh")
    shell = {"cwd": tmp_path, "env": os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}}
    subprocess.run(["sh", "-ec", copying], check=True, **shell)
    notebook = nbformat.read(path := study / "notebooks" / "stages" / "analysis.ipynb", 4)
    notebook.cells.insert(-1, nbformat.v4.new_code_cell(*blocks("docs/extending.md", "python")))
    nbformat.write(notebook, path)

    subprocess.run(["sh", "-ec", running], check=True, **shell)
    sizes = study / "tables" / "sizes.csv"
    assert sizes.read_text().split()[1:] == ["Adelie,152", "Chinstrap,68", "Gentoo,124"]
    sizes.write_text(sizes.read_text().replace("152", "153"))
    assert "tables/sizes.csv" in scientist("verify", study).output
