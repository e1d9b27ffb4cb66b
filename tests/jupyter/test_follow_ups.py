"""Tasks of several cells, answers in words, and the conversation that they make."""

import shutil
import signal
import threading

import pytest
from support.scripted import Raw

from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.jupyter import task_card
from ai_scientist_nb.jupyter.in_kernel import Interrupted
from ai_scientist_nb.jupyter.session import SESSION

START = "values = [2.0, 4.0, 7.0]"
MEAN = "%%scientist\nShow the mean."
COUNTED = "open('runs', 'a').write('x')\nmean = sum(values) / len(values)\nmean"


def run(shell, cell, cell_id=None):
    shell.parent_header = {"metadata": {"cellId": cell_id}}
    return shell.run_cell(cell, store_history=True, cell_id=cell_id).error_in_exec


@pytest.fixture
def handed(shell, monkeypatch):
    """The cells that each task hands to the front end, after the account."""
    bundles, display = [], task_card.display

    def noting(bundle, **options):
        if task_card.CELLS_MIME in bundle:
            bundles.append(bundle[task_card.CELLS_MIME]["cells"][1:])
        display(bundle, **options)

    monkeypatch.setattr(task_card, "display", noting)
    run(shell, START)
    return bundles


def sources(cells):
    return [cell.source for cell in cells]


def restart(shell):
    SESSION.__init__()
    shell.reset(new_session=False)


def test_an_easy_task_takes_two_calls_and_ends_in_words(shell, model, handed):
    model.queue = [{"code": COUNTED}, "### answer\nThe mean is **4.33**."]
    assert run(shell, MEAN) is None and len(model.requests) == 2
    code, answer = handed[0]
    assert code.outputs[0].data["text/plain"].startswith("4.333") and answer.source == "The mean is **4.33**."
    assert model.prompts[1].startswith(model.prompts[0])


def test_each_accepted_cell_runs_once_and_one_that_is_redone_is_undone(shell, model, handed, tmp_path):
    model.queue = [
        {"code": COUNTED},
        {"code": "values.pop()\nmax(values) - mean"},
        "### redo\nIt dropped a value.\n```python\nmax(values) - mean\n```",
        "The largest is 2.7 above the mean of 4.3.",
    ]
    assert run(shell, MEAN) is None and (tmp_path / "runs").read_text() == "x"
    assert sources(handed[0]) == [COUNTED, "max(values) - mean", "The largest is 2.7 above the mean of 4.3."]
    assert shell.user_ns["values"] == [2, 4, 7]


@pytest.mark.parametrize(("second", "shown"), [("It is 4.3.", "It is 4.3."), ("It is 5.1, of 3.", "It is [?], of 3.")])
def test_a_number_that_no_cell_showed_goes_back_once_and_is_never_shown(shell, model, handed, capsys, second, shown):
    model.queue = [{"code": COUNTED}, "It is 5.1.", second]
    assert run(shell, MEAN) is None and len(model.requests) == 3 and "No cell shows 5.1" in model.prompts[2]
    assert handed[0][-1].source.startswith(shown) and "5.1" not in capsys.readouterr().out


def test_a_reply_is_shown_as_it_comes_without_unchecked_numbers(shell, model, handed, monkeypatch):
    replies = []
    monkeypatch.setattr(task_card.TaskCard, "show", lambda _, progress: replies.append(progress.reply))
    model.queue = [
        {"code": COUNTED},
        "The mean of these values is 4.3 and their spread is 9.9 or so, I think.",
        "Fine.",
    ]
    run(shell, MEAN)
    assert "The mean of these values is 4.3 and" in replies and any("spread is [?] or" in each for each in replies)
    assert not any("9.9" in each for each in replies)


def test_a_follow_up_sees_the_users_cells_and_earlier_answers_and_may_need_no_code(shell, model, handed):
    model.queue = [{"code": COUNTED}, "The mean is 4.3.", "The median is 4.25, and one value pulls the mean to 4.3."]
    run(shell, MEAN)
    run(shell, "print('median', values[1] + 0.25)")
    assert run(shell, "%%scientist Why is that?") is None and len(model.requests) == 3
    assert all(each in model.prompts[2] for each in (START, "Task: Show the mean.", "The mean is 4.3.", "median 4.25"))
    assert [cell.cell_type for cell in handed[1]] == ["markdown"] and "[?]" not in handed[1][0].source


@pytest.mark.parametrize("cell_id", ["first", "next"])
def test_a_question_stands_in_the_notebook_and_a_rewording_or_the_next_task_answers_it(shell, model, handed, cell_id):
    model.queue = [f"### question\n{(question := 'Beyond 3 SD, or beyond 1.5 IQR?')}", {"code": "kept = values"}]
    assert run(shell, "%%scientist\nDrop the outliers.", "first") is None and question in handed[0][0].source
    assert run(shell, "%%scientist\nThe second.", cell_id) is None and f"You asked: {question}" in model.prompts[1]


def test_cells_that_ran_before_the_magics_were_loaded_are_seen(shell, model):
    shell.events.unregister("post_run_cell", SESSION.cell_ran)
    for cell in (
        "print(5 / 4)",
        "1 / 0",
        "%reload_ext ai_scientist_nb",
        "%%scientist Winsorize it?",
        "%%scientist Why?",
    ):
        run(shell, cell)
    assert all(each in model.prompts[1] for each in ("1.25", "ZeroDivisionError", "Task: Winsorize it?"))


def test_a_reworded_task_does_not_see_its_old_cells(shell, model, handed):
    model.queue = [{"code": "old = 1 + 1"}, "Done.", {"code": "new = 2"}]
    run(shell, "%%scientist\nOne.", "same")
    run(shell, "%%scientist\nTwo.", "same")
    assert "1 + 1" not in model.prompts[2] and START in model.prompts[2]


def test_after_a_restart_the_tasks_replay_with_no_model_and_the_conversation_goes_on(shell, model, handed):
    model.queue = [{"code": COUNTED}, {"code": "mean * 3"}, "The sum is 13.", "It is a sum.", "Yes."]
    for _ in range(2):
        restart(shell)
        assert [run(shell, cell) for cell in (START, MEAN, "%%scientist What is that?")] == [None] * 3
    assert len(model.requests) == 4 and list(map(sources, handed[2:])) == list(map(sources, handed[:2]))
    run(shell, "%%scientist Sure?")
    assert "The sum is 13." in model.prompts[-1] and "It is a sum." in model.prompts[-1]


@pytest.mark.parametrize("has_store", [True, False])
def test_after_a_restart_the_conversation_is_rebuilt_from_expanded_cells(shell, model, handed, tmp_path, has_store):
    model.queue = [{"code": COUNTED}, "The mean is 4.3.", "Yes."]
    run(shell, MEAN, "task")
    restart(shell)
    if not has_store:
        shutil.rmtree(tmp_path / ".scientist")
    for cell_id, cell in {"a": START, "task": "%%scientist --expanded\nShow the mean.", "b": COUNTED}.items():
        run(shell, cell, cell_id)
    assert run(shell, "%%scientist Sure?", "c") is None
    assert all(each in model.prompts[2] for each in ("Task: Show the mean.", "sum(values)", "4.333"))
    assert ("You answered: The mean is 4.3." in model.prompts[2]) == has_store


def test_a_replay_on_other_data_does_not_repeat_the_old_numbers(shell, model, handed):
    model.queue = [{"code": COUNTED}, "The mean is 4.33."]
    run(shell, MEAN)
    run(shell, "values = [10.0, 20.0]")
    assert run(shell, MEAN) is None and handed[1][-1].source.startswith("The mean is [?].")


@pytest.mark.parametrize("end", ["interrupt", "error", "tries"])
def test_a_task_that_is_stopped_keeps_its_accepted_cells(shell, model, handed, request, end):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def interrupt(_):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return "Late."

    last = {"interrupt": interrupt, "error": Raw(402), "tries": "### redo\nIt is wrong."}[end]
    model.queue = [{"code": "values.append(8)"}, {"code": "values.append(9)"}, last]
    error = run(shell, "%%scientist --tries 1\nAppend.")
    assert isinstance(error, Interrupted if end == "interrupt" else ScientistError) and "are kept" in str(error)
    assert shell.user_ns["values"] == [2, 4, 7, 8] and sources(handed[0]) == ["values.append(8)"]
    restart(shell)
    assert run(shell, START) is None and run(shell, "%%scientist --tries 1\nAppend.") is None
    assert shell.user_ns["values"] == [2, 4, 7, 8]


@pytest.mark.parametrize("reply", ["", "### redo", "```python\nx = [1,", {"code": "1 / 0"}, {"code": "values"}])
def test_a_model_that_repeats_itself_is_stopped(shell, model, handed, reply):
    model.queue = [reply] * 30
    assert isinstance(run(shell, MEAN), ScientistError) and len(model.requests) <= 9


def test_words_alone_do_not_pass_a_check(shell, model, handed):
    model.queue = ["It is done.", {"code": "total = 13"}]
    assert run(shell, '%%scientist --check "assert total == 13"\nAdd.') is None and shell.user_ns["total"] == 13


def test_a_follow_up_sees_the_latest_cells_whole_and_older_ones_cut_short(shell, model, handed):
    for name in ("first", "second", "third"):
        run(shell, "\n".join(f"{name}_{line} = sum(values) + {line}" for line in range(80)))
    run(shell, "%%scientist Now without the outliers.")
    assert all(each in model.prompts[0] for each in ("third_79 =", "second_79 =", "first_0 ="))
    assert "first_79 =" not in model.prompts[0]


def test_an_answer_is_not_replayed_after_another_task_than_it_followed(shell, model, handed):
    model.queue = ["Age matters.", "The old are frail.", "Sex does not.", "The groups are alike."]
    for first in ("Does age matter?", "Does sex matter?", "Does age matter?"):
        restart(shell)
        assert [run(shell, f"%%scientist {each}") for each in (first, "Why is that?")] == [None] * 2
    reasons = [cells[0].source for cells in handed[1::2]]
    assert reasons == ["The old are frail.", "The groups are alike.", "The old are frail."]
    assert len(model.requests) == 4
