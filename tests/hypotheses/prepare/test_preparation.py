import tomllib

import numpy as np
import pandas as pd
import pytest
from support.studies import results_in, run_in_process

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.prepare import stage
from ai_scientist_nb.hypotheses.prepare.cells import StepWriter
from ai_scientist_nb.hypotheses.prepare.stage import CannotPrepare, apply_plan, prepared_tables
from ai_scientist_nb.stats.expressions import columns_in, computed, matching
from ai_scientist_nb.study.preparation import Preparation
from ai_scientist_nb.study.records import validate

NAN = np.nan
TRIALS = pd.DataFrame(
    {
        "participant": ["a", "a", "a", "b", "b", "b", "c", "c"],
        "phase": ["practice", "pre", "post", "practice", "pre", "post", "pre", "post"],
        "rt": [90.0, 1, 3, 80, 2, 6, 4, NAN],
    }
)
PEOPLE = pd.DataFrame({"participant": ["a", "b", "d"], "age": [20.0, 17, 40]})


def prepared(text, **tables):
    """The preparer's tables, which the notebook's own pandas must give too."""
    plan, raw, writer = (
        validate(Preparation, tomllib.loads(text), "plan.toml"),
        tables or {"trials": TRIALS},
        StepWriter(),
    )
    frames, sample = apply_plan(plan, raw, watcher=writer)
    variables = {"raw": raw, "tables": {}, "np": np, "pd": pd, "computed": computed, "matching": matching}
    exec("\n".join(line for _, lines in writer.steps for line in lines), variables | {"prepare": stage})
    for name, frame in frames.items():
        pd.testing.assert_frame_equal(variables["tables"][name], frame, check_dtype=False, check_names=False)
    return frames, sample.tables


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rt % 4 + rt // 4", [24, 1, 3, 20, 2, 3, 1, NAN]),
        ("'slow' if rt > 3 else None", ["slow", NAN, NAN, "slow", NAN, "slow", "slow", NAN]),
        ("0 if rt > 3 else 1", [0, 1, 1, 0, 1, 0, 0, NAN]),
        ("mean(rt, by=participant, where=phase != 'practice')", [2, 2, 2, 4, 4, 4, 4, 4]),
        ("sum(rt, by=[participant, phase])", [90, 1, 3, 80, 2, 6, 4, NAN]),
        ("z(rt, where=rt < 4)", [NAN, -1, 1, NAN, 0, NAN, NAN, NAN]),
        ("count(rt, by=participant) + 10 * count(by=participant)", [33] * 6 + [21] * 2),
        ("quantile(rt, 0.5)", [4] * 8),
        ("row_number(by=participant)", [1, 2, 3, 1, 2, 3, 1, 2]),
        ("duplicated(participant)", [0, 1, 1, 0, 1, 1, 0, 1]),
        ("max(rt, 3)", [90, 3, 3, 80, 3, 6, 4, 3]),
        ("coalesce(clip(rt, 2, 5), -1)", [5, 2, 3, 5, 2, 5, 4, -1]),
        ("contains(phase, 'pr')", [1, 1, 0, 1, 1, 0, 1, 0]),
        ("round(qnorm(0.975), 2) + round(2.5)", [4.96] * 8),
        ("days('2024-03-01', '2024-02-01')", [29] * 8),
        ("number('Vague and dim ……….2') + number('$1,200.50') + number('-3 = cold') + number('Q-4')", [1203.5] * 8),
    ],
)
def test_expressions(text, expected):
    np.testing.assert_equal(computed(text, TRIALS).tolist(), [v if isinstance(v, str) else float(v) for v in expected])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("__import__('os')", "unknown"),
        ("rt.sum()", "cannot be read"),
        ("[x for x in rt]", "cannot be read"),
        ("meen(rt) > 1", 'did you mean "mean"'),
        ("mean(rt, per=phase) > 1", "by=key"),
        ("phase == 'practise'", 'did you mean "practice"'),
        ("rt == None", "missing"),
        ("phase > 1", "needs numbers"),
        ("(1 if rt > 1 else 'a') == 1", "mixes text"),
        ("days(phase, phase) > 1", "year first"),
        ("rt", "not a condition"),
    ],
)
def test_what_is_not_on_the_allow_list_is_refused(text, said):
    with pytest.raises(BadInput, match=said):
        matching(text, TRIALS)


def test_a_filter_does_not_quietly_miss_another_spelling():
    frame = pd.DataFrame({"sex": ["male", "Male", "female"]})
    with pytest.raises(BadInput, match='"Male"'):
        matching("sex == 'male'", frame)
    assert matching("lower(sex) == 'male'", frame).sum() == matching("sex in ['male', 'Male']", frame).sum() == 2


def test_the_columns_of_an_expression_are_known_without_running_it():
    assert set(columns_in("mean(key.rt, by=`odd name`) > log(x)")) == {"key.rt", "odd name", "x"}


def test_exclusions_apply_in_order_and_every_row_and_person_is_counted():
    _, flows = prepared("""exclusion = [
        {where = "phase == 'practice'", reason = "practice"},
        {where = "rt > mean(rt) + 2 or phase == 'practice'", reason = "slow"},
        {where = "missing(rt)", subject = "participant", reason = "incomplete"}]""")
    flow = flows["trials"]
    assert [(each.rows, each.participants) for each in flow.removed] == [(2, 0), (1, 0), (2, 1)]
    assert (flow.read, flow.kept, flow.participants_read, flow.participants_kept) == (8, 3, 3, 2)


def test_tables_are_summarised_joined_and_then_have_rules_of_their_own():
    frames, flows = prepared(
        """
        exclusion = [{where = "age < 18 and change > 0", reason = "a minor"}]
        variable = [{name = "per_year", definition = "change / age"}]
        [[table]]
        name = "scores"
        source = "trials"
        where = "phase != 'practice'"
        by = ["participant"]
        summary = {pre = "mean(rt, where=phase == 'pre')", change = "mean(rt, where=phase == 'post') - pre"}
        [[table]]
        name = "both"
        source = "scores"
        join = "people"
        by = ["participant"]
        """,
        trials=TRIALS,
        people=PEOPLE,
    )
    assert frames["both"].to_dict("records") == [
        {"participant": "a", "pre": 1, "change": 2, "age": 20, "per_year": 0.1}
    ]
    assert [each.rows for each in flows["scores"].left_out] == [2]
    assert [(each.rows, each.participants) for each in flows["both"].left_out] == [(1, 1), (1, 1)]
    assert (flows["both"].read, flows["both"].kept) == (2, 1)


def test_spreading_and_stacking_undo_each_other():
    frames, _ = prepared("""table = [
        {name = "wide", where = "phase != 'practice'", by = ["participant"], spread = ["rt"], names = "phase"},
        {name = "long", source = "wide", stack = ["rt_pre", "rt_post"], names = "phase", values = "rt"}]""")
    assert frames["wide"].iloc[1].to_dict() == {"participant": "b", "rt_post": 6, "rt_pre": 2}
    np.testing.assert_equal(frames["long"]["rt"].to_numpy(), [1, 2, 4, 3, 6, NAN])


def test_missing_keys_match_nothing_and_a_disagreeing_column_is_kept_twice():
    left = pd.DataFrame({"id": [1, 2, NAN], "age": [20.0, 30, 40], "site": ["n", "s", "s"]})
    right = pd.DataFrame({"id": [1, 2, NAN], "age": [20.0, 31, 40], "site": ["n", "s", "n"]})
    plan = 'table = [{name = "both", source = "left", join = "right", by = ["id"], unmatched = "keep"}]'
    both = prepared(plan, left=left, right=right)[0]["both"]
    assert list(both) == ["id", "age", "site", "age_right"]
    np.testing.assert_equal(both["age_right"].to_numpy(), [20, 31, NAN])


ITEMS = pd.DataFrame(
    {
        "q1": [1, 5, NAN],
        "q2": [5.0, 2, 2],
        "q3": ["Often ....2", "Always ....5", "4 = Mostly"],
        "q4": ["No", "yes", "No"],
    }
)
SCALE = 'variable = [{name = "s", items = ["q1", "q2", "q3"], reverse = ["q2"], range = [1, 5]%s}]'


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        (SCALE % "", [4 / 3, 14 / 3, NAN]),
        (SCALE % ', score = "sum", least_items = 2', [4, 14, 12]),
        ('variable = [{name = "s", items = ["q1", "q4"], codes = {No = 1, Yes = 5}}]', [1, 5, NAN]),
        ('variable = [{name = "s", definition = "q2", codes = {2 = 0, 5 = ""}}]', [NAN, 0, 0]),
    ],
)
def test_scales_and_recoding(plan, expected):
    np.testing.assert_allclose(prepared(plan, items=ITEMS)[0]["items"]["s"], expected)


@pytest.mark.parametrize(
    ("plan", "said"),
    [
        ('table = [{name = "t", source = "trials", join = "trials", by = ["participant"]}]', "repeat.* in both"),
        ('table = [{name = "t", source = "trials", by = ["participant"], summary = {x = "rt"}}]', "several values"),
        ('table = [{name = "t", source = "trials", by = ["phase"], spread = ["rt"], names = "phase"}]', "different"),
        ('table = [{name = "Trials", source = "trials"}]', "already has that name"),
        ('table = [{name = "t"}]', "say which with source"),
        ('exclusion = [{where = "participant == \'a\'", reason = "r"}]', "say which with table"),
        ('exclusion = [{where = "agee < 18", reason = "r"}]', 'exclusion 1.*"agee"'),
        ('exclusion = [{where = "age < 18", reason = "r", table = "peple"}]', 'did you mean "people"'),
        ('exclusion = [{where = "age > 0", reason = "r"}]', "leaves no rows"),
        (SCALE.replace("5]", "4]") % "", "q1 holds 5, which is outside"),
        ('variable = [{name = "s", items = ["q1", "q4"]}]', 'the answer "No"'),
        ('variable = [{name = "s", definition = "q4", codes = {No = 0}}]', '"yes", with no entry'),
        ('variable = [{name = "s", items = ["q1"], reverse = ["q1"]}]', "range"),
    ],
)
def test_a_step_that_would_go_wrong_quietly_is_refused(plan, said):
    with pytest.raises(BadInput, match=said):
        prepared(plan, trials=TRIALS, people=PEOPLE, items=ITEMS)


def test_the_tables_without_each_exclusion_are_stored_with_only_the_analysed_columns(tmp_path):
    rows = "id,when,y,secret\n1,a,1,5\n1,a,9,5\n1,b,2,5\n2,a,2,6\n2,b,5,6\n3,a,3,7\n3,b,5,7\n4,a,1,8\n4,b,90,8\n"
    (data := tmp_path / "d.csv").write_text(rows)
    plan = """
        exclusion = [{where = "duplicated(when, by=id)", reason = "twice"}, {where = "y_b > 50", reason = "a slip"}]
        table = [{name = "wide", by = ["id"], spread = ["y"], names = "when"}]
        hypothesis = [{id = "H1", statement = "It rises.", formula = "y_b - y_a ~ 1"}]"""
    study = run_in_process(tmp_path / "study", plan, [data], until="analysis")
    assert results_in(study.root)["H1"]["estimate"] == pytest.approx(2)
    with_slip = prepared_tables(study, without=1)["wide"]
    assert with_slip["y_b"].tolist() == [2, 5, 5, 90] and "secret" not in with_slip
    with pytest.raises(CannotPrepare, match="share a cell"):
        prepared_tables(study, without=0)


def test_a_name_with_its_unit_in_brackets_is_told_to_take_backticks():
    with pytest.raises(BadInput, match=r"backticks around the name, as in `Age \(years\)`"):
        matching("Age (years) < 45", pd.DataFrame({"Age (years)": [30, 50]}))
