"""What an audit finds."""

from typing import Literal

from ai_scientist_nb.audit.paper import Sentence
from ai_scientist_nb.study.records import Record

LONGEST_QUOTATION = 300


class AuditFinding(Record):
    """An error cannot be right as printed. A doubt may have an innocent explanation that the text does not give."""

    level: Literal["error", "doubt"]
    kind: str
    place: str
    quotation: str
    message: str


def finding(certain: bool, kind: str, sentence: Sentence, message: str, words: str = "") -> AuditFinding:
    """`words` is the part of the sentence to quote, where that says more than the whole."""
    closing = sentence.text.partition(words)[2][:1] if words else ""
    quotation = words + closing * (closing in ")]" and words.count("(") > words.count(")")) or sentence.text
    if len(quotation) > LONGEST_QUOTATION:
        quotation = quotation[:LONGEST_QUOTATION].rpartition(" ")[0] + " …"
    level: Literal["error", "doubt"] = "error" if certain else "doubt"
    return AuditFinding(level=level, kind=kind, place=sentence.place, quotation=quotation, message=message)
