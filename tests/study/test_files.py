import hashlib

import pytest

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.files import read_text, read_utf8, written_on_exit

SYMBOLS = "χ^2^(1, *N* = 90) = 1.20, *p*\\<.30, η~p~^2^ 10^−5^\n"
ACCENTS = "Größe in cm – “naïve” café, encoding: latin1\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (SYMBOLS, "utf-8"),
        (SYMBOLS, "utf-8-sig"),
        (SYMBOLS, "utf-16"),
        (ACCENTS, "utf-8"),
        (ACCENTS, "cp1252"),
        ("", "utf-8"),
    ],
)
def test_text_reads_the_same_however_it_was_saved(tmp_path, text, encoding, ending):
    (tmp_path / "notes.md").write_bytes(text.replace("\n", ending).encode(encoding))
    assert read_text(tmp_path / "notes.md") == text


def test_a_fence_around_a_whole_file_is_no_part_of_it_unless_it_is_markdown(tmp_path):
    for name, text in {"plan.toml": "\na = 1\n", "notes.md": "```toml\na = 1\n```\n"}.items():
        (tmp_path / name).write_text("```toml\na = 1\n```\n")
        assert read_text(tmp_path / name) == text


def test_the_products_own_files_are_read_as_utf8_only(tmp_path):
    (tmp_path / "study.toml").write_bytes(ACCENTS.encode("cp1252"))
    with pytest.raises(BadInput, match=r"study\.toml is not plain text in UTF-8"):
        read_utf8(tmp_path / "study.toml")


def test_a_file_that_is_not_text_is_named(tmp_path):
    (tmp_path / "notes.docx").write_bytes(b"PK\x03\x04\x00\x00\x81")
    with pytest.raises(BadInput, match=r"notes\.docx is not plain text"):
        read_text(tmp_path / "notes.docx")


@pytest.mark.parametrize(
    ("question", "files", "name"),
    [
        ("Is it so?", ["sleep.csv"], "is-it-so"),
        ("...", ["data/Sleep.csv", None], "sleep"),
        (None, ["sleep.csv", "plan.toml"], "sleep-plan"),
        (None, ["recruit.toml"], "recruit"),
        ("睡" * 100, [], "睡" * 26),
    ],
)
def test_a_study_is_named_after_its_question_or_else_its_files(question, files, name):
    assert layout.default_folder(question, *files).as_posix() == f"studies/{name}"


def test_a_streamed_file_has_the_fingerprint_of_its_bytes_and_a_failed_one_leaves_the_old(tmp_path):
    with written_on_exit(path := tmp_path / "a.bin", lambda file: file.writelines([b"ab", b"c"])) as found:
        assert not path.exists()
    assert found == hashlib.sha256(b"abc").hexdigest()
    with pytest.raises(ZeroDivisionError), written_on_exit(path, lambda file: file.write(b"x") / 0):
        pass
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"abc"]
