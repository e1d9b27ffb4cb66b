"""The order in which a reader expects a factor's levels."""

import re

# Levels that start with one of these go before or after all others.
RANKED_WORDS = {
    -3: "baseline|pre|pretest|before|none",
    -2: "very low|very small",
    -1: "low|small",
    1: "high|large|post|posttest|after",
    2: "very high|very large",
    3: "follow|followup",
}


def reading_place(level: str) -> tuple[int, list[str | float]]:
    """Return a sort key that puts "week 6" before "week 12", "pre" before "post", and "low" before "high"."""
    parts = re.split(r"((?:^-)?\d+(?:\.\d+)?)", level.casefold())
    rank = next((rank for rank, words in RANKED_WORDS.items() if re.match(rf"(?:{words})(?![a-z])", parts[0])), 0)
    return rank, [float(part) if index % 2 else part for index, part in enumerate(parts)]
