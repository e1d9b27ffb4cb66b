"""Explain a cell, or critique its statistics and its code."""

from pathlib import Path
from typing import Literal

from ai_scientist_nb.agents.cell_loop import clipped
from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.proposals import Reply, propose
from ai_scientist_nb.llm.model import Model

TOKENS = 500


class Explanation(Reply):
    steps: list[str]
    statistics: str


class CellFault(Reply):
    about: Literal["statistics", "code"]
    problem: str
    remedy: str


class CellFaults(Reply):
    faults: list[CellFault]


def explain(model: Model, folder: Path, code: str, output: str, variables: str) -> Explanation:
    prompt = render("explain_cell", folder, code=code, output=clipped(output), variables=variables)
    return propose(model, prompt, Explanation, lambda reply: [] if reply.steps else ["Give at least one step."], TOKENS)


def critique(model: Model, folder: Path, code: str, output: str, variables: str) -> list[CellFault]:
    prompt = render("critique_cell", folder, code=code, output=clipped(output), variables=variables)
    return propose(model, prompt, CellFaults, tokens=TOKENS).faults
