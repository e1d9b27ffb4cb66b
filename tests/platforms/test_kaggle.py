import pytest
from click.testing import CliRunner
from kagglesdk import kaggle_env
from support.kaggle import TOKEN, KaggleStandIn
from support.stored_search import stored_search

from ai_scientist_nb.cli.main import scientist
from ai_scientist_nb.search import competition
from ai_scientist_nb.study.layout import SEARCH

SCORED = {"status": "COMPLETE", "publicScore": "4.71", "privateScore": "9.87"}
SUBMIT = ("--competition", "https://www.kaggle.com/competitions/homes/overview", "--submit")


@pytest.fixture(autouse=True)
def kaggle(monkeypatch, tmp_path):
    """Every address that the SDK knows leads to the stand-in, and no real credentials can be found."""
    stand_in = KaggleStandIn()
    for environment in kaggle_env.KaggleEnv:
        monkeypatch.setitem(kaggle_env._env_to_endpoint, environment, stand_in.url)
    for name, value in {"KAGGLE_API_TOKEN": TOKEN, "HOME": str(tmp_path), "no_proxy": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(competition, "POLL_S", 0)
    yield stand_in
    stand_in.stop()


@pytest.fixture
def study(tmp_path):
    return stored_search(tmp_path / "study", finished=True)


def run(study, *flags):
    return CliRunner().invoke(scientist, ["kaggle", str(study.root), *map(str, flags)])


def recorded(study):
    return study.load_or_new(competition.CompetitionEntries, competition.SUBMISSIONS)


def sample(study, text):
    (path := study.root.parent / "sample.csv").write_bytes(text.encode())
    return "--sample", path


def test_the_file_follows_the_sample_and_nothing_is_sent_unasked(study, kaggle):
    done = run(study, "--competition", "homes", *sample(study, "\ufeffId;SalePrice\r\n9;0\r\n007;0\r\n-b;0\r\n"))
    assert done.exit_code == 0, done.output
    assert study.text("kaggle/submission-C5.csv") == "Id,SalePrice\n9,3.25\n007,1.5\n-b,2.5\n"
    assert kaggle.calls == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("home,price\n007,0\n-b,0\n", "has 2 rows, but"),
        ("home,price\n007,0\n-b,0\n10,0\n", "do not name the same rows"),
        ("home,low,high\n007,0,0\n-b,0,0\n9,0,0\n", 'asks for "low"'),
    ],
)
def test_a_sample_that_does_not_fit_is_refused(study, kaggle, text, cause):
    done = run(study, *SUBMIT, *sample(study, text))
    assert done.exit_code == 2 and cause in done.output and kaggle.calls == []


def test_a_file_is_submitted_once_and_its_public_score_changes_no_stage(study, kaggle):
    kaggle.endings, before = [SCORED], study.text(SEARCH)
    assert "4.71" in run(study, *SUBMIT).output
    assert "not sent again" in run(study, "--submit").output
    assert kaggle.uploads == [b"home,price\n007,1.5\n-b,2.5\n9,3.25\n"]
    (entry,) = recorded(study).submissions
    assert (entry.competition, entry.candidate, entry.public_score) == ("homes", "C5", 4.71)
    assert "9.87" not in study.text(competition.SUBMISSIONS) and TOKEN not in study.text(competition.SUBMISSIONS)
    assert study.text(SEARCH) == before and study.why_stale("search") is None


def test_a_failed_upload_is_a_failure_though_nothing_raises(study, kaggle):
    kaggle.upload_status = 503
    done = run(study, *SUBMIT)
    assert done.exit_code == 1 and "Nothing was submitted" in done.output and kaggle.submissions == []
    kaggle.upload_status, kaggle.faults = 200, {"CreateSubmission": (200, {"message": "Could not submit"})}
    done = run(study, *SUBMIT)
    assert done.exit_code == 1 and "Could not submit" in done.output and recorded(study).submissions == []


def test_a_submission_whose_answer_was_lost_is_found_and_not_repeated(study, kaggle):
    kaggle.faults, kaggle.endings = {"CreateSubmission": (502, None)}, [SCORED]
    assert run(study, *SUBMIT).exit_code == 1
    assert "4.71" in run(study, *SUBMIT).output and len(kaggle.submissions) == 1


def test_nothing_is_uploaded_past_the_days_allowance(study, kaggle):
    kaggle.allowed = 0
    done = run(study, *SUBMIT)
    assert done.exit_code == 1 and "no more submissions to homes today" in done.output and kaggle.uploads == []


def test_offline_refuses_first_until_it_is_overruled(study, kaggle):
    assert run(study, *SUBMIT, "--offline").exit_code == 2
    study.path("study.toml").write_text("offline = true\n" + study.text("study.toml"))
    done = run(study, *SUBMIT)
    assert done.exit_code == 2 and "--online" in done.output and kaggle.calls == []
    assert run(study, *SUBMIT, "--online", "--wait", 0).exit_code == 0


def test_refusals_say_what_to_do(study, kaggle, monkeypatch):
    kaggle.faults = {"StartSubmissionUpload": (403, {"error": {"code": 403, "message": "Rules not accepted"}})}
    assert "Rules not accepted. Check the competition's name, and accept" in run(study, *SUBMIT).output
    kaggle.endings = [{"status": "ERROR", "errorDescription": "Column Id is missing."}]
    done = run(study, *SUBMIT)
    assert done.exit_code == 1 and "Column Id is missing. Give its layout with --sample" in done.output
    monkeypatch.delenv("KAGGLE_API_TOKEN")
    assert "Set KAGGLE_API_TOKEN" in run(study, *SUBMIT).output


def test_a_pending_score_is_fetched_later_and_chosen_by_only_when_told(study, kaggle):
    kaggle.endings = [SCORED, SCORED | {"publicScore": "10.5"}]
    run(study, *SUBMIT)
    assert "--scores" in run(study, "--submit", "--wait", 0, *sample(study, "Id,y\n9,0\n-b,0\n007,0\n")).output
    assert "10.5" in run(study, "--scores").output and recorded(study).chosen_by_public_score == []
    assert "Submission 100" in run(study, "--choose", "lowest").output
    assert "Submission 101" in run(study, "--choose", "highest").output
    assert recorded(study).chosen_by_public_score == [100, 101]
