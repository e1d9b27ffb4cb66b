"""A person's rows in one file, as the one or more times that they took part."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median_high

from ai_scientist_nb.hypotheses.collect.inbox import Arrival, Inbox, Piece
from ai_scientist_nb.hypotheses.collect.shapes import Cells, SessionShape, cells_of, shape_of, usual_length
from ai_scientist_nb.study.files import digest

STAMP = re.compile(r"\d{4}-\d\d-\d\d[_T ]\d\d[h:-]?\d\d[\d.:-]*")
MOST_COMPARED = 20
# Fewer rows than this, with no IDs, could be the same in two files by chance.
FEWEST_TELLING = 5


@dataclass
class Session:
    """`kind` tells apart the files of a study that saves several for each person, such as a task and a survey.

    It is `shape.rows` of the piece's rows, from `start`.
    """

    file: str
    arrival: Arrival
    piece: Piece
    shape: SessionShape
    kind: int = 0
    start: int = 0

    @property
    def identity(self) -> str:
        return digest([self.file, self.piece.person, self.piece.content])[:20]

    @property
    def order(self) -> tuple[str, str]:
        """PsychoPy puts a session's start in its file's name."""
        stamp = STAMP.search(self.file)
        return stamp[0] if stamp else "", self.arrival.time

    def positions(self, inbox: Inbox) -> list[int]:
        """Of its rows in its file."""
        return inbox.sheet(self.arrival).people[self.piece.person][self.start : self.start + self.shape.rows]

    def cells(self, inbox: Inbox) -> Cells:
        return cells_of(inbox.sheet(self.arrival).table.take(self.positions(inbox)))

    def cut(self, rows: list[int], inbox: Inbox) -> list["Session"]:
        """The sessions that begin at its first row and at each of these."""
        spans = pairwise([0, *rows, self.shape.rows])
        parts = [
            replace(self, start=self.start + start, shape=SessionShape(rows=stop - start)) for start, stop in spans
        ]
        return [replace(part, shape=shape_of(part.cells(inbox), inbox.outcomes)) for part in parts]


def exported_again(arrivals: Iterable[Arrival]) -> Iterator[Piece]:
    """The pieces with which a file repeats the whole of a shorter one, before it adds its own."""
    files = [each.pieces for each in arrivals if len(each.pieces) > 1]
    contents = [tuple(piece.content for piece in pieces) for pieces in files]
    telling = {
        own for own, pieces in zip(contents, files, strict=True) if pieces[0].has_id or len(own) >= FEWEST_TELLING
    }
    lengths = set(map(len, telling))
    for own, pieces in zip(contents, files, strict=True):
        yield from pieces[: max((n for n in lengths if n < len(own) and own[:n] in telling), default=0)]


def separated(session: Session, alike: list[Session], inbox: Inbox, fewest: int) -> list[Session]:
    """The session, cut where the person plainly began again. `alike` are all of its kind, itself among them.

    A sign of that counts only if few people show it, and if it leaves a part as long as other people's sessions.
    """
    rows, signs = session.shape.rows, {sign: at for sign, at in session.piece.restarts.items() if at}
    for sign, at in [*signs.items(), *([(None, list(range(1, rows)))] if rows > 1 else [])]:
        if sign is None:  # Others have a single row, so each further one is a new session.
            others = [each for each in alike if each.shape.rows == 1]
        else:
            others = [each for each in alike if each.piece.restarts.get(sign) == []]
        if len(others) < 2 or len(alike) - len(others) > max(1, len(alike) / 4):
            continue
        lengths, parts = [each.shape.rows for each in others], [b - a for a, b in pairwise([0, *at, rows])]
        if usual := usual_length(lengths):
            fits = max(parts) == usual or (sign in session.arrival.columns and max(parts) < usual)
        else:
            fits = median_high(lengths) / 2 <= max(parts) <= max(lengths) < rows
        if fits and max(lengths) >= fewest:
            cut = session.cut(at, inbox)
            if not _goes_on(cut, sorted(others, key=lambda each: -each.shape.rows)[:MOST_COMPARED], inbox):
                return cut
    return [session]


def _goes_on(parts: list[Session], others: list[Session], inbox: Inbox) -> bool:
    """Whether the later rows could be a block or a wave that the others never reached, such as "post" after "pre"."""
    first, last = parts[0].cells(inbox), parts[-1].cells(inbox)
    theirs = [each.cells(inbox) for each in others]
    return any(
        set(last[name]).isdisjoint(values) and all(set(cells.get(name, [])) == set(values) for cells in theirs)
        for name, values in first.items()
        if name not in inbox.outcomes
    )
