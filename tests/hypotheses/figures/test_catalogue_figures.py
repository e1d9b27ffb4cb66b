import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from PIL import Image
from scipy import stats
from support.pages import need_cjk_font, pdf_pages
from support.stress import stress

from ai_scientist_nb.hypotheses.figures import cells
from ai_scientist_nb.hypotheses.figures.choice import chart_of
from ai_scientist_nb.hypotheses.figures.groups import CENTRES
from ai_scientist_nb.hypotheses.figures.multipanel import MultiPanel
from ai_scientist_nb.hypotheses.figures.plots import Plots
from ai_scientist_nb.stats.methods.registry import methods
from ai_scientist_nb.study import layout
from ai_scientist_nb.writeup.figures.record import Figures

BETWEEN = {
    "one_sample_t": {"formula": "before_kg ~ 1", "mu": 75},
    "student_t": {"formula": "before_kg ~ arm"},
    "welch_t": {"formula": "after_kg ~ arm"},
    "mann_whitney": {"formula": "before_kg ~ arm"},
    "wilcoxon": {"formula": "after_kg - before_kg ~ 1"},
    "anova": {"formula": "after_kg ~ site * arm", "term": "site:arm"},
    "welch_anova": {"formula": "after_kg ~ site"},
    "kruskal": {"formula": "after_kg ~ site"},
    "ancova": {"formula": "after_kg ~ site + before_kg", "term": "site"},
    "pearson": {"formula": "after_kg ~ age_years"},
    "spearman": {"formula": "visits ~ age_years"},
    "partial_correlation": {"formula": "after_kg ~ age_years + before_kg", "term": "age_years"},
    "chi_square": {"formula": "cured ~ site"},
    "fisher": {"formula": "cured ~ arm"},
    "binomial": {"formula": "cured ~ 1", "mu": 0.5, "estimate_only": True},
    "linear": {"formula": "before_kg ~ age_years + arm", "term": "age_years"},
    "logistic": {"formula": "cured ~ age_years"},
    "poisson": {"formula": "visits ~ age_years"},
    "mediation": {"formula": "after_kg ~ age_years + before_kg", "mediator": "before_kg", "term": "age_years"},
}
WITHIN = {
    "paired_t": {"formula": "time_ms ~ cue", "subject": "subject"},
    "rm_anova": {"formula": "time_ms ~ dose * cue", "term": "dose", "subject": "subject"},
    "mixed_anova": {"formula": "time_ms ~ dose * arm", "term": "dose:arm", "subject": "subject"},
    "friedman": {"formula": "time_ms ~ dose", "subject": "subject"},
    "mixed": {"formula": "time_ms ~ load + (1 | subject)", "assume": ["same slopes"]},
    "mixed_logistic": {"formula": "correct ~ dose + (1 | subject)", "assume": ["same slopes"]},
    "mcnemar": {"formula": "correct ~ cue", "subject": "subject", "where": "not duplicated(cue, by=subject)"},
}
CATALOGUE = {
    test: fields | {"test": test, "table": table}
    for table, tests in (("people", BETWEEN), ("trials", WITHIN))
    for test, fields in tests.items()
}


@pytest.fixture(scope="module")
def analysed(study_of, example_tables):
    tests = ("welch_t", "ancova", "linear", "mixed", "mixed_logistic")
    adjusted = CATALOGUE["logistic"] | {"formula": "cured ~ age_years + arm", "term": "age_years"}
    return study_of({test: CATALOGUE[test] for test in tests} | {"adjusted": adjusted}, example_tables, "analysis")


def drawn(study, name):
    plots = Plots.of(study)
    chart = chart_of(plots, plots.evidence.plan.by_id()[name])
    return chart, cells.drawn(MultiPanel({name: chart}), plots).axes[0], plots.results[name]


def intervals_in(axes):
    return np.array([line.get_ydata() for line in axes.lines if line.get_marker() == "_"])


@pytest.mark.heavy
def test_every_test_in_the_catalogue_gets_a_panel_that_passes_inspection(study_of, example_tables):
    study = study_of(CATALOGUE, example_tables)
    figures = study.load(Figures, layout.FIGURES).figures
    assert {name for figure in figures.values() for name in figure.panels} == set(CATALOGUE) <= set(methods())
    assert study.state.finished["figures"].notices == []
    for figure in figures.values():
        picture = Image.open(study.path(figure.file))
        assert round(picture.info["dpi"][0]) == 300 and picture.width >= 300 * figure.inches - 1
        assert all(study.has(figure.file[:-3] + vector) for vector in ("pdf", "svg"))


def test_bars_are_each_groups_t_interval(analysed, example_tables):
    chart, axes, _ = drawn(analysed, "welch_t")
    groups = [values for _, values in example_tables["people"].groupby("arm").after_kg]
    assert intervals_in(axes) == pytest.approx(
        np.array([stats.ttest_1samp(g, 0).confidence_interval() for g in groups])
    )
    assert axes.get_ylabel() == "After (kg)" and "means with 95% confidence intervals" in chart.key
    assert [tick.get_text() for tick in axes.get_xticklabels()] == [
        f"control\nn = {len(groups[0])}",
        f"treated\nn = {len(groups[1])}",
    ]


def test_intervals_for_a_mixed_model_are_across_people_and_not_trials(analysed, example_tables):
    chart, axes, _ = drawn(analysed, "mixed_logistic")
    shares = example_tables["trials"].groupby(["dose", "subject"]).correct.mean()
    assert intervals_in(axes)[0] == pytest.approx(tuple(stats.ttest_1samp(shares[0], 0).confidence_interval()))
    assert "intervals across" in chart.key


@pytest.mark.parametrize("name", ["linear", "mixed"])
def test_the_line_has_the_slope_that_was_tested(analysed, name):
    _, axes, result = drawn(analysed, name)
    assert np.polyfit(*axes.lines[0].get_data(), 1)[0] == pytest.approx(result.estimate)


def test_a_logistic_curve_is_the_models_mean_prediction(analysed, example_tables):
    chart, axes, result = drawn(analysed, "adjusted")
    rows = example_tables["people"].assign(y=lambda t: 1 * (t.cured.astype(str) == result.estimate_of))
    fit, (ages, shares) = smf.logit("y ~ age_years + arm", rows).fit(disp=False), axes.lines[-1].get_data()
    assert shares[::50] == pytest.approx([fit.predict(rows.assign(age_years=age)).mean() for age in ages[::50]])
    assert "averaged over" in chart.key


def test_intervals_for_a_median_and_a_proportion_match_published_values():
    # The usual tables give the 6th and 15th of 20 values; Newcombe (1998) gives Wilson's interval for 81 of 263.
    def interval(centre, values):
        return tuple(eval(CENTRES[centre][1], {"stats": stats, "y": pd.Series(values)}))

    assert interval("median", range(1, 21)) == (6, 15)
    assert interval("proportion", np.arange(263) < 81) == pytest.approx((0.2553, 0.3662), abs=5e-5)


@pytest.mark.heavy
def test_long_labels_and_twelve_groups_pass_inspection(study_of):
    need_cjk_font()
    study = study_of(*stress(3600))
    assert study.state.finished["figures"].notices == []
    assert "a random 3,000" in study.load(Figures, layout.FIGURES).figures["groups"].note
    assert "#<b>体重" in "".join(pdf_pages(study.path("figures/groups.pdf").read_bytes())[0].split())


def test_an_ancovas_panel_shows_the_adjusted_means(analysed, example_tables):
    from statsmodels.formula.api import ols

    people = example_tables["people"]
    at = pd.DataFrame({"site": ["north", "south", "west"], "before_kg": people.before_kg.mean()})
    expected = ols("after_kg ~ site + before_kg", people).fit().predict(at)
    assert intervals_in(drawn(analysed, "ancova")[1]).mean(axis=1) == pytest.approx(expected.to_numpy())


def test_hypotheses_with_the_same_picture_share_a_panel_whatever_the_names_hold(study_of, example_tables):
    odd = {"control": 'say "no" \\ {x}', "treated": "it's $5\n#"}
    people = example_tables["people"].replace({"arm": odd}).rename(columns={"after_kg": 'a"); 1/0 #'})
    planned = {test: {"formula": '`a"); 1/0 #` ~ arm', "test": test} for test in ("welch_t", "student_t")}
    study = study_of(planned, {"people": people})
    assert study.load(Figures, layout.FIGURES).figures["welch_t"].panels == {"welch_t": "", "student_t": ""}
    shown = "".join(pdf_pages(study.path("figures/welch_t.pdf").read_bytes())[0].split())
    assert all(text in shown for text in ('say"no"\\{x}', "it's$5#", '");1/0#'))
    assert study.state.finished["figures"].notices == []
