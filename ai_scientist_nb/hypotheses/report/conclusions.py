"""What may be concluded from each result: for the abstract, the Discussion and the limitations."""

from collections.abc import Iterator

from ai_scientist_nb.common.comparisons import stems
from ai_scientist_nb.documents.markdown import Markup, escape, listed
from ai_scientist_nb.hypotheses.report import phrases, planning, sampling, statistics
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.hypotheses.report.wording import filled, share_of_trials
from ai_scientist_nb.stats.expressions import columns_in
from ai_scientist_nb.stats.formula import Formula, parse_formula
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.stats.terms import formula_of, interacting, term_of
from ai_scientist_nb.stats.verdicts import observed_sign
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Result
from ai_scientist_nb.writeup import numbers

CONCLUSIONS = {
    "supported": "The results support {id}: {claim}",
    "contradicted": "The results run against {id}: {claim}",
    "absent": "The results are evidence against any appreciable effect of the kind that {id} predicted: {claim}",
    "inconclusive": "The results neither support nor rule out {id}: {claim}",
    "exploratory": "The analysis of {id} was exploratory, so it can only suggest an answer: {claim}",
    "estimated": "For {id} we estimated a quantity and made no test: {claim}",
    "no result": "The analysis of {id} gave no result, so it remains open: {claim}",
}
FOUND = ("supported", "contradicted")
TALLIES = {
    "supported": "{} supported",
    "contradicted": "{} contradicted by a significant result in the opposite direction",
    "absent": "met evidence against any appreciable effect",
    "inconclusive": "{} neither supported nor ruled out",
    "exploratory": "{} only explored",
    "estimated": "{} estimated and not tested",
    "no result": "gave no result",
}


def outcome(result: Result | None) -> str:
    """Return a result's verdict, or a word or two for why it has none."""
    return "no result" if result is None else result.verdict or ("exploratory" if result.exploratory else "estimated")


def tally(evidence: Evidence) -> str:
    """Return all the outcomes in a sentence."""
    alike: dict[str, list[str]] = {}
    for name in evidence.plan.by_id():
        alike.setdefault(outcome(evidence.results.get(name)), []).append(escape(name))
    parts = [
        f"{listed(alike[kind])} {words.format('was' if len(alike[kind]) == 1 else 'were')}"
        for kind, words in TALLIES.items()
        if kind in alike
    ]
    return "; ".join(parts) + "."


def overall(evidence: Evidence, formula: Formula, result: Result) -> str:
    """Return what a model with no predictors estimates."""
    measure = evidence.label(formula.outcome)
    if formula.trials:
        return share_of_trials(formula, evidence.labels)
    if method_of(result.test).outcome == "events":
        share = "typical proportion" if formula.random else "proportion"
        return f"the {share} with {measure} “{escape(result.estimate_of)}”"
    return f"mean {measure}" + (f" per unit of {evidence.label(formula.exposure)}" if formula.exposure else "")


def conclusion(evidence: Evidence, hypothesis: Hypothesis) -> str:
    """Return what the Discussion may conclude about a hypothesis."""
    claim = f"“{planning.sentence(hypothesis.statement)}”"
    result, formula, term = evidence.results.get(hypothesis.id), formula_of(hypothesis), term_of(hypothesis)
    text = CONCLUSIONS[outcome(result)].format(id=escape(hypothesis.id), claim=claim)
    if result and went_the_other_way(hypothesis, result):
        return f"The estimate went against {escape(hypothesis.id)}, and its one-tailed test gave it no support: {claim}"
    is_undirected = result and formula and not hypothesis.direction and not result.is_custom
    if is_undirected and outcome(result) == "supported":  # The statement may predict what the plan did not lock.
        text += f" No direction was locked, so that means only that {finding(evidence, hypothesis)}."
    # A statement that names more than the tested term may claim more.
    others = [name for name in formula.predictors if name not in term] if formula and term else []
    others = [] if hypothesis.curve else others
    is_wider = any(set() < stems(evidence.name(name)) <= stems(hypothesis.statement) for name in others)
    if is_wider and outcome(result) == "supported":
        text += f" The test was of {evidence.term_label(term)} alone."
    return text


def went_the_other_way(hypothesis: Hypothesis, result: Result) -> bool:
    """Return whether a one-tailed test hides a result against the prediction that two tails would have found."""
    return result.tails == 1 and result.verdict == "inconclusive" and (result.p or 0) > 0.975


def losses(evidence: Evidence, hypothesis: Hypothesis, result: Result) -> str:
    """Return the rows that each group lost to missing values."""
    found = result.losses or []
    if not any(loss.missing for loss in found):
        return ""
    parts = [
        f"{loss.missing:,} of {loss.rows:,} ({loss.missing / loss.rows:.0%}) {place}"
        if loss.missing
        else f"none {place}"
        for loss, place in zip(found, evidence.places(hypothesis, [loss.name for loss in found]), strict=True)
    ]
    if sampling.was_imputed(result):
        return f"Values were imputed for {listed(parts)}."
    return f"The loss to missing values was {listed(parts)}."


def _is_uneven(result: Result) -> bool:
    """Whether one group lost a fifth more of its rows than another."""
    shares = [loss.missing / loss.rows for loss in result.losses or []]
    return bool(shares) and max(shares) - min(shares) >= 0.2


def summary(evidence: Evidence, hypothesis: Hypothesis) -> str:
    """Return a finding with its size. It is worded from what was tested, since a statement may claim more."""
    result, formula = evidence.results.get(hypothesis.id), formula_of(hypothesis)
    if result is None:
        return f"The analysis of {escape(hypothesis.id)} gave no result."
    rows = among(evidence, hypothesis, result)
    if result.is_custom or formula is None or not (formula.terms or result.effect):
        what: str = escape(result.estimate_of or f"the quantity in {hypothesis.id}")
        what = overall(evidence, formula, result) if formula and not result.is_custom else what
        tested = f" ({result.verdict})" if result.verdict else ""
        return f"The estimate of {what}{rows}{',' if rows else ''} was {statistics.estimate(result)}{tested}."
    if result.p is None and hypothesis.parameter and not result.groups:
        return f"The estimate of {escape(hypothesis.parameter)}{rows} was {statistics.estimate(result)}."
    if result.p is None:
        related = evidence.term_label(term_of(hypothesis)) or "its predictors"
        size = statistics.effect(result) or statistics.estimate(result)
        what = evidence.label(formula.outcome) + (f" and {related}" if formula.terms else "")
        return f"For {what}{rows}, we estimated {size}."
    is_reversed = went_the_other_way(hypothesis, result)
    found = result.verdict in FOUND or is_reversed or (result.exploratory and _is_significant(evidence, result))
    said = clause(evidence, hypothesis, formula, result, observed_sign(hypothesis, result) if found else 0)
    opening = {
        "supported": "",
        "contradicted": "against the prediction, ",
        "absent": "there was evidence against the claim that ",
        "inconclusive": "against the one-tailed prediction, " if is_reversed else "the data left open whether ",
    }.get(outcome(result), "in an exploratory analysis, " + ("" if found else "it was unclear whether "))
    sentence = f"{opening}{said}{rows} ({statistics.effect(result) or statistics.estimate(result)})."
    sentence = sentence[0].upper() + sentence[1:] if sentence[1:2].islower() or opening else sentence
    return f"{sentence} {losses(evidence, hypothesis, result)}" if _is_uneven(result) else sentence


def finding(evidence: Evidence, hypothesis: Hypothesis) -> str:
    """Return what a significant test of the catalogue showed, without its numbers."""
    result, formula = evidence.results.get(hypothesis.id), formula_of(hypothesis)
    if not (result and formula and result.verdict in FOUND and not result.is_custom):
        return ""
    return clause(evidence, hypothesis, formula, result, observed_sign(hypothesis, result))


def among(evidence: Evidence, hypothesis: Hypothesis, result: Result) -> str:
    """Return the rows that were tested, unless the filter only picks the two groups that the finding names."""
    if not hypothesis.where:
        return ""
    if method_of(result.test).compares_two and set(columns_in(hypothesis.where)) <= set(term_of(hypothesis)):
        return ""
    words = phrases.condition(hypothesis.where, evidence.labels)
    return f", where {words}" if words else ", in the rows that the plan selects"


def _is_significant(evidence: Evidence, result: Result) -> bool:
    return result.p is not None and result.p < evidence.plan.alpha


def clause(evidence: Evidence, hypothesis: Hypothesis, formula: Formula, result: Result, sign: int) -> str:
    """Return an effect in words, with no direction if `sign` is zero. A hazard's is given as a time too."""
    said = _comparison(evidence, hypothesis, formula, result, sign)
    if formula.status and sign and len(term_of(hypothesis)) == 1 and not statistics.is_standardised(result):
        return f"{said}, so the event came {'sooner' if sign > 0 else 'later'}"
    return said


def measure_of(evidence: Evidence, hypothesis: Hypothesis, formula: Formula, result: Result) -> Markup:
    """Return what a positive estimate says was higher: the outcome, or its hazard, chance or share."""
    measure = evidence.label(formula.outcome)
    if formula.status:
        measure = Markup(f"the hazard of {evidence.label(formula.status)} “{escape(result.estimate_of)}”")
    elif measured := method_of(result.test).measured:
        measure = filled(measured, hypothesis, evidence.labels)
    elif result.estimate_of:
        measure = Markup(f"the chance of {measure} being “{escape(result.estimate_of)}”")
    return measure


def _comparison(evidence: Evidence, hypothesis: Hypothesis, formula: Formula, result: Result, sign: int) -> str:
    term, measure, label = term_of(hypothesis), evidence.label(formula.outcome), evidence.label
    if hypothesis.curve:
        return _of_curve(evidence, hypothesis, result, f"the curve of {measure}", sign)
    measure = measure_of(evidence, hypothesis, formula, result)
    groups = [group.name for group in result.groups or []]
    side = "higher" if sign > 0 else "lower"
    if not formula.terms:
        pair: list[str] = [*map(label, groups)] if formula.baseline else [measure, numbers.plain(hypothesis.mu or 0)]
        first, second = pair
        if formula.baseline and result.estimate_of:
            first, second = f"the chance of “{escape(result.estimate_of)}” for {first}", f"that for {second}"
        return f"{first} was {side} than {second}" if sign else f"{first} differed from {second}"
    if not term:
        smaller = parse_formula(hypothesis.against).terms if hypothesis.against else ()
        added = [evidence.term_label(each) for each in formula.terms if each not in smaller]
        return f"{listed(added)} {'improved the prediction of' if smaller else 'together predicted'} {measure}"
    if len(term) > 1:
        return f"the relation of {measure} to {label(term[0])} depended on {listed(list(map(label, term[1:])))}"
    if (method := method_of(result.test)).finding:
        return filled(method.finding, hypothesis, evidence.labels)
    others = [label(name) for name in formula.predictors if name not in term]
    adjusted, crossed = "", list(map(label, interacting(hypothesis)))
    if others and not method.on_factors:
        adjusted = f", adjusting for {listed(others) if len(others) < 4 else 'the covariates'}"
        if crossed and result.symbol in ("t", "z"):
            rest = listed([name for name in others if name not in crossed])
            adjusted = f", averaged over {listed(crossed)}" + (f" and adjusting for {rest}" if rest else "")
    weighted = sorted((weight, level) for level, weight in (hypothesis.contrast or {}).items() if weight)
    if len(weighted) == 2 and weighted[0][0] == -weighted[1][0] and sign and len(term) == 1:
        low, high = (evidence.labels.level(term[0], level) for _, level in weighted)
        return f"{measure} was {side} for {high} than for {low}{adjusted}"
    if hypothesis.contrast:
        shown = "the reverse of the planned contrast" if sign < 0 else "the planned contrast"
        return f"{measure} showed {shown} across {label(term[0])}{adjusted}"
    if not groups:
        verb = "was related to" if not sign else "rose with" if sign > 0 else "fell with"
        return f"{measure} {verb} {label(term[0])}{adjusted}"
    unsigned = result.symbol in ("F", "H", "chi2", None) and statistics.is_standardised(result)
    # A Type II test weights the cells by their sizes, so its sign need not be that of the marginal estimate.
    unsigned |= result.symbol == "F" and not hypothesis.direction and bool(crossed)
    if unsigned and not (result.effect and result.effect.name == "rank_biserial"):
        return f"{measure} differed by {label(term[0])}{adjusted}"
    first, second = evidence.places(hypothesis, groups[:2])
    if not sign:
        return f"{measure} {first} differed from that {second}{adjusted}"
    return f"{measure} was {side} {first} than {second}{adjusted}"


def _of_curve(evidence: Evidence, hypothesis: Hypothesis, result: Result, curve: str, sign: int) -> str:
    what = f"the parameter {escape(hypothesis.parameter)} of {curve}" if hypothesis.parameter else curve
    side, null = "higher" if sign > 0 else "lower", numbers.plain(hypothesis.mu or 0)
    if not result.groups:
        return f"{what} was {side} than {null}" if sign else f"{what} differed from {null}"
    if result.symbol == "F" or not sign:
        return f"{what} differed by {evidence.term_label(term_of(hypothesis))}"
    first, second = evidence.places(hypothesis, [group.name for group in result.groups[:2]])
    return f"{what} was {side} {first} than {second}"


def _causes(evidence: Evidence) -> str:
    protocol = evidence.plan.protocol
    if not protocol.manipulated and protocol.study_type != "experiment":
        return "Unless conditions were assigned at random, an association does not show a cause."
    tested = {name for hypothesis in evidence.plan.hypothesis for name in term_of(hypothesis)}
    if protocol.manipulated and tested - set(protocol.manipulated):
        manipulated = evidence.labels.of_all(protocol.manipulated)
        return f"We manipulated only {manipulated}, so the other associations do not show a cause."
    return ""


def limitations(evidence: Evidence) -> str:
    """Return the limitations that follow from the plan and the results."""
    return " ".join(filter(None, [*_of_design(evidence), *_of_results(evidence.results)]))


def _of_design(evidence: Evidence) -> Iterator[str]:
    if late := [f"Experiment {each.number}" for each in evidence.experiments if each.predates_plan]:
        plan = f"The plan of {listed(late)}" if evidence.lock.follow_ups else "The plan"
        is_designed = all(each.survey for each in evidence.plan.hypothesis)
        unknown = "" if is_designed else ", and we did not assess how they were sampled"
        yield f"{plan} was made after the data had been collected{unknown}."
    yield from dict.fromkeys(map(_causes, evidence.experiments))
    if evidence.lock.follow_ups:
        yield "Each later experiment was chosen in the light of the one before, and no correction was made across them."
    if evidence.lineage.reuse:
        yield (
            "The data had been analysed before, so the chance of some false finding on them exceeds the significance "
            "level."
        )


def _of_results(found: dict[str, Result]) -> Iterator[str]:
    if any(look.verdict in FOUND and look.fraction < 1 for r in found.values() for look in (r.looks or [])[-1:]):
        yield "A test that stops early tends to overstate the size of an effect."
    if any(result.rows_missing for result in found.values()):
        yield "Rows with missing values were left out, which can bias an estimate if they differ from the rest."
    yield from sampling.limitations(found.values())
    for name in (name for name, result in found.items() if _is_uneven(result)):
        what = "had imputed values in" if sampling.was_imputed(found[name]) else "lost"
        yield f"For {escape(name)}, the groups {what} very different shares of their rows."
    if doubtful := [escape(n) for n, r in found.items() if not (r.planned_test or all(c.met for c in r.checks or []))]:
        yield f"An assumption of the test was in doubt for {listed(doubtful)}."
    if fragile := [escape(name) for name, r in found.items() if any(v.holds is False for v in r.robustness or [])]:
        yield f"The verdict on {listed(fragile)} changed under at least one other analysis."
    if any(result.verdict == "inconclusive" for result in found.values()):
        yield "An inconclusive result does not show that there is no effect."
    if any(result.is_custom for result in found.values()):
        yield "Custom code was checked for responding to its data, which does not prove its method right."
