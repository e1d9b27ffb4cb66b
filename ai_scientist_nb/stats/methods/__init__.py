"""The statistical methods, one module a family, and everything that a new one needs to import.

A subclass of `Method` that has a `name` is found in any module here. Another package adds one by an entry point in
the group `ai_scientist_nb.methods`.
"""

from ai_scientist_nb.stats.assumptions import by_p, equal_variances, normality
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines, NoForm
from ai_scientist_nb.stats.effect_sizes import EffectSize
from ai_scientist_nb.stats.evidence import Estimate, as_result, effect_with_intervals, sized, summarise
from ai_scientist_nb.stats.methods.base import (
    Factors,
    Method,
    PairedMethod,
    RegressionMethod,
    RepeatedMethod,
    SeveralGroupMethod,
    TwoGroupMethod,
)
from ai_scientist_nb.stats.methods.examples import MethodExample
from ai_scientist_nb.stats.model_frame import CannotTest, Observations, differences, require
from ai_scientist_nb.stats.planting import Planting
from ai_scientist_nb.stats.power import PowerDesign, of_f, of_t, of_z
from ai_scientist_nb.stats.simulated_power import normal_samples, p_values
from ai_scientist_nb.study.results import Check, Effect, Finding, Group, Result

__all__ = [
    "CannotTest",
    "Check",
    "Effect",
    "EffectSize",
    "Estimate",
    "Factors",
    "Finding",
    "Group",
    "Lines",
    "Method",
    "MethodExample",
    "NoForm",
    "Observations",
    "PairedMethod",
    "Planting",
    "PowerDesign",
    "PythonCode",
    "RCode",
    "RegressionMethod",
    "RepeatedMethod",
    "Result",
    "SeveralGroupMethod",
    "TwoGroupMethod",
    "as_result",
    "by_p",
    "differences",
    "effect_with_intervals",
    "equal_variances",
    "normal_samples",
    "normality",
    "of_f",
    "of_t",
    "of_z",
    "p_values",
    "require",
    "sized",
    "summarise",
]
