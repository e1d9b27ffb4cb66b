import signal
import subprocess
import sys
import threading
from dataclasses import replace

import pytest
from support.planted import DRAWING
from support.scripted import Raw

import ai_scientist_nb as scientist
from ai_scientist_nb.agents.tasks import marked_expanded, task_in
from ai_scientist_nb.errors import BadInput, NeedsPerson
from ai_scientist_nb.jupyter.in_kernel import Interrupted
from ai_scientist_nb.jupyter.session import SESSION

START = """
import numpy as np, pandas as pd
from types import SimpleNamespace
table = pd.DataFrame({"x": [1.0, 2.0, 3.0], "group": ["a", "a", "b"]})
alias, nested, array, box = table, {"rows": [[1], [2]], "table": table}, np.arange(3), SimpleNamespace(n=1)
rng = np.random.default_rng(0)
def spoil(): nested["rows"][1].clear()
"""


def run(shell, cell):
    return shell.run_cell(cell, store_history=True).error_in_exec


def answers(monkeypatch, *replies):
    monkeypatch.delenv("SCIENTIST_ALLOW_UNSANDBOXED")
    waiting = list(replies)
    monkeypatch.setattr("builtins.input", lambda _: waiting.pop(0))


@pytest.mark.parametrize(
    "harm",
    [
        "table.loc[0, 'x'] = 99; table['new'] = 1",
        "table.drop(index=0, inplace=True); del alias",
        "nested['table'].rename(columns={'x': 'y'}, inplace=True); nested['rows'][0].append(5)",
        "array += 7; box.n = 2; box.m = 3; rng.random(); left_over = 1",
        "spoil()",
    ],
)
def test_a_failed_try_leaves_the_variables_as_they_were(shell, model, capsys, harm):
    run(shell, START)
    model.queue = [{"code": f"{harm}\n1 / 0"}, {"code": "total = table.x.sum()"}]
    assert run(shell, "%%scientist\nAdd up x.") is None
    names = shell.user_ns
    assert names["total"] == 6 and names["table"].to_dict("list") == {"x": [1, 2, 3], "group": ["a", "a", "b"]}
    assert names["alias"] is names["table"] is names["nested"]["table"] and names["nested"]["rows"] == [[1], [2]]
    assert list(names["array"]) == [0, 1, 2] and vars(names["box"]) == {"n": 1} and "left_over" not in names
    assert names["rng"].random() == names["np"].random.default_rng(0).random()
    assert "ZeroDivisionError" in model.prompts[1] and "Not undone" not in capsys.readouterr().out


def test_what_cannot_be_undone_is_said(shell, model, capsys):
    run(shell, "import io\nstream = io.StringIO('abc')")
    model.queue = [{"code": "stream.read()\nopen('out.txt', 'w').close()\n1 / 0"}, {"code": "x = 1"}]
    run(shell, "%%scientist\nAnything.")
    (line,) = (line for line in capsys.readouterr().out.splitlines() if line.startswith("Not undone"))
    assert "stream (StringIO)" in line and "out.txt" in line


@pytest.mark.parametrize("moment", ["writing", "running", "critiquing"])
def test_an_interrupt_at_any_step_restores_the_variables(shell, model, moment, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts by ignoring it.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def interrupt(_):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return "Late."

    run(shell, "values = [1]")
    code = "values.append(2)" + "\nraise KeyboardInterrupt" * (moment == "running")
    model.queue = [interrupt] if moment == "writing" else [{"code": code}, interrupt]
    assert isinstance(run(shell, "%%scientist\nAppend."), Interrupted)
    assert shell.user_ns["values"] == [1]


def test_nothing_is_asked_or_run_without_consent_which_is_asked_once(shell, model, monkeypatch):
    answers(monkeypatch, "no", "yes")
    model.by_key["code"] = {"code": "x = 1"}
    assert isinstance(run(shell, "%%scientist\nFirst."), NeedsPerson) and not model.requests
    assert run(shell, "%%scientist\nFirst.") is None and run(shell, "%%scientist\nSecond.") is None


def test_each_cell_can_be_seen_first_and_sent_back(shell, model, monkeypatch, capsys):
    answers(monkeypatch, "each", "Use the median", "yes")
    model.queue = [{"code": "open('ran', 'w').close()"}, {"code": "middle = 2"}]
    assert run(shell, "%%scientist\nAverage.") is None
    assert "open('ran'" in capsys.readouterr().out and not (SESSION.context().folder / "ran").exists()
    assert "Use the median" in model.prompts[1] and shell.user_ns["middle"] == 2


def test_a_remark_is_in_every_later_request_and_costs_no_try(shell, model, monkeypatch):
    answers(monkeypatch, "Use the median", "yes", "yes")
    run(shell, "%scientist confirm each")
    model.queue = [{"code": "middle = 'mean'"}, {"code": "middle = medain"}, {"code": "middle = 'median'"}]
    assert run(shell, "%%scientist --tries 2\nAverage.") is None and shell.user_ns["middle"] == "median"
    assert ["Use the median" in prompt for prompt in model.prompts] == [False, True, True, True]
    assert "as a sceptic" in model.prompts[3]


def test_braces_in_a_check_are_code(shell, model):
    run(shell, "n = 7")
    model.queue = [{"code": "found = 7"}, {"code": "found = {n}"}]
    assert run(shell, '%%scientist --check "assert found == {n}"\nMake the set.') is None
    assert shell.user_ns["found"] == {7} and "AssertionError" in model.prompts[1]


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("%%scientist Show the mean", "Show the mean"),
        ("%%scientist --tries 2 What's the mean?\n", "What's the mean?"),
        ('%%scientist --check "x == 1" Show the "mean"', 'Show the "mean"'),
        ("%%scientist Show the mean\nof each group.", "Show the mean\nof each group."),
    ],
)
def test_a_task_may_start_on_the_first_line(shell, model, cell, words):
    model.queue = [{"code": "x = 1"}]
    assert run(shell, cell) is None and f"The task now:\n{words}\n" in model.prompts[1]
    assert task_in(marked_expanded(cell)) == replace(task_in(cell), expanded=True)


@pytest.mark.parametrize("cell", ["%%scientist", "%%scientist Show it --again", "%%scientist --check assert x\nDo."])
def test_a_task_that_cannot_be_read_gets_a_message(shell, model, cell):
    assert isinstance(run(shell, cell), BadInput) and not model.requests


def test_the_prompt_holds_codebooks_and_accepted_code_but_no_rows_and_does_not_grow(shell, model):
    run(shell, START + "secret = 'hunter2'\ntable['note'] = ['my first remark', 'another', 'a third']")
    for number in range(60):
        model.queue = [{"code": f"table_{number} = table.assign(added_{number}=table.x * {number})"}]
        assert run(shell, f"%%scientist\nStep {number}.") is None
    first, second, *_ = prompts = model.prompts[::2]
    assert "3 rows" in first and "hunter2" not in first and "first remark" not in first
    assert "table_0 = table.assign" in second and "table_58 = table.assign" in prompts[-1]
    assert max(map(len, prompts[50:])) < 1.1 * max(map(len, prompts[40:50])) < 10_000


def test_two_cells_with_the_same_words_each_replay_their_own_code_with_no_model(shell, model, monkeypatch):
    cells = [f"%%scientist\n{words}" for words in ("Start.", "Go on.", "Turn.", "Go on.")]
    for cell, code in zip(cells, ("n = 1", "n += 2", "n = -n", "n *= 10"), strict=True):
        model.queue = [{"code": code}]
        run(shell, cell)
    SESSION.__init__()
    monkeypatch.setenv("SCIENTIST_MODEL", "none")
    del shell.user_ns["n"]
    assert [run(shell, cell) for cell in cells] == [None] * 4 and shell.user_ns["n"] == -30
    assert isinstance(run(shell, "%%scientist --again\nStart."), BadInput)


def test_again_asks_afresh(shell, model):
    for number, options in enumerate(("", "--again")):
        model.queue = [{"code": f"print({number})"}]
        run(shell, f"%%scientist {options}\nPrint.")
    assert "print(1)" in model.prompts[-1]


def test_the_critic_sees_figures_unless_it_cannot(shell, model):
    shell.display_formatter.active_types = shell.display_formatter.format_types
    model.queue = [{"code": DRAWING.format("['Mass', 'Length'], [1, 2]")}, Raw(400, "does not support image input")]
    assert run(shell, "%%scientist\nDraw.") is None
    assert [len(images) for images in model.images] == [0, 1, 0]


def test_fix_mends_the_last_failure_even_with_a_magic_in_it(shell, model):
    assert run(shell, "%scientist fix") is None and not model.requests
    run(shell, "%pwd\nvalues = [1, 2]\ntotal = sum(valeus)")
    model.queue = [{"code": "%pwd\nvalues = [1, 2]\ntotal = sum(values)"}]
    assert run(shell, "%scientist fix") is None
    assert shell.user_ns["total"] == 3 and "NameError" in model.prompts[0]


def test_explain_and_critique_see_the_output_and_show_the_reply_as_text(shell, model):
    run(shell, START)
    run(shell, "print('mean', table.x.mean())")
    model.by_key["steps"] = {"steps": ["<img src=x onerror=alert(1)>"], "statistics": ""}
    model.by_key["faults"] = {"faults": [{"about": "statistics", "problem": "<b>Rows repeat.", "remedy": "Average."}]}
    assert "&lt;img" in scientist.explain()._repr_html_() and "&lt;b&gt;Rows" in scientist.critique()._repr_html_()
    assert all("mean 2.0" in prompt and "3 rows" in prompt for prompt in model.prompts)
    assert isinstance(run(shell, "%scientist explain 99"), BadInput)


def test_a_typed_key_reaches_the_model_and_no_file(shell, model, monkeypatch, tmp_path):
    monkeypatch.setenv("SCIENTIST_API_KEY", "")
    monkeypatch.setattr("getpass.getpass", lambda _: "typed-secret-key")
    model.by_key["code"] = {"code": "x = 1"}
    assert run(shell, f"%scientist model other --base-url {model.url} --key") is None
    run(shell, "%%scientist\nAnything.")
    assert model.requests[0]["model"] == "other" and model.keys[0] == "Bearer typed-secret-key"
    assert not any(b"typed-secret" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert "prompt +" in repr(scientist.cost())
    run(shell, f"%scientist model third --base-url {model.url}")
    run(shell, "%%scientist\nAnything else.")
    assert model.requests[-1]["model"] == "third" and "typed" not in model.keys[-1]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("%scientist cr", "critique"), ("%scientist stage an", "analysis"), ("%scientist start --pau", "--pause-after")],
)
def test_tab_completes_commands_stages_and_options(shell, typed, offered):
    from IPython.core.completer import provisionalcompleter

    shell.Completer.use_jedi = False
    with provisionalcompleter():
        completed = [typed[: each.start] + each.text for each in shell.Completer.completions(typed, len(typed))]
    assert f"{typed.rpartition(' ')[0]} {offered}" in completed


@pytest.mark.parametrize("line", ["%scientist nonsense", '%scientist guide "it', "%scientist status"])
def test_a_bad_command_gets_a_message(shell, line):
    assert isinstance(run(shell, line), BadInput)


def test_loading_the_extension_imports_nothing_heavy():
    script = """
import sys, IPython
IPython.InteractiveShell.instance().run_line_magic("load_ext", "ai_scientist_nb")
print(sorted({"numpy", "pandas", "pydantic", "openai", "ipywidgets", "nbformat"} & set(sys.modules)))"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.strip() == "[]"


def test_names_that_a_try_prints_are_masked_for_the_critic(shell, model):
    run(shell, "import pandas as pd\npeople = pd.DataFrame({'full_name': ['Ada Quill', 'Bo Marsh'], 'age': [31, 47]})")
    model.queue = [{"code": "print(people)"}]
    assert run(shell, "%%scientist\nShow them.") is None
    assert "47" in model.prompts[1].partition("Output")[2] and "Quill" not in "".join(model.prompts)


def test_the_library_takes_a_file_and_answers_from_it(shell, monkeypatch, tmp_path):
    monkeypatch.setenv("SCIENTIST_OFFLINE", "1")
    entry = "@article{a, title={Naps and recall}, author={Doe, J.}, year=2020, abstract={A nap aids recall of words.}}"
    (tmp_path / "mine.bib").write_text(entry)
    assert run(shell, "%scientist model none") is None and run(shell, "%scientist library add mine.bib") is None
    assert "A nap aids recall" in repr(shell.run_cell("%scientist library ask What's a nap good for").result)
