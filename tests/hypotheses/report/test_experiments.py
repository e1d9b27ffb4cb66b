"""The paper of a study that collects data, looks more than once, or runs a second experiment."""

from dataclasses import replace

import pandas as pd
import pytest
from support.studies import manuscript_in, run_in_process
from support.truths import PLAN, exactly, saved

from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.hypotheses.report.values import study_values
from ai_scientist_nb.study.collection import Collection
from ai_scientist_nb.study.lineage import Lineage, Reuse
from ai_scientist_nb.study.recruitment import Counts, Offer, Payment, PlatformDraft, Recruitment, Recruitments

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def looked_twice(tmp_path_factory):
    folder = tmp_path_factory.mktemp("looks")
    lots = [exactly(40, 0.7), exactly(40, 0.7, 1).assign(participant=lambda lot: lot["participant"] + "b")]
    for count in (1, 2):
        data = saved(pd.concat(lots[:count]), folder / "scores.csv")
        study = run_in_process(folder / "s", PLAN + "[sequential]\nlooks = [40, 80, 120]\n", [data], until="decide")
    return Evidence.of(study)


def recruited(evidence, opened, early=0):
    """As if its plan, with these terms, had been locked on the first of March with no data."""
    terms = Collection(platform="prolific", ethics_approval="REF_1", age=(18, 40), vision=True)
    first = evidence.lock.versions[0]
    plan = first.plan.model_copy(update={"collection": terms})
    version = first.model_copy(update={"plan": plan, "locked": "2025-03-01T09:00:00+00:00", "data": {}})
    offer = Offer(title="", description="", url="", minutes=20, reward=400, places=120, completion_code="")
    record = Recruitment(
        platform="prolific", target=120, marker="", ended="2025-03-09T10:00:00+00:00", reason="stopped by a person",
        draft=PlatformDraft(id="", offer=offer, cost=0, currency="GBP", created=""),
        payments=[Payment(amount=1, places=120, by="a person", time=opened, done=True)],
        counts=Counts(started=90, finished=83, returned=7, kept=80, missing=1, partial=2, early=early),
    )  # fmt: skip
    lock = evidence.lock.model_copy(update={"on_existing_data": False, "versions": [version]})
    return study_values(replace(evidence, lock=lock, recruitments=Recruitments(experiments=[record])))


def test_every_look_is_reported_with_the_level_that_it_needed(looked_twice):
    values = study_values(looked_twice)
    assert "40, 80 and 120" in values["plan.description"] and "O’Brien–Fleming" in values["plan.description"]
    rows = [row.split(" | ")[-2:] for row in values["study.looks"].splitlines() if row.startswith("| H1")]
    assert rows == [[".0002", "not yet settled |"], [".0120", "supported |"]]  # Lan and DeMets's levels.
    assert "stops early" in values["study.limitations"] and "not a preregistration" in values["plan.description"]


def test_recruitment_pay_and_ethics_come_from_the_record_and_stopping_short_is_a_deviation(looked_twice):
    values = recruited(looked_twice, "2025-03-02T09:00:00+00:00")
    for words in ("between 2 March 2025 and 9 March 2025", "aged 18 to 40", "4.00 GBP", "(12.00 GBP an hour)"):
        assert words in values["sample.participants"]
    assert "Of 90 who began, 83 finished and 7 withdrew" in values["sample.participants"]
    assert "REF_1" in values["plan.ethics"] and "at 80 of the 120" in values["plan.deviations"]
    assert "before recruitment opened" in values["plan.description"]
    assert "before recruitment opened" not in recruited(looked_twice, "2025-02-02T09:00:00+00:00")["plan.description"]


def test_a_plan_is_not_said_to_come_before_files_that_are_older_than_it(looked_twice):
    values = recruited(looked_twice, "2025-03-02T09:00:00+00:00", early=3)
    assert "3 sessions are older than the plan" in values["plan.description"]
    assert "before recruitment" not in values["plan.description"] and "after the data" in values["study.limitations"]


def test_reused_data_are_disclosed_with_the_hypotheses_tested_on_them(looked_twice):
    lineage = Lineage(reuse=[Reuse(file="data/scores.csv", studies=2, earlier_hypotheses=11, hypotheses=12)])
    values = study_values(replace(looked_twice, lineage=lineage))
    assert "two earlier studies tested 11 hypotheses on them, which makes 12" in values["sample.reuse"]
    assert "analysed before" in values["study.limitations"]


def test_each_experiment_has_its_own_sample_lock_and_results(tmp_path):
    data = [saved(exactly(40, 0.75), tmp_path / "first.csv")]
    run_in_process(tmp_path / "s", PLAN, data, "decide", max_experiments=2)
    run_in_process(tmp_path / "s", PLAN, data, "design")
    run_in_process(tmp_path / "s", PLAN, [*data, saved(exactly(130, 0.6, 1), tmp_path / "experiment_2.csv")])
    sections = {part.partition("\n")[0]: part for part in manuscript_in(tmp_path / "s").split("\n## ")}
    first, second = sections["Experiment 1"], sections["Experiment 2"]
    assert "40 participants" in first and "not a preregistration" in first and "calls for more precision" in first
    assert "130 participants" in second and "before any of its data" in second and "130" not in first
    assert "The plan of Experiment 1 was made after the data" in sections["General discussion"]
