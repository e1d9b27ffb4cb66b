"""Model reviewers for theory, method, statistics and writing. A point counts only if its quotation is in the text."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal

from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.proposals import Refused, one_of, propose, reply_with
from ai_scientist_nb.audit.findings import AuditFinding
from ai_scientist_nb.audit.paper import PaperText, normalised
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study.records import Record

REVIEWERS = ("theory", "method", "statistics", "writing")
SHORTEST_QUOTATION = 8
MOST_POINTS = 40
MOST_CHARACTERS = 400_000


class Point(Record):
    """One criticism by a reviewer, tied to a quotation."""

    reviewer: str
    severity: Literal["major", "minor"]
    place: str
    quotation: str
    problem: str
    remedy: str


class Reports(Record):
    """The points of all reviewers, the major ones first."""

    points: list[Point] = []
    # Reviewers who gave no usable report, and the number of points whose quotation was not in the text.
    silent: list[str] = []
    misquoted: int = 0


def review(
    paper: PaperText,
    model: Model,
    known: Sequence[AuditFinding],
    apart: bool,
    study: Path | None = None,
    history: str = "",
    most: int = 0,
) -> Reports:
    """Review a paper in one call, or with `apart` in one for each reviewer, the panel's models taking turns.

    Each call is asked for `most` points at most, if that is given.
    """
    if len(paper.whole) > MOST_CHARACTERS:
        raise BadInput(f"The text is too long to review (over {MOST_CHARACTERS:,} characters). Review it in parts.")
    seats = [(name,) for name in REVIEWERS] if apart else [REVIEWERS]

    def report(reader: Model, reviewers: Sequence[str]) -> Reports:
        prompt = render("review", study, text=paper.whole, reviewers=reviewers, known=known, history=history, most=most)
        return _report(paper, reader, prompt, reviewers)

    with ThreadPoolExecutor(len(seats)) as threads:
        reports = list(threads.map(report, model.panel(len(seats)), seats))
    points = sorted((point for each in reports for point in each.points), key=lambda point: point.severity)
    silent = [name for each in reports for name in each.silent]
    return Reports(points=points, silent=silent, misquoted=sum(each.misquoted for each in reports))


def _report(paper: PaperText, model: Model, prompt: str, reviewers: Sequence[str]) -> Reports:
    point = reply_with(
        reviewer=one_of(reviewers), quotation=str, problem=str, remedy=str, severity=one_of(["major", "minor"])
    )
    text = _squeezed(paper.whole)

    def is_tied(each: Any) -> bool:
        parts = [_squeezed(part) for part in re.split(r"\.\.\.|…", each.quotation)]
        quoted = len("".join(parts)) >= SHORTEST_QUOTATION and all(part in text for part in parts)
        return quoted and bool(each.problem.strip() and each.remedy.strip())

    def problems(reply: Any) -> list[str]:
        loose = [each.quotation[:80] for each in reply.points if not is_tied(each)]
        if len(loose) <= len(reply.points) / 2:  # A few are dropped, which is cheaper than asking again.
            return []
        return [f'"{words}" is not in the manuscript, or has no remedy. Copy its words exactly.' for words in loose]

    try:
        reply = propose(model, prompt, reply_with(points=list[point]), problems, tokens=6000)  # type: ignore[valid-type]
    except Refused:
        return Reports(silent=list(reviewers))
    tied = list(filter(is_tied, reply.points))
    points = [Point(place=_place(paper, each.quotation), **each.model_dump()) for each in tied[:MOST_POINTS]]
    return Reports(points=points, misquoted=len(reply.points) - len(tied))


def _squeezed(text: str) -> str:
    """Letters and digits alone, so that a quotation survives other spacing, dashes and quotation marks."""
    return "".join(filter(str.isalnum, normalised(text).casefold()))


def _place(paper: PaperText, quotation: str) -> str:
    start = _squeezed(quotation)[:30]
    return next((sentence.place for sentence in paper.sentences if start in _squeezed(sentence.text)), "")
