"""What the ideas notebook shows."""

from ai_scientist_nb.common.ideas import Ideas, Novelty
from ai_scientist_nb.literature.display import TextTable


def hypotheses(ideas: Ideas) -> TextTable:
    """Tabulate the hypotheses and their columns."""
    rows = [(idea.statement or "", idea.table, ", ".join(idea.columns)) for idea in ideas.ideas]
    return TextTable(("statement", "table", "columns"), rows)


def proposal(ideas: Ideas) -> TextTable:
    """Tabulate the chosen proposal and its novelty."""
    chosen = [(name, text) for name, text in (("field", ideas.field), ("question", ideas.question)) if text]
    parts = [(name.replace("_", " "), text) for name, text in ideas.proposal or ()]
    return TextTable(("", ""), [*chosen, *parts, ("novelty", _novelty(ideas.novelty))])


def candidates(ideas: Ideas) -> TextTable:
    """Tabulate the studies that competed."""
    rows = [
        (
            "\n\n".join([each.question, *(f"• {idea.statement}" for idea in each.ideas)]),
            each.proposal.method,
            each.author,
            _novelty(each.novelty),
            "\n".join([*(f"Not feasible: {found}" for found in each.obstacles), *each.faults]),
            "" if each.points is None else f"{each.points:g}",
        )
        for each in ideas.candidates
    ]
    header = ("study", "method", "proposed by", "novelty", "objections", "points")
    return TextTable(header, rows, "The question and the data were given, so there was nothing to choose between.")


def _novelty(novelty: Novelty) -> str:
    quoted = [f"“{novelty.same.text}”"] if novelty.same else []
    nearest = [f"Nearest: {near.title} ({near.key})" for near in novelty.nearest[:3]]
    return "\n".join([novelty.statement, *quoted, *nearest])
