"""Ordinary files and plans that invite a wrong verdict. The right values are R 4.2.2's."""

import pytest
from pytest import approx
from support.needs import shared
from support.studies import results_in, run_cells, run_in_process

from ai_scientist_nb.errors import BadInput, NeedsPerson, ScientistError
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.hypotheses.report.values import study_values
from ai_scientist_nb.study import answers
from ai_scientist_nb.study.folder import Study

pytestmark = pytest.mark.heavy
# For each case: the truthful answers, what its first result holds, and words that its report must hold.
CASES = {
    "autocorrelated": ([{"time": "day"}], {"verdict": "inconclusive"}, "a series in the order of day"),
    "averaged-over": ([], {"estimate": 0.909}, "averaged over"),
    "cluster-mouse": ([], {"n": 8, "verdict": "inconclusive"}, "mouse, so we took that as the unit"),
    "count-column": ([{"weights": "Freq"}], {"n": 4526, "statistic": 91.61}, "counted as often as Freq says"),
    "custom-ratio": ([{"scale": "ratio"}], {"estimate": 0.599, "verdict": "supported"}, "Under 65"),
    "empty-cell": ([], {"statistic": 4.01, "df": [3, 139]}, "*p* = .009"),
    "equiv-ratio": ([], {"equivalence_ci": [0.96, 16.4], "verdict": "inconclusive"}, "did not lie between"),
    "event-level": ([{"event": "died"}], {"verdict": "supported"}, "a higher chance of “died” in the placebo group"),
    "false-at-zero": ([], {"estimate": 22.97}, "averaged over income"),
    "glm-type-two": ([], {"statistic": 106.08}, "likelihood ratio"),
    "glm-type-two-flip": ([], {"statistic": 23.41, "verdict": "supported"}, "likelihood ratio"),
    "missing-by-arm": ([], {"rows_missing": 68}, "68 of 100 (68%) in the drug group and none in the placebo group"),
    "numeric-code": (
        [{"formula": "count ~ factor(spray)"}],
        {"statistic": 36.07, "df": [5, 30.04]},
        "stand for groups",
    ),
    "one-tailed-bf": ([], {"verdict": "inconclusive"}, "Against the one-tailed prediction, y fell with x"),
    "ordinal-text": ([], {"p": 0.077}, "The shares with"),
    "paired-binary": ([], {"p": 0.302}, "McNemar"),
    "paired-binary-or": ([], {"p": 0.227}, "*OR* = 2.67"),
    "proportion-t": ([], {"p": 0.156, "ci": [0.751, 0.999]}, "exact binomial"),
    "reused-ids": ([{"subject": "group:subject"}], {"test": "welch_t", "n": 24}, "starts again in each group"),
    "simple-effect": ([], {"estimate": 39.3, "se": 10.15, "verdict": "supported"}, "averaged over Time"),
    "spearman-small": ([], {"p": 0.0833, "verdict": "inconclusive"}, "all 24 possible orders"),
    "split-plot": ([], {"statistic": 0.249, "df": [2, 42]}, "*p* = .781"),
    "whole-model": ([{"term": "am"}], {"p": 0.988}, "**inconclusive**"),
    "wilcoxon-zeros": ([], {"n": 60}, "6 of 60 differences"),
}


def started(folder, name):
    case = shared(f"cases/verdicts/{name}")
    return run_in_process(folder, (case / "plan.toml").read_text(), [case / "data.csv"], until="analysis")


@pytest.mark.parametrize("name", CASES)
def test_the_right_result_is_given_and_said(tmp_path, name):
    truths, expected, words = CASES[name]
    if truths:
        with pytest.raises(NeedsPerson):
            started(tmp_path / "s", name)
        study = Study.open(tmp_path / "s")
        for question, truth in zip(answers.questions_of(study).open, truths, strict=True):
            answers.answer(study, {question.id: "abcd"[[option.setting for option in question.options].index(truth)]})
        run_cells(study, ("design", "prepare", "analysis"))
    else:
        study = started(tmp_path / "s", name)
    result = results_in(study.root)["H1"]
    for field, value in expected.items():
        assert result[field] == (value if isinstance(value, str) else approx(value, rel=0.007)), field
    assert words in " ".join(study_values(Evidence.of(study)).values())


@pytest.mark.parametrize(
    ("name", "error", "words"),
    [
        ("censored", NeedsPerson, "status could record"),
        ("survey-nhanes", NeedsPerson, "WTMEC2YR hold the weights"),
        ("equiv-raw-units", BadInput, "cannot reach a smallest_effect of 2"),
        ("rounding-noise", ScientistError, "no error to test against"),
    ],
)
def test_there_is_no_verdict_where_none_would_be_right(tmp_path, name, error, words):
    with pytest.raises(error, match=words):
        started(tmp_path / "s", name)
