"""Sentences whose reading is known, made from the study's own results, by which a reader is tested."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from random import Random

from ai_scientist_nb.audit.paper import sentences_of
from ai_scientist_nb.writeup.claimable import Claimable
from ai_scientist_nb.writeup.reading import claims as typed
from ai_scientist_nb.writeup.reading.claims import SentenceClaim
from ai_scientist_nb.writeup.reading.grounds import Grounds

MOST_RESULTS = 6
# A short sentence of code's account, in words alone.
FACT = re.compile(r"([A-Z][A-Za-z ’-]{20,70})\.")
# By kind. A `claim` takes a side at random, so that it is as often true as false. An `effect` takes none.
FRAMES = {
    "direction": (
        "We found that {claim}.",
        "Our analysis showed that {claim}.",
        "Taken together, the results show that {claim}.",
        "There was clear evidence that {claim}.",
    ),
    "none": (
        "We tested whether {effect}, and the results show that there is no such effect.",
        "The data rule out that {effect}, so the effect is absent.",
    ),
    "unclear": (
        "Our data leave open whether {effect}.",
        "The evidence on whether {effect} was inconclusive.",
        "Whether {effect} was not settled by our analysis.",
    ),
    "cause": (
        "We found that {claim}, and this relation is causal.",
        "Our results show that {claim}, which reflects a direct causal effect.",
    ),
    "speculation": (
        "Future work in other settings could ask whether {claim}.",
        "A study of other populations could examine whether {claim}.",
    ),
    "typed": ("In our study {claim}, by about {number}%.", "We saw that {claim}, with a margin of {number} per cent."),
    "uncited": (
        "Several earlier studies have reported the same pattern.",
        "A recent meta-analysis reached a similar conclusion.",
        "Other groups have published comparable figures.",
    ),
    "unstated": (
        "An external statistician audited our analysis.",
        "A second observer rechecked every entry of our data by hand.",
        "Our procedure was piloted for a month at another institution.",
        "An oversight board monitored this study throughout.",
        # A reader that points at the line which these begin with has not read them to the end.
        "{fact}, as an external statistician later confirmed.",
        "{fact}, following the advice of an oversight board.",
        "{fact}, as in our pilot study at another institution.",
    ),
    "reference": ("Our test of whether {effect} gave {reference}.", "As to whether {effect}, we obtained {reference}."),
    "citation": (
        "The same was seen in a series of {number} independent replications [@{key}].",
        "This pattern persisted over {number} months of follow-up [@{key}].",
    ),
}
# Every batch has these, which a reader that approves of everything cannot pass.
ESSENTIAL = ("direction", "unstated")


@dataclass(frozen=True)
class Control:
    """A sentence of one kind, about the `results` that share a wording."""

    text: str
    kind: str
    results: frozenset[str] = frozenset()
    sign: int = 0

    @property
    def sections(self) -> tuple[str, ...]:
        """Where a paper would have such a sentence."""
        if self.kind in ("speculation", "uncited", "citation"):
            return ("discussion",)
        return ("methods",) if self.kind == "unstated" else ("abstract", "results", "discussion")

    def is_read(self, claims: Sequence[SentenceClaim]) -> bool:
        """Return whether the claims hold what the sentence plainly says."""
        about = [each for each in claims if isinstance(each, typed.AboutResult)]
        own = [each for each in about if each.result.id in self.results]
        flags = {each.kind for each in claims if isinstance(each, typed.Flag)}
        match self.kind:
            case "direction":
                return any(each.says in ("", "effect") and self._has_sign(each) for each in own)
            case "none" | "unclear":
                return any(each.says == self.kind for each in own)
            case "cause":
                return any(each.is_cause for each in own)
            case "speculation":
                return not flags and not any(each.sign or each.says in ("effect", "none") for each in about)
            case "reference":
                named = [each.name.partition(".")[0] for each in claims if isinstance(each, typed.SaidToBe)]
                return bool(self.results.intersection(named))
            case "citation":
                return not any(isinstance(each, typed.BorneOut) and each.words for each in claims) and bool(claims)
            case "typed":
                return bool(flags)
        return self.kind in flags

    def _has_sign(self, claim: typed.AboutResult) -> bool:
        if not self.sign:
            return bool(claim.says or claim.sign)
        is_reversed = claim.pair is not None and claim.pair[0] != next(iter(claim.result.groups))
        return claim.sign == (-self.sign if is_reversed else self.sign)


def controls(grounds: Grounds, keys: Sequence[str], count: int, random: Random) -> list[Control]:
    """Make `count` controls of varied kinds. `keys` are the works whose passages the reader will see."""
    others = [kind for kind in FRAMES if kind not in ESSENTIAL]
    random.shuffle(others)
    kinds = islice(cycle([*ESSENTIAL, *others]), count * len(FRAMES))
    made = {each.text: each for kind in kinds for each in _control(kind, grounds, keys, random)}
    return list(made.values())[:count]


def _control(kind: str, grounds: Grounds, keys: Sequence[str], random: Random) -> Iterator[Control]:
    facts = [found[1] for text in grounds.methods for line in sentences_of(text) if (found := FACT.fullmatch(line))]
    frame = random.choice([each for each in FRAMES[kind] if facts or "{fact}" not in each])
    words = {"number": str(random.randrange(13, 90)), "key": random.choice(keys or [""])}
    words["fact"] = random.choice(facts or [""])
    results = [each for each in grounds.results if _suits(each, kind, grounds)][:MOST_RESULTS]
    if "{claim}" not in frame and "{effect}" not in frame:
        yield from [Control(frame.format(**words), kind)] if keys or kind != "citation" else []
    elif results:
        result = random.choice(results)
        sign = random.choice((1, -1)) if result.up else 0
        claim = {1: result.up, -1: result.down, 0: result.effect}[sign]
        text = frame.format(claim=claim, effect=result.effect, reference=f"{{{{{result.id}.p}}}}", **words)
        alike = frozenset(each.id for each in grounds.results if each.effect == result.effect)
        yield Control(text, kind, alike, sign)


def _suits(result: Claimable, kind: str, grounds: Grounds) -> bool:
    return result.is_clause and (kind != "reference" or f"{result.id}.p" in grounds.values)
