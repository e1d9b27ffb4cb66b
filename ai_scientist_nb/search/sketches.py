"""A search's progress and lineage as plain shapes, which the notebook and the panel draw in the theme's colours."""

from itertools import groupby
from statistics import median
from typing import Literal

from ai_scientist_nb.search.record import STRONG, Candidate, Search
from ai_scientist_nb.study.records import Record

WIDTH, HEIGHT = 300, 170
LEFT, RIGHT, TOP, BOTTOM = 50, 294, 10, 128
ACROSS, PITCH = 6, 24
# One very poor score would flatten the rest, so the axis reaches only so many times the median's gap from the best.
REACH = 4

Tone = Literal["best", "plain", "faint", "baseline", "failed"]


class Stroke(Record):
    path: str
    tone: Tone


class Label(Record):
    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"] = "middle"


class Mark(Record):
    """A candidate: a dot, or a box if it has `text`."""

    id: str
    x: float
    y: float
    tone: Tone
    title: str
    text: str = ""


class Sketch(Record):
    description: str
    width: int = WIDTH
    height: int
    strokes: list[Stroke] = []
    labels: list[Label] = []
    marks: list[Mark] = []


def progress_of(search: Search) -> Sketch | None:
    entrants, sign = search.entrants, 1 if search.task.higher_is_better else -1
    if not (scores := [each.validation for each in entrants if each.validation is not None]):
        return None
    strong = next((each.validation for each in search.ranking if each.id == STRONG), None)
    best = sign * max(sign * score for score in scores)
    reach = REACH * abs(median(scores) - best) or float("inf")
    shown = [score for score in scores if abs(score - best) <= reach] + ([] if strong is None else [strong])
    low, high = min(shown), max(shown)
    margin = (high - low) * 0.08 or abs(high) * 0.01 or 1

    def y_of(score: float) -> float:
        share = (score - low + margin) / (high - low + 2 * margin)
        return round(BOTTOM - (BOTTOM - TOP) * min(1, max(0, share)), 1)

    description = "Candidates in turn. The solid line is the best so far"
    description += "." if strong is None else ", and the dashed one the strong baseline."
    sketch = Sketch(description=description, height=HEIGHT)
    sketch.strokes.append(Stroke(path=f"M{LEFT} {TOP}V{BOTTOM}H{RIGHT}", tone="faint"))
    for text, tick in {f"{tick:.4g}": tick for tick in ((low + high) / 2, low, high)}.items():
        sketch.labels.append(Label(x=LEFT - 4, y=y_of(tick), text=text, anchor="end"))
    if strong is not None:
        sketch.strokes.append(Stroke(path=f"M{LEFT} {y_of(strong)}H{RIGHT}", tone="baseline"))
    step, steps, record = (RIGHT - LEFT) / len(entrants), "", None
    for place, candidate in enumerate(entrants):
        x, score = round(LEFT + step * (place + 0.5), 1), candidate.validation
        if score is not None:
            if is_record := record is None or sign * score > sign * record:
                steps, record = steps + (f"H{x}V{y_of(score)}" if steps else f"M{x} {y_of(score)}"), score
            tone: Tone = "faint" if not low <= score <= high else "best" if is_record else "plain"
            sketch.marks.append(_mark(candidate, x, y_of(score), tone))
        elif candidate.failure:
            sketch.marks.append(_mark(candidate, x, BOTTOM + 11, "failed"))
    sketch.strokes.append(Stroke(path=f"{steps}H{RIGHT}", tone="best"))
    if any(mark.tone == "failed" for mark in sketch.marks):
        sketch.labels.append(Label(x=LEFT - 4, y=BOTTOM + 11, text="failed", anchor="end"))
    if any(mark.tone == "faint" for mark in sketch.marks):
        sketch.description += " Hollow dots are off the scale."
    _mark_rounds(sketch, entrants, step)
    return sketch


def _mark_rounds(sketch: Sketch, entrants: list[Candidate], step: float) -> None:
    left = float(LEFT)
    for number, members in groupby(entrants, lambda each: each.round):
        width = step * len(list(members))
        if left > LEFT:
            sketch.strokes.insert(0, Stroke(path=f"M{left:.1f} {TOP}V{BOTTOM + 32}", tone="faint"))
        if width > 12:
            text = _round_name(number) if width > 44 else str(number)
            sketch.labels.append(Label(x=round(left + width / 2, 1), y=BOTTOM + 27, text=text))
        left += width


def lineage_of(search: Search) -> Sketch | None:
    """A band for each round. There is none until some candidate comes from another."""
    parents = {name for each in search.candidates for name in each.parents}
    if not parents or not search.ranking:
        return None
    leader = search.final.winner if search.final else search.ranking[0].id
    line = _ancestry(search, leader)
    drawn = [each for each in search.candidates if each.origin != "baseline" or each.id in parents]
    sketch = Sketch(
        description=f"Each candidate hangs from those that it builds on. {leader}'s line is bold.", height=0
    )

    def band(candidate: Candidate) -> tuple[int, str]:
        special = {"baseline": (-1, "baseline"), "ensemble": (10**6, "mean")}
        return special.get(candidate.origin, (candidate.round, _round_name(candidate.round)))

    y = 12
    # Parents come last in their band, so that their lines pass under as few boxes as possible.
    for (_, name), members in groupby(sorted(drawn, key=lambda each: (band(each), each.id in parents)), band):
        sketch.labels.append(Label(x=0, y=y, text=name, anchor="start"))
        for place, candidate in enumerate(members):
            y += PITCH * (place > 0 and not place % ACROSS)
            waiting: Tone = "failed" if candidate.failure else "faint"
            tone: Tone = "best" if candidate.id in line else waiting if candidate.validation is None else "plain"
            mark = _mark(candidate, 68 + 42 * (place % ACROSS), y, tone)
            mark.text = candidate.id if len(candidate.id) <= 6 else f"{candidate.id[:4]}…"
            sketch.marks.append(mark)
        y += 2 * PITCH - 4
    sketch.height, places = y - PITCH - 8, {mark.id: mark for mark in sketch.marks}
    for child in sorted(drawn, key=lambda each: each.id in line):
        for start in (places[name] for name in child.parents if name in places):
            end = places[child.id]
            middle = (start.y + end.y) / 2
            path = f"M{start.x} {start.y + 9}C{start.x} {middle} {end.x} {middle} {end.x} {end.y - 9}"
            sketch.strokes.append(Stroke(path=path, tone="best" if child.id in line else "plain"))
    return sketch


def _ancestry(search: Search, name: str) -> set[str]:
    line = {name}
    for candidate in reversed(search.candidates):
        line |= set(candidate.parents) if candidate.id in line else set()
    return line


def _round_name(number: int) -> str:
    return f"round {number}" if number else "start"


def _mark(candidate: Candidate, x: float, y: float, tone: Tone) -> Mark:
    result = (candidate.failure or "under way") if candidate.validation is None else f"{candidate.validation:.5g}"
    result += f" (from {', '.join(candidate.parents)})" * bool(candidate.parents)
    return Mark(id=candidate.id, x=x, y=y, tone=tone, title=f"{candidate.id}, {candidate.title}: {result}")
