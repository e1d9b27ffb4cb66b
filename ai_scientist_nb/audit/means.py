"""Means, standard deviations and percentages that no data could give."""

import math
import re
from collections.abc import Iterator

from ai_scientist_nb.audit.findings import AuditFinding, finding
from ai_scientist_nb.audit.paper import PaperText, Sentence
from ai_scientist_nb.audit.reported import NUMBER, PrintedNumber, whole

COUNT = r"(?:\d{1,3}(?:,\d{3}){1,3}|\d{1,9})(?![.,]?\d)"
MEAN = re.compile(
    rf"(?:\bM(?: ?_?\(?age\)?)? ?= ?|\b[Mm]ean(?: [a-z-]+){{0,3}}? ?(?:=|was|of) ?)(?P<mean>{NUMBER})(?! ?%)"
)
SPREAD = re.compile(rf"\bSD ?= ?({NUMBER})")
SIZE = re.compile(rf"\b[nN] ?= ?({COUNT})")
SCALE = re.compile(
    r"(?<![\d.])(\d{1,3}) ?(?:-|–|to) ?(\d{1,3})(?:-point)? (?:[\w-]+ )?scale"
    r"|scale (?:of|from|(?:ranging|running) from) (\d{1,3})(?: \([^)]{1,40}\))? ?(?:to|-|–) ?(\d{1,3})(?![.,]?\d)"
)
POINTS = re.compile(r"\b(\d{1,2}|four|five|six|seven|nine|ten)-point (?:[\w-]+ ){0,2}(?:scale|item)")
RANGE = re.compile(rf"\brange(?:d from|:| =)? ?({NUMBER}) ?(?:-|–|to) ?({NUMBER})")
ITEMS = re.compile(r"\b(\d{1,3}|two|three|four|five|six|seven|eight|nine|ten)[- ]items?\b")
ONE_WHOLE_NUMBER = re.compile(
    r"(?i)single[- ](?:[\w-]+ ){0,3}(?:item|question|rating)|one[- ]item|whole[- ]number|integer"
)
SUMMED = re.compile(r"(?i)\bsum|\btotal|composite|\bitems\b|-item|\bage\b|years")
SHARE = re.compile(
    rf"(?<![\d.,/])(?P<part>{COUNT})(?: [a-z]+)?(?: (?:out )?of (?:the )?|/)(?P<all>{COUNT})(?: [a-z]+){{0,2}}"
    r" ?\((?P<percent>\d{1,3}(?:\.\d{1,4})?) ?%\)"
)
WORDS = dict(zip(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], range(2, 11), strict=True))


def check_means(paper: PaperText) -> Iterator[AuditFinding]:
    """Check means and SDs against their scale and sample size, and percentages against their counts."""
    for paragraph in paper.paragraphs():
        for place, sentence in enumerate(paragraph):
            means = list(MEAN.finditer(sentence.text))
            # The scale is often named in the sentence before, but then it may belong to another measure.
            earlier = paragraph[place - 1].text if place else ""
            for mean, following in zip(means, [*means[1:], None], strict=False):
                rest = sentence.text[mean.end() : following.start() if following else None]
                yield from _mean(mean, rest, sentence, earlier, len(means))
            yield from _percentages(sentence)
            for spread in SPREAD.finditer(sentence.text):
                if PrintedNumber.of(spread[1]).value < 0:
                    yield finding(True, "mean", sentence, "A standard deviation cannot be negative.", spread[0])


def _mean(found: re.Match[str], rest: str, sentence: Sentence, earlier: str, means: int) -> Iterator[AuditFinding]:
    mean, text, own = PrintedNumber.of(found["mean"]), sentence.text, re.split(r"[);]", rest)[0]
    sizes = SIZE.findall(own) or (SIZE.findall(text) if means == 1 else [])
    n, spread = whole(sizes[0]) if len(sizes) == 1 else 0, SPREAD.search(own)
    words = found[0] + own + (")" if "(" in own else "")
    if limits := _limits(text, own):
        low, high, stated_for_it = limits
        certain = stated_for_it or not SUMMED.search(text)
        if not mean.meets(low, high):
            if stated_for_it or not re.search(r"(?i)differen|change|\bage\b", text):
                message = f"A mean of {mean.text} lies outside the range from {low:g} to {high:g}."
                yield finding(certain and (stated_for_it or means == 1), "mean", sentence, message, words)
            return
        widest = math.sqrt(max(0, (high - mean.low) * (mean.high - low)) * (n / (n - 1) if n > 1 else 2))
        if spread and PrintedNumber.of(spread[1]).low > widest:
            message = f"Values from {low:g} to {high:g} with this mean have an SD of at most {widest:.2f}."
            yield finding(certain, "mean", sentence, message, words)
    context = f"{earlier} {text}"
    if n and mean.step < 1 and any(cue.search(context) for cue in (SCALE, POINTS, ONE_WHOLE_NUMBER)):
        items = ITEMS.search(context)
        values = n * (WORDS.get(items[1]) or int(items[1]) if items else 1)
        if values and math.ceil(mean.low * values) > math.floor(mean.high * values):
            nearest = " and ".join(f"{way(mean.value * values) / values:.3f}" for way in (math.floor, math.ceil))
            message = f"No {values} whole numbers have a mean of {mean.text}; the nearest are {nearest}."
            certain = bool(ONE_WHOLE_NUMBER.search(text))
            caveat = "" if certain else " A score of several items may."
            yield finding(certain, "mean", sentence, message + caveat, words)


def _limits(text: str, own: str) -> tuple[float, float, bool] | None:
    """The lowest and highest possible value, and whether they were given with this very mean."""
    if stated := RANGE.search(own):
        low, high = PrintedNumber.of(stated[1]), PrintedNumber.of(stated[2])
        below, above = (limit.step / 2 if limit.step < 1 else 0 for limit in (low, high))
        return low.value - below, high.value + above, True
    if len(scales := SCALE.findall(text)) == 1:
        lowest, highest = map(float, filter(None, scales[0]))
        return lowest, highest, False
    if len(points := POINTS.findall(text)) == 1:
        count = WORDS.get(points[0]) or int(points[0])
        return -count / 2, count, False  # Such a scale may start at one, start at zero or be centred on it.
    return None


def _percentages(sentence: Sentence) -> Iterator[AuditFinding]:
    for found in SHARE.finditer(sentence.text):
        part, total = whole(found["part"]), whole(found["all"])
        if total and not PrintedNumber.of(found["percent"]).meets(share := 100 * part / total, share):
            close = abs(share - float(found["percent"])) < PrintedNumber.of(found["percent"]).step
            message = f"{part:,} of {total:,} is {share:.2f}%."
            yield finding(not close and part <= total, "percentage", sentence, message, found[0])
