import csv
import json
import shlex
import zipfile

import nbformat
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from scipy import stats
from support.asking import COLUMN, STOP, asking_study
from support.cluster import running_cluster
from support.studies import PENGUINS, command, replace_in, results_in, run_cells, run_in_process, scientist

from ai_scientist_nb.cli.main import scientist as commands
from ai_scientist_nb.errors import BadInput, NeedsPerson
from ai_scientist_nb.jupyter.conversation import Conversation
from ai_scientist_nb.jupyter.served import Action, Served
from ai_scientist_nb.jupyter.studies import OpenStudy
from ai_scientist_nb.pipeline import background, pauses
from ai_scientist_nb.pipeline.campaign import Campaign
from ai_scientist_nb.pipeline.overview import overview_of
from ai_scientist_nb.study import answers, layout
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.request import Request
from ai_scientist_nb.study.shipped import shipped

OPENING = ("intake", "literature", "ideas", "design")


@pytest.fixture
def study(tmp_path):
    study = asking_study(tmp_path / "it's mine")
    with pytest.raises(NeedsPerson):
        run_cells(study, OPENING)
    return study


@pytest.fixture
def started(monkeypatch):
    """The jobs that would have been started."""
    jobs = []
    monkeypatch.setattr(background, "start", lambda job, environment=None: jobs.append(job))
    return jobs


def terminal(*arguments):
    return CliRunner().invoke(commands, list(map(str, arguments)))


def commands_in(text):
    return [shlex.split(line) for line in text.splitlines() if line.strip().startswith("scientist answer")]


def test_status_gives_a_command_for_each_option_and_then_the_answer_given(study):
    shown = terminal("status", study.root).output
    assert shown.startswith("Are male penguins heavier") and COLUMN in shown
    assert [line[3] for line in commands_in(shown)] == ["Q1=a", "Q1=b", "Q1=c", "Q2=a", "Q2=b", "Q2=c"]
    assert terminal(*commands_in(shown)[0][1:]).exit_code == 3
    shown = terminal("status", study.root).output
    assert 'Q1. What does 3750 stand for? a) A missing value [reading.missing = ["3750"]]' in shown
    assert "or Q1=b: A <b>real</b> value" in shown
    assert [line[3] for line in commands_in(shown)] == ["Q2=a", "Q2=b", "Q2=c"]


def test_an_answer_that_is_taken_out_of_the_settings_is_not_shown_and_is_asked_for_again(study):
    answers.answer(study, {"Q1": "a", "Q2": "b"})
    replace_in(study.path(layout.SETTINGS), '"3750"', "")
    assert [line.id for line in overview_of(study).answers] == ["Q2"]
    with pytest.raises(NeedsPerson):
        run_cells(study, OPENING)
    assert [line.id for line in overview_of(study).questions] == ["Q1"]


def test_an_answer_about_a_file_that_changes_after_the_results_is_a_deviation(study):
    for letter in "ab":
        answers.answer(study, {"Q1": letter, "Q2": "b"})
        run_cells(study, (*OPENING, "prepare", "analysis"))
    (deviation,) = study.load(Lock, layout.LOCK).deviations()
    assert 'stand for?") changed from "A missing value" to "A <b>real</b> value", after results were' in deviation


@pytest.mark.parametrize("words", [["approve"], ["guide", "It is missing."]])
def test_approval_and_guidance_say_how_to_answer_instead(study, words):
    done = terminal(words[0], study.root, *words[1:])
    assert done.exit_code == 2 and "does not answer a question" in done.output and len(commands_in(done.output)) == 6


@pytest.mark.parametrize("choices", ["a", "Q1=a b", "Q1=a Q1=b", "Q1=a Q2=z", "Q1=a Q9=a", "Q1="])
def test_a_mistaken_answer_stores_nothing(study, choices):
    before = study.text("study.toml"), answers.questions_of(study)
    assert terminal("answer", study.root, *choices.split()).exit_code == 2
    assert (study.text("study.toml"), answers.questions_of(study)) == before


def test_the_server_resumes_only_once_none_is_open_and_no_further_than_was_asked(study, started):
    with study.changing_state() as state:
        state.until = "design"
    served = Served(study.root.parent)
    served.act(study, Action(action="answer", answers={"Q1": "b"}))
    overview = served.overview(study)
    assert (overview.state, [q.id for q in overview.questions], started) == ("waiting", ["Q2"], [])
    assert [option.is_chosen for option in overview.answers[0].options] == [False, True, False]
    served.act(study, Action(action="resume"))
    served.act(study, Action(action="answer", answers={"Q2": "a"}))
    assert [job.until for job in started] == ["design", "design"]
    assert (study.settings.reading.not_missing, study.settings.reading.missing) == (["3750"], ["-99"])


def test_an_option_that_stops_shows_its_reason_and_leaves_the_question_open(study, started):
    served = Served(study.root.parent)
    served.act(study, Action(action="answer", answers={"Q1": "c", "Q2": "a"}))
    assert [(q.id, q.stop) for q in served.overview(study).questions] == [("Q1", STOP)] and not started
    with pytest.raises(NeedsPerson, match="cannot be pooled"):
        run_cells(study, OPENING)
    assert STOP in terminal("status", study.root).output
    served.act(study, Action(action="answer", answers={"Q1": "a"}))
    assert len(started) == 1


def test_questions_lapse_once_their_stage_has_finished_or_is_run_again(study):
    with study.changing_state() as state:
        state.finished["design"] = state.finished["ideas"]
    assert overview_of(study).state == "unfinished" and not commands_in(terminal("status", study.root).output)
    study.reopen("design")
    with pytest.raises(BadInput), pauses.attended(study, "design"):
        raise BadInput("The plan now has a mistake.")
    assert not overview_of(study).questions


def test_the_chat_keeps_values_as_text_and_takes_a_short_reply(study, started):
    chat = Conversation(Served(study.root.parent), study.root.parent)
    parsed = MarkdownIt().parse(chat.reply("status"))
    assert COLUMN in "".join(part.content for block in parsed for part in block.children or [] if part.type == "text")
    assert chat.asked == ["Q1", "Q2"] and chat.expects_news
    assert "does not answer" in chat.reply("approve") and "Choose from a, b, c" in chat.reply("Q1=x")
    assert "`Q2=b`" in chat.reply("q1 = A") and chat.asked == ["Q2"] and not started
    chat.reply("answer Q2=b")
    assert len(started) == 1 and study.settings.reading.missing == ["3750"]


def test_python_lists_questions_and_stops_while_one_is_open(study):
    handle = OpenStudy(study)
    assert handle.questions["Q2"].options[0].setting == {"reading": {"missing": ["-99"]}}
    for html in (handle._repr_html_(), handle.questions["Q1"]._repr_html_()):
        assert "&lt;img src=x&gt;" in html and "<b>real" not in html and "%scientist answer Q1=b" in html
    with pytest.raises(NeedsPerson) as stopped:
        handle.answer(Q1="a")
    assert str(stopped.value) == repr(handle.questions["Q2"]) and list(handle.questions) == ["Q2"]


def test_a_campaign_does_not_ask_again_about_the_same_data(study, tmp_path):
    answers.answer(study, {"Q1": "a", "Q2": "b"})
    (tmp_path / "c").mkdir()
    (tmp_path / "c/campaign.toml").touch()
    study.root.rename(tmp_path / "c/study-1")
    shared = Request(tmp_path / "c", (str(PENGUINS),), settings={"model": "none"})
    _, second = Campaign(shared, 2, plans=(tmp_path / "asking.toml",) * 2).requests()
    assert second.resulting_settings().reading.missing == ["3750"]
    with Request(second.folder, second.data, settings=second.settings, files=second.files).applied() as later:
        assert answers.stated(later) == ["3750 was lost."]


@pytest.mark.heavy
def test_a_stage_under_papermill_asks_about_counts_and_the_answered_study_verifies_and_exports(tmp_path):
    (data := tmp_path / "salbe.csv").write_text(
        "Arm,Heilung,Zahl\nSalbe,ja,31\nSalbe,nein,19\nGel,ja,18\nGel,nein,32\n"
    )
    plan = '[[hypothesis]]\nid = "H1"\nstatement = "Healing differs by arm."\nformula = "Heilung ~ Arm"\n'
    study = run_in_process(tmp_path / "s", plan + 'test = "chi_square"', (data,), until="ideas")
    with study.changing_state() as state:
        state.until = None  # So that the answer takes it to the end.
    done = command("papermill", shipped(layout.stage_template("design")), "out.ipynb", "-p", "study", "s", cwd=tmp_path)
    assert done.returncode == 1 and "NeedsPerson: The study needs an answer" in done.output
    done = scientist(*commands_in(done.output)[0][1:])
    assert done.returncode == 0, done.output
    expected = stats.chi2_contingency([[31, 19], [18, 32]])
    assert results_in(study.root)["H1"]["p"] == pytest.approx(expected.pvalue)
    assert answers.standing(study)[0].chosen.stated in study.text(layout.MANUSCRIPT)
    assert scientist("export", study.root).returncode == 0  # It verifies its copy.
    assert f"s/{layout.QUESTIONS}" in zipfile.ZipFile(tmp_path / "s.zip").namelist()


@pytest.mark.heavy
def test_an_unattended_notebook_stops_with_the_terminals_text_and_goes_on_with_answers(tmp_path):
    study = asking_study(tmp_path / "s")

    def execute(code):
        cell = nbformat.v4.new_code_cell(f"import ai_scientist_nb as scientist\n{code}")
        nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "in.ipynb")
        return command("papermill", "in.ipynb", "out.ipynb", "-k", "python3", "-l", "python", cwd=tmp_path)

    assert execute("scientist.open_study('s').run(until='analysis')").returncode == 1
    cells = json.loads((tmp_path / "out.ipynb").read_text())["cells"]
    (error,) = (output for cell in cells for output in cell.get("outputs", []) if "evalue" in output)
    done = scientist("run", "--out", "s", "--until", "analysis", cwd=tmp_path)
    assert done.returncode == 3 and error["evalue"] in done.output and len(commands_in(error["evalue"])) == 6
    done = execute("scientist.open_study('s').answer(Q1='a', Q2='b')")
    assert done.returncode == 0, done.output
    assert results_in(study.root)["H1"]["n"] == 328 and "manuscript" not in study.state.finished


@pytest.mark.heavy
@pytest.mark.parametrize("on_cluster", [False, True])
def test_a_batch_marks_a_study_as_waiting_and_goes_on_after_the_answer(tmp_path, on_cluster):
    study = asking_study(tmp_path / "my studies/mass")
    (tmp_path / "many.csv").write_text("name,data\nmass,example:penguins\n")

    def run(*flags):
        flags = ["--out", "my studies", "--model", "none", "--offline", "--until", "analysis", *flags]
        done = scientist("batch", "many.csv", *flags, cwd=tmp_path)
        assert ("(on first)" in done.output) == on_cluster, done.output
        with (tmp_path / "my studies/summary.csv").open(encoding="utf-8-sig") as summary:
            return done.returncode, *csv.DictReader(summary)

    def ask_and_answer(*flags):
        status, row = run(*flags)
        assert (status, row["status"]) == (3, "waiting") and COLUMN in row["problem"]
        assert terminal(*commands_in(row["problem"])[0][1:], "Q2=a", "--no-run").exit_code == 0
        assert not study.has("results.json")
        status, row = run(*flags)
        assert (status, row["status"], row["problem"], row["n"]) == (0, "finished", "", "328")

    if on_cluster:
        with running_cluster(tmp_path, ["first"]) as cluster:
            ask_and_answer("--scheduler", cluster.address)
    else:
        ask_and_answer()
