import json

import numpy as np
import pandas as pd
import pytest
from support.studies import scientist

from ai_scientist_nb.common.intake import codebook_of
from ai_scientist_nb.data.codebook import describe, describe_frame
from ai_scientist_nb.data.outline import CHARACTERS, outline, outline_of
from ai_scientist_nb.errors import BadInput


def warnings_of(**columns):
    return " ".join(describe_frame("t", pd.DataFrame(columns)).warnings)


def test_kinds_units_and_what_varies_within_a_participant():
    frame = pd.DataFrame(
        {
            "stimulus_id": np.tile([1.0, 2, 3], 10),
            "SubjectNr": np.repeat(np.arange(10.0), 3),
            "arm": np.repeat(["drug", "placebo"], 15),
            "rt_ms": np.linspace(300, 900, 30),
            "day": np.repeat([f"2024-01-{day}" for day in range(10, 20)], 3),
        }
    )
    entry = describe_frame("t", frame)
    assert (entry.participant, entry.participants) == ("SubjectNr", 10)
    assert [(c.kind, c.unit, c.varies) for c in entry.columns[2:]] == [
        ("category", None, "between"),
        ("number", "ms", "within"),
        ("date", None, "between"),
    ]


def test_a_setting_names_the_participant_and_a_misspelt_one_is_refused(read):
    text = "rat,y\n1,2\n1,3\n2,4\n2,5\n"
    assert describe(read(text), "", "").participant is None
    assert describe(read(text, participant="rat"), "", "").participants == 2
    assert describe(read(text.replace("rat", "pid"), participant="none"), "", "").participant is None
    with pytest.raises(BadInput, match='did you mean "rat"'):
        read(text, participant="rats")


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"id": [1.0, 2, 3, 4, 5, 6, 6]}, "Duplicates: 1 ID(s) in id (6)"),
        ({"id": list("aaabbbcccd")}, 'Partial sessions: 1 ID(s) in id ("d") have fewer than the usual 3 rows'),
        ({"id": ["p1", "p01", "p2"]}, '("p01", "p1") differ only'),
        ({"x": [1.0, np.inf, 2]}, "Infinite values in x"),
        ({"x": [1.0, 2], "site": ["a", "a"]}, "The same value throughout in site"),
    ],
)
def test_warnings(columns, said):
    assert said in warnings_of(**columns)


def test_ordinary_values_draw_no_warning():
    assert warnings_of(id=[1.0, 2, 99, 4], percent=[40.0, 72, 91, 99], change=[-9.0, -6, 3, 8]) == ""


@pytest.mark.parametrize("name", [lambda n: f"item{n}", lambda n: f"gene_{n * 7919 % 10007:x}_expression"])
def test_two_thousand_columns_fit_a_prompt_and_those_in_the_question_are_there(name):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2000)), columns=[name(n) for n in range(2000)])
    text = outline([describe_frame("wide", frame)], f"Is {name(1777)} higher?")
    assert len(text) <= CHARACTERS and f"- {name(1777)}: number, " in text and name(0) in text


def test_anyones_frame_can_be_outlined():
    columns = {0: [True, False], "when": pd.to_datetime(["2024-01-01", None]), "lists": [[1], [2]], "c": [1j, 2j]}
    frame = pd.DataFrame(columns, index=["a@example.org", "b@example.org"]).assign(kind=pd.Categorical(["x", "y"]))
    assert "2 rows" in outline_of(frame) and "example" not in outline_of(frame)
    assert outline_of(pd.DataFrame({"x": []})).startswith("0 rows")


def test_describe_prints_the_codebook_and_takes_settings(tmp_path):
    (path := tmp_path / "d.csv").write_text("age,\x1b[31mred\n20,a\n-99,b\n30,c\n")
    shown = scientist("describe", path).stdout
    assert "--read column.age.missing=-99" in shown and "\x1b" not in shown
    codebook = json.loads(scientist("describe", path, "--json", "--read", "column.age.missing=-99").stdout)
    (table,) = codebook["tables"]
    assert "questions" not in codebook
    assert (table["name"], table["rows"], table["columns"][0]["missing"]) == ("d", 3, 1)
    refused = scientist("describe", path, "--read", "decmal=,")
    assert refused.returncode == 2 and 'did you mean "decimal"' in refused.stderr


def test_a_long_column_has_its_true_range_however_its_values_are_counted():
    values = np.append(np.random.default_rng(0).uniform(0, 1, 30_000), [np.nan, np.inf, -2.5, 7.5])
    column = describe_frame("t", pd.DataFrame({"x": values})).column("x")
    assert (column.range, column.missing, column.distinct) == ((-2.5, 7.5), 1, 10_000)


@pytest.mark.parametrize(
    "columns",
    [
        {"subject": ["maths", "history"] * 3},
        {"patient": [0.0, 1] * 3},
        {"storm": ["Alice", "Bob", "Carol", "David", "Emily", "Bob"]},
        {"source_file": [f"5f3c2a9b8d7e6f001122aab{n}.csv" for n in "112233"]},
    ],
)
def test_what_only_looks_like_a_participant(columns):
    assert describe_frame("t", pd.DataFrame(columns)).participant is None


def test_a_model_is_told_how_many_participants_two_tables_have_in_common(read):
    tables = [read("id,x\n1,1\n2,2\n3,3\n", "first.csv"), read("id,y\n2,1\n3,2\n4,3\n5,4\n", "second.csv")]
    assert 'Table "first", 3 rows (id values in common: 2 with "second")' in outline(codebook_of(tables).tables)
