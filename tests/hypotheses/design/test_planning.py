"""From a question to a locked plan, with a scripted model."""

import json

import numpy as np
import pandas as pd
import pytest
from support.studies import PENGUINS, results_in, run_in_process

from ai_scientist_nb.errors import BadInput, NeedsPerson
from ai_scientist_nb.hypotheses.design.proposed_plan import NOT_THE_MODELS
from ai_scientist_nb.hypotheses.design.settings_lines import as_lines, fields_in
from ai_scientist_nb.hypotheses.ideas.question import what_is_lacking
from ai_scientist_nb.pipeline.status import answer_of, findings_of
from ai_scientist_nb.stats.methods.registry import methods
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.preparation import DerivedTable
from ai_scientist_nb.study.request import Request

NOTES = "Patients were randomised to an arm. Each row is a different patient. sex: 1 = male, 2 = female. " * 5


def analysis(statement, formula, *settings):
    return {"statement": statement, "formula": formula, "settings": list(settings)}


BY_SEX = analysis("Women score more than men.", "score ~ sex", "direction = women > men")
PLAN = {
    "approach": "Each part of the question is a comparison, or a slope adjusted for age. " * 2,
    "codes": ["sex = {1 = 'men', 2 = 'women'}"],
    "variables": [["name = log_dose", "definition = log(dose)"]],
    "exclusions": [["where = age < 20", "reason = younger than 20"]],
    "analyses": [
        BY_SEX,
        analysis("The drug raises the score.", "score ~ arm + age", "term = arm", "direction = drug > placebo"),
        analysis("The score rises with dose.", "score ~ log_dose", "direction = positive"),
        analysis("Pulse rises with age.", "pulse ~ age", "direction = positive", "alternatives = ['spearman', 'cox']"),
        analysis("The difference in mass between the arms.", "mass ~ arm", "estimate_only = true"),
    ],
    "aims": ["Which shape of curve describes the score best."],
    "labels": ["score = symptom score (points)", "mass = body mass (kg)", "log_dose = log dose", "gone = nothing"],
    "settings": ["protocol.manipulated = ['arm']", "protocol.design = Patients were randomised to an arm."],
}


@pytest.fixture
def patients(tmp_path):
    random = np.random.default_rng(1)
    frame = pd.DataFrame({name: random.normal(70, 9, 120).round(1) for name in ("mass", "pulse", "height", "sleep")})
    frame = frame.assign(sex=random.integers(1, 3, 120), arm=random.choice(["drug", "placebo"], 120))
    frame = frame.assign(age=random.integers(18, 80, 120), dose=random.uniform(1, 9, 120).round(2))
    frame = frame.assign(income=random.normal(30, 5, 120).round(1), score=random.normal(20 + 5 * frame.sex).round(2))
    frame.to_csv(tmp_path / "patients.csv", index=False)
    return frame


@pytest.fixture
def planned(model, patients, tmp_path):
    def run(reply, until="design", data=tmp_path / "patients.csv", notes=NOTES, **settings):
        model.by_key = {"approach": reply, "objections": {"objections": []}} | model.by_key
        (tmp_path / "notes.md").write_text(notes)
        with Request(tmp_path / "s", (str(data),), notes=tmp_path / "notes.md").applied():
            pass
        settings = {"model": "scripted", "base_url": model.url, "effort": "quick", "question": "What helps?"} | settings
        return run_in_process(tmp_path / "s", data=[data], until=until, **settings)

    return run


def tokens(model, study):
    schemas = sum(len(json.dumps(request["response_format"])) for request in model.requests)
    return (schemas + sum(len(call.prompt) + len(call.reply) for call in study.journal.calls())) / 4


def test_one_quick_call_plans_every_part_of_a_question(model, planned, patients):
    study = planned(PLAN, "analysis")
    plan, results = study.load(Lock, layout.LOCK).plan, results_in(study.root)
    assert len(model.requests) == 1 and tokens(model, study) < 4000 and NOTES.strip() in model.prompts[0]
    assert (list(results), plan.tests_corrected_for, plan.aims) == (["H1", "H2", "H3", "H4", "H5"], 4, PLAN["aims"])
    adults = patients[patients.age >= 20]
    assert [group["name"] for group in results["H1"]["groups"]] == ["women", "men"]
    assert results["H1"]["estimate"] == pytest.approx(adults.groupby("sex").score.mean().diff()[2])
    assert plan.hypothesis[3].alternatives == ["spearman"] and plan.protocol.manipulated == ["arm"]
    assert plan.labels == {"score": "symptom score (points)", "mass": "body mass (kg)", "log_dose": "log dose"}

    assert not {"p", "verdict"} & set(results["H5"])
    gap = -adults.groupby("arm").mass.mean().diff()["placebo"]
    size = f"{gap:.1f} kg for drug minus placebo, 95% CI ".replace("-", "−")
    study.path(layout.notebook("analysis")).parent.mkdir(exist_ok=True)
    for name in study.route:
        study.path(layout.notebook(name)).touch()
    assert findings_of(study)[4].report.startswith(size)
    assert answer_of(study).startswith("The data support “Women score more than men” (")
    assert f"was estimated ({size}" in answer_of(study) and f"rests on {len(adults)} observations" in answer_of(study)


def test_a_review_and_a_revision_fit_the_standard_budget(model, planned):
    model.by_key["objections"] = {"objections": [{"hypothesis": "plan", "problem": "Nothing is said of sleep."}]}
    more = PLAN | {"analyses": [*PLAN["analyses"], analysis("Mean sleep.", "sleep ~ 1", "estimate_only = true")]}
    study = planned(lambda prompt: more if "Nothing is said of sleep." in prompt else PLAN, effort="standard")
    assert len(study.load(Lock, layout.LOCK).plan.hypothesis) == 6
    assert len(model.requests) == 3 and tokens(model, study) < 12_000


def test_the_planner_is_told_of_every_method_and_field(model, planned):
    planned(PLAN)
    untold = {"tails", "fallback", "experiment", "exploratory", "imputations", *NOT_THE_MODELS}
    assert [
        name for name in [*methods(), *Hypothesis.model_fields.keys() - untold] if name not in model.prompts[0]
    ] == []


def test_the_faults_of_all_analyses_go_back_together(model, planned):
    wrong = [
        analysis("A.", "scor ~ arm"),
        analysis("B.", "mass ~ arm", "code = print(1)"),
        analysis("Up 37%.", "mass ~ age"),
    ]
    model.queue = [{"analyses": wrong}]
    planned(PLAN)
    faults = model.prompts[1].partition("That cannot be used")[2]
    assert all(said in faults for said in ('H1: "scor" is not a column', "H2: code is not yours", '"37%"'))
    assert len(model.prompts[1]) < len(model.prompts[0]) / 2


def test_statements_that_a_person_has_seen_are_the_ones_planned(model, planned):
    idea = {"statement": "The sexes differ.", "table": "patients", "columns": ["score", "sex"]}
    model.by_key["lacking"] = {"lacking": "", "ideas": [idea]}
    reply = {"analyses": [analysis("Something else.", "score ~ sex")]}
    planned(reply, "ideas")
    assert planned(reply).load(Lock, layout.LOCK).plan.hypothesis[0].statement == "The sexes differ."


def test_a_study_is_called_an_experiment_only_in_the_researchers_words(planned):
    assert not planned(PLAN, notes="Patients chose their arm.").load(Lock, layout.LOCK).plan.protocol.manipulated


def test_a_survey_that_is_declared_for_the_whole_plan_weights_each_analysis(planned, patients):
    reply = {"analyses": [analysis("Mean mass.", "mass ~ 1", "estimate_only = true")]}
    study = planned(reply | {"settings": ["survey.weights = income", "survey.strata = arm"]}, "analysis")
    assert results_in(study.root)["H1"]["estimate"] == pytest.approx(np.average(patients.mass, weights=patients.income))


@pytest.mark.parametrize(
    ("settings", "taken"),
    [
        (["cluster = ward", "test = linear"], {"cluster": "ward"}),
        (["subject = none", "quote = each row is a different patient"], {"subject": "none"}),
        (["subject = none", "quote = the wards do not matter"], None),
    ],
)
def test_the_author_settles_a_doubt_but_waves_none_away_without_the_notes(model, planned, tmp_path, settings, taken):
    random = np.random.default_rng(0)
    ward = random.permutation(np.repeat(range(12), 10))
    frame = pd.DataFrame({"ward": [f"w{n}" for n in ward], "age": random.normal(50, 9, 120).round(1)})
    frame.assign(score=random.normal(random.normal(0, 3, 12)[ward])).to_csv(data := tmp_path / "w.csv", index=False)
    model.by_key["settled"] = {"settled": [{"analysis": "H1", "settings": settings}]}
    reply = {"analyses": [analysis("The score rises with age.", "score ~ age", "direction = positive")]}
    if taken:
        assert taken.items() <= planned(reply, data=data).load(Lock, layout.LOCK).plan.hypothesis[0].plain().items()
    else:
        with pytest.raises(NeedsPerson, match="How do the rows belong together"):
            planned(reply, data=data)
    assert "ward has 12 values" in model.prompts[1]


def test_trials_in_a_file_for_each_participant_need_no_question(model, planned, tmp_path):
    (folder := tmp_path / "trials").mkdir()
    random = np.random.default_rng(0)
    for person in range(12):
        cue = random.permutation(["same", "other"] * 15)
        rt = random.lognormal(random.normal(6, 0.1) + 0.2 * (cue == "other"), 0.1).round()
        trials = pd.DataFrame({"participant": f"p{person}", "cue": cue, "rt": rt, "correct": random.random(30) < 0.9})
        trials.astype({"correct": int}).to_csv(folder / f"p{person}.csv", index=False)
    reply = {
        "variables": [["name = log_rt", "definition = log(rt)"]],
        "exclusions": [["where = correct == 0", "reason = an error"]],
        "tables": [["name = means", "by = ['participant', 'cue']", "summary.mean_rt = mean(rt)"]],
        "analyses": [analysis("A conflict slows.", "log_rt ~ cue + (cue | participant)", "direction = other > same")],
    }
    result = results_in(planned(reply, "analysis", data=folder).root)["H1"]
    assert (result["test"], len(model.requests)) == ("mixed", 1) and result["estimate"] == pytest.approx(0.2, abs=0.03)


def test_a_question_that_the_data_cannot_answer_is_refused(planned):
    with pytest.raises(BadInput, match=r"Nothing records diet.*body_mass_g"):
        planned({"lacking": "Nothing records diet."}, data=PENGUINS)


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("event = 2", "2"),
        ("where = 'a' == site and age >= 18", "'a' == site and age >= 18"),
        ("where=site=='a'", "site=='a'"),
        ('direction = "O\'Neil > b"', "O'Neil > b"),
        ("mu = 0.5", 0.5),
        ("levels = [1, 2]", ["1", "2"]),
        ("assume = either direction", ["either direction"]),
        ("contrast = {low = -1, 'very high' = 1}", {"low": -1, "very high": 1}),
    ],
)
def test_a_setting_is_read_with_or_without_quotation_marks(line, value):
    assert list(fields_in([line], Hypothesis).values()) == [value]


def test_an_object_in_place_of_lines_is_read_alike():
    given = {"name": "t", "by": ["id"], "summary": {"m": "mean(x, where=k == 'a')"}}
    assert fields_in(as_lines(given | {"join": None}), DerivedTable) == given


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("levels = [very low, `a, b`, 'high']", ["very low", "a, b", "high"]),
        ("alternatives = [Surv(t, dead) ~ arm + strata(site), cox]", ["Surv(t, dead) ~ arm + strata(site)", "cox"]),
        ("contrast = {low dose = -1, café = 1.5}", {"low dose": -1, "café": 1.5}),
        ("where = [a, b]", "[a, b]"),
    ],
)
def test_the_items_of_a_setting_need_no_quotation_marks(line, value):
    assert fields_in([line], Hypothesis) == {line.split()[0]: value}


def test_a_long_note_on_what_the_data_lack_ends_at_a_sentence_or_a_word():
    assert what_is_lacking("There is no\nmeasure of learning. " * 40).endswith("no measure of learning")
    assert what_is_lacking("unmeasured " * 90).endswith(" unmeasured")
