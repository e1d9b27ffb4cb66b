"""Each test against an independent implementation. Figures marked R are from lmerTest 3.1, car 3.1 and sandwich 3.0."""

import numpy as np
import pandas as pd
import pingouin
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests
from support.studies import PENGUINS

from ai_scientist_nb.stats.corrections import adjusted

DATA = pd.read_csv(PENGUINS).dropna()
MASS, FLIPPER, LENGTH, DEPTH = DATA.body_mass_g, DATA.flipper_length_mm, DATA.bill_length_mm, DATA.bill_depth_mm
FEMALE, MALE = (group for _, group in MASS.groupby(DATA.sex))
ISLANDS = [group for _, group in MASS.groupby(DATA.island)]
FIT = smf.ols("body_mass_g ~ flipper_length_mm + sex", DATA).fit()


@pytest.mark.parametrize(
    ("formula", "fields", "test", "expected"),
    [
        ("body_mass_g ~ 1", {"mu": 4100}, "one_sample_t", stats.ttest_1samp(MASS, 4100)),
        ("body_mass_g ~ 1", {"mu": 4100, "test": "wilcoxon"}, "wilcoxon", stats.wilcoxon(MASS - 4100)),
        ("body_mass_g ~ sex", {}, "welch_t", stats.ttest_ind(FEMALE, MALE, equal_var=False)),
        ("body_mass_g ~ sex", {"test": "student_t"}, "student_t", stats.ttest_ind(FEMALE, MALE)),
        ("body_mass_g ~ sex", {"test": "mann_whitney"}, "mann_whitney", stats.mannwhitneyu(FEMALE, MALE)),
        (
            "body_mass_g ~ sex",
            {"direction": "male > female", "tails": 1},
            "welch_t",
            stats.ttest_ind(MALE, FEMALE, equal_var=False, alternative="greater"),
        ),
        ("bill_length_mm - bill_depth_mm ~ 1", {}, "paired_t", stats.ttest_rel(LENGTH, DEPTH)),
        ("body_mass_g ~ island", {}, "welch_anova", stats.f_oneway(*ISLANDS, equal_var=False)),
        ("body_mass_g ~ island", {"test": "anova"}, "anova", stats.f_oneway(*ISLANDS)),
        ("body_mass_g ~ island", {"test": "kruskal"}, "kruskal", stats.kruskal(*ISLANDS)),
        ("body_mass_g ~ flipper_length_mm", {}, "pearson", stats.pearsonr(MASS, FLIPPER)),
        ("body_mass_g ~ flipper_length_mm", {"test": "spearman"}, "spearman", stats.spearmanr(MASS, FLIPPER)),
        ("sex ~ island", {}, "chi_square", stats.chi2_contingency(pd.crosstab(DATA.sex, DATA.island))),
        (
            "body_mass_g ~ flipper_length_mm + sex",
            {"term": "sex", "direction": "male > female"},
            "linear",
            (FIT.tvalues["sex[T.male]"], FIT.pvalues["sex[T.male]"]),
        ),
        ("body_mass_g ~ flipper_length_mm + sex", {"test": "linear"}, "linear", (FIT.fvalue, FIT.f_pvalue)),
    ],
)
def test_the_design_chooses_the_test_and_the_numbers_agree(run, formula, fields, test, expected):
    result = run(DATA, formula, **fields)
    assert result.test == test and (result.statistic, result.p) == approx((expected[0], expected[1]), rel=1e-8, abs=0)
    assert result.effect.ci[0] <= result.effect.value <= result.effect.ci[1]


def test_cohens_d_is_signed(run):
    expected = pingouin.compute_effsize(FEMALE, MALE)
    assert run(DATA, "body_mass_g ~ sex", test="student_t").effect.value == approx(expected) and expected < 0


def test_positive_means_that_the_outcome_rises_with_a_numeric_group(run):
    table = DATA.assign(male=1.0 * (DATA.sex == "male"))
    for test in (None, "student_t", "mann_whitney", "anova", "linear"):
        assert run(table, "body_mass_g ~ male", direction="positive", test=test).estimate > 0


def test_factorial_terms_have_type_two_sums_of_squares(run):
    result = run(DATA, "body_mass_g ~ species * sex", term="sex", test="anova")
    assert [line.statistic for line in result.terms] == approx([749.01566630, 387.45997596, 8.75699714])  # R
    assert (result.statistic, result.effect.name) == (approx(387.45997596), "partial_eta_squared")


def test_ancova_and_partial_correlation_agree_with_pingouin(run):
    expected = pingouin.ancova(DATA, dv="body_mass_g", between="species", covar="flipper_length_mm").iloc[0]
    result = run(DATA, "body_mass_g ~ species + flipper_length_mm", test="ancova")
    assert (result.statistic, result.effect.value) == approx((expected.F, expected.np2))
    assert not next(check for check in result.checks if check.assumption == "parallel slopes").met
    expected = pingouin.partial_corr(DATA, "bill_length_mm", "body_mass_g", "flipper_length_mm").iloc[0]
    result = run(DATA, "body_mass_g ~ bill_length_mm + flipper_length_mm", test="partial_correlation")
    assert (result.statistic, result.p, result.df) == (approx(expected.r), approx(expected.p_val), [330])


def test_a_model_is_compared_with_a_smaller_one(run):
    small, large = "body_mass_g ~ flipper_length_mm", "body_mass_g ~ flipper_length_mm + species + sex"
    fits = smf.ols(small, DATA).fit(), smf.ols(large, DATA).fit()
    result = run(DATA, large, against=small, test="linear")
    assert result.statistic == approx(anova_lm(*fits).F[1]) and result.df == [3, 328]
    assert result.extra["aic_change"] == approx(fits[1].aic - fits[0].aic)
    assert result.extra["r_squared_change"] == approx(fits[1].rsquared - fits[0].rsquared)


def test_robust_errors_are_hc2(run):
    result = run(DATA, "body_mass_g ~ flipper_length_mm + species", term="flipper_length_mm", robust=True)
    assert [line.se for line in result.terms] == approx([552.1446372, 2.90415821, 52.84096329, 96.56570144])  # R


def test_a_planned_contrast_uses_the_pooled_error(run):
    weights = {"Adelie": -0.5, "Chinstrap": -0.5, "Gentoo": 1}
    expected = smf.ols("body_mass_g ~ 0 + species", DATA).fit().t_test(list(weights.values()))
    result = run(DATA, "body_mass_g ~ species", test="anova", contrast=weights)
    assert (result.estimate, result.statistic) == approx((expected.effect.item(), expected.tvalue.item()))


def test_post_hoc_comparisons_are_holm_adjusted(run):
    expected = pingouin.pairwise_tests(DATA, "body_mass_g", "island", padjust="holm", correction=True)
    found = run(DATA, "body_mass_g ~ island").comparisons
    assert [line.name for line in found] == [f"{a} − {b}" for a, b in zip(expected.A, expected.B, strict=True)]
    assert [line.p_adjusted for line in found] == approx(list(expected.p_corr), rel=1e-6, abs=0)


@pytest.mark.parametrize(("ours", "theirs"), [("holm", "holm"), ("bonferroni", "bonferroni"), ("bh", "fdr_bh")])
def test_corrections_agree_with_statsmodels(ours, theirs):
    p_values = [0.04, 0.001, 0.3, 0.02, 0.04, 0.9]
    assert adjusted(p_values, ours) == approx(multipletests(p_values, method=theirs)[1])


def test_repeated_measures_have_the_greenhouse_geisser_correction(run, trials):
    result = run(trials, "y ~ condition * time", subject="person", term="condition")
    assert result.test == "rm_anova" and result.df == [2, 46] and result.n == 24
    assert [line.statistic for line in result.terms] == approx([4.67989153, 6.32206731, 5.94344227])  # R
    assert [line.p for line in result.terms] == approx([0.01471039205, 0.0193695636, 0.00551407412])
    assert result.sphericity.epsilon == approx(0.980896019)


def test_a_mixed_design_has_its_strata(run, trials):
    result = run(trials, "y ~ condition * group", subject="person", term="condition", test="mixed_anova")
    assert [line.statistic for line in result.terms] == approx([3.665509422, 1.003366905, 0.256591419])  # R
    assert (result.sphericity.w, result.sphericity.p, result.p) == approx((0.979656775, 0.805891244, 0.0346730694))


def test_incomplete_subjects_are_counted_and_not_dropped_silently(run, trials):
    table = trials[(trials.person > 1) | (trials.condition != "b")]
    for test in ("rm_anova", "friedman"):
        result = run(table, "y ~ condition", subject="person", test=test)
        assert result.n == 22 and "left out (2)" in result.cautions[0]


def test_rank_tests_within_subjects_agree_with_pingouin(run, trials):
    means = trials.groupby(["person", "condition"], as_index=False).y.mean()
    expected = pingouin.friedman(means, "y", "condition", "person").iloc[0]
    result = run(trials, "y ~ condition", subject="person", test="friedman")
    assert (result.statistic, result.effect.value) == approx((expected.Q, expected.W))
    wide = means.pivot(index="person", columns="condition", values="y")
    expected = pingouin.wilcoxon(wide.c, wide.a).iloc[0]
    result = run(trials, "y ~ condition", subject="person", test="wilcoxon", direction="c > a")
    assert (result.statistic, result.p, result.estimate) == approx((expected.W_val, expected.p_val, expected.RBC))


@pytest.mark.parametrize(
    ("formula", "fields", "expected", "spreads"),
    [  # R: the estimate, its standard error and its degrees of freedom, and the standard deviations
        (
            "y ~ time + x + (time | person) + (1 | item)",
            {"direction": "t2 > t1"},
            (0.330244027, 0.1247392129, 23.2069876),
            [0.759753207, 0.490443339, 0.451542368, 1.021864752],
        ),
        ("y ~ group + (1 | person/time)", {}, (0.382878794, 0.388253416, 21.99336), [0.8591457, 0.3692443, 1.1465603]),
    ],
)
def test_mixed_models_agree_with_lmertest(run, trials, formula, fields, expected, spreads):
    result = run(trials, formula, **fields)
    assert (result.estimate, result.se, *result.df) == approx(expected, rel=2e-5) and not result.singular
    assert [spread.sd for spread in result.random] == approx(spreads, rel=2e-5)


def test_a_factor_in_a_mixed_model_has_an_f_test(run, trials):
    result = run(trials, "y ~ condition + (condition | person) + (1 | item)")
    assert (result.statistic, result.extra["reml_criterion"]) == approx((5.77641, 2395.82189), rel=1e-6)  # R
    assert result.df == approx([2, 21.86], rel=0.01)  # lmerTest's figure depends a little on the coding.


def test_a_singular_fit_is_reported_as_such_and_can_have_a_fallback(run, trials):
    formula = "y ~ x + (x | person) + (x | item)"
    result = run(trials, formula)
    assert result.singular and result.df == approx([21.046639], rel=1e-4)  # R
    simpler = run(trials, formula, fallback="y ~ x + (x | person) + (1 | item)")
    assert not simpler.singular and "random effects" in simpler.fallback_reason


def test_a_logistic_mixed_model_agrees_with_glmer(run, trials):
    result = run(trials, "hit ~ time + x + (1 | person) + (1 | item)", term="x")
    assert result.test == "mixed_logistic" and result.extra["deviance"] == approx(972.884623)  # R
    assert (result.estimate, result.se) == approx((0.0745763144, 0.0419931789), rel=2e-4)
    assert [spread.sd for spread in result.random] == approx([0.899387087, 0.537109259], rel=1e-4)


def test_logistic_and_poisson_regression_agree_with_r(run, trials):
    result = run(trials, "hit ~ condition + x", term="condition")
    assert (result.test, result.statistic, result.df) == ("logistic", approx(7.712884), [2])
    result = run(trials, "events ~ x + offset(log(hours))", test="poisson", fallback="none")
    assert (result.estimate, result.se) == approx((0.0264383323, 0.00893600794))
    assert result.effect.name == "rate_ratio" and not result.checks[0].met


def test_overdispersed_counts_get_robust_errors_when_code_chooses(run, trials):
    result = run(trials, "events ~ x + offset(log(hours))")
    assert result.robust and result.se == approx(0.0135028190) and "dispersion" in result.fallback_reason  # R


def test_a_model_with_no_predictors_estimates_a_rate_a_proportion_or_a_mean(run, trials):
    rate = run(trials, "events ~ 1 + offset(log(hours))")
    assert rate.estimate == approx(trials.events.sum() / trials.hours.sum()) and rate.p is None
    share = run(trials, "hit ~ 1", test="logistic", mu=0.5)
    hits, misses = trials.hit.sum(), (1 - trials.hit).sum()
    assert (share.estimate, share.statistic) == approx(
        (trials.hit.mean(), np.log(hits / misses) / (1 / hits + 1 / misses) ** 0.5)
    )
    balanced = trials.groupby("person").head(20)
    expected = stats.ttest_1samp(balanced.groupby("person").y.mean(), 1)
    mean = run(balanced, "y ~ 1 + (1 | person)", mu=1)
    assert (mean.statistic, *mean.df, mean.p) == approx((expected.statistic, 23, expected.pvalue), rel=1e-4)


def test_an_estimate_has_an_interval_and_no_test(run):
    result = run(DATA, "body_mass_g ~ 1", estimate_only=True)
    assert result.ci == approx(stats.ttest_1samp(MASS, 0).confidence_interval())
    assert (result.p, result.statistic, result.effect, result.bf10) == (None, None, None, None)


def test_fishers_test_agrees_with_r(run, trials):
    result = run(trials, "hit ~ time", test="fisher", direction="t2 > t1")
    assert result.p == approx(0.772129477)
    assert (result.effect.value, *result.effect.ci) == approx((0.953492137, 0.710477332, 1.279577183), rel=1e-4)
    assert run(trials, "hit ~ condition", test="fisher").p == approx(0.0232139618, abs=0.002)


def test_mediation_splits_the_total_effect(run):
    result = run(DATA, "body_mass_g ~ bill_length_mm + flipper_length_mm", mediator="flipper_length_mm")
    a = smf.ols("flipper_length_mm ~ bill_length_mm", DATA).fit()
    b = smf.ols("body_mass_g ~ bill_length_mm + flipper_length_mm", DATA).fit()
    assert result.estimate == approx(a.params.iloc[1] * b.params.iloc[2])
    assert result.terms[2].estimate - result.terms[3].estimate == approx(result.estimate)
    draws = np.random.default_rng(0).normal(size=(2, 400_000))
    products = (a.params.iloc[1] + a.bse.iloc[1] * draws[0]) * (b.params.iloc[2] + b.bse.iloc[2] * draws[1])
    assert result.ci == approx(np.quantile(products, [0.025, 0.975]), rel=2e-3)
