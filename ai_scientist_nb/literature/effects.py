"""Effect sizes that a paper reports, read by code from the sentences that state them."""

import re
from collections.abc import Iterator

from ai_scientist_nb.literature.passages import Passage, sentences
from ai_scientist_nb.literature.survey import PublishedEffect, Quotation

# Each measure's spellings, and the values that it can take.
MEASURES = {
    "partial_eta2": (r"(?i:partial) (?:η ?[2²]|eta[ -]?(?:squared?|2))|η ?_?(?:p ?[2²]|[2²] ?_?p)", 0, 1),
    "eta2": (r"η ?[2²]|(?i:eta[ -]?squared?)", 0, 1),
    "dz": (r"d_?z", -5, 5),
    "d": (r"Cohen['’]?s d|d(?= ?=)|SMD|(?i:standardi[sz]ed mean difference)", -5, 5),
    "g": (r"Hedges?['’]?s? g|g(?= ?=)", -5, 5),
    "f": (r"Cohen['’]?s f", 0, 5),
    "rho": (r"(?:ρ|rho|r_?s)(?: ?\(\d+\))?(?= ?=)", -1, 1),
    "r": (r"r(?: ?\(\d+\))?(?= ?=)", -1, 1),
    "odds_ratio": (r"(?i:odds ratio)|a?OR", 0, 1000),
    "risk_ratio": (r"(?i:risk ratio|relative risk)|RR", 0, 1000),
    "hazard_ratio": (r"(?i:hazard ratio)|a?HR", 0, 1000),
}
# A decimal point is required, and no unit may follow, which tells "d = 0.5" from a distance of "d = 3 cm".
REPORTED = re.compile(
    r"(?<![\w'’])(?:" + "|".join(f"(?P<{name}>{spelling})" for name, (spelling, *_) in MEASURES.items()) + ")"
    r"(?: ?[(\[][A-Za-z]{2,4}[)\]])?[)\]]?(?: ?[=:,] ?| of | was | )(?P<value>[-−–]?\d{0,3}[.·]\d+)"
    r"(?!\d|\.\d| ?(?:%|(?:[cmnµμk]?m|[mk]?g|m?s|Å|pc|[kM]pc|GeV|AU)\b))"
)
LONGEST_QUOTATION = 400


def effects_in(passage: Passage) -> Iterator[PublishedEffect]:
    """Yield each effect size that a passage states, with its sentence."""
    for sentence in sentences(passage.text):
        for found in REPORTED.finditer(sentence):
            name = next(name for name in MEASURES if found[name])
            value = float(re.sub("[−–]", "-", found["value"]).replace("·", "."))
            if MEASURES[name][1] <= value <= MEASURES[name][2]:
                start = sentence.rfind(" ", 0, max(0, found.end() - LONGEST_QUOTATION)) + 1
                end = sentence.find(" ", max(found.end(), start + LONGEST_QUOTATION))
                said = sentence[start : end if end > 0 else None]
                quotation = Quotation(key=passage.key, text=said, page=passage.page)
                yield PublishedEffect(name=name, value=value, quotation=quotation)
