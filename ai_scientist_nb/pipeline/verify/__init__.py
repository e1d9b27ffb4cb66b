"""Replay a study, and compare what it makes with what is stored and what people read."""

from ai_scientist_nb.pipeline.verify.report import Verification
from ai_scientist_nb.pipeline.verify.stages import verify

__all__ = ["Verification", "verify"]
