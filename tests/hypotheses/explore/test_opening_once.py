import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from support.exploring import explored, plants
from support.studies import replace_in, results_in, run_in_process

from ai_scientist_nb.cli import explore as cli
from ai_scientist_nb.data.raw import raw_frames
from ai_scientist_nb.errors import BadInput, NeedsPerson
from ai_scientist_nb.study import answers, layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.kinds import kind_of
from ai_scientist_nb.writeup.drafting.context import WritingContext
from ai_scientist_nb.writeup.drafting.sheet import fact_sheet
from ai_scientist_nb.writeup.support.briefing import AnalystBriefing

AGAIN = {
    "as it was": lambda frame: frame,
    "reordered": lambda frame: frame.sample(frac=1, random_state=1).iloc[:, ::-1],
    "with a column added": lambda frame: frame.assign(extra=np.arange(len(frame)) ** 2 % 7),
    "renamed and rounded": lambda frame: frame.round(2).rename(columns=str.upper),
    "with rows removed": lambda frame: frame.iloc[7:],
    "with rows added": lambda frame: pd.concat([plants(40, seed=5), frame], ignore_index=True),
}


def test_only_the_sealed_rows_are_tested_and_only_the_others_are_described(tmp_path):
    study, frame = explored(tmp_path / "s", plants()), plants().set_axis(range(2, 122))
    seen, tested = raw_frames(study)["s-plants"], pd.read_parquet(study.path(layout.prepared("s-plants")))
    assert sorted([*seen.index, *tested.index]) == list(frame.index)
    result = results_in(study.root)["H1"]
    assert result["verdict"] == "supported"
    assert result["estimate"] == pytest.approx(frame.loc[tested.index].corr().height.light)
    assert f'"rows": {len(seen)}' in study.text(layout.CODEBOOK)
    held = kind_of(study).report(study).values["study.held"]
    assert all(f"{part.corr().height.light:.2f}".lstrip("0") in held for part in (seen, tested, frame))
    claim, whole, sealed = kind_of(study).answer(study).splitlines()[0].split(". ")
    assert claim.startswith("Confirmed: ") and "light" in claim
    assert whole.startswith(f"On all 120 observations, the estimate is r {frame.corr().height.light:.2f}")
    assert sealed.startswith(f"The sealed part alone gave r {tested.corr().height.light:.2f}")
    told, sheet = AnalystBriefing(study, kind_of(study).assignment(study)).text(), WritingContext.of(study)
    assert all(f"{seen.corr().height.light:.2f}".lstrip("0") in each for each in (told, fact_sheet(sheet, True)))
    assert "F1" not in fact_sheet(sheet) and not any(name.startswith("tried.") for name in sheet.usable)
    assert sheet.as_drafted("{{H1.ci.low}} to {{H1.ci.high:1}}") == "{{H1.low}} to {{H1.high:1}}"
    assert {"H1.low", "H1.high"} <= sheet.usable.keys()
    probe = (report := sheet.report).exploration.probes[0]
    for question, printed in (("Do half grow?", "Do half grow?"), ("Is it 0.73?", "Is height related to light?")):
        probe.question, probe.is_withdrawn = question, True
        probe.columns = ["height", "light"]
        assert f"{printed} (withdrawn)" in report._tried()


def test_other_values_in_the_sealed_rows_change_nothing_before_the_lock(tmp_path, monkeypatch):
    first, frame = explored(tmp_path / "a" / "s", plants(), "design"), plants()
    is_sealed = ~frame.index.isin(raw_frames(first)["s-plants"].index - 2)
    frame[is_sealed] = plants(seed=3)[is_sealed].assign(salt=lambda each: each.water * 1.1).round(3)
    monkeypatch.setenv("SCIENTIST_SEALS", str(tmp_path / "elsewhere"))
    second = explored(tmp_path / "s", frame, "design")
    assert all(first.text(name) == second.text(name) for name in (layout.PLAN, layout.EXPLORATION))


def test_opened_data_are_known_again_in_any_other_folder_and_form(tmp_path):
    explored(tmp_path / "s", plants(), "unseal")
    for number, (name, changed) in enumerate(AGAIN.items()):
        file = "t.parquet" if name == "reordered" else "t.csv"
        with pytest.raises(NeedsPerson, match="were unsealed on"):
            explored(tmp_path / f"s{number}", changed(plants()), "intake", file, seed=number)
    assert explored(tmp_path / "new", plants(seed=1), "intake").has(layout.CODEBOOK)


def test_to_go_on_with_opened_data_gives_no_verdict_and_the_paper_says_why(tmp_path):
    explored(tmp_path / "s", plants(), "unseal")
    with pytest.raises(NeedsPerson):
        explored(tmp_path / "t", plants())
    answers.answer(Study.open(tmp_path / "t"), {"Q1": "a"})
    study = explored(tmp_path / "t", plants())
    assert {(each.get("verdict"), each["exploratory"]) for each in results_in(study.root).values()} == {(None, True)}
    report = kind_of(study).report(study)
    assert "analysed before" in report.values["seal.method"] and not report.required[0].any_of


def test_a_shut_seal_may_be_explored_again_but_not_divided_another_way(tmp_path):
    explored(tmp_path / "s", plants(), "design")
    explored(tmp_path / "t", plants(), "design", seed=9)
    for folder, frame, sealing in (("u", AGAIN["reordered"](plants()), {}), ("s", plants(), {"share": 0.7})):
        with pytest.raises(NeedsPerson, match="divided another way"):
            explored(tmp_path / folder, frame, "intake", explore=sealing)


def test_of_two_plans_that_were_locked_on_one_seal_only_the_first_opens_it(tmp_path):
    for folder, question in (("s", "What goes with height?"), ("t", "What goes with salt?")):
        explored(tmp_path / folder, plants(), "design", question=question)
    explored(tmp_path / "s", plants())
    with pytest.raises(NeedsPerson, match="were unsealed on"):
        explored(tmp_path / "t", plants())
    assert not Study.open(tmp_path / "t").has(layout.SAMPLE)


def test_a_claim_that_is_changed_after_the_opening_gets_no_verdict(tmp_path):
    study = explored(tmp_path / "s", plants(), "unseal")
    replace_in(study.path(layout.PLAN), "~ ", "~ water + ")
    replace_in(study.path(layout.PLAN), 'direction = "positive"', 'direction = "positive"\nterm = "water"')
    replace_in(study.path(layout.PLAN), 'test = "pearson"', 'test = "linear"')
    assert results_in(explored(tmp_path / "s", plants()).root)["H1"].get("verdict") is None


def test_a_study_that_saw_all_its_rows_cannot_be_turned_into_an_exploration(tmp_path):
    run_in_process(tmp_path / "s", until="intake")
    with pytest.raises(BadInput, match="sealed no data"):
        explored(tmp_path / "s", plants(), "intake")


def test_the_command_resumes_and_naming_one_way_of_sealing_ends_the_other(tmp_path, monkeypatch):
    requests = []
    monkeypatch.setattr(cli, "run_and_report", lambda request, *_: requests.append(request))
    explored(tmp_path / "s", plants().assign(bed=np.arange(120) // 3), "intake", explore={"unit": ["bed"]})
    for flags in ([], ["--time", "row order", "--share", "0.6"]):
        CliRunner().invoke(cli.explore, ["--out", str(tmp_path / "s"), *flags], catch_exceptions=False)
    kept, changed = (each.resulting_settings().explore for each in requests)
    assert (kept.unit, changed.unit, changed.time, changed.share) == (["bed"], [], "row order", 0.6)
    with pytest.raises(BadInput, match="not both"):
        CliRunner().invoke(
            cli.explore, ["--out", str(tmp_path / "s"), "--unit=bed", "--time=t"], catch_exceptions=False
        )
        requests[-1].resulting_settings()
