"""The words in which a method is described and reported. The paper's code fills them in."""

from typing import Literal

from ai_scientist_nb.stats.formula import Formula
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Result

Verb = Literal["compare", "relate", "model", "test"]


class Wording:
    """The words of a `Method`, in Markdown.

    A template may hold {method}, {outcome}, {term}, {terms}, {mediator}, {share} (of trials), {controls} and
    {structure}. The last two start with a comma, or are empty.
    In the sentences for the Methods, {is} and {are} take the document's tense.
    """

    # As it stands after "by", such as "a paired *t* test".
    title: str
    # Sentences for the Methods and the preregistration.
    procedure = ""
    robust_errors = "Standard errors {are} robust to unequal variances (HC2, with small-sample degrees of freedom)."
    # How errors allow for a cluster or for a series. They follow the cluster's name, and the sentence on the order.
    clustered_errors = "CR2, with small-sample degrees of freedom"
    series_errors = (
        "The errors {are} taken as autoregressive, with the autocorrelation at its estimate or at the upper limit of "
        "its interval, whichever makes the standard error larger, and any linear trend {is} allowed for."
    )
    robust_in_case_of = "unequal variances, or a result that depends on equal ones"
    bound_in_words = "on the scale of the test’s effect size"
    # What a finding says was higher or lower, if that is not the outcome itself. It is a template.
    measured = ""
    # What the estimate is in, if not the outcome's units, such as "log odds".
    estimate_scale = ""
    # Templates: the subject and verb before the test's statistics, and what replaces the usual words for the
    # estimate and for a significant finding.
    test_subject = "{method}"
    test_verb = "gave"
    estimate_subject = ""
    finding = ""
    # Whether the sample's size stands with the degrees of freedom, as is usual for χ².
    statistic_shows_n = False
    # For the table of `Result.terms`. The outcome follows the title.
    table_title = "The model of"
    table_note = ""
    # For each `Check.assumption`, the sentence when it is not met. The check's figures go in {}.
    unmet = {
        "normality": "There was evidence against normality ({}).",
        "equal variances": "The variances were unequal ({}).",
    }

    def action(self, formula: Formula) -> tuple[Verb, str]:
        """Return the verb and the template that follow "For H1, we", where the formula has predictors."""
        return "model", "{outcome} as a function of {terms} by {method}{structure}"

    def details(self, hypothesis: Hypothesis, result: Result) -> list[str]:
        """Return the sentences of the Methods that depend on how the fit went."""
        return []

    def remark(self, result: Result) -> str:
        """Return a sentence of the Results, to follow the test."""
        return ""

    def kind_of_p(self, result: Result) -> str:
        """Return the words that stand before *p*, such as "permutation"."""
        return ""
