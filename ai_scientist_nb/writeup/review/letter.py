"""The response to the reviewers, with what is still open at its head."""

from collections.abc import Iterator

from ai_scientist_nb.audit.findings import AuditFinding
from ai_scientist_nb.documents.markdown import escape
from ai_scientist_nb.writeup.draft import Response, Review

OUTCOMES = {"revised": "Revised", "analysed": "Analysed", "open": "Open"}


def still_open(review: Review) -> list[tuple[str, Response]]:
    """Return the points that no revision or analysis answered, each with its number."""
    return [
        (f"{turn}.{number}", answer)
        for turn, round in enumerate(review.rounds, 1)
        for number, answer in enumerate(round.answers, 1)
        if answer.outcome == "open"
    ]


def letter(review: Review) -> str:
    """Write the response to the review, in Markdown."""
    return "\n\n".join(_paragraphs(review)) + "\n"


def _paragraphs(review: Review) -> Iterator[str]:
    yield "# Response to the review"
    checked = ", ".join(f"{name}: {count:,}" for name, count in review.audit.checked.items())
    yield " ".join([f"Code audited the final text ({checked}).", *map(escape, review.audit.notes)])
    if review.rounds:
        yield (
            f"The reviews are by the language model {escape(review.model)}, and a model wrote the responses. "
            "This is not peer review. Code marks a point as revised only if the text did change. "
            "The last round’s changes were audited by code, but not reviewed again."
        )
    else:
        yield "No model reviewed it."
    yield "## Still open"
    findings, points = [*review.audit.errors, *review.audit.doubts], still_open(review)
    items = [_finding(each) for each in findings] + [
        f"- **Point {number} ({answer.point.severity}).** {escape(answer.point.problem)} {escape(answer.point.remedy)}"
        for number, answer in points
    ]
    yield "\n".join(items) or "Nothing."
    for turn, round in enumerate(review.rounds, 1):
        yield f"## Round {turn}"
        yield from (f"The reviewer for {name} gave no usable report." for name in round.silent)
        if not (round.answers or round.silent):
            yield "No points were raised."
        for number, answer in enumerate(round.answers, 1):
            yield from _answer(f"{turn}.{number}", answer)


def _finding(finding: AuditFinding) -> str:
    place = f" ({escape(finding.place)})" if finding.place else ""
    return f"- **{finding.level.title()}{place}.** “{escape(finding.quotation)}” {escape(finding.message)}"


def _answer(number: str, answer: Response) -> Iterator[str]:
    point = answer.point
    yield f"### Point {number}: {point.reviewer}, {point.severity}"
    yield f"> {escape(point.quotation)}"
    yield f"{escape(point.problem)} *Remedy:* {escape(point.remedy)}"
    yield f"**{OUTCOMES[answer.outcome]}.** {escape(answer.response)}".strip()
    if answer.changes:
        yield "\n".join(
            f"- “{escape(old)}” became “{escape(new)}”"
            if old and new
            else f"- {'Added' if new else 'Removed'}: “{escape(old or new)}”"
            for old, new in answer.changes
        )
