"""What the reader is shown: the names of the results and quantities, the study's record, and the sentences."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from ai_scientist_nb.audit.paper import sentences_of
from ai_scientist_nb.common.comparisons import stems
from ai_scientist_nb.documents.references import MENTION
from ai_scientist_nb.writeup.claimable import OF_ANY_RESULT, TRAITS, Claimable
from ai_scientist_nb.writeup.reading.grounds import Grounds, PaperSentence, group_names

# A text of up to this many characters is shown whole. Of a longer one, each sentence brings the few nearest to it.
SHOWN_WHOLE = 700
NOTES_SHOWN_WHOLE = 3000
FOR_A_SENTENCE = 40
NEAREST = 3
ALWAYS_LISTED = {"estimate", "effect", "p", "n", "mean"}


def shown_to_reader(paper: Sequence[PaperSentence], asked: Sequence[int], grounds: Grounds) -> dict[str, Any]:
    """Return the prompt's values for reading the sentences at the places `asked`. None of them gives a result."""
    sentences = [paper[place] for place in asked]
    traits = dict.fromkeys([*OF_ANY_RESULT, *(trait for result in grounds.results for trait in result.traits)])
    works = {}
    for key in dict.fromkeys(key for each in sentences for key in each.keys if grounds.passages(key)):
        texts, citing = [each.quotation.text for each in grounds.passages(key)], [s for s in sentences if key in s.keys]
        works[f"@{key}, {grounds.passages(key)[0].work}"] = " ".join(_nearest(texts, citing, SHOWN_WHOLE))
    notes = _nearest(grounds.notes, sentences, NOTES_SHOWN_WHOLE)
    return {
        "results": [_described(result) for result in grounds.results],
        "has_groups": any(_lists_groups(result) for result in grounds.results),
        "traits": [f"{name} ({TRAITS[name]})" if TRAITS.get(name) else name for name in traits],
        "quantities": folded(quantities_near(sentences, grounds)),
        "labels": grounds.labels,
        "mentions": grounds.mentions,
        "record": [*notes, *_nearest(grounds.methods, sentences, SHOWN_WHOLE + FOR_A_SENTENCE * len(asked))],
        "works": works,
        "lines": list(_lines(paper, asked)),
    }


def quantities_near(sentences: Sequence[PaperSentence], grounds: Grounds) -> list[str]:
    """Return the references that these sentences use, and all that could be mistaken for them or be meant instead."""
    used = [[*name.split("."), ""] for each in sentences for name in each.references]
    kinds = {parts[1] for parts in used if parts[0] in grounds.by_id} | ALWAYS_LISTED
    owners = {parts[0] for parts in used} | {"sample", *grounds.labels, *grounds.summaries}
    owners |= {label.partition(":")[2] for each in sentences for label in MENTION.findall(each.text)}
    return [
        name
        for name in grounds.values
        for owner, kind in [[*name.split("."), ""][:2]]
        if (kind in kinds if owner in grounds.by_id else owner in owners) and name not in grounds.by_id
    ]


def _lists_groups(result: Claimable) -> bool:
    return len(result.groups) > (2 if result.up else 1)


def _described(result: Claimable) -> str:
    groups = f"; groups {' '.join(group_names(result))}" if _lists_groups(result) else ""
    return f"{result.id} {'up' if result.up else 'effect'}: {result.up or result.effect}{groups}"


def _nearest(texts: Sequence[str], sentences: Sequence[PaperSentence], shown_whole: int) -> list[str]:
    lines = list(dict.fromkeys(line for text in texts for line in sentences_of(text)))
    if sum(map(len, lines)) <= shown_whole:
        return lines
    words, kept = {line: stems(line) for line in lines}, set(lines[:1])
    for own in (stems(sentence.blinded) for sentence in sentences):
        shared = {line: len(own & words[line]) / (len(words[line]) + 4) ** 0.5 for line in lines}
        kept.update(sorted(filter(shared.get, lines), key=lambda line: -shared[line])[:NEAREST])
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
