"""A study that uses every test, from its plan to the sentences and tables that report it."""

import json

import pytest
import tomlkit
from support.studies import results_in, run_in_process

from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.hypotheses.report.values import study_values
from ai_scientist_nb.stats.methods.registry import methods

pytestmark = pytest.mark.heavy
PERSON, ROWS = {"subject": "person"}, {"subject": "none"}
# Each hypothesis's formula and fields, and words that its paragraph must hold.
PLANNED = {
    "one_sample_t": ("y ~ 1", PERSON | {"mu": 1.6, "smallest_effect": 0.6}, "**absent**, by the equivalence test"),
    "student_t": ("y ~ group", PERSON | {"direction": "old > young", "tails": 1}, "one-tailed *p*"),
    "welch_t": ("y ~ group", PERSON | {"alternatives": ["mann_whitney", "y ~ group + age"]}, "*d*~av~"),
    "paired_t": ("y ~ time", PERSON, "included 24 p"),
    "mann_whitney": ("y ~ group", PERSON, "The median of “y”"),
    "wilcoxon": ("y ~ time", PERSON, "*T* = "),
    "anova": ("y ~ condition", ROWS | {"contrast": {"a": -1, "c": 1}, "direction": "positive"}, "planned contrast"),
    "welch_anova": ("y ~ condition", ROWS, "weighted η²"),
    "kruskal": ("y ~ condition", ROWS, "*H*(2) = "),
    "rm_anova": ("y ~ condition * time", PERSON | {"term": "condition:time"}, "Greenhouse–Geisser"),
    "mixed_anova": (
        "y ~ group * time",
        PERSON | {"term": "group:time", "assume": ["either direction"]},
        "group × time interaction",
    ),
    "friedman": ("y ~ condition", PERSON, "χ²(2, *N* = 24)"),
    "ancova": ("y ~ group + age", PERSON, "held fixed"),
    "pearson": ("y ~ x", ROWS | {"direction": "negative"}, "**contradicted**"),
    "spearman": ("y ~ age", PERSON, "*r*~s~(22)"),
    "partial_correlation": ("y ~ x + age", ROWS, "partial *r*("),
    "chi_square": ("hit ~ condition", ROWS, "Cramér’s *V*"),
    "fisher": ("hit ~ time", ROWS, "Fisher’s exact *p*"),
    "binomial": ("hit ~ 1", ROWS | {"mu": 0.5}, "*h* = "),
    "mcnemar": ("hit ~ time", PERSON | {"where": "item == 9"}, "the pairs that differed"),
    "linear": ("y ~ x + condition", ROWS | {"against": "y ~ x"}, "Δ*R*²"),
    "logistic": ("hit ~ time + x", ROWS | {"direction": "t2 > t1"}, "difference in log odds"),
    "poisson": ("events ~ x + offset(log(hours))", ROWS | {"fallback": "robust"}, "we used robust errors"),
    "mixed": ("y ~ x + (x | person) + (x | item)", {}, "The fit was singular"),
    "mixed_logistic": ("hit ~ x + (1 | person)", {"assume": ["same slopes"]}, "*OR* = "),
    "mediation": ("events ~ x + y", ROWS | {"mediator": "y"}, "indirect effect of x on events through y"),
}


@pytest.fixture(scope="module")
def study(tmp_path_factory, trials):
    folder = tmp_path_factory.mktemp("catalogue")
    trials.to_csv(folder / "trials.csv", index=False)
    hypotheses = [
        {"id": f"H{number}", "statement": "There is an effect.", "formula": formula, "test": test, **fields}
        for number, (test, (formula, fields, _)) in enumerate(PLANNED.items(), 1)
    ]
    hypotheses.append({"id": "rate", "statement": "A rate.", "formula": "events ~ 1 + offset(log(hours))", **ROWS})
    hypotheses.append({"id": "gap", "statement": "A gap.", "formula": "y ~ time", "estimate_only": True, **PERSON})
    exclusions = [{"where": "x > 9", "reason": "high x"}, {"where": "x > 99", "reason": "impossible x"}]
    plan = tomlkit.dumps({"correction": "bh", "hypothesis": hypotheses, "exclusion": exclusions})
    return run_in_process(folder / "s", plan, data=[folder / "trials.csv"], until="analysis")


@pytest.fixture(scope="module")
def values(study):
    return study_values(Evidence.of(study))


def test_every_test_is_reported(values):
    # The common checks cover the sentences of any method that comes after these.
    assert list(PLANNED) == list(methods())[: len(PLANNED)]
    for number, (_, _, said) in enumerate(PLANNED.values(), 1):
        assert said in values[f"H{number}.results"] and "95% CI" in values[f"H{number}.summary"]
    assert "The widest gap between two groups" in values["H8.results"] and "H8.widest.ci" in values
    assert "per unit of hours" in values["rate.results"] and "no verdict" in values["rate.results"]
    assert "*p*" not in values["gap.results"].partition("The difference")[2]
    assert "Benjamini–Hochberg" in values["plan.description"] and "None" not in str(values)


def test_each_result_is_rerun_under_its_alternatives_and_without_each_exclusion_that_bears_on_it(study, trials, run):
    variants = results_in(study.root)["H3"]["robustness"]
    assert [variant["test"] for variant in variants] == ["mann_whitney", "linear", "welch_t"]
    assert variants[2]["finding"]["p"] == pytest.approx(run(trials, "y ~ group", subject="person").p)
    assert all(variant["holds"] for variant in variants)


def test_existing_data_get_the_smallest_detectable_effect_and_never_observed_power(study, values):
    found = json.loads(study.text("records/power.json"))["hypotheses"]
    # Twenty pairs are too few for McNemar's test to detect anything at the corrected level.
    assert set(found) == {f"H{number}" for number, test in enumerate(PLANNED, 1) if test != "mcnemar"}
    assert all(0 < each["detectable"] < 3 and "needed" not in each for each in found.values())
    assert "smallest effects detectable" in values["plan.power"]


def test_the_means_of_subjects_have_a_split_half_reliability(study):
    # By construction a person's mean varies by about 1.5, and its error by 1.4 over 32 rows.
    assert json.loads(study.text("records/reliability.json"))["measures"]["y"]["split_half"] == pytest.approx(
        0.96, abs=0.03
    )
