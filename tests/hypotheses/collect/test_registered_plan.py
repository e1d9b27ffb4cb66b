"""The preregistration stands once data begin to arrive, and the paper points to it."""

import re

import pytest
from support.studies import manuscript_in, run_in_process

from ai_scientist_nb.hypotheses.report.hashes import plan_hashes
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.lock import Lock, Version, plan_hash
from ai_scientist_nb.study.plan import Hypothesis, Plan

PLAN = """
[[hypothesis]]
id = "H1"
statement = "Cues raise recall."
formula = "recall ~ cue"
direction = "cued > uncued"
subject = "participant"

[collection]
platform = "folder"
n = 8
"""
FILLED = [{"table": "t"}, {"test": "linear"}, {"subject": "v3"}, {"cluster": "v3"}, {"time": "v3"}]
FILLED += [{"weights": "v3"}, {"event": "tot"}, {"assume": ["no censoring"]}]


def version(data=False, after_results=False, **fields):
    plan = Plan(hypothesis=[Hypothesis(id="H1", statement="It differs.", formula="v1 ~ v2", **fields)])
    files = {"data/collected.zip": "1"} if data else {}
    return Version(plan=plan, sha256=plan_hash(plan), locked="2026", author="", data=files, after_results=after_results)


@pytest.mark.parametrize("fields", FILLED, ids=lambda fields: next(iter(fields)))
def test_what_the_structure_fills_in_is_no_deviation_until_a_result_is_seen(fields):
    for between in ([], [version(True)]):
        lock = Lock(on_existing_data=False, versions=[version(), *between, version(True, **fields)])
        assert lock.deviations() == [] and not lock.is_exploratory(lock.plan.hypothesis[0])
    late = Lock(on_existing_data=False, versions=[version(), version(True), version(True, True, **fields)])
    assert re.fullmatch(r'For H1, \w+ changed from none to "[\w ]+", after results were seen.*', *late.deviations())


@pytest.mark.parametrize(("was", "became"), [("v3", "v4"), ("v3", None)])
def test_a_change_to_what_was_preregistered_is_a_deviation(was, became):
    lock = Lock(on_existing_data=False, versions=[version(subject=was), version(True, subject=became)])
    assert 'subject changed from "v3"' in lock.deviations()[0]


def test_each_experiment_has_its_own_hash():
    first, planned = version(True), version(test="linear")
    second = Lock(on_existing_data=False, versions=[planned, version(True, test="linear")])
    assert plan_hashes(Lock(versions=[first], follow_ups=[second])) == (
        f"The SHA-256 hash of the locked plan of Experiment 1 begins {first.sha256[:12]}. "
        f"The SHA-256 hash of the locked plan of Experiment 2 begins {planned.sha256[:12]}, as in the preregistration."
    )


@pytest.mark.heavy
def test_the_paper_has_the_hash_and_the_exclusions_of_the_preregistration(lab):
    def run(plan, until):
        return run_in_process(lab.folder, plan, data=(), until=until)

    registered = (study := run(PLAN, "design")).text(layout.PREREGISTRATION)
    assert "No rows will be excluded" not in registered and "Incomplete sessions" in registered
    lab.study = study
    for number, session in enumerate([*lab.sessions(1, rows=3), *lab.sessions(7)]):
        lab.put(f"{number}.csv", session.assign(participant=f"x{number}").to_csv(index=False))
    assert "7 of 8" in lab.run()
    run(PLAN.replace("n = 8", "n = 7"), "document")

    paper = manuscript_in(lab.folder)
    assert study.text(layout.PREREGISTRATION) == registered
    assert re.search(r"SHA-256 (\w+)", registered)[1] == re.search(r"locked plan begins (\w+)", paper)[1]
    assert study.load(Lock, layout.LOCK).current.sha256[:12] in paper
    assert "The terms of the collection changed (n)" in paper.replace("\\", "") and "1 was incomplete" in paper
