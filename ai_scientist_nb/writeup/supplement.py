"""The recorded values and estimates that a paper's text leaves out, as a table for its closing section."""

from collections.abc import Collection

from ai_scientist_nb.documents.markdown import Markup, table
from ai_scientist_nb.writeup.recorded import printing
from ai_scientist_nb.writeup.report import Report

LABEL = "further.results"


def further_results(report: Report, used: Collection[str]) -> str:
    """Return the table of what none of the references that are `used` gives, or "" if they give everything."""
    named = {name.partition(".")[0] for name in used}
    rows = [
        (printing.label(item), Markup(report.values[printing.reference(item)]), item.role or "recorded")
        for item in report.recorded
        if item.kind in ("value", "estimate") and item.name not in named
    ]
    caption = "Results that the text does not give"
    return table(("Quantity", "Value", "Analysis"), rows, caption, LABEL) if rows else ""
