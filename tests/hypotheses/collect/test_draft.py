import pytest
from support.platforms import PROLIFIC_TOKEN, Fault

from ai_scientist_nb.errors import BadInput, ScientistError
from ai_scientist_nb.hypotheses.collect import drafting
from ai_scientist_nb.platforms import client, prolific
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.recruitment import cents


def test_running_twice_leaves_one_draft_with_the_terms_of_the_plan(lab, platforms):
    lab.plan(age=[18, 35], vision="true", languages='["english"]', devices='["desktop"]', url='"https://x.org/t?a=1#b"')
    shown = lab.run()
    assert lab.run() == shown
    [draft] = platforms.studies
    assert (draft["status"], draft["reward"], draft["estimated_completion_time"]) == ("UNPUBLISHED", 400, 20)
    assert (draft["total_available_places"], draft["device_compatibility"]) == (40, ["desktop"])
    assert draft["external_study_url"] == (
        "https://x.org/t?a=1&PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}#b"
    )
    assert draft["filters"] == [
        {"filter_id": "age", "selected_range": {"lower": 18, "upper": 35}},
        {"filter_id": "fluent-languages", "selected_values": ["19"]},
        {"filter_id": "vision", "selected_values": ["0"]},
    ]
    assert "AUTOMATICALLY_APPROVE" not in str(draft)
    assert (platforms.asked("POST", "/studies/"), platforms.asked("PATCH", "/")) == (1, 0)
    code = draft["completion_codes"][0]["code"]
    for part in (
        "213.33 GBP: 160.00 in rewards, and 53.33 in fees",
        draft["description"],
        f"cc={code}",
        "5,000 people",
    ):
        assert part in shown
    assert "No dry run was possible" in shown
    assert "recall" not in str(draft), "participants must not be told the hypothesis"


@pytest.mark.parametrize(
    ("pay", "minutes", "reward"), [(12, 20, 400), (9.1, 60, 910), (8, 7, 94), (8.2, 30, 410), (12, 40, 800)]
)
def test_a_reward_is_never_under_the_rate_nor_a_penny_over_it(pay, minutes, reward):
    assert cents(pay, drafting.Decimal(minutes) / 60) == reward


@pytest.mark.parametrize(
    "fault",
    [
        Fault("POST", "/studies/", after=True),
        Fault("POST", "/studies/", 504, True),
        Fault("POST", "/studies/", 201, True),
    ],
)
def test_a_lost_reply_leaves_one_draft(lab, platforms, fault):
    platforms.studies += [{"id": str(n), "status": "UNPUBLISHED", "internal_name": None} for n in range(45)]
    platforms.faults = [fault]
    assert "unpublished" in lab.plan().run()
    assert [each["id"] for each in platforms.studies[45:]] == [lab.record.draft.id]


def test_a_crash_after_the_request_or_a_lost_record_leaves_one_draft(lab, platforms, monkeypatch):
    create = prolific.Prolific.create

    def crash(*arguments):
        create(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(prolific.Prolific, "create", crash)
        lab.plan().run()
    lab.run()
    lab.study.path(layout.RECRUITMENT).unlink()
    lab.run()
    assert [each["id"] for each in platforms.studies] == [lab.record.draft.id]


def test_a_request_that_arrives_late_is_waited_for(lab, platforms, monkeypatch):
    platforms.faults = [
        Fault("POST", "/studies/", 504, after=True),
        Fault("GET", "/studies/", 200, times=4, body={"results": []}),
    ]
    with pytest.raises(ScientistError, match="Run again"):
        lab.plan().run()
    platforms.faults[1].times = 2
    monkeypatch.setattr(drafting, "SETTLING_S", 1000)
    monkeypatch.setattr(drafting.time, "sleep", lambda _: None)
    lab.run()
    assert len(platforms.studies) == 1


def test_nothing_is_created_unless_the_look_succeeded(lab, platforms):
    platforms.faults = [Fault("GET", "/studies/", 503, times=client.ATTEMPTS)]
    with pytest.raises(ScientistError, match="503"):
        lab.plan().run()
    assert not platforms.studies


def test_a_changed_plan_changes_the_same_draft_and_a_deleted_draft_is_made_again(lab, platforms):
    lab.plan().run()
    lab.plan(n=30, minutes=10).run()
    assert [(each["reward"], each["total_available_places"]) for each in platforms.studies] == [(200, 30)]
    assert lab.record.due == 8000
    platforms.studies.clear()
    assert "deleted" in lab.run()
    assert len(platforms.studies) == 1


def test_without_n_the_places_come_from_the_power_analysis_with_attrition(lab, platforms):
    """Cohen gives 64 a group for d = .5 at 80%."""
    lab.plan("[protocol]\nattrition = 0.2", n=None, budget=1000).run()
    assert platforms.studies[0]["total_available_places"] == 160


@pytest.mark.parametrize(
    ("terms", "said"),
    [
        ({"ethics_approval": None}, "without ethics approval"),
        ({"ethics_approval": '" TBD "'}, "without ethics approval"),
        ({"hourly_pay": 5.99, "currency": '"gbp"'}, "under the minimum pay of 6"),
        ({"hourly_pay": 7}, "under the minimum pay of 8.*pounds"),
        ({"budget": 213.32}, "213.33 with fees, which is over the budget of 213.32"),
        ({"budget": None}, "needs budget"),
        ({"settings": {"max_spend": 200}}, "over the study's --max-spend"),
        ({"n": None, "more": "[sequential]\nlooks = [40, 100]"}, "100 people at 4.00 each cost 533.33"),
        ({"languages": '["Englsh"]'}, 'did you mean "English"'),
        ({"age": [16, 30]}, "Prolific allows 18 to 100"),
        ({"n": 6000, "budget": 10**6}, "only 5,000 people are eligible"),
        ({"platform": '"prolifc"'}, 'did you mean "prolific"'),
    ],
)
def test_terms_that_are_refused_make_no_draft(lab, platforms, terms, said):
    with pytest.raises(BadInput, match=said):
        lab.plan(**terms).run()
    assert not platforms.studies


def test_pay_that_is_enough_only_in_pounds_is_refused_for_an_account_in_dollars(lab, platforms):
    platforms.currency = "USD"
    with pytest.raises(BadInput, match="the account is in USD"):
        lab.plan(hourly_pay=7, currency='"GBP"').run()
    assert lab.record.due is None


def test_a_cost_in_the_wrong_unit_is_not_believed(lab, platforms):
    platforms.faults = [Fault("POST", "/study-cost-calculator/", 200, body={"total_cost": 213.33})]
    with pytest.raises(ScientistError, match="less than the rewards"):
        lab.plan().run()


def test_errors_of_the_service_say_what_to_do(lab, platforms, monkeypatch):
    lab.plan()
    for fault, said in (
        (Fault("POST", "/studies/", 429, headers={"Retry-After": 600}), "limiting requests.*in 600 seconds"),
        (Fault("POST", "/studies/", 400, body={"error": {"detail": {"reward": ["Too low."]}}}), "reward: Too low"),
        (Fault("POST", "/studies/", 403, body={"detail": f"No {PROLIFIC_TOKEN}"}), r"No \[token\]"),
        (Fault("GET", "/studies/", 302, headers={"Location": f"{platforms.url}/other"}), "has moved"),
    ):
        platforms.faults = [fault]
        with pytest.raises(ScientistError, match=said):
            lab.run()
    for value, said in (("stale", "401.*set PROLIFIC_API_TOKEN"), ("", "PROLIFIC_API_TOKEN is not set")):
        with monkeypatch.context() as patched, pytest.raises(ScientistError, match=said):
            patched.setenv("PROLIFIC_API_TOKEN", value)
            lab.run()
    assert not platforms.studies
    platforms.faults = [Fault("POST", "/studies/", 429, times=2), Fault("POST", "/eligibility-count/", 502)]
    lab.run()
    assert len(platforms.studies) == 1


def test_a_token_goes_nowhere_when_offline_nor_over_plain_http(monkeypatch):
    with pytest.raises(BadInput, match="--offline"):
        prolific.ACCOUNT.address(offline=True)
    monkeypatch.setenv("SCIENTIST_PROLIFIC_URL", "http://prolific.invalid/api/v1")
    with pytest.raises(BadInput, match="with https"):
        prolific.ACCOUNT.address(offline=False)
