"""A table of invented people, whose identifiers sit in columns with innocent names."""

import numpy as np
import pandas as pd

GIVEN = ["Maria", "Ahmed", "Sophie", "Daniel", "Priya", "Xochitl"]
FAMILY = ["Kowalczyk", "Okonkwo", "Lindqvist", "Marchetti"]
PLANTED = {
    "c1": ("email addresses", lambda n: f"person{n}.invented@example.org"),
    "c2": ("IP addresses", lambda n: f"198.51.100.{n % 3 + 10}"),
    "c3": ("platform IDs", lambda n: f"{0x5F3C2A9B8D7E6F001122AABB + n * 7**25:x}"),
    "c4": ("platform IDs", lambda n: f"A{n % 4}XKQ7TB9LMN4P"),
    "c5": ("names", lambda n: f"{GIVEN[n % 6]} {FAMILY[n // 6]}"),
    "c6": ("free text", lambda n: f"Ward {n} is where my brother works, and he told me all about this study"),
    "c7": ("coordinates", lambda n: round(51.412345 + n * 0.003717, 6)),
    "c8": ("coordinates", lambda n: round(-12.312345 - n * 0.002113, 6)),
}


def planted():
    rows = range(24)
    columns = {name: [make(n) for n in rows] for name, (_, make) in PLANTED.items()}
    scores = np.random.default_rng(1).normal(10, 2, len(rows)).round(2)
    return pd.DataFrame(columns | {"arm": ["drug", "placebo"] * 12, "score": scores})


DRAWING = """import io
from matplotlib.figure import Figure
from IPython.display import Image
figure, file = Figure(), io.BytesIO()
figure.subplots().bar({})
figure.savefig(file)
display(Image(file.getvalue()))"""


def _word(random, length=9):
    return "".join(random.choice(list("bcdfghjkmpqvwxz"), length))


# Ways in which a value can be one person's own.
KINDS = {
    "name": lambda random: f"{_word(random, 6).title()} {_word(random).title()}",
    "word": _word,
    "quoted": lambda random: f'{_word(random, 5).title()} O\'{_word(random).title()} "jr"',
    "code": lambda random: f"{_word(random, 3).upper()}-{random.integers(10**5, 10**6)}",
    "number": lambda random: int(random.integers(10**7, 10**8)),
    "date": lambda random: str(np.datetime64("1930-01-01") + int(random.integers(25_000))),
    "sentence": lambda random: " ".join(_word(random, 6) for _ in range(12)),
    "script": lambda random: "".join(map(chr, random.integers(0x4E00, 0x9FA0, 3))),
}


def random_table(seed, trials=None):
    """A table whose columns' names say nothing, and the private values in it, as text.

    It has `arm` and `score`, columns that are each person's own, and factors in which a few people have a value of
    their own. With `trials`, each person has that many rows.
    """
    random = np.random.default_rng(seed)
    people, trials = int(random.integers(20, 40)), trials or int(random.choice([1, 1, 6]))
    columns, private = {"arm": ["drug", "placebo"] * (people // 2) + ["drug"] * (people % 2)}, []
    for number, kind in enumerate(["name", *random.choice(list(KINDS), 4)]):
        columns[f"v{number}"] = [KINDS[kind](random) for _ in range(people)]
        private += columns[f"v{number}"]
    for number, kind in enumerate(random.choice([each for each in KINDS if each != "number"], 3), 5):
        values = [["north", "south"][person // 2 % 2] for person in range(people)]
        for person in random.choice(people, 3, replace=False):
            values[person] = KINDS[kind](random)
            private.append(values[person])
        columns[f"v{number}"] = values
    frame = pd.DataFrame(columns).loc[np.repeat(range(people), trials)].reset_index(drop=True)
    frame["score"] = (random.normal(10, 1, len(frame)) + 2 * (frame["arm"] == "drug")).round(3)
    return frame[list(random.permutation(list(frame)))], list(map(str, private))


def leaked(private, *texts):
    """The private values whose start or last word is in any of the texts, however that escapes them."""
    text = "\n".join(texts).replace("\\", "").casefold()
    signs = {value: {value[:14], value[:7] + "...", max(value.split(), key=len)} for value in private}
    return [value for value, own in signs.items() if any(sign.casefold() in text for sign in own)]
