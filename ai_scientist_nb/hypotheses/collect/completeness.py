"""Tell whole sessions from those of people who dropped out, by their lengths and empty cells alone."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

from ai_scientist_nb.data.grid import some_of
from ai_scientist_nb.hypotheses.collect.sessions import Session
from ai_scientist_nb.hypotheses.collect.shapes import SessionShape, tail_and_gap, usual_length
from ai_scientist_nb.study.questions import Option, Question
from ai_scientist_nb.study.sessions import SessionSettings, setting

# So much longer than the rest, a session may be two. Up to the other figure, it has repeated a little, as of practice.
TWICE, A_LITTLE = 1.5, 1.25
# Of the commonest lengths, and of those that follow the widest gaps.
MOST_OFFERED = 3


@dataclass(frozen=True)
class Standard:
    """What a whole session of one kind has. While there is a `doubt`, it lets in all that could be whole."""

    least: int
    # Where whole sessions vary in length: the columns of their closing row, of which they have at least one.
    closing: frozenset[str] = frozenset()
    doubt: Question | None = None

    def fault(self, shape: SessionShape) -> str | None:
        if shape.rows < self.least:
            return f"{counted_rows(shape.rows)}, under {self.least:,}"
        if self.closing and self.closing.isdisjoint(shape.closing):
            return "lacks the closing row that whole sessions have"
        return None


def counted_rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def standard_for(
    shapes: list[SessionShape], given: SessionSettings, planned: int | None, expected: int, name: str
) -> Standard:
    """`shapes` are of each person's longest session. `planned` is the plan's `least_rows`.

    `expected` is the length that the plan's design or its pilot implies, and `name` the table of `given`.
    """
    if given.least_rows:
        return Standard(given.least_rows)
    floor = max(planned or 1, (given.more_rows_than or 0) + 1)
    shapes = [shape for shape in shapes if shape.rows >= floor]
    lengths = [shape.rows for shape in shapes]
    if not lengths:
        return Standard(floor)
    usual = usual_length(lengths)
    may_be_two = usual is not None and max(lengths) >= TWICE * usual
    if planned and not may_be_two:
        return Standard(floor)
    if closed := _by_closing_row(shapes):
        return closed
    if least := _by_length(lengths, usual, expected):
        return Standard(least)
    return Standard(floor, doubt=_question(lengths, usual if may_be_two else None, floor, expected, name))


def _by_closing_row(shapes: list[SessionShape]) -> Standard | None:
    """Those who reach the end of a task leave a row that no one else has, however long they took to get there."""
    closing = frozenset(max(shapes, key=lambda shape: shape.rows).closing)
    lengths = [shape.rows for shape in shapes if closing.intersection(shape.closing)]
    if len(lengths) < 2 or min(lengths) < max(lengths) / 2:  # Some were sent straight to the end.
        return None
    if len(set(lengths)) == 1:
        return Standard(lengths[0])
    return None if max(lengths) >= 2 * (usual_length(lengths) or max(lengths)) - 1 else Standard(min(lengths), closing)


def _by_length(lengths: list[int], usual: int | None, expected: int) -> int | None:
    longest, counts = max(lengths), Counter(lengths)
    whole = longest if longest == expected else usual
    if whole is None or whole < expected or longest > A_LITTLE * whole:
        return None
    # A shorter length that many share may be that of another condition, and if some run over, some may run under.
    rivals = [rows for rows in counts if expected <= rows < whole and counts[rows] >= max(2, counts[whole] / 4)]
    near = [rows for rows in counts if whole / A_LITTLE <= rows < whole < longest]
    return None if rivals or near else whole


def _question(lengths: list[int], single: int | None, floor: int, expected: int, name: str) -> Question:
    counts, longest = Counter(lengths), max(lengths)
    listed = some_of([f"{counts[rows]:,} with {counted_rows(rows)}" for rows in sorted(counts, reverse=True)], 12)
    evidence = f"The sessions so far: {listed}."
    if expected > longest:
        evidence += f" The plan's design, or its pilot, implies {counted_rows(expected)}."
    common = sorted(counts, key=lambda rows: (-counts[rows], -rows))[:MOST_OFFERED]
    gaps = sorted(pairwise(sorted(counts)), key=lambda pair: pair[0] - pair[1])[:MOST_OFFERED]
    options = [
        Option(
            text=f"Those of {counted_rows(rows)} or more are whole ({sum(each >= rows for each in lengths):,} so far).",
            setting=setting(name, least_rows=rows),
        )
        for rows in sorted({longest, min(lengths), *common, *(after for _, after in gaps)}, reverse=True)
    ]
    if single:
        text = f"A whole one has {counted_rows(single)}. Those with more took part again, and their first is kept."
        options.append(Option(text=text, setting=setting(name, least_rows=single, most_rows=single)))
    text = f"None is whole: a whole one has more than {counted_rows(longest)}."
    options.append(Option(text=text, setting=setting(name, more_rows_than=longest)))
    asked = f"Which are whole? For another length, set sessions.{name}.least_rows in study.toml."
    return Question(key=f"{name}: whole from {floor}", evidence=evidence, text=asked, options=options)


def unanswered(sessions: list[Session], outcomes: Collection[str]) -> list[Session]:
    """Those of one kind that have no value of any outcome, if that kind records one."""
    if not any(name in outcomes for session in sessions for name in session.arrival.columns):
        return []
    return [session for session in sessions if session.shape.tail == session.shape.rows]


def broken_off(sessions: list[Session], outcomes: Collection[str]) -> list[Session]:
    """Those of one kind whose rows are all there, but whose answers stop for far longer than anyone's do midway."""
    if all(session.shape.rows == 1 for session in sessions):
        return _broken_off_rows(sessions, outcomes)
    usual, gap = min(each.shape.tail for each in sessions), max(each.shape.gap for each in sessions)
    return [each for each in sessions if each.shape.tail - usual > max(2 * gap, each.shape.rows / 10)]


def _broken_off_rows(sessions: list[Session], outcomes: Collection[str]) -> list[Session]:
    """A survey has a row for each person, so it breaks off along the columns. One skipped question is no break."""
    columns = max((each.arrival.columns for each in sessions), key=len, default=[])
    filled = [
        {name for name, mark in zip(each.arrival.columns, each.shape.filled, strict=False) if mark == "1"}
        for each in sessions
    ]
    # The columns that a survey's host adds at the end are there for everyone.
    asked = [place for place, name in enumerate(columns) if name in outcomes or not all(name in own for own in filled)]
    columns = [name for name in columns[: max(asked, default=-1) + 1] if any(name in own for own in filled)]
    runs = [tail_and_gap([name in own for name in columns]) for own in filled]
    longest = max([1, *(gap for _, gap in runs)])
    return [
        session
        for session, (tail, _) in zip(sessions, runs, strict=True)
        if tail > longest and any(name in outcomes for name in columns[-tail:])
    ]
