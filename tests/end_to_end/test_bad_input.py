import pytest
from support.studies import PLAN, scientist

NO_MODEL = ["--model", "none", "--plan", "plan.toml"]


@pytest.mark.parametrize(
    ("arguments", "plan", "said"),
    [
        (["--data", "absent.csv", *NO_MODEL], PLAN, "no file absent.csv"),
        (["--data", "empty.csv", *NO_MODEL], PLAN, "empty.csv is empty"),
        (["--data", "example:penguins", *NO_MODEL], PLAN.replace("mass_g", "mas"), 'did you mean "body_mass_g"'),
        (["--data", "example:penguins", *NO_MODEL], "alpah = 0.01\n" + PLAN, 'did you mean "alpha"'),
        (["--data", "example:penguins", *NO_MODEL, "--until", "analyse"], PLAN, 'did you mean "analysis"'),
        (["Why?", "--data", "example:penguins", "--model", "none"], PLAN, "--plan"),
        (["Why?", "--data", "example:penguins", "--model", "gpt-9"], PLAN, "OPENAI_API_KEY"),
        (["Why?"], PLAN, "--data"),
        ([], PLAN, "no study in study"),
        (["Why", "not?", "--data", "example:penguins"], PLAN, "in quotes"),
        (["--data", "", *NO_MODEL], PLAN, "empty path"),
        (["Why?", "--data", "example:penguins", "--model", "x", "--base-url", "http://localhost:port"], PLAN, "like"),
        (["Why?", "--data", "example:penguins", "--model", "x", "--base-url", "http://a:b@localhost"], PLAN, "stored"),
        (["Why?", "--data", "example:penguins", "--online", "--offline"], PLAN, "contradict"),
    ],
)
def test_bad_input_gets_a_short_message_and_status_2(tmp_path, arguments, plan, said):
    (tmp_path / "plan.toml").write_text(plan)
    (tmp_path / "empty.csv").touch()
    done = scientist("run", *arguments, "--out", "study", cwd=tmp_path)
    assert done.returncode == 2 and said in done.stderr, done.output
    assert "Traceback" not in done.output and len(done.stderr) < 500


def test_a_traceback_is_shown_on_request(tmp_path):
    assert "Traceback" in scientist("status", tmp_path, "--traceback").stderr
