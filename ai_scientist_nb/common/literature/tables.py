"""What the literature notebook shows."""

from ai_scientist_nb.literature.display import TextTable
from ai_scientist_nb.literature.survey import Survey


def log(survey: Survey) -> TextTable:
    """Tabulate each query, and how many papers it brought."""
    rows = [
        (e.source, e.query, "" if e.matched is None else f"{e.matched:,}", f"{e.fetched:,}", e.note) for e in survey.log
    ]
    if survey.screened:
        rows.append(("In all", "distinct papers, your own among them", "", f"{survey.screened:,}", ""))
    return TextTable(("source", "query", "matched", "fetched", "note"), rows, "No paper was screened.")


def shortlist(survey: Survey) -> TextTable:
    """Tabulate the papers that were read."""
    rows = [(p.key, p.byline, p.title, p.flag, "kept" if p.kept else "not relevant") for p in survey.shortlist]
    return TextTable(("key", "paper", "title", "flag", "outcome"), rows, "No paper was read.")


def known(survey: Survey) -> TextTable:
    """Tabulate the published findings."""
    rows = [(f.quotation.source, f.claim, f"“{f.quotation.text}”") for f in survey.findings]
    return TextTable(("source", "finding", "in the paper's words"), rows)


def effects(survey: Survey) -> TextTable:
    """Tabulate the published effect sizes."""
    rows = [
        (e.quotation.source, e.name.replace("_", " "), f"{e.value:g}", f"“{e.quotation.text}”") for e in survey.effects
    ]
    return TextTable(("source", "measure", "value", "in the paper's words"), rows)


def open_questions(survey: Survey) -> TextTable:
    """Tabulate the contradictions and gaps."""
    clashes = [("contradiction", clash.text, ", ".join(clash.keys)) for clash in survey.contradictions]
    return TextTable(("kind", "what", "between"), [*clashes, *(("gap", gap, "") for gap in survey.gaps)])
