"""What the Methods of a search or an implementation say of units, identifiers and the authors' answers."""

from ai_scientist_nb.documents.markdown import escape, listed
from ai_scientist_nb.study.answers import stated
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.screening import Screened
from ai_scientist_nb.writeup.numbers import counted

MOST_NAMED = 8


def screening(study: Study, screened: Screened | None) -> str:
    """Say which cases formed units, which identifiers were left out, and what the authors answered."""
    sentences: list[str] = list(map(escape, screened.taken if screened else []))
    if screened and (units := screened.units):
        alike = "were copies of each other" if units.told_by == "copies" else f"shared {_quoted(units.columns)}"
        kept = "" if screened.splits_units else ", and each unit was kept on one side of every split"
        sentences.append(f"Cases that {alike} formed {counted(units.count, 'unit')}{kept}.")
    if screened and (names := screened.identifiers):
        why = "they were identifiers" if len(names) > 1 else "it was an identifier"
        sentences.append(f"No method was given {_quoted(names)}, since {why}.")
    return " ".join([*sentences, *map(escape, stated(study))])


def limitation(screened: Screened | None) -> str:
    """Return the sentence for a split that cuts through units, if this one does."""
    if not (screened and screened.splits_units):
        return ""
    return "The chosen split puts cases of one unit on both sides, so the scores may not hold for new units."


def _quoted(columns: list[str]) -> str:
    names = [f"“{escape(name)}”" for name in columns]
    return listed(names) if len(names) <= MOST_NAMED else f"{len(names)} columns"
