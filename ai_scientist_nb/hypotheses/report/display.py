"""What the analysis notebook shows under a test's cell."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from ai_scientist_nb import record
from ai_scientist_nb.documents.markdown import escape
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.custom import recorded
from ai_scientist_nb.hypotheses.report.statistics import check
from ai_scientist_nb.stats.methods.registry import effect_size, method_of
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Interval, Result


def record_result(hypothesis: Hypothesis, result: Result) -> None:
    """Show the estimate and the effect size through `record`. A bootstrap's interval may not hold its estimate."""

    def estimate(name: str, value: float, ci: Interval | None, p: float | None, is_ratio: bool, label: str) -> None:
        scale: Literal["ratio", "difference"] = "ratio" if is_ratio and value >= 0 else "difference"
        with suppress(BadInput):  # The sentence that follows gives it all the same.
            record.estimate(recorded.item_name(hypothesis.id, name), value, ci, p, scale, f"{hypothesis.id}, {label}")

    if result.estimate is not None:
        estimate("estimate", result.estimate, result.ci, result.p, hypothesis.scale == "ratio", "estimate")
    if effect := result.effect:
        p, is_ratio = result.p if result.estimate is None else None, effect_size(effect.name).is_ratio
        estimate("effect", effect.value, effect.ci, p, is_ratio, f"effect size ({effect.name.replace('_', ' ')})")


def remarks_on(result: Result) -> Iterator[str]:
    """In Markdown: which test gave the result, on how many, and what its checks showed."""
    if result.planned_test:
        used = "robust standard errors" if result.planned_test == result.test else method_of(result.test).title
        yield f"This is the result of the fallback, {used}, since {escape(result.fallback_reason)}."
    if not result.is_custom and result.n and result.rows:
        lost = f" Rows left out for a missing value: {result.rows_missing:,}." if result.rows_missing else ""
        source = f", from {result.rows:,} rows" if result.rows != result.n else ""
        yield f"*N* = {result.n:,}{source}.{lost}"
    for each in result.checks or []:
        yield f"Check of {escape(each.assumption)}: {check(each)}; {'met' if each.met else '**not met**'}."
    yield from map(escape, result.cautions or [])
