"""Compare a sentence's claims with the results, the notes, code's account of the methods, and the cited passages."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ai_scientist_nb.data import masking
from ai_scientist_nb.data.placeholders import PLACEHOLDER
from ai_scientist_nb.documents.references import MENTION
from ai_scientist_nb.literature.quotations import span_of
from ai_scientist_nb.literature.survey import Quotation
from ai_scientist_nb.writeup.claimable import TRAITS, Outcome, sign_of
from ai_scientist_nb.writeup.reading import claims as typed
from ai_scientist_nb.writeup.reading import quantities
from ai_scientist_nb.writeup.reading.claims import SentenceClaim
from ai_scientist_nb.writeup.reading.grounds import LABEL, Grounds, PaperSentence
from ai_scientist_nb.writeup.reading.quantities import SIGNED, owner_of, signed
from ai_scientist_nb.writeup.reading.typed_numbers import (
    INTERVAL_LEVEL,
    Accounted,
    numbers_in,
    unaccounted,
    used_alike,
)

SHORTEST_QUOTATION = 3
# A result's whole report holds each of these, so it may be called by any.
IN_A_REPORT = ("estimate", "effect", "ci", "p", "bf")
# Where the effect is a ratio, the estimate is only its logarithm.
AS_RATIOS = {("estimate", "effect"), ("estimate", "effect.value"), ("low", "effect.low"), ("high", "effect.high")}
FLAGGED = {
    "unlisted": quantities.UNLISTED,
    "unstated": "It states a fact{} that is not in the notes or the plan, or that goes against them.",
    "typed": "It types a result{}. Give results only by references.",
    "uncited": "It appeals to other work{} without citing a passage that says so.",
    "novel": "It claims novelty{}, but the literature was not searched.",
    "proof": "It claims more certainty or generality{} than one study can give.",
}
SHOWN = {
    "effect": "showed an effect",
    "none": "gave evidence that there is no appreciable effect",
    "unclear": "showed neither an effect nor its absence",
    "untested": "was not tested",
}


def disagreements(
    sentence: PaperSentence, claims: Sequence[SentenceClaim], grounds: Grounds, with_digits: bool = True
) -> list[str]:
    """Return where a sentence's claims go against the grounds or beyond them, in words for its writer."""
    found = [problem for claim in _of_its_own_model(claims, grounds) for problem in _of_claim(claim, sentence, grounds)]
    if sentence.place != LABEL:
        found += _of_references(sentence, claims, grounds)
        found += _of_citations(sentence, claims, grounds)
        found += _of_figures(sentence, claims)
        if with_digits:
            found += _of_digits(sentence, claims, grounds)
    return list(dict.fromkeys(found))


def _of_figures(sentence: PaperSentence, claims: Sequence[SentenceClaim]) -> Iterator[str]:
    named = {found[0] for found in MENTION.finditer(sentence.text) if found[0].startswith("@fig:")}
    meant = {each.mention for each in claims if isinstance(each, typed.Describes) and each.mention.startswith("@fig:")}
    if named and meant and not named & meant:
        yield f"It describes {min(meant)}, but points to {min(named)}."


def _of_its_own_model(claims: Sequence[SentenceClaim], grounds: Grounds) -> Iterator[SentenceClaim]:
    """A sentence that is held to a supporting table's cells is not held to a planned model's terms as well."""
    compared = {name for each in claims if isinstance(each, typed.Exceeds) for name in (each.larger, each.smaller)}
    is_tabled = any(compared & set(table.cells.values()) for table in grounds.tables if table.is_analysis)
    for claim in claims:
        if is_tabled and isinstance(claim, typed.AboutResult) and claim.result.is_term:
            yield typed.AboutResult(claim.result, is_cause=claim.is_cause, assignment=claim.assignment)
        else:
            yield claim


def support_in(key: str, claims: Sequence[SentenceClaim], grounds: Grounds) -> Quotation | None:
    """Return the cited work's own words that bear a sentence out, if code finds all that the reader quoted."""
    quoted = [claim.words for claim in claims if isinstance(claim, typed.BorneOut) and claim.key == key]
    found = [_quotation(words, key, grounds) for words in quoted]
    return found[0] if found and all(found) else None


def _quotation(words: str, key: str, grounds: Grounds) -> Quotation | None:
    for source in grounds.passages(key):
        if said := _found(words, [source.quotation.text, source.work]):
            return source.quotation.model_copy(update={"text": said})
    return None


def _found(words: str, texts: Iterable[str]) -> str:
    """The words as a text has them, with the placeholders that the reader saw. An ellipsis joins parts."""
    parts = [part.strip() for part in re.split(r"…|\.\.\.", words) if part.strip()]
    for text in texts if len(words.strip()) >= SHORTEST_QUOTATION and parts else []:
        shown = masking.mask(text) if PLACEHOLDER.search(words) else text
        spans = [span for part in parts if (span := span_of(part, shown, fewest_words=1))]
        if len(spans) == len(parts):
            return " … ".join(shown[slice(*span)] for span in spans)
    return ""


def _of_claim(claim: SentenceClaim, sentence: PaperSentence, grounds: Grounds) -> Iterator[str]:
    # A label says what its own cell did, of which the notes and the plan know nothing.
    is_label = sentence.place == LABEL
    match claim:
        case typed.AboutResult():
            yield from _of_result(claim, grounds)
        case typed.Exceeds():
            yield from quantities.of_order(claim, sentence, grounds)
        case typed.Tally(said) if said != (count := sum(bool(r.traits.get("supported")) for r in grounds.results)):
            yield f"The number of hypotheses that were supported is {count}."
        case typed.AboutCell():
            yield from quantities.of_clarity(claim, grounds)
        case typed.Alike():
            yield from quantities.of_likeness(claim, sentence, grounds)
        case typed.Describes(mention) if mention not in grounds.mentions and not is_label:
            yield FLAGGED["unlisted"].format("")
        case typed.BorneOut(words, "", False) if not is_label and not _found(words, [*grounds.notes, *grounds.by_code]):
            yield FLAGGED["unstated"].format("")
        case typed.Flag(kind, words):
            if not ((kind == "novel" and grounds.searched) or (is_label and kind == "unstated")):
                yield FLAGGED[kind].format(f" (“{words}”)" if words else "")


def _of_result(claim: typed.AboutResult, grounds: Grounds) -> Iterator[str]:
    result = claim.result
    outcome = result.between(*claim.pair) if claim.pair else result.outcome
    name = f"{result.id} ({' against '.join(claim.pair)})" if claim.pair else result.id
    is_asserted = claim.says == "effect" or (bool(claim.sign) and not claim.says)
    is_asserted &= not claim.in_sample and claim.traits.get("significant", True)
    if outcome.shown == "no result":
        if claim.sign or claim.says in ("effect", "none") or claim.is_cause or any(claim.traits.values()):
            yield f"{name} gave no result."
        return
    if is_asserted and outcome.shown in ("none", "unclear"):
        yield f"It claims an effect, but {name} {SHOWN[outcome.shown]}."
    elif claim.sign and claim.says in ("", "effect", "unclear") and not _goes_that_way(claim, outcome):
        yield f"That is the wrong way round for {name}."
    if claim.denied_sign and outcome == Outcome("effect", claim.denied_sign):
        yield f"It denies what {name} showed."
    is_alike = claim.in_sample and outcome.shown != "effect" and result.has("small") is not False
    if claim.says == "none" and outcome.shown != "none" and not is_alike:
        yield f"It says that there is no effect, but {name} {SHOWN[outcome.shown]}."
    if claim.says == "unclear" and outcome.shown == "effect":
        yield f"It says that no effect was shown, but {name} {SHOWN[outcome.shown]}."
    if claim.is_cause and not (result.is_causal or _found(claim.assignment, [*grounds.notes, *grounds.by_code])):
        yield f"It claims a cause, but nothing in {name} is known to have been manipulated. Describe an association."
    for trait, said in claim.traits.items():
        called = f"“{trait}”" + (f" ({TRAITS[trait]})" if trait in TRAITS else "")
        try:
            holds = outcome.shown == "effect" if trait == "significant" else result.has(trait)
        except KeyError:
            yield from [f"Nothing on record says that {called} holds of {name}."] if said else []
        else:
            if holds is not None and holds != said:
                yield f"By the record, {called} {'holds' if holds else 'does not hold'} of {name}."


def _goes_that_way(claim: typed.AboutResult, outcome: Outcome) -> bool:
    """The groups' own values can stand in another order than an adjusted estimate, and either describes the sample."""
    result = claim.result
    if not (claim.pair or result.up):
        return True
    pair = claim.pair or (tuple(result.groups) if len(result.groups) == 2 else None)
    if claim.in_sample and pair and sign_of(result.groups[pair[0]] - result.groups[pair[1]]) == claim.sign:
        return True
    return outcome.sign == claim.sign


def _of_references(sentence: PaperSentence, claims: Sequence[SentenceClaim], grounds: Grounds) -> Iterator[str]:
    said = {claim.number: claim.name for claim in claims if isinstance(claim, typed.SaidToBe)}
    about = {claim.result.id.partition("/")[0] for claim in claims if isinstance(claim, typed.AboutResult)}
    for number, name in enumerate(sentence.references, 1):
        called = said.get(number, typed.UNSAID)
        if called == typed.UNSAID:
            if about and (owner := owner_of(name)) in grounds.by_id.keys() - about:
                yield f"{{{{{name}}}}} belongs to {owner}, but the sentence is about {', '.join(sorted(about))}."
        elif name in grounds.values and not _may_be_called(name, called, grounds):
            other = f"{{{{{called}}}}}" if called in grounds.values else "something else" if called == "?" else called
            yield f"{{{{{name}}}}} is presented as if it were {other}."


def _may_be_called(name: str, called: str, grounds: Grounds) -> bool:
    value, other = grounds.values[name], grounds.values.get(called)
    if f"{name}.".startswith(f"{called}."):
        return True
    if other is not None and _print_alike(value, other) and not _is_coincidence(name, called, value):
        return True
    if called in grounds.by_id:  # A table's cell may be of any result but another one that its name holds.
        return set(re.split("[._]", name)) & grounds.by_id.keys() <= {called} and owner_of(name) not in grounds.by_id
    if owner_of(name) != owner_of(called) or other is None:
        return False
    part, called_part = name.partition(".")[2], called.partition(".")[2]
    if called_part == "report" or (part == "report" and called_part.partition(".")[0] in IN_A_REPORT):
        return True
    is_ratio = owner_of(name) in grounds.by_id and grounds.by_id[owner_of(name)].is_ratio
    return (called_part.endswith("ci") and "CI" in value) or (is_ratio and (called_part, part) in AS_RATIOS)


def _is_coincidence(name: str, called: str, value: str) -> bool:
    """Two groups' means, or two results' p below .001, can print alike and are still not one quantity."""
    ours, theirs = name.split("."), called.split(".")
    if ours[1:] == theirs[1:]:
        return "<" in value or ">" in value
    return len(ours) > 2 and ours[:-1] == theirs[:-1] and ours[1] != "n"


def _print_alike(one: str, other: str) -> bool:
    """Whether the numbers of one are among those of the other, as a mean is in a cell that also has its SD."""
    fewer, more = sorted((SIGNED.findall(text.replace(INTERVAL_LEVEL, "")) for text in (one, other)), key=len)
    return one == other or (bool(fewer) and all(any(_rounds_alike(x, y) for y in more) for x in fewer))


def _rounds_alike(one: tuple[str, str], other: tuple[str, str]) -> bool:
    """A whole number is a count, and is not the rounding of anything."""
    decimals = min(len(digits.partition(".")[2]) for _, digits in (one, other))
    gap = abs(signed(*one) - signed(*other))
    return gap <= 0.51 * 10**-decimals if decimals else gap == 0


def _of_citations(sentence: PaperSentence, claims: Sequence[SentenceClaim], grounds: Grounds) -> Iterator[str]:
    for key in sentence.keys:
        if grounds.passages(key) and not support_in(key, claims, grounds):
            yield f"The passages of @{key} do not say this."


def _of_digits(sentence: PaperSentence, claims: Sequence[SentenceClaim], grounds: Grounds) -> Iterator[str]:
    """Each typed number must stand in words that were given for it, or be a setting, a name or a convention."""
    known = Accounted()
    for claim in claims:
        if isinstance(claim, typed.Terms):
            known.terms |= numbers_in(claim.numbers)
        elif isinstance(claim, typed.BorneOut) and claim.key:
            known.given |= numbers_in(found.text if (found := _quotation(claim.words, claim.key, grounds)) else "")
        elif isinstance(claim, typed.BorneOut):
            is_prose_line = claim.is_line and not _found(claim.words, grounds.code)
            for numbers, texts in ((known.given, grounds.notes), (known.by_code, grounds.by_code)):
                words = _found(claim.words, texts)
                numbers |= used_alike(sentence.text, words) if is_prose_line else numbers_in(words)
        elif isinstance(claim, typed.Tally):
            known.terms.add(claim.supported)
    return unaccounted(sentence, known, grounds)
