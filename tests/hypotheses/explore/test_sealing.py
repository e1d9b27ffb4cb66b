import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support.exploring import plants, pupils
from support.studies import PENGUINS

from ai_scientist_nb.data.codebook import Codebook
from ai_scientist_nb.data.sealing import part_of
from ai_scientist_nb.data.tables import Table, read_table
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.doubts.settling import Settler
from ai_scientist_nb.hypotheses.explore.notebook import probes_in
from ai_scientist_nb.hypotheses.explore.probe import Prober, power_of
from ai_scientist_nb.hypotheses.explore.structure import seal_for
from ai_scientist_nb.hypotheses.plan_checks import PlanChecker
from ai_scientist_nb.hypotheses.prepare.preparer import apply_plan
from ai_scientist_nb.stats.model_frame import CannotTest
from ai_scientist_nb.study.exploration import Exploration, ExploreSettings
from ai_scientist_nb.study.plan import Plan


def divided(frames, **settings):
    """The seal or the question, and with a seal the explored and the sealed frames."""
    tables = {name: Table(name, frame) for name, frame in frames.items()}
    if hasattr(seal := seal_for(tables, ExploreSettings(**settings)), "options"):
        return seal, None, None
    parts = (part_of(tables, seal, part) for part in ("explored", "sealed"))
    return seal, *({name: table.frame for name, table in part.items()} for part in parts)


def walks(count=200):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(count, 3)).cumsum(axis=0).round(2), columns=[*"abc"])


def trials(people=30, words=20):
    random = np.random.default_rng(0)
    person, word = np.divmod(np.arange(people * words), words)
    frame = pd.DataFrame({"participant": [f"p{n}" for n in person], "word_id": [f"w{n}" for n in word]})
    frame["length"] = random.normal(size=words).round(2)[word]
    frame["rt"] = (random.normal(size=people)[person] + random.normal(size=words)[word]).round(2)
    return frame.assign(rt=frame["rt"] + random.normal(size=len(frame)).round(2), noise=random.normal(size=len(frame)))


def test_each_independent_row_is_in_one_part_and_leaving_one_out_moves_no_other():
    seal, explored, sealed = divided({"t": (frame := plants())})
    assert seal.by == "rows" and sorted([*explored["t"].index, *sealed["t"].index]) == list(frame.index)
    assert 45 < seal.sealed == len(sealed["t"]) < 75
    assert set(divided({"t": frame.drop(index=3)})[2]["t"].index) == set(sealed["t"].index) - {3}


def test_a_file_that_is_merely_sorted_is_no_series():
    assert divided({"t": read_table(PENGUINS).frame})[0].by == "rows"
    assert divided({"t": plants().assign(width=lambda each: each.height * 2).sort_values("light")})[0].by == "rows"


def test_the_largest_unit_is_sealed_whole_in_every_linked_table():
    seal, explored, sealed = divided(pupils())
    assert (seal.columns, seal.explored, seal.sealed, seal.rows_sealed) == (["school_id"], 10, 10, 150)
    assert set(explored["classes"].school_id).isdisjoint(sealed["classes"].school_id)
    assert all(set(part["pupils"].class_id) == set(part["classes"].class_id) for part in (explored, sealed))
    named = sealed["pupils"].drop_duplicates("class_id")
    assert named.school_id.tolist() == sealed["classes"].school_id.tolist()


def test_a_unit_is_found_whatever_it_is_called_and_however_the_rows_lie():
    frames = pupils()
    flat = frames["pupils"].merge(frames["classes"]).drop(columns="class_id").rename(columns={"school_id": "v9"})
    first, second = (divided({"t": each}) for each in (flat, flat.sample(frac=1, random_state=0)))
    assert first[0].columns == ["v9"] and set(first[2]["t"].v9) == set(second[2]["t"].v9)


def test_uneven_numbered_clusters_are_not_split_unasked_and_an_amount_is_no_unit():
    random = np.random.default_rng(0)
    unit = random.permutation(np.repeat(range(30), random.integers(4, 40, 30)))
    frame = pd.DataFrame(random.normal(size=(len(unit), 3)).round(2), columns=[*"abc"]).assign(u=unit + 1.0)
    found = divided({"t": frame + np.c_[random.normal(size=(30, 3)), np.zeros(30)][unit]})[0]
    assert (found.options[0].setting["explore"]["unit"] if hasattr(found, "options") else found.columns) == ["u"]
    curved = frame.assign(a=frame.a + np.sin(frame.u / 2) * 3, b=frame.b + np.cos(frame.u / 2) * 3)
    assert divided({"t": curved})[0].by == "rows"


def test_a_dated_series_is_sealed_after_a_gap_and_one_with_no_times_is_asked_about():
    dated = walks().assign(day=pd.date_range("2020-01-01", periods=200).strftime("%Y-%m-%d"))
    seal, explored, sealed = divided({"t": dated.sample(frac=1, random_state=0)})
    assert (seal.by, explored["t"].index.max(), sealed["t"].index.min()) == ("time", 94, 105)
    question = divided({"t": walks()})[0]
    assert [each.setting["explore"]["time"] for each in question.options] == ["row order", "none"]
    assert divided({"t": walks()}, time="row order")[2]["t"].index.min() == 105


def test_crossed_units_are_asked_about_and_a_list_of_items_is_then_shared():
    frames = {"trials": trials().drop(columns="length"), "words": trials()[["word_id", "length"]].head(20)}
    assert {each.setting["explore"]["unit"][0] for each in divided(frames)[0].options} == {
        "participant",
        "word_id",
        "none",
    }
    seal, explored, sealed = divided(frames, unit=["participant"])
    assert seal.shared == ["words"] and len(explored["words"]) == len(sealed["words"]) == 20


@pytest.mark.parametrize(
    ("frames", "settings", "said"),
    [
        ({"t": plants(30)}, {}, "too small to split.*each part needs 20.*scientist run"),
        (pupils(schools=6), {"unit": ["school_id"]}, "3 values of school_id.*--unit"),
        ({"t": plants()}, {"unit": ["lihgt"]}, "names no column.*light"),
        (pupils(), {"time": "class_id"}, "no sure times"),
        ({"t": plants(), "other": walks(70)}, {}, "No column links other"),
    ],
)
def test_data_that_cannot_be_sealed_are_refused_with_what_to_do(frames, settings, said):
    with pytest.raises(BadInput, match=said):
        divided(frames, **settings)


def settled(frame, sealing, table=(), **fields):
    seal, explored, _ = divided({"t": frame}, **sealing)
    plan = Plan(hypothesis=[{"id": "H1", "statement": "They are related.", **fields}], table=list(table))
    return (
        Settler().plan(plan, PlanChecker(Codebook(tables=[], seal=seal), apply_plan(plan, explored)[0])).hypothesis[0]
    )


def test_a_hypothesis_allows_for_what_was_sealed_by():
    assert settled(trials(), {"unit": ["participant"]}, formula="rt ~ noise").cluster == "participant"
    assert settled(walks(), {"time": "row order"}, formula="a ~ b").time == "row order"


def in_schools():
    frames = pupils(schools=24)
    frame = frames["pupils"].merge(frames["classes"])
    return frame.assign(size=np.random.default_rng(0).integers(5, 90, len(frame)))


@pytest.mark.parametrize(
    "fields",
    [
        {"weights": "size", "assume": ["frequencies"]},
        {"weights": "none"},
        {"time": "none"},
        {"survey": {"weights": "size"}},
        {"cluster": "class_id"},
        {"subject": "class_id"},
        {"formula": "maths ~ budget + (1 | class_id)"},
        {"test": "custom"},
    ],
)
def test_no_setting_of_a_plan_loses_the_sealed_unit(fields):
    found = settled(in_schools(), {"unit": ["school_id"]}, **{"formula": "maths ~ budget"} | fields)
    assert "school_id" in f"{found.formula} {found.subject} {found.cluster} {found.survey}" and not found.exploratory


def test_a_plan_that_denies_the_sealed_unit_or_drops_its_column_gets_no_verdict():
    sealing, means = {"unit": ["school_id"]}, {"y": "mean(maths)", "x": "mean(budget)"}
    assert settled(in_schools(), sealing, formula="maths ~ budget", subject="none").exploratory
    assert settled(
        in_schools(), sealing, [{"name": "m", "by": ["class_id"], "summary": means}], formula="y ~ x"
    ).exploratory


def test_a_weighted_probe_counts_each_row_once_and_keeps_the_unit():
    seal, explored, _ = divided({"t": in_schools()}, unit=["school_id"])
    rows, probe = explored["t"], Prober(explored["t"], seal.plain())
    found = probe.tested("Is it so?", "maths ~ budget", "some", weights="size")
    clustered = {"groups": pd.factorize(rows.school_id)[0]}
    expected = smf.wls("maths ~ budget", rows, weights=rows["size"]).fit(cov_type="cluster", cov_kwds=clustered)
    assert found.n == len(rows) and found.finding.estimate == pytest.approx(expected.params["budget"])
    assert expected.bse["budget"] * 0.95 < found.finding.se < expected.bse["budget"] * 2
    for lost in ({"data": rows[["maths", "budget"]]}, {"cluster": "none"}):
        with pytest.raises(CannotTest, match="same school_id"):
            probe.tested("Is it so?", "maths ~ budget", "some", **lost)


def test_a_withdrawn_probe_stays_listed_and_ranks_last(monkeypatch):
    shown = []
    monkeypatch.setattr("ai_scientist_nb.hypotheses.explore.probe.display", lambda data, raw: shown.append(data))
    probe = Prober(plants(), {"by": "rows", "explored": 120, "sealed": 120})
    probe("Is it light?", "height ~ light", "some")
    probe.withdraw("F1", "The wrong model.")
    probe("Is it salt?", "height ~ salt", "some")
    probes = probes_in([("a", [{"data": each} for each in shown])])
    ranked = Exploration(author="", rounds=1, cells=1, probes=probes).ranked
    assert [(each.id, each.is_withdrawn) for each in ranked] == [("F2", False), ("F1", True)]


def test_a_comparison_of_units_that_are_in_both_parts_gets_no_verdict():
    by_person, by_word = {"unit": ["participant"]}, {"formula": "rt ~ length", "subject": "word_id"}
    assert settled(trials(), by_person, **by_word).exploratory
    assert not settled(trials(), {"unit": ["word_id"]}, **by_word).exploratory
    assert settled(walks(), {"time": "none"}, formula="a ~ b", time="row order").exploratory
    for key, is_shared in (("word_id", True), ("participant", False)):
        means = [{"name": "means", "by": [key], "summary": {"y": "mean(rt)", "x": "mean(noise)"}}]
        assert settled(trials(), by_person, means, formula="y ~ x").exploratory == is_shared


def test_a_probe_says_whether_the_expectation_held_and_what_chance_the_sealed_part_gives():
    probe = Prober(plants(), {"by": "rows", "explored": 120, "sealed": 120})
    asked = [("height ~ light", "positive"), ("height ~ light", "negative"), ("height ~ light", "none")]
    found = [probe.tested("Is it so?", *each) for each in (*asked, ("height ~ salt", "some"))]
    assert [each.outcome for each in found] == ["as expected", "surprising", "surprising", "not seen"]
    assert found[0].finding.estimate == pytest.approx(np.corrcoef(plants().height, plants().light)[0, 1])
    # What only just passes the level has an even chance of doing so again in as many rows.
    assert power_of(0.05 / 3, 1) == 0.5 < power_of(0.05 / 3, 2) < found[0].power
    with pytest.raises(BadInput, match="question"):
        probe.tested("Light causes growth.", *asked[0])
