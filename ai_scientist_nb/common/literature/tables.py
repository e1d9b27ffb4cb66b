"""What the literature notebook shows."""

from ai_scientist_nb.literature.display import TextTable
from ai_scientist_nb.literature.survey import Survey


def log(survey: Survey) -> TextTable:
    rows = [
        (e.source, e.query, "" if e.matched is None else f"{e.matched:,}", f"{e.fetched:,}", e.note) for e in survey.log
    ]
    total = [("In all", "distinct papers, your own among them", "", f"{survey.screened:,}", "")] * bool(survey.screened)
    return TextTable(("source", "query", "matched", "fetched", "note"), rows + total, "No paper was screened.")


def shortlist(survey: Survey) -> TextTable:
    rows = [(p.key, p.byline, p.title, p.flag, "kept" if p.kept else "not relevant") for p in survey.shortlist]
    return TextTable(("key", "paper", "title", "flag", "outcome"), rows, "No paper was read.")


def known(survey: Survey) -> TextTable:
    rows = [(f.quotation.source, f.claim, f"“{f.quotation.text}”") for f in survey.findings]
    return TextTable(("source", "finding", "in the paper's words"), rows)


def effects(survey: Survey) -> TextTable:
    rows = [
        (e.quotation.source, e.name.replace("_", " "), f"{e.value:g}", f"“{e.quotation.text}”") for e in survey.effects
    ]
    return TextTable(("source", "measure", "value", "in the paper's words"), rows)


def open_questions(survey: Survey) -> TextTable:
    clashes = [("contradiction", clash.text, ", ".join(clash.keys)) for clash in survey.contradictions]
    return TextTable(("kind", "what", "between"), [*clashes, *(("gap", gap, "") for gap in survey.gaps)])
