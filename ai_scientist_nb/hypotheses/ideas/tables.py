"""What the ideas notebook shows."""

from ai_scientist_nb.common.ideas import Ideas, Novelty, Proposal
from ai_scientist_nb.literature.display import TextTable


def hypotheses(ideas: Ideas) -> TextTable:
    rows = [(idea.statement or "", idea.table, ", ".join(idea.columns)) for idea in ideas.ideas]
    return TextTable(("statement", "table", "columns"), rows)


def proposal(ideas: Ideas) -> TextTable:
    chosen = [(name, text) for name, text in (("field", ideas.field), ("question", ideas.question)) if text]
    return TextTable(("", ""), [*chosen, *_parts(ideas.proposal), ("novelty", _novelty(ideas.novelty))])


def candidates(ideas: Ideas) -> TextTable:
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


def _parts(proposal: Proposal | None) -> list[tuple[str, str]]:
    return [(name.replace("_", " "), text) for name, text in proposal or ()]


def _novelty(novelty: Novelty) -> str:
    quoted = [f"“{novelty.same.text}”"] if novelty.same else []
    nearest = [f"Nearest: {near.title} ({near.key})" for near in novelty.nearest[:3]]
    return "\n".join([novelty.statement, *quoted, *nearest])
