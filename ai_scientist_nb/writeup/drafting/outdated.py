"""Ask before text that a person wrote about one set of results is printed beside another."""

from collections.abc import Iterator

from ai_scientist_nb.study import history, layout
from ai_scientist_nb.study.files import digest
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.questions import Option, Question
from ai_scientist_nb.study.results import Result, Results

# The numbers in a text follow the results. An estimate that moves by more than this share may outdate its words.
SLIGHT = 0.1
MOST_SHOWN = 5


def question_about(study: Study) -> Iterator[Question]:
    """One question, if the findings have changed since the source was last edited, and nobody has checked it."""
    source = study.text(layout.SOURCE)
    before = next((each for each in history.states(study) if each.text(layout.SOURCE) == source), None)
    if before is None:
        return
    old, new = (each.load(Results, layout.RESULTS).results for each in (before, study))
    changes = [
        f"{name} was {_found(old.get(name))}, and is now {_found(new.get(name))}."
        for name in old | new
        if _differs(old.get(name), new.get(name))
    ]
    if changes and (key := digest(changes)[:16]) != study.settings.paper.checked_against:
        stop = f"Edit {layout.SOURCE}, or move it away to get a new draft. Then run again."
        yield Question(
            key=key,
            evidence=f"You edited {layout.SOURCE} before the results changed. {' '.join(changes[:MOST_SHOWN])}",
            text="Do your words still hold?",
            options=[
                Option(text="Yes, I have checked them.", setting={"paper": {"checked_against": key}}),
                Option(text="No.", stop=stop),
            ],
        )


def _differs(old: Result | None, new: Result | None) -> bool:
    if old is None or new is None or (old.verdict, old.name) != (new.verdict, new.name):
        return True
    was, now = _size(old), _size(new)
    return abs(now - was) > SLIGHT * abs(was)


def _size(result: Result) -> float:
    return result.estimate if result.estimate is not None else result.effect.value if result.effect else 0


def _found(result: Result | None) -> str:
    if result is None:
        return "without a result"
    return f"{result.verdict or result.name or 'estimated'} ({_size(result):.4g})"
