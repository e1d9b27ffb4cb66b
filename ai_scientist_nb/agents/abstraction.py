"""Abstraction: before a role does its work, it writes its own guidelines for the field."""

from ai_scientist_nb.agents.proposals import Refused, Reply, propose
from ai_scientist_nb.agents.team import Team

LONGEST = 300


class _Guidelines(Reply):
    guidelines: list[str]


def guidelines(team: Team, work: str, subject: str) -> str:
    """Return guidelines for `work`, such as "plan an analysis", to put before its prompt. At quick effort, ""."""
    if not team.effort.guidelines:
        return ""
    prompt = team.prompt("guidelines", work=work, subject=subject, most=team.effort.guidelines)
    try:
        written = propose(team.model, prompt, _Guidelines).guidelines
    except Refused:
        team.minute("guidelines", team.model, "", "no usable reply, so it worked without")
        return ""
    rules = "".join(f"- {' '.join(rule.split())[:LONGEST]}\n" for rule in written[: team.effort.guidelines])
    team.minute("guidelines", team.model, rules.strip())
    return rules and f"Guidelines that you wrote for this field:\n{rules}\n"
