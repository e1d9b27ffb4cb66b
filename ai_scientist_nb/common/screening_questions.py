"""What is asked before rows are held out. `section` is the table of study.toml that an answer goes to."""

from collections.abc import Mapping

from ai_scientist_nb.data.grid import some_of
from ai_scientist_nb.study.questions import Option, Question
from ai_scientist_nb.study.screening import SplitKind


def which_unit(section: str, counts: Mapping[str, int], rows: int, by_row: SplitKind) -> Question:
    """Return the question of which column's values, if any, the method must generalise beyond."""
    options = [
        Option(
            text=f"New values of {name}: keep each one's rows on one side of every split",
            setting={section: {"split": "grouped", "split_by": name}},
            stated=f"The authors said that the method is meant for new values of {name}.",
        )
        for name in counts
    ]
    sets = ", and ".join(f"{count:,} values of {name}" for name, count in counts.items())
    return Question(
        key=f"{section}/unit",
        evidence=f"The {rows:,} rows come in sets, as they would from people or places: {sets}.",
        text="What will the method be used on?",
        options=[*options, same_units(section, list(counts), by_row)],
    )


def same_units(section: str, names: list[str], by_row: SplitKind) -> Option:
    """Return the option of splitting row by row, since the method will meet these same units."""
    return Option(
        text=f"More rows with these same values of {some_of(names)}: split row by row, and let methods use them",
        setting={section: {"split": by_row, "keep": names}},
        stated=f"The authors said that the method is meant for further cases with the same values of {some_of(names)}, "
        "so cases were split one by one.",
    )


def is_it_a_forecast(section: str, column: str, by_row: SplitKind) -> Question:
    """Return the question of whether rows are split by time."""
    later = Option(
        text=f"Later rows: learn from earlier values of {column} only",
        setting={section: {"split": "time", "split_by": column}},
        stated=f"The authors said that the method is meant for cases that come later in {column}.",
    )
    among = Option(
        text="Rows from among these, or the order is no time: split row by row",
        setting={section: {"split": by_row}},
        stated=f"Cases that are neighbours in {column} were alike. The authors said that the method is not meant to "
        "forecast, so cases were split one by one.",
    )
    evidence = f"In the order of {column}, each row is much like the one before, as in a series in time."
    text = "What will the method be used on?"
    return Question(key=f"{section}/time", evidence=evidence, text=text, options=[later, among])


def is_it_known(section: str, column: str, tells_length: bool) -> Question:
    """Return the question of whether a column that may leak is known when a prediction is made."""
    evidence = f"The check for columns that could carry the answer picked out {column}."
    if tells_length:
        evidence = (
            f"{column} is the same in all of a unit's rows, and tells how long they go on, as the length of a "
            "follow-up would. So it may have been filled in afterwards."
        )
    left_out = Option(
        text="No: leave it out",
        setting={section: {"known": {column: False}}},
        stated=f"The column {column} was left out, since the authors said that it is not known when a prediction is "
        "made.",
    )
    kept = Option(
        text="Yes: it is a fair feature",
        setting={section: {"known": {column: True}}},
        stated=f"The column {column} was suspected of leaking the target. It was kept, since the authors said that it "
        "is known when a prediction is made.",
    )
    text = f"Will {column} be known at the moment when a prediction is made?"
    return Question(key=f"{section}/known/{column}", evidence=evidence, text=text, options=[left_out, kept])
