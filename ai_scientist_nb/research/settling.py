"""Settle how a plan reads its data: take the reading that is valid either way, or ask."""

from typing import NamedTuple

from ai_scientist_nb.data.codebook import Codebook
from ai_scientist_nb.data.doubts import questions_about
from ai_scientist_nb.research.intake import raw_tables
from ai_scientist_nb.research.plan_checks import PlanChecker
from ai_scientist_nb.research.prepare import Frames, Sample, apply_plan
from ai_scientist_nb.study.answers import ask
from ai_scientist_nb.study.plan import Plan
from ai_scientist_nb.study.stage import Stage


class Settled(NamedTuple):
    plan: Plan
    frames: Frames
    sample: Sample
    readings: dict[str, list[str]]


def settled(stage: Stage, plan: Plan, raw: Frames, codebook: Codebook) -> Settled:
    """The plan as it can be locked. The stage stops here if anything has to be asked."""
    said = plan.as_toml()
    tables = [table for name, table in raw_tables(stage.study).items() if name in raw]
    ask(stage, [q for table in tables for q in questions_about(table, [c for c in table.frame if c in said])])
    frames, sample = apply_plan(plan, raw, stage.study) if raw else ({}, Sample(tables={}))
    return Settled(PlanChecker(codebook, frames).completed(plan), frames, sample, {})
