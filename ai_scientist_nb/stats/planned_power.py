"""The power analysis of a hypothesis. With data it uses their layout and the outcome's overall rate, and no more."""

import contextlib
import math
from dataclasses import replace

import numpy as np

from ai_scientist_nb.stats import kinds, power
from ai_scientist_nb.stats.boundaries import p_at_bayes_factor, threshold
from ai_scientist_nb.stats.directions import names_levels
from ai_scientist_nb.stats.formula import Formula, Term, parse_formula, parse_term
from ai_scientist_nb.stats.matrix import ModelMatrix, contrast_row
from ai_scientist_nb.stats.observations import CannotTest, Observations
from ai_scientist_nb.stats.power_design import TAKES, PowerDesign, usual_groups
from ai_scientist_nb.stats.random_effects import RandomEffects
from ai_scientist_nb.stats.simulated_power import SIMULATIONS
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.results import Power

BY_LAYOUT = (*kinds.MIXED, "logistic", "poisson")
VARIANCES = "that random intercepts together vary as much as the residual, and each random slope half as widely"
# Tests whose power is reckoned on the scale of the effect that they report.
SIZED_AS_REPORTED = (
    "one_sample_t",
    "student_t",
    "welch_t",
    "paired_t",
    *kinds.CORRELATIONS,
    "poisson",
    "mcnemar",
    *kinds.BINARY,
)
CONVENTIONAL = {"d": 0.5, "dz": 0.5, "f": 0.25, "r": 0.3, "w": 0.3, "odds_ratio": 2.5, "rate_ratio": 1.5}
MEDIUM = "a conventional medium effect, for want of an earlier estimate"
SMALLEST = "the smallest effect of interest"
TOO_SMALL_BEFORE = "an effect that the previous experiment had too little power to detect"


def strictest_alpha(plan: Plan) -> float:
    """Under a sequential rule, that of the last look. Earlier looks only add to the power."""
    count = max(1, sum(hypothesis.is_confirmatory for hypothesis in plan.hypothesis) * (plan.correction != "none"))
    if (rule := plan.sequential) and rule.spending:
        return threshold(rule, rule.looks, plan.alpha, family=count) / count
    if rule and rule.bayes_bound:
        tests = {str(hypothesis.test) for hypothesis in plan.hypothesis if hypothesis.is_confirmatory}
        return min([plan.alpha / count, *(p_at_bayes_factor(rule.bayes_bound, test, rule.looks[-1]) for test in tests)])
    return plan.alpha / count


def with_assumed_effect(hypothesis: Hypothesis) -> Hypothesis:
    """A study that is yet to be run needs an effect to size it by, and says where that came from."""
    if hypothesis.expected_effect or hypothesis.test not in TAKES:
        return hypothesis
    metric = TAKES[hypothesis.test][0]
    effect, source = CONVENTIONAL[metric], MEDIUM
    if hypothesis.smallest_effect and hypothesis.test in SIZED_AS_REPORTED:
        effect, source = hypothesis.smallest_effect, SMALLEST
    return hypothesis.model_copy(update={"expected_effect": effect, "effect_source": source})


def is_from_earlier_work(hypothesis: Hypothesis) -> bool:
    """Whether the expected effect is someone's estimate, and not one that code assumed."""
    return hypothesis.effect_source not in (None, MEDIUM, SMALLEST, TOO_SMALL_BEFORE)


def power_for(hypothesis: Hypothesis, plan: Plan, seen: Observations | None) -> Power | None:
    """None where there is nothing to say: for custom code, rows that depend on each other, or too small a sample."""
    if hypothesis.test not in TAKES or hypothesis.estimate_only:
        return None
    if hypothesis.named("cluster") or hypothesis.named("time") or (hypothesis.test == "binomial" and not hypothesis.mu):
        return None
    wanted, design = plan.protocol.power, design_for(hypothesis, plan, seen)
    found = Power(effect=design.metric, alpha=design.alpha, power=wanted)
    if (expected := hypothesis.expected_effect) is not None:
        design.check(expected)
        found.expected, found.needed = expected, power.sample_size(design, expected, wanted)
        found.recruit = power.to_recruit(design, found.needed, plan.protocol.attrition)
        found.curve = [] if seen else power.curve(design, expected, found.needed)
    if expected or design.test not in BY_LAYOUT:
        found.simulated, found.assumptions = design.test in SIMULATIONS, design.assumptions()
    if seen:
        found.n = _size(seen)
        with contextlib.suppress(CannotTest, np.linalg.LinAlgError):  # The analysis will say what is wrong.
            if sensitivity := _sensitivity(seen, design, found):
                found.detectable, found.curve = sensitivity.solve(wanted)
    return found if found.detectable or found.needed else None


def _size(seen: Observations) -> int:
    if seen.test in kinds.REPEATED or (seen.test in kinds.TWO_CONDITIONS and seen.within):
        return int((~np.isnan(seen.wide(seen.within))).all(axis=tuple(range(1, 1 + len(seen.within)))).sum())
    return len(seen.frame)


def _tested_terms(hypothesis: Hypothesis, formula: Formula) -> list[Term]:
    if hypothesis.term:
        return [(hypothesis.term,) if (hypothesis.term,) in formula.terms else parse_term(hypothesis.term)]
    smaller = parse_formula(hypothesis.against).terms if hypothesis.against else ()
    return [term for term in formula.terms if set(term) not in map(set, smaller)]


def design_for(hypothesis: Hypothesis, plan: Plan, seen: Observations | None) -> PowerDesign:
    test, formula, declared = str(hypothesis.test), parse_formula(str(hypothesis.formula)), plan.protocol
    if seen:
        names = formula.columns if test in kinds.COUNTS else filter(seen.is_factor, formula.predictors)
        levels, within = {name: len(seen.levels(name)) for name in names}, seen.within
    else:
        levels = dict.fromkeys(formula.predictors if test in kinds.ON_FACTORS else (), 2) | declared.levels
        within = formula.predictors if test in ("rm_anova", "friedman") else declared.within

    def df(term: Term) -> int:
        return math.prod(levels.get(name, 2) - 1 for name in term)

    def cells(names: list[str]) -> int:
        return math.prod(levels.get(name, 1) for name in names)

    terms, is_contrast = _tested_terms(hypothesis, formula), bool(hypothesis.contrast or names_levels(hypothesis))
    design = PowerDesign(test, usual_groups(test), strictest_alpha(plan), hypothesis.tails)
    tested, everything = 1 if is_contrast else sum(map(df, terms)), sum(map(df, formula.terms))
    between = max(1, cells([name for name in formula.predictors if name not in within]))
    if test in kinds.REPEATED:
        inside = tuple(name for name in terms[0] if name in within)
        outside = 1 if is_contrast else df(tuple(set(terms[0]) - set(inside)))
        within_df = 0 if not inside else 1 if is_contrast else df(inside)
        measures = max(2, cells([name for name in formula.predictors if name in within]))
        return replace(design, groups=between, levels=measures, tested=outside, within_df=within_df)
    if test in ("anova", "ancova", *kinds.ONE_WAY):
        groups = max(2, min(between, everything + 1))
        return replace(design, groups=groups, tested=tested, covariates=max(0, everything + 1 - groups))
    if test == "chi_square" or (test == "fisher" and seen and (between > 2 or levels[formula.outcome] > 2)):
        return replace(design, test="chi_square", groups=between, levels=levels.get(formula.outcome, 2))
    if test == "binomial":
        return replace(design, base_rate=hypothesis.mu or design.base_rate)
    if test == "linear":
        return replace(design, predictors=everything, tested=tested or 1)
    if test == "partial_correlation":
        return replace(design, covariates=everything - 1)
    if seen and test in (*kinds.TWO_GROUPS, "fisher"):
        sizes = np.bincount(seen.coded(seen.focus)[0])
        design = replace(design, ratio=sizes.max() / sizes.min())
    return replace(design, base_rate=_base_rate(seen)) if seen and "base_rate" in TAKES[test][1] else design


def _base_rate(seen: Observations) -> float:
    return float(seen.outcome.mean() if seen.test == "poisson" else seen.coded(seen.formula.outcome)[0].mean())


def _sensitivity(seen: Observations, design: PowerDesign, found: Power) -> power.Sensitivity | None:
    if design.test not in BY_LAYOUT:
        return power.Sensitivity.of(design, found.n or 0) if (found.n or 0) >= design.least else None
    matrix = ModelMatrix.of(seen, seen.formula.terms)
    if seen.term and (seen.weights or len(matrix.places[seen.term]) == 1):
        rows = matrix.marginal(seen, seen.term)
    else:
        rows = matrix.rows_of([seen.term] if seen.term else _tested_terms(seen.hypothesis, seen.formula))
    if seen.weights:
        rows = contrast_row(seen.weights, seen.coded(seen.focus)[1], rows)[None]
    if not len(rows):
        return None
    if len(rows) > 1:
        if seen.test in kinds.MIXED or found.expected:
            return None
        found.effect = "w"
        return power.Sensitivity.of(replace(design, test="chi_square", tested=len(rows)), len(seen.frame))
    se, df = _standard_error(seen, matrix, rows[0], design.base_rate)
    slopes = [name for name in seen.term or () if not seen.is_factor(name) and seen.frame[name].nunique() > 2]
    se *= math.prod(seen.frame[name].std() for name in slopes)
    found.assumptions += [VARIANCES] * (seen.test in kinds.MIXED)
    if seen.test == "mixed":
        found.effect = "beta" if slopes and not found.expected else "d"
        return power.Sensitivity(lambda d: power.of_t(d / se, df, design.alpha, design.tails), "d")
    found.assumptions += ["that a ratio is for a standard deviation of a continuous predictor"] * bool(slopes)
    found.assumptions += ["no overdispersion"] * (seen.test == "poisson")
    return power.Sensitivity(lambda x: power.of_t(math.log(x) / se, df, design.alpha, design.tails), design.metric)


def _standard_error(seen: Observations, matrix: ModelMatrix, row: np.ndarray, rate: float) -> tuple[float, float]:
    """With its degrees of freedom, were there no effect. For a linear mixed model, in total standard deviations."""
    weight = {"mixed": 1, "poisson": rate}.get(seen.test, rate * (1 - rate))
    if seen.test not in kinds.MIXED:
        return float(np.linalg.norm(np.linalg.solve(matrix.triangle.T, row)) / np.sqrt(weight)), np.inf
    random, n = RandomEffects(seen), len(seen.frame)
    residual = 1 if seen.test == "mixed" else np.pi / np.sqrt(3)
    spreads = [
        np.diag([len(random.groupings) ** -0.5, *[0.5] * (len(g.effects) - 1)])[g.free] for g in random.groupings
    ]
    theta, noise = np.concatenate(spreads) * residual, np.random.default_rng(0).normal(size=n)
    solved = random.solve(theta, random.products(np.c_[matrix.values / matrix.scales, noise], np.full(n, weight)))
    se = np.linalg.norm(np.linalg.solve(solved.rest[random.crossed : -1, random.crossed : -1], row / matrix.scales))
    if seen.test == "mixed":
        return float(se / np.sqrt(1 + random.variance(theta))), random.written[0].levels - 1
    return float(se), np.inf
