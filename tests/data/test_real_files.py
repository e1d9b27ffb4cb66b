"""Public data as its collectors saved it. The expected values are from each folder's SOURCE.md."""

import json

import pandas as pd
import pytest
from scipy import stats
from support.needs import shared
from support.studies import scientist

from ai_scientist_nb.common.intake import codebook_of
from ai_scientist_nb.data.outline import CHARACTERS, outline
from ai_scientist_nb.data.scales import keyed_items
from ai_scientist_nb.data.tables import read_table, read_tables
from ai_scientist_nb.hypotheses.prepare.preparer import apply_plan
from ai_scientist_nb.study.preparation import Preparation, Variable

EXPORTS = {"numeric": 3, "text": "'Somewhat agree'"}


def export(kind):
    return shared(f"data/qualtrics-intentions/study1_{kind}.csv")


@pytest.mark.parametrize("kind", EXPORTS)
def test_both_qualtrics_exports_give_the_same_counts(kind):
    table = read_table(export(kind))
    plan = Preparation(
        variable=[
            {"name": "block", "definition": "'first' if not missing(Q6) else 'second' if not missing(Q64) else None"},
            {"name": "passed", "definition": f"coalesce(Q134, Q135) == {EXPORTS[kind]}"},
        ],
        table=[{"name": "finished", "where": "Finished"}],
    )
    frames, sample = apply_plan(plan, {"survey": table.frame})
    assert (sample.tables["survey"].read, sample.tables["finished"].kept) == (213, 188)
    assert frames["survey"]["block"].value_counts().to_dict() == {"first": 105, "second": 103}
    assert frames["survey"]["passed"].value_counts().to_dict() == {1: 201, 0: 6}
    (entry,) = codebook_of([table]).tables
    assert "188 rows are finished and 25 are not" in entry.warnings[0]
    assert entry.column("Q5").description == "When he unlocked his door, Al intended to do that."


def test_the_direction_of_the_coding_is_reported_from_one_export_or_both():
    assert "higher numbers mean less agreement" in scientist("describe", export("numeric")).stdout
    numeric = json.loads(scientist("describe", *map(export, EXPORTS), "--json").stdout)["tables"][0]
    assert 'less agreement, from 1 = "Strongly agree" to 7 = "Strongly disagree"' in numeric["warnings"][-1]


@pytest.mark.parametrize(
    ("scale", "reverse", "alpha", "n"),
    [
        ("A", "1", 0.704, 2709),
        ("C", "45", 0.729, 2707),
        ("E", "12", 0.761, 2713),
        ("N", "", 0.813, 2694),
        ("O", "25", 0.603, 2726),
    ],
)
def test_scales_keyed_from_the_raw_spss_items_are_those_that_spss_used(scale, reverse, alpha, n):
    frame, names = read_table(shared("data/spss-bfi/bfi.sav")).frame, [f"{scale}{i}" for i in range(1, 6)]
    items = keyed_items(Variable(name="s", items=names, reverse=[scale + i for i in reverse], range=(1, 6)), frame)
    pd.testing.assert_frame_equal(items, frame[[f"{name}r" for name in names]].set_axis(names, axis=1))
    items = items.dropna()
    assert (round(5 / 4 * (1 - items.var().sum() / items.sum(axis=1).var()), 3), len(items)) == (alpha, n)


@pytest.mark.heavy
def test_pavlovias_zip_loads_whole_and_its_odd_ids_are_reported():
    (entry,) = codebook_of(read_tables([shared("data/pavlovia-beat/raw.zip")])).tables
    assert (entry.files, entry.rows, len(entry.columns), entry.participants) == (151, 151 * 808, 232 + 1, 149)
    duplicates, padded, irregular = entry.warnings[:3]
    assert "2 ID(s)" in duplicates and "more than one file" in duplicates
    assert '"s154"' in padded and '"102", "157", "S133"' in irregular
    assert entry.column("expName").distinct == 4 and len(outline([entry])) <= CHARACTERS


def test_the_iat_scores_follow_from_the_raw_files_with_no_code():
    rt, block = "requiredResponse.rt", "blocks.thisN + 1"

    def d(first, second):
        means = [f"mean({rt}, where={block} == {number})" for number in (first, second)]
        return f"({means[1]} - {means[0]}) / sd({rt}, where={block} in [{first}, {second}])"

    summary = {
        "group": "'flowers' if (participant - 1) % 4 < 2 else 'insects'",
        "pre": "mean(rating.response, where=subscale == 2 and not missing(likertPre.thisN))",
        "change": "mean(rating.response, where=subscale == 2 and not missing(likertPost.thisN)) - pre",
        "d1": f"({d(3, 6)} + {d(4, 7)}) / 2 * (-1 if participant % 2 else 1)",
    }
    plan = Preparation(table=[{"name": "people", "by": ["participant"], "summary": summary}])
    people = apply_plan(plan, {"raw": read_table(shared("data/psychopy-iat/raw")).frame})[0]["people"]
    test = stats.ttest_ind(*(change for _, change in people.groupby("group")["change"]), equal_var=False)
    assert (test.statistic, test.df) == pytest.approx((-3.1351, 46.262), abs=5e-4)
    published = pd.read_csv(shared("data/psychopy-iat/published/processed_data.csv")).sort_values("participant")
    assert people["d1"].tolist() == pytest.approx(published["D1"].tolist(), abs=5e-3)
