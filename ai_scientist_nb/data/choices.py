"""Answers to "tick all that apply", which hold several choices in one cell."""

import re
from collections import Counter
from collections.abc import Collection

import pandas as pd

from ai_scientist_nb.data.order import reading_place

BETWEEN = re.compile(r"\s*[,;|]\s*|(?<=\d) (?=\d)")
MOST_CHOICES = 40
HIGHEST_IN_A_PAIR = 20
MOST_COMBINATIONS = 5000


def are_choices(answers: Collection[str]) -> bool:
    """Return whether these distinct values combine a few choices, each of which comes back in other company."""
    if len(answers) > MOST_COMBINATIONS or not any(map(BETWEEN.search, answers)):
        return False
    parts = [BETWEEN.split(answer) for answer in answers]
    several, times = [each for each in parts if len(each) > 1], Counter(part for each in parts for part in each)
    if len(times) > MOST_CHOICES or "" in times or any(len(set(each)) < len(each) for each in several):
        return False
    if all(re.fullmatch(r"[1-9]\d?", part) for part in times):
        return True
    if any(re.fullmatch(r"\W*[\d.]+\W*", part) for part in times):
        return False
    alone = {each[0] for each in parts if len(each) == 1}
    combined = {part for each in several for part in each}
    return len(combined & alone) >= max(2, len(combined) / 2)


def could_be_choices(numbers: Collection[str], commas_are_usual: bool) -> bool:
    """Return whether values such as 2,5 could as well be two choices as a number with a decimal comma."""
    if not are_choices(numbers):
        return False
    pairs = [tuple(map(int, BETWEEN.split(number))) for number in numbers if "," in number]
    if not pairs or max(map(max, pairs)) > HIGHEST_IN_A_PAIR:
        return False
    ascending = all(pair[0] < pair[-1] for pair in pairs)
    if commas_are_usual:
        return ascending and len({pair[-1] for pair in pairs} - {5}) > 0 and len(pairs) > 1
    return ascending or max(map(max, pairs)) < 10


def in_one_order(answers: pd.Series) -> pd.Series:
    """Return the answers, with the same choices always written the same way."""
    first: dict[frozenset[str], str] = {}
    spelt = sorted(answers.dropna().unique())
    return answers.map({each: first.setdefault(frozenset(BETWEEN.split(each)), each) for each in spelt}).astype("str")


def ticked(answers: pd.Series) -> dict[str, pd.Series]:
    """Return a column for each choice: 1 where it was ticked, and 0 where only others were."""
    parts = {answer: BETWEEN.split(answer) for answer in answers.dropna().unique()}
    choices = sorted({part for each in parts.values() for part in each}, key=reading_place)
    return {
        choice: answers.map({answer: float(choice in each) for answer, each in parts.items()}).astype(float)
        for choice in choices
    }
