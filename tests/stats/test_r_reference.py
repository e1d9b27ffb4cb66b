"""Agreement with R 4.2 on the data sets that ship with it, to four digits unless a reason is given."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.needs import shared

from ai_scientist_nb.stats.catalogue import settled
from ai_scientist_nb.stats.methods.linear import LinearFit
from ai_scientist_nb.study.plan import Hypothesis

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


def test_strata_and_clusters_are_those_of_coxph(run):
    rows = data("lung").dropna(subset="inst")
    found = run(rows, "Surv(time, status) ~ sex + age + strata(inst)", event="2", term="sex")
    assert (found.estimate, found.se, found.p, found.checks[0].value) == like(
        -0.4923515, 0.1815634, 0.00669325, 2.739136
    )
    rows["decade"] = rows.age // 10
    found = run(rows, "Surv(time, status) ~ sex + age", event="2", term="sex", cluster="inst:decade")
    assert (found.estimate, found.se, found.extra["clusters"]) == like(-0.5116683, 0.1443123, 65)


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


@pytest.mark.parametrize("left", ["Admitted / All", "cbind(Admitted, Rejected)", "cbind(Admitted, All - Admitted)"])
def test_events_out_of_trials_are_those_of_glm(run, left):
    rows = data("UCBAdmissions").pivot_table("Freq", ["Gender", "Dept"], "Admit").reset_index()
    rows["All"] = rows.Admitted + rows.Rejected
    found = run(rows, f"{left} ~ Gender + Dept", direction="Male > Female", fallback="none")
    assert found.test == "binomial_regression" and found.extra["trials"] == 4526
    assert (found.estimate, found.se, found.p) == like(-0.0998701, 0.0808465, 0.216717)
    # Department A does not fit, so by default the errors allow for that.
    guarded = run(rows, f"{left} ~ Gender + Dept", direction="Male > Female")
    assert guarded.robust and guarded.estimate == pytest.approx(found.estimate) and guarded.se > found.se


def test_mcnemars_exact_test_is_binom_test(run):
    rows = data("bacteria").query("week in (0, 11)")
    found = run(rows, "y ~ week", subject="ID", event="y", direction="0 > 11")
    assert found.test == "mcnemar" and (found.p, np.log(found.effect.value), found.n) == like(0.038574, 1.6094379, 44)
    # The test is exact, so it has neither a chi-square nor a standard error. R's follow from the pairs that it counts.
    ended, began = found.extra["first_only"], found.extra["second_only"]
    chi2 = (abs(ended - began) - 1) ** 2 / (ended + began)
    assert (ended, began) == (10, 2) and (chi2, stats.chi2.sf(chi2, 1)) == like(4.08333, 0.043308)
    assert (np.sqrt(1 / ended + 1 / began),) == like(0.7745967)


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


def test_clustered_errors_are_those_of_clubsandwich_and_without_its_correction_of_sandwich(run):
    rows, formula = data("ChickWeight"), "weight ~ Time + factor(Diet)"
    fields = {"cluster": "Chick", "term": "Diet", "direction": "3 > 1"}
    found = run(rows, formula, **fields)
    assert (found.estimate, found.se, *found.df, found.p) == like(36.499407, 10.2098997, 18.723571, 0.00205831)
    # vcovCL's HC1 is 3% smaller, and too liberal with ten chicks a diet. It is the same scores, not stretched.
    model = LinearFit.of(settled(Hypothesis(id="H1", statement="A claim.", formula=formula, **fields), rows), 0.05)
    scores = np.linalg.solve(model.clusters.stretch, model.clusters.scores[:, :, None])[:, :, 0]
    se = np.linalg.norm(scores @ (model.tested_rows()[0] @ model.clusters.inverse)) * np.sqrt(50 / 49 * 577 / 573)
    assert (se, 2 * stats.t.sf(found.estimate / se, 49)) == like(9.889402, 0.000561405)


def test_newey_west_errors_are_those_of_sandwich(run):
    found = run(data("LakeHuron"), "level ~ year", time="year", lags=4, fallback="none")
    assert found.test == "newey_west" and (found.estimate, found.se, found.p) == like(
        -0.0242011, 0.0071047, 0.000658315
    )
    plain = run(data("LakeHuron"), "level ~ year", test="linear", fallback="none")
    assert (plain.estimate, plain.se) == like(-0.0242011, 0.0040361)


@pytest.mark.parametrize("fields", [{}, {"robust": True}, {"lags": 4}])
def test_caution_about_a_series_widens_the_error_of_its_trend_and_leaves_the_trend(run, fields):
    found = run(data("LakeHuron"), "level ~ year", time="year", **fields)
    assert found.test == "linear" and (found.estimate,) == like(-0.0242011) and found.se > 0.0071047


def test_each_groups_growth_is_that_of_emtrends(run):
    rows = data("ChickWeight").assign(size=lambda rows: np.log(rows.weight))
    found = run(rows, "size ~ Time * factor(Diet) + (Time | Chick)", term="Time:Diet")
    assert (found.statistic, *found.df) == pytest.approx((4.14385, 3, 43.5457), rel=2e-4)
    assert [each.estimate for each in found.slopes] == like(0.06470497, 0.07575619, 0.08963011, 0.08185841)
    pair = next(each for each in found.comparisons if each.name == "1 − 3")
    assert (pair.estimate, pair.se, pair.p_adjusted) == pytest.approx((-0.02492515, 0.00752242, 0.0111445), rel=5e-4)


def test_a_negative_binomial_fit_converges_on_a_few_huge_counts(run):
    storms = pd.read_csv(shared("data/blade/hurricane/data.csv"))
    classical = {"test": "negative_binomial", "term": "masfem", "fallback": "none"}
    found = run(storms, "alldeaths ~ masfem + factor(category) + year", **classical)
    assert (found.estimate, found.se) == pytest.approx((0.223908, 0.053686), rel=1e-4)  # From MASS::glm.nb.
    late = storms[storms.year >= 1979].assign(damage=np.log(storms.ndam15))
    assert run(late, "alldeaths ~ masfem + min + wind + damage + year", test="negative_binomial", term="masfem").se < 1
