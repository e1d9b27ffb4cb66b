import pytest
from support.studies import PENGUINS, PLAN

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.pipeline.run import run_study, stages_in_turn
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Finished
from ai_scientist_nb.study.kinds import all_stages
from ai_scientist_nb.study.request import Request
from ai_scientist_nb.study.stage import Stage

COLLECTION = '[collection]\nplatform = "folder"\nsource = "lab"\n'


def started(request):
    with request.applied(request.needs_data(None)) as study:
        return study


@pytest.fixture
def with_data(tmp_path):
    return started(Request(tmp_path / "s", (str(PENGUINS),)))


@pytest.fixture
def collecting(tmp_path):
    (tmp_path / "mine.toml").write_text(PLAN + COLLECTION)
    return started(Request(tmp_path / "c", plan=tmp_path / "mine.toml"))


def test_only_a_study_that_collects_may_start_without_data(collecting, tmp_path):
    assert collecting.collects
    with pytest.raises(BadInput, match="No data were given"):
        started(Request(tmp_path / "s", settings={"question": "Why?"}))


def test_a_stage_of_another_kind_of_study_is_refused(with_data):
    with pytest.raises(BadInput, match='no stage "search"'):
        run_study(Request(with_data.root), until="search")
    with pytest.raises(BadInput, match="not one of this study's stages"):
        Stage(with_data, "search")


def test_a_folder_keeps_its_kind_of_study(with_data):
    before = with_data.text(layout.SETTINGS)
    with pytest.raises(BadInput, match="another kind of study"):
        started(Request(with_data.root, settings={"kind": "search"}))
    assert with_data.text(layout.SETTINGS) == before


def test_giving_data_again_keeps_what_the_study_collected(with_data):
    with_data.write("data/experiment_2.zip", b"collected")
    started(Request(with_data.root, settings={"data": ["data/penguins.csv", "data/experiment_2.zip"]}))
    started(Request(with_data.root, (str(PENGUINS),)))
    assert with_data.settings.data == ["data/penguins.csv", "data/experiment_2.zip"]
    assert with_data.has("data/experiment_2.zip")


def test_a_run_goes_back_from_collect_and_decide_to_the_first_stale_stage(collecting):
    spoils, stale, ran = {"collect": {"intake", "design"}, "decide": {"design"}}, set(all_stages()), []
    for name in stages_in_turn(collecting, "figures", lambda _, name: name in stale):
        if name in stale:
            ran.append(name)
            stale.remove(name)
            stale.update(spoils.pop(name, ()))
    assert (
        " ".join(ran)
        == "intake literature ideas design collect intake design prepare analysis decide design support figures"
    )


def test_a_follow_up_is_not_taken_up_until_the_decide_stage_has_ended(with_data):
    with with_data.changing_state() as state:
        state.finished["analysis"] = Finished(time="", release="", inputs={}, outputs=[], notices=[])
    assert "decide" in stages_in_turn(with_data)  # It stops there, as at a pause or a kill.
    with_data.write(layout.FOLLOW_UPS, b"{}")
    resumed = stages_in_turn(with_data, is_stale=lambda _, name: name == "design")
    assert [next(resumed), next(resumed)] == ["decide", "design"]
    assert next(stages_in_turn(with_data)) == "intake"
