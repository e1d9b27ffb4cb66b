"""A search and an implementation that release 0.1.1 stored, of 30 invented units whose rows it split one by one."""

import shutil
from pathlib import Path

import pytest
from support.studies import results_in, scientist

from ai_scientist_nb.study.folder import Study

pytestmark = pytest.mark.heavy


def unpacked(kind, folder):
    shutil.unpack_archive(Path(__file__).parents[1] / f"fixtures/{kind}-format-1.zip", folder)
    return Study.open(folder)


@pytest.mark.parametrize("kind", ["search", "implement"])
def test_it_is_up_to_date_and_verifies_with_the_split_that_it_had(sandboxed, tmp_path, kind):
    assert unpacked(kind, tmp_path).why_stale(kind) is None
    done = scientist("verify", tmp_path)
    assert (done.returncode, "is verified" in done.output) == (0, True), done.output


def test_a_search_that_is_run_afresh_is_screened_and_loses_nothing_while_it_waits(tmp_path):
    before = results_in(unpacked("search", tmp_path).root)
    done = scientist("search", "--out", tmp_path, "--from", "search")
    assert (done.returncode, "Will v8 be known" in done.output) == (3, True), done.output
    assert results_in(tmp_path) == before


@pytest.mark.parametrize("kind", ["search", "implement"])
def test_it_runs_on_to_a_paper_with_the_results_that_it_had(sandboxed, tmp_path, kind):
    before = results_in(unpacked(kind, tmp_path).root)
    done = scientist("run", "--out", tmp_path, "--model", "none", "--offline", "--until", "document")
    assert (done.returncode, Study.open(tmp_path).format, results_in(tmp_path)) == (0, 2, before), done.output
    done = scientist("verify", tmp_path)
    assert (done.returncode, "the manuscript came out as stored" in done.output) == (0, True), done.output
