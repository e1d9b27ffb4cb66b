import pytest
from support.studies import PLAN, manuscript_in, replace_in, results_in, run_cells, run_in_process

from ai_scientist_nb.errors import NeedsPerson
from ai_scientist_nb.study import layout
from ai_scientist_nb.writeup.draft import Review
from ai_scientist_nb.writeup.support import requests

SPECIES = """### r1_species
Compares the species.
```python
found = refit("H1", formula="body_mass_g ~ species", test="welch_anova", direction=None)
record.value("welch", round(found.statistic, 2), label="Welch's F for species")
fig, ax = plt.subplots()
ax.hist(df.body_mass_g.dropna())
ax.set(xlabel="Body mass (g)", ylabel="Penguins")
record.figure("spread", fig, caption="Body mass")
```"""


def point(quotation, problem):
    return {"reviewer": "theory", "quotation": quotation, "problem": problem, "remedy": "Mend it.", "severity": "major"}


def answer(number, *edits, analyses=()):
    changes = [dict(zip(("passage", "old", "new"), edit, strict=True)) for edit in edits]
    return {"point": number, "edits": changes, "analyses": list(analyses), "response": "Done."}


@pytest.mark.heavy
def test_a_revision_changes_prose_but_no_result_and_the_letter_lists_what_is_open(writer, sandboxed):
    writer.texts = {"discussion-1": "This holds for all birds.", "discussion-2": "The trend is open."}
    writer.texts |= {"methods-1": "We used Welch's test.", "results-1": "See @tbl:sample_by_group."}
    writer.points = [
        point("holds for all birds", "Too broad."),
        point("was therefore inconclusive", "Call it supported."),
        point("The trend is open", "Give a number."),
        point("The trend is open", "Species may confound it."),
    ]
    writer.answers = [
        answer(1, ("discussion-1", "all birds", "these penguins"), ("tbl:sample_by_group", "", "The birds")),
        answer(2, ("discussion-2", "{{H2.results}}", "It was supported.")),
        answer(3, ("discussion-2", "is open", "was 12 g a year")),
        answer(4, analyses=["Does mass differ by species?"]),
    ]
    writer.run(until="manuscript")
    before, writer.model.cells = results_in(writer.folder), [SPECIES]
    run_cells(writer.study, ["review", "document"])
    text, letter = manuscript_in(writer.folder), writer.study.text("manuscript/response.md")
    assert "holds for these penguins" in text and "The trend is open." in text and "12 g" not in text
    assert "**Table 1.** The birds" in text and "test [@welch-test]." in text
    # R: oneway.test(body_mass_g ~ species)
    assert "317.57" in text.partition("### Exploratory analyses")[2].partition("## Discussion")[0]
    assert "records/exploratory/spread.png" in text
    stored = writer.study.text(layout.EXPLORATORY)
    replace_in(writer.study.path(layout.EXPLORATORY), "317.57", "371.57")
    assert layout.EXPLORATORY in requests.rerun(writer.study) and writer.study.text(layout.EXPLORATORY) == stored
    assert results_in(writer.folder) == before
    still_open = letter.partition("## Still open")[2].partition("## Round")[0]
    assert [f"Point 1.{number} " in still_open for number in (1, 2, 3, 4)] == [False, True, True, False]


@pytest.mark.heavy
def test_rounds_are_bounded_and_thorough_reviewers_read_apart(writer):
    writer.texts = {"discussion-1": "This holds for all birds."}
    writer.points = [point("holds for all birds", "Say more.")]
    writer.answers = [answer(1, ("discussion-1", "", "More is said."))]
    writer.points[0]["severity"] = "minor"
    assert "More is said." not in writer.run()
    assert writer.run(effort="thorough").count("More is said.") == 1
    assert len(writer.study.load(Review, layout.REVIEW).rounds) == 2
    for reviewer in ("method", "statistics", "writing"):
        assert any(f"reviewer for {reviewer}" in p and "reviewer for theory" not in p for p in writer.model.prompts)


@pytest.mark.heavy
def test_a_persons_text_is_read_for_advice_but_neither_revised_nor_reviewed(writer):
    writer.run()
    calls = len(writer.model.requests)
    replace_in(
        writer.folder / "manuscript/source.md", "## Discussion", "## Discussion\n\nThis is the first study to ask."
    )
    writer.model.readings = {"first study": "novel"}
    assert "first study" in writer.run()
    (asked,) = writer.model.prompts[calls:]
    assert "first study" in asked and "It is plain" not in asked
    assert "claims novelty" in writer.study.text("manuscript/response.md")


@pytest.mark.heavy
def test_an_error_stops_typesetting_until_it_is_corrected_or_accepted(tmp_path):
    study = run_in_process(tmp_path / "s", PLAN, until="review")
    assert "## Still open\n\nNothing." in study.text("manuscript/response.md")
    replace_in(study.path("manuscript/source.md"), "## Discussion", "## Discussion\n\nOnce, t(28) = 1.20, p = .03.")
    with pytest.raises(NeedsPerson, match=r"gives p = \.240"):
        run_in_process(tmp_path / "s", PLAN)
    assert not study.has("manuscript/manuscript.pdf")
    run_in_process(tmp_path / "s", PLAN, paper={"accepted": ["t(28) = 1.20"]})
    assert study.has("manuscript/manuscript.pdf") and "1.20^typed^" in study.text("manuscript/manuscript.md")
