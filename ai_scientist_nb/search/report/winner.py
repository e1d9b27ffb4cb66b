"""What the writer is shown of the selected method: its idea, what led to it, and its code."""

import ast
import re

from ai_scientist_nb.search.record import FEATURED, STRONG, Candidate
from ai_scientist_nb.search.report.labels import SearchLabels, shortened
from ai_scientist_nb.search.report.methods import scored_code

LONGEST_REMARK, LONGEST_ASIDE = 450, 200
MOST_OTHERS = 11
NUMBER = re.compile(r"(?<![^\W_])\.?\d+(?:[.,]\d+)*")


def for_the_writer(labels: SearchLabels) -> str:
    """Return the code, with its author's words as comments."""
    parts, members = [], scored_code(labels)
    for each in members if labels.winner.origin != "baseline" else []:
        parts.append("\n".join([*map(_comment, _history(labels, each)), _bare(labels.program(each).text)]))
    others = [each for each in labels.search.ranking if each not in members and each.idea and each.origin != "baseline"]
    ideas = [_comment(f"{labels.row(each)}: {each.idea}", LONGEST_ASIDE) for each in others[:MOST_OTHERS]]
    if ideas:
        parts.append("\n".join(["# The ideas of the other candidates:", *ideas]))
    if scored := [labels.search.candidate(name) for name in labels.ladder]:
        parts.append(
            "\n".join(["# The comparisons, by the ids in their references:", *(_control(labels, c) for c in scored)])
        )
    if FEATURED in labels.ladder:
        baseline = labels.program(labels.search.candidate(STRONG)).text.strip()
        whole = labels.program(labels.search.candidate(FEATURED)).text
        derive = whole[: whole.find(baseline)]
        parts.append(f"# The derived features that the baseline was given:\n{_bare(derive)}")
    return "\n\n".join(parts)


def _control(labels: SearchLabels, control: Candidate) -> str:
    said = f"{labels.row(control)}. {control.idea if control.origin in ('control', 'ablation') else ''}"
    return f"# {control.id}: {_comment(said, 2 * LONGEST_ASIDE).removeprefix('# ')}"


def _comment(text: str, most: int = LONGEST_REMARK) -> str:
    """Without numbers, since a sentence may repeat those that it finds here, and a model typed these."""
    return f"# {shortened(NUMBER.sub('…', ' '.join(text.split())), most)}"


def _history(labels: SearchLabels, candidate: Candidate) -> list[str]:
    search = labels.search
    said = [f"{labels.row(candidate)}. Its author's idea, before it was run: {candidate.idea or 'not given'}"]
    if 0 < candidate.round <= len(search.analyses) and candidate is labels.winner:
        said.append(f"Its author's reading of the earlier scores: {search.analyses[candidate.round - 1]}")
    return said


def _bare(code: str) -> str:
    """Without comments or blank lines."""
    try:
        return "\n".join(line for line in ast.unparse(ast.parse(code)).splitlines() if line.strip())
    except (SyntaxError, ValueError, RecursionError):
        return code
