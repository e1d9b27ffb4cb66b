"""What the reader is shown: the names of the results and quantities, the study's record, and the sentences."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ai_scientist_nb.agents.prose import typed_digits
from ai_scientist_nb.audit.paper import sentences_of
from ai_scientist_nb.common.comparisons import stems
from ai_scientist_nb.documents.references import MENTION
from ai_scientist_nb.writeup.claimable import OF_ANY_RESULT, TRAITS, Claimable
from ai_scientist_nb.writeup.reading.claims import LINE, QUOTATION
from ai_scientist_nb.writeup.reading.grounds import LABEL, Grounds, PaperSentence, TableOutline, group_names

# A text of up to this many characters is shown whole. Of a longer one, each sentence brings the few nearest to it.
SHOWN_WHOLE = 700
NOTES_SHOWN_WHOLE = 3000
FOR_A_SENTENCE = 50
NEAREST, NEAREST_IN_SHORT = 5, 3
LINES_OF_CODE = 10
ALWAYS_LISTED = {"estimate", "effect", "p", "n", "mean"}
CELL = r"(?P<table>[\w.-]+)\.(?P<cell>[A-Z]\d+)(?![\w.])"
SHORTHAND = re.compile(rf"{QUOTATION.pattern}|(?P<assigned>randomised )?§+(?P<line>\d+),?|{CELL}")


@dataclass(frozen=True)
class ReadingSheet:
    """The sentences at the places `asked` of a paper, and what is needed to read them. Nothing gives a result.

    `planted` are the controls among them, which need nothing of the record.
    One that `is_short` has only the lines nearest to each sentence, of the notes and labels too.
    """

    paper: Sequence[PaperSentence]
    asked: Sequence[int]
    grounds: Grounds
    planted: Collection[PaperSentence] = ()
    is_short: bool = False

    @cached_property
    def sentences(self) -> list[PaperSentence]:
        return [self.paper[place] for place in self.asked]

    @cached_property
    def record(self) -> list[str]:
        """The lines of the record that bear on the sentences, each once."""
        grounds, own = self.grounds, [each for each in self.sentences if each not in self.planted]
        most, used = SHOWN_WHOLE + FOR_A_SENTENCE * len(own), tables_used(own, grounds)
        others = [table.line for table in grounds.tables if table.is_analysis and table not in used]
        notes, labels = _split(each for each in grounds.notes if each not in grounds.code), grounds.label_lines
        count, most_notes = NEAREST, NOTES_SHOWN_WHOLE
        if self.is_short:
            count, most, most_notes = NEAREST_IN_SHORT, 0, 0
            referred = {name for each in own for name in each.references}
            near = _nearest(labels, own, 0, count)
            labels = [
                line for name, line in zip(grounds.labels, labels, strict=True) if name in referred or line in near
            ]
        lines = _nearest(notes, own, most_notes, count)
        # A sentence shares few words with the code that it describes.
        is_described = any(each.place.startswith(("methods", "code")) for each in own)
        lines += _in_blocks(grounds.code) if is_described else _nearest(_split(grounds.code), own, SHOWN_WHOLE)
        lines += _nearest([*_split(grounds.methods), *others], own, most, count) + [table.line for table in used]
        lines = list(dict.fromkeys([*lines, *labels]))
        return [line for line in lines if not any(other.startswith(f"{line.rstrip('.')} ") for other in lines)]

    def values(self) -> dict[str, Any]:
        """Return the prompt's values."""
        grounds, sentences, works = self.grounds, self.sentences, {}
        traits = dict.fromkeys([*OF_ANY_RESULT, *(trait for result in grounds.results for trait in result.traits)])
        for key in dict.fromkeys(key for each in sentences for key in each.keys if grounds.passages(key)):
            texts = _split(each.quotation.text for each in grounds.passages(key))
            citing = [each for each in sentences if key in each.keys]
            works[f"@{key}, {grounds.passages(key)[0].work}"] = " ".join(_nearest(texts, citing, SHOWN_WHOLE))
        record = [f"§{number} {self._briefly(line)}" for number, line in enumerate(self.record, 1)]
        return {
            "results": [_described(result) for result in grounds.results],
            "has_groups": any(_lists_groups(result) for result in grounds.results),
            "has_references": any(each.references for each in sentences),
            "has_tables": any(table.line in self.record for table in grounds.tables),
            "traits": [f"{name} ({TRAITS[name]})" if TRAITS.get(name) else name for name in traits],
            "has_digits": any(typed_digits(each.text) for each in sentences),
            "asks_unplanned": grounds.has_supporting
            and not any(
                "supporting" in x.text.lower() for x in self.paper if x.place.startswith(("methods", "results"))
            ),
            # The record names each recorded value already.
            "quantities": folded(name for name in quantities_near(sentences, grounds) if name not in grounds.labels),
            "mentions": [each for each in grounds.mentions if not each.startswith("@tbl:")],
            "record": record,
            "works": works,
            "lines": list(_lines(self.paper, self.asked)),
        }

    def _briefly(self, line: str) -> str:
        """A caption that is itself being read is not given twice."""
        for number, each in enumerate(self.sentences, 1):
            caption = each.text.rstrip(".:")[1:]
            if each.place == LABEL and caption and line.partition(": ")[2].rstrip(".:")[1:] == caption:
                line = f"{line.partition(': ')[0]}: label {number}"
            elif each.place == LABEL and caption and line.startswith("@tbl:"):
                line = re.sub(rf"^(\S+) .{re.escape(caption)}(?=\. )", rf"\1 All that label {number} says", line)
        return line

    def spelt_out(self, reading: str) -> str:
        """Return a reading that stands by itself: with the lines that it points at, and its cells by their names."""
        cells = {table.name: table.cells for table in self.grounds.tables}

        def spelt(found: re.Match[str]) -> str:
            if found["table"]:
                name = cells.get(found["table"], {}).get(found["cell"])
                return name if name and found[0] not in self.grounds.values else found[0]
            if 0 < int(found["line"] or 0) <= len(self.record):
                words = re.sub("[«»]", "…", self.record[int(found["line"]) - 1])
                return f"randomised «{words}»" if found["assigned"] else f"; {LINE} «{words}»;"
            return found[0]

        return SHORTHAND.sub(spelt, reading).replace("; ;", ";").strip("; ")


def tables_used(sentences: Iterable[PaperSentence], grounds: Grounds) -> list[TableOutline]:
    """Return the tables that these sentences mention, take a cell from, or are the caption of."""
    names = set()
    for each in sentences:
        names |= {found[0] for found in MENTION.finditer(f"{each.text} {each.place}")} | set(each.references)
    return [table for table in grounds.tables if names & {f"@tbl:{table.name}", *table.cells.values()}]


def quantities_near(sentences: Sequence[PaperSentence], grounds: Grounds) -> list[str]:
    """Return the references that these sentences use or could be taken to mean, but for the cells of tables."""
    used = [[*name.split("."), ""] for each in sentences for name in each.references]
    kinds = {parts[1] for parts in used if parts[0] in grounds.by_id} | ALWAYS_LISTED
    owners = {parts[0] for parts in used} | {"sample", *grounds.labels}
    cells = {name for table in grounds.tables for name in table.cells.values()}
    return [
        name
        for name in grounds.values
        for owner, kind in [[*name.split("."), ""][:2]]
        if (kind in kinds if owner in grounds.by_id else owner in owners)
        if name not in grounds.by_id and name not in cells
    ]


def _lists_groups(result: Claimable) -> bool:
    return len(result.groups) > (2 if result.up else 1)


def _described(result: Claimable) -> str:
    groups = f"; groups {' '.join(group_names(result))}" if _lists_groups(result) else ""
    return f"{result.id} {'up' if result.up else 'effect'}: {result.up or result.effect}{groups}"


def _split(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(line for text in texts for line in sentences_of(text)))


def _in_blocks(programs: Iterable[str]) -> list[str]:
    lines = [line for program in programs for line in program.splitlines() if line.strip()]
    return ["\n".join(lines[start : start + LINES_OF_CODE]) for start in range(0, len(lines), LINES_OF_CODE)]


def _nearest(lines: list[str], sentences: Sequence[PaperSentence], shown_whole: int, count: int = NEAREST) -> list[str]:
    if sum(map(len, lines)) <= shown_whole:
        return lines
    words, kept = {line: stems(line) for line in lines}, set(lines[:1])
    for own in (stems(sentence.blinded) for sentence in sentences):
        shared = {line: len(own & words[line]) / (len(words[line]) + 4) ** 0.5 for line in lines}
        kept.update(sorted(filter(shared.get, lines), key=lambda line: -shared[line])[:count])
    return [line for line in lines if line in kept]


def _lines(paper: Sequence[PaperSentence], asked: Sequence[int]) -> Iterator[str]:
    """Each under its place. One whose predecessor is not asked about comes after it, since it may refer back."""
    place = None
    for number, at in enumerate(asked, 1):
        sentence, before = paper[at], paper[at - 1]
        if sentence.place != place:
            yield f"[{(place := sentence.place)}]"
        if at and at - 1 not in asked and (before.place, before.paragraph) == (place, sentence.paragraph):
            yield f"({before.blinded})"
        yield f"{number} {sentence.blinded}"


def folded(names: Iterable[str]) -> list[str]:
    """Return dotted names in a shell's brace notation, such as {H1,H2}.{p,ci}."""
    endings: dict[str, list[str]] = {}
    for name in names:
        start, _, ending = name.rpartition(".")
        endings.setdefault(start, []).append(ending)
    plain, starts = endings.pop("", []), dict[str, list[str]]()
    for start, own in endings.items():
        starts.setdefault(_braced(own), []).append(start)
    return [*plain, *(f"{_braced(folded(own))}.{ending}" for ending, own in starts.items())]


def _braced(names: Collection[str]) -> str:
    return "".join(names) if len(names) == 1 else "{" + ",".join(names) + "}"
