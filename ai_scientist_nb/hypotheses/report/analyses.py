"""How a hypothesis is tested, in words, for the preregistration and the Methods alike."""

from dataclasses import dataclass, replace

from ai_scientist_nb.documents.markdown import escape, listed
from ai_scientist_nb.hypotheses.report import design_in_words, phrases
from ai_scientist_nb.hypotheses.report.evidence import formula_of, is_within, term_of
from ai_scientist_nb.hypotheses.report.labels import Labels
from ai_scientist_nb.stats import kinds
from ai_scientist_nb.stats.catalogue import safeguard
from ai_scientist_nb.stats.directions import names_levels, predicted_sign, split_direction
from ai_scientist_nb.stats.formula import Formula, parse_formula
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.writeup import names
from ai_scientist_nb.writeup.numbers import plain

OF_ROWS = ("table", "where", "subject", "cluster", "time", "weights")
MODEL = (*OF_ROWS, "test", "mu", "mediator", "robust", "fallback", "experiment")
HOW = {
    "mixed": "The model {is} fitted by restricted maximum likelihood, with Satterthwaite’s degrees of freedom.",
    "mixed_logistic": "The model {is} fitted by maximum likelihood with Laplace’s approximation, for Wald tests. "
    "An effect between groups, or with a random slope, {is} given degrees of freedom from the number of groups.",
    "mediation": "The indirect effect {is} tested by the joint significance of its two paths, with an interval "
    "from the distribution of their product.",
}
PAST = {"compare": "compared", "estimate": "estimated", "relate": "related", "model": "modelled", "test": "tested"}
PAST |= {"analyse": "analysed", "use": "used", "predict": "predicted"}


@dataclass(frozen=True)
class AnalysisDescription:
    hypothesis: Hypothesis
    labels: Labels
    past: bool

    @property
    def be(self) -> str:
        return "was" if self.past else "is"

    @property
    def are(self) -> str:
        return "were" if self.past else "are"

    def sentences(self, earlier: Hypothesis | None = None) -> list[str]:
        """A model that the `earlier` hypothesis shares is not described again."""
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
        test, did = str(hypothesis.test), self._did
        if formula is None:
            return f"{did('use')} custom code"
        outcome, predictors = labels.of(formula.outcome), labels.of_all(formula.predictors)
        tool = names.TESTS.get(test, "the test that fits the design (code chooses it once there are data)")
        if test == "custom":
            return f"{did('analyse')} {outcome}{f' in relation to {predictors}' * bool(predictors)} with custom code"
        if formula.baseline:
            return f"{did('compare')} {outcome} with {labels.of(formula.baseline)} by {tool}"
        if not formula.terms:
            has_null = hypothesis.mu is not None or test in ("one_sample_t", "wilcoxon", "mixed")
            if has_null and not hypothesis.estimate_only:
                null = labels.in_units(plain(hypothesis.mu or 0), formula.outcome)
                return f"{did('test')} {outcome} against {null} by {tool}{self._structure(formula)}"
            return f"{did('estimate')} the overall level of {outcome} by {tool}{self._structure(formula)}"
        if test == "mediation":
            through = labels.of(str(hypothesis.mediator))
            rest = [name for name in formula.predictors if name not in (*term_of(hypothesis), hypothesis.mediator)]
            path = f"{labels.of_term(term_of(hypothesis))} to {outcome} through {through}"
            return f"{did('test')} the path from {path} by {tool}" + f", controlling for {labels.of_all(rest)}" * bool(
                rest
            )
        if test in (*kinds.CORRELATIONS, *kinds.COUNTS):
            term = term_of(hypothesis) or (formula.predictors[0],)
            rest = [name for name in formula.predictors if name not in term]
            controls = f", controlling for {labels.of_all(rest)}" * bool(rest)
            return f"{did('relate')} {outcome} to {labels.of_term(term)} by {tool}{controls}"
        if test in kinds.ON_FACTORS and len(formula.terms) == 1:
            return f"{did('compare')} {outcome} across levels of {labels.of_term(formula.terms[0])} by {tool}"
        return f"{did('model')} {outcome} as a function of {self._terms(formula)} by {tool}{self._structure(formula)}"

    def _terms(self, formula: Formula) -> str:
        def said(term: tuple[str, ...]) -> str:
            if len(term) == 1:
                return self.labels.of(term[0]) + " (as a factor)" * (term[0] in formula.factors)
            is_only = len(formula.terms) == 3 and len(formula.predictors) == 2
            return "their interaction" if is_only else f"the {self.labels.of_term(term)} interaction"

        return listed([said(term) for term in formula.terms])

    def _structure(self, formula: Formula) -> str:
        parts = []
        for effect in formula.random:
            slopes = listed([self.labels.of_term(term) for term in effect.slopes])
            what = " and ".join(filter(None, ["intercepts" * effect.intercept, slopes and f"slopes of {slopes}"]))
            parts.append(f"random {what} by {self.labels.of_term(effect.group)}")
        parts += [f"{self.labels.of(formula.exposure)} as the exposure"] if formula.exposure else []
        return f", with {', and '.join(parts)}" * bool(parts)

    def _rows(self) -> str:
        if not (where := self.hypothesis.where):
            return ""
        said = phrases.condition(where, self.labels, self.be)
        return f", using the rows in which {said}" if said else ", using the rows that the plan’s filter selects"

    def _target(self) -> str:
        """Which part of a model with several parts the hypothesis is about."""
        hypothesis, formula, term = self.hypothesis, formula_of(self.hypothesis), term_of(self.hypothesis)
        if formula is None or hypothesis.test in ("custom", "mediation", *kinds.CORRELATIONS):
            return ""
        if hypothesis.against:
            smaller = parse_formula(hypothesis.against).terms
            added = listed([self.labels.of_term(each) for each in formula.terms if each not in smaller])
            return f"the gain in fit from {added}"
        if len(formula.terms) < 2:
            return ""
        if len(term) != 1:
            return f"the {self.labels.of_term(term)} interaction" if term else "the model as a whole"
        return (
            f"the {'main effect of' if hypothesis.test in kinds.ON_FACTORS else 'term for'} {self.labels.of(term[0])}"
        )

    def _prediction(self) -> str:
        hypothesis, term = self.hypothesis, term_of(self.hypothesis)
        if not hypothesis.direction:
            return ""
        if names_levels(hypothesis):
            first, sign, second = split_direction(hypothesis)
            levels = [first, second] if sign == ">" else [second, first]
            places = [f"for {self.labels.of(level)}" for level in levels]
            places = self.labels.at_levels(term[0], levels, is_within(hypothesis)) if term else places
            more = f"a higher chance of “{escape(hypothesis.event)}”" if hypothesis.event else "higher values"
            expected = f"{more} {places[0]} than {places[1]}"
        elif hypothesis.scale == "ratio" or (hypothesis.mu is not None and not term):
            side = "above" if predicted_sign(hypothesis) > 0 else "below"
            expected = f"an estimate {side} {plain(1 if hypothesis.mu is None else hypothesis.mu)}"
        else:
            noun = "contrast" if hypothesis.contrast else "association" if term else "estimate"
            noun = "interaction (each factor’s later level in sorted order minus its earlier)" if term[1:] else noun
            expected = f"a {escape(hypothesis.direction.strip().lower())} {noun}"
        return f", predicting {expected}" + " (one-tailed)" * (hypothesis.tails == 1)

    def _procedure(self) -> list[str]:
        hypothesis, test = self.hypothesis, str(self.hypothesis.test)
        robust = robust_errors(test, self.are) * hypothesis.robust
        return [
            *design_in_words.of_rows(hypothesis, self.labels, self.past),
            HOW.get(test, "").replace("{is}", self.be),
            robust,
            self._fallback(),
        ]

    def _claims(self) -> list[str]:
        hypothesis = self.hypothesis
        weights = [f"{plain(weight)} for {escape(level)}" for level, weight in (hypothesis.contrast or {}).items()]
        smallest = hypothesis.smallest_effect
        return [
            *design_in_words.of_claim(hypothesis, self.labels, self.past),
            f"The weights of the planned contrast {self.are} {listed(weights)}." * bool(weights),
            f"The aim {self.be} an estimate, not a test." * hypothesis.estimate_only,
            f"The smallest effect size of interest {self.be} {plain(smallest)}, {_scale_of_bound(hypothesis)}."
            if smallest
            else "",
        ]

    def _fallback(self) -> str:
        if not (fallback := self.hypothesis.named("fallback")):
            safer = None if self.past else safeguard(self.hypothesis)
            tool = "robust standard errors" if safer == kinds.ROBUST else names.TESTS.get(safer or "")
            return f"If an assumption fails, a significant result must also hold with {tool}." * bool(safer)
        specified = f"the plan {'specified' if self.past else 'specifies'}"
        if fallback == kinds.ROBUST:
            fault = (
                "overdispersion"
                if self.hypothesis.test == "poisson"
                else "unequal variances, or a result that depends on equal ones"
            )
            return f"In case of {fault}, {specified} robust standard errors."
        return f"In case its assumptions failed, {specified} {names.TESTS.get(fallback, 'a simpler model')} instead."


def _scale_of_bound(hypothesis: Hypothesis) -> str:
    if hypothesis.test in ("one_sample_t", "student_t", "welch_t", "paired_t"):
        return "in standard deviations"
    return "on the scale of the test’s effect size"


def _model_of(hypothesis: Hypothesis) -> list[object]:
    """The order of the terms makes no difference."""
    formula = formula_of(hypothesis)
    terms = formula and replace(formula, terms=tuple(sorted(formula.terms)))
    return [terms, *(getattr(hypothesis, field) for field in MODEL)]


def changed_terms(hypothesis: Hypothesis, other: str, labels: Labels) -> str:
    """How another formula differs from the planned one, as plain text. Empty if more than its terms differ."""
    planned, changed = formula_of(hypothesis), parse_formula(other)
    if not planned or (planned.measures, planned.random) != (changed.measures, changed.random):
        return ""
    parts = {
        word: listed(
            [" × ".join(map(labels.name, term)) for term in these.terms if set(term) not in map(set, those.terms)]
        )
        for word, these, those in (("with", changed, planned), ("without", planned, changed))
    }
    return "; ".join(f"{word} {terms}" for word, terms in parts.items() if terms)


def robust_errors(test: str, are: str) -> str:
    if test == "poisson":
        return f"Standard errors {are} robust to overdispersion (HC3)."
    return f"Standard errors {are} robust to unequal variances (HC2, with small-sample degrees of freedom)."


def specification(hypothesis: Hypothesis) -> str:
    """In the plan's own notation, as plain text."""
    fallback = hypothesis.fallback if hypothesis.fallback not in (*names.TESTS, kinds.ROBUST, "none") else None
    parts = {"term": hypothesis.term, "mediator": hypothesis.mediator, "against": hypothesis.against}
    parts |= {"cluster": hypothesis.named("cluster"), "time": hypothesis.named("time")}
    parts |= {"weights": hypothesis.named("weights"), "event": hypothesis.event, "scale": hypothesis.scale}
    parts |= {"where": hypothesis.where, "else": fallback}
    return "; ".join(filter(None, [hypothesis.formula, *(f"{key} {text}" for key, text in parts.items() if text)]))
