"""The paper's text, from a recording that is put in a study without running a notebook."""

import re

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from ai_scientist_nb import record
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study import layout
from ai_scientist_nb.write.report import NotebookReport
from ai_scientist_nb.write.request import request_for
from ai_scientist_nb.write.shareable import shareable_tables
from ai_scientist_nb.writeup.document import Manuscript
from ai_scientist_nb.writeup.draft import Draft
from ai_scientist_nb.writeup.drafting.context import WritingContext
from ai_scientist_nb.writeup.drafting.source import source_of
from ai_scientist_nb.writeup.recorded.items import RecordedFigure, gathered
from ai_scientist_nb.writeup.recorded.printing import printed
from ai_scientist_nb.writeup.recorded.withholding import shows_withheld

NAMES = [f"Zofia Wr{first}{second}bel" for first in "aeiou" for second in "klmn"]
PEOPLE = pd.DataFrame(
    {"patient_id": range(407, 547, 7), "name": NAMES, "arm": ["drug", "none"] * 10, "age": range(40, 60), "iq": 99.5}
)


def notebook_of(*sources):
    cells = []
    for place, source in enumerate(sources, 1):
        if source.startswith("#"):
            cells.append(new_markdown_cell(source))
            continue
        with record.captured() as items:
            exec(source, {"record": record, "pd": pd, "people": PEOPLE})
        outputs = [new_output("display_data", {record.MIME: item}) for item in items]
        cells.append(new_code_cell(source, id=f"cell-{place}", outputs=outputs))
    return new_notebook(cells=cells)


@pytest.fixture
def study_of(tmp_path):
    def make(*sources):
        nbformat.write(notebook := notebook_of(*sources), tmp_path / "trial.ipynb")
        PEOPLE.to_csv(tmp_path / "people.csv", index=False)
        request = request_for(tmp_path / "trial.ipynb", [str(tmp_path / "people.csv")], None, {"model": "none"})
        with request.applied() as study:
            study.write(layout.RECORDED, gathered(notebook)[0].encoded())
        return study

    return make


def paper_of(study, source=None):
    return Manuscript(study, source or source_of(Draft(), WritingContext.of(study))).text()


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (2019, "2019"),
        (2019.0, "2019"),
        (12345, "12,345"),
        (-3, "−3"),
        (62.45, "62.45"),
        (62.447368, "62.4"),
        (4201.754386, "4202"),
        (0.00123456, "0.00123"),
        (1.23456e-9, "1.23 × 10^−9^"),
        ("*a*", r"\*a\*"),
    ],
)
def test_a_value_is_printed_as_a_reader_expects(value, text):
    assert printed(value) == text


def test_with_no_model_the_paper_has_every_heading_and_item(study_of):
    text = paper_of(
        study_of(
            "# A *small* trial\n## Setup\n```\n# no heading\n```\n## Outcomes\n### Deaths",
            "record.value('deaths', 165, label='deaths in 5 years'); record.value('last_year', 2019)",
            "### Ages",
            "record.table('ages', people.groupby('arm').age.mean(), caption='Mean ages')",
        )
    )
    headings = re.findall(r"(?m)^#+ .*", text)
    assert headings[0] == "# A small trial" and "“Setup”" in text and "no heading" not in text
    assert headings[headings.index("## Results") :][1:4] == ["### Outcomes", "#### Deaths", "#### Ages"]
    assert "- Deaths in 5 years: 165\n- Last year: 2019" in text
    assert "| drug | 49 |" in text and "**Table 1.** Mean ages" in text and "not preregistered" in text


def test_prose_can_refer_to_any_part_and_a_mention_places_a_table(study_of):
    study = study_of(
        "record.estimate('hr', 1.01719, ci=(1.00042, 1.0357), p=0.04996, scale='ratio')",
        "record.table('t', pd.DataFrame({'Mean age': [1.5, 2.25], '%': ['7 (3%)', 'x']}, ['On drug', 'None']))",
        "record.value('n', 20)",
    )
    text = paper_of(study, "{{hr}}; {{hr.ci}}; {{hr.p}}; {{t.On_drug.Mean_age}}; {{t.On_drug.column3}} in @tbl:t.")
    assert text.startswith(r"1.0172; 95% CI \[1.0004, 1.0357\]; *p* = .04996; 1.50; 7 (3%) in [Table 1](#tbl:t).")
    assert text.count("| None | 2.25 | x |") == 1
    assert NotebookReport(study).unreported({"hr.ci", "tbl:t"}) == {"n": "n"}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["record.value('n', 1)", "record.value('N', 2)"], "in cell 1 and again in cell 2"),
        (["for n in (1, 2): record.value('n', n)"], "twice in cell 1"),
    ],
)
def test_a_name_that_is_recorded_twice_is_refused(cells, message):
    with pytest.raises(BadInput, match=message):
        gathered(notebook_of(*cells))


def test_rare_values_are_withheld_but_not_a_count_that_equals_an_identifier(study_of):
    study = study_of(
        "record.value('oldest', people.name[19], label=f'unlike {people.name[3]}'); record.value('visits', 414)",
        "record.table('cases', people[['patient_id', 'name', 'age']][:1].assign(seen='421 (50%)'))",
        "record.table('wide', people[:2].set_index('name')[['age']].T)",
    )
    text = paper_of(study)
    assert "Wr" not in text and "407" not in text
    assert ": 414" in text and "| 40 | 421 (50%) |" in text
    figure = {"kind": "figure", "name": "f", "label": "", "cell": "", "section": 0, "inches": 3}
    assert shows_withheld(RecordedFigure(texts=["age", NAMES[2].replace(" ", "\n")], **figure))
    assert not shows_withheld(RecordedFigure(texts=["drug", "414"], **figure))
    header, first = shareable_tables(study)["shareable/people.csv"].decode().splitlines()[:2]
    assert (header, first) == ("patient_id,name,age", "1,[name 01],40")


def test_the_writer_is_not_told_a_long_table_and_may_not_claim_an_uncertain_effect(study_of):
    context = WritingContext.of(
        study_of(
            "record.table('rows', pd.DataFrame({'dose': [n + 0.125 for n in range(200)]}))",
            "record.estimate('open', 1.2, ci=(0.9, 1.6), scale='ratio'); record.estimate('clear', 1.2, ci=(0.9, 1.6))",
        )
    )
    told = context.account("section-1") + str(context.references(["section-1"]))
    assert "dose" in told and ".125" not in told and "@tbl:rows" in context.mentions
    shown = {result.id: result.outcome.shown for result in context.report.claimable}
    assert shown == {"open": "unclear", "clear": "effect"}


def test_only_a_file_that_holds_a_table_is_read_as_one(tmp_path):
    nbformat.write(new_notebook(cells=[new_code_cell("open('../../log.txt', 'w')")]), tmp_path / "a.ipynb")
    files = {"rows.json": '[{"x": 1}, {"x": 2}]', "options.json": '"fast"', "tools.py": "x = 1"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    request = request_for(tmp_path / "a.ipynb", [str(tmp_path / name) for name in files], None, {})
    assert list(request.settings["write"]["paths"].values()) == [
        "data/rows.json",
        "runs/inputs/options.json",
        "task/tools.py",
    ]
    assert request.settings["write"]["folders"] == []


def test_a_new_setting_does_not_outdate_the_stage_that_an_earlier_release_ran(study_of):
    assert set(study_of('record.value("n", 20)').settings.plain()["write"]) == {
        "notebook",
        "paths",
        "folders",
        "unread",
    }
