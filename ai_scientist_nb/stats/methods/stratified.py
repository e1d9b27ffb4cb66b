"""Two-by-two tables in strata."""

import math
import warnings

import numpy as np

from ai_scientist_nb.stats import assumptions
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.evidence import Estimate, as_result
from ai_scientist_nb.stats.formula import Formula
from ai_scientist_nb.stats.intervals import LEVEL
from ai_scientist_nb.stats.methods.base import Method
from ai_scientist_nb.stats.methods.examples import MethodExample
from ai_scientist_nb.stats.methods.wording import Verb
from ai_scientist_nb.stats.model_frame import Observations, require
from ai_scientist_nb.stats.power import PowerDesign, of_z
from ai_scientist_nb.study.results import Finding, Group, Result


class MantelHaenszel(Method):
    """The test of an odds ratio that is common to the strata which the other predictors make."""

    name, title, position = "mantel_haenszel", "the Mantel–Haenszel test", 370
    outcome, least_predictors = "events", 2
    compares_two = tests_first_predictor = True
    allows_interactions = has_one_tailed_form = False
    scale, power_scale, power_is_of_effect = "ratio", "odds_ratio", True
    power_facts, power_assumes = ("base_rate",), ("groups of equal size in every stratum",)
    estimate_scale, centre = "log odds", "proportion"
    procedure = "The statistic {is} not corrected for continuity."
    unmet = {"a common odds ratio": "The odds ratio differed between the strata ({}), so it is an average over them."}

    def fit(self, seen: Observations, alpha: float) -> Result:
        from statsmodels.stats.contingency_tables import StratifiedTable

        codes, levels = seen.coded(seen.focus)
        strata = seen.frame.groupby(_strata(seen)).ngroup().to_numpy()
        counts = np.zeros((2, 2, strata.max() + 1))
        np.add.at(counts, (1 * (codes != levels.index(seen.levels(seen.focus)[0])), 1 * (seen.outcome == 0), strata), 1)
        counts = counts[:, :, counts.sum(axis=0).all(axis=0) & counts.sum(axis=1).all(axis=0)]
        require(counts.size, "no stratum has both groups and both outcomes")
        with warnings.catch_warnings(action="ignore"):
            tables = StratifiedTable(counts)
            require(0 < tables.oddsratio_pooled < np.inf, "there is separation: the odds ratio is zero or infinite")
            test, alike = tables.test_null_odds(), tables.test_equal_odds(adjust=True)
        log_odds = Estimate(tables.logodds_pooled, tables.logodds_pooled_se)
        fields = {"estimate": log_odds.value, "se": log_odds.se, "ci": log_odds.interval(LEVEL)}
        size = log_odds.as_effect("odds_ratio", np.exp, alpha)
        finding = Finding(symbol="chi2", statistic=test.statistic, df=[1], p=test.pvalue, **fields, **size)
        # Breslow and Day's test needs several strata of some size.
        can_check = counts.shape[2] > 1 and counts.mean() >= assumptions.SMALL_CELL
        checks = (
            assumptions.by_p("a common odds ratio", "Breslow–Day χ²", alike.statistic, alike.pvalue)
            if can_check
            else []
        )
        groups = [Group(name=name, n=len(own), proportion=own.mean()) for name, own in seen.groups().items()]
        return as_result(finding, seen, groups=groups, checks=checks or None)

    def action(self, formula: Formula) -> tuple[Verb, str]:
        return "compare", "{outcome} across levels of {term} by {method}{controls}"

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        rates = design.base_rate, effect * design.base_rate / (1 + (effect - 1) * design.base_rate)
        variance = sum(2 / (n * max(1e-12, rate * (1 - rate))) for rate in rates)
        return of_z(math.log(effect) / math.sqrt(variance), design.alpha, design.tails)

    def python(self, code: PythonCode) -> Lines:
        strata = code.literal([code.name(name) for name in _strata(code.seen)])
        return [
            f"cells = 2 * ({_is_second(code)}) + ({code.outcome} == 0)  # That group comes first, as the event does.",
            f"counts = [np.bincount(cells[own.index], minlength=4).reshape(2, 2) for _, own in rows.groupby({strata})]",
            "tables = sm.stats.StratifiedTable([each for each in counts if each.sum() > 1])",
            "test = tables.test_null_odds(correction=False)",
            "statistic, p, estimate = test.statistic, test.pvalue, tables.logodds_pooled",
        ]

    def r(self, code: RCode) -> Lines:
        return [
            f"strata <- interaction({', '.join(map(code.column, _strata(code.seen)))}, drop = TRUE)",
            f"counts <- 1 * base::table({_is_second(code)}, {code.outcome} == 0, strata)",
            "counts <- counts[, , apply(counts, 3, sum) > 1, drop = FALSE]",
            *code.htest("mantelhaen.test(counts, correct = FALSE)", "log(test$estimate)"),
        ]

    def example(self) -> MethodExample:
        return MethodExample("hit ~ time + condition", labels="time")


def _strata(seen: Observations) -> list[str]:
    return [name for name in seen.formula.predictors if name != seen.focus]


def _is_second(code: PythonCode | RCode) -> str:
    return f"{code.predictor} != {code.level(code.seen.focus, code.seen.levels(code.seen.focus)[0])}"
