"""A short, seeded form of `benchmarks/faults.py`, and single faults at the moments that it would seldom hit."""

import errno
import os
import random

import pytest
from support.faults import VICTIMS, FlakyModel, Trial, penguins
from support.studies import PENGUINS, PLAN

from ai_scientist_nb.errors import BadInput, ScientistError
from ai_scientist_nb.pipeline import run
from ai_scientist_nb.study import folder, layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.request import Request


@pytest.mark.heavy
def test_kills_failed_requests_a_dead_server_and_a_full_disk_change_nothing(tmp_path):
    arguments, answers = penguins("auto")
    chance = random.Random(0)
    calm = Trial(arguments, tmp_path / "calm", FlakyModel(answers))
    trial = Trial(arguments, tmp_path / "faults", FlakyModel(answers, chance, share=1 / 3))
    calm.finish()
    assert trial.fill_disk(1024)
    trial.lose_server(after=1)
    trial.cut_journal()
    moments = zip(VICTIMS, [("ideas", "design"), ("analysis", "figures"), ("figures", "manuscript")], strict=True)
    hit = [trial.kill(victim, after, chance.uniform(0, calm.seconds[stage])) for victim, (after, stage) in moments]
    trial.finish()
    assert trial.compared_with(calm) + calm.problems == []
    assert any(hit) and trial.model.failed


@pytest.mark.parametrize("writes", range(9))
def test_a_start_that_is_cut_at_any_write_is_completed_by_the_same_request(tmp_path, monkeypatch, writes):
    (tmp_path / "mine.toml").write_text(PLAN)
    request = Request(tmp_path / "s", (str(PENGUINS),), plan=tmp_path / "mine.toml", settings={"kind": "search"})
    left = iter(range(writes))

    def fsync(_):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"No space.*/s/"):
        patch.setattr(os, "fsync", fsync)
        with request.applied():
            pass
    with request.applied() as study:
        assert study.has(".gitattributes") and study.is_persons(layout.PLAN) and study.kind == "search"
        assert study.path("data/penguins.csv").read_bytes() == PENGUINS.read_bytes()
    assert not list(study.root.rglob("*.draft")) and not study.has("edits")


def test_a_draft_that_a_killed_run_left_is_removed(tmp_path):
    request = Request(tmp_path / "s", (str(PENGUINS),))
    with request.applied() as study:
        left, own = study.path("data/.0123456789ab.draft"), study.path(".my.draft")
    for file in (left, own):
        file.touch()
        os.utime(file, (0, 0))
    with request.applied():
        assert not left.exists() and own.exists()


@pytest.mark.parametrize(("ending", "rounds"), [(KeyboardInterrupt, 1), (ScientistError, 1), (BadInput, 2)])
def test_the_same_from_carries_on_after_a_fault_and_starts_afresh_after_a_refusal(tmp_path, ending, rounds):
    def stop(_):
        raise ending

    for _ in range(2):
        with pytest.raises(ending):
            run.run_study(Request(tmp_path / "s", (str(PENGUINS),), settings={"model": "none"}), None, "ideas", stop)
    assert Study.open(tmp_path / "s").state.rounds == {"ideas": rounds}


def test_no_run_starts_while_the_kernel_of_a_killed_one_is_writing(tmp_path, monkeypatch):
    with Request(tmp_path / "s", (str(PENGUINS),)).applied() as study:
        pass
    monkeypatch.setattr(folder, "KERNEL_ENDS_S", 0)
    with folder.FileLock(study.root / ".cache/kernel.lock"), pytest.raises(ScientistError, match="Another run"):
        study.writing().__enter__()
