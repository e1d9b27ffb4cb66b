"""Checks on the documents that a replayed notebook does not make again."""

import re
from collections.abc import Iterator

from ai_scientist_nb.documents import comparing
from ai_scientist_nb.documents.references import SYNTAX
from ai_scientist_nb.documents.stored_text import STORED
from ai_scientist_nb.documents.typeset import FORMATS
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup.document import Manuscript, file_differences, records_of
from ai_scientist_nb.writeup.draft import Review
from ai_scientist_nb.writeup.review.letter import letter
from ai_scientist_nb.writeup.review.stage import LETTER

STATED_VALUE = re.compile(r"= ?[-−]?\d*\.\d")
DIALOG = re.compile(rb"(?s)<dialog .*?</dialog>")


def response(study: Study) -> Iterator[str]:
    """The letter says what the record of the review does."""
    yield from file_differences(
        study, LETTER, letter(study.load(Review, layout.REVIEW)).encode(), f" from {layout.REVIEW}"
    )


def as_worded(study: Study) -> Iterator[str]:
    """Fill in the stored text, whichever release worded it, and hold every format to that."""
    text = records_of(study).filled(study.text(layout.TEXT))
    paper, stem = Manuscript(study, "").paper(text), layout.MANUSCRIPT.removesuffix("md")
    yield from file_differences(study, layout.MANUSCRIPT, text.encode(), f" from {layout.TEXT}")
    for kind in FORMATS:
        yield from file_differences(study, stem + kind, paper.as_file(kind))
    page = DIALOG.sub(b"", study.path(f"{stem}html").read_bytes())
    if found := comparing.difference("html", page, paper.as_html().encode()):
        yield f"{stem}html: {found}."


def statistics_in_wording(study: Study) -> list[str]:
    """The statistics that the stored text holds as they are, with no reference."""
    plain = re.sub(r"[*\\~^]", "", SYNTAX.sub("", STORED.sub("…", study.text(layout.TEXT))))
    return [sentence for sentence in re.split(r"(?<=\.)\s+(?=[A-Z])|\n", plain) if STATED_VALUE.search(sentence)]
