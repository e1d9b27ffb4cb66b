"""What the writer is shown of the selected method: its idea, what led to it, and its code."""

import ast

from ai_scientist_nb.search.record import Candidate
from ai_scientist_nb.search.report.labels import SearchLabels, shortened
from ai_scientist_nb.search.report.methods import scored_code

LONGEST_REMARK = 450


def for_the_writer(labels: SearchLabels) -> str:
    """Return the code, with its author's words as comments, which no sentence may take a number from."""
    parts = []
    for each in scored_code(labels) if labels.winner.origin != "baseline" else []:
        remarks = [f"# {shortened(' '.join(text.split()), LONGEST_REMARK)}" for text in _history(labels, each)]
        parts.append("\n".join([*remarks, _bare(labels.program(each).text)]))
    return "\n\n".join(parts)


def _history(labels: SearchLabels, candidate: Candidate) -> list[str]:
    search = labels.search
    said = [f"{labels.row(candidate)}. Its author's idea, before it was run: {candidate.idea or 'not given'}"]
    if 0 < candidate.round <= len(search.analyses) and candidate is labels.winner:
        said.append(f"Its author's reading of the earlier scores: {search.analyses[candidate.round - 1]}")
    parents = [search.candidate(name) for name in candidate.parents if candidate is labels.winner]
    return said + [f"It was built on {labels.row(each)}: {each.idea}" for each in parents]


def _bare(code: str) -> str:
    """Without comments or blank lines."""
    try:
        return "\n".join(line for line in ast.unparse(ast.parse(code)).splitlines() if line.strip())
    except (SyntaxError, ValueError, RecursionError):
        return code
