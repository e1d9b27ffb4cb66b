import pytest
from support.scripted import Raw, completion, events

from ai_scientist_nb.errors import NeedsPerson
from ai_scientist_nb.llm import transport
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study.journal import Journal
from ai_scientist_nb.study.settings import Settings


@pytest.fixture
def ask(model, tmp_path, monkeypatch):
    monkeypatch.setattr(transport, "FIRST_WAIT_S", 0)

    def ask(**settings):
        asked = Model("code", Settings(model="scripted", base_url=model.url, **settings), ask.journal, "notebook")
        return asked.ask("Say it.", {}, 100, on_text=ask.shown.append)

    ask.journal, ask.shown = Journal(tmp_path / "journal.jsonl"), []
    return ask


def test_a_streamed_reply_is_shown_as_it_grows_counted_and_not_paid_for_twice(model, ask):
    model.queue = [events("Größe\u2028", "two", {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 5}})]
    assert ask() == ask() == "Größe\u2028two" and ask.shown[:2] == ["Größe\u2028", "Größe\u2028two"]
    assert [(call.prompt_tokens, call.generated_tokens) for call in ask.journal.calls()] == [(7, 5)]


@pytest.mark.parametrize(
    ("refusals", "fields"),
    [
        ([], {"stream", "stream_options"}),
        (["Unknown field stream_options"], {"stream"}),
        (["Unknown field stream_options", "That is not supported"], set()),
    ],
)
def test_a_server_that_does_not_stream_still_answers(model, ask, refusals, fields):
    model.queue = [*(Raw(400, each) for each in refusals), completion("Whole.")]
    assert ask() == "Whole." and {name for name in model.requests[-1] if "stream" in name} == fields


@pytest.mark.parametrize(
    "broken",
    [
        events("Half", done=False),
        events("Half", {"error": {"message": "overloaded"}}),
        Raw(200, events("Half", done=False).body, {"Content-Type": "text/event-stream"}, cut=True),
    ],
)
def test_a_stream_that_breaks_is_asked_for_again(model, ask, broken):
    model.queue = [broken, "Whole."]
    assert ask() == "Whole."


def test_a_stream_that_the_budget_cuts_short_stops_the_work(model, ask):
    model.queue = [events("Half", {"choices": [{"delta": {}, "finish_reason": "length"}]})]
    with pytest.raises(NeedsPerson, match="--max-tokens"):
        ask(max_tokens=200)
