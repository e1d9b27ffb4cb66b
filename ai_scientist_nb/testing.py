"""The checks that every statistical method must pass, whether it is built in or a plug-in.

@parametrize_with_checks([MyMethod()])
def test_contract(method, check):
    check(method)
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ai_scientist_nb.data.codebook import Codebook
from ai_scientist_nb.hypotheses.figures.cells import drawn
from ai_scientist_nb.hypotheses.figures.choice import chart_of
from ai_scientist_nb.hypotheses.figures.multipanel import MultiPanel
from ai_scientist_nb.hypotheses.figures.plots import Plots
from ai_scientist_nb.hypotheses.prepare.flow import Flow, Sample
from ai_scientist_nb.hypotheses.report import conclusions, findings, methods, statistics, tables
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.stats.catalogue import run_test, settled, with_test
from ai_scientist_nb.stats.effect_sizes import POWER_SCALES
from ai_scientist_nb.stats.formula import parse_formula
from ai_scientist_nb.stats.methods import CannotTest, Method, MethodExample, PowerDesign, Result
from ai_scientist_nb.stats.methods.registry import registered
from ai_scientist_nb.stats.verdicts import judge
from ai_scientist_nb.study.lock import CodeHistory, Lock, Version, plan_hash
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.records import now
from ai_scientist_nb.writeup.figures.inspection import faults
from ai_scientist_nb.writeup.figures.style import styled

ALPHA = 0.05
# Enough to catch a gross error quickly. A multilevel model is slow to fit, and gets a quarter as many.
NULLS = 60
# The chance that a method whose error rate is right fails by bad luck.
BAD_LUCK = 0.001
TABLE = "example"
CHECKS: list[Callable[[Method], None]] = []


def parametrize_with_checks(instances: Iterable[Method]) -> Any:
    """Return a pytest mark that gives a test each pair of `method` and `check`."""
    import pytest

    pairs = [pytest.param(each, check, id=f"{each.name}-{check.__name__}") for each in instances for check in CHECKS]
    return pytest.mark.parametrize(("method", "check"), pairs)


def _check(function: Callable[[Method, MethodExample], None]) -> Callable[..., None]:
    @wraps(function)
    def check(method: Method, example: MethodExample | None = None, **options: Any) -> None:
        with registered(method):
            function(method, example or method.example(), **options)

    CHECKS.append(check)
    return check


@_check
def check_row_order(method: Method, example: MethodExample) -> None:
    """Check that the order of the rows and of the columns changes nothing."""
    expected = _numbers(_fit(method, example))
    for seed in range(3):
        shuffled = example.table.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
        _same(_numbers(_fit(method, example, shuffled)), expected, example, "The order of the rows changed the result")


@_check
def check_units(method: Method, example: MethodExample) -> None:
    """Check that the units of the measurements change neither the test nor the effect size."""
    expected, outcomes = _numbers(_fit(method, example)), parse_formula(example.formula).measures
    for of_outcome, of_others in ((1e6, 3e-6), (7e-6, 1e6), (0.3, 1)):
        units = {name: of_outcome if name in outcomes else of_others for name in example.units if name in example.table}
        table = example.table.assign(**{name: example.table[name] * unit for name, unit in units.items()})
        _same(_numbers(_fit(method, example, table)), expected, example, "A change of units changed the result")


@_check
def check_swapped_labels(method: Method, example: MethodExample) -> None:
    """Check that swapping the two labels of `example.labels` turns the estimate round, and does no more."""
    if example.labels is None:
        return
    column = example.table[example.labels]
    first, second = column.unique()
    before = _fit(method, example)
    after = _fit(method, example, example.table.assign(**{example.labels: column.map({first: second, second: first})}))
    assert before.estimate and before.ci and after.estimate and after.ci, "The example needs an estimate other than 0."
    turned = [-after.estimate, -after.ci[1], -after.ci[0]]
    _same(turned, [before.estimate, *before.ci], example, "Swapping the labels did not turn the estimate round")
    found, expected = ([each.p, each.n, each.bf10 or 0, *(each.df or [])] for each in (after, before))
    _same(found, expected, example, "Swapping the labels changed the test")


@_check
def check_missing_values(method: Method, example: MethodExample) -> None:
    """Check that rows with a missing value are left out and counted, and that `n` is of those which remain."""
    table = example.table
    complete = _fit(method, example)
    blanks = [table.assign(**{name: table[name].shift(len(table))}) for name in parse_formula(example.formula).columns]
    padded = _fit(method, example, pd.concat([table, *blanks], ignore_index=True))
    found, expected = ([*_numbers(each), each.n] for each in (padded, complete))
    _same(found, expected, example, "Rows with a missing value changed the result")
    assert padded.rows_missing and not complete.rows_missing, "The rows with a missing value were not counted."


@_check
def check_null_error_rate(method: Method, example: MethodExample, nulls: int = NULLS) -> None:
    """Check that outcomes drawn with no effect are not significant much more often than the level allows."""
    planting = method.planting(settled(_hypothesis(method, example), example.table), None)
    nulls, p_values = nulls // 4 if method.is_multilevel else nulls, []
    for seed in range(nulls):
        with suppress(CannotTest):
            p_values.append(run_test(planting.hypothesis, planting.drawn(np.random.default_rng(seed)), ALPHA, True).p)
    assert len(p_values) >= nulls / 2, f"Only {len(p_values)} of {nulls} samples with no effect gave a result."
    false = sum(p is not None and p < ALPHA for p in p_values)
    most = stats.binom.isf(BAD_LUCK, len(p_values), ALPHA)
    assert false <= most, f"{false} of {len(p_values)} samples with no effect were significant."


@_check
def check_power(method: Method, example: MethodExample) -> None:
    """Check that power, if it has an analysis of it, is near the level for no effect and grows with the sample."""
    if not method.power_scale:
        return
    design = PowerDesign(method, method.usual_groups, ALPHA, levels=3)
    medium, none = POWER_SCALES[design.metric].medium, 1.001 if design.is_ratio else 0.001
    idle, small, large = design.power(none, 40), design.power(medium, 20), design.power(medium, 40)
    assert idle < 2 * ALPHA, f"Its power against no effect is {idle:.2f}."
    assert 0 <= small < large <= 1, f"Its power goes from {small:.2f} to {large:.2f} as the sample doubles."


@_check
def check_sentences(method: Method, example: MethodExample) -> None:
    """Check that the Methods name it, and that the Results give its p-value, an interval and a verdict."""
    evidence, hypothesis = _evidence(method, example)
    described, reported = methods.method(evidence, hypothesis), findings.results(evidence, hypothesis)
    assert method.title in described, f"The Methods do not name it: {described}"
    p = statistics.p_values(evidence.results[hypothesis.id], ALPHA)
    assert p and p in reported and "95% CI" in reported, f"The Results lack a p-value or an interval: {reported}"
    assert "was therefore" in reported, f"The Results lack a verdict: {reported}"
    for text in (
        described,
        reported,
        conclusions.summary(evidence, hypothesis),
        tables.tables_for(evidence, hypothesis),
    ):
        assert not re.search(r"\b(None|nan)\b|\{\w*\}", text), f"Something was not filled in: {text}"


@_check
def check_figure(method: Method, example: MethodExample) -> None:
    """Check that its panel has a caption, and passes the inspection that every figure of a paper gets."""
    evidence, hypothesis = _evidence(method, example)
    chart = chart_of(plots := Plots(evidence, {TABLE: example.table}), hypothesis)
    assert chart.title and chart.key, "The figure needs a `figure_key` that says what its marks are."
    with styled():
        found = faults(drawn(MultiPanel({hypothesis.id: chart}), plots))
    assert not found, " ".join(found)


def _hypothesis(method: Method, example: MethodExample) -> Hypothesis:
    given = {"test": method.name, "table": TABLE, "formula": example.formula} | example.fields
    return Hypothesis(id="H1", statement="There is an effect.", **given)


def _fit(method: Method, example: MethodExample, table: pd.DataFrame | None = None) -> Result:
    return run_test(_hypothesis(method, example), example.table if table is None else table, ALPHA)


def _numbers(result: Result) -> list[float | None]:
    effect = [result.effect.value, *result.effect.ci] if result.effect else []
    return [result.statistic or 0, *(result.df or []), result.p, *effect]


def _same(found: list[Any], expected: list[Any], example: MethodExample, otherwise: str) -> None:
    np.testing.assert_allclose(np.array(found, float), np.array(expected, float), example.tolerance, err_msg=otherwise)


def _evidence(method: Method, example: MethodExample) -> tuple[Evidence, Hypothesis]:
    """What a study of the example would hand to its paper."""
    hypothesis = with_test(_hypothesis(method, example), {TABLE: example.table})
    plan, rows = Plan(hypothesis=[hypothesis]), len(example.table)
    version = Version(plan=plan, sha256=plan_hash(plan), locked=now(), author="a person", data={}, after_results=False)
    lock, sample = Lock(versions=[version]), Sample(tables={TABLE: Flow(read=rows, kept=rows)})
    results = judge(lock, {hypothesis.id: run_test(hypothesis, example.table, ALPHA)})
    return Evidence(Codebook(tables=[]), lock, sample, results, {}, CodeHistory()), hypothesis
