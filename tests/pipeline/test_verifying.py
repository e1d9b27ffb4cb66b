"""What `verify` makes of a study in which someone has changed a file, and brought its recorded hash up to date."""

import io
import shutil
import subprocess
import zipfile
from dataclasses import replace

import pandas as pd
import pytest
from PIL import Image, ImageDraw
from support.needs import program
from support.studies import manuscript_in, replace_in, restamp, scientist

from ai_scientist_nb.documents.stored_text import Records
from ai_scientist_nb.documents.typeset import Document
from ai_scientist_nb.pipeline.verify import verify
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup.document import Manuscript, typed_numbers


def replacing(old, new):
    return lambda path: replace_in(path, old, new)


def typeset_again(old, new):
    def change(path):
        text = path.with_suffix(".md").read_text()
        assert old in text
        path.write_bytes(Document(text.replace(old, new), path.parents[1]).as_file(path.suffix[1:]))

    return change


def with_a_dot(path):
    picture = Image.open(path)
    ImageDraw.Draw(picture).ellipse((400, 300, 412, 312), fill="black")
    picture.save(path)


def with_another_picture(path):
    old = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
    other = (path.parents[1] / "preregistration/power.png").read_bytes()
    with zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, other if "media/" in name else old.read(name))


# Verifying takes a while, so changes that do not hide one another are made together.
CHANGES = {
    "results": {
        "records/codebook.json": replacing('"distinct": 94', '"distinct": 95'),
        "records/power.json": replacing('"power": 0.8', '"power": 0.9'),
        "records/sample.json": replacing("344", "345"),
        "results.json": replacing('"supported"', '"absent"'),
        "prepared/penguins.parquet": lambda path: pd.read_parquet(path).replace(3750, 3751).to_parquet(path),
        "preregistration/preregistration.md": replacing("heavier", "lighter"),
        "manuscript/source.md": replacing("{{H1.results}}", "{{H1.results}} It was large (*d* = 1.93)."),
    },
    "shown": {
        "notebooks/design.ipynb": replacing("male > female", "female > male"),
        "notebooks/prepare.ipynb": replacing(">344<", ">345<"),
        "notebooks/analysis.ipynb": replacing("= 8.55", "= 9.55"),
        "notebooks/decide.ipynb": replacing("supported", "absent"),
        "notebooks/figures.ipynb": replacing("333", "334"),
        "notebooks/document.ipynb": replacing("8.55", "9.55"),
        "preregistration/preregistration.pdf": typeset_again("heavier", "lighter"),
        "preregistration/preregistration.docx": typeset_again("heavier", "lighter"),
        "manuscript/manuscript.docx": with_another_picture,
        "manuscript/manuscript.html": replacing("</body>", "<script>document.body.remove()</script></body>"),
        "manuscript/response.md": replacing("#", "# Accepted\n#"),
    },
    "documents": {
        "manuscript/manuscript.pdf": typeset_again("8.55", "9.55"),
        "manuscript/manuscript.docx": typeset_again("supported", "not supported"),
        "manuscript/manuscript.tex": replacing("8.55", "9.55"),
        "manuscript/manuscript.html": replacing("8.55", "9.55"),
        "manuscript/manuscript.md": replacing("heavier", "lighter"),
        "records/text.md": replacing("heavier", "lighter"),
    },
    "figures": {
        "figures/H1.png": with_a_dot,
        "figures/H1.svg": replacing("#0072b2", "#ffffff"),
        "figures/H1.pdf": lambda path: shutil.copy(path.parents[1] / "manuscript/manuscript.pdf", path),
        "records/figures.json": replacing("333", "334"),
    },
    "plan": {"plan.toml": replacing("male > female", "female > male")},
    "source": {"manuscript/source.md": replacing("The study asked", "The study proved")},
}


@pytest.mark.parametrize(
    "part", [pytest.param(each, marks=[pytest.mark.heavy] * (each != "documents")) for each in CHANGES]
)
def test_each_file_that_a_reader_relies_on_is_named_when_it_is_changed(finished, part):
    for name, change in CHANGES[part].items():
        change(finished / name)
    restamp(finished)
    problems = "\n".join(verify(Study.open(finished)).problems)
    assert [name for name in CHANGES[part] if name not in problems] == [], problems


@pytest.mark.heavy
def test_a_study_verifies_after_being_zipped_and_cloned(finished, tmp_path):
    shutil.unpack_archive(
        shutil.make_archive(str(tmp_path / "sent"), "zip", finished), unzipped := tmp_path / "unzipped"
    )
    git = [program("git"), "-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "core.autocrlf=true"]
    for command in (["init"], ["add", "."], ["commit", "-m", "A study"], ["clone", ".", tmp_path / "cloned"]):
        subprocess.run([*git, *command], cwd=unzipped, check=True, capture_output=True)
    report = verify(Study.open(tmp_path / "cloned"))
    assert (report.problems, report.remarks, report.is_text_replayed) == ([], [], True)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda finished: setattr(finished["document"], "release", "9.9.9"), "release 9.9.9 ran the document stage"),
        (lambda finished: finished.update(polish=finished["document"]), "'polish', which this release cannot replay"),
        (lambda finished: finished.pop("figures"), "The figures stage is not finished"),
        (lambda finished: finished.pop("document"), "is left from an earlier run"),
    ],
)
def test_a_stage_that_cannot_be_replayed_is_an_error(finished, change, said):
    with (study := Study.open(finished)).changing_state() as state:
        change(state.finished)
    assert said in verify(study).problems[0]


@pytest.mark.heavy
def test_text_that_another_release_worded_is_filled_in_and_holds_every_format(finished):
    study = Study.open(finished)
    replace_in(finished / "records/text.md", "The analysis included", "We had (*d* = 1.93)")
    replace_in(finished / "manuscript/manuscript.md", "The analysis included", "We had (*d* = 1.93)")
    with study.changing_state() as state:
        state.finished["document"].release = "0.2.0"
    restamp(finished)
    assert len(problems := verify(study).problems) == 5 and "manuscript.pdf" in problems[0]
    paper = replace(Manuscript(study, "").paper(manuscript_in(finished)), release="0.2.0")  # In that release's layout.
    for kind in ("pdf", "docx", "tex", "html"):
        study.write(
            f"manuscript/manuscript.{kind}", paper.as_html().encode() if kind == "html" else paper.as_file(kind)
        )
    report = verify(study)
    assert (report.problems, report.is_text_replayed, len(report.typed)) == ([], True, 1) and "1.93" in report.typed[0]


def test_the_stored_text_refers_to_the_results_that_it_gives(finished):
    stored = (finished / "records/text.md").read_text()
    assert "{{results.json#/results/H1/statistic|.2f}}" in stored and "8.55" not in stored
    records = Records({"a.json": '{"n": 1200, "share": 0.125, "r": -0.034}'})
    text = "Of 1,200, 12.5% had r = −.03, as Figure 1 and H12 show at 95%."
    assert (bound := records.with_references(text, "")).count("{{") == 3 and records.filled(bound) == text


@pytest.mark.parametrize(
    ("sentence", "kind"),
    [
        ("It was large (*d* = 1.93).", "statistic"),
        ("It held, $t(12) = 3$, in the end.", "statistic"),
        ("Males were 17.6% heavier.", "result"),
        ("Males were 683 g heavier.", "result"),
        ("| Males | 4,546 |", "result"),
        ("Birds were weighed in 2008 [@key, p. 31], as @fig:H1 and Table 2 show for H1.", None),
        ("1. A list, with ![A photo](photo2.png){width=3in} and {{H1.n}} birds.", None),
        ("The model was $y = b_0 + b_1 x^2$.", None),
    ],
)
def test_typed_numbers_are_told_from_references_labels_and_years(finished, sentence, kind):
    replace_in(finished / "manuscript/source.md", "{{H1.figure}}", f"{sentence}\n\n{{{{H1.figure}}}}")
    found = ["statistic" if each.is_statistic else "result" for each in typed_numbers(Study.open(finished))]
    assert found == [kind] * bool(kind)


@pytest.mark.heavy
def test_a_typed_result_is_a_question_and_then_is_marked_and_listed(finished):
    source = finished / "manuscript/source.md"
    replace_in(source, "{{H1.results}}", "{{H1.results}} It was large (*d* = 1.93).")
    replace_in(source, "{{sample.description}}", "{{sample.description}} Each took 20 minutes.")
    done = scientist("run", "--out", finished)
    assert done.returncode == 3 and "1.93" in done.output and "1.93" not in manuscript_in(finished), done.output
    assert scientist("answer", finished, "Q1=a").returncode == 0
    text = manuscript_in(finished)
    assert "(*d* = 1.93^typed^)" in text and "20 minutes" in text and "typed the numbers that are marked" in text
    done = scientist("verify", finished)
    assert done.returncode == 0 and "- It was large (*d* = 1.93).\n" in done.output and "20 minutes" in done.output
