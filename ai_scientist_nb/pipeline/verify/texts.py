"""Checks on the documents that a replayed notebook does not make again."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from ai_scientist_nb.documents import comparing
from ai_scientist_nb.documents.references import SYNTAX
from ai_scientist_nb.documents.stored_text import STORED
from ai_scientist_nb.documents.typeset import FORMATS, typeset
from ai_scientist_nb.hypotheses.prepare.stage import prepared_tables
from ai_scientist_nb.stats.observations import observe
from ai_scientist_nb.stats.planned_power import power_for
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.differences import in_records
from ai_scientist_nb.study.experiments import plan_file, preregistration_folder
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import SHOWN_DIGITS, Lock
from ai_scientist_nb.study.plan import Plan
from ai_scientist_nb.study.results import Powers
from ai_scientist_nb.writeup.document import Manuscript, records_of
from ai_scientist_nb.writeup.draft import Review
from ai_scientist_nb.writeup.review.letter import letter
from ai_scientist_nb.writeup.review.stage import LETTER

STATED_VALUE = re.compile(r"= ?[-−]?\d*\.\d")
DIALOG = re.compile(rb"(?s)<dialog .*?</dialog>")


def preregistrations(study: Study) -> Iterator[str]:
    """Each stays as it was written, so it is held to the hash of its plan, and its formats to one another."""
    for number, lock in enumerate(study.load(Lock, layout.LOCK).experiments, 1):
        name = f"{preregistration_folder(number)}/{PurePosixPath(layout.PREREGISTRATION).name}"
        if not study.has(name):
            continue
        if not any(each.sha256[:SHOWN_DIGITS] in study.text(name) for each in lock.versions if not each.after_results):
            yield f"{name} does not give the hash of a plan in {layout.LOCK}."
        for kind in ("pdf", "docx"):
            made = typeset(study.text(name), kind, study.root)
            yield from _differences(study, name.removesuffix("md") + kind, made, f" from {name} and its figure")


def plans_without_data(study: Study) -> Iterator[str]:
    """What can be held to the lock when a plan cannot be settled again: its claims, its rules and its power."""
    lock, tables, stored = study.load(Lock, layout.LOCK), prepared_tables(study), study.load(Powers, layout.POWER)

    def claims(plan: Plan) -> dict[str, object]:
        statements = {each.id: each.statement for each in plan.hypothesis}
        return plan.model_dump(include={"alpha", "correction", "exclusion"}) | statements

    for number, plan in enumerate((each.plan for each in lock.experiments), 1):
        if claims(study.load(Plan, plan_file(number))) != claims(plan):
            yield f"{plan_file(number)} is not the plan that was locked."
        for each in plan.hypothesis:
            fresh = power_for(each, plan, None if each.test == "custom" else observe(each, tables[str(each.table)]))
            was, now = (power.plain() if power else None for power in (stored.hypotheses.get(each.id), fresh))
            found = in_records(was, now, each.id)
            yield from (f"{layout.POWER}: {difference}." for difference in found)


def response(study: Study) -> Iterator[str]:
    """The letter says what the record of the review does."""
    yield from _differences(study, LETTER, letter(study.load(Review, layout.REVIEW)).encode(), f" from {layout.REVIEW}")


def as_worded(study: Study) -> Iterator[str]:
    """Fill in the stored text, whichever release worded it, and hold every format to that."""
    text = records_of(study).filled(study.text(layout.TEXT))
    paper, stem = Manuscript(study, "").paper(text), layout.MANUSCRIPT.removesuffix("md")
    yield from _differences(study, layout.MANUSCRIPT, text.encode(), f" from {layout.TEXT}")
    for kind in FORMATS:
        yield from _differences(study, stem + kind, paper.as_file(kind))
    page = DIALOG.sub(b"", study.path(f"{stem}html").read_bytes())
    if found := comparing.difference("html", page, paper.as_html().encode()):
        yield f"{stem}html: {found}."


def statistics_in_wording(study: Study) -> list[str]:
    """The statistics that the stored text holds as they are, with no reference."""
    plain = re.sub(r"[*\\~^]", "", SYNTAX.sub("", STORED.sub("…", study.text(layout.TEXT))))
    return [sentence for sentence in re.split(r"(?<=\.)\s+(?=[A-Z])|\n", plain) if STATED_VALUE.search(sentence)]


def _differences(study: Study, name: str, fresh: bytes, source: str = "") -> Iterator[str]:
    if not study.has(name):
        yield f"{name} is missing."
    elif found := comparing.difference(name, study.path(name).read_bytes(), fresh):
        yield f"{name}: {found}{source}."
