"""How a hypothesis is tested, in words, for the preregistration and the Methods alike."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ai_scientist_nb.data.times import ROW_ORDER
from ai_scientist_nb.documents.markdown import escape, listed
from ai_scientist_nb.hypotheses.report import phrases, sampling
from ai_scientist_nb.hypotheses.report.labels import Labels
from ai_scientist_nb.hypotheses.report.wording import filled
from ai_scientist_nb.stats.abilities import ROBUST
from ai_scientist_nb.stats.catalogue import safeguard
from ai_scientist_nb.stats.directions import names_levels, predicted_sign, split_direction, written_sign
from ai_scientist_nb.stats.formula import Formula, Term, parse_formula, parse_term
from ai_scientist_nb.stats.methods import Method
from ai_scientist_nb.stats.methods.registry import method_of, methods, title_of
from ai_scientist_nb.stats.terms import curve_group, formula_of, interacting, term_of
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.writeup.numbers import counted, plain

OF_ROWS = ("table", "where", "subject", "cluster", "time", "weights")
MODEL = (*OF_ROWS, "test", "mu", "mediator", "robust", "fallback", "experiment", "curve", "lags")
OF_SAMPLING = ("survey", "missing", "auxiliary", "imputations")
PAST = {"compare": "compared", "estimate": "estimated", "relate": "related", "model": "modelled", "test": "tested"}
PAST |= {"analyse": "analysed", "use": "used", "predict": "predicted"}
# For the Methods, and for the note under the table.
POST_HOC = {
    "tukey": ("compared in pairs by Tukey’s method", "Tukey"),
    "dunnett": ("compared with the control’s by Dunnett’s method", "Dunnett"),
    "simple effects": ("compared at each level of the second factor (simple effects)", "Holm"),
}
LATER, SOONER = "a longer time to the event (a lower hazard)", "a higher hazard (a shorter time to the event)"
# By what a direction is of, and its sign.
SURVIVAL = {"time": {1: LATER, -1: SOONER}, "hazard": {1: SOONER, -1: LATER}}


@dataclass(frozen=True)
class AnalysisDescription:
    """One hypothesis's analysis in words, in the past tense or as a plan."""

    hypothesis: Hypothesis
    labels: Labels
    past: bool

    @property
    def method(self) -> Method:
        return method_of(self.hypothesis.test)

    @property
    def be(self) -> str:
        return "was" if self.past else "is"

    @property
    def are(self) -> str:
        return "were" if self.past else "are"

    def sentences(self, earlier: Hypothesis | None = None) -> list[str]:
        """Return the description. A model that the `earlier` hypothesis shares is not described again."""
        hypothesis, name, target = self.hypothesis, escape(self.hypothesis.id), self._target()
        if earlier and target and _model_of(earlier) == _model_of(hypothesis):
            opening = (
                f"{name} {'concerned' if self.past else 'concerns'} {target} in the same model{self._prediction()}."
            )
            return list(filter(None, [opening, *self._claims()]))
        opening = f"For {name}, we {self._action()}{self._rows()}"
        prediction = self._prediction()
        if target:
            verb = self._did("estimate" if hypothesis.estimate_only else "test")
            opening += f". We {verb} {target}"
        return list(filter(None, [f"{opening}{prediction}.", *self._procedure(), *self._claims()]))

    def _did(self, verb: str) -> str:
        return PAST[verb] if self.past else f"will {verb}"

    def _action(self) -> str:
        hypothesis, formula, labels = self.hypothesis, formula_of(self.hypothesis), self.labels
        if formula is None:
            return f"{self._did('use')} custom code"
        if hypothesis.is_custom:
            related = f" in relation to {labels.of_all(formula.predictors)}" if formula.predictors else ""
            return f"{self._did('analyse')} {labels.of(formula.outcome)}{related} with custom code"
        other = labels.in_units(plain(hypothesis.mu or 0), formula.outcome)
        if formula.baseline:
            verb, template, other = "compare", "{outcome} with {other} by {method}", labels.of(formula.baseline)
        elif formula.terms:
            verb, template = self.method.action(formula)
        elif not hypothesis.estimate_only and (hypothesis.mu is not None or self.method.tests_against_zero(hypothesis)):
            verb, template = "test", "{outcome} against {other} by {method}{structure}"
        else:
            verb, template = "estimate", "the overall level of {outcome} by {method}{structure}"
        return f"{self._did(verb)} {filled(template, hypothesis, labels, other=other)}"

    def _rows(self) -> str:
        if not (where := self.hypothesis.where):
            return ""
        said = phrases.condition(where, self.labels, self.be)
        return f", using the rows in which {said}" if said else ", using the rows that the plan’s filter selects"

    def _target(self) -> str:
        """Which part of a model with several parts the hypothesis is about."""
        hypothesis, formula, term = self.hypothesis, formula_of(self.hypothesis), term_of(self.hypothesis)
        if formula is None or hypothesis.is_custom or "{term}" in self.method.action(formula)[1]:
            return ""
        if hypothesis.curve:
            what = f"the parameter {escape(hypothesis.parameter)}" if hypothesis.parameter else "the whole curve"
            if group := curve_group(hypothesis):
                return f"how {what} differs by {self.labels.of(group)}"
            return what if hypothesis.estimate_only else f"{what} against {plain(hypothesis.mu or 0)}"
        if hypothesis.against:
            smaller = parse_formula(hypothesis.against).terms
            added = listed([self.labels.of_term(each) for each in formula.terms if each not in smaller])
            return f"the gain in fit from {added}"
        if len(formula.terms) < 2:
            return ""
        if len(term) != 1:
            return f"the {self.labels.of_term(term)} interaction" if term else "the model as a whole"
        return f"the {'main effect of' if self.method.on_factors else 'term for'} {self.labels.of(term[0])}"

    def _prediction(self) -> str:
        hypothesis, term = self.hypothesis, term_of(self.hypothesis)
        if not hypothesis.direction:
            return ""
        if names_levels(hypothesis):
            first, sign, second = split_direction(hypothesis)
            levels = [first, second] if sign == ">" else [second, first]
            places = [f"for {self.labels.of(level)}" for level in levels]
            places = self.labels.at_levels(term[0], levels, self.method.is_within) if term else places
            more = f"a higher chance of “{escape(hypothesis.event)}”" if hypothesis.event else "higher values"
            if self.method.measured:
                more = f"{filled(self.method.measured, hypothesis, self.labels)} to be higher"
            more = SURVIVAL[hypothesis.direction_of][1] if hypothesis.direction_of else more
            expected = f"{more} {places[0]} than {places[1]}"
        elif hypothesis.direction_of and len(term) == 1 and not hypothesis.contrast:
            expected = (
                f"{SURVIVAL[hypothesis.direction_of][written_sign(hypothesis)]} as {self.labels.of(term[0])} rises"
            )
        elif (
            hypothesis.scale == "ratio"
            or hypothesis.mu is not None
            or (hypothesis.curve and not curve_group(hypothesis))
        ):
            side = "above" if predicted_sign(hypothesis) > 0 else "below"
            null = int(hypothesis.scale == "ratio") if hypothesis.mu is None else hypothesis.mu
            expected = f"an estimate {side} {plain(null)}"
        else:
            noun = "contrast" if hypothesis.contrast else "association" if term else "estimate"
            noun = "interaction (each factor’s later level in sorted order minus its earlier)" if term[1:] else noun
            expected = f"a {escape(hypothesis.direction.strip().lower())} {noun}"
            expected += f" in the {hypothesis.direction_of}" if hypothesis.direction_of else ""
        return f", predicting {expected}" + (" (one-tailed)" if hypothesis.tails == 1 else "")

    def _procedure(self) -> list[str]:
        own = [self.method.procedure, self.method.robust_errors if self.hypothesis.robust else ""]
        return [
            *_of_rows(self.hypothesis, self.labels, self.past),
            *sampling.procedure(self.hypothesis, self.labels, self.past),
            *map(self.in_tense, own),
            self._fallback(),
        ]

    def in_tense(self, text: str) -> str:
        """Return one of a method's sentences in the past or the present."""
        return text.replace("{is}", self.be).replace("{are}", self.are)

    def _claims(self) -> list[str]:
        hypothesis = self.hypothesis
        weights = [f"{plain(weight)} for {escape(level)}" for level, weight in (hypothesis.contrast or {}).items()]
        sentences = _of_claim(hypothesis, self.labels, self.past)
        if weights:
            sentences.append(f"The weights of the planned contrast {self.are} {listed(weights)}.")
        if hypothesis.estimate_only:
            sentences.append(f"The aim {self.be} an estimate, not a test.")
        if smallest := hypothesis.smallest_effect:
            size = f"{plain(smallest)}, {self.method.bound_in_words}"
            sentences.append(f"The smallest effect size of interest {self.be} {size}.")
        return sentences

    def _fallback(self) -> str:
        if not (fallback := self.hypothesis.named("fallback")):
            if self.past or not (safer := safeguard(self.hypothesis)):
                return ""
            tool = title_of(safer) or "robust standard errors"
            if self.method.rests_on_dispersion:
                return f"In case of {self.method.robust_in_case_of}, {tool} are used."
            return f"If an assumption fails, a significant result must also hold with {tool}."
        specified = f"the plan {'specified' if self.past else 'specifies'}"
        if fallback == ROBUST:
            return f"In case of {self.method.robust_in_case_of}, {specified} robust standard errors."
        return f"In case its assumptions failed, {specified} {title_of(fallback) or 'a simpler model'} instead."


def _model_of(hypothesis: Hypothesis) -> list[object]:
    """The order of the terms makes no difference."""
    formula = formula_of(hypothesis)
    terms = formula and replace(formula, terms=tuple(sorted(formula.terms)))
    return [terms, *(getattr(hypothesis, field) for field in (*MODEL, *OF_SAMPLING))]


def changed_terms(hypothesis: Hypothesis, other: str, labels: Labels) -> str:
    """Return how another formula differs from the planned one, as plain text. Empty if its structure differs."""
    planned, changed = formula_of(hypothesis), parse_formula(other)
    worded = ("outcome", "terms", "strata", "factors", "random", "exposure")
    if not planned or replace(changed, **{name: getattr(planned, name) for name in worded}) != planned:
        return ""

    def only_in(these: Iterable[Term], *those: Term) -> str:
        return listed([" × ".join(map(labels.name, term)) for term in these if set(term) not in map(set, those)])

    def random_only_in(these: Formula, those: Formula) -> str:
        return listed([each for each in _random_effects(these, labels) if each not in _random_effects(those, labels)])

    exposures = [[(each.exposure,)] if each.exposure else [] for each in (planned, changed)]
    old, new = ([(name,) for name in each.strata] for each in (planned, changed))
    parts = {
        "{} as the outcome": only_in([(changed.outcome,)], (planned.outcome,)),
        "with {}": only_in(changed.terms, *planned.terms, *old),
        "{} as categories": only_in((name,) for name in sorted(changed.factors - planned.factors)),
        "{} as a number": only_in((name,) for name in changed.predictors if name in planned.factors - changed.factors),
        "adjusted for {}, not stratified": only_in([each for each in old if each in changed.terms], *new),
        "stratified by {}": only_in(new, *old),
        "without {}": only_in([*planned.terms, *old], *changed.terms, *new),
        "with {} as the exposure": only_in(exposures[1], *exposures[0]),
        "without {} as the exposure": "" if changed.exposure else only_in(exposures[0]),
        "with a random {}": random_only_in(changed, planned),
        "with no random {}": random_only_in(planned, changed),
    }
    said = "; ".join(wording.format(terms) for wording, terms in parts.items() if terms)
    if said or set(changed.random) == set(planned.random):
        return said
    return f"with {'un' if len(changed.random) > len(planned.random) else ''}correlated random effects"


def _random_effects(formula: Formula, labels: Labels) -> Iterator[str]:
    for part in formula.random:
        effects = ["intercept"] if part.intercept else []
        effects += [f"slope of {' × '.join(map(labels.name, slope))}" for slope in part.slopes]
        yield from (f"{effect} by {' and '.join(map(labels.name, part.group))}" for effect in effects)


def specification(hypothesis: Hypothesis) -> str:
    """Return the analysis in the plan's own notation, as plain text."""
    fallback = hypothesis.fallback if hypothesis.fallback not in (*methods(), ROBUST, "none") else None
    parts = {"term": hypothesis.term, "mediator": hypothesis.mediator, "against": hypothesis.against}
    parts |= {"cluster": hypothesis.named("cluster"), "time": hypothesis.named("time")}
    parts |= {"weights": hypothesis.named("weights"), "event": hypothesis.event, "scale": hypothesis.scale}
    parts |= {"survey": str(hypothesis.survey or ""), "missing": hypothesis.missing}
    parts |= {"auxiliary": ", ".join(hypothesis.auxiliary)}
    parts |= {"curve": hypothesis.curve, "parameter": hypothesis.parameter}
    parts |= {"direction of": hypothesis.direction_of, "where": hypothesis.where, "else": fallback}
    return "; ".join(filter(None, [hypothesis.formula, *(f"{key} {text}" for key, text in parts.items() if text)]))


def _of_rows(hypothesis: Hypothesis, labels: Labels, past: bool) -> list[str]:
    """Return the sentences on how the rows belong together."""
    be, are = ("was", "were") if past else ("is", "are")
    method, sentences = method_of(hypothesis.test), []
    if hypothesis.is_custom:
        return []
    if weights := hypothesis.named("weights"):
        sentences.append(f"Each row {be} counted as often as {labels.of(weights)} says.")
    if (subject := hypothesis.named("subject")) and method.averages_rows:
        sentences.append(
            f"Any repeated observations {are} averaged within each {_unit(subject, labels)} and condition."
        )
    elif subject and not method.is_multilevel:
        sentences.append(f"The unit of analysis {be} the {_unit(subject, labels)}.")
    if cluster := hypothesis.named("cluster"):
        sentences.append(
            f"Standard errors {are} robust to clustering by {_unit(cluster, labels)} ({method.clustered_errors})."
        )
    if time := hypothesis.named("time"):
        order = "the file" if time == ROW_ORDER else labels.of(time)
        errors = method.series_errors.replace("{is}", be).replace("{are}", are)
        sentences.append(f"The rows {are} a series in the order of {order}. {errors}")
    return sentences


def _of_claim(hypothesis: Hypothesis, labels: Labels, past: bool) -> list[str]:
    """Return the sentences on what the tested number is."""
    be, formula, sentences = "was" if past else "is", formula_of(hypothesis), []
    if hypothesis.curve:
        each = f", with its own parameters for each {labels.of(group)}" if (group := curve_group(hypothesis)) else ""
        sentences.append(f"The curve {be} {escape(hypothesis.curve)}{each}.")
    if hypothesis.post_hoc:
        sentences.append(
            f"The marginal means {'were' if past else 'are'} {POST_HOC[hypothesis.post_hoc][0]}, with no verdict."
        )
    if hypothesis.rivals:
        sentences.append(
            f"Its fit {be} compared with that of {counted(len(hypothesis.rivals), 'other curve')} by AICc."
        )
    if hypothesis.levels:
        values = listed([f"“{escape(each)}”" for each in hypothesis.levels])
        sentences.append(f"From lowest to highest, the values {'were' if past else 'are'} {values}.")
    if hypothesis.event and formula and formula.status:
        event = f"“{escape(hypothesis.event)}” in {labels.of(formula.status)}"
        sentences.append(f"The event {be} {event}, and any other time {be} censored.")
    elif hypothesis.event and formula:
        measures = labels.of_all(formula.measures)
        sentences.append(f"The event {be} “{escape(hypothesis.event)}” in {measures}.")
    if hypothesis.scale:
        null = plain(hypothesis.mu or int(hypothesis.scale == "ratio"))
        sentences.append(f"The estimate {be} a {hypothesis.scale}, and its direction {be} judged against {null}.")
    if (others := interacting(hypothesis)) and (hypothesis.direction or hypothesis.contrast):
        sentences.append(
            f"The effect {be} averaged over {labels.of_all(others)}, with groups weighted equally and any other "
            "number at its mean."
        )
    if "either direction" in hypothesis.assume and not hypothesis.direction:
        sentences.append(f"No direction {be} predicted.")
    return sentences


def _unit(name: str, labels: Labels) -> str:
    *outer, own = parse_term(name)
    return labels.of(own) + "".join(f" of each {labels.of(each)}" for each in outer)
