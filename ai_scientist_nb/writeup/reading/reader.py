"""Have a model read a paper's sentences, among controls that decide whether it is believed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.proposals import Refused, propose, reply_with
from ai_scientist_nb.agents.prose import typed_digits
from ai_scientist_nb.data import masking
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.writeup.draft import SentenceReading
from ai_scientist_nb.writeup.reading.briefing import ReadingSheet
from ai_scientist_nb.writeup.reading.claims import AboutResult, Flag, SaidToBe, SentenceClaim, Unreadable, claims_in
from ai_scientist_nb.writeup.reading.comparing import disagreements
from ai_scientist_nb.writeup.reading.controls import Control, controls
from ai_scientist_nb.writeup.reading.grounds import HEADING, LABEL, Grounds, PaperSentence

MOST_IN_A_BATCH = 160
FIRST_CONTROLS = 8
LATER_CONTROLS = 3
# A reader that has passed its first controls gets so few sentences with only the nearest lines of the record.
# Of more, one would too often have to be read again.
FEW_SENTENCES = 6
# A reader may miss one control in this many, so that a single slip does not cost a whole paper.
CONTROLS_FOR_A_MISS = 8
TOKENS_FOR_A_LINE = 40
LINE = re.compile(r"\s*(\d{1,4})[.:)]?\s+(.+)", re.S)
UNREAD = "What it claims could not be established. Say it more plainly."


@dataclass
class Reader:
    """Reads sentences, and keeps believed `readings`. The study at `root` may have its own prompt."""

    model: Model
    grounds: Grounds
    root: Path | None = None
    readings: list[SentenceReading] = field(default_factory=list)
    tested: int = 0
    missed: int = 0

    def __post_init__(self) -> None:
        """A model whose readings of this paper were believed has passed the first controls already."""
        if any(each.model == self.model.name for each in self.readings):
            self.tested = FIRST_CONTROLS

    @property
    def is_believed(self) -> bool:
        return self.missed <= self.tested // CONTROLS_FOR_A_MISS

    def claims(self, sentence: PaperSentence) -> list[SentenceClaim] | None:
        """Return a sentence's claims, or None if it has no reading that is believed."""
        for reading in reversed(self.readings):
            if (reading.sentence, reading.place) == (sentence.text, sentence.place):
                return self._parsed(reading.claims)
        return None

    def problems(self, sentence: PaperSentence) -> list[str]:
        """Return why a sentence that was given to `read` cannot stand, if it cannot."""
        claims = self.claims(sentence)
        return [UNREAD] if claims is None else disagreements(sentence, claims, self.grounds)

    def read(self, paper: Sequence[PaperSentence], wanted: Sequence[PaperSentence] | None = None) -> None:
        """Read the `wanted` sentences of a paper that have no reading yet. An unusable line is asked for again.

        So is one that found no support in a short record, and this time with the full one.
        """
        for is_retry in (False, True):
            unread = [each for each in dict.fromkeys(paper if wanted is None else wanted) if self.claims(each) is None]
            is_short = self.tested > 0 and len(unread) <= FEW_SENTENCES and not is_retry
            for start in range(0, len(unread), MOST_IN_A_BATCH):
                if self.is_believed:
                    self._read_batch(paper, unread[start : start + MOST_IN_A_BATCH], is_short)

    def _read_batch(self, paper: Sequence[PaperSentence], batch: Sequence[PaperSentence], is_short: bool) -> None:
        # Seeded by the text, so that a run that was stopped asks the same again, and is not charged twice.
        random = Random(repr([self.tested, *(each.text for each in batch)]))
        keys = [key for each in batch for key in each.keys if self.grounds.passages(key)]
        hidden = controls(self.grounds, keys, LATER_CONTROLS if self.tested else FIRST_CONTROLS, random)
        mixed, planted = _with_controls(paper, batch, hidden, random)
        asked = sorted({mixed.index(each) for each in (*batch, *planted)})
        sheet = ReadingSheet(mixed, asked, self.grounds, planted, is_short)
        lines = dict(zip(sheet.sentences, self._ask(sheet), strict=True))
        self.tested += len(planted)
        for sentence, control in planted.items():
            claims = self._parsed(lines[sentence])
            self.missed += claims is None or not control.is_read(claims)
        if self.is_believed:
            usable = [each for each in batch if self._is_whole(each, self._parsed(lines[each]))]
            if is_short and sheet.record != replace(sheet, is_short=False).record:
                usable = [
                    each for each in usable if not _lacks_support(each, self._parsed(lines[each]) or [], self.grounds)
                ]
            self.readings += [
                SentenceReading(sentence=each.text, place=each.place, claims=lines[each], model=self.model.name)
                for each in usable
            ]

    def _ask(self, sheet: ReadingSheet) -> list[str]:
        """A line for each sentence, which is empty if the reader gave none."""
        prompt, asked = render("read-claims", self.root, **sheet.values()), sheet.asked
        lines: dict[int, str] = {}
        with suppress(Refused):
            reply = propose(self.model, prompt, reply_with(readings=list[str]), tokens=TOKENS_FOR_A_LINE * len(asked))
            for found in filter(None, map(LINE.fullmatch, reply.readings)):
                lines[int(found[1])] = "; ".join(filter(None, [lines.get(int(found[1])), found[2].strip()]))
        # A quotation comes back with its withheld values put in, and is to be stored without them.
        return [masking.mask(sheet.spelt_out(lines.get(number, ""))) for number in range(1, len(asked) + 1)]

    def _parsed(self, line: str) -> list[SentenceClaim] | None:
        try:
            return claims_in(line, self.grounds)
        except Unreadable:
            return None

    def _is_whole(self, sentence: PaperSentence, claims: list[SentenceClaim] | None) -> bool:
        """A sentence with a reference or a citation claims something."""
        return bool(claims) or (claims is not None and not (sentence.references or sentence.keys))


def _lacks_support(sentence: PaperSentence, claims: Sequence[SentenceClaim], grounds: Grounds) -> bool:
    """Whether it is refused for something that another line of the record could bear out."""
    wanting = [
        each
        for each in claims
        if (isinstance(each, Flag) and each.kind in ("unstated", "unlisted"))
        or (isinstance(each, SaidToBe) and each.name == "?")
        or (isinstance(each, AboutResult) and each.is_cause and not each.assignment)
    ]
    return bool((wanting or typed_digits(sentence.text)) and disagreements(sentence, claims, grounds))


def _with_controls(
    paper: Sequence[PaperSentence], batch: Sequence[PaperSentence], hidden: Sequence[Control], random: Random
) -> tuple[list[PaperSentence], dict[PaperSentence, Control]]:
    """Each ends a paragraph that is being read, in a section that suits it, and parts no sentence from another."""
    read = [each for each in batch if each.place not in ("title", HEADING, LABEL)]
    mixed, planted = list(paper), {}
    for control in (each for each in hidden if all(each.text != sentence.text for sentence in paper)):
        apt = [each for each in read if each.place.partition(",")[0] in control.sections]
        host = random.choice(apt or read) if read else PaperSentence("", "discussion", -1)
        own = [at for at, each in enumerate(mixed) if (each.place, each.paragraph) == (host.place, host.paragraph)]
        sentence = PaperSentence(control.text, host.place, host.paragraph)
        mixed.insert(own[-1] + 1 if own else len(mixed), sentence)
        planted[sentence] = control
    return mixed, planted
