"""What a collection asks when it cannot tell who is who."""

from collections import Counter, defaultdict

from ai_scientist_nb.data.grid import some_of
from ai_scientist_nb.hypotheses.collect.shapes import plain_id
from ai_scientist_nb.study.questions import Option, Question
from ai_scientist_nb.study.sessions import section, setting

# The least share of sessions in which an ID has a value that is new.
DISTINCT = 0.75


def about_earlier_ids(experiment: int, count: int) -> Question:
    name = section(experiment)
    return Question(
        key=f"{name}: earlier IDs",
        evidence=f"An earlier experiment also had {count:,} of the IDs in these files.",
        text="Whose are they?",
        options=[
            Option(text="The same people's. Leave them out.", setting=setting(name, earlier_ids="same people")),
            Option(text="Other people's: the IDs were used again.", setting=setting(name, earlier_ids="other people")),
        ],
    )


def about_id_column(experiment: int, labels: list[dict[str, str]]) -> Question | None:
    """`labels` are of the sessions that have no ID. It is asked only if a column would make two of them one person."""
    values: dict[str, list[str]] = defaultdict(list)
    for column, value in (pair for own in labels for pair in own.items()):
        values[column].append(plain_id(value))
    columns = [column for column, own in values.items() if len(own) == len(labels) and _could_be_ids(own)]
    if not columns:
        return None
    name, repeats = section(experiment), [f'"{each}" ({len(set(values[each])):,} values)' for each in columns]
    options = [Option(text=f'"{each}" does.', setting=setting(name, id_column=each)) for each in columns]
    return Question(
        key=f"{name}: ID column",
        evidence=f"No ID column is known. In {len(labels):,} sessions, a few values repeat in {some_of(repeats)}.",
        text="Does a column say who took part? If so, only a person's first whole session is kept.",
        options=[*options, Option(text="None does.", setting=setting(name, id_column="none"))],
    )


def _could_be_ids(values: list[str]) -> bool:
    """Nearly all differ, and they are text or run through the whole numbers, as measurements do not."""
    counts = Counter(values)
    if not DISTINCT * len(values) <= len(counts) < len(values):
        return False
    if all(value.isdecimal() for value in counts):
        return max(map(int, counts)) - min(map(int, counts)) < 1.5 * len(counts)
    return all(any(map(str.isalpha, value)) for value in counts)
