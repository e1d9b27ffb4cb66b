"""What an audit finds."""

from typing import Literal

from ai_scientist_nb.audit.paper import Sentence
from ai_scientist_nb.study.records import Record

LONGEST_QUOTATION = 300


class AuditFinding(Record):
    """A fault in a paper. An error cannot be right as printed; a doubt may have an innocent explanation."""

    level: Literal["error", "doubt"]
    kind: str
    place: str
    quotation: str
    message: str


def finding(certain: bool, kind: str, sentence: Sentence, message: str, words: str = "") -> AuditFinding:
    """Make an error if `certain`, or else a doubt. It quotes `words`, or without them the whole sentence."""
    quotation = words or sentence.text
    if words.count("(") > words.count(")") and (closing := sentence.text.partition(words)[2][:1]) in ")]":
        quotation += closing
    if len(quotation) > LONGEST_QUOTATION:
        quotation = quotation[:LONGEST_QUOTATION].rpartition(" ")[0] + " …"
    level: Literal["error", "doubt"] = "error" if certain else "doubt"
    return AuditFinding(level=level, kind=kind, place=sentence.place, quotation=quotation, message=message)
