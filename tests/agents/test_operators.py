import threading

import pytest

from ai_scientist_nb.agents.abstraction import guidelines
from ai_scientist_nb.agents.autonomy import refine_proposal
from ai_scientist_nb.agents.decomposition import decompose
from ai_scientist_nb.agents.metacognition import deliberate, tournament
from ai_scientist_nb.agents.proposals import Refused, Reply
from ai_scientist_nb.agents.team import Team, minutes_table
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study.journal import Journal
from ai_scientist_nb.study.settings import Settings

pytestmark = pytest.mark.usefixtures("own_cache")


class Colour(Reply):
    colour: str


@pytest.fixture
def team(model, tmp_path):
    def at(effort, **more):
        settings = Settings(model="scripted", base_url=model.url, effort=effort, offline=True, **more)
        return Team(Model("design", settings, Journal(tmp_path / "journal.jsonl"), "design"))

    return at


def preferring(word):
    return lambda prompt: {"comparison": f"It is {word}.", "better": "A" if word in prompt.split("\nB: ")[0] else "B"}


def test_a_judge_that_always_prefers_the_first_yields_a_tie(model, team):
    model.by_key["comparison"] = {"comparison": "It came first.", "better": "A"}
    standings = tournament(team("standard"), "Which?", ["red", "green", "blue"])
    assert standings.is_tie and standings.points == [1, 1, 1] and len(model.requests) == 6


def test_an_entry_preferred_in_both_orders_wins(model, team):
    model.by_key["comparison"] = preferring("blue")
    standings = tournament(team("standard"), "Which?", ["red", "green", "blue"])
    assert not standings.is_tie and standings.order[0] == 2 and standings.points == [0.5, 0.5, 2]


def test_a_judge_with_no_usable_reply_decides_nothing(team):
    assert tournament(team("standard"), "Which?", ["red", "green"]).is_tie


def test_quick_effort_asks_for_the_proposal_and_nothing_else(model, team):
    model.by_key["colour"] = {"colour": "red"}
    quick = team("quick")
    assert guidelines(quick, "paint", "walls") == "" and decompose(quick, "Paint.", "steps") == ["Paint."]
    assert deliberate(quick, "Name a colour.", Colour).colour == "red" and model.prompts == ["Name a colour."]


def test_guidelines_are_cut_to_the_effort_and_a_failure_costs_only_them(model, team):
    assert guidelines(team("standard"), "paint", "doors") == ""
    model.by_key["guidelines"] = {"guidelines": [f"Rule {n}." for n in range(9)]}
    written = guidelines(team("standard"), "paint", "walls")
    assert "Rule 4." in written and "Rule 5." not in written


def test_a_panel_proposes_at_once_and_the_minutes_say_who_won_and_why(model, team):
    both, colours = threading.Barrier(2, timeout=60), ["red", "<b>blue"]

    def proposing(_):
        return {"proposal": {"colour": colours[both.wait()]}, "reason": "It calms."}

    model.by_key = {"reason": proposing, "comparison": preferring("blue")}
    panel = team("standard", panel=["second"])
    assert deliberate(panel, "Name a colour.", Colour).colour == "<b>blue"
    assert {request["model"] for request in model.requests} == {"scripted", "second"}
    assert all("It calms." in prompt for prompt in model.prompts[2:])
    assert [minute.step for minute in panel.minutes] == ["proposal", "proposal", "match", "match", "choice"]
    shown = minutes_table(panel.minutes)._repr_html_()
    assert "It is blue." in shown and "<b>" not in shown


def test_self_review_revises_unless_the_revision_fails_the_check(model, team):
    def check(reply):
        return ["Not black."] * (reply.colour == "black")

    model.by_key["reason"] = {"proposal": {"colour": "red"}, "reason": "Warm."}
    model.by_key["doubts"] = {"doubts": ["Too loud."], "revised": {"colour": "pink"}}
    assert deliberate(team("thorough"), "Name a colour.", Colour, check).colour == "pink"
    model.by_key["doubts"] = {"doubts": ["Too loud."], "revised": {"colour": "black"}}
    assert deliberate(team("thorough"), "Name another.", Colour, check).colour == "red"


def test_a_team_with_no_acceptable_proposal_is_refused(team):
    with pytest.raises(Refused):
        deliberate(team("thorough"), "Name a colour.", Colour)


@pytest.mark.parametrize(("effort", "leaves"), [("standard", ["x.1", "x.2"]), ("thorough", ["x.1.1", "x.1.2", "x.2"])])
def test_a_task_splits_only_to_the_limit(model, team, effort, leaves):
    def splitting(prompt):
        task = prompt.split("The task: ")[1].split()[0]
        return {"parts": [{"task": f"{task}.1", "is_simple": False}, {"task": f"{task}.2", "is_simple": True}]}

    model.by_key["parts"] = splitting
    assert decompose(team(effort), "x", "steps") == leaves


def faults(count):
    return [f"fault {n}" for n in range(count)]


def test_refining_ends_when_no_fault_is_left(team):
    assert refine_proposal(team("thorough"), 2, faults, lambda count, _: count - 1).best == 0


def test_refining_that_stalls_is_replanned_and_the_best_is_kept(team):
    tried = []

    def worse(count, _):
        tried.append(count)
        return count + 1

    assert refine_proposal(team("thorough"), 2, faults, worse, rounds=9).best == 2 and tried == [2, 3]
    assert refine_proposal(team("thorough"), 2, faults, worse, lambda seen: 0 if len(seen) == 4 else 9).best == 0
