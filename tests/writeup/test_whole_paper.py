import re
from types import SimpleNamespace

import pytest
from support.studies import manuscript_in, run_cells
from support.written_up import searched, study_with

from ai_scientist_nb.documents.numbering import REST, Numbering
from ai_scientist_nb.documents.references import escape_around_references
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study import layout
from ai_scientist_nb.writeup.document import Manuscript
from ai_scientist_nb.writeup.draft import Draft, DraftPassage, Review
from ai_scientist_nb.writeup.drafting.context import WritingContext
from ai_scientist_nb.writeup.drafting.paper import apply_edit, passages_of
from ai_scientist_nb.writeup.drafting.source import source_of
from ai_scientist_nb.writeup.quantities import Quantity, formatted, interval
from ai_scientist_nb.writeup.recorded import printing
from ai_scientist_nb.writeup.recorded.items import RecordedTable, Recording
from ai_scientist_nb.writeup.review import stage as review

EXCLUSION = '\n[[exclusion]]\nwhere = "body_mass_g > 6000"\nreason = "too heavy to be right"\n'
PLACE = {"cell": "c", "section": 0, "role": "supporting"}
MODELS = {"kind": "table", "name": "models", "label": "Models", "columns": ["Model", "Gap", "p"], "keys": 1, **PLACE}
MODELS["rows"] = [["Crude", 683.41234, 1e-9], ["Adjusted", 66.76123, 0.04962]]
SPARE = {"kind": "value", "name": "tallest", "label": "longest flipper", "value": 231, **PLACE}


@pytest.mark.parametrize(
    ("value", "form", "shown"),
    [
        (Quantity.of("0.58", 0.5754, may_be_ratio=True), "change", "42%"),
        (Quantity.of("0.58", 0.5754), "change", None),
        (Quantity.of("0.45", 0.4451), "1", "0.4"),
        (Quantity.of("0.45", 0.4451), "1%", "44.5%"),
        (Quantity.of("44.5", 44.51), "%", None),
        (Quantity.of("−3.6", -3.56), "abs", "3.6"),
        (Quantity.of("1898", 1898.2), "0", "1898"),
        (interval(Quantity.of("−1.24", -1.24), Quantity.of("2.06", 2.06)), "1", r"95% CI \[−1.2, 2.1\]"),
        (interval(Quantity.of("−1.24", -1.24), Quantity.of("2.06", 2.06)), "abs", None),
        ("supported", "1", None),
        (r"\-3.0", "abs", "3.0"),
        ("1,137 (54.4%)", "second", "54.4%"),
        ("0.58 (0.41-0.80)", "third", "0.80"),
        (r"−3.6, 95% CI \[−8.7, 1.6\]", "second", "−8.7"),
        ("63.3 (9.1)", "third", None),
        (r"2.1 (\< .001)", "second", None),
    ],
)
def test_a_format_starts_from_the_exact_value_and_is_refused_where_it_would_mislead(value, form, shown):
    assert formatted(value, form) == shown


def test_a_tables_columns_share_their_decimals_and_no_p_value_is_rounded_to_zero_or_alpha():
    rows = [["a", 1.67512, 1e-9, 212.68374], ["b", 0.91234, 0.04962, 0.064123]]
    table = RecordedTable(**MODELS | {"columns": ["Model", "Ratio", "p", "Parameter"], "rows": rows})
    assert printing.cells_of(table) == [["a", "1.68", r"\< .001", "213"], ["b", "0.91", ".0496", "0.0641"]]


def test_a_writer_may_use_italics_and_subscripts_but_no_other_markup():
    text = escape_around_references("*V*~max~ and **bold**, m^2^, 2*3*4, a * b * c, <b> [x](y)")
    assert text == r"*V*~max~ and **bold**, m^2^, 2\*3\*4, a \* b \* c, \<b\> \[x\](y)"


def test_a_mention_places_a_table_under_its_new_caption_and_the_rest_go_to_the_supplement():
    tables = {f"tbl:{name}": f"| x |\n|---|\n| 1 |\n\n: Old {name} {{#tbl:{name}}}" for name in "ab"}
    source = f"## Abstract\n\nIn @tbl:b.\n\n## Results\n\nSee @tbl:b.\n\n: New {{#tbl:b}}\n\n## Supplement\n\n{REST}"
    found = re.findall(r"## \w+|\*\*Table.*? \{", Numbering("s", unplaced=tables).numbered(source))
    assert found == ["## Abstract", "## Results", "**Table 1.** New {", "## Supplement", "**Table S1.** Old a {"]
    later = Numbering("s", unplaced=tables, supplementary=["tbl:b"]).numbered(source)
    assert "See [Table S2]" in later and "**Table 1.**" not in later
    assert "Supplement" not in Numbering("s", unplaced={"tbl:b": tables["tbl:b"]}).numbered(source)
    assert "New" not in Numbering("s", omitted=["tbl:b"]).numbered("Words.\n\n: New {#tbl:b}")


def test_a_paper_is_split_by_its_own_headings_however_it_words_them():
    markdown = (
        "# Methods of weighing\n## Abstract\nA.\n## 2. Materials and Methods\n### Results of a pilot\nB.\n- C.\n"
        "## Results\nD.\n## Discussion\nE.\n## Conclusion\nF.\n## References\nAbel (2015).\n\nBell (2016)."
    )
    context = SimpleNamespace(as_drafted=str, topics={}, mentions=[])
    assert [(each.id, each.heading, each.text) for each in passages_of(markdown, context)] == [
        ("title", "", "Methods of weighing"),
        ("abstract-1", "", "A."),
        ("methods-1", "Results of a pilot", "B."),
        ("methods-2", "", "C."),
        ("results-1", "", "D."),
        ("discussion-1", "", "E."),
        ("discussion-2", "Conclusion", "F."),
    ]


def test_a_draft_from_before_whole_papers_keeps_its_prose_around_codes_sentences(tmp_path):
    study = study_with(tmp_path / "s", "search", searched(), search={"targets": ["depth"], "metric": "rmse"})
    passages = [
        {"id": "reading-best", "section": "reading", "about": ["best"], "text": "It is small."},
        {"id": "discussion-1", "section": "discussion", "heading": "Lakes", "about": ["best"], "text": "They vary."},
    ]
    outline = {"message": "", "terms": [], "parts": [{"section": "discussion", "heading": "Lakes", "claims": []}]}
    source = source_of(Draft.model_validate({"outline": outline, "passages": passages}), WritingContext.of(study))
    assert re.search(r"(?s)\{\{best.results\}\}.*It is small\..*### Lakes\n\nThey vary\.", source)


@pytest.mark.parametrize("effort", ["quick", "standard"])
def test_a_whole_paper_is_filled_in_and_what_it_omits_is_sent_back_or_put_in_by_code(writer, effort):
    writer.plan += EXCLUSION
    writer.texts = {
        "methods-1": "### Measures\nWe recorded `body_mass_g`.",
        "results-1": "The gap was {{models.B1:0}} g in the crude model (@tbl:models).",
        "results-2": "We give {{H1.estimate}} g, {{H1.ci}}.",
        "tbl:models": "Gaps in mass.",
        "answer": "We give {{H1.estimate}} g (@tbl:models).",
    }
    writer.edits = [{"passage": "results-2", "old": "", "new": "The outcome is {{H1.verdict}}."}]
    writer.run(until="figures", effort=effort)
    writer.study.write(layout.SUPPORTING, Recording.model_validate({"items": [MODELS, SPARE]}).encoded())
    run_cells(writer.study, layout.WRITING_UP[1:])
    paper, _, closing = manuscript_in(writer.folder).partition("## How this manuscript was made")
    assert "### Measures\n\nWe recorded body mass." in paper
    assert "The gap was 683 g in the crude model" in paper and "**Table 1.** Gaps in mass" in paper
    assert "{{models.Crude.Gap:0}}" in writer.study.text(layout.SOURCE)
    assert ("The outcome is supported." in paper) == ("H1 was therefore" not in paper) == (effort == "standard")
    assert "calls the other analyses supporting" in next(each for each in writer.model.prompts if "must give" in each)
    # penguins.csv has two birds over 6,000 g.
    assert "We excluded 2 rows" in paper and "H2 was therefore **inconclusive**" in paper
    assert "marked as supporting were not planned" in paper
    assert "| Longest flipper | 231 | supporting |" in closing and "## Supplement" not in closing
    assert not re.search(r"\.blank|SHA|scripted|Declarations|body_mass", paper)
    assert re.fullmatch(r"We give 6\d\d g\.\n", writer.study.text(layout.ANSWER))
    checklist = writer.study.text(layout.CHECKLIST)
    assert checklist.startswith("# STROBE") and "reasons for leaving | Met in Methods: Measures |" in checklist
    assert "funders' part | **Only the authors" in checklist
    assert sum("Write a research paper" in prompt for prompt in writer.model.prompts) == 1
    asked = next(number for number, prompt in enumerate(writer.model.prompts) if "The pictures are @fig:" in prompt)
    assert writer.model.images[asked]


def test_a_stored_draft_is_read_again_when_a_row_is_renamed_and_rewritten_for_other_analyses(writer):
    def written_from(*items):
        writer.study.write(layout.SUPPORTING, Recording.model_validate({"items": items}).encoded())
        run_cells(writer.study, ["manuscript", "review"])
        return writer.study.text(layout.SOURCE), sum("Write a research paper" in each for each in writer.model.prompts)

    writer.texts = {"results-1": "The gap was {{models.B1:0}} g. It is plain."}
    writer.run(until="figures", effort="quick")
    assert "{{models.Crude.Gap:0}}" in written_from(MODELS)[0]
    writer.mended = {"The gap was {{models.Crude.Gap:0}} g.": "The gap was {{models.B1:0}} g."}
    renamed = MODELS | {"rows": [["Unadjusted", *MODELS["rows"][0][1:]], MODELS["rows"][1]]}
    source, papers = written_from(renamed)
    assert "{{models.Unadjusted.Gap:0}}" in source and papers == 1
    assert written_from(renamed, SPARE)[1] == 2
    with pytest.raises(BadInput, match=r"(?s)there is no .*Crude.*move manuscript/source.md away"):
        Manuscript(writer.study, "{{models.Crude.Gap}}").text()


@pytest.mark.parametrize("old", ["", "One left."])
def test_an_edit_that_answers_several_points_is_made_once(old):
    draft = Draft(passages=[DraftPassage(id="methods-1", section="methods", text="One left.")])
    assert all(apply_edit(draft, "methods-1", old, f"{old} The rest stayed.".strip()) for _ in range(3))
    assert draft.passages[0].text == "One left. The rest stayed."


def test_supporting_work_may_be_marked_in_any_words_that_the_reader_takes_so(writer):
    writer.texts = {"methods-1": "We added the other models after seeing the result."}
    writer.model.readings = {"after seeing": "unplanned §1"}
    writer.run(until="figures", effort="quick")
    writer.study.write(layout.SUPPORTING, Recording.model_validate({"items": [MODELS]}).encoded())
    source = run_cells(writer.study, ["manuscript"]).text(layout.SOURCE)
    assert "after seeing the result" in source and "study.supporting" not in source
    assert any("\n- unplanned: " in prompt for prompt in writer.model.prompts)


def test_only_the_faulty_sentence_of_a_refused_label_is_lost(writer):
    writer.texts = {"results-1": "The models are in @tbl:models."}
    writer.model.readings = {"Females are heavier": "H1 down"}
    writer.run(until="figures", effort="quick")
    labelled = MODELS | {"label": "Gaps in mass under two models. Females are heavier."}
    writer.study.write(layout.SUPPORTING, Recording.model_validate({"items": [labelled]}).encoded())
    run_cells(writer.study, layout.WRITING_UP[1:])
    paper = manuscript_in(writer.folder)
    assert "Gaps in mass under two models" in paper and "Females are heavier" not in paper


def test_a_new_draft_is_reviewed_with_its_own_labels_and_not_the_last_reviews(writer, monkeypatch):
    papers, audit = [], review.audit
    monkeypatch.setattr(review, "audit", lambda paper, alpha: papers.append(paper.whole) or audit(paper, alpha=alpha))
    writer.texts = {"results-1": "The models are in @tbl:models."}
    writer.run(until="figures", effort="quick")
    items = [MODELS | {"label": "Crude and adjusted gaps"}]
    writer.study.write(layout.SUPPORTING, Recording.model_validate({"items": items}).encoded())
    run_cells(writer.study, ["manuscript"])
    writer.study.write(layout.REVIEW, Review(revised=Draft(refused_labels=["models"])).encoded())
    run_cells(writer.study, ["review"])
    assert "Crude and adjusted gaps" in papers[0]
