"""Multiple imputation: fit a hypothesis's regression to each completed table, and pool the fits by Rubin's rules."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from ai_scientist_nb.stats import intervals
from ai_scientist_nb.stats.codegen.sampling_recipes import rubins_rules
from ai_scientist_nb.stats.corrections import adjusted
from ai_scientist_nb.stats.evidence import Estimate, as_result, chi2_size, effect_with_intervals, f_test
from ai_scientist_nb.stats.fitted import Fitted
from ai_scientist_nb.stats.imputation_model import ImputationModel
from ai_scientist_nb.stats.methods.registry import effect_size, method_named
from ai_scientist_nb.stats.model_frame import CannotTest, Observations
from ai_scientist_nb.stats.ratios import as_ratio
from ai_scientist_nb.study.results import Check, Finding, Group, Result, Variant

# Beyond this fraction, the result rests more on the imputation model than on the data.
MOST_MISSING_INFORMATION = 0.5


def imputed_result(seen: Observations, alpha: float) -> Result:
    """Return the pooled test of a hypothesis. Its assumptions are checked on the complete rows, which `seen` holds."""
    method, imputation = method_named(seen.test), ImputationModel(seen)
    n, results, estimates = len(imputation.rows), [], []
    for frame in imputation.completed():
        models: list[Fitted] = []
        completed = replace(seen, frame=frame, rows=n, rows_missing=0, owners=None, models=models)
        results.append(method.fit(completed, alpha))
        estimates.append(_tested(models[-1], results[-1]))
    values, covariance, df, missing = rubins_rules(estimates)
    if not seen.formula.terms:
        finding = models[-1].overall(Estimate(values[0], math.sqrt(covariance[0, 0]), df))
    elif seen.is_one_comparison:
        finding = _pooled(results, alpha, seen.alternative)
    else:
        f = values @ np.linalg.solve(covariance, values) / len(values)
        finding = _joint(f, (len(values), df), results[0], (n - len(models[-1].beta)) * (1 - missing), alpha)
    extra = {name: float(np.mean([(r.extra or {})[name] for r in results])) for name in results[0].extra or {}}
    extra.pop("aic_change", None)
    extra |= {"imputations": len(results), "incomplete_rows": seen.rows_missing, "missing_information": missing}
    more = {
        "terms": list(_lines([each.terms or [] for each in results], alpha)) or None,
        "comparisons": _with_holm(list(_lines([each.comparisons or [] for each in results], alpha))),
        "slopes": [_as_slope(each) for each in _lines([_slopes(each) for each in results], alpha)] or None,
        "groups": [_averaged(each) for each in zip(*(r.groups or [] for r in results), strict=True)] or None,
    }
    result = as_result(finding, seen, n=n, extra=extra, cautions=results[0].cautions, checks=[], **more)
    with contextlib.suppress(CannotTest):
        complete = method.fit(replace(seen, brief=True), alpha)
        own = Finding(**{field: getattr(complete, field) for field in Finding.model_fields})
        result.complete_cases = Variant(change="complete cases", n=complete.n, finding=own)
        result.checks = complete.checks
    name, is_met = "fraction of missing information", bool(missing <= MOST_MISSING_INFORMATION)
    check = Check(assumption="mostly observed data", method=name, value=missing, met=is_met)
    return result.model_copy(update={"checks": [*(result.checks or []), check]})


def _tested(model: Fitted, result: Result) -> tuple[np.ndarray, np.ndarray, float]:
    """The tested estimates, with their covariance and degrees of freedom."""
    rows = model.tested_rows() if model.seen.formula.terms else np.eye(1)
    each = [model.estimate(row) for row in rows]
    errors, correlations = np.array([estimate.se for estimate in each]), np.eye(len(rows))
    for a, b in zip(*np.triu_indices(len(rows), 1), strict=True):  # Robust or not, the error of a sum gives these.
        correlations[a, b] = model.estimate(rows[a] / errors[a] + rows[b] / errors[b]).se ** 2 / 2 - 1
        correlations[b, a] = correlations[a, b]
    df = each[0].df if len(rows) == 1 else result.df[1] if result.df and result.symbol == "F" else math.inf
    return rows @ model.beta, correlations * np.outer(errors, errors), df


def _combined(values: Sequence[Any], errors: Sequence[Any], findings: Sequence[Finding]) -> Estimate:
    freedoms = [each.df[0] if each.df and each.symbol == "t" else math.inf for each in findings]
    value, variance, df, _ = rubins_rules(list(zip(values, np.square(errors), freedoms, strict=True)))
    return Estimate(value[0], math.sqrt(variance[0, 0]), df)


def _pooled(findings: Sequence[Finding], alpha: float, alternative: str = "two-sided") -> Finding:
    """One comparison from all the imputations. A ratio is pooled as its log, and a correlation as Fisher's z."""
    estimate = _combined([each.estimate for each in findings], [each.se for each in findings], findings)
    effects = [each.effect for each in findings if each.effect]
    fields: dict[str, Any] = {}
    if effects and effect_size(effects[0].name).is_ratio:
        fields = as_ratio(estimate, effects[0].name, alpha)
    elif effects:
        limits = np.arctanh([each.ci for each in effects])
        z = _combined(limits.mean(axis=1), np.ptp(limits, axis=1) / (2 * special.ndtri(0.975)), findings)
        r = math.tanh(z.value)
        fields = effect_with_intervals(effects[0].name, r, lambda level: intervals.fisher(r, z.se, level, z.df), alpha)
    return estimate.tested(alternative, name=findings[0].name, **fields)


def _joint(f: float, df: tuple[float, float], example: Result, worth: float, alpha: float) -> Finding:
    """`worth` is how many complete rows would hold as much information."""
    if example.effect and effect_size(example.effect.name).family == "variance":
        return f_test(f, df, example.effect.name, alpha, error_df=worth)
    effect = chi2_size("cohen_w", f * df[0], int(df[0]), worth, alpha, power=0.5)
    return Finding(symbol="F", statistic=f, df=list(df), p=special.fdtrc(*df, f), **effect)


def _lines(tables: list[list[Finding]], alpha: float) -> Iterator[Finding]:
    """Each line of a table that every imputation could compute."""
    named = [{line.name: line for line in table if line.se} for table in tables]
    for name in (name for name in named[0] if all(name in each for each in named)):
        yield _pooled([each[name] for each in named], alpha)


def _slopes(result: Result) -> list[Finding]:
    """A slope is stored without its degrees of freedom, so it takes those of the model's last coefficient."""
    test = result.terms[-1].model_dump(include={"symbol", "df"}) if result.terms else {}
    return [slope.model_copy(update=test) for slope in result.slopes or []]


def _as_slope(line: Finding) -> Finding:
    return Finding(**line.model_dump(include={"name", "estimate", "se", "ci"}))


def _with_holm(lines: list[Finding]) -> list[Finding] | None:
    p_values = adjusted([line.p or 0 for line in lines], "holm") if lines else []
    return [line.model_copy(update={"p_adjusted": p}) for line, p in zip(lines, p_values, strict=True)] or None


def _averaged(groups: Sequence[Group]) -> Group:
    def mean(read: Callable[[Group], float | None]) -> float | None:
        values = [value for each in groups if (value := read(each)) is not None]
        return float(np.mean(values)) if len(values) == len(groups) else None

    def of(field: str) -> Any:
        value = mean(lambda group: getattr(group, field))
        return round(value) if value is not None and field in ("n", "events") else value

    shares = {level: float(np.mean([(g.shares or {})[level] for g in groups])) for level in groups[0].shares or {}}
    fields = {field: of(field) for field in ("n", "mean", "sd", "median", "proportion", "events")}
    return Group(name=groups[0].name, shares=shares or None, **fields)
