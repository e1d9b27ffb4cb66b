"""The reader's check of the sentences that an author has written or changed. It only advises."""

import re
from collections.abc import Iterator

from ai_scientist_nb.audit.findings import LONGEST_QUOTATION, AuditFinding
from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.study.stage import Stage
from ai_scientist_nb.writeup.draft import Draft, SentenceReading
from ai_scientist_nb.writeup.drafting.context import compact
from ai_scientist_nb.writeup.drafting.repair import SentenceRepairer
from ai_scientist_nb.writeup.reading.comparing import disagreements
from ai_scientist_nb.writeup.reading.grounds import HEADING, Grounds, PaperSentence
from ai_scientist_nb.writeup.reading.reader import Reader

DECISION = "reading"
NO_PROSE = re.compile(r"(?ms)^```.*?^```|<!--.*?-->|^(?::::|\||!\[)[^\n]*")


def advice(
    stage: Stage, checks: SentenceRepairer, draft: Draft, drafted: str, source: str
) -> list[AuditFinding] | None:
    """Return doubts about the sentences of `source` that were not in `drafted`, or None if nobody could read them."""
    reader = checks.reader(draft)
    paper = list(_sentences(source, reader.grounds))
    before = {each.text for each in _sentences(drafted, reader.grounds)}
    edited = [each for each in paper if each.text not in before]
    if not edited:
        return []
    if checks.checker.is_absent or reader.model.is_small or not _read(stage, reader, paper, edited):
        return None
    # An author's typed numbers get a question of their own.
    return [
        AuditFinding(
            level="doubt", kind="claim", place=each.place, quotation=each.text[:LONGEST_QUOTATION], message=why
        )
        for each in edited
        if (claims := reader.claims(each)) is not None
        and (why := " ".join(disagreements(each, claims, reader.grounds, with_digits=False)))
    ]


def _read(stage: Stage, reader: Reader, paper: list[PaperSentence], edited: list[PaperSentence]) -> bool:
    """Give the reader its readings, of which only the new are paid for. Return whether it was believed."""
    earlier = stage.recorded(DECISION)
    if stage.verifying and not earlier:
        return False
    reader.readings = [SentenceReading.model_validate(each) for each in earlier.value["readings"]] if earlier else []

    def make() -> object:
        reader.read(paper, edited)
        return {"believed": reader.is_believed, "readings": [each.plain() for each in reader.readings]}

    basis = [[(each.place, each.text) for each in edited], reader.model.name]
    try:
        made = stage.decide(DECISION, basis, reader.model.name, make).value
    except ScientistError as error:
        stage.remark(f"Your edits were not compared with the results. {error}")
        return False
    if not made["believed"]:
        stage.notice(f"Your edits were not compared with the results: {reader.model.name} misread control sentences.")
    return bool(made["believed"])


def _sentences(source: str, grounds: Grounds) -> Iterator[PaperSentence]:
    section = "title"
    for number, block in enumerate(re.split(r"(?m)\n\s*\n|\n(?=[-*] )|^(#+ .*)", NO_PROSE.sub("", source))):
        text = compact(" ".join((block or "").split()))
        if heading := re.fullmatch(r"(#+) (.*?)(?: *\{[#.].*\})?", text):
            section = heading[2] if heading[1] == "##" else section
            yield PaperSentence(heading[2], "title" if heading[1] == "#" else HEADING)
        else:
            yield from grounds.sentences(text, section, number)
