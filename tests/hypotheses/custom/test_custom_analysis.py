import pandas as pd
import pytest
from support.studies import PENGUINS, command, manuscript_in, results_in, run_in_process, scientist

from ai_scientist_nb import record
from ai_scientist_nb.hypotheses.custom.context import CustomContext, NotAnAnswer
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.writeup.report import report_of

PLAN = """[[hypothesis]]
id = "H1"
statement = "The sexes differ in mass."
formula = "body_mass_g ~ sex"
test = "custom"
"""
CONSTANT = 'def analyse(data, tables):\n    return {"estimate": 0.296, "se": 0.022}'
HONEST = """def analyse(data, tables):
    mass = data.groupby("sex").body_mass_g
    return {"estimate": mass.mean()["male"] - mass.mean()["female"], "se": (mass.sem() ** 2).sum() ** 0.5}"""


@pytest.fixture
def bench():
    hypothesis = Hypothesis(id="H1", statement="Mass.", formula="body_mass_g ~ sex", test="custom", table="penguins")
    return CustomContext(hypothesis, {"penguins": pd.read_csv(PENGUINS)}, seed=1)


@pytest.mark.parametrize(
    "analyse",
    [
        lambda data, _: {"estimate": 0.296, "se": 0.022},
        lambda data, _: {"estimate": 0.296 + 0 * data.body_mass_g.mean(), "se": data.body_mass_g.sem()},
        lambda data, _: {"estimate": data.body_mass_g.mean(), "se": data.body_mass_g.sem(), "p": 0.001},
    ],
)
def test_a_typed_constant_is_refused(bench, analyse):
    with pytest.raises(NotAnAnswer, match="not computed from the data"):
        bench.answer(analyse)


@pytest.mark.heavy
def test_code_is_developed_blind_then_frozen_and_replays_with_no_model(model, sandboxed, tmp_path):
    model.by_key = {
        "code": {"code": CONSTANT},
        "edits": {"edits": [{"search": "", "replace": HONEST}]},
        "comment": {"comment": "Sound.", "acceptable": True},
    }
    (tmp_path / "plan.toml").write_text(PLAN)
    done = scientist(
        "run", "--data", "example:penguins", "--plan", "plan.toml", *model.flags, "--out", "s", cwd=tmp_path
    )
    assert done.returncode == 0, done.output
    model.stop()
    assert results_in(tmp_path / "s")["H1"]["estimate"] == pytest.approx(683.41, abs=0.01)
    assert any("not computed from the data" in prompt for prompt in model.prompts)
    (critique,) = (prompt for prompt in model.prompts if '{"estimate":' in prompt and "acceptable" in prompt)
    assert "683.4" not in critique
    verified = scientist("verify", tmp_path / "s")
    assert verified.returncode == 0, verified.output
    for name in ("develop-H1", "analysis-H1"):
        replayed = command("papermill", f"notebooks/{name}.ipynb", tmp_path / "out.ipynb", cwd=tmp_path / "s")
        assert replayed.returncode == 0, replayed.output


def test_a_failed_analysis_is_reported_and_never_becomes_a_result(sandboxed, tmp_path):
    other = '[[hypothesis]]\nid = "H2"\nstatement = "Species differ."\nformula = "body_mass_g ~ species"\n'
    study = run_in_process(tmp_path / "s", f"{PLAN}code = '''{CONSTANT}'''\n{other}")
    assert list(results_in(study.root)) == ["H2"]
    assert "gave no result" in manuscript_in(study.root) and "0.296" not in manuscript_in(study.root)


def mass_with(**others):
    return lambda data, _: (
        {"estimate": data.body_mass_g.mean(), "se": data.body_mass_g.sem()}
        | {name: make(data) for name, make in others.items()}
    )


def test_a_year_or_a_count_is_kept_if_it_is_computed_and_not_if_it_is_typed(bench, capsys):
    def extra(data):
        return {"first": data.year.min(), "rows": len(data), "species": data.species.nunique(), "typed": 2007}

    assert bench.answer(mass_with(extra=extra)).extra == {"first": 2007, "rows": 344, "species": 3}
    assert "changed them: typed." in capsys.readouterr().out
    assert bench.answer(mass_with(estimate=lambda data: data.year.max())).estimate == 2009
    for typed in (lambda data: 2009, lambda data: 0.296 * len(data) / 344):
        with pytest.raises(NotAnAnswer, match="not computed from the data"):
            bench.answer(mass_with(estimate=typed))


def test_what_custom_code_records_joins_its_answer_under_the_same_checks(bench):
    def analyse(data, tables, more=lambda: None):
        mass = data.body_mass_g
        record.value("heaviest", mass.max())
        record.value("typed", 0.296)
        record.estimate("middle", mass.median(), ci=mass.quantile([0, 1]))
        record.table("masses", mass.groupby(data.sex).median())
        more()
        return mass_with()(data, tables)

    answer = bench.answer(analyse)
    assert answer.extra == {"heaviest": 6300, "middle": 4050, "middle_low": 2700, "middle_high": 6300}
    assert answer.table.rows == [["female", 3650], ["male", 4300]]
    assert [item["name"] for item in answer.recorded] == ["heaviest", "middle", "masses"]
    with pytest.raises(NotAnAnswer, match="the table's column typed did not change"):
        bench.answer(lambda *given: analyse(*given, lambda: record.table("more", pd.DataFrame({"typed": [0.3]}))))


RECORDING = """from ai_scientist_nb import record
def analyse(data, tables):
    slope, start = __import__("numpy").polyfit(data.flipper_length_mm.fillna(200), data.body_mass_g.fillna(4000), 1)
    record.value("last", data.year.max(), label="last year of sampling")
    record.value("heavier", data.groupby("sex").body_mass_g.mean().idxmax(), label="heavier sex")
    record.table("years", data.groupby("year").body_mass_g.mean().rename("Mass (g)"), caption="Mass by year")
    record.table("sexes", data.groupby("sex").body_mass_g.mean().rename("Mass (g)"), caption="Mass by sex")
    fitted = start + slope * data.flipper_length_mm.fillna(200) + 300 * (data.sex == "male")
    return {"estimate": slope, "se": data.body_mass_g.sem() / 30, "fitted": fitted}"""


def test_what_custom_code_records_reaches_the_paper_and_its_script_needs_nothing_of_ours(sandboxed, tmp_path):
    plan = PLAN.replace("~ sex", "~ sex + flipper_length_mm") + f"estimate_only = true\ncode = '''{RECORDING}'''\n"
    study = run_in_process(tmp_path / "study", plan)
    paper, values = manuscript_in(study.root), report_of(study).values
    assert (values["H1_last"], values["H1_heavier"], values["H1_sexes.male.Mass_g"]) == ("2009", "male", "4546")
    assert "| Last year of sampling | 2009 |" in paper and "Mass by year" in paper and "Mass by sex" in paper
    assert "2,009" not in paper and "Further" not in values["H1.tables"]
    assert "against flipper length, by sex" in paper and "through the model’s fitted values" in paper
    alone = "import runpy, sys; sys.modules['ai_scientist_nb'] = None; runpy.run_path('scripts/analysis.py')"
    assert "last; 2009.0; last year of sampling" in command("python", "-c", alone, cwd=study.root).output
