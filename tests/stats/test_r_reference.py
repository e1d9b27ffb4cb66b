"""Agreement with R 4.2 on the data sets that ship with it, to four digits unless a reason is given."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.needs import shared

MICHAELIS = "Vm * conc / (K + conc)"


def data(name):
    table = pd.read_csv(shared(f"data/r-reference/{name}.csv"))
    return table.astype(dict.fromkeys(table.select_dtypes("number"), float))


def like(*values):
    return pytest.approx(values, rel=1e-4)


def test_cox_regression_is_coxph(run):
    found = run(data("lung"), "Surv(time, status) ~ sex + age", event="2", term="sex")
    assert found.test == "cox" and (found.estimate, found.se, found.p) == like(-0.5132185, 0.1674580, 0.00217845)
    found = run(data("lung"), "Surv(time, status) ~ sex + age + ph.ecog", event="2", term="sex")
    assert (found.effect.value, *found.effect.ci, found.n) == like(0.5754446, 0.4142130, 0.7994351, 227)
    assert (found.checks[0].value, found.checks[0].p) == pytest.approx((4.464, stats.chi2.sf(4.464, 3)), rel=3e-4)


def test_the_log_rank_test_is_survdiff(run):
    found = run(data("lung"), "Surv(time, status) ~ sex", event="2")
    assert found.test == "log_rank" and (found.statistic, found.p) == like(10.32674, 0.00131116)
    assert [(group.name, group.median) for group in found.groups] == [("1", 270), ("2", 426)]


def test_ordinal_regression_is_polr(run):
    fields = {"weights": "Freq", "levels": ["Low", "Medium", "High"], "direction": "High > Low"}
    found = run(data("housing"), "Sat ~ Cont + Infl + Type", **fields)
    assert (found.estimate, found.se, found.p) == like(0.3602840, 0.0955358, 0.000162468)
    assert found.test == "ordinal" and (found.effect.value,) == like(np.exp(0.3602840))


def test_multinomial_regression_is_multinom(run):
    found = run(data("housing"), "Sat ~ Cont + Infl + Type", weights="Freq", term="Infl")
    assert found.test == "multinomial" and (found.statistic, *found.df) == like(109.1175, 4)


def test_frequencies_are_the_weights_of_glm(run):
    fields = {"weights": "Freq", "event": "Admitted", "direction": "Male > Female"}
    found = run(data("UCBAdmissions"), "Admit ~ Gender + Dept", **fields)
    assert (found.estimate, found.se, found.p) == like(-0.0998701, 0.0808465, 0.216717)


def test_mcnemars_exact_test_is_binom_test(run):
    rows = data("bacteria").query("week in (0, 11)")
    found = run(rows, "y ~ week", subject="ID", event="y", direction="0 > 11")
    assert found.test == "mcnemar" and (found.p, np.log(found.effect.value), found.n) == like(0.038574, 1.6094379, 44)


def test_the_negative_binomial_is_glm_nb(run):
    found = run(data("quine"), "Days ~ Eth + Sex + Age + Lrn", test="negative_binomial", direction="N < A")
    assert (found.estimate, found.se, found.p) == like(-0.5693717, 0.1533334, 0.000204580)
    assert (found.extra["theta"], found.effect.value) == like(1.274893, np.exp(-0.5693717))


def test_the_poisson_mixed_model_is_glmer(run):
    formula = "y ~ trt + lbase + lage + V4 + (1 | subject)"
    found = run(data("epil"), formula, test="mixed_poisson", direction="progabide < placebo")
    assert (found.estimate, found.se, found.random[0].sd) == like(-0.3151886, 0.1508076, 0.516093)
    # glmer takes the statistic as z. Ours is t, on 59 patients less four coefficients.
    assert (2 * stats.norm.cdf(found.statistic), *found.df) == like(0.0366174, 55)


def test_nonlinear_least_squares_is_nls(run):
    found = run(data("puromycin"), "rate ~ conc + state", curve=MICHAELIS, parameter="Vm")
    assert [(line.estimate, line.se) for line in found.terms] == [
        like(212.68358, 6.608086),
        like(160.28013, 6.896020),
        like(0.06412103, 0.007876766),
        like(0.04770831, 0.008281173),
    ]
    assert (found.estimate, found.se) == like(212.68358 - 160.28013, np.hypot(6.608086, 6.896020))
    whole = run(data("puromycin"), "rate ~ conc + state", curve=MICHAELIS)
    assert (whole.statistic, *whole.df) == like(24.13767, 2, 19)


def test_stratified_tables_are_mantelhaen_test(run):
    fields = {"weights": "Freq", "event": "Admitted", "direction": "Male > Female", "test": "mantel_haenszel"}
    found = run(data("UCBAdmissions"), "Admit ~ Gender + Dept", **fields)
    assert (found.statistic, found.p, found.effect.value) == like(1.52461, 0.21692, 0.904697)
    assert not found.checks[0].met  # Department A is the known exception.


def test_tukeys_comparisons_and_simple_effects_are_those_of_emmeans(run):
    rows, formula = data("warpbreaks"), "breaks ~ wool * tension"
    found = run(rows, formula, test="anova", term="tension", post_hoc="tukey")
    pair = next(each for each in found.comparisons if each.name == "L − M")
    assert (pair.estimate, pair.se, pair.p_adjusted) == like(10, 3.646761, 0.0228554)
    assert [each.estimate for each in found.means] == like(*rows.groupby("tension").breaks.mean())
    found = run(rows, formula, test="anova", term="wool:tension", post_hoc="simple effects")
    pair = next(each for each in found.comparisons if each.name == "A − B, at L")
    assert (pair.estimate, pair.se, pair.p, *pair.df) == like(16.333333, 5.157299, 0.00267680, 48)


def test_dunnetts_comparisons_are_scipys(run):
    rows = data("warpbreaks")
    high, low, middle = (own.breaks for _, own in rows.groupby("tension"))
    found = run(rows, "breaks ~ tension", test="anova", post_hoc="dunnett", control="M")
    # Both integrate by simulation.
    expected = stats.dunnett(high, low, control=middle, rng=0).pvalue
    assert [each.p_adjusted for each in found.comparisons] == pytest.approx(expected, abs=1e-3)


def test_clustered_errors_are_more_cautious_than_those_of_sandwich(run):
    found = run(data("ChickWeight"), "weight ~ Time + factor(Diet)", cluster="Chick", term="Diet", direction="3 > 1")
    # R's error is HC1 on 49 df. Ours is CR2, which takes out the few percent by which that is too small.
    assert (found.estimate,) == like(36.499407) and 9.889402 < found.se < 1.05 * 9.889402 and found.df[0] < 49
