"""Whether what a task showed is its answer. `tasks.toml` describes the three kinds of answer."""

import re
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?(?!\w)")
DATE = re.compile(r"\d{4}-\d\d-\d\d(?: 00:00:00)?|(?<=days) 00:00:00")
# Beside the answer's own numbers, room for a sample's size, a p-value, an interval and the like.
OTHER_NUMBERS = 12
# A small whole number could be there by luck, so it has room for fewer.
OTHERS_BESIDE_A_COUNT = 3


def marks_in(figure: Figure) -> dict[str, list[list[float]]]:
    """Return the values that a figure draws, by kind of mark."""
    marks = defaultdict(list)
    for axes in figure.axes:
        for points in [*(line.get_xydata() for line in axes.lines), *(each.get_offsets() for each in axes.collections)]:
            marks["x"].append([float(x) for x, _ in points])
            marks["y"].append([float(y) for _, y in points])
        if boxes := [bar.get_bbox() for bars in axes.containers for bar in bars if hasattr(bar, "get_bbox")]:
            marks["bars"] += [[float(box.height) for box in boxes], [float(box.width) for box in boxes]]
            span = [min(box.x0 for box in boxes), max(box.x1 for box in boxes), sum(box.height for box in boxes)]
            marks["histogram"].append(list(map(float, span)))
    return dict(marks)


def is_right(answer: dict[str, Any], texts: list[str], figures: list[dict[str, list[list[float]]]]) -> bool:
    """Return whether one of the texts, or one of the figures, gives the whole answer."""
    if "draws" in answer:
        return any(_draws(marks, answer["draws"]) for marks in figures)
    if "names" in answer:
        return any(_named(text, answer["among"]) == set(map(str, answer["names"])) for text in texts)
    return any(_shows(text, answer[key], answer) for text in texts for key in ("shows", "or") if key in answer)


def _draws(marks: dict[str, list[list[float]]], wanted: dict[str, Any]) -> bool:
    return all(
        any(len(drawn) == len(values) and np.allclose(sorted(drawn), sorted(values)) for drawn in marks.get(kind, []))
        for kind, values in wanted.items()
    )


def _named(text: str, among: pd.Series) -> set[str]:
    """A level may be written out, as "Saturday" is for "Sat"."""
    return {name for name in map(str, among.unique()) if re.search(rf"(?<![\w.]){re.escape(name)}(?!\d)", text)}


def _shows(text: str, wanted: Any, answer: dict[str, Any]) -> bool:
    text = text.replace("−", "-")
    lines, given = text.casefold().splitlines(), NUMBER.findall(answer["text"])
    text = DATE.sub("", text)
    count = sum(number not in given for number in NUMBER.findall(text))

    def holds(part: str, value: float) -> bool:
        found = [number.lstrip("-") if answer.get("unsigned") else number for number in NUMBER.findall(part)]
        return any(_rounds_to(abs(value) if answer.get("unsigned") else value, number) for number in found)

    def is_labelled(value: float, labels: Any) -> bool:
        labels = [str(label).casefold() for label in (labels if isinstance(labels, tuple) else [labels])]
        return any(holds(line, value) and any(label in f"{lines[0]} {line}" for label in labels) for line in lines)

    if isinstance(wanted, pd.Series):
        return all(is_labelled(value, labels) for labels, value in wanted.items())
    values = list(np.ravel(wanted))
    if "label" in answer and is_labelled(values[0], answer["label"]):
        return True
    room = OTHERS_BESIDE_A_COUNT if isinstance(values[0], np.integer) else OTHER_NUMBERS * len(values)
    return count <= len(values) + room and all(holds(text, value) for value in values)


def _rounds_to(value: float, shown: str) -> bool:
    """It must be right to its last digit, and have two digits at least unless it is exact."""
    digits, _, power = shown.replace(",", "").partition("e")
    error, step = abs(float(shown.replace(",", "")) - value), 10.0 ** (int(power or 0) - len(digits.partition(".")[2]))
    is_precise = len(re.sub(r"\D", "", digits).lstrip("0")) >= 2
    return error <= 1e-9 * abs(value) or (is_precise and error <= 0.501 * step)
