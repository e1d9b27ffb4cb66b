import pytest
from click.testing import CliRunner
from support.platforms import Fault
from support.studies import replace_in

from ai_scientist_nb.cli.main import scientist
from ai_scientist_nb.errors import BadInput, ScientistError
from ai_scientist_nb.hypotheses.collect import control, permission
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.next_steps import Targets
from ai_scientist_nb.study.recruitment import committed


def command(*words):
    return CliRunner().invoke(scientist, list(map(str, words)))


def test_only_the_exact_amount_publishes_and_only_once(lab, platforms):
    lab.plan().run()
    unconfirmed, wrong = command("publish", lab.folder), command("publish", lab.folder, "--confirm", "160")
    assert (unconfirmed.exit_code, wrong.exit_code, platforms.studies[0]["status"]) == (3, 2, "UNPUBLISHED")
    assert "This spends 213.33 GBP" in unconfirmed.output
    assert [command("publish", lab.folder, "--confirm", "£213.33").exit_code for _ in range(2)] == [0, 0]
    assert (platforms.studies[0]["status"], platforms.asked("POST", "/transition/")) == ("ACTIVE", 1)
    assert [(each.amount, each.by) for each in lab.record.payments] == [(21333, "a person")]


@pytest.mark.parametrize(
    ("text", "amount"), [("1,213.33", 121333), ("213,33", 21333), ("1,213", 121300), ("5 USD", 500)]
)
def test_amounts_are_read_as_people_type_them(text, amount):
    assert control.amount_in_cents(text) == amount


@pytest.mark.parametrize("text", ["yes", "", "-5", "1.234", "nan", "1e3", "12,34,56"])
def test_anything_else_is_no_amount(text):
    with pytest.raises(BadInput):
        control.amount_in_cents(text)


def test_what_changed_since_the_draft_was_shown_is_not_published(lab, platforms):
    lab.plan().run()
    [draft] = platforms.studies
    platforms.fee = 0.428
    with pytest.raises(BadInput, match=r"it costs 228\.48"):
        control.publish(lab.study, "213.33")
    draft["reward"] = 4000
    with pytest.raises(ScientistError, match="changed on the platform"):
        control.publish(lab.study, "228.48")
    lab.run()
    replace_in(lab.study.path(layout.PLAN), "n = 40", "n = 4")
    with pytest.raises(BadInput, match="plan as it stands"):
        control.publish(lab.study, "228.48")
    assert (draft["status"], draft["reward"], committed(lab.study)) == ("UNPUBLISHED", 400, 0)


def test_money_is_counted_once_whatever_becomes_of_the_request(lab, platforms):
    lab.plan().run()
    platforms.faults = [Fault("POST", "/transition/", 400, body={"error": {"detail": "Insufficient funds."}})]
    with pytest.raises(ScientistError, match="Insufficient funds"):
        control.publish(lab.study, "213.33")
    assert committed(lab.study) == 0
    platforms.faults = [Fault("POST", "/transition/")]
    with pytest.raises(ScientistError, match="Try again"):
        control.publish(lab.study, "213.33")
    assert (committed(lab.study), lab.record.published) == (213.33, None)
    platforms.faults = [Fault("POST", "/transition/", after=True)]
    assert control.publish(lab.study, "213.33").published
    assert (committed(lab.study), platforms.asked("POST", "/transition/")) == (213.33, 3)


def test_publishing_on_the_site_is_noticed(lab, platforms):
    lab.plan().run()
    platforms.studies[0]["status"] = "SCHEDULED"
    assert "0 of 40" in lab.run()
    assert [(each.amount, each.by) for each in lab.record.payments] == [(21333, "the platform's own site")]


def test_a_standing_permission_holds_within_its_folder_currency_and_cap(lab, platforms, tmp_path):
    lab.plan()
    for folder, cap, currency in ((tmp_path / "stud", 900, "GBP"), (tmp_path, 900, "USD"), (tmp_path, 213.32, "gbp")):
        assert command("permit", folder, "--cap", cap, "--currency", currency).exit_code == 0
        assert "To publish" in lab.run()
    command("permit", tmp_path, "--cap", 400, "--currency", "GBP")
    lab.run(), lab.run()
    assert [(each.amount, each.by) for each in lab.record.payments] == [(21333, "a standing permission")]
    assert "186.67 GBP" in command("permit", tmp_path, "--cap", 400, "--currency", "GBP").output
    lab.folder = tmp_path / "second"
    assert "its cap would be passed" in lab.plan().run()
    assert [each["status"] for each in platforms.studies] == ["ACTIVE", "UNPUBLISHED"]
    command("permit", tmp_path, "--revoke")
    assert not permission.permissions().covering(lab.study.root)


def test_nothing_is_published_unattended_if_its_data_could_not_be_fetched(lab, platforms, tmp_path, monkeypatch):
    permission.grant(tmp_path, 10**6, "GBP")
    monkeypatch.setenv("PAVLOVIA_API_TOKEN", "stale")
    assert "set PAVLOVIA_API_TOKEN" in lab.plan().run()
    assert platforms.studies[0]["status"] == "UNPUBLISHED"


def test_pause_resume_and_stop(lab, platforms):
    lab.plan().run()
    assert "not published" in command("collection", lab.folder, "pause").output
    lab.publish()
    platforms.take_part(lab.sessions(4))
    platforms.take_part(lab.sessions(1), "ACTIVE", saves=False)
    for action, status in (("pause", "PAUSED"), ("pause", "PAUSED"), ("resume", "ACTIVE"), ("stop", "AWAITING REVIEW")):
        assert command("collection", lab.folder, action).exit_code == 0
        assert platforms.studies[0]["status"] == status
    assert "1 are at work" in lab.run()
    platforms.submissions[-1]["status"] = "TIMED-OUT"
    assert lab.run() is None
    assert (lab.record.reason, lab.record.counts.kept) == ("stopped by a person", 4)


def test_the_next_look_of_a_sequential_rule_is_confirmed_again(lab, platforms):
    lab.plan("[sequential]\nlooks = [4, 10]", n=None).publish()
    platforms.take_part(lab.sessions(4))
    assert lab.run() is None
    lab.plan("[sequential]\nlooks = [4, 10]", n=None)
    lab.study.write(layout.TARGETS, Targets(people={1: 10}).encoded())
    assert "To add 6 places, for 32.00 GBP" in lab.run()
    assert platforms.studies[0]["total_available_places"] == 4
    platforms.faults = [Fault("PATCH", "/", after=True)]
    control.publish(lab.study, "32")
    platforms.take_part(lab.sessions(6))
    assert lab.run() is None
    assert (len(platforms.studies), lab.record.counts.kept, committed(lab.study)) == (1, 10, 53.33)


def test_without_a_rule_nobody_is_added_once_the_data_are_in(lab, platforms):
    lab.plan(n=4).publish()
    platforms.take_part(lab.sessions(4))
    lab.run()
    assert lab.plan(n=8).run() is None
    assert (lab.record.due, platforms.studies[0]["total_available_places"]) == (None, 4)
