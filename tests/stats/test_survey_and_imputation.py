"""Design-based analyses against R's survey 4.1, multiple imputation against mice 3.15, and what neither can take."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.needs import shared
from support.studies import run_in_process

from ai_scientist_nb import testing
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.hypotheses.report.values import study_values
from ai_scientist_nb.stats.codegen.sampling_recipes import imputations, rubins_rules, survey_means
from ai_scientist_nb.stats.methods import CannotTest, MethodExample
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.study.plan import Plan

NHANES = {"weights": "WTMEC2YR", "strata": "SDMVSTRA", "cluster": "SDMVPSU"}
OZONE = "Ozone ~ Solar.R + Wind + Temp"
IMPUTE = {"missing": "impute", "imputations": 10}


def data(name):
    table = pd.read_csv(shared(f"data/r-reference/{name}.csv"))
    return table.astype(dict.fromkeys(table.select_dtypes("number"), float))


def like(*values):
    return approx(values, rel=1e-4)


@pytest.fixture
def gappy(trials):
    return trials.assign(y=trials.y.mask(trials.index % 5 == 0), x=trials.x.mask(trials.index % 7 == 0))


def test_a_surveys_regression_is_svyglm(run):
    found = run(data("nhanes"), "HI_CHOL ~ RIAGENDR", direction="positive", survey=NHANES)
    assert (found.test, found.df) == ("logistic", [15])
    assert (found.estimate, found.se, found.p) == like(0.2255556, 0.0771799, 0.0105048)
    assert [group.proportion for group in found.groups] == like(0.123073463, 0.100724769)
    # regTermTest's F, with Korn and Graubard's factor for 3 coefficients and 16 degrees of freedom.
    several = run(data("nhanes"), "HI_CHOL ~ factor(race)", survey=NHANES)
    assert (several.statistic, *several.df) == like(5.44737583 * 14 / 16, 3, 14)


@pytest.mark.parametrize("test", [None, "linear"])
def test_a_surveys_proportion_or_mean_is_svymean(run, test):
    found = run(data("nhanes"), "HI_CHOL ~ 1", test=test, mu=0.11, survey=NHANES)
    assert (found.estimate, found.se, *found.df) == like(0.1121430, 0.0054458, 16)
    assert (found.p, found.extra["design_effect"]) == approx((0.70, 2.33673), abs=0.005)


def test_the_groups_means_are_svyby():
    table = data("nhanes")
    found = survey_means(table.HI_CHOL, table.RIAGENDR, table.WTMEC2YR, table.SDMVSTRA, table.SDMVPSU)
    assert (*found["mean"], *found.se) == like(0.100724769, 0.123073463, 0.0068345096, 0.00646060526)


def test_a_lonely_unit_is_adjusted_for_and_counted(run):
    table = data("nhanes").query("not (SDMVSTRA == 83 and SDMVPSU == 2)")
    found = run(table, "HI_CHOL ~ 1", survey=NHANES)
    assert (found.se, found.extra["lonely_strata"]) == like(0.00582948539, 1)


def test_a_filter_an_exclusion_and_a_table_of_some_rows_are_all_domains(tmp_path):
    hypothesis = '[[hypothesis]]\nid = "{}"\nstatement = "Some have it."\nformula = "HI_CHOL ~ 1"\nmu = 0.1\n{}\n'
    plan = "\n".join(["[survey]", *(f'{field} = "{name}"' for field, name in NHANES.items()), ""])
    plan += '[[exclusion]]\nwhere = "race != 4"\nreason = "another group"\ntable = "nhanes"\n'
    plan += '[[table]]\nname = "old"\nwhere = "agecat == \'(59,Inf]\'"\n'
    plan += hypothesis.format("H1", 'table = "nhanes"\nwhere = "agecat == \'(59,Inf]\'"')
    plan += hypothesis.format("H2", 'table = "old"')
    study = run_in_process(tmp_path / "s", plan, [shared("data/r-reference/nhanes.csv")], until="analysis")
    evidence = Evidence.of(study)
    for found in evidence.results.values():  # svymean on subset(design, race == 4 & agecat == "(59,Inf]").
        assert (found.estimate, found.se, *found.df) == like(0.150491705, 0.0503798692, 6)
    said = study_values(evidence)
    assert "domain of the whole sample" in said["H1.method"] and "enough sampling units" in said["H2.results"]


def test_a_group_within_one_unit_has_no_result_and_one_of_few_units_corrected_errors(run, trials):
    table = trials.assign(arm=np.where(trials.person == 0, "a", "b"))
    with pytest.raises(CannotTest, match="single sampling unit"):
        run(table, "y ~ arm", survey={"weights": "hours", "cluster": "person"})
    between, within = (
        run(trials, f"y ~ {x}", survey={"weights": "hours", "cluster": "person"}) for x in ("group", "x")
    )
    assert "corrected_for_leverage" in between.extra and "corrected_for_leverage" not in within.extra


@pytest.mark.parametrize("check", [each for each in testing.CHECKS if each.__name__ != "check_power"])
def test_a_surveys_analysis_keeps_the_common_contract(check):
    fields = {"term": "time", "survey": {"weights": "hours", "strata": "group", "cluster": "person"}}
    check(method_of("linear"), MethodExample("y ~ time + x", fields, labels="time"))


@pytest.mark.parametrize(
    ("test", "formula", "fields"),
    [
        ("logistic", "hit ~ 1", {"mu": 0.4, "survey": {"weights": "age"}}),
        (
            "linear",
            "y ~ condition * time",
            {"term": "condition:time", "survey": {"weights": "age", "cluster": "person"}},
        ),
        ("poisson", "events ~ x * time + offset(log(hours))", {"term": "x:time", "survey": {"weights": "age"}}),
        ("linear", "y ~ x * condition", {"term": "x:condition", **IMPUTE}),
        ("logistic", "hit ~ x", IMPUTE),
        ("cox", "Surv(hours, hit) ~ time + x + strata(group)", {"term": "time", **IMPUTE}),
    ],
)
def test_each_has_its_sentences_and_its_figure(gappy, test, formula, fields):
    for check in (testing.check_sentences, testing.check_figure):
        check(method_of(test), MethodExample(formula, fields, table=gappy))


def test_an_imputed_regression_is_near_that_of_mice(run):
    """With 200 imputations each, two runs' estimates differ by about 0.03 and their errors by about 0.01."""
    found = run(data("airquality"), OZONE, term="Wind", missing="impute", imputations=200, fallback="none")
    assert (found.n, found.estimate) == (153, approx(-3.11305, abs=0.1))
    assert (found.se, *found.df) == approx((0.64002, 105.8), rel=0.1)
    complete = found.complete_cases
    assert (complete.n, complete.finding.estimate) == like(111, -3.33359)


def test_the_cell_of_an_imputed_test_agrees_with_it_under_the_fallback_too(tmp_path):
    plan = f'missing = "impute"\n[[hypothesis]]\nid = "H1"\nstatement = "Wind matters."\nformula = "{OZONE}"\n'
    plan += 'term = "Wind"\nsubject = "none"\ntime = "none"\nimputations = 5\n'
    study = run_in_process(tmp_path / "s", plan, [shared("data/r-reference/airquality.csv")], until="analysis")
    assert Evidence.of(study).results["H1"].robust and not study.state.finished["analysis"].notices
    said = study_values(Evidence.of(study))["H1.results"]
    assert "Of these, 42 (27%) lacked a value" in said and "111 complete rows alone gave an estimate of −3.33" in said


def test_rubins_rules_are_pool_scalar():
    fits = list(zip([1.2, 1.5, 0.9, 1.1, 1.6], [0.2, 0.25, 0.22, 0.18, 0.3], [40] * 5, strict=True))
    estimate, variance, df, missing = rubins_rules(fits)
    assert (estimate[0], variance[0, 0], df, missing) == like(1.26, 0.3296, 16.555588647, 0.373551843)


def test_imputation_mends_what_complete_rows_get_wrong(run):
    """The groups differ by 1 at the mean of x. High outcomes lose their group, and nothing else is lost."""
    random = np.random.default_rng(0)
    x, group = random.normal(size=1500), random.integers(0, 2, 1500)
    y = x * group + group + random.normal(size=1500)
    names = pd.Series(np.array(["a", "b"])[group]).mask((y > 0.5) & (random.random(1500) < 0.7))
    found = run(pd.DataFrame({"y": y, "x": x, "g": names}), "y ~ g * x", direction="b > a", **IMPUTE)
    assert found.estimate == approx(1, abs=0.08) and found.complete_cases.finding.estimate < 0.9


def test_imputations_repeat_and_keep_what_was_observed(gappy):
    rows = gappy[["y", "x", "condition"]].assign(condition=gappy.condition.mask(gappy.index % 4 == 0))
    models = {"y": "x + condition", "x": "y + condition", "condition": "x + y"}
    (first, second), again = (list(imputations(rows, models, 2, ["condition"])) for _ in range(2))
    assert first.equals(again[0]) and not first.equals(second) and first.notna().all(axis=None)
    assert first.where(rows.notna()).equals(rows) and set(first.condition) == set("abc")


def test_a_comparison_is_run_as_the_regression_that_it_is(run, gappy):
    found = run(gappy, "y ~ hit", test="welch_t", direction="positive", auxiliary=["x"], **IMPUTE)
    assert (found.test, found.robust, found.n) == ("linear", True, len(gappy))
    assert found.estimate == approx(found.groups[0].mean - found.groups[1].mean)
    plain = run(gappy, "y ~ hit", test="welch_t", direction="positive")
    assert (found.complete_cases.finding.estimate, found.complete_cases.finding.se) == approx(
        (plain.estimate, plain.se)
    )


@pytest.mark.parametrize(
    ("formula", "fields", "said"),
    [
        ("y ~ x", {"cluster": "person", **IMPUTE}, "would ignore its `cluster`"),
        ("y ~ group", {"subject": "person", **IMPUTE}, "would ignore its `subject` with several rows"),
        ("y ~ x + (1 | person)", IMPUTE, "would ignore its random effects"),
        ("y ~ x", {"survey": {"weights": "hours"}, **IMPUTE}, "would ignore its survey's design"),
        ("y ~ time", {"test": "mann_whitney", **IMPUTE}, "mann_whitney takes no imputation; that is for linear"),
        ("y ~ time", {"test": "welch_t", "smallest_effect": 0.3, **IMPUTE}, "give effects on its scale"),
        ("y ~ 1", IMPUTE, "no other column predicts"),
        ("Surv(x, hit) ~ age", IMPUTE, "x lacks values"),
        ("y ~ x", {"auxiliary": ["age"]}, 'need missing = "impute"'),
        ("x ~ age", {"survey": {"weights": "y"}}, "numbers from zero up"),
        ("y ~ age", {"survey": {"weights": "hours", "strata": "x"}}, "needs x in every row"),
        ("y ~ x", {"survey": {"weights": "hours", "strata": "grup"}}, '"grup" is not a column'),
        ("y ~ x", {"survey": {"weights": "hours"}, "cluster": "person"}, "takes no `cluster`"),
        ("y ~ time", {"survey": {"weights": "hours"}, "test": "mann_whitney"}, "takes no survey's design"),
    ],
)
def test_what_would_not_be_valid_is_refused(run, gappy, formula, fields, said):
    with pytest.raises(BadInput, match=said):
        run(gappy, formula, **fields)


def test_a_plan_hands_its_design_down_unless_a_hypothesis_says_otherwise():
    own = [{}, {"weights": "none", "missing": "listwise"}]
    hypotheses = [{"id": f"H{n}", "statement": "A claim.", "formula": "y ~ x"} | each for n, each in enumerate(own)]
    first, second = Plan(hypothesis=hypotheses, missing="impute", survey=NHANES).hypothesis
    assert (first.survey.plain(), first.missing, second.survey, second.missing) == (NHANES, "impute", None, "listwise")
