import shutil

import docx
import pytest
from support.studies import replace_in, scientist
from support.word import WordCopy, edited_in_libreoffice
from support.written_up import searched, study_with, write_up

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study import history, layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup.quantities import formatted
from ai_scientist_nb.writeup.revision.word.coauthor import WORD, take_back

KEPT, LEFT = "Results that they changed, which stay as computed", "Not taken into the paper"
OWN = """## Discussion

Lakes are *deep* in places, and we scored {{sample.n}} lakes in all.

Slopes matter most near the shore.

Area is only a rough guide to the depth of a lake.
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    study = study_with(tmp_path_factory.mktemp("word") / "study", "search", searched())
    write_up(study, layout.WRITING_UP[:-1])
    replace_in(study.path(layout.SOURCE), "## Discussion\n", OWN)
    write_up(study, ["document"])
    return study.root


@pytest.fixture
def study(original, tmp_path):
    return Study.open(shutil.copytree(original, tmp_path / "study"))


def test_a_number_in_codes_sentence_is_named_by_the_words_before_it():
    sentence = r"It was 3.1 g (*SD* = 2, *p* \< .001, 95% CI \[−1, 4\]), BF~10~ = 9."
    forms = ("after_It_was", "after_g_SD", "after_SD_p", "after_p_CI", "after_p_CI_2", "after_CI_BF", "after_no_such")
    assert [formatted(sentence, form) for form in forms] == ["3.1", "2", r"\< .001", "−1", "4", "9", None]


def test_two_coauthors_edit_the_same_version_in_turn(study, tmp_path):
    before, sent = study.text(layout.SOURCE), study.path(WORD)
    first = WordCopy(sent).swap("1,000", "about 990", within="Lakes are").swap("rough guide", "poor guide")
    second = WordCopy(sent).swap("rough guide", "fair guide").add("We thank [all] @home.", after="Slopes matter")
    second = second.saved(tmp_path / "b.docx")

    taken = take_back(study, first.move("Lakes are", after="Area is only").saved(tmp_path / "a.docx"))
    assert "{{sample.n}} is 1,000" in taken.lists[KEPT][0] and "990" in taken.lists[KEPT][0]
    moved = "a poor guide to the depth of a lake.\n\nLakes are *deep* in places, and we scored about {{sample.n}} lakes"
    assert moved in study.text(layout.SOURCE) and history.latest(study).text(layout.SOURCE) == before

    taken = take_back(study, second)
    assert moved in study.text(layout.SOURCE) and "shore.\n\nWe thank \\[all\\] \\@home." in study.text(layout.SOURCE)
    assert len(taken.lists[LEFT]) == 1 and "fair guide" in study.text(f"{taken.folder}/report.txt")
    assert take_back(study, second).is_repeat


def test_an_unedited_an_unrelated_and_a_broken_file_change_nothing(study, tmp_path):
    before = {name: study.path(name).read_bytes() for name in study.files()}
    assert not take_back(study, study.path(WORD)).folder
    other = docx.Document()
    other.add_paragraph("Minutes of the meeting. Nobody came, and so it ended early.")
    other.save(tmp_path / "minutes.docx")
    with pytest.raises(BadInput, match="was not made from"):
        take_back(study, tmp_path / "minutes.docx")
    (tmp_path / "cut.docx").write_bytes(study.path(WORD).read_bytes()[:2000])
    with pytest.raises(BadInput, match="cannot be read as a Word file"):
        take_back(study, tmp_path / "cut.docx")
    assert {name: study.path(name).read_bytes() for name in study.files()} == before


def test_without_the_version_that_was_sent_untracked_differences_are_only_listed(study, tmp_path):
    theirs = WordCopy(study.path(WORD)).swap("rough guide", "poor guide").saved(tmp_path / "a.docx")
    shutil.rmtree(study.path(layout.sent("any")).parent)
    before, taken = study.text(layout.SOURCE), take_back(study, theirs)
    assert study.text(layout.SOURCE) == before and "poor guide" in taken.lists[LEFT][0]


@pytest.mark.heavy
def test_a_file_edited_in_libreoffice_comes_back_and_the_study_verifies(finished, tmp_path):
    study = Study.open(finished)
    resaved, edited = edited_in_libreoffice(
        study.path(WORD),
        tmp_path,
        """Swap("Tests were two-tailed", "Each test had two tails")
        Found("listwise deletion").CharPosture = com.sun.star.awt.FontSlant.ITALIC
        doc.RecordChanges = True
        Swap("683", "700")
        Swap("supported", "refuted")
        Swap("Mean body mass was 4,546", "On average a bird weighed 4,600")
        Swap("3,862 g", "3.9 kg")
        NewParagraph("The results support", "In the field", "Heading 2")
        NewParagraph("In the field", "About 12.5% of nests fail, as Table 1 hints.", "Text Body")
        Swap("The sample, by sex", "All the penguins")
        Swap("Body mass by sex", "Males are the heavier")
        Swap("3862 (666)", "3,900 (666)")
        Footnote("The results support", "See my thesis.")
        Comment("Limitations", "Ada Lovelace", "Too gloomy?")""",
    )
    assert not take_back(study, resaved).folder
    done = scientist("revise", finished, "--from-word", edited)
    assert done.returncode == 0, done.output
    text, report = study.text(layout.MANUSCRIPT), study.text("revisions/word-1/report.txt")
    for words in (
        "Each test had two tails",
        "*listwise deletion*",
        "was 683 g",
        "and 3,862 g",
        "**supported**",
        "On average a bird weighed 4,546 g",
        "### In the field\n\nAbout 12.5%^typed^ of nests fail, as [Table 1](#tbl:sample_by_group) hints.",
        "**Table 1.** All the penguins",
        "**Figure 1.** Males are the heavier]",
    ):
        assert words in text
    assert text.count("^typed^") == 1 and "3,900" not in text and study.has("revisions/word-1/changes.pdf")
    for words in (
        "700 g",
        "refuted",
        "3.9 kg",
        "3,900",
        "See my thesis.",
        "Ada Lovelace, on “Limitations”: Too gloomy?",
    ):
        assert words in report and words in done.output
    assert (verified := scientist("verify", finished)).returncode == 0, verified.output
