"""What the paper and the preregistration say of a survey's design and of multiple imputation."""

from collections.abc import Iterable, Iterator

from ai_scientist_nb.documents.markdown import escape, listed
from ai_scientist_nb.hypotheses.report import statistics
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.hypotheses.report.labels import Labels
from ai_scientist_nb.stats.imputation_model import FEWEST_IMPUTATIONS
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.stats.terms import formula_of
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.results import Result
from ai_scientist_nb.writeup import numbers


def procedure(hypothesis: Hypothesis, labels: Labels, past: bool) -> Iterator[str]:
    """Yield the sentences on how a hypothesis is weighted or imputed."""
    be, are = ("was", "were") if past else ("is", "are")
    if survey := hypothesis.survey:
        strata, cluster = survey.named("strata"), survey.named("cluster")
        parts = [f"strata given by {labels.of(strata)}" if strata else "no strata"]
        parts.append(f"primary sampling units given by {labels.of(cluster)}" if cluster else "no clusters")
        yield f"The analysis {be} design-based, with sampling weights {labels.of(survey.weights)}, {listed(parts)}."
        yield (
            f"Standard errors {are} by Taylor linearisation, taking units as drawn with replacement, and tests {are} "
            f"Wald’s on the design’s degrees of freedom. The rows {are} treated as a domain of the whole sample."
        )
    if hypothesis.missing == "impute":
        formula, count = formula_of(hypothesis), hypothesis.imputations or f"at least {FEWEST_IMPUTATIONS}"
        outcome = "the event and its cumulative hazard" if formula and formula.status else "the outcome"
        is_count = method_of(hypothesis.test).outcome == "counts"
        counts = f" The counts {are} drawn from an overdispersed Poisson regression." if is_count else ""
        held = [outcome, "every term of the analysis", *map(labels.of, hypothesis.auxiliary)]
        yield (
            f"Any missing values {are} taken as missing at random, and imputed {count} times by chained equations "
            f"that {'held' if past else 'hold'} {listed(held)}."
        )
        yield (
            f"Numbers {are} drawn from linear regressions that {'allowed' if past else 'allow'} unequal variances, "
            f"and any categories from logistic ones.{counts} The fits {are} pooled by Rubin’s rules, "
            "with Barnard and Rubin’s degrees of freedom."
        )


def details(hypothesis: Hypothesis, result: Result) -> Iterator[str]:
    """Yield the sentences of the Methods that depend on the data."""
    extra = result.extra or {}
    if hypothesis.survey and (lonely := int(extra.get("lonely_strata", 0))):
        which = "One stratum had" if lonely == 1 else f"In all, {lonely:,} strata had"
        yield f"{which} a single sampling unit, which was compared with the mean of all units; that is conservative."
    if "corrected_for_leverage" in extra:
        yield "The predictor differed only between a few sampling units, so errors had Mancl and DeRouen’s correction."
    if hypothesis.survey and result.symbol == "F":
        yield "Several coefficients were tested together with Korn and Graubard’s adjustment."
    if hypothesis.missing == "impute" and "imputations" not in extra:
        yield f"No row of {escape(hypothesis.id)} lacked a value, so nothing was imputed."
    elif hypothesis.missing == "impute":
        yield "Assumptions were checked on the complete rows."
        if result.symbol == "F":
            yield "Several coefficients were tested together by the *D*~1~ statistic."


def sample(hypothesis: Hypothesis, result: Result) -> str:
    """Return the sentence of the Results that follows the sample's size."""
    extra = {name: int(value) for name, value in (result.extra or {}).items()}
    if hypothesis.survey:
        units = numbers.counted(extra["sampling_units"], "primary sampling unit")
        parts = [units] if hypothesis.survey.named("cluster") else []
        parts += [f"{extra['strata']:,} strata"] if extra["strata"] > 1 else []
        source = f"The analysed rows came from {' in '.join(parts)}. " if parts else ""
        return f"{source}Estimates are weighted to the population, and each *n* is unweighted."
    if hypothesis.missing == "impute" and "imputations" in extra and result.n:
        incomplete = extra["incomplete_rows"]
        return (
            f"Of these, {incomplete:,} ({incomplete / result.n:.0%}) lacked a value, and the figures are pooled over "
            f"{extra['imputations']} imputations."
        )
    return ""


def remarks(hypothesis: Hypothesis, result: Result, alpha: float) -> Iterator[str]:
    """Yield the sentences of the Results that follow the test."""
    extra = result.extra or {}
    if hypothesis.survey:
        yield f"The design effect was {numbers.fixed(extra['design_effect'])}."
    if hypothesis.missing == "impute" and "missing_information" in extra:
        yield f"The fraction of missing information was {numbers.bounded(extra['missing_information'])}."
    if (complete := result.complete_cases) and complete.finding:
        own = Result(test=result.test, tails=result.tails, **dict(complete.finding))
        size = statistics.effect(own) if statistics.is_standardised(own) else ""
        parts = [size or f"an estimate of {statistics.estimate(own)}"]
        parts += [statistics.p_values(own, alpha)] if result.p is not None else []
        yield f"The {complete.n:,} complete rows alone gave {', '.join(parts)}."


def missing_data(plan: Plan, past: bool) -> str:
    """Return the sentence on missing values in the plan as a whole."""
    tested = [each for each in plan.hypothesis if not each.is_custom]
    imputed, are = [escape(each.id) for each in tested if each.missing == "impute"], "were" if past else "are"
    if not imputed and not past:
        return "Each test leaves out the rows that lack a value which it needs. Nothing is imputed."
    if not imputed:
        return "Missing values were handled by listwise deletion within each analysis."
    if len(imputed) == len(tested):
        return f"Missing values {are} handled by multiple imputation within each analysis."
    return f"Missing values {are} handled by multiple imputation for {listed(imputed)}, and otherwise listwise."


def in_brief(evidence: Evidence) -> str:
    """Return the words that follow the tests' names in the abstract."""
    parts = ["the survey’s weights and design"] if any(each.survey for each in evidence.plan.hypothesis) else []
    parts += ["multiple imputation"] if any(map(was_imputed, evidence.results.values())) else []
    return f" with {listed(parts)}" if parts else ""


def was_imputed(result: Result) -> bool:
    """Return whether a result is pooled over imputations."""
    return "imputations" in (result.extra or {}) and not result.is_custom


def limitations(results: Iterable[Result]) -> Iterator[str]:
    """Yield what an imputed result takes on trust."""
    if any(map(was_imputed, results)):
        yield (
            "Imputation assumes that whether a value is missing depends only on what was observed, which the data "
            "cannot show."
        )
