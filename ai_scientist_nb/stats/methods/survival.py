"""Censored times to an event: the log-rank test and Cox regression."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from ai_scientist_nb.stats import assumptions
from ai_scientist_nb.stats.bands import compared_groups
from ai_scientist_nb.stats.clusters import Clusters
from ai_scientist_nb.stats.codegen.plots import PlotCode
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.cox import FEWEST_FOR_SANDWICH, CoxFit, hazard_model, lifetimes
from ai_scientist_nb.stats.effect_sizes import EffectSize
from ai_scientist_nb.stats.evidence import Estimate, as_result, pairwise
from ai_scientist_nb.stats.formula import Formula
from ai_scientist_nb.stats.hazards import Lifetimes
from ai_scientist_nb.stats.intervals import LEVEL
from ai_scientist_nb.stats.matrix import ModelMatrix
from ai_scientist_nb.stats.methods import panels
from ai_scientist_nb.stats.methods.base import Factors
from ai_scientist_nb.stats.methods.examples import MethodExample, trials
from ai_scientist_nb.stats.methods.generalised import LEAST_EVENTS_PER_COEFFICIENT, LikelihoodModel, planned_rows
from ai_scientist_nb.stats.methods.wording import Verb
from ai_scientist_nb.stats.model_frame import CannotTest, Observations, require
from ai_scientist_nb.stats.planting import Planting
from ai_scientist_nb.stats.power import PowerDesign, of_z
from ai_scientist_nb.stats.ratios import RatioFit, as_ratio, chi_square, converging
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Check, Finding, Group, Result

PROPORTIONAL = "proportional hazards"
OF_CLUSTERS = "What least squares would have with CR2 errors, on the same predictors and clusters."


class _Survival(LikelihoodModel):
    outcome = "times"
    least_predictors = 1
    scale, power_scale, power_is_of_effect = "ratio", "hazard_ratio", True
    power_facts = ("ratio", "base_rate")
    estimate_scale = "log hazard"
    code_tolerance = 1e-5
    figure = "own"
    figure_key = (
        "Lines are Kaplan–Meier estimates, not adjusted for any other term. Bands are 95% intervals, and ticks are "
        "censored times."
    )
    unmet = {
        PROPORTIONAL: "The hazards were not proportional ({}), so a hazard ratio is an average over the follow-up.",
        "enough events": "Events were scarce for a model of this size ({}).",
    }

    def misfits(self, seen: Observations) -> Iterator[str]:
        formula = seen.formula
        if not formula.status:
            yield 'needs a time and a status, as in "Surv(days, status) ~ arm".'
        if (seen.outcome < 0).any():
            yield f"needs times from zero up, but {formula.outcome} is below zero in some rows."
        if seen.ending is None:
            yield f'needs the value of {formula.status} that is the event, as in event = "died".'
        if seen.hypothesis.direction and not seen.hypothesis.direction_of:
            yield 'needs direction_of = "time" or "hazard", since a longer time is a lower hazard.'

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        """Schoenfeld's formula, in which only the number of events counts."""
        balance = design.ratio / (1 + design.ratio) ** 2
        return of_z(math.log(effect) * math.sqrt(n * design.base_rate * balance), design.alpha, design.tails)

    def power_assumptions(self, design: PowerDesign) -> list[str]:
        return [f"that {design.base_rate:.0%} have the event", PROPORTIONAL]

    def power_design(self, design: PowerDesign, factors: Factors) -> PowerDesign:
        return replace(design, base_rate=float(lifetimes(factors.seen).ended.mean())) if factors.seen else design

    def null_error(self, seen: Observations, matrix: ModelMatrix, row: np.ndarray, rate: float) -> tuple[float, float]:
        require(rate, "no row has the event")
        return float(np.linalg.norm(np.linalg.solve(matrix.triangle.T, row)) / np.sqrt(rate)), np.inf

    def planting(self, seen: Observations, effect: float | None) -> Planting:
        return _PlantedTimes(seen, effect, self.power_scale)

    def plot(self, code: PlotCode) -> Lines:
        return panels.survival_curves(code)


class LogRank(_Survival):
    """The log-rank test of two or more groups' times to an event."""

    name, title, position = "log_rank", "the log-rank test", 300
    on_factors, on_slopes, most_predictors = True, False, 1
    takes = ()
    has_one_tailed_form = False
    test_subject = "{method}"
    effect_sizes = (
        EffectSize("peto_ratio", "*HR*", "Peto’s one-step hazard ratio (*HR*), since Cox’s had no estimate", "ratio"),
    )

    def fit(self, seen: Observations, alpha: float) -> Result:
        lives, groups = lifetimes(seen), compared_groups(seen)

        def pair(first: str, second: str) -> Finding:
            rows = groups[first] | groups[second]
            return _two_groups(lives.among(rows), groups[first][rows], alpha)

        if len(groups) == 2:
            finding = pair(*groups)
        else:
            finding = chi_square(_log_rank(lives, seen.coded(seen.focus)[0]), len(groups) - 1, seen, alpha)
        try:
            checks = [] if seen.brief else _proportional(CoxFit.of(seen))
        except CannotTest:
            checks = []
        more = {"checks": checks or None, "extra": {"events": lives.ended.sum()}}
        return as_result(finding, seen, groups=_summaries(seen), comparisons=pairwise(seen, pair), **more)

    def action(self, formula: Formula) -> tuple[Verb, str]:
        return "compare", "Kaplan–Meier curves of {outcome} across levels of {term} by {method}"

    def python(self, code: PythonCode) -> Lines:
        test = f"statistic, p = sm.duration.survdiff({code.outcome}, ended, {code.predictor}.to_numpy())"
        if not _has_cox_ratio(code.seen):
            return [f"ended = {_ended(code)}", test]
        first = f"({code.predictor} == {code.level(code.seen.focus, code.seen.levels(code.seen.focus)[0])})"
        return [
            f"ended = {_ended(code)}",
            test,
            f'fit = sm.PHReg({code.outcome}, 1.0 * {first}, ended, ties="efron").fit()',
            "estimate = fit.params[0]  # The log hazard ratio of that group against the other.",
        ]

    def r(self, code: RCode) -> Lines:
        lines = [
            f"times <- survival::Surv({code.outcome}, {_ended(code)})",
            f"statistic <- survival::survdiff(times ~ {code.predictor})$chisq",
            f"p <- pchisq(statistic, {len(code.seen.levels(code.seen.focus)) - 1}, lower.tail = FALSE)",
        ]
        if _has_cox_ratio(code.seen):
            first = f"{code.predictor} == {code.level(code.seen.focus, code.seen.levels(code.seen.focus)[0])}"
            lines.append(f"estimate <- coef(survival::coxph(times ~ I({first})))  # The log hazard ratio.")
        return lines

    def example(self) -> MethodExample:
        return _example("Surv(days, status) ~ time")


class CoxRegression(_Survival):
    """Cox's regression of the hazard of an event."""

    name, title, position = "cox", "Cox regression", 310
    takes = ("contrast", "against", "cluster", "strata", "impute")
    clustered_errors = "with small-sample degrees of freedom"
    procedure = (
        "Tied times {are} handled by Efron’s method, and tests {are} Wald’s. Proportional hazards {are} checked by "
        "Grambsch and Therneau’s global test."
    )
    table_title, table_note = (
        "The Cox model of",
        "Coefficients are log hazard ratios. A higher hazard is a shorter time.",
    )

    def fit(self, seen: Observations, alpha: float) -> Result:
        fit, cluster = CoxFit.of(seen), seen.hypothesis.named("cluster")
        events, summaries = fit.lives.ended.sum(), _summaries(seen)
        each, checks = events / len(fit.beta), _proportional(fit)
        checks.append(
            Check(assumption="enough events", method="events", value=each, met=each >= LEAST_EVENTS_PER_COEFFICIENT)
        )
        covariance = fit.clustered(seen.coded(cluster)[0]) if cluster else fit.covariance
        model = RatioFit.of(seen, alpha, fit.matrix, (fit.beta, covariance), "hazard_ratio", summaries)
        model.df = _clustered_df(seen)
        return model.result(checks=checks, groups=summaries or None, extra={"events": events})

    def details(self, hypothesis: Hypothesis, result: Result) -> list[str]:
        if not (clusters := (result.extra or {}).get("clusters")):
            return []
        if clusters < FEWEST_FOR_SANDWICH:
            return ["The clustered errors came from a jackknife that left out one cluster at a time."]
        return ["The clustered errors were Lin and Wei’s."]

    def remark(self, result: Result) -> str:
        is_met = any(check.assumption == PROPORTIONAL and check.met for check in result.checks or [])
        return "The check of proportional hazards found no departure from them." if is_met else ""

    def python(self, code: PythonCode) -> Lines:
        seen, cluster = code.seen, code.seen.hypothesis.named("cluster")
        lines, options = [f"ended = {_ended(code)}"], 'status=ended.to_numpy(), ties="efron"'
        if strata := [code.name(name) for name in seen.formula.strata]:
            lines.append(f"strata = rows.groupby({code.literal(strata)}).ngroup().to_numpy()")
            options += ", strata=strata"
        lines += [
            f'fit = smf.phreg("{code.formula()}", rows, {options}).fit()',
            "log_ratios = pd.Series(fit.params, fit.model.exog_names)",
        ]
        if not cluster:
            return [*lines, *code.contrast("log_ratios"), *code.wald("log_ratios")]
        lines.append(f"covariance = cox_errors(fit, {code.column(cluster)}, jackknife={_has_few(seen, cluster)})")
        lines.append(f"df = {_clustered_df(seen):.2f}  # {OF_CLUSTERS}")
        return [*lines, *code.contrast("log_ratios", "covariance"), *code.wald("log_ratios", "covariance", "df")]

    def r(self, code: RCode) -> Lines:
        seen, cluster = code.seen, code.seen.hypothesis.named("cluster")
        lines, terms = [f"rows$ended <- {_ended(code)}"], code.formula().partition(" ~ ")[2]
        if strata := ", ".join(map(code.name, seen.formula.strata)):
            lines, terms = [*lines, "strata <- survival::strata"], f"{terms} + strata({strata})"
        model = f"survival::Surv({code.name(seen.formula.outcome)}, ended) ~ {terms}"
        lines.append(f'fit <- survival::coxph({model}, rows, ties = "efron")')
        if not cluster:
            return [*lines, *code.contrast(), *code.wald()]
        units = code.column(cluster)
        if _has_few(seen, cluster):
            lines += [
                f"without <- function(unit) coef(update(fit, data = rows[{units} != unit, ]))",
                f"moves <- rbind(sapply(unique({units}), without))",
                "covariance <- tcrossprod(moves - coef(fit)) * (1 - 1 / ncol(moves))  # The jackknife.",
            ]
        else:
            lines.append(f"covariance <- vcov(update(fit, cluster = {code.name(cluster)}))")
        lines.append(f"df <- {_clustered_df(seen):.2f}  # {OF_CLUSTERS}")
        return [*lines, *code.contrast(covariance="covariance"), *code.wald(covariance="covariance", df="df")]

    def example(self) -> MethodExample:
        return _example("Surv(days, status) ~ time + x", term="time")


def _ended(code: PythonCode | RCode) -> str:
    status = str(code.seen.formula.status)
    return f"{code.column(status)} == {code.level(status, str(code.seen.ending))}"


def _has_cox_ratio(seen: Observations) -> bool:
    first, *others = compared_groups(seen).values()
    return len(others) == 1 and _is_finite(lifetimes(seen), first)


def _is_finite(lives: Lifetimes, is_first: np.ndarray) -> bool:
    """Cox's ratio is infinite unless each group has an event while some of the other are at risk."""
    return all((lives.times[own & lives.ended] <= lives.times[~own].max()).any() for own in (is_first, ~is_first))


def _summaries(seen: Observations) -> list[Group]:
    lives = lifetimes(seen)
    return [
        Group(name=name, n=rows.sum(), events=lives.ended[rows].sum(), median=lives.among(rows).median())
        for name, rows in compared_groups(seen).items()
    ]


def _proportional(fit: CoxFit) -> list[Check]:
    chi2 = fit.drift()
    return assumptions.by_p(PROPORTIONAL, "Grambsch–Therneau χ²", chi2, special.chdtrc(len(fit.beta), chi2))


def _clustered_df(seen: Observations) -> float:
    """Those that least squares would have with clustered errors, which the layout alone decides. With none, z."""
    if not (cluster := seen.hypothesis.named("cluster")):
        return np.inf
    matrix = ModelMatrix.of(seen, seen.formula.terms)
    rows = planned_rows(seen, matrix)
    clusters = Clusters(matrix.values, np.zeros(len(seen.frame)), seen.coded(cluster)[0])
    return round(max(1, clusters.freedom(rows) - len(rows) + 1), 2)


def _has_few(seen: Observations, cluster: str) -> bool:
    return len(seen.coded(cluster)[1]) < FEWEST_FOR_SANDWICH


def _log_rank(lives: Lifetimes, groups: np.ndarray) -> float:
    from statsmodels.duration.survfunc import survdiff

    require(lives.ended.any(), "no row has the event")
    try:
        return float(survdiff(lives.times, lives.ended.astype(float), groups)[0])
    except np.linalg.LinAlgError as error:
        raise CannotTest("a group has nobody at risk at any event") from error


def _two_groups(lives: Lifetimes, is_first: np.ndarray, alpha: float) -> Finding:
    chi2, model = _log_rank(lives, is_first.astype(int)), hazard_model(lives, is_first[:, None].astype(float))
    if _is_finite(lives, is_first):
        with converging():
            fit = model.fit(start_params=model.fit(method="bfgs").params)
        name, log_ratio = "hazard_ratio", Estimate(fit.params[0], fit.bse[0])
    else:
        information = -model.hessian(np.zeros(1))[0, 0]
        name, log_ratio = "peto_ratio", Estimate(model.score(np.zeros(1))[0] / information, information**-0.5)
    fields = {"estimate": log_ratio.value, "se": log_ratio.se, "ci": log_ratio.interval(LEVEL)}
    fields |= as_ratio(log_ratio, name, alpha)
    return Finding(symbol="chi2", statistic=chi2, df=[1], p=special.chdtrc(1, chi2), **fields)


class _PlantedTimes(Planting):
    """Exponential times, censored at random so that about as many end in the event as did."""

    def drawn(self, random: np.random.Generator, sign: int = 1) -> pd.DataFrame:
        seen, share = self.seen, np.clip(lifetimes(self.seen).ended.mean(), 0.1, 0.99)
        times = random.exponential(np.exp(-sign * self.size * self.pattern))
        limits = random.exponential(share / (1 - share), self.rows)
        status = np.where(times <= limits, str(seen.ending), f"not {seen.ending}")
        return seen.frame.assign(**{seen.formula.outcome: np.minimum(times, limits), str(seen.formula.status): status})


def _example(formula: str, **fields: str) -> MethodExample:
    rows = trials().iloc[::4]
    table = rows.assign(days=np.ceil(30 * np.exp(-rows.y / 2)), status=np.where(rows.hours < 2.5, "died", "alive"))
    return MethodExample(formula, {"event": "died"} | fields, "time", ("days", "x"), table, tolerance=1e-6)
