import numpy as np
import pandas as pd
import pytest
from ai_scientist_nb.data.anonymous import anonymised
from support.planted import PLANTED, planted

from ai_scientist_nb.data import masking
from ai_scientist_nb.data.codebook import describe, describe_frame
from ai_scientist_nb.data.masking import mask
from ai_scientist_nb.data.privacy import private_columns


@pytest.mark.parametrize(
    "identifier",
    [
        *(
            "jo.o'neil+lab@mail.example.org",
            "josé@exämple.de",
            "192.0.2.17",
            "2001:db8::8a2e:370:7334",
            "00:1B:44:11:3A:B7",
        ),
        *("5f3c2a9b8d7e6f001122aabb", "A2XKQ7TB9LMN4P", "R_1pGq8XzLw0aBcDe", "123e4567-e89b-12d3-a456-426614174000"),
        *(
            "+44 7700 900123",
            "+447700900123",
            "(202) 555-0143",
            "202-555-0143",
            "sk-ant-api03-Abc123def456ghi789jkl012",
        ),
    ],
)
def test_an_identifier_is_masked_by_its_form(identifier):
    assert mask(f"KeyError: '{identifier}' in {identifier}.") == "KeyError: '[masked]' in [masked]."


def test_a_platform_id_is_masked_inside_a_file_name():
    assert mask("5f3c2a9b8d7e6f001122aabb_task_2024.csv") == "[masked]_task_2024.csv"


@pytest.mark.parametrize(
    "text",
    [
        "t(46.26) = -3.135, 95% CI [0.1234, 0.5678], +1000000, x[1000::2], 12:30:45, 2024-01-31, 1.5e+10",
        "X @ beta, X@b.T, @article, [@smith2020], ACKNOWLEDGEMENTS, version 3.11.7, R_squared_adjusted",
        "doi:10.1037/0033-2909.112.1.155, 123 456 7890, A1r, sk-learn, 100000000000000000000000",
    ],
)
def test_numbers_code_and_citations_are_left_alone(text):
    assert mask(text) == text


def test_identifiers_are_found_by_content_under_innocent_names():
    assert private_columns(planted()) == {name: what for name, (what, _) in PLANTED.items()}


def test_factors_and_measurements_are_not_taken_for_identifiers():
    random = np.random.default_rng(0)
    columns = {
        "month": ["April", "May", "June", "July", "August"],
        "state": ["New York", "North Carolina", "West Virginia", "San Diego", "Santa Fe"],
        "answer": ["Strongly Agree", "Agree", "Neither agree nor disagree", "Disagree", "Strongly Disagree"],
        "region": ["Bay of Plenty Region", "Isle of Man Coast", "Upper East Side North", "Otago", "Wessex"],
        "Would you lend a stranger your phone?": [
            "No ....1",
            "Maybe ....2",
            "Yes ....3",
            "Surely ....4",
            "Always ....5",
        ],
        "colour": ["Red", "Green", "Blue", "Brown", "White"],
        "phone": ["iPhone", "Android", "none", "both", "other"],
    }
    frame = pd.DataFrame({name: levels * 8 for name, levels in columns.items()})
    frame = frame.assign(
        lat=random.uniform(200, 900, 40), a=random.normal(50, 10, 40).round(5), b=random.normal(size=40).round(5)
    )
    assert private_columns(frame) == {}


@pytest.mark.parametrize(
    "printed",
    [
        str,
        pd.DataFrame.to_csv,
        lambda f: str(f.to_dict("list")),
        lambda f: f.round(4).to_string(max_colwidth=22),
        lambda f: str(f.T),
    ],
)
def test_once_a_table_is_known_no_way_of_printing_it_shows_a_private_value(printed):
    masking.learn(frame := planted())
    with pd.option_context("display.max_columns", 50):
        text, masked = printed(frame), mask(printed(frame))
    starts = [str(value)[: 12 if isinstance(value, str) else 6] for name in PLANTED for value in frame[name]]
    assert sum(start in text for start in starts) > 50
    assert [start for start in starts if start in masked] == [] and "placebo" in masked


def test_a_comment_repeated_on_each_of_a_participants_rows_is_still_free_text():
    comments = ["none", "none", "I was tired after my shift", "my son kept calling me"]
    entry = describe_frame("t", pd.DataFrame({"id": np.repeat([1.0, 2, 3, 4], 20), "extra": np.repeat(comments, 20)}))
    assert entry.column("extra").summary() == "text (free text, withheld)"


def test_the_user_decides_what_else_is_shared_or_private(read):
    table = read(planted().to_csv(index=False), share=["c6"], private=["arm"])
    entry, comment = describe(table, "", ""), planted()["c6"].min()
    assert comment in mask(entry.column("c6").summary())
    assert "placebo" not in entry.model_dump_json() and mask("placebo") == "[masked]"


def test_another_process_can_be_told_what_to_mask():
    masking.learn(planted())
    known = masking.known()
    masking.forget()
    assert mask("Maria Kowalczyk") == "Maria Kowalczyk"
    masking.remember(known)
    assert mask("Maria Kowalczyk") == "[masked]"


def test_exports_hold_no_identifier_but_still_join():
    frame = planted()
    tables, notes = anonymised({"all": frame, "some": frame[["c3", "score"]][::-3]})
    text = tables["all"].to_csv() + tables["some"].to_csv()
    assert not [value for name in PLANTED for value in frame[name] if str(value) in text]
    both = tables["all"].merge(tables["some"], on="c3")
    assert len(both) == len(tables["some"]) and both["score_x"].equals(both["score_y"])
    assert "c3 (platform IDs)" in notes[0] and "c7 (coordinates)" in notes[1]
    assert anonymised({"all": frame}, needed=["c7"])[0]["all"]["c7"].equals(frame["c7"])
