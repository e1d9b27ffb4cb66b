"""Each doubt about rows or statement is found from structure, whatever the columns are called."""

import contextlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from ai_scientist_nb.data.codebook import Codebook
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.doubts.settling import Settler
from ai_scientist_nb.hypotheses.plan_checks import PlanChecker
from ai_scientist_nb.stats.catalogue import run_test
from ai_scientist_nb.stats.verdicts import verdict
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.questions import Questions

NAMES = {"meaningless": ["v1", "v2", "v3", "v4"], "finnish": ["tulos", "ryhmä", "yksilö", "lisä"]}


@dataclass
class Study:
    """Columns are given by position. In a field, {0} stands for the first one's name."""

    names: list

    def plan(self, columns, formula="{0} ~ {1}", statement="There is an effect.", **fields):
        self.table = pd.DataFrame(dict(zip(self.names, columns, strict=False)))
        self.table = self.table.apply(lambda values: values.astype(float) if values.dtype == int else values)
        fields = {key: self.filled(value) for key, value in (fields | {"formula": formula}).items()}
        self.planned = Plan(hypothesis=[Hypothesis(id="H1", statement=self.filled(statement), **fields)])
        self.answers = []
        return self._settle()

    def filled(self, value):
        return value.format(*self.names) if isinstance(value, str) else value

    def _settle(self):
        self.checker, self.settler = PlanChecker(Codebook(tables=[]), {"t": self.table}), Settler()
        self.settler.record = Questions(questions=self.answers)
        self.settled = self.settler.plan(self.planned, self.checker)
        self.open = list(self.settler.open.values())
        return self

    def answer(self, **setting):
        wanted = {key: self.filled(value) for key, value in setting.items()}
        (question,) = self.open
        place = [option.setting for option in question.options].index(wanted)
        self.answers.append(question.model_copy(update={"answer": place}))
        return self._settle()

    @property
    def stops(self):
        return " ".join(option.stop for question in self.open for option in question.options if option.stop)

    def result(self):
        assert not self.open, self.open[0].evidence
        hypothesis = self.checker.completed(self.settled).hypothesis[0]
        result = run_test(hypothesis, self.table, 0.05)
        return result.model_copy(update={"verdict": verdict(hypothesis, result, result.p < 0.05)})


@pytest.fixture(params=NAMES)
def study(request):
    return Study(NAMES[request.param])


@pytest.fixture
def random():
    return np.random.default_rng(3)


def clustered(random, count=10, size=15):
    unit = np.repeat(range(count), size)
    return random.normal(size=count)[unit] + random.normal(size=len(unit)), np.where(unit < count / 2, "a", "b"), unit


def welch_on_means(y, group, unit):
    means = pd.Series(y).groupby([group, unit]).mean()
    return stats.ttest_ind(means["a"], means["b"], equal_var=False).pvalue


def test_a_unit_that_is_nested_in_the_groups_is_taken_and_said(study, random):
    y, group, unit = clustered(random)
    result = study.plan([y, group, [f"k{each}" for each in unit]]).result()
    assert (result.n, result.p) == (10, approx(welch_on_means(y, group, unit)))
    assert study.names[2] in study.settler.readings["H1"][0]


def test_a_unit_that_could_be_a_category_is_asked_about_without_showing_the_result(study, random):
    y, group, unit = clustered(random)
    kept = random.permutation(len(y))[:110]
    (question,) = study.plan([y[kept], group[kept], unit[kept] + 1]).open
    assert study.answer(subject="{2}").result().p == approx(welch_on_means(y[kept], group[kept], unit[kept]))
    shifted = y + 5 * (group == "a")
    assert study.plan([shifted[kept], group[kept], unit[kept] + 1]).open == [question]
    assert study.answer(subject="none").result().n == 110


def test_units_that_are_numbered_again_in_each_group_are_told_apart(study, random):
    y, group, unit = clustered(random, 8)
    result = study.plan([y, group, unit % 4 + 1]).answer(subject="{1}:{2}").result()
    assert (result.n, result.p) == (8, approx(welch_on_means(y, group, unit)))


def test_a_named_subject_is_doubted_only_if_nothing_ties_its_rows_together(study, random):
    group, number = np.repeat(["a", "b"], 14), np.tile(range(1, 15), 2)
    y = random.normal(size=28)
    result = study.plan([y, group, number], subject="{2}").answer(subject="{1}:{2}").result()
    assert (result.test, result.p) == ("welch_t", approx(stats.ttest_ind(y[:14], y[14:], equal_var=False).pvalue))
    y += 3 * random.normal(size=15)[number]
    assert study.plan([y, group, number], subject="{2}").result().p == approx(stats.ttest_rel(y[:14], y[14:]).pvalue)


def test_subjects_who_were_treated_in_larger_units_are_asked_about(study, random):
    y, group, school = clustered(random, 8, 12)
    study.plan([y, group, np.arange(96) // 2, [f"s{each}" for each in school]], subject="{2}")
    assert study.answer(subject="{3}").result().p == approx(welch_on_means(y, group, school))


def test_a_yes_or_no_outcome_of_few_units_is_compared_by_their_shares(study, random):
    y, group, unit = clustered(random)
    result = study.plan([np.where(y > 0, "kyllä", "ei"), group, [f"k{each}" for each in unit]]).result()
    assert (result.estimate_of, result.p) == ("kyllä", approx(welch_on_means(y > 0, group, unit)))


def test_a_named_test_that_cannot_allow_for_units_is_replaced_only_by_an_answer(study, random):
    y, group, unit = clustered(random)
    (question,) = study.plan([1 * (y > 0), group, [f"k{each}" for each in unit]], test="chi_square").open
    assert "The test becomes welch_t" in question.options[0].text
    assert study.answer(subject="{2}").result().n == 10


def test_a_slope_that_differs_among_units_is_asked_about(study, random):
    unit, x = np.repeat(range(12), 10), random.normal(size=120)
    y = random.normal(size=12)[unit] * x + random.normal(size=120)
    study.plan([y, x, unit], "{0} ~ {1} + (1 | {2})").answer(formula="{0} ~ {1} + ({1} | {2})")
    assert study.result().df[0] == approx(11, abs=1.5)


@pytest.mark.parametrize("times", ["numbers", "dates", "none"])
def test_random_walks_are_a_series_and_show_no_relation(study, random, times):
    y, x = random.normal(size=(2, 120)).cumsum(axis=1)
    assert stats.pearsonr(y, x).pvalue < 0.001
    order = np.arange(120) if times == "none" else random.permutation(120)
    when = {"numbers": [1900 + order], "dates": [pd.date_range("2020", periods=120).strftime("%d/%m/%Y")[order]]}
    study.plan([y[order], x[order], *when.get(times, [])]).answer(time="row order" if times == "none" else "{2}")
    assert study.result().p == approx(stats.pearsonr(np.diff(y), np.diff(x)).pvalue, abs=0.1)
    assert study.result().verdict == "inconclusive"


def test_a_column_of_frequencies_counts_each_row_that_often(study):
    columns = [["kyllä", "ei"] * 3, np.repeat(["a", "b", "c"], 2), [30, 12, 18, 25, 9, 40]]
    result = study.plan(columns).answer(weights="{2}").result()
    assert (result.n, result.statistic) == (134, approx(stats.chi2_contingency([[30, 12], [18, 25], [9, 40]])[0]))


@pytest.mark.parametrize("kind", ["normalised", "by stratum"])
def test_sampling_weights_are_asked_about_and_then_their_design(study, random, kind):
    stratum = random.choice(3, 300, p=[0.6, 0.3, 0.1])
    weights = np.array([12.5, 40.2, 133.0])[stratum] if kind == "by stratum" else random.lognormal(0, 0.6, 300)
    weights = weights if kind == "by stratum" else (weights / weights.mean()).round(3)
    study.plan([random.normal(size=300), random.normal(size=300), weights, np.array(["p", "q", "r"])[stratum]])
    design = {"weights": study.names[2]}
    assert {"weights": "none"} in [option.setting for option in study.open[0].options]
    result = study.answer(survey=design).answer(survey=design | {"strata": study.names[3]}).result()
    y, x = (study.table[name] for name in study.names[:2])
    assert (result.estimate, result.df) == (approx(np.polyfit(x, y, 1, w=weights**0.5)[0]), [300 - 3 - 1])


@pytest.mark.parametrize("ending", ["at random", "for all at once"])
def test_censored_times_stop_the_study_and_name_the_method(study, random, ending):
    times, ends = random.exponential(100, 150), random.exponential(150, 150) if ending == "at random" else 120
    study.plan([random.normal(size=150), np.minimum(times, ends).round(1), 1 * (times < ends)], "{1} ~ {0}")
    assert "Cox regression" in study.stops and study.answer(assume=["no censoring"]).result().n == 150


def test_the_event_is_asked_for_and_decides_the_verdict(study):
    columns = [np.repeat(["kuoli", "selvisi"] * 2, [8, 72, 28, 52]), np.repeat(["lääke", "lume"], 80)]
    for event, expected in (("kuoli", "supported"), ("selvisi", "contradicted")):
        result = study.plan(columns, direction="lääke < lume").answer(event=event).result()
        assert (result.verdict, abs(result.estimate)) == (expected, approx(0.25))


def test_numbers_that_may_be_codes_are_asked_about(study, random):
    code = random.permutation(np.tile(range(1, 6), 12))
    y = np.array([0, 0, 2, 0, 2, 0])[code] + random.normal(size=60)
    result = study.plan([y, code]).answer(formula="{0} ~ factor({1})").result()
    assert result.p == approx(stats.f_oneway(*(y[code == each] for each in range(1, 6)), equal_var=False).pvalue)
    assert study.plan([y, code]).answer(assume=["amounts"]).result().test == "spearman"


def test_the_term_is_asked_for_unless_the_plan_settles_it(study, random):
    x, z, noise = random.normal(size=(3, 80))
    columns, formula = [z + noise, x, z], "{0} ~ {1} + {2}"
    assert study.plan(columns, formula).answer(term="{1}").result().verdict == "inconclusive"
    assert study.plan(columns, formula).answer(assume=["whole model"]).result().verdict == "supported"
    assert not study.plan(columns, formula, "{0} rises with {1}.", direction="positive").open
    study.plan(columns, formula, "{0} rises with {2}.", direction="positive")
    assert study.answer(term="{2}").result().verdict == "supported"


def test_a_statement_with_a_second_claim_is_asked_about(study, random):
    columns, statement = random.normal(size=(3, 50)), "{0} rises with {1} and falls with {2}."
    assert "hypothesis of its own" in study.plan(columns, statement=statement, direction="positive").stops
    study.plan(columns, "{0} ~ {1} + {2}", statement, direction="positive", term="{1}")
    assert "hypothesis of its own" in study.stops


def test_a_covariate_that_is_named_only_as_an_adjustment_is_no_second_claim(study, random):
    columns, fields = random.normal(size=(3, 50)), {"direction": "positive", "term": "{1}"}
    assert not study.plan(columns, "{0} ~ {1} + {2}", "Larger {1} has higher {0}, allowing for {2}.", **fields).open
    study.plan(columns, "{0} ~ {1} + {2}", "{0} is higher with larger {1}, and {2} too.", **fields)
    assert "hypothesis of its own" in study.stops


def test_an_interaction_gets_the_direction_that_is_chosen_in_words(study, random):
    first, second = random.choice(["a", "b"], 120), random.choice(["p", "q"], 120)
    columns = [2.0 * (first == "b") * (second == "q") + random.normal(size=120), first, second]
    for way, expected in (("positive", "supported"), ("negative", "contradicted")):
        (question,) = study.plan(columns, "{0} ~ {1} * {2}", term="{1}:{2}").open
        assert "b minus a, is more positive for q than for p" in question.options[0].text
        assert study.answer(direction=way).result().verdict == expected


def test_a_custom_estimate_with_a_direction_needs_its_scale(study, random):
    study.plan(random.normal(size=(2, 30)), test="custom", direction="negative").answer(scale="ratio")
    assert study.settled.hypothesis[0].scale == "ratio" and not study.open


@pytest.mark.parametrize("order", ["as drawn", "by outcome", "by group and outcome", "by predictor"])
def test_independent_rows_get_no_question_however_they_are_sorted(study, random, order):
    group, x = random.choice(["a", "b"], 200), random.normal(size=200)
    y, age = x**2 + random.normal(size=200), random.integers(18, 70, 200)
    keys = {"as drawn": [np.arange(200)], "by outcome": [y], "by group and outcome": [y, group], "by predictor": [x]}
    rows = np.lexsort(keys[order])
    for formula in ("{0} ~ {1}", "{0} ~ {2}"):
        assert study.plan([y[rows], group[rows], x[rows], age[rows]], formula).result().n == 200


def test_items_that_every_subject_saw_are_a_unit_too(study, random):
    person, item = np.indices((12, 10)).reshape(2, -1)
    y = random.normal(size=12)[person] + random.normal(size=10)[item] + random.normal(size=120)
    study.plan([y, np.where(item < 5, "a", "b"), person, [f"w{each}" for each in item]], subject="{2}")
    assert study.answer(formula="{0} ~ {1} + ({1} | {2}) + (1 | {3})").result().df[0] == approx(8, abs=2)


@pytest.mark.parametrize("written", ["on the first row", "as a prefix"])
def test_a_unit_that_no_column_names_plainly_stops_the_study(study, random, written):
    y, group, unit = clustered(random)
    first, prefixed = (
        pd.Series([f"k{each}{ending(n)}" for n, each in enumerate(unit)]) for ending in (lambda _: "", "_{}".format)
    )
    study.plan([y, group, first.mask(first.duplicated()) if written == "on the first row" else prefixed])
    assert study.names[2] in study.stops


def test_the_cells_of_a_factorial_design_are_not_taken_for_units(study, random):
    cell = np.repeat(range(8), 10)
    study.plan([random.normal(size=80), np.where(cell < 4, "a", "b"), cell + 1, cell % 4])
    assert study.answer(subject="none").result().n == 80


def test_two_trends_are_asked_about_although_they_explain_each_other(study, random):
    y, x = np.arange(30) + random.normal(0, 2, (2, 30))
    assert study.plan([y, x, 1990 + np.arange(30)]).answer(time="{2}").result().verdict == "inconclusive"


def test_two_series_are_not_joined_end_to_end(study, random):
    walks = random.normal(size=(2, 40)).cumsum(axis=1).ravel()
    (question,) = study.plan([walks, np.repeat(["a", "b"], 40), np.tile(range(40), 2)]).open
    assert "too few units" in study.stops and not any(o.setting.get("time", "none") != "none" for o in question.options)


def test_rows_with_frequencies_are_still_tested_by_their_unit(study, random):
    y, group, unit = clustered(random, count=12, size=5)
    counts = random.integers(5, 60, len(y))
    study.plan([y, group, unit, counts], weights="{3}", assume=["frequencies"])
    assert study.result().p == approx(welch_on_means(*(each.repeat(counts) for each in (y, group, unit))))


def test_a_table_of_counts_is_tested_by_the_units_that_lie_within_its_groups(study, random):
    clinic, counts = np.repeat(range(12), 2), random.integers(5, 200, 24)
    study.plan([[1, 0] * 12, np.where(clinic < 6, "a", "b"), clinic, counts], weights="{3}")
    shares = counts[::2] / (counts[::2] + counts[1::2])
    assert study.result().p == approx(stats.ttest_ind(shares[:6], shares[6:], equal_var=False).pvalue)


def test_a_plain_table_of_counts_raises_no_question_about_units(study, random):
    columns = [["yes", "no"] * 12, ["m", "m", "f", "f"] * 6, np.repeat(list("ABCDEF"), 4), random.integers(5, 500, 24)]
    assert study.plan(columns, weights="{3}").result().n == columns[3].sum()


def test_weights_of_respondents_are_not_taken_for_frequencies(study, random):
    study.plan(
        [random.integers(0, 2, 200), random.choice(["a", "b"], 200), random.integers(5, 300, 200)], weights="{2}"
    )
    study.answer(survey={"weights": study.names[2]}, weights="none")
    assert study.open[0].text == "Which column gives the strata?"


def test_a_mean_is_not_tested_against_a_zero_that_it_cannot_have(study, random):
    assert "mu = " in study.plan([random.normal(94, 10, 40)], "{0} ~ 1", direction="positive").stops


def test_a_direction_that_reverses_the_statement_is_asked_about(study, random):
    columns = [random.normal(size=40) + np.repeat([2, 0], 20), np.repeat(["cats", "dogs"], 20)]
    study.plan(columns, statement="{0} is higher for cats than for dogs.", direction="dogs > cats")
    assert study.answer(direction="cats > dogs").result().verdict == "supported"


def odd_column(random, n):
    kinds = [
        lambda: random.normal(size=n),
        lambda: random.exponential(50, n).round(),
        lambda: random.integers(0, random.integers(1, 9), n),
        lambda: np.arange(n) // random.integers(1, 6) + random.choice([0, 1, 1990]),
        lambda: np.arange(n) % random.integers(2, 13),
        lambda: random.normal(size=n).cumsum(),
        lambda: np.where(random.random(n) < 0.1, np.inf, random.integers(1, 4, n)),
        lambda: random.choice(list("abc")[: random.integers(1, 4)], n),
        lambda: [f"u{each // 3}_{each % random.integers(1, 4)}" for each in range(n)],
        lambda: pd.date_range("2020", periods=n).strftime("%Y-%m-%d"),
    ]
    return pd.Series(kinds[random.integers(len(kinds))]()).mask(
        random.random(n) < random.choice([0, 0, 0, 0.1, 0.6, 1])
    )


@pytest.mark.parametrize("seed", range(4))
def test_no_table_makes_a_check_fail(seed):
    random, settled = np.random.default_rng(seed), 0
    formulas = ["{0} ~ {1}", "{0} ~ {1}", "{0} ~ 1", "{0} - {1} ~ 1", "{0} ~ {1} * {2}", "{0} ~ {1} + (1 | {2})"]
    for _ in range(40):
        n, fields = random.choice([3, 12, 60]), [{}, {}, {"subject": "{3}"}, {"weights": "{3}"}][random.integers(4)]
        with contextlib.suppress(BadInput):
            Study(NAMES["meaningless"]).plan(
                [odd_column(random, n) for _ in range(4)], random.choice(formulas), **fields
            )
            settled += 1
    assert settled > 5
