"""Explain a cell, or critique its statistics and its code."""

from pathlib import Path
from typing import Literal

from ai_scientist_nb.agents.cell_loop import clipped
from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.proposals import Reply, propose, reply_with
from ai_scientist_nb.llm.model import Model

TOKENS = 500


class Explanation(Reply):
    """What a cell does, step by step, and what its statistics mean."""

    steps: list[str]
    statistics: str


class CellFault(Reply):
    """One thing that is wrong with a cell."""

    about: Literal["statistics", "code"]
    problem: str
    remedy: str


def explain(model: Model, folder: Path, code: str, output: str, variables: str) -> Explanation:
    """Have the model explain a cell and its output."""
    prompt = render("explain_cell", folder, code=code, output=clipped(output), variables=variables)
    return propose(model, prompt, Explanation, lambda reply: [] if reply.steps else ["Give at least one step."], TOKENS)


def critique(model: Model, folder: Path, code: str, output: str, variables: str) -> list[CellFault]:
    """Have the model list the faults of a cell."""
    prompt = render("critique_cell", folder, code=code, output=clipped(output), variables=variables)
    return propose(model, prompt, reply_with(faults=list[CellFault]), tokens=TOKENS).faults
