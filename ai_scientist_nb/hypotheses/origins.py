"""Where the rows of the prepared tables came from, in words for the analysis notebook."""

from collections.abc import Iterator

from ai_scientist_nb.documents.markdown import escape, sentence
from ai_scientist_nb.hypotheses.prepare.flow import Removal, Sample
from ai_scientist_nb.hypotheses.prepare.preparer import words_in
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.plan import Plan


def origin_of_rows(plan: Plan, sample: Sample) -> str:
    """Return Markdown that follows each analysed table from its file, through every rule, to the rows that are kept."""
    needed = {str(hypothesis.table) for hypothesis in plan.hypothesis}
    for name, flow in reversed(sample.tables.items()):
        needed |= set(flow.sources) if name in needed else set()
    lines = [f"## The rows\n\nThe tests below use the tables that {escape(layout.notebook('prepare'))} made.", ""]
    for name, flow in ((name, flow) for name, flow in sample.tables.items() if name in needed):
        start = f"is {flow.made}, and has" if flow.made else "was read from the data, with"
        lines.append(f"- **{escape(name)}** {escape(start)} {flow.read:,} rows.")
        lines += [f"  - Left out in making it: {_removal(each)}" for each in flow.left_out]
        lines += [f"  - Then excluded: {_removal(each)}" for each in flow.removed]
        lines.append(f"  - That leaves {flow.kept:,}." if flow.removed else "  - None was excluded.")
    defined = list(_definitions(plan))
    return "\n".join(
        [*lines, *(["", "These columns were derived before any exclusion:", "", *defined] if defined else [])]
    )


def _removal(removal: Removal) -> str:
    return f"{removal.rows:,} where {escape(removal.where)}. {sentence(removal.reason)}"


def _definitions(plan: Plan) -> Iterator[str]:
    said = words_in([*plan.hypothesis, *plan.exclusion, *plan.table, *(each.in_words() for each in plan.variable)])
    for variable in (each for each in plan.variable if each.name in said):
        yield f"- **{escape(variable.name)}** is {sentence(variable.in_words())}"
